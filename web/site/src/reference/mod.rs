//! The reference: a page for each instruction and each other word, all from the core's description of PTX.

mod example;
mod form;
mod gains;
mod index;
mod instruction;
mod instruction_doc;
mod layout;
mod parts;
mod search;
mod word;

use anyhow::{Context, Result};
use ptxplore_core::isa::Opcode;
use ptxplore_web::pages::WordKind;

use self::instruction_doc::InstructionDoc;
use crate::{Site, search_entry::SearchEntry};

/// Adds the reference to the site. Its search index also includes `search_entries`.
pub fn build(site: &mut Site, search_entries: &[SearchEntry]) -> Result<()> {
    site.copy("public/styles/reference.css", "site/reference.css")?;
    let all: Vec<_> = Opcode::ALL.iter().copied().map(InstructionDoc::of).collect();
    for instruction in &all {
        instruction::build(site, instruction, &all)
            .with_context(|| format!("on the page of `{}`", instruction.opcode))?;
    }
    for kind in WordKind::ALL {
        index::build_for_words(site, kind);
        for entry in kind.entries() {
            word::build(site, kind, entry, &all)
                .with_context(|| format!("on the page of `{}`", entry.name()))?;
        }
    }
    index::build(site, &all);
    site.add("reference/search.json", search::index(&all, search_entries));
    Ok(())
}
