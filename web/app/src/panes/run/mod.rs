//! The Run pane: a kernel stepped warp by warp.

mod accesses;
mod argument;
mod goal;
mod heat_map;
mod lanes;
mod launch;
mod launcher;
mod memory;
mod messages;
mod operations;
mod position;
mod registers;
mod runner;
mod timeline;
mod verdicts;

use leptos::prelude::*;
use ptxplore_web::words::grouped_count;

use self::{
    accesses::{AccessList, LastAccess},
    lanes::LaneStrip,
    launch::LaunchForm,
    memory::MemorySheet,
    messages::{Alerts, OutputSheet, Unreached},
    operations::{OperationSheet, TensorMemorySheet},
    position::Position,
    registers::RegisterSheet,
    runner::{Runner, Sheet},
    timeline::TimelineSheet,
};
use crate::{
    editor::adopt_rules,
    layout::{Pane, View},
    problems::Problems,
    session::Session,
    widgets::{run_controls::RunControls, tabs::Tabs},
};

/// They come with this pane's code, and so cost the first download nothing.
const RULES: &str = concat!(
    include_str!("../../../../../public/styles/run-pane.css"),
    include_str!("../../../../../public/styles/operations.css"),
    include_str!("../../../../../public/styles/debugging.css"),
    include_str!("../../../../../public/styles/timeline.css")
);

/// It stays while hidden, so that a run goes on while the table or the graph is in front.
#[component]
pub fn RunPane() -> impl IntoView {
    let session = expect_context::<Session>();
    let runner = Runner::new(session, expect_context::<Problems>());
    let is_chosen = Memo::new(move |_| runner.explorer.layout.is_chosen(View::Run));
    let has_kernel = Memo::new(move |_| runner.explorer.kernel.read().is_some());
    Effect::new(move || _ = runner.pane.get().map(|pane| adopt_rules(&pane, RULES)));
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
                Sheet::Timeline => view! { <TimelineSheet runner /> }.into_any(),
                Sheet::Operations => view! { <OperationSheet runner /> }.into_any(),
                Sheet::TensorMemory => view! { <TensorMemorySheet runner /> }.into_any(),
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
    Effect::new(move || {
        if !runner.sheet.get_untracked().suits(runner.mechanisms.get()) {
            runner.sheet.set(Sheet::Launch);
        }
    });
    let shows_values =
        move || matches!(runner.sheet.get(), Sheet::Registers | Sheet::Memory | Sheet::TensorMemory);
    view! {
        <div class="pane-bar sheets">
            {move || Sheet::ALL.into_iter().filter(|sheet| sheet.suits(runner.mechanisms.get())).map(tab).collect_view()}
            {move || shows_values().then(|| view! { <label class="check"><input type="checkbox" bind:checked=runner.is_hex />"Hex"</label> })}
        </div>
    }
}
