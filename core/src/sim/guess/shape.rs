//! The shapes of block and cluster that a kernel's directives and instructions ask for.

use alloc::{vec, vec::Vec};

use crate::{
    hardware::MOST_THREADS,
    isa::{Class, Opcode, Resolved, SlotName, typed::StateSpace},
    sim::limits::MAX_CLUSTER_BLOCKS,
    syntax::ast::Function,
};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Needs {
    /// Which components of `%tid` and of `%ctaid` are read, as bits for x, y and z.
    pub thread_axes: u8,
    pub block_axes: u8,
    pub uses_matrices: bool,
    /// It has instructions for four warps together, or uses tensor memory.
    pub uses_warpgroups: bool,
    /// Its `.reqntid` asks for several warps.
    pub has_fixed_warps: bool,
    uses_clusters: bool,
    /// It has something other than `%tid` by which threads can differ or work together.
    uses_lanes: bool,
}

impl Needs {
    pub fn of(kernel: Function<'_>) -> Self {
        Self {
            has_fixed_warps: directive(kernel, ".reqntid").is_some_and(|block| count(&block) > 32),
            uses_clusters: directive(kernel, ".explicitcluster").is_some(),
            ..Self::default()
        }
    }

    pub fn note(&mut self, resolved: &Resolved<'_>) {
        use Opcode::*;
        let opcode = resolved.opcode();
        self.uses_matrices |= resolved.form().class() == Class::Tensor;
        self.uses_lanes |=
            matches!(resolved.form().class(), Class::Tensor | Class::Warp | Class::Atomic | Class::Sync);
        self.uses_warpgroups |= matches!(opcode, WgmmaMmaAsync | WgmmaMmaAsyncSp | Tcgen05Alloc | Setmaxnreg);
        self.uses_clusters |= matches!(opcode, Mapa | BarrierClusterArrive)
            || resolved.modifier_as(SlotName::CtaGroup) == Some(2u32)
            || resolved.modifier_in(SlotName::Multicast).is_some()
            || matches!(opcode, Ld | St | Atom | Red)
                && resolved.first_space() == Some(StateSpace::SharedCluster);
        for name in resolved.reads() {
            let axis = [".x", ".y", ".z"].iter().position(|&axis| name.selector() == Some(axis));
            let bit = axis.map_or(0, |axis| 1 << axis);
            match name.name() {
                "%tid" => self.thread_axes |= bit,
                "%ctaid" | "%clusterid" => self.block_axes |= bit,
                name => self.uses_lanes |= name.starts_with("%lane"),
            }
        }
    }

    /// At least one shape for a block, likeliest first.
    pub fn blocks(&self, kernel: Function<'_>) -> Vec<[u32; 3]> {
        if let Some(required) = directive(kernel, ".reqntid") {
            return vec![required];
        }
        let mut shapes = match self.thread_axes {
            _ if self.uses_warpgroups => vec![[128, 1, 1], [256, 1, 1], [384, 1, 1]],
            0b000 if self.uses_lanes => vec![[32, 1, 1], [1, 1, 1]],
            // More threads would all do the same, and race with each other.
            0b000 => vec![[1, 1, 1]],
            0b001 if self.uses_matrices => vec![[32, 1, 1], [128, 1, 1], [256, 1, 1]],
            0b001 => vec![[64, 1, 1], [256, 1, 1], [128, 1, 1], [32, 1, 1], [1024, 1, 1]],
            0b010 | 0b011 => {
                vec![[16, 16, 1], [32, 8, 1], [32, 32, 1], [16, 8, 1], [8, 8, 1], [32, 4, 1], [32, 2, 1]]
            }
            // Library code reads all three axes just to number the threads of a flat block.
            _ => vec![[4, 4, 4], [128, 1, 1], [8, 8, 4], [32, 2, 2], [256, 1, 1], [8, 4, 2]],
        };
        if let Some(most) = directive(kernel, ".maxntid") {
            // A kernel with a bound was most likely written for just that many threads.
            let limit = count(&most).min(MOST_THREADS);
            shapes.retain(|shape| count(shape) <= limit);
            shapes.sort_by_key(|shape| count(shape) != limit);
            let has_its_own_shape = most[0] < count(&most) && count(&most) == limit;
            if has_its_own_shape || shapes.first().is_none_or(|shape| count(shape) < limit && shape[1] == 1) {
                shapes.insert(0, if has_its_own_shape { most } else { [limit, 1, 1] });
            }
        }
        shapes
    }

    /// The shapes for a cluster, likeliest first, of which there are none if the kernel has no use for one.
    ///
    /// A multicast copy names `named` blocks.
    pub fn clusters(&self, kernel: Function<'_>, named: u32) -> Vec<[u32; 3]> {
        if let Some(required) = directive(kernel, ".reqnctapercluster") {
            return vec![required];
        }
        let most = directive(kernel, ".maxclusterrank").map_or(MAX_CLUSTER_BLOCKS as u32, |[most, ..]| most);
        let shapes = [[named.max(2), 1, 1], [4, 1, 1], [2, 2, 1], [1, 2, 1], [1, 1, 1]];
        shapes.into_iter().filter(|shape| self.uses_clusters && count(shape) <= most).collect()
    }
}

fn directive(kernel: Function<'_>, name: &str) -> Option<[u32; 3]> {
    let mut sizes = kernel.signature().directives().find(|it| it.name() == name)?.numbers();
    Some([(); 3].map(|()| sizes.next().unwrap_or(1).clamp(1, MOST_THREADS.into()) as u32))
}

fn count(shape: &[u32; 3]) -> u32 {
    shape.iter().product()
}
