//! How far apart the lanes' addresses are, even where the addresses themselves are not known.
//!
//! What is not known but is the same in all lanes only moves them together.

use alloc::vec::Vec;

use super::sample::Sample;
use crate::{
    flow::{Definition, Uniformity, ValueId},
    isa::Variation,
    lanes::{LaneValues, each_lane, first_lane, low_bits},
    values::{Dependence, Expr, ExprId, Input, Operator, Sign, Values},
};

/// The most steps for one address, and the most unknowns that are looked into one inside another.
const MOST_STEPS: usize = 2_000;
const DEEPEST_UNKNOWN: usize = 4;

/// Each level of the search holds a few patterns on the stack.
const DEEPEST_PART: usize = 32;

/// The most blocks that may lie between a phi and the branch that decides it.
const LARGEST_REGION: usize = 32;

/// A value in each lane, but for an unknown shift that all lanes share.
#[derive(Clone, Copy)]
pub(super) struct Pattern {
    pub values: LaneValues,
    pub shift: Option<Shift>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shift {
    /// It is a multiple of two to this power.
    pub zeros: u32,
    /// What is not known.
    pub part: ExprId,
}

/// Without a pattern, there is the part of the expression that stands in the way.
type Found = Result<Pattern, ExprId>;

pub(super) struct PatternFinder<'a, 's> {
    values: &'a Values,
    sample: &'s mut Sample<'a>,
    uniformity: Option<&'s Uniformity<'a>>,
    is_kernel: bool,
    /// The lanes that take part. There is at least one.
    lanes: u32,
    /// The phis that are being looked into, each with the pattern that it is taken to keep.
    assumed: Vec<(ValueId, Option<Pattern>)>,
    /// Whether a pattern holds only while the lanes take the same paths.
    pub assumes_convergence: bool,
    pub steps: usize,
    depth: usize,
}

fn least_aligned(a: Option<Shift>, b: Option<Shift>) -> Option<Shift> {
    a.into_iter().chain(b).min()
}

impl Pattern {
    pub fn plus(&self, other: &Self) -> Self {
        let values = core::array::from_fn(|lane| self.values[lane].wrapping_add(other.values[lane]));
        Self { values, shift: least_aligned(self.shift, other.shift) }
    }

    fn scaled(self, factor: u64) -> Self {
        let shift = self.shift.map(|shift| Shift { zeros: shift.zeros + factor.trailing_zeros(), ..shift });
        Self { values: self.values.map(|value| value.wrapping_mul(factor)), shift }
    }
}

impl<'a, 's> PatternFinder<'a, 's> {
    pub fn new(
        values: &'a Values,
        sample: &'s mut Sample<'a>,
        uniformity: Option<&'s Uniformity<'a>>,
        lanes: u32,
    ) -> Self {
        let is_kernel = !values.is_of_device_function();
        Self {
            values,
            sample,
            uniformity,
            is_kernel,
            lanes,
            assumed: Vec::new(),
            assumes_convergence: false,
            steps: 0,
            depth: 0,
        }
    }

    /// Only the low bits of the values count, as many as the expression has.
    pub fn find(&mut self, id: ExprId) -> Found {
        self.depth += 1;
        let found = if self.depth > DEEPEST_PART { Err(id) } else { self.find_in(id) };
        self.depth -= 1;
        found
    }

