//! Lowering bulk copies, tensor copies and the instructions on tensor maps.

use alloc::{boxed::Box, vec::Vec};

use super::{function::Lowering, instruction::type_of, linker::LowerResult, memory::number};
use crate::{
    isa::{
        Modifier, Opcode, OperandName, Resolved, SlotName,
        typed::{Reduction, TensorCopyMode},
    },
    sim::{
        GroupKind, Im2colMode, Space, TensorType, alu,
        bulk::{Bulk, BulkCopy, Delivery, Reducer, TensorInstruction},
        lanes::low_bits,
        program::{Action, Pointer, ValueSource},
        tensor_map::{Field, MAX_RANK, Walk},
    },
};

const ZERO: ValueSource = ValueSource::Constant(0);

impl<'a> Lowering<'_, 'a, '_> {
    pub fn bulk(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        let bulk = match resolved.opcode() {
            Opcode::CpAsyncBulkCommitGroup => return Ok(Action::CommitGroup(GroupKind::BulkCopy)),
            // A copy reads and writes in one go, so `.read` changes nothing.
            Opcode::CpAsyncBulkWaitGroup => {
                let groups_left = number(resolved, OperandName::N).ok_or("it lacks a count")? as u32;
                return Ok(Action::AwaitGroups {
                    kind: GroupKind::BulkCopy,
                    groups_left,
                    is_for_reads: resolved.has(Modifier::Read),
                });
            }
            Opcode::TensormapReplace => self.replace(resolved)?,
            Opcode::TensormapCpFenceproxy => Bulk::Publish {
                to: self.pointer_in(resolved, OperandName::Dst, Some(Modifier::Global))?,
                from: self.pointer_in(resolved, OperandName::Src, Some(Modifier::SharedCta))?,
            },
            Opcode::CpAsyncBulk | Opcode::CpReduceAsyncBulk => Bulk::Copy(self.bulk_copy(resolved)?),
            _ => Bulk::TensorCopy(self.tensor_copy(resolved)?),
        };
        Ok(Action::Bulk(Box::new(bulk)))
    }

    /// An address in the space that a modifier names. These instructions name two, so each has its own reach.
    fn pointer_in(
        &mut self,
        resolved: &Resolved<'a>,
        name: OperandName,
        modifier: Option<Modifier>,
    ) -> LowerResult<Pointer> {
        let space = modifier.and_then(|modifier| Space::from_word(modifier.name()));
        let pointer = self.pointer(resolved, name, space)?;
        if space.is_some() && pointer.space != space {
            return Err("it names a variable of the wrong state space".into());
        }
        Ok(Pointer { may_be_remote: modifier == Some(Modifier::SharedCluster), ..pointer })
    }

    fn delivery(&mut self, resolved: &Resolved<'a>) -> LowerResult<Option<Delivery>> {
        if resolved
            .modifier_in(SlotName::ReportMechanism)
            .is_some_and(|it| it != Modifier::MbarrierReportDisabled)
        {
            return Err("it reports on the data that it copies".into());
        } else if resolved.has(Modifier::BulkGroup) {
            self.inputs.extend([ZERO, ZERO]);
            return Ok(None);
        }
        let mbarrier = self.pointer_in(resolved, OperandName::Mbar, Some(Modifier::SharedCluster))?;
        self.read_or(resolved, OperandName::CtaMask, ZERO)?;
        let mask_type =
            resolved.operand_in(OperandName::CtaMask).and(resolved.operand_type(OperandName::CtaMask));
        let multicast = mask_type.map(|of| low_bits(of.bits()) as u32);
        Ok(Some(Delivery { mbarrier, multicast, is_paired: resolved.has(Modifier::CtaGroup2) }))
    }

    fn bulk_copy(&mut self, resolved: &Resolved<'a>) -> LowerResult<BulkCopy> {
        let delivery = self.delivery(resolved)?;
        let to = self.pointer_in(resolved, OperandName::DstMem, resolved.modifier_in(SlotName::Dst))?;
        let from = self.pointer_in(resolved, OperandName::SrcMem, resolved.modifier_in(SlotName::Src))?;
        self.read(resolved, OperandName::Size)?;
        self.read_or(resolved, OperandName::ByteMask, ValueSource::Constant(u16::MAX.into()))?;
        self.read_or(resolved, OperandName::IgnoreBytesLeft, ZERO)?;
        self.read_or(resolved, OperandName::IgnoreBytesRight, ZERO)?;
        self.require_inputs(8)?;
        let reducer = match resolved.modifier_as(SlotName::RedOp) {
            None => None,
            Some(op) => Some(Reducer {
                combiner: alu::combine_as(
                    resolved,
                    op,
                    resolved.modifier_in(SlotName::Type).ok_or("it lacks a type")?,
                )?,
                size: type_of(resolved)?.bits() as usize / 8,
                flushes: true,
            }),
        };
        Ok(BulkCopy { delivery, to, from, reducer })
    }

