"""The IR version says which ONNX library can parse a file, and exporters stamp their own whatever the file holds."""

from functools import partial

from msgspec.structs import replace

from c7xsim.targets.onnx_versions import newest_ir_version
from c7xsim.transforms.rewrite import Context, Rewrite, Site


def _sites(context: Context) -> list[Site]:
    newest = newest_ir_version(context.release)
    if context.model.ir_version <= newest:
        return []
    return [Site("", file_change=partial(replace, ir_version=newest))]


REWRITE = Rewrite(
    id="ir-version",
    description="Lower the file's IR version to one that the release loads",
    matches="A file of a newer IR version.",
    ensures="The same graph, in a file that TI's tools load.",
    keeps_result=True,
    cures=("export-ir-version",),
    may_be_faster=False,
    sites=_sites,
)
