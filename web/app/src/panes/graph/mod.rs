//! The control-flow graph of the function that holds the selection.

mod landmarks;

use std::sync::Arc;

use leptos::{ev::KeyboardEvent, prelude::*};
use ptxplore_core::syntax::ast::{Function, Instruction};
use ptxplore_web::words::grouped_count;

use self::landmarks::{Folding, landmarks};
use crate::{
    editor::EditorHandle,
    jobs::AT_ONCE_MS,
    layout::Pane,
    model::graph::{Band, Drawing, EDGE_STYLES, HEADING, LINE, LONGEST_LINE, Line, WIDTH, around_opcode},
    model::{folds::Fold, values::anatomy_of},
    state::{Explorer, Focus},
    widgets::{activity::Waiting, camera::Camera, rules::styled_by, tabs::Tabs, unsubscribe::unsubscribing},
};

const RULES: &str = include_str!("../../../../../public/styles/graph.css");

/// Below this zoom nobody could read the text, and the blocks are drawn as one shape.
const LEAST_READABLE_ZOOM: f64 = 0.3;

#[component]
pub fn GraphPane() -> impl IntoView {
    let (explorer, editor) = (expect_context::<Explorer>(), expect_context::<EditorHandle>());
    let function = explorer.function;
    let anatomy = explorer.jobs.memo(move || {
        Some(anatomy_of(explorer.document.read().node(function.get()?)?, &explorer.queries.read_value()))
    });
    let folding = Folding::new(explorer, anatomy);
    let drawing = explorer.jobs.memo(move || {
        let (document, queries) = (explorer.document.read(), explorer.queries.read_value());
        let item = document.node(function.get()?)?;
        let summary = match Function::cast(item) {
            Some(function) => Some(queries.summary(function)?),
            None => None,
        };
        let (flow, anatomy, folds) =
            (queries.flow(item)?, Option::clone(&*anatomy.get()?), folding.folds.get());
        Some(explorer.jobs.start("Laying out", AT_ONCE_MS, async move |_, slices| {
            Drawing::of(flow, summary.as_deref(), anatomy, folds, &slices).await
        }))
    });
    // An edit leaves the camera where it is.
    let subject = Memo::new(move |before: Option<&Option<String>>| {
        let document = explorer.document.read();
        let name =
            || Some(Function::cast(document.node(function.get()?)?).map_or("", Function::name).to_owned());
        if drawing.read().is_some() { name() } else { before?.clone() }
    });
    let camera = Camera::new();
    let fit = move |whole| {
        drawing.read_untracked().iter().for_each(|drawing| camera.fit(drawing.layout.bounds, whole))
    };
    Effect::new(move |before: Option<_>| {
        let shown =
            (subject.get(), explorer.opened.get(), explorer.layout.front.get(), camera.frame.get().is_some());
        let is_new = before.as_ref() != Some(&shown);
        if is_new {
            fit(false);
        }
        // A selection that the user has made counts for more.
        let start = drawing
            .read_untracked()
            .as_ref()
            .filter(|it| {
                is_new && block_in(it, &explorer.selected.read_untracked()).is_none_or(|block| block == 0)
            })
            .and_then(|it| Some(it.layout.blocks[Fold::first_block(it.anatomy.as_ref()?)?]));
        if let Some(start) = start {
            explorer.selected_in.track();
            camera.reveal(start);
        } else if let Some(drawing) = drawing
            .read_untracked()
            .as_ref()
            .filter(|_| explorer.selected_in.get() != Some(Pane::Table) || before.is_none())
        {
            block_in(drawing, &explorer.selected.read_untracked())
                .into_iter()
                .for_each(|block| camera.reveal(drawing.layout.blocks[block]));
        }
        shown
    });

    let on_key = move |event: KeyboardEvent| {
        let selected = explorer.selected.get_untracked();
        match event.key().as_str() {
            _ if event.ctrl_key() || event.meta_key() || event.alt_key() => return,
            key @ ("ArrowDown" | "ArrowUp") => drawing.read_untracked().iter().for_each(|drawing| {
                let instruction = selected.path.iter().copied().find(|&id| drawing.block_of(id).is_some());
                let start = instruction.or(selected.node());
                if let Some(next) = drawing.shown_beside(start, key == "ArrowDown") {
                    explorer.select(Some(next), Pane::Table);
                    drawing.block_of(next).inspect(|&block| camera.reveal(drawing.layout.blocks[block]));
                }
            }),
            "f" => drawing.read_untracked().iter().for_each(|drawing| {
                let around = |block: usize| {
                    drawing.fold_of(block).or(drawing.flow.blocks()[block].innermost_loop.map(Fold::Loop))
                };
                block_in(drawing, &selected)
                    .and_then(around)
                    .into_iter()
                    .for_each(|fold| folding.toggle(fold));
            }),
            "Enter" if selected.node().is_some() => editor.go_to(selected.span.start),
            key if camera.press(key) => {}
            _ => return,
        }
        event.prevent_default();
    };

    let in_view = Memo::new(move |_| {
        let ((top, bottom), drawing) = (camera.heights(), drawing.read());
        let blocks = drawing
            .as_ref()
            .filter(|_| camera.transform.get().zoom >= LEAST_READABLE_ZOOM)
            .map_or(&[][..], |drawing| &drawing.layout.blocks);
        let range = blocks.partition_point(|block| block.bottom() < top)
            ..blocks.partition_point(|block| block.y < bottom);
        range.filter(|&index| index == 0 || blocks[index].y != blocks[index - 1].y).collect::<Vec<_>>()
    });
    let band = Memo::new(move |_| Band::around(camera.heights()));
    let counts = move || {
        drawing.read().as_ref().map(|drawing| {
            format!(
                "{}, {}",
                grouped_count(drawing.flow.blocks().len(), "block"),
                grouped_count(drawing.flow.loops().len(), "loop")
            )
        })
    };
    let transform = move || {
        camera.transform.with(|transform| {
            format!("translate({} {}) scale({})", transform.x.round(), transform.y.round(), transform.zoom)
        })
    };
    view! {
        <section class="pane table graph" aria-label="Graph" node_ref=styled_by(RULES)>
            <div class="pane-bar">
                <Tabs pane=Pane::Table />
                <span class="count">{counts}</span>
                <button class="export" aria-label="Zoom out" on:click=move |_| camera.zoom(-1)>"−"</button>
                <button aria-label="Zoom in" on:click=move |_| camera.zoom(1)>"+"</button>
                <button on:click=move |_| fit(true)>"Fit"</button>
            </div>
            {landmarks(folding, drawing, camera)}
            <div
                class="canvas"
                role="group"
                aria-label="Control-flow graph"
                tabindex="0"
                node_ref=camera.frame
                on:wheel=move |event| camera.on_wheel(event)
                on:pointerdown=move |event| camera.on_pointer(event)
                on:pointermove=move |event| camera.on_pointer(event)
                on:keydown=on_key
                on:mouseleave=move |_| explorer.hover(None)
            >
                <svg>
                    <g transform=transform>
                        {move || drawing.read().as_deref().map(|drawing| backdrop(drawing, band.get()))}
                        <For each=move || in_view.get() key=|index| *index children=move |index| block(explorer, folding, drawing, index) />
                    </g>
                </svg>
            </div>
            {move || function.read().is_none().then(|| view! { <p class="empty">"Paste a function to see its branches and loops."</p> })}
            {move || (function.read().is_some() && drawing.read().is_none()).then(|| view! { <Waiting /> })}
        </section>
    }
}

