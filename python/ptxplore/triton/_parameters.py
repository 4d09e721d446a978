"""Triton's arguments as those of its PTX. This follows the launcher of Triton's NVIDIA backend."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from triton.backends.driver import decompose_descriptor, expand_signature
from triton.backends.nvidia.driver import TMA_DTYPE_DEVICE_TO_HOST
from triton.runtime.jit import TensorWrapper

from .._tensor_map import TensorMap
from ._tensor import Tensor

# In the order of CUDA's `CUtensorMapDataType` and `CUtensorMapSwizzle`.
_MAP_TYPES = (
    *("u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f64", "bf16", "f32.ftz", "tf32", "tf32.ftz"),
    *("b4x16", "b4x16_p64", "b6x16_p32"),
)
_SWIZZLES: tuple[int | str, ...] = (0, 32, 64, 128, "128_atom32", "128_atom32_flip8", "128_atom64")

_FLOATS = {"fp16": np.float16, "fp32": np.float32, "f32": np.float32, "fp64": np.float64}


def parameters(compiled: Any, arguments: Mapping[str, Any], programs: int) -> dict[str, Any]:
    """The value of each parameter, under a name for messages."""
    metadata = compiled.metadata
    maps = iter(getattr(metadata, "tensordesc_meta", None) or ())
    found: dict[str, Any] = {}
    for name, kind in compiled.src.signature.items():
        found.update(_flatten(name, kind, arguments[name], maps))
    scratch = programs * metadata.num_ctas * metadata.global_scratch_size
    # No argument can have these names.
    return {
        **found,
        "global scratch": np.zeros(scratch, np.uint8) if scratch else None,
        "profile scratch": None,
    }


def _flatten(name: str, kind: Any, value: Any, maps: Iterator[Any]) -> Iterator[tuple[str, Any]]:
    if isinstance(kind, tuple):
        for index, (own_kind, member) in enumerate(zip(kind, value, strict=True)):
            yield from _flatten(f"{name}[{index}]", own_kind, member, maps)
    elif kind.startswith("tensordesc"):
        layout = next(maps, None)
        if layout is None:
            parts = decompose_descriptor(value)
        else:
            parts = [_tensor_map(name, value, layout), *value.shape, *value.strides]
        kinds = expand_signature([kind], layout, "nvTmaDesc")
        for index, (own_kind, part) in enumerate(zip(kinds, parts, strict=True)):
            yield from _flatten(f"{name}.{index}" if index else name, own_kind, part, maps)
    elif kind == "nvTmaDesc" or kind.startswith("*"):
        yield name, _array(value)
    elif kind != "constexpr":
        yield name, _number(kind, value)


def _array(value: Any) -> Any:
    while isinstance(value, TensorWrapper):
        value = value.base
    return value.array if isinstance(value, Tensor) else value


def _number(kind: str, value: Any) -> Any:
    if kind == "bf16":
        # Triton truncates.
        return np.uint16(int(np.float32(value).view(np.uint32)) >> 16)
    if kind in _FLOATS:
        return _FLOATS[kind](value)
    return np.dtype(f"{kind[0]}{max(int(kind[1:]) // 8, 1)}").type(value)


def _tensor_map(name: str, descriptor: Any, layout: Mapping[str, Any]) -> TensorMap:
    if layout.get("is_im2col"):
        raise ValueError(f"`{name}` is an im2col descriptor, and only tiled ones can be passed")
    dims = list(descriptor.shape)[::-1]
    dims[0] *= 2 if layout["fp4_padded"] else 1
    own_type = _MAP_TYPES[TMA_DTYPE_DEVICE_TO_HOST[layout["elem_type"]]]
    return TensorMap(
        _array(descriptor.base),
        box=layout["block_size"][::-1],
        swizzle=_SWIZZLES[layout["swizzle"]],
        dims=dims,
        strides=[layout["elem_size"] * stride for stride in descriptor.strides[-2::-1]],
        type="tf32" if descriptor.round_f32_to_tf32 else own_type,
        outside=descriptor.padding,
    )
