"""Kernels and files that the tests share."""

import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
EXAMPLES = REPOSITORY / "public/examples"
FIXTURES = REPOSITORY / "tests/fixtures"
SAXPY = EXAMPLES / "saxpy.ptx"
COMMAND = Path(sys.executable).with_name("ptxplore")


def kernel(parameters, body, before=""):
    return f"""
.version 8.0
.target sm_90
.address_size 64
{before}
.visible .entry k({parameters}) {{
    .reg .b16 %h<4>;
    .reg .b32 %r<9>;
    .reg .b64 %rd<9>;
    .reg .pred %p;
    {body}
    ret;
}}"""


def copy_kernel(bits):
    """Thread i copies an element from `i * from_step` bytes to `i * to_step` bytes."""
    return kernel(
        ".param .u64 from, .param .s32 from_step, .param .u64 to, .param .s32 to_step",
        f"""mov.u32 %r0, %tid.x;
        ld.param.u64 %rd1, [from]; ld.param.s32 %r1, [from_step]; mad.wide.s32 %rd1, %r0, %r1, %rd1;
        ld.param.u64 %rd2, [to]; ld.param.s32 %r2, [to_step]; mad.wide.s32 %rd2, %r0, %r2, %rd2;
        ld.global.u{bits} %r3, [%rd1];
        bar.sync 0;
        st.global.u{bits} [%rd2], %r3;""",
    )


ENDLESS = kernel("", "again: add.u32 %r1, %r1, 1; bra again;")


def command(*arguments):
    return subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120)
