//! Lowering `wgmma`, and `setmaxnreg`.

use alloc::{boxed::Box, format, string::String, sync::Arc};

use super::{
    function::Lowering,
    linker::LowerResult,
    operands::{not_understood, operand_and_type},
};
use crate::{
    isa::{Modifier, Opcode, OperandName, Resolved, SlotName, layout::Decoder},
    sim::{
        GroupKind,
        matrix::{TensorCore, Unit},
        program::{Action, ValueSource},
        tensor::{RegisterNames, TensorAction, WarpgroupForm},
    },
    syntax::ast::Operand,
};

pub(super) const WRONG_LENGTH: &str = "its operands have the wrong number of elements";

pub(super) fn decoder(resolved: &Resolved<'_>, name: OperandName) -> LowerResult<Decoder> {
    Ok(Decoder::of(resolved, name).ok_or("it lacks a descriptor")?)
}

pub(super) fn register_names(resolved: &Resolved<'_>, name: OperandName) -> RegisterNames {
    let name_of = |operand: Operand<'_>| String::from(operand.node().text());
    match resolved.operand_in(name) {
        Some(Operand::Vector(vector)) => vector.elements().map(name_of).collect(),
        other => other.into_iter().map(name_of).collect(),
    }
}

impl<'a> Lowering<'_, 'a, '_> {
    pub fn warpgroup(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        let action = match resolved.opcode() {
            Opcode::WgmmaFence => return Ok(Action::Fence),
            Opcode::WgmmaCommitGroup => return Ok(Action::CommitGroup(GroupKind::Wgmma)),
            Opcode::WgmmaWaitGroup => {
                let groups_left = immediate(resolved, OperandName::N)?.unwrap_or(0);
                return Ok(Action::AwaitGroups { kind: GroupKind::Wgmma, groups_left, is_for_reads: false });
            }
            Opcode::Setmaxnreg => TensorAction::SetRegisters {
                count: immediate(resolved, OperandName::ImmRegCount)?.unwrap_or(0),
                is_increase: resolved.has(Modifier::Inc),
                at_start: self.linker.most_registers,
            },
            _ => self.warpgroup_product(resolved)?,
        };
        Ok(Action::Tensor(Box::new(action)))
    }

    fn warpgroup_product(&mut self, resolved: &Resolved<'a>) -> LowerResult<TensorAction> {
        let mut form = warpgroup_form(resolved)?;
        self.read(resolved, OperandName::B)?;
        self.read(resolved, OperandName::ScaleD)?;
        self.read_or(resolved, OperandName::SpMeta, ValueSource::Constant(0))?;
        self.read(resolved, OperandName::A)?;
        let a_inputs = self.inputs.len() - 3;
        if a_inputs == WarpgroupForm::A_REGISTERS {
            form.take_a_from_registers();
        }
        self.read(resolved, OperandName::D)?;
        self.write(resolved, OperandName::D)?;
        if a_inputs != 1 && !form.is_a_in_registers() || self.outputs.len() != form.d_registers() {
            return Err(WRONG_LENGTH.into());
        }
        let [a, d] = [OperandName::A, OperandName::D].map(|name| register_names(resolved, name));
        Ok(TensorAction::WarpgroupProduct { form: Arc::new(form), a, d })
    }
}

/// The value of an operand that must be a constant, if it is there.
pub(super) fn immediate(resolved: &Resolved<'_>, name: OperandName) -> LowerResult<Option<u32>> {
    if resolved.operand_in(name).is_none() {
        return Ok(None);
    }
    let (operand, of) = operand_and_type(resolved, name)?;
    let bits = if let Operand::Constant(constant) = operand {
        constant.value().and_then(|it| of.encode(it))
    } else {
        None
    };
    bits.map(|bits| Some(bits as u32)).ok_or_else(|| not_understood(operand))
}

/// It takes A from shared memory.
pub(super) fn warpgroup_form(resolved: &Resolved<'_>) -> LowerResult<WarpgroupForm> {
    let types = [SlotName::Atype, SlotName::Btype, SlotName::Dtype].map(|slot| resolved.modifier_in(slot));
    let ([Some(a), Some(b), Some(d)], [_, n @ 8..=256, k @ 8..=256]) = (types, resolved.matrix_shape())
    else {
        return Err("it lacks a type or a shape".into());
    };
    let mut core =
        TensorCore::new(None, Unit::Wgmma, [a, b, d, d]).map_err(|what| format!("it has {what}"))?;
    core.saturates = resolved.has(Modifier::Satfinite);
    let mut form = WarpgroupForm::new([n, k], [a, b, d], core, decoder(resolved, OperandName::B)?);
    form.sparsity_selector = immediate(resolved, OperandName::SpSel)?.map(|selector| selector & 1);
    let options =
        [(OperandName::ImmScaleA, OperandName::ImmTransA), (OperandName::ImmScaleB, OperandName::ImmTransB)];
    for (which, (sign, order)) in options.into_iter().enumerate() {
        form.is_negated[which] = immediate(resolved, sign)?.is_some_and(|sign| sign.cast_signed() < 0);
        form.is_transposed[which] = immediate(resolved, order)? == Some(1);
    }
    Ok(form)
}
