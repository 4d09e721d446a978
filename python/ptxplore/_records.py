"""Results. Their fields are those of the command's JSON, and they print as its text."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

_R = TypeVar("_R", bound="Record")


class Record(Mapping[str, Any]):
    """A JSON object, whose fields are also attributes."""

    # The fields are the instance's dictionary, so that one named `items` wins over the method.
    __slots__ = ("__dict__", "_text")

    def __init__(self, fields: Mapping[str, Any], text: str | None = None) -> None:
        self.__dict__.update(fields)
        self._text = text

    @classmethod
    def _of(cls: type[_R], json_and_text: tuple[str, str]) -> _R:
        fields, text = json_and_text
        return cls(vars(json.loads(fields, object_hook=Record)), text.strip("\n"))

    def to_dict(self) -> dict[str, Any]:
        """A copy of plain dictionaries and lists, as `json.dumps` takes them."""
        return {name: _plain(value) for name, value in vars(self).items()}

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def __eq__(self, other: object) -> bool:
        return vars(self) == (vars(other) if isinstance(other, Record) else other)

    def __repr__(self) -> str:
        return repr(vars(self)) if self._text is None else self._text

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    return [_plain(item) for item in value] if isinstance(value, list) else value


class Text(str):
    """A string that a prompt or a notebook shows as it is, without quotes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "".join(it if it.isprintable() or it in "\n\t" else repr(it)[1:-1] for it in self)


class Diagnostic(Record):
    """An error, a warning or a note. It prints with its source line."""

    severity: str
    code: str
    message: str
    line: int
    column: int
    end_line: int
    end_column: int
    help: str | None = None


class Diagnostics(list[Diagnostic]):
    """The diagnostics of a text, in its order."""

    def __init__(self, diagnostics: Iterable[Diagnostic] = (), summary: str = "") -> None:
        super().__init__(diagnostics)
        self._summary = summary

    @classmethod
    def _of(cls, listed: tuple[list[tuple[str, str]], str]) -> Diagnostics:
        return cls(map(Diagnostic._of, listed[0]), listed[1])

    @property
    def errors(self) -> list[Diagnostic]:
        return [it for it in self if it.severity == "error"]

    @property
    def warnings(self) -> list[Diagnostic]:
        return [it for it in self if it.severity == "warning"]

    def __repr__(self) -> str:
        return "\n\n".join([*map(str, self), self._summary])


class Explanation(Record):
    """What a word or some instructions mean. The fields of a lone instruction are also its own."""

    instructions: list[Record]


class Stats(Record):
    """Counts of functions, instructions and opcodes, and what each function uses."""

    entries: int
    funcs: int
    instructions: int
    opcodes: Mapping[str, int]
    functions: list[Record]
    modules: list[Record]


class Accesses(Record):
    """Each memory access, judged without a run."""

    functions: list[Record]
    accesses: list[Record]


class Anatomy(Record):
    """A kernel's roles, memory, barriers and main loop."""

    kernel: str
    headline: str
    threads: int
    roles: list[Record]
    shared: list[Record]
    tensor: list[Record]
    barriers: list[Record]
    mbarriers: list[Record]
    loops: list[Record]
    unknown: list[Record]


class Diff(Record):
    """The differences that matter between two builds."""

    same: bool
    overview: list[Record]
    parts: list[Record]
