//! Which instructions can be run, and the lowering of those that only touch registers.

use alloc::{format, string::String};

use super::{
    function::Lowering,
    linker::LowerResult,
    operands::{not_understood, operand_and_type},
};
use crate::{
    isa::{Modifier, Opcode, OperandName, Resolved, SlotName, Type, TypeKind},
    sim::{
        Space, Support,
        alu::{self, Computation, Input, Output},
        lanes::low_bits,
        memory_order::MemoryOrder,
        program::{Action, Special, TaintRule, ValueSource},
        stop::FloatTypes,
    },
    syntax::ast::Instruction,
};

/// How much of an instruction the interpreter can run.
pub fn support(opcode: Opcode) -> Support {
    match (OpcodeGroup::of(opcode), opcode) {
        (_, Opcode::Mov) => Support::Partly(
            "a vector from a single value, texture handles, and special registers such as `%envreg0`",
        ),
        (_, Opcode::CpAsyncBulk) => Support::Partly("reports on the data"),
        (_, Opcode::CpAsyncBulkTensor) => Support::Partly(
            "reports on the data, overridden sizes, a halo in `.im2col::w::128`, and maps with an interleave, a 96-byte or flipping swizzle, or rows narrower than their swizzle",
        ),
        (_, Opcode::CpReduceAsyncBulkTensor) => Support::Partly(
            "overridden sizes, and maps with an interleave, a 96-byte or flipping swizzle, or rows narrower than their swizzle",
        ),
        (_, Opcode::Call) => Support::Partly(
            "functions of other modules, except `vprintf`, `__assertfail`, `malloc` and `free`",
        ),
        (_, Opcode::MbarrierTestWait | Opcode::MbarrierTryWait) => Support::Partly("the value of a report"),
        (Some(OpcodeGroup::Tcgen05), _) => super::tcgen05::support(opcode),
        (Some(_), _) => Support::Whole,
        (None, _) => alu::support(opcode).unwrap_or(Support::No),
    }
}

/// The instructions that the machine itself runs, grouped by how they are lowered.
#[derive(Clone, Copy)]
enum OpcodeGroup {
    Move,
    Memory,
    Copy,
    Bulk,
    Mbarrier,
    Cluster,
    Stack,
    Control,
    Collective,
    Barrier,
    Matrix,
    Warpgroup,
    Tcgen05,
    Fence,
    /// It changes only timing.
    Hint,
}

impl OpcodeGroup {
    fn of(opcode: Opcode) -> Option<Self> {
        use Opcode::*;
        Some(match opcode {
            Mov | Cvta | Isspacep | Activemask | Createpolicy => Self::Move,
            Ld | LdGlobalNc | Ldu | St | Atom | Red => Self::Memory,
            CpAsync | CpAsyncCommitGroup | CpAsyncWaitGroup | CpAsyncWaitAll => Self::Copy,
            CpAsyncBulk
            | CpReduceAsyncBulk
            | CpAsyncBulkTensor
            | CpReduceAsyncBulkTensor
            | CpAsyncBulkCommitGroup
            | CpAsyncBulkWaitGroup
            | TensormapReplace
            | TensormapCpFenceproxy => Self::Bulk,
            CpAsyncBulkPrefetch
            | CpAsyncBulkPrefetchTensor
            | ApplypriorityAsyncBulk
            | ApplypriorityAsyncBulkTensor => Self::Hint,
            MbarrierInit
            | MbarrierInval
            | MbarrierArrive
            | MbarrierArriveDrop
            | MbarrierExpectTx
            | MbarrierCompleteTx
            | MbarrierTestWait
            | MbarrierTryWait
            | MbarrierPendingCount
            | MbarrierCheckLayout
            | CpAsyncMbarrierArrive => Self::Mbarrier,
            BarrierClusterArrive
            | BarrierClusterWait
            | Mapa
            | Getctarank
            | StAsync
            | RedAsync
            | StBulk
            | ClusterlaunchcontrolTryCancel
            | ClusterlaunchcontrolQueryCancel => Self::Cluster,
            Alloca | Stacksave | Stackrestore => Self::Stack,
            Bra | BrxIdx | Call | Ret | Exit | Trap | Nanosleep => Self::Control,
            Shfl | ShflSync | Vote | VoteSync | MatchSync | ReduxSync | ElectSync | BarWarpSync => {
                Self::Collective
            }
            BarSync | BarArrive | BarRed | BarrierSync | BarrierArrive | BarrierRed => Self::Barrier,
            Membar | MembarProxy | Fence | FenceProxy => Self::Fence,
            Prefetch | Prefetchu | Applypriority | Discard | Pmevent | Griddepcontrol => Self::Hint,
            Mma | MmaSp | Ldmatrix | Stmatrix | Movmatrix | WmmaLoad | WmmaStore | WmmaMma => Self::Matrix,
            WgmmaMmaAsync | WgmmaMmaAsyncSp | WgmmaFence | WgmmaCommitGroup | WgmmaWaitGroup | Setmaxnreg => {
                Self::Warpgroup
            }
            Tcgen05Alloc
            | Tcgen05Dealloc
            | Tcgen05RelinquishAllocPermit
            | Tcgen05Ld
            | Tcgen05LdRed
            | Tcgen05St
            | Tcgen05Wait
            | Tcgen05Cp
            | Tcgen05Shift
            | Tcgen05Fence
            | Tcgen05Commit
            | Tcgen05Mma
            | Tcgen05MmaSp
            | Tcgen05MmaWs
            | Tcgen05MmaWsSp => Self::Tcgen05,
            _ => return None,
        })
    }
}

