//! An array, or its difference from the expected one, as a grid of limited size.

use alloc::{vec, vec::Vec};

use super::{Array, Expected, compare::ELEMENTS_AT_ONCE};
use crate::{Task, sim::effort::ELEMENTS_PER_EFFORT};

/// The most cells along each side.
const MOST_CELLS: usize = 256;

/// The element that stands for one or several neighbours: a wrong one before a right one, and then the furthest from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cell {
    /// Its index in row-major order.
    pub index: usize,
    /// Its value, or its difference from the expected one.
    pub value: f64,
    /// Whether that difference is more than the tolerance.
    pub is_wrong: bool,
}

/// A picture of an array, whose last dimension runs across and whose others run down.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HeatMap {
    /// The rows and columns of elements. An array of one dimension is wrapped.
    pub elements: [usize; 2],
    /// The rows and columns of cells.
    pub size: [usize; 2],
    /// Row by row. The last row of a wrapped array may have gaps.
    pub cells: Vec<Option<Cell>>,
    /// The least and the greatest finite value of all elements, or zeros.
    pub range: [f64; 2],
}

impl HeatMap {
    /// Draws an array, or with `expected` its difference from those values.
    pub fn drawing(array: Array, expected: Option<&Expected>) -> Task<'static, Self> {
        let reference = expected
            .and_then(|it| Some((it.values_for(array.element_type)?, it.tolerance_for(array.element_type))));
        Task::new(move |pace| async move {
            let columns = match array.shape[..] {
                [_, .., last] => last as usize,
                // A power of two, so that the elements of a warp keep to a row.
                _ => array.len().isqrt().next_power_of_two().max(32).min(array.len()),
            };
            let elements = [array.len().div_ceil(columns.max(1)), columns].map(|count| count.max(1));
            let [down, across] = elements.map(|count| count.div_ceil(MOST_CELLS));
            let size = [elements[0].div_ceil(down), elements[1].div_ceil(across)];
            let (mut cells, mut range) = (vec![None; size[0] * size[1]], [f64::INFINITY, f64::NEG_INFINITY]);
            for (index, element) in array.element_type.elements(&array.bytes).enumerate() {
                let judged = reference
                    .as_ref()
                    .and_then(|(all, tolerance)| Some(tolerance.judge(element, all.get(index)?)));
                let (value, is_wrong) = judged.unwrap_or_else(|| (element.to_f64(), false));
                let cell = &mut cells[index / columns / down * size[1] + index % columns / across];
                let is_more_striking = |old: Cell| {
                    is_wrong.cmp(&old.is_wrong).then(value.abs().total_cmp(&old.value.abs())).is_gt()
                };
                if cell.is_none_or(is_more_striking) {
                    *cell = Some(Cell { index, value, is_wrong });
                }
                if value.is_finite() {
                    range = [range[0].min(value), range[1].max(value)];
                }
                if index % ELEMENTS_AT_ONCE == 0 {
                    pace.report(index, array.len());
                    pace.spend(ELEMENTS_AT_ONCE / ELEMENTS_PER_EFFORT).await;
                }
            }
            Self { elements, size, cells, range: if range[0] <= range[1] { range } else { [0.0; 2] } }
        })
    }
}
