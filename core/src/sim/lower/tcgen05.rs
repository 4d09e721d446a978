//! Lowering `tcgen05`.

use alloc::{boxed::Box, format};

use super::{
    function::Lowering,
    instruction::space_of,
    linker::LowerResult,
    wgmma::{WRONG_LENGTH, decoder, register_names},
};
use crate::{
    isa::{
        Modifier, Opcode, OperandName, Resolved, SlotName, gate::Platform, layout::Decoder,
        typed::TensorMemoryShape,
    },
    sim::{
        GroupKind, Space, Support, alu,
        program::{Action, Pointer, ValueSource},
        tensor::{Collector, CopyForm, ProductForm, ProductKind, TensorAction, Transfer},
    },
    syntax::ast::Operand,
};

const ABSENT: ValueSource = ValueSource::Constant(0);

/// The words of `disable-output-lane` for a pair.
const LANE_MASKS: usize = 8;

pub(super) fn support(opcode: Opcode) -> Support {
    match opcode {
        Opcode::Tcgen05Mma | Opcode::Tcgen05MmaSp | Opcode::Tcgen05MmaWs | Opcode::Tcgen05MmaWsSp => {
            Support::Partly("the types, shapes, scales and lookup tables that came with `sm_107`")
        }
        Opcode::Tcgen05Commit => Support::Partly("`.sync_restrict`"),
        _ => Support::Whole,
    }
}

impl<'a> Lowering<'_, 'a, '_> {
    pub fn tcgen05(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        let newer = [Modifier::KindTi16, Modifier::DecompressLutB, Modifier::SyncRestrictSharedReadMmaA];
        if let Some(modifier) = newer.into_iter().find(|&modifier| resolved.has(modifier)) {
            return Err(format!("it has `{}`", modifier.name()));
        }
        let blocks = resolved.modifier_as(SlotName::CtaGroup).unwrap_or(1);
        let is_exclusive = resolved.has(Modifier::Exclusive);
        let action = match resolved.opcode() {
            // Operations take effect in the order of their issue, so there is nothing to keep in order.
            Opcode::Tcgen05Fence => return Ok(Action::Nothing),
            Opcode::Tcgen05Wait if resolved.has(Modifier::WaitLd) => {
                return Ok(Action::AwaitAll(GroupKind::TensorLoad));
            }
            Opcode::Tcgen05Wait => return Ok(Action::AwaitAll(GroupKind::TensorStore)),
            Opcode::Tcgen05Alloc => {
                let to = self.pointer(resolved, OperandName::Dst, space_of(resolved))?;
                self.read(resolved, OperandName::NCols)?;
                TensorAction::Allocate { to: Pointer { may_be_remote: false, ..to }, blocks, is_exclusive }
            }
            Opcode::Tcgen05Dealloc => {
                self.read(resolved, OperandName::Taddr)?;
                self.read(resolved, OperandName::NCols)?;
                TensorAction::Free { is_exclusive }
            }
            Opcode::Tcgen05RelinquishAllocPermit => TensorAction::Relinquish,
            Opcode::Tcgen05Ld | Opcode::Tcgen05LdRed | Opcode::Tcgen05St => self.tensor_transfer(resolved)?,
            Opcode::Tcgen05Cp => {
                self.tensor_address(resolved, OperandName::Taddr)?;
                self.read(resolved, OperandName::SDesc)?;
                let form = copy_form(resolved)?;
                TensorAction::Copy { form, blocks }
            }
            Opcode::Tcgen05Shift => {
                self.tensor_address(resolved, OperandName::Taddr)?;
                TensorAction::Shift { blocks }
            }
            Opcode::Tcgen05Commit => {
                let mbarrier = self.pointer(resolved, OperandName::Mbar, space_of(resolved))?;
                self.read_or(resolved, OperandName::CtaMask, ABSENT)?;
                let mask = resolved
                    .operand_in(OperandName::CtaMask)
                    .and(resolved.operand_type(OperandName::CtaMask));
                TensorAction::Commit { mbarrier, mask_bits: mask.map(|of| of.bits()) }
            }
            _ => self.tensor_product(resolved)?,
        };
        Ok(Action::Tensor(Box::new(action)))
    }

    /// Adds an address in tensor memory to the inputs, or 0 if it is left out.
    fn tensor_address(&mut self, resolved: &Resolved<'a>, name: OperandName) -> LowerResult<()> {
        let mut address = ABSENT;
        if resolved.operand_in(name).is_some() {
            let offset = self.pointer(resolved, name, Some(Space::Shared))?.offset;
            address = self.inputs.pop().unwrap_or(ABSENT).plus(offset);
        }
        self.inputs.push(address);
        Ok(())
    }

    fn tensor_transfer(&mut self, resolved: &Resolved<'a>) -> LowerResult<TensorAction> {
        let (transfer, registers) = (transfer(resolved)?, register_names(resolved, OperandName::R));
        self.tensor_address(resolved, OperandName::Taddr)?;
        self.read_or(resolved, OperandName::ImmHalfSplitoff, ABSENT)?;
        let (action, given) = if resolved.opcode() == Opcode::Tcgen05St {
            self.read(resolved, OperandName::R)?;
            (TensorAction::Store { transfer, registers }, self.inputs.len() - 2)
        } else {
            self.write(resolved, OperandName::R)?;
            let given = self.outputs.len();
            self.write(resolved, OperandName::Redval)?;
            let reduction = (self.outputs.len() > given).then(|| alu::combine(resolved)).transpose()?;
            (TensorAction::Load { transfer, registers, reduction }, given)
        };
        if given == transfer.registers as usize { Ok(action) } else { Err(WRONG_LENGTH.into()) }
    }

