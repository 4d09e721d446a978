"""Python's values as the arguments of a launch, checked against the kernel's parameters."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ._buffers import Buffer, gather
from ._tensor_map import TensorMap
from ._views import View, element_type, is_array

_FLOATS = ("f16", "bf16", "f32", "f64")


class Parameter(NamedTuple):
    """Each is a type such as `f32`, or `None` if there is no such thing or it is not known."""

    declared: str | None = None
    as_float: str | None = None
    as_integer: str | None = None
    as_negative_integer: str | None = None
    points_to: str | None = None


class Arguments:
    """Collects the arguments of one launch."""

    def __init__(self, *, strided: bool, check_types: bool) -> None:
        self._strided, self._check_types = strided, check_types
        self._pointers: list[tuple[View, dict[str, Any]]] = []

    def convert(self, value: Any, name: str, parameter: Parameter) -> dict[str, Any]:
        """Its JSON. Pointers are filled in by `buffers`."""
        if isinstance(value, TensorMap):
            return {"tensor_map": self._tensor_map(value, name)}
        if is_array(value):
            return self._array(View.of(value, name), parameter)
        if isinstance(value, tuple | bytes) and parameter.declared is not None:
            raise TypeError(f"`{name}` is a structure, and its parameter is a `.{parameter.declared}`")
        if isinstance(value, tuple):
            members = (self.convert(it, f"{name}[{index}]", Parameter()) for index, it in enumerate(value))
            return {"struct": list(members)}
        if isinstance(value, bytes):
            return {"struct": [{"type": "u8", "value": byte} for byte in value]}
        return _scalar(value, name, parameter)

    def buffers(self) -> list[Buffer]:
        buffers = gather([view for view, _ in self._pointers])
        holders = {view: buffer for buffer in buffers for view in buffer.views}
        for view, pointer in self._pointers:
            pointer.update(pointer=holders[view].name, byte_offset=holders[view].offset(view))
        return buffers

    def _pointer(self, view: View) -> dict[str, Any]:
        self._pointers.append((view, {}))
        return self._pointers[-1][1]

    def _array(self, view: View, parameter: Parameter) -> dict[str, Any]:
        if parameter.declared in _FLOATS:
            raise TypeError(f"`{view.name}` is an array, and its parameter is a `.{parameter.declared}`")
        if not (self._strided or view.array.flags.c_contiguous):
            raise ValueError(
                f"`{view.name}` is not contiguous in row-major order, and a kernel gets only its address: "
                "pass a contiguous copy, or `strided=True` if the kernel is told the strides"
            )
        if self._check_types and _is_misread(view.element_type, parameter.points_to):
            raise TypeError(
                f"`{view.name}` is of {view.type_name}, and the kernel seems to take its elements for "
                f"`{parameter.points_to}`: convert it, or pass `check_types=False` if that is meant"
            )
        return self._pointer(view)

    def _tensor_map(self, given: TensorMap, name: str) -> dict[str, Any]:
        view = View.of(given.array, name)
        array = view.array
        if (
            given.strides is None
            and array.ndim
            and array.shape[-1] > 1
            and array.strides[-1] != array.itemsize
        ):
            raise ValueError(f"`{name}` is a tensor map, so its array's last dimension must be contiguous")
        fields = {
            "memory": self._pointer(view),
            "type": given.type or {"s8": "u8", "s16": "u16"}.get(view.element_type, view.element_type),
            "dims": _integers(array.shape[::-1] if given.dims is None else given.dims),
            "strides": _integers(array.strides[-2::-1] if given.strides is None else given.strides),
            "box": _integers(given.box),
            "swizzle": given.swizzle,
            "interleave": given.interleave,
            "outside": given.outside,
        }
        if given.element_strides is not None:
            fields["element_strides"] = _integers(given.element_strides)
        if given.im2col is not None:
            fields["im2col"] = dict(given.im2col)
        return fields


def variable_buffers(variables: Mapping[str, Any], others: Iterable[Buffer]) -> list[Buffer]:
    """A module's variable has memory of its own, so its array may overlap no other."""
    views = [view for buffer in others for view in buffer.views]
    own = [View.of(array, name) for name, array in variables.items()]
    for buffer in gather([*own, *views]):
        if buffer.views[0] in own and len(buffer.views) > 1:
            raise ValueError(f"the variable `{buffer.views[0].name}` overlaps `{buffer.views[1].name}`")
    for view in own:
        if not view.array.flags.c_contiguous:
            raise ValueError(f"the variable `{view.name}` is not contiguous in row-major order")
    return [Buffer([view], keeps_alignment=False) for view in own]


def _integers(values: Iterable[int]) -> list[int]:
    return [operator.index(value) for value in values]


def _bits(type_name: str) -> int:
    return int(type_name.lstrip("bfsu").partition("x")[0])


def _is_misread(held: str, taken_for: str | None) -> bool:
    """Unsigned integers stand for plain bits, and code handles narrow elements several at a time."""
    if taken_for is None or taken_for == held or held[0] == "u":
        return False
    if taken_for in _FLOATS:
        return held in _FLOATS or _bits(held) >= _bits(taken_for) >= 32
    return _bits(held) == 64 and _bits(taken_for) == 32


def _scalar(value: Any, name: str, parameter: Parameter) -> dict[str, Any]:
    declared = parameter.declared
    if isinstance(value, np.generic):
        own = element_type(value.dtype.name, name)
        is_float = own in _FLOATS or value.dtype.name.startswith("float8_")
        # It keeps its type unless the parameter has one. Narrow floats are also declared as unsigned.
        untyped = [
            None,
            own,
            f"b{_bits(own)}",
            *([f"u{_bits(own)}"] if is_float and _bits(own) <= 16 else []),
        ]
        if declared in untyped:
            return {"type": own, "value": hex(int.from_bytes(value.tobytes(), "little"))}
        value = value.item()

    if value is not None and not isinstance(value, int | float):
        raise TypeError(
            f"`{name}` has the type {type(value).__name__}; an argument is a number, "
            "a NumPy or DLPack array, a `TensorMap`, `None`, or a tuple or bytes for a structure"
        )
    if declared is None:
        raise TypeError(f"`{name}` is part of a structure, so it needs a type, as in `numpy.int32(1)`")
    if value is None:
        if parameter.as_integer not in ("u64", "s64"):
            raise TypeError(
                f"`{name}` is `None`, and its parameter is a `.{declared}`, which is no 64-bit pointer"
            )
        value = 0
    if isinstance(value, int) and parameter.as_integer is not None:
        integer_type = parameter.as_negative_integer if value < 0 else parameter.as_integer
        return {"type": integer_type, "value": str(int(value))}
    if parameter.as_float is None:
        raise TypeError(f"`{name}` is {value!r}, which its parameter, a `.{declared}`, does not take")
    return {"type": parameter.as_float, "value": repr(float(value))}
