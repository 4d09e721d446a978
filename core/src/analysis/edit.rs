//! Which answers an edit drops.

use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::ops::Range;

use once_cell::race::OnceBox;

use super::{Analysis, ItemAnswers};
use crate::{
    Document, Span,
    check::{BodyReport, Interface},
    flow::SourceMap,
    syntax::{EditError, Node},
};

impl Analysis {
    /// Edits the document, as [`Document::edit`] does, and drops the answers that this can change.
    ///
    /// | An edit | Drops |
    /// |---|---|
    /// | Anywhere | Summaries and code, since they have the calls and the memory of other functions |
    /// | Inside a body | All answers about that function |
    /// | To a header, a variable or a directive | Also the diagnostics, values and accesses of every body, and the labels |
    ///
    /// # Errors
    ///
    /// Those of [`Document::edit`]. Nothing is changed then.
    pub fn edit(&mut self, span: Span, replacement: &str) -> Result<(), EditError> {
        // An edit often re-parses the neighbours of the items that it is in.
        let count = self.items.len();
        let near = self.item_index(span.start).saturating_sub(1)..count.min(self.item_index(span.end) + 2);
        let before = interfaces(&self.document, near.clone());
        let spliced = self.document.edit_items(span, replacement)?;
        let is_near = near.start <= spliced.removed.start && spliced.removed.end <= near.end;
        let keeps_interfaces = is_near
            && before
                == interfaces(&self.document, near.start..self.document.items.len() - (count - near.end));

        self.items.splice(spliced.removed, (0..spliced.added).map(|_| ItemAnswers::default()));
        let shift = (replacement.len() as u32).wrapping_sub(span.len());
        self.items.iter_mut().for_each(|answers| answers.follow(span, shift, keeps_interfaces));
        self.summarizers = self.modules().map(|_| OnceBox::new()).collect();
        #[cfg(feature = "demangle")]
        if !keeps_interfaces {
            self.labels = OnceBox::new();
        }
        Ok(())
    }

    /// Puts another parse in the document's place, as [`Document::replace`] does, and drops every answer.
    pub fn replace(&mut self, other: Document) {
        self.document.replace(other);
        *self = Self::new(core::mem::replace(&mut self.document, Document::parse("")));
    }
}

impl ItemAnswers {
    /// For an edit to another item, which moves what follows `edited` by `shift`.
    fn follow(&mut self, edited: Span, shift: u32, keeps_interfaces: bool) {
        (self.summary, self.code) = (OnceBox::new(), OnceBox::new());
        if !keeps_interfaces {
            (self.values, self.accesses) = (OnceBox::new(), OnceBox::new());
        }
        let report = self.report.get().filter(|_| keeps_interfaces);
        if report.is_none_or(BodyReport::has_spans) {
            self.report = slot(
                report
                    .cloned()
                    .and_then(|mut report| follow(report.spans(), edited, shift).then_some(report)),
            );
        }
        if let Some(sources) = self.sources.get().filter(|sources| sources.has_spans()) {
            let mut sources = SourceMap::clone(sources);
            self.sources = slot(follow(sources.spans(), edited, shift).then(|| Arc::new(sources)));
        }
    }
}

/// Moves spans with an edit, and tells whether it touched none of them.
fn follow<'a>(mut spans: impl Iterator<Item = &'a mut Span>, edited: Span, shift: u32) -> bool {
    spans.all(|span| {
        let is_after = edited.end < span.start;
        if is_after {
            *span = span.shifted(shift);
        }
        is_after || span.end < edited.start
    })
}

fn slot<T>(answer: Option<T>) -> OnceBox<T> {
    answer.map_or_else(OnceBox::new, |answer| OnceBox::with_value(Box::new(answer)))
}

fn interfaces(document: &Document, items: Range<usize>) -> Vec<Interface> {
    items.filter_map(|index| Node::root(document, index)).map(Interface::of).collect()
}
