//! Calls, indexed branches and the driver's functions.

use ptxplore_core::sim::FaultKind;

use super::{each, kernel};

const FIBONACCI: &str = ".func (.param .b32 result) fib(.param .b32 n) { .reg .b32 a, b; .reg .pred p; .local .u32 kept;
    ld.param.u32 a, [n]; setp.lt.u32 p, a, 2; @p bra DONE; sub.u32 b, a, 2; st.local.u32 [kept], b; sub.u32 a, a, 1;
    { .param .b32 x; .param .b32 y; st.param.b32 [x], a; call (y), fib, (x); ld.param.b32 a, [y]; }
    ld.local.u32 b, [kept];
    { .param .b32 x; .param .b32 y; st.param.b32 [x], b; call (y), fib, (x); ld.param.b32 b, [y]; }
    add.u32 a, a, b; DONE: st.param.b32 [result], a; ret; }";

#[test]
fn lanes_recurse_to_different_depths_and_meet_again() {
    let body = "call (%r0), fib, (%t); activemask.b32 %r1; setp.ne.u32 %p1, %r1, 0x3ff; @%p1 trap;";
    assert_eq!(kernel(10, body).after(FIBONACCI).results(), [0, 1, 1, 2, 3, 5, 8, 13, 21, 34]);
}

#[test]
fn lanes_call_different_functions_through_a_table_and_an_alias() {
    let functions = ".func (.reg .f32 y) twice(.reg .f32 x) { add.f32 y, x, x; }
        .func (.reg .f32 y) square(.reg .f32 x) { mul.f32 y, x, x; }
        .func (.reg .f32 y) other(.reg .f32 x); .alias other, square; .global .u64 table[2] = {twice, other};";
    let body = "mov.u64 %rd1, table; and.b32 %r1, %t, 1; mad.wide.u32 %rd1, %r1, 8, %rd1; ld.global.u64 %rd2, [%rd1];
        shape: .callprototype (.reg .f32 _) _ (.reg .f32 _); call (%r1), %rd2, (3.0), shape; cvt.rzi.u32.f32 %r0, %r1;";
    assert_eq!(kernel(4, body).after(functions).results(), [6, 9, 6, 9]);
}

#[test]
fn an_indexed_branch_sends_each_lane_its_own_way() {
    let body = "rem.u32 %r1, %t, 3; ways: .branchtargets W<2>, END; brx.idx %r1, ways;
        W0: add.u32 %r0, %r0, 1; W1: add.u32 %r0, %r0, 1;";
    assert_eq!(kernel(32, body).results(), each(32, |t| 2 - t % 3));
}

fn string(name: &str, text: &str) -> String {
    format!(
        ".global .b8 {name}[] = {{{}0}};",
        text.bytes().map(|byte| format!("{byte}, ")).collect::<String>()
    )
}

/// Each value is a type and an operand.
fn printed(format: &str, values: &[(&str, &str)]) -> String {
    let before = format!(
        ".extern .func (.param .b32 n) vprintf(.param .b64 f, .param .b64 v); {} {}",
        string("format", format),
        string("word", "warp")
    );
    let (mut body, mut offset) =
        (".local .align 8 .b8 values[128]; cvta.global.u64 %rd3, word;".to_owned(), 0usize);
    for (of, value) in values {
        let size = if of.ends_with("64") { 8 } else { 4 };
        offset = offset.next_multiple_of(size) + size;
        body += &format!("st.local.{of} [values + {}], {value};", offset - size);
    }
    body += "cvta.global.u64 %rd1, format; cvta.local.u64 %rd2, values; call (%r0), vprintf, (%rd1, %rd2);";
    kernel(1, &body).after(&before).finish().printed().into()
}

#[test]
fn vprintf_formats_as_c_does() {
    let integers = [
        ("s32", "-5"),
        ("s64", "-6"),
        ("u32", "255"),
        ("u32", "8"),
        ("s32", "7"),
        ("u32", "65"),
        ("u32", "0x1ff"),
    ];
    assert_eq!(
        printed("%05d|%lld|%#X|%#o|%+.3i|%-2c|%hhu%%\n", &integers),
        "-0005|-6|0XFF|010|+007|A |255%\n"
    );
    let floats =
        ["2.5", "12345.678", "0.0001", "1e10", "100.0", "0.75", "0dFFF0000000000000"].map(|it| ("f64", it));
    assert_eq!(
        printed("%.0f|%.2e|%g|%G|%8.3g|%a|%f", &floats),
        "2|1.23e+04|0.0001|1E+10|     100|0x1.8p-1|-inf"
    );
    assert_eq!(printed("%*.2s|%s|%q|%", &[("s32", "4"), ("u64", "%rd3"), ("u64", "0")]), "  wa|(null)|%q|%");
}

const HEAP: &str = ".extern .func (.param .b64 p) malloc(.param .b64 n); .extern .func free(.param .b64 p);";

#[test]
fn heap_memory_lasts_until_it_is_freed() {
    let body = "call (%rd1), malloc, (8); st.u32 [%rd1 + 4], %t; ld.u32 %r0, [%rd1 + 4]; call free, (%rd1);";
    assert_eq!(kernel(3, body).after(HEAP).results(), [0, 1, 2]);
    assert_eq!(
        kernel(1, &format!("{body} ld.u32 %r0, [%rd1];")).after(HEAP).fault().kind,
        FaultKind::OutOfBounds
    );
    assert_eq!(kernel(1, "call (%rd1), malloc, (-1); cvt.u32.u64 %r0, %rd1;").after(HEAP).results(), [0]);
}

#[test]
fn a_failed_assertion_is_quoted() {
    let before = format!(
        ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e); {}{}",
        string("test", "i < n"),
        string("file", "a.cu")
    );
    let body = "mov.u64 %rd1, test; mov.u64 %rd2, file; call __assertfail, (%rd1, %rd2, 12, 0, 1);";
    let message = "On line 2, thread 0 of block 0 fails the assertion `i < n` on line 12 of `a.cu`.";
    assert_eq!(kernel(1, body).after(&before).fault().message, message);
}
