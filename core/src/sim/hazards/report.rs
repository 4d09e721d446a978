//! The words of a hazard's report: who did what, which ordering is missing, and the usual fix.

use alloc::{format, string::String};

use super::{
    Check, Unchecked,
    accesses::{Manner, Memory},
    clock::{Agent, Channel},
    page::{Cause, Conflict},
    record::Record,
};
use crate::sim::{
    FaultKind, Site,
    bulk::Bulk,
    footprint::PAGE_BYTES,
    limits::MAX_RUN_WARNINGS,
    memory_order::{Proxy, Scope},
    program::{Action, Mbarrier, Pc},
    tensor::TensorAction,
};

impl Check<'_> {
    /// Reports a hazard between two lanes, unless their instructions have had such a report. `words` gets who the
    /// second is and its line, and gives what the first does and the advice.
    pub(super) fn report(
        &mut self,
        kind: FaultKind,
        records: [&Record; 2],
        lanes: [usize; 2],
        address: Option<u64>,
        words: impl FnOnce(&str, u32) -> (String, &'static str),
    ) {
        let [site, other] = [0, 1].map(|index| {
            let Record { warp, pc, time, .. } = *records[index];
            let site = self.program.site(pc as Pc, warp.block, 32 * warp.warp as usize + lanes[index]);
            Site { address, step: Some(time.into()), ..site }
        });
        // A tile is used by many unrolled instructions, which would all say the same.
        let pair = Some(other).filter(|_| kind != FaultKind::AsyncRace);
        if self.grid.reports.iter().any(|known| known.is_about(kind, site, pair)) {
            return;
        } else if self.grid.reports.len() == MAX_RUN_WARNINGS {
            return self.grid.leave_unchecked(self.now.into(), Unchecked::FurtherHazards);
        }
        let mut who = format!("thread {}", Site::coordinates(other.thread));
        if other.block != site.block {
            who += &format!(" of block {}", Site::coordinates(other.block));
        }
        let (description, help) = words(&who, other.line);
        let mut report = site.fault(kind, &description).with_help(help).with_other(other);
        report.step = self.now.into();
        self.grid.reports.push(*report);
    }

    #[cold]
    pub(super) fn report_conflict(&mut self, conflict: &Conflict, later: &Record, manner: Manner) {
        let (program, device, earlier) = (self.program, self.device, &conflict.earlier);
        let action = |record: &Record| &program.ops[record.pc as Pc].action;
        if earlier.is_blurred || earlier.agent == Agent::ANYONE {
            let line = program.ops[later.pc as Pc].line;
            return self.grid.leave_unchecked(self.now.into(), Unchecked::CrowdedAccess { line });
        }
        // Operations complete in any order, and the one that was issued first lacks its wait.
        if earlier.time > later.time && later.agent.channel() == Channel::TensorStore {
            let lanes = [conflict.lanes[1], conflict.lanes[0]];
            let swapped =
                Conflict { earlier: later.clone(), is_earlier_write: manner.is_write, lanes, ..*conflict };
            return self.report_conflict(
                &swapped,
                earlier,
                Manner { is_write: conflict.is_earlier_write, ..manner },
            );
        }
        let either = |test: fn(&Action) -> bool| test(action(earlier)) || test(action(later));
        let channels = [earlier.agent.channel(), later.agent.channel()];
        let (kind, help) = match conflict.cause {
            Cause::Unfenced(Proxy::MapAcquire) => (FaultKind::AsyncRace, MAP_HELP),
            Cause::Unfenced(_) => (FaultKind::AsyncRace, PROXY_HELP),
            Cause::NarrowScope => (FaultKind::Race, SCOPE_HELP),
            _ if either(|it| matches!(it, Action::Mbarrier(_, Mbarrier::Init { .. }))) => {
                (FaultKind::Mbarrier, INIT_HELP)
            }
            _ if manner.is_fleeting || either(|it| matches!(it, Action::Mbarrier(..))) => {
                (FaultKind::Mbarrier, INVAL_HELP)
            }
            _ if either(
                |it| matches!(it, Action::Tensor(it) if matches!(**it, TensorAction::Free { .. })),
            ) =>
            {
                (FaultKind::Lifetime, DEALLOC_HELP)
            }
            _ if channels == [Channel::Thread; 2] => (FaultKind::Race, self.advise_on_race(conflict, later)),
            _ => (FaultKind::AsyncRace, advise_on_operation(channels)),
        };
        let (page, byte) = (conflict.page, conflict.byte);
        let address = page * PAGE_BYTES + u64::from(byte);
        let shown = (!matches!(manner.memory, Memory::Tensor(_))).then_some(address);
        let [earlier_lane, lane] = conflict.lanes;
        self.report(kind, [later, earlier], [lane, earlier_lane], shown, |who, line| {
            let place = match manner.memory {
                Memory::Global => device.describe_global(address),
                Memory::Shared => program.describe_shared(address),
                Memory::Tensor(_) => format!("lane {byte}, column {page} of tensor memory"),
            };
            let [does, _, _] = verbs(action(later), manner.is_write, manner.is_fleeting);
            let [_, did, doing] = verbs(action(earlier), conflict.is_earlier_write, false);
            let starts = if channels[1] == Channel::Thread && !manner.is_fleeting {
                String::new()
            } else {
                format!("starts a {} that ", operation_name(action(later)))
            };
            let relation = match conflict.cause {
                Cause::Unfenced(_) => format!("{who} {did} on line {line}, with no proxy fence in between"),
                Cause::NarrowScope => {
                    format!("{who} {did} on line {line}, at a scope that does not have both threads")
                }
                _ if channels[0] == Channel::Thread => {
                    format!("{who} {did} on line {line}, with no barrier in between")
                }
                _ => format!(
                    "the {} that {who} started on line {line} may still be {doing}",
                    operation_name(action(earlier))
                ),
            };
            (format!("{starts}{does} {place}, which {relation}"), help)
        });
    }

    fn advise_on_race(&self, conflict: &Conflict, later: &Record) -> &'static str {
        let (earlier, block) = (&conflict.earlier, &self.cluster.blocks[self.cluster.rank(later.warp.block)]);
        let fences = block
            .warps
            .iter()
            .filter_map(|it| it.threads.fence_to_know(earlier.agent, 1 << conflict.lanes[0], earlier.time));
        let is_strong = |it: &Record| self.program.ops[it.pc as Pc].order.scope.is_some();
        let cluster = |it: &Record| self.program.placement().cluster_and_rank(it.warp.block).0;
        if let Some(scope) = fences.min() {
            return match scope {
                Scope::Block => {
                    "The flag or lock that follows the earlier access was read with no acquire. Put `fence.acq_rel.cta` after that read, or make the read `.acquire`."
                }
                _ => {
                    "The flag or lock that follows the earlier access was read with no acquire that reaches other blocks. Put `fence.acq_rel.gpu` after that read, or make the read `.acquire.gpu`."
                }
            };
        }
        if is_strong(earlier) != is_strong(later) {
            "One access is atomic or volatile and the other is plain, so they do not go together. Put a barrier between them, or make both atomic."
        } else if earlier.pc == later.pc {
            "Only one of the values is kept, and nothing says which. Give each thread its own place, or use an atomic."
        } else if earlier.warp == later.warp {
            "Even the lanes of one warp need not run in step. Put `bar.warp.sync` or `bar.sync` between the two accesses."
        } else if earlier.warp.block == later.warp.block {
            "Warps run in any order, so either access may come first. Put `bar.sync` between the two."
        } else if cluster(earlier) == cluster(later) {
            "`bar.sync` orders only one block. Put the cluster's barrier, or an mbarrier, between the two."
        } else {
            "Blocks run in any order. Use an atomic, or hand the data over: the first block runs `bar.sync`, a `.gpu` fence and a write to a flag, and the second reads the flag and runs a `.gpu` fence."
        }
    }
}

