//! What the check of one body finds, in a form that outlives edits to other bodies.

use alloc::{string::String, vec::Vec};

use once_cell::race::OnceBox;

use super::{debug::DebugReferences, usage::Usage};
use crate::{
    Diagnostic, Span,
    syntax::{Field, Kind, Node},
};

/// Gives the place in which to keep the report on an item's body, if it is to be kept.
pub(crate) type BodyReports<'a> = &'a dyn Fn(Node<'_>) -> Option<&'a OnceBox<BodyReport>>;

/// It holds as long as its own item and the [`Interface`] of every item stay the same.
#[derive(Clone, Debug)]
pub(crate) struct BodyReport {
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) references: DebugReferences,
    /// Its spans count from the start of the item, so no edit has to move them.
    pub(super) usage: Usage,
}

impl BodyReport {
    pub fn has_spans(&self) -> bool {
        let DebugReferences { function_names, distant_calls } = &self.references;
        !(self.diagnostics.is_empty() && function_names.is_empty() && distant_calls.is_empty())
    }

    /// Every span in it, for an edit to move. Some may be in other items.
    pub fn spans(&mut self) -> impl Iterator<Item = &mut Span> {
        let DebugReferences { function_names, distant_calls } = &mut self.references;
        let calls = distant_calls.iter_mut().map(|(_, span)| span);
        self.diagnostics.iter_mut().flat_map(Diagnostic::spans).chain(function_names).chain(calls)
    }
}

/// All of an item that the check of another item's body can depend on.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Interface {
    kind: Kind,
    is_broken: bool,
    text: String,
}

impl Interface {
    pub fn of(item: Node<'_>) -> Self {
        let length = match item.kind() {
            Kind::Section => 0,
            Kind::Fragment if !item.has_module_statement() => 0,
            Kind::Function if !item.has_module_statement() => {
                item.child(Field::Body).map_or(item.span().end, |body| body.span().start) - item.span().start
            }
            _ => item.span().len(),
        };
        Self { kind: item.kind(), is_broken: item.is_broken(), text: item.text()[..length as usize].into() }
    }
}
