//! The anatomy of the current function: its roles, main loop, memory and barriers.

mod barriers;
mod memory;
mod roles;

use std::sync::Arc;

use leptos::prelude::*;
use ptxplore_core::{
    anatomy::{Anatomy, MAX_ANATOMY_INSTRUCTIONS, MainLoop, Party, Unknown, Warps},
    syntax::NodeId,
};
use ptxplore_web::words::grouped;

use crate::{
    config::Config,
    layout::Pane,
    model::values::anatomy_of,
    state::Explorer,
    widgets::{activity::Waiting, prose::prose, rules::styled_by, tabs::Tabs},
};

const RULES: &str = include_str!("../../../../../public/styles/anatomy.css");

/// The colours that roles take in turn.
const HUES: usize = 6;

#[derive(Clone)]
struct Sheet {
    explorer: Explorer,
    anatomy: Arc<Anatomy>,
}

impl Sheet {
    /// That of the role which has all of some warps.
    fn hue(&self, warps: Warps) -> Option<usize> {
        let roles = &self.anatomy.roles;
        roles
            .iter()
            .position(|role| role.warps.covers(warps))
            .filter(|_| roles.len() > 1)
            .map(|index| index % HUES)
    }

    /// A button that lights some instructions, and goes from one of them to the next.
    fn link(&self, class: &'static str, nodes: &[NodeId], warps: Warps, contents: AnyView) -> AnyView {
        let (explorer, first, mut nodes) = (self.explorer, nodes.first().copied(), nodes.to_vec());
        nodes.sort_unstable();
        let nodes = StoredValue::new(nodes);
        let position =
            move |path: &[NodeId]| path.iter().find_map(|id| nodes.read_value().binary_search(id).ok());
        let go = move |_| {
            let next = position(&explorer.selected.read().path)
                .and_then(|index| nodes.read_value().get(index + 1).copied());
            next.or(first).into_iter().for_each(|id| explorer.select(Some(id), Pane::Details));
        };
        let light = move || explorer.hover_all(&nodes.read_value());
        view! {
            <button
                class=class
                data-hue=self.hue(warps).filter(|_| !warps.is_empty())
                data-linked=move || position(&explorer.hovered.read().path).map(|_| "part")
                data-selected=move || position(&explorer.selected.read().path).map(|_| "part")
                data-dimmed=move || !warps.is_empty() && explorer.role.read().as_ref().is_some_and(|role| !Warps::from_iter(role.warps.iter().copied()).meets(warps))
                on:mouseenter=move |_| light()
                on:focus=move |_| light()
                on:mouseleave=move |_| explorer.hover_all(&[])
                on:blur=move |_| explorer.hover_all(&[])
                on:click=go
            >
                {contents}
            </button>
        }
        .into_any()
    }

    fn party(&self, party: &Party) -> AnyView {
        let who = if party.warps.iter().count() as u32 == self.anatomy.threads.div_ceil(32) {
            "all".into()
        } else {
            party.warps.to_string()
        };
        self.link(
            "party",
            &party.instructions.nodes,
            party.warps,
            view! { <b>{who}</b>" "{party.activity.name()} }.into_any(),
        )
    }

