//! One form of an instruction: its syntax, modifiers, operands and rules.

use maud::{Markup, html};
use ptxplore_core::{
    explain::reference::{CombinationTable, FormDoc, ModifierDoc, OperandDoc, SlotDoc},
    isa::{Form, Needs, Type},
};

use super::parts::{capitalised, linked_prose, modifier_link};
use crate::{
    code::{breakable, prose},
    shell::Page,
};

/// More types than this, or more other modifiers than that, share one meaning as a sample.
const MOST_TYPES: usize = 3;
const MOST_MODIFIERS: usize = 24;

pub fn id(index: usize) -> String {
    format!("form-{}", index + 1)
}

/// A slot that offers a choice is in italics.
pub fn syntax(form: &Form) -> Markup {
    let (mnemonic, operands) = form.syntax().split_once(' ').unwrap_or((form.syntax(), ""));
    let first_word = mnemonic.split(['.', '{']).next().unwrap_or_default();
    html! {
        code.syntax {
            span class={ "t-opcode c-" (form.class()) } { (first_word) }
            @for slot in form.slots() {
                wbr;
                span.t-modifier {
                    @if slot.is_optional() { "{" }
                    @if let Some(only) = only_modifier(slot.modifiers()) { (only) } @else { var { "." (slot.name()) } }
                    @if slot.is_optional() { "}" }
                }
            }
            " " (operands)
        }
    }
}

fn only_modifier<'a>(mut modifiers: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    modifiers.next().filter(|_| modifiers.next().is_none())
}

/// `support` says whether it can be run, where that needs saying.
pub fn section(page: &Page, form_doc: &FormDoc, support: Option<Markup>) -> Markup {
    html! {
        .form {
            (syntax(form_doc.form))
            p.muted { (form_doc.needs) }
            @if let Some(support) = support { p.muted { (support) } }
        }
        p {
            @if !form_doc.slots.is_empty() { "As " code { (breakable(&form_doc.instance)) } ": " }
            (prose(&form_doc.summary))
        }
        @if let Some(formula) = &form_doc.formula { code.formula { (formula) } }
        @if !form_doc.operands.is_empty() {
            (table("operands", &["Operand", "Role", "Takes", "Meaning"], html! { @for each in &form_doc.operands { (operand(page, each)) } }))
        }
        @if !form_doc.slots.is_empty() { (modifiers(page, form_doc)) }
        @for allowed in &form_doc.tables { (allowed_combinations(allowed, &form_doc.needs)) }
        @if !form_doc.restrictions.is_empty() {
            h3 { "Restrictions" }
            ul.rules { @for sentence in &form_doc.restrictions { li { (prose(sentence)) } } }
        }
        @if !form_doc.combinations.is_empty() {
            h3 { "Further needs" }
            (table("further", &["With", "Needs"], html! {
                @for each in &form_doc.combinations { tr { td { (prose(&each.when)) } td.needs { (each.needs) } } }
            }))
        }
        @if !form_doc.warnings.is_empty() {
            details.oddities {
                summary { "What " code { "ptxas" } " takes, and the checker warns of" }
                ul.rules { @for sentence in &form_doc.warnings { li { (prose(sentence)) } } }
            }
        }
    }
}

pub fn table(class: &str, headings: &[&str], rows: Markup) -> Markup {
    html! {
        .scroll tabindex="0" {
            table class=(class) {
                thead { tr { @for heading in headings { th scope="col" { (prose(heading)) } } } }
                tbody { (rows) }
            }
        }
    }
}

/// Descriptions that each hold under a condition, or under none.
pub fn cases(page: &Page, cases: &[(Option<String>, String)]) -> Markup {
    html! {
        @for (when, text) in cases {
            div {
                @match when {
                    Some(when) => { span.muted { "With " (prose(when)) ": " } (linked_prose(page, text)) }
                    None => (linked_prose(page, &capitalised(text))),
                }
            }
        }
    }
}

fn operand(page: &Page, operand: &OperandDoc) -> Markup {
    html! {
        tr {
            th scope="row" { code { (operand.slot.name()) } @if operand.slot.is_optional() { small { "optional" } } }
            td.role { (operand.role) }
            td { (cases(page, &operand.takes)) }
            td { (cases(page, &operand.meanings)) }
        }
    }
}

fn modifiers(page: &Page, form_doc: &FormDoc) -> Markup {
    let has_needs = form_doc
        .slots
        .iter()
        .flat_map(|slot| &slot.modifiers)
        .any(|each| each.has_warning || each.needs != form_doc.needs);
    let rows = html! {
        @for slot in &form_doc.slots {
            @let groups = groups(slot);
            @for (index, group) in groups.iter().enumerate() {
                tr.continued[index + 1 < groups.len()] {
                    @if index == 0 {
                        th scope="row" rowspan=(groups.len()) {
                            @if only_modifier(slot.slot.modifiers()).is_none() { code { var { "." (slot.slot.name()) } } }
                            small { (if slot.slot.is_optional() { "optional" } else { "required" }) }
                        }
                    }
                    td.names { @for each in group { (modifier_link(page, each.text)) " " } }
                    td { (meaning(page, group)) }
                    @if has_needs {
                        td.needs {
                            @if group[0].has_warning { "Gets a warning" } @else if group[0].needs != form_doc.needs { (group[0].needs) }
                        }
                    }
                }
            }
        }
    };
    let headings = ["Slot", "Modifier", "Meaning", "Needs"];
    table("modifiers", &headings[..if has_needs { 4 } else { 3 }], rows)
}

/// The modifiers that can share a row.
fn groups(slot: &SlotDoc) -> Vec<Vec<&ModifierDoc>> {
    let are_types = slot.modifiers.iter().all(|modifier| Type::from_name(modifier.text).is_some());
    let are_many = slot.modifiers.len() > if are_types { MOST_TYPES } else { MOST_MODIFIERS };
    let mut groups: Vec<Vec<&ModifierDoc>> = Vec::new();
    for modifier in &slot.modifiers {
        let is_alike = |other: &ModifierDoc| {
            (other.has_warning, &other.needs) == (modifier.has_warning, &modifier.needs)
                && (are_many || other.meaning == modifier.meaning)
        };
        match groups.iter_mut().find(|group| is_alike(group[0])) {
            Some(group) => group.push(modifier),
            None => groups.push(vec![modifier]),
        }
    }
    groups
}

fn meaning(page: &Page, group: &[&ModifierDoc]) -> Markup {
    let first = group[0];
    html! {
        @if group.iter().all(|other| other.meaning == first.meaning) {
            (linked_prose(page, &capitalised(&first.meaning)))
        } @else {
            span.muted { "With " code { (breakable(first.text)) } ": " } (linked_prose(page, &first.meaning))
        }
    }
}

fn allowed_combinations(allowed: &CombinationTable, least: &Needs) -> Markup {
    let has_needs = allowed.rows.iter().any(|(_, needs)| needs != least);
    let headings: Vec<_> =
        allowed.headings.iter().map(String::as_str).chain(has_needs.then_some("Needs")).collect();
    html! {
        h3 { "Allowed combinations" @if let Some(when) = &allowed.when { " with " (prose(when)) } }
        (table("allowed", &headings, html! {
            @for (cells, needs) in &allowed.rows {
                tr {
                    @for cell in cells { td { (prose(cell)) } }
                    @if has_needs { td.needs { (needs) } }
                }
            }
        }))
    }
}
