//! One form of an instruction: its syntax, modifiers, operands and rules.

use maud::{Markup, html};
use ptxplore_core::{
    explain::reference::{ModifierSheet, OperandSheet, Sheet, SlotSheet, Table},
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

pub fn section(page: &Page, sheet: &Sheet) -> Markup {
    html! {
        .form {
            (syntax(sheet.form))
            p.muted { (sheet.needs) }
        }
        p {
            @if !sheet.slots.is_empty() { "As " code { (breakable(&sheet.instance)) } ": " }
            (prose(&sheet.summary))
        }
        @if let Some(formula) = &sheet.formula { code.formula { (formula) } }
        @if !sheet.operands.is_empty() {
            (table("operands", &["Operand", "Role", "Takes", "Meaning"], html! { @for each in &sheet.operands { (operand(page, each)) } }))
        }
        @if !sheet.slots.is_empty() { (modifiers(page, sheet)) }
        @for allowed in &sheet.tables { (allowed_combinations(allowed, &sheet.needs)) }
        @if !sheet.restrictions.is_empty() {
            h3 { "Restrictions" }
            ul.rules { @for sentence in &sheet.restrictions { li { (prose(sentence)) } } }
        }
        @if !sheet.combinations.is_empty() {
            h3 { "Further needs" }
            (table("further", &["With", "Needs"], html! {
                @for each in &sheet.combinations { tr { td { (prose(&each.when)) } td.needs { (each.needs) } } }
            }))
        }
        @if !sheet.oddities.is_empty() {
            details.oddities {
                summary { "What " code { "ptxas" } " takes, and the checker warns of" }
                ul.rules { @for sentence in &sheet.oddities { li { (prose(sentence)) } } }
            }
        }
    }
}

fn table(class: &str, headings: &[&str], rows: Markup) -> Markup {
    html! {
        .scroll tabindex="0" {
            table class=(class) {
                thead { tr { @for heading in headings { th scope="col" { (prose(heading)) } } } }
                tbody { (rows) }
            }
        }
    }
}

fn operand(page: &Page, operand: &OperandSheet) -> Markup {
    let cases = |cases: &[(Option<String>, String)]| {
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
    };
    html! {
        tr {
            th scope="row" { code { (operand.slot.name()) } @if operand.slot.is_optional() { small { "optional" } } }
            td.role { (operand.role) }
            td { (cases(&operand.takes)) }
            td { (cases(&operand.meanings)) }
        }
    }
}

fn modifiers(page: &Page, sheet: &Sheet) -> Markup {
    let has_needs = sheet
        .slots
        .iter()
        .flat_map(|slot| &slot.modifiers)
        .any(|each| each.is_odd || each.needs != sheet.needs);
    let rows = html! {
        @for slot in &sheet.slots {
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
                            @if group[0].is_odd { "Gets a warning" } @else if group[0].needs != sheet.needs { (group[0].needs) }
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
fn groups(slot: &SlotSheet) -> Vec<Vec<&ModifierSheet>> {
    let are_types = slot.modifiers.iter().all(|modifier| Type::from_name(modifier.text).is_some());
    let are_many = slot.modifiers.len() > if are_types { MOST_TYPES } else { MOST_MODIFIERS };
    let mut groups: Vec<Vec<&ModifierSheet>> = Vec::new();
    for modifier in &slot.modifiers {
        let is_alike = |other: &ModifierSheet| {
            (other.is_odd, &other.needs) == (modifier.is_odd, &modifier.needs)
                && (are_many || other.meaning == modifier.meaning)
        };
        match groups.iter_mut().find(|group| is_alike(group[0])) {
            Some(group) => group.push(modifier),
            None => groups.push(vec![modifier]),
        }
    }
    groups
}

fn meaning(page: &Page, group: &[&ModifierSheet]) -> Markup {
    let first = group[0];
    html! {
        @if group.iter().all(|other| other.meaning == first.meaning) {
            (linked_prose(page, &capitalised(&first.meaning)))
        } @else {
            span.muted { "With " code { (breakable(first.text)) } ": " } (linked_prose(page, &first.meaning))
        }
    }
}

fn allowed_combinations(allowed: &Table, least: &Needs) -> Markup {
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
