//! The saved operands of lanes that wait at a collective or barrier, and the results computed from them.

use super::taint::{Taint, TaintCause};
use crate::sim::{
    lanes::{LaneValues, each_lane, first_lane, has_lane, lanes_where},
    program::{Pc, Shuffle, WarpOp},
};

/// The kind of a block's barrier, which no collective has.
pub(super) const BARRIER_KIND: usize = usize::MAX;

/// The instruction and operands of each waiting lane.
#[derive(Clone, Debug)]
pub(super) struct SyncOperands {
    pub kinds: [usize; 32],
    pub pcs: [Pc; 32],
    pub inputs: [LaneValues; 4],
    /// The taint of the second input, which is the data.
    pub taint: Taint,
}

impl SyncOperands {
    /// Lanes with the same key wait for each other. The number is the member mask or the barrier.
    pub fn key(&self, lane: usize) -> (usize, u32) {
        (self.kinds[lane], self.inputs[0][lane] as u32)
    }

    /// The results of a collective, when all of `lanes` have come.
    pub fn results(&self, op: &WarpOp, lanes: u32, warp: usize) -> [(LaneValues, Taint); 2] {
        let (values, first) = (&self.inputs[1], first_lane(lanes));
        let all = |value: u64| [value; 32];
        let true_predicates = || lanes & lanes_where(|lane| values[lane] & 1 != 0);
        let equal_to =
            |lane: usize, mask: u64| lanes & lanes_where(|other| (values[other] ^ values[lane]) & mask == 0);
        let (result, predicate) = match *op {
            WarpOp::Shuffle(mode) => return self.shuffle(mode, lanes, warp),
            WarpOp::Sync => (all(0), all(0)),
            WarpOp::All => (all((true_predicates() == lanes).into()), all(0)),
            WarpOp::Any => (all((true_predicates() != 0).into()), all(0)),
            WarpOp::Uniform => (all((equal_to(first, 1) == lanes).into()), all(0)),
            WarpOp::Ballot => (all(true_predicates().into()), all(0)),
            WarpOp::MatchAny { value_mask } => {
                (core::array::from_fn(|lane| equal_to(lane, value_mask).into()), all(0))
            }
            WarpOp::MatchAll { value_mask } if equal_to(first, value_mask) == lanes => {
                (all(lanes.into()), all(1))
            }
            WarpOp::MatchAll { .. } => (all(0), all(0)),
            WarpOp::Reduce { ref combiner, is_float } => {
                let combine = |total, lane: usize| combiner.apply(total, values[lane], false);
                (all(each_lane(lanes).skip((!is_float).into()).fold(values[first], combine)), all(0))
            }
            WarpOp::Elect => (all(first as u64), core::array::from_fn(|lane| (lane == first).into())),
        };
        let taint = self.taint.within(lanes);
        [(result, taint), (predicate, taint)]
    }

    fn shuffle(&self, mode: Shuffle, lanes: u32, warp: usize) -> [(LaneValues, Taint); 2] {
        let [_, values, steps, bounds] = &self.inputs;
        let (mut results, mut are_in_range, mut taint) = ([0; 32], [0; 32], Taint::NONE);
        for lane in each_lane(lanes) {
            let (own, step, segment) =
                (lane as i32, steps[lane] as i32 & 31, (bounds[lane] >> 8) as i32 & 31);
            let bound = own & segment | bounds[lane] as i32 & 31 & !segment;
            let wanted = match mode {
                Shuffle::Up => own - step,
                Shuffle::Down => own + step,
                Shuffle::Butterfly => own ^ step,
                Shuffle::Index => own & segment | step & !segment,
            };
            let is_in_range = if matches!(mode, Shuffle::Up) { wanted >= bound } else { wanted <= bound };
            let source = if is_in_range { wanted as usize } else { lane };
            are_in_range[lane] = is_in_range.into();
            if has_lane(lanes, source) {
                results[lane] = values[source];
                taint = taint
                    .or(Taint { lanes: u32::from(has_lane(self.taint.lanes, source)) << lane, ..self.taint });
            } else {
                let (pc, thread) = (self.pcs[lane] as u32, (32 * warp + lane) as u16);
                taint = taint.or(Taint {
                    lanes: 1 << lane,
                    pc,
                    thread,
                    cause: TaintCause::Shuffle(source as u32),
                });
            }
        }
        [(results, taint), (are_in_range, Taint::NONE)]
    }
}
