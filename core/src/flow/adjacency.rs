//! Adjacency lists in compressed form: two allocations in all, since a million small ones are slow to make and to free.

use alloc::vec::Vec;
use core::ops::Index;

use crate::{
    paced::{Paced, filled},
    task::Pace,
};

/// A list of indices for each index.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct AdjacencyLists<T = usize> {
    /// Where each list starts in `items`, and then where the last one ends.
    pub starts: Vec<u32>,
    pub items: Vec<T>,
}

impl<T: Copy + Default> AdjacencyLists<T> {
    /// Makes `count` lists. For each number below `entries`, `entry` may give a list and an item to append to it.
    pub async fn of(
        count: usize,
        entries: usize,
        entry: &dyn Fn(usize) -> Option<(usize, T)>,
        pace: &Pace,
    ) -> Self {
        // Each start is kept one place too far on, and filling its list turns it into the next one's.
        let mut starts = filled(0, count + 2, pace).await;
        for index in 0..entries {
            if let Some((list, _)) = entry(index) {
                starts[list + 2] += 1;
            }
            pace.spend(1).await;
        }
        (2..count + 2).for_each_paced(pace, |list| starts[list] += starts[list - 1]).await;
        let mut items = filled(T::default(), starts.pop().unwrap_or(0) as usize, pace).await;
        for index in 0..entries {
            if let Some((list, item)) = entry(index) {
                items[starts[list + 1] as usize] = item;
                starts[list + 1] += 1;
            }
            pace.spend(1).await;
        }
        Self { starts, items }
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }
}

impl AdjacencyLists {
    /// The successors and the predecessors of each of `count` nodes.
    pub async fn both_ways(
        count: usize,
        edges: usize,
        edge: &dyn Fn(usize) -> Option<(usize, usize)>,
        pace: &Pace,
    ) -> (Self, Self) {
        let reversed = |index| edge(index).map(|(from, to)| (to, from));
        (Self::of(count, edges, edge, pace).await, Self::of(count, edges, &reversed, pace).await)
    }
}

impl<T> Index<usize> for AdjacencyLists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: usize) -> &[T] {
        &self.items[self.starts[list] as usize..self.starts[list + 1] as usize]
    }
}
