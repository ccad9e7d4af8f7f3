"""Work out which input pixels a Resize reads, and with what weights, as ONNX defines it."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from c7xsim.graph.ir import Array, Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.windows import is_by_sizes
from c7xsim.transforms.patch import NoMatchError, Patch

OPSET_WITH_SAMPLING_MODES = 11
_COORDINATES = ("asymmetric", "align_corners", "half_pixel", "pytorch_half_pixel", "tf_half_pixel_for_nn")
_DEFAULT_CUBIC_COEFFICIENT = -0.75
_HALF = np.float32(0.5)
_TIE = 1e-6  # this near to half-way, ONNX Runtime takes a position for a tie


class Sampling(Struct, frozen=True):
    """A Resize along one axis."""

    in_pixels: int
    out_pixels: int
    scale: float
    mode: str
    coordinates: str  # ONNX's coordinate_transformation_mode
    rounding: str = "floor"  # ONNX's nearest_mode
    cubic_coefficient: float = _DEFAULT_CUBIC_COEFFICIENT  # ONNX's cubic_coeff_a
    excludes_outside: bool = False

    def positions(self) -> Array:
        """Return where in the input each output pixel lies. A nearest Resize gives whole numbers.

        The positions say all that a nearest or linear Resize does. A cubic one raises NoMatchError.
        """
        if self.mode == "cubic":
            raise NoMatchError
        positions = self._coordinates()
        if self.mode == "nearest":
            positions = _rounded(positions, self.rounding)
        return np.asarray(np.clip(positions, 0, self.in_pixels - 1))

    def is_identity(self) -> bool:
        """Tell whether every pixel stays where it is."""
        positions = self._coordinates() if self.mode == "cubic" else self.positions()
        return np.array_equal(positions, np.arange(self.in_pixels))

    def matrix(self) -> Array:
        """Return a matrix with a column for each output pixel, which holds the weight of each input pixel."""
        if self.mode == "cubic":
            return self._cubic_matrix()
        distances = np.subtract.outer(np.arange(self.in_pixels), self.positions())
        return np.asarray(np.maximum(0, 1 - np.abs(distances)))

    def _cubic_matrix(self) -> Array:
        """Apply Keys's kernel, which reaches two pixels each way. Pixels past the edge repeat it or are left out."""
        margin = 0 if self.excludes_outside else 3
        pixels = np.arange(-margin, self.in_pixels + margin)
        distance = np.abs(np.subtract.outer(pixels, self._coordinates()))
        a = self.cubic_coefficient
        near = np.polyval([a + 2, -a - 3, 0, 1], distance)
        far = np.polyval([a, -5 * a, 8 * a, -4 * a], distance)
        shares = np.select([distance <= 1, distance < 2], [near, far])
        matrix = np.zeros((self.in_pixels, self.out_pixels))
        np.add.at(matrix, np.clip(pixels, 0, self.in_pixels - 1), shares / shares.sum(axis=0))
        return matrix

    def _coordinates(self) -> Array:
        """Compute the source coordinates in float32, as runtimes do, since that decides which way a tie falls."""
        pixels = np.arange(self.out_pixels, dtype=np.float32)
        scale = np.float32(self.scale)
        if self.coordinates == "asymmetric" or scale == 1:  # ONNX Runtime leaves an axis of scale 1 alone
            return pixels / scale
        if self.out_pixels == 1 and self.coordinates in ("align_corners", "pytorch_half_pixel"):
            return pixels
        if self.coordinates == "align_corners":
            return pixels * np.float32(self.in_pixels - 1) / np.float32(self.out_pixels - 1)
        if self.coordinates == "tf_half_pixel_for_nn":
            return (pixels + _HALF) / scale
        return (pixels + _HALF) / scale - _HALF


def samplings_of(graph: Graph, node: Node) -> list[Sampling]:
    """Return a Resize's sampling of the height and of the width. Raise NoMatchError if it does anything else."""
    operation = Operation.of(graph, node)
    before, after = operation.shape(), graph.out_shape(node)
    mode = operation.attr("mode", "nearest")
    coordinates = operation.attr("coordinate_transformation_mode", "half_pixel")
    if len(before) != 4 or before[:2] != after[:2] or coordinates not in _COORDINATES:
        raise NoMatchError
    scales = _scales(operation, after)
    if operation.attr("antialias") and (min(scales) < 1 or mode == "cubic"):
        raise NoMatchError
    rows = Sampling(
        before[2],
        after[2],
        scales[2],
        mode,
        coordinates,
        rounding=operation.attr("nearest_mode", "round_prefer_floor"),
        cubic_coefficient=operation.attr("cubic_coeff_a", _DEFAULT_CUBIC_COEFFICIENT),
        excludes_outside=bool(operation.attr("exclude_outside")),
    )
    return [rows, replace(rows, in_pixels=before[3], out_pixels=after[3], scale=scales[3])]


def supported_resize(patch: Patch, source: str, scales: list[int], mode: str) -> str:
    """Add a Resize of height and width, in the form that every release supports."""
    coordinates = "asymmetric" if mode == "nearest" else "half_pixel"
    return patch.add(
        "Resize",
        source,
        scales=[1, 1, *scales],
        mode=mode,
        coordinate_transformation_mode=coordinates,
        nearest_mode="floor",
    )


def resized_like(patch: Patch, resize: Node, source: str) -> str:
    """Add a copy of a Resize that reads a tensor with another number of channels."""
    if not is_by_sizes(Operation.of(patch.graph, resize)):
        return patch.repeat(resize, source)
    if resize.attrs.get("keep_aspect_ratio_policy", "stretch") != "stretch":
        raise NoMatchError
    attrs = {name: value for name, value in resize.attrs.items() if name != "axes"}
    attrs["sizes"] = [*patch.shape(source)[:2], *patch.graph.out_shape(resize)[2:]]
    return patch.add("Resize", source, **attrs)


def _scales(operation: Operation, after: tuple[int, ...]) -> list[float]:
    before = operation.shape()
    scales = [new / old for old, new in zip(before, after, strict=True)]
    axes = operation.attr("axes") or range(len(before))
    if not is_by_sizes(operation):
        for axis, scale in zip(axes, operation.numbers("scales", 2) or (), strict=True):
            scales[axis] = scale
    elif operation.attr("keep_aspect_ratio_policy", "stretch") != "stretch" and scales[2] != scales[3]:
        raise NoMatchError
    return scales


def _rounded(positions: Array, rounding: str) -> Array:
    if rounding == "round_prefer_floor":
        return np.asarray(np.ceil(positions.astype(float) - _HALF - _TIE))
    if rounding == "round_prefer_ceil":
        return np.asarray(np.floor(positions.astype(float) + _HALF + _TIE))
    return np.asarray(np.ceil(positions) if rounding == "ceil" else np.floor(positions))
