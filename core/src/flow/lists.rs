//! Many short lists of indices in two allocations, since a million small ones are slow to make and to free.

use alloc::vec::Vec;
use core::ops::Index;

use crate::{
    paced::{Paced, filled},
    task::Pace,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Lists {
    /// Where each list starts in `items`, and then where the last one ends.
    pub starts: Vec<usize>,
    pub items: Vec<usize>,
}

impl Lists {
    /// Makes `count` lists. For each number below `entries`, `entry` may give a list and an item to append to it.
    pub async fn of(
        count: usize,
        entries: usize,
        entry: &dyn Fn(usize) -> Option<(usize, usize)>,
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
        let mut items = filled(0, starts.pop().unwrap_or(0), pace).await;
        for index in 0..entries {
            if let Some((list, item)) = entry(index) {
                items[starts[list + 1]] = item;
                starts[list + 1] += 1;
            }
            pace.spend(1).await;
        }
        Self { starts, items }
    }

    /// For each of `count` nodes, where its edges lead, and where those that lead to it come from.
    pub async fn both_ways(
        count: usize,
        edges: usize,
        edge: &dyn Fn(usize) -> Option<(usize, usize)>,
        pace: &Pace,
    ) -> (Self, Self) {
        let reversed = |index| edge(index).map(|(from, to)| (to, from));
        (Self::of(count, edges, edge, pace).await, Self::of(count, edges, &reversed, pace).await)
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }
}

impl Index<usize> for Lists {
    type Output = [usize];

    #[inline]
    fn index(&self, list: usize) -> &[usize] {
        &self.items[self.starts[list]..self.starts[list + 1]]
    }
}
