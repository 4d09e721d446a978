"""Borrowing a tensor's memory by DLPack. NumPy's own `from_dlpack` takes neither bf16 nor fp8.

The structures and numbers are those of `dlpack.h`, version 1.
"""

import ctypes
from typing import Any

import numpy as np

_CPU, _CUDA_HOST = 1, 3
_READ_ONLY, _IS_COPIED = 1, 2

# By `DLDataTypeCode`. A name is completed by the number of bits.
_FAMILIES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_BYTES = {
    6: "bool",
    7: "float8_e3m4",
    8: "float8_e4m3",
    9: "float8_e4m3b11fnuz",
    10: "float8_e4m3fn",
    11: "float8_e4m3fnuz",
    12: "float8_e5m2",
    13: "float8_e5m2fnuz",
    14: "float8_e8m0fnu",
}
_FLOAT4 = 17


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


# Prototypes of our own leave those of `ctypes.pythonapi` as other libraries have set them.
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Memory:
    """Memory that NumPy can view for as long as `owner` lives."""

    def __init__(self, owner: object, **interface: Any) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, **interface}


def borrow(source: Any, name: str) -> tuple[np.ndarray[Any, Any], str]:
    """A view of the elements as plain bytes, and the name of their type."""
    if source.__dlpack_device__()[0] not in (_CPU, _CUDA_HOST):
        raise ValueError(f"`{name}` is not in the CPU's memory: pass a copy, as `.cpu()` makes")
    # PyTorch exports a lazily negated view with the wrong sign, and refuses a tensor with a gradient.
    if hasattr(source, "is_neg") and source.is_neg():
        raise ValueError(f"`{name}` is a negated view: pass `.resolve_neg()`")
    if getattr(source, "requires_grad", False):
        source = source.detach()
    try:
        try:
            capsule = source.__dlpack__(max_version=(1, 1))
        except TypeError:
            capsule = source.__dlpack__()
    except (BufferError, RuntimeError) as error:
        raise ValueError(f"`{name}` cannot be shared by DLPack: {error}") from error

    # The capsule is never marked as used, so it still frees the tensor when it goes.
    kind, flags = _capsule_name(capsule), 0
    if kind == b"dltensor":
        tensor = _Tensor.from_address(_capsule_pointer(capsule, kind))
    elif kind == b"dltensor_versioned" and (held := _versioned(capsule)).major == 1:
        tensor, flags = held.tensor, held.flags
    else:
        raise ValueError(f"`{name}` has an unknown version of DLPack")

    type_name = _type_name(tensor.code, tensor.bits, tensor.lanes)
    if type_name is None:
        described = f"code {tensor.code}, {tensor.bits} bits, {tensor.lanes} lanes"
        raise TypeError(f"`{name}` has elements of an unknown type (DLPack's {described})")
    size, shape = tensor.bits * tensor.lanes // 8, tuple(tensor.shape[: tensor.ndim])
    if 0 in shape:
        return np.empty(shape, f"V{size}"), type_name
    memory = Memory(
        capsule,
        data=(tensor.data + tensor.byte_offset, bool(flags & (_READ_ONLY | _IS_COPIED))),
        typestr=f"|V{size}",
        shape=shape,
        strides=tuple(size * it for it in tensor.strides[: tensor.ndim]) if tensor.strides else None,
    )
    return np.asarray(memory), type_name


def _versioned(capsule: object) -> _Versioned:
    return _Versioned.from_address(_capsule_pointer(capsule, b"dltensor_versioned"))


def _type_name(code: int, bits: int, lanes: int) -> str | None:
    if (code, bits, lanes) == (_FLOAT4, 4, 2):
        return "float4_e2m1fn_x2"
    if lanes != 1 or bits % 8:
        return None
    if code in _FAMILIES:
        return f"{_FAMILIES[code]}{bits}"
    return _BYTES.get(code) if bits == 8 else None
