"""Compare a network's quantised outputs with its float ones, in terms that people use."""

from collections.abc import Iterable, Mapping, Sequence
from math import log10, prod

import numpy as np
from msgspec import Struct

from c7xsim.base.units import listed
from c7xsim.graph.ir import Array, Graph, Node, real_rank
from c7xsim.quantisation.channels import PRODUCT_OPS, channel_axis_of, peaks_along
from c7xsim.quantisation.network import FloatNetwork
from c7xsim.results.precision import OutputFidelity

Tensors = Mapping[str, Array]

LEAST_NOISE = 1e-15  # of the signal's power: 150 dB, which is past what float32 holds
_UNLIKE_RANGES = 10  # the gap between the peaks of two parts that are judged apart
_FEWEST_SAMPLES = 16  # at each index of an axis, for its peak to tell of its range
_MOST_PIXEL_CLASSES = 256
_MOVES = ("Reshape", "Transpose", "Flatten", "Squeeze", "Unsqueeze", "Identity", "Cast", "Clip", "Dropout")
_SQUASHES = ("Softmax", "Sigmoid")
_KEEPS_CLASSES = (*_MOVES, *_SQUASHES, "LogSoftmax", "Resize", "Relu", "GlobalAveragePool", "AveragePool", "Add")


class OutputPart(Struct, frozen=True, eq=False):
    """An output, or those of its indices along one axis that are of like range."""

    tensor: str
    axis: int = 0
    indices: "Array | None" = None  # None is the whole output
    class_axis: int | None = None

    def of(self, tensors: Tensors) -> Array:
        values = tensors[self.tensor]
        return values if self.indices is None else values.take(self.indices, self.axis)


def decibels(relative_noise: float) -> float:
    """Return the signal-to-noise ratio for a noise that is given as a share of the signal's power."""
    return 10 * log10(1 / min(max(relative_noise, LEAST_NOISE), 1 / LEAST_NOISE))


def parts_of(network: FloatNetwork, wanted: Sequence[Tensors]) -> list[OutputPart]:
    """Divide the judged tensors into parts, by what they hold in float on the frames."""
    parts = []
    for name in network.judged:
        pieces = _unlike_pieces(network.graph, name, [tensors[name] for tensors in wanted])
        parts += pieces or [OutputPart(name, class_axis=_class_axis(network, name))]
    return parts


def compare(
    parts: Sequence[OutputPart], wanted: Sequence[Tensors], got: Iterable[Tensors]
) -> tuple[OutputFidelity, ...]:
    """Measure each part, over as many frames as `got` has."""
    tallies = [_Tally(part) for part in parts]
    for float_tensors, quantised in zip(wanted, got, strict=False):
        for tally in tallies:
            tally.add(tally.part.of(float_tensors), tally.part.of(quantised))
    return tuple(tally.result() for tally in tallies)


class _Tally:
    """The sums for one part, frame by frame."""

    def __init__(self, part: OutputPart) -> None:
        self.part = part
        self._signal = 0.0
        self._noise = 0.0
        self._peak = 0.0
        self._cosines: list[float] = []
        self._agreements: list[float] = []
        self._agreement_of: str | None = None

    def add(self, wanted: Array, got: Array) -> None:
        wanted = wanted.astype(np.float64)
        got = np.nan_to_num(got, posinf=0, neginf=0).astype(np.float64)
        signal = _dot(wanted, wanted)
        error = got - wanted
        noise = _dot(error, error)
        lengths = (signal * _dot(got, got)) ** 0.5
        self._signal += signal
        self._noise += noise
        self._peak = max(self._peak, float(abs(wanted).max()))
        self._cosines.append(_dot(wanted, got) / lengths if lengths else float(noise == 0))
        axis = self.part.class_axis
        if axis is not None:
            self._agreements.append(float((wanted.argmax(axis) == got.argmax(axis)).mean()))
            self._agreement_of = "top class" if real_rank(wanted.shape[1:]) <= 1 else "pixel class"

    def result(self) -> OutputFidelity:
        part = self.part
        return OutputFidelity(
            name=part.tensor,
            part=None if part.indices is None else f"{_runs(part.indices)} of axis {part.axis}",
            peak=float(f"{self._peak:.4g}"),
            snr_db=round(decibels(self._noise / (self._signal or LEAST_NOISE)), 2) + 0.0,  # never -0.0
            cosine=round(float(np.mean(self._cosines)), 6),
            agreement=round(float(np.mean(self._agreements)), 6) if self._agreements else None,
            agreement_of=self._agreement_of,
        )


