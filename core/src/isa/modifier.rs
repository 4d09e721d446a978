//! The dotted words that instructions take. The tables refer to each by an id, its `Modifier` as a number.

use core::fmt;

use super::{MODIFIERS, MODIFIERS_BY_NAME, Modifier, TYPES, Type};

impl Modifier {
    /// The modifier with this name, which includes the dot.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::from_id(modifier_id(name))
    }

    /// Its name, with the dot.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    pub(crate) fn info(self) -> &'static ModifierInfo {
        &MODIFIERS[self as usize]
    }
}

impl fmt::Display for Modifier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl fmt::Debug for Modifier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// Modifiers of one group, other than `Free`, must fill their slots in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Group {
    Free,
    /// With an index into `TYPES`.
    Type(u8),
    Space,
    Ordered(u8),
}

impl Group {
    pub fn keeps_order_with(self, other: Self) -> bool {
        matches!((self, other), (Self::Type(_), Self::Type(_))) || self == other && self != Self::Free
    }
}

#[derive(Debug)]
pub(crate) struct ModifierInfo {
    pub name: &'static str,
    pub group: Group,
    /// Whether `ptxas` takes it twice.
    pub is_repeatable: bool,
}

impl ModifierInfo {
    pub fn as_type(&self) -> Option<&'static Type> {
        if let Group::Type(index) = self.group { Some(&TYPES[usize::from(index)]) } else { None }
    }

    /// The number after a letter in a shape such as `.m16n8k32`.
    pub fn dimension(&self, letter: char) -> Option<u32> {
        first_number(self.name.split_once(letter)?.1)
    }
}

pub(super) fn first_number(text: &str) -> Option<u32> {
    text.split(|character: char| !character.is_ascii_digit()).find_map(|digits| digits.parse().ok())
}

/// The id of a modifier, or 0 if no instruction takes it.
pub(crate) fn modifier_id(text: &str) -> u16 {
    // Before PTX 2.2 the constant space could name a bank, as in `.const[2]`.
    let name = text.split('[').next().unwrap_or(text);
    MODIFIERS_BY_NAME
        .binary_search_by(|&id| MODIFIERS[usize::from(id)].name.cmp(name))
        .map_or(0, |at| MODIFIERS_BY_NAME[at])
}
