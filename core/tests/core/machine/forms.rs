//! What the reference says can be run of each form, against runs of the instructions that `ptxas` accepts.

use std::{collections::HashMap, ptr};

use ptxplore_core::{
    Document,
    check::check,
    isa::{Opcode, resolve},
    sim::{FaultKind, FormSupport, Launch, Machine, Options, Until, form_support},
};

const PRELUDE: &str = include_str!("../../../../tests/conformance/prelude.ptx");
const CASES: &str = include_str!("../../../../tests/conformance/cases.tsv");

/// The message with which a run stops at the module's only instruction, if it is refused. `None` if no run starts.
fn refusal(document: &Document) -> Option<Option<String>> {
    let mut machine = Machine::new(document.module(0)?, &Launch::new("kern"), Options::default()).ok()?;
    machine.run(Until::Step(1), u64::MAX);
    let fault = machine.fault().filter(|fault| fault.kind == FaultKind::Unsupported);
    Some(fault.map(|fault| fault.message.clone()))
}

#[test]
fn each_form_runs_as_much_as_is_said() {
    let prelude = PRELUDE.replace(".param .u64 kptr, .param .u32 kword, .param .align 64 .b8 kblob[128]", "");
    let (mut answers, mut counts, mut wrong) = (HashMap::new(), [0; 2], Vec::new());
    for case in CASES.lines().map(|row| row.split('\t').collect::<Vec<_>>()).filter(|it| it[3] == "accept") {
        let text = prelude.replace("{version}", case[1]).replace("{target}", case[2]);
        let document = Document::parse(text.replace("{instruction}", case[5]));
        let kernel = document.module(0).unwrap().functions().last().unwrap().node();
        let first = document.instructions().find(|it| it.node().item().id() == kernel.id()).unwrap();
        let Some(resolved) = resolve(first).filter(|_| first.guard().is_none()) else { continue };
        let Some(refusal) = refusal(&document) else { continue };
        // What a name stands for is no part of the form.
        if resolved.opcode() == Opcode::Mov && refusal.is_some() {
            continue;
        }
        let form = resolved.form();
        let answer = answers.entry(ptr::from_ref(form)).or_insert_with(|| form_support(form));
        let agrees = match (&refusal, &*answer) {
            (None, answer) => *answer != FormSupport::No,
            (Some(message), FormSupport::Partly(uses)) => uses.iter().any(|it| message.contains(&it.reason)),
            (Some(_), answer) => *answer == FormSupport::No,
        };
        counts[usize::from(refusal.is_some())] += 1;
        // `ptxas` takes some operands that mean nothing, and the checker warns of them.
        let is_odd = || {
            refusal.as_ref().is_some_and(|it| it.contains("not understood")) && !check(&document).is_empty()
        };
        if !agrees && !is_odd() {
            wrong.push(format!("{}: {refusal:?}, but {answer:?}", case[5]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(counts[0] > 4000 && counts[1] > 300, "{counts:?} ran and were refused");
}

#[test]
fn the_forms_of_one_instruction_differ() {
    let of = |syntax: &str| {
        form_support(Opcode::Fma.forms().iter().find(|form| form.syntax().starts_with(syntax)).unwrap())
    };
    assert_eq!(of("fma.rnd{.ftz}{.sat}.type"), FormSupport::Whole);
    let FormSupport::Partly(uses) = of("fma.rnd{.ftz}{.sat}{.oob}") else { panic!("`.oob` is refused") };
    assert_eq!(Vec::from_iter(uses.iter().map(|it| &it.mnemonic)), ["fma.rn.oob.f16", "fma.rz.bf16"]);
}
