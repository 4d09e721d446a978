//! Lowering loads, stores, atomics, asynchronous copies and the stack instructions.

use super::{
    function::Lowering,
    instruction::{space_of, type_of},
    linker::Lowered,
    shown::element_type,
};
use crate::{
    isa::{Holds, Opcode, Resolved},
    sim::{
        Space, alu,
        lanes::low_bits,
        program::{Action, Atomic, Source, Transfer},
    },
    syntax::ast::Operand,
};

fn number(resolved: &Resolved<'_>, name: &str) -> Option<u64> {
    resolved.operand(name)?.node().value()?.as_u64()
}

impl<'a> Lowering<'_, 'a, '_> {
    pub fn memory(&mut self, resolved: &Resolved<'a>) -> Lowered<Action> {
        let (opcode, of) = (resolved.opcode(), type_of(resolved)?);
        let is_atomic = matches!(opcode, Opcode::Atom | Opcode::Red);
        let elements = resolved.modifier("vec").and_then(|vector| vector[2..].parse().ok()).unwrap_or(1);
        let order = resolved.modifier("sem").filter(|&order| order != ".weak");
        let space = space_of(resolved).or((opcode == Opcode::Ldu).then_some(Space::Global));
        let mut transfer = Transfer {
            pointer: self.pointer(resolved, "a", space)?,
            size: of.bits().min(64) as usize / 8,
            count: elements * of.bits().div_ceil(64) as usize,
            is_signed: of.holds == Holds::Signed,
            is_strong: is_atomic || order.is_some(),
            releases: matches!(order, Some(".release" | ".acq_rel")),
            skipped: 0,
            element_type: element_type(of),
        };
        for name in ["b", "c"].into_iter().filter(|name| resolved.operand(name).is_some()) {
            self.read(resolved, name)?;
        }
        if !matches!(resolved.operand("d"), Some(Operand::Sink(_))) {
            self.write(resolved, "d")?;
        }
        if let Some(Operand::Vector(values)) = resolved.operand("b") {
            let sinks =
                values.elements().take(8).enumerate().filter(|(_, it)| matches!(it, Operand::Sink(_)));
            transfer.skipped = sinks.map(|(index, _)| 1 << index).sum();
        }
        let values = if resolved.has(".cas") { 2 } else { usize::from(is_atomic || opcode == Opcode::St) };
        let results = if values > 0 && self.outputs.is_empty() { 0 } else { transfer.count };
        if (self.inputs.len() - 1, self.outputs.len()) != (values * transfer.count, results) {
            return Err("its operands have the wrong number of elements".into());
        }
        Ok(match opcode {
            Opcode::St => Action::Store(transfer),
            _ if !is_atomic => Action::Load(transfer),
            _ if resolved.has(".exch") => Action::Atomic(transfer, Atomic::Exchange),
            _ if resolved.has(".cas") => Action::Atomic(transfer, Atomic::CompareAndSwap),
            _ => Action::Atomic(transfer, Atomic::Combine(alu::combine(resolved)?)),
        })
    }

    pub fn copy(&mut self, resolved: &Resolved<'a>) -> Lowered<Action> {
        Ok(match resolved.opcode() {
            Opcode::CpAsyncCommitGroup => Action::CommitCopies,
            Opcode::CpAsyncWaitAll => Action::AwaitCopies { commits: true, groups_left: 0 },
            Opcode::CpAsyncWaitGroup => {
                let groups_left = number(resolved, "N").ok_or("it lacks a count")? as u32;
                Action::AwaitCopies { commits: false, groups_left }
            }
            _ => {
                let to = self.pointer(resolved, "dst", Some(Space::Shared))?;
                let from = self.pointer(resolved, "src", Some(Space::Global))?;
                let size = number(resolved, "cp_size").filter(|size| matches!(size, 4 | 8 | 16));
                let size = size.ok_or("its size is not 4, 8 or 16")?;
                let name = if resolved.operand("ignore_src").is_some() { "ignore_src" } else { "src_size" };
                self.read_or(resolved, name, Source::Constant(size))?;
                // The two forms differ only in the type of a register, which resolving does not know.
                let bits = self.inputs[2].row().map_or(32, |row| self.registers.bits(row));
                let may_ignore = bits == 1 || bits == 64 && name == "ignore_src";
                Action::CopyAsync { to, from, size: size as u32, may_ignore }
            }
        })
    }

    pub fn stack(&mut self, resolved: &Resolved<'a>) -> Lowered<Action> {
        match resolved.opcode() {
            Opcode::Stacksave => self.write(resolved, "d").map(|()| Action::StackSave),
            Opcode::Stackrestore => self.read(resolved, "a").map(|()| Action::StackRestore),
            _ => {
                self.read(resolved, "size")?;
                self.write(resolved, "ptr")?;
                let alignment = number(resolved, "immAlign").unwrap_or(0).clamp(16, 1 << 23);
                Ok(Action::Alloca { alignment, size_mask: low_bits(type_of(resolved)?.bits()) })
            }
        }
    }
}
