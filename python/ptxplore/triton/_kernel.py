"""Launching a Triton kernel in the interpreter."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from triton.runtime import Autotuner, Heuristics, JITFunction, KernelInterface

from .._report import Report
from .._run import run
from .._views import View, is_array
from ._compiler import WARP_SIZE, Specialised, check_resources, gpu_target, specialise, targeting
from ._parameters import parameters
from ._tensor import Tensor

Grid: TypeAlias = Sequence[int] | Callable[[dict[str, Any]], Sequence[int]]


class Kernel:
    """A `@triton.jit` function for a target such as `sm_90a`. Launch it as in Triton: `kernel[grid](...)`.

    Nothing can be timed, so an autotuned kernel uses `config`, or else the first that is not pruned.
    `hazards`, `max_steps` and `profile` are those of `ptxplore.run`.
    """

    def __init__(
        self,
        function: Any,
        target: str,
        *,
        config: Any = None,
        hazards: bool = True,
        max_steps: int | None = None,
        profile: bool = False,
    ) -> None:
        inner = function
        while isinstance(inner, Autotuner | Heuristics):
            inner = inner.fn
        if not isinstance(inner, JITFunction):
            raise TypeError(
                f"expected a `@triton.jit` function, not {type(inner).__name__}; "
                "TRITON_INTERPRET must not be set"
            )
        self._function, self._target, self._config = function, gpu_target(target), config
        self._options: dict[str, Any] = {"hazards": hazards, "max_steps": max_steps, "profile": profile}

    def compile(self, /, *args: Any, **keywords: Any) -> Any:
        """Triton's `CompiledKernel` for these arguments. `show` and the analyses take it."""
        return self._specialise(args, keywords).compiled

    def __getitem__(self, grid: Grid) -> Callable[..., Report]:
        return lambda *args, **keywords: self._launch(grid, self._specialise(args, keywords))

    def _launch(self, grid: Grid, specialised: Specialised) -> Report:
        compiled, arguments = specialised
        check_resources(compiled)
        metadata, sizes = compiled.metadata, list(grid(arguments) if callable(grid) else grid)
        if 0 in sizes:
            empty = {"steps": 0, "printed": "", "warnings": [], "fault": None, "unchecked": []}
            return Report({"kernel": compiled.name, **empty}, "The grid is empty, so nothing was run.")
        return run(
            compiled,
            grid=[sizes[0] * metadata.num_ctas, *sizes[1:]],
            block=WARP_SIZE * metadata.num_warps,
            cluster=metadata.num_ctas if metadata.num_ctas > 1 else None,
            shared_bytes=metadata.shared,
            args=parameters(compiled, arguments, math.prod(sizes)),
            strided=True,
            # The kernel was compiled for the types of these arrays.
            check_types=False,
            **self._options,
        )

    def _specialise(self, args: Sequence[Any], given: Mapping[str, Any]) -> Specialised:
        function, names = self._function, self._function.arg_names
        args = [_adapt(it, names[min(index, len(names) - 1)]) for index, it in enumerate(args)]
        keywords = {name: _adapt(value, name) for name, value in given.items()}
        named = dict(zip(names, args, strict=False))
        with targeting(self._target):
            while not isinstance(function, JITFunction):
                if isinstance(function, Heuristics):
                    for name, heuristic in function.values.items():
                        keywords[name] = heuristic({**named, **keywords})
                else:
                    keywords.update(self._configure(function, named, keywords))
                function = function.fn
            return specialise(function, self._target, args, keywords)

    def _configure(self, tuner: Any, named: Mapping[str, Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
        config = self._config
        if config is None:
            # The tuner's pruning reads the positional arguments from there.
            tuner.nargs = named
            try:
                config = (tuner.prune_configs(keywords) if len(tuner.configs) > 1 else tuner.configs)[0]
            finally:
                tuner.nargs = None
        chosen: dict[str, Any] = config.all_kwargs()
        if conflicts := sorted(chosen.keys() & keywords.keys()):
            raise TypeError(f"both the launch and the autotuner's configuration give {', '.join(conflicts)}")
        if config.pre_hook is not None:
            config.pre_hook({**named, **keywords, **chosen})
        return chosen


def _adapt(value: Any, name: str) -> Any:
    """Makes NumPy's arrays and numbers look like what Triton takes."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, tuple):
        members = [_adapt(member, f"{name}[{index}]") for index, member in enumerate(value)]
        return type(value)(*members) if hasattr(value, "_fields") else tuple(members)
    if not is_array(value):
        return value
    if not hasattr(value, "data_ptr"):
        return Tensor(value, name)
    # This refuses a tensor on a GPU before the compiler takes its time.
    View.of(value, name)
    return value


@contextmanager
def intercept(target: str, **options: Any) -> Iterator[list[Report]]:
    """Sends every `kernel[grid](...)` of the process to the interpreter, and lists the reports.

    This tests a function that launches kernels, with no change to it. `options` are those of `Kernel`.
    """
    reports: list[Report] = []

    def launcher(function: Any, grid: Grid) -> Callable[..., Any]:
        kernel = Kernel(function, target, **options)

        def launch(*args: Any, **keywords: Any) -> Any:
            specialised = kernel._specialise(args, keywords)
            reports.append(kernel._launch(grid, specialised))
            return specialised.compiled

        return launch

    gpu_target(target)
    original, KernelInterface.__getitem__ = KernelInterface.__getitem__, launcher
    try:
        yield reports
    finally:
        KernelInterface.__getitem__ = original
