//! Snippets, broken text and enormous functions give what can be known.

use fastrand::Rng;
use ptxplore_core::{
    Analysis, Document, Span,
    accesses::Setting,
    limits::MAX_VALUE_SIZE,
    values::{ExprId, Printer, Values},
};

use super::{kernel, last_hint};
use crate::support::*;

fn hint_in(text: &str) -> String {
    last_hint(&Analysis::new(Document::parse(text)))
}

#[test]
fn a_snippet_needs_no_declarations() {
    assert_eq!(
        hint_in("mov.u32 %r1, %tid.x; mad.wide.u32 %rd2, %r1, 4, %rd1; ld.global.f32 %f1, [%rd2];"),
        "%rd1[tid.x]"
    );
    assert_eq!(hint_in("mov.u32 %r1, a; mov.u32 a, 1; mov.u32 %r2, a; sub.u32 %r3, %r1, %r2;"), "a - 1");
}

#[test]
fn a_device_function_may_be_passed_something_else_in_each_lane() {
    let body = "(.param .b32 v) { ld.param.b32 %r1, [v]; shfl.sync.bfly.b32 %r2, %r1, 1, 31, -1; sub.s32 %r3, %r2, %r1; }";
    assert_eq!([".entry f", ".func f"].map(|kind| hint_in(&format!("{kind}{body}"))), ["0", "%r2 - v"]);
}

#[test]
fn what_a_mistyped_instruction_may_write_is_unknown() {
    assert_eq!(hint_in("mov.u32 %r1, 1; add.u32 %r1, %r1, 1; shl.b32 %r2, %r1, 1;"), "4");
    assert_eq!(hint_in("mov.u32 %r1, 1; ad.u32 %r1, %r1, 1; shl.b32 %r2, %r1, 1;"), "2·%r1");
    assert_eq!(hint_in("mov.u32 %r1, 1; add.u32 %r1, %r1; shl.b32 %r2, %r1, 1;"), "2·%r1");
}

#[test]
fn an_expression_that_doubles_stays_within_the_limit() {
    fn size(values: &Values, id: ExprId) -> usize {
        1 + values.expr(id).parts().map(|part| size(values, part)).sum::<usize>()
    }
    let analysis = kernel("", &"mul.lo.s32 %r1, %n, %n; xor.b32 %n, %r1, %n;".repeat(500));
    let values = analysis.values(last(&analysis, "xor")).finish().unwrap();
    let sizes = values.ssa().values().map(|value| size(&values, values.of_value(value)));
    assert!((MAX_VALUE_SIZE / 2..=MAX_VALUE_SIZE).contains(&sizes.max().unwrap()));
    let printer = Printer::new(&values, &analysis);
    assert!((0..1000).filter_map(|index| printer.hint(index)).all(|hint| hint.chars().count() < 400));
}

#[test]
fn the_work_grows_in_step_with_the_function() {
    let shapes: [fn(usize) -> String; 4] = [
        |at| {
            format!(
                "add.s32 %r1, %r1, %t; mad.wide.u32 %rd1, %r1, 4, %x; ld.global.u32 %r2, [%rd1+{}];",
                4 * at
            )
        },
        |at| {
            format!(
                "L{at}: add.s32 %r1, %r1, 1; st.shared.u32 [%r1], %t; setp.lt.s32 %p1, %r1, %n; @%p1 bra L{at};"
            )
        },
        |at| {
            format!(
                "setp.lt.s32 %p1, %t, {at}; @%p1 bra L{at}; add.s32 %r1, %r1, %t; L{at}: st.shared.u32 [%r1], %t;"
            )
        },
        |at| format!("L{at}: add.s32 %r1, %r1, %t; st.shared.u32 [%r1], %t; @%p1 bra L0;"),
    ];
    for shape in shapes {
        let [few, many] = [1000, 4000].map(|count| {
            let analysis = kernel("", &numbered(count, shape));
            let (accesses, slices) = in_slices(analysis.accesses(last(&analysis, "%r1"), Setting::default()));
            assert_eq!(accesses.unwrap().verdicts().len(), count);
            slices
        });
        assert!(few > 10 && many < 5 * few, "{few} and {many} slices for {}", shape(0));
    }
}

#[test]
fn an_edit_to_a_variable_reaches_the_values_of_other_functions() {
    let text = ".shared .align 4 .b8 s[64];\n.entry a() { ret; }\n.entry b() { ret; }\n\
                .entry k() { .reg .b32 %r<3>; mov.u32 %r1, s; and.b32 %r2, %r1, 7; }";
    let hint = |analysis: &Analysis| {
        let values = analysis.values(last(analysis, "and")).finish().unwrap();
        Printer::new(&values, analysis).hint(1).unwrap()
    };
    let mut analysis = Analysis::new(Document::parse(text));
    assert_eq!(hint(&analysis), "s & 4");
    analysis.edit(Span::new(15, 16), "8").unwrap();
    assert_eq!(hint(&analysis), "0");
}

#[test]
fn damaged_text_never_panics() {
    let (rng, mut hints) = (&mut Rng::with_seed(16), 0);
    const SWAPS: [&str; 14] = [
        ".u32",
        ".s64",
        ".b16",
        ".pred",
        ".f32",
        ".b128",
        ".v4",
        ".u8",
        "%r1",
        "%rd1",
        "%p1",
        "0",
        "-1",
        "4294967296",
    ];
    for (_, text) in samples().filter(|(_, text)| text.len() < 30_000) {
        for _ in 0..trials(&text, 30) {
            let mut damaged = text.clone();
            for _ in 0..20 {
                let [old, new] = [(); 2].map(|()| rng.choice(SWAPS).unwrap());
                damaged = damaged.replacen(old, new, rng.usize(..4));
            }
            let (span, replacement) = random_edit(rng, &damaged);
            damaged.replace_range(span.range(), &replacement);
            let analysis = Analysis::new(Document::parse(damaged));
            for item in items(&analysis) {
                let Some(accesses) = analysis.accesses(item, Setting::default()).finish() else { continue };
                let (printer, count) =
                    (accesses.printer(&analysis), accesses.values().flow().instructions().len());
                hints += (0..count).filter_map(|index| printer.hint(index)).count();
                (0..count).step_by(7).for_each(|index| drop(printer.describe(index)));
                assert!(
                    accesses.verdicts().iter().all(|verdict| !accesses.cause(verdict, &analysis).is_empty())
                );
            }
        }
    }
    assert!(hints > 1000);
}
