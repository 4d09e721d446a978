import pickle
import struct

import ml_dtypes
import numpy as np
import pytest
from support import ENDLESS, EXAMPLES, FIXTURES, SAXPY, kernel

import ptxplore


def echo(declaration, value, bits=32, use=""):
    """The bytes that a kernel finds in its parameter."""
    register = {16: "%h1", 32: "%r1", 64: "%rd1"}[bits]
    body = f"ld.param.b{bits} {register}, [v]; {use} ld.param.u64 %rd2, [out]; st.b{bits} [%rd2], {register};"
    out = np.zeros(bits // 8, np.uint8)
    ptxplore.run(kernel(f".param {declaration}, .param .u64 out", body), block=1, args=[value, out])
    return out.tobytes()


def test_arrays_change_in_place():
    x, y = np.arange(64, dtype=np.float32), np.ones(64, np.float32)
    report = ptxplore.run(SAXPY.read_text(), grid=2, block=32, args=[64, 2.0, x, y])
    np.testing.assert_array_equal(y, 2 * np.arange(64) + 1)
    assert (report.kernel, report.warnings, report.fault) == ("saxpy", [], None)
    assert str(report) == f"Finished in {report.steps} steps."


def test_a_fault_raises_with_its_lines_and_changes_nothing():
    x, y = np.ones(64, np.float32), np.ones(40, np.float32)
    with pytest.raises(ptxplore.Fault, match=r"(?s)`y`.*ld\.global\.f32.*saxpy\.cu\", line 9") as raised:
        ptxplore.run(SAXPY, grid=2, block=32, args={"n": 64, "a": 2.0, "x": x, "y": y})
    assert raised.value.kind == "out-of-bounds"
    assert raised.value.finding.site.source == [{"file": "saxpy.cu", "line": 9}]
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    assert (y == 1).all()


def test_a_hazard_raises_unless_the_check_is_off():
    def total(version, **options):
        args = [np.arange(256, dtype=np.int32), *(np.zeros(size, np.int32) for size in (4, 1, 1))]
        file = FIXTURES / f"hazards/last_block_sum.{version}.ptx"
        return ptxplore.run(file, grid=4, block=64, args=args, **options), args[-1][0]

    assert total("good")[1] == sum(range(256))
    with pytest.raises(ptxplore.Hazard, match=r"error\[race\]") as raised:
        total("bad")
    assert raised.value.finding.other.block != raised.value.finding.site.block
    assert total("bad", hazards=False)[0].unchecked


def test_a_warning_does_not_raise():
    text = kernel(".param .u64 out", "ld.param.u64 %rd1, [out]; st.u32 [%rd1], %r1;")
    [warning] = ptxplore.run(text, block=1, args=[np.zeros(1, np.int32)]).warnings
    assert (warning.kind, warning.is_hazard) == ("unwritten-register", False)
    assert "st.u32 [%rd1], %r1" in str(warning)


def test_steps_are_limited_and_counted():
    with pytest.raises(ptxplore.Fault) as raised:
        ptxplore.run(ENDLESS, block=1, max_steps=100, profile=True)
    assert raised.value.kind == "limit"
    assert [row.executions for row in raised.value.report.profile] == [50, 50]


@pytest.mark.parametrize(
    ("declaration", "value", "expected"),
    [
        (".u32 v", -1, struct.pack("<i", -1)),
        (".u32 v", 2**32 - 1, struct.pack("<i", -1)),
        (".u32 v", np.int64(7), struct.pack("<i", 7)),
        (".u32 v", True, struct.pack("<i", 1)),
        (".f32 v", 2, struct.pack("<f", 2)),
        (".f32 v", np.int32(2), struct.pack("<f", 2)),
        (".f32 v", np.float64(0.1), struct.pack("<f", 0.1)),
        (".f32 v", -float("inf"), struct.pack("<f", -float("inf"))),
        (".f64 v", 0.1, struct.pack("<d", 0.1)),
        (".b32 v", 1.5, struct.pack("<f", 1.5)),
        (".b32 v", np.float64(2.5), struct.pack("<f", 2.5)),
        (".b16 v", np.float16(1.5), struct.pack("<e", 1.5)),
        (".b16 v", ml_dtypes.bfloat16(1.5), struct.pack("<f", 1.5)[2:]),
        (".u64 v", None, bytes(8)),
        (".align 4 .b8 v[8]", (np.int8(1), np.float32(2)), struct.pack("bf", 1, 2)),
        (".align 4 .b8 v[4]", b"abcd", b"abcd"),
    ],
)
def test_a_scalar_takes_its_parameters_type(declaration, value, expected):
    assert echo(declaration, value, 8 * len(expected)) == expected


def test_untyped_bits_take_the_type_that_the_code_uses():
    as_float, as_integer = "add.f32 %r2, %r1, %r1;", "add.s32 %r2, %r1, %r1;"
    assert echo(".b32 v", 2, use=as_float) == struct.pack("<f", 2)
    assert (
        echo(".b32 v", 2, use=as_integer) == echo(".b32 v", np.int32(2), use=as_float) == struct.pack("<i", 2)
    )
    with pytest.raises(TypeError, match=r"args\[0\]"):
        echo(".b32 v", 2.5, use=as_integer)


@pytest.mark.parametrize(
    ("declaration", "value"),
    [
        (".u32 v", 2.5),
        (".u32 v", np.float32(2)),
        (".u32 v", 2**32),
        (".s32 v", 2**31),
        (".u32 v", "3"),
        (".u32 v", [1]),
        (".u32 v", None),
        (".f32 v", None),
        (".f32 v", b"a"),
        (".f32 v", 1e60),
        (".f64 v", np.zeros(1)),
        (".b32 v", np.complex64(1)),
        (".align 4 .b8 v[4]", 1),
        (".align 4 .b8 v[4]", (1,)),
    ],
)
def test_an_unsuitable_scalar_is_refused_by_name(declaration, value):
    with pytest.raises((TypeError, ValueError), match=r"args\[0\]"):
        echo(declaration, value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"args": [1]}, "4 parameters"),
        ({"block": 2048}, "over the limit"),
        ({"grid": 1.5}, "`grid`"),
        ({"grid": (1, 1, 1, 1)}, "`grid`"),
        ({"kernel": "other"}, "no kernel is named `other`"),
    ],
)
def test_an_unsuitable_launch_is_refused(change, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ptxplore.run(SAXPY, **{"block": 1, "args": [0, 0.0, None, None], **change})


def test_tensor_maps():
    random = np.random.default_rng(0)
    a, b = (random.integers(-3, 4, (rows, 384)).astype(np.float16)[:, :320] for rows in (64, 32))
    c = np.zeros((64, 32), np.float32)
    maps = [ptxplore.TensorMap(it, box=[64, len(it)], swizzle=128) for it in (a, b)]
    ptxplore.run(EXAMPLES / "hopper.ptx", block=160, args=[320, *maps, c])
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.T)
    with pytest.raises(ValueError, match=r"args\[1\].*last dimension"):
        ptxplore.run(
            EXAMPLES / "hopper.ptx", block=160, args=[320, ptxplore.TensorMap(a.T, [8, 8]), maps[1], c]
        )


def test_clusters_dynamic_shared_memory_and_variables():
    body = """mov.u32 %r1, %cluster_nctarank; mov.u32 %r2, %dynamic_smem_size; ld.const.u32 %r3, [given];
        st.global.v2.u32 [seen], {%r1, %r2}; st.global.u32 [seen+8], %r3;"""
    declarations = ".const .u32 given; .global .align 8 .u32 seen[4];"
    text = kernel("", f"mov.u32 %r0, %ctaid.x; setp.ne.u32 %p, %r0, 0; @%p ret; {body}", declarations)
    variables = {"given": np.array([9], np.uint32), "seen": np.zeros(3, np.uint32)}
    ptxplore.run(text, grid=4, block=1, cluster=2, shared_bytes=96, variables=variables)
    assert variables["seen"].tolist() == [2, 96, 9]
    with pytest.raises(ValueError, match="`given` overlaps `seen`"):
        ptxplore.run(text, block=1, variables={"given": variables["seen"][:1], "seen": variables["seen"]})
