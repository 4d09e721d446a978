"""Compiling as a launch does. This follows `JITFunction.run`, with a target in place of a device."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import triton
from triton import knobs
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, make_backend
from triton.runtime import driver
from triton.runtime.jit import create_function_from_signature

from .. import _native

WARP_SIZE = 32

_driver_lock = threading.RLock()


class Specialised(NamedTuple):
    """A compiled kernel, and the arguments that it was compiled for, by name."""

    compiled: Any
    arguments: dict[str, Any]


def gpu_target(name: str) -> Any:
    match = re.fullmatch(r"sm_(\d{2,3})a?", name)
    if match is None:
        raise ValueError(f"a target is written as `sm_80`, `sm_90a` or `sm_100a`, not {name!r}")
    return GPUTarget("cuda", int(match[1]), WARP_SIZE)


class _Driver:
    """As much of a driver as compiling asks for."""

    def __init__(self, target: Any) -> None:
        self._target = target

    def get_current_target(self) -> Any:
        return self._target


@contextmanager
def targeting(target: Any) -> Iterator[None]:
    """Triton's library asks the driver for the target, and must not hear of a real GPU or of none."""
    with _driver_lock:
        # The public `active` and `reset_active` would look for a GPU.
        previous = driver._active
        driver.set_active(_Driver(target))
        try:
            yield
        finally:
            driver.set_active(previous)


def specialise(function: Any, target: Any, args: Sequence[Any], given: Mapping[str, Any]) -> Specialised:
    """Triton's own binder decides which integers are 1, and which integers and addresses divide by 16."""
    keywords = {
        **given,
        "debug": given.get("debug", function.debug) or knobs.runtime.debug,
        "instrumentation_mode": knobs.compilation.instrumentation_mode,
    }
    if keywords["instrumentation_mode"]:
        raise ValueError("a kernel with Triton's instrumentation cannot be run")
    for hook in function.pre_run_hooks:
        hook(*args, **keywords)
    backend = make_backend(target)
    bind = create_function_from_signature(function.signature, function.params, backend)
    arguments, specialisation, options = bind(*args, **keywords)
    options, *signature = function._pack_args(backend, keywords, arguments, specialisation, options)
    source = _source_type(function)(function, *signature)
    return Specialised(triton.compile(source, target=target, options=vars(options)), arguments)


def _source_type(function: Any) -> Any:
    if not function.is_gluon():
        return ASTSource
    from triton.experimental.gluon._runtime import GluonASTSource

    return GluonASTSource


def check_resources(compiled: Any) -> None:
    """Refuses what Triton would refuse to load on a GPU of the target."""
    limit = _native.shared_per_block(f"sm_{compiled.metadata.target.arch}")
    if limit is not None and compiled.metadata.shared > limit:
        raise triton.OutOfResources(compiled.metadata.shared, limit, "shared memory")
