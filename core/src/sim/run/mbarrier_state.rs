//! The state of an mbarrier, and what arrivals and transactions do to it.

use alloc::{boxed::Box, format, string::String};

use super::{
    block::ByteState,
    context::{Context, Origin},
};
use crate::{
    sim::{
        ByteRange, EventKind, Fault, FaultKind, Signal, Space, SyncObject,
        address::{shared_offset, shared_rank},
        fault::RunResult,
        program::Pc,
    },
    words::counted,
};

const MAX_COUNT: u32 = (1 << 20) - 1;
/// The most arrivals in the layout that has room for reports.
const MAX_REPORTING_COUNT: u32 = (1 << 9) - 1;

/// An mbarrier is opaque in PTX, so its state is kept apart. Its bytes hold this, to show if they are overwritten.
const MARK: [u8; 8] = *b"mbarrier";

#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct MbarrierState {
    /// The phases that have completed.
    pub phase: u32,
    pub expected: u32,
    pub pending: u32,
    /// Negative if bytes were delivered before they were expected.
    pub bytes: i32,
    pub(super) has_reports: bool,
}

/// What one thread or operation does to an mbarrier.
#[derive(Clone, Copy, Default)]
pub(super) struct Update {
    /// Negative to wait for more.
    pub arrivals: i64,
    /// Negative for bytes that are delivered.
    pub bytes: i64,
    /// Whether later phases expect fewer arrivals too.
    pub drops: bool,
}

/// An mbarrier's offset, an instruction, and the rank and number of a warp.
pub(super) type SupplyKey = (u32, Pc, usize, u32);

/// What that warp's instruction gave to the mbarrier, in the last phase in which it gave anything.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Supply {
    pub phase: u32,
    pub arrivals: i64,
    /// Negative for bytes that were delivered.
    pub bytes: i64,
}

impl MbarrierState {
    fn max_count(&self) -> u32 {
        if self.has_reports { MAX_REPORTING_COUNT } else { MAX_COUNT }
    }

    /// Returns whether the phase completed, or what is wrong with the update and advice on it.
    fn apply(&mut self, update: Update) -> Result<bool, (String, &'static str)> {
        let (pending, bytes) =
            (i64::from(self.pending) - update.arrivals, i64::from(self.bytes) + update.bytes);
        let expected = i64::from(self.expected) - if update.drops { update.arrivals } else { 0 };
        if pending < 0 || expected < 0 {
            return Err((
                format!("makes {} where {}", counted(update.arrivals as usize, "arrival"), self.awaited()),
                "The count of `mbarrier.init` must cover every arrival of a phase, and nobody may arrive for the next phase before this one is complete.",
            ));
        } else if pending > self.max_count().into() || bytes.abs() > MAX_COUNT.into() {
            return Err((
                format!("raises the counts to {pending} arrivals and {bytes} bytes"),
                "An mbarrier counts at most 1,048,575 arrivals, or 511 with `.layout::v1`, and 1,048,575 bytes.",
            ));
        }
        (self.pending, self.expected, self.bytes) = (pending as u32, expected as u32, bytes as i32);
        let is_complete = pending == 0 && bytes == 0;
        if is_complete {
            (self.phase, self.pending) = (self.phase.wrapping_add(1), self.expected);
        }
        Ok(is_complete)
    }

    /// `phase 2 waits for 1 of 4 arrivals and 512 bytes`
    pub(super) fn awaited(&self) -> String {
        let bytes = counted(self.bytes.unsigned_abs() as usize, "byte");
        let bytes = match self.bytes {
            0 => String::new(),
            1.. if self.pending == 0 => {
                return format!("phase {} has all its arrivals but lacks {bytes}", self.phase);
            }
            1.. => format!(" and {bytes}"),
            _ => format!(" and has got {bytes} more than were announced"),
        };
        let arrivals = counted(self.expected as usize, "arrival");
        format!("phase {} waits for {} of {arrivals}{bytes}", self.phase, self.pending)
    }
}

