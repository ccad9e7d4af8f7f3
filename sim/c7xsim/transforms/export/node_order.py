"""ONNX Runtime sorts a file's nodes as it loads them, but TI's importer does not."""

from functools import partial

from msgspec.structs import replace

from c7xsim.transforms.rewrite import Context, Rewrite, Site


def _sites(context: Context) -> list[Site]:
    if not context.model.unsorted_nodes:
        return []
    return [Site("", file_change=partial(replace, unsorted_nodes=()))]  # a model is always written in order


REWRITE = Rewrite(
    id="node-order",
    description="Sort the nodes",
    matches="A file that lists a node before one whose result it reads.",
    ensures="Each node comes after those that it reads.",
    keeps_result=True,
    cures=("export-unsorted",),
    may_be_faster=False,
    sites=_sites,
)
