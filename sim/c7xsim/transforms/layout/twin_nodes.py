"""Nodes that do the same to the same tensors give the same result, as the first pools of parallel chains do."""

from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.operators import operator_named
from c7xsim.transforms.rewrite import Context, Rewrite, Site, TiRule, sources_of


def _sites(context: Context) -> list[Site]:
    """One site for the whole network, since merging two nodes makes twins of their readers."""
    graph = context.graph
    firsts: dict[str, Node] = {}
    aliases: dict[str, str] = {}
    twins = []
    for node in graph.nodes:
        is_listed = operator_named(node.op).first_listed is not None  # none of those draws random numbers
        if not is_listed or not all(node.outputs) or not context.unsized.isdisjoint(node.outputs):
            continue
        first = firsts.setdefault(_work_of(graph, node, aliases), node)
        if first is not node and set(graph.outputs).isdisjoint(node.outputs):
            aliases.update(zip(node.outputs, first.outputs, strict=True))
            twins.append(node)
    if not twins:
        return []
    return [Site("", sources_of(twins), frozenset(node.name for node in twins), aliases=aliases)]


def _work_of(graph: Graph, node: Node, aliases: dict[str, str]) -> str:
    """Equal for twins. Small constants count by their values, since exporters store a copy for each reader."""
    operands: list[object] = []
    for name, tensor in zip(node.inputs, graph.operands(node), strict=True):
        if tensor is None or tensor.value is None:
            operands.append(aliases.get(name, name))
        else:
            operands.append((tensor.dtype, tensor.value.tolist()))
    return repr((node.op, len(node.outputs), operands, sorted(node.attrs.items())))


REWRITE = Rewrite(
    id="twin-nodes",
    description="Compute once what several nodes compute alike",
    matches="Nodes with the same operator, attributes and inputs.",
    ensures="The first of them serves all their readers.",
    keeps_result=True,
    cures=(),
    may_be_faster=True,
    sites=_sites,
    ti_rules=(TiRule("remove_duplicates", on_by_default=False),),
)
