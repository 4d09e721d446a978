"""Running a kernel on arrays."""

from __future__ import annotations

import json
import operator
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from . import _native
from ._document import Source, parse_whole
from ._report import Fault, Hazard, Report, make_report

Sizes: TypeAlias = int | Sequence[int]


def run(
    source: Source,
    *,
    grid: Sizes = 1,
    block: Sizes,
    args: Sequence[Any] | Mapping[str, Any] = (),
    kernel: str | None = None,
    cluster: Sizes | None = None,
    shared_bytes: int = 0,
    variables: Mapping[str, Any] | None = None,
    strided: bool = False,
    check_types: bool = True,
    hazards: bool = True,
    max_steps: int | None = None,
    profile: bool = False,
) -> Report:
    """Runs a kernel in the interpreter, and changes its arrays in place.

    Args:
        source: The PTX, in any form that `parse` takes.
        grid: Blocks along x, y and z.
        block: Threads along x, y and z.
        args: One for each parameter, in order. The keys of a mapping name them in messages.
        kernel: Its name, mangled or not, if there are several.
        cluster: Blocks in a cluster along x, y and z.
        shared_bytes: Dynamic shared memory for each block.
        variables: Arrays for `.global` and `.const` variables, by name.
        strided: Whether the kernel is told the strides, so that arrays need not be contiguous.
        check_types: Whether to refuse an array of another type than the code seems to use.
        hazards: Whether to look for races and the other hazards.
        max_steps: Faults after this many steps, in place of the usual limits.
        profile: Whether the report counts each instruction's executions, sectors and bank conflicts.

    Raises:
        Fault: The kernel faulted. If it only has hazards, this is a `Hazard`. No array is changed.
        TypeError, ValueError: The launch does not suit the kernel.
    """
    # These import NumPy, which the command and the analyses start faster without.
    from ._arguments import Arguments, Parameter, variable_buffers
    from ._buffers import write_back

    ptx = parse_whole(source)
    name, signature = _native.kernel(ptx, kernel)
    named = args if isinstance(args, Mapping) else {f"args[{index}]": it for index, it in enumerate(args)}
    if len(named) != len(signature):
        raise TypeError(f"`{name}` has {len(signature)} parameters, and `args` has {len(named)}")
    arguments = Arguments(strided=strided, check_types=check_types)
    converted = [
        arguments.convert(value, label, Parameter(declared, *types))
        for (label, value), (declared, types) in zip(named.items(), signature, strict=True)
    ]
    buffers = arguments.buffers()
    of_variables = variable_buffers(variables or {}, buffers)
    launch = {
        "kernel": name,
        "grid": _sizes(grid, "grid"),
        "block": _sizes(block, "block"),
        **({} if cluster is None else {"cluster": _sizes(cluster, "cluster")}),
        "shared_bytes": operator.index(shared_bytes),
        "args": converted,
        "buffers": [{"buffer": it.name, **it.describe()} for it in buffers],
        "variables": [{"name": it.name, **it.describe()} for it in of_variables],
    }
    by_name = {it.name: it for it in [*buffers, *of_variables]}
    summary, located, memory = _native.run(
        ptx, json.dumps(launch), lambda buffer: by_name[buffer].read(), hazards, max_steps, profile
    )
    report = make_report(summary, located)
    if report.fault is not None:
        raise Fault(report)
    if any(warning.is_hazard for warning in report.warnings):
        raise Hazard(report)
    write_back(list(by_name.values()), memory)
    return report


def _sizes(sizes: Any, name: str) -> list[int]:
    try:
        return [operator.index(it) for it in (sizes if hasattr(sizes, "__len__") else [sizes])]
    except TypeError:
        raise TypeError(f"`{name}` must be an integer or up to three, not {sizes!r}") from None
