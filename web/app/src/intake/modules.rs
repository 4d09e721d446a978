//! The modules of a binary, to search and choose from.

use std::ops::ControlFlow;

use leptos::{ev::KeyboardEvent, html, prelude::*, task::spawn_local};
use ptxplore_core::intake::binary::Query;
use ptxplore_web::words::{grouped, grouped_count};

use super::{Modal, library::OpenBinary};
use crate::{
    editor::next_turn,
    jobs::SLICE_MS,
    session::{Session, Target},
    widgets::{
        unsubscribe::unsubscribing,
        virtual_list::{Viewport, VirtualList},
    },
};

/// All modules are offered at once up to so many bytes.
const MOST_OPENED_TOGETHER: usize = 32 << 20;

/// The kernels that a module's row names.
const MOST_NAMED: usize = 6;

/// A module, or one of its kernels.
type Match = (usize, Option<usize>);

#[component]
pub(super) fn ModuleList(library: OpenBinary, target: Target) -> impl IntoView {
    let (session, dialog) = (expect_context::<Session>(), NodeRef::<html::Dialog>::new());
    let (label, count) = (format!("Modules of {}", library.name), library.modules.len());
    let is_small = library.modules.iter().map(|image| image.size).sum::<usize>() <= MOST_OPENED_TOGETHER;
    let (kernels, library) = (RwSignal::from(library.kernels.clone()), StoredValue::new(library));
    let (query, active) = (RwSignal::new(String::new()), RwSignal::new(0));
    spawn_local(read_kernels(library));
    let found = Memo::new(move |_| matches(&library.read_value(), &Query::new(&query.read())));
    let viewport = Viewport::new(move || found.read().len());
    Effect::new(move || viewport.reveal(active.get()));
    let kernel =
        move |(module, kernel): Match| Some(kernels.read().get(module)?.as_ref().ok()?[kernel?].clone());
    let open = move |chosen: Option<Match>| {
        library.get_value().choose(session, chosen.map(|it| it.0), untrack(|| kernel(chosen?)), target);
        dialog.get_untracked().inspect(|dialog| dialog.close());
    };
    let pick =
        move |row: usize| _ = found.read_untracked().get(row).copied().map(|chosen| open(Some(chosen)));
    let on_key = move |event: KeyboardEvent| {
        match (event.key().as_str(), viewport.row_after_key(&event.key(), Some(active.get()))) {
            ("Enter", _) => pick(active.get()),
            ("Home" | "End", _) | (_, None) => return,
            (_, Some(next)) => active.set(next),
        }
        event.prevent_default();
    };
    let readable = move |name: &str| session.explorer.queries.read_value().readable(name);
    let names = move |(module, only): Match| match (kernel((module, only)), kernels.read().get(module)) {
        (Some(name), _) => readable(&name).full,
        (_, None) => "…".into(),
        (_, Some(Err(reason))) => reason.clone(),
        (_, Some(Ok(all))) => {
            let mut names: Vec<_> =
                all.iter().take(8 * MOST_NAMED).map(|name| readable(name).short).collect();
            names.sort_unstable();
            names.dedup();
            let colon = if names.is_empty() { "" } else { ": " };
            format!(
                "{}{colon}{}",
                grouped_count(all.len(), "kernel"),
                names[..names.len().min(MOST_NAMED)].join(", ")
            )
        }
    };
    let row = move |row: usize| {
        let contents = unsubscribing(move || {
            let chosen = *found.read().get(row)?;
            let (image, names) = (library.read_value().modules[chosen.0].clone(), names(chosen));
            let member = image.member.rsplit('/').next().unwrap_or_default().to_owned();
            Some(view! {
                <span class="number">{chosen.0 + 1}</span>" "
                <span class="target">{image.target.clone()}</span>" "
                <span class="name" title=names.clone()>{names.clone()}</span>" "
                <span class="member" title=image.member.to_string()>{member}</span>" "
                <span class="size">{format!("{} KB", grouped(image.size.div_ceil(1000)))}</span>
            })
        });
        view! {
            <div class="row" role="option" id=format!("module-{row}") aria-selected=unsubscribing(move || (active.get() == row).to_string()) on:click=move |_| pick(row)>{contents}</div>
        }
        .into_any()
    };
    let status = move || {
        let read = kernels.read();
        let total = grouped_count(read.iter().flatten().map(Vec::len).sum(), "kernel");
        match (read.len() < count, found.read().is_empty()) {
            (true, _) => {
                format!("Reading the kernels' names: {} of {}…", read.len(), grouped_count(count, "module"))
            }
            (false, true) => "Nothing matches.".into(),
            (false, false) => format!("{}, {total}", grouped_count(count, "module")),
        }
    };
    view! {
        <Modal label dialog>
            <input
                type="text"
                role="combobox"
                autofocus
                spellcheck="false"
                placeholder="Find a kernel or a target"
                aria-label="Find a kernel or a target"
                aria-expanded="true"
                aria-controls="modules"
                aria-activedescendant=move || (!found.read().is_empty()).then(|| format!("module-{}", active.get()))
                on:input=move |event| {
                    query.set(event_target_value(&event));
                    active.set(0);
                }
                on:keydown=on_key
            />
            <VirtualList viewport row attr:id="modules" attr:role="listbox" attr:tabindex="-1" attr:aria-label="Modules" />
            <div class="foot">
                <span role="status">{status}</span>
                {is_small.then(|| view! { <button class="action" on:click=move |_| open(None)>"Open all"</button> })}
            </div>
        </Modal>
    }
}

/// The modules that match by their target and member alone, and the kernels of the others that match.
fn matches(library: &OpenBinary, query: &Query) -> Vec<Match> {
    let mut found = Vec::new();
    for (module, image) in library.modules.iter().enumerate() {
        let rest = query.beyond(image.target.as_deref(), &image.member);
        if rest.is_empty() {
            found.push((module, None));
        } else if let Some(Ok(names)) = library.kernels.read().get(module) {
            let kernels = (0..names.len()).filter(|&kernel| rest.matches(&names[kernel]));
            found.extend(kernels.map(|kernel| (module, Some(kernel))));
        }
    }
    found
}

/// Goes on from where it last stopped, for as long as the list is shown.
async fn read_kernels(shown: StoredValue<OpenBinary>) {
    let Some(OpenBinary { modules, kernels, .. }) = shown.try_get_value() else { return };
    let (done, mut since) = (kernels.read_untracked().len(), js_sys::Date::now());
    for image in &modules[done..] {
        let mut task = image.kernels();
        let names = loop {
            if js_sys::Date::now() - since > SLICE_MS {
                next_turn().await;
                since = js_sys::Date::now();
            }
            match task.advance() {
                _ if shown.is_disposed() => return,
                ControlFlow::Break(names) => break names,
                ControlFlow::Continue(rest) => task = rest,
            }
        };
        kernels.write().push(names.map_err(|error| error.to_string()));
    }
}
