//! The page of an instruction.

use std::mem::discriminant;

use anyhow::{Result, ensure};
use maud::{Markup, html};
use ptxplore_core::{
    isa::{Class, Effect, Opcode},
    sim::{self, FormSupport, Support},
};
use ptxplore_web::pages;

use super::{
    example, form,
    instruction_doc::InstructionDoc,
    layout,
    parts::{self, INDEX, card, fact, heading, linked_prose},
};
use crate::{
    Site,
    code::{breakable, prose},
};

pub fn build(site: &mut Site, instruction: &InstructionDoc, all: &[InstructionDoc]) -> Result<()> {
    let InstructionDoc { opcode, form_docs, needs } = instruction;
    let notes = opcode.notes();
    ensure!(
        !notes.examples.is_empty() && !notes.manual.is_empty(),
        "it needs an `example` and a `manual` line"
    );
    let title = format!("{opcode}: {}", opcode.title().replace('`', ""));
    let page = parts::page(pages::instruction(*opcode), title, opcode.about());
    let examples = example::section(site, &page, &example::example_modules(notes), Some(*opcode))?;

    let classes = Class::ALL.iter().filter(|&&class| instruction.has_class(class));
    let effects = Effect::ALL
        .iter()
        .filter(|&&effect| form_docs.iter().any(|form_doc| form_doc.form.has_effect(effect)));
    let effects: Vec<_> = effects.map(|effect| effect.title()).collect();
    let is_related = |other: &&InstructionDoc| {
        notes.see.contains(&other.opcode) || other.opcode.notes().see.contains(opcode)
    };
    let related: Vec<_> = all.iter().filter(is_related).collect();

    // The fact at the top speaks for forms that all agree.
    let supports: Vec<_> = opcode.forms().iter().map(sim::form_support).collect();
    let is_mixed = supports.iter().any(|support| discriminant(support) != discriminant(&supports[0]));

    let mut sections = vec![("examples".to_owned(), "Examples".to_owned())];
    for (index, form_doc) in form_docs.iter().enumerate() {
        let name = if form_docs.len() == 1 {
            "Syntax".into()
        } else {
            format!("Form {}: `{}`", index + 1, form_doc.instance)
        };
        sections.push((form::id(index), name));
    }
    let has_layouts = form_docs.iter().any(|form_doc| !form_doc.layouts.is_empty());
    sections.extend(has_layouts.then(|| ("bit-fields".into(), "Bit fields".into())));
    sections.extend((!related.is_empty()).then(|| ("related".into(), "Related".into())));

    let main = html! {
        p.crumbs {
            a href=(page.url(INDEX)) { "Instructions" }
            @for (index, class) in classes.enumerate() {
                (if index == 0 { " / " } else { " · " })
                a href={ (page.url(INDEX)) "#" (class) } { (class.title()) }
            }
        }
        h1 { (parts::opcode_name(*opcode, instruction.class())) " " span { (prose(opcode.title())) } }
        p.lead { (linked_prose(&page, opcode.about())) }
        ol.synopsis {
            @for (index, form_doc) in form_docs.iter().enumerate() {
                li { a href={ "#" (form::id(index)) } { (form::syntax(form_doc.form)) } }
            }
        }
        dl.facts {
            (parts::needs_fact(needs))
            @if !effects.is_empty() { (fact("Effects", html! { (parts::capitalised(&effects.join(", "))) })) }
            (fact("Can be run", support(*opcode)))
            (parts::manual_fact(notes))
        }
        (examples)
        @for (index, form_doc) in form_docs.iter().enumerate() {
            (heading(&form::id(index), &if form_docs.len() == 1 { "Syntax".into() } else { format!("Form {}", index + 1) }))
            (form::section(&page, form_doc, is_mixed.then(|| form_support(&supports[index]))))
        }
        @if has_layouts {
            (heading("bit-fields", "Bit fields"))
            (layout::section(&page, form_docs))
        }
        @if !related.is_empty() {
            (heading("related", "Related"))
            ul.cards { @for other in related { li { (card(&page, other)) } } }
        }
    };
    site.add_page(&page, parts::frame(&page, &sections, main));
    Ok(())
}

fn support(opcode: Opcode) -> Markup {
    match sim::support(opcode) {
        Support::Whole => html! { "Yes, under Run in the explorer" },
        Support::Partly(left_out) => {
            html! { "Yes, under Run in the explorer. Left out: " (prose(left_out)) "." }
        }
        _ => html! { "No: a run stops when it gets here" },
    }
}

fn form_support(support: &FormSupport) -> Markup {
    match support {
        FormSupport::Whole => html! { "Can be run" },
        FormSupport::Partly(refused) => html! {
            "Can be run, unless "
            @for (index, each) in refused.iter().enumerate() {
                @if index > 0 { ", or " }
                (prose(&each.reason)) " (as in " code { (breakable(&each.mnemonic)) } ")"
            }
        },
        _ => html! { "Cannot be run" },
    }
}
