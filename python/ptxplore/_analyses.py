"""What can be said of PTX without running it."""

from __future__ import annotations

import json
import operator
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from . import _native
from ._document import Source, contents, parse, parse_whole, raise_errors
from ._records import Accesses, Anatomy, Diagnostics, Diff, Explanation, Record, Stats, Text

Launch: TypeAlias = "Mapping[str, Any] | os.PathLike[str]"


def check(source: Source, *, syntax_only: bool = False) -> Diagnostics:
    """Lists what `ptxas` would refuse, with warnings and notes. Errors do not raise."""
    return Diagnostics._of(parse(source)._ptx.check(syntax_only))


def explain(text: str) -> Explanation:
    """Says what some instructions, or an opcode, directive, special register or literal, mean."""
    answers, errors = _native.explain(text)
    raise_errors(Diagnostics._of(errors))
    if not answers:
        raise ValueError("there is no instruction to explain")
    each = [Record._of(answer) for answer in answers]
    fields = vars(each[0]) if len(each) == 1 else {}
    instructions = [it for it in each if "opcode" in it]
    return Explanation({**fields, "instructions": instructions}, "\n\n".join(map(str, each)))


def format(source: Source, *, compact: bool = False) -> Text:
    """Prints PTX in columns, or as short as it can be."""
    return Text(parse_whole(source).format(compact))


def stats(
    source: Source,
    *,
    function: str | None = None,
    assembled: Source | None = None,
    gpu: str | None = None,
    block: int | None = None,
    dynamic_shared: int = 0,
) -> Stats:
    """Counts functions and instructions.

    `assembled` is a cubin, a binary that holds one, or the output of `ptxas -v`. It adds real registers,
    and the occupancy for `gpu`, `block` and `dynamic_shared`.
    """
    figures = None if assembled is None else contents(assembled)
    return Stats._of(parse_whole(source).stats(function, figures, gpu, block, dynamic_shared))


def accesses(source: Source, *, function: str | None = None, launch: Launch | None = None) -> Accesses:
    """Judges each memory access: its address, and its sectors or bank conflicts.

    `launch` has the fields of a launch file, as in `{"block": [32, 8]}`, or is the path of one.
    """
    return Accesses._of(parse_whole(source).accesses(function, launch_json(launch)))


def anatomy(source: Source, *, function: str | None = None, launch: Launch | None = None) -> Anatomy:
    """Says which warps of a kernel do what, what lies where in shared memory, and who waits for whom."""
    return Anatomy._of(parse_whole(source).anatomy(function, launch_json(launch)))


def lift(source: Source, *, function: str | None = None) -> Text:
    """Writes the module as CUDA C++."""
    return Text(parse_whole(source).lift(function))


def diff(old: Source, new: Source | None = None, *, pairs: Mapping[str, str] | None = None) -> Diff:
    """Compares two builds, or the two sides of a unified diff. `pairs` matches renamed functions."""
    before = parse_whole(old)
    after = before if new is None else parse_whole(new)
    if new is None:
        side = after.old_side()
        if side is None:
            raise ValueError("`old` is no diff of PTX, so `new` is needed")
        raise_errors(Diagnostics._of(side.check(syntax_only=True)))
        before = side
    fields, text = before.diff(after, list((pairs or {}).items()))
    return Diff._of((fields, text or "No differences."))


def launch_json(launch: Launch | None) -> str | None:
    if launch is None:
        return None
    if isinstance(launch, Mapping):
        return json.dumps(dict(launch), default=operator.index)
    return Path(launch).read_text("utf-8-sig")
