//! The way round a large graph: its main loop, and which loops and roles are folded.

use std::sync::Arc;

use leptos::prelude::*;
use ptxplore_core::{anatomy::Anatomy, syntax::NodeId};

use crate::{
    model::{folds::Fold, graph::Drawing},
    state::Explorer,
    widgets::camera::Camera,
};

/// Each block looks through the folds, so they are not all folded at once in a function with more loops.
const MOST_FOLDED_LOOPS: usize = 256;

#[derive(Clone, Copy)]
pub struct Folding {
    explorer: Explorer,
    /// What the user has folded, in the function of this id. An edit there renumbers its loops, and ends the id.
    chosen: RwSignal<Option<(NodeId, Vec<Fold>)>>,
    pub folds: Memo<Vec<Fold>>,
}

impl Folding {
    pub fn new(explorer: Explorer, anatomy: Memo<Option<Arc<Option<Arc<Anatomy>>>>>) -> Self {
        let chosen = RwSignal::new(None::<(NodeId, Vec<Fold>)>);
        Effect::watch(move || explorer.opened.track(), move |_, _, _| chosen.set(None), false);
        let folds = Memo::new(move |_| {
            let own =
                chosen.get().filter(|(id, _)| explorer.function.get() == Some(*id)).map(|(_, folds)| folds);
            own.or_else(|| Some(Fold::at_first(Option::as_ref(&*anatomy.get()?)?))).unwrap_or_default()
        });
        Self { explorer, chosen, folds }
    }

    fn change(self, change: impl FnOnce(&mut Vec<Fold>)) {
        let mut folds = self.folds.get_untracked();
        change(&mut folds);
        self.chosen.set(self.explorer.function.get_untracked().map(|id| (id, folds)));
    }

    pub fn toggle(self, fold: Fold) {
        self.change(|folds| {
            if folds.extract_if(.., |it| *it == fold).count() == 0 {
                folds.push(fold);
            }
        });
    }
}

pub fn landmarks(folding: Folding, drawing: Memo<Option<Arc<Drawing>>>, camera: Camera) -> impl IntoView {
    // The buttons stay while the graph is laid out again, and so keep the focus.
    let known = Memo::new(move |before: Option<&Option<(Vec<String>, bool, usize)>>| {
        let Some(drawing) = drawing.get() else { return before?.clone() };
        let anatomy = drawing.anatomy.as_ref()?;
        let roles = anatomy
            .roles
            .iter()
            .filter(|_| anatomy.roles.len() > 1)
            .map(|role| anatomy.name_warps(role.warps));
        Some((roles.collect(), !anatomy.loops.is_empty(), drawing.flow.loops().len()))
    });
    let go_to_main_loop = move |_| {
        let header = |it: &Drawing| {
            Some(it.layout.blocks[it.flow.loops()[it.anatomy.as_ref()?.loops.first()?.index].header])
        };
        drawing.get().and_then(|it| header(&it)).into_iter().for_each(|place| camera.reveal(place));
    };
    let is_loop = |fold: &Fold| matches!(fold, Fold::Loop(_));
    let has_folded_loop = move || folding.folds.read().iter().any(is_loop);
    move || {
        let (roles, has_main_loop, loops) =
            known.get().filter(|(roles, _, loops)| !roles.is_empty() || *loops > 0)?;
        let role = |(index, name): (usize, String)| {
            let is_open = move || !folding.folds.read().contains(&Fold::Role(index));
            view! { <button aria-expanded=move || is_open().to_string() on:click=move |_| folding.toggle(Fold::Role(index))><span aria-hidden="true">{move || if is_open() { "▾ " } else { "▸ " }}</span>{name}</button> }
        };
        let toggle_loops = move |_| {
            folding.change(|folds| {
                if folds.extract_if(.., |it| is_loop(it)).count() == 0 {
                    folds.extend((0..loops).map(Fold::Loop));
                }
            })
        };
        Some(view! {
            <div class="landmarks" role="group" aria-label="Landmarks">
                {has_main_loop.then(|| view! { <button on:click=go_to_main_loop>"Main loop"</button> })}
                {(1..=MOST_FOLDED_LOOPS).contains(&loops).then(|| view! { <button on:click=toggle_loops>{move || if has_folded_loop() { "Unfold loops" } else { "Fold loops" }}</button> })}
                {roles.into_iter().enumerate().map(role).collect_view()}
            </div>
        })
    }
}
