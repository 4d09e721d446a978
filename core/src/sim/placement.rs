//! How the blocks of a grid are grouped into clusters.

/// The x, y and z of a linear index.
pub(super) fn coordinates(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [index % width, index / width % height, index / width / height]
}

fn linear_index([x, y, z]: [u32; 3], [width, height, _]: [u32; 3]) -> u32 {
    x + width * (y + height * z)
}

/// A grid and its clusters. Without clusters, each block is one by itself.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placement {
    pub grid: [u32; 3],
    /// The blocks of a cluster along each axis. It divides the grid.
    pub cluster: [u32; 3],
}

impl Placement {
    /// The clusters along each axis.
    pub fn clusters(self) -> [u32; 3] {
        core::array::from_fn(|axis| self.grid[axis] / self.cluster[axis])
    }

    pub fn cluster_count(self) -> u32 {
        self.clusters().iter().product()
    }

    pub fn blocks_per_cluster(self) -> usize {
        self.cluster.iter().product::<u32>() as usize
    }

    /// The linear index in the grid of the block with this rank.
    pub fn block(self, cluster: u32, rank: usize) -> u32 {
        let (outer, inner) = (coordinates(cluster, self.clusters()), coordinates(rank as u32, self.cluster));
        linear_index(core::array::from_fn(|axis| outer[axis] * self.cluster[axis] + inner[axis]), self.grid)
    }

    /// A block's cluster, and its rank there.
    pub fn cluster_and_rank(self, block: u32) -> (u32, usize) {
        if self.cluster == [1; 3] {
            return (block, 0);
        }
        let place = coordinates(block, self.grid);
        let outer = core::array::from_fn(|axis| place[axis] / self.cluster[axis]);
        let inner = core::array::from_fn(|axis| place[axis] % self.cluster[axis]);
        (linear_index(outer, self.clusters()), linear_index(inner, self.cluster) as usize)
    }
}