pub(super) fn space_of(resolved: &Resolved<'_>) -> Option<Space> {
    Space::from_word(Modifier::from(resolved.first_space()?).name())
}

pub(super) fn type_of(resolved: &Resolved<'_>) -> LowerResult<&'static Type> {
    Ok(resolved.first_type().ok_or("it lacks a type")?)
}

impl<'a> Lowering<'_, 'a, '_> {
    /// What an instruction does. Its operands are added to the inputs and outputs.
    pub fn action(&mut self, instruction: Instruction<'a>) -> LowerResult<Action> {
        let resolved = &self.linker.resolver.resolve(instruction).ok_or("it is not a known instruction")?;
        if resolved.operands().next().is_none() && instruction.operands().next().is_some() {
            return Err("its operands fit no known form".into());
        }
        let action = match OpcodeGroup::of(resolved.opcode()) {
            Some(OpcodeGroup::Move) => self.movement(resolved),
            Some(OpcodeGroup::Memory) => self.memory(resolved),
            Some(OpcodeGroup::Bulk) => self.bulk(resolved),
            Some(OpcodeGroup::Copy) => self.copy(resolved),
            Some(OpcodeGroup::Mbarrier) => self.mbarrier(resolved),
            Some(OpcodeGroup::Cluster) => self.cluster(resolved),
            Some(OpcodeGroup::Stack) => self.stack(resolved),
            Some(OpcodeGroup::Control) => self.control(resolved),
            Some(OpcodeGroup::Collective) => self.collective(resolved),
            Some(OpcodeGroup::Barrier) => self.barrier(resolved),
            Some(OpcodeGroup::Fence) => Ok(Action::Fence),
            Some(OpcodeGroup::Matrix) => self.matrix(resolved),
            Some(OpcodeGroup::Warpgroup) => self.warpgroup(resolved),
            Some(OpcodeGroup::Tcgen05) => self.tcgen05(resolved),
            Some(OpcodeGroup::Hint) => Ok(Action::Nothing),
            None => {
                let computation = alu::lower(resolved).ok_or_else(String::new)?;
                self.computation(resolved.opcode(), computation.map_err(|part| format!("it has {part}"))?)
            }
        }?;
        self.note_types(resolved);
        (self.order, self.floats) = (MemoryOrder::of(resolved), FloatTypes::of(resolved, &action));
        Ok(action)
    }

    fn computation(&mut self, opcode: Opcode, computation: Computation<'a>) -> LowerResult<Action> {
        for input in computation.inputs {
            let source = match input {
                Input::Operand(operand, of) => self.source(operand, of)?,
                Input::Carry => ValueSource::Register(self.registers.carry()),
            };
            self.inputs.push(source);
        }
        for output in computation.outputs {
            let row = match output {
                Output::Operand(operand) => self.destination(operand)?,
                Output::Carry => Some(self.registers.carry()),
            };
            self.outputs.push(row);
        }
        use Opcode::*;
        let spread = match opcode {
            Selp => TaintRule::Chosen,
            And | Or | Lop3 | Bfi | Prmt | Shf | Slct => TaintRule::All,
            _ => TaintRule::Any,
        };
        Ok(Action::Compute(computation.operation, spread))
    }

    fn movement(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        let (destination, source) = match resolved.opcode() {
            Opcode::Mov => return self.mov(resolved),
            Opcode::Activemask => (OperandName::D, ValueSource::Special(Special::ActiveMask)),
            // A cache policy is opaque, and there is no cache to read it.
            Opcode::Createpolicy => (OperandName::CachePolicy, ValueSource::Constant(0)),
            opcode => {
                let (operand, of) = operand_and_type(resolved, OperandName::A)?;
                let (source, space) =
                    (self.source(operand, of)?, space_of(resolved).ok_or("it lacks a space")?);
                if opcode == Opcode::Isspacep {
                    let address_mask = low_bits(source.row().map_or(64, |row| self.registers.bits(row)));
                    let may_be_remote = resolved.has(Modifier::SharedCluster);
                    self.inputs.push(source);
                    return self.write(resolved, OperandName::P).map(|()| Action::IsIn {
                        space,
                        address_mask,
                        may_be_remote,
                    });
                }
                let base = self.linker.windows.base(space);
                (
                    OperandName::P,
                    source.plus(if resolved.has(Modifier::To) { base.wrapping_neg() } else { base }),
                )
            }
        };
        self.inputs.push(source);
        self.write(resolved, destination).map(|()| Action::Move)
    }

    fn mov(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        let (to, from) = resolved
            .operand_in(OperandName::D)
            .zip(resolved.operand_in(OperandName::A))
            .ok_or("it lacks an operand")?;
        if resolved.modifier_in(SlotName::Vec).is_some() && self.length(from) == 1 {
            return Err("it makes a vector of a single value".into());
        }
        let whole = type_of(resolved)?;
        let part = |length: usize| match resolved.modifier_in(SlotName::Vec) {
            None if length > 1 => Type::of(TypeKind::Bits, whole.bits / length.min(256) as u16),
            _ => Some(whole),
        };
        let types = part(self.length(to)).zip(part(self.length(from)));
        let (to_type, from_type) = types.ok_or_else(|| not_understood(from))?;
        self.read_all(from, from_type)?;
        self.write_all(to, to_type)?;
        let (from_bits, to_bits) = (from_type.bits().min(64), to_type.bits().min(64));
        if from_bits as usize * self.inputs.len() != to_bits as usize * self.outputs.len() {
            return Err(not_understood(from));
        }
        Ok(if from_bits == to_bits { Action::Move } else { Action::Repack { from: from_bits, to: to_bits } })
    }
}
