//! From an address, which is a sum of numbers, to a pointer with indices.

use alloc::vec::Vec;

use super::Lowering;
use crate::{
    isa::typed::StateSpace,
    lift::{
        ir::{Id, Op},
        ty::{Kind, signed},
    },
};

/// How many additions are followed to find a base, and how many are taken apart in what is added to it.
const LONGEST_PATH: usize = 32;
const MOST_SPLITS: usize = 3;

/// The rank of what is known to be an address.
const CERTAIN: u8 = 4;

impl Lowering<'_, '_> {
    /// How much a new operation looks like the base of an address.
    pub fn rank(&self, id: Id) -> u8 {
        let operation = &self.body[id];
        match operation.op {
            Op::InSpace(_) => CERTAIN,
            _ if operation.is_pointer => CERTAIN,
            Op::Add => self.ranks[operation.operands[0]].max(self.ranks[operation.operands[1]]),
            Op::Subtract => self.ranks[operation.operands[0]],
            Op::Load(_) | Op::Lane(_) | Op::Call(_) | Op::Select | Op::Output => {
                u8::from(operation.bits == 64)
            }
            _ => 0,
        }
    }

    /// Notes that a value is converted as an address.
    pub fn note_address(&mut self, id: Id) {
        self.ranks[id] = CERTAIN;
    }

    /// A pointer to a variable, through which anything may be read.
    pub fn pointer_to(&mut self, variable: usize) -> Id {
        self.unit.variables[variable].is_read = true;
        self.pure(Op::Address(variable), 64, &[])
    }

    /// The address of a variable in its own space.
    pub fn address_of(&mut self, variable: usize) -> Id {
        let pointer = self.pointer_to(variable);
        match &self.unit.variables[variable] {
            own if own.space == Some(StateSpace::Param) && !own.is_grid_constant => {
                self.in_space(pointer, Some(StateSpace::Local))
            }
            own => self.in_space(pointer, own.space),
        }
    }

    pub fn in_space(&mut self, pointer: Id, space: Option<StateSpace>) -> Id {
        match space {
            None | Some(StateSpace::Global) => pointer,
            Some(space) => {
                self.pure(Op::InSpace(space), if space == StateSpace::Shared { 32 } else { 64 }, &[pointer])
            }
        }
    }

    /// The pointer for an address in a space, or for a generic one.
    pub fn pointer(&mut self, address: Id, space: Option<StateSpace>) -> Id {
        let space = space.filter(|&space| space != StateSpace::Global);
        let address = match self.body[address].op {
            Op::Extend(Kind::Unsigned) if space.is_some() => self.body[address].operands[0],
            _ => address,
        };
        // The sums on the way to the base, outermost first, each with what it adds and the sign of that.
        let (mut path, mut base) = (Vec::new(), address);
        let known =
            |this: &Self, id| this.pointers.get(&(id, space)).copied().filter(|&it| this.is_available(it));
        while let (op @ (Op::Add | Op::Subtract), None) = (self.body[base].op, known(self, base))
            && path.len() < LONGEST_PATH
        {
            let [a, b] = self.body[base].operands[..] else { break };
            let (inner, term) = if op == Op::Add && self.ranks[b] > self.ranks[a] { (b, a) } else { (a, b) };
            let least = if space.is_some() || self.body[base].bits < 64 { CERTAIN } else { 1 };
            if self.ranks[inner] < least
                && (self.body.constant(term).is_none() || self.body[base].bits < 64 && space.is_none())
            {
                break;
            }
            path.push((base, term, if op == Op::Add { 1 } else { -1 }));
            base = inner;
        }
        let mut pointer = match (known(self, base), self.body[base].op, space) {
            (Some(known), ..) => known,
            (_, Op::InSpace(_), Some(_)) => self.body[base].operands[0],
            _ if self.body[base].is_pointer
                && (space.is_none() || matches!(self.body[base].op, Op::Address(_))) =>
            {
                base
            }
            (_, op @ (Op::Parameter | Op::Phi), None)
                if self.body[base].bits == 64 && self.body[base].ty.is_none() =>
            {
                self.body[base].is_pointer = true;
                self.pointer_phis.extend((op == Op::Phi).then_some(base));
                base
            }
            _ => {
                // Only the whole address is sure to lie in the space's window.
                if space.is_some() && path.iter().any(|step| self.body.constant(step.1).is_none()) {
                    (base, path) = (address, Vec::new());
                }
                let base = if space.is_some() { base } else { self.resize(base, 64, Kind::Unsigned) };
                self.pure(Op::Pointer(space), 64, &[base])
            }
        };
        for (sum, term, sign) in path.into_iter().rev() {
            pointer = self.add_term(pointer, term, sign, MOST_SPLITS);
            self.pointers.insert((sum, space), pointer);
        }
        pointer
    }

    /// A pointer plus so many times a number of bytes.
    fn add_term(&mut self, pointer: Id, mut term: Id, mut factor: i64, splits: usize) -> Id {
        let bits = self.body[term].bits;
        if let (Op::Add, &[a, b], 1..) = (self.body[term].op, &self.body[term].operands[..], splits) {
            let pointer = self.add_term(pointer, a, factor, splits - 1);
            return self.add_term(pointer, b, factor, splits - 1);
        }
        for _ in 0..MOST_SPLITS {
            let operands = &self.body[term].operands;
            let own = match (self.body[term].op, operands.get(1).and_then(|&it| self.body.constant(it))) {
                (Op::Multiply, Some(value)) => signed(value, bits),
                (Op::ShiftLeft, Some(distance @ ..31)) => 1 << distance,
                _ => break,
            };
            let Some(product) = factor.checked_mul(own).filter(|it| it.unsigned_abs() < 1 << 31) else {
                break;
            };
            (term, factor) = (operands[0], product);
        }
        if let Some(value) = self.body.constant(term) {
            return self.offset(pointer, signed(value, bits).wrapping_mul(factor));
        }
        // A constant is added last, so that neighbouring accesses share the rest.
        let (pointer, bytes) = self.without_offset(pointer);
        let pointer = self.pure(Op::Advance(factor), 64, &[pointer, term]);
        self.offset(pointer, bytes)
    }

    fn without_offset(&self, pointer: Id) -> (Id, i64) {
        match (self.body[pointer].op, &self.body[pointer].operands[..]) {
            (Op::Advance(1), &[base, index]) => {
                self.body.constant(index).map_or((pointer, 0), |it| (base, it as i64))
            }
            _ => (pointer, 0),
        }
    }

    /// A pointer plus a constant number of bytes.
    pub fn offset(&mut self, pointer: Id, bytes: i64) -> Id {
        let (pointer, own) = self.without_offset(pointer);
        match own.wrapping_add(bytes) {
            0 => pointer,
            bytes => {
                let index = self.constant(64, bytes as u64);
                self.pure(Op::Advance(1), 64, &[pointer, index])
            }
        }
    }
}
