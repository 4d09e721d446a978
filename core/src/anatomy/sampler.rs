//! Every value that an expression can have in one warp.
//!
//! Where an expression cannot be evaluated, the part that stands in the way is given each of its few values in turn:
//! a stage, the round of a loop, or a block's rank.

use alloc::{vec, vec::Vec};
use core::mem;

use hashbrown::HashMap;

use super::kernel::{Kernel, NEAREST_BRANCHES, Term};
use crate::{
    flow::{Definition, ValueId},
    isa::WARP_SIZE,
    lanes::{each_lane, first_lane, lanes_where},
    values::{Evaluator, Expr, ExprId, Input, Lanes, Operator},
};

/// The most values that one part is given, and the most combinations for one expression.
const MOST_CHOICES: u64 = 64;
const MOST_OUTCOMES: usize = 512;
/// The most values of a phi, and the most phis that depend on each other.
const MOST_PHI_VALUES: usize = 16;
const MOST_PHIS: usize = 32;
/// The most parts that are given values at once.
const DEEPEST: usize = 8;
/// The evaluations after which nothing more is tried in a warp.
const BUDGET: usize = 200_000;
const SHARED_WINDOW: u64 = 1 << 56;

/// One way in which an expression can come out.
pub(super) struct Outcome {
    /// It is known in just the lanes that get there in this way.
    pub lanes: Lanes,
    /// Which value a part that goes round had, if there is one.
    pub turn: Option<usize>,
}

impl Outcome {
    pub fn values(&self) -> impl Iterator<Item = u64> {
        each_lane(self.lanes.known).map(|lane| self.lanes.values[lane])
    }
}

struct Choice {
    part: ExprId,
    /// Each is known in the lanes that can have it.
    values: Vec<Lanes>,
    goes_round: bool,
}

pub(super) struct Sampler<'k, 'a> {
    kernel: &'k Kernel<'a>,
    warp: usize,
    /// With nothing assumed, and with what is.
    evaluators: [Evaluator<'a>; 2],
    assumed: Vec<(ExprId, Lanes)>,
    /// What some loads are known to give.
    loaded: HashMap<ValueId, u64>,
    /// `None` for one with too many values.
    phis: HashMap<ValueId, Option<Vec<Lanes>>>,
    /// The phis whose values are still growing.
    unsettled: Vec<ValueId>,
    /// The instruction whose operand is being tried, unless it is that of a phi.
    instruction: Option<usize>,
    depth: usize,
    /// The evaluations so far, and those of them that have been paced.
    spent: usize,
    paced: usize,
}

impl<'k, 'a> Sampler<'k, 'a> {
    pub fn new(kernel: &'k Kernel<'a>, warp: usize, loaded: HashMap<ValueId, u64>) -> Self {
        Self {
            kernel,
            warp,
            evaluators: [(); 2].map(|()| Evaluator::new(kernel.values)),
            assumed: Vec::new(),
            loaded,
            phis: HashMap::new(),
            unsettled: Vec::new(),
            instruction: None,
            depth: 0,
            spent: 0,
            paced: 0,
        }
    }

    /// The effort since it was last asked for.
    pub fn effort(&mut self) -> usize {
        1 + 4 * (self.spent - mem::replace(&mut self.paced, self.spent))
    }

    pub fn evaluate(&mut self, term: Term) -> Lanes {
        let id = match term {
            Term::Constant(value) => return Lanes::uniform(value),
            Term::Expr(id) => id,
        };
        let (kernel, warp, loaded) = (self.kernel, self.warp, &self.loaded);
        *self.evaluators[usize::from(!self.assumed.is_empty())]
            .evaluate(id, &mut |it| input(kernel, warp, loaded, it))
    }

    /// The lanes in which a condition may have a truth.
    pub fn lanes_that_may(&mut self, condition: ExprId, truth: bool) -> u32 {
        let outcomes = self.evaluate(Term::Expr(condition));
        match self.kernel.values.expr(condition) {
            _ if outcomes.known == u32::MAX => lanes_where(|lane| (outcomes.values[lane] != 0) == truth),
            Expr::Not(inverse) => self.lanes_that_may(inverse, !truth),
            Expr::Binary(operator @ (Operator::And | Operator::Or), a, b) => {
                let [a, b] = [a, b].map(|part| self.lanes_that_may(part, truth));
                if (operator == Operator::And) == truth { a & b } else { a | b }
            }
            _ => lanes_where(|lane| outcomes.get(lane) != Some((!truth).into())),
        }
    }

    /// Those of some lanes whose guard may let them run an instruction.
    pub fn guarded(&mut self, instruction: usize, lanes: u32) -> u32 {
        self.kernel
            .values
            .condition(instruction)
            .map_or(lanes, |guard| lanes & self.lanes_that_may(guard, true))
    }

    /// All that an operand of an instruction can be in some lanes, or `None` if that is not known.
    pub fn outcomes(&mut self, instruction: usize, term: Term, lanes: u32) -> Option<Vec<Outcome>> {
        self.instruction = Some(instruction);
        let mut found = Vec::new();
        self.explore(term, lanes, None, &mut found).map(|()| found)
    }

