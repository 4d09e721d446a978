//! What the warps that have been tried say about one access.

use alloc::boxed::Box;

use super::{Cost, Grade, Space, Verdict, WarpAccess, pattern::Pattern};
use crate::{lanes::first_lane, values::ExprId};

/// An access is tried until so many warps have reached it, unless they differ.
pub(super) const USUAL_TRIALS: u32 = 4;

#[derive(Default)]
pub(super) struct Tally {
    trials: u32,
    /// The costliest warp, at its best alignment, with that cost. Of equals it is the one with the most lanes.
    kept: Option<(u32, Box<WarpAccess>)>,
    /// The most lanes of any warp, and the least cost of a warp with so many. One at the edge of the data costs less,
    /// but that is no merit.
    fullest: (u32, u32),
    /// The cost at the worst alignment.
    worst: u32,
    is_varied: bool,
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        self.trials == 0
    }

    pub fn wants_more(&self) -> bool {
        self.trials < USUAL_TRIALS || self.is_varied
    }

    /// Takes in one warp. If its cost hangs on an alignment, this gives what is not known.
    pub fn add(&mut self, verdict: &Verdict, pattern: &Pattern, lanes: u32) -> Option<ExprId> {
        let (space, width) = (verdict.space.unwrap_or(Space::Global), verdict.width);
        let mut warp = WarpAccess { space, width, lanes, addresses: pattern.values };
        let (mut best, mut worst) = (u32::MAX, 0);
        // Every address is a multiple of the width, and a shift by whole banks changes no conflict.
        let period = if space == Space::Shared { WarpAccess::BANK_BYTES } else { WarpAccess::SECTOR_BYTES };
        let step =
            pattern.shift.map_or(period, |shift| 1 << shift.zeros.min(period.ilog2())).max(width.into());
        let start =
            pattern.shift.map_or(0, |_| pattern.values[first_lane(lanes)].wrapping_neg() % u64::from(width));
        for by in (start..start + period).step_by(step as usize) {
            let moved =
                WarpAccess { addresses: pattern.values.map(|address| address.wrapping_add(by)), ..warp };
            let cost = moved.cost();
            if cost < best {
                (warp, best) = (moved, cost);
            }
            worst = worst.max(cost);
        }
        let count = lanes.count_ones();
        self.is_varied |= self.kept.as_ref().is_some_and(|&(cost, _)| cost != best);
        if self.kept.as_ref().is_none_or(|(cost, kept)| (*cost, kept.lanes.count_ones()) < (best, count)) {
            self.kept = Some((best, Box::new(warp)));
        }
        if count > self.fullest.0 || count == self.fullest.0 && best < self.fullest.1 {
            self.fullest = (count, best);
        }
        (self.trials, self.worst) = (self.trials + 1, self.worst.max(worst));
        pattern.shift.filter(|_| best < worst && verdict.space == Some(space)).map(|shift| shift.part)
    }

    /// Fills in a verdict. It is provisional if the trials had made-up arguments.
    pub fn conclude(self, verdict: &mut Verdict, is_provisional: bool) {
        let Some((certain, warp)) = self.kept else { return };
        let is_judged = matches!(verdict.space, Some(Space::Global | Space::Shared));
        verdict.cost = is_judged.then(|| Cost {
            ideal: warp.ideal_cost(),
            best: self.fullest.1,
            worst: self.worst,
            is_certain: certain == self.worst && !is_provisional,
        });
        verdict.grade = match (verdict.space, warp.is_wasteful(), is_provisional) {
            (None, ..) => Grade::Unknown,
            _ if !is_judged => Grade::NotJudged,
            (_, true, false) => Grade::Wasteful,
            (_, true, true) => Grade::LikelyWasteful,
            (_, false, true) => Grade::LikelyEfficient,
            (_, false, false) => Grade::Efficient,
        };
        (verdict.warp, verdict.is_provisional) = (Some(warp), is_provisional);
    }
}
