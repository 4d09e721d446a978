//! Reaching shared matrices and cells of tensor memory: the checks, the events and the taint.

use alloc::{boxed::Box, format, vec::Vec};

use crate::{
    sim::{
        ByteRange, EventKind, Fault, FaultKind, MatrixRole, Space, TensorCells,
        address::{shared_address, shared_offset, shared_rank},
        fault::RunResult,
        lanes::first_lane,
        run::{
            block::ByteState,
            context::Context,
            taint::{Taint, TaintCause},
        },
        swizzle::PIECE_BYTES,
        tensor::{Lines, Missing, Piece, SharedMatrix, TensorMemory},
    },
    words::list,
};

/// A block that takes part in an operation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub block: u32,
    pub rank: usize,
}

impl Context<'_> {
    pub(super) fn own_block(&self) -> Member {
        Member { block: self.origin.warp.block, rank: self.origin.rank }
    }

    /// The acting block, or both of its pair with the even one first.
    pub(super) fn members(&self, blocks: u32) -> RunResult<Vec<Member>> {
        let (own, placement) = (self.own_block(), self.program.placement());
        if blocks == 1 {
            return Ok([own].into());
        } else if own.rank | 1 >= self.memories.len() {
            let help = "A pair is two blocks of a cluster whose ranks differ in the lowest bit. Give the launch a `cluster` of even size.";
            return Err(self
                .fault(FaultKind::Undefined, "uses `.cta_group::2` in a block that has no peer")
                .with_help(help));
        }
        let (cluster, _) = placement.cluster_and_rank(own.block);
        Ok([own.rank & !1, own.rank | 1]
            .map(|rank| Member { block: placement.block(cluster, rank), rank })
            .into())
    }

    /// Checks that each piece of a matrix lies in a shared variable.
    pub(super) fn check_matrix(&self, matrix: &SharedMatrix) -> RunResult {
        let is_inside = |first: u32, last: u32| {
            self.program.shared.find(first.into(), u64::from(last - first) + u64::from(PIECE_BYTES)).is_some()
        };
        let (least, most) =
            matrix.pieces.iter().fold((u32::MAX, 0), |(least, most), &it| (it.min(least), it.max(most)));
        let outside = (!is_inside(least, most)).then(|| matrix.pieces.iter().find(|&&it| !is_inside(it, it)));
        let Some(&offset) = outside.flatten() else { return Ok(()) };
        let address = shared_address(self.origin.rank, offset.into());
        let description = format!(
            "reads {} at {}, which is out of bounds",
            matrix.name,
            self.program.describe_shared(address)
        );
        let help = "The descriptor's start, strides and swizzle decide what is read, together with the shape. Check those, and the launch's shared memory.";
        Err(self.site().at(address).fault(FaultKind::OutOfBounds, &description).with_help(help))
    }

    /// The elements of a checked matrix in the block of this rank.
    pub(super) fn read_matrix(&self, rank: usize, matrix: &SharedMatrix) -> Lines {
        let shared = &self.memories[rank].shared;
        matrix.lines(|offset| {
            let bytes = offset as usize..(offset + PIECE_BYTES) as usize;
            let is_written = shared.states[bytes.clone()].contains(&ByteState::Written);
            Piece {
                bits: u128::from_le_bytes(shared.bytes[bytes].try_into().unwrap_or_default()),
                missing: (!is_written).then(|| Missing::Shared(shared_address(rank, offset.into()))),
            }
        })
    }

    /// Emits an event for each run of consecutive pieces.
    pub(super) fn report_matrix(&mut self, rank: usize, matrix: &SharedMatrix) {
        let mut pieces = matrix.pieces.clone();
        pieces.sort_unstable();
        for run in pieces.chunk_by(|first, second| second - first <= PIECE_BYTES) {
            let (address, len) =
                (shared_address(rank, run[0].into()), run[run.len() - 1] - run[0] + PIECE_BYTES);
            let range = ByteRange { space: Space::Shared, address, len: len.into() };
            self.emit(EventKind::Transferred { range, is_write: false });
        }
    }

    pub(super) fn report_cells(&mut self, member: Member, cells: TensorCells, is_write: bool) {
        self.emit(EventKind::TensorAccessed { block: member.block, cells: cells.into(), is_write });
        self.activity.writes |= is_write;
    }

    /// A block's tensor memory, if the columns of these cells are allocated there.
    pub(super) fn tensor_memory(
        &mut self,
        member: Member,
        role: MatrixRole,
        cells: &TensorCells,
    ) -> RunResult<&mut TensorMemory> {
        let memory = self.memories[member.rank].tensor.memory.as_ref();
        match memory.map_or(Some(cells.columns.start), |memory| memory.first_unallocated(&cells.columns)) {
            Some(column) => Err(self.unallocated(member, role, cells, column)),
            None => Ok(self.memories[member.rank].tensor.memory.get_or_insert_with(TensorMemory::new)),
        }
    }

    #[cold]
    fn unallocated(&self, member: Member, role: MatrixRole, cells: &TensorCells, column: u32) -> Box<Fault> {
        let span = |columns: &core::ops::Range<u32>| format!("{} to {}", columns.start, columns.end - 1);
        let allocations =
            self.memories[member.rank].tensor.memory.iter().flat_map(|memory| &memory.allocations);
        let held = match list(allocations.map(|allocation| span(&allocation.columns)), "and") {
            held if held.is_empty() => "none".into(),
            held => held,
        };
        let whose = if member.rank == self.origin.rank { "its block" } else { "its peer" };
        let description = format!(
            "uses columns {} of tensor memory for {role}, but column {column} is not allocated: {whose} has {held}",
            span(&cells.columns)
        );
        let help = "Start from the address that `tcgen05.alloc` wrote, allocate enough columns, and free them only once all work on them has completed.";
        self.fault(FaultKind::OutOfBounds, &description).with_help(help)
    }

    /// The taint of something that the acting lanes read from the block of this rank.
    pub(super) fn taint_of(&self, missing: Missing, rank: usize, lanes: u32) -> Taint {
        let cause = match missing {
            Missing::Tainted => return Taint { lanes, ..self.memories[rank].tensor.taint },
            Missing::Cell(address) => TaintCause::Tensor(address.encode()),
            Missing::Shared(address) => {
                let shared = &self.memories[shared_rank(address)].shared;
                match shared.states[shared_offset(address)] {
                    ByteState::Tainted => return Taint { lanes, ..shared.taint },
                    ByteState::CopyPending => TaintCause::PendingCopy(address as u32),
                    ByteState::SignalPending => TaintCause::PendingSignal(address as u32),
                    _ => TaintCause::Shared(address as u32),
                }
            }
        };
        let thread = 32 * self.origin.warp.warp as usize + first_lane(self.origin.lanes & lanes);
        Taint { lanes, pc: self.origin.pc as u32, thread: thread as u16, cause }
    }

    /// Records what the cells that an operation has just tainted derive from.
    pub(super) fn note_missing(&mut self, rank: usize, missing: Option<Missing>) {
        if let Some(missing) = missing {
            self.memories[rank].tensor.taint = self.taint_of(missing, rank, self.origin.lanes);
        }
    }
}
