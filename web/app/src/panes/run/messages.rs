//! Faults, warnings and what the kernel printed.

use leptos::prelude::*;
use ptxplore_core::sim::{Fault, Site};

use super::runner::{Runner, Sheet};
use crate::{layout::Pane, widgets::prose::prose};

fn message(runner: Runner, fault: &Fault, severity: &'static str, has_help: bool) -> impl IntoView + use<> {
    let visit = move |site: &Site| {
        let (instruction, warp) = (site.instruction, site.warp);
        let go = move |_| {
            untrack(|| runner.watch(warp.block, warp.warp));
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
            {move || runner.refusal.get().map(|text| view! { <div class="fault" data-level="error"><p>{prose(&text)}</p></div> })}
            {move || first.get().map(|(fault, stops)| message(runner, &fault, if stops { "error" } else { "warning" }, stops))}
        </div>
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
