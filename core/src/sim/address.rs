//! The generic address space, and the addresses of the buffers and variables in each state space.

use alloc::{format, string::String, sync::Arc, vec::Vec};

use super::{ElementType, Space};
use crate::words::{counted, quoted};

impl Space {
    /// The space that a word such as `.shared::cta` names.
    pub(super) fn from_word(word: &str) -> Option<Self> {
        Self::from_name(word.strip_prefix('.')?.split("::").next()?)
    }
}

/// The lowest local address. A `.param` address from here on is a device function's, on the stack.
pub(super) const STACK_START: u64 = 0x10_0000;

/// The address of the first function. Each of the others is [`FUNCTION_STEP`] further.
pub(super) const FUNCTIONS_START: u64 = 0x800_0000;
pub(super) const FUNCTION_STEP: u64 = 16;

/// The size of the generic window of each space other than global.
pub(super) const WINDOW_BYTES: u64 = 1 << 24;

/// A shared address has its block's rank in the cluster from this bit, as on a GPU.
const RANK_SHIFT: u32 = 24;

/// The ranks that the generic window of shared memory has room for.
pub(super) const MAX_RANKS: usize = 32;

pub(super) fn shared_address(rank: usize, offset: u64) -> u64 {
    (rank as u64) << RANK_SHIFT | offset
}

/// The rank of the block that a shared address is in.
pub(super) fn shared_rank(address: u64) -> usize {
    usize::try_from(address >> RANK_SHIFT).unwrap_or(usize::MAX)
}

/// Where a shared address is in its block's memory.
pub(super) fn shared_offset(address: u64) -> usize {
    (address % WINDOW_BYTES) as usize
}

/// A variable's name as its source has it, if names can be demangled.
pub(super) fn short_name(name: &str) -> String {
    #[cfg(feature = "demangle")]
    if let Some(demangled) = crate::demangle(name) {
        return demangled.short;
    }
    name.into()
}

/// An address, and in brackets what it is near.
pub(super) fn describe_address(space: Space, address: u64, near: Option<String>) -> String {
    format!("{space} address {address:#x}{}", near.map(|near| format!(" ({near})")).unwrap_or_default())
}

/// How generic addresses map to the spaces.
#[derive(Clone, Copy, Debug)]
pub(super) struct Windows {
    start: u64,
}

impl Windows {
    const SPACES: [Space; 4] = [Space::Shared, Space::Local, Space::Const, Space::Param];

    /// Wide addresses lie above 4 GB, so that a pointer cut to 32 bits faults as it would on a GPU.
    pub fn new(is_wide: bool) -> Self {
        Self { start: if is_wide { 0x7f00_0000_0000 } else { 0 } }
    }

    pub fn is_wide(self) -> bool {
        self.start != 0
    }

    /// The offset that turns an address in `space` into a generic one.
    pub fn base(self, space: Space) -> u64 {
        match space {
            Space::Global => 0,
            // Only wide addresses have clusters, whose window is too large to lie among the others.
            Space::Shared if self.is_wide() => self.start - (1 << 30),
            _ => self.start + space as u64 * WINDOW_BYTES,
        }
    }

    fn contains(self, space: Space, offset: u64) -> bool {
        offset < WINDOW_BYTES * if space == Space::Shared && self.is_wide() { MAX_RANKS as u64 } else { 1 }
    }

    /// The addresses that global memory may take.
    pub fn global(self) -> core::ops::Range<u64> {
        self.start + 0x1000_0000..if self.start == 0 { 1 << 32 } else { u64::MAX }
    }

    /// The space that a generic address points into.
    pub fn space_of(self, generic: u64) -> Space {
        let is_in = |&space: &Space| self.contains(space, generic.wrapping_sub(self.base(space)));
        Self::SPACES.into_iter().find(is_in).unwrap_or(Space::Global)
    }

