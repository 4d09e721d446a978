//! A buffer, or its difference from the expected values, as a picture.

use leptos::{ev::KeyboardEvent, html, prelude::*};
use ptxplore_core::sim::{Array, Element, Expected, HeatMap};
use ptxplore_web::words::grouped;
use wasm_bindgen::{Clamped, JsCast};
use web_sys::{CanvasRenderingContext2d, ImageData};

use super::{operations::pointed_cell, runner::Runner};
use crate::{
    jobs::AT_ONCE_MS,
    model::run::{heat::pixels, values::shortened},
    widgets::activity::Waiting,
};

/// In pixels.
const LARGEST_CELL: usize = 24;

#[derive(Clone, PartialEq)]
pub struct Picture {
    pub name: String,
    pub array: Array,
    pub expected: Option<Expected>,
    pub is_difference: bool,
}

#[component]
pub fn HeatMapView(
    runner: Runner,
    picture: Memo<Option<Picture>>,
    choose: impl Fn(usize) + Copy + Send + 'static,
) -> impl IntoView {
    let jobs = runner.explorer.jobs;
    let drawn = jobs.memo(move || {
        let Picture { array, expected, is_difference, .. } = picture.get()?;
        let task = HeatMap::drawing(array, expected.as_ref().filter(|_| is_difference));
        Some(jobs.start("Drawing", AT_ONCE_MS, async move |_, slices| slices.run(task).await))
    });
    // The last picture stays until the next is ready.
    let map = Memo::new(move |before: Option<&Option<_>>| drawn.get().or_else(|| before?.clone()));
    let size = Memo::new(move |_| map.read().as_ref().map_or([1; 2], |map| map.size));
    let (canvas, pointed) = (NodeRef::<html::Canvas>::new(), RwSignal::new(None::<[usize; 2]>));
    Effect::new(move |_| {
        let (canvas, map) = (canvas.get()?, map.get()?);
        let ([rows, columns], is_difference) =
            (map.size.map(|count| count as u32), picture.read_untracked().as_ref()?.is_difference);
        canvas.set_width(columns);
        canvas.set_height(rows);
        let image =
            ImageData::new_with_u8_clamped_array(Clamped(&pixels(&map, is_difference)), columns).ok()?;
        canvas
            .get_context("2d")
            .ok()??
            .unchecked_into::<CanvasRenderingContext2d>()
            .put_image_data(&image, 0.0, 0.0)
            .ok()
    });
    let index_at = move |[row, column]: [usize; 2]| {
        let map = map.get().filter(|map| column < map.size[1])?;
        Some((*map.cells.get(row * map.size[1] + column)?)?.index)
    };
    let point = move |event| {
        pointed.set(Some(pointed_cell(&event, size.get().map(|count| count as u32)).map(|at| at as usize)))
    };
    let activate = move || _ = pointed.get().and_then(index_at).map(choose);
    let on_key = move |event: KeyboardEvent| {
        let moves = [("ArrowUp", 0, -1), ("ArrowDown", 0, 1), ("ArrowLeft", 1, -1), ("ArrowRight", 1, 1)];
        if let Some(&(_, axis, by)) = moves.iter().find(|it| it.0 == event.key()) {
            let mut place = pointed.get().unwrap_or_default();
            place[axis] = place[axis].saturating_add_signed(by).min(size.get()[axis] - 1);
            pointed.set(Some(place));
            event.prevent_default();
        } else if event.key() == "Enter" {
            activate();
        }
    };
    let reading = move || {
        let (picture, index) = (picture.get()?, index_at(pointed.get()?)?);
        let expected = picture.expected.and_then(|it| it.values_for(picture.array.element_type)?.get(index));
        let expected = expected.map(|it: Element| format!(", and should be {it}")).unwrap_or_default();
        Some(format!(
            "{}{} is {}{expected}.",
            picture.name,
            picture.array.subscript(index),
            picture.array.get(index)?
        ))
    };
    let legend = move || {
        let (map, is_difference) = (map.get()?, picture.read().as_ref()?.is_difference);
        let [least, most] = map.range.map(|value| shortened(&format!("{value:?}")));
        let ([rows, columns], what) =
            (map.elements.map(grouped), if is_difference { "Off by" } else { "From" });
        let key = |kind: &'static str, is_there: bool| {
            is_there.then(|| view! { <span><i class="key" data-key=kind></i>{kind}</span> })
        };
        Some(view! {
            <span>{format!("{rows} × {columns}. {what} {least} to {most}.")}</span>
            {key("negative", !is_difference && map.range[0] < 0.0)}
            {key("positive", !is_difference && map.range[1] > 0.0)}
            {key("wrong", map.cells.iter().flatten().any(|cell| cell.is_wrong))}
            {key("NaN or infinite", map.cells.iter().flatten().any(|cell| !cell.value.is_finite()))}
            {(map.size != map.elements).then(|| view! { <span>"A cell shows the most striking of its elements."</span> })}
        })
    };
    let extent = move |axis: usize| format!("{}px", size.get()[axis] * LARGEST_CELL);
    let share =
        move |axis: usize, count: usize| format!("{}%", 100.0 * count as f64 / size.get()[axis] as f64);
    let cursor = move || {
        let [row, column] = pointed.get()?;
        Some(
            view! { <div class="cursor" style:top=share(0, row) style:left=share(1, column) style:height=share(0, 1) style:width=share(1, 1)></div> },
        )
    };
    view! {
        <div class="heat">
            <p class="legend">{legend}</p>
            <div class="frame" hidden=move || map.read().is_none() style:max-height=move || extent(0) style:max-width=move || extent(1)>
                <canvas
                    node_ref=canvas
                    role="application"
                    tabindex="0"
                    aria-label="Heat map. The arrow keys choose an element, and Enter goes to its last write."
                    on:mousemove=point
                    on:click=move |event| { point(event); activate(); }
                    on:focus=move |_| _ = pointed.write().get_or_insert_default()
                    on:keydown=on_key
                ></canvas>
                {cursor}
            </div>
            {move || map.read().is_none().then(|| view! { <Waiting /> })}
            <p class="reading" aria-live="polite">{reading}<span>" Click an element to go to its last write."</span></p>
        </div>
    }
}
