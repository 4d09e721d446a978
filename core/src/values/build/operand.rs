//! Reading and writing the operands of an instruction.

use super::Builder;
use crate::{
    flow::Definition,
    isa::{OperandName, RegisterVariation, Resolved, SpecialRegister, Type, TypeKind},
    model::Meaning,
    syntax::ast::{Initializer, Operand, Reference},
    values::{Bounds, ExprId, Input, Operator, Sign},
};

pub(super) fn sign_of(of: &Type) -> Sign {
    if of.holds == TypeKind::Signed { Sign::Signed } else { Sign::Unsigned }
}

impl<'a> Builder<'a> {
    /// The operand with this name, read as the instruction reads it.
    pub(super) fn operand(&mut self, resolved: &Resolved<'a>, name: OperandName) -> Option<ExprId> {
        self.read(resolved.operand_in(name)?, resolved.operand_type(name)?)
    }

    pub(super) fn read(&mut self, operand: Operand<'a>, of: &Type) -> Option<ExprId> {
        let bits = Some(of.bits()).filter(|bits| (1..=64).contains(bits))?;
        if let Operand::Constant(constant) = operand {
            return Some(self.arena.constant(bits, of.encode(constant.value()?)?));
        }
        self.read_bits(operand, bits)
    }

    /// An operand that is no constant, at a width.
    pub(super) fn read_bits(&mut self, operand: Operand<'a>, bits: u32) -> Option<ExprId> {
        let whole = self.read_whole(operand, bits)?;
        (self.arena.bits(whole) >= bits).then(|| self.arena.resize(whole, Sign::Unsigned, bits))
    }

    /// An operand that is no constant, at its register's width. What has no width of its own gets `bits`.
    pub(super) fn read_whole(&mut self, operand: Operand<'a>, bits: u32) -> Option<ExprId> {
        let (base, offset) = match operand {
            Operand::Reference(reference) => return self.name(reference, bits),
            Operand::Not(not) => return self.name(not.operand()?, 1).map(|it| self.arena.not(it)),
            Operand::Address(address) => match address.base() {
                Some(base) => (self.name(base, bits)?, address.offset()?),
                None => (self.arena.constant(bits, 0), address.offset()?),
            },
            Operand::Offset(sum) => {
                let Some(Initializer::Symbol(base)) = sum.base() else { return None };
                (self.name(base, bits)?, sum.offset()?)
            }
            Operand::Element(element) => {
                let Meaning::Variable(storage) = self.names.meaning(element.array()?.name_node())? else {
                    return None;
                };
                let mut address = self.name(element.array()?, bits)?;
                if let Some(index) = element.index() {
                    let index = self.name(index, bits)?;
                    let index = self.arena.resize(index, Sign::Unsigned, self.arena.bits(address));
                    address = self.arena.add_multiple(address, storage.element_bytes(), index);
                }
                (address, element.offset()?.wrapping_mul(storage.element_bytes() as i64))
            }
            _ => return None,
        };
        Some(self.arena.add_constant(base, offset as u64))
    }

    fn name(&mut self, reference: Reference<'a>, bits: u32) -> Option<ExprId> {
        let node = reference.name_node();
        match self.names.meaning(node) {
            Some(Meaning::Register(storage)) if storage.lanes > 1 || storage.value_type.bits() > 64 => None,
            Some(Meaning::Variable(_)) if reference.selector().is_none() => self.variable(node, bits),
            Some(Meaning::Register(_)) | None => {
                match self.ssa.read_at(node.id()) {
                    Some(value) => reference.selector().is_none().then(|| self.value(value, bits)),
                    None if node.text().starts_with('%') => self.special(reference),
                    // The declaration may have been left out of a snippet.
                    None => self.variable(node, bits).filter(|_| reference.selector().is_none()),
                }
            }
            Some(_) => None,
        }
    }

    fn special(&mut self, reference: Reference<'a>) -> Option<ExprId> {
        let register = SpecialRegister::from_name(reference.name())?;
        let axis = reference.selector().map(|it| [".x", ".y", ".z"].iter().position(|&axis| axis == it));
        let axis =
            if register.has_components() { Some(axis?? as u8) } else { axis.is_none().then_some(None)? };
        let name = register.entry().name();
        let input = match (name, axis) {
            ("%tid", Some(axis)) => {
                self.thread_axes = self.thread_axes.max(usize::from(axis) + 1);
                Input::ThreadIndex(axis)
            }
            ("%ctaid", Some(axis)) => Input::BlockIndex(axis),
            ("%ntid", Some(axis)) => Input::BlockSize(axis),
            ("%nctaid", Some(axis)) => Input::GridSize(axis),
            ("%laneid", _) => Input::Lane,
            _ if register.variation() == RegisterVariation::Uniform => Input::Special { name, axis },
            _ => return self.lane_mask(name.strip_prefix("%lanemask_")?),
        };
        Some(self.fixed_input(input, register.value_type().bits()))
    }

    /// An input that is there from the function's start.
    pub(super) fn fixed_input(&mut self, input: Input, bits: u32) -> ExprId {
        self.arena.input(input, bits, self.block_shape.bounds(input).unwrap_or(Bounds::any(bits)), 0)
    }

    fn lane_mask(&mut self, comparison: &str) -> Option<ExprId> {
        let (factor, constant): (i64, i64) = match comparison {
            "eq" => (1, 0),
            "lt" => (1, -1),
            "le" => (2, -1),
            "ge" => (-1, 0),
            "gt" => (-2, 0),
            _ => return None,
        };
        let (lane, one) = (self.fixed_input(Input::Lane, 32), self.arena.constant(32, 1));
        let (own, constant) =
            (self.arena.binary(Operator::Shl, one, lane), self.arena.constant(32, constant as u64));
        Some(self.arena.add_multiple(constant, factor as u64, own))
    }

    /// Gives the register in an operand a result, which is extended if the register is wider.
    pub(super) fn write(&mut self, operand: Operand<'a>, result: ExprId, sign: Sign) -> Option<()> {
        let Operand::Reference(reference) = operand else { return Some(()) };
        let value = self.ssa.written_at(reference.node().id())?;
        let bits = match self.names.meaning(reference.node()) {
            Some(Meaning::Register(storage)) if storage.lanes == 1 => storage.value_type.bits(),
            None => self.arena.bits(result),
            Some(_) => return None,
        };
        let mut result =
            (self.arena.bits(result)..=64).contains(&bits).then(|| self.arena.resize(result, sign, bits))?;
        if let Definition::Result { instruction, previous: Some(previous) } = self.ssa.definition(value) {
            let previous = Some(self.value(previous, bits)).filter(|&it| self.arena.bits(it) == bits)?;
            result = self.arena.select(self.conditions[instruction]?, result, previous);
        }
        self.define(value, result);
        Some(())
    }
}
