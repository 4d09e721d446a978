//! The bar that says which warp is watched, and how far the run is.

use leptos::prelude::*;
use ptxplore_core::sim::{Awaited, Machine, Space};
use ptxplore_web::words::{grouped, grouped_count};

use super::runner::Runner;
use crate::running::Command;

#[component]
pub fn Position(runner: Runner) -> impl IntoView {
    let is_busy = runner.explorer.running.is_busy;
    let progress = move || {
        let (machine, view) = (runner.machine.read(), runner.view.read());
        let Some((machine, view)) = machine.as_ref().zip(view.as_ref()) else {
            return if runner.is_refused.get() { "Not run: the launch has a mistake" } else { "Not started" }
                .into();
        };
        let steps = grouped_count(machine.steps() as usize, "step");
        let line = view.next.and_then(|id| Some(runner.explorer.document.read().node(id)?.position().line));
        match (line, view.awaited) {
            _ if is_busy.get() && machine.blocks() > 1 => {
                let [ended, all] = [machine.ended_blocks(), machine.blocks()].map(|it| grouped(it as usize));
                format!("Running: {ended} of {all} blocks done, {steps}")
            }
            _ if is_busy.get() => format!("Running: {steps}"),
            _ if machine.fault().is_some() => format!("Stopped after {steps}"),
            _ if machine.is_finished() => {
                match machine.warnings().iter().filter(|it| it.kind.is_hazard()).count() {
                    0 => format!("Finished in {steps}"),
                    hazards => format!("Finished in {steps}, with {}", grouped_count(hazards, "hazard")),
                }
            }
            (Some(line), None) => format!("Line {line} is next, after {steps}"),
            (Some(line), Some(awaited)) => {
                format!("Waiting on line {line} for {}, after {steps}", in_words(runner, awaited))
            }
            (None, _) => format!("This warp is done, after {steps}"),
        }
    };
    let ended_share = move || {
        let share = |machine: &Machine| f64::from(machine.ended_blocks()) / f64::from(machine.blocks());
        runner.machine.read().as_ref().map(share)
    };
    let has_bar = move || is_busy.get() && runner.extent().is_some_and(|(blocks, _)| blocks > 1);
    let rank = move || {
        let block = runner.block.get();
        let cluster = runner.machine.read().as_ref()?.cluster(block);
        let rank = cluster.iter().position(|&member| member == block).filter(|_| cluster.len() > 1)?;
        let members: Vec<_> = cluster.iter().map(u32::to_string).collect();
        let title = format!("Its cluster has the blocks {}", members.join(", "));
        Some(view! { <span class="rank" title=title>{format!("rank {rank} of {}", cluster.len())}</span> })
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
            <span class="progress" role="status" aria-busy=move || is_busy.get().to_string()>{progress}</span>
            <progress aria-label="Blocks done" hidden=move || !has_bar() value=ended_share></progress>
            <label class="stop" title="Stop at a NaN, at a write to an element, or when a comparison holds">
                "Stop at"
                <input
                    type="text"
                    spellcheck="false"
                    placeholder="nan, out[3], %r1 > 5"
                    aria-invalid=move || runner.stop_error.read().is_some().then_some("true")
                    bind:value=runner.stop
                    on:keydown=move |event| if event.key() == "Enter" { runner.explorer.running.commands.write().push(Command::RunOrPause) }
                />
            </label>
            {chooser("Block", "Keys: < and >", true)}
            {rank}
            {chooser("Warp", "Keys: , and .", false)}
        </div>
    }
}

fn in_words(runner: Runner, awaited: Awaited) -> String {
    match awaited {
        Awaited::Lanes => "its other lanes".into(),
        Awaited::Barrier(number) => format!("barrier {number}"),
        Awaited::Warpgroup => "the rest of its warpgroup".into(),
        Awaited::Cluster => "the cluster's barrier".into(),
        Awaited::Columns => "free tensor memory".into(),
        Awaited::Registers => "free registers".into(),
        Awaited::Mbarrier { address, phase } => {
            format!("phase {phase} of {}", runner.name_of(Space::Shared, address))
        }
        _ => "other threads".into(),
    }
}
