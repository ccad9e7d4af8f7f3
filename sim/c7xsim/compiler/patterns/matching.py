"""What every pattern is matched with."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from c7xsim.graph.ir import Graph, Node


class Match(Struct, frozen=True):
    """Some of the graph's nodes, and the one that stands for them."""

    members: Sequence[Node]
    fused: Node


def fuse(members: Sequence[Node], op: str, inputs: Sequence[str], named: Node | None = None, /, **attrs: Any) -> Match:
    """The members as one node, which takes its name from `named`, or else from the first."""
    named = named or members[0]
    sources: list[str] = []
    absorbed: list[str] = []
    for member in members:
        sources += member.sources
        absorbed += member.absorbed
    fused = Node(
        name=named.name,
        op=op,
        inputs=tuple(inputs),
        outputs=members[-1].outputs,
        attrs=attrs,
        sources=tuple(dict.fromkeys(sources)),
        file_op=named.file_op,
        absorbed=tuple(absorbed),
    )
    return Match(members, fused)


def following(graph: Graph, node: Node, *ops: str) -> list[Node]:
    """The node and those after it, if they are exactly these operators in a line; else nothing."""
    chain = [node]
    for op in ops:
        after = graph.only_consumer(chain[-1].outputs[0])
        if after is None or after.op != op:
            return []
        chain.append(after)
    return chain
