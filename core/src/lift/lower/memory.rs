//! Loads, stores, atomics and conversions of addresses.

use alloc::{format, vec, vec::Vec};

use super::{
    Lowering,
    arithmetic::has_only,
    operands::{Element, Named},
};
use crate::{
    isa::{Modifier, Opcode, OperandName, Resolved, TypeKind, typed::StateSpace},
    lift::{
        ir::{Access, Id, Op},
        ty::{Kind, Ty},
        variables::{Home, Shape},
    },
    syntax::ast::{Function, Operand},
};

/// Where an access goes.
enum Place {
    /// A scalar parameter, and an offset in it.
    Parameter(Id, i64),
    /// A variable that stands for an argument or a result, and whose address is not taken.
    Cell(usize, i64),
    Pointer(Id),
}

impl<'a> Lowering<'_, 'a> {
    pub fn memory(&mut self, resolved: &Resolved<'a>) -> Option<()> {
        // C++ has no pointer for an address in another block's shared memory.
        if resolved.first_space() == Some(StateSpace::SharedCluster) {
            return None;
        }
        match resolved.opcode() {
            Opcode::Ld | Opcode::LdGlobalNc | Opcode::Ldu | Opcode::St => self.access(resolved),
            Opcode::Atom | Opcode::Red => self.atomic(resolved),
            Opcode::Cvta => {
                let (address, space) = (self.read(resolved, OperandName::A)?, self.space(resolved));
                let result = match (space, resolved.has(Modifier::To)) {
                    (Some(StateSpace::Global), _) if !matches!(self.body[address].op, Op::Constant(_)) => {
                        self.note_address(address);
                        address
                    }
                    (_, true) => {
                        let pointer = self.pointer(address, None);
                        self.in_space(pointer, space)
                    }
                    _ => self.pointer(address, space),
                };
                self.write(resolved, OperandName::P, result)
            }
            _ => None,
        }
    }

    fn space(&self, resolved: &Resolved<'a>) -> Option<StateSpace> {
        let is_kernel = Function::cast(self.item).is_none_or(Function::is_entry);
        Some(match resolved.first_space()?.base() {
            StateSpace::Param if !is_kernel && resolved.opcode() != Opcode::Cvta => StateSpace::Local,
            space => space,
        })
    }

    fn place(&mut self, resolved: &Resolved<'a>) -> Option<Place> {
        let (operand, space) = (resolved.operand_in(OperandName::A)?, self.space(resolved));
        let Operand::Address(address) = operand else {
            let value = self.natural(Element(operand, None), Ty::unsigned(64))?;
            let own = self.body[value].operands.first().map(|&base| self.body[base].op);
            let space = if let Some(Op::InSpace(own)) = own { Some(own) } else { space };
            return Some(Place::Pointer(self.pointer(value, space)));
        };
        let offset = address.offset()?;
        let Some(base) = address.base() else {
            let value = self.constant(64, offset as u64);
            return Some(Place::Pointer(self.pointer(value, space)));
        };
        let pointer = match self.named(base.name_node())? {
            Named::Parameter(parameter) => return Some(Place::Parameter(parameter, offset)),
            Named::Variable(variable) => {
                let is_taken = self.uses[self.flow.name_at(base.name_node().id())?].is_taken;
                if self.unit.variables[variable].space == Some(StateSpace::Param) && !is_taken {
                    return Some(Place::Cell(variable, offset));
                }
                self.pointer_to(variable)
            }
            _ => {
                let value = self.reference(base, None)?;
                self.pointer(value, space)
            }
        };
        Some(Place::Pointer(self.offset(pointer, offset)))
    }

    fn access(&mut self, resolved: &Resolved<'a>) -> Option<()> {
        use Modifier::{Nc, V2, V4, Volatile, Weak};
        let (ty, is_store) = (Ty::of(resolved.first_type()?), resolved.opcode() == Opcode::St);
        let data =
            self.elements(resolved.operand_in(if is_store { OperandName::B } else { OperandName::D })?);
        let is_param = resolved.first_space().is_some_and(|space| space.base() == StateSpace::Param);
        let fits = matches!(data.len(), 1 | 2 | 4) && ty.bits <= 64 && ty.bytes() * data.len() as u64 <= 16;
        let access = match resolved.opcode() {
            _ if data.is_empty()
                || !is_param && !(fits && has_only(resolved, &[Nc, V2, V4, Volatile, Weak])) =>
            {
                return None;
            }
            _ if resolved.has(Volatile) => Some(Access::Volatile).filter(|_| data.len() == 1)?,
            Opcode::LdGlobalNc => Access::ReadOnly,
            _ => Access::Plain,
        };
        let (place, step) = (self.place(resolved)?, ty.bytes() as i64);
        let at = |offset: i64, lane: usize| offset.wrapping_add(step * lane as i64);
        if is_store {
            let values: Vec<_> = data.into_iter().map(|it| self.element(it, ty)).collect::<Option<_>>()?;
            match place {
                Place::Parameter(..) => return None,
                Place::Cell(cell, offset) => values
                    .iter()
                    .enumerate()
                    .for_each(|(lane, &it)| self.store_variable(cell, at(offset, lane), it)),
                Place::Pointer(pointer) => {
                    let value =
                        if values.len() == 1 { values[0] } else { fits.then(|| self.vector(&values))? };
                    self.effect(Op::Store(access), 0, &[pointer, value]);
                }
            }
            return Some(());
        }
        let lanes = 0..data.len();
        let values = match place {
            Place::Parameter(id, offset) => {
                lanes.map(|it| self.field(id, at(offset, it), ty)).collect::<Option<_>>()?
            }
            Place::Cell(cell, offset) => {
                lanes.map(|lane| self.load_variable(cell, at(offset, lane), ty)).collect()
            }
            Place::Pointer(pointer) if fits || data.len() == 1 => {
                let load = self.add(Op::Load(access), ty.bits, &[pointer]);
                (self.body[load].lanes, self.body[load].has_effect) =
                    (data.len() as u8, access == Access::Volatile);
                if data.len() == 1 { vec![load] } else { lanes.map(|lane| self.lane(load, lane)).collect() }
            }
            Place::Pointer(_) => return None,
        };
        data.into_iter().zip(values).for_each(|(element, value)| self.assign(element, value, ty.kind));
        Some(())
    }

    /// Some bytes of a value, if it has them.
    fn field(&mut self, value: Id, offset: i64, ty: Ty) -> Option<Id> {
        let start = u8::try_from(offset).ok()?.checked_mul(8)?;
        (start.checked_add(ty.bits)? <= self.body[value].bits).then(|| {
            let shifted = self.binary_with(Op::ShiftRight(Kind::Unsigned), value, start.into());
            self.resize(shifted, ty.bits, Kind::Unsigned)
        })
    }

    /// Reads a variable that no pointer reaches, without a load if this block has just written it.
    pub fn load_variable(&mut self, variable: usize, offset: i64, ty: Ty) -> Id {
        let stored = self
            .stored
            .get(&variable)
            .filter(|it| it.1 == self.block && !self.unit.variables[variable].is_read)
            .copied();
        if let Some(value) = stored.and_then(|stored| self.field(stored.0, offset, ty)) {
            return value;
        }
        let pointer = self.pointer_to(variable);
        let pointer = self.offset(pointer, offset);
        let own = &self.unit.variables[variable];
        if own.home == Home::Parameter && Function::cast(self.item).is_some_and(Function::is_entry) {
            return self.pure(Op::Load(Access::Constant), ty.bits, &[pointer]);
        }
        self.add(Op::Load(Access::Plain), ty.bits, &[pointer])
    }

    pub fn store_variable(&mut self, variable: usize, offset: i64, value: Id) {
        let own = &self.unit.variables[variable];
        if own.shape == Shape::Scalar && offset == 0 && !own.is_read {
            self.stored.insert(variable, (value, self.block));
        } else {
            self.stored.remove(&variable);
        }
        let pointer = self.pure(Op::Address(variable), 64, &[]);
        let pointer = self.offset(pointer, offset);
        self.effect(Op::Store(Access::Plain), 0, &[pointer, value]);
    }

    fn atomic(&mut self, resolved: &Resolved<'a>) -> Option<()> {
        use Modifier::*;
        const NAMES: [(Modifier, &str); 10] = [
            (Add, "Add"),
            (Min, "Min"),
            (Max, "Max"),
            (Inc, "Inc"),
            (Dec, "Dec"),
            (And, "And"),
            (Or, "Or"),
            (Xor, "Xor"),
            (Exch, "Exch"),
            (Cas, "CAS"),
        ];
        let (operation, name) = NAMES.into_iter().find(|name| resolved.has(name.0))?;
        let written =
            resolved.first_type().filter(|it| it.is_integer_or_bits() || it.holds == TypeKind::Float)?;
        let ty = match Ty::of(written) {
            ty if ty.is_signed() && operation == Add => Ty::unsigned(ty.bits),
            ty => ty,
        };
        if !matches!(ty.bits, 32 | 64) || !has_only(resolved, &[operation, Relaxed, Gpu, Cta, Sys]) {
            return None;
        }
        let Place::Pointer(pointer) = self.place(resolved)? else { return None };
        let mut arguments = vec![(pointer, ty.pointer()), (self.read(resolved, OperandName::B)?, ty)];
        if operation == Cas {
            arguments.push((self.read(resolved, OperandName::C)?, ty));
        }
        let scope = [(Cta, "_block"), (Sys, "_system")].into_iter().find(|scope| resolved.has(scope.0));
        let name = format!("atomic{name}{}", scope.map_or("", |scope| scope.1));
        let old = self.library(&name, Some(ty), &arguments, true);
        self.write(resolved, OperandName::D, old)
    }
}
