//! What the pages of the reference have in common.

use maud::{Markup, html};
use ptxplore_core::{
    explain::reference::Notes,
    isa::{self, Class, Needs, Opcode},
};
use ptxplore_web::pages::{self, WordKind};

use super::{instruction_doc::InstructionDoc, search};
use crate::{code::breakable, shell::Page};

const NVIDIA_MANUAL: &str = "https://docs.nvidia.com/cuda/parallel-thread-execution/index.html";

pub const INDEX: &str = "reference/index.html";

pub fn page(path: String, title: String, description: &str) -> Page {
    let mut page = Page {
        path,
        title,
        description: description.replace('`', ""),
        styles: &["site/reference.css"],
        scripts: &["site/reference.js"],
        ..Page::default()
    };
    page.tools = search::field(&page);
    page
}

pub fn kind_title(kind: WordKind) -> &'static str {
    match kind {
        WordKind::StateSpace => "State spaces",
        WordKind::Type => "Types",
        WordKind::SpecialRegister => "Special registers",
        WordKind::Directive => "Directives",
        WordKind::Target => "Targets",
    }
}

pub fn kind_index(kind: WordKind) -> String {
    format!("reference/{}/index.html", kind.folder())
}

/// The sidebar and the main part. `sections` are the anchors and names of the page's own parts.
pub fn frame(page: &Page, sections: &[(String, String)], main: Markup) -> Markup {
    let kinds = WordKind::ALL.map(|kind| (kind_index(kind), kind_title(kind)));
    html! {
        .columns {
            nav.sidebar aria-label="Reference" {
                h2 { "Reference" }
                ul {
                    @for (path, title) in [(INDEX.into(), "Instructions")].iter().chain(&kinds) {
                        li { a href=(page.url(path)) aria-current=[(*path == page.path).then_some("page")] { (title) } }
                    }
                }
                @if !sections.is_empty() {
                    h2 { "On this page" }
                    ul.sections { @for (id, name) in sections { li { a href={ "#" (id) } { (crate::code::prose(name)) } } } }
                }
            }
            main #main.reference { (main) }
        }
    }
}

pub fn heading(id: &str, text: &str) -> Markup {
    html! { h2 id=(id) { a.anchor href={ "#" (id) } { (text) } } }
}

/// The core's text as a sentence of its own.
pub fn capitalised(text: &str) -> String {
    let mut text = text.to_owned();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

/// The core's text, in which the name of anything that has another page links there.
pub fn linked_prose(page: &Page, text: &str) -> Markup {
    let path = |name| Opcode::from_name(name).map(pages::instruction).or_else(|| pages::word(name));
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 0 {
                (part)
            } @else if let Some(path) = path(part).filter(|path| *path != page.path) {
                a href=(page.url(&path)) { code { (part) } }
            } @else {
                code { (breakable(part)) }
            }
        }
    }
}

/// A modifier, as a link if it is a type or a state space. `.weak` and `.v2` are other things as directives.
pub fn modifier_link(page: &Page, modifier: &str) -> Markup {
    if isa::directives().iter().any(|directive| directive.name() == modifier) {
        html! { code { (modifier) } }
    } else {
        word_link(page, modifier)
    }
}

/// A dotted word or a register, as a link if it has a page.
pub fn word_link(page: &Page, word: &str) -> Markup {
    html! {
        @match pages::word(word) {
            Some(path) => a href=(page.url(&path)) { code { (word) } },
            None => code { (breakable(word)) },
        }
    }
}

pub fn opcode_name(opcode: Opcode, class: Class) -> Markup {
    html! { code class={ "t-opcode c-" (class) } { (breakable(opcode.name())) } }
}

/// An instruction's name and title, as one link in a `.cards` list.
pub fn card(page: &Page, instruction: &InstructionDoc) -> Markup {
    card_in(page, instruction, instruction.class())
}

/// The same in the colour of one of its classes.
pub fn card_in(page: &Page, instruction: &InstructionDoc, class: Class) -> Markup {
    html! {
        a href=(page.url(&pages::instruction(instruction.opcode))) {
            (opcode_name(instruction.opcode, class))
            " "
            span { (crate::code::prose(instruction.opcode.title())) }
        }
    }
}

/// A row of a `.facts` list.
pub fn fact(name: &str, value: Markup) -> Markup {
    html! { dt { (name) } dd { (value) } }
}

pub fn needs_fact(needs: &Needs) -> Markup {
    fact("Needs", html! { (needs) })
}

pub fn manual_fact(notes: &Notes) -> Markup {
    // An anchor is its chapter's name and then its own, as in `floating-point-instructions-add`.
    let chapter = |anchor: &str| {
        capitalised(&anchor.split("-instructions-").next().unwrap_or(anchor).replace('-', " "))
    };
    let links = html! {
        @for (index, anchor) in notes.manual.iter().enumerate() {
            @if index > 0 { " · " }
            a href={ (NVIDIA_MANUAL) "#" (anchor) } {
                @if notes.manual.len() == 1 { "Its section of the PTX ISA" } @else { (chapter(anchor)) }
            }
        }
    };
    html! { @if !notes.manual.is_empty() { (fact("NVIDIA's manual", links)) } }
}
