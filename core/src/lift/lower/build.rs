//! Adding operations, with the simplifications that spare a reader casts and neutral terms.

use alloc::{string::String, vec::Vec};

use super::Lowering;
use crate::lift::{
    ir::{Callee, Id, Op, Relation},
    signature::Passed,
    ty::{Kind, Ty, mask, signed},
};

/// How far up the dominators an earlier operation is looked for.
const LONGEST_SEARCH: usize = 64;

impl Lowering<'_, '_> {
    /// A new operation at the end of the current block.
    pub fn add(&mut self, op: Op, bits: u8, operands: &[Id]) -> Id {
        let id = self.body.push(op, bits, operands);
        (self.body[id].block, self.body[id].instruction) = (self.block, self.instruction);
        self.body.blocks[self.block].operations.push(id);
        self.ranks.push(self.rank(id));
        id
    }

    pub fn effect(&mut self, op: Op, bits: u8, operands: &[Id]) -> Id {
        let id = self.add(op, bits, operands);
        self.body[id].has_effect = true;
        id
    }

    /// Whether every path to the current block has worked out a value. It may miss one that is far away.
    pub fn is_available(&self, id: Id) -> bool {
        let (home, blocks) = (self.body[id].block, &self.body.blocks);
        let above = core::iter::successors(Some(self.block), |&block| Some(blocks[block].dominator));
        home <= self.block.min(1) || above.take(LONGEST_SEARCH).find(|&block| block <= home) == Some(home)
    }

    /// An operation with no effect, which is an earlier one if that is the same.
    pub fn pure(&mut self, op: Op, bits: u8, operands: &[Id]) -> Id {
        let key = (op, bits, operands.to_vec());
        if let Some(&known) = self.known.get(&key).filter(|&&known| self.is_available(known)) {
            return known;
        }
        let block = self.block;
        if operands.is_empty() {
            self.block = 0;
        }
        let id = self.add(op, bits, operands);
        self.block = block;
        self.known.insert(key, id);
        id
    }

    pub fn constant(&mut self, bits: u8, value: u64) -> Id {
        self.pure(Op::Constant(value & mask(bits)), bits, &[])
    }

    /// An operation on integers of the width of the first.
    pub fn binary(&mut self, op: Op, mut a: Id, mut b: Id) -> Id {
        let bits = self.body[a].bits;
        if matches!(op, Op::Add | Op::Multiply | Op::And | Op::Or | Op::Xor)
            && self.body.constant(a).is_some()
        {
            (a, b) = (b, a);
        }
        let value = match (op, self.body.constant(a), self.body.constant(b)) {
            (Op::Add | Op::Subtract | Op::Or | Op::Xor | Op::ShiftLeft | Op::ShiftRight(_), _, Some(0))
            | (Op::Multiply, _, Some(1)) => return a,
            (Op::Xor, _, Some(ones)) if ones == mask(bits) => return self.not(a),
            (Op::And, _, Some(low)) if low & low.wrapping_add(1) == 0 && self.body[a].max <= low => return a,
            (Op::And | Op::Multiply, _, Some(0)) => 0,
            (Op::Add, Some(a), Some(b)) => a.wrapping_add(b),
            (Op::Subtract, Some(a), Some(b)) => a.wrapping_sub(b),
            (Op::Multiply, Some(a), Some(b)) => a.wrapping_mul(b),
            (Op::And, Some(a), Some(b)) => a & b,
            (Op::Or, Some(a), Some(b)) => a | b,
            (Op::ShiftLeft, Some(a), Some(b)) => a.unbounded_shl(b as u32),
            (Op::ShiftRight(Kind::Unsigned), Some(a), Some(b)) => a.unbounded_shr(b as u32),
            (Op::Subtract, _, Some(b)) => {
                let negated = self.constant(bits, b.wrapping_neg());
                return self.pure(Op::Add, bits, &[a, negated]);
            }
            (_, _, right) => {
                let id = self.pure(op, bits, &[a, b]);
                let (left, max) = (self.body[a].max, self.body[id].max);
                self.body[id].max = match (op, right) {
                    (Op::And, _) => max.min(left).min(self.body[b].max),
                    (Op::ShiftRight(Kind::Unsigned), Some(by)) => max.min(left.unbounded_shr(by as u32)),
                    _ => max,
                };
                return id;
            }
        };
        self.constant(bits, value)
    }

