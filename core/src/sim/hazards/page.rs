//! The accesses to one page that a later access may race with.
//!
//! A write replaces the accesses that it overlaps, since it follows them or has been reported. Reads and atomics
//! pile up. When there are too many, the older ones are summed up in a way that can only raise a doubt, never
//! hide a race or invent one.

use alloc::vec::Vec;

use super::{
    clock::{Agent, Channel},
    record::{Order, Record},
    threads::LaneGroup,
};
use crate::sim::{
    WarpId,
    lanes::{each_lane, has_lane},
    memory_order::{Proxy, Scope},
    program::{Action, Mbarrier, Program},
};

/// A new record may continue one of this many latest ones.
const RECENT_RECORDS: usize = 2;

/// An access, as far as it is the same in all of its pages.
pub(super) struct Probe<'a> {
    pub program: &'a Program,
    /// What its lanes know.
    pub groups: &'a [LaneGroup],
    pub is_write: bool,
    /// `None` if it is weak.
    pub scope: Option<Scope>,
    /// The scope that covers every thread that can reach the memory.
    pub reach: Scope,
    /// The lanes that write what is there already.
    pub unchanged: u32,
    /// The proxy whose fence it needs after an ordinary write, if any.
    pub proxy: Option<Proxy>,
    /// The clusters below this one have ended, and nothing can come to follow their accesses.
    pub lost_clusters: u32,
    /// Its warp has passed on no access from this step on.
    pub unreleased: u32,
    /// The most records that a page keeps of one kind.
    pub most_records: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Unordered,
    /// The two are ordered, but with no proxy fence between.
    Unfenced(Proxy),
    /// Both are atomic, but at a scope that leaves the other thread out.
    NarrowScope,
}

/// Two accesses to one byte, of which at least one is a write.
pub(super) struct Conflict {
    pub cause: Cause,
    pub earlier: Record,
    pub is_earlier_write: bool,
    /// The earlier access's, and the later one's.
    pub lanes: [usize; 2],
    /// Its offset in the page.
    pub byte: u32,
    /// Whoever looks in a page fills this in.
    pub page: u64,
}

#[derive(Debug, Default)]
pub(super) struct Page {
    /// Writes, strong writes, reads and strong reads. Strong ones are those that all threads can synchronise with.
    lists: [Vec<Record>; 4],
    /// The bytes to which several threads wrote the same value. A read needs to follow only one of them.
    twins: u128,
    /// The bytes whose last writer had just read them. Another write races with that read, whatever its value.
    updated: u128,
    /// The bytes with a read that every later write races with. They need no other.
    settled: u128,
    /// A warp of which every lane follows every write. It saves looking at them again.
    follower: Option<WarpId>,
}

const FEW_WRITES: usize = 4;
const WEAK_READS: usize = 2;

fn is_write(list: usize) -> bool {
    list < 2
}

fn is_strong(list: usize) -> bool {
    list % 2 == 1
}

impl Probe<'_> {
    fn list(&self) -> usize {
        2 * usize::from(!self.is_write) + usize::from(self.scope >= Some(self.reach))
    }

    /// Why two accesses that are not ordered conflict, unless each is strong for the other's thread.
    fn cause(&self, earlier: &Record, later: &Record) -> Option<Cause> {
        let Some(scope) = self.scope.min(self.program.ops[earlier.pc as usize].order.scope) else {
            return Some(Cause::Unordered);
        };
        (!self.covers(scope, earlier, later)).then_some(Cause::NarrowScope)
    }

    /// Whether a scope of one access has the thread of the other.
    fn covers(&self, scope: Scope, earlier: &Record, later: &Record) -> bool {
        let cluster = |it: &Record| self.program.placement().cluster_and_rank(it.warp.block).0;
        match scope {
            Scope::Gpu => true,
            _ if earlier.agent == Agent::ANYONE => false,
            Scope::Block => earlier.warp.block == later.warp.block,
            Scope::Cluster => cluster(earlier) == cluster(later),
        }
    }

    /// The lanes of an earlier access that no fence of a special kind has passed on to a group.
    fn unknown_through_fence(&self, earlier: &Record, group: &LaneGroup) -> u32 {
        let is_init = matches!(
            self.program.ops[earlier.pc as usize].action,
            Action::Mbarrier(_, Mbarrier::Init { .. })
        );
        let proxy =
            if is_init { Some(Proxy::Mbarriers) } else { self.proxy.filter(|&it| it == Proxy::MapAcquire) };
        proxy.map_or(u32::MAX, |proxy| {
            earlier.order_through(&group.past.knowledge.fenced[proxy as usize]).unknown
        })
    }

    fn groups(&self, lanes: u32) -> impl Iterator<Item = &LaneGroup> {
        self.groups.iter().filter(move |group| group.lanes & lanes != 0)
    }
}

