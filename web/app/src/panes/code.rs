//! The current function as CUDA C++.

use std::sync::Arc;

use leptos::{ev::KeyboardEvent, prelude::*, task::spawn_local};
use ptxplore_core::{
    lift::{Code, Line, PieceKind},
    syntax::NodeId,
};

use crate::{
    clipboard,
    editor::EditorHandle,
    files::download,
    jobs::{Job, SLICE_MS},
    layout::Pane,
    model::markup::Markup,
    session::Session,
    state::{Explorer, Focus},
    widgets::{
        activity::Waiting,
        rules::styled_by,
        tabs::Tabs,
        unsubscribe::{unsubscribing, unsubscribing_memo},
        virtual_list::{Viewport, VirtualList},
    },
};

const RULES: &str = include_str!("../../../../public/styles/code.css");

/// A longer line is cut. The initializer of a table may have a million characters.
const LONGEST_LINE: usize = 2000;

#[derive(Clone, Copy)]
struct Listing {
    explorer: Explorer,
    /// `None` while it is being worked out.
    found: Memo<Option<Arc<Option<Arc<Code>>>>>,
    /// The line that was last chosen, or else the first that stands for the selection.
    active: RwSignal<Option<usize>>,
}

impl Listing {
    fn new(explorer: Explorer) -> Self {
        let found = explorer.jobs.memo(move || {
            let id = explorer.function.get()?;
            // Two jobs would otherwise build the flow side by side.
            explorer.queries.read_value().item_flow(explorer.document.read().node(id)?).get()?;
            Some(explorer.jobs.start("Writing C++", SLICE_MS, async move |analysis, slices| {
                slices.run(analysis.code(analysis.node(id)?)).await
            }))
        });
        Self { explorer, found, active: RwSignal::new(None) }
    }

    fn code(self) -> Option<Arc<Code>> {
        Option::clone(&*self.found.get()?)
    }

    fn with_line<T>(self, index: usize, read: impl FnOnce(&Line) -> T) -> Option<T> {
        self.code()?.lines().get(index).map(read)
    }

    fn stands_for(self, index: usize, focus: &Focus) -> bool {
        let holds = |line: &Line| focus.path.iter().any(|id| line.instructions().binary_search(id).is_ok());
        self.with_line(index, holds) == Some(true)
    }

    /// Selects the instruction that ends a line's work, since the others are folded into it.
    fn choose(self, index: usize) {
        self.active.set(Some(index));
        if let Some(last) = self.with_line(index, |line| line.instructions().last().copied()).flatten() {
            self.explorer.select(Some(last), Pane::Details);
        }
    }
}

#[component]
pub fn CodePane() -> impl IntoView {
    let (explorer, editor) = (expect_context::<Explorer>(), expect_context::<EditorHandle>());
    let (listing, config) = (Listing::new(explorer), expect_context::<Session>().config);
    let (active, length) = (listing.active, move || listing.code().map_or(0, |code| code.lines().len()));
    let viewport = Viewport::new(length);
    Effect::new(move |shown: Option<Option<(u32, u32)>>| {
        let (code, selected) = (listing.code(), explorer.selected.read());
        let function =
            explorer.function.get().and_then(|id| Some(explorer.document.read().node(id)?.span().start));
        let Some((code, subject)) = code.zip(function.zip(Some(explorer.opened.get()))) else {
            return shown.flatten();
        };
        let kept = active.get_untracked().filter(|&index| listing.stands_for(index, &selected));
        active.set(kept.or_else(|| selected.path.iter().find_map(|&id| code.lines_of(id).next())));
        let start = (shown.flatten() != Some(subject)).then(|| code.first_function());
        active.get_untracked().or(start).inspect(|&index| viewport.reveal(index));
        Some(subject)
    });
    let on_key = move |event: KeyboardEvent| match viewport.row_after_key(&event.key(), active.get()) {
        Some(next) => {
            event.prevent_default();
            viewport.reveal(next);
            listing.choose(next);
        }
        None if event.key() == "Enter" && active.read().is_some() => {
            editor.go_to(explorer.selected.read().span.start)
        }
        None => {}
    };
    on_cleanup(move || explorer.hover_all(&[]));
    let stand_in = move || {
        let text = match (explorer.function.get(), listing.found.get()) {
            (None, _) => config.advice("No code yet. Paste a kernel", ", or pick an example"),
            (_, None) => return Some(view! { <Waiting /> }.into_any()),
            (_, Some(found)) if found.is_none() => "This function cannot be written as C++.".into(),
            _ => return None,
        };
        Some(view! { <p class="empty">{text}</p> }.into_any())
    };
    view! {
        <section class="pane table lifted" aria-label="Code" node_ref=styled_by(RULES)>
            <div class="pane-bar"><Tabs pane=Pane::Table /><Exports /></div>
            <VirtualList
                viewport
                row=move |index| row(listing, index)
                attr:role="listbox"
                attr:aria-label="CUDA C++"
                attr:tabindex="0"
                attr:aria-activedescendant=move || active.get().map(|index| format!("code-line-{index}"))
                on:keydown=on_key
                on:mouseleave=move |_| explorer.hover_all(&[])
            />
            {stand_in}
        </section>
    }
}

