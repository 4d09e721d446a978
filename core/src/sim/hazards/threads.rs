//! What the threads of a warp know to have happened.

use alloc::{sync::Arc, vec, vec::Vec};

use super::clock::{Agent, Channel, Clock};
use crate::sim::{
    WarpId,
    memory_order::{MemoryOrder, Proxy, Scope},
};

/// What synchronisation passes from thread to thread.
#[derive(Clone, Debug, Default)]
pub(super) struct Knowledge {
    pub seen: Clock,
    /// The part of that which a proxy fence has followed, for each proxy.
    pub fenced: [Clock; Proxy::COUNT],
}

impl Knowledge {
    pub fn merge(&mut self, other: &Self) {
        self.seen.merge(&other.seen);
        self.fenced.iter_mut().zip(&other.fenced).for_each(|(own, other)| own.merge(other));
    }

    fn is(&self, other: &Self) -> bool {
        self.seen.is(&other.seen) && self.fenced.iter().zip(&other.fenced).all(|(own, other)| own.is(other))
    }
}

/// What happens before the next instruction of a thread, besides its own accesses.
#[derive(Clone, Debug, Default)]
pub(super) struct Past {
    pub knowledge: Knowledge,
    /// The step before which it knows the accesses of all lanes of its warp. It saves raising the clock.
    pub converged: u32,
    /// The step before which its own `cp.async` copies are complete.
    pub copies: u32,
}

impl Past {
    /// Adds it to `target`, with what the lanes themselves did before the step `until`.
    pub fn release(&self, target: &mut Knowledge, warp: WarpId, lanes: u32, until: u32) {
        target.merge(&self.knowledge);
        target.seen.raise(Agent::new(warp, Channel::Thread), lanes, until);
        target.seen.raise(Agent::new(warp, Channel::Thread), u32::MAX, self.converged);
        target.seen.raise(Agent::new(warp, Channel::Copy), lanes, self.copies);
    }
}

/// The halves of release and acquire patterns that wait for their other halves, by scope.
#[derive(Clone, Debug, Default)]
struct Fences {
    /// What the latest release fence followed, and the step after it.
    released: [Option<(Past, u32)>; 3],
    /// What relaxed reads have found, which a fence would acquire.
    observed: [Knowledge; 3],
}

/// Lanes that know the same.
#[derive(Clone, Debug)]
pub(super) struct LaneGroup {
    pub lanes: u32,
    pub past: Past,
    fences: Option<Arc<Fences>>,
}

impl LaneGroup {
    fn knows_the_same_as(&self, other: &Self) -> bool {
        self.past.knowledge.is(&other.past.knowledge)
            && (self.past.converged, self.past.copies) == (other.past.converged, other.past.copies)
            && self.fences.as_ref().map(Arc::as_ptr) == other.fences.as_ref().map(Arc::as_ptr)
    }

    fn fences_mut(&mut self) -> &mut Fences {
        Arc::make_mut(self.fences.get_or_insert_default())
    }
}

#[derive(Debug)]
pub(super) struct Threads {
    warp: WarpId,
    /// Together they have all 32 lanes.
    pub groups: Vec<LaneGroup>,
    /// The lanes without a thread. They go along with any others, so that a whole warp has one time.
    absent: u32,
    /// Accesses from this step on have been passed to nobody.
    pub unreleased: u32,
}

impl Threads {
    pub fn new(warp: WarpId, present: u32) -> Self {
        let groups = vec![LaneGroup { lanes: u32::MAX, past: Past::default(), fences: None }];
        Self { warp, groups, absent: !present, unreleased: 0 }
    }

    fn widened(&self, lanes: u32) -> u32 {
        if lanes | self.absent == u32::MAX { u32::MAX } else { lanes }
    }

    /// The groups that have some of these lanes, each with those.
    pub fn groups_of(&self, lanes: u32) -> impl Iterator<Item = (&LaneGroup, u32)> {
        self.groups.iter().map(move |group| (group, group.lanes & lanes)).filter(|&(_, lanes)| lanes != 0)
    }

    /// Changes what some lanes know.
    fn change(&mut self, lanes: u32, mut change: impl FnMut(&mut LaneGroup)) {
        let lanes = self.widened(lanes);
        for index in 0..self.groups.len() {
            let group = &mut self.groups[index];
            if group.lanes & lanes == 0 {
                continue;
            }
            let rest = (group.lanes & !lanes != 0)
                .then(|| LaneGroup { lanes: group.lanes & !lanes, ..group.clone() });
            group.lanes &= lanes;
            change(group);
            self.groups.extend(rest);
        }
        for index in (1..self.groups.len()).rev() {
            if let Some(same) =
                self.groups[..index].iter().position(|it| it.knows_the_same_as(&self.groups[index]))
            {
                self.groups[same].lanes |= self.groups.swap_remove(index).lanes;
            }
        }
    }