    fn find_in(&mut self, id: ExprId) -> Found {
        if let Some(values) = self.known(id) {
            return Ok(Pattern { values, shift: None });
        }
        if self.is_uniform(id) {
            let shift = Shift { zeros: self.values.bounds(id).trailing_zeros(), part: id };
            return Ok(Pattern { values: [0; 32], shift: Some(shift) });
        }
        match self.values.expr(id) {
            _ if self.steps > MOST_STEPS => Err(id),
            Expr::Sum { terms, constant } => {
                terms.iter().try_fold(Pattern { values: [constant; 32], shift: None }, |sum, term| {
                    Ok(sum.plus(&self.find(term.expr)?.scaled(term.factor)))
                })
            }
            // An index that wrapped between two lanes would be gigabytes out of bounds.
            Expr::Extend(_, narrow) if self.values.bits(narrow) >= 32 => {
                let (pattern, bits) = (self.find(narrow)?, self.values.bits(narrow));
                let first = pattern.values[first_lane(self.lanes)];
                let distance =
                    |value: u64| Sign::Signed.read(value.wrapping_sub(first) & low_bits(bits), bits) as u64;
                Ok(Pattern {
                    values: pattern.values.map(|value| first.wrapping_add(distance(value))),
                    ..pattern
                })
            }
            Expr::Truncate(wide) if self.values.bits(id) >= 32 => self.find(wide),
            Expr::Binary(Operator::Mul, a, b) => {
                let by_known = [(a, b), (b, a)]
                    .into_iter()
                    .find_map(|(factor, other)| Some((self.common_value(factor)?, other)));
                by_known.map_or(Err(id), |(factor, other)| Ok(self.find(other)?.scaled(factor)))
            }
            Expr::Select(condition, a, b) if self.is_uniform(condition) => {
                let (a, b) = (self.find(a)?, self.find(b)?);
                self.either(a, b, id)
            }
            Expr::Input(Input::Unknown(value)) => self.of_phi(value, id),
            _ => Err(id),
        }
    }

    fn known(&mut self, id: ExprId) -> Option<LaneValues> {
        self.steps += 1;
        let found = self.sample.evaluate(id);
        (found.known & self.lanes == self.lanes).then_some(found.values)
    }

    fn common_value(&mut self, id: ExprId) -> Option<u64> {
        let values = self.known(id)?;
        Some(values[first_lane(self.lanes)])
            .filter(|&first| each_lane(self.lanes).all(|lane| values[lane] == first))
    }

    /// The pattern of a value that all lanes take from one or the other, if those differ only by a shift.
    fn either(&self, a: Pattern, b: Pattern, id: ExprId) -> Found {
        let apart =
            |lane: usize| a.values[lane].wrapping_sub(b.values[lane]) & low_bits(self.values.bits(id));
        let distance = apart(first_lane(self.lanes));
        let shift = least_aligned(a.shift, b.shift);
        let shift = least_aligned(shift, Some(Shift { zeros: distance.trailing_zeros(), part: id }));
        each_lane(self.lanes).all(|lane| apart(lane) == distance).then_some(Pattern { shift, ..a }).ok_or(id)
    }

    fn of_phi(&mut self, phi: ValueId, id: ExprId) -> Found {
        let (flow, ssa) = (self.values.flow(), self.values.ssa());
        if let Some(&(_, assumed)) = self.assumed.iter().find(|&&(other, _)| other == phi) {
            return assumed.ok_or(id);
        }
        let Definition::Phi { block } = ssa.definition(phi) else { return Err(id) };
        if self.assumed.len() == DEEPEST_UNKNOWN || flow.predecessors(block).len() > LARGEST_REGION {
            return Err(id);
        }
        self.assumed.push((phi, None));
        let is_back = |from: Option<usize>| from.is_some_and(|from| flow.dominates(block, from));
        let mut operands = [false, true]
            .into_iter()
            .flat_map(|back| ssa.operands(phi).filter(move |it| is_back(it.from) == back));
        let found = self.lanes_arrive_together(block).then_some(()).ok_or(id).and_then(|()| {
            operands.try_fold(None, |so_far, operand| {
                let own = self.find(self.values.of_value(operand.value))?;
                let both = so_far.map_or(Ok(own), |so_far| self.either(so_far, own, id))?;
                self.assumed.last_mut().into_iter().for_each(|it| it.1 = Some(both));
                Ok(Some(both))
            })
        });
        self.assumed.pop();
        found?.ok_or(id)
    }

