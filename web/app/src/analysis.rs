//! Analysing a long function in a task of its own, so that no one task keeps the page from answering.

use gloo::timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::{
    Document,
    syntax::{Node, NodeId},
};

use crate::model::knowledge::Knowledge;

/// A function of so many bytes takes a few milliseconds.
const LONGEST_ANALYSED_AT_ONCE: u32 = 100_000;

#[derive(Clone, Copy)]
pub struct Analyses {
    document: RwSignal<Document>,
    knowledge: StoredValue<Knowledge>,
    /// Set while a task is at work, so that a screenful of rows starts only one.
    is_busy: StoredValue<bool>,
    finished: Trigger,
}

impl Analyses {
    pub fn new(document: RwSignal<Document>, knowledge: StoredValue<Knowledge>) -> Self {
        Self { document, knowledge, is_busy: StoredValue::new(false), finished: Trigger::new() }
    }

    /// Whether the flow of the item that holds `node` is quick to get. If not, the caller runs again when it is.
    pub fn is_at_hand(self, node: Node<'_>) -> bool {
        let id = node.item().id();
        if node.item().span().len() <= LONGEST_ANALYSED_AT_ONCE || self.knowledge.read_value().has_flow(id) {
            return true;
        }
        self.finished.track();
        if std::mem::replace(&mut *self.is_busy.write_value(), true) {
            return false;
        }
        // What needs no analysis is drawn first.
        request_animation_frame(move || spawn_local(self.analyse(id)));
        false
    }

    async fn analyse(self, item: NodeId) {
        TimeoutFuture::new(0).await;
        self.document.try_with_untracked(|document| self.knowledge.read_value().flow(document.node(item)?));
        TimeoutFuture::new(0).await;
        self.is_busy.try_set_value(false);
        self.finished.notify();
    }
}
