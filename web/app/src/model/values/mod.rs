//! What registers hold and accesses cost. It is all in a part of its own, which the rest reaches through [`ValueTools`].

pub mod hints;
pub mod report;

use std::{ops::ControlFlow, sync::Arc};

use leptos::prelude::*;
use ptxplore_core::{
    Demangled,
    accesses::{Accesses, Setting},
    anatomy::Anatomy,
    sim::Launch,
    syntax::{Node, NodeId, ast::Function},
};
use ptxplore_web::workspace::kernel_of;

use self::hints::Hints;
use super::{queries::Queries, run::is_nameless_for};
use crate::{
    jobs::{AT_ONCE_MS, FETCH_MS, Job},
    lazy::lazy,
    state::Explorer,
};

/// An item of so many bytes is worked out between a key and the next frame, so that its hints do not blink.
const LONGEST_JUDGED_AT_ONCE: u32 = 15_000;
const JUDGED_AT_ONCE_MS: f64 = 12.0;

#[derive(Clone, Copy)]
pub struct ValueTools {
    pub of_item: fn(Node<'_>, &Queries) -> Job<ItemValues>,
    pub hints: fn(&[u32], &Queries) -> Hints,
    /// The hint of one instruction.
    pub cell: fn(Node<'_>, &Queries) -> Option<String>,
    /// What a hover card adds.
    pub card: fn(Node<'_>, &Queries) -> Option<String>,
    /// The Inspector's section on a node.
    pub section: fn(Explorer, NodeId) -> AnyView,
}

lazy!(values, pub value_tools: ValueTools = ValueTools {
    of_item: ItemValues::of,
    hints: Hints::within,
    cell: hints::of_instruction,
    card: report::card,
    section: crate::widgets::values::section,
});

/// The values and accesses of one item, for the user's launch if it has one.
pub struct ItemValues {
    /// `None` if it has no code, or is too large.
    pub accesses: Option<Arc<Accesses>>,
    pub launch: LaunchUse,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LaunchUse {
    NotAKernel,
    Missing,
    Used,
    /// With the reason.
    Refused(String),
}

impl ItemValues {
    /// The caller runs again when a launch changes.
    pub fn of(item: Node<'_>, queries: &Queries) -> Job<Self> {
        let (id, launches) = (item.id(), queries.launches.get());
        let (jobs, is_short) = (queries.jobs, item.span().len() <= LONGEST_JUDGED_AT_ONCE);
        let at_once = if is_short { JUDGED_AT_ONCE_MS } else { FETCH_MS };
        // The demangler is asked for only here, so that it stays out of this part.
        let name = Function::cast(item).filter(|function| function.is_entry() && !launches.is_empty());
        let name = name.and_then(|kernel| queries.demangled(kernel.name()));
        queries.jobs.shared_for(Some(id), (launches.clone(), name.is_some()), || {
            let ((setting, launch), flow) =
                (setting_of(item, name.as_deref(), &launches), queries.item_flow(item));
            queries.jobs.start("Working out values", at_once, async move |analysis, slices| {
                // Two jobs would otherwise build the flow side by side.
                flow.wait().await;
                let item = analysis.node(id).expect("an edit would have ended this job");
                // An answer that the analysis has kept comes with the first step.
                let rest = match analysis.accesses(item, setting).advance() {
                    ControlFlow::Break(accesses) => return Self { accesses, launch },
                    ControlFlow::Continue(rest) => rest,
                };
                if !is_short {
                    jobs.wait_for_pause().await;
                }
                Self { accesses: slices.run(rest).await, launch }
            })
        })
    }

    /// Those of the item around a node. `None` also while they are being worked out.
    fn around(node: Node<'_>, queries: &Queries) -> Option<Arc<Accesses>> {
        Self::of(node.item(), queries).get()?.accesses.clone()
    }
}

/// The anatomy of an item, for the user's launch if it has one. It is `None` if the item is too large.
pub fn anatomy_of(item: Node<'_>, queries: &Queries) -> Job<Option<Arc<Anatomy>>> {
    let (id, launches) = (item.id(), queries.launches.get());
    let name = Function::cast(item)
        .filter(|_| !launches.is_empty())
        .and_then(|kernel| queries.demangled(kernel.name()));
    queries.jobs.shared_for(Some(id), (launches.clone(), name.is_some()), || {
        let (setting, flow) = (setting_of(item, name.as_deref(), &launches).0, queries.item_flow(item));
        queries.jobs.start("Working out the anatomy", AT_ONCE_MS, async move |analysis, slices| {
            flow.wait().await;
            slices.run(analysis.anatomy(analysis.node(id)?, setting)).await.map(Arc::new)
        })
    })
}

fn setting_of(item: Node<'_>, name: Option<&Demangled>, launches: &[String]) -> (Setting, LaunchUse) {
    let Some(kernel) = Function::cast(item).filter(|function| function.is_entry()) else {
        return (Setting::default(), LaunchUse::NotAKernel);
    };
    let is_own = |json: &&String| match kernel_of(json).as_str() {
        "" => is_nameless_for(json, kernel),
        named => named == kernel.name() || name.is_some_and(|name| name.is_known_as(named)),
    };
    let Some(json) = launches.iter().rfind(is_own) else {
        return (Setting::default(), LaunchUse::Missing);
    };
    let setting =
        serde_json::from_str::<Launch>(json).map_err(|error| error.to_string()).and_then(|mut launch| {
            // It may know the kernel by its demangled name.
            launch.kernel.clear();
            launch.setting(kernel).map_err(|error| error.to_string())
        });
    match setting {
        Ok(setting) => (setting, LaunchUse::Used),
        Err(reason) => (Setting::default(), LaunchUse::Refused(reason)),
    }
}
