//! The pane along the bottom.

use leptos::prelude::*;

use super::problem_list::ProblemList;
use crate::problems::Problems;

#[component]
pub fn DetailsPane() -> impl IntoView {
    let problems = expect_context::<Problems>();
    view! {
        <section class="pane details" aria-label="Details">
            <div class="pane-bar">
                <h2>{move || format!("Problems ({})", problems.list.read().len())}</h2>
            </div>
            <ProblemList />
        </section>
    }
}
