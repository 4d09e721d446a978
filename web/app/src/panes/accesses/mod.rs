//! The memory accesses of the current function, worst first, judged without a run.

mod detail;
mod setting;

use std::sync::Arc;

use leptos::{ev::KeyboardEvent, prelude::*};
use ptxplore_core::{
    accesses::{Accesses, Verdict},
    syntax::{Kind, NodeId},
};

use self::{detail::Detail, setting::SettingLine};
use crate::{
    config::Config,
    editor::EditorHandle,
    layout::Pane,
    model::values::{ItemValues, report::Judgement},
    state::Explorer,
    widgets::{
        activity::Waiting,
        prose::prose,
        rules::styled_by,
        tabs::Tabs,
        unsubscribe::{unsubscribing, unsubscribing_memo},
        values::cost,
        virtual_list::{Viewport, VirtualList},
    },
};

const RULES: &str = include_str!("../../../../../public/styles/accesses.css");

#[derive(Clone, Copy)]
struct AccessList {
    explorer: Explorer,
    /// `None` while they are being worked out.
    values: Memo<Option<Arc<ItemValues>>>,
    /// For each row, the index of its verdict.
    order: Memo<Vec<usize>>,
    /// The row that holds the selection.
    active: Memo<Option<usize>>,
}

impl AccessList {
    fn new(explorer: Explorer) -> Self {
        let values = explorer.jobs.memo(move || {
            Some(ItemValues::of(
                explorer.document.read().node(explorer.function.get()?)?,
                &explorer.queries.read_value(),
            ))
        });
        let accesses = move || values.get()?.accesses.clone();
        let order = Memo::new(move |_| accesses().map(|accesses| accesses.worst_first()).unwrap_or_default());
        let active = Memo::new(move |_| {
            let (accesses, selected) = (accesses()?, explorer.selected.read());
            let own = selected.path.iter().map(|&id| accesses.verdicts_of(id)).find(|own| !own.is_empty())?;
            let wanted =
                own.iter().find(|verdict| selected.path.contains(&verdict.operand)).unwrap_or(&own[0]);
            order.read().iter().position(|&index| accesses.verdicts()[index].operand == wanted.operand)
        });
        Self { explorer, values, order, active }
    }

    fn accesses(self) -> Option<Arc<Accesses>> {
        self.values.get()?.accesses.clone()
    }

    fn with_row<T>(self, row: usize, read: impl FnOnce(&Accesses, &Verdict) -> T) -> Option<T> {
        let accesses = self.accesses()?;
        Some(read(&accesses, accesses.verdicts().get(*self.order.read().get(row)?)?))
    }

    /// What a row stands for: its instruction or, of a copy, one of its two addresses.
    fn node(self, row: usize) -> Option<NodeId> {
        self.with_row(row, |accesses, verdict| match accesses.verdicts_of(verdict.instruction) {
            [_] => verdict.instruction,
            _ => verdict.operand,
        })
    }

    fn select(self, row: usize) {
        self.explorer.select(untrack(|| self.node(row)), Pane::Details);
    }
}

#[component]
pub fn AccessesPane() -> impl IntoView {
    let (explorer, editor) = (expect_context::<Explorer>(), expect_context::<EditorHandle>());
    let (list, config) = (AccessList::new(explorer), expect_context::<Config>());
    let viewport = Viewport::new(move || list.order.read().len()).with_lines(2);
    // A function keeps its start through edits inside it, and not its id.
    let subject = Memo::new(move |_| {
        let start =
            explorer.function.get().and_then(|id| Some(explorer.document.read().node(id)?.span().start));
        (start, explorer.opened.get())
    });
    Effect::new(move |before| {
        let (active, now) = (list.active.get(), subject.get());
        active.or((before != Some(now)).then_some(0)).inspect(|&row| viewport.reveal(row));
        now
    });
    let on_key = move |event: KeyboardEvent| match (
        viewport.row_after_key(&event.key(), list.active.get()),
        list.active.get(),
    ) {
        (Some(next), _) => {
            event.prevent_default();
            list.select(next);
        }
        (None, Some(_)) if event.key() == "Enter" => editor.go_to(explorer.selected.read().span.start),
        _ => {}
    };
    let stand_in = move || {
        let text = match (explorer.function.get(), list.values.get()) {
            (None, _) => config.advice("No code yet. Paste a kernel", ", or pick an example"),
            (_, None) => return Some(view! { <Waiting /> }.into_any()),
            (_, Some(values)) if values.accesses.is_none() => {
                "The function is too large to work out its addresses.".into()
            }
            _ if list.order.read().is_empty() => {
                "This code has no access to global, shared, local or constant memory.".into()
            }
            _ => return None,
        };
        Some(view! { <p class="empty">{text}</p> }.into_any())
    };
    view! {
        <section class="pane table judged" aria-label="Access list" node_ref=styled_by(RULES)>
            <div class="pane-bar">
                <Tabs pane=Pane::Table />
                <a class="export" href=config.url("manual/accesses.html") target="_blank" rel="noopener">"How they are judged ↗"</a>
            </div>
            <SettingLine list />
            <VirtualList
                viewport
                row=move |index| row(list, index)
                attr:role="listbox"
                attr:aria-label="Accesses"
                attr:tabindex="0"
                attr:aria-activedescendant=move || list.active.get().map(|index| format!("access-{index}"))
                on:keydown=on_key
                on:mouseleave=move |_| explorer.hover(None)
            />
            <Detail list />
            {stand_in}
        </section>
    }
}

fn row(list: AccessList, index: usize) -> AnyView {
    let explorer = list.explorer;
    let node = unsubscribing_memo(move |_| list.node(index));
    let shown = unsubscribing_memo(move |_| {
        let document = explorer.document.read();
        list.with_row(index, |accesses, verdict| {
            let line = document.node(verdict.instruction).map(|node| node.position().line);
            (
                line,
                accesses.address(verdict, &document),
                verdict.loop_depth,
                Judgement::of(accesses, verdict, &document),
            )
        })
    });
    let contents = move || {
        let (line, address, depth, judgement) = shown.get()?;
        Some(view! {
            <span class="place"><span class="unseen">"Line "</span>{line}</span>
            {cost(judgement.grade, judgement.cost)}
            <span class="address">{address}</span>
            <span class="depth">{(depth > 0).then(|| format!("loop depth {depth}"))}</span>
            <span class="kind">{judgement.kind}</span>
            <span class="cause">{prose(&judgement.cause)}</span>
        })
    };
    let linked = unsubscribing(move || {
        let (hovered, node) = (explorer.hovered.read(), node.get()?);
        let of_copy = || {
            let document = explorer.document.read_untracked();
            let copy = document.node(node)?.parent().filter(|parent| parent.kind() == Kind::Instruction)?;
            hovered.mark(copy.id()).map(|_| "part")
        };
        hovered.mark(node).or_else(of_copy)
    });
    view! {
        <div
            class="row"
            role="option"
            id=format!("access-{index}")
            aria-posinset=index + 1
            aria-setsize=unsubscribing(move || list.order.read().len())
            aria-selected=unsubscribing(move || (list.active.get() == Some(index)).to_string())
            data-linked=linked
            data-dimmed=unsubscribing(move || node.get().is_some_and(|id| explorer.is_dimmed(id)))
            on:mouseover=move |_| explorer.hover(node.get())
            on:click=move |_| list.select(index)
        >
            {contents}
        </div>
    }
    .into_any()
}
