//! Where expressions are built. Each is simplified on the way in, and stored once.
//!
//! Every rule is exact for all inputs, wrap-around included. The rules prefer what a person would write: factors,
//! quotients and remainders in place of shifts and masks, and sums in place of an `or` of separate fields.

mod bitwise;
mod choice;
mod cycle;
mod divide;
mod magic;
mod resize;
mod substitute;
mod sum;

use alloc::vec::Vec;
use core::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

pub(crate) use self::sum::Linear;
pub(super) use self::{cycle::fit_cycle, substitute::Substitution};
use super::{Bounds, Dependence, Expr, ExprId, Input, Operator, Sign, Term, low_bits};
use crate::limits::MAX_VALUE_SIZE;

#[derive(Clone, Copy, Debug)]
struct Record {
    /// A sum's terms are not in it, but in [`Arena::terms`].
    expr: Expr<'static>,
    first_term: u32,
    term_count: u16,
    /// Its leaves and operators, where a shared part counts each time.
    size: u16,
    bits: u8,
    dependence: Dependence,
    birth: Birth,
    bounds: Bounds,
}

/// The rank of the last block that defines an input of an expression. It is 0 if all are there from the start.
///
/// Those blocks all dominate the expression's use, and so one another.
pub(super) type Birth = u32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Arena {
    records: Vec<Record>,
    terms: Vec<Term>,
    /// All but unknowns, which are made once each.
    known: HashTable<ExprId>,
    hasher: DefaultHashBuilder,
}

