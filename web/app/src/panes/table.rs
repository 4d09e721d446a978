//! The instruction table pane.

use std::sync::Arc;

use leptos::{ev::KeyboardEvent, html, prelude::*};
use ptxplore_core::syntax::{Kind, Node, NodeId, ast::Instruction};
use ptxplore_web::{anchor::Anchor, words::grouped};

use crate::{
    editor::EditorHandle,
    files::download,
    jobs::{Job, SLICE_MS},
    layout::{Pane, View},
    lazy::lazy,
    model::{
        lines::{band, chain},
        markup::Markup,
        table::{self, Column, Query, Sort},
    },
    session::Session,
    state::{Explorer, Scope},
    widgets::{
        activity::Waiting,
        code::{fill, node_under},
        column_grip::column_grip,
        lazy::lazy_view_of,
        picker::ScopePicker,
        popup::Popup,
        tabs::Tabs,
        unsubscribe::{unsubscribing, unsubscribing_memo},
        virtual_list::{Viewport, VirtualList, Visible},
    },
};

const FILTER_HELP: &str = "Every word must match. Write -word to exclude, or column:word to look in one column, as in opcode:ld. is:product keeps matrix products, and is:traced what Trace marks.";

#[derive(Clone, Copy)]
struct Table {
    explorer: Explorer,
    sort: RwSignal<Sort>,
    /// Those that the user wants, and those of them that have anything to show.
    wanted: RwSignal<Vec<Column>>,
    columns: Memo<Vec<Column>>,
    /// By column: the pixels that the user has given it.
    resized: RwSignal<[Option<f64>; Column::ALL.len()]>,
    /// `None` while they are being found.
    found: Memo<Option<Arc<Vec<NodeId>>>>,
    rows: Signal<Arc<Vec<NodeId>>>,
    viewport: Viewport,
    /// The row that holds the selection.
    active: Memo<Option<usize>>,
}

