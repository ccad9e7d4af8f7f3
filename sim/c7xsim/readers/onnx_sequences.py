"""Exporters write `split`, `unbind` and `stack` with ONNX's sequence type. This spells them with tensors alone."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from c7xsim.graph.ir import Node, Tensor


def without_sequences(nodes: Sequence[Node], constants: Mapping[str, Tensor]) -> Iterator[Node]:
    """The nodes that make the sequences stay, and are dropped later if nothing reads them any more."""
    producers = {node.outputs[0]: node for node in nodes if node.op in ("SplitToSequence", "SequenceConstruct")}
    for node in nodes:
        producer = producers.get(node.inputs[0]) if node.inputs else None
        if producer and producer.op == "SplitToSequence" and node.op == "SequenceAt":
            yield from _piece(producer, node, constants)
        elif producer and producer.op == "SequenceConstruct" and node.op == "ConcatFromSequence":
            yield from _joined(producer, node)
        else:
            yield node


def _piece(split: Node, taker: Node, constants: Mapping[str, Tensor]) -> list[Node]:
    """Without lengths, the pieces are of one row each."""
    has_lengths = len(split.inputs) > 1
    index = _known(taker.inputs[1], constants)
    lengths = _known(split.inputs[1], constants) if has_lengths else 1
    if index is None or lengths is None:
        return [taker]
    if isinstance(index, list):
        (index,) = index
    if index < 0:
        return [taker]
    if isinstance(lengths, list):
        start = sum(lengths[:index])
        end = start + lengths[index]
    else:
        start = index * lengths
        end = start + lengths

    axes = [split.attrs.get("axis", 0)]
    piece = replace(taker, op="Slice", inputs=split.inputs[:1], attrs={"starts": [start], "ends": [end], "axes": axes})
    if has_lengths or split.attrs.get("keepdims", 1):
        return [piece]
    row = f"{taker.name}:piece"
    return [replace(piece, outputs=(row,)), replace(taker, name=row, op="Squeeze", inputs=(row,), attrs={"axes": axes})]


def _known(name: str, constants: Mapping[str, Tensor]) -> int | list[int] | None:
    value = constants[name].value if name in constants else None
    if value is None:
        return None
    numbers: int | list[int] = value.tolist()
    return numbers


def _joined(sequence: Node, joiner: Node) -> list[Node]:
    axis = joiner.attrs["axis"]
    concat = replace(joiner, op="Concat", inputs=sequence.inputs, attrs={"axis": axis})
    if not joiner.attrs.get("new_axis"):
        return [concat]
    widened = []
    for index, source in enumerate(sequence.inputs):
        name = f"{joiner.name}:{index}"
        widened.append(Node(name, "Unsqueeze", (source,), (name,), {"axes": [axis]}, joiner.sources))
    return [*widened, replace(concat, inputs=tuple(node.name for node in widened))]
