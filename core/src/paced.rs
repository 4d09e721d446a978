//! Loops that may run a million times, written so that a [`Task`](crate::Task) can give way inside them.

use alloc::{collections::BinaryHeap, vec::Vec};
use core::cmp::Reverse;

use crate::task::Pace;

/// So many items are sorted or copied in one piece.
const CHUNK: usize = 4096;

/// Each item costs a unit of effort. What a `filter` drops costs none, so filter afterwards.
pub(crate) trait Paced: Iterator + Sized {
    async fn for_each_paced(self, pace: &Pace, mut visit: impl FnMut(Self::Item)) {
        for item in self {
            visit(item);
            pace.spend(1).await;
        }
    }

    async fn collect_paced(self, pace: &Pace) -> Vec<Self::Item> {
        let mut items = Vec::with_capacity(self.size_hint().0);
        self.for_each_paced(pace, |item| items.push(item)).await;
        items
    }
}

impl<I: Iterator> Paced for I {}

/// As [`Paced::collect_paced`], for items that each take next to no time.
pub(crate) async fn copied<T>(mut items: impl Iterator<Item = T>, pace: &Pace) -> Vec<T> {
    let mut list = Vec::with_capacity(items.size_hint().1.unwrap_or(0));
    loop {
        let before = list.len();
        list.extend(items.by_ref().take(CHUNK));
        pace.spend((list.len() - before) / 16).await;
        if list.len() < before + CHUNK {
            return list;
        }
    }
}

/// Giving back many megabytes takes long enough to count.
pub(crate) async fn discard<T>(list: Vec<T>, pace: &Pace) {
    let bytes = size_of_val(&list[..]);
    drop(list);
    pace.spend(bytes / CHUNK).await;
}

/// `vec![value; count]`
pub(crate) async fn filled<T: Clone>(value: T, count: usize, pace: &Pace) -> Vec<T> {
    copied(core::iter::repeat_n(value, count), pace).await
}

/// `items.sort_unstable()`
pub(crate) async fn sort<T: Ord + Copy>(items: &mut Vec<T>, pace: &Pace) {
    for chunk in items.chunks_mut(CHUNK) {
        tiny_sort::stable::sort(chunk);
        pace.spend(chunk.len() / 4).await;
    }
    if items.len() <= CHUNK {
        return;
    }
    let mut heads: BinaryHeap<_> =
        (0..items.len()).step_by(CHUNK).map(|at| Reverse((items[at], at))).collect();
    let mut merged = Vec::with_capacity(items.len());
    while let Some(Reverse((least, at))) = heads.pop() {
        merged.push(least);
        if let Some(&next) = items.get(at + 1).filter(|_| (at + 1) % CHUNK != 0) {
            heads.push(Reverse((next, at + 1)));
        }
        pace.spend(1).await;
    }
    *items = merged;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Task;

    #[test]
    fn lists_of_several_chunks_are_sorted() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in [0, 1, CHUNK, CHUNK + 1, 3 * CHUNK, 3 * CHUNK + 7] {
            let mut expected: Vec<_> = (0..count).map(|_| rng.u16(..)).collect();
            let mut items = expected.clone();
            Task::new(async |pace| sort(&mut items, &pace).await).finish();
            expected.sort_unstable();
            assert_eq!(items, expected);
        }
    }
}
