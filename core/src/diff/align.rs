//! Finding a common subsequence of two lists of keys.
//!
//! The Myers search of the `similar` crate cannot yield, so long lists are given to it in short windows.

use alloc::vec::Vec;
use core::{hash::BuildHasher, ops::Range};

use hashbrown::{DefaultHashBuilder, HashMap};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::{paced, task::Pace};

/// One Myers search gets at most twice this many keys. Its worst case is quadratic.
const WINDOW: usize = 512;

/// With more keys than this, windows are a quarter as long, which makes the search four times as fast.
const MAX_KEYS_FOR_FULL_WINDOW: usize = 100_000;

/// A run of this many keys is an anchor if it occurs exactly once on each side, as in patience diff.
const ANCHOR_LENGTH: usize = 6;

/// An index into the old list and one into the new. Both ascend through a list of pairs.
pub(super) type Pair = (u32, u32);

/// Pairs entries by their first keys, then what is left between those by their second keys, and so on.
pub(super) async fn pairs(old: &[Vec<u64>; 3], new: &[Vec<u64>; 3], pace: &Pace) -> Vec<Pair> {
    let lengths = (old[0].len(), new[0].len());
    let mut pairs = Vec::new();
    for level in 0..=old.len() {
        let mut finer = Vec::with_capacity(lengths.0.min(lengths.1));
        // The first search has the most to do.
        let pace = pace.stage(if level == 0 { 0.0..1.0 } else { 1.0..1.0 });
        for (before, after, pair) in gaps(&pairs, lengths) {
            let start = (before.start as u32, after.start as u32);
            match old.get(level).zip(new.get(level)) {
                _ if before.is_empty() || after.is_empty() => {}
                Some((old, new)) => common(&old[before], &new[after], start, &mut finer, &pace).await,
                // One line in the place of another is a change, however unlike they are.
                None => finer.extend((before.len() == 1 && after.len() == 1).then_some(start)),
            }
            finer.extend(pair);
            pace.spend(1).await;
        }
        pairs = finer;
    }
    pairs
}

/// What is unpaired before each pair, and then after the last, in lists of these lengths.
pub(super) fn gaps(
    pairs: &[Pair],
    lengths: (usize, usize),
) -> impl Iterator<Item = (Range<usize>, Range<usize>, Option<Pair>)> {
    let mut done = (0, 0);
    pairs.iter().copied().map(Some).chain([None]).map(move |pair| {
        let end = pair.map_or(lengths, |(old, new)| (old as usize, new as usize));
        let start = core::mem::replace(&mut done, (end.0 + 1, end.1 + 1));
        (start.0..end.0, start.1..end.1, pair)
    })
}

/// Appends pairs of equal keys, as many as it can find, with `start` added to each.
pub(super) async fn common(old: &[u64], new: &[u64], start: Pair, pairs: &mut Vec<Pair>, pace: &Pace) {
    // Stripping the common prefix and suffix first keeps a single edit where it was made.
    let mut head = 0;
    while head < old.len().min(new.len()) && old[head] == new[head] {
        pairs.push(after(start, head, head));
        head += 1;
        pace.spend(1).await;
    }
    let (mut old, mut new, start) = (&old[head..], &new[head..], after(start, head, head));
    let mut tail = 0;
    while let ([old_rest @ .., old_last], [new_rest @ .., new_last]) = (old, new)
        && old_last == new_last
    {
        (old, new, tail) = (old_rest, new_rest, tail + 1);
        pace.spend(1).await;
    }
    if old.len() + new.len() <= 2 * WINDOW {
        myers(old, new, start, pairs, pace).await;
    } else {
        align_long(old, new, start, pairs, pace).await;
    }
    for step in 0..tail {
        pairs.push(after(start, old.len() + step, new.len() + step));
        pace.spend(1).await;
    }
}

fn after(start: Pair, old: usize, new: usize) -> Pair {
    (start.0 + old as u32, start.1 + new as u32)
}

async fn myers(old: &[u64], new: &[u64], start: Pair, pairs: &mut Vec<Pair>, pace: &Pace) {
    if old.is_empty() || new.is_empty() {
        return;
    }
    let mut unpaired = old.len() + new.len();
    for operation in capture_diff_slices(Algorithm::Myers, old, new) {
        if let DiffOp::Equal { old_index, new_index, len } = operation {
            pairs.extend((0..len).map(|step| after(start, old_index + step, new_index + step)));
            unpaired -= 2 * len;
        }
    }
    pace.spend(old.len() + new.len() + unpaired * unpaired / 128).await;
}

async fn align_long(old: &[u64], new: &[u64], start: Pair, pairs: &mut Vec<Pair>, pace: &Pace) {
    // Keys that one side lacks would only fill the windows.
    let mut sides = HashMap::with_capacity(old.len());
    for &key in old {
        sides.insert(key, false);
        pace.spend(1).await;
    }
    for key in new {
        sides.get_mut(key).into_iter().for_each(|is_on_both| *is_on_both = true);
        pace.spend(1).await;
    }
    let (old_indices, old) = shared_keys(old, &sides, pace).await;
    let (new_indices, new) = shared_keys(new, &sides, pace).await;
    drop(sides);

    // Windows fail on a long insertion, and anchors fail on a short run that has moved far. Keep the better
    // result.
    let mut best = Vec::with_capacity(old.len().min(new.len()));
    by_windows(&old, &new, (0, 0), &mut best, &pace.stage(0.0..0.6)).await;
    if best.len() + ANCHOR_LENGTH < old.len().min(new.len()) {
        let other = by_anchors(&old, &new, pace).await;
        best = if other.len() > best.len() { other } else { best };
    }
    for (old, new) in best {
        pairs.push(after(start, old_indices[old as usize] as usize, new_indices[new as usize] as usize));
        pace.spend(1).await;
    }
}

