//! The instruction table pane.

use leptos::{ev::KeyboardEvent, html, prelude::*};
use ptxplore_core::syntax::{Kind, Node, NodeId, ast::Instruction};
use ptxplore_web::words::grouped;

use super::source::EditorHandle;
use crate::{
    files::download,
    later::later,
    layout::{Pane, View},
    model::{
        lines::{band, chain},
        markup::Markup,
        table::{self, Column, Sort},
    },
    session::Session,
    state::Explorer,
    widgets::{
        code::{fill, node_under},
        picker::ScopePicker,
        popup::Popup,
        tabs::Tabs,
        transient::{transient, transient_memo},
        virtual_list::{Viewport, VirtualList},
    },
};

const FILTER_HELP: &str = "Every word must match. Write -word to exclude, or column:word to look in one column, as in opcode:ld. is:traced keeps what Trace marks.";

#[derive(Clone, Copy)]
struct Table {
    explorer: Explorer,
    filter: RwSignal<String>,
    sort: RwSignal<Sort>,
    /// Those that the user wants, and those of them that have anything to show.
    wanted: RwSignal<Vec<Column>>,
    columns: Memo<Vec<Column>>,
    rows: Memo<Vec<NodeId>>,
    viewport: Viewport,
    /// The row that holds the selection.
    active: Memo<Option<usize>>,
}

impl Table {
    fn new(explorer: Explorer) -> Self {
        let (filter, sort) = (RwSignal::new(String::new()), RwSignal::new(Sort::SOURCE_ORDER));
        let rows = Memo::new(move |_| {
            let document = explorer.document.read();
            let scope = explorer.scope.get().and_then(|scope| scope.span(&document));
            let mut rows = table::rows(
                &document,
                &explorer.knowledge.read_value(),
                scope,
                &filter.read(),
                sort.get(),
                |id| explorer.is_traced(id),
            );
            if let Some((_, picked)) = explorer.picked.read().as_ref() {
                rows.retain(|id| picked.binary_search(id).is_ok());
            }
            rows
        });
        let wanted = RwSignal::new(first_columns());
        let active = Memo::new(move |_| {
            let document = explorer.document.read();
            let mut path = explorer.selected.read().node().and_then(|id| document.node(id))?.ancestors();
            let instruction = path.find(|node| node.kind() == Kind::Instruction)?.id();
            rows.read().iter().position(|&id| id == instruction)
        });
        Self {
            explorer,
            filter,
            sort,
            wanted,
            columns: Memo::new(move |_| {
                wanted
                    .get()
                    .into_iter()
                    .filter(|column| column.applies(&explorer.knowledge.read_value()))
                    .collect()
            }),
            rows,
            viewport: Viewport::new(move || rows.read().len()).with_heading(),
            active,
        }
    }

    /// The style that gives the columns their widths.
    fn widths(self) -> Memo<String> {
        let explorer = self.explorer;
        // Each edit would draw another sample of a long table, and its columns would jump about.
        let rough_length = Memo::new(move |before: Option<&usize>| {
            let length = self.rows.read().len();
            before.copied().filter(|before| before.abs_diff(length) <= before / 10).unwrap_or(length)
        });
        let occasion = Memo::new(move |_| {
            let line_digits = explorer.document.read().line_count().checked_ilog10();
            (self.filter.get(), explorer.scope.get(), explorer.opened.get(), line_digits)
        });
        Memo::new(move |_| {
            occasion.track();
            if rough_length.get() <= table::WIDTH_SAMPLE {
                explorer.document.track();
                self.rows.track();
            }
            let (document, knowledge) = (explorer.document.read_untracked(), explorer.knowledge.read_value());
            let (rows, mut columns) = (self.rows.read_untracked(), self.columns.get());
            // The last column is never cut: the list scrolls sideways instead.
            columns.pop();
            let width =
                |column: Column| format!("calc({}ch + 11px) ", column.width(&document, &knowledge, &rows));
            format!("--cells: {}max-content", columns.into_iter().map(width).collect::<String>())
        })
    }

    /// The row of the selection or else, for a label or function, the first row from there on.
    fn row_near_selection(self) -> Option<usize> {
        self.active.get_untracked().or_else(|| {
            let (selected, rows) =
                (self.explorer.selected.read_untracked().node()?, self.rows.read_untracked());
            let is_in_order = self.sort.get_untracked() == Sort::SOURCE_ORDER;
            is_in_order.then(|| rows.partition_point(|&id| id < selected).min(rows.len().saturating_sub(1)))
        })
    }

