//! Tries each access in a few warps, and keeps the worst.

use alloc::{boxed::Box, vec::Vec};

use super::{
    Cost, Grade, Setting, Space, Verdict, WarpAccess,
    participation::{conditions_before, lanes_that_may},
    pattern::{Pattern, PatternFinder},
    sample::{Moment, Sample},
};
use crate::{
    Document,
    flow::Uniformity,
    isa::WARP_SIZE,
    lanes::low_bits,
    syntax::Node,
    task::Pace,
    values::{Dependence, ExprId, Place, Values},
};

/// An access is tried until so many warps have reached it. If they differ, or none does, it is tried at every moment.
const USUAL_TRIALS: u8 = 4;

/// The first warp is also tried in so many rounds, since a stride that doubles takes long to show its worst.
const ROUNDS: u64 = 8;
const MOST_WARPS: u32 = 32;

/// The effort of one trial.
const TRIAL_EFFORT: usize = 4;

/// One access while it is being judged.
struct Case<'a> {
    verdict: &'a mut Verdict,
    place: &'a Place,
    block: usize,
    trials: u8,
    /// The warp that is kept: whether it is wasteful, and its cost at the best alignment.
    kept: (bool, u32),
    /// The worst cost that does not hang on an alignment.
    certain: u32,
    is_varied: bool,
    is_hopeless: bool,
}

struct Judge<'a> {
    document: &'a Document,
    values: &'a Values,
    uniformity: Option<Uniformity<'a>>,
    is_kernel: bool,
    sample: Sample<'a>,
}

pub(super) async fn all(
    item: Node<'_>,
    values: &Values,
    setting: &Setting,
    block: [u32; 3],
    verdicts: &mut [Verdict],
    pace: &Pace,
) {
    let (flow, mut cases) = (values.flow(), Vec::new());
    for verdict in verdicts.iter_mut().filter(|verdict| verdict.grade == Grade::Unknown) {
        if let Some(place) = values.place(verdict.operand) {
            let block = flow.block_of(place.instruction);
            cases.push(Case {
                verdict,
                place,
                block,
                trials: 0,
                kept: (false, 0),
                certain: 0,
                is_varied: false,
                is_hopeless: false,
            });
        }
        pace.spend(1).await;
    }
    let has_unknowns =
        cases.iter().any(|case| values.dependence(case.place.address).has(Dependence::UNKNOWN));
    let uniformity =
        if has_unknowns { Some(flow.thread_uniformity(item, &pace.stage(0.0..0.3)).await) } else { None };
    let is_kernel = !values.is_of_device_function();
    let sample = Sample::new(values, setting, block, is_kernel);
    let mut judge = Judge { document: item.document(), values, uniformity, is_kernel, sample };
    let moments = moments(block);
    // The conditions of each block that has an access, in the order of the cases.
    let mut conditions = Vec::new();
    for same_block in cases.chunk_by(|a, b| a.block == b.block) {
        conditions.push(conditions_before(values, same_block[0].block));
        pace.spend(TRIAL_EFFORT).await;
    }
    for (index, &moment) in moments.iter().enumerate() {
        // In the end, what no warp has reached is tried as if all lanes did.
        let (heeds_conditions, mut current_loop) = (index + 1 < moments.len(), None);
        for (same_block, conditions) in cases.chunk_by_mut(|a, b| a.block == b.block).zip(&conditions) {
            let (block, mut reaching) = (same_block[0].block, None);
            for case in same_block.iter_mut().filter(|case| case.wants_trial(heeds_conditions)) {
                if current_loop.replace(flow.blocks()[block].innermost_loop)
                    != Some(flow.blocks()[block].innermost_loop)
                {
                    judge.sample.go_to(moment, block);
                }
                let mut lanes = judge.sample.present & case.verdict.request.lanes();
                if heeds_conditions {
                    let guard = values.condition(case.place.instruction).map(|guard| (guard, true));
                    lanes &= *reaching.get_or_insert_with(|| judge.lanes_that_pass(conditions));
                    lanes &= judge.lanes_that_pass(guard.as_slice());
                }
                pace.spend(TRIAL_EFFORT + if lanes == 0 { 0 } else { judge.try_out(case, lanes) }).await;
            }
            pace.spend(1 + same_block.len() / 16).await;
        }
        pace.report(index, moments.len());
    }
}

/// Each warp in another block and round, and then the first warp in further rounds.
fn moments(block: [u32; 3]) -> Vec<Moment> {
    let warps = block.iter().product::<u32>().div_ceil(WARP_SIZE as u32).min(MOST_WARPS);
    let spread = (0..warps.max(USUAL_TRIALS.into())).map(|index| Moment {
        warp: index % warps,
        block: index % 4,
        round: u64::from(index % 4),
    });
    let first_rounds = (1..warps).map(|warp| Moment { warp, ..Moment::default() });
    let later_rounds = (1..=ROUNDS).map(|round| Moment { round, ..Moment::default() });
    spread.chain(later_rounds).chain(first_rounds).chain([Moment::default()]).collect()
}

