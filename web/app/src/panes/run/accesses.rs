//! Pictures of lanes to addresses.

use leptos::{
    ev::{self, on},
    prelude::*,
};
use ptxplore_core::{sim::Space, syntax::NodeId};

use super::runner::Runner;
use crate::{
    layout::Pane,
    model::{code::Piece, picture::Picture},
    widgets::{
        code::code,
        picture::warp_figure,
        unsubscribe::{unsubscribing, unsubscribing_memo},
        virtual_list::{Viewport, VirtualList},
    },
};

/// The watched warp's latest access by an instruction. Parameters are read alike by all lanes, and teach nothing.
fn picture_of(runner: Runner, instruction: NodeId) -> Option<Picture> {
    let machine = runner.machine.read();
    machine
        .as_ref()?
        .latest_access(runner.warp.get(), instruction)
        .filter(|access| access.space != Space::Param)
        .map(|access| Picture::of(&access.of_warp()))
}

fn figure(runner: Runner, instruction: NodeId, picture: Picture) -> Option<impl IntoView> {
    let explorer = runner.explorer;
    let document = explorer.document.read();
    let node = document.node(instruction)?;
    let piece = Piece::of(node, &explorer.queries.read_value());
    let subject = view! {
        <span class="place">{node.position().line}</span>
        {code(explorer, Pane::Details, Some(instruction), piece)}
    };
    let select = on(ev::click, move |_| explorer.select(Some(instruction), Pane::Details));
    Some(warp_figure(subject.into_any(), picture).add_any_attr(select))
}

/// The access of a selected instruction, or else that of the one that has just run.
#[component]
pub fn LastAccess(runner: Runner) -> impl IntoView {
    let shown = Memo::new(move |_| {
        let explorer = runner.explorer;
        let selected =
            explorer.selected.get().path.into_iter().filter(|&id| !explorer.running.is_current(id));
        let last = runner.view.read().as_ref()?.last.as_ref().map(|last| last.instruction);
        selected.chain(last).find_map(|id| Some((id, picture_of(runner, id)?)))
    });
    move || shown.get().and_then(|(instruction, picture)| figure(runner, instruction, picture))
}

#[component]
pub fn AccessList(runner: Runner) -> impl IntoView {
    let instructions = Memo::new(move |_| {
        let (machine, warp) = (runner.machine.read(), runner.warp.get());
        let Some(machine) = machine.as_ref() else { return Vec::new() };
        let is_shown =
            |&id: &NodeId| machine.latest_access(warp, id).is_some_and(|access| access.space != Space::Param);
        machine.profiles().map(|(id, _)| id).filter(is_shown).collect()
    });
    let viewport = Viewport::new(move || instructions.read().len()).with_lines(4);
    Effect::new(move |_| {
        let selected = runner.explorer.selected.read();
        instructions
            .read_untracked()
            .iter()
            .position(|id| selected.path.contains(id))
            .map(|row| viewport.reveal(row))
    });
    let row = move |index: usize| {
        let shown = unsubscribing_memo(move |_| {
            instructions.read().get(index).and_then(|&id| Some((id, picture_of(runner, id)?)))
        });
        view! { <div role="listitem">{unsubscribing(move || shown.get().and_then(|(id, picture)| figure(runner, id, picture)))}</div> }.into_any()
    };
    view! {
        <div class="sheet accesses">
            <p class="hint">"This warp's latest access by each instruction: from lanes 0 to 31 above, to 32-byte sectors or the 32 banks below."</p>
            <VirtualList viewport row attr:role="list" attr:aria-label="Memory accesses" attr:tabindex="0" on:mouseleave=move |_| runner.explorer.hover(None) />
            {move || instructions.read().is_empty().then(|| view! { <p class="empty">"This warp has not read or written memory yet."</p> })}
        </div>
    }
}
