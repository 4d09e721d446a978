//! Naming an address by the variable that it lies in.

use super::{
    Machine, Space,
    address::{shared_offset, shared_rank},
};

/// Where an address lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location<'a> {
    /// The name of the buffer or variable.
    pub name: &'a str,
    /// The bytes from its start.
    pub offset: u64,
    /// For shared memory, its block's rank in the cluster.
    pub rank: Option<u32>,
}

impl Machine {
    /// The buffer or variable that holds the byte at an address. Local memory has none.
    pub fn location(&self, space: Space, address: u64) -> Option<Location<'_>> {
        let (layout, address, rank) = match space {
            Space::Local => return None,
            Space::Shared => {
                (&self.program.shared, shared_offset(address) as u64, Some(shared_rank(address) as u32))
            }
            _ => (&self.state.memory.segment(space).layout, address, None),
        };
        let extent = &layout.extents[layout.find(address, 1)?];
        let is_dynamic = space == Space::Shared && extent.address == self.program.dynamic_shared().0;
        let name =
            self.program.dynamic_names.first().filter(|_| is_dynamic).map_or(&*extent.name, |name| name);
        Some(Location { name, offset: address - extent.address, rank })
    }
}
