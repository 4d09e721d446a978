//! The functions that changed, each with its figures.

use std::sync::Arc;

use leptos::prelude::*;
use ptxplore_core::{Change, diff::Count};
use ptxplore_web::words::{grouped, grouped_count};

use crate::{model::comparison::Comparison, state::Explorer};

/// The rest have the smallest changes, and are in the list below.
const MOST_ROWS: usize = 100;

/// The classes with the largest changes. The function's heading in the list has all.
const MOST_CLASSES: usize = 4;

/// `go` is given the index of a part.
pub fn overview(
    explorer: Explorer,
    comparison: &Arc<Comparison>,
    go: impl Fn(usize) + Copy + 'static,
) -> Option<AnyView> {
    let (open, queries) = (explorer.document.read(), explorer.queries.read_value());
    let changes = Some(&comparison.overview).filter(|changes| !changes.is_empty())?;
    let has_resources = changes.iter().any(|change| !change.resources.is_empty());
    let row = |change: &Change| {
        let (name, part) = (comparison.heading(change.part, &open, &queries).0, change.part);
        let mut classes = comparison.classes(part).to_vec();
        classes.sort_by_key(|count| std::cmp::Reverse(count.old.abs_diff(count.new)));
        let [old, new] = change.instructions;
        view! {
            <tr>
                <th scope="row"><button title=name.clone() on:click=move |_| go(part)>{name.clone()}</button></th>
                <td class="amount">{grouped(change.differences)}</td>
                <td class="amount">{if old == new { grouped(old) } else { format!("{} → {}", grouped(old), grouped(new)) }}</td>
                {has_resources.then(|| figures(&change.resources, false))}
                {figures(&classes[..classes.len().min(MOST_CLASSES)], true)}
                {figures(&change.loops, false)}
                {figures(&change.accesses, false)}
            </tr>
        }
    };
    let headings =
        ["Function", "Differences", "Instructions", "Real resources", "By class", "Loops", "Accesses"];
    let headings = headings.into_iter().filter(|&heading| has_resources || heading != "Real resources");
    let more = changes.len().checked_sub(MOST_ROWS).filter(|&more| more > 0);
    Some(
        view! {
            <div class="overview" tabindex="0" role="group" aria-label="Overview">
                <table aria-label="Changed functions">
                    <thead><tr>{headings.map(|heading| view! { <th scope="col">{heading}</th> }).collect_view()}</tr></thead>
                    <tbody>{changes.iter().take(MOST_ROWS).map(row).collect_view()}</tbody>
                </table>
                {more.map(|more| view! { <p>{format!("And {} with smaller changes.", grouped_count(more, "function"))}</p> })}
            </div>
        }
        .into_any(),
    )
}

/// Each figure by its change, or by its two values.
fn figures(counts: &[Count], as_change: bool) -> AnyView {
    let figure = |Count { name, old, new, .. }: &Count| {
        let both = format!("{} → {}", grouped(*old as usize), grouped(*new as usize));
        let change = format!("{}{}", if new > old { '+' } else { '−' }, grouped(old.abs_diff(*new) as usize));
        view! { <span class="figure" title=both.clone()>{name.clone()}" "<b>{if as_change { change } else { both.clone() }}</b></span>" " }
    };
    view! { <td>{counts.iter().map(figure).collect_view()}</td> }.into_any()
}
