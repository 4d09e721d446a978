//! The contents of a buffer, or of the watched block's shared memory.

use leptos::prelude::*;
use ptxplore_core::sim::{ElementType, Region};
use ptxplore_web::words::grouped_count;

use super::{registers::cell, runner::Runner};
use crate::{
    model::run::values::element,
    widgets::{
        unsubscribe::unsubscribing,
        virtual_list::{Viewport, VirtualList},
    },
};

const ELEMENTS_PER_ROW: usize = 8;

#[component]
pub fn MemorySheet(runner: Runner) -> impl IntoView {
    let regions = Memo::new(move |_| {
        runner.machine.read().as_ref().map_or(Vec::new(), |machine| machine.regions(runner.warp.get().block))
    });
    // Until the user chooses, the sheet follows the writes.
    let (chosen, chosen_type) = (RwSignal::new(None::<usize>), RwSignal::new(None::<ElementType>));
    let index = Memo::new(move |_| {
        let (machine, regions) = (runner.machine.read(), regions.read());
        let written = |&index: &usize| machine.as_ref()?.last_write(&regions[index]).map(|write| write.step);
        chosen.get().or_else(|| (0..regions.len()).rev().max_by_key(written)).unwrap_or(0)
    });
    let region = Memo::new(move |_| regions.read().get(index.get()).cloned());
    let shown_as = Memo::new(move |_| {
        chosen_type
            .get()
            .or(region.read().as_ref().map(|region| region.element_type))
            .unwrap_or(ElementType::U8)
    });
    let length = Memo::new(move |_| {
        let bytes = runner
            .machine
            .read()
            .as_ref()
            .zip(region.read().as_ref())
            .map_or(0, |(machine, region)| machine.bytes(region).len());
        bytes / shown_as.get().size()
    });
    let viewport = Viewport::new(move || length.get().div_ceil(ELEMENTS_PER_ROW));
    Effect::new(move |_| {
        let (machine, region) = (runner.machine.read(), region.get()?);
        let machine = machine.as_ref()?;
        let written = machine.last_write(&region).filter(|_| !machine.is_finished());
        // Other lanes may have written elsewhere, even in another block.
        let addresses = written.into_iter().flat_map(|write| write.addresses.iter().flatten());
        let offset = addresses
            .map(|address| address.wrapping_sub(region.address))
            .find(|&offset| offset < region.size);
        viewport.reveal(offset.unwrap_or(0) as usize / shown_as.get().size() / ELEMENTS_PER_ROW);
        Some(())
    });
    let row = move |row: usize| {
        let cells = unsubscribing(move || {
            let (machine, region) = (runner.machine.read(), region.read());
            let (machine, region) = machine.as_ref().zip(region.as_ref())?;
            let value = |index| {
                element(
                    region,
                    machine.bytes(region),
                    shown_as.get(),
                    index,
                    machine.last_write(region),
                    runner.is_hex.get(),
                )
            };
            Some((row * ELEMENTS_PER_ROW..).take(ELEMENTS_PER_ROW).filter_map(value).map(cell).collect_view())
        });
        view! { <div class="row" role="row"><span role="rowheader">{format!("[{}]", row * ELEMENTS_PER_ROW)}</span>{cells}</div> }.into_any()
    };
    let region_option = move |(own, region): (usize, Region)| {
        let name = runner.explorer.queries.read_value().readable(&region.name).short.clone();
        view! { <option value=own prop:selected=move || index.get() == own>{format!("{name} ({})", region.space)}</option> }
    };
    let type_option = move |&own: &ElementType| view! { <option prop:selected=move || shown_as.get() == own>{own.name()}</option> };
    let choose = move |event| {
        chosen.set(event_target_value(&event).parse().ok());
        chosen_type.set(None);
    };
    let why_empty = move || match (runner.machine.read().is_some(), region.read().is_some()) {
        _ if length.get() > 0 => None,
        (false, _) => Some("Run or step the kernel to see its buffers and shared memory."),
        (_, false) => Some("This kernel has no buffers and no shared memory."),
        _ => {
            Some("This block's shared memory is not there yet, or was not kept. Reset, and step this block.")
        }
    };
    view! {
        <div class="sheet values memory">
            <p class="choice" hidden=move || region.read().is_none()>
                <select aria-label="Memory region" on:change=choose>{move || regions.get().into_iter().enumerate().map(region_option).collect_view()}</select>
                <select aria-label="Show as" on:change=move |event| chosen_type.set(ElementType::from_name(&event_target_value(&event)))>
                    {ElementType::ALL.iter().map(type_option).collect_view()}
                </select>
                <span>{move || region.read().as_ref().map(|region| format!("{} at {:#x}", grouped_count(length.get(), "element"), region.address))}</span>
            </p>
            <VirtualList viewport row attr:role="table" attr:aria-label="Memory" attr:tabindex="0" />
            {move || why_empty().map(|text| view! { <p class="empty">{text}</p> })}
        </div>
    }
}
