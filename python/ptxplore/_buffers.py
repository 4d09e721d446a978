"""The global memory of a run: copies of the arrays, in which those that overlap still do."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._dlpack import Memory
from ._views import View

# An array keeps its address modulo the widest alignment that allocators promise and Triton specialises on.
ALIGNMENT = 16


class Buffer:
    """The memory from the first to the last byte of some views that overlap."""

    def __init__(self, views: Sequence[View], *, keeps_alignment: bool = True) -> None:
        self.views = views
        self.name = "/".join(dict.fromkeys(view.name for view in views))
        self._span = range(min(it.span.start for it in views), max(it.span.stop for it in views))
        self._padding = self._span.start % ALIGNMENT if keeps_alignment and self._span else 0
        self._before = b""

    def offset(self, view: View) -> int:
        return view.address - self._span.start + self._padding

    def describe(self) -> dict[str, Any]:
        """Its type and length, as a launch has them."""
        first, size = self.views[0], self._padding + len(self._span)
        if size % first.array.itemsize or any(it.element_type != first.element_type for it in self.views):
            return {"type": "u8", "len": size}
        is_whole = first.array.flags.c_contiguous and first.array.nbytes == size > 0
        shape = {"shape": first.array.shape} if is_whole and first.array.ndim > 1 else {}
        return {"type": first.element_type, "len": size // first.array.itemsize, **shape}

    def read(self) -> bytes:
        self._before = bytes(self._padding) + (self._memory().tobytes() if self._span else b"")
        return self._before

    def changes(self, after: bytes) -> NDArray[np.bool_]:
        """Which bytes the kernel changed. It raises if one is in no element that may be written."""
        changed = np.frombuffer(self._before, np.uint8) != np.frombuffer(after, np.uint8, len(self._before))
        if changed.any():
            stray = changed & ~self._elements(it for it in self.views if it.array.flags.writeable)
            if stray.any():
                raise ValueError(f"{self._describe_stray(stray)}, so no array was changed")
        return np.asarray(changed)

    def write(self, after: bytes, changed: NDArray[np.bool_]) -> None:
        if changed.any():
            values = np.frombuffer(after, np.uint8, len(changed))
            np.copyto(self._memory(), values[self._padding :], where=changed[self._padding :])

    def _memory(self) -> NDArray[np.uint8]:
        data = (self._span.start, False)
        return np.asarray(Memory(self.views, data=data, typestr="|u1", shape=(len(self._span),)))

    def _elements(self, views: Iterable[View]) -> NDArray[np.bool_]:
        """Which bytes are in elements of these views."""
        mask = np.zeros(len(self._before), np.bool_)
        for view in views:
            # A broadcast axis covers nothing more, however long it is.
            axes = [it for it in zip(view.array.shape, view.array.strides, strict=True) if it[1]]
            shape, strides = zip(*axes, (view.array.itemsize, 1), strict=True)
            np.ndarray(shape, np.bool_, mask.data, self.offset(view), strides)[...] = True
        return mask

    def _describe_stray(self, stray: NDArray[np.bool_]) -> str:
        for view in self.views:
            if (stray & self._elements([view])).any():
                return f"`{view.name}` is read-only, and the kernel wrote to it"
        distance = int(stray.argmax()) - self.offset(self.views[0])
        return f"the kernel wrote outside the elements of `{self.name}`, at byte {distance} from the first"


def gather(views: Sequence[View]) -> list[Buffer]:
    """One buffer for each set of views that overlap, in the order of the arguments."""
    groups: list[list[View]] = [[view] for view in views if not view.span]
    end = 0
    for view in sorted((it for it in views if it.span), key=lambda it: it.span.start):
        if view.span.start >= end:
            groups.append([])
        groups[-1].append(view)
        end = max(end, view.span.stop)
    # The host's addresses change from run to run, and those of the run must not.
    ordered = sorted((sorted(group, key=views.index) for group in groups), key=lambda it: views.index(it[0]))
    return [Buffer(group) for group in ordered]


def write_back(buffers: Sequence[Buffer], memory: Mapping[str, bytes]) -> None:
    """Changes all the arrays, or none."""
    changes = [buffer.changes(memory[buffer.name]) for buffer in buffers]
    for buffer, changed in zip(buffers, changes, strict=True):
        buffer.write(memory[buffer.name], changed)
