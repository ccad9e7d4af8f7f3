"""Without the shapes of inner tensors, TI's tools may refuse layers for an unknown dimension."""

from functools import partial

from msgspec.structs import replace

from c7xsim.graph.ir import Model, Tensor
from c7xsim.transforms.rewrite import Context, Rewrite, Site


def _sites(context: Context) -> list[Site]:
    if not context.model.lacks_inner_shapes:
        return []
    shapes = {name: tensor for name, tensor in context.graph.tensors.items() if not tensor.constant}
    return [Site("", file_change=partial(_stating, shapes=shapes))]


def _stating(model: Model, shapes: dict[str, Tensor]) -> Model:
    return replace(model, stated={**shapes, **model.stated}, lacks_inner_shapes=False)


REWRITE = Rewrite(
    id="inner-shapes",
    description="State the shape of every tensor",
    matches="A file that states no shapes between its nodes.",
    ensures="Every tensor's shape is in the file.",
    keeps_result=True,
    cures=("export-inner-shapes", "field-deconv-shapes"),
    may_be_faster=False,
    sites=_sites,
)
