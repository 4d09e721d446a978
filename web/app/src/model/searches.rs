//! The searches through a text that its first drawing does not need.

use std::sync::Arc;

use ptxplore_core::{
    Span,
    syntax::{Node, NodeId, Noise},
};

use super::{queries::Queries, uses::Uses};
use crate::{
    jobs::{AT_ONCE_MS, Job, Jobs},
    lazy::lazy,
};

/// Instructions in text order. `None` if the function is too large to trace.
pub type Trace = Option<Arc<Vec<NodeId>>>;

/// Each gives `None` while it waits for the analysis of its function.
#[derive(Clone, Copy)]
pub struct Searches {
    pub uses: fn(Node<'_>, &Queries) -> Option<Job<Uses>>,
    pub trace: fn(Node<'_>, &Queries) -> Option<Job<Trace>>,
    pub noise: fn(Vec<Noise>, Jobs) -> Job<Vec<Span>>,
}

lazy!(tools, pub searches: Searches = Searches { uses: Uses::start, trace, noise });

/// The instructions that the names in a node are computed from.
fn trace(start: Node<'_>, queries: &Queries) -> Option<Job<Trace>> {
    let (flow, names) = (queries.flow(start.item())?, start.descendants().map(Node::id).collect());
    Some(queries.jobs.start("Tracing", AT_ONCE_MS, async move |_, slices| {
        let found = slices.run(flow.tracing(names)).await?;
        Some(Arc::new(found.into_iter().map(|index| flow.instructions()[index]).collect()))
    }))
}

fn noise(kinds: Vec<Noise>, jobs: Jobs) -> Job<Vec<Span>> {
    jobs.start("Hiding lines", AT_ONCE_MS, async move |document, slices| {
        if kinds.is_empty() { Vec::new() } else { slices.run(document.finding_noise(kinds)).await }
    })
}