fn block_in(drawing: &Drawing, focus: &Focus) -> Option<usize> {
    let labelled = |id| drawing.flow.blocks().iter().position(|block| block.label == Some(id));
    focus.path.iter().find_map(|&id| drawing.block_of(id).or_else(|| labelled(id)))
}

/// Everything but the text, in a few elements however large the function is.
fn backdrop(drawing: &Drawing, band: Band) -> impl IntoView + use<> {
    let frames = drawing
        .frame_paths(band)
        .into_iter()
        .map(|path| view! { <path class="loop" d=path /> })
        .collect_view();
    let edges = EDGE_STYLES.map(|style| {
        let (lines, arrows) = drawing.edge_paths(style, band);
        view! { <g class="edges" data-style=style><path class="route" d=lines /><path d=arrows /></g> }
    });
    view! {
        {frames}
        {edges}
        <path class="blocks" d=drawing.block_path(band) />
    }
}

fn block(
    explorer: Explorer,
    folding: Folding,
    drawing: Memo<Option<Arc<Drawing>>>,
    index: usize,
) -> impl IntoView {
    let holds = move |focus: Memo<Focus>| {
        unsubscribing(move || {
            let drawing = drawing.get()?;
            let place = |block: usize| drawing.layout.blocks.get(block);
            (place(block_in(&drawing, &focus.read())?) == place(index)).then_some("part")
        })
    };
    unsubscribing(move || {
        let (document, drawing) = (explorer.document.read(), drawing.read());
        let drawing = drawing.as_ref()?;
        let place = *drawing.layout.blocks.get(index)?;
        let (name, note) = drawing.heading(&document, index);
        let (title, handle) = (drawing.title(index), drawing.handle_of(index));
        let (top, first) = (
            HEADING + if title.is_empty() { 0.0 } else { LINE },
            drawing.flow.instructions().get(drawing.contents(index).start).copied(),
        );
        let lines = drawing
            .lines(index)
            .into_iter()
            .enumerate()
            .map(|(row, shown)| line(explorer, drawing, shown, top + LINE * row as f64))
            .collect_view();
        Some(view! {
            <g
                class="block"
                class:unreachable=!drawing.flow.blocks()[index].is_reachable
                transform=format!("translate(0 {})", place.y)
                class:folded=drawing.fold_of(index).is_some()
                data-dimmed=unsubscribing(move || first.is_some_and(|id| explorer.is_dimmed(id)))
                data-linked=holds(explorer.hovered)
                data-selected=holds(explorer.selected)
            >
                <rect class="border" width=WIDTH height=place.height />
                <text class="name" x="8" y="15">{name}</text>
                <text class="note" x=WIDTH - 8.0 y="15">{note}</text>
                {(!title.is_empty()).then(|| view! { <text class="deeds" x="8" y=HEADING + 10.0>{title}</text> })}
                {handle.map(|fold| view! { <rect class="handle" width=WIDTH height=top on:click=move |_| folding.toggle(fold) /> })}
                {lines}
            </g>
        })
    })
}

