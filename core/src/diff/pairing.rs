//! Which function of one module is compared with which of the other.

use alloc::vec::Vec;

use hashbrown::HashMap;

use super::shape::is_definition;
use crate::{
    paced::filled,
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
    pace: &Pace,
) -> Vec<[&'s [Node<'a>]; 2]> {
    let name = |items: &[Node<'a>]| items[0].child(Field::Name).map(Node::text);
    // The new functions from last to first, each with the next of its name, and the first of each name.
    let mut waiting = Vec::with_capacity(new.definitions.len() + 1);
    let mut first = HashMap::with_capacity(new.definitions.len() + 1);
    for items in new.functions().rev() {
        let next = first.insert(name(items), Some(waiting.len())).flatten();
        waiting.push((items, next));
        pace.spend(1).await;
    }
    let mut is_taken = filled(false, waiting.len(), pace).await;
    let (mut pairs, mut removed) = (Vec::with_capacity(old.definitions.len() + 1), Vec::new());
    for items in old.functions() {
        let taken = first.get_mut(&name(items)).and_then(|first| {
            let index = (*first)?;
            (*first, is_taken[index]) = (waiting[index].1, true);
            Some(waiting[index].0)
        });
        removed.extend(taken.is_none().then_some(pairs.len()));
        pairs.push([items, taken.unwrap_or_default()]);
        pace.spend(1).await;
    }
    let old_count = pairs.len();
    for (&(items, _), is_taken) in waiting.iter().zip(is_taken).rev() {
        pairs.extend((!is_taken).then_some([&[], items]));
        pace.spend(1).await;
    }
    if let (&[lone], &[[_, added]]) = (&removed[..], &pairs[old_count..]) {
        pairs[lone][1] = added;
        pairs.pop();
    }
    pairs
}
