//! The colours of a heat map. They are translucent, so that they suit both themes.

use ptxplore_core::sim::{Cell, HeatMap};

const POSITIVE: [u8; 3] = [232, 120, 16];
const NEGATIVE: [u8; 3] = [48, 112, 240];
const NOT_FINITE: [u8; 3] = [200, 48, 220];
const WRONG: [u8; 3] = [226, 36, 48];
const TOLERATED: [u8; 3] = [128, 136, 148];

/// The least opacity of a wrong element, which must not be missed.
const WRONG_OPACITY: f64 = 0.45;

/// Four bytes for each cell, as a canvas takes them.
pub fn pixels(map: &HeatMap, is_difference: bool) -> Vec<u8> {
    let [least, most] = map.range;
    let furthest = least.abs().max(most.abs());
    // Values of one sign are spread over their own range, so that small differences among large numbers show.
    let nearest = if is_difference || least < 0.0 && most > 0.0 || least == most {
        0.0
    } else {
        least.abs().min(most.abs())
    };
    let colour = |&Cell { value, is_wrong, .. }: &Cell| {
        let share = if furthest > nearest { (value.abs() - nearest) / (furthest - nearest) } else { 0.0 };
        let ([red, green, blue], opacity) = match () {
            () if !value.is_finite() => (NOT_FINITE, 1.0),
            () if is_wrong => (WRONG, WRONG_OPACITY + (1.0 - WRONG_OPACITY) * share),
            () if is_difference => (TOLERATED, share / 2.0),
            () => (if value < 0.0 { NEGATIVE } else { POSITIVE }, share),
        };
        [red, green, blue, (255.0 * opacity) as u8]
    };
    map.cells.iter().flat_map(|cell| cell.as_ref().map_or([0; 4], colour)).collect()
}
