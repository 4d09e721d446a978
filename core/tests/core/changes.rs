//! Which functions of two builds are paired, and the overview of how they differ.

use ptxplore_core::{Analysis, Build, Change, Document, diff, summary::Assembled, syntax::ast::Function};

use crate::support::*;

/// The new name for each old one.
fn partners(old: &[&str], new: &[&str], by_hand: &[[String; 2]]) -> Vec<Option<String>> {
    let [old, new] = [old, new].map(|names| {
        parse_valid(&String::from_iter(names.iter().map(|name| format!(".entry {name}() {{ ret; }}\n"))))
    });
    let parts = diff::comparing_paired(old.module(0), new.module(0), by_hand).finish();
    let name = |part: &diff::Part| Some(Function::cast(new.node(part.new?)?)?.name().to_owned());
    parts.iter().filter(|part| part.old.is_some()).map(name).collect()
}

#[test]
fn names_that_differ_in_a_version_or_a_tuning_parameter_are_paired() {
    let pairs = [
        ["_ZN3cub16_V_300200_SM_8004scanILi128EfEEvPT0_", "_ZN3cub17_V_300200_SM_10004scanILi128EfEEvPT0_"],
        ["_ZN3cub16_V_300200_SM_8004scanILi256EfEEvPT0_", "_ZN3cub17_V_300200_SM_10004scanILi256EfEEvPT0_"],
        ["_ZN3cub16_V_300200_SM_8004scanILi128EiEEvPT0_", "_ZN3cub17_V_300200_SM_10004scanILi512EiEEvPT0_"],
        ["_ZN3lib4gemmILi64EEEvPf", "_ZN3lib2v24gemmILi64ELb1EEEvPf"],
        ["_ZN4rust3add17h0123456789abcdefE", "_ZN4rust3add17hfedcba9876543210E"],
    ];
    let (old, mut new) = (pairs.map(|pair| pair[0]), pairs.map(|pair| pair[1]));
    new.reverse();
    assert_eq!(partners(&old, &new, &[]), pairs.map(|pair| Some(pair[1].to_owned())));
}

#[test]
fn other_functions_are_paired_only_by_hand() {
    let (old, new) = (["_Z5conv1Pf", "step_1", "same"], ["_Z5conv2Pf", "step_2", "same", "more"]);
    assert_eq!(partners(&old, &new, &[]), [None, None, Some("same".into())]);
    let by_hand = [["step_1", "same"].map(String::from)];
    assert_eq!(partners(&old, &new, &by_hand), [None, Some("same".into()), None]);
}

#[test]
fn the_overview_has_the_largest_change_first_with_its_figures() {
    let build = |stride: u32, more: &str| {
        Analysis::new(Document::parse(format!(
            ".version 8.0\n.target sm_80\n.address_size 64\n.entry still() {{ ret; }}\n.entry tuned() {{ ret; }}\n\
            .entry k(.param .u64 p) {{ .reg .b32 %r; .reg .b64 %a; .reg .pred %p; ld.param.u64 %a, [p]; mov.u32 %r, %tid.x;\n\
            mad.wide.u32 %a, %r, {stride}, %a; ld.global.u32 %r, [%a]; {more} }}"
        )))
    };
    let texts = [build(4, ""), build(128, "L: sub.s32 %r, %r, 1; setp.gt.s32 %p, %r, 0; @%p bra L;")];
    let logs = [32, 40].map(|registers| {
        Assembled::read(&format!(" Function tuned:\n REG:{registers} STACK:0\n Function still:\n REG:8"))
    });
    let parts = diff::modules(texts[0].module(0), texts[1].module(0));
    let overview =
        Change::overview([0, 1].map(|side| Build { analysis: &texts[side], assembled: &logs[side] }), &parts)
            .finish();
    let shown = overview.iter().map(|change| {
        let figures = [&change.loops, &change.accesses, &change.resources].into_iter().flatten();
        (
            change.instructions,
            Vec::from_iter(figures.map(|it| format!("{} {} {}", it.name, it.old, it.new))).join(", "),
        )
    });
    let expected = [
        ([4, 7], "loops 0 1, instructions in loops 0 3, wasteful 0 1".into()),
        ([1, 1], "registers 32 40".into()),
    ];
    assert_eq!(Vec::from_iter(shown), expected);
}