impl Arena {
    pub fn with_capacity(count: usize) -> Self {
        Self { records: Vec::with_capacity(count), known: HashTable::with_capacity(count), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    #[inline]
    pub fn expr(&self, id: ExprId) -> Expr<'_> {
        view(&self.records[id.index()], &self.terms)
    }

    pub fn bits(&self, id: ExprId) -> u32 {
        self.records[id.index()].bits.into()
    }

    pub fn bounds(&self, id: ExprId) -> Bounds {
        self.records[id.index()].bounds
    }

    pub fn dependence(&self, id: ExprId) -> Dependence {
        self.records[id.index()].dependence
    }

    pub(super) fn birth(&self, id: ExprId) -> Birth {
        self.records[id.index()].birth
    }

    /// Whether it may be kept. What is built from such expressions is small enough to recurse over.
    pub fn is_within_limit(&self, id: ExprId) -> bool {
        usize::from(self.records[id.index()].size) <= MAX_VALUE_SIZE
    }

    pub fn as_constant(&self, id: ExprId) -> Option<u64> {
        self.bounds(id).constant()
    }

    /// The operands, if it is this operator.
    pub fn as_binary(&self, id: ExprId, wanted: Operator) -> Option<(ExprId, ExprId)> {
        match self.expr(id) {
            Expr::Binary(operator, a, b) if operator == wanted => Some((a, b)),
            _ => None,
        }
    }

    /// The same, if the second is a constant.
    pub fn as_binary_with_constant(&self, id: ExprId, wanted: Operator) -> Option<(ExprId, u64)> {
        let (a, b) = self.as_binary(id, wanted)?;
        Some((a, self.as_constant(b)?))
    }

    fn is_non_negative(&self, id: ExprId) -> bool {
        self.bounds(id).is_non_negative(self.bits(id))
    }

    pub fn constant(&mut self, bits: u32, value: u64) -> ExprId {
        self.intern(Expr::Constant(value & low_bits(bits)), bits)
    }

    pub(super) fn input(&mut self, input: Input, bits: u32, bounds: Bounds, birth: Birth) -> ExprId {
        if let Some(value) = bounds.constant() {
            return self.constant(bits, value);
        }
        let dependence = match input {
            Input::ThreadIndex(_) | Input::Lane => Dependence::THREAD,
            Input::BlockIndex(_) | Input::BlockSize(_) | Input::GridSize(_) | Input::Special { .. } => {
                Dependence::BLOCK
            }
            Input::Parameter { .. } => Dependence::PARAMETER,
            Input::Variable(_) | Input::Window(_) => Dependence::ADDRESS,
            Input::Counter(_) | Input::Cycle(_) => Dependence::COUNTER,
            Input::Unknown(_) => Dependence::UNKNOWN,
        };
        let (expr, bits) = (Expr::Input(input), bits as u8);
        let record = Record { expr, first_term: 0, term_count: 0, size: 1, bits, dependence, birth, bounds };
        if dependence == Dependence::UNKNOWN {
            self.records.push(record);
            return ExprId(self.records.len() as u32 - 1);
        }
        self.find(expr, bits).unwrap_or_else(|hash| self.insert(record, hash))
    }

    /// An input that is no unknown, if it has been made.
    pub(super) fn find_input(&self, input: Input, bits: u8) -> Option<ExprId> {
        self.find(Expr::Input(input), bits).ok()
    }

    /// Marks an unknown, of which nothing has been built yet, as one that a loop hands on.
    pub(super) fn mark_carried(&mut self, unknown: ExprId) {
        self.records[unknown.index()].dependence = Dependence::UNKNOWN.with(Dependence::CARRIED);
    }

    pub fn binary(&mut self, operator: Operator, a: ExprId, b: ExprId) -> ExprId {
        let (bits, is_comparison) = (self.bits(a), matches!(operator, Operator::Eq | Operator::Less(_)));
        let folded =
            self.as_constant(a).zip(self.as_constant(b)).and_then(|(a, b)| operator.apply(a, b, bits));
        if let Some(value) = folded {
            return self.constant(if is_comparison { 1 } else { bits }, value);
        }
        let order = |id| (self.as_constant(id).is_some(), id);
        let (a, b) = if operator.is_commutative() && order(b) < order(a) { (b, a) } else { (a, b) };
        let operator = self.without_needless_sign(operator, a, b);
        let simpler = match operator {
            Operator::Mul => self.product(a, b),
            Operator::MulHigh(sign) => self.high_product(sign, a, b),
            Operator::Div(_) | Operator::DivCeil if self.as_constant(b) == Some(1) => Some(a),
            Operator::Div(Sign::Unsigned) => self.as_constant(b).and_then(|b| self.quotient(a, b)),
            Operator::Rem(Sign::Unsigned) => self.as_constant(b).and_then(|b| self.remainder(a, b)),
            Operator::DivCeil => self.exact_quotient(a, b),
            Operator::Div(Sign::Signed) | Operator::Rem(Sign::Signed) => None,
            Operator::Min(sign) | Operator::Max(sign) => self.extreme(operator, sign, a, b),
            Operator::Shl | Operator::Shr(_) => self.shift(operator, a, b),
            Operator::And => self.conjunction(a, b),
            Operator::Or | Operator::Xor => self.union(operator, a, b),
            Operator::Eq => self.equality(a, b),
            Operator::Less(_) => (a == b).then(|| self.constant(1, 0)),
        };
        simpler.unwrap_or_else(|| {
            self.intern(Expr::Binary(operator, a, b), if is_comparison { 1 } else { bits })
        })
    }

    /// The same with a constant as the second operand.
    pub fn binary_with(&mut self, operator: Operator, a: ExprId, b: u64) -> ExprId {
        let is_shift = matches!(operator, Operator::Shl | Operator::Shr(_));
        let b = self.constant(if is_shift { 32 } else { self.bits(a) }, b);
        self.binary(operator, a, b)
    }

    fn without_needless_sign(&self, operator: Operator, a: ExprId, b: ExprId) -> Operator {
        use {Operator::*, Sign::*};
        match operator {
            _ if !self.is_non_negative(a) => operator,
            Shr(Signed) => Shr(Unsigned),
            _ if !self.is_non_negative(b) => operator,
            MulHigh(_) => MulHigh(Unsigned),
            Div(_) => Div(Unsigned),
            Rem(_) => Rem(Unsigned),
            Min(_) => Min(Unsigned),
            Max(_) => Max(Unsigned),
            Less(_) => Less(Unsigned),
            _ => operator,
        }
    }

    /// The value that an expression has in another lane.
    pub(super) fn at_lane(&mut self, value: ExprId, lane: ExprId) -> ExprId {
        self.intern(Expr::AtLane(value, lane), self.bits(value))
    }

    /// Stores an expression as it is, unless its bounds make it a constant.
    fn intern(&mut self, expr: Expr<'_>, bits: u32) -> ExprId {
        let hash = match self.find(expr, bits as u8) {
            Ok(known) => return known,
            Err(hash) => hash,
        };
        let bounds = self.bounds_of(expr, bits);
        if let Some(value) = bounds.constant().filter(|_| !matches!(expr, Expr::Constant(_))) {
            return self.constant(bits, value);
        }
        let (mut size, mut dependence, mut birth) = (1u16, Dependence::default(), 0);
        for part in expr.parts().map(|part| &self.records[part.index()]) {
            size = size.saturating_add(part.size);
            (dependence, birth) = (dependence.with(part.dependence), birth.max(part.birth));
        }
        let first_term = self.terms.len();
        let expr = match expr {
            Expr::Sum { terms, constant } => {
                self.terms.extend_from_slice(terms);
                Expr::Sum { terms: &[], constant }
            }
            Expr::Constant(value) => Expr::Constant(value),
            Expr::Input(input) => Expr::Input(input),
            Expr::Binary(operator, a, b) => Expr::Binary(operator, a, b),
            Expr::Not(a) => Expr::Not(a),
            Expr::Select(condition, a, b) => Expr::Select(condition, a, b),
            Expr::Extend(sign, a) => Expr::Extend(sign, a),
            Expr::Truncate(a) => Expr::Truncate(a),
            Expr::AtLane(a, lane) => Expr::AtLane(a, lane),
        };
        let (first_term, term_count) = (first_term as u32, (self.terms.len() - first_term) as u16);
        let bits = bits as u8;
        self.insert(Record { expr, first_term, term_count, size, bits, dependence, birth, bounds }, hash)
    }

    /// The id of an expression, or else its hash.
    fn find(&self, expr: Expr<'_>, bits: u8) -> Result<ExprId, u64> {
        let hash = self.hasher.hash_one((expr, bits));
        let is_same = |&id: &ExprId| self.records[id.index()].bits == bits && self.expr(id) == expr;
        self.known.find(hash, is_same).copied().ok_or(hash)
    }

    fn insert(&mut self, record: Record, hash: u64) -> ExprId {
        let Self { records, terms, known, hasher } = self;
        let id = ExprId(records.len() as u32);
        records.push(record);
        let rehash =
            |id: &ExprId| hasher.hash_one((view(&records[id.index()], terms), records[id.index()].bits));
        known.insert_unique(hash, id, rehash);
        id
    }

    fn bounds_of(&self, expr: Expr<'_>, bits: u32) -> Bounds {
        match expr {
            Expr::Constant(value) => Bounds::exactly(value),
            Expr::Input(_) => Bounds::any(bits),
            Expr::Sum { terms, constant } => self.bounds_of_sum(terms, constant, bits),
            Expr::Binary(operator, a, b) => {
                Bounds::of_binary(operator, self.bounds(a), self.bounds(b), self.bits(a))
            }
            Expr::Not(a) => self.bounds(a).inverted(bits),
            Expr::Select(_, a, b) => self.bounds(a).or_else(self.bounds(b)),
            Expr::Extend(sign, a) => self.bounds(a).resized(sign, self.bits(a), bits),
            Expr::Truncate(a) => self.bounds(a).resized(Sign::Unsigned, self.bits(a), bits),
            Expr::AtLane(a, _) => self.bounds(a),
        }
    }
}

#[inline]
fn view<'a>(record: &Record, terms: &'a [Term]) -> Expr<'a> {
    match record.expr {
        Expr::Sum { constant, .. } => {
            Expr::Sum { terms: &terms[record.first_term as usize..][..record.term_count.into()], constant }
        }
        other => other,
    }
}
