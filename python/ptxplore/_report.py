"""The result of a run, and what it raises."""

from __future__ import annotations

import linecache
import os
from collections.abc import Sequence

from ._records import Record, Text


class Finding(Record):
    """A fault, a hazard or a warning. It prints with its PTX, and the lines that this was compiled from.

    Its `site`, and any `other`, have `source`: a list of `file` and `line`, the innermost call first.
    """

    kind: str
    message: str
    is_hazard: bool
    site: Record
    other: Record | None = None
    help: str | None = None


class Report(Record):
    """How a run ended."""

    kernel: str
    steps: int
    printed: str
    warnings: list[Finding]
    fault: Finding | None
    unchecked: list[str]


class Fault(RuntimeError):
    """A kernel could not go on, or has a hazard. The arrays are as they were before the run."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report
        self.finding = report.fault or next(it for it in report.warnings if it.is_hazard)
        self.kind = self.finding.kind

    def __str__(self) -> str:
        return str(self.report)


class Hazard(Fault):
    """A kernel ran to its end, but a GPU may give other results or hang."""


def make_report(
    json_and_summary: tuple[str, str], located: Sequence[tuple[str, bool, list[list[tuple[str, int]]]]]
) -> Report:
    """Joins the record of each warning, and then of any fault, with its excerpt and its source lines."""
    plain = Record._of(json_and_summary)
    records = [*plain.warnings, *([plain.fault] if plain.fault else [])]
    findings = [_finding(record, *where) for record, where in zip(records, located, strict=True)]
    fields = {**vars(plain), "warnings": findings[: len(plain.warnings)]}
    fields["fault"] = findings[-1] if plain.fault else None
    del fields["buffers"], fields["variables"]
    # What stopped the run comes first, since a test's summary shows only one line.
    worst_first = sorted(findings, key=lambda it: (it is not fields["fault"], not it.is_hazard))
    parts = [*map(str, worst_first), repr(Text(plain.printed)).rstrip("\n"), str(plain)]
    return Report(fields, "\n\n".join(filter(None, parts)))


def _finding(record: Record, excerpt: str, is_hazard: bool, sources: list[list[tuple[str, int]]]) -> Finding:
    fields, lines = {**vars(record), "is_hazard": is_hazard}, [excerpt.rstrip("\n")]
    for name, source in zip(("site", "other"), sources, strict=False):
        places = [Record({"file": file, "line": line}) for file, line in source]
        fields[name] = Record({**vars(record[name]), "source": places})
        if source and (name == "site" or record.other.line != record.site.line):
            lines.append(f"Line {record[name].line} was compiled from:")
            lines.extend(_frame(file, line) for file, line in reversed(source))
    return Finding(fields, "\n".join(lines))


def _frame(file: str, line: int) -> str:
    """As in a traceback. PTX may name any file, so only Python's source is opened."""
    is_python = file in linecache.cache or (file.endswith(".py") and os.path.isfile(file))
    code = linecache.getline(file, line).strip() if is_python else ""
    return repr(Text(f'  File "{file}", line {line}' + (f"\n    {code}" if code else "")))
