//! Tensor memory as lanes by columns.

use leptos::prelude::*;
use ptxplore_core::sim::{
    ElementType, MatrixPart, MatrixPlace, Operation, OperationDetail, TensorCells, TensorMemoryView,
};

use super::{chosen, newest, picture::subject, pointed_cell, why_nothing};
use crate::{
    model::run::{
        operation::{cells_in_words, parts, role},
        tensor_memory::{Occupancy, cell_text, outline, rectangle},
    },
    panes::run::runner::Runner,
    widgets::unsubscribe::{unsubscribing, unsubscribing_memo},
};

const SHAPE: [u32; 2] = [TensorMemoryView::LANES, TensorMemoryView::COLUMNS];
/// The lanes and the columns of the table of values.
const WINDOW: u32 = 8;

fn cells_of(parts: &[MatrixPart], block: u32) -> Vec<(&'static str, TensorCells)> {
    let cells = |part: &MatrixPart| match &part.place {
        MatrixPlace::Tensor(cells) if part.block == block => Some((role(part), cells.clone())),
        _ => None,
    };
    parts.iter().filter_map(cells).collect()
}

fn touches_tensor_memory(operation: &Operation) -> bool {
    parts(operation).iter().any(|part| matches!(part.place, MatrixPlace::Tensor(_)))
}

fn occupancy(runner: Runner, block: impl Fn() -> u32 + Send + Sync + 'static) -> Memo<Option<Occupancy>> {
    unsubscribing_memo(move |_| Some(Occupancy::of(&runner.machine.read().as_ref()?.tensor_memory(block())?)))
}