/// The keys that both sides have, and their indices.
async fn shared_keys(keys: &[u64], sides: &HashMap<u64, bool>, pace: &Pace) -> (Vec<u32>, Vec<u64>) {
    let mut kept = (Vec::with_capacity(keys.len()), Vec::with_capacity(keys.len()));
    for (index, &key) in (0..).zip(keys) {
        kept.extend((sides.get(&key) == Some(&true)).then_some((index, key)));
        pace.spend(1).await;
    }
    kept
}

/// Searches the start of both sides, keeps the first half of what it finds, and goes on from there.
async fn by_windows(mut old: &[u64], mut new: &[u64], mut start: Pair, pairs: &mut Vec<Pair>, pace: &Pace) {
    let (total, mut found) = (old.len() + new.len(), Vec::new());
    let width = if total > MAX_KEYS_FOR_FULL_WINDOW { WINDOW / 4 } else { WINDOW };
    while old.len() + new.len() > 2 * width && !old.is_empty() && !new.is_empty() {
        let window = (old.len().min(width), new.len().min(width));
        found.clear();
        let alike = old[..window.0].iter().zip(new).take_while(|(old, new)| old == new).count();
        let cut = if alike > 0 {
            found.extend((0..alike as u32).map(|step| (step, step)));
            pace.spend(alike).await;
            (alike, alike)
        } else {
            myers(&old[..window.0], &new[..window.1], (0, 0), &mut found, pace).await;
            let half = found.partition_point(|&(old, new)| ((old + new) as usize) < width);
            let last = found.last().map_or((0, 0), |&(old, new)| (old as usize + 1, new as usize + 1));
            let cut = match found.get(half) {
                Some(&(old, new)) => (old as usize, new as usize),
                // The window has no more matches, so skip ahead on the longer side.
                None if old.len() > new.len() => (window.0, last.1),
                None => (last.0, window.1),
            };
            found.truncate(half);
            cut
        };
        pairs.extend(found.iter().map(|&(old, new)| (start.0 + old, start.1 + new)));
        (old, new, start) = (&old[cut.0..], &new[cut.1..], after(start, cut.0, cut.1));
        pace.report(total - old.len() - new.len(), total);
    }
    myers(old, new, start, pairs, pace).await;
}

/// Splits both sides at anchors, only as often as the window size needs, and aligns each part. The result is
/// empty if there are no anchors.
async fn by_anchors(old: &[u64], new: &[u64], pace: &Pace) -> Vec<Pair> {
    let anchors = longest_chain(&anchors(old, new, pace).await, pace).await;
    if anchors.is_empty() {
        return Vec::new();
    }
    let (quiet, pace) = (pace.stage(0.0..0.0), pace.stage(0.6..1.0));
    let mut pairs = Vec::with_capacity(old.len().min(new.len()));
    let mut cuts = anchors.into_iter().chain([(old.len() as u32, new.len() as u32)]).peekable();
    let mut start = (0, 0);
    while let Some(end) = cuts.next() {
        pace.spend(1).await;
        if cuts.peek().is_some_and(|next| (next.0 - start.0 + next.1 - start.1) as usize <= 2 * WINDOW) {
            continue;
        }
        let stretches = (&old[start.0 as usize..end.0 as usize], &new[start.1 as usize..end.1 as usize]);
        by_windows(stretches.0, stretches.1, start, &mut pairs, &quiet).await;
        pace.report(end.0 as usize, old.len());
        start = end;
    }
    pairs
}

/// Where each run of keys that both sides have just once starts, in the order of the old side.
async fn anchors(old: &[u64], new: &[u64], pace: &Pace) -> Vec<Pair> {
    let hasher = DefaultHashBuilder::default();
    // How often each side has a run, and where the new one last had it.
    let mut runs = HashMap::<u64, ([u8; 2], u32)>::with_capacity(old.len());
    for run in old.windows(ANCHOR_LENGTH) {
        let (counts, _) = runs.entry(hasher.hash_one(run)).or_default();
        counts[0] = counts[0].saturating_add(1);
        pace.spend(1).await;
    }
    for (index, run) in (0..).zip(new.windows(ANCHOR_LENGTH)) {
        if let Some((counts, place)) = runs.get_mut(&hasher.hash_one(run)) {
            (counts[1], *place) = (counts[1].saturating_add(1), index);
        }
        pace.spend(1).await;
    }
    let mut anchors = Vec::with_capacity(runs.len());
    for (index, run) in (0..).zip(old.windows(ANCHOR_LENGTH)) {
        if let Some(&([1, 1], place)) = runs.get(&hasher.hash_one(run)) {
            anchors.push((index, place));
        }
        pace.spend(1).await;
    }
    anchors
}

/// The longest subsequence of anchors that are in the same order on both sides.
async fn longest_chain(anchors: &[Pair], pace: &Pace) -> Vec<Pair> {
    // The last anchor of the best chain of each length, and each anchor's predecessor in its chain.
    let (mut ends, mut previous) = (Vec::<u32>::new(), Vec::with_capacity(anchors.len()));
    for (index, anchor) in (0..).zip(anchors) {
        let length = ends.partition_point(|&end| anchors[end as usize].1 < anchor.1);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
        pace.spend(1).await;
    }
    let chain = core::iter::successors(ends.last().copied(), |&index| previous[index as usize]);
    let backwards = paced::copied(chain, pace).await;
    paced::copied(backwards.iter().rev().map(|&index| anchors[index as usize]), pace).await
}