    fn tensor_copy(&mut self, resolved: &Resolved<'a>) -> LowerResult<TensorInstruction> {
        if resolved.modifier_in(SlotName::OverrideAttribute).is_some() {
            return Err("it overrides the sizes in its tensor map".into());
        }
        let delivery = self.delivery(resolved)?;
        let tile = match delivery {
            Some(_) => self.pointer_in(resolved, OperandName::DstMem, resolved.modifier_in(SlotName::Dst))?,
            None => self.pointer_in(resolved, OperandName::SrcMem, resolved.modifier_in(SlotName::Src))?,
        };
        let map = self.pointer(resolved, OperandName::TensorMap, None)?;
        self.read_or(resolved, OperandName::GAddrToOverride, ZERO)?;
        let rank =
            resolved.modifier_as::<u32>(SlotName::Dim).ok_or("it lacks a number of dimensions")? as usize;
        let walk = walk(resolved.modifier_as(SlotName::LoadMode).unwrap_or(TensorCopyMode::Tile));
        self.read(resolved, OperandName::TensorCoords)?;
        self.require_inputs(5 + if walk == Walk::FourRows { MAX_RANK } else { rank })?;
        self.inputs.resize(5 + MAX_RANK, ZERO);
        self.read_or(resolved, OperandName::Im2colInfo, ZERO)?;
        self.inputs.resize(8 + MAX_RANK, ZERO);
        let overrides_address = resolved.operand_in(OperandName::GAddrToOverride).is_some();
        let reducers = resolved.modifier_as(SlotName::RedOp).map(|op| reducers(resolved, op));
        Ok(TensorInstruction { delivery, tile, map, overrides_address, rank, walk, reducers })
    }

    fn replace(&mut self, resolved: &Resolved<'a>) -> LowerResult<Bulk> {
        let map = self.pointer_in(resolved, OperandName::Addr, resolved.modifier_in(SlotName::Ss))?;
        self.read(resolved, OperandName::NewVal)?;
        let field = match resolved.modifier_in(SlotName::Field) {
            Some(Modifier::GlobalAddress) => Field::Address,
            Some(Modifier::Rank) => Field::Rank,
            Some(Modifier::BoxDim) => Field::BoxDim,
            Some(Modifier::GlobalDim) => Field::Dim,
            Some(Modifier::GlobalStride) => Field::Stride,
            Some(Modifier::ElementStride) => Field::ElementStride,
            Some(Modifier::Elemtype) => Field::ElementType,
            Some(Modifier::InterleaveLayout) => Field::Interleave,
            Some(Modifier::SwizzleMode) => Field::SwizzleMode,
            Some(Modifier::SwizzleAtomicity) => Field::SwizzleAtomicity,
            Some(Modifier::FillMode) => Field::Fill,
            _ => return Err("it names no field".into()),
        };
        let ordinal = number(resolved, OperandName::Ord).unwrap_or(0) as usize;
        Ok(Bulk::Replace {
            map,
            field,
            ordinal,
            value_mask: if resolved.has(Modifier::B64) { u64::MAX } else { low_bits(32) },
        })
    }

    fn require_inputs(&self, count: usize) -> LowerResult<()> {
        if self.inputs.len() == count {
            Ok(())
        } else {
            Err("its operands have the wrong number of elements".into())
        }
    }
}

fn walk(mode: TensorCopyMode) -> Walk {
    match mode {
        TensorCopyMode::Tile => Walk::Tile,
        TensorCopyMode::TileGather4 | TensorCopyMode::TileScatter4 => Walk::FourRows,
        TensorCopyMode::Im2col | TensorCopyMode::Im2colNoOffs => Walk::Im2col(Im2colMode::Whd),
        TensorCopyMode::Im2colW | TensorCopyMode::Im2colNoOffsW => Walk::Im2col(Im2colMode::W),
        TensorCopyMode::Im2colW128 => Walk::Im2col(Im2colMode::W128),
    }
}

/// The operation on each type for which the manual has it.
fn reducers(resolved: &Resolved<'_>, op: Reduction) -> Vec<(TensorType, Reducer)> {
    use TensorType::*;
    let types: &[_] = match op {
        Reduction::Add => &[U32, S32, U64, F16, Bf16, F32, F32Ftz],
        Reduction::Min | Reduction::Max => &[U32, S32, U64, S64, F16, Bf16],
        Reduction::Inc | Reduction::Dec => &[U32],
        Reduction::And | Reduction::Or | Reduction::Xor => &[U32, S32, U64, S64],
    };
    let reducer = |&of: &TensorType| {
        let modifier = match of {
            U32 => Modifier::U32,
            S32 => Modifier::S32,
            U64 => Modifier::U64,
            S64 => Modifier::S64,
            F16 => Modifier::F16,
            Bf16 => Modifier::Bf16,
            _ => Modifier::F32,
        };
        let combiner = alu::combine_as(resolved, op, modifier).ok()?;
        Some((of, Reducer { combiner, size: of.bits() as usize / 8, flushes: of == F32Ftz }))
    };
    types.iter().filter_map(reducer).collect()
}