    fn explore(
        &mut self,
        term: Term,
        mut lanes: u32,
        turn: Option<usize>,
        found: &mut Vec<Outcome>,
    ) -> Option<()> {
        self.spent += 1;
        if let Some(instruction) = self.instruction.filter(|_| !self.assumed.is_empty()) {
            let (values, flow) = (self.kernel.values, self.kernel.flow);
            for (branch, is_taken) in flow.branches_before(flow.block_of(instruction), NEAREST_BRANCHES) {
                lanes &= values.condition(branch).map_or(u32::MAX, |it| self.lanes_that_may(it, is_taken));
            }
            lanes = self.guarded(instruction, lanes);
        }
        let result = self.evaluate(term);
        let id = match term {
            Term::Expr(id) if lanes & !result.known != 0 => id,
            _ => {
                found.extend(
                    (lanes != 0).then_some(Outcome { lanes: Lanes { known: lanes, ..result }, turn }),
                );
                return (found.len() <= MOST_OUTCOMES).then_some(());
            }
        };
        (self.depth < DEEPEST && self.spent < BUDGET).then_some(())?;
        self.depth += 1;
        let outcome = self.choice(id, lanes).and_then(|Choice { part, values, goes_round }| {
            values.into_iter().enumerate().filter(|(_, value)| value.known & lanes != 0).try_for_each(
                |(index, value)| {
                    self.assumed.push((part, value));
                    self.reassume();
                    let outcome =
                        self.explore(term, lanes & value.known, turn.or(goes_round.then_some(index)), found);
                    self.assumed.pop();
                    outcome
                },
            )
        });
        self.depth -= 1;
        self.reassume();
        outcome
    }

    fn reassume(&mut self) {
        self.evaluators[1].clear();
        self.assumed.iter().for_each(|&(id, lanes)| self.evaluators[1].assume(id, lanes));
    }

    /// The outermost part of an expression that is not known in some lanes, and has few values.
    fn choice(&mut self, id: ExprId, lanes: u32) -> Option<Choice> {
        let (kernel, expr, bounds) =
            (self.kernel, self.kernel.values.expr(id), self.kernel.values.bounds(id));
        let uniform = |values: &mut dyn Iterator<Item = u64>| values.map(Lanes::uniform).collect();
        let choice = |values, goes_round| Some(Choice { part: id, values, goes_round });
        match expr {
            Expr::Input(Input::Counter(of_loop)) => choice(self.rounds(of_loop as usize, lanes)?, false),
            _ if bounds.max - bounds.min < MOST_CHOICES && !self.is_counted(id) => {
                // The test that wraps a stage must agree with the stage, or that would grow without end.
                let stage = self.unsettled_part(expr, lanes).and_then(|part| self.choice(part, lanes));
                stage.or_else(|| choice(uniform(&mut (bounds.min..=bounds.max)), self.goes_round(id)))
            }
            Expr::Input(Input::Special { name: "%cluster_ctarank" | "%cluster_ctaid", .. }) => {
                choice(uniform(&mut (0..kernel.cluster?.min(16).into())), false)
            }
            Expr::Input(Input::Unknown(value)) => match kernel.values.ssa().definition(value) {
                Definition::Phi { .. } => choice(self.phi_values(value)?, true),
                // Another block's memory is laid out like this one's.
                Definition::Result { instruction, .. } => {
                    let mut found = Vec::new();
                    self.explore(*kernel.sources.get(&instruction)?, lanes, None, &mut found)?;
                    choice(found.into_iter().map(|it| it.lanes).collect(), false)
                }
                Definition::Entry => None,
            },
            Expr::Select(condition, first, second) => {
                let truth = self.evaluate(Term::Expr(condition));
                let lane = first_lane(lanes & !self.evaluate(Term::Expr(id)).known);
                self.choice(
                    truth.get(lane).map_or(condition, |it| if it != 0 { first } else { second }),
                    1 << lane,
                )
            }
            _ => {
                // A shuffle reads other lanes.
                let lanes = if matches!(expr, Expr::AtLane(..)) { u32::MAX } else { lanes };
                let part = expr.parts().find(|&part| lanes & !self.evaluate(Term::Expr(part)).known != 0)?;
                self.choice(part, lanes)
            }
        }
    }

    /// An operand that is not known in some lanes, and that follows from a phi whose values are being sought.
    fn unsettled_part(&mut self, expr: Expr, lanes: u32) -> Option<ExprId> {
        (!self.unsettled.is_empty()).then_some(())?;
        expr.parts().find(|&part| {
            let mut inputs = self.kernel.inputs(Term::Expr(part)).into_iter();
            inputs.any(|it| matches!(it, Input::Unknown(value) if self.unsettled.contains(&value)))
                && lanes & !self.evaluate(Term::Expr(part)).known != 0
        })
    }

