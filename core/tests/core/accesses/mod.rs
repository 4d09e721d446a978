//! Accesses judged without a run.

mod against_runs;

use ptxplore_core::{
    accesses::Setting,
    sim::{Argument, Buffer, ElementType, Fill, Launch, Member},
    summary::FindingKind,
};

use crate::{support::last, values::kernel};

/// The verdicts of a body's last instruction, with no launch or with one that gives `n`.
fn verdict(body: &str, n: Option<u64>) -> String {
    let analysis = kernel("", body);
    let function = analysis.module(0).unwrap().functions().next().unwrap();
    let setting = n.map_or(Setting::default(), |bits| {
        let mut launch = Launch::new("k");
        launch.block = [128, 1, 1];
        launch.args = vec![
            Argument::Buffer(Buffer::new("a", ElementType::F32, 1 << 40, Fill::Zeros)),
            Argument::Scalar { element_type: ElementType::U32, bits },
            Argument::Struct(vec![Member::new(
                20,
                Argument::Scalar { element_type: ElementType::U32, bits },
            )]),
        ];
        launch.setting(function).unwrap()
    });
    let accesses = analysis.accesses(function.node(), setting).finish().unwrap();
    let verdicts = accesses.verdicts_of(accesses.verdicts().last().unwrap().instruction).iter();
    let texts =
        verdicts.map(|it| format!("{} | {} | {}", it.grade, it.cost_text(), accesses.cause(it, &analysis)));
    texts.collect::<Vec<_>>().join(" & ")
}

