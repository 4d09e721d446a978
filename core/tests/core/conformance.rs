//! Agreement with the recorded verdicts of `ptxas` on single instructions.

use std::fs;

use ptxplore_core::{Diagnostic, Document, check::check, explain, isa, sim};

use crate::known_misses::assert_known_misses;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/conformance");

struct Case {
    platform: String,
    instruction: String,
    is_valid: bool,
    module: String,
}

fn cases(file: &str) -> Vec<Case> {
    let prelude = fs::read_to_string(format!("{FOLDER}/prelude.ptx")).unwrap();
    let case = |row: &str| {
        let [_, version, target, verdict, _, instruction, ..] = row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{row}")
        };
        let module = prelude
            .replace("{version}", version)
            .replace("{target}", target)
            .replace("{instruction}", instruction);
        let platform = format!("{version} {target}");
        Case { platform, instruction: instruction.into(), is_valid: verdict == "accept", module }
    };
    fs::read_to_string(format!("{FOLDER}/{file}")).unwrap().lines().skip(1).map(case).collect()
}

/// The cases on which the checker disagrees. Prints its reasons, and the score.
fn disagreements(file: &str) -> Vec<String> {
    let (cases, mut wrong) = (cases(file), Vec::new());
    for case in &cases {
        let error = check(&Document::parse(&*case.module)).into_iter().find(Diagnostic::is_error);
        if error.is_none() != case.is_valid {
            println!("{}: {}", case.instruction, error.map_or("no error".into(), |error| error.message));
            wrong.push(case);
        }
    }
    for (is_valid, verb) in [(true, "accepted"), (false, "rejected")] {
        let all = cases.iter().filter(|case| case.is_valid == is_valid).count();
        let missed = wrong.iter().filter(|case| case.is_valid == is_valid).count();
        println!("{file}: {verb} {} of {all}", all - missed);
    }
    let line = |case: &Case| {
        let mistake = if case.is_valid { "false error" } else { "missed error" };
        format!("{mistake}: [{}] {}", case.platform, case.instruction)
    };
    wrong.into_iter().map(line).collect()
}

#[test]
fn the_recorded_cases_agree() {
    assert_eq!(disagreements("cases.tsv"), [""; 0]);
}

#[test]
fn mutations_of_them_agree() {
    assert_known_misses("mutations", disagreements("mutations.tsv"));
}

#[test]
fn every_valid_case_has_a_whole_explanation() {
    for case in cases("cases.tsv").into_iter().filter(|case| case.is_valid) {
        let document = Document::parse(case.module);
        for instruction in document.instructions() {
            let resolved = isa::resolve(instruction).expect(&case.instruction);
            let explanation = explain::instruction(&resolved);
            assert!(explanation.operands.len() >= instruction.operands().count(), "{}", case.instruction);
            let meanings = explanation.modifiers.iter().map(|modifier| &modifier.meaning);
            for text in meanings
                .chain(explanation.operands.iter().map(|operand| &operand.meaning))
                .chain([&explanation.summary])
                .chain(&explanation.formula)
            {
                let has_gap = text.contains("  ")
                    || text.contains(" ,")
                    || text.ends_with([' ', ','])
                    || text.ends_with(" .");
                assert!(text.len() > 4 && !has_gap, "{}: {text:?}", case.instruction);
            }
        }
    }
}

/// A fix may leave other mistakes, but never the one that it is for.
#[test]
fn every_fix_mends_its_diagnostic() {
    let mut fixes = 0;
    for case in cases("cases.tsv").into_iter().filter(|case| !case.is_valid) {
        let mut document = Document::parse(case.module);
        let Some(error) = check(&document).into_iter().find(Diagnostic::is_error) else { continue };
        let Some(fix) = &error.fix else { continue };
        document.edit(fix.span, &fix.replacement).unwrap();
        let remains = check(&document)
            .iter()
            .any(|after| after.message == error.message && after.span.start == error.span.start);
        assert!(!remains, "{}: {} does not mend {}", case.instruction, fix.title, error.message);
        fixes += 1;
    }
    assert!(fixes > 1500, "{fixes}");
}

/// The operands are unwritten, so a run may well stop for an address or for its metadata.
#[test]
fn every_valid_matrix_instruction_of_a_warp_can_be_run() {
    let families = ["mma.", "wmma.", "ldmatrix.", "stmatrix.", "movmatrix."];
    let is_chosen = |case: &Case| case.is_valid && families.iter().any(|it| case.instruction.starts_with(it));
    let chosen: Vec<_> = cases("cases.tsv").into_iter().filter(is_chosen).collect();
    assert!(chosen.len() > 500);
    for case in chosen {
        let (before, after) = case.module.split_once("kern(").unwrap();
        let document = Document::parse(format!("{before}kern({}", &after[after.find(')').unwrap()..]));
        let module = document.module(0).unwrap();
        let mut launch = sim::Launch::new("");
        launch.block[0] = 32;
        let mut machine = sim::Machine::new(module, &launch, sim::Options::default()).unwrap();
        machine.run(sim::Until::End, u64::MAX);
        let refusal = machine.fault().filter(|fault| fault.kind == sim::FaultKind::Unsupported);
        assert_eq!(refusal, None, "{}", case.instruction);
    }
}
