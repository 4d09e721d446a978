//! Which function of one module is compared with which of the other.

use alloc::{string::String, vec::Vec};

use hashbrown::HashMap;

use super::{likeness, shape::is_definition};
use crate::{
    paced::{Paced, filled},
    syntax::{Field, Kind, Module, Node},
    task::Pace,
};

/// A module's items. All of its bare statements are one function, which comes last.
#[derive(Default)]
pub(super) struct ModuleItems<'a> {
    /// What stands outside functions.
    pub rest: Vec<Node<'a>>,
    definitions: Vec<Node<'a>>,
    fragments: Vec<Node<'a>>,
    /// The length of the items' text.
    pub bytes: usize,
}

impl<'a> ModuleItems<'a> {
    pub async fn of(module: Option<Module<'a>>, pace: &Pace) -> Self {
        let mut contents = Self::default();
        for item in module.into_iter().flat_map(Module::nodes) {
            match item.kind() {
                Kind::Fragment => contents.fragments.push(item),
                _ if is_definition(item) => contents.definitions.push(item),
                _ => contents.rest.push(item),
            }
            contents.bytes += item.span().len() as usize;
            pace.spend(1).await;
        }
        contents
    }

    /// The items of each function.
    fn functions(&self) -> impl DoubleEndedIterator<Item = &[Node<'a>]> {
        self.definitions.chunks(1).chain((!self.fragments.is_empty()).then_some(&self.fragments[..]))
    }
}

/// The items of each function and of its counterpart, which are none if it has no counterpart.
pub(super) async fn pairs<'s, 'a>(
    old: &'s ModuleItems<'a>,
    new: &'s ModuleItems<'a>,
    by_hand: &[[String; 2]],
    pace: &Pace,
) -> Vec<[&'s [Node<'a>]; 2]> {
    let functions: [Vec<_>; 2] =
        [old.functions().collect_paced(pace).await, new.functions().collect_paced(pace).await];
    let name =
        |side: usize, index: usize| functions[side][index][0].child(Field::Name).map_or("", Node::text);
    let mut pairing = Pairing {
        partners: filled(None, functions[0].len(), pace).await,
        is_taken: filled(false, functions[1].len(), pace).await,
    };
    for names in by_hand {
        let [old, new] =
            [0, 1].map(|side| pairing.unpaired(side).find(|&index| name(side, index) == names[side]));
        old.zip(new).inspect(|&(old, new)| pairing.pair(old, new));
    }

    // Each new function with the next of its name, and the first of each name.
    let mut next = filled(None, functions[1].len(), pace).await;
    let mut first = HashMap::with_capacity(functions[1].len());
    for index in (0..next.len()).rev().filter(|&index| !pairing.is_taken[index]) {
        next[index] = first.insert(name(1, index), Some(index)).flatten();
        pace.spend(1).await;
    }
    for old in 0..functions[0].len() {
        if let Some(first) = first.get_mut(name(0, old)).filter(|_| pairing.partners[old].is_none())
            && let Some(new) = *first
        {
            *first = next[new];
            pairing.pair(old, new);
        }
        pace.spend(1).await;
    }

    let left: [Vec<_>; 2] = [0, 1].map(|side| pairing.unpaired(side).collect());
    let mut names = [Vec::new(), Vec::new()];
    for side in 0..2 {
        names[side] = left[side].iter().map(|&index| name(side, index)).collect_paced(pace).await;
    }
    for [old, new] in likeness::pairs([&names[0], &names[1]], pace).await {
        pairing.pair(left[0][old], left[1][new]);
    }
    if let [[Some(old), None], [Some(new), None]] =
        [0, 1].map(|side| [0, 1].map(|nth| pairing.unpaired(side).nth(nth)))
    {
        pairing.pair(old, new);
    }

    let kept = functions[0]
        .iter()
        .zip(&pairing.partners)
        .map(|(&old, new)| [old, new.map_or(&[][..], |new| functions[1][new])]);
    kept.chain(pairing.unpaired(1).map(|new| [&[][..], functions[1][new]])).collect_paced(pace).await
}

struct Pairing {
    /// The index of the new function for each old one.
    partners: Vec<Option<usize>>,
    /// For each new one.
    is_taken: Vec<bool>,
}

impl Pairing {
    fn pair(&mut self, old: usize, new: usize) {
        (self.partners[old], self.is_taken[new]) = (Some(new), true);
    }

    fn unpaired(&self, side: usize) -> impl Iterator<Item = usize> {
        let count = [self.partners.len(), self.is_taken.len()][side];
        (0..count).filter(
            move |&index| if side == 0 { self.partners[index].is_none() } else { !self.is_taken[index] },
        )
    }
}
