//! A function of one lane's values, applied to a warp.

use alloc::sync::Arc;
use core::{array, fmt};

use crate::sim::lanes::LaneValues;

/// As in `lop3.and`, which takes three values, a table and a predicate.
const MOST_INPUTS: usize = 5;

const LANE_BY_LANE_EFFORT: usize = 6;
const SOFTWARE_EFFORT: usize = 64;

type OverWarp = dyn Fn(&[&LaneValues], &mut [LaneValues], u32) + Send + Sync;
type OverLane = dyn Fn([u64; MOST_INPUTS]) -> [u64; 2] + Send + Sync;

/// What an instruction computes. An optional input that is left out reads as zero.
#[derive(Clone)]
pub(in crate::sim) struct Operation {
    function: Arc<OverWarp>,
    effort: usize,
}

impl Operation {
    /// Lanes outside the mask may get anything.
    #[inline]
    pub fn apply(&self, inputs: &[&LaneValues], outputs: &mut [LaneValues], mask: u32) {
        (self.function)(inputs, outputs, mask);
    }

    /// What applying it costs, where the cheapest cost 1.
    pub fn effort(&self) -> usize {
        self.effort
    }

    /// The same operation, known to round in software.
    pub(super) fn in_software(self) -> Self {
        Self { effort: SOFTWARE_EFFORT, ..self }
    }

    /// For a common and cheap function, which gets a loop of its own that can be vectorised.
    pub(super) fn fast<const N: usize>(function: impl Fn([u64; N]) -> u64 + Send + Sync + 'static) -> Self {
        let function: Arc<OverWarp> = Arc::new(move |inputs, outputs, _| {
            let inputs: [&LaneValues; N] = array::from_fn(|index| input(inputs, index));
            let Some(output) = outputs.first_mut() else { return };
            for (lane, result) in output.iter_mut().enumerate() {
                *result = function(of_lane(&inputs, lane));
            }
        });
        Self { function, effort: 1 }
    }

    /// The same for a function that is nearly always right, and says when it may not be. `exact` then stands in.
    pub(super) fn fast_unless<const N: usize>(
        function: impl Fn([u64; N]) -> (u64, bool) + Send + Sync + 'static,
        exact: Self,
    ) -> Self {
        let function: Arc<OverWarp> = Arc::new(move |given, outputs, mask| {
            let inputs: [&LaneValues; N] = array::from_fn(|index| input(given, index));
            let (Some(output), mut doubts) = (outputs.first_mut(), 0) else { return };
            for (lane, result) in output.iter_mut().enumerate() {
                let (value, is_doubtful) = function(of_lane(&inputs, lane));
                (*result, doubts) = (value, doubts | u32::from(is_doubtful));
            }
            if doubts != 0 {
                exact.apply(given, outputs, mask);
            }
        });
        Self { function, effort: 1 }
    }

    /// For the rest, which share one loop over the active lanes.
    pub(super) fn new(function: impl Fn([u64; MOST_INPUTS]) -> u64 + Send + Sync + 'static) -> Self {
        Self::with_two_results(move |values| [function(values), 0])
    }

    /// The second result is dropped if the instruction has nowhere to put it.
    pub(super) fn with_two_results(
        function: impl Fn([u64; MOST_INPUTS]) -> [u64; 2] + Send + Sync + 'static,
    ) -> Self {
        Self::over_active_lanes(Arc::new(function))
    }

    fn over_active_lanes(function: Arc<OverLane>) -> Self {
        let function: Arc<OverWarp> = Arc::new(move |inputs, outputs, mask| {
            let inputs: [&LaneValues; MOST_INPUTS] = array::from_fn(|index| input(inputs, index));
            for lane in (0..32).filter(|lane| mask >> lane & 1 != 0) {
                let results = function(of_lane(&inputs, lane));
                for (output, result) in outputs.iter_mut().zip(results) {
                    output[lane] = result;
                }
            }
        });
        Self { function, effort: LANE_BY_LANE_EFFORT }
    }
}

#[inline]
fn input<'a>(inputs: &[&'a LaneValues], index: usize) -> &'a LaneValues {
    inputs.get(index).unwrap_or(&&[0; 32])
}

/// It has no loop, since a build for size would keep that, and then not vectorise the loop over the lanes.
#[inline(always)]
fn of_lane<const N: usize>(inputs: &[&LaneValues; N], lane: usize) -> [u64; N] {
    let value = |index: usize| inputs.get(index).map_or(0, |input| input[lane]);
    let (all, mut values) = ([value(0), value(1), value(2), value(3), value(4)], [0; N]);
    values.copy_from_slice(&all[..N]);
    values
}

impl fmt::Debug for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Operation").finish_non_exhaustive()
    }
}