impl Judge<'_> {
    fn lanes_that_pass(&mut self, conditions: &[(ExprId, bool)]) -> u32 {
        conditions.iter().fold(u32::MAX, |lanes, &it| {
            lanes & lanes_that_may(&mut self.sample, self.values, self.document, it)
        })
    }

    /// Tries an access in some lanes of the sample, and returns the effort.
    fn try_out(&mut self, case: &mut Case<'_>, lanes: u32) -> usize {
        let Self { values, is_kernel, .. } = *self;
        let (sample, uniformity) = (&mut self.sample, self.uniformity.as_ref());
        let mut finder = PatternFinder {
            values,
            sample,
            uniformity,
            is_kernel,
            lanes,
            assumed: Vec::new(),
            assumes_convergence: false,
            steps: 0,
        };
        let found = finder.find(case.place.offset).and_then(|offset| {
            let Some(base) = case.place.base else { return Ok(offset) };
            finder.find(base).map(|base| base.plus(&offset))
        });
        match found {
            Ok(pattern) => {
                let mask = low_bits(values.bits(case.place.offset));
                let misalignment =
                    case.add_trial(Pattern { values: pattern.values.map(|it| it & mask), ..pattern }, lanes);
                case.verdict.missing =
                    case.verdict.missing.or_else(|| Some(finder.missing_input(misalignment?)));
                case.verdict.assumes_convergence |= finder.assumes_convergence;
            }
            Err(part) => {
                let verdict = &mut *case.verdict;
                (verdict.grade, verdict.cost, verdict.warp, case.is_hopeless) =
                    (Grade::Unknown, None, None, true);
                verdict.missing = Some(finder.missing_input(part));
            }
        }
        finder.steps / 4
    }
}

impl Case<'_> {
    fn wants_trial(&self, heeds_conditions: bool) -> bool {
        !self.is_hopeless
            && (self.trials == 0 || heeds_conditions && (self.trials < USUAL_TRIALS || self.is_varied))
    }

    /// Takes in one warp. If its cost hangs on an alignment, this gives what is not known.
    fn add_trial(&mut self, pattern: Pattern, lanes: u32) -> Option<ExprId> {
        let Verdict { space, width, .. } = *self.verdict;
        let moved = |by: u64| WarpAccess {
            space: space.unwrap_or(Space::Global),
            width,
            lanes,
            addresses: pattern.values.map(|address| address.wrapping_add(by)),
        };
        // Every address is a multiple of the width, and a shift by whole banks changes no conflict.
        let period = if space == Some(Space::Shared) { 4 } else { WarpAccess::SECTOR_BYTES };
        let step = pattern.shift.map_or(period, |shift| 1 << shift.zeros.min(5)).max(width.into());
        let start = pattern
            .shift
            .map_or(0, |_| pattern.values[lanes.trailing_zeros() as usize].wrapping_neg() % u64::from(width));
        let (mut warp, mut worst) = (moved(start), 0);
        let mut best = warp.cost();
        for other in (step..period).step_by(step as usize).map(|by| moved(start + by)) {
            let cost = other.cost();
            worst = worst.max(cost).max(best);
            if cost < best {
                (warp, best) = (other, cost);
            }
        }
        let (worst, ideal, is_first) = (worst.max(best), warp.ideal_cost(), self.trials == 0);
        let own = (best >= 2 * ideal, best);
        self.is_varied |= !is_first && own != self.kept;
        self.trials = self.trials.saturating_add(1);
        self.certain = self.certain.max(best);
        let is_judged = matches!(space, Some(Space::Global | Space::Shared));
        let so_far = self.verdict.cost.unwrap_or(Cost { ideal, best, worst, is_certain: true });
        let mut cost = Cost { best: best.min(so_far.best), worst: worst.max(so_far.worst), ..so_far };
        if is_first || own > self.kept {
            (self.kept, cost.ideal, self.verdict.warp) = (own, ideal, Some(Box::new(warp)));
        }
        cost.is_certain = cost.worst == self.certain;
        self.verdict.cost = is_judged.then_some(cost);
        self.verdict.grade = match space {
            None => Grade::Unknown,
            Some(_) if !is_judged => Grade::NotJudged,
            Some(_) => {
                if self.kept.0 {
                    Grade::Wasteful
                } else {
                    Grade::Efficient
                }
            }
        };
        pattern.shift.filter(|_| best < worst && is_judged).map(|shift| shift.part)
    }
}
