//! Faults, warnings and what the kernel printed.

use leptos::prelude::*;
use ptxplore_core::sim::{self, Fault, Note, Site};
use ptxplore_web::words::grouped_count;

use super::{
    launch::caveats,
    runner::{Finding, Runner, Sheet},
    verdicts::Verdicts,
};
use crate::{layout::Pane, widgets::prose::prose};

/// Stretches of code that are named. The rest are counted.
const MOST_NAMED: usize = 5;

fn line_button(runner: Runner, site: &Site) -> impl IntoView + use<> {
    let (instruction, warp) = (site.instruction, site.warp);
    let go = move |_| {
        untrack(|| runner.turn_to(warp));
        runner.explorer.select(Some(instruction), Pane::Details);
    };
    view! { <button class="action" on:click=go>{format!("Line {}", site.line)}</button> }
}

/// `is_whole` adds the advice and the notes.
fn message(runner: Runner, fault: &Fault, stops: bool, is_whole: bool) -> AnyView {
    let severity = if stops || fault.kind.is_hazard() { "error" } else { "warning" };
    let visit = |site: Site| {
        let own = fault.clone();
        let step_to = site.step.map(|_| view! {
            <button class="action" aria-label=format!("Step to line {}", site.line) title="Go to the moment before this access" on:click=move |_| runner.step_to(own.clone(), site)>
                "Step to"
            </button>
        });
        view! { <span>{line_button(runner, &site)}{step_to}</span> }
    };
    let note = |note: &Note| view! { <li><span>{prose(&note.text)}</span>{note.site.as_ref().map(|site| line_button(runner, site))}</li> };
    view! {
        <div class="fault" data-kind=fault.kind.name() data-level=severity>
            <p><strong data-severity=severity>{fault.kind.name().replace('-', " ")}</strong>" "{prose(&fault.message)}</p>
            <span class="sites">{visit(fault.site)}{fault.other.map(visit)}</span>
            {fault.help.as_deref().filter(|_| is_whole).map(|help| view! { <p class="help">{prose(help)}</p> })}
            {(is_whole && !fault.notes.is_empty()).then(|| view! { <ul class="notes">{fault.notes.iter().map(note).collect_view()}</ul> })}
        </div>
    }
    .into_any()
}

fn finding(runner: Runner, finding: &Finding) -> AnyView {
    let (title, text, site) = match finding {
        Finding::Fault(fault) => return message(runner, fault, false, true),
        Finding::Hit(title, hit) => (*title, &hit.message, Some(&hit.site)),
        Finding::Nothing(text) => ("last write", text, None),
    };
    view! {
        <div class="fault" data-kind=title data-level="note">
            <p><strong>{title}</strong>" "{prose(text)}</p>
            <span class="sites">{site.map(|site| line_button(runner, site))}</span>
        </div>
    }
    .into_any()
}

/// What stopped the run, or else the first hazard or warning, on every sheet.
#[component]
pub fn Alerts(runner: Runner) -> impl IntoView {
    let first = Memo::new(move |_| {
        let machine = runner.machine.read();
        let is_wanted = runner.sheet.get() != Sheet::Output && runner.finding.read().is_none();
        let warning = || {
            machine.as_ref()?.warnings().iter().min_by_key(|it| !it.kind.is_hazard()).filter(|_| is_wanted)
        };
        let fault = machine.as_ref()?.fault().map(|fault| (fault.clone(), true));
        fault.or_else(|| Some((warning()?.clone(), false)))
    });
    let error = |text: String| view! { <div class="fault" data-level="error"><p>{prose(&text)}</p></div> };
    view! {
        <div class="alerts" role="alert">
            // The field shows it to those who can see it.
            {move || runner.launcher.errors.read().first().map(|(_, text)| view! { <p class="unseen">{text.replace('`', "")}</p> })}
            {move || runner.refusal.get().or(runner.stop_error.get()).map(error)}
            {move || runner.finding.read().as_ref().map(|it| finding(runner, it))}
            {move || first.get().map(|(fault, stops)| message(runner, &fault, stops, stops))}
            <Verdicts runner />
        </div>
    }
}

/// What a finished run says nothing about, so that it is not taken for an all-clear.
#[component]
pub fn Unreached(runner: Runner) -> impl IntoView {
    let stretches = Memo::new(move |_| {
        let machine = runner.machine.read();
        machine
            .as_ref()
            .filter(|machine| machine.is_finished())
            .map(|machine| (machine.unreached(), machine.unchecked()))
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
        let ((stretches, unchecked), caveats) = (stretches.get()?, caveats(runner.launcher));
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
        let unchecked: Vec<_> =
            unchecked.iter().map(|it| view! { <p>{prose(&it.to_string())}</p> }).collect();
        (unreached.is_some() || caveats.is_some() || !unchecked.is_empty())
            .then(|| view! { <div class="unreached" role="note">{caveats}{unchecked}{unreached}</div> })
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
            {move || warnings.read().iter().map(|warning| message(runner, warning, false, true)).collect_view()}
            <pre>{printed}</pre>
            {move || is_empty().then(|| view! { <p class="hint">"Warnings, such as a race, and what the kernel prints appear here."</p> })}
        </div>
    }
}
