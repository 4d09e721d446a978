//! The special registers of a machine with one multiprocessor, whose clock counts steps.

use alloc::format;

use super::linker::{Linker, LowerResult};
use crate::sim::{
    Space,
    program::{Special, ValueSource},
};

/// The most warps on a multiprocessor, which bounds `%warpid`.
const WARP_SLOTS: u64 = 64;

/// What `grid.sync` keeps in the workspace of a cooperative launch: its size, and the barrier's count.
const WORKSPACE_BYTES: u64 = 8;

impl Linker<'_, '_> {
    pub fn special_register(&mut self, name: &str, axis: usize) -> LowerResult<ValueSource> {
        let constant = |value: u64| Ok(ValueSource::Constant(value));
        Ok(ValueSource::Special(match name {
            "%tid" | "%ntid" | "%ctaid" | "%nctaid" | "%clusterid" | "%nclusterid" | "%cluster_ctaid"
            | "%cluster_nctaid"
                if axis > 2 =>
            {
                return constant(0);
            }
            "%tid" => Special::Thread(axis),
            "%ctaid" => Special::Block(axis),
            "%ntid" => Special::BlockSize(axis),
            "%nctaid" => Special::GridSize(axis),
            "%clusterid" => Special::Cluster(axis),
            "%nclusterid" => Special::ClusterCount(axis),
            "%cluster_ctaid" => Special::BlockInCluster(axis),
            "%cluster_nctaid" => Special::ClusterSize(axis),
            "%cluster_ctarank" => Special::Rank,
            "%cluster_nctarank" => Special::RankCount,
            "%is_explicit_cluster" => Special::HasClusters,
            "%envreg1" => return constant(self.grid_workspace()? >> 32),
            "%envreg2" => return constant(self.grid_workspace()? & 0xffff_ffff),
            "%current_graph_exec" => return constant(0),
            "%laneid" => Special::Lane,
            "%warpid" => Special::Warp,
            "%nwarpid" => return constant(WARP_SLOTS),
            "%smid" => return constant(0),
            "%nsmid" | "%gridid" => return constant(1),
            "%lanemask_lt" => Special::LaneMask([true, false, false]),
            "%lanemask_le" => Special::LaneMask([true, true, false]),
            "%lanemask_eq" => Special::LaneMask([false, true, false]),
            "%lanemask_ge" => Special::LaneMask([false, true, true]),
            "%lanemask_gt" => Special::LaneMask([false, false, true]),
            "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo" => Special::Clock(0),
            "%clock_hi" | "%globaltimer_hi" => Special::Clock(32),
            "%dynamic_smem_size" => Special::DynamicSharedSize,
            _ => return Err(format!("`{name}` has a value only on a GPU")),
        }))
    }

    /// The address of the zeroed memory that the driver gives a cooperative launch.
    fn grid_workspace(&mut self) -> LowerResult<u64> {
        let allocate = || self.memory.allocate(Space::Global, "grid workspace", WORKSPACE_BYTES, 1, None);
        let address = self.grid_workspace.map_or_else(allocate, Ok)?;
        Ok(*self.grid_workspace.insert(address))
    }
}
