"""Move a model to another opset: convert the operators whose meaning changed, and expand those that it lacks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import prod

from msgspec.structs import replace

from c7xsim.base.errors import InputError
from c7xsim.graph.ir import Graph, Model, Node
from c7xsim.graph.pinning import pinned, sized_at_run_time
from c7xsim.graph.shapes import positive_axis
from c7xsim.graph.shapes.arithmetic import SOFTMAXES
from c7xsim.graph.shapes.layout import padding
from c7xsim.graph.shapes.windows import is_by_sizes
from c7xsim.writers.expansions import EXPANSIONS
from c7xsim.writers.spelling import InexpressibleError, Spelling

OLDEST_TARGET = 11  # older opsets lack negative axes and much else, so a model is kept at one but never moved to one
REDUCTIONS = (
    "ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd",
    "ReduceSum", "ReduceSumSquare",
)  # fmt: skip


class OpsetError(InputError):
    """A model cannot be written at an opset. The message names the node and the cause."""


def at_opset(model: Model, graph: Graph, opset: int) -> Model:
    """Return an equivalent model at the size of `graph`, using only the operators and forms of `opset`."""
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
    """Turn an InexpressibleError into an error for the user, which names the file, the node and the opset."""
    try:
        yield
    except InexpressibleError as error:
        place = f"{model.origin}: node {node.name} ({node.op})"
        raise OpsetError(f"{place} cannot be written at opset {opset}: {error}.") from None


def _softmax(spelling: Spelling) -> None:
    """Convert a Softmax. Below opset 13 it works on all axes from `axis` on as one, and from 13 on that axis alone."""
    operation = spelling.operation
    shape = operation.shape()
    axis = operation.axis(-1)
    last = len(shape) - 1
    spans = bool(operation.attr("spans_to_last"))
    opset_spans = spelling.opset < 13
    if spans == opset_spans:
        spelling.amend(axis=operation.attr("axis", last))
    elif axis == last or (spelling.sized and prod(shape[axis + 1 :]) == 1):
        spelling.amend(axis=axis, spans_to_last=opset_spans or None)
    elif spans:
        shape = spelling.fixed_shape(spelling.source)
        rows = spelling.step("Reshape", spelling.source, shape=[*shape[:axis], -1])
        spelling.finish("Reshape", spelling.step(operation.node.op, rows, axis=-1), shape=list(shape))
    else:
        swap = list(range(len(shape)))
        swap[axis] = last
        swap[last] = axis
        turned = spelling.step("Transpose", spelling.source, perm=swap)
        result = spelling.step(operation.node.op, turned, axis=last, spans_to_last=True)
        spelling.finish("Transpose", result, perm=swap)


def _resize(spelling: Spelling) -> None:
    operation = spelling.operation
    sampling = operation.attr("coordinate_transformation_mode", "half_pixel")
    too_new = sampling == "half_pixel_symmetric" and spelling.opset < 19
    withdrawn = sampling == "tf_half_pixel_for_nn" and spelling.file_opset < 13 <= spelling.opset
    if too_new or withdrawn:
        raise InexpressibleError(f"it samples by {sampling}, which that opset lacks")
    if "sizes" in operation.node.attrs:
        spelling.amend(inputs=operation.node.inputs[:2], scales=None)
    if spelling.opset < 18 and operation.attr("axes"):
        _resize_on_every_axis(spelling)
    if spelling.opset < 11:
        _upsample(spelling)


def _resize_on_every_axis(spelling: Spelling) -> None:
    operation = spelling.operation
    if operation.attr("coordinate_transformation_mode") == "tf_crop_and_resize":
        raise InexpressibleError("it crops along chosen axes")
    if is_by_sizes(operation):
        sizes = spelling.fixed_shape(operation.node.outputs[0])
        spelling.amend(inputs=(spelling.source,), sizes=list(sizes), axes=None)
        return
    rank = len(operation.shape())
    scales = [1.0] * rank
    for axis, scale in zip(operation.attr("axes"), operation.numbers("scales", 2) or (), strict=True):
        scales[positive_axis(axis, rank)] = scale
    spelling.amend(inputs=(spelling.source,), scales=scales, axes=None)


def _upsample(spelling: Spelling) -> None:
    """Check that a Resize fits an opset below 11, which samples in only one way, and only by scales."""
    operation = spelling.operation
    linear = operation.attr("mode", "nearest") != "nearest"
    rounds_down = linear or operation.attr("nearest_mode") == "floor"
    if operation.attr("coordinate_transformation_mode") != "asymmetric" or not rounds_down:
        raise InexpressibleError("that opset samples only asymmetrically, rounding down")
    if is_by_sizes(operation):
        raise InexpressibleError("that opset resizes only by scales")


def _split(spelling: Spelling) -> None:
    """Convert a Split. From opset 18 an even one must say so, and before that an uneven one must give its lengths."""
    operation = spelling.operation
    if operation.has(1) or "split" in operation.node.attrs:
        spelling.amend(num_outputs=None)
    elif spelling.opset >= 18:
        spelling.amend(num_outputs=len(operation.node.outputs))
    elif operation.attr("num_outputs"):
        axis = operation.axis(0)
        lengths = [spelling.fixed_shape(name)[axis] for name in operation.node.outputs]
        spelling.amend(split=lengths, num_outputs=None)


def _pad(spelling: Spelling) -> None:
    operation = spelling.operation
    if operation.attr("mode") == "wrap" and spelling.opset < 19:
        raise InexpressibleError("it pads by wrapping round, which came with opset 19")
    if spelling.opset < 18 and (operation.has(3) or "axes" in operation.node.attrs):
        before, after = zip(*padding(operation), strict=True)
        spelling.amend(inputs=operation.node.inputs[:3], pads=[*before, *after], axes=None)


def _reduce(spelling: Spelling) -> None:
    operation = spelling.operation
    if not operation.attr("noop_with_empty_axes") or spelling.opset >= spelling.file_opset:
        return
    if operation.has(1) or operation.attr("axes"):
        spelling.amend(noop_with_empty_axes=None)


def _reshape(spelling: Spelling) -> None:
    """Drop `allowzero` below opset 14, unless the tensor is empty, the only case in which it matters."""
    if spelling.opset < 14 and spelling.operation.attr("allowzero") and spelling.operation.tensor().elements:
        spelling.amend(allowzero=None)


def _pool(spelling: Spelling) -> None:
    if spelling.opset < spelling.file_opset and set(spelling.operation.attr("dilations") or ()) == {1}:
        spelling.amend(dilations=None)


def _quantise(spelling: Spelling) -> None:
    if spelling.opset >= 13:
        return
    if spelling.operation.tensor(1).elements > 1:
        raise InexpressibleError("it has a scale for each channel, which came with opset 13")
    spelling.amend(axis=None)


def _dropout(spelling: Spelling) -> None:
    """Drop the ratio and the seed, which only training uses."""
    if spelling.opset != spelling.file_opset:
        spelling.amend(inputs=(spelling.source,), ratio=None, seed=None)


def _scatter(spelling: Spelling) -> None:
    reduction = spelling.operation.attr("reduction")
    if reduction in ("max", "min") and spelling.opset < 18:
        raise InexpressibleError(f"it reduces by {reduction}, which came with opset 18")
    if spelling.node.op == "Scatter" and spelling.opset >= 11:
        spelling.finish("ScatterElements", *spelling.node.inputs, **spelling.node.attrs)


def _grid_sample(spelling: Spelling) -> None:
    """Convert a GridSample. Opset 20 dropped the "bi" from its modes, as it began to take any number of axes."""
    mode = spelling.operation.attr("mode", "linear").removeprefix("bi")
    if spelling.opset < 20 and len(spelling.operation.shape()) != 4:
        raise InexpressibleError("it samples a volume, which came with opset 20")
    if spelling.opset < 20 and mode != "nearest":
        mode = f"bi{mode}"
    spelling.amend(mode=mode)


def _roi_align(spelling: Spelling) -> None:
    if spelling.opset >= 16:
        return
    if spelling.operation.attr("coordinate_transformation_mode") != "output_half_pixel":
        raise InexpressibleError("it shifts its boxes by half a pixel, which came with opset 16")


RESPELLINGS: dict[str, Callable[[Spelling], None]] = {
    **dict.fromkeys(SOFTMAXES, _softmax),
    **dict.fromkeys(REDUCTIONS, _reduce),
    **dict.fromkeys(("AveragePool", "LpPool"), _pool),
    **dict.fromkeys(("QuantizeLinear", "DequantizeLinear"), _quantise),
    **dict.fromkeys(("Scatter", "ScatterElements", "ScatterND"), _scatter),
    "Resize": _resize,
    "Split": _split,
    "Pad": _pad,
    "Reshape": _reshape,
    "Dropout": _dropout,
    "GridSample": _grid_sample,
    "RoiAlign": _roi_align,
}
