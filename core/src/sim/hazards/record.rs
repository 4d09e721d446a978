//! What one instruction of one warp did to one page of memory. A column of tensor memory is a page too, with a
//! byte for each lane.

use super::{
    clock::{Agent, Channel, Clock},
    threads::Past,
};
use crate::sim::{
    WarpId,
    footprint::{PagePart, byte_mask},
    lanes::{each_lane, has_lane},
};

#[derive(Clone, Debug)]
pub(super) struct Record {
    /// The bytes of the page for which it still matters.
    pub bytes: u128,
    /// Where each lane's access starts, unless the width is 0.
    pub offsets: [u8; 32],
    /// The bytes of each lane, or 0 if each accessed them all.
    pub width: u8,
    /// Whether it sums up several accesses, and so may claim more than happened.
    pub is_blurred: bool,
    pub lanes: u32,
    /// Whose completion a later access must know of.
    pub agent: Agent,
    pub warp: WarpId,
    pub pc: u32,
    /// The step of the instruction.
    pub time: u32,
}

impl Record {
    /// A record that has no bytes yet.
    pub fn new(agent: Agent, warp: WarpId, lanes: u32, pc: usize, time: u32) -> Self {
        Self {
            bytes: 0,
            offsets: [0; 32],
            width: 0,
            is_blurred: false,
            lanes,
            agent,
            warp,
            pc: pc as u32,
            time,
        }
    }

    /// Makes it the record of the lanes that lie in one page.
    #[inline]
    pub fn narrow_to(&mut self, part: &PagePart) {
        (self.lanes, self.bytes, self.offsets, self.width) =
            (part.lanes, part.bytes, part.starts, part.width);
    }

    pub fn bytes_of(&self, lane: usize) -> u128 {
        match self.width {
            0 => self.bytes,
            width => self.bytes & byte_mask(self.offsets[lane].into(), width.into()),
        }
    }

    /// The bytes of those of its lanes that a later lane follows.
    pub fn bytes_before(&self, lanes: u32, order: Order, later: usize) -> u128 {
        let lanes = lanes & (!order.unknown | u32::from(order.knows_own) << later);
        each_lane(lanes).fold(0, |bytes, lane| bytes | self.bytes_of(lane))
    }

    /// Whether no two of its lanes share a byte.
    pub fn has_separate_lanes(&self) -> bool {
        self.lanes.is_power_of_two()
            || self.bytes.count_ones() == self.lanes.count_ones() * u32::from(self.width)
    }

    /// Whether each lane's access starts where it does in the other, and is as wide.
    pub fn has_pattern_of(&self, other: &Self) -> bool {
        (self.lanes, self.width) == (other.lanes, other.width) && self.offsets == other.offsets
    }

    /// How it is ordered before a later access, by lanes that have this past.
    #[inline]
    pub fn order_before(&self, later: &Self, past: &Past) -> Order {
        let (seen, channels) = (&past.knowledge.seen, [self.agent.channel(), later.agent.channel()]);
        let unknown = seen.unknown(self.agent, self.lanes, self.time);
        if unknown == 0 || self.agent == Agent::ANYONE {
            return Order { unknown, knows_own: false };
        }
        let is_own_warp = self.warp == later.warp;
        let is_in_program_order = match channels {
            [Channel::Thread, _] => true,
            // Operations that go through one pipeline keep the order of their instructions.
            [Channel::TensorCore, Channel::TensorCore] => true,
            // Kernels store what they have loaded with no wait between, and the registers keep that order.
            [Channel::TensorLoad, Channel::TensorStore] => is_own_warp && self.time < later.time,
            [Channel::TensorStore, Channel::TensorLoad] => is_own_warp && self.time > later.time,
            [Channel::TensorStore, Channel::TensorStore] => is_own_warp,
            _ => false,
        };
        if !is_in_program_order {
            return Order {
                unknown,
                knows_own: is_own_warp && channels[0] == Channel::Copy && self.time < past.copies,
            };
        } else if is_own_warp
            && (self.time < past.converged || channels == [Channel::TensorStore, Channel::TensorLoad])
        {
            return Order { unknown: 0, knows_own: true };
        }
        let unknown = seen.unknown(Agent::new(self.warp, Channel::Thread), unknown, self.time);
        Order { unknown, knows_own: is_own_warp && self.time <= later.time }
    }

    /// The same for a write and a later read through the asynchronous proxy, given what has been fenced.
    pub fn order_through(&self, fenced: &Clock) -> Order {
        Order { unknown: fenced.unknown(self.agent, self.lanes, self.time), knows_own: false }
    }

    /// For each of `lanes` of a later access, the bytes that it shares with lanes of this one that it does not follow.
    pub fn clashes(&self, order: Order, later: &Self, lanes: u32) -> impl Iterator<Item = (usize, u128)> {
        let is_private = order.knows_own && self.has_pattern_of(later) && self.has_separate_lanes();
        let (mut once, mut twice) = (0, 0);
        for lane in each_lane(if is_private { 0 } else { order.unknown }) {
            (once, twice) = (once | self.bytes_of(lane), twice | once & self.bytes_of(lane));
        }
        let of_lane = move |lane: usize| {
            let own = if order.knows_own && has_lane(order.unknown, lane) { self.bytes_of(lane) } else { 0 };
            (lane, later.bytes_of(lane) & (twice | once & !own))
        };
        each_lane(if once == 0 { 0 } else { lanes }).map(of_lane).filter(|&(_, bytes)| bytes != 0)
    }

    /// One of its lanes that makes a clash in this byte with a later lane.
    pub fn lane_at(&self, order: Order, byte: u32, later: usize) -> usize {
        let others = order.unknown & !(u32::from(order.knows_own) << later);
        each_lane(others).find(|&lane| self.bytes_of(lane) >> byte & 1 != 0).unwrap_or_default()
    }
}

/// How much of an earlier access the lanes of a later one follow.
#[derive(Clone, Copy)]
pub(super) struct Order {
    /// The earlier lanes that they know nothing of.
    pub unknown: u32,
    /// Whether each follows the earlier lane of the same number all the same, which is its own thread.
    pub knows_own: bool,
}
