//! The picture of a tensor copy's box over its tensor.

use leptos::prelude::*;
use ptxplore_core::sim::TensorCopy;
use ptxplore_web::words::grouped;

use crate::model::run::{
    operation::{span, tensor_name},
    tensor_box::{Plane, count_outside, extent},
};

pub fn box_figure(copy: &TensorCopy) -> AnyView {
    let (layout, (outside, all)) = (&copy.layout, count_outside(copy));
    let sizes = |sizes: Vec<u64>| sizes.iter().map(u64::to_string).collect::<Vec<_>>().join("×");
    let caption = format!(
        "{}{} of the {} {} tensor {}",
        sizes(layout.box_dims.iter().map(|&size| size.into()).collect()),
        if layout.im2col.is_some() { " (im2col)" } else { "" },
        sizes(layout.dims.clone()),
        copy.element_type.name(),
        tensor_name(copy),
    );
    let dimension = |(index, &size): (usize, &u64)| {
        let covered = extent(copy, index);
        let is_over = covered.start < 0 || covered.end > size as i64;
        let name = ["0, across", "1, down"].get(index).map_or(index.to_string(), |&name| name.into());
        view! { <dt>"dim " {name}</dt><dd><span class:over=is_over>{span(covered)}</span>{format!(" of {size}")}</dd> }
    };
    let fate = match (copy.is_store, layout.fills_with_nan) {
        (true, _) => "are not stored",
        (_, true) => "read as NaN",
        _ => "read as zero",
    };
    let verdict = match outside {
        0 => format!("All {} elements lie inside.", grouped(all)),
        _ => format!("{} of {} elements lie outside, and {fate}.", grouped(outside), grouped(all)),
    };
    // The first two dimensions do not show what lies outside along the others.
    let alone =
        (outside > 0 && layout.dims.len() > 2).then(|| plane(Plane::of_box(copy), "the box, row by row"));
    view! {
        <figure class="box" aria-label="Box">
            <figcaption><strong>"Box"</strong>{caption}</figcaption>
            <div class="beside">
                {plane(Plane::of_tensor(copy), "over the tensor")}
                {alone}
                <div class="words">
                    <dl>{layout.dims.iter().enumerate().map(dimension).collect_view()}</dl>
                    <p class="note">{(outside > 0).then(|| view! { <i class="key outside"></i> })}{verdict}</p>
                </div>
            </div>
        </figure>
    }
    .into_any()
}

fn plane(
    Plane { size: [width, height], tensor, grid, inside, outside }: Plane,
    label: &'static str,
) -> AnyView {
    view! {
        <div class="plane" aria-hidden="true">
            <svg width=width height=height>
                <path class="tensor" d=tensor />
                <path class="grid" d=grid />
                <path class="outside" d=outside />
                <path class="inside" d=inside />
            </svg>
            <small>{label}</small>
        </div>
    }
    .into_any()
}
