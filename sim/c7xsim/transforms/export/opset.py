"""Each release loads opsets up to some version, and most networks can be spelt in an older one."""

from functools import partial

from msgspec.structs import replace

from c7xsim.graph.infer import infer
from c7xsim.graph.ir import Model, Shape
from c7xsim.targets.onnx_versions import newest_opset
from c7xsim.transforms.rewrite import Context, Rewrite, Site
from c7xsim.writers.opsets import at_opset


def _sites(context: Context) -> list[Site]:
    newest = newest_opset(context.release)
    if context.model.opset <= newest or not context.fits_opset(newest):
        return []
    return [Site("", file_change=partial(_lowered, shapes=context.input_shapes, opset=newest))]


def _lowered(model: Model, shapes: dict[str, Shape], opset: int) -> Model:
    """Tools that lack an opset lack the IR versions that came with it. Left unsaid, the oldest possible is written."""
    return replace(at_opset(model, infer(model, shapes), opset), ir_version=0)


REWRITE = Rewrite(
    id="opset",
    description="Lower the opset to the newest that the release lists",
    matches="A file of a newer opset, all of whose operators can be spelt in the older one.",
    ensures="That opset, with the operators that it lacks written out, and the oldest IR version that holds it.",
    keeps_result=True,
    cures=("export-opset", "opset-newer", "resize-opset"),
    may_be_faster=False,
    sites=_sites,
)
