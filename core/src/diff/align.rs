//! Pairing the lines of two listings, in order.

use alloc::vec::Vec;

use similar::{Algorithm, DiffOp, capture_diff_slices};

/// A longer stretch is matched in halves, which keeps the time linear when little in it is alike.
const LONGEST_STRETCH: usize = 60_000;

/// A line's index, and what it is matched by, from the most exact key to the least.
#[derive(Clone, Copy)]
pub(super) struct Keyed {
    pub line: usize,
    pub keys: [u64; 3],
}

/// Pairs lines by their first keys, then what is left between those by their second keys, and so on.
pub(super) fn pairs(old: &[Keyed], new: &[Keyed]) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    stretch(old, new, 0, &mut pairs);
    pairs.sort_unstable();
    pairs
}

fn stretch(mut old: &[Keyed], mut new: &[Keyed], level: usize, pairs: &mut Vec<(usize, usize)>) {
    if old.is_empty() || new.is_empty() {
        return;
    }
    if level == old[0].keys.len() {
        // One line in the place of another is a change, however unlike they are.
        if let ([old], [new]) = (old, new) {
            pairs.push((old.line, new.line));
        }
        return;
    }
    let mut is_paired = |old: &Keyed, new: &Keyed| {
        let is_alike = old.keys[level] == new.keys[level];
        pairs.extend(is_alike.then_some((old.line, new.line)));
        is_alike
    };
    // Taking the ends off first leaves a single edit where it was made, and spares it the halving.
    let start = old.iter().zip(new).take_while(|(old, new)| is_paired(old, new)).count();
    (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| is_paired(old, new)).count();
    (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);

    if old.len() + new.len() > LONGEST_STRETCH {
        let (old, new) = (old.split_at(old.len() / 2), new.split_at(new.len() / 2));
        stretch(old.0, new.0, level, pairs);
        return stretch(old.1, new.1, level, pairs);
    }
    let keys = |lines: &[Keyed]| lines.iter().map(|line| line.keys[level]).collect::<Vec<_>>();
    let mut done = (0, 0);
    for operation in capture_diff_slices(Algorithm::Myers, &keys(old), &keys(new)) {
        if let DiffOp::Equal { old_index, new_index, len } = operation {
            stretch(&old[done.0..old_index], &new[done.1..new_index], level + 1, pairs);
            pairs.extend((0..len).map(|step| (old[old_index + step].line, new[new_index + step].line)));
            done = (old_index + len, new_index + len);
        }
    }
    stretch(&old[done.0..], &new[done.1..], level + 1, pairs);
}