fn line(explorer: Explorer, drawing: &Drawing, line: Line, y: f64) -> impl IntoView + use<> {
    let (id, document) = (line.id(), explorer.document.read_untracked());
    let instruction = document.node(id).and_then(Instruction::cast);
    let verdict = drawing.verdicts.get(&id).copied().filter(|_| line == Line::Instruction(id));
    let room = LONGEST_LINE - verdict.map_or(0, str::len);
    let class = instruction
        .and_then(|instruction| explorer.queries.read_value().resolve(instruction))
        .map(|resolved| resolved.form().class());
    let [before, word, after] = match line {
        Line::Hidden(count, _) => [format!("… {count} more"), String::new(), String::new()],
        _ => instruction.map(|instruction| around_opcode(instruction, room)).unwrap_or_default(),
    };
    // The line for the instructions that are left out stands for whichever of them is current.
    let (flow, hidden) = (drawing.flow.clone(), if let Line::Hidden(count, _) = line { count } else { 1 });
    let holds = move |current| {
        flow.index_of(id)
            .zip(flow.index_of(current))
            .is_some_and(|(first, index)| (first..first + hidden).contains(&index))
    };
    let mark = move |focus: Memo<Focus>| {
        unsubscribing(move || focus.read().mark(id).filter(|_| line == Line::Instruction(id)))
    };
    view! {
        <g
            class="line"
            data-linked=mark(explorer.hovered)
            data-selected=mark(explorer.selected)
            data-current=unsubscribing(move || explorer.running.current.get().is_some_and(&holds))
            data-traced=unsubscribing(move || explorer.is_traced(id))
            on:mouseover=move |_| explorer.hover(Some(id))
            on:click=move |_| explorer.select(Some(id), Pane::Table)
        >
            <rect x="1" y=y width=WIDTH - 2.0 height=LINE />
            <text x="8" y=y + 12.0>
                {before}
                <tspan class=class.map(|class| format!("t-opcode c-{class}"))>{word}</tspan>
                {after}
            </text>
            {verdict.map(|verdict| view! { <text class="verdict" x=WIDTH - 8.0 y=y + 12.0>{verdict}</text> })}
        </g>
    }
}
