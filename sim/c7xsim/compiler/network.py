"""Work out a model's shapes at the size that was asked for."""

from functools import lru_cache
from math import prod
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base import limits
from c7xsim.base.errors import InputError, Option, did_you_mean
from c7xsim.base.units import ceil_div, listed, shape_text
from c7xsim.base.values import Size
from c7xsim.compiler.extraction import cut
from c7xsim.findings.finding import Finding
from c7xsim.graph.infer import NodeError, TensorTooLargeError, infer
from c7xsim.graph.ir import Graph, Input, Model, Shape, one_where_open
from c7xsim.readers.heads import Heads
from c7xsim.readers.source import Source
from c7xsim.targets.options import Options

Item = TypeVar("Item")
_SIZE = Option("size")
_SHAPE = Option("shape")
_COLOURS = 3  # assumed for an image whose channels are left open


class Network(Struct, frozen=True, eq=False):
    """A source's model, cut as its config says, and ready to take any size."""

    source: Source
    model: Model
    exported: Graph | None  # at the size in the file, if it has one
    findings: tuple[Finding, ...]

    @staticmethod
    def of(source: Source) -> "Network":
        """Cut the source's model. Raise InputError if its shapes are wrong at its own size."""
        model, exported, findings = _cut_and_shaped(source.model, source.options, source.heads)
        return Network(source, model, exported, (*source.notes, *findings))

    def with_model(self, model: Model) -> "Network":
        """Return the same source and config, with a changed model."""
        return replace(self, model=model, exported=_at_own_size(model))

    def at(self, shapes: dict[str, Shape]) -> Graph:
        """Return the graph for these input shapes. Raise NodeError if the network cannot take them."""
        exported = self.exported
        if exported and all(exported.tensors[name].shape == shape for name, shape in shapes.items()):
            return exported
        try:
            return infer(self.model, shapes, exported)
        except NodeError as error:
            if isinstance(error, TensorTooLargeError) or (error.unknowable and not exported):
                raise InputError(f"{self.model.origin}: {error}.") from None
            raise

    def input_shapes(self, options: Options) -> dict[str, Shape]:
        """Return each input's shape, from the `size` and `shape` options, or else the config, or else the model."""
        sizes = self._sizes_by_input(dict(options.size or ()))
        given = self._shapes_by_input(dict(options.shape or ()))
        shapes = {}
        for index, entry in enumerate(self.model.inputs):
            sides: list[int | None] = list(given.get(entry.name, entry.shape))
            if entry.is_image:
                channels, height, width = entry.axes
                configured = (nth(options.input_heights, index), nth(options.input_widths, index))
                if entry.name in given:
                    configured = (None, None)
                wanted_height, wanted_width = sizes.get(entry.name, configured)
                sides[height] = wanted_height or sides[height]
                sides[width] = wanted_width or sides[width]
                if sides[channels] is None:
                    sides[channels] = nth(options.input_channels, index) or _COLOURS
            if None in sides[1:]:
                problem = f"the input {entry.name} has no fixed size ({shape_text(sides)})"
                raise InputError(f"{self.model.origin}: {problem}. ", *self._how_to_size(entry), ".")
            shapes[entry.name] = _checked(entry, one_where_open(sides), self.model)
        return shapes

    @property
    def images(self) -> list[Input]:
        return [entry for entry in self.model.inputs if entry.is_image]

    def size_of(self, shapes: dict[str, Shape]) -> Size | None:
        """Return the height and width of the first image input."""
        if not self.images:
            return None
        image = self.images[0]
        _, height, width = image.axes
        return shapes[image.name][height], shapes[image.name][width]

    def _how_to_size(self, entry: Input) -> tuple[str | Option, ...]:
        if not entry.is_image:
            sides = "x".join(str(side or "N") for side in entry.shape)
            example = f"{entry.name}={sides}" if len(self.model.inputs) > 1 else sides
            return "Give one with ", Option("shape", example), ", with a number for each N"
        example = f"{entry.name}=HxW" if len(self.images) > 1 else "HxW"
        return "Give one with ", Option("size", example)

    def _shapes_by_input(self, shapes: dict[str, Shape]) -> dict[str, Shape]:
        """Return the shapes by input name. One under the name "" goes to the only input, or to all with open sides."""
        inputs = {entry.name: entry for entry in self.model.inputs}
        if "" in shapes:
            unnamed = shapes.pop("")
            takers = [name for name, entry in inputs.items() if len(inputs) == 1 or _needs_a_shape(entry)]
            if not takers:
                example = Option("shape", f"{next(iter(inputs))}={shape_text(unnamed)}")
                raise InputError(_SHAPE, f": the inputs are {listed(list(inputs))}. Name one, as in ", example, ".")
            shapes = dict.fromkeys(takers, unnamed) | shapes
        for name, shape in shapes.items():
            if name not in inputs:
                hint = did_you_mean(name, inputs)
                raise InputError(_SHAPE, f": {name} is no input.{hint} They are {listed(list(inputs))}.")
            if len(shape) != len(inputs[name].shape):
                stated = shape_text(inputs[name].shape)
                raise InputError(_SHAPE, f": {shape_text(shape)} has other axes than the input {name}, of {stated}.")
        return shapes

    def _sizes_by_input(self, sizes: dict[str, Size]) -> dict[str, Size]:
        """Return the sizes by input name. A size under the name "" goes to every image that has none of its own."""
        names = [entry.name for entry in self.images]
        if sizes and not names:
            raise InputError(
                _SIZE, f": {self.model.origin} has no input of four axes, so no height and width. Use ", _SHAPE, "."
            )
        for name in sizes:
            if name and name not in names:
                hint = did_you_mean(name, names)
                raise InputError(_SIZE, f": {name} is no image input.{hint} They are {listed(names)}.")
        if "" not in sizes:
            return sizes
        unnamed = [entry for entry in self.images if entry.name not in sizes]
        if len({entry.plane for entry in unnamed}) > 1:
            example = Option("size", f"{names[-1]}=256x256")
            raise InputError(_SIZE, f": the inputs {listed(names)} differ in size. Name one, as in ", example, ".")
        return sizes | {entry.name: sizes[""] for entry in unnamed}


