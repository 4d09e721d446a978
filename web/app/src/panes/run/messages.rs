//! Faults, warnings and what the kernel printed.

use leptos::prelude::*;
use ptxplore_core::sim::{self, Fault, Site};
use ptxplore_web::words::grouped_count;

use super::{
    launch::caveats,
    runner::{Runner, Sheet},
};
use crate::{layout::Pane, widgets::prose::prose};

/// Stretches of code that are named. The rest are counted.
const MOST_NAMED: usize = 5;

fn message(runner: Runner, fault: &Fault, severity: &'static str, has_help: bool) -> impl IntoView + use<> {
    let visit = move |site: &Site| {
        let (instruction, warp) = (site.instruction, site.warp);
        let go = move |_| {
            untrack(|| runner.turn_to(warp));
            runner.explorer.select(Some(instruction), Pane::Details);
        };
        view! { <button class="action" on:click=go>{format!("Line {}", site.line)}</button> }
    };
    view! {
        <div class="fault" data-kind=fault.kind.name() data-level=severity>
            <p><strong data-severity=severity>{fault.kind.name().replace('-', " ")}</strong>" "{prose(&fault.message)}</p>
            <span class="sites">{visit(&fault.site)}{fault.other.as_ref().map(visit)}</span>
            {fault.help.as_deref().filter(|_| has_help).map(|help| view! { <p class="help">{prose(help)}</p> })}
        </div>
    }
}

/// What stopped the run, or else the first warning, on every sheet.
#[component]
pub fn Alerts(runner: Runner) -> impl IntoView {
    let first = Memo::new(move |_| {
        let machine = runner.machine.read();
        let warning = || machine.as_ref()?.warnings().first().filter(|_| runner.sheet.get() != Sheet::Output);
        let fault = machine.as_ref()?.fault().map(|fault| (fault.clone(), true));
        fault.or_else(|| Some((warning()?.clone(), false)))
    });
    view! {
        <div class="alerts" role="alert">
            // The field shows it to those who can see it.
            {move || runner.launcher.errors.read().first().map(|(_, text)| view! { <p class="unseen">{text.replace('`', "")}</p> })}
            {move || runner.refusal.get().map(|text| view! { <div class="fault" data-level="error"><p>{prose(&text)}</p></div> })}
            {move || first.get().map(|(fault, stops)| message(runner, &fault, if stops { "error" } else { "warning" }, stops))}
        </div>
    }
}

/// What a finished run says nothing about, so that it is not taken for an all-clear.
#[component]
pub fn Unreached(runner: Runner) -> impl IntoView {
    let stretches = Memo::new(move |_| {
        let machine = runner.machine.read();
        machine.as_ref().filter(|machine| machine.is_finished()).map(|machine| machine.unreached())
    });
    let link = move |stretch: &sim::Unreached| {
        let sim::Unreached { first, first_line, last_line, .. } = *stretch;
        let lines = if first_line == last_line {
            first_line.to_string()
        } else {
            format!("{first_line}–{last_line}")
        };
        view! { " " <button class="action" on:click=move |_| runner.explorer.select(Some(first), Pane::Details)>{lines}</button> }
    };
    move || {
        let (stretches, caveats) = (stretches.get()?, caveats(runner.launcher));
        let count = stretches.iter().map(|stretch| stretch.count).sum();
        let more = stretches.len().checked_sub(MOST_NAMED).filter(|&more| more > 0);
        let unreached = (count > 0).then(|| view! {
            <p>
                {format!("This run did not reach, and so did not check, {}. Lines:", grouped_count(count, "instruction"))}
                {stretches.iter().take(MOST_NAMED).map(link).collect_view()}
                {more.map(|more| format!(" and {more} more"))}
            </p>
        });
        let caveats = caveats
            .filter(|_| runner.sheet.get() != Sheet::Launch)
            .map(|text| view! { <p>{prose(&text)}</p> });
        (unreached.is_some() || caveats.is_some())
            .then(|| view! { <div class="unreached" role="note">{caveats}{unreached}</div> })
    }
}

#[component]
pub fn OutputSheet(runner: Runner) -> impl IntoView {
    let warnings = Memo::new(move |_| {
        runner.machine.read().as_ref().map_or(Vec::new(), |machine| machine.warnings().to_vec())
    });
    let printed = Memo::new(move |_| {
        runner.machine.read().as_ref().map_or(String::new(), |machine| machine.printed().into())
    });
    let is_empty = move || warnings.read().is_empty() && printed.read().is_empty();
    view! {
        <div class="sheet output" tabindex="0" role="group" aria-label="Output">
            {move || warnings.read().iter().map(|warning| message(runner, warning, "warning", true)).collect_view()}
            <pre>{printed}</pre>
            {move || is_empty().then(|| view! { <p class="hint">"Warnings, such as a race, and what the kernel prints appear here."</p> })}
        </div>
    }
}
