//! What the reference says of each form.

use std::collections::HashMap;

use ptxplore_core::{
    Document, Severity,
    check::check,
    explain::reference::FormDoc,
    isa::{self, Architecture, Needs, Opcode},
    syntax::Version,
};

fn form_doc(opcode: Opcode, instance: &str) -> FormDoc {
    opcode.forms().iter().map(FormDoc::of).find(|form_doc| form_doc.instance.contains(instance)).unwrap()
}

fn needs_of(form_doc: &FormDoc, modifier: &str) -> String {
    let mut modifiers = form_doc.slots.iter().flat_map(|slot| &slot.modifiers);
    modifiers.find(|known| known.text == modifier).unwrap().needs.to_string()
}

#[test]
fn no_form_or_modifier_is_said_to_need_more_than_ptxas_asks() {
    let mut form_docs = HashMap::new();
    let cases = include_str!("../../../tests/conformance/cases.tsv")
        .lines()
        .map(|line| line.split('\t').collect::<Vec<_>>());
    let mut compared = 0;
    for case in cases.filter(|case| case[3] == "accept") {
        let document = Document::parse(case[5]);
        let Some(resolved) = document.instructions().next().and_then(isa::resolve) else { continue };
        let (major, minor) = case[1].split_once('.').unwrap();
        let version = Version::new(major.parse().unwrap(), minor.parse().unwrap());
        let target = case[2].split(',').find_map(Architecture::from_name).unwrap();
        let is_met = |needs: &Needs| needs.allows(target) && needs.version <= version;
        // A case that the checker itself misjudges is the conformance test's to count.
        if resolved.operands().next().is_none() || !is_met(&resolved.needs()) {
            continue;
        }
        // Needs are those of the instructions that get no warning.
        if check(&document).iter().any(|found| found.severity == Severity::Warning) {
            continue;
        }
        let form = resolved.form();
        let form_doc = form_docs.entry(std::ptr::from_ref(form)).or_insert_with(|| FormDoc::of(form));
        assert!(is_met(&form_doc.needs), "{case:?}: {}", form_doc.needs);
        for written in resolved.modifiers() {
            let slot = form_doc.slots.iter().find(|slot| std::ptr::eq(slot.slot, written.slot)).unwrap();
            let listed = slot.modifiers.iter().find(|modifier| modifier.text == written.node.text());
            assert!(listed.is_some_and(|modifier| is_met(&modifier.needs)), "{case:?}: {listed:?}");
            compared += 1;
        }
    }
    assert!(compared > 10_000, "{compared}");
}

#[test]
fn a_modifier_needs_what_the_rules_tie_it_to() {
    let mma = form_doc(Opcode::Mma, ".f16");
    assert_eq!(needs_of(&mma, ".m16n8k8"), "PTX 6.5, sm_75 or newer");
    assert_eq!(needs_of(&mma, ".m16n8k16"), "PTX 7.0, sm_80 or newer");
    assert_eq!(needs_of(&form_doc(Opcode::Ld, "ld.f32"), ".v8"), "PTX 8.8, sm_100 or newer");
}

#[test]
fn every_instance_is_an_instruction_of_its_opcode() {
    for form in Opcode::ALL.iter().flat_map(|opcode| opcode.forms()) {
        let instance = FormDoc::of(form).instance;
        let document = Document::parse(format!("{instance};"));
        let resolved = document.instructions().next().and_then(isa::resolve);
        assert_eq!(resolved.map(|resolved| resolved.opcode()), Some(form.opcode()), "{instance}");
    }
}

#[test]
fn an_operand_is_described_for_each_modifier_that_changes_it() {
    let mad = form_doc(Opcode::Mad, "mad.lo");
    assert_eq!(mad.operands[0].takes[1], (Some("`.wide`".into()), "`twice(.type)` register".into()));
    let lane = &form_doc(Opcode::ShflSync, "shfl").operands[3];
    assert!(
        lane.meanings.contains(&(
            Some("`.idx`".into()),
            "the lane to read from; it wraps round within the group".into()
        )),
        "{lane:?}"
    );
}
