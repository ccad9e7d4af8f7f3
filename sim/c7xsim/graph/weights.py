"""Constants that are stated in terms of others, and computed only if their values are asked for."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from c7xsim.graph.ir import Array, Shape, Tensor


class Derived(Struct, frozen=True):
    """`function` of the values of `operands`, with `settings` as its keyword arguments."""

    shape: Shape
    dtype: str
    function: Callable[..., Array]
    operands: tuple[Tensor, ...]
    settings: Mapping[str, Any]

    def exist(self) -> bool:
        return all(operand.has_values for operand in self.operands)

    def load(self) -> Array:
        values = [operand.load() for operand in self.operands]
        return self.function(*values, **self.settings).astype(self.dtype, copy=False).reshape(self.shape)


def derived(
    shape: Sequence[int], dtype: str, function: Callable[..., Array], /, *operands: Tensor, **settings: Any
) -> Tensor:
    """A constant of this shape whose values are `function(*values of the operands, **settings)`.

    Nothing is loaded or computed here. `function` must be defined at a module's top level, so that the tensor can be
    pickled. Its result is cast to `dtype` and reshaped to `shape`.
    """
    weights = Derived(tuple(shape), dtype, function, operands, settings)
    return Tensor(tuple(shape), dtype, constant=True, weights=weights)
