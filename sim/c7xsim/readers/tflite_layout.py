"""TFLite keeps channels last, TIDL first. This tracks which way each tensor is held, and turns it when needed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from c7xsim.graph.ir import Node, Shape, Tensor
from c7xsim.readers.draft import Draft
from c7xsim.readers.tflite_file import Contents

TO_PLANAR, TO_FILE_ORDER = (0, 3, 1, 2), (0, 2, 3, 1)


class LayoutDraft(Draft):
    def __init__(self, contents: Contents) -> None:
        super().__init__()
        self._contents = contents
        self._held: dict[tuple[int, bool], str] = {}  # (tensor, planar) -> its name in the model
        self._born_planar: set[int] = set()
        self.known = {index: x.tensor for index, x in enumerate(contents.tensors) if x.tensor.constant}
        self._held.update({(index, False): contents.tensors[index].name for index in contents.inputs})

    def shape(self, index: int) -> Shape:
        return self._contents.tensors[index].tensor.shape

    def dtype(self, index: int) -> str:
        return self._contents.tensors[index].tensor.dtype

    def values(self, index: int) -> list[int] | None:
        value = self.known[index].value if index in self.known else None
        return None if value is None else [int(number) for number in value.reshape(-1)]

    def is_planar(self, indices: Sequence[int]) -> bool:
        """Whether an operator that works either way had better work on planes."""
        variable = [index for index in indices if index >= 0 and index not in self.known]
        given = (index in self._born_planar or index in self._contents.inputs for index in variable)
        return all(len(self.shape(index)) == 4 for index in variable) and any(given)

    def read(self, index: int, planar: bool = False) -> str:
        """The tensor's name in the wanted layout."""
        if index < 0:
            return ""
        if (index, planar) not in self._held:
            name = self._name(index, planar)
            if index in self.known:
                self.constants[name] = _planar_constant(self.known[index]) if planar else self.known[index]
            elif (index, not planar) in self._held:
                order = TO_PLANAR if planar else TO_FILE_ORDER
                attrs = {"perm": list(order), "layout_only": True}
                self.nodes.append(Node(f"{name}/layout", "Transpose", (self._held[index, not planar],), (name,), attrs))
            self._held[index, planar] = name
        return self._held[index, planar]

    def write(self, index: int, planar: bool = False) -> str:
        planar = planar and len(self.shape(index)) == 4
        if planar:
            self._born_planar.add(index)
        self._held[index, planar] = self._name(index, planar)
        return self._held[index, planar]

    def emit(self, op: str, inputs: Sequence[int], outputs: Sequence[int], planar: bool = False, **attrs: Any) -> None:
        self.add(op, [self.read(x, planar) for x in inputs], [self.write(x, planar) for x in outputs], **attrs)

    def _name(self, index: int, planar: bool) -> str:
        """The file's name goes to the layout that users see: the file's own at the edges, else the one made first."""
        name = self._contents.tensors[index].name
        at_edge = index in self._contents.inputs or index in self._contents.outputs
        keeps_name = planar == (index in self._born_planar and not at_edge)
        return name if keeps_name else f"{name}:{'nchw' if planar else 'nhwc'}"


def _planar_constant(tensor: Tensor) -> Tensor:
    if tensor.elements == 1 or len(tensor.shape) > 4:
        return tensor
    shape = (1,) * (4 - len(tensor.shape)) + tensor.shape
    return replace(tensor, shape=tuple(shape[axis] for axis in TO_PLANAR), value=None)