    /// Adds all that the lanes know, and have done up to and in this step, to `target`.
    pub fn release(&mut self, target: &mut Knowledge, lanes: u32, now: u32) {
        self.unreleased = now + 1;
        let lanes = self.widened(lanes);
        // Raising all lanes at once saves keeping a time for each.
        self.groups_of(lanes).for_each(|(group, _)| target.merge(&group.past.knowledge));
        target.seen.raise(Agent::new(self.warp, Channel::Thread), lanes, now + 1);
        for (group, lanes) in self.groups_of(lanes) {
            target.seen.raise(Agent::new(self.warp, Channel::Thread), u32::MAX, group.past.converged);
            target.seen.raise(Agent::new(self.warp, Channel::Copy), lanes, group.past.copies);
        }
    }

    /// Adds what a relaxed write of the lanes releases: what came before their latest fence of this scope.
    pub fn release_fenced(&self, target: &mut Knowledge, lanes: u32, scope: Scope) {
        for (group, lanes) in self.groups_of(self.widened(lanes)) {
            if let Some((past, step)) =
                group.fences.as_ref().and_then(|it| it.released[scope as usize].as_ref())
            {
                past.release(target, self.warp, lanes, *step);
            }
        }
    }

    /// The narrowest scope of an acquiring fence with which some lane would know of an access.
    pub fn fence_to_know(&self, agent: Agent, lanes: u32, time: u32) -> Option<Scope> {
        let fences = || self.groups.iter().filter_map(|group| group.fences.as_deref());
        let would_know = |&scope: &Scope| {
            fences().any(|it| it.observed[scope as usize].seen.unknown(agent, lanes, time) == 0)
        };
        Scope::ALL.into_iter().find(would_know)
    }

    pub fn has_fenced(&self) -> bool {
        self.groups.iter().any(|group| group.fences.as_ref().is_some_and(|it| it.released[0].is_some()))
    }

    pub fn acquire(&mut self, lanes: u32, knowledge: &Knowledge) {
        self.change(lanes, |group| group.past.knowledge.merge(knowledge));
    }

    /// Keeps what a relaxed read has found for a later fence of at least this scope.
    pub fn observe(&mut self, lanes: u32, scope: Scope, knowledge: &Knowledge) {
        self.change(lanes, |group| group.fences_mut().observed[scope as usize].merge(knowledge));
    }

    pub fn fence(&mut self, lanes: u32, order: MemoryOrder, now: u32) {
        let (warp, scopes) = (self.warp, order.scope.map_or(0, |scope| scope as usize + 1));
        self.unreleased = now + 1;
        self.change(lanes, |group| {
            if let Some(fences) = group.fences.as_ref().filter(|_| order.acquires) {
                fences.observed[..scopes].iter().for_each(|found| group.past.knowledge.merge(found));
            }
            if order.fences_proxy.contains(&true) {
                let mut all = Knowledge::default();
                group.past.release(&mut all, warp, group.lanes, now + 1);
                if order.fences_proxy[Proxy::MapAcquire as usize] {
                    all.seen = all.fenced[Proxy::MapRelease as usize].clone();
                }
                let fenced = group.past.knowledge.fenced.iter_mut().zip(order.fences_proxy);
                fenced.filter(|&(_, is_fenced)| is_fenced).for_each(|(clock, _)| clock.merge(&all.seen));
            }
            if order.releases && order.is_restricted() {
                let fenced =
                    Knowledge { seen: Clock::default(), fenced: group.past.knowledge.fenced.clone() };
                for released in &mut group.fences_mut().released[..scopes] {
                    released.get_or_insert_default().0.knowledge.merge(&fenced);
                }
            } else if order.releases {
                let past = group.past.clone();
                group.fences_mut().released[..scopes].fill(Some((past, now + 1)));
            }
        });
    }

    /// Lets the lanes know what each of them knows and has done.
    pub fn converge(&mut self, lanes: u32, now: u32) {
        let lanes = self.widened(lanes);
        let mut all = Knowledge::default();
        match &mut self.groups[..] {
            [only] if lanes == u32::MAX && only.past.copies == 0 => only.past.converged = now + 1,
            _ => {
                self.release(&mut all, lanes, now);
                let converged = if lanes == u32::MAX { now + 1 } else { 0 };
                self.change(lanes, |group| {
                    group.past = Past { knowledge: all.clone(), converged, copies: 0 }
                });
            }
        }
        self.unreleased = now + 1;
    }

    /// The lanes have waited for what a channel of the warp `of` issued before the step `until`.
    pub fn complete(&mut self, lanes: u32, of: WarpId, channel: Channel, until: u32) {
        self.change(lanes, |group| match channel {
            Channel::Copy => group.past.copies = group.past.copies.max(until),
            _ => group.past.knowledge.seen.raise(Agent::new(of, channel), group.lanes, until),
        });
    }
}
