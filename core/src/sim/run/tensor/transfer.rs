//! `tcgen05.ld` and `tcgen05.st`.

use alloc::{format, sync::Arc, vec::Vec};

use super::reach::Member;
use crate::sim::{
    FaultKind, GroupKind, MatrixPart, MatrixRole, OperationDetail, TensorCells,
    alu::Combiner,
    fault::RunResult,
    lanes::LaneValues,
    run::{
        context::Context,
        queue::{Completion, Work},
        step::Step,
        taint::Taint,
    },
    tensor::{CellState, Missing, RegisterNames, TensorAddress, Transfer, WARP_LANES},
};

/// The effort to move one register of a warp.
const EFFORT_PER_REGISTER: usize = 2;

/// A load or store that has taken effect, but has not been waited for.
#[derive(Debug)]
struct Moved {
    member: Member,
    /// One set, or one for each half of the warp.
    cells: Vec<TensorCells>,
    registers: RegisterNames,
    is_store: bool,
}

impl Moved {
    /// Those of the cells and of the registers.
    fn roles(&self) -> [MatrixRole; 2] {
        if self.is_store {
            [MatrixRole::Destination, MatrixRole::Source]
        } else {
            [MatrixRole::Source, MatrixRole::Destination]
        }
    }
}

impl Work for Moved {
    fn complete(&self, context: &mut Context<'_>) -> RunResult {
        self.cells.iter().for_each(|cells| context.report_cells(self.member, cells.clone(), self.is_store));
        Ok(())
    }

    fn detail(&self, _: u32) -> OperationDetail {
        let ([of_cells, of_registers], block) = (self.roles(), self.member.block);
        let mut parts: Vec<_> =
            self.cells.iter().map(|cells| MatrixPart::tensor(of_cells, block, cells.clone())).collect();
        parts.push(MatrixPart::registers(of_registers, block, &self.registers));
        parts.sort_by_key(|part| part.role);
        OperationDetail::TensorMove(parts)
    }
}

impl Step<'_> {
    pub(super) fn load_cells(
        &mut self,
        transfer: Transfer,
        registers: &RegisterNames,
        reduction: Option<&Combiner>,
        inputs: &[LaneValues],
        outputs: &mut [LaneValues],
    ) -> RunResult {
        let starts = self.start_transfer(transfer, registers, false, inputs)?;
        let (rank, mut any_taint) = (self.context.origin.rank, Taint::NONE);
        let Some(memory) = self.tensor_state().memory.clone() else { return Ok(()) };
        let loaded = &mut outputs[..transfer.registers as usize];
        for (register, values) in (0..).zip(&mut *loaded) {
            let taint =
                transfer.load(&memory, starts, register, values).map_or(Taint::NONE, |(lanes, address)| {
                    let is_new = memory.cell(address).1 == CellState::Unwritten;
                    self.context.taint_of(
                        if is_new { Missing::Cell(address) } else { Missing::Tainted },
                        rank,
                        lanes,
                    )
                });
            self.commit_one(register as usize, values, taint);
            any_taint = any_taint.or(taint);
        }
        if let Some(combiner) = reduction {
            let reduce =
                |lane: usize| loaded.iter().map(|it| it[lane]).reduce(|a, b| combiner.apply(a, b, false));
            self.commit_one(loaded.len(), &core::array::from_fn(|lane| reduce(lane).unwrap_or(0)), any_taint);
        }
        Ok(())
    }

    pub(super) fn store_cells(
        &mut self,
        transfer: Transfer,
        registers: &RegisterNames,
        inputs: &[LaneValues],
    ) -> RunResult {
        let starts = self.start_transfer(transfer, registers, true, inputs)?;
        for (register, (source, values)) in (0..).zip(self.op.inputs.iter().zip(inputs).skip(2)) {
            let (taint, state) = (self.taint(source), self.tensor_state());
            if let Some(memory) = &mut state.memory {
                transfer.store(memory, starts, register, values, taint.lanes);
            }
            if taint.lanes != 0 {
                state.taint = taint;
            }
        }
        Ok(())
    }

    /// Checks and queues a load or store. Returns where each half of the warp starts.
    fn start_transfer(
        &mut self,
        transfer: Transfer,
        registers: &RegisterNames,
        is_store: bool,
        inputs: &[LaneValues],
    ) -> RunResult<[TensorAddress; 2]> {
        let first = self.common_input(inputs, 0, 32, "address")? as u32;
        let second = first.wrapping_add(inputs[1][0] as u32);
        let starts =
            [self.in_own_lanes(first, transfer.height())?, self.in_own_lanes(second, transfer.height())?];
        let mut cells = Vec::from(starts.map(|start| transfer.cells(start)));
        cells.dedup();
        let moved = Moved { member: self.context.own_block(), cells, registers: registers.clone(), is_store };
        for cells in &moved.cells {
            self.context.tensor_memory(moved.member, moved.roles()[0], cells)?;
        }
        self.context.spend(transfer.registers as usize * EFFORT_PER_REGISTER);
        let kind = if is_store { GroupKind::TensorStore } else { GroupKind::TensorLoad };
        self.issue(self.lanes, Completion::Group(kind), Vec::new(), Arc::new(moved)).map(|()| starts)
    }

    /// A GPU takes the quarter from the warp and not from the address, and some kernels leave it 0.
    fn in_own_lanes(&mut self, bits: u32, height: u32) -> RunResult<TensorAddress> {
        let (address, first) = (TensorAddress::decode(bits), self.id.warp % 4 * WARP_LANES);
        let fits = |from: u32| (from..=from + WARP_LANES - height).contains(&address.lane);
        if fits(first) {
            return Ok(address);
        }
        let description = format!(
            "names lanes {} to {} of tensor memory, but its warp reaches only lanes {first} to {}",
            address.lane,
            address.lane + height - 1,
            first + WARP_LANES - 1
        );
        let help =
            "Warp w reaches the 32 lanes from 32 × (w mod 4). Add that to the high half of the address.";
        if !fits(0) {
            return Err(self.context.fault(FaultKind::OutOfBounds, &description).with_help(help));
        }
        self.warn_of_undefined(&format!("{description}, which it uses instead"), help);
        Ok(address.plus(first, 0))
    }
}
