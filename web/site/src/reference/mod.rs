//! The reference: a page for each instruction and each other word, all from the core's description of PTX.

mod example;
mod form;
mod gains;
mod index;
mod instruction;
mod parts;
mod search;
mod word;

use anyhow::{Context, Result};
use ptxplore_core::{
    explain::reference::{ModifierSheet, Sheet},
    isa::{Class, Needs, Opcode},
};
use ptxplore_web::pages::WordKind;

use crate::{Site, topic::Topic};

/// An instruction with all its forms worked out.
struct Described {
    opcode: Opcode,
    sheets: Vec<Sheet>,
    /// The least that any form needs.
    needs: Needs,
}

impl Described {
    fn of(opcode: Opcode) -> Self {
        let sheets: Vec<_> = opcode.forms().iter().map(Sheet::of).collect();
        let needs =
            Needs::least_of(sheets.iter().map(|sheet| &sheet.needs)).expect("an instruction has a form");
        Self { opcode, sheets, needs }
    }

    fn has_class(&self, class: Class) -> bool {
        self.sheets.iter().any(|sheet| sheet.form.class() == class)
    }

    /// The class of its first form.
    fn class(&self) -> Class {
        self.sheets[0].form.class()
    }

    /// The modifiers of every form, but for those that get a warning. Some come several times.
    fn modifiers(&self) -> impl Iterator<Item = &ModifierSheet> + Clone {
        let slots = self.sheets.iter().flat_map(|sheet| &sheet.slots);
        slots.flat_map(|slot| &slot.modifiers).filter(|modifier| !modifier.is_odd)
    }
}

/// Its search also leads to the `topics`.
pub fn build(site: &mut Site, topics: &[Topic]) -> Result<()> {
    site.copy("public/styles/reference.css", "site/reference.css")?;
    let all: Vec<_> = Opcode::ALL.iter().copied().map(Described::of).collect();
    for described in &all {
        instruction::build(site, described, &all)
            .with_context(|| format!("on the page of `{}`", described.opcode))?;
    }
    for kind in WordKind::ALL {
        index::build_for_words(site, kind);
        for entry in kind.entries() {
            word::build(site, kind, entry, &all)
                .with_context(|| format!("on the page of `{}`", entry.name()))?;
        }
    }
    index::build(site, &all);
    site.add("reference/search.json", search::index(&all, topics));
    Ok(())
}
