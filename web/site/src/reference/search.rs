//! The search field, and the index that its script fetches.

use std::collections::BTreeSet;

use maud::{Markup, html};
use ptxplore_web::pages::{self, WordKind};
use serde_json::json;

use super::instruction_doc::InstructionDoc;
use crate::{search_entry::SearchEntry, shell::Page};

pub fn field(page: &Page) -> Markup {
    html! {
        #search.scripted role="search" data-root=(page.url("")) {
            input type="search" role="combobox" aria-label="Search the reference" aria-expanded="false"
                aria-controls="results" aria-autocomplete="list" aria-keyshortcuts="/" autocomplete="off"
                autocapitalize="off" spellcheck="false" placeholder="Search: ld.global.nc, %laneid, shuffle";
            kbd aria-hidden="true" { "/" }
            .popup {
                #results role="listbox" aria-label="Pages" hidden {}
                p role="status" {}
            }
        }
    }
}

/// A list of the `Entry` of `ts/reference/rank.ts`.
pub fn index(all: &[InstructionDoc], search_entries: &[SearchEntry]) -> String {
    let plain = |text: &str| text.replace('`', "");
    let instructions = all.iter().map(|instruction| {
        let opcode = instruction.opcode;
        let modifiers: BTreeSet<_> = instruction.modifiers().map(|modifier| modifier.text).collect();
        json!({
            "name": opcode.name(),
            "path": pages::instruction(opcode),
            "title": plain(opcode.title()),
            "about": plain(opcode.about()),
            "words": opcode.notes().words,
            "modifiers": modifiers,
        })
    });
    let words = WordKind::ALL.into_iter().flat_map(|kind| {
        kind.entries().into_iter().map(move |entry| {
            json!({ "name": entry.name(), "path": kind.page(entry), "about": plain(entry.about()), "words": entry.notes().words })
        })
    });
    let search_entries = search_entries.iter().map(|search_entry| {
        json!({ "name": search_entry.heading, "path": search_entry.path, "place": search_entry.place, "about": vocabulary(&search_entry.prose), "words": [] })
    });
    serde_json::Value::from_iter(instructions.chain(words).chain(search_entries)).to_string()
}

/// The distinct words of a text, which is all that the search needs of it.
fn vocabulary(prose: &str) -> String {
    let prose = prose.to_ascii_lowercase();
    let words = prose.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    Vec::from_iter(words.filter(|word| !word.is_empty()).collect::<BTreeSet<_>>()).join(" ")
}
