//! One warp: the paths that its lanes have taken, and which of them runs next.

use alloc::{boxed::Box, vec, vec::Vec};
use core::cmp::Reverse;

use hashbrown::HashMap;

use super::{
    frame::CallFrame,
    livelock::Poll,
    queue::CommittedGroups,
    stack::{Stack, TaintOrigins},
    sync_operands::{BARRIER_KIND, SyncOperands},
    taint::Taint,
};
use crate::{
    sim::{
        access::KeptAccess,
        address::STACK_START,
        lanes::{LaneValues, each_lane},
        program::{Pc, Program},
    },
    syntax::NodeId,
};

/// The loop iterations after which lanes yield to the rest of their warp.
const MAX_SPIN_COUNT: u32 = 1 << 16;
/// An iteration with an atomic, volatile or ordered read counts as this many.
const POLLING_WEIGHT: u32 = 64;

/// What keeps lanes from running, in the order in which paths are preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::sim) enum Wait {
    Ready,
    /// They seem to spin, so the warp's other paths go first.
    Yielded,
    /// For the other lanes of a collective or barrier.
    ForLanes,
    /// For the whole warp to come to this very instruction.
    ForWarp,
    /// For the other warps, at this barrier.
    ForBlock(u8),
    /// For the other warps of the warpgroup to commit their `wgmma`.
    ForWarpgroup,
    /// For the other threads of the cluster, at its barrier.
    ForCluster,
    /// For free columns of tensor memory.
    ForColumns,
    /// For other warps to give up registers.
    ForRegisters,
    /// For this phase of the mbarrier at this address to complete, or for the wait to time out.
    ForMbarrier {
        address: u32,
        phase: u32,
    },
}

/// Lanes that are at the same instruction of the same call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sim) struct Path {
    pub lanes: u32,
    pub pc: Pc,
    pub frame: usize,
    pub depth: usize,
    pub rank: u32,
    pub wait: Wait,
}

/// One step of a warp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Executed {
    /// The instruction.
    pub instruction: NodeId,
    /// The number of steps before it.
    pub step: u64,
    /// The lanes that ran it.
    pub lanes: u32,
}

#[derive(Clone, Debug)]
pub(in crate::sim) struct Warp {
    /// The last is the current one.
    pub paths: Vec<Path>,
    /// The first is the kernel's.
    pub frames: Vec<CallFrame>,
    /// The lanes whose threads have not ended.
    pub live: u32,
    pub steps: u64,
    pub last: Option<Executed>,
    pub accesses: HashMap<NodeId, KeptAccess>,
    /// Each lane's local memory, from [`STACK_START`] on.
    pub(super) stacks: [Stack; 32],
    pub(super) origins: TaintOrigins,
    /// How far `alloca` has taken each stack, which is memory that stays reserved.
    pub(super) longest_stacks: [usize; 32],
    pub(super) sync_operands: Option<Box<SyncOperands>>,
    pub(super) committed: CommittedGroups,
    /// The lanes that have arrived in the current phase of the cluster's barrier.
    pub(super) cluster_arrived: u32,
    /// The lanes whose phase of that barrier is complete, and that have not waited for it yet.
    pub(super) cluster_passed: u32,
    /// What the last `mbarrier.test_wait` that failed would have waited for.
    pub(super) failed_test: Option<Wait>,
    pub(super) poll: Option<Poll>,
    /// Set when lanes have yielded.
    pub(super) is_spinning: bool,
    /// Hashes of what the current and the previous loop iteration polled, or 0 for nothing.
    polls: [u64; 2],
    spin_count: u32,
}

impl Warp {
    pub fn new(program: &Program, lanes: u32) -> Self {
        let mut warp = Self {
            paths: vec![Path { lanes, pc: 0, frame: 0, depth: 0, rank: 0, wait: Wait::Ready }],
            frames: Vec::new(),
            live: lanes,
            steps: 0,
            last: None,
            accesses: HashMap::new(),
            stacks: Default::default(),
            origins: TaintOrigins::default(),
            longest_stacks: [0; 32],
            sync_operands: None,
            committed: CommittedGroups::default(),
            cluster_arrived: 0,
            cluster_passed: 0,
            failed_test: None,
            poll: None,
            is_spinning: false,
            polls: [0; 2],
            spin_count: 0,
        };
        warp.enter(program, 0, None, lanes);
        warp
    }

