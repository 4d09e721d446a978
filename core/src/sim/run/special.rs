//! The values of the special registers that depend on the launch, the thread or the time.

use super::step::Step;
use crate::sim::{address::shared_address, lanes::LaneValues, placement::coordinates, program::Special};

impl Step<'_> {
    pub fn special(&self, special: Special, values: &mut LaneValues) {
        let (program, placement, rank) = (self.program, self.program.placement(), self.context.origin.rank);
        let mut each = |value: &dyn Fn(u32) -> u32| {
            (0..).zip(&mut *values).for_each(|(lane, it)| *it = value(lane).into())
        };
        let uniform = match special {
            Special::Thread(axis) => {
                return each(&|lane| coordinates(32 * self.id.warp + lane, program.block)[axis]);
            }
            Special::Lane => return each(&|lane| lane),
            Special::LaneMask(chosen) => {
                let parts = |lane: u32| {
                    [!(u32::MAX << lane), 1u32 << lane, u32::MAX << lane << 1].into_iter().zip(chosen)
                };
                return each(&|lane| {
                    parts(lane).filter(|&(_, is_chosen)| is_chosen).map(|(part, _)| part).sum()
                });
            }
            Special::Block(axis) => coordinates(self.id.block, program.grid)[axis].into(),
            Special::BlockSize(axis) => program.block[axis].into(),
            Special::GridSize(axis) => program.grid[axis].into(),
            Special::Cluster(axis) => {
                (coordinates(self.id.block, program.grid)[axis] / placement.cluster[axis]).into()
            }
            Special::ClusterCount(axis) => placement.clusters()[axis].into(),
            Special::BlockInCluster(axis) => coordinates(rank as u32, placement.cluster)[axis].into(),
            Special::ClusterSize(axis) => placement.cluster[axis].into(),
            Special::Rank => rank as u64,
            Special::RankCount => placement.blocks_per_cluster() as u64,
            Special::HasClusters => program.cluster.is_some().into(),
            Special::Warp => self.id.warp.into(),
            Special::ActiveMask => self.lanes.into(),
            Special::Clock(shift) => self.now >> shift,
            Special::SharedAddress(number) => shared_address(rank, program.shared_addresses[number]),
            Special::DynamicSharedAddress => shared_address(rank, program.dynamic_shared().0),
            Special::DynamicSharedSize => program.dynamic_shared().1,
        };
        *values = [uniform; 32];
    }
}
