"""Another way of sampling moves the picture by less than an input pixel, and costs far less than the exact cure."""

from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.resizing.sampling import OPSET_WITH_SAMPLING_MODES, listed_resize
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Resize")
def _sites(patch: Patch) -> Site | None:
    if len(patch.in_shape) != 4:
        return None
    scale = patch.out_shape[3] // patch.in_shape[3]
    mode = patch.operation.attr("mode", "nearest")
    coordinates = patch.operation.attr("coordinate_transformation_mode", "half_pixel")
    if mode == "nearest":
        is_listed = coordinates == "asymmetric" and patch.operation.attr("nearest_mode") == "floor"
    else:
        is_listed = mode == "linear" and coordinates in ("half_pixel", "pytorch_half_pixel")
    if is_listed or scale.bit_count() != 1 or coordinates == "tf_crop_and_resize":
        return None
    result = listed_resize(patch, patch.source, [scale, scale], "nearest" if mode == "nearest" else "linear")
    return patch.site(result, OPSET_WITH_SAMPLING_MODES)


REWRITE = Rewrite(
    id="listed-sampling",
    description="Resize in the sampling mode that TIDL lists, in place of align_corners or cubic",
    matches="A Resize by a power of 2 that is cubic, or samples in an unlisted way.",
    ensures="A linear Resize with half_pixel, or a nearest one that is asymmetric with floor.",
    keeps_result=False,
    cures=("resize-sampling", "resize-mode"),
    may_be_faster=False,
    sites=_sites,
)
