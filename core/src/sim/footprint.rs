//! Where the lanes of one access lie, relative to each other.
//!
//! An instruction nearly always repeats one of a few such shapes at another address. So what follows from the
//! shape alone, such as its bank conflicts, is worked out once.

use alloc::{sync::Arc, vec, vec::Vec};

use super::{
    BankConflicts, Space,
    lanes::{LaneValues, each_lane, first_lane, has_lane},
};
use crate::accesses::count_sectors;

/// Moving an access by whole pages changes none of its costs. A page has a bit of a `u128` for each byte.
pub(super) const PAGE_BYTES: u64 = u128::BITS as u64;

const SLOT_BITS: u32 = 10;

/// `len` bits from `start`, as far as they are in the page. `len` is at least 1.
pub(super) fn byte_mask(start: u64, len: u64) -> u128 {
    u128::MAX >> (PAGE_BYTES - len.min(PAGE_BYTES)) << start
}

/// The lanes of an access that lie in one page.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct PagePart {
    /// Where the page starts, from the base.
    pub offset: u64,
    pub lanes: u32,
    pub bytes: u128,
    /// Where in the page each lane's access starts, unless the width is 0.
    pub starts: [u8; 32],
    /// The bytes of each lane, or 0 if each has them all.
    pub width: u8,
}

/// Its offsets count from a base at the start of a page, and wrap around.
#[derive(Debug, PartialEq, Eq)]
// The small fields stay together, since each access reads them.
#[repr(C)]
pub(super) struct Footprint {
    space: Space,
    pub lanes: u32,
    /// The bytes for each lane.
    pub width: u32,
    pub lowest: u64,
    /// From the lowest offset to the end of the highest access.
    pub span: u64,
    /// The bits that any offset has.
    pub bits: u64,
    /// In global memory.
    pub sectors: u64,
    /// In shared memory.
    pub conflicts: Option<BankConflicts>,
    /// In both.
    pub pages: Vec<PagePart>,
    /// A lane that takes no part has that of the first that does.
    pub offsets: LaneValues,
    /// All ones for the lanes that take part.
    masks: LaneValues,
}

/// The address of each lane.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Addresses {
    pub base: u64,
    pub footprint: Arc<Footprint>,
}

impl Addresses {
    #[inline]
    pub fn of(&self, lane: usize) -> u64 {
        self.base.wrapping_add(self.footprint.offsets[lane])
    }

    pub fn each(&self) -> LaneValues {
        self.footprint.offsets.map(|offset| self.base.wrapping_add(offset))
    }

    #[inline]
    pub fn lowest(&self) -> u64 {
        self.base.wrapping_add(self.footprint.lowest)
    }
}

impl Footprint {
    #[inline(never)]
    fn new(space: Space, lanes: u32, width: u32, addresses: &LaneValues, base: u64) -> Self {
        let own = |lane| if has_lane(lanes, lane) { lane } else { first_lane(lanes) };
        let offsets: LaneValues = core::array::from_fn(|lane| addresses[own(lane)].wrapping_sub(base));
        let (lowest, highest) = offsets.iter().fold((i64::MAX, i64::MIN), |(lowest, highest), offset| {
            (lowest.min(offset.cast_signed()), highest.max(offset.cast_signed()))
        });
        let is_observed = matches!(space, Space::Global | Space::Shared);
        Self {
            space,
            lanes,
            width,
            masks: core::array::from_fn(|lane| if has_lane(lanes, lane) { u64::MAX } else { 0 }),
            lowest: lowest.cast_unsigned(),
            span: highest.abs_diff(lowest).saturating_add(width.into()),
            bits: offsets.iter().fold(0, |all, offset| all | offset),
            sectors: if space == Space::Global { count_sectors(addresses, lanes) } else { 0 },
            conflicts: (space == Space::Shared).then(|| BankConflicts::of(addresses, lanes, width)),
            pages: if is_observed { split_into_pages(&offsets, lanes, width) } else { Vec::new() },
            offsets,
        }
    }