/// What an instruction does, did and is doing to memory.
fn verbs(action: &Action, is_write: bool, is_signal: bool) -> [&'static str; 3] {
    match action {
        _ if is_signal => ["reports to the mbarrier at", "reported to", "reporting to"],
        Action::Mbarrier(_, Mbarrier::Init { .. }) => {
            ["initialises an mbarrier at", "initialised", "initialising"]
        }
        Action::Mbarrier(_, Mbarrier::Invalidate) => {
            ["invalidates the mbarrier at", "invalidated", "invalidating"]
        }
        Action::Mbarrier(..) => ["uses the mbarrier at", "used as an mbarrier", "using"],
        Action::Tensor(action) if matches!(**action, TensorAction::Free { .. }) => {
            ["frees", "freed", "freeing"]
        }
        _ if is_write => ["writes", "wrote", "writing"],
        _ => ["reads", "read", "reading"],
    }
}

fn operation_name(action: &Action) -> &'static str {
    match action {
        Action::CopyAsync { .. } | Action::Mbarrier(..) => "`cp.async`",
        Action::Bulk(bulk) if matches!(**bulk, Bulk::TensorCopy(_)) => "tensor copy",
        Action::Bulk(_) => "bulk copy",
        Action::StoreAsync(_) => "remote store",
        _ if action.warpgroup_form().is_some() => "`wgmma`",
        Action::Tensor(_) => "`tcgen05` operation",
        _ => "request",
    }
}