#[track_caller]
fn assert_verdicts(n: Option<u64>, cases: &[(&str, &str)]) {
    let found = cases.iter().map(|&(body, expected)| (body, expected, verdict(body, n)));
    let wrong: Vec<_> = found.filter(|(_, expected, found)| expected != found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[rustfmt::skip]
fn global_accesses_have_sectors() {
    assert_verdicts(None, &[
        ("mad.wide.u32 %rd1, %t, 4, %x; ld.global.f32 %f1, [%rd1];", "efficient | 4 sectors | lanes are adjacent"),
        ("mad.wide.u32 %rd1, %t, 4, %x; ld.f32 %f1, [%rd1+4];", "efficient | 5 sectors | lanes are adjacent, but start 4 bytes into a sector"),
        ("mad.wide.u32 %rd1, %t, 16, %x; st.global.v4.f32 [%rd1], {%f1, %f1, %f1, %f1};", "efficient | 16 sectors | lanes are adjacent"),
        ("mad.wide.u32 %rd1, %t, 128, %x; ld.global.nc.f32 %f1, [%rd1];", "wasteful | 32 sectors | lanes are 128 bytes apart: `32·tid.x`"),
        ("atom.global.add.u32 %r1, [%x], 1;", "efficient | 1 sector | lanes update one address, each in turn"),
        ("mad.wide.u32 %rd1, %t, 128, %x; and.b32 %r1, %t, 31; setp.ne.s32 %p1, %r1, 0; @%p1 ret; st.global.u32 [%rd1], 0;", "efficient | 1 sector | one lane takes part"),
        ("mad.wide.u32 %rd1, %t, 128, %x; elect.sync _|%p1, -1; @%p1 st.global.u32 [%rd1], 0;", "efficient | 1 sector | one lane takes part"),
        ("mad.wide.u32 %rd1, %t, 4, %x; L: ld.global.f32 %f1, [%rd1]; add.s64 %rd1, %rd1, 4; @%p1 bra L;", "efficient | 4–5 sectors | lanes are adjacent, but start 4 bytes into a sector"),
    ]);
}

#[test]
#[rustfmt::skip]
fn shared_accesses_have_ways() {
    let at = |stride: u32, access: &str| format!("mov.u32 %r1, smem; mad.lo.s32 %r1, %t, {stride}, %r1; {access}");
    const MATRIX: &str = "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r2}, [%r1];";
    assert_verdicts(None, &[
        (&at(128, "ld.shared.u32 %r2, [%r1];"), "wasteful | 32 ways | lanes are 128 bytes apart, so all meet in one bank: `32·tid.x`"),
        (&at(132, "ld.shared.u32 %r2, [%r1];"), "efficient | 1 way | lanes are 132 bytes apart, with no bank conflict"),
        (&at(16, "ld.shared.v4.u32 {%r2, %r3, %r4, %r5}, [%r1];"), "efficient | 1 way | lanes are adjacent"),
        (&at(128, MATRIX), "wasteful | 8 ways | rows are 128 bytes apart, so 8 meet in a bank: `64·tid.x`"),
        (&at(144, MATRIX), "efficient | 1 way | rows are 144 bytes apart, with no bank conflict"),
        (&at(64, "stmatrix.sync.aligned.m8n8.x2.shared.b16 [%r1], {%r2, %r3};"), "wasteful | 4 ways | rows are 64 bytes apart, so 4 meet in a bank: `32·tid.x`"),
        (&at(32, "mad.wide.u32 %rd1, %t, 16, %x; cp.async.cg.shared.global [%r1], [%rd1], 16;"),
         "wasteful | 2 ways | lanes are 32 bytes apart, so 2 meet in a bank: `32·tid.x` & efficient | 16 sectors | lanes are adjacent"),
        (&at(8, "cvt.u64.u32 %rd1, %r1; cvta.shared.u64 %rd1, %rd1; red.add.u32 [%rd1], 1;"), "wasteful | 2 ways | lanes are 8 bytes apart, so 2 meet in a bank: `2·tid.x`"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_verdict_says_what_it_depends_on() {
    const ROWS: &str = "mul.lo.s32 %r1, %t, %n; mad.wide.s32 %rd1, %r1, 4, %x; ld.global.f32 %f1, [%rd1];";
    const FIELD: &str = "ld.param.u32 %r2, [k_param_2+20]; add.s32 %r1, %t, %r2; mad.wide.s32 %rd1, %r1, 4, %x; ld.global.f32 %f1, [%rd1];";
    const GATHER: &str = "mad.wide.u32 %rd1, %t, 4, %x; ld.global.u32 %r1, [%rd1]; mad.wide.u32 %rd2, %r1, 4, %x; ld.global.f32 %f1, [%rd2];";
    assert_verdicts(None, &[
        (ROWS, "likely-wasteful | 32 sectors? | lanes are 16384 bytes apart: `n·tid.x`, if `n` is 4096; a launch would tell"),
        (FIELD, "efficient | 4–5 sectors | lanes are adjacent; where they start in a sector depends on `param2.at20`, which a launch would give"),
        (GATHER, "unknown | unknown | it depends on loaded data, `%r1`"),
        ("ld.global.u32 %r1, [%x]; add.s32 %r1, %r1, %t; mad.wide.u32 %rd2, %r1, 4, %x; ld.global.f32 %f1, [%rd2];",
         "efficient | 4–5 sectors | lanes are adjacent; where they start in a sector depends on loaded data, `%r1`"),
        ("ld.global.u64 %rd1, [%x]; mad.wide.u32 %rd2, %t, 4, %rd1; ld.f32 %f1, [%rd2];",
         "unknown | unknown | lanes are adjacent; the address is generic, and its state space is not known"),
        ("mad.wide.u32 %rd1, %t, 4, %x; L: ld.global.u32 %r1, [%rd1]; add.s64 %rd1, %rd1, 4096; setp.ne.s32 %p1, %r1, 0; @%p1 bra L; st.global.u32 [%rd1], 0;",
         "unknown | unknown | it depends on how far the loop of `k` has gone"),
        ("st.local.u32 [%r1], 0;", "not-judged |  | each thread has its own local memory"),
    ]);
    assert_verdicts(Some(1), &[
        (ROWS, "efficient | 4 sectors | lanes are adjacent, with `n` = 1 from the launch"),
        (FIELD, "efficient | 5 sectors | lanes are adjacent, but start 4 bytes into a sector, with `param2.at20` = 1 from the launch"),
        (GATHER, "unknown | unknown | it depends on loaded data, `%r1`"),
    ]);
    assert_verdicts(Some(3), &[(ROWS, "wasteful | 12 sectors | lanes are 12 bytes apart: `n·tid.x`, with `n` = 3 from the launch")]);
}

const THREE: &str = "mad.wide.u32 %rd1, %t, 4, %x; ld.global.f32 %f1, [%rd1];
    mad.wide.u32 %rd2, %t, 16, %x; ld.global.f32 %f1, [%rd2];
    L: mov.u32 %r1, smem; mad.lo.s32 %r1, %t, 8, %r1; st.shared.f32 [%r1], %f1; @%p1 bra L;";

#[test]
fn a_lesser_waste_in_a_loop_comes_first() {
    let analysis = kernel("", THREE);
    assert_eq!(
        analysis.accesses(last(&analysis, "bra"), Setting::default()).finish().unwrap().worst_first(),
        [2, 1, 0]
    );
}

#[test]
fn the_summary_has_the_wasteful_ones_unless_they_rest_on_a_guessed_block() {
    let findings = |directives, body: &str| {
        let analysis = kernel(directives, body);
        let summary =
            analysis.summary(analysis.module(0).unwrap().functions().next().unwrap()).finish().unwrap();
        summary.findings.iter().map(|it| (it.kind, it.reason.clone())).collect::<Vec<_>>()
    };
    let expected = [
        (FindingKind::UncoalescedAccess, "A warp touches 16 sectors of global memory where 4 would do, since lanes are 16 bytes apart: `4·tid.x`.".into()),
        (FindingKind::BankConflict, "A warp's access to shared memory takes 2 turns, since lanes are 8 bytes apart, so 2 meet in a bank: `2·tid.x`.".into()),
    ];
    assert_eq!(findings("", THREE), expected);
    assert_eq!(findings("", &format!("mov.u32 %r9, %tid.y; {THREE}")), []);
    assert_eq!(findings(".reqntid 32, 4", &format!("mov.u32 %r9, %tid.y; {THREE}")), expected);
}
