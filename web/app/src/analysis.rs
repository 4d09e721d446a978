//! Analysing a long function in a task of its own, so that no one task keeps the page from answering.

use gloo::timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::{Document, syntax::Node};

use crate::model::knowledge::Knowledge;

/// A function of so many bytes takes a few milliseconds.
const LONGEST_ANALYSED_AT_ONCE: u32 = 100_000;

#[derive(Clone, Copy)]
pub struct Analyses {
    document: RwSignal<Document>,
    knowledge: StoredValue<Knowledge>,
    finished: Trigger,
}

impl Analyses {
    pub fn new(document: RwSignal<Document>, knowledge: StoredValue<Knowledge>) -> Self {
        Self { document, knowledge, finished: Trigger::new() }
    }

    /// Whether the flow of the item that holds `node` is quick to get. If not, the caller runs again when it is.
    pub fn is_at_hand(self, node: Node<'_>) -> bool {
        let id = node.item().id();
        if node.item().span().len() <= LONGEST_ANALYSED_AT_ONCE || self.knowledge.read_value().has_flow(id) {
            return true;
        }
        self.finished.track();
        spawn_local(async move {
            TimeoutFuture::new(0).await;
            self.document.try_with_untracked(|document| self.knowledge.read_value().flow(document.node(id)?));
            TimeoutFuture::new(0).await;
            self.finished.notify();
        });
        false
    }
}
