"""Where an array's elements are, whichever library it is from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _dlpack

_ELEMENT_TYPES = {
    **{f"int{bits}": f"s{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bfloat16": "bf16",
    "bool": "u8",
    "float4_e2m1fn_x2": "u8",
}


def element_type(type_name: str, name: str) -> str:
    """What a launch calls one of NumPy's types. It takes fp8 as bytes."""
    found = "u8" if type_name.startswith("float8_") else _ELEMENT_TYPES.get(type_name)
    if found is None:
        raise TypeError(
            f"`{name}` is of {type_name}, and a kernel takes only integers, floats and booleans; "
            "if its bits are meant, pass a `.view()` of them"
        )
    return found


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) or hasattr(value, "__dlpack__")


@dataclass(frozen=True, eq=False)
class View:
    """An argument's elements, which are not copied."""

    name: str
    array: np.ndarray[Any, Any]
    type_name: str
    element_type: str

    @classmethod
    def of(cls, source: Any, name: str) -> View:
        if isinstance(source, np.ma.MaskedArray):
            raise TypeError(f"`{name}` has a mask, which a kernel cannot see: pass `.filled()` or `.data`")
        if isinstance(source, np.ndarray):
            array, type_name = np.asarray(source), source.dtype.name
        elif is_array(source):
            array, type_name = _dlpack.borrow(source, name)
        else:
            raise TypeError(f"`{name}` must be an array, not {type(source).__name__}")
        view = cls(name, array, type_name, element_type(type_name, name))
        if array.dtype.byteorder == ">" or not np.little_endian:
            raise ValueError(f"`{name}` is big-endian, and a GPU is little-endian: convert it with `astype`")
        return view

    @property
    def address(self) -> int:
        """That of the first element."""
        address: int = self.array.__array_interface__["data"][0]
        return address

    @property
    def span(self) -> range:
        """The addresses from its lowest byte to its highest."""
        if self.array.size == 0:
            return range(self.address, self.address)
        reaches = [(extent - 1) * it for extent, it in zip(self.array.shape, self.array.strides, strict=True)]
        low, high = sum(min(it, 0) for it in reaches), sum(max(it, 0) for it in reaches)
        return range(self.address + low, self.address + high + self.array.itemsize)