def _dot(first: Array, second: Array) -> float:
    """NumPy's own dot product would start threads, which fight ONNX Runtime's for the cores."""
    return float((first * second).sum())


def _runs(indices: Array) -> str:
    """Write rising indices as in "0-3, 7"."""
    runs = np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1)
    return listed([f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs])


def _origin(graph: Graph, name: str, passed: Sequence[str]) -> Node | None:
    """Return the node that computes the tensor, looking back past these operators."""
    node = graph.producers.get(name)
    while node and node.op in passed and graph.variable_inputs(node):
        node = graph.producers.get(graph.variable_inputs(node)[0])
    return node


def _unlike_pieces(graph: Graph, name: str, frames: Sequence[Array]) -> list[OutputPart]:
    """Split a tensor along the axis whose indices differ most in range. Probabilities are of one range."""
    origin = _origin(graph, name, (*_MOVES, "Resize"))
    if origin is None or origin.op in _SQUASHES:
        return []
    shape = frames[0].shape
    best: list[OutputPart] = []
    widest_gap = 0.0
    for axis, side in enumerate(shape):
        if side < 2 or (origin.op != "Concat" and prod(shape) < side * _FEWEST_SAMPLES):
            continue
        peaks = np.max([peaks_along(values, axis) for values in frames], axis=0)
        groups, gap = _groups_by_range(peaks)
        if gap > widest_gap:
            best = [OutputPart(name, axis, indices) for indices in groups]
            widest_gap = gap
    return best


def _groups_by_range(peaks: Array) -> tuple[list[Array], float]:
    """Return the indices in groups, loudest first, and the first gap between groups, which is 0 if there is none.

    Scores of at most 1 stay together, or a class that no frame shows would be judged alone.
    """
    falling = np.sort(peaks[peaks > 0])[::-1].astype(np.float64)
    gaps = falling[:-1] / falling[1:]
    cuts = np.flatnonzero(gaps >= _UNLIKE_RANGES)
    if not cuts.size:
        return [], 0.0
    floors = [falling[cuts[0]], *(falling[cut] for cut in cuts[1:] if falling[cut] > 1)]
    ranks = np.sum([peaks < floor for floor in floors], axis=0)
    return [np.flatnonzero(ranks == rank) for rank in range(len(floors) + 1)], float(gaps[cuts[0]])


def _class_axis(network: FloatNetwork, name: str) -> int | None:
    """Return the axis of an output that holds a score for each class, of the frame or of each pixel."""
    graph = network.graph
    shape = graph.tensors[name].shape
    for reader in graph.consumers.get(name, ()):
        if reader.op == "ArgMax":
            return int(reader.attrs.get("axis", 0))
    scorer = _origin(graph, name, _KEEPS_CLASSES)
    if scorer is None or scorer.op not in PRODUCT_OPS or not graph.out_shape(scorer):
        return None
    classes = graph.out_shape(scorer)[channel_axis_of(scorer)]
    is_map = len(shape) == 4 and classes <= _MOST_PIXEL_CLASSES and len(network.judged) <= 2  # a detector has more
    if classes < 2 or len(shape) < 2 or not (is_map or real_rank(shape[1:]) == 1):
        return None
    return next((axis for axis in (1, -1) if shape[axis] == classes), None)
