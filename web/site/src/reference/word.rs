//! The page of a directive, special register, type, state space or target.

use anyhow::Result;
use maud::{Markup, html};
use ptxplore_core::isa::{Architecture, Entry, SpecialRegister, Type};
use ptxplore_web::pages::WordKind;

use super::{
    example,
    gains::gain,
    instruction_doc::InstructionDoc,
    parts::{self, card, fact, heading, kind_index, kind_title, linked_prose, word_link},
};
use crate::{Site, code::prose, shell::Page};

pub fn build(site: &mut Site, kind: WordKind, entry: &'static Entry, all: &[InstructionDoc]) -> Result<()> {
    let name = entry.name();
    let page = parts::page(kind.page(entry), format!("{name} in PTX"), entry.about());
    let register = SpecialRegister::from_name(name);
    let architecture = Architecture::from_name(name);
    let mut example_modules = example::example_modules(entry.notes());
    if example_modules.is_empty() {
        example_modules.extend(register.map(|register| ("Read it", register.example_module())));
    }
    let examples = example::section(site, &page, &example_modules, None)?;
    let takes_it =
        |instruction: &&InstructionDoc| instruction.modifiers().any(|modifier| modifier.text == name);
    let users: Vec<_> = all.iter().filter(takes_it).filter(|_| kind != WordKind::Directive).collect();

    let main = html! {
        p.crumbs { a href=(page.url(&kind_index(kind))) { (kind_title(kind)) } }
        h1 { code { (name) } }
        p.lead { (linked_prose(&page, entry.about())) }
        dl.facts {
            @if let Some(register) = register {
                (fact("Type", html! {
                    (word_link(&page, register.value_type().name()))
                    @if register.has_components() { (prose(", for each of `.x`, `.y` and `.z`")) }
                }))
            }
            @if let Some(of) = Type::from_name(name) {
                (fact("Bits", html! { (of.bits()) }))
                (fact("Variables", html! {
                    (if of.is_declarable() { "Can be declared with it" } else { "Cannot have it: only instructions name it" })
                }))
            }
            @if architecture.is_some() { (fact("Needs", html! { "PTX " (entry.needs().version) })) } @else { (parts::needs_fact(&entry.needs())) }
            (parts::manual_fact(entry.notes()))
        }
        (examples)
        @if !users.is_empty() {
            (heading("instructions", "Instructions that take it"))
            ul.cards { @for instruction in users { li { (card(&page, instruction)) } } }
        }
        @if let Some(target) = architecture { (additions(&page, target, all)) }
    };
    site.add_page(&page, parts::frame(&page, &[], main));
    Ok(())
}

fn additions(page: &Page, target: Architecture, all: &[InstructionDoc]) -> Markup {
    let gains =
        all.iter().filter_map(|instruction| Some((instruction, gain(target, instruction, None)?.parts())));
    let (new, extended): (Vec<_>, Vec<_>) = gains.partition(|(_, parts)| parts.is_none());
    let kinds = WordKind::ALL.into_iter().filter(|&kind| kind != WordKind::Target);
    let words: Vec<_> =
        kinds.flat_map(WordKind::entries).filter(|entry| entry.needs().is_added_by(target)).collect();
    html! {
        @if target.portable() != target {
            p { "The lists are of what it has beyond " (word_link(page, &target.portable().to_string())) "." }
        }
        @if new.is_empty() && extended.is_empty() && words.is_empty() { p { "No instruction, form or modifier first needs it." } }
        @if !new.is_empty() {
            (heading("new", "New instructions"))
            ul.cards { @for (instruction, _) in &new { li { (card(page, instruction)) } } }
        }
        @if !extended.is_empty() {
            (heading("extended", "Instructions that gain forms or modifiers"))
            ul.cards {
                @for (instruction, parts) in &extended {
                    li { (card(page, instruction)) p.gains { (prose(parts.as_deref().unwrap_or_default())) } }
                }
            }
        }
        @if !words.is_empty() {
            (heading("words", "New types, spaces, registers and directives"))
            p.names { @for entry in words { (word_link(page, entry.name())) " " } }
        }
    }
}
