//! The Run pane: a kernel stepped warp by warp.

mod accesses;
mod argument;
mod lanes;
mod launch;
mod launcher;
mod memory;
mod messages;
mod registers;
mod runner;

use leptos::prelude::*;
use ptxplore_core::sim::LaneState;
use ptxplore_web::words::{grouped, grouped_count};

use self::{
    accesses::{AccessList, LastAccess},
    lanes::LaneStrip,
    launch::LaunchForm,
    memory::MemorySheet,
    messages::{Alerts, OutputSheet, Unreached},
    registers::RegisterSheet,
    runner::{Runner, Sheet},
};
use crate::{
    layout::{Pane, View},
    problems::Problems,
    session::Session,
    widgets::{run_controls::RunControls, tabs::Tabs},
};

/// It stays while hidden, so that a run goes on while the table or the graph is in front.
#[component]
pub fn RunPane() -> impl IntoView {
    let session = expect_context::<Session>();
    let runner = Runner::new(session, expect_context::<Problems>());
    let is_chosen = Memo::new(move |_| runner.explorer.layout.is_chosen(View::Run));
    let has_kernel = Memo::new(move |_| runner.explorer.kernel.read().is_some());
    let contents = move || {
        if !has_kernel.get() {
            return view! { <p class="empty">"Only a kernel can run. Paste one that starts with " <code>".entry"</code> {session.config.advice("", ", or pick an example")}</p> }.into_any();
        }
        view! {
            <Position runner />
            <LaneStrip runner />
            <Alerts runner />
            <Unreached runner />
            <SheetTabs runner />
            {move || match runner.sheet.get() {
                Sheet::Launch => view! { <LaunchForm launcher=runner.launcher /> }.into_any(),
                Sheet::Registers => view! { <RegisterSheet runner /><LastAccess runner /> }.into_any(),
                Sheet::Memory => view! { <MemorySheet runner /><LastAccess runner /> }.into_any(),
                Sheet::Accesses => view! { <AccessList runner /> }.into_any(),
                Sheet::Output => view! { <OutputSheet runner /> }.into_any(),
            }}
        }
        .into_any()
    };
    move || {
        is_chosen.get().then(|| {
            view! {
                <section class="pane table run" aria-label="Run" tabindex="-1" node_ref=runner.pane>
                    <div class="pane-bar"><Tabs pane=Pane::Table /><RunControls /></div>
                    {contents}
                </section>
            }
        })
    }
}

/// Which warp is watched, and how far the run is.
#[component]
fn Position(runner: Runner) -> impl IntoView {
    let progress = move || {
        let (machine, view) = (runner.machine.read(), runner.view.read());
        let Some((machine, view)) = machine.as_ref().zip(view.as_ref()) else {
            return if runner.is_refused.get() { "Not run: the launch has a mistake" } else { "Not started" }
                .into();
        };
        let steps = grouped_count(machine.steps() as usize, "step");
        let line = view.next.and_then(|id| Some(runner.explorer.document.read().node(id)?.position().line));
        match line {
            _ if runner.explorer.running.is_busy.get() => format!("Running: {steps}"),
            _ if machine.fault().is_some() => format!("Stopped after {steps}"),
            _ if machine.is_finished() => format!("Finished in {steps}"),
            Some(line) if view.lanes.contains(&LaneState::Active) => {
                format!("Line {line} is next, after {steps}")
            }
            Some(line) => format!("Waiting on line {line}, after {steps}"),
            None => format!("This warp is done, after {steps}"),
        }
    };
    let chooser = move |label: &'static str, keys: &'static str, is_block: bool| {
        let part = move |(block, warp): (u32, u32)| if is_block { block } else { warp };
        let choose = move |event| {
            let (number, watched) =
                (event_target_value(&event).parse().unwrap_or(0), runner.warp.get_untracked());
            let (block, warp) = if is_block { (number, watched.warp) } else { (watched.block, number) };
            runner.watch(block, warp);
        };
        view! {
            <label title=keys>
                {label}
                <input type="number" min="0" aria-label=label prop:value=move || runner.warp.with(|watched| part((watched.block, watched.warp))) on:change=choose />
                {move || runner.extent().map(|extent| format!("of {}", grouped(part(extent) as usize)))}
            </label>
        }
    };
    view! {
        <div class="position">
            <span class="progress" role="status" aria-busy=move || runner.explorer.running.is_busy.get().to_string()>{progress}</span>
            {chooser("Block", "Keys: < and >", true)}
            {chooser("Warp", "Keys: , and .", false)}
        </div>
    }
}

#[component]
fn SheetTabs(runner: Runner) -> impl IntoView {
    let tab = move |sheet: Sheet| {
        let label = move || match runner.machine.read().as_ref().map_or(0, |machine| machine.warnings().len())
        {
            count @ 1.. if sheet == Sheet::Output => format!("Output ({})", grouped_count(count, "warning")),
            _ => sheet.label().into(),
        };
        view! {
            <button class="tab" aria-pressed=move || (runner.sheet.get() == sheet).to_string() on:click=move |_| runner.sheet.set(sheet)>{label}</button>
        }
    };
    let shows_values = move || matches!(runner.sheet.get(), Sheet::Registers | Sheet::Memory);
    view! {
        <div class="pane-bar sheets">
            {[Sheet::Launch, Sheet::Registers, Sheet::Memory, Sheet::Accesses, Sheet::Output].map(tab)}
            {move || shows_values().then(|| view! { <label class="check"><input type="checkbox" bind:checked=runner.is_hex />"Hex"</label> })}
        </div>
    }
}
