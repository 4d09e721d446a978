"""Runs Triton kernels with no GPU: Triton compiles them, and the interpreter runs their PTX."""

try:
    import triton as _triton  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "triton":
        raise
    raise ModuleNotFoundError("`ptxplore.triton` needs Triton: pip install triton", name="triton") from None

from ._kernel import Kernel, intercept
from ._tensor import Tensor

__all__ = ["Kernel", "Tensor", "intercept"]