    /// Whether no branch between a block and its dominator sends lanes different ways because of their data.
    fn lanes_arrive_together(&mut self, block: usize) -> bool {
        let flow = self.values.flow();
        let (mut region, mut done) = (alloc::vec![block], 0);
        while let Some(&to) = region.get(done) {
            done += 1;
            let entrances = flow.predecessors(to).iter().filter(|&&from| !flow.dominates(block, from));
            for &from in entrances.filter(|_| Some(to) != flow.blocks()[block].dominator) {
                if !region.contains(&from) {
                    region.push(from);
                }
                let condition =
                    flow.guarded_edge(from, to).and_then(|(branch, _)| self.values.condition(branch));
                let is_together = flow.successors(from).len() == 1
                    || condition.is_some_and(|it| self.keeps_lanes_together(it));
                if !is_together || region.len() > LARGEST_REGION {
                    return false;
                }
            }
        }
        true
    }

    /// A test of an index against a bound parts the lanes only at the edge of the data, which is not the usual case.
    fn keeps_lanes_together(&mut self, condition: ExprId) -> bool {
        self.assumes_convergence |= self.values.dependence(condition).has(Dependence::THREAD);
        self.has_uniform_unknowns(condition)
    }

    fn has_uniform_unknowns(&mut self, id: ExprId) -> bool {
        match self.values.expr(id) {
            _ if self.is_kernel && !self.values.dependence(id).has(Dependence::UNKNOWN) => true,
            Expr::Input(Input::Unknown(_) | Input::Parameter { .. }) => self.is_uniform(id),
            expr => expr.parts().all(|part| self.has_uniform_unknowns(part)),
        }
    }

    /// Whether all lanes that take part have the same value.
    fn is_uniform(&mut self, id: ExprId) -> bool {
        if self.known(id).is_some() || self.steps > MOST_STEPS {
            return self.common_value(id).is_some();
        }
        match self.values.expr(id) {
            Expr::Input(Input::Parameter { .. }) => self.is_kernel,
            Expr::Input(Input::Variable(_)) => false,
            Expr::Input(Input::Unknown(value)) => self.is_uniform_value(value),
            Expr::Input(Input::Counter(of_loop)) => self.lanes_leave_together(of_loop as usize),
            Expr::Input(Input::Cycle(cycle)) => self.lanes_leave_together(cycle.of_loop as usize),
            Expr::AtLane(_, lane) => self.is_uniform(lane),
            expr => expr.parts().all(|part| self.is_uniform(part)),
        }
    }

    fn lanes_leave_together(&mut self, of_loop: usize) -> bool {
        let trips =
            self.values.counted_loop(of_loop).and_then(|it| it.trips).filter(|it| !it.may_leave_early);
        trips
            .and_then(|trips| self.values.condition(trips.test))
            .is_some_and(|it| self.keeps_lanes_together(it))
    }

    fn is_uniform_value(&mut self, value: ValueId) -> bool {
        let is_defined = self.values.ssa().definition(value) != Definition::Entry;
        if is_defined && self.uniformity.is_some_and(|uniformity| uniformity.is_uniform_value(value)) {
            return true;
        }
        // What is loaded by a warp's index differs within the block, but not within the warp.
        let Definition::Result { instruction, previous: None } = self.values.ssa().definition(value) else {
            return false;
        };
        let [place] = self.values.places_in(instruction) else { return false };
        let may_be_shared = self.values.flow().variation(instruction) == Variation::FollowsOperands;
        may_be_shared && self.assumed.len() < DEEPEST_UNKNOWN && {
            self.assumed.push((value, None));
            let is_uniform = self.is_uniform(place.address);
            self.assumed.pop();
            is_uniform
        }
    }

    /// An input in an expression that is not known. One that may differ between lanes comes first.
    pub fn missing_input(&mut self, id: ExprId) -> ExprId {
        let unknown: Vec<_> =
            self.values.expr(id).parts().filter(|&part| self.known(part).is_none()).collect();
        let culprit =
            unknown.iter().copied().find(|&part| !self.is_uniform(part)).or(unknown.first().copied());
        culprit.map_or(id, |part| self.missing_input(part))
    }
}