/// What is allocated and written, and over that an operation's cells and `overlay`.
fn map(
    occupancy: Memo<Option<Occupancy>>,
    touched: &[(&'static str, TensorCells)],
    overlay: AnyView,
) -> AnyView {
    let layer = move |class: &'static str, path: fn(Occupancy) -> String| view! { <path class=class d=move || occupancy.get().map(path) /> };
    let marks = |count: u32, step: usize| {
        (0..count).step_by(step).map(|at| view! { <span>{at}</span> }).collect_view()
    };
    let [lanes, columns] = SHAPE;
    let across = (1..4).map(|quarter| format!("M0 {}H{columns}", quarter * lanes / 4));
    let grid: String =
        across.chain((1..8).map(|eighth| format!("M{} 0V{lanes}", eighth * columns / 8))).collect();
    view! {
        <div class="map" aria-hidden="true">
            <div class="columns">{marks(columns, columns as usize / 8)}</div>
            <div class="quarters">{marks(lanes, lanes as usize / 4)}</div>
            <svg viewBox=format!("0 0 {columns} {lanes}") preserveAspectRatio="none">
                {layer("allocated", |it| it.allocated)}
                {layer("written", |it| it.written)}
                {layer("stale", |it| it.stale)}
                <path class="grid" d=grid />
                {touched.iter().map(|(role, cells)| view! { <path class="touched" data-role=*role d=outline(cells) /> }).collect_view()}
                {overlay}
            </svg>
        </div>
    }
    .into_any()
}

/// The small picture of an operation's cells in one block, if it has any.
pub fn cells_figure(runner: Runner, block: u32, parts: &[MatrixPart]) -> Option<AnyView> {
    let touched = Some(cells_of(parts, block)).filter(|touched| !touched.is_empty())?;
    let figure = view! {
        <figure class="cells" aria-label="Tensor memory">
            <figcaption><strong>"Tensor memory"</strong>"lanes down, columns across"</figcaption>
            {map(occupancy(runner, move || block), &touched, ().into_any())}
        </figure>
    };
    Some(figure.into_any())
}

#[component]
pub fn TensorMemorySheet(runner: Runner) -> impl IntoView {
    let occupancy = occupancy(runner, move || runner.block.get());
    let shown = Memo::new(move |_| {
        let operation =
            chosen(runner).filter(touches_tensor_memory).or_else(|| newest(runner, touches_tensor_memory))?;
        Some((operation.instruction, cells_of(parts(&operation), runner.block.get())))
    });
    let (pointed, pinned) = (RwSignal::new(None::<[u32; 2]>), RwSignal::new(None::<[u32; 2]>));
    // Until the user chooses a cell, the table follows the operation.
    let cursor = Memo::new(move |_| {
        let first = || {
            shown
                .read()
                .as_ref()?
                .1
                .first()
                .map(|(_, cells)| [cells.lanes.trailing_zeros(), cells.columns.start])
        };
        pointed.get().or(pinned.get()).or_else(first).unwrap_or_default()
    });
    let picture = move || {
        let frame = move || {
            let ([lanes, columns], mut path) = (window(cursor.get()), String::new());
            rectangle(&mut path, &lanes, &columns);
            path
        };
        let touched = shown.get().map(|(_, touched)| touched).unwrap_or_default();
        let overlay = view! {
            <path class="frame" d=unsubscribing(frame) />
            <rect
                width=SHAPE[1]
                height=SHAPE[0]
                on:mousemove=move |event| pointed.set(Some(pointed_cell(&event, SHAPE)))
                on:mouseleave=move |_| pointed.set(None)
                on:click=move |event| pinned.set(Some(pointed_cell(&event, SHAPE)))
            />
        };
        map(occupancy, &touched, overlay.into_any())
    };
    let summary = move || match occupancy.read().as_ref() {
        Some(occupancy) => occupancy.summary.clone(),
        None => why_nothing(runner).unwrap_or("This block has allocated none yet.").into(),
    };
    let operation = move || {
        let (instruction, touched) = shown.get()?;
        let entry = |(role, cells): &(&'static str, TensorCells)| view! { <dt data-role=*role>{*role}</dt><dd>{cells_in_words(cells)}</dd> };
        Some(
            view! { {subject(runner, instruction)}<dl class="parts">{touched.iter().map(entry).collect_view()}</dl> },
        )
    };
    view! {
        <div class="sheet tensor-memory" role="group" aria-label="Tensor memory" tabindex="0">
            <p class="keys">
                <span class="summary">{summary}</span>
                <span aria-hidden="true"><i class="key allocated"></i>"allocated"<i class="key written"></i>"written"<i class="key stale"></i>"freed"</span>
            </p>
            {picture}
            <div class="beside">
                <Values runner cursor pinned />
                <div class="words">{operation}</div>
            </div>
        </div>
    }
}

/// The lanes and the columns of the table that holds a cell.
fn window(cell: [u32; 2]) -> [std::ops::Range<u32>; 2] {
    cell.map(|at| at - at % WINDOW).map(|start| start..start + WINDOW)
}

/// The cells around the cursor.
#[component]
fn Values(runner: Runner, cursor: Memo<[u32; 2]>, pinned: RwSignal<Option<[u32; 2]>>) -> impl IntoView {
    let chosen_type = RwSignal::new(None);
    let shown_as = Memo::new(move |_| {
        let of_d = || match newest(runner, |it| matches!(it.detail, OperationDetail::Product(_)))?.detail {
            OperationDetail::Product(product) => ElementType::from_name(product.types[2]),
            _ => None,
        };
        chosen_type.get().or_else(of_d).unwrap_or(ElementType::F32)
    });
    let rows = move || {
        let memory = runner.machine.read().as_ref().and_then(|it| it.tensor_memory(runner.block.get()));
        let (at, shown_as, is_hex) = (cursor.get(), shown_as.get(), runner.is_hex.get());
        let [lanes, columns] = window(at);
        let cell = |lane, column| {
            let bits = memory.as_ref().and_then(|memory| memory.cell(lane, column));
            let [text, whole] =
                bits.map_or(["·".into(), "not written".into()], |bits| cell_text(bits, shown_as));
            let text = bits.filter(|_| is_hex).map_or(text, |bits| format!("{bits:08x}"));
            view! { <td title=format!("Lane {lane}, column {column}: {whole}") data-pointed=([lane, column] == at).then_some("cell")>{text}</td> }
        };
        let row = |lane| view! { <tr><th scope="row">{lane}</th>{columns.clone().map(|column| cell(lane, column)).collect_view()}</tr> };
        view! {
            <tr><th scope="col">"lane"</th>{columns.clone().map(|column| view! { <th scope="col">{column}</th> }).collect_view()}</tr>
            {lanes.map(row).collect_view()}
        }
    };
    let chooser = move |label: &'static str, axis: usize| {
        let choose = move |event| {
            let mut cell = cursor.get_untracked();
            cell[axis] = event_target_value(&event).parse().unwrap_or(0).min(SHAPE[axis] - 1);
            pinned.set(Some(cell));
        };
        view! { <label>{label}<input type="number" min="0" max=SHAPE[axis] - 1 prop:value=move || cursor.get()[axis] on:change=choose /></label> }
    };
    let type_option = move |&own: &ElementType| view! { <option prop:selected=move || shown_as.get() == own>{own.name()}</option> };
    view! {
        <div class="window">
            <p class="choice">
                {chooser("Lane", 0)}
                {chooser("Column", 1)}
                <select aria-label="Show as" on:change=move |event| chosen_type.set(ElementType::from_name(&event_target_value(&event)))>
                    {ElementType::ALL.iter().filter(|it| it.size() <= size_of::<u32>()).map(type_option).collect_view()}
                </select>
            </p>
            <table aria-label="Cells"><tbody>{rows}</tbody></table>
        </div>
    }
}