    fn parties<'a>(&self, parties: impl IntoIterator<Item = &'a Party>) -> AnyView {
        view! { <span class="parties">{parties.into_iter().map(|it| self.party(it)).collect_view()}</span> }
            .into_any()
    }

    fn main_loop(&self, found: &MainLoop) -> AnyView {
        let [first, last] = found.lines;
        let turns = found.trips.clone().map_or_else(
            || "Turns not known".into_any(),
            |trips| view! { <code>{trips}</code>" turns" }.into_any(),
        );
        view! {
            <li>
                {self.link("party", &found.nodes, found.warps, view! { <b>{self.anatomy.name_warps(found.warps)}</b>{format!(" lines {first}–{last}")} }.into_any())}
                <span>{turns}", each with "{found.figures(|count| grouped(count as usize))}</span>
            </li>
        }
        .into_any()
    }

    fn unknown(&self, unknown: &Unknown) -> AnyView {
        let line = format!("line {}", unknown.instructions.lines[0]);
        view! { <li>{prose(&unknown.text)}" "{self.link("party", &unknown.instructions.nodes, Warps::default(), line.into_any())}</li> }.into_any()
    }

    fn view(&self) -> AnyView {
        let Anatomy { headline, loops, unknown, shared, tensor, barriers, .. } = &*self.anatomy;
        let list = |items: Vec<AnyView>| view! { <ul>{items}</ul> }.into_any();
        let parts = [
            Some(("Roles", self.roles())),
            (!loops.is_empty())
                .then(|| ("Main loop", list(loops.iter().map(|it| self.main_loop(it)).collect()))),
            (!shared.is_empty()).then(|| ("Shared memory", self.memory(shared, ["B"; 2]))),
            (!tensor.is_empty()).then(|| ("Tensor memory", self.memory(tensor, ["column", "columns"]))),
            (!barriers.is_empty()).then(|| ("Barriers", self.barriers())),
            (!unknown.is_empty())
                .then(|| ("Not known", list(unknown.iter().map(|it| self.unknown(it)).collect()))),
        ];
        let lacking = [
            (loops.is_empty(), "no main loop"),
            (shared.is_empty() && unknown.is_empty(), "no shared memory"),
            (barriers.is_empty() && unknown.is_empty(), "no barrier"),
        ];
        let lacking: Vec<_> = lacking.into_iter().filter(|it| it.0).map(|it| it.1).collect();
        view! {
            <p class="headline">{headline.clone()}</p>
            {parts.into_iter().flatten().map(|(title, contents)| view! { <section aria-label=title><h3>{title}</h3><div>{contents}</div></section> }).collect_view()}
            {(!lacking.is_empty()).then(|| view! { <p class="note">{format!("It has {}.", lacking.join(", "))}</p> })}
        }
        .into_any()
    }
}

#[component]
pub fn AnatomyPane() -> impl IntoView {
    let (explorer, config, pane) =
        (expect_context::<Explorer>(), expect_context::<Config>(), styled_by(RULES));
    on_cleanup(move || explorer.hover_all(&[]));
    let found = explorer.jobs.memo(move || {
        Some(anatomy_of(
            explorer.document.read().node(explorer.function.get()?)?,
            &explorer.queries.read_value(),
        ))
    });
    // An example that opens here starts at its main loop.
    Effect::new(move || {
        let first = found.get().and_then(|it| Option::as_ref(&*it)?.loops.first()?.nodes.first().copied());
        if first.is_some() && std::mem::take(&mut *explorer.layout.seeks_main_loop.write_value()) {
            untrack(|| explorer.select(first, Pane::Details));
        }
    });
    let contents = move || {
        match (explorer.function.get(), found.get().as_deref()) {
        (None, _) => view! { <p class="empty">{config.advice("No code yet. Paste a kernel", ", or pick an example")}</p> }.into_any(),
        (_, None) => view! { <Waiting /> }.into_any(),
        (_, Some(None)) => view! { <p class="empty">{format!("The function is too large. An anatomy takes up to {} instructions.", grouped(MAX_ANATOMY_INSTRUCTIONS))}</p> }.into_any(),
        (_, Some(Some(anatomy))) => Sheet { explorer, anatomy: anatomy.clone() }.view(),
    }
    };
    view! {
        <section class="pane table anatomy" aria-label="Anatomy" node_ref=pane>
            <div class="pane-bar">
                <Tabs pane=Pane::Table />
                <a class="export" href=config.url("manual/anatomy.html") target="_blank" rel="noopener">"How to read it ↗"</a>
            </div>
            <div class="parts" tabindex="0" role="group" aria-label="Parts of the kernel">{contents}</div>
        </section>
    }
}
