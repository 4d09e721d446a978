//! The statements that are compared, each split into a shape and the local names that fill it.
//!
//! Nothing here is allocated line by line, so a listing of any length is quick to drop.

use alloc::{string::String, vec::Vec};

use super::Cell;
use crate::{Span, paced::discard, syntax::Kind, task::Pace};

pub(super) struct Listing {
    pub lines: Vec<ComparedLine>,
    pub names: Vec<LocalName>,
    /// The mentions of all lines, in order.
    pub mentions: Vec<Mention>,
    /// The spellings of all names, concatenated.
    pub spellings: String,
}

impl Listing {
    pub fn mentions(&self, line: &ComparedLine) -> &[Mention] {
        &self.mentions[line.mentions.range()]
    }

    pub fn name(&self, name: u32) -> &LocalName {
        &self.names[name as usize]
    }

    pub fn spelling(&self, name: u32) -> &str {
        &self.spellings[self.name(name).spelling.range()]
    }

    pub async fn discard(self, pace: &Pace) {
        discard(self.lines, pace).await;
        discard(self.names, pace).await;
        discard(self.mentions, pace).await;
    }

    /// The index of the line that declares a name.
    pub fn declaring_line(&self, name: u32) -> Option<usize> {
        let offset = self.name(name).declared_at?;
        self.lines.partition_point(|line| line.cell.span.start <= offset).checked_sub(1)
    }
}

#[derive(Clone, Copy)]
pub(super) struct ComparedLine {
    pub cell: Cell,
    pub kind: Kind,
    /// Its number among the [`Shapes`](super::shape::Shapes).
    pub shape: u32,
    /// A hash of its kind and opcode.
    pub family: u32,
    /// A range of [`Listing::mentions`].
    pub mentions: Span,
}

impl ComparedLine {
    pub fn is_label(&self) -> bool {
        self.kind == Kind::Label
    }
}

#[derive(Clone, Copy)]
pub(super) struct Mention {
    /// An index into [`Listing::names`].
    pub name: u32,
    /// Where it starts in the text.
    pub offset: u32,
    /// Whether this writes a register or declares anything else.
    pub defines: bool,
}

#[derive(Default)]
pub(super) struct LocalName {
    /// A range of [`Listing::spellings`].
    pub spelling: Span,
    /// Where its declaration starts in the text.
    pub declared_at: Option<u32>,
    /// The indices of its state space and type, and its number of lanes, if its declaration is no mention of it.
    pub storage: Option<[u8; 3]>,
    /// For a label, the index of its line.
    pub label: Option<u32>,
    /// Whether code outside a snippet's bare statements may also use it.
    pub is_visible_outside: bool,
    pub is_defined: bool,
    pub is_used: bool,
    pub is_used_before_defined: bool,
}

impl LocalName {
    /// Whether its value comes from outside the bare statements.
    pub fn is_input(&self) -> bool {
        self.is_visible_outside && self.is_used_before_defined
    }

    /// Whether its definition or its uses are outside the listing, so that only its spelling identifies it.
    pub fn is_matched_by_spelling(&self) -> bool {
        !self.is_defined || self.is_input() || self.is_visible_outside && !self.is_used
    }
}
