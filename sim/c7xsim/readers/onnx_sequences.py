"""Exporters write `split`, `unbind` and `stack` with ONNX's sequence type. This spells them with tensors alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from c7xsim.graph.ir import Node, Tensor


def without_sequences(nodes: Sequence[Node], constants: Mapping[str, Tensor]) -> Iterator[Node]:
    """The nodes that make the sequences stay, and are dropped later if nothing reads them any more."""
    producers = {node.outputs[0]: node for node in nodes if node.op in ("SplitToSequence", "SequenceConstruct")}
    for node in nodes:
        producer = producers.get(node.inputs[0]) if node.inputs and producers else None
        if producer and (producer.op, node.op) == ("SplitToSequence", "SequenceAt"):
            yield from _piece(producer, node, constants)
        elif producer and (producer.op, node.op) == ("SequenceConstruct", "ConcatFromSequence"):
            yield from _joined(producer, node)
        else:
            yield node


def _piece(split: Node, taker: Node, constants: Mapping[str, Tensor]) -> list[Node]:
    values = [constants[name].value if name in constants else None for name in (taker.inputs[1], *split.inputs[1:])]
    known = [value for value in values if value is not None]
    if len(known) < len(values) or (index := int(known[0].item())) < 0:
        return [taker]
    lengths = known[1].tolist() if len(known) > 1 else 1
    start, length = (sum(lengths[:index]), lengths[index]) if isinstance(lengths, list) else (index * lengths, lengths)
    axes = [split.attrs.get("axis", 0)]
    piece = replace(
        taker, op="Slice", inputs=split.inputs[:1], attrs={"starts": [start], "ends": [start + length], "axes": axes}
    )
    if len(known) > 1 or split.attrs.get("keepdims", 1):
        return [piece]
    inner = (f"{taker.name}:piece",)
    return [
        replace(piece, outputs=inner),
        replace(taker, name=inner[0], op="Squeeze", inputs=inner, attrs={"axes": axes}),
    ]


def _joined(sequence: Node, joiner: Node) -> list[Node]:
    axis, parts, widened = joiner.attrs["axis"], sequence.inputs, []
    if joiner.attrs.get("new_axis"):
        parts = tuple(f"{joiner.name}:{index}" for index in range(len(parts)))
        for source, name in zip(sequence.inputs, parts, strict=True):
            widened.append(Node(name, "Unsqueeze", (source,), (name,), {"axes": [axis]}, joiner.sources))
    return [*widened, replace(joiner, op="Concat", inputs=parts, attrs={"axis": axis})]