    /// The next or previous part of the selected row, with the whole instruction before the first.
    fn part_beside_selection(self, step: isize) -> Option<NodeId> {
        let (document, selected) =
            (self.explorer.document.read_untracked(), self.explorer.selected.read_untracked());
        let instruction = document.node(*self.rows.read_untracked().get(self.active.get_untracked()?)?)?;
        let parts: Vec<_> =
            std::iter::once(instruction).chain(instruction.children()).map(Node::id).collect();
        let here = parts.iter().rposition(|part| selected.path.contains(part))?;
        parts.get(here.checked_add_signed(step)?).copied()
    }

    /// Acts on a key, and tells whether it meant anything.
    fn press(self, key: &str, editor: EditorHandle) -> bool {
        let active = self.active.get_untracked();
        let target = match key {
            "ArrowRight" => self.part_beside_selection(1),
            "ArrowLeft" => self.part_beside_selection(-1),
            "Enter" if active.is_some() => {
                editor.go_to(self.explorer.selected.read_untracked().span.start);
                return true;
            }
            _ => self.viewport.row_after_key(key, active).and_then(|row| {
                self.viewport.reveal(row);
                self.rows.read_untracked().get(row).copied()
            }),
        };
        target.inspect(|&id| self.explorer.select(Some(id), Pane::Table)).is_some()
    }
}

/// On a phone, two columns give way so that the operands are in view.
fn first_columns() -> Vec<Column> {
    let is_phone =
        window().match_media("(max-width: 600px)").ok().flatten().is_some_and(|query| query.matches());
    Column::ALL
        .into_iter()
        .filter(|column| !is_phone || !matches!(column, Column::Function | Column::Depth))
        .collect()
}

#[component]
pub fn TablePane() -> impl IntoView {
    let (explorer, editor) = (expect_context::<Explorer>(), expect_context::<EditorHandle>());
    let table = Table::new(explorer);
    Effect::new(move || {
        explorer.opened.track();
        table.filter.set(String::new());
    });
    let query = Memo::new(move |_| {
        (table.filter.get(), table.sort.get(), explorer.scope.get().map(|_| table.rows.read().len()))
    });
    Effect::new(move || {
        query.track();
        explorer.picked.track();
        explorer.opened.track();
        table.viewport.reveal(0);
    });
    Effect::new(move || {
        if explorer
            .selected_in
            .get()
            .is_some_and(|pane| pane != Pane::Table || !untrack(|| explorer.layout.is_chosen(View::Table)))
        {
            table.row_near_selection().into_iter().for_each(|row| table.viewport.reveal(row));
        }
    });
    let on_key = move |event: KeyboardEvent| {
        let is_on_grid = event.target() == event.current_target();
        if is_on_grid && !event.alt_key() && table.press(&event.key(), editor) {
            event.prevent_default();
        }
    };
    let total = Memo::new(move |_| {
        explorer.document.read().modules().map(|module| module.instruction_count()).sum::<usize>()
    });
    let widths = table.widths();
    let why_empty = move || match (table.rows.read().len(), total.get()) {
        (0, 0) => Some("No instructions yet. Paste a kernel, or pick an example."),
        (0, _) => Some("No instruction matches. Shorten the filter, or choose all functions."),
        _ => None,
    };
    view! {
        <section class="pane table" aria-label="Table" hidden=move || !explorer.layout.is_chosen(View::Table) prop:style=widths>
            <TableBar table total />
            {move || explorer.picked.read().as_ref().map(|(figure, _)| view! {
                <p class="limit">
                    {format!("From the summary: {figure}")}
                    <button on:click=move |_| explorer.picked.set(None)>"Show all"</button>
                </p>
            })}
            <VirtualList
                viewport=table.viewport
                heading=move || heading(table)
                row=move |index| table_row(table, index)
                attr:role="grid"
                attr:aria-label="Instructions"
                attr:tabindex="0"
                attr:aria-rowcount=move || table.rows.read().len() + 1
                attr:aria-activedescendant=move || table.active.get().map(|index| format!("table-row-{index}"))
                on:keydown=on_key
                on:mouseleave=move |_| explorer.hover(None)
            />
            {move || why_empty().map(|text| view! { <p class="empty">{text}</p> })}
        </section>
    }
}

later!(export, csv_export: fn(Session, Table) = |session, Table { explorer, rows, .. }| {
    download(session, "csv", |out, document| {
        untrack(|| table::write_csv(out, document, &explorer.knowledge.read_value(), &rows.read()))
    });
});

