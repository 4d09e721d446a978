//! The memory that all blocks see: global and constant memory, and the kernel's parameters.

use alloc::{format, string::String, sync::Arc, vec, vec::Vec};

use super::{
    ElementType, Space,
    access::KeptAccess,
    address::{AddressMap, STACK_START, WINDOW_BYTES, Windows, describe_address},
    limits::{MAX_GLOBAL_BYTES, MAX_HEAP_BYTES},
};

/// What `cudaMalloc` aligns to.
const GLOBAL_SPACING: u64 = 256;
/// The gap after a buffer, so that an index that is far too large still misses the next one.
const GLOBAL_GAP: u64 = 1 << 20;
const SMALL_SPACING: u64 = 64;

/// The contents of one buffer or variable.
#[derive(Clone, Debug)]
pub(super) struct ExtentData {
    /// Shared with checkpoints until it is written.
    pub bytes: Arc<Vec<u8>>,
    pub last_write: Option<KeptAccess>,
}

/// The allocations of one state space.
#[derive(Clone, Debug)]
pub(super) struct Segment {
    pub layout: AddressMap,
    /// One for each extent.
    pub contents: Vec<ExtentData>,
    bytes: u64,
}

impl Segment {
    fn push(&mut self, name: &str, size: u64, alignment: u64, element_type: Option<ElementType>) -> u64 {
        self.contents.push(ExtentData { bytes: Arc::new(vec![0; size as usize]), last_write: None });
        self.layout.place(name, size, alignment, element_type)
    }
}

#[derive(Clone, Debug)]
pub(super) struct DeviceMemory {
    segments: [Segment; 3],
    global_end: u64,
    /// The extents that the launch names.
    pub reported: Vec<(Space, usize)>,
    /// The address of the first block from `malloc`.
    heap_start: u64,
    heap_bytes: u64,
}

fn segment_index(space: Space) -> usize {
    match space {
        Space::Const => 1,
        Space::Param => 2,
        _ => 0,
    }
}

impl DeviceMemory {
    pub fn new(windows: Windows) -> Self {
        let small = AddressMap::new(SMALL_SPACING, SMALL_SPACING);
        let layouts = [AddressMap::new(windows.global().start, GLOBAL_SPACING), small.clone(), small];
        Self {
            segments: layouts.map(|layout| Segment { layout, contents: Vec::new(), bytes: 0 }),
            global_end: windows.global().end,
            reported: Vec::new(),
            heap_start: u64::MAX,
            heap_bytes: 0,
        }
    }

    pub fn segment(&self, space: Space) -> &Segment {
        &self.segments[segment_index(space)]
    }

    pub fn segment_mut(&mut self, space: Space) -> &mut Segment {
        &mut self.segments[segment_index(space)]
    }

    /// Adds zeroed memory and returns its address, or says which limit forbids it.
    pub fn allocate(
        &mut self,
        space: Space,
        name: &str,
        size: u64,
        alignment: u64,
        element_type: Option<ElementType>,
    ) -> Result<u64, String> {
        let (end, limit, gap) = match space {
            Space::Global => (self.global_end, MAX_GLOBAL_BYTES, GLOBAL_GAP),
            Space::Param => (STACK_START, STACK_START, 0),
            _ => (WINDOW_BYTES, WINDOW_BYTES, 0),
        };
        let segment = self.segment_mut(space);
        if size > limit - segment.bytes
            || segment.layout.end.saturating_add(alignment).saturating_add(size) >= end
        {
            return Err(format!("{space} memory is limited to {limit} bytes"));
        }
        let address = segment.push(name, size, alignment, element_type);
        segment.bytes += size;
        segment.layout.end += gap;
        Ok(address)
    }

    /// Writes the initial bytes of the extent at `address`.
    pub fn set(&mut self, space: Space, address: u64, bytes: &[u8]) {
        let segment = self.segment_mut(space);
        if let Some(index) = segment.layout.find(address, bytes.len() as u64) {
            Arc::make_mut(&mut segment.contents[index].bytes)[..bytes.len()].copy_from_slice(bytes);
        }
    }

    /// The bytes of the extent with this index.
    pub fn bytes_mut(&mut self, space: Space, index: usize) -> &mut [u8] {
        Arc::make_mut(&mut self.segment_mut(space).contents[index].bytes).as_mut_slice()
    }

    /// The address of new memory, or 0. No address is used twice, so that a use after `free` faults.
    pub fn malloc(&mut self, size: u64) -> u64 {
        let (global, cost) = (&mut self.segments[0], size.max(GLOBAL_SPACING));
        if cost > MAX_HEAP_BYTES - self.heap_bytes
            || global.layout.end + cost + GLOBAL_SPACING >= self.global_end
        {
            return 0;
        }
        let address = global.push("malloc", size, 1, None);
        self.heap_bytes += cost;
        self.heap_start = self.heap_start.min(address);
        address
    }

    /// Frees memory from `malloc`. Returns `false` if no live allocation starts at the address.
    pub fn free(&mut self, address: u64) -> bool {
        let is_on_heap = self.is_on_heap(Space::Global, address);
        let global = &mut self.segments[0];
        let found = global.layout.extents.binary_search_by_key(&address, |extent| extent.address);
        let Some(index) = found.ok().filter(|_| is_on_heap) else { return false };
        self.heap_bytes -= global.layout.extents.remove(index).size.max(GLOBAL_SPACING);
        global.contents.remove(index);
        true
    }

    pub fn is_on_heap(&self, space: Space, address: u64) -> bool {
        space == Space::Global && address >= self.heap_start
    }

    /// ``global address 0x7f0010000040 (at byte 64 of `out`, which has 256 bytes)``
    pub fn describe_global(&self, address: u64) -> String {
        describe_address(Space::Global, address, self.segment(Space::Global).layout.describe(address))
    }

    /// Estimates the memory that a clone takes, leaving out the buffers that it shares with `other`.
    pub fn unshared_bytes(&self, other: &Self) -> usize {
        let apart = |(index, own): (usize, &ExtentData)| {
            let is_shared =
                other.segments[0].contents.get(index).is_some_and(|it| Arc::ptr_eq(&it.bytes, &own.bytes));
            if is_shared { 0 } else { own.bytes.len() }
        };
        let extents: usize = self.segments.iter().map(|segment| segment.contents.len()).sum();
        extents * 64 + self.segments[0].contents.iter().enumerate().map(apart).sum::<usize>()
    }
}
