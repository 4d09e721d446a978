//! One access in full: its address, its cause, and a picture of its worst warp.

use std::slice;

use leptos::prelude::*;
use ptxplore_core::{
    accesses::{Accesses, Verdict, WarpAccess},
    isa::WARP_SIZE,
};

use super::{AccessList, setting::launch_button};
use crate::{
    layout::Pane,
    model::{
        code::Piece,
        picture::Picture,
        values::{LaunchUse, report::Judgement},
    },
    state::Explorer,
    widgets::{
        code::code,
        picture::warp_figure,
        prose::prose,
        values::{cost, equations},
    },
};

/// The selected access, or else the worst.
#[component]
pub fn Detail(list: AccessList) -> impl IntoView {
    move || {
        let is_kernel = list.values.get()?.launch != LaunchUse::NotAKernel;
        let row = list.active.get().unwrap_or(0);
        list.with_row(row, |accesses, verdict| detail(list.explorer, accesses, verdict, is_kernel))?
    }
}

fn detail(explorer: Explorer, accesses: &Accesses, verdict: &Verdict, is_kernel: bool) -> Option<AnyView> {
    let document = explorer.document.read();
    let (instruction, judgement) =
        (document.node(verdict.instruction)?, Judgement::of(accesses, verdict, &document));
    let subject = view! {
        <span class="place">{instruction.position().line}</span>
        {code(explorer, Pane::Details, Some(verdict.instruction), Piece::of(instruction, &explorer.queries.read_value()))}
    };
    // Without its space, an access has neither sectors nor banks to draw.
    let warp = verdict.warp.as_deref().filter(|_| verdict.space.is_some());
    let head = match warp {
        Some(warp) => warp_figure(subject.into_any(), Picture::of(warp)).into_any(),
        None => view! { <figure class="access bare"><figcaption>{subject}</figcaption></figure> }.into_any(),
    };
    let awaits_launch = is_kernel && accesses.awaits_launch(verdict);
    Some(view! {
        <div class="chosen" role="group" aria-label="Chosen access" tabindex="0" on:mouseleave=move |_| explorer.hover(None)>
            {head}
            {verdict.warp.as_deref().map(|warp| view! { <p class="offsets">{offsets(warp)}</p> })}
            <p class="address"><code>{accesses.address(verdict, &document)}</code></p>
            <p class="judgement">
                {cost(judgement.grade, judgement.cost)}" "{prose(&judgement.cause)}". "
                {awaits_launch.then(|| launch_button(explorer, "Give its value"))}
            </p>
            {equations(explorer, accesses.definitions(slice::from_ref(verdict), &document), true)}
        </div>
    }.into_any())
}

/// The picture as text. The addresses themselves are made up, so only their distances are told.
fn offsets(warp: &WarpAccess) -> String {
    let addresses = (0..WARP_SIZE).map(|lane| warp.address(lane));
    let lowest = addresses.clone().flatten().min().unwrap_or_default();
    let offsets =
        addresses.map(|address| address.map_or("–".into(), |address| (address - lowest).to_string()));
    format!("Each lane's bytes from the lowest address: {}", offsets.collect::<Vec<_>>().join(" "))
}
