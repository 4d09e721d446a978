use super::*;

const KERNEL: &str = ".version 8.0
.target sm_80
.address_size 64
.entry k(.param .u64 x, .param .u32 n) {
.reg .pred %p; .reg .b32 %r<4>; .reg .f32 %f<3>; .reg .b64 %rd<3>;
ld.param.u64 %rd0, [x];
ld.param.u32 %r0, [n];
mov.u32 %r1, %tid.x;
setp.lt.s32 %p, %r1, %r0;
mov.u32 %r2, 0x4;
mad.wide.u32 %rd1, %r1, %r2, %rd0;
ld.global.L1::evict_last.f32 %f0, [%rd1+8];
mul.f32 %f1, %f0, 0f3F000000;
@!%p st.global.f32 [%rd1], %f1;
ret;
}";

/// The lines of the instructions that fit.
fn found(pattern: &str) -> Vec<u32> {
    let (document, exercise) = (Document::parse(KERNEL), Exercise::Find(pattern.parse().unwrap()));
    let nodes = document.instructions().map(Instruction::node);
    nodes
        .filter(|node| exercise.judge(&document, Some(node.id())).passed)
        .map(|node| node.position().line)
        .collect()
}

fn edited(old: &str, new: &str) -> Verdict {
    let condition = |steps: &[&str], is_forbidden, message: &str| Condition {
        steps: steps.iter().map(|step| step.parse().unwrap()).collect(),
        is_forbidden,
        message: message.into(),
    };
    let conditions = vec![
        condition(&["ld.global", "st(b: ..ld.global)"], false, "Store it."),
        condition(&["st", "st"], true, "Store once."),
    ];
    let exercise = Exercise::Edit { trial: None, conditions };
    let sent: Exercise = serde_json::from_str(&serde_json::to_string(&exercise).unwrap()).unwrap();
    sent.judge(&Document::parse(KERNEL.replace(old, new)), None)
}

#[test]
fn a_pattern_finds_instructions_by_meaning() {
    let cases: &[(&str, &[u32])] = &[
        ("ld", &[6, 7, 12]),
        ("ld.f32.global", &[12]),
        ("ld.L1::evict_last | ld.L1 & st", &[12]),
        ("ld/st.global/shared", &[12, 14]),
        ("ld & !ld.param", &[12]),
        ("ld(n)", &[7]),
        ("ld(offset: 8)", &[12]),
        ("ld(8)", &[]),
        ("mad(4, %tid.x)", &[11]),
        ("mad(4, 4)", &[]),
        ("mad(a: 4)", &[]),
        ("mad(%tid.y)", &[]),
        ("mul(0.5, ld.global)", &[13]),
        ("st(b: ld.global)", &[]),
        ("st(b: ..(ld.global & x & !n))", &[14]),
        ("st(unless: setp.lt(a: %tid.x, b: ld(n)))", &[14]),
        ("st(if: _)", &[]),
    ];
    for (pattern, lines) in cases {
        assert_eq!(found(pattern), *lines, "{pattern}");
    }
}

#[test]
fn a_bad_pattern_says_what_is_wrong() {
    let deep = "(".repeat(10_000);
    for (pattern, message) in [
        ("", "expected an instruction, a name or a number, but the pattern ends"),
        ("ld(a: x", "expected `)`, but the pattern ends"),
        ("ld é", "expected the end of the pattern before `é`"),
        ("load.global", "`load.global` is not an instruction"),
        ("add(0x10)", "`0x10` is not a decimal number"),
        (&deep, "the pattern is nested too deeply"),
    ] {
        assert_eq!(pattern.parse::<Pattern>().unwrap_err(), message);
    }
}

#[test]
fn a_wrong_pick_is_told_what_it_does() {
    let (document, exercise) = (Document::parse(KERNEL), Exercise::Find("st".parse().unwrap()));
    let operand = document.node_at(KERNEL.find("%f0,").unwrap() as u32).map(|node| node.id());
    assert!(exercise.judge(&document, operand).message.starts_with("Line 12 does something else: Load "));
    assert!(exercise.judge(&document, None).message.starts_with("Select an instruction first"));
}

#[test]
fn an_edit_may_rename_and_respace() {
    assert!(edited("%f1", "  %f2 ").passed);
    assert!(edited("st.global.f32", "st.f32.global").passed);
}

#[test]
fn an_edit_may_not_cheat() {
    let long = "ret;".repeat(MOST_INSTRUCTIONS);
    for (old, new, message) in [
        ("mul.f32", "mul.lo.s32", "Line 13 has an error: "),
        (".version 8.0", "", "Keep the code one whole module"),
        (KERNEL, "", "Keep the code one whole module"),
        ("mov.u32 %r2, 0x4;", "", "Line 11 reads `%r2`, but nothing has written it by then."),
        ("mul.f32 %f1, %f0,", "mov.f32 %f1,", "Store it."),
        ("@!%p st", "ret; st", "Store it."),
        ("ret;", "st.global.f32 [%rd1], %f0;", "Store once."),
        ("ret;", &long, "An exercise can have 500 instructions at most."),
    ] {
        let verdict = edited(old, new);
        assert!(!verdict.passed && verdict.message.starts_with(message), "{new}: {verdict:?}");
    }
}
