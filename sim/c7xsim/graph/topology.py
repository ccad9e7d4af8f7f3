"""Check and sort a model's nodes, and follow the dependencies between them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.graph.ir import Model, Node

Item = TypeVar("Item", bound=Hashable)


def depth_first(roots: Iterable[Item], needs: Callable[[Item], Iterable[Item]]) -> list[Item]:
    """Return the roots and all that they need, each after its needs. It does not recurse, as networks can be deep."""
    order: list[Item] = []
    seen: set[Item] = set()
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        stack = [(root, iter(needs(root)))]
        while stack:
            item, pending = stack[-1]
            for need in pending:
                if need not in seen:
                    seen.add(need)
                    stack.append((need, iter(needs(need))))
                    break
            else:
                order.append(item)
                stack.pop()
    return order


def check_node_count(count: int, origin: object) -> None:
    """Refuse a file that is past the limit, before its nodes are read."""
    if count > limits.NODES:
        raise InputError(f"{origin}: it has {count:,} nodes, which is over the limit of {limits.NODES:,}.")


def checked(model: Model) -> Model:
    """Return the model with uniquely named nodes in dependency order. Cycles and dangling tensors are refused."""
    for what, given in (("nodes", model.nodes), ("inputs", model.inputs), ("outputs", model.outputs)):
        if not given:
            raise InputError(f"{model.origin}: the network has no {what}. Export it again.")
    nodes = _uniquely_named(model.nodes)
    known = {"", *model.constants, *(entry.name for entry in model.inputs)}
    producers = _producers(nodes, known, model.origin)

    def needs(node: Node) -> list[Node]:
        return [producers[name] for name in node.inputs if name in producers]

    ordered = depth_first(nodes, needs)
    for node in ordered:
        for name in node.inputs:
            if name not in known:
                cause = "depends on its own result: a cycle" if name in producers else "nothing produces"
                raise InputError(f"{model.origin}: node {node.name} reads {name}, which {cause}. Export it again.")
        known.update(node.outputs)
    for name in model.outputs:
        if not name or name not in known:
            raise InputError(f"{model.origin}: nothing produces the output {name!r}. Export the model again.")
    return replace(model, nodes=tuple(ordered), unsorted_nodes=_listed_too_early(nodes))


def _producers(nodes: Sequence[Node], given: set[str], origin: str) -> dict[str, Node]:
    producers = {}
    for node in nodes:
        if not any(node.outputs):
            raise InputError(f"{origin}: node {node.name} has no output. Export the model again.")
        for name in filter(None, node.outputs):
            if name in producers or name in given:
                raise InputError(f"{origin}: node {node.name} writes {name}, which already has a value.")
            producers[name] = node
    return producers


def written_by(nodes: Iterable[Node]) -> set[str]:
    """Return the names of the nodes' outputs."""
    names: set[str] = set()
    for node in nodes:
        names.update(node.outputs)
    return names - {""}


def _listed_too_early(nodes: Sequence[Node]) -> tuple[str, ...]:
    to_come = written_by(nodes)
    early = []
    for node in nodes:
        if not to_come.isdisjoint(node.inputs):
            early.append(node.name)
        to_come.difference_update(node.outputs)
    return tuple(early)


def _uniquely_named(nodes: Sequence[Node]) -> list[Node]:
    taken: set[str] = set()
    renamed = []
    for index, node in enumerate(nodes):
        if node.name in taken:
            name = f"{node.name}#{index}"
            renamed.append(replace(node, name=name, sources=(name,) if node.sources else ()))
        else:
            renamed.append(node)
        taken.add(node.name)
    return renamed


def needed_nodes(nodes: Sequence[Node], outputs: Iterable[str], given: Iterable[str] = ()) -> tuple[Node, ...]:
    """Return the nodes that the outputs depend on, in order, when the `given` tensors come from outside."""
    outside = {"", *given}
    wanted = set(outputs) - outside
    kept = []
    for node in reversed(nodes):
        if not wanted.isdisjoint(node.outputs):
            kept.append(node)
            wanted.update(node.inputs)
            wanted -= outside
    return tuple(reversed(kept))


def descendants(nodes: Sequence[Node], tensors: Iterable[str]) -> set[str]:
    """Return the tensors and everything that is computed from them."""
    reached = set(tensors)
    for node in nodes:
        if not reached.isdisjoint(node.inputs):
            reached.update(filter(None, node.outputs))
    return reached


def tensor_named(model: Model) -> dict[str, str]:
    """Map each name that a user may give for a tensor, its own or its node's, to the tensor's name."""
    tensors = {node.name: node.outputs[0] for node in model.nodes}
    for entry in model.inputs:
        tensors[entry.name] = entry.name
    for node in model.nodes:
        for name in filter(None, node.outputs):
            tensors[name] = name
    return tensors


def with_own_decoding(trunk: Model, whole: Model) -> Model:
    """Return the trunk, less any detection layer, followed by the nodes that give the whole model's outputs."""
    nodes = [node for node in trunk.nodes if node.op != "Detection"]
    nodes += needed_nodes(whole.nodes, whole.outputs, given=written_by(nodes))
    constants = {**whole.constants, **trunk.constants}
    stated = {**whole.stated, **trunk.stated}
    return replace(trunk, nodes=tuple(nodes), outputs=whole.outputs, constants=constants, stated=stated)
