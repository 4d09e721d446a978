"""PyTorch is gigabytes, so these run only where it is installed already."""

import kernels
import pytest
import triton
from triton.tools.tensor_descriptor import TensorDescriptor

from ptxplore.triton import Kernel, intercept

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("name", ["float32", "bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_types(name):
    x = (torch.arange(32) % 8).to(getattr(torch, name))
    out = torch.zeros_like(x)
    Kernel(kernels.scale, "sm_90a")[(1,)](x, out, 0.5, 32)
    assert torch.equal(out.float(), x.float() / 2)


def test_a_parameter_a_view_and_a_reinterpreted_tensor():
    x, out = torch.nn.Parameter(torch.arange(40.0)), torch.zeros(32, dtype=torch.int16)
    with intercept("sm_90a"):
        kernels.scale[(1,)](x[3:], triton.reinterpret(out, torch.float16), 2.0, 32)
    assert torch.equal(out.view(torch.float16).float(), 2 * x[3:35])


def test_a_negated_view_is_refused():
    x = torch.ones(1, dtype=torch.complex64).conj().imag
    with pytest.raises(ValueError, match="`x` is a negated view"):
        Kernel(kernels.scale, "sm_90a")[(1,)](x, torch.zeros(1), 1.0, 1)


def test_descriptors():
    a, b = torch.randint(-3, 4, (2, 128, 128), generator=torch.manual_seed(0)).bfloat16()
    c = torch.zeros(128, 128)
    descriptors = [TensorDescriptor.from_tensor(it, [64, 64]) for it in (a, b, c)]
    Kernel(kernels.matmul_of_descriptors, "sm_100a")[2, 2](*descriptors, 128)
    assert torch.equal(c, a.float() @ b.float())
