//! The sentences of the core, set as HTML.

use leptos::prelude::*;

/// A message of the core, with what it has in `backticks` set as code.
pub fn prose(text: &str) -> impl IntoView + use<> {
    let part = |(index, part): (usize, &str)| match (index % 2, part.to_owned()) {
        (0, part) => part.into_any(),
        (_, part) => view! { <code>{part}</code> }.into_any(),
    };
    text.split('`').enumerate().map(part).collect_view()
}
