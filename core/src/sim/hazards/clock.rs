//! Vector clocks over all threads of a grid, and over their asynchronous operations.
//!
//! Time is the number of the step. A clock shares the parts that it has not changed with those that it came from,
//! so passing one on costs little, however many blocks it knows of.

use alloc::{sync::Arc, vec, vec::Vec};

use crate::sim::{
    GroupKind, WarpId,
    lanes::{each_lane, lanes_where},
};

/// A series of accesses in which one that is known to be complete implies that the earlier ones are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Channel {
    /// A thread's own loads and stores.
    Thread,
    Copy,
    /// What the bulk copies of a group read.
    BulkRead,
    BulkWrite,
    Wgmma,
    TensorLoad,
    TensorStore,
    /// The operations that `tcgen05.commit` covers.
    TensorCore,
    /// The operations that report bytes to one mbarrier.
    Mbarrier,
}

impl Channel {
    const OF_WARPS: [Self; 8] = [
        Self::Thread,
        Self::Copy,
        Self::BulkRead,
        Self::BulkWrite,
        Self::Wgmma,
        Self::TensorLoad,
        Self::TensorStore,
        Self::TensorCore,
    ];

    pub fn of_group(kind: GroupKind, is_write: bool) -> Self {
        match kind {
            GroupKind::Copy => Self::Copy,
            GroupKind::BulkCopy if is_write => Self::BulkWrite,
            GroupKind::BulkCopy => Self::BulkRead,
            GroupKind::Wgmma => Self::Wgmma,
            GroupKind::TensorLoad => Self::TensorLoad,
            GroupKind::TensorStore => Self::TensorStore,
        }
    }
}

/// One channel of a warp, or of an mbarrier. Each of its 32 lanes has a time of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Agent {
    block: u32,
    slot: u32,
}

impl Agent {
    /// Stands for many agents. No clock knows of it.
    pub const ANYONE: Self = Self { block: u32::MAX, slot: 0 };

    pub fn new(warp: WarpId, channel: Channel) -> Self {
        Self { block: warp.block, slot: 32 * channel as u32 + warp.warp }
    }

    pub fn of_mbarrier(block: u32, offset: usize) -> Self {
        Self { block, slot: 32 * Channel::Mbarrier as u32 + offset as u32 / 8 }
    }

    pub fn channel(self) -> Channel {
        Channel::OF_WARPS.get(self.slot as usize / 32).copied().unwrap_or(Channel::Mbarrier)
    }
}

/// For each lane of an agent, the step before which its accesses are known.
#[derive(Clone, Debug, Default)]
struct Times {
    least: u32,
    /// Only if they differ.
    lanes: Option<Arc<[u32; 32]>>,
}

impl Times {
    fn each(&self) -> [u32; 32] {
        self.lanes.as_deref().copied().unwrap_or([self.least; 32])
    }

    fn from_each(times: [u32; 32]) -> Self {
        let least = times.into_iter().min().unwrap_or_default();
        Self { least, lanes: times.iter().any(|&time| time > least).then(|| Arc::new(times)) }
    }

    fn covers(&self, other: &Self) -> bool {
        match (&self.lanes, &other.lanes) {
            (_, None) => self.least >= other.least,
            (Some(own), Some(other)) if Arc::ptr_eq(own, other) => true,
            (_, Some(other)) => self.each().iter().zip(&**other).all(|(own, other)| own >= other),
        }
    }

    fn merged(&self, other: &Self) -> Self {
        if other.covers(self) {
            return other.clone();
        } else if self.covers(other) {
            return self.clone();
        }
        let (own, other) = (self.each(), other.each());
        Self::from_each(core::array::from_fn(|lane| own[lane].max(other[lane])))
    }
}

/// The bits of a block's index that each level of the tree takes, lowest first.
const DIGIT_BITS: u32 = 3;
const DIGITS: usize = 1 << DIGIT_BITS;

/// By slot.
type Entries = Vec<(u32, Times)>;

#[derive(Clone, Debug)]
enum Node {
    Block(u32, Entries),
    Fork([Clock; DIGITS]),
}

/// What is known to have happened.
#[derive(Clone, Debug, Default)]
pub(super) struct Clock(Option<Arc<Node>>);

fn digit(block: u32, level: u32) -> usize {
    (block >> (level * DIGIT_BITS)) as usize % DIGITS
}

fn position(entries: &Entries, slot: u32) -> Result<usize, usize> {
    // The threads' own entries come first, and after a barrier there is one for each warp.
    match entries.get(slot as usize) {
        Some(&(found, _)) if found == slot => Ok(slot as usize),
        _ => entries.binary_search_by_key(&slot, |&(slot, _)| slot),
    }
}

impl Clock {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether the two are one. Equal clocks of different origins are not.
    pub fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    /// Those of an agent's `lanes` whose access at `time` is not known.
    #[inline]
    pub fn unknown(&self, agent: Agent, lanes: u32, time: u32) -> u32 {
        match self.times(agent) {
            Some(times) if time < times.least => 0,
            Some(Times { lanes: Some(times), .. }) => lanes & lanes_where(|lane| times[lane] <= time),
            _ => lanes,
        }
    }

