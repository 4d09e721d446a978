//! The grid of registers by lanes.

use leptos::prelude::*;
use ptxplore_core::{isa::WARP_SIZE, sim::LaneState};

use super::{lanes::state_name, runner::Runner};
use crate::{
    model::run::values::{RegisterRow, Value},
    widgets::{
        unsubscribe::{unsubscribing, unsubscribing_memo},
        virtual_list::{Viewport, VirtualList},
    },
};

/// In characters. A longer value is cut, and whole in its tooltip.
const WIDEST_CELL: usize = 16;

pub fn cell(value: Value) -> impl IntoView {
    view! { <span role="cell" title=value.title data-changed=value.is_changed>{value.text}</span> }
}

#[component]
pub fn RegisterSheet(runner: Runner) -> impl IntoView {
    let lanes =
        Memo::new(move |_| {
            runner.view.read().as_ref().map_or(WARP_SIZE, |view| {
                view.lanes.iter().filter(|&&lane| lane != LaneState::Absent).count()
            })
        });
    let rows = Memo::new(move |_| {
        let (machine, warp) = (runner.machine.read(), runner.warp.get());
        let Some(machine) = machine.as_ref() else { return Vec::new() };
        let (regions, lanes, is_hex) = (machine.regions(warp.block), lanes.get(), runner.is_hex.get());
        machine
            .registers(warp)
            .iter()
            .filter_map(|register| RegisterRow::of(register, lanes, &regions, is_hex))
            .collect::<Vec<_>>()
    });
    let viewport = Viewport::new(move || rows.read().len()).with_heading();
    Effect::new(move |_| {
        rows.read().iter().position(RegisterRow::is_changed).map(|row| viewport.reveal(row))
    });
    let widths = move || {
        let rows = rows.read();
        let cells = rows.iter().filter(|row| row.values.len() > 1).flat_map(|row| &row.values);
        let widest = cells.map(|value| value.text.chars().count()).max().unwrap_or(0).clamp(2, WIDEST_CELL);
        let name =
            rows.iter().map(|row| row.name.len().min(WIDEST_CELL) + row.note.len()).max().unwrap_or(0).max(6);
        format!("--cell: {widest}ch; --name: {}ch; --cells: {}", name + 1, lanes.get())
    };
    let heading = move || {
        let lane = move |lane: usize| {
            view! { <span role="columnheader" data-state=move || runner.view.read().as_ref().map(|view| state_name(view.lanes[lane]))>{lane}</span> }
        };
        view! { <div class="row heading" role="row"><span role="columnheader">"lane"</span>{move || (0..lanes.get()).map(lane).collect_view()}</div> }
    };
    let row = move |index: usize| {
        let row = unsubscribing_memo(move |_| rows.read().get(index).cloned());
        let cells = move || {
            row.get().map(|row| {
                view! {
                    <span role="rowheader">{row.name}<small>{row.note}</small></span>
                    {row.values.into_iter().map(cell).collect_view()}
                }
            })
        };
        let is_uniform = unsubscribing(move || {
            lanes.get() > 1 && row.read().as_ref().is_some_and(|row| row.values.len() == 1)
        });
        view! { <div class="row" class:uniform=is_uniform role="row">{cells}</div> }.into_any()
    };
    view! {
        <div class="sheet values" prop:style=widths>
            <VirtualList viewport heading row attr:role="table" attr:aria-label="Registers" attr:tabindex="0" />
            {move || rows.read().is_empty().then(|| view! { <p class="empty">"Press Step: each register appears here when a lane first writes it."</p> })}
        </div>
    }
}
