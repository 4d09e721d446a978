"""An array as Triton expects a tensor to look."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .._views import View


@dataclass(frozen=True)
class _DataType:
    name: str
    itemsize: int

    @property
    def is_floating_point(self) -> bool:
        return "float" in self.name

    def __str__(self) -> str:
        return self.name


class Tensor:
    """Gives an array the methods of a PyTorch tensor that Triton calls. It copies nothing.

    A launch does this by itself. It is needed for `TensorDescriptor.from_tensor(Tensor(array), block)`.
    """

    def __init__(self, array: Any, name: str = "array") -> None:
        self.array = array
        self._view = View.of(array, name)
        self.dtype = _DataType(self._view.type_name, self._view.array.itemsize)
        self.shape: tuple[int, ...] = self._view.array.shape

    def data_ptr(self) -> int:
        return self._view.address

    def stride(self, dim: int | None = None) -> Any:
        """In elements: those of all dimensions, or of one."""
        strides = self._view.array.strides
        if any(stride % self.dtype.itemsize for stride in strides):
            raise ValueError(f"the strides of `{self._view.name}` are not whole elements")
        elements = tuple(stride // self.dtype.itemsize for stride in strides)
        return elements if dim is None else elements[dim]

    def numel(self) -> int:
        return self._view.array.size

    def element_size(self) -> int:
        return self.dtype.itemsize