    /// The space of an instruction's address, and what must be subtracted to get the address there.
    #[inline]
    pub fn resolve(self, named: Option<Space>, address: u64) -> (Space, u64) {
        match (named, self.space_of(address)) {
            // Constants and parameters lie in global memory, so a pointer to them can be used as a global one.
            (None, found) | (Some(Space::Global), found @ (Space::Const | Space::Param)) => {
                (found, self.base(found))
            }
            (Some(space), _) => (space, 0),
        }
    }

    /// Whether an address that is used in `space` is a generic one of another window, or the low half of one.
    pub fn looks_generic(self, space: Space, address: u64) -> bool {
        let mask = if space == Space::Global { u64::MAX } else { u32::MAX.into() };
        Self::SPACES.into_iter().any(|it| self.contains(it, address.wrapping_sub(self.base(it) & mask)))
    }
}

/// The address range of one buffer or variable.
#[derive(Clone, Debug)]
pub(super) struct Extent {
    pub name: Arc<str>,
    pub address: u64,
    pub size: u64,
    /// `None` for untyped bits.
    pub element_type: Option<ElementType>,
}

/// The extents of one space, in the order of their addresses, with gaps that catch an overrun.
#[derive(Clone, Debug, Default)]
pub(super) struct AddressMap {
    pub extents: Vec<Extent>,
    pub end: u64,
    /// The minimum gap between extents, which is also their minimum alignment.
    spacing: u64,
}

impl AddressMap {
    pub fn new(start: u64, spacing: u64) -> Self {
        Self { extents: Vec::new(), end: start, spacing }
    }

    /// Adds an extent, and returns its address.
    pub fn place(&mut self, name: &str, size: u64, alignment: u64, element_type: Option<ElementType>) -> u64 {
        let address = self.end.next_multiple_of(alignment.max(self.spacing));
        self.place_at(name, address, size, element_type);
        address
    }

    /// Adds an extent at an address that is past all the others.
    pub fn place_at(&mut self, name: &str, address: u64, size: u64, element_type: Option<ElementType>) {
        self.extents.push(Extent { name: name.into(), address, size, element_type });
        self.end = address + size + self.spacing;
    }

    /// Gives the last extent another size.
    pub fn resize_last(&mut self, size: u64) {
        if let Some(last) = self.extents.last_mut() {
            (last.size, self.end) = (size, last.address + size + self.spacing);
        }
    }

    /// The sum of the extents' sizes.
    pub fn bytes(&self) -> u64 {
        self.extents.iter().map(|extent| extent.size).sum()
    }

    /// The index of the extent that holds all these bytes.
    pub fn find(&self, address: u64, width: u64) -> Option<usize> {
        let index = self.extents.partition_point(|extent| extent.address <= address).checked_sub(1)?;
        let extent = &self.extents[index];
        (address - extent.address <= extent.size.checked_sub(width)?).then_some(index)
    }

    /// An address as `` `tile+64` ``, if an extent holds it.
    pub fn name(&self, address: u64) -> Option<String> {
        let extent = &self.extents[self.find(address, 1)?];
        let offset =
            if address == extent.address { String::new() } else { format!("+{}", address - extent.address) };
        Some(quoted(&format!("{}{offset}", short_name(&extent.name))))
    }

    /// Where an address lies, as in ``at byte 256 of `out`, which has 256 bytes``, if anything is near.
    pub fn describe(&self, address: u64) -> Option<String> {
        let distance = |extent: &&Extent| {
            extent.address.saturating_sub(address).max(address.saturating_sub(extent.address + extent.size))
        };
        let nearest = self.extents.iter().min_by_key(distance).filter(|near| distance(near) < 1 << 27)?;
        let (name, size) = (quoted(&short_name(&nearest.name)), nearest.size);
        let bytes = |count: u64| counted(count as usize, "byte");
        Some(match address.checked_sub(nearest.address) {
            None => format!("{} before the start of {name}", bytes(nearest.address - address)),
            Some(offset) if offset < size => format!("at byte {offset} of {name}, which has {}", bytes(size)),
            Some(offset) if offset == size => {
                format!("just past the end of {name}, which has {}", bytes(size))
            }
            Some(offset) => {
                format!("{} past the end of {name}, which has {}", bytes(offset - size), bytes(size))
            }
        })
    }
}
