//! The value of an expression in each lane of a warp, given those of its inputs.

use alloc::vec::Vec;
use core::{array, fmt};

use hashbrown::HashMap;

use super::{Arena, Expr, ExprId, Input, Operator, Sign, Values, low_bits};
use crate::isa::WARP_SIZE;

/// A number for each lane of a warp, where it is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    /// Those of lanes that are not known mean nothing.
    pub values: [u64; WARP_SIZE],
    /// A bit for each lane that is.
    pub known: u32,
}

impl Lanes {
    /// Not known in any lane.
    pub const UNKNOWN: Self = Self { values: [0; WARP_SIZE], known: 0 };

    /// The same in all lanes.
    pub fn uniform(value: u64) -> Self {
        Self { values: [value; WARP_SIZE], known: u32::MAX }
    }

    /// Asks for each lane's.
    pub fn from_fn(mut value: impl FnMut(usize) -> Option<u64>) -> Self {
        let mut known = 0;
        let values = array::from_fn(|lane| value(lane).inspect(|_| known |= 1 << lane).unwrap_or(0));
        Self { values, known }
    }

    /// One lane's.
    #[inline]
    pub fn get(&self, lane: usize) -> Option<u64> {
        (self.known >> lane & 1 != 0).then(|| self.values[lane])
    }

    fn map(&self, change: impl Fn(u64) -> u64) -> Self {
        Self { values: self.values.map(change), known: self.known }
    }
}

/// Evaluates expressions under one set of inputs, and each shared part once.
pub struct Evaluator<'a> {
    arena: &'a Arena,
    /// Indices into `results`.
    done: HashMap<ExprId, usize>,
    results: Vec<Lanes>,
}

impl<'a> Evaluator<'a> {
    /// One for a function's expressions.
    pub fn new(values: &'a Values) -> Self {
        Self::in_arena(&values.arena)
    }

    pub(super) fn in_arena(arena: &'a Arena) -> Self {
        Self { arena, done: HashMap::new(), results: Vec::new() }
    }

    /// Forgets all results, for when the inputs change.
    pub fn clear(&mut self) {
        self.done.clear();
        self.results.clear();
    }

    /// Gives an expression a value until the next [`clear`](Self::clear), whatever its parts are.
    pub fn assume(&mut self, id: ExprId, lanes: Lanes) {
        self.done.insert(id, self.results.len());
        self.results.push(lanes.map(|word| word & low_bits(self.arena.bits(id))));
    }

    /// The value in each lane. It is not known where it needs an input that is not, or divides by zero.
    ///
    /// `inputs` must give the same until the next [`clear`](Self::clear). Its numbers are cut to the input's width.
    /// It is not asked for a [`Cycle`](Input::Cycle), but for that loop's counter.
    pub fn evaluate(&mut self, id: ExprId, inputs: &mut dyn FnMut(Input) -> Lanes) -> &Lanes {
        let index = self.result(id, inputs);
        &self.results[index]
    }

    fn result(&mut self, id: ExprId, inputs: &mut dyn FnMut(Input) -> Lanes) -> usize {
        if let Some(&known) = self.done.get(&id) {
            return known;
        }
        // All parts first, so that the recursion holds no lanes on the stack.
        let expr = self.arena.expr(id);
        for part in expr.parts() {
            let result = self.result(part, inputs);
            // Only a choice can do without one of its parts.
            if self.results[result].known == 0 && !matches!(expr, Expr::Select(..)) {
                self.done.insert(id, result);
                return result;
            }
        }
        self.compute(id, inputs);
        self.done.insert(id, self.results.len() - 1);
        self.results.len() - 1
    }

    #[inline(never)]
    fn compute(&mut self, id: ExprId, inputs: &mut dyn FnMut(Input) -> Lanes) {
        let (arena, mask) = (self.arena, low_bits(self.arena.bits(id)));
        let part = |id: ExprId| &self.results[self.done[&id]];
        let lanes = match arena.expr(id) {
            Expr::Constant(value) => Lanes::uniform(value),
            Expr::Input(Input::Cycle(cycle)) => {
                inputs(Input::Counter(cycle.of_loop)).map(|round| cycle.at(round))
            }
            Expr::Input(input) => inputs(input),
            Expr::Sum { terms, constant } => {
                let mut sum = Lanes::uniform(constant);
                for term in terms {
                    let own = part(term.expr);
                    sum.known &= own.known;
                    for (total, value) in sum.values.iter_mut().zip(&own.values) {
                        *total = total.wrapping_add(value.wrapping_mul(term.factor));
                    }
                }
                sum
            }
            Expr::Binary(operator, a, b) => {
                match (operator, arena.as_constant(b).filter(|b| b.is_power_of_two())) {
                    (Operator::Div(Sign::Unsigned), Some(b)) => part(a).map(|a| a >> b.ilog2()),
                    (Operator::Rem(Sign::Unsigned), Some(b)) => part(a).map(|a| a & (b - 1)),
                    _ => {
                        let (bits, a, b) = (arena.bits(a), part(a), part(b));
                        Lanes::from_fn(|lane| operator.apply(a.get(lane)?, b.get(lane)?, bits))
                    }
                }
            }
            Expr::Not(a) => part(a).map(|a| !a),
            Expr::Select(condition, a, b) => {
                let (condition, a, b) = (part(condition), part(a), part(b));
                Lanes::from_fn(|lane| if condition.get(lane)? != 0 { a } else { b }.get(lane))
            }
            Expr::Extend(sign, a) => {
                let bits = arena.bits(a);
                part(a).map(|word| sign.read(word, bits) as u64)
            }
            Expr::Truncate(a) => *part(a),
            Expr::AtLane(a, source) => {
                let (a, source) = (part(a), part(source));
                Lanes::from_fn(|lane| a.get(source.get(lane)? as usize % WARP_SIZE))
            }
        };
        self.results.push(lanes.map(|word| word & mask));
    }
}

impl fmt::Debug for Evaluator<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Evaluator").field("results", &self.results.len()).finish_non_exhaustive()
    }
}