impl Page {
    /// The memory that its records take.
    pub fn bytes(&self) -> usize {
        self.lists.iter().map(Vec::capacity).sum::<usize>() * size_of::<Record>()
    }

    /// Checks an access against the earlier ones, and records it.
    #[inline(always)]
    pub fn access(&mut self, probe: &Probe<'_>, record: &Record, found: &mut Vec<Conflict>) {
        if probe.list() != WEAK_READS {
            return self.access_otherwise(probe, record, found);
        }
        let is_unwritten = self.lists[0].is_empty() && self.lists[1].is_empty();
        let is_own = record.agent.channel() == Channel::Thread && probe.proxy.is_none();
        if !(is_unwritten || is_own && self.is_followed(probe, record)) {
            self.check(probe, record, found);
        }
        if !self.is_settled(probe, record) {
            add(&mut self.lists[WEAK_READS], probe, record);
        }
    }

    /// Whether it is quick to tell that the warp of a thread's own read follows every write, and it does.
    #[inline(always)]
    fn is_followed(&mut self, probe: &Probe<'_>, read: &Record) -> bool {
        if self.follower != Some(read.warp)
            && let ([group], writes, []) = (probe.groups, &self.lists[0][..], &self.lists[1][..])
            && writes.len() <= FEW_WRITES
            && writes.iter().all(|write| write.order_before(read, &group.past).unknown == 0)
        {
            self.follower = Some(read.warp);
        }
        self.follower == Some(read.warp)
    }

    fn access_otherwise(&mut self, probe: &Probe<'_>, record: &Record, found: &mut Vec<Conflict>) {
        let mut twins = self.check(probe, record, found);
        self.follower = self.follower.filter(|_| !probe.is_write);
        if probe.is_write && probe.scope.is_none() {
            let replaced = record.bytes & !twins;
            self.settled &= !replaced;
            let is_own = |it: &&Record| it.agent == record.agent && it.time >= probe.unreleased;
            let read = self.lists[WEAK_READS].iter().filter(is_own).fold(0, |bytes, it| bytes | it.bytes);
            self.updated = self.updated & !replaced | read & replaced;
            for list in &mut self.lists {
                list.retain_mut(|earlier| {
                    earlier.bytes &= !replaced;
                    earlier.bytes != 0
                });
            }
            twins |= check_own_lanes(probe, record, found);
        }
        if probe.is_write && !probe.program.ops[record.pc as usize].order.is_atomic {
            self.twins = self.twins & !record.bytes | twins;
        }
        add(&mut self.lists[probe.list()], probe, record);
    }

    /// Whether a weak read needs no record, since one that has a record already makes any write a race.
    #[inline]
    fn is_settled(&mut self, probe: &Probe<'_>, record: &Record) -> bool {
        if record.bytes & !self.settled != 0 && probe.lost_clusters > 0 {
            let cluster = |it: &Record| probe.program.placement().cluster_and_rank(it.warp.block).0;
            let lost = self.lists[WEAK_READS]
                .iter()
                .filter(|it| !it.is_blurred && cluster(it) < probe.lost_clusters);
            self.settled = lost.fold(self.settled, |bytes, it| bytes | it.bytes);
        }
        record.bytes & !self.settled == 0
    }