fn advise_on_operation(channels: [Channel; 2]) -> &'static str {
    match channels {
        [Channel::Thread, _] => {
            "Nothing makes the operation wait for that access. After it, arrive at a barrier or mbarrier that the issuing thread waits on. If one lane arrives for its warp, put `bar.warp.sync` first."
        }
        [Channel::Copy, _] => {
            "The thread that copies must run `cp.async.wait_group` with a count that covers this copy, and other threads need a barrier after that."
        }
        [Channel::BulkRead, _] => {
            "The thread that copies must run `cp.async.bulk.commit_group` and `cp.async.bulk.wait_group.read`, and other threads need a barrier after that."
        }
        [Channel::BulkWrite, _] => {
            "The thread that copies must run `cp.async.bulk.wait_group` without `.read`, and other threads need a barrier after that."
        }
        [Channel::Wgmma, _] => {
            "Release a tile only after a `wgmma.wait_group` whose count covers the product that reads it."
        }
        [Channel::TensorLoad, _] => {
            "Run `tcgen05.wait::ld` before telling other threads that the columns are free."
        }
        [Channel::TensorStore, _] => {
            "Run `tcgen05.wait::st` before loading the columns, or telling other threads that they are ready."
        }
        [Channel::TensorCore, _] => {
            "Follow the operation with `tcgen05.commit`, and wait on its mbarrier first."
        }
        [Channel::Mbarrier, _] => {
            "Wait on the mbarrier that the operation reports to, with the parity of its phase."
        }
    }
}

const PROXY_HELP: &str = "Bulk copies and tensor cores reach memory by another path than `st` does. Each thread that wrote must run `fence.proxy.async` before the barrier.";
const MAP_HELP: &str = "A changed tensor map needs `tensormap.cp_fenceproxy` or `fence.proxy.tensormap::generic.release`, and then `fence.proxy.tensormap::generic.acquire` before a copy uses it.";
const SCOPE_HELP: &str = "An atomic at `.cta` scope is atomic only within its block. Use `.gpu` for the accesses and for their fences.";
const INIT_HELP: &str = "Put `bar.sync` between `mbarrier.init` and any other use of the memory, or the cluster's barrier if other blocks use it.";
const INVAL_HELP: &str = "All threads and operations must be done with an mbarrier, behind a barrier, before it is invalidated or its memory is used again.";
const DEALLOC_HELP: &str = "Every warp must have waited for its work on the columns, and passed a barrier, before `tcgen05.dealloc`.";
