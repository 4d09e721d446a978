//! Tries each access in a few warps.

use alloc::vec::Vec;

use super::{
    Grade, Setting, Space, Verdict,
    participation::conditions_before,
    pattern::{Pattern, PatternFinder},
    regularity::is_regular,
    sample::{Moment, Sample},
    tally::{Tally, USUAL_TRIALS},
};
use crate::{
    flow::{Definition, Uniformity},
    isa::WARP_SIZE,
    lanes::low_bits,
    paced::Paced,
    syntax::Node,
    task::Pace,
    values::{Dependence, Expr, ExprId, Input, Place, Values},
};

/// The first warp is also tried in so many rounds and in the last, since a stride that doubles takes long to show its worst.
const ROUNDS: u64 = 10;
const MOST_WARPS: u32 = 32;

/// The effort of one trial.
const TRIAL_EFFORT: usize = 4;

/// One access while it is being judged.
struct Case<'a> {
    verdict: &'a mut Verdict,
    place: &'a Place,
    block: usize,
    /// `None` once a warp has shown that the lanes' distances are not known.
    tally: Option<Tally>,
    /// What was missing before arguments were made up.
    first_missing: Option<ExprId>,
}

struct Judge<'a> {
    values: &'a Values,
    uniformity: Option<Uniformity<'a>>,
    sample: Sample<'a>,
    moments: Vec<Moment>,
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
            cases.push(Case {
                verdict,
                place,
                block: flow.block_of(place.instruction),
                tally: None,
                first_missing: None,
            });
        }
        pace.spend(1).await;
    }
    let has_unknowns =
        cases.iter().any(|case| values.dependence(case.place.address).has(Dependence::UNKNOWN));
    let uniformity =
        if has_unknowns { Some(flow.thread_uniformity(item, &pace.stage(0.0..0.3)).await) } else { None };
    let sample = Sample::new(values, setting, block);
    let mut judge = Judge { values, uniformity, sample, moments: moments(block) };
    let may_make_up = setting.arguments.is_empty() && !values.is_of_device_function();
    let is_data = |id| match values.expr(id) {
        Expr::Input(Input::Unknown(value)) => {
            matches!(values.ssa().definition(value), Definition::Result { .. })
        }
        _ => false,
    };
    // What may wait only for a launch is tried again, with arguments that are made up.
    for is_provisional in [false, true] {
        judge.sample.makes_up_arguments(is_provisional);
        judge.try_all(&mut cases, pace).await;
        let mut open = Vec::new();
        for mut case in cases {
            match case.tally.take().filter(|tally| !tally.is_empty()) {
                // Lanes that the made-up number has put on one address say nothing of the real one.
                Some(tally) if is_provisional && tally.has_collapsed() => {
                    case.verdict.missing = case.first_missing
                }
                Some(tally) => tally.conclude(case.verdict, is_provisional),
                None if case.verdict.space == Some(Space::Const) => case.verdict.grade = Grade::NotJudged,
                None if may_make_up
                    && !case.verdict.missing.is_some_and(is_data)
                    && !has_narrow_parameter(values, case.place.offset) =>
                {
                    open.push(Case { first_missing: case.verdict.missing, ..case });
                }
                None => {}
            }
            pace.spend(2).await;
        }
        cases = open;
    }
}

/// Each warp in another block and round, then the first warp in further blocks and rounds, and then each in the first round.
fn moments(block: [u32; 3]) -> Vec<Moment> {
    let warps = block.iter().product::<u32>().div_ceil(WARP_SIZE as u32).min(MOST_WARPS);
    let spread = (0..warps.max(USUAL_TRIALS)).map(|index| Moment {
        warp: index % warps,
        block: index % USUAL_TRIALS,
        round: (index % USUAL_TRIALS).into(),
    });
    let later_blocks = [1, 3].map(|block| Moment { block, ..Moment::default() });
    let later_rounds =
        (1..=ROUNDS).chain([Moment::LAST_ROUND]).map(|round| Moment { round, ..Moment::default() });
    let first_rounds = (1..warps).map(|warp| Moment { warp, ..Moment::default() });
    spread.chain(later_blocks).chain(later_rounds).chain(first_rounds).collect()
}

