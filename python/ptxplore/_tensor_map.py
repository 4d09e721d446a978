"""A `CUtensorMap` as an argument."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal


@dataclass(frozen=True, eq=False)
class TensorMap:
    """What `cuTensorMapEncodeTiled` is given. As there, every list starts with the innermost dimension.

    `dims` and `strides` are the array's own unless they are given. `strides` are in bytes, and leave out
    the first dimension. The other fields are those of a launch file.
    """

    array: Any
    box: Sequence[int]
    _: KW_ONLY
    swizzle: int | str = 0
    dims: Sequence[int] | None = None
    strides: Sequence[int] | None = None
    type: str | None = None
    element_strides: Sequence[int] | None = None
    outside: Literal["zero", "nan"] = "zero"
    interleave: int = 0
    im2col: Mapping[str, Any] | None = None
