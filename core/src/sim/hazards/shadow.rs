//! The pages of each kind of memory. They take room only where memory is touched.

use alloc::{boxed::Box, vec::Vec};

use hashbrown::HashMap;

use super::{
    page::{Conflict, Page, Probe},
    record::Record,
};
use crate::sim::limits::MAX_SHADOW_BYTES;

/// Neighbouring pages of global memory are found together.
const PAGES_PER_CHUNK: u64 = 32;

/// A block's shared or tensor memory.
#[derive(Debug, Default)]
pub(super) struct BlockShadow(Vec<Page>);

impl BlockShadow {
    pub fn page(&mut self, index: usize) -> &mut Page {
        if self.0.len() <= index {
            self.0.resize_with(index + 1, Page::default);
        }
        &mut self.0[index]
    }
}

#[derive(Debug, Default)]
pub(super) struct GlobalShadow {
    chunks: HashMap<u64, Box<[Page; PAGES_PER_CHUNK as usize]>>,
    bytes: usize,
    /// Whether it has passed its limit, and from then on checks nothing.
    pub is_full: bool,
}

impl GlobalShadow {
    pub fn access(&mut self, page: u64, probe: &Probe<'_>, record: &Record, found: &mut Vec<Conflict>) {
        if self.bytes > MAX_SHADOW_BYTES {
            (self.chunks, self.is_full) = (HashMap::new(), true);
            return;
        }
        let chunk = self.chunks.entry(page / PAGES_PER_CHUNK).or_insert_with(|| {
            self.bytes += PAGES_PER_CHUNK as usize * size_of::<Page>();
            Box::default()
        });
        let page = &mut chunk[(page % PAGES_PER_CHUNK) as usize];
        self.bytes -= page.bytes();
        page.access(probe, record, found);
        self.bytes += page.bytes();
    }
}
