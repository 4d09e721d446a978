//! How far apart the lanes' addresses are, even where the addresses themselves are not known.
//!
//! What is not known but is the same in all lanes only moves them together.

use alloc::vec::Vec;

use super::sample::Sample;
use crate::{
    flow::{Definition, Uniformity, ValueId},
    lanes::{LaneValues, each_lane, first_lane, low_bits},
    values::{Expr, ExprId, Input, Operator, Sign, Term, Values},
};

/// The most steps for one address, and the most unknowns that are looked into one inside another.
pub(super) const MOST_STEPS: usize = 2_000;
pub(super) const DEEPEST_UNKNOWN: usize = 4;

/// Each level of the search holds a few patterns on the stack.
pub(super) const DEEPEST_PART: usize = 32;

/// The most blocks that may lie between a phi and the branch that decides it.
pub(super) const LARGEST_REGION: usize = 32;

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
    pub values: &'a Values,
    pub sample: &'s mut Sample<'a>,
    pub uniformity: Option<&'s Uniformity<'a>>,
    pub is_kernel: bool,
    /// The lanes that take part. There is at least one.
    pub lanes: u32,
    /// The phis that are being looked into, each with the pattern that it is taken to keep.
    pub assumed: Vec<(ValueId, Option<Pattern>)>,
    /// Whether a pattern holds only while the lanes take the same paths.
    pub assumes_convergence: bool,
    /// Whether these lanes were seen to take different paths, which those of another warp may not.
    pub has_parted: bool,
    pub steps: usize,
    pub depth: usize,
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
            has_parted: false,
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
        if let Some(&values) = self.known(id) {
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

    pub fn known(&mut self, id: ExprId) -> Option<&LaneValues> {
        self.steps += 1;
        let found = self.sample.evaluate(id);
        (found.known & self.lanes == self.lanes).then_some(&found.values)
    }

    pub fn common_value(&mut self, id: ExprId) -> Option<u64> {
        let (lanes, values) = (self.lanes, self.known(id)?);
        Some(values[first_lane(lanes)]).filter(|&first| each_lane(lanes).all(|lane| values[lane] == first))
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

    /// The terms of an index that make its lanes differ, with their width.
    pub fn varying_terms(&mut self, id: ExprId) -> (u32, Vec<Term>) {
        let mut terms = match self.values.expr(id) {
            Expr::Extend(_, narrow) => return self.varying_terms(narrow),
            Expr::Sum { terms, .. } => terms.to_vec(),
            _ => alloc::vec![Term { expr: id, factor: 1 }],
        };
        terms.retain(|term| !self.is_uniform(term.expr));
        match terms[..] {
            [Term { expr, factor: 1 }] if expr != id => self.varying_terms(expr),
            _ => (self.values.bits(id), terms),
        }
    }

    /// Whether no two lanes have the same difference between two expressions, so that at most one finds them equal.
    pub fn differ_in_each_lane(&mut self, a: ExprId, b: ExprId) -> bool {
        let (Ok(first), Ok(second)) = (self.find(a), self.find(b)) else { return false };
        let apart = |lane: usize| {
            first.values[lane].wrapping_sub(second.values[lane]) & low_bits(self.values.bits(a))
        };
        each_lane(self.lanes)
            .all(|lane| each_lane(self.lanes).all(|other| other >= lane || apart(other) != apart(lane)))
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
