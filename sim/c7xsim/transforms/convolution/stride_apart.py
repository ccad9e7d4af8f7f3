"""A strided convolution is one at a smaller stride, of which only some outputs are kept."""

from c7xsim.graph.ir import Graph, Node
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule
from c7xsim.transforms.subsampling import with_listed_stride


@at_each("Conv")
def _sites(patch: Patch) -> Site | None:
    convolution = Convolution.of(patch.graph, patch.node)
    if convolution.strides == (1, 1) or (convolution.strides == (2, 2) and convolution.is_listed_at_stride_2):
        return None
    stride = convolution.strides[0]
    is_subsampling = convolution.kernel == ((1, 1) if stride == 3 else convolution.strides)
    if convolution.strides == (stride, stride) and stride % 2 and is_subsampling and convolution.groups == 1:
        return None  # it would end in a convolution just like itself
    return patch.site(with_listed_stride(patch, patch.source, convolution))


def _ti_takes(graph: Graph, node: Node) -> bool:
    convolution = Convolution.of(graph, node)
    return convolution.kernel == (7, 7) and convolution.strides == (4, 4)


REWRITE = Rewrite(
    id="stride-apart",
    description="Take unlisted strides out of convolutions, into 1x1 pools after them",
    matches="A convolution at unequal strides or a stride above 2, or at stride 2 with dilation or a kernel above 7x7.",
    ensures="A convolution at stride 1 or 2, then strided 1x1 MaxPools. One with fixed weights takes an odd stride.",
    keeps_result=True,
    cures=(
        "conv-unequal-strides",
        "conv-stride-2",
        "conv-stride-3",
        "conv-stride-4",
        "conv-dilation",
        "conv-patch",
        "depthwise-kernel",
    ),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("convert_conv_7x7_stride4_to_stride1", on_by_default=True, takes=_ti_takes),),
)
