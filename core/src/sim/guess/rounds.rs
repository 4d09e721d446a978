//! How large a bound must be for the loops that depend on it to go round more than once.

use crate::{
    task::Pace,
    values::{Dependence, Evaluator, Input, Lanes, Sign, Values},
};

/// The value of an integer that only bounds a loop or selects a case, unless a loop needs more.
pub(super) const LEAST_BOUND: u64 = 8;

/// The bounds that are considered. A power of two is a whole number of tiles.
const BOUNDS: [u64; 7] = [LEAST_BOUND, 16, 32, 64, 128, 256, 512];

/// A pipeline needs a few rounds before it uses a stage again.
const ROUNDS: i128 = 2;
const ROUNDS_OF_TILES: i128 = 3;

/// The loops that are asked.
const MOST_LOOPS: usize = 64;

const EFFORT_TO_EVALUATE: usize = 64;

/// The least bound that is enough for every loop for which any is, if all integer parameters have that value.
pub(super) async fn loop_bound(values: &Values, is_tiled: bool, pace: &Pace) -> u64 {
    let (mut evaluator, mut largest) = (Evaluator::new(values), LEAST_BOUND);
    let rounds = if is_tiled { ROUNDS_OF_TILES } else { ROUNDS };
    let counts =
        (0..values.flow().loops().len()).filter_map(|index| Some(values.counted_loop(index)?.trips?.count));
    // A loop that shares its work among threads goes round more often as the size grows, which the trials do.
    let is_bounded = |&count: &_| {
        let dependence = values.dependence(count);
        dependence.has(Dependence::PARAMETER) && !dependence.has(Dependence::THREAD)
    };
    for count in counts.filter(is_bounded).take(MOST_LOOPS) {
        let is_enough = |&bound: &u64| {
            evaluator.clear();
            let lanes = evaluator.evaluate(count, &mut |input| match input {
                Input::Parameter { .. } => Lanes::uniform(bound),
                Input::BlockIndex(_) | Input::Counter(_) => Lanes::uniform(0),
                Input::GridSize(_) => Lanes::uniform(1),
                _ => Lanes::UNKNOWN,
            });
            lanes.get(0).is_some_and(|trips| Sign::Signed.read(trips, values.bits(count)) >= rounds)
        };
        largest = BOUNDS.into_iter().find(is_enough).map_or(largest, |bound| bound.max(largest));
        pace.spend(EFFORT_TO_EVALUATE).await;
    }
    largest
}
