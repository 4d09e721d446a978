//! What the verdicts add up to, and the launch that they hold for.

use leptos::prelude::*;
use ptxplore_core::accesses::Grade;
use ptxplore_web::words::grouped;

use super::AccessList;
use crate::{
    layout::View,
    model::values::LaunchUse,
    state::Explorer,
    widgets::{prose::prose, values::grade_in_words},
};

/// Leads to the launch form of the Run pane, if there is one.
pub fn launch_button(explorer: Explorer, label: &'static str) -> impl IntoView {
    let show = move |_| {
        explorer.layout.show(View::Run);
        explorer.running.show_launch.notify();
    };
    explorer.layout.offers(View::Run).then(|| view! { <button class="action" on:click=show>{label}</button> })
}

#[component]
pub fn SettingLine(list: AccessList) -> impl IntoView {
    move || {
        let (accesses, launch) = (list.accesses()?, list.values.get()?.launch.clone());
        accesses.verdicts().first()?;
        let tally = |&grade: &Grade| {
            let count = accesses.verdicts().iter().filter(|verdict| verdict.grade == grade).count();
            let text = format!("{} {}", grouped(count), grade_in_words(grade));
            (count > 0).then(|| view! { <span class="cost" data-grade=grade.name()>{text}</span> })
        };
        let [x, y, z] = accesses.block();
        let origin = match launch {
            LaunchUse::Used => "from the launch",
            _ if accesses.is_block_assumed() => "assumed",
            _ => "as the kernel requires",
        };
        let label = match launch {
            LaunchUse::NotAKernel => None,
            LaunchUse::Missing => Some("Give a launch"),
            LaunchUse::Used | LaunchUse::Refused(_) => Some("Edit the launch"),
        };
        let refusal = if let LaunchUse::Refused(reason) = launch { Some(reason) } else { None };
        Some(view! {
            <div class="setting">
                {Grade::ALL.iter().map(tally).collect_view()}
                <span class="block">{format!("Block {x} × {y} × {z}, {origin}")}</span>
                {label.map(|label| launch_button(list.explorer, label))}
                {refusal.map(|reason| view! { <p data-severity="warning">"The launch is not used: "{prose(&reason)}"."</p> })}
            </div>
        })
    }
}
