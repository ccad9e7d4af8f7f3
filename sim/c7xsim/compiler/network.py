"""Work out a model's shapes at the size that was asked for."""

from dataclasses import dataclass, replace
from typing import TypeVar

from c7xsim.base import limits
from c7xsim.base.errors import InputError, did_you_mean
from c7xsim.base.units import ceil_div, listed, shape_text
from c7xsim.base.values import Size
from c7xsim.compiler.extraction import cut
from c7xsim.findings.finding import Finding
from c7xsim.graph.infer import NodeError, TensorTooLargeError, infer
from c7xsim.graph.ir import Graph, Input, Model, Shape, Tensor
from c7xsim.readers.source import Source
from c7xsim.targets.options import Options

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Network:
    """A source's model, cut as its config says, and ready to take any size."""

    source: Source
    model: Model
    exported: Graph | None  # at the size in the file, if it has one
    findings: tuple[Finding, ...]

    @staticmethod
    def of(source: Source) -> "Network":
        model, findings = cut(source.model, source.options, source.heads)
        return Network(source, model, _at_own_size(model), (*source.notes, *findings))

    def with_model(self, model: Model) -> "Network":
        return replace(self, model=model, exported=_at_own_size(model))

    def at(self, shapes: dict[str, Shape]) -> Graph:
        """Raises NodeError if the network cannot take these inputs."""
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
        sizes = self._sizes_by_input(dict(options.size or ()))
        shapes = {}
        for index, entry in enumerate(self.model.inputs):
            sides = list(entry.shape)
            if entry.is_image:
                channels, height, width = entry.axes
                sides[channels] = sides[channels] or nth(options.input_channels, index) or 3
                configured = nth(options.input_heights, index), nth(options.input_widths, index)
                for axis, side in zip((height, width), sizes.get(entry.name, configured), strict=True):
                    sides[axis] = side or sides[axis]
            if None in sides[1:]:
                fix = f"Give one with --size {f'{entry.name}=' * (len(self.images) > 1)}HxW"
                fix = fix if entry.is_image else "--size only sets an image's; export the model with fixed sides"
                raise InputError(
                    f"{self.model.origin}: the input {entry.name} has no fixed size ({shape_text(sides)}). {fix}."
                )
            shapes[entry.name] = _checked(entry, tuple(sides), self.model)
        return shapes

    @property
    def images(self) -> list[Input]:
        return [entry for entry in self.model.inputs if entry.is_image]

    def size_of(self, shapes: dict[str, Shape]) -> Size | None:
        """Height and width of the first image input."""
        return next(((shapes[x.name][x.axes[1]], shapes[x.name][x.axes[2]]) for x in self.images), None)

    def _sizes_by_input(self, sizes: dict[str, Size]) -> dict[str, Size]:
        names = [entry.name for entry in self.images]
        if sizes and not names:
            raise InputError(f"--size: {self.model.origin} has no input of four axes, so no height and width to set.")
        for name in sizes.keys() - {"", *names}:
            raise InputError(f"--size: {name} is no image input.{did_you_mean(name, names)} They are {listed(names)}.")
        unnamed = [entry for entry in self.images if entry.name not in sizes] if "" in sizes else []
        if len({entry.plane for entry in unnamed}) > 1:
            raise InputError(
                f"--size: the inputs {listed(names)} differ in size. Name one, as in --size {names[-1]}=256x256."
            )
        return sizes | {entry.name: sizes[""] for entry in unnamed}


def _at_own_size(model: Model) -> Graph | None:
    """A failure here is a fault of the file."""
    if any(None in entry.shape[1:] for entry in model.inputs):
        return None
    try:
        return infer(model, {entry.name: _checked(entry, entry.shape, model) for entry in model.inputs})
    except NodeError as error:
        raise InputError(f"{model.origin}: {error}.") from None


def nth(values: tuple[Item, ...] | None, index: int) -> Item | None:
    """Configs give one value for each input or output, and may stop early."""
    return values[index] if values and index < len(values) else None


def _checked(entry: Input, sides: tuple[int | None, ...], model: Model) -> Shape:
    tensor = Tensor(tuple(side or 1 for side in sides))
    too_wide = entry.is_image and max(tensor.shape[axis] for axis in entry.axes[1:]) > limits.SIDE_PIXELS
    if too_wide or tensor.elements > limits.TENSOR_ELEMENTS or len(sides) > limits.RANK:
        most = f"{limits.SIDE_PIXELS:,} pixels a side, {limits.TENSOR_ELEMENTS:,} elements and {limits.RANK} axes"
        raise InputError(f"{model.origin}: the input {entry.name} of {shape_text(sides)} is over the limit of {most}.")
    return tensor.shape


def with_frames(graph: Graph, frames: int, model_frames: int) -> Graph:
    """The graph on `frames` frames. Every variable tensor grows along its first axis, whatever that axis means."""
    if frames == model_frames:
        return graph
    scaled = {
        name: replace(tensor, shape=(ceil_div((tensor.shape or (1,))[0] * frames, model_frames), *tensor.shape[1:]))
        for name, tensor in graph.tensors.items()
        if not tensor.constant
    }
    return replace(graph, tensors={**graph.tensors, **scaled})