    #[inline]
    fn fits(&self, addresses: &LaneValues, base: u64) -> bool {
        let mut differences = 0;
        if self.lanes == u32::MAX {
            addresses
                .iter()
                .zip(&self.offsets)
                .for_each(|(address, offset)| differences |= address.wrapping_sub(base) ^ offset);
            return differences == 0;
        }
        for ((address, offset), mask) in addresses.iter().zip(&self.offsets).zip(&self.masks) {
            differences |= (address.wrapping_sub(base) ^ offset) & mask;
        }
        differences == 0
    }
}

fn split_into_pages(offsets: &LaneValues, lanes: u32, width: u32) -> Vec<PagePart> {
    let (mut pages, first) = (Vec::<PagePart>::new(), byte_mask(0, width.into()));
    for lane in each_lane(lanes) {
        let (offset, start) = (offsets[lane] & !(PAGE_BYTES - 1), (offsets[lane] % PAGE_BYTES) as u8);
        let index = pages.iter().rposition(|page| page.offset == offset).unwrap_or_else(|| {
            pages.push(PagePart { offset, lanes: 0, bytes: 0, starts: [0; 32], width: width as u8 });
            pages.len() - 1
        });
        let page = &mut pages[index];
        (page.lanes, page.bytes, page.starts[lane]) =
            (page.lanes | 1 << lane, page.bytes | first << start, start);
    }
    for page in pages.iter_mut().filter(|page| page.bytes.count_ones() <= width) {
        (page.starts, page.width) = ([0; 32], 0);
    }
    pages
}

/// The footprints of recent accesses. What it holds changes no result.
#[derive(Debug)]
pub(super) struct Footprints(Vec<Option<Arc<Footprint>>>);

impl Default for Footprints {
    fn default() -> Self {
        Self(vec![None; 1 << SLOT_BITS])
    }
}

impl Footprints {
    /// Accesses with the same `key` are likely to have the same footprint. There must be at least one lane.
    #[inline]
    pub fn find(
        &mut self,
        key: u64,
        space: Space,
        lanes: u32,
        width: u32,
        addresses: &LaneValues,
    ) -> Addresses {
        let first = addresses[first_lane(lanes)];
        let (base, start) = (first & !(PAGE_BYTES - 1), first % PAGE_BYTES);
        let key = (key * PAGE_BYTES + start) * 8 + space as u64;
        let slot = &mut self.0[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize];
        let footprint = match slot {
            Some(it)
                if (it.space, it.lanes, it.width) == (space, lanes, width) && it.fits(addresses, base) =>
            {
                it
            }
            _ => slot.insert(Arc::new(Footprint::new(space, lanes, width, addresses, base))),
        };
        Addresses { base, footprint: footprint.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_footprint_is_reused_only_for_the_same_shape() {
        let (mut random, mut footprints) = (fastrand::Rng::with_seed(2), Footprints::default());
        for _ in 0..2000 {
            let (start, stride) = (4096 + 64 * random.i64(0..8), 4 * random.i64(-3..4));
            let lanes = [u32::MAX, 0xf0, 1][random.usize(..3)];
            let mut addresses: LaneValues =
                core::array::from_fn(|lane| (start + stride * lane as i64) as u64);
            addresses[random.usize(..32)] += 4 * random.u64(..2);
            let found = footprints.find(0, Space::Global, lanes, 4, &addresses);
            assert!(each_lane(lanes).all(|lane| found.of(lane) == addresses[lane]));
            assert_eq!(Some(found.lowest()), each_lane(lanes).map(|lane| addresses[lane]).min());
            assert_eq!(found.footprint.sectors, count_sectors(&addresses, lanes));
            assert_eq!(found.footprint.pages.iter().map(|page| page.lanes).sum::<u32>(), lanes);
        }
    }
}
