import linecache

import kernels
import ml_dtypes
import numpy as np
import pytest
import triton
from triton.tools.tensor_descriptor import TensorDescriptor

import ptxplore
from ptxplore.triton import Kernel, Tensor, intercept

MULTIPLIES = {"sm_80": "mma.sync", "sm_90a": "wgmma.mma_async", "sm_100a": "tcgen05.mma"}


@pytest.fixture(params=MULTIPLIES)
def target(request):
    return request.param


def factors(m, n, k, dtype=np.float16):
    """Of small integers, so that the product is exact in any order."""
    random = np.random.default_rng(0)
    a, b = (random.integers(-3, 4, shape).astype(dtype) for shape in [(m, k), (k, n)])
    return a, b, np.zeros((m, n), np.float32)


def assert_product(a, b, c):
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))


def source_line(site):
    return linecache.getline(site.source[0].file, site.source[0].line)


def test_add(target):
    x, y = np.random.default_rng(0).random((2, 1000), np.float32)
    out = np.zeros_like(x)
    add = Kernel(kernels.add, target)
    report = add[lambda meta: (triton.cdiv(meta["n"], meta["BLOCK"]),)](x, y, out, len(x), BLOCK=256)
    np.testing.assert_array_equal(out, x + y)
    assert report.warnings == []


def test_softmax_of_a_strided_view(target):
    x = np.random.default_rng(0).normal(size=(300, 7)).astype(np.float32)[::3, 1:6].T
    out = np.zeros(x.shape, np.float32)
    Kernel(kernels.softmax, target)[(len(x),)](x, out, *Tensor(x).stride(), x.shape[1], BLOCK=128)
    np.testing.assert_allclose(out, np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e5m2])
def test_a_pipelined_product(target, dtype):
    a, b, c = factors(128, 128, 320, dtype)
    b = np.asfortranarray(b)
    args = a, b, c, 320, Tensor(a).stride(), Tensor(b).stride(), 128
    kernel = Kernel(kernels.matmul, target)
    assert kernel[2, 2](*args, TILE=64, num_stages=3).warnings == []
    assert_product(a, b, c)
    ptx = ptxplore.parse(kernel.compile(*args, TILE=64, num_stages=3)).text
    assert MULTIPLIES[target] in ptx
    assert "cp.async" in ptx


@pytest.mark.parametrize(
    ("target", "options"),
    [
        *((target, {}) for target in MULTIPLIES),
        ("sm_90a", {"num_ctas": 2}),
        ("sm_100a", {"num_ctas": 2}),
        ("sm_100a", {"SPECIALISE": True}),
    ],
)
def test_descriptors_from_the_host(target, options):
    a, b, c = factors(200, 72, 264)
    blocks = [(a, [128, 64]), (b, [64, 64]), (c, [128, 64])]
    descriptors = [TensorDescriptor.from_tensor(Tensor(array), block) for array, block in blocks]
    Kernel(kernels.matmul_of_descriptors, target)[2, 2](*descriptors, 264, **options)
    assert_product(a, b, c)


def test_descriptors_from_the_device(target):
    a, b, c = factors(100, 72, 264)
    Kernel(kernels.matmul_making_descriptors, target)[2, 2](a, b, c, 100, 72, 264, TILE=64)
    assert_product(a, b, c)


def test_arguments_are_specialised_as_in_a_launch():
    add, x = Kernel(kernels.add, "sm_90a"), np.ones(1028, np.float32)

    def parameters_and_widest_load(array, n):
        [function] = ptxplore.stats(add.compile(array, array, array, n, BLOCK=512)).functions
        return function.parameters, max(it.bytes for it in function.summary.accesses if it.space == "global")

    assert parameters_and_widest_load(x, 1024) == (6, 16)
    assert parameters_and_widest_load(x, 1023) == parameters_and_widest_load(x[1:], 1024) == (6, 4)
    assert parameters_and_widest_load(x, 1)[0] == 5
    add[(2,)](x[1:], x[1:], x[1:], np.int64(1024), BLOCK=512)
    assert x.tolist() == [1, *[2] * 1024, 1, 1, 1]


def test_a_fault_points_to_the_python_line():
    with pytest.raises(ptxplore.Fault, match=r"(?s)`x`.*kernels\.py.*tl\.load\(x \+ offsets\)") as raised:
        Kernel(kernels.scale, "sm_90a")[(1,)](np.ones(100, np.float32), np.ones(128, np.float32), 2.0, 128)
    assert "tl.load(x + offsets)" in source_line(raised.value.finding.site)


def test_a_race_points_to_its_python_lines():
    with pytest.raises(ptxplore.Hazard) as raised:
        Kernel(kernels.accumulate, "sm_90a")[(2,)](
            np.ones(2, np.float32), np.zeros(1, np.float32), num_warps=1
        )
    finding = raised.value.finding
    assert "tl.store(total" in source_line(finding.site)
    assert "before = tl.load(total)" in source_line(finding.other)


def test_the_kernel_sees_its_target(target):
    out = np.zeros(1, np.int32)
    Kernel(kernels.is_blackwell, target)[(1,)](out)
    assert out[0] == (1 if target == "sm_100a" else 2)


def test_gluon():
    out = np.zeros(128, np.int32)
    Kernel(kernels.count, "sm_90a")[(1,)](out)
    assert out.tolist() == list(range(128))


def test_autotuning_and_heuristics():
    x, out = np.ones(96, np.float32), np.zeros(96, np.float32)
    sized = triton.heuristics({"n": lambda args: args["x"].numel()})(kernels.add)
    tuned = triton.autotune([triton.Config({"BLOCK": size}) for size in (32, 64)], key=[])(sized)
    Kernel(tuned, "sm_90a")[(1,)](x, x, out)
    assert out.sum() == 2 * 32
    Kernel(tuned, "sm_90a", config=tuned.configs[1])[(1,)](x, x, out)
    assert out.sum() == 2 * 64


def test_launches_can_be_intercepted():
    x, out, original = np.ones(32, np.float32), np.zeros(32, np.float32), type(kernels.scale).__getitem__
    with intercept("sm_100a") as reports:
        compiled = kernels.scale[(1,)](x, out, 1.5, 32)
        kernels.scale[(0,)](x, out, 9.0, 32)
    assert (out == 1.5).all()
    assert [report.steps > 0 for report in reports] == [True, False]
    assert type(kernels.scale).__getitem__ is original
    assert ptxplore.stats(compiled).modules[0].target == "sm_100a"


def test_what_a_gpu_would_refuse():
    a, b, c = factors(128, 128, 256)
    with pytest.raises(triton.OutOfResources, match="101376"):
        Kernel(kernels.matmul, "sm_86")[1, 1](a, b, c, 256, (256, 1), (128, 1), 128, TILE=128, num_stages=4)
    with pytest.raises(ValueError, match="sm_90a"):
        Kernel(kernels.add, "H100")
    with pytest.raises(TypeError, match=r"triton\.jit"):
        Kernel(print, "sm_90a")