    /// Makes the frame of a call, and returns its index.
    pub(super) fn enter(
        &mut self,
        program: &Program,
        index: usize,
        caller: Option<(usize, Pc)>,
        lanes: u32,
    ) -> usize {
        let function = &program.functions[index];
        let mut frame = CallFrame::new(index, function, caller, lanes);
        for lane in each_lane(lanes) {
            frame.stack_lengths[lane] = self.stacks[lane].len() as u32;
            frame.bases[lane] = self.push(lane, function.locals.end, function.frame_alignment) as u32;
        }
        let vacant = (1..self.frames.len()).rfind(|&index| self.frames[index].lanes == 0);
        match vacant {
            Some(index) => self.frames[index] = frame,
            None => self.frames.push(frame),
        }
        vacant.unwrap_or(self.frames.len() - 1)
    }

    /// Adds bytes to a lane's stack, and returns their address.
    pub(super) fn push(&mut self, lane: usize, size: u64, alignment: u64) -> u64 {
        let start = (self.stacks[lane].len() as u64).next_multiple_of(alignment);
        self.stacks[lane].bytes.resize((start + size) as usize, 0);
        STACK_START + start
    }

    pub fn current(&self) -> Option<&Path> {
        self.paths.last()
    }

    pub(super) fn can_run(&self) -> bool {
        self.current().is_some_and(|path| path.wait == Wait::Ready)
    }

    pub(super) fn lanes_in_state(&self, wait: Wait) -> u32 {
        self.paths.iter().filter(|path| path.wait == wait).fold(0, |lanes, path| lanes | path.lanes)
    }

    pub(super) fn path_where(&self, test: impl Fn(Wait) -> bool) -> Option<Path> {
        self.paths.iter().copied().find(|path| test(path.wait))
    }

    pub fn awaits_mbarrier(&self, wanted: u64) -> bool {
        let is_on_it =
            |wait| matches!(wait, Wait::ForMbarrier { address, .. } if u64::from(address) == wanted);
        self.path_where(is_on_it).is_some()
    }

    /// Whether its lanes are at the same instructions as the other's, with the same registers and stacks.
    pub(super) fn has_same_values(&self, other: &Self) -> bool {
        fn registers(warp: &Warp) -> impl Iterator<Item = &LaneValues> {
            warp.frames.iter().flat_map(|frame| &frame.rows).map(|row| &row.values)
        }
        self.paths == other.paths
            && registers(self).eq(registers(other))
            && self.stacks.iter().zip(&other.stacks).all(|(own, other)| own.bytes == other.bytes)
    }

    /// Whether it also is as far from letting its other lanes run.
    pub(super) fn will_do_the_same_as(&self, other: &Self) -> bool {
        (self.spin_count, self.polls) == (other.spin_count, other.polls) && self.has_same_values(other)
    }

    /// The lanes that must arrive to complete the collective or barrier with this key.
    pub(super) fn awaited_lanes(&self, (kind, members): (usize, u32)) -> u32 {
        if kind == BARRIER_KIND { self.live } else { self.live & members }
    }

    /// Adds a path, and merges it with one at the same instruction of the same frame.
    pub(super) fn add_path(&mut self, path: Path) {
        let is_before = |wait| matches!(wait, Wait::Ready | Wait::Yielded | Wait::ForWarp);
        let joins = |other: &&mut Path| {
            (other.pc, other.frame) == (path.pc, path.frame)
                && (other.wait == path.wait || is_before(other.wait) && is_before(path.wait))
        };
        match self.paths.iter_mut().find(joins) {
            _ if path.lanes == 0 => {}
            Some(other) => {
                other.lanes |= path.lanes;
                other.rank = other.rank.max(path.rank);
                other.wait = if other.wait == Wait::ForWarp { path.wait } else { other.wait.max(path.wait) };
            }
            None => self.paths.push(path),
        }
    }