def _needs_a_shape(entry: Input) -> bool:
    return not entry.is_image and None in entry.shape


@lru_cache(maxsize=2)  # a search asks again for each candidate
def _cut_and_shaped(whole: Model, options: Options, heads: Heads | None) -> tuple[Model, Graph | None, list[Finding]]:
    model, findings = cut(whole, options, heads)
    return model, _at_own_size(model), findings


def _at_own_size(model: Model) -> Graph | None:
    """Infer the shapes at the size in the file, if it states one. A failure is a fault of the file."""
    for entry in model.inputs:
        if None in entry.shape[1:] or (entry.is_image and 0 in entry.plane):
            return None
    shapes = {entry.name: _checked(entry, one_where_open(entry.shape), model) for entry in model.inputs}
    try:
        return infer(model, shapes)
    except NodeError as error:
        raise InputError(f"{model.origin}: {error}.") from None


def nth(values: tuple[Item, ...] | None, index: int) -> Item | None:
    """Return a config's value for one input or output, or None if its list stops early."""
    return values[index] if values and index < len(values) else None


def _checked(entry: Input, shape: Shape, model: Model) -> Shape:
    place = f"{model.origin}: the input {entry.name} of {shape_text(shape)}"
    if 0 in shape:
        raise InputError(f"{place} is empty. Export the model with each side at least 1, or left open.")
    too_wide = entry.is_image and max(shape[axis] for axis in entry.axes[1:]) > limits.SIDE_PIXELS
    if too_wide or prod(shape) > limits.TENSOR_ELEMENTS or len(shape) > limits.RANK:
        most = f"{limits.SIDE_PIXELS:,} pixels a side, {limits.TENSOR_ELEMENTS:,} elements and {limits.RANK} axes"
        raise InputError(f"{place} is over the limit of {most}.")
    return shape


def with_frames(graph: Graph, frames: int, model_frames: int) -> Graph:
    """Return the graph on `frames` frames.

    Every variable tensor grows along its first axis, whatever that axis means.
    """
    if frames == model_frames:
        return graph
    tensors = dict(graph.tensors)
    for name, tensor in graph.tensors.items():
        if not tensor.constant:
            first, *rest = tensor.shape or (1,)
            tensors[name] = replace(tensor, shape=(ceil_div(first * frames, model_frames), *rest))
    return replace(graph, tensors=tensors, batch_factor=frames / model_frames)
