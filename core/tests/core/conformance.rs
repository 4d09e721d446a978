//! Agreement with the recorded verdicts of `ptxas` on single instructions.

use std::{collections::BTreeMap, fs};

use ptxplore_core::{Diagnostic, Document, check::check, explain, isa};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/conformance");

struct Case {
    family: String,
    instruction: String,
    is_valid: bool,
    module: String,
}

fn cases(file: &str) -> Vec<Case> {
    let prelude = fs::read_to_string(format!("{FOLDER}/prelude.ptx")).unwrap();
    let case = |row: &str| {
        let [family, version, target, verdict, _, instruction, ..] = row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{row}")
        };
        let module = prelude
            .replace("{version}", version)
            .replace("{target}", target)
            .replace("{instruction}", instruction);
        Case { family: family.into(), instruction: instruction.into(), is_valid: verdict == "accept", module }
    };
    fs::read_to_string(format!("{FOLDER}/{file}")).unwrap().lines().skip(1).map(case).collect()
}

/// How many cases agree, and of how many.
#[derive(Clone, Copy, Default)]
struct Score(usize, usize);

impl Score {
    fn add(&mut self, agrees: bool) {
        *self = Self(self.0 + usize::from(agrees), self.1 + 1);
    }

    fn percent(self) -> f64 {
        100.0 * self.0 as f64 / self.1 as f64
    }
}

fn assert_agreement(file: &str, least_accepted: f64, least_rejected: f64) {
    let (mut valid, mut invalid, mut families) =
        (Score::default(), Score::default(), BTreeMap::<_, Score>::new());
    for case in cases(file) {
        let error = check(&Document::parse(case.module)).into_iter().find(Diagnostic::is_error);
        let agrees = error.is_none() == case.is_valid;
        if !agrees {
            println!("{}: {}", case.instruction, error.map_or("no error".into(), |error| error.message));
        }
        if case.is_valid { &mut valid } else { &mut invalid }.add(agrees);
        families.entry(case.family).or_default().add(agrees);
    }
    println!("{file}: accepted {} of {}, rejected {} of {}", valid.0, valid.1, invalid.0, invalid.1);
    assert!(valid.percent() >= least_accepted && invalid.percent() >= least_rejected);
    families.retain(|_, score| score.1 >= 8 && score.percent() < 90.0);
    assert!(families.is_empty(), "under 90%: {:?}", families.keys());
}

#[test]
fn the_recorded_cases_agree() {
    assert_agreement("cases.tsv", 99.5, 98.0);
}

#[test]
fn mutations_of_them_agree() {
    assert_agreement("mutations.tsv", 99.5, 98.0);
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