/// The addresses that these take are in bounds.
impl Context<'_> {
    pub fn init_mbarrier(&mut self, address: u64, count: u32, has_reports: bool) -> RunResult {
        let state = MbarrierState { phase: 0, expected: count, pending: count, bytes: 0, has_reports };
        if !(1..=state.max_count()).contains(&count) {
            let help = format!("The count must be from 1 to {}.", state.max_count());
            return Err(self.mbarrier_fault(address, &format!("gives a count of {count} to"), "", &help));
        }
        let memory = &mut self.memories[shared_rank(address)];
        memory.mbarriers.insert(shared_offset(address) as u32, state);
        memory.supplies.retain(|key, _| key.0 != shared_offset(address) as u32);
        memory.shared.bytes[shared_offset(address)..][..MARK.len()].copy_from_slice(&MARK);
        self.set_states(ByteRange { space: Space::Shared, address, len: 8 }, ByteState::Written);
        self.activity.writes = true;
        Ok(())
    }

    pub fn invalidate_mbarrier(&mut self, address: u64) {
        self.memories[shared_rank(address)].mbarriers.remove(&(shared_offset(address) as u32));
        self.activity.writes = true;
    }

    pub fn mbarrier(&self, address: u64) -> RunResult<MbarrierState> {
        let (memory, offset) = (&self.memories[shared_rank(address)], shared_offset(address));
        let (why, help) = match memory.mbarriers.get(&(offset as u32)) {
            Some(&state) if memory.shared.bytes[offset..].starts_with(&MARK) => return Ok(state),
            Some(_) => (
                ", which something has overwritten",
                "Only `mbarrier` instructions may touch its 8 bytes. Check that no tile overlaps it.",
            ),
            None => (
                ", which is not initialised",
                "Run `mbarrier.init` first, and then a barrier of all that use it, or of the cluster if other blocks do. `mbarrier.inval` must come after the last use.",
            ),
        };
        Err(self.mbarrier_fault(address, "uses", why, help))
    }

    /// Returns whether that completed a phase.
    pub fn update_mbarrier(&mut self, address: u64, update: Update) -> RunResult<bool> {
        let mut state = self.mbarrier(address)?;
        let phase = state.phase;
        let is_complete = state
            .apply(update)
            .map_err(|(what, help)| self.mbarrier_fault(address, &format!("{what}, at"), "", help))?;
        let (memory, offset) = (&mut self.memories[shared_rank(address)], shared_offset(address) as u32);
        memory.mbarriers.insert(offset, state);
        let Origin { pc, rank, warp, .. } = self.origin;
        let supply = memory.supplies.entry((offset, pc, rank, warp.warp)).or_default();
        let old = if supply.phase == phase { *supply } else { Supply::default() };
        *supply = Supply { phase, arrivals: old.arrivals + update.arrivals, bytes: old.bytes + update.bytes };
        let object = SyncObject::Mbarrier(address);
        if update.arrivals > 0 || update.bytes < 0 {
            self.emit(EventKind::Arrived(object));
        }
        if is_complete {
            self.emit(EventKind::Advanced(object));
        }
        self.activity.writes = true;
        self.activity.advances_mbarrier |= is_complete;
        Ok(is_complete)
    }

    pub fn signal(&mut self, Signal { mbarrier, arrivals, bytes }: Signal) -> RunResult {
        let update = Update { arrivals: arrivals.into(), bytes: -i64::from(bytes), drops: false };
        self.update_mbarrier(mbarrier, update).map(drop)
    }

    #[cold]
    pub fn mbarrier_fault(&self, address: u64, before: &str, after: &str, help: &str) -> Box<Fault> {
        let description =
            format!("{before} the mbarrier at {}{after}", self.program.describe_shared(address));
        self.site().at(address).fault(FaultKind::Mbarrier, &description).with_help(help)
    }
}