    /// The same, with a constant on the right.
    pub fn binary_with(&mut self, op: Op, a: Id, value: u64) -> Id {
        let is_shift = matches!(op, Op::ShiftLeft | Op::ShiftRight(_));
        let b = self.constant(if is_shift { 32 } else { self.body[a].bits }, value);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, a: Id) -> Id {
        match self.body[a].op {
            Op::Not => self.body[a].operands[0],
            Op::Constant(value) => self.constant(self.body[a].bits, !value),
            _ => self.pure(Op::Not, self.body[a].bits, &[a]),
        }
    }

    pub fn compare(&mut self, relation: Relation, kind: Kind, a: Id, b: Id) -> Id {
        // Compilers keep a predicate in a wider register by choosing between two constants.
        if let (Relation::Equal | Relation::NotEqual, Op::Select, Some(value), false) =
            (relation, self.body[a].op, self.body.constant(b), kind == Kind::Float)
            && let [test, then, otherwise] = self.body[a].operands[..]
            && let (Some(then), Some(otherwise)) = (self.body.constant(then), self.body.constant(otherwise))
            && (then == value) != (otherwise == value)
        {
            return if (then == value) == (relation == Relation::Equal) { test } else { self.not(test) };
        }
        self.pure(Op::Compare(relation, kind), 1, &[a, b])
    }

    pub fn select(&mut self, test: Id, then: Id, otherwise: Id) -> Id {
        match self.body.constant(test) {
            Some(0) => otherwise,
            Some(_) => then,
            None => {
                let id = self.pure(Op::Select, self.body[then].bits, &[test, then, otherwise]);
                self.body[id].max = self.body[id].max.min(self.body[then].max.max(self.body[otherwise].max));
                id
            }
        }
    }

    /// A value at another width. `kind` says how it is extended.
    pub fn resize(&mut self, a: Id, bits: u8, kind: Kind) -> Id {
        let (from, op) = (self.body[a].bits, self.body[a].op);
        let kind = if kind == Kind::Signed && !self.body.is_small(a) { kind } else { Kind::Unsigned };
        let inner = self.body[a].operands.first().copied().unwrap_or(a);
        match op {
            _ if from == bits => a,
            _ if bits == 1 => {
                let zero = self.constant(from, 0);
                self.compare(Relation::NotEqual, Kind::Unsigned, a, zero)
            }
            _ if from == 1 => {
                let (one, zero) = (self.constant(bits, 1), self.constant(bits, 0));
                self.select(a, one, zero)
            }
            Op::Constant(value) if kind == Kind::Signed => self.constant(bits, signed(value, from) as u64),
            Op::Constant(value) => self.constant(bits, value),
            Op::InSpace(crate::isa::typed::StateSpace::Shared) if bits >= 32 => self.pure(op, bits, &[inner]),
            Op::Extend(own) if bits < from || own == kind => self.resize(inner, bits, own),
            Op::Truncate if bits < from => self.resize(inner, bits, kind),
            Op::Truncate if self.body[inner].max <= mask(from) >> u8::from(kind == Kind::Signed) => {
                self.resize(inner, bits, Kind::Unsigned)
            }
            _ => {
                let id = self.pure(if bits < from { Op::Truncate } else { Op::Extend(kind) }, bits, &[a]);
                if bits < from || kind == Kind::Unsigned {
                    self.body[id].max = self.body[id].max.min(self.body[a].max);
                }
                id
            }
        }
    }

    pub fn call_of(&mut self, callee: Callee, arguments: &[Id], has_effect: bool) -> Id {
        let bits = if let Some(Passed::Value(ty)) = callee.result { ty.bits } else { 0 };
        let callees = &mut self.body.callees;
        let index = *self.callees.entry(callee).or_insert_with_key(|callee| {
            callees.push(callee.clone());
            callees.len() - 1
        });
        let op = Op::Call(index);
        if has_effect { self.effect(op, bits, arguments) } else { self.pure(op, bits, arguments) }
    }

    /// A call of one of CUDA's functions.
    pub fn library(
        &mut self,
        name: &str,
        result: Option<Ty>,
        arguments: &[(Id, Ty)],
        has_effect: bool,
    ) -> Id {
        let callee = Callee {
            name: String::from(name),
            parameters: arguments.iter().map(|argument| Passed::Value(argument.1)).collect(),
            result: result.map(Passed::Value),
            is_library: true,
            is_overloaded: matches!(name, "min" | "max" | "__match_any_sync" | "__dp4a")
                || name.starts_with("__reduce"),
        };
        self.call_of(callee, &arguments.iter().map(|argument| argument.0).collect::<Vec<_>>(), has_effect)
    }
}
