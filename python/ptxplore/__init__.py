"""Check, explain and run NVIDIA PTX with no GPU. `ptxplore.triton` runs Triton kernels."""

from . import _native
from ._analyses import accesses, anatomy, check, diff, explain, format, lift, stats
from ._document import Document, PtxError, Source, parse
from ._records import Accesses, Anatomy, Diagnostic, Diagnostics, Diff, Explanation, Record, Stats, Text
from ._report import Fault, Finding, Hazard, Report
from ._run import run
from ._show import Explorer, show
from ._tensor_map import TensorMap

__version__: str = _native.VERSION

__all__ = [
    "Accesses",
    "Anatomy",
    "Diagnostic",
    "Diagnostics",
    "Diff",
    "Document",
    "Explanation",
    "Explorer",
    "Fault",
    "Finding",
    "Hazard",
    "PtxError",
    "Record",
    "Report",
    "Source",
    "Stats",
    "TensorMap",
    "Text",
    "accesses",
    "anatomy",
    "check",
    "diff",
    "explain",
    "format",
    "lift",
    "parse",
    "run",
    "show",
    "stats",
]
