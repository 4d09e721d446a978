//! Reading and writing whole runs of bytes, as bulk copies and tensor cores do.

use alloc::boxed::Box;

use super::{
    bad_access::{BadAccess, Problem},
    block::ByteState,
    context::Context,
};
use crate::sim::{
    ByteRange, EventKind, Fault, Space,
    address::{AddressMap, shared_offset, shared_rank},
    effort::BYTES_PER_EFFORT,
    fault::RunResult,
    program::Pointer,
};

impl Context<'_> {
    /// The buffers and variables of a space other than local.
    pub fn layout(&self, space: Space) -> &AddressMap {
        if space == Space::Shared { &self.program.shared } else { &self.device.segment(space).layout }
    }

    /// The bytes that a pointer's base leads to, if they may be read, or with `is_write` written.
    pub fn range(
        &self,
        pointer: Pointer,
        base: u64,
        len: u64,
        alignment: u64,
        is_write: bool,
    ) -> RunResult<ByteRange> {
        let address = pointer.address(base);
        let (space, window) = self.program.windows.resolve(pointer.space, address);
        let range = ByteRange { space, address: address - window, len };
        self.extent(range, is_write)?;
        if space == Space::Shared && !pointer.may_be_remote && shared_rank(range.address) != self.origin.rank
        {
            return Err(self.bad_range(range, is_write, Problem::Remote));
        } else if !range.address.is_multiple_of(alignment) {
            return Err(self.bad_range(range, is_write, Problem::Misaligned(alignment)));
        }
        Ok(range)
    }

    /// The index of the one buffer or variable that holds all these bytes.
    pub fn extent(&self, range: ByteRange, is_write: bool) -> RunResult<usize> {
        let ByteRange { space, address, len } = range;
        let found = match space {
            Space::Local => None,
            Space::Const | Space::Param if is_write => None,
            Space::Shared if shared_rank(address) >= self.memories.len() => None,
            Space::Shared => self.program.shared.find(shared_offset(address) as u64, len),
            _ => self.layout(space).find(address, len),
        };
        found.ok_or_else(|| self.bad_range(range, is_write, Problem::OutOfBounds))
    }

    pub fn read_range(&mut self, range: ByteRange) -> RunResult<&[u8]> {
        let (extent, start) = self.start_transfer(range, false)?;
        let bytes = match range.space {
            Space::Shared => &self.memories[shared_rank(range.address)].shared.bytes[..],
            space => &self.device.segment(space).contents[extent].bytes[..],
        };
        Ok(&bytes[start..][..range.len as usize])
    }

    /// The bytes, which from now on count as written.
    pub fn write_range(&mut self, range: ByteRange) -> RunResult<&mut [u8]> {
        let (extent, start) = self.start_transfer(range, true)?;
        self.set_states(range, ByteState::Written);
        let bytes = match range.space {
            Space::Shared => &mut self.memories[shared_rank(range.address)].shared.bytes[..],
            space => self.device.bytes_mut(space, extent),
        };
        Ok(&mut bytes[start..][..range.len as usize])
    }

    /// Records what is known of bytes that are in bounds, if they are in shared memory.
    pub fn set_states(&mut self, range: ByteRange, state: ByteState) {
        if range.space == Space::Shared {
            let states = &mut self.memories[shared_rank(range.address)].shared.states;
            states[shared_offset(range.address)..][..range.len as usize].fill(state);
        }
    }

    /// Returns the extent, and where the bytes start in its contents or in the block's shared memory.
    fn start_transfer(&mut self, range: ByteRange, is_write: bool) -> RunResult<(usize, usize)> {
        let extent = self.extent(range, is_write)?;
        self.emit(EventKind::Transferred { range, is_write });
        self.spend(1 + range.len as usize / BYTES_PER_EFFORT);
        self.activity.writes |= is_write;
        let start = match range.space {
            Space::Shared => shared_offset(range.address),
            space => (range.address - self.layout(space).extents[extent].address) as usize,
        };
        Ok((extent, start))
    }

    #[cold]
    fn bad_range(&self, range: ByteRange, is_write: bool, problem: Problem) -> Box<Fault> {
        self.bad_access(self.site(), BadAccess { range, is_write, problem }, None)
    }
}
