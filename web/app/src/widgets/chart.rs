//! A small chart of one number along a function.

use leptos::{ev::MouseEvent, prelude::*};

/// No pane is wider in pixels. A longer series shows the largest value of each stretch.
const MOST_STEPS: usize = 600;

/// `on_pick` gets the index of the value that was clicked.
pub fn step_chart<F: Fn(usize) + 'static>(
    label: &'static str,
    values: &[u32],
    on_pick: F,
) -> impl IntoView + use<F> {
    let count = values.len();
    let steps: Vec<_> = values
        .chunks(count / MOST_STEPS + 1)
        .map(|stretch| stretch.iter().copied().max().unwrap_or(0))
        .collect();
    let top = steps.iter().copied().max().unwrap_or(0).max(1);
    let outline: String = steps.iter().map(|value| format!("V{}h1", top - value)).collect();
    let on_click = move |event: MouseEvent| {
        let width = f64::from(event_target::<web_sys::Element>(&event).client_width());
        if count > 0 {
            on_pick(((f64::from(event.offset_x()) / width * count as f64) as usize).min(count - 1));
        }
    };
    view! {
        <svg class="chart" role="img" aria-label=label viewBox=format!("0 0 {} {top}", steps.len()) preserveAspectRatio="none" on:click=on_click>
            <path d=format!("M0 {top}{outline}V{top}z") />
        </svg>
    }
}
