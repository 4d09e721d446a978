//! The elements that a product of `wgmma` or `tcgen05` reads and writes.

use std::ops::Range;

use leptos::prelude::*;
use ptxplore_core::sim::{Operation, ProductView};

use super::{picture::part_list, pointed_cell, with_resolved};
use crate::{
    model::{
        inspection,
        run::{operation::span, tensor_memory::rectangle},
    },
    panes::run::runner::Runner,
};

/// In pixels.
const LARGEST_D: [f64; 2] = [88.0, 150.0];
const SHORTEST_SIDE: f64 = 20.0;
const LONGEST_K: f64 = 48.0;

pub fn product_figure(runner: Runner, operation: &Operation, product: &ProductView) -> AnyView {
    let ([m, n, k], [a_type, b_type, d_type]) = (product.shape, product.types);
    let scale = (LARGEST_D[0] / f64::from(m)).min(LARGEST_D[1] / f64::from(n));
    let [height, width, depth] = [m, n, k].map(|count| (f64::from(count) * scale).max(SHORTEST_SIDE).round());
    let depth = depth.min(LONGEST_K);
    let pointed = RwSignal::new(None::<[u32; 2]>);

    let matrix = |name: &'static str, shape: [u32; 2], [height, width]: [f64; 2], used: Range<u32>| {
        let path = move |rows: Range<u32>, columns: Range<u32>| {
            let mut path = String::new();
            rectangle(&mut path, &rows, &columns);
            path
        };
        let lit = move || {
            pointed.get().map(|[row, column]| match name {
                "A" => path(row..row + 1, 0..k),
                "B" => path(0..k, column..column + 1),
                _ => path(row..row + 1, 0..column + 1) + &path(0..row + 1, column..column + 1),
            })
        };
        let point = move |event| {
            let ([row, column], [old_row, old_column]) =
                (pointed_cell(&event, shape), pointed.get_untracked().unwrap_or_default());
            pointed.set(Some([
                if name == "B" { old_row } else { row },
                if name == "A" { old_column } else { column },
            ]));
        };
        view! {
            <div data-role=name>
                <svg width=width height=height viewBox=format!("0 0 {} {}", shape[1], shape[0]) preserveAspectRatio="none" on:mousemove=point>
                    <path class="used" d=path(used, 0..shape[1]) />
                    <path class="lit" d=lit />
                </svg>
                <b>{name}</b>
            </div>
        }
    };

    let sign = if product.accumulates { "+=" } else { "=" };
    let fragment =
        with_resolved(runner, operation.instruction, inspection::fragments).and_then(|mut all| all.pop());
    let (rows, cells) = (product.rows.clone(), product.accumulator.clone());
    let reading = move || {
        let Some([row, column]) = pointed.get() else {
            return "Point at D for what an element is made of, and where it is.".into();
        };
        let in_registers = fragment.as_ref().and_then(|fragment| {
            let holder = fragment.map.holder(row, column);
            let (_, register) = fragment.registers.get(holder.register as usize)?;
            Some(format!(": {register} of the warpgroup's thread {}", holder.thread))
        });
        let in_cells = cells.iter().find_map(|share| {
            let (lane, column) = share.cell(row, column)?;
            Some(format!(": lane {lane}, column {column} of block {}", share.block))
        });
        let place = in_registers.or(in_cells).unwrap_or_default();
        format!("D[{row}, {column}] {sign} A[{row}, {0}] · B[{0}, {column}]{place}", span(0..k))
    };
    let sparse = if product.is_sparse { ", sparse" } else { "" };
    let caption = format!("A {m}×{k} {a_type}{sparse} · B {k}×{n} {b_type} · D {m}×{n} {d_type}");
    let share = (rows != (0..m)).then(
        || view! { <p class="note">{format!("This warp works out rows {} of D.", span(rows.clone()))}</p> },
    );
    view! {
        <figure class="product" aria-label="Product">
            <figcaption><strong>{format!("D {sign} A × B")}</strong>{caption}</figcaption>
            <div class="beside">
                <div class="matrices" aria-hidden="true" on:mouseleave=move |_| pointed.set(None)>
                    {matrix("B", [k, n], [depth, width], 0..k)}
                    {matrix("A", [m, k], [height, depth], rows.clone())}
                    {matrix("D", [m, n], [height, width], rows.clone())}
                </div>
                <div class="words">{part_list(runner, &product.parts)}{share}</div>
            </div>
            <p class="reading">{reading}</p>
        </figure>
    }
    .into_any()
}