    /// Whether it changes from one round of a loop to the next, and not with data.
    fn goes_round(&self, id: ExprId) -> bool {
        let inputs = self.kernel.inputs(Term::Expr(id));
        let is_phi = |value| matches!(self.kernel.values.ssa().definition(value), Definition::Phi { .. });
        inputs.into_iter().any(|it| {
            matches!(it, Input::Counter(_) | Input::Cycle(_))
                || matches!(it, Input::Unknown(value) if is_phi(value))
        })
    }

    /// Whether it is a counter at another width, which a short loop gives few values.
    fn is_counted(&self, id: ExprId) -> bool {
        let values = self.kernel.values;
        matches!(values.expr(id), Expr::Truncate(it) | Expr::Extend(_, it) if matches!(values.expr(it), Expr::Input(Input::Counter(_))))
    }

    /// The rounds of a loop. Of a long one, the first and the last stand for all.
    fn rounds(&mut self, of_loop: usize, lanes: u32) -> Option<Vec<Lanes>> {
        let trips = self.kernel.values.counted_loop(of_loop)?.trips?;
        let counts = Some(self.evaluate(Term::Expr(trips.count))).filter(|it| lanes & !it.known == 0)?;
        let flow = self.kernel.flow;
        // Up to the test, and after the loop, the counter gets one further.
        let is_in_body = |block| {
            flow.loops_around(block).any(|it| it == of_loop)
                && block != flow.block_of(trips.test)
                && flow.dominates(flow.block_of(trips.test), block)
        };
        let more =
            u64::from(trips.tests_first && !self.instruction.is_some_and(|it| is_in_body(flow.block_of(it))));
        let most = each_lane(lanes).map(|lane| counts.values[lane].saturating_add(more)).max()?;
        let (first, last) = (
            0..most.min(MOST_CHOICES / 2),
            most.saturating_sub(MOST_CHOICES / 2).max(MOST_CHOICES / 2)..most,
        );
        Some(
            first
                .chain(last)
                .map(|round| {
                    Lanes::from_fn(|lane| (round < counts.values[lane].saturating_add(more)).then_some(round))
                })
                .collect(),
        )
    }

    /// What a phi can hold, found by going round until nothing new turns up.
    fn phi_values(&mut self, phi: ValueId) -> Option<Vec<Lanes>> {
        if let Some(known) = self.phis.get(&phi) {
            return known.clone();
        }
        self.phis.insert(phi, Some(Vec::new()));
        self.unsettled.push(phi);
        if self.unsettled.len() == 1 {
            let outer = (mem::take(&mut self.assumed), self.instruction.take());
            let is_settled = self.settle().is_some();
            (self.assumed, self.instruction) = outer;
            self.reassume();
            for phi in mem::take(&mut self.unsettled).into_iter().filter(|_| !is_settled) {
                self.phis.insert(phi, None);
            }
        }
        self.phis[&phi].clone()
    }

    fn settle(&mut self) -> Option<()> {
        let (values, mut has_grown) = (self.kernel.values, true);
        while mem::take(&mut has_grown) {
            let mut index = 0;
            while let Some(&phi) = self.unsettled.get(index) {
                let mut found = vec![];
                for operand in values
                    .ssa()
                    .operands(phi)
                    .filter(|it| values.ssa().definition(it.value) != Definition::Entry)
                {
                    self.explore(Term::Expr(values.of_value(operand.value)), u32::MAX, None, &mut found)?;
                }
                let known = self.phis.get_mut(&phi)?.as_mut()?;
                for Outcome { lanes, .. } in found {
                    has_grown |= !known.contains(&lanes);
                    known.extend((!known.contains(&lanes)).then_some(lanes));
                }
                known.sort_unstable_by_key(|lanes| lanes.values[0]);
                (known.len() <= MOST_PHI_VALUES && self.unsettled.len() <= MOST_PHIS && self.spent < BUDGET)
                    .then_some(())?;
                index += 1;
            }
        }
        Some(())
    }
}

fn input(kernel: &Kernel<'_>, warp: usize, loaded: &HashMap<ValueId, u64>, input: Input) -> Lanes {
    let Kernel { values, setting, block, .. } = *kernel;
    let uniform = match input {
        Input::ThreadIndex(axis) => {
            let (stride, size) = (block[..axis.into()].iter().product::<u32>(), block[usize::from(axis)]);
            return Lanes::from_fn(|lane| Some(((warp * WARP_SIZE + lane) as u32 / stride % size).into()));
        }
        Input::Lane => return Lanes::from_fn(|lane| Some(lane as u64)),
        Input::BlockSize(axis) => Some(block[usize::from(axis)].into()),
        Input::GridSize(axis) => setting.grid.map(|sizes| sizes[usize::from(axis)].into()),
        Input::Parameter { .. } => setting.number(values, input),
        Input::Variable(index) => kernel.layout.address(index),
        Input::Window(_) => Some(SHARED_WINDOW),
        Input::Unknown(value) => loaded.get(&value).copied(),
        _ => None,
    };
    uniform.map_or(Lanes::UNKNOWN, Lanes::uniform)
}
