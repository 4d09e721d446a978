//! A cluster's asynchronous operations, from their issue to their completion.
//!
//! An operation completes as late as it can, so that a missing wait shows. One in a group completes at the wait
//! for that group. Any other completes when no warp can go on without it, in the order of issue.

use alloc::{collections::VecDeque, sync::Arc, vec::Vec};
use core::fmt::Debug;

use super::{
    context::{Context, Origin},
    step::Step,
    warp::Wait,
};
use crate::sim::{
    EventKind, GroupKind, Operation, OperationDetail, Signal, WarpId,
    fault::RunResult,
    lanes::{each_lane, groups, lanes_where},
    limits::MAX_OPERATIONS_IN_FLIGHT,
    program::Program,
};

/// What an operation does when it completes.
pub(super) trait Work: Debug + Send + Sync {
    /// The context's origin is the operation's, with the lanes for which it completes.
    fn complete(&self, context: &mut Context<'_>) -> RunResult;

    fn detail(&self, lanes: u32) -> OperationDetail;
}

/// The work of an operation that only reports to mbarriers.
#[derive(Debug)]
pub(super) struct Arrival;

impl Work for Arrival {
    fn complete(&self, _: &mut Context<'_>) -> RunResult {
        Ok(())
    }

    fn detail(&self, _: u32) -> OperationDetail {
        OperationDetail::Arrival
    }
}

/// What makes an operation complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Completion {
    /// A wait for its group.
    Group(GroupKind),
    /// Nothing but time.
    InOrder,
    /// Time, but its threads' earlier operations of this kind complete first.
    After(GroupKind),
}

impl Completion {
    fn group(self) -> Option<GroupKind> {
        if let Self::Group(kind) = self { Some(kind) } else { None }
    }
}

#[derive(Clone, Debug)]
pub(in crate::sim) struct Queued {
    pub number: u64,
    origin: Origin,
    step: u64,
    completion: Completion,
    /// How many groups of its kind its threads had committed before it.
    group: u64,
    signals: Vec<Signal>,
    work: Arc<dyn Work>,
}

impl Queued {
    pub fn view(&self, program: &Program) -> Operation {
        let Origin { warp, lanes, pc, .. } = self.origin;
        Operation {
            number: self.number,
            instruction: program.ops[pc].node,
            line: program.ops[pc].line,
            step: self.step,
            warp,
            lanes,
            group: self.completion.group(),
            signals: self.signals.clone(),
            detail: self.work.detail(lanes),
        }
    }

    fn complete(&self, lanes: u32, context: &mut Context<'_>) -> RunResult {
        let before = core::mem::replace(
            &mut context.origin,
            Origin { lanes, operation: Some(self.number), ..self.origin },
        );
        context.emit(EventKind::Completed(self.number));
        self.work.complete(context)?;
        self.signals.iter().try_for_each(|&signal| context.signal(signal))?;
        context.origin = before;
        Ok(())
    }
}

/// How many groups of each kind each lane of a warp has committed.
#[derive(Clone, Debug, Default)]
pub(super) struct CommittedGroups(Vec<[u64; 32]>);

impl CommittedGroups {
    pub fn of(&self, kind: GroupKind) -> [u64; 32] {
        self.0.get(kind as usize).copied().unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default)]
pub(in crate::sim) struct Queue {
    /// Oldest first.
    operations: VecDeque<Queued>,
    issued: u64,
    /// The step of the latest issue.
    latest_step: u64,
}

impl Queue {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Queued> {
        self.operations.iter()
    }

    pub fn len(&self) -> usize {
        self.operations.len()
    }

    /// Completes the oldest operation that needs no wait. Returns whether there was one.
    pub(super) fn complete_next(&mut self, context: &mut Context<'_>) -> RunResult<bool> {
        let index = self.operations.iter().position(|it| !matches!(it.completion, Completion::Group(_)));
        self.complete_at(index, context)
    }

    /// Completes the oldest operation of all. Returns whether there was one.
    pub(super) fn complete_oldest(&mut self, context: &mut Context<'_>) -> RunResult<bool> {
        self.complete_at(Some(0), context)
    }

    fn complete_at(&mut self, index: Option<usize>, context: &mut Context<'_>) -> RunResult<bool> {
        let Some(operation) = index.and_then(|index| self.operations.remove(index)) else { return Ok(false) };
        let origin = operation.origin;
        if let Completion::After(kind) = operation.completion {
            let due = |earlier: &Queued| if earlier.number < operation.number { origin.lanes } else { 0 };
            self.complete_groups(origin.warp, kind, due, context)?;
        }
        operation.complete(origin.lanes, context).map(|()| true)
    }

