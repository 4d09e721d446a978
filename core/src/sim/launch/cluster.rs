//! The shape of a launch's clusters.

use alloc::{format, string::String};

use super::{Launch, fit::product};
use crate::{
    sim::{LaunchError, LaunchPart, limits::MAX_CLUSTER_BLOCKS},
    syntax::ast::Function,
};

impl Launch {
    /// The blocks of a cluster along x, y and z, from the launch or from the kernel's `.reqnctapercluster`.
    ///
    /// It is `None` if neither says, and then each block is a cluster of its own. The grid always counts blocks,
    /// even for a kernel with `.blocksareclusters`.
    ///
    /// # Errors
    ///
    /// If the kernel's directives forbid the shape, it has more than 16 blocks, or it does not divide the grid.
    pub fn cluster_shape(&self, kernel: Function<'_>) -> Result<Option<[u32; 3]>, LaunchError> {
        let refuse = |part, message: String| Err(LaunchError::new(message).of(part));
        let directive = |name: &str| {
            let mut numbers = kernel.signature().directives().find(|it| it.name() == name)?.numbers();
            Some(core::array::from_fn(|_| numbers.next().unwrap_or(1)))
        };
        let required: Option<[u64; 3]> = directive(".reqnctapercluster");
        let Some(shape) = self.cluster.map(|shape| shape.map(u64::from)).or(required) else {
            if directive(".explicitcluster").is_some() {
                return refuse(
                    LaunchPart::Cluster,
                    "the kernel's `.explicitcluster` needs a `cluster`".into(),
                );
            }
            return Ok(None);
        };
        let (blocks, most) =
            (product(shape), directive(".maxclusterrank").map_or(u64::MAX, |[most, ..]| most));
        let message = match required {
            Some([x, y, z]) if [x, y, z] != shape => {
                format!("the kernel's `.reqnctapercluster` needs a cluster of {x} × {y} × {z} blocks")
            }
            _ if blocks == 0 => "every size of a cluster must be at least 1".into(),
            _ if blocks > MAX_CLUSTER_BLOCKS => {
                format!("a cluster of {blocks} blocks is over the limit of {MAX_CLUSTER_BLOCKS}")
            }
            _ if blocks > most => {
                format!("the kernel's `.maxclusterrank` allows {most} blocks in a cluster, not {blocks}")
            }
            _ if (0..3).all(|axis| u64::from(self.grid[axis]).is_multiple_of(shape[axis])) => {
                return Ok(Some(shape.map(|size| size as u32)));
            }
            _ => {
                let [x, y, z] = shape;
                let message =
                    format!("the grid counts blocks, and must be whole clusters of {x} × {y} × {z}");
                return refuse(LaunchPart::Grid, message);
            }
        };
        refuse(LaunchPart::Cluster, message)
    }
}
