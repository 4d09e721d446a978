//! The styles that come with a part of the explorer.

use leptos::{html, prelude::*};

use crate::editor::adopt_rules;

/// A reference for a pane, whose document gets some rules once it is there.
pub fn styled_by(rules: &'static str) -> NodeRef<html::Section> {
    let pane = NodeRef::<html::Section>::new();
    Effect::new(move || _ = pane.get().map(|pane| adopt_rules(&pane, rules)));
    pane
}