    /// Finds the conflicts. Returns the bytes in which the access only repeats a write that it does not follow.
    pub fn check(&self, probe: &Probe<'_>, later: &Record, found: &mut Vec<Conflict>) -> u128 {
        let mut twins = 0;
        for (list, records) in self.lists[..if probe.is_write { 4 } else { 2 }].iter().enumerate() {
            if is_strong(list) && is_strong(probe.list()) {
                continue;
            }
            for earlier in records.iter().filter(|earlier| earlier.bytes & later.bytes != 0) {
                for group in probe.groups(later.lanes) {
                    let mut order = earlier.order_before(later, &group.past);
                    if order.unknown != 0 {
                        order.unknown &= probe.unknown_through_fence(earlier, group);
                    }
                    if order.unknown != 0 || probe.proxy.is_some() {
                        let pair = Pair { earlier, later, is_earlier_write: is_write(list), group, order };
                        found
                            .extend(self.conflict(probe, &pair, &mut twins).or_else(|| pair.unfenced(probe)));
                    }
                }
            }
        }
        twins
    }

    fn conflict(&self, probe: &Probe<'_>, pair: &Pair<'_>, twins: &mut u128) -> Option<Conflict> {
        let &Pair { earlier, later, is_earlier_write, group, order } = pair;
        let cause = probe.cause(earlier, later)?;
        let is_plain_write = is_earlier_write && !probe.program.ops[earlier.pc as usize].order.is_atomic;
        earlier.clashes(order, later, later.lanes & group.lanes).find_map(|(lane, mut bytes)| {
            if has_lane(probe.unchanged, lane) {
                *twins |= if is_plain_write { bytes & !self.updated } else { 0 };
                bytes &= !*twins;
            } else if is_plain_write && bytes & self.twins != 0 && (!probe.is_write || probe.scope.is_some())
            {
                bytes &= !(self.twins & self.followed_writes(later, group, lane));
            }
            if is_earlier_write && bytes != 0 && cause == Cause::Unordered {
                bytes &= !self.observed(probe, pair, lane);
            }
            (bytes != 0).then(|| pair.conflict(cause, order, lane, bytes))
        })
    }

    /// The bytes of a strong write that a strong read has seen, where a later lane follows that read.
    fn observed(&self, probe: &Probe<'_>, pair: &Pair<'_>, lane: usize) -> u128 {
        let (write, op) = (pair.earlier, |it: &Record| &probe.program.ops[it.pc as usize]);
        let has_seen = |read: &&Record| {
            let scope = op(read).order.scope.min(op(write).order.scope);
            read.time >= write.time
                && !read.is_blurred
                && !op(read).outputs.is_empty()
                && scope.is_some_and(|scope| probe.covers(scope, write, read))
        };
        let reads = self.lists.iter().flatten().filter(has_seen);
        reads.fold(0, |bytes, read| {
            // The lanes of one atomic take effect lowest first.
            let lanes = if read.time == write.time { 1 << read.lanes.ilog2() } else { read.lanes };
            bytes | read.bytes_before(lanes, read.order_before(pair.later, &pair.group.past), lane)
        })
    }

    /// The bytes for which a lane follows some write.
    fn followed_writes(&self, later: &Record, group: &LaneGroup, lane: usize) -> u128 {
        let of_record = |earlier: &Record| {
            earlier.bytes_before(earlier.lanes, earlier.order_before(later, &group.past), lane)
        };
        self.lists[..2].iter().flatten().fold(0, |bytes, earlier| bytes | of_record(earlier))
    }
}

/// An earlier access, and some lanes of a later one.
struct Pair<'a> {
    earlier: &'a Record,
    later: &'a Record,
    is_earlier_write: bool,
    group: &'a LaneGroup,
    order: Order,
}

