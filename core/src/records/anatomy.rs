//! A kernel's anatomy.

use alloc::vec::Vec;

use serde::Serialize;

use crate::anatomy::{Anatomy, Barrier, MainLoop, Region, Role, Unknown};

/// An [`Anatomy`], with lines in place of nodes.
#[derive(Debug, Serialize)]
pub struct AnatomyReport<'a> {
    kernel: &'a str,
    headline: &'a str,
    threads: u32,
    block_assumed: bool,
    tile: Option<[u32; 3]>,
    roles: &'a [Role],
    shared: Vec<SharedRecord<'a>>,
    tensor: Vec<TensorRecord<'a>>,
    mbarriers: Vec<MbarrierRecord>,
    barriers: &'a [Barrier],
    loops: &'a [MainLoop],
    unknown: &'a [Unknown],
}

#[derive(Debug, Serialize)]
struct SharedRecord<'a> {
    offset: u64,
    bytes: u64,
    #[serde(flatten)]
    region: &'a Region,
}

#[derive(Debug, Serialize)]
struct TensorRecord<'a> {
    column: u64,
    columns: u64,
    #[serde(flatten)]
    region: &'a Region,
}

#[derive(Debug, Serialize)]
struct MbarrierRecord {
    offset: u64,
    count: Option<u32>,
    /// An index into the barriers.
    barrier: usize,
}

impl<'a> AnatomyReport<'a> {
    /// That of the kernel of this name.
    pub fn new(kernel: &'a str, anatomy: &'a Anatomy) -> Self {
        let of_ring = |(barrier, ring): (usize, &'a Barrier)| {
            ring.offsets.iter().map(move |&offset| MbarrierRecord { offset, count: ring.count, barrier })
        };
        let mut mbarriers: Vec<_> = anatomy.barriers.iter().enumerate().flat_map(of_ring).collect();
        mbarriers.sort_by_key(|it| it.offset);
        Self {
            kernel,
            headline: &anatomy.headline,
            threads: anatomy.threads,
            block_assumed: anatomy.is_block_assumed,
            tile: anatomy.tile,
            roles: &anatomy.roles,
            shared: anatomy
                .shared
                .iter()
                .map(|region| SharedRecord { offset: region.start, bytes: region.size, region })
                .collect(),
            tensor: anatomy
                .tensor
                .iter()
                .map(|region| TensorRecord { column: region.start, columns: region.size, region })
                .collect(),
            mbarriers,
            barriers: &anatomy.barriers,
            loops: &anatomy.loops,
            unknown: &anatomy.unknown,
        }
    }
}
