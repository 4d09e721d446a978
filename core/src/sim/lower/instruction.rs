//! Which instructions can be run, and the lowering of those that only touch registers.

use alloc::{format, string::String};

use super::{
    function::Lowering,
    linker::Lowered,
    operands::{not_understood, typed},
};
use crate::{
    isa::{Holds, Opcode, Resolved, Type},
    sim::{
        Space, Support,
        alu::{self, Computation, Input, Output},
        lanes::low_bits,
        program::{Action, Source, Special, Spread},
        support::NARROW_TILES,
    },
    syntax::ast::Instruction,
};

/// How much of an instruction the interpreter can run.
pub fn support(opcode: Opcode) -> Support {
    match (Family::of(opcode), opcode) {
        (_, Opcode::Mov) => Support::Partly("texture handles, and special registers such as `%envreg0`"),
        (_, Opcode::Call) => Support::Partly(
            "functions of other modules, except `vprintf`, `__assertfail`, `malloc` and `free`",
        ),
        (Some(Family::Mbarrier), _) => Support::Partly("clusters, `.layout::v1` and reports"),
        (_, Opcode::Mma) => Support::Partly("`.block_scale`, and `.m8n8k4` on `.f16`"),
        (_, Opcode::Ldmatrix | Opcode::Stmatrix) => Support::Partly(NARROW_TILES),
        (Some(_), _) => Support::Whole,
        (None, _) => alu::support(opcode).unwrap_or(Support::No),
    }
}

/// The instructions that the machine itself runs, grouped by how they are lowered.
#[derive(Clone, Copy)]
enum Family {
    Move,
    Memory,
    Copy,
    Mbarrier,
    Stack,
    Control,
    Collective,
    Barrier,
    Matrix,
    Fence,
    /// It changes only timing.
    Hint,
}

impl Family {
    fn of(opcode: Opcode) -> Option<Self> {
        use Opcode::*;
        Some(match opcode {
            Mov | Cvta | Isspacep | Activemask | Createpolicy => Self::Move,
            Ld | LdGlobalNc | Ldu | St | Atom | Red => Self::Memory,
            CpAsync | CpAsyncCommitGroup | CpAsyncWaitGroup | CpAsyncWaitAll => Self::Copy,
            MbarrierInit
            | MbarrierInval
            | MbarrierArrive
            | MbarrierArriveDrop
            | MbarrierExpectTx
            | MbarrierCompleteTx
            | MbarrierTestWait
            | MbarrierTryWait
            | CpAsyncMbarrierArrive => Self::Mbarrier,
            Alloca | Stacksave | Stackrestore => Self::Stack,
            Bra | BrxIdx | Call | Ret | Exit | Trap | Nanosleep => Self::Control,
            Shfl | ShflSync | Vote | VoteSync | MatchSync | ReduxSync | ElectSync | BarWarpSync => {
                Self::Collective
            }
            BarSync | BarArrive | BarRed | BarrierSync | BarrierArrive | BarrierRed => Self::Barrier,
            Membar | MembarProxy | Fence | FenceProxy => Self::Fence,
            Prefetch | Prefetchu | Applypriority | Discard | Pmevent | Setmaxnreg | Griddepcontrol => {
                Self::Hint
            }
            Mma | Ldmatrix | Stmatrix | Movmatrix | WmmaLoad | WmmaStore | WmmaMma => Self::Matrix,
            _ => return None,
        })
    }
}

pub(super) fn space_of(resolved: &Resolved<'_>) -> Option<Space> {
    resolved.spaces().next().and_then(|space| Space::from_word(space.text()))
}

pub(super) fn type_of(resolved: &Resolved<'_>) -> Lowered<&'static Type> {
    Ok(resolved.types().next().and_then(|name| Type::from_name(name.text())).ok_or("it lacks a type")?)
}

impl<'a> Lowering<'_, 'a, '_> {
    /// What an instruction does. Its operands are added to the inputs and outputs.
    pub fn action(&mut self, instruction: Instruction<'a>) -> Lowered<Action> {
        let resolved = &self.linker.resolver.resolve(instruction).ok_or("it is not a known instruction")?;
        if resolved.operands().next().is_none() && instruction.operands().next().is_some() {
            return Err("its operands fit no known form".into());
        }
        let action = match Family::of(resolved.opcode()) {
            Some(Family::Move) => self.movement(resolved),
            Some(Family::Memory) => self.memory(resolved),
            Some(Family::Copy) => self.copy(resolved),
            Some(Family::Mbarrier) => self.mbarrier(resolved),
            Some(Family::Stack) => self.stack(resolved),
            Some(Family::Control) => self.control(resolved),
            Some(Family::Collective) => self.collective(resolved),
            Some(Family::Barrier) => self.barrier(resolved),
            Some(Family::Fence) => Ok(Action::Fence),
            Some(Family::Matrix) => self.matrix(resolved),
            Some(Family::Hint) => Ok(Action::Nothing),
            None => {
                let computation = alu::lower(resolved).ok_or_else(String::new)?;
                self.computation(resolved.opcode(), computation.map_err(|part| format!("it has {part}"))?)
            }
        }?;
        self.note_types(resolved);
        Ok(action)
    }

    fn computation(&mut self, opcode: Opcode, computation: Computation<'a>) -> Lowered<Action> {
        for input in computation.inputs {
            let source = match input {
                Input::Operand(operand, of) => self.source(operand, of)?,
                Input::Carry => Source::Register(self.registers.carry()),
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
            Selp => Spread::Chosen,
            And | Or | Lop3 | Bfi | Prmt | Shf | Slct => Spread::All,
            _ => Spread::Any,
        };
        Ok(Action::Compute(computation.operation, spread))
    }

    fn movement(&mut self, resolved: &Resolved<'a>) -> Lowered<Action> {
        let (destination, source) = match resolved.opcode() {
            Opcode::Mov => return self.mov(resolved),
            Opcode::Activemask => ("d", Source::Special(Special::ActiveMask)),
            // A cache policy is opaque, and there is no cache to read it.
            Opcode::Createpolicy => ("cache_policy", Source::Constant(0)),
            opcode => {
                let (operand, of) = typed(resolved, "a")?;
                let (source, space) =
                    (self.source(operand, of)?, space_of(resolved).ok_or("it lacks a space")?);
                if opcode == Opcode::Isspacep {
                    let address_mask = low_bits(source.row().map_or(64, |row| self.registers.bits(row)));
                    self.inputs.push(source);
                    return self.write(resolved, "p").map(|()| Action::IsIn { space, address_mask });
                }
                let base = self.linker.windows.base(space);
                ("p", source.plus(if resolved.has(".to") { base.wrapping_neg() } else { base }))
            }
        };
        self.inputs.push(source);
        self.write(resolved, destination).map(|()| Action::Move)
    }

    fn mov(&mut self, resolved: &Resolved<'a>) -> Lowered<Action> {
        let (to, from) = resolved.operand("d").zip(resolved.operand("a")).ok_or("it lacks an operand")?;
        let whole = type_of(resolved)?;
        let part = |length: usize| match resolved.modifier("vec") {
            None if length > 1 => Type::of(Holds::Bits, whole.bits / length.min(256) as u16),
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
