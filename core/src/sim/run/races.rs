//! Finding races in a block's shared memory.
//!
//! Each byte remembers its last write and two reads. Time advances at each synchronisation, and each
//! warp knows up to what time it has synchronised with each other. Where that is too coarse to tell,
//! accesses count as ordered: a race may be missed, but none is made up.

use alloc::{vec, vec::Vec};

use crate::sim::lanes::each_lane;

/// For each warp, the time before which its accesses are ordered before what comes next.
pub(super) type Clock = [u32; 32];

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Use {
    pub is_write: bool,
    /// Two atomic or volatile accesses never race.
    pub is_strong: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Event {
    /// 0 if there was no such access.
    pub time: u32,
    pub pc: u32,
    pub thread: u16,
    pub how: Use,
}

#[derive(Clone, Copy, Debug, Default)]
struct Cell {
    write: Event,
    reads: [Event; 2],
    /// Several threads wrote this same value, so a reader may be reading its own.
    has_several_writers: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Races {
    /// One for each word, until an access is narrower than that. It grows as far as memory is used.
    cells: Vec<Cell>,
    cell_shift: u32,
    order: Order,
}

#[derive(Clone, Debug)]
struct Order {
    time: u32,
    known: Vec<Clock>,
    /// When each thread last synchronised with a part of its warp.
    partly_synced: Vec<u32>,
    /// What fences and releases have made visible.
    published: Clock,
}

impl Order {
    fn precedes(&self, earlier: Event, thread: usize) -> bool {
        let other = usize::from(earlier.thread);
        earlier.time < self.known[thread / 32][other / 32 % 32]
            || other == thread
            || other / 32 == thread / 32
                && earlier.time < self.partly_synced[other].min(self.partly_synced[thread])
    }
}

fn merge(clock: &mut Clock, other: &Clock) {
    clock.iter_mut().zip(other).for_each(|(time, &other)| *time = other.max(*time));
}

impl Races {
    /// The usual memory for each byte that is watched.
    pub const BYTES_PER_BYTE: usize = size_of::<Cell>() / 4;

    pub fn new(warps: usize) -> Self {
        let order = Order {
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

    /// Adds what a warp has done and knows to `clock`.
    pub fn release(&mut self, warp: usize, clock: &mut Clock) {
        merge(clock, &self.order.known[warp]);
        clock[warp] = self.tick();
    }

    pub fn acquire(&mut self, warp: usize, clock: &Clock) {
        merge(&mut self.order.known[warp], clock);
    }

    /// Makes what a warp has done and knows visible to any that polls later.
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
        mut event: Event,
        is_unchanged: bool,
    ) -> Option<(Event, usize)> {
        if self.cell_shift > 0 && !(address | width).is_multiple_of(4) {
            self.cells = self.cells.iter().flat_map(|&cell| [cell; 4]).collect();
            self.cell_shift = 0;
        }
        let cells = address >> self.cell_shift..(address + width) >> self.cell_shift;
        if self.cells.len() < cells.end {
            self.cells.resize(cells.end, Cell::default());
        }
        event.time = self.order.time;
        let is_ordered = |earlier: Event| self.order.precedes(earlier, event.thread.into());
        let races = |earlier: &Event| !(is_ordered(*earlier) || earlier.how.is_strong && event.how.is_strong);
        let mut found = None;
        for (index, cell) in cells.clone().zip(&mut self.cells[cells]) {
            let rival = if event.how.is_write {
                // Writing what is there already changes nothing for an earlier reader or writer.
                let rival = [cell.write, cell.reads[0], cell.reads[1]]
                    .into_iter()
                    .find(races)
                    .filter(|_| !is_unchanged);
                cell.has_several_writers = is_unchanged && (cell.has_several_writers || races(&cell.write));
                cell.write = event;
                rival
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
            found = found.or(rival.map(|rival| (rival, index << self.cell_shift)));
        }
        found
    }
}
