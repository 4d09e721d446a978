//! Pairing functions whose mangled names differ in a version, an architecture or a tuning parameter.

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use crate::task::Pace;

/// Each of so many instances of a template is weighed against each. More are paired in their order.
const MOST_WEIGHED: usize = 64;

/// A function's own name, without its namespaces, and its template arguments and parameters as they are mangled.
fn split(name: &str) -> Option<(&str, &str)> {
    let mut rest = name.strip_prefix("_Z")?.trim_start_matches(['N', 'L', 'K']);
    let mut own = None;
    loop {
        let after = rest.trim_start_matches(|it: char| it.is_ascii_digit());
        let Ok(length) = rest[..rest.len() - after.len()].parse() else { return Some((own?, rest)) };
        let part;
        (part, rest) = after.split_at_checked(length)?;
        // Rust ends a path with a hash.
        if !(length == 17 && part.starts_with('h') && rest == "E") {
            own = Some(part);
        }
        // What follows a name that is in no namespace is the type of a parameter.
        if !name.starts_with("_ZN") {
            return Some((part, rest));
        }
    }
}

fn numbers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_ascii_digit()).filter(|number| !number.is_empty())
}

/// Pairs of indices into two lists of names.
///
/// Names that differ only in their namespaces and numbers go first. Then the only one of its own name on each side does.
pub(super) async fn pairs(names: [&[&str]; 2], pace: &Pace) -> Vec<[usize; 2]> {
    let (mut pairs, mut is_paired) = (Vec::new(), names.map(|names| alloc::vec![false; names.len()]));
    for is_strict in [true, false] {
        let mut groups = BTreeMap::<(&str, String), [Vec<usize>; 2]>::new();
        for side in 0..2 {
            for (index, name) in names[side].iter().enumerate().filter(|&(index, _)| !is_paired[side][index])
            {
                let Some((own, rest)) = split(name) else { continue };
                let skeleton = rest.chars().filter(|it| is_strict && !it.is_ascii_digit()).collect();
                groups.entry((own, skeleton)).or_default()[side].push(index);
                pace.spend(1 + name.len() / 64).await;
            }
        }
        for [old, new] in
            groups.into_values().filter(|[old, new]| is_strict || (old.len(), new.len()) == (1, 1))
        {
            let mut candidates: Vec<_> = match old.len().max(new.len()) {
                ..=MOST_WEIGHED => {
                    old.iter().flat_map(|&old| new.iter().map(move |&new| [old, new])).collect()
                }
                _ => old.into_iter().zip(new).map(<[_; 2]>::from).collect(),
            };
            candidates.sort_by_cached_key(|&[old, new]| {
                numbers(names[0][old]).zip(numbers(names[1][new])).filter(|(old, new)| old != new).count()
            });
            pace.spend(candidates.len()).await;
            for [old, new] in candidates {
                if !is_paired[0][old] && !is_paired[1][new] {
                    (is_paired[0][old], is_paired[1][new]) = (true, true);
                    pairs.push([old, new]);
                }
            }
        }
    }
    pairs
}
