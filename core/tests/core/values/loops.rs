//! Counters, trip counts, and what goes round with a loop.

use super::{about_last, assert_hints, kernel};

#[test]
#[rustfmt::skip]
fn loops_have_their_trip_counts() {
    let cases = [
        ("mov.u32 %r1, 0; L: add.s32 %r1, %r1, 4; setp.ne.s32 %p1, %r1, 256; @%p1 bra L;", " for 64 rounds"),
        ("mov.u32 %r1, 0; L: add.s32 %r1, %r1, 1; setp.lt.s32 %p1, %r1, %n; @%p1 bra L;", " for max(n, 1) rounds"),
        ("setp.lt.s32 %p1, %n, 1; @%p1 bra E; mov.u32 %r1, 0; L: add.s32 %r1, %r1, 64; setp.lt.s32 %p1, %r1, %n; @%p1 bra L; E:", " for ceil(n / 64) rounds"),
        ("mov.u32 %r1, %t; mov.u32 %r2, %ntid.x; L: setp.ge.s32 %p1, %r1, %n; @%p1 bra E; add.s32 %r1, %r1, %r2; bra L; E:", " for max(ceil((n - tid.x) / ntid.x), 0) rounds"),
        ("mov.u32 %r1, %n; L: add.s32 %r1, %r1, -1; setp.ne.s32 %p1, %r1, 0; @%p1 bra L;", " for n rounds"),
        ("mov.u32 %r1, 16; L: shr.u32 %r1, %r1, 1; setp.ne.s32 %p1, %r1, 0; @%p1 bra L;", " for 5 rounds"),
        ("mov.u32 %r1, 0; L: ld.global.u32 %r2, [%x]; setp.eq.s32 %p2, %r2, 0; @%p2 ret; add.s32 %r1, %r1, 1; setp.le.s32 %p1, %r1, 9; @%p1 bra L;", " for at most 10 rounds"),
        ("mov.u32 %r1, %n; L: shr.u32 %r1, %r1, 1; setp.ne.s32 %p1, %r1, 0; @%p1 bra L;", " while (n >> (k + 1)) != 0"),
        ("L: ld.volatile.global.u32 %r2, [%x]; setp.eq.s32 %p1, %r2, 0; @%p1 bra L;", "loop repeats while %r2 == 0"),
        ("L: bra L;", "loop repeats"),
    ];
    let found = cases.map(|(body, _)| about_last(&kernel("", &format!("{body} ret;")), |printer, _| printer.counted_loop(0)));
    assert_eq!(found, cases.map(|(_, rounds)| if rounds.starts_with(' ') { format!("k = 0, 1, …{rounds}") } else { rounds.into() }));
}

#[test]
#[rustfmt::skip]
fn what_a_loop_advances_is_written_with_its_counter() {
    const STAGES: &str = "mov.u32 %r1, -1; mov.u32 %r5, 0; mov.u32 %r8, smem; L: mov.u32 %r9, %r5; add.s32 %r2, %r1, 1; setp.gt.s32 %p1, %r2, 2; \
        selp.b32 %r1, 0, %r2, %p1; selp.b32 %r4, 1, 0, %p1; xor.b32 %r5, %r5, %r4; @%p2 bra L;";
    assert_hints("", &[
        ("mad.wide.u32 %rd1, %t, 4, %x; mul.wide.s32 %rd2, %n, 4; L: mov.u64 %rd3, %rd1; add.s64 %rd1, %rd1, %rd2; @%p1 bra L; ld.global.f32 %f1, [%rd3];", "x[n·k + tid.x]"),
        ("mov.u32 %r1, 0; A: mov.u32 %r2, %r1; B: add.s32 %r2, %r2, 2; @%p1 bra B; add.s32 %r1, %r1, %n; @%p2 bra A; add.s32 %r3, %r2, -2;", "n·k1 + 2·k2"),
        (&format!("{STAGES} mad.lo.s32 %r3, %r1, 16384, %r8;"), "smem + 16384·stage"),
        (&format!("{STAGES} shl.b32 %r3, %r5, 31;"), "phase << 31"),
        ("mov.u32 %r1, 0; L: ld.global.u32 %r2, [%x]; add.s32 %r1, %r1, %r2; @%p1 bra L; add.s32 %r3, %r1, 1;", "%r1 + %r2 + 1"),
    ]);
}
