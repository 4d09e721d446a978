//! Finding races in a block's shared memory.
//!
//! Each byte remembers its last write and two reads. Time advances at each synchronisation, and each
//! warp knows up to what time it has synchronised with each other. Where that is too coarse to tell,
//! accesses count as ordered: a race may be missed, but none is made up.

use alloc::{format, vec, vec::Vec};

use super::{locate::Located, step::Step};
use crate::sim::{
    FaultKind, Site, Space,
    lanes::{each_lane, has_lane},
};

/// For each warp, the time before which its accesses are ordered before what comes next.
pub(super) type Clock = [u32; 32];

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Use {
    pub is_write: bool,
    /// Two atomic or volatile accesses never race.
    pub is_strong: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Event {
    /// 0 if there was no such access.
    time: u32,
    pc: u32,
    thread: u16,
    how: Use,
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

    /// Orders the accesses of some lanes. A lane that has ended counts as one of them.
    pub fn sync_lanes(&mut self, warp: usize, lanes: u32) {
        let now = self.tick();
        each_lane(lanes).for_each(|lane| self.order.partly_synced[32 * warp + lane] = now);
    }

    /// Records an access, and returns an earlier one that races with it, and the address.
    fn record(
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

impl Step<'_> {
    /// `unchanged` has the lanes that wrote what was there already.
    pub fn find_races(&mut self, located: &Located, how: Use, unchanged: u32) {
        if self.shared.races.is_some() {
            for lane in each_lane(located.lanes_in(Space::Shared)) {
                let address = located.addresses[lane] as usize;
                self.find_race(
                    lane,
                    address..address + located.request.width,
                    how,
                    has_lane(unchanged, lane),
                );
            }
        }
    }

    #[inline]
    pub fn find_race(&mut self, lane: usize, bytes: core::ops::Range<usize>, how: Use, is_unchanged: bool) {
        let event = Event { time: 0, pc: self.path.pc as u32, thread: self.thread(lane) as u16, how };
        let races = self.shared.races.as_mut();
        if let Some((earlier, address)) =
            races.and_then(|races| races.record(bytes.start, bytes.len(), event, is_unchanged))
        {
            self.report_race(event, earlier, address as u64);
        }
    }

    #[cold]
    fn report_race(&mut self, later: Event, earlier: Event, address: u64) {
        let site_of = |event: Event| {
            self.program.site(event.pc as usize, self.id.block, event.thread.into()).at(address)
        };
        let (site, other) = (site_of(later), site_of(earlier));
        if !self.log.is_news(FaultKind::Race, site, Some(other)) {
            return;
        }
        let deed = format!(
            "{} {}, which thread {} {} on line {}, with no barrier in between",
            if later.how.is_write { "writes" } else { "reads" },
            self.describe_shared(address),
            Site::coordinates(other.thread),
            if earlier.how.is_write { "wrote" } else { "read" },
            other.line,
        );
        let help = match (later.pc == earlier.pc, site.warp == other.warp) {
            (true, _) => {
                "Only one of the values is kept, and nothing says which. Give each thread its own place, or use an atomic."
            }
            (_, true) => {
                "Even the lanes of one warp need not run in step. Put `bar.warp.sync` or `bar.sync` between the two accesses."
            }
            _ => "Warps run in any order, so either access may come first. Put `bar.sync` between the two.",
        };
        self.log.warnings.push(*site.fault(FaultKind::Race, &deed).with_help(help).with_other(other));
    }

    /// After a fence or a release, any thread that polls may learn of the warp's accesses so far.
    pub fn publish(&mut self) {
        if let Some(races) = &mut self.shared.races {
            let mut published = races.order.published;
            races.release(self.id.warp as usize, &mut published);
            races.order.published = published;
        }
    }

    pub fn acquire(&mut self) {
        if let Some(races) = &mut self.shared.races {
            merge(&mut races.order.known[self.id.warp as usize], &races.order.published);
        }
    }
}
