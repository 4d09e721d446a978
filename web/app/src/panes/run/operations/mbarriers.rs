//! The table of the watched block's mbarriers.

use leptos::prelude::*;
use ptxplore_core::sim::{MbarrierView, Operation, Space};
use ptxplore_web::words::grouped;

use crate::{
    model::run::operation::{runs, spans},
    panes::run::runner::Runner,
    widgets::{
        unsubscribe::{unsubscribing, unsubscribing_memo},
        virtual_list::{Viewport, VirtualList},
    },
};

const HEADINGS: [(&str, &str); 5] = [
    ("mbarrier", "Its variable and offset"),
    ("phase", "The current phase, from 0. A wait by parity tells even from odd."),
    ("pending", "The arrivals that the phase still needs, of those it expects"),
    ("bytes", "The bytes that the phase still needs"),
    ("waiting", "The warps that are blocked on it"),
];

/// Those that the operation `shown` reports to are marked.
#[component]
pub fn MbarrierTable(runner: Runner, shown: Memo<Option<Operation>>) -> impl IntoView {
    let all = Memo::new(move |_| {
        runner.machine.read().as_ref().map_or(Vec::new(), |machine| machine.mbarriers(runner.block.get()))
    });
    let viewport = Viewport::new(move || all.read().len().max(1)).with_heading();
    let heading = || {
        let cell = |(name, meaning)| view! { <span role="columnheader" title=meaning>{name}</span> };
        view! { <div class="row heading" role="row">{HEADINGS.map(cell)}</div> }
    };
    let row = move |index: usize| {
        let own = unsubscribing_memo(move |_| all.read().get(index).cloned());
        let is_signalled = unsubscribing(move || {
            let address = own.read().as_ref().map(|own| own.address);
            shown.read().iter().flat_map(|it| &it.signals).any(|signal| Some(signal.mbarrier) == address)
        });
        let cells = unsubscribing(move || match own.get() {
            Some(own) => cells(runner, &own),
            None => view! { <span class="none" role="cell">"None is initialised now."</span> }.into_any(),
        });
        view! { <div class="row" class:signalled=is_signalled role="row">{cells}</div> }.into_any()
    };
    view! {
        <div class="mbarriers" prop:style=move || format!("--count: {}", all.read().len().max(1))>
            <VirtualList viewport heading row attr:role="table" attr:aria-label="mbarriers" attr:tabindex="0" />
        </div>
    }
}

fn cells(runner: Runner, mbarrier: &MbarrierView) -> AnyView {
    let MbarrierView { address, phase, expected, pending, bytes, .. } = *mbarrier;
    let name = runner.name_of(Space::Shared, address);
    let waiting = mbarrier.waiting.first().map(|&first| {
        let noun = if mbarrier.waiting.len() == 1 { "warp" } else { "warps" };
        let warps = spans(runs(&mut mbarrier.waiting.iter().map(|it| it.warp)));
        view! { <button title=format!("Watch warp {}", first.warp) on:click=move |_| runner.watch(first.block, first.warp)>{format!("{noun} {warps}")}</button> }
    });
    let arrived = f64::from(expected.saturating_sub(pending)) / f64::from(expected.max(1));
    let sign = if bytes < 0 { "−" } else { "" };
    view! {
        <span role="rowheader" title=name.clone()>{name.clone()}</span>
        <span role="cell">{phase}</span>
        <span role="cell">{format!("{pending} of {expected}")}<i prop:style=format!("--arrived: {arrived}turn")></i></span>
        <span role="cell" class:due=bytes != 0>{format!("{sign}{}", grouped(bytes.unsigned_abs() as usize))}</span>
        <span role="cell">{waiting}</span>
    }
    .into_any()
}
