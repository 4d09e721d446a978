//! The messages about addresses that cannot be used.

use alloc::{boxed::Box, format, string::String};

use super::context::Context;
use crate::{
    sim::{
        ByteRange, Fault, FaultKind, Site, Space,
        address::{AddressMap, MAX_RANKS, describe_address, shared_offset, shared_rank},
        program::Program,
    },
    words::counted,
};

#[derive(Clone, Copy)]
pub(super) enum Problem {
    OutOfBounds,
    /// The address is no multiple of this.
    Misaligned(u64),
    /// It is in another block, which the instruction cannot reach.
    Remote,
}

pub(super) struct BadAccess {
    pub range: ByteRange,
    pub is_write: bool,
    pub problem: Problem,
}

impl Program {
    /// ``shared address 0x480 (at byte 128 of `tile`, which has 256 bytes)``
    pub(in crate::sim) fn describe_shared(&self, address: u64) -> String {
        let near = match (shared_rank(address), self.placement().blocks_per_cluster()) {
            (_, 1) => self.shared.describe(address),
            (rank, blocks) if rank < blocks => {
                let near = self.shared.describe(shared_offset(address) as u64);
                near.map(|near| format!("{near}, in the block of rank {rank}"))
            }
            _ => None,
        };
        describe_address(Space::Shared, address, near)
    }
}

impl Context<'_> {
    /// `frame` has the variables around a local address, and the address at which they start.
    #[cold]
    pub fn bad_access(&self, site: Site, access: BadAccess, frame: Option<(&AddressMap, u64)>) -> Box<Fault> {
        let BadAccess { range: ByteRange { space, address, len }, is_write, problem } = access;
        let place = match space {
            Space::Shared => self.program.describe_shared(address),
            Space::Local => {
                let near = frame.and_then(|(locals, base)| locals.describe(address.checked_sub(base)?));
                describe_address(space, address, near)
            }
            _ => describe_address(space, address, self.layout(space).describe(address)),
        };
        let (kind, why, help) = match problem {
            Problem::Misaligned(alignment) => (
                FaultKind::Misaligned,
                format!("which is not a multiple of {alignment}"),
                if alignment == len {
                    "An address must be a multiple of the whole access's size. Addresses count bytes, so scale an index by the element's size."
                } else {
                    "The instruction needs this alignment. Check the offset, and the `.align` of the variable."
                },
            ),
            Problem::Remote => (
                FaultKind::Undefined,
                "which is not in its own block".into(),
                "`.shared` and `.shared::cta` reach only the thread's own block. Another block's memory needs `.shared::cluster`.",
            ),
            Problem::OutOfBounds if is_write && matches!(space, Space::Const | Space::Param) => (
                FaultKind::OutOfBounds,
                "which is read-only".into(),
                "Only the host can write constant memory and a kernel's parameters.",
            ),
            Problem::OutOfBounds => (
                FaultKind::OutOfBounds,
                "which is out of bounds".into(),
                self.advise_on_bounds(space, address),
            ),
        };
        let verb = if is_write { "writes" } else { "reads" };
        let description = format!("{verb} {} at {place}, {why}", counted(len as usize, "byte"));
        site.at(address).fault(kind, &description).with_help(help)
    }

    fn advise_on_bounds(&self, space: Space, address: u64) -> &'static str {
        let windows = self.program.windows;
        match space {
            Space::Shared
                if windows.is_wide() && (self.memories.len()..MAX_RANKS).contains(&shared_rank(address)) =>
            {
                "The address is in a block that the cluster does not have. Check the rank given to `mapa`, and the launch's `cluster`."
            }
            _ if windows.looks_generic(space, address) => {
                "The address is a generic one. Convert it with `cvta.to`, or leave the state space out of the instruction."
            }
            Space::Global if self.device.is_on_heap(space, address) => {
                "Memory from `malloc` has only the size asked for, and is gone after `free`."
            }
            Space::Global if self.layout(space).describe(address).is_none() => {
                "No buffer is near. The pointer may be null, cut to 32 bits, or an address in another state space that needs `cvta`."
            }
            _ => {
                "Check the index against the length, and remember that a launch often has more threads than elements."
            }
        }
    }
}
