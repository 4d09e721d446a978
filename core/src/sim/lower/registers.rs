//! Giving a row to each register that a function names.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashMap;

use super::display_types::{DisplayType, choose_types};
use crate::{
    isa::Type,
    model::SymbolKey,
    sim::program::{Op, RegisterInfo, RowIndex},
};

/// The order of registers that the text never writes.
const LAST: usize = usize::MAX;

#[derive(Default)]
pub(super) struct Registers<'a> {
    list: Vec<RegisterInfo>,
    /// For each row, what its declaration or its first typed use says.
    display_types: Vec<Option<DisplayType>>,
    /// By register and component. An undeclared register has only its name.
    rows: HashMap<(Result<SymbolKey, &'a str>, Option<usize>), RowIndex>,
    carry: Option<RowIndex>,
    writes: usize,
}

impl<'a> Registers<'a> {
    pub fn row(
        &mut self,
        declared: Option<(SymbolKey, &Type)>,
        name: &'a str,
        component: Option<usize>,
    ) -> RowIndex {
        *self.rows.entry((declared.map(|(key, _)| key).ok_or(name), component)).or_insert_with(|| {
            let selector = component.and_then(|index| [".x", ".y", ".z", ".w"].get(index).copied());
            self.list.push(RegisterInfo {
                name: format!("{name}{}", selector.unwrap_or_default()),
                // An undeclared register has no width until an instruction shows one.
                bits: declared.map_or(0, |(_, of)| of.bits()),
                shown_as: None,
                upper: None,
                order: Some(LAST),
            });
            self.display_types.push(declared.and_then(|(_, of)| DisplayType::of(of)));
            self.list.len() - 1
        })
    }

    pub fn has_undeclared(&self, name: &'a str) -> bool {
        self.rows.contains_key(&(Err(name), None))
    }

    fn unnamed(&mut self, name: String) -> RowIndex {
        self.list.push(RegisterInfo { name, bits: 64, shown_as: None, upper: None, order: None });
        self.display_types.push(None);
        self.list.len() - 1
    }

    /// The row with the upper half of a `.b128`.
    pub fn upper(&mut self, row: RowIndex) -> RowIndex {
        let upper = self.list[row].upper.unwrap_or_else(|| self.unnamed(self.list[row].name.clone()));
        *self.list[row].upper.insert(upper)
    }

    pub fn carry(&mut self) -> RowIndex {
        let row = self.carry.unwrap_or_else(|| self.unnamed("CC.CF".into()));
        *self.carry.insert(row)
    }

    /// The width of a register, as far as it is known.
    pub fn bits(&self, row: RowIndex) -> u32 {
        if self.list[row].bits == 0 { 64 } else { self.list[row].bits }
    }

    pub fn note_write(&mut self, row: RowIndex) {
        if self.list[row].order == Some(LAST) {
            self.list[row].order = Some(self.writes);
            self.writes += 1;
        }
    }

    pub fn note_predicate(&mut self, row: RowIndex) {
        self.list[row].bits = self.list[row].bits.max(1);
    }

    /// Learns the width of an undeclared register from an instruction that uses it as this type.
    pub fn note_width(&mut self, row: RowIndex, of: &Type) {
        self.list[row].bits = self.list[row].bits.max(of.bits());
    }

    pub fn note_type(&mut self, row: RowIndex, of: &Type) {
        if self.list[row].bits == of.bits() {
            self.display_types[row] = self.display_types[row].or(DisplayType::of(of));
        }
    }

    pub fn finish(mut self, ops: &[Op]) -> Vec<RegisterInfo> {
        for row in 0..self.list.len() {
            self.list[row].bits = self.bits(row);
        }
        choose_types(&mut self.list, self.display_types, ops);
        self.list
    }
}
