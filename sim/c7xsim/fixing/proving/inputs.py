"""Make the seeded inputs on which two models are compared. A file does not say what its network expects."""

from collections.abc import Mapping
from math import inf, prod

import numpy as np
from msgspec import Struct

from c7xsim.graph.ir import Array, Graph, Shape
from c7xsim.transforms.magnitudes import HUGE, may_be_a_mask

Tensors = dict[str, Array]

_WHITE = 255
_HIDDEN = -1e9  # what a mask usually adds to a score
_NUDGE = 1e-5  # about what rounding adds up to in a deep float32 network
_EXTREME = 100  # scores this far apart make a Softmax underflow
_LARGE_FRAME = 2**19  # values; the black band of such a frame stands in for a run on zeros


class ProofInputs(Struct, frozen=True):
    """One set of inputs."""

    feeds: Tensors
    masks: tuple[str, ...] = ()  # the inputs whose values are exact, and so are never nudged

    def nudged(self) -> Tensors:
        """Move the inputs by a rounding error, to show how much the network itself magnifies one."""
        random = np.random.default_rng(1)
        changed = dict(self.feeds)
        for name, values in self.feeds.items():
            if values.dtype.kind == "f" and name not in self.masks:
                sizes = np.where(abs(values) < HUGE, abs(values) + 0.1, 0)
                changed[name] = values + _NUDGE * sizes * random.standard_normal(values.shape, np.float32)
        return changed


class NormalStream:
    """One seeded stream of normal values for all sites, since drawing them takes longer than running most sites."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._values: Array = np.empty(0, np.float32)

    def at(self, start: int, shape: Shape) -> Array:
        """Return the values from this place in the stream on, in this shape."""
        end = start + prod(shape)
        if end > self._values.size:
            self._values = np.concatenate([self._values, _normal(self._random, (end - self._values.size,))])
        return self._values[start:end].reshape(shape)


def network_trials(graph: Graph) -> list[ProofInputs]:
    """Return normalised values, raw pixels with bands of black and white, zeros, and masks for any further inputs."""
    random = np.random.default_rng(0)
    normalised: Tensors = {}
    pixels: Tensors = {}
    for name in graph.inputs:
        shape, dtype = graph.tensors[name].shape, graph.tensors[name].dtype
        if "float" in dtype:
            normalised[name] = _normal(random, shape)
            pixels[name] = _pixels(random, shape)
        elif dtype in ("uint8", "int8"):
            normalised[name] = random.integers(0, _WHITE + 1, shape)
            pixels[name] = _pixels(random, shape).astype(int)
        else:  # it switches or indexes something, which has at least two entries
            normalised[name] = random.integers(0, 2, shape)
            pixels[name] = np.ones(shape, int)
    trials = [ProofInputs(normalised), ProofInputs(pixels)]
    if min(values.size for values in pixels.values()) < _LARGE_FRAME:
        trials.append(ProofInputs({name: np.zeros_like(values) for name, values in normalised.items()}))
    return trials + _masked_trials(graph, normalised, random)


def _masked_trials(graph: Graph, normalised: Tensors, random: np.random.Generator) -> list[ProofInputs]:
    """Feed all float inputs but the largest with 0 and 1, and those that may be added to scores with 0 and less."""
    floats = [name for name, values in normalised.items() if values.dtype.kind == "f"]
    _, *others = sorted(floats, key=lambda name: (may_be_a_mask(graph, name), -normalised[name].size)) or [""]
    added = [name for name in others if may_be_a_mask(graph, name)]
    trials = []
    for names, shown, hidden in ((others, 1, 0), (added, 0, _HIDDEN), (added, 0, -inf)):
        masks = {name: _partly(random, np.full_like(normalised[name], shown), hidden) for name in names}
        if masks:
            trials.append(ProofInputs(normalised | masks, tuple(masks)))
    return trials


def ordinary_feeds(graph: Graph, normals: NormalStream) -> Tensors:
    """Return normal values for the float inputs, and 0 or 1 for the others."""
    random = np.random.default_rng(0)
    feeds: Tensors = {}
    taken = 0
    for name in graph.inputs:
        tensor = graph.tensors[name]
        if "float" in tensor.dtype:
            feeds[name] = normals.at(taken, tensor.shape)
            taken += tensor.elements
        else:
            feeds[name] = random.integers(0, 2, tensor.shape)
    return feeds


def site_trials(ordinary: Tensors, masked: Mapping[str, float]) -> list[ProofInputs]:
    """Return the ordinary values, small whole numbers, which tie or are zero, and extremes.

    `masked` holds the magnitude of each input that may hold a mask in its network. Those also get one here.
    """
    random = np.random.default_rng(1)
    floats = {name: values for name, values in ordinary.items() if values.dtype.kind == "f"}
    whole = ordinary | {name: np.round(values) for name, values in floats.items()}
    extreme = ordinary | {name: values * _EXTREME for name, values in floats.items()}
    masks = {name: _partly(random, ordinary[name], -size if size < inf else -inf) for name, size in masked.items()}
    return [
        ProofInputs(ordinary),
        ProofInputs(whole),
        ProofInputs(extreme),
        *([ProofInputs(ordinary | masks)] if masks else []),
    ]


def _normal(random: np.random.Generator, shape: Shape) -> Array:
    return np.asarray(random.standard_normal(shape, np.float32))


def _pixels(random: np.random.Generator, shape: Shape) -> Array:
    values = np.asarray(random.random(shape, np.float32) * _WHITE)
    if shape:
        rows = np.moveaxis(values, shape.index(max(shape)), 0)
        rows[: len(rows) // 4] = 0
        rows[len(rows) // 2 : len(rows) * 5 // 8] = _WHITE
    return values


def _partly(random: np.random.Generator, values: Array, hidden: float) -> Array:
    """Hide a quarter of the values, the first among them, and the whole first row if there are several."""
    is_hidden = np.asarray(random.random(values.shape) < 0.25)
    row = values.shape[-1] if values.ndim and values.shape[-1] < values.size else 1
    is_hidden.flat[:row] = True
    return np.where(is_hidden, np.float32(hidden), values)
