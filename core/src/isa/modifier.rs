//! The dotted words that instructions take, by id.

use super::{MODIFIERS, MODIFIERS_BY_NAME, TYPES, Type};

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
}

/// The id of a modifier, or 0 if no instruction takes it.
pub(crate) fn modifier_id(text: &str) -> u16 {
    // Before PTX 2.2 the constant space could name a bank, as in `.const[2]`.
    let name = text.split('[').next().unwrap_or(text);
    MODIFIERS_BY_NAME
        .binary_search_by(|&id| MODIFIERS[usize::from(id)].name.cmp(name))
        .map_or(0, |at| MODIFIERS_BY_NAME[at])
}
