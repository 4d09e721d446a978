//! Lowering loads, stores, atomics, asynchronous copies and the stack instructions.

use super::{
    display_types::element_type,
    function::Lowering,
    instruction::{space_of, type_of},
    linker::LowerResult,
};
use crate::{
    isa::{Modifier, Opcode, OperandName, Resolved, SlotName, TypeKind},
    sim::{
        GroupKind, Space, alu,
        lanes::low_bits,
        program::{Action, Atomic, LoadStore, ValueSource},
    },
    syntax::ast::Operand,
};

pub(super) fn number(resolved: &Resolved<'_>, name: OperandName) -> Option<u64> {
    resolved.operand_in(name)?.node().value()?.as_u64()
}

impl<'a> Lowering<'_, 'a, '_> {
    pub fn memory(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        let (opcode, of) = (resolved.opcode(), type_of(resolved)?);
        let is_atomic = matches!(opcode, Opcode::Atom | Opcode::Red);
        let elements = resolved.modifier_as(SlotName::Vec).unwrap_or(1u32) as usize;
        let space = space_of(resolved).or((opcode == Opcode::Ldu).then_some(Space::Global));
        let mut transfer = LoadStore {
            pointer: self.pointer(resolved, OperandName::A, space)?,
            size: of.bits().min(64) as usize / 8,
            count: elements * of.bits().div_ceil(64) as usize,
            is_signed: of.holds == TypeKind::Signed,
            skipped: 0,
            element_type: element_type(of),
        };
        for name in
            [OperandName::B, OperandName::C].into_iter().filter(|&name| resolved.operand_in(name).is_some())
        {
            self.read(resolved, name)?;
        }
        if !matches!(resolved.operand_in(OperandName::D), Some(Operand::Sink(_))) {
            self.write(resolved, OperandName::D)?;
        }
        if let Some(Operand::Vector(values)) = resolved.operand_in(OperandName::B) {
            let sinks =
                values.elements().take(8).enumerate().filter(|(_, it)| matches!(it, Operand::Sink(_)));
            transfer.skipped = sinks.map(|(index, _)| 1 << index).sum();
        }
        let values =
            if resolved.has(Modifier::Cas) { 2 } else { usize::from(is_atomic || opcode == Opcode::St) };
        let results = if values > 0 && self.outputs.is_empty() { 0 } else { transfer.count };
        if (self.inputs.len() - 1, self.outputs.len()) != (values * transfer.count, results) {
            return Err("its operands have the wrong number of elements".into());
        }
        Ok(match opcode {
            Opcode::St => Action::Store(transfer),
            _ if !is_atomic => Action::Load(transfer),
            _ if resolved.has(Modifier::Exch) => Action::Atomic(transfer, Atomic::Exchange),
            _ if resolved.has(Modifier::Cas) => Action::Atomic(transfer, Atomic::CompareAndSwap),
            _ => Action::Atomic(transfer, Atomic::Combine(alu::combine(resolved)?)),
        })
    }

    pub fn copy(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        Ok(match resolved.opcode() {
            Opcode::CpAsyncCommitGroup => Action::CommitGroup(GroupKind::Copy),
            Opcode::CpAsyncWaitAll => Action::AwaitAll(GroupKind::Copy),
            Opcode::CpAsyncWaitGroup => {
                let groups_left = number(resolved, OperandName::N).ok_or("it lacks a count")? as u32;
                Action::AwaitGroups { kind: GroupKind::Copy, groups_left, is_for_reads: false }
            }
            _ => {
                let to = self.pointer(resolved, OperandName::Dst, Some(Space::Shared))?;
                let from = self.pointer(resolved, OperandName::Src, Some(Space::Global))?;
                let size = number(resolved, OperandName::CpSize).filter(|size| matches!(size, 4 | 8 | 16));
                let size = size.ok_or("its size is not 4, 8 or 16")?;
                let name = if resolved.operand_in(OperandName::IgnoreSrc).is_some() {
                    OperandName::IgnoreSrc
                } else {
                    OperandName::SrcSize
                };
                self.read_or(resolved, name, ValueSource::Constant(size))?;
                // The two forms differ only in the type of a register, which resolving does not know.
                let bits = self.inputs[2].row().map_or(32, |row| self.registers.bits(row));
                let may_ignore = bits == 1 || bits == 64 && name == OperandName::IgnoreSrc;
                Action::CopyAsync { to, from, size: size as u32, may_ignore }
            }
        })
    }

    pub fn stack(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        match resolved.opcode() {
            Opcode::Stacksave => self.write(resolved, OperandName::D).map(|()| Action::StackSave),
            Opcode::Stackrestore => self.read(resolved, OperandName::A).map(|()| Action::StackRestore),
            _ => {
                self.read(resolved, OperandName::Size)?;
                self.write(resolved, OperandName::Ptr)?;
                let alignment = number(resolved, OperandName::ImmAlign).unwrap_or(0).clamp(16, 1 << 23);
                Ok(Action::Alloca { alignment, size_mask: low_bits(type_of(resolved)?.bits()) })
            }
        }
    }
}
