//! The list of the operations in flight, and of each instruction's latest completed one.

use leptos::prelude::*;
use ptxplore_core::sim::Operation;
use ptxplore_web::words::grouped;

use super::with_resolved;
use crate::{
    layout::Pane,
    model::run::operation::{completion, title},
    panes::run::runner::Runner,
    widgets::{
        unsubscribe::{unsubscribing, unsubscribing_memo},
        virtual_list::{Viewport, VirtualList},
    },
};

#[derive(Clone, Copy, PartialEq)]
enum Entry {
    /// The heading of so many.
    InFlight(usize),
    Completed,
    Operation {
        number: u64,
        is_in_flight: bool,
    },
}

fn entries(runner: Runner) -> Vec<Entry> {
    let (machine, block) = (runner.machine.read(), runner.block.get());
    let Some(machine) = machine.as_ref() else { return vec![Entry::InFlight(0)] };
    let (in_flight, mut completed) = (machine.numbers_in_flight(block), machine.latest_numbers(block));
    completed.retain(|(_, number)| in_flight.binary_search(number).is_err());
    let mut entries = vec![Entry::InFlight(in_flight.len())];
    entries.extend(in_flight.into_iter().map(|number| Entry::Operation { number, is_in_flight: true }));
    entries.extend((!completed.is_empty()).then_some(Entry::Completed));
    entries.extend(completed.into_iter().map(|(_, number)| Entry::Operation { number, is_in_flight: false }));
    entries
}

#[component]
pub fn OperationList(runner: Runner, shown: Memo<Option<Operation>>) -> impl IntoView {
    let entries = Memo::new(move |_| entries(runner));
    let shown = Memo::new(move |_| shown.read().as_ref().map(|operation| operation.number));
    let viewport = Viewport::new(move || entries.read().len());
    Effect::new(move |_| {
        let wanted = shown.get()?;
        let is_it = |entry: &Entry| matches!(*entry, Entry::Operation { number, .. } if number == wanted);
        entries.read_untracked().iter().position(is_it).map(|row| viewport.reveal(row))
    });
    let row = move |index: usize| {
        // Only the rows in view get an operation's details.
        let own = unsubscribing_memo(move |_| {
            let entry = *entries.read().get(index)?;
            let Entry::Operation { number, .. } = entry else { return Some((entry, None)) };
            Some((entry, runner.machine.read().as_ref()?.operation(runner.block.get(), number)))
        });
        let contents = unsubscribing(move || {
            Some(match own.get()? {
                (Entry::InFlight(count), _) => heading(format!("in flight ({})", grouped(count))),
                (Entry::Completed, _) => heading("completed, latest of each line".into()),
                (Entry::Operation { is_in_flight, .. }, operation) => {
                    row(runner, &operation?, is_in_flight, shown)
                }
            })
        });
        contents.into_any()
    };
    view! {
        <div class="queue" prop:style=move || format!("--count: {}", entries.read().len())>
            <VirtualList viewport row attr:role="table" attr:aria-label="Operations" attr:tabindex="0" on:mouseleave=move |_| runner.explorer.hover(None) />
        </div>
    }
}

fn heading(what: String) -> AnyView {
    let cell = |name: String| view! { <span role="columnheader">{name}</span> };
    let names = ["line".into(), what, "warp".into(), "ends with".into()];
    view! { <div class="row heading" role="row">{names.map(cell)}</div> }.into_any()
}

fn row(runner: Runner, operation: &Operation, is_in_flight: bool, shown: Memo<Option<u64>>) -> AnyView {
    let (explorer, &Operation { instruction, number, warp, line, .. }) = (runner.explorer, operation);
    let opcode = with_resolved(runner, instruction, |resolved| resolved.opcode().name());
    let what = title(operation, opcode.unwrap_or_default());
    let end = completion(operation, &|space, address| runner.name_of(space, address));
    let block =
        (warp.block != runner.block.get()).then(|| view! { <small>{format!("b{} ", warp.block)}</small> });
    let choose = move |_| {
        runner.clicked.set(Some((instruction, number)));
        explorer.select(Some(instruction), Pane::Details);
    };
    view! {
        <div
            class="row"
            role="row"
            data-state=if is_in_flight { "in-flight" } else { "completed" }
            data-linked=unsubscribing(move || explorer.hovered.read().mark(instruction))
            aria-selected=unsubscribing(move || (shown.get() == Some(number)).to_string())
            on:mouseover=move |_| explorer.hover(Some(instruction))
            on:click=choose
        >
            <span role="cell">{line}</span>
            <span role="cell"><button title=what.clone()>{what.clone()}</button></span>
            <span role="cell" title=format!("Warp {} of block {}", warp.warp, warp.block)>{block}{warp.warp}</span>
            <span role="cell" title=end.clone()>{end.clone()}</span>
        </div>
    }
    .into_any()
}