impl Table {
    fn new(explorer: Explorer) -> Self {
        let sort = RwSignal::new(Sort::SOURCE_ORDER);
        let found = explorer.jobs.memo(move || {
            let scope = explorer.scope.get().and_then(|scope| scope.span(&explorer.document.read()));
            let picked = explorer.picked.get().map(|(_, instructions)| instructions);
            let traced =
                || explorer.trace_start.get().map_or(Some(Arc::default()), |_| explorer.traced.get());
            Some(
                Query::new(explorer.queries, (&explorer.filter.read(), sort.get()), scope, picked, traced)?
                    .start(),
            )
        });
        let rows = Signal::derive(move || found.get().unwrap_or_default());
        let wanted = RwSignal::new(first_columns());
        let active = Memo::new(move |_| {
            let document = explorer.document.read();
            let mut path = explorer.selected.read().node().and_then(|id| document.node(id))?.ancestors();
            let instruction = path.find(|node| node.kind() == Kind::Instruction)?.id();
            let rows = rows.read();
            rows.binary_search(&instruction).ok().or_else(|| rows.iter().position(|&id| id == instruction))
        });
        Self {
            explorer,
            sort,
            wanted,
            resized: RwSignal::default(),
            columns: Memo::new(move |_| {
                wanted
                    .get()
                    .into_iter()
                    .filter(|column| column.applies(&explorer.queries.read_value()))
                    .collect()
            }),
            found,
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
            (explorer.filter.get(), explorer.scope.get(), explorer.opened.get(), line_digits)
        });
        let fitting = Memo::new(move |_| {
            occasion.track();
            if rough_length.get() <= table::WIDTH_SAMPLE {
                explorer.document.track();
                self.found.track();
            }
            let (document, queries) = (explorer.document.read_untracked(), explorer.queries.read_value());
            let (rows, mut columns) = (self.rows.read_untracked(), self.columns.get());
            // The last column is never cut: the list scrolls sideways instead.
            columns.pop();
            columns
                .into_iter()
                .map(|column| (column, column.width(&document, &queries, &rows)))
                .collect::<Vec<_>>()
        });
        Memo::new(move |_| {
            let width = |(column, characters): (Column, usize)| {
                self.resized.read()[column as usize].map_or_else(
                    || format!("calc({characters}ch + 11px) "),
                    |pixels| format!("{}px ", pixels as u32),
                )
            };
            format!("--cells: {}max-content", fitting.get().into_iter().map(width).collect::<String>())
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
    let query = Memo::new(move |_| {
        // An edit moves the scope's anchor, so it is known by its name.
        let scope = explorer.scope.get().map(|scope| scope.name(&explorer.document.read()));
        let figure = explorer.picked.read().as_ref().map(|(figure, _)| figure.clone());
        (explorer.filter.get(), table.sort.get(), scope, figure, explorer.opened.get())
    });
    Effect::watch(move || explorer.opened.track(), move |_, _, _| table.viewport.return_to_left(), false);
    let is_found = Memo::new(move |_| table.found.read().is_some());
    // One effect, so that a link's selection wins over the return to the top.
    let selections = Memo::new(move |before: Option<&u32>| {
        explorer.selected_in.track();
        before.map_or(0, |count| count.wrapping_add(1))
    });
    Effect::new(move |before: Option<(_, u32)>| {
        let (now, selections) = ((query.get(), is_found.get()), selections.get());
        let pane = explorer.selected_in.get_untracked();
        let is_new = before.as_ref().is_none_or(|(query, _)| *query != now);
        let is_moved = before.is_none_or(|(before, seen): ((_, bool), _)| seen != selections || !before.1);
        let is_elsewhere = pane != Some(Pane::Table) || !untrack(|| explorer.layout.is_chosen(View::Table));
        let row = (is_moved && is_elsewhere).then(|| table.row_near_selection()).flatten();
        row.or(is_new.then_some(0)).inspect(|&row| table.viewport.reveal(row));
        if is_moved {
            table.viewport.reveal_sideways("[aria-selected=true] [data-selected]");
        }
        (now, selections)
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
    let config = expect_context::<Session>().config;
    let why_empty = Memo::new(move |_| match (table.rows.read().len(), total.get()) {
        (0, 0) => Some(config.advice("No instructions yet. Paste a kernel", ", or pick an example")),
        (0, _) if is_found.get() => {
            Some("No instruction matches. Shorten the filter, or choose all functions.".into())
        }
        _ => None,
    });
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
                preview=move |visible| preview(table, visible)
                attr:role="grid"
                attr:aria-label="Instructions"
                attr:tabindex="0"
                attr:aria-rowcount=move || table.rows.read().len() + 1
                attr:aria-activedescendant=move || table.active.get().map(|index| format!("table-row-{index}"))
                on:keydown=on_key
                on:mouseleave=move |_| explorer.hover(None)
            />
            {move || why_empty.get().map(|text| view! { <p class="empty">{text}</p> })}
            {move || (!is_found.get()).then(|| view! { <Waiting /> })}
        </section>
    }
}

lazy!(export, csv_export: fn(Session, Table) -> Job<()> = |session, Table { explorer, rows, columns, .. }| {
    let (rows, columns) = (rows.get_untracked(), columns.get_untracked());
    explorer.jobs.start("Exporting", SLICE_MS, async move |document, slices| {
        let csv = table::to_csv(explorer.queries, document, &rows, &columns, &slices).await;
        download(session, "csv", |out, _| out.write_all(&csv?));
    })
});

#[component]
fn TableBar(table: Table, total: Memo<usize>) -> impl IntoView {
    let (explorer, session) = (table.explorer, expect_context::<Session>());
    let limit = move |_| {
        let function =
            explorer.function.get().and_then(|id| Some(Anchor::of(explorer.document.read().node(id)?)));
        explorer.scope.set(function.map(Scope::Function).filter(|_| explorer.scope.read().is_none()));
    };
    let job = StoredValue::new(None);
    let export = move |_| {
        explorer
            .downloads
            .once_arrived(csv_export(), move |export| job.set_value(Some(export(session, table))))
    };
    view! {
        <div class="pane-bar">
            <Tabs pane=Pane::Table />
            <div class="table-tools">
            <input type="search" placeholder="Filter" aria-label="Filter instructions" title=FILTER_HELP spellcheck="false" bind:value=explorer.filter />
            {if session.config.is_page { view! {
                <button class="toggle" title="List only what the picker above names" aria-pressed=move || explorer.scope.read().is_some().to_string() on:click=limit>
                    {move || if matches!(explorer.scope.get(), Some(Scope::Module(_))) { "This module" } else { "This function" }}
                </button>
            }.into_any() } else { view! {
                <ScopePicker name="Filter by function" nothing="All functions" offers_nothing=true value=explorer.scope on_pick=move |scope| explorer.scope.set(scope) />
            }.into_any() }}
            <span class="count">{move || format!("{} of {}", grouped(table.rows.read().len()), grouped(total.get()))}</span>
            <ColumnMenu columns=table.wanted />
            <button class="export" aria-label="Export the table as CSV" disabled=move || table.found.read().is_none() on:click=export>"CSV"</button>
            </div>
        </div>
    }
}

#[component]
fn ColumnMenu(columns: RwSignal<Vec<Column>>) -> impl IntoView {
    view! { <Popup label="Columns">{lazy_view_of(column_choices(), columns)}</Popup> }
}

lazy!(tools, column_choices: fn(RwSignal<Vec<Column>>) -> AnyView = choices);

fn choices(columns: RwSignal<Vec<Column>>) -> AnyView {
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
    Column::ALL.map(choice).into_any()
}

fn heading(Table { sort, columns, resized, .. }: Table) -> impl IntoView {
    let cell = move |column: Column| {
        let order = move || {
            (sort.get().column == column)
                .then(|| if sort.get().is_descending { "descending" } else { "ascending" })
        };
        view! {
            <div role="columnheader" aria-label=column.name() data-column=column.name() aria-sort=order>
                <button title=column.meaning() on:click=move |_| sort.set(sort.get().toggled(column))>{column.name()}</button>
                {(columns.read_untracked().last() != Some(&column)).then(|| column_grip(column.name(), move || resized.read()[column as usize], move |width| resized.write()[column as usize] = width))}
            </div>
        }
    };
    view! { <div class="row heading" role="row" aria-rowindex="1">{move || columns.get().into_iter().map(cell).collect_view()}</div> }
}

/// It leaves out what needs a function's flow, so that the functions that rush past are not analysed.
fn preview(table: Table, visible: Visible) -> Markup {
    let Table { explorer, rows, columns, active, .. } = table;
    let (document, queries, mut markup) =
        (explorer.document.read(), explorer.queries.read_value(), Markup::default());
    let (rows, columns, active) = (rows.read(), columns.read(), active.get());
    let flag = |is_set| if is_set { "true" } else { "" };
    for index in visible.rows {
        let Some(instruction) = rows.get(index).and_then(|&id| Instruction::cast(document.node(id)?)) else {
            break;
        };
        let id = instruction.node().id();
        let attributes = [
            ("class", "row"),
            ("aria-selected", if active == Some(index) { "true" } else { "false" }),
            ("data-current", flag(explorer.running.is_current(id))),
            ("data-traced", flag(explorer.is_traced(id))),
        ];
        markup.element("div", &attributes, |markup| {
            for column in columns.iter().take(visible.columns) {
                match column.needs_flow() {
                    true => markup.element("div", &[], |_| {}),
                    false => column.write_cell(instruction, &queries, markup),
                }
            }
        });
    }
    markup
}

fn table_row(table: Table, index: usize) -> AnyView {
    let explorer = table.explorer;
    let id = unsubscribing_memo(move |_| table.rows.read().get(index).copied());
    let cells = unsubscribing_memo(move |_| {
        let (document, queries, mut cells) =
            (explorer.document.read(), explorer.queries.read_value(), Markup::default());
        if let Some(instruction) = id.get().and_then(|id| Instruction::cast(document.node(id)?)) {
            table
                .columns
                .read()
                .iter()
                .for_each(|column| column.write_cell(instruction, &queries, &mut cells));
        }
        cells
    });
    let element = NodeRef::<html::Div>::new();
    fill(explorer, Signal::derive(move || element.get().map(Into::into)), cells, Signal::stored(None));
    let aimed_at = move |event| node_under(&event, cells).or_else(|| id.get());
    let source_band = unsubscribing_memo(move |_| {
        chain(explorer.document.read().node(id.get()?)?, &explorer.queries.read_value()).pop().map(band)
    });
    let linked = unsubscribing(move || {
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
            aria-selected=unsubscribing(move || (table.active.get() == Some(index)).to_string())
            data-linked=linked
            data-band=source_band
            data-dimmed=unsubscribing(move || id.get().is_some_and(|id| explorer.is_dimmed(id)))
            data-current=unsubscribing(move || id.get().is_some_and(|id| explorer.running.is_current(id)))
            data-traced=unsubscribing(move || id.get().is_some_and(|id| explorer.is_traced(id)))
            node_ref=element
            on:mouseover=move |event| explorer.hover(aimed_at(event))
            on:click=move |event| explorer.select(aimed_at(event), Pane::Table)
        ></div>
    }
    .into_any()
}