impl Pair<'_> {
    fn conflict(&self, cause: Cause, order: Order, lane: usize, bytes: u128) -> Conflict {
        let (earlier, byte) = (self.earlier.clone(), bytes.trailing_zeros());
        let lanes = [earlier.lane_at(order, byte, lane), lane];
        Conflict { cause, earlier, is_earlier_write: self.is_earlier_write, lanes, byte, page: 0 }
    }

    fn unfenced(&self, probe: &Probe<'_>) -> Option<Conflict> {
        let is_ordinary = self.earlier.agent.channel() == Channel::Thread
            && !matches!(
                probe.program.ops[self.earlier.pc as usize].action,
                Action::Mbarrier(..) | Action::Tensor(_)
            );
        let proxy = probe.proxy.filter(|_| self.is_earlier_write && is_ordinary)?;
        let order = self.earlier.order_through(&self.group.past.knowledge.fenced[proxy as usize]);
        let (lane, bytes) = self.earlier.clashes(order, self.later, self.later.lanes).next()?;
        Some(self.conflict(Cause::Unfenced(proxy), order, lane, bytes))
    }
}

/// Finds lanes of one store that write different values to a byte. Returns the bytes where they write the same.
fn check_own_lanes(probe: &Probe<'_>, record: &Record, found: &mut Vec<Conflict>) -> u128 {
    let (mut written, mut twins) = (0, 0);
    for lane in each_lane(if record.has_separate_lanes() { 0 } else { record.lanes }) {
        let again = written & record.bytes_of(lane);
        if again != 0 && !has_lane(probe.unchanged, lane) {
            let (byte, order) = (again.trailing_zeros(), Order { unknown: record.lanes, knows_own: true });
            let lanes = [record.lane_at(order, byte, lane), lane];
            found.push(Conflict {
                cause: Cause::Unordered,
                earlier: record.clone(),
                is_earlier_write: true,
                lanes,
                byte,
                page: 0,
            });
            return 0;
        }
        (written, twins) = (written | record.bytes_of(lane), twins | again);
    }
    twins
}

#[inline]
fn add(list: &mut Vec<Record>, probe: &Probe<'_>, record: &Record) {
    let sums_it_up = |first: &Record| first.agent == Agent::ANYONE && record.bytes & !first.bytes == 0;
    // A strong access may be the one that has observed the others.
    if probe.scope.is_none() && list.first().is_some_and(sums_it_up) {
        return;
    }
    let continues = |it: &&mut Record| {
        (it.agent, it.pc) == (record.agent, record.pc)
            && it.has_pattern_of(record)
            && (it.bytes & !record.bytes == 0
                || it.time == record.time
                || it.agent.channel() == Channel::Thread && it.time >= probe.unreleased)
    };
    if let Some(earlier) = list.iter_mut().rev().take(RECENT_RECORDS).find(continues) {
        (earlier.bytes, earlier.time) = (earlier.bytes | record.bytes, record.time);
        return;
    } else if list.len() >= probe.most_records {
        compact(list, probe.most_records * 3 / 4);
    } else if list.capacity() == 0 {
        // Most pages of global memory never get a second.
        list.reserve_exact(1);
    }
    list.push(record.clone());
}

/// Leaves at most `room` records, and loses as little as it can.
#[cold]
fn compact(list: &mut Vec<Record>, room: usize) {
    let key = |it: &Record| (it.agent, it.lanes, it.width, it.offsets, it.bytes, !it.time);
    list.sort_unstable_by_key(key);
    list.dedup_by(|older, newer| {
        (older.agent, older.bytes) == (newer.agent, newer.bytes) && older.has_pattern_of(newer)
    });
    list.sort_by_key(|it| (it.agent != Agent::ANYONE, it.time));
    if list.len() <= room {
        return;
    }
    let newer = list.split_off(list.len() - room / 2);
    blur(list);
    if list.len() + newer.len() > room {
        list.iter_mut().for_each(|it| it.agent = Agent::ANYONE);
        blur(list);
    }
    list.extend(newer);
}

/// Leaves one record for each agent, which a later access follows only if it follows all of that agent's.
fn blur(list: &mut Vec<Record>) {
    list.sort_by_key(|it| (it.agent != Agent::ANYONE, it.agent, !it.time));
    list.dedup_by(|older, newest| {
        let is_same = older.agent == newest.agent;
        if is_same {
            (newest.bytes, newest.lanes) = (newest.bytes | older.bytes, newest.lanes | older.lanes);
            (newest.offsets, newest.width, newest.is_blurred) = ([0; 32], 0, true);
        }
        is_same
    });
}
