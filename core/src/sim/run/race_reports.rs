//! Passing a step's accesses and fences to the race detector, and turning its races into warnings.

use alloc::format;

use super::{
    locate::LocatedAccess,
    races::{AccessKind, RecordedAccess},
    step::Step,
};
use crate::sim::{
    FaultKind, Site, Space,
    lanes::{each_lane, has_lane},
};

impl Step<'_> {
    /// `unchanged` has the lanes that wrote what was there already.
    pub fn find_races(&mut self, located: &LocatedAccess, kind: AccessKind, unchanged: u32) {
        if self.shared.races.is_some() {
            for lane in each_lane(located.lanes_in(Space::Shared)) {
                let address = located.addresses[lane] as usize;
                self.find_race(
                    lane,
                    address..address + located.request.width,
                    kind,
                    has_lane(unchanged, lane),
                );
            }
        }
    }

    #[inline]
    pub fn find_race(
        &mut self,
        lane: usize,
        bytes: core::ops::Range<usize>,
        kind: AccessKind,
        is_unchanged: bool,
    ) {
        let event =
            RecordedAccess { time: 0, pc: self.path.pc as u32, thread: self.thread(lane) as u16, kind };
        let races = self.shared.races.as_mut();
        if let Some((earlier, address)) =
            races.and_then(|races| races.record(bytes.start, bytes.len(), event, is_unchanged))
        {
            self.report_race(event, earlier, address as u64);
        }
    }

    #[cold]
    fn report_race(&mut self, later: RecordedAccess, earlier: RecordedAccess, address: u64) {
        let site_of = |event: RecordedAccess| {
            self.program.site(event.pc as usize, self.id.block, event.thread.into()).at(address)
        };
        let (site, other) = (site_of(later), site_of(earlier));
        if !self.log.is_new_warning(FaultKind::Race, site, Some(other)) {
            return;
        }
        let description = format!(
            "{} {}, which thread {} {} on line {}, with no barrier in between",
            if later.kind.is_write { "writes" } else { "reads" },
            self.describe_shared(address),
            Site::coordinates(other.thread),
            if earlier.kind.is_write { "wrote" } else { "read" },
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
        self.log.warnings.push(*site.fault(FaultKind::Race, &description).with_help(help).with_other(other));
    }

    /// Makes the warp's accesses so far visible to any thread that later acquires. Fences and releases call it.
    pub fn publish(&mut self) {
        if let Some(races) = &mut self.shared.races {
            races.publish(self.id.warp as usize);
        }
    }

    pub fn acquire(&mut self) {
        if let Some(races) = &mut self.shared.races {
            races.acquire_published(self.id.warp as usize);
        }
    }
}
