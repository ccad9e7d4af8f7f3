"""TFLite keeps channels last and TIDL keeps them first. This tracks each tensor's layout, and adds transposes."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from c7xsim.graph.ir import Node, Shape, Tensor, constant_of
from c7xsim.readers.draft import Draft
from c7xsim.readers.tflite.file import FileOperator, FileTensor, MainGraph

TO_PLANAR = (0, 3, 1, 2)
TO_FILE_ORDER = (0, 2, 3, 1)


def held_axis(axis: int, planar: bool) -> int:
    """Return the position of one of the file's axes in a tensor that may be planar."""
    return TO_FILE_ORDER[axis] if planar else axis


class LayoutDraft(Draft):
    """A draft that refers to tensors by their index in the file. A planar tensor has its channels first (NCHW)."""

    def __init__(self, contents: MainGraph) -> None:
        super().__init__()
        self._contents = contents
        self._held: dict[tuple[int, bool], str] = {}  # (tensor, planar) -> its name in the model
        self._born_planar: set[int] = set()
        self.known: dict[int, FileTensor] = {}  # the constants
        for index, entry in enumerate(contents.tensors):
            if entry.tensor.constant:
                self.known[index] = entry
        for index in contents.inputs:
            self._held[index, False] = contents.tensors[index].name

    def shape(self, index: int) -> Shape:
        """Return the tensor's shape as the file states it."""
        return self._contents.tensors[index].tensor.shape

    def dtype(self, index: int) -> str:
        return self._contents.tensors[index].tensor.dtype

    def values(self, index: int) -> list[int] | None:
        """Return the values of a small constant as integers, or None for any other tensor."""
        numbers = self.known[index].numbers if index in self.known else None
        if numbers is None:
            return None
        return [int(number) for number in numbers]

    def real_scalar(self, index: int) -> float | None:
        """Return the value of a floating-point scalar, or None: a quantised one means nothing without its scale."""
        entry = self.known.get(index)
        if entry is None or entry.numbers is None or len(entry.numbers) != 1:
            return None
        return entry.numbers[0] if isinstance(entry.numbers[0], float) else None

    def is_planar(self, indices: Sequence[int]) -> bool:
        """Tell whether an operator that works in either layout should take these tensors as planar."""
        variables = [index for index in indices if index >= 0 and index not in self.known]
        if any(len(self.shape(index)) != 4 for index in variables):
            return False
        return any(index in self._born_planar or index in self._contents.inputs for index in variables)

    def read(self, index: int, planar: bool = False) -> str:
        """Return the tensor's name in the wanted layout, adding a Transpose if it exists only in the other."""
        if index < 0:
            return ""
        if (index, planar) in self._held:
            return self._held[index, planar]
        name = self._name(index, planar)
        if index in self.known:
            self.constants[name] = _constant(self.known[index], planar)
        elif (index, not planar) in self._held:
            attrs = {"perm": list(TO_PLANAR if planar else TO_FILE_ORDER), "layout_only": True}
            self.nodes.append(Node(f"{name}/layout", "Transpose", (self._held[index, not planar],), (name,), attrs))
        self._held[index, planar] = name
        return name

    def write(self, index: int, planar: bool = False) -> str:
        """Return the name under which a node should produce the tensor."""
        planar = planar and len(self.shape(index)) == 4
        if planar:
            self._born_planar.add(index)
        self._held[index, planar] = self._name(index, planar)
        return self._held[index, planar]

    def emit(self, op: str, inputs: Sequence[int], outputs: Sequence[int], planar: bool = False, **attrs: Any) -> None:
        """Add a node whose tensors are all in one layout."""
        operands = [self.read(index, planar) for index in inputs]
        results = [self.write(index, planar) for index in outputs]
        self.add(op, operands, results, **attrs)

    def _name(self, index: int, planar: bool) -> str:
        """Name the tensor in one layout.

        The file's own name goes to the layout that users see: NHWC for the network's inputs and outputs, and otherwise
        the layout in which the tensor is produced.
        """
        name = self._contents.tensors[index].name
        at_edge = index in self._contents.inputs or index in self._contents.outputs
        seen_as_planar = index in self._born_planar and not at_edge
        if planar == seen_as_planar:
            return name
        return f"{name}:nchw" if planar else f"{name}:nhwc"


Translator = Callable[[LayoutDraft, FileOperator], None]  # adds the nodes that stand for one of the file's operators


def _constant(entry: FileTensor, planar: bool) -> Tensor:
    tensor = entry.tensor
    if planar and tensor.elements != 1 and len(tensor.shape) <= 4:
        shape = (1,) * (4 - len(tensor.shape)) + tensor.shape
        return replace(tensor, shape=tuple(shape[axis] for axis in TO_PLANAR))
    if entry.numbers is None:
        return tensor
    import numpy as np  # most networks never get here, and so start without it

    return constant_of(np.array(entry.numbers, tensor.dtype).reshape(tensor.shape))
