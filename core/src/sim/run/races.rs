//! Finding races in a block's shared memory.
//!
//! Each byte records its last write and two reads. Time advances at each synchronisation, and each warp has a
//! vector clock with one entry for each other warp. Where that is too coarse, accesses count as ordered: a race
//! may be missed, but none is reported falsely.

use alloc::{vec, vec::Vec};

use crate::sim::lanes::each_lane;

/// For each warp, the time up to which its accesses happen before the owner's next ones.
pub(super) type VectorClock = [u32; 32];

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

#[derive(Clone, Debug)]
pub(super) struct RaceDetector {
    /// One for each word, until an access is narrower than that. It grows as far as memory is used.
    cells: Vec<ShadowCell>,
    cell_shift: u32,
    order: HappensBefore,
}

#[derive(Clone, Debug)]
struct HappensBefore {
    time: u32,
    known: Vec<VectorClock>,
    /// When each thread last synchronised with a part of its warp.
    partly_synced: Vec<u32>,
    /// What fences and releases have made visible.
    published: VectorClock,
}

impl HappensBefore {
    fn precedes(&self, earlier: RecordedAccess, thread: usize) -> bool {
        let other = usize::from(earlier.thread);
        earlier.time < self.known[thread / 32][other / 32 % 32]
            || other == thread
            || other / 32 == thread / 32
                && earlier.time < self.partly_synced[other].min(self.partly_synced[thread])
    }
}

fn merge(clock: &mut VectorClock, other: &VectorClock) {
    clock.iter_mut().zip(other).for_each(|(time, &other)| *time = other.max(*time));
}

impl RaceDetector {
    /// The detector's memory for each byte of shared memory, while cells are whole words.
    pub const BYTES_PER_BYTE: usize = size_of::<ShadowCell>() / 4;

    pub fn new(warps: usize) -> Self {
        let order = HappensBefore {
            time: 1,
            known: vec![[1; 32]; warps],
            partly_synced: vec![0; 32 * warps],
            published: [0; 32],
        };
        Self { cells: Vec::new(), cell_shift: 2, order }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.cells[..]) + 2 * size_of_val(&self.order.known[..])
    }

    fn tick(&mut self) -> u32 {
        self.order.time = self.order.time.saturating_add(1);
        self.order.time
    }

    /// Merges a warp's clock and its own accesses so far into `clock`.
    pub fn release(&mut self, warp: usize, clock: &mut VectorClock) {
        merge(clock, &self.order.known[warp]);
        clock[warp] = self.tick();
    }

    pub fn acquire(&mut self, warp: usize, clock: &VectorClock) {
        merge(&mut self.order.known[warp], clock);
    }

    /// Releases into the published clock, which any later acquire reads.
    pub fn publish(&mut self, warp: usize) {
        let mut published = self.order.published;
        self.release(warp, &mut published);
        self.order.published = published;
    }

    pub fn acquire_published(&mut self, warp: usize) {
        merge(&mut self.order.known[warp], &self.order.published);
    }

    /// Orders the accesses of some lanes. A lane that has ended counts as one of them.
    pub fn sync_lanes(&mut self, warp: usize, lanes: u32) {
        let now = self.tick();
        each_lane(lanes).for_each(|lane| self.order.partly_synced[32 * warp + lane] = now);
    }

    /// Records an access, and returns an earlier one that races with it, and the address.
    pub fn record(
        &mut self,
        address: usize,
        width: usize,
        mut event: RecordedAccess,
        is_unchanged: bool,
    ) -> Option<(RecordedAccess, usize)> {
        if self.cell_shift > 0 && !(address | width).is_multiple_of(4) {
            self.cells = self.cells.iter().flat_map(|&cell| [cell; 4]).collect();
            self.cell_shift = 0;
        }
        let cells = address >> self.cell_shift..(address + width) >> self.cell_shift;
        if self.cells.len() < cells.end {
            self.cells.resize(cells.end, ShadowCell::default());
        }
        event.time = self.order.time;
        let is_ordered = |earlier: RecordedAccess| self.order.precedes(earlier, event.thread.into());
        let races = |earlier: &RecordedAccess| {
            !(is_ordered(*earlier) || earlier.kind.is_strong && event.kind.is_strong)
        };
        let mut found = None;
        for (index, cell) in cells.clone().zip(&mut self.cells[cells]) {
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
            found = found.or(conflict.map(|conflict| (conflict, index << self.cell_shift)));
        }
        found
    }
}
