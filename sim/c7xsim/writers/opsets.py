"""Move a model to another opset: respell the operators whose meaning changed, and expand those that it lacks."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from c7xsim.base.errors import InputError
from c7xsim.graph.ir import Graph, Model, Node
from c7xsim.graph.pinning import pinned, sized_at_run_time
from c7xsim.writers.expansions import EXPANSIONS
from c7xsim.writers.respelling import RESPELLINGS
from c7xsim.writers.spelling import InexpressibleError, Spelling

OLDEST_TARGET = 11  # older opsets lack negative axes and much else, so a model is kept at one but never moved to one


class OpsetError(InputError):
    """A model cannot be written at an opset. The message names the node and the cause."""


def at_opset(model: Model, graph: Graph, opset: int) -> Model:
    """The model at the size of `graph`, computing the same with only the operators and forms of `opset`."""
    file_opset = model.file.opset if model.file else opset
    if opset < min(OLDEST_TARGET, file_opset):
        raise OpsetError(f"{model.origin}: it cannot be moved to opset {opset}. The oldest is {OLDEST_TARGET}.")
    unsized = sized_at_run_time(model, graph)
    model = pinned(model, graph)
    constants = dict(model.constants)
    nodes: list[Node] = []
    for node in model.nodes:
        respell = EXPANSIONS.get(node.op) or RESPELLINGS.get(node.op)
        if node.domain or respell is None:
            nodes.append(node)
            continue
        spelling = Spelling(node, graph, opset, file_opset, sized=unsized.isdisjoint(node.inputs))
        with naming(model, node, opset):
            respell(spelling)
        nodes += spelling.nodes or [node]
        constants |= spelling.constants
    return replace(model, nodes=tuple(nodes), constants=constants, opset=opset)


@contextmanager
def naming(model: Model, node: Node, opset: int) -> Iterator[None]:
    """Turn a reason why the node has no equal at the opset into an error for the user."""
    try:
        yield
    except InexpressibleError as error:
        place = f"{model.origin}: node {node.name} ({node.op})"
        raise OpsetError(f"{place} cannot be written at opset {opset}: {error}.") from None