fn row(listing: Listing, index: usize) -> AnyView {
    let explorer = listing.explorer;
    let markup = unsubscribing_memo(move |_| listing.with_line(index, markup).unwrap_or_default());
    let instructions =
        move || listing.with_line(index, |line| line.instructions().to_vec()).unwrap_or_default();
    // A line's own instructions may be folded into others too, which stay dark while it is pointed at.
    let is_linked = move || {
        let group = explorer.hovered_group.read();
        let is_pointed_at =
            !group.is_empty() && listing.with_line(index, |line| line.instructions() == *group) == Some(true);
        is_pointed_at || listing.stands_for(index, &explorer.hovered.read())
    };
    view! {
        <div
            class="row"
            role="option"
            id=format!("code-line-{index}")
            data-number=index + 1
            aria-selected=unsubscribing(move || (listing.active.get() == Some(index)).to_string())
            data-selected=unsubscribing(move || listing.stands_for(index, &explorer.selected.read()).then_some("part"))
            data-dimmed=unsubscribing(move || {
                let is_dimmed = |line: &Line| !line.instructions().is_empty() && line.instructions().iter().all(|&id| explorer.is_dimmed(id));
                explorer.role.read().is_some() && listing.with_line(index, is_dimmed) == Some(true)
            })
            data-linked=unsubscribing(move || is_linked().then_some("exact"))
            on:mouseover=move |_| explorer.hover_all(&instructions())
            on:click=move |_| listing.choose(index)
        >
            <span inner_html=move || markup.read().html().to_owned()></span>
        </div>
    }
    .into_any()
}

fn markup(line: &Line) -> Markup {
    let (mut markup, mut room) = (Markup::default(), LONGEST_LINE);
    markup.text(&"    ".repeat(line.indentation()));
    for piece in line.pieces() {
        let text = piece.text.get(..room).unwrap_or(piece.text);
        match piece.kind {
            PieceKind::Plain => markup.text(text),
            kind => markup.span(&format!("cpp-{kind}"), text),
        }
        room = room.saturating_sub(text.len());
        if room == 0 {
            markup.text(" …");
            break;
        }
    }
    markup
}

/// Hands over the whole module, since only that compiles.
#[component]
fn Exports() -> impl IntoView {
    let session = expect_context::<Session>();
    let (explorer, outcome, job) = (session.explorer, RwSignal::new(""), StoredValue::new(None));
    Effect::watch(
        move || (explorer.edits.track(), explorer.function.track()),
        move |_, _, _| outcome.set(""),
        false,
    );
    let copy = move |text: String| {
        spawn_local(async move {
            let is_copied = clipboard::copy(&text).await;
            outcome.try_set(if is_copied {
                "Copied the module."
            } else {
                "Could not copy. Download it instead."
            });
        });
    };
    let save = move |text: String| download(session, "cu", |out, _| out.write_all(text.as_bytes()));
    let is_empty = move || explorer.function.read().is_none();
    let function = move || explorer.function.get_untracked();
    view! {
        <span class="outcome" role="status">{outcome}</span>
        <button class="export" aria-label="Copy the module as CUDA C++" disabled=is_empty on:click=move |_| job.set_value(function().map(|id| export(explorer, id, copy)))>"Copy"</button>
        <button class="export" aria-label="Download the module as CUDA C++" disabled=is_empty on:click=move |_| job.set_value(function().map(|id| export(explorer, id, save)))>"Download"</button>
    }
}

/// Gives `take` the code of the module around a function.
fn export(explorer: Explorer, function: NodeId, take: impl FnOnce(String) + 'static) -> Job<Option<()>> {
    explorer.jobs.start("Exporting", SLICE_MS, async move |analysis, slices| {
        let module = analysis.module_at(analysis.node(function)?.span().start)?;
        take(slices.run(analysis.module_code(module, |_| true)).await.to_string());
        Some(())
    })
}