    fn times(&self, agent: Agent) -> Option<&Times> {
        let (mut node, mut level) = (self.0.as_deref()?, 0);
        loop {
            match node {
                Node::Fork(parts) => {
                    (node, level) = (parts[digit(agent.block, level)].0.as_deref()?, level + 1)
                }
                Node::Block(block, _) if *block != agent.block => return None,
                Node::Block(_, entries) => return Some(&entries[position(entries, agent.slot).ok()?].1),
            }
        }
    }

    /// Makes it know what some lanes of an agent did before the step `until`.
    pub fn raise(&mut self, agent: Agent, lanes: u32, until: u32) {
        if until == 0 || self.unknown(agent, lanes, until - 1) == 0 {
            return;
        }
        let entries = self.entries_mut(agent.block, 0);
        let index = position(entries, agent.slot).unwrap_or_else(|index| {
            entries.insert(index, (agent.slot, Times::default()));
            index
        });
        let times = &mut entries[index].1;
        *times = if lanes == u32::MAX {
            times.merged(&Times { least: until, lanes: None })
        } else {
            let mut each = times.each();
            each_lane(lanes).for_each(|lane| each[lane] = each[lane].max(until));
            Times::from_each(each)
        };
    }

    fn entries_mut(&mut self, block: u32, level: u32) -> &mut Entries {
        if matches!(self.0.as_deref(), Some(&Node::Block(other, _)) if other != block) {
            *self = Self(Some(Arc::new(Node::Fork(self.parts(level)))));
        }
        match Arc::make_mut(self.0.get_or_insert_with(|| Arc::new(Node::Block(block, vec![])))) {
            Node::Block(_, entries) => entries,
            Node::Fork(parts) => parts[digit(block, level)].entries_mut(block, level + 1),
        }
    }

    fn parts(&self, level: u32) -> [Self; DIGITS] {
        core::array::from_fn(|index| self.part(index, level).cloned().unwrap_or_default())
    }

    fn part(&self, index: usize, level: u32) -> Option<&Self> {
        match self.0.as_deref()? {
            Node::Fork(parts) => Some(&parts[index]),
            &Node::Block(block, _) => (digit(block, level) == index).then_some(self),
        }
    }

    /// Makes it know all that the other does.
    #[inline]
    pub fn merge(&mut self, other: &Self) {
        if !other.is_empty() && !self.is(other) {
            *self = self.merged(other, 0);
        }
    }

    /// It is one of the two if that knows it all, and `other` if both do.
    fn merged(&self, other: &Self, level: u32) -> Self {
        let node = match (self.0.as_deref(), other.0.as_deref()) {
            _ if self.is(other) => return other.clone(),
            (None, _) => return other.clone(),
            (_, None) => return self.clone(),
            (Some(Node::Block(block, own)), Some(Node::Block(same, others))) if block == same => {
                if covers(others, own) {
                    return other.clone();
                } else if covers(own, others) {
                    return self.clone();
                }
                Node::Block(*block, merged_entries(own, others))
            }
            _ => {
                let none = Self::default();
                let parts: [Self; DIGITS] = core::array::from_fn(|index| {
                    let [own, other] = [self, other].map(|it| it.part(index, level).unwrap_or(&none));
                    own.merged(other, level + 1)
                });
                let is_whole = |it: &&Self| {
                    (0..DIGITS).all(|index| parts[index].is(it.part(index, level).unwrap_or(&none)))
                };
                if let Some(whole) = [other, self].into_iter().find(is_whole) {
                    return whole.clone();
                }
                Node::Fork(parts)
            }
        };
        Self(Some(Arc::new(node)))
    }
}

fn covers(entries: &Entries, others: &Entries) -> bool {
    let mut own = entries.iter();
    entries.len() >= others.len()
        && others.iter().all(|(slot, other)| {
            own.find(|it| it.0 >= *slot).is_some_and(|it| it.0 == *slot && it.1.covers(other))
        })
}

fn merged_entries(entries: &Entries, others: &Entries) -> Entries {
    let mut all = entries.clone();
    for (slot, other) in others {
        match position(&all, *slot) {
            Ok(index) => all[index].1 = all[index].1.merged(other),
            Err(index) => all.insert(index, (*slot, other.clone())),
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeMap;

    use super::*;

    #[test]
    fn clocks_agree_with_plain_tables_of_times() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut all = vec![(Clock::default(), BTreeMap::<(Agent, usize), u32>::new()); 6];
        let agents = [0, 1, 8, 64, 9, 1 << 27]
            .map(|block| [0, 2, 5].map(|warp| Agent::new(WarpId::new(block, warp), Channel::Thread)));
        for _ in 0..600 {
            let other = all[random.usize(..6)].clone();
            let (clock, table) = &mut all[random.usize(..6)];
            let (agent, until) = (*random.choice(agents.as_flattened()).unwrap(), random.u32(..50));
            let lanes = if random.bool() { u32::MAX } else { random.u32(..) };
            let mut raised: Vec<_> = each_lane(lanes).map(|lane| ((agent, lane), until)).collect();
            clock.raise(agent, lanes, until);
            if random.u8(..4) == 0 {
                clock.merge(&other.0);
                raised.extend(other.1);
            }
            for (key, until) in raised {
                table.insert(key, table.get(&key).map_or(until, |&old| old.max(until)));
            }
            for &agent in agents.as_flattened() {
                let time = random.u32(..50);
                let expected =
                    lanes_where(|lane| table.get(&(agent, lane)).is_none_or(|&until| until <= time));
                assert_eq!(clock.unknown(agent, u32::MAX, time), expected);
            }
        }
    }
}