    /// Completes the first so many groups of one kind, for those lanes of a warp that the context has.
    pub(super) fn await_groups(
        &mut self,
        warp: WarpId,
        kind: GroupKind,
        counts: [u64; 32],
        has_written: bool,
        context: &mut Context<'_>,
    ) -> RunResult {
        let lanes = context.origin.lanes;
        self.complete_groups(warp, kind, |it| lanes & lanes_where(|lane| it.group < counts[lane]), context)?;
        // What is known complete is what was issued before each lane's oldest operation that is left.
        let mut left = lanes;
        let remaining =
            self.iter().filter(|it| it.origin.warp == warp && it.completion == Completion::Group(kind));
        for (lanes, until) in
            remaining.map(|it| (it.origin.lanes, it.step)).chain([(u32::MAX, self.latest_step + 1)])
        {
            if lanes & left != 0 {
                context.emit_for(
                    lanes & left,
                    EventKind::Awaited { group: kind, of: warp.warp, until, has_written },
                );
                left &= !lanes;
            }
        }
        Ok(())
    }

    /// Completes a warp's operations of one kind, each for the lanes that `due` gives.
    fn complete_groups(
        &mut self,
        warp: WarpId,
        kind: GroupKind,
        due: impl Fn(&Queued) -> u32,
        context: &mut Context<'_>,
    ) -> RunResult {
        let is_own = |it: &&mut Queued| it.origin.warp == warp && it.completion == Completion::Group(kind);
        let outcome = self.operations.iter_mut().filter(is_own).try_for_each(|operation| {
            let lanes = operation.origin.lanes & due(operation);
            operation.origin.lanes &= !lanes;
            if lanes == 0 { Ok(()) } else { operation.complete(lanes, context) }
        });
        self.operations.retain(|operation| operation.origin.lanes != 0);
        outcome
    }
}

impl Step<'_> {
    /// Starts an operation of some of the running lanes. Lanes that have committed different numbers of groups
    /// get one each, so work for several lanes must do only the part of those for which it completes.
    pub fn issue(
        &mut self,
        lanes: u32,
        completion: Completion,
        signals: Vec<Signal>,
        work: Arc<dyn Work>,
    ) -> RunResult {
        let committed =
            if let Completion::Group(kind) = completion { self.warp.committed.of(kind) } else { [0; 32] };
        for (group, lanes) in groups(lanes, |lane| committed[lane]) {
            if self.queue.len() == MAX_OPERATIONS_IN_FLIGHT {
                self.queue.complete_oldest(&mut self.context)?;
            }
            let (number, origin) = (self.queue.issued, Origin { lanes, ..self.context.origin });
            let (signals, work) = (signals.clone(), work.clone());
            let operation = Queued { number, origin, step: self.now, completion, group, signals, work };
            self.queue.operations.push_back(operation);
            (self.queue.issued, self.queue.latest_step) = (number + 1, self.now);
            self.context.emit_for(lanes, EventKind::Issued { number, group: completion.group() });
        }
        self.context.activity.writes = true;
        Ok(())
    }

    pub fn commit_group(&mut self, kind: GroupKind) {
        let committed = &mut self.warp.committed.0;
        committed.resize(committed.len().max(kind as usize + 1), [0; 32]);
        each_lane(self.lanes).for_each(|lane| committed[kind as usize][lane] += 1);
        self.may_release_warpgroup |= kind == GroupKind::Wgmma;
    }

    /// Completes all but the latest `groups_left` of the groups that the lanes have committed.
    pub fn await_groups(&mut self, kind: GroupKind, groups_left: u32, is_for_reads: bool) -> RunResult {
        if kind == GroupKind::Wgmma {
            self.suspend(Wait::ForWarpgroup);
            self.may_release_warpgroup = true;
            return Ok(());
        }
        let counts = self.warp.committed.of(kind).map(|count| count.saturating_sub(groups_left.into()));
        self.queue.await_groups(self.id, kind, counts, !is_for_reads, &mut self.context)
    }

    /// Completes all of the lanes' operations of one kind, committed or not.
    pub fn await_all(&mut self, kind: GroupKind) -> RunResult {
        self.commit_group(kind);
        self.await_groups(kind, 0, false)
    }
}