    fn tensor_product(&mut self, resolved: &Resolved<'a>) -> LowerResult<TensorAction> {
        self.tensor_address(resolved, OperandName::DTmem)?;
        if is_a_in_tensor_memory(resolved) {
            self.tensor_address(resolved, OperandName::A)?;
        } else {
            self.read(resolved, OperandName::A)?;
        }
        self.read(resolved, OperandName::BDesc)?;
        self.tensor_address(resolved, OperandName::SpMetaTmem)?;
        self.read(resolved, OperandName::Idesc)?;
        self.tensor_address(resolved, OperandName::ScaleATmem)?;
        self.tensor_address(resolved, OperandName::ScaleBTmem)?;
        self.read(resolved, OperandName::EnableInputD)?;
        self.read_or(resolved, OperandName::ScaleInputD, ABSENT)?;
        self.read_or(resolved, OperandName::ZeroColumnMaskDesc, ABSENT)?;
        let count = self.inputs.len() + LANE_MASKS;
        self.read_or(resolved, OperandName::DisableOutputLane, ABSENT)?;
        self.inputs.resize(count, ABSENT);

        let form =
            product_form(resolved, Platform::of(self.linker.module).target.map(|it| it.number.into()))?;
        Ok(TensorAction::Product { form, collector: collector(resolved, form.kind.is_weight_stationary) })
    }
}

pub(super) fn copy_form(resolved: &Resolved<'_>) -> LowerResult<CopyForm> {
    Ok(CopyForm {
        shape: shape(resolved)?,
        multicast: resolved.modifier_in(SlotName::Multicast),
        source_format: resolved.modifier_in(SlotName::SrcFmt).unwrap_or(Modifier::B8),
        decoder: decoder(resolved, OperandName::SDesc)?,
    })
}

pub(super) fn transfer(resolved: &Resolved<'_>) -> LowerResult<Transfer> {
    let (shape, repeats) = (shape(resolved)?, resolved.modifier_as(SlotName::Num).unwrap_or(1u32));
    let count = match shape {
        TensorMemoryShape::_16x128b => 2 * repeats,
        TensorMemoryShape::_16x256b => 4 * repeats,
        _ => repeats,
    };
    let is_packed = resolved.has(Modifier::Pack16b) || resolved.has(Modifier::Unpack16b);
    Ok(Transfer { shape, registers: count, is_packed })
}

fn is_a_in_tensor_memory(resolved: &Resolved<'_>) -> bool {
    matches!(resolved.operand_in(OperandName::A), Some(Operand::Address(_)))
}

/// `target` is the number of the module's, if it has one.
pub(super) fn product_form(resolved: &Resolved<'_>, target: Option<u32>) -> LowerResult<ProductForm> {
    let has_short_blocks = resolved.has(Modifier::Block16) || resolved.has(Modifier::ScaleVec4X);
    let kind = ProductKind {
        kind: resolved.modifier_in(SlotName::Kind).ok_or("it lacks a kind")?,
        blocks: resolved.modifier_as(SlotName::CtaGroup).unwrap_or(1),
        is_sparse: resolved.operand_in(OperandName::SpMetaTmem).is_some(),
        is_weight_stationary: matches!(resolved.opcode(), Opcode::Tcgen05MmaWs | Opcode::Tcgen05MmaWsSp),
        scale_block: resolved.has(Modifier::BlockScale).then_some(if has_short_blocks { 16 } else { 32 }),
        has_k96: target.is_none_or(|target| matches!(target, 103 | 107)),
    };
    if resolved.operand_in(OperandName::ScaleInputD).is_some() && kind.kind == Modifier::KindI8 {
        return Err("it scales an integer accumulator, which the manual gives no meaning".into());
    }
    Ok(ProductForm {
        kind,
        is_a_in_tensor_memory: is_a_in_tensor_memory(resolved),
        shifts_a: resolved.has(Modifier::Ashift),
        instruction: decoder(resolved, OperandName::Idesc)?,
        matrix: decoder(resolved, OperandName::BDesc)?,
        zero_columns: Decoder::of(resolved, OperandName::ZeroColumnMaskDesc),
    })
}

fn shape(resolved: &Resolved<'_>) -> LowerResult<TensorMemoryShape> {
    Ok(resolved.modifier_as(SlotName::Shape).ok_or("it lacks a shape")?)
}

fn collector(resolved: &Resolved<'_>, is_weight_stationary: bool) -> Collector {
    let slot = if is_weight_stationary { SlotName::CollectorUsage } else { SlotName::CollectorAUsage };
    let usage = resolved.modifier_in(slot).and_then(|usage| usage.name().rsplit("::").next());
    Collector {
        buffer: if is_weight_stationary {
            1 + resolved.modifier_as(slot).unwrap_or(0u32) as usize
        } else {
            0
        },
        is_used: matches!(usage, Some("use" | "lastuse")),
        is_kept: matches!(usage, Some("fill" | "use")),
    }
}
