//! The box of a tensor copy over its tensor, as outlines.

use std::{fmt::Write, ops::Range};

use ptxplore_core::sim::TensorCopy;

/// In pixels.
const LARGEST: [f64; 2] = [200.0, 104.0];
const SMALLEST: [f64; 2] = [64.0, 16.0];
/// A part of the box is never drawn thinner, nor are lines of the grid drawn closer.
const THINNEST: f64 = 1.5;
const FINEST_GRID: f64 = 5.0;

/// Two dimensions, with the innermost across. The strings are SVG paths.
#[derive(Default)]
pub struct Plane {
    pub size: [f64; 2],
    pub tensor: String,
    /// Cuts the tensor into boxes.
    pub grid: String,
    pub inside: String,
    pub outside: String,
}

/// Neighbouring rows of the box that are alike.
#[derive(PartialEq)]
struct Band {
    x: i64,
    y: Range<i64>,
    inside: Range<u32>,
}

/// The coordinates that the box spans along a dimension.
pub fn extent(copy: &TensorCopy, dimension: usize) -> Range<i64> {
    let starts = || copy.rows.iter().map(|row| row.start[dimension]);
    let length = if dimension == 0 { copy.layout.box_dims[0].into() } else { 1 };
    starts().min().unwrap_or(0)..starts().max().unwrap_or(0) + length
}

/// How many of the box's elements lie outside the tensor, and how many it has.
pub fn count_outside(copy: &TensorCopy) -> (usize, usize) {
    let all = copy.rows.len() * copy.layout.box_dims[0] as usize;
    (all - copy.rows.iter().map(|row| row.inside.len()).sum::<usize>(), all)
}

impl Plane {
    /// The tensor's first two dimensions, with the box seen along all others.
    pub fn of_tensor(copy: &TensorCopy) -> Self {
        let dims = [0, 1].map(|axis| copy.layout.dims.get(axis).map_or(1, |&size| size as i64));
        let bounds = [0, 1].map(|axis| {
            let covered = extent(copy, axis);
            covered.start.min(0)..covered.end.max(dims[axis])
        });
        let scale = Scale::fitting(bounds);
        let mut plane = Self::of_rows(copy, &scale, &|index| [0, 1].map(|axis| copy.rows[index].start[axis]));
        scale.rectangle(&mut plane.tensor, 0..dims[0], 0..dims[1]);
        for (axis, &step) in copy.layout.box_dims.iter().enumerate().take(2) {
            if f64::from(step) * scale.factors[axis] >= FINEST_GRID
                && (axis == 0 || copy.layout.im2col.is_none())
            {
                for at in (0..dims[axis]).step_by(step as usize).skip(1) {
                    let ends =
                        [0, dims[1 - axis]].map(|along| if axis == 0 { [at, along] } else { [along, at] });
                    let [[x, y], [to_x, to_y]] = ends.map(|end| scale.point(end));
                    let _ = write!(plane.grid, "M{x} {y}L{to_x} {to_y}");
                }
            }
        }
        plane
    }

    /// The box alone, with its rows in the order of the tile's.
    pub fn of_box(copy: &TensorCopy) -> Self {
        let scale = Scale::fitting([0..copy.layout.box_dims[0].into(), 0..copy.rows.len() as i64]);
        Self::of_rows(copy, &scale, &|index| [0, index as i64])
    }

    fn of_rows(copy: &TensorCopy, scale: &Scale, start: &dyn Fn(usize) -> [i64; 2]) -> Self {
        let mut bands: Vec<Band> = Vec::new();
        for (index, row) in copy.rows.iter().enumerate() {
            let [x, y] = start(index);
            match bands.last_mut() {
                Some(band) if (band.x, band.y.end, &band.inside) == (x, y, &row.inside) => band.y.end += 1,
                _ => bands.push(Band { x, y: y..y + 1, inside: row.inside.clone() }),
            }
        }
        bands.dedup();
        let mut plane = Self { size: scale.point(scale.bounds.clone().map(|it| it.end)), ..Self::default() };
        for Band { x, y, inside } in bands {
            let (first, end) = (x + i64::from(inside.start), x + i64::from(inside.end.max(inside.start)));
            scale.rectangle(&mut plane.inside, first..end, y.clone());
            scale.rectangle(&mut plane.outside, x..first, y.clone());
            scale.rectangle(&mut plane.outside, end..x + i64::from(copy.layout.box_dims[0]), y);
        }
        plane
    }
}

/// From coordinates to pixels.
struct Scale {
    bounds: [Range<i64>; 2],
    factors: [f64; 2],
}

impl Scale {
    /// Elements are square, unless a side would be too short to see.
    fn fitting(bounds: [Range<i64>; 2]) -> Self {
        let lengths = bounds.clone().map(|it| (it.end - it.start).max(1) as f64);
        let square = (LARGEST[0] / lengths[0]).min(LARGEST[1] / lengths[1]);
        Self { bounds, factors: [0, 1].map(|axis| square.max(SMALLEST[axis] / lengths[axis])) }
    }

    fn point(&self, at: [i64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| ((at[axis] - self.bounds[axis].start) as f64 * self.factors[axis]).round())
    }

    fn rectangle(&self, path: &mut String, x: Range<i64>, y: Range<i64>) {
        if !x.is_empty() {
            let ([left, top], [right, bottom]) = (self.point([x.start, y.start]), self.point([x.end, y.end]));
            let [width, height] = [right - left, bottom - top].map(|length| length.max(THINNEST));
            let _ = write!(path, "M{left} {top}h{width}v{height}h-{width}z");
        }
    }
}
