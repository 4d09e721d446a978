//! Finding races in the shared memory of a cluster. Warps and threads are numbered through all of its blocks.
//!
//! Each byte records its last write and two reads. Time advances at each synchronisation, and each warp has a
//! vector clock with one entry for each other warp. Where that is too coarse, accesses count as ordered: a race
//! may be missed, but none is reported falsely.

use alloc::{collections::BTreeMap, vec, vec::Vec};

use crate::sim::{
    SyncObject,
    address::{shared_address, shared_offset, shared_rank},
    lanes::each_lane,
};

/// For each warp, the time up to which its accesses happen before the owner's next ones.
type VectorClock = Vec<u32>;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct AccessKind {
    pub is_write: bool,
    /// Two atomic or volatile accesses never race.
    pub is_strong: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RecordedAccess {
    /// 0 if there was no such access.
    pub time: u32,
    pub pc: u32,
    pub thread: u16,
    pub kind: AccessKind,
}

/// The latest accesses to one word or byte.
#[derive(Clone, Copy, Debug, Default)]
struct ShadowCell {
    write: RecordedAccess,
    reads: [RecordedAccess; 2],
    /// Several threads wrote this same value, so a reader may be reading its own.
    has_several_writers: bool,
}

/// The cells of one block.
#[derive(Clone, Debug)]
struct Shadow {
    /// One for each word, until an access is narrower than that. It grows as far as memory is used.
    cells: Vec<ShadowCell>,
    cell_shift: u32,
}

#[derive(Clone, Debug)]
pub(in crate::sim::run) struct RaceDetector {
    /// By rank.
    shadows: Vec<Shadow>,
    order: HappensBefore,
    /// What has been released at each barrier: in its current phase, and in those that a wait can see.
    barriers: BTreeMap<SyncObject, [VectorClock; 2]>,
    /// What fences and releases have made visible.
    published: VectorClock,
}

#[derive(Clone, Debug)]
struct HappensBefore {
    time: u32,
    known: Vec<VectorClock>,
    /// When each thread last synchronised with a part of its warp.
    partly_synced: Vec<u32>,
}

impl HappensBefore {
    fn precedes(&self, earlier: RecordedAccess, thread: usize) -> bool {
        let other = usize::from(earlier.thread);
        earlier.time < self.known[thread / 32][other / 32]
            || other == thread
            || other / 32 == thread / 32
                && earlier.time < self.partly_synced[other].min(self.partly_synced[thread])
    }

    fn tick(&mut self) -> u32 {
        self.time = self.time.saturating_add(1);
        self.time
    }

    /// Merges a warp's clock and its own accesses so far into `clock`.
    fn release(&mut self, warp: usize, clock: &mut [u32]) {
        merge(clock, &self.known[warp]);
        clock[warp] = self.tick();
    }
}

fn merge(clock: &mut [u32], other: &[u32]) {
    clock.iter_mut().zip(other).for_each(|(time, &other)| *time = other.max(*time));
}

impl RaceDetector {
    /// The detector's memory for each byte of shared memory, while cells are whole words.
    pub const BYTES_PER_BYTE: usize = size_of::<ShadowCell>() / 4;

    pub fn new(blocks: usize, warps_per_block: usize) -> Self {
        let warps = blocks * warps_per_block;
        Self {
            shadows: vec![Shadow { cells: Vec::new(), cell_shift: 2 }; blocks],
            order: HappensBefore {
                time: 1,
                known: vec![vec![1; warps]; warps],
                partly_synced: vec![0; 32 * warps],
            },
            barriers: BTreeMap::new(),
            published: vec![0; warps],
        }
    }

    pub fn bytes(&self) -> usize {
        let clocks = 32 + self.order.known.len() + 2 * self.barriers.len();
        let cells = self.shadows.iter().map(|shadow| size_of_val(&shadow.cells[..]));
        cells.sum::<usize>() + clocks * size_of_val(&self.published[..])
    }

    pub(super) fn arrive(&mut self, warp: usize, object: SyncObject) {
        let empty = || [(); 2].map(|()| vec![0; self.published.len()]);
        let [current, _] = self.barriers.entry(object).or_insert_with(empty);
        self.order.release(warp, current);
    }

    pub(super) fn advance(&mut self, object: SyncObject) {
        let Some([current, complete]) = self.barriers.get_mut(&object) else { return };
        complete.copy_from_slice(current);
        // Unrelated warps may take turns at a block's barrier, whereas an mbarrier's phases build on each other.
        if matches!(object, SyncObject::Barrier { .. }) {
            current.fill(0);
        }
    }

    pub(super) fn pass(&mut self, warp: usize, object: SyncObject) {
        if let Some([_, complete]) = self.barriers.get(&object) {
            merge(&mut self.order.known[warp], complete);
        }
    }

    /// Releases into the published clock, which any later acquire reads.
    pub(super) fn publish(&mut self, warp: usize) {
        self.order.release(warp, &mut self.published);
    }

    pub(super) fn acquire_published(&mut self, warp: usize) {
        merge(&mut self.order.known[warp], &self.published);
    }

    /// Orders the accesses of some lanes.
    pub(super) fn sync_lanes(&mut self, warp: usize, lanes: u32) {
        let now = self.order.tick();
        each_lane(lanes).for_each(|lane| self.order.partly_synced[32 * warp + lane] = now);
    }

    /// Records an access, and returns an earlier one that races with it, and the address.
    pub(super) fn record(
        &mut self,
        address: u64,
        width: usize,
        mut event: RecordedAccess,
        is_unchanged: bool,
    ) -> Option<(RecordedAccess, u64)> {
        let (rank, offset) = (shared_rank(address), shared_offset(address));
        let shadow = &mut self.shadows[rank];
        if shadow.cell_shift > 0 && !(offset | width).is_multiple_of(4) {
            shadow.cells = shadow.cells.iter().flat_map(|&cell| [cell; 4]).collect();
            shadow.cell_shift = 0;
        }
        let cells = offset >> shadow.cell_shift..(offset + width) >> shadow.cell_shift;
        if shadow.cells.len() < cells.end {
            shadow.cells.resize(cells.end, ShadowCell::default());
        }
        event.time = self.order.time;
        let is_ordered = |earlier: RecordedAccess| self.order.precedes(earlier, event.thread.into());
        let races = |earlier: &RecordedAccess| {
            !(is_ordered(*earlier) || earlier.kind.is_strong && event.kind.is_strong)
        };
        let mut found = None;
        for (index, cell) in cells.clone().zip(&mut shadow.cells[cells]) {
            let conflict = if event.kind.is_write {
                // Writing what is there already changes nothing for an earlier reader or writer.
                let conflict = [cell.write, cell.reads[0], cell.reads[1]]
                    .into_iter()
                    .find(races)
                    .filter(|_| !is_unchanged);
                cell.has_several_writers = is_unchanged && (cell.has_several_writers || races(&cell.write));
                cell.write = event;
                conflict
            } else {
                let [latest, older] = cell.reads;
                // A reader of another warp is the likeliest to race with a later write.
                if latest.thread != event.thread
                    && (latest.thread / 32 != event.thread / 32 || is_ordered(older))
                {
                    cell.reads[1] = latest;
                }
                cell.reads[0] = event;
                Some(cell.write).filter(|write| races(write) && !cell.has_several_writers)
            };
            found = found.or(conflict
                .map(|conflict| (conflict, shared_address(rank, (index << shadow.cell_shift) as u64))));
        }
        found
    }
}