impl Judge<'_> {
    async fn try_all(&mut self, cases: &mut [Case<'_>], pace: &Pace) {
        let (values, count) = (self.values, self.moments.len());
        // The blocks that have an access to try, each with its cases and the conditions that lead there.
        let mut open = Vec::new();
        for cases in cases.chunk_by_mut(|a, b| a.block == b.block) {
            let start = |case: &mut Case<'_>| {
                (case.tally, case.verdict.missing) =
                    (Some(Tally::new(is_regular(values, case.place.offset))), None);
                case.verdict.assumes_convergence = false;
            };
            cases.iter_mut().for_each_paced(pace, start).await;
            open.push((conditions_before(values, cases[0].block), cases));
        }
        for index in 0..=count {
            // In the end, what no warp has reached is tried as if all lanes did.
            let (moment, heeds_conditions) = (self.moments[index % count], index < count);
            let wants_trial = |case: &Case<'_>| {
                case.tally
                    .as_ref()
                    .is_some_and(|tally| if heeds_conditions { tally.wants_more() } else { tally.is_empty() })
            };
            let mut current_loop = None;
            for (conditions, cases) in &mut open {
                let (block, mut reaching) = (cases[0].block, None);
                let own_loop = values.flow().blocks()[block].innermost_loop;
                for case in cases.iter_mut().filter(|case| wants_trial(case)) {
                    if current_loop.replace(own_loop) != Some(own_loop) {
                        self.sample.go_to(moment, block);
                    }
                    let guard = values.condition(case.place.instruction).map(|guard| (guard, true));
                    let mut lanes = self.sample.present & case.verdict.request.lanes();
                    lanes &=
                        *reaching.get_or_insert_with(|| self.lanes_that_pass(conditions, !heeds_conditions));
                    lanes &= self.lanes_that_pass(guard.as_slice(), !heeds_conditions);
                    case.verdict.is_unreached = !heeds_conditions && lanes.count_ones() > 1;
                    pace.spend(TRIAL_EFFORT + if lanes == 0 { 0 } else { self.try_out(case, lanes) }).await;
                }
                pace.spend(1 + cases.len() / 16).await;
            }
            open.retain(|(_, cases)| cases.iter().any(wants_trial));
            pace.report(index, count);
        }
    }

    fn lanes_that_pass(&mut self, conditions: &[(ExprId, bool)], any_moment: bool) -> u32 {
        let present = self.sample.present;
        let mut finder = PatternFinder::new(self.values, &mut self.sample, self.uniformity.as_ref(), present);
        let mut narrow = |lanes: u32, &condition| {
            Some(lanes & finder.lanes_that_may(condition, any_moment)).filter(|&it| it != 0)
        };
        conditions.iter().try_fold(present, &mut narrow).unwrap_or(0)
    }

    /// Tries an access in some lanes of the sample, and returns the effort.
    fn try_out(&mut self, case: &mut Case<'_>, lanes: u32) -> usize {
        let (Case { verdict, place, tally, .. }, values) = (case, self.values);
        let mut finder = PatternFinder::new(values, &mut self.sample, self.uniformity.as_ref(), lanes);
        let found = finder.find(place.offset).and_then(|offset| match place.base {
            Some(base) => finder.find(base).map(|base| base.plus(&offset)),
            None => Ok(offset),
        });
        match (found, tally) {
            (Ok(pattern), Some(tally)) => {
                let mask = low_bits(values.bits(place.offset));
                let pattern = Pattern { values: pattern.values.map(|it| it & mask), ..pattern };
                let unaligned = tally.add(verdict, &pattern, lanes);
                verdict.missing = unaligned
                    .map(|part| finder.missing_input(part))
                    .or(verdict.missing.filter(|_| tally.trials() > 1));
                verdict.assumes_convergence |= finder.assumes_convergence;
                if tally.has_just_kept_waste() {
                    verdict.varying = finder.varying_terms(place.index.unwrap_or(place.offset));
                }
            }
            // The lanes of another warp may stay together.
            (Err(part), Some(tally)) if finder.has_parted => {
                verdict.missing =
                    if tally.is_empty() { Some(finder.missing_input(part)) } else { verdict.missing };
            }
            (found, tally) => {
                (*tally, verdict.missing) = (None, found.err().map(|part| finder.missing_input(part)))
            }
        }
        finder.steps / 4
    }
}

/// Whether an expression has a parameter that is too narrow to be a length.
fn has_narrow_parameter(values: &Values, id: ExprId) -> bool {
    match values.expr(id) {
        _ if !values.dependence(id).has(Dependence::PARAMETER) => false,
        Expr::Input(Input::Parameter { .. }) => values.bits(id) < 32,
        expr => expr.parts().any(|part| has_narrow_parameter(values, part)),
    }
}