#[component]
fn TableBar(table: Table, total: Memo<usize>) -> impl IntoView {
    let (explorer, session) = (table.explorer, expect_context::<Session>());
    let export = move |_| explorer.once_arrived(csv_export(), move |export| export(session, table));
    view! {
        <div class="pane-bar">
            <Tabs pane=Pane::Table />
            <input type="search" placeholder="Filter" aria-label="Filter instructions" title=FILTER_HELP spellcheck="false" bind:value=table.filter />
            <ScopePicker
                name="Filter by function"
                nothing="All functions"
                offers_nothing=true
                value=explorer.scope
                on_pick=move |scope| explorer.scope.set(scope)
            />
            <span class="count">{move || format!("{} of {}", grouped(table.rows.read().len()), grouped(total.get()))}</span>
            <ColumnMenu columns=table.wanted />
            <button class="export" aria-label="Export the table as CSV" on:click=export>"CSV"</button>
        </div>
    }
}

#[component]
fn ColumnMenu(columns: RwSignal<Vec<Column>>) -> impl IntoView {
    let choice = move |column: Column| {
        let toggle = move |_| {
            columns.set(
                Column::ALL
                    .into_iter()
                    .filter(|&other| columns.read().contains(&other) != (other == column))
                    .collect(),
            )
        };
        view! {
            <label class="check">
                <input type="checkbox" prop:checked=move || columns.read().contains(&column) on:change=toggle />
                {column.name()}
            </label>
        }
    };
    view! { <Popup label="Columns">{Column::ALL.map(choice)}</Popup> }
}

fn heading(Table { sort, columns, .. }: Table) -> impl IntoView {
    let cell = move |column: Column| {
        let order = move || {
            (sort.get().column == column)
                .then(|| if sort.get().is_descending { "descending" } else { "ascending" })
        };
        view! {
            <div role="columnheader" data-column=column.name() aria-sort=order>
                <button title=column.meaning() on:click=move |_| sort.set(sort.get().toggled(column))>{column.name()}</button>
            </div>
        }
    };
    view! { <div class="row heading" role="row" aria-rowindex="1">{move || columns.get().into_iter().map(cell).collect_view()}</div> }
}

fn table_row(table: Table, index: usize) -> AnyView {
    let explorer = table.explorer;
    let id = transient_memo(move |_| table.rows.read().get(index).copied());
    let cells = transient_memo(move |before: Option<&Markup>| {
        let (document, knowledge, mut cells) =
            (explorer.document.read(), explorer.knowledge.read_value(), Markup::default());
        if let Some(instruction) = id.get().and_then(|id| Instruction::cast(document.node(id)?)) {
            let is_analysed = explorer.analyses.is_at_hand(instruction.node());
            // Waiting a moment is better than drawing the row twice.
            if let Some(before) = before.filter(|_| !is_analysed) {
                return before.clone();
            }
            for column in table.columns.read().iter() {
                let shown = (is_analysed || !column.needs_flow()).then_some(instruction);
                column.write_cell(shown, &knowledge, &mut cells);
            }
        }
        cells
    });
    let element = NodeRef::<html::Div>::new();
    fill(explorer, Signal::derive(move || element.get().map(Into::into)), cells, Signal::stored(None));
    let aimed_at = move |event| node_under(&event, cells).or_else(|| id.get());
    let source_band = transient_memo(move |before: Option<&Option<u64>>| {
        let document = explorer.document.read();
        let instruction = document.node(id.get()?)?;
        if !explorer.analyses.is_at_hand(instruction) {
            return *before?;
        }
        chain(instruction, &explorer.knowledge.read_value()).pop().map(band)
    });
    let linked = transient(move || {
        let (hovered, id) = (explorer.hovered.read(), id.get()?);
        let is_inside = || {
            explorer.document.read_untracked().node(id).is_some_and(|node| hovered.span.covers(node.span()))
        };
        let is_in_group = explorer.hovered_group.read().binary_search(&id).is_ok();
        hovered.mark(id).or(is_in_group.then_some("exact")).or_else(|| is_inside().then_some("inside"))
    });
    view! {
        <div
            class="row"
            role="row"
            id=format!("table-row-{index}")
            aria-rowindex=index + 2
            aria-selected=transient(move || (table.active.get() == Some(index)).to_string())
            data-linked=linked
            data-band=source_band
            data-current=transient(move || id.get().is_some_and(|id| explorer.running.is_current(id)))
            data-traced=transient(move || id.get().is_some_and(|id| explorer.is_traced(id)))
            node_ref=element
            on:mouseover=move |event| explorer.hover(aimed_at(event))
            on:click=move |event| explorer.select(aimed_at(event), Pane::Table)
        ></div>
    }
    .into_any()
}