    /// Sends lanes from the instruction of `path` to another in the same function.
    pub(super) fn advance(&mut self, program: &Program, path: Path, target: Pc) {
        if path.lanes == 0 {
            return;
        }
        let is_back_edge = program.ops[target].rank <= program.ops[path.pc].rank;
        let rank = program.rank_after(path.pc, target);
        let wait = if is_back_edge && self.detect_spin(path.lanes) { Wait::Yielded } else { Wait::Ready };
        self.add_path(Path { pc: target, rank, wait, ..path });
    }

    /// Whether all of its lanes can take a back edge with nothing to note.
    pub(super) fn loops_plainly(&self) -> bool {
        self.polls[0] == 0 && self.spin_count == 0
    }

    /// Whether lanes that take a back edge seem to spin: they polled the same values as in the last iteration,
    /// or have looped for too long.
    fn detect_spin(&mut self, lanes: u32) -> bool {
        let [polled, before] = self.polls;
        let weight = if polled == 0 { 1 } else { POLLING_WEIGHT };
        self.spin_count = if lanes == self.live { 0 } else { self.spin_count + weight };
        if polled != 0 {
            self.polls = [0, polled];
        }
        let is_stuck = polled != 0 && polled == before || self.spin_count >= MAX_SPIN_COUNT;
        if is_stuck {
            (self.spin_count, self.is_spinning) = (0, true);
        }
        is_stuck
    }

    /// Adds the addresses or values of an atomic, volatile or ordered read to this iteration's hash.
    pub(super) fn note_poll(&mut self, values: &LaneValues, lanes: u32) {
        let mix = |digest: u64, lane: usize| {
            (digest.rotate_left(5) ^ values[lane]).wrapping_mul(0x517c_c1b7_2722_0a95)
        };
        self.polls[0] = each_lane(lanes).fold(self.polls[0] ^ u64::from(lanes), mix) | 1;
    }

    /// Selects the path to run next: the deepest call first, and within it the lowest rank.
    pub(super) fn select_path(&mut self) {
        let last = self.paths.len().saturating_sub(1);
        if last > 0 {
            let order = |path: &Path| (path.wait, Reverse(path.depth), path.frame, path.rank);
            let best = (0..=last).min_by_key(|&index| order(&self.paths[index])).unwrap_or(last);
            self.paths.swap(best, last);
        }
        if self.current().is_some_and(|path| path.wait == Wait::Yielded) {
            self.wake(Wait::Yielded);
        }
    }

    pub(super) fn wake(&mut self, wait: Wait) {
        self.paths.iter_mut().filter(|path| path.wait == wait).for_each(|path| path.wait = Wait::Ready);
    }

    /// Takes these lanes out of their paths.
    pub(super) fn take(&mut self, lanes: u32) -> impl Iterator<Item = Path> + use<> {
        if matches!(self.paths[..], [only] if only.lanes == lanes) {
            return self.paths.pop().into_iter().chain(Vec::new());
        }
        let parts = self.paths.iter().map(|&path| Path { lanes: path.lanes & lanes, ..path });
        let taken: Vec<_> = parts.filter(|part| part.lanes != 0).collect();
        self.paths.retain_mut(|path| {
            path.lanes &= !lanes;
            path.lanes != 0
        });
        None.into_iter().chain(taken)
    }

    /// Gives waiting lanes the results of their own instructions, and sends them on.
    pub(super) fn release(&mut self, program: &Program, lanes: u32, results: &[(LaneValues, Taint)]) {
        for path in self.take(lanes) {
            for (row, (values, taint)) in program.ops[path.pc].outputs.iter().zip(results) {
                if let &Some(row) = row {
                    self.frames[path.frame].rows[row].write(values, path.lanes, *taint, self.steps);
                }
            }
            self.advance(program, path, path.pc + 1);
        }
    }

    /// Releases a path that waited for something outside the warp.
    pub(super) fn resume(&mut self, program: &Program, path: Path, results: &[(LaneValues, Taint)]) {
        self.release(program, path.lanes, results);
        self.select_path();
    }

    /// About the memory that it takes.
    pub(super) fn bytes(&self) -> usize {
        let rows = self.frames.iter().map(|frame| size_of::<CallFrame>() + size_of_val(&frame.rows[..]));
        let stacks = self.stacks.iter().map(Stack::size);
        size_of::<Self>() + rows.chain(stacks).sum::<usize>() + self.accesses.len() * size_of::<KeptAccess>()
    }
}
