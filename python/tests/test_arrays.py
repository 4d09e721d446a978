import ctypes

import ml_dtypes
import numpy as np
import pytest
from support import SAXPY, copy_kernel, kernel

import ptxplore


class Exported:
    """Offers an array by DLPack alone, with another type code or device if asked."""

    # Within a `DLManagedTensorVersioned`.
    CODE_OFFSET = 52

    def __init__(self, array, code=None, device=1):
        self.array, self.code, self.device = array, code, device

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__(**options)
        if self.code is not None:
            prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            address = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
            ctypes.c_uint8.from_address(address + self.CODE_OFFSET).value = self.code
        return capsule


class Unversioned(Exported):
    def __dlpack__(self):
        return self.array.__dlpack__()


def copy(source, target, wrap=lambda array: array, **options):
    args = [wrap(source), source.strides[0], wrap(target), target.strides[0]]
    return ptxplore.run(copy_kernel(8 * source.itemsize), block=len(source), args=args, **options)


def ramp(size=16):
    return np.arange(size, dtype=np.int32)


@pytest.mark.parametrize(
    "dtype",
    [np.bool_, np.int8, np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2],
)
def test_narrow_types(dtype):
    source, target = np.arange(8).astype(dtype), np.zeros(8, dtype)
    copy(source, target)
    assert target.tobytes() == source.tobytes()


@pytest.mark.parametrize("wrap", [Exported, Unversioned])
def test_dlpack_with_strides(wrap):
    target = np.zeros(16, np.int32)
    copy(ramp()[::-2], target[1::2], wrap, strided=True)
    assert target.tolist() == [it for value in range(15, 0, -2) for it in (0, value)]


@pytest.mark.parametrize(("dtype", "code"), [(np.uint16, 4), (np.uint8, 10), (np.uint8, 12)])
def test_bf16_and_fp8_by_dlpack(dtype, code):
    source, target = np.arange(8, dtype=dtype), np.zeros(8, dtype)
    copy(source, target, lambda array: Exported(array, code))
    np.testing.assert_array_equal(target, source)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros(4, ">f4"), "big-endian"),
        (np.zeros(4, np.complex64), "complex64"),
        (np.zeros(4, object), "object"),
        (np.zeros(4, "U1"), "str32"),
        (np.zeros(4, "f4,f4"), "void64"),
        (np.zeros(4, ml_dtypes.int4), "int4"),
        (np.ma.zeros(4, np.float32), "mask"),
        (np.zeros(8, np.float32)[::2], "not contiguous"),
        (np.zeros((2, 2), np.float32).T, "not contiguous"),
        (np.zeros(4, np.float64), "float64.*`f32`"),
        (np.zeros(4, np.int32), "int32.*`f32`"),
        (np.zeros(8, np.float16), "float16.*`f32`"),
        (np.zeros(2**27, np.float32), "256 MiB"),
        (Exported(np.zeros(4, np.float32), device=2), "not in the CPU's memory"),
        (Exported(np.zeros(4, np.float32), code=3), "unknown type"),
        (Exported(np.zeros(4, ">f4")), "DLPack"),
    ],
)
def test_an_unsuitable_array_is_refused_by_name(array, message):
    with pytest.raises((TypeError, ValueError), match=rf"`args\[2\]`.*{message}"):
        ptxplore.run(SAXPY, block=4, args=[4, 2.0, array, np.zeros(4, np.float32)])


def test_the_check_of_types_can_be_turned_off():
    y = np.zeros(4, np.float32)
    ptxplore.run(SAXPY, block=4, args=[4, 2.0, np.ones(4, np.float32).view(np.int32), y], check_types=False)
    assert (y == 2).all()


@pytest.mark.parametrize("wrap", [lambda array: array, Exported])
def test_a_read_only_array_can_only_be_read(wrap):
    fixed, target = np.frombuffer(ramp().tobytes(), np.int32), np.zeros(16, np.int32)
    copy(fixed, target, wrap)
    np.testing.assert_array_equal(target, ramp())
    with pytest.raises(ValueError, match=r"`args\[2\]` is read-only"):
        copy(target + 1, fixed, wrap)
    np.testing.assert_array_equal(fixed, ramp())


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (np.s_[:-1], np.s_[1:]),
        (np.s_[1:], np.s_[:-1]),
        (np.s_[::2], np.s_[1::2]),
        (np.s_[::-1], np.s_[:]),
        (np.s_[1:4], np.s_[5:14:3]),
    ],
)
def test_views_of_one_array(source, target):
    array, expected = ramp(), ramp()
    expected[target] = ramp()[source]
    copy(array[source], array[target], strided=True)
    np.testing.assert_array_equal(array, expected)


def test_a_store_through_one_view_is_seen_through_another():
    body = """ld.param.u64 %rd1, [a]; ld.param.u64 %rd2, [b];
        st.u32 [%rd1+4], 7; ld.u32 %r1, [%rd2]; st.u32 [%rd2+4], %r1;"""
    array = np.zeros(4, np.int32)
    ptxplore.run(
        kernel(".param .u64 a, .param .u64 b", body), block=1, args=[array, array[1:].view(np.uint8)]
    )
    assert array.tolist() == [0, 7, 7, 0]


def test_overlapping_views_can_race():
    array = np.ones(65, np.float32)
    with pytest.raises(ptxplore.Hazard, match="race"):
        ptxplore.run(SAXPY, grid=2, block=32, args=[64, 2.0, array[:-1], array[1:]])


def test_what_lies_between_elements_is_never_changed():
    array = np.zeros(16, np.int32)
    with pytest.raises(ValueError, match=r"outside the elements of `args\[2\]`, at byte 4 "):
        ptxplore.run(copy_kernel(32), block=8, args=[ramp() + 1, 4, array[::2], 4], strided=True)
    assert not array.any()


def test_a_view_keeps_its_alignment():
    text = kernel(".param .u64 a", "ld.param.u64 %rd1, [a]; ld.v2.u32 {%r1, %r2}, [%rd1];")
    array = ramp()
    assert ptxplore.run(text, block=1, args=[array[2:]]).warnings == []
    with pytest.raises(ptxplore.Fault, match="misaligned"):
        ptxplore.run(text, block=1, args=[array[1:]])


def test_broadcast_empty_and_zero_dimensional_arrays():
    target = np.zeros(4, np.int32)
    copy(np.broadcast_to(np.int32(5), 4), target, strided=True)
    assert target.tolist() == [5] * 4
    x, y = np.array(3, np.float32), np.array(1, np.float32)
    ptxplore.run(SAXPY, block=1, args=[1, 2.0, x, Exported(y)])
    assert y == 7
    with pytest.raises(ptxplore.Fault, match="out-of-bounds"):
        ptxplore.run(
            SAXPY, block=1, args=[1, 2.0, np.zeros(0, np.float32), Exported(np.zeros(0, np.float32))]
        )
