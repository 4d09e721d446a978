"""Turning what a user has into parsed PTX."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Protocol, TypeAlias

from . import _native
from ._records import Diagnostics, Record, Text


class CompiledKernel(Protocol):
    """What Triton compiles a kernel to."""

    @property
    def asm(self) -> Mapping[str, Any]: ...


Source: TypeAlias = "str | bytes | bytearray | memoryview | os.PathLike[str] | Document | CompiledKernel"


class PtxError(ValueError):
    """The text has errors, so an answer about it would be incomplete."""

    diagnostics: Diagnostics


class Document:
    """Parsed PTX. It prints as its syntax tree, and every function takes it in place of a text."""

    def __init__(self, name: str, ptx: _native.Ptx) -> None:
        self.name = name
        self._ptx = ptx

    @cached_property
    def text(self) -> Text:
        """The PTX, without any log, diff or binary around it."""
        return Text(self._ptx.text())

    @cached_property
    def modules(self) -> list[Record]:
        """Each has a `version`, a `target` and its `items`, which are nodes."""
        modules: list[Record] = json.loads(self._ptx.tree_json(), object_hook=Record).modules
        return modules

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """What the parser found. `check` finds more."""
        return Diagnostics._of(self._ptx.check(syntax_only=True))

    def __str__(self) -> str:
        return self._ptx.tree().rstrip("\n")

    def __repr__(self) -> str:
        lines, errors = len(self.text.splitlines()), len(self.diagnostics.errors)
        return f"<ptxplore.Document {self.name!r}, lines: {lines}, syntax errors: {errors}>"


def parse(source: Source, *, module: int | None = None) -> Document:
    """Finds and parses the PTX in a text, bytes, a file or a compiled Triton kernel.

    A `str` is always a text, so give a file as a `pathlib.Path`. `module` picks one of several, from 1.
    Errors do not raise: they are in the result's `diagnostics`.
    """
    if module is not None and module < 1:
        raise ValueError("`module` counts from 1")
    if isinstance(source, Document):
        return source if module is None else parse(source.text, module=module)
    name = os.fsdecode(source) if isinstance(source, os.PathLike) else getattr(source, "name", "<text>")
    return Document(name, _native.Ptx(_encodable(name).decode(), contents(source), module))


def contents(source: Source) -> bytes | str:
    """Its bytes, or its path."""
    if isinstance(source, os.PathLike):
        # The command takes a bare `-` for standard input.
        return os.path.join(os.curdir, os.fsdecode(source))
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, str | Document):
        return _encodable(source if isinstance(source, str) else source.text)
    if isinstance(getattr(source, "asm", None), Mapping) and "ptx" in source.asm:
        return _encodable(source.asm["ptx"])
    raise TypeError(
        f"expected a text, bytes, a path or a compiled Triton kernel, not {type(source).__name__}; "
        "`ptxplore.triton.Kernel` compiles and runs a `@triton.jit` function"
    )


def _encodable(text: str) -> bytes:
    return text.encode(errors="replace")


def parse_whole(source: Source) -> _native.Ptx:
    """Parses it, and raises if some of it cannot be read."""
    document = parse(source)
    is_path = isinstance(source, str) and "\n" not in source and os.path.isfile(source)
    raise_errors(document.diagnostics, "A `str` is a text. Give a file as a `pathlib.Path`." * is_path)
    return document._ptx


def raise_errors(diagnostics: Diagnostics, advice: str = "") -> None:
    if diagnostics.errors:
        error = PtxError(f"the PTX has errors\n\n{diagnostics}\n{advice}".rstrip())
        error.diagnostics = diagnostics
        raise error
