//! The statements of a block other than its instructions, noted for a huge function so that finding a name skips them.

use alloc::vec::Vec;

use super::{
    Kind,
    arena::{RawNode, subtree_end},
};

/// A function of fewer nodes is walked in well under a millisecond.
const HUGE: usize = 1 << 18;

/// The outline of one block.
#[derive(Debug)]
pub(crate) struct Outline {
    pub block: usize,
    /// The index of each statement, with the [`fingerprint`] of a plain label's name or else 0.
    pub statements: Vec<(u32, u32)>,
}

/// Whether a statement is other than the instructions and `.loc` lines that make up most of a block.
#[inline]
pub(super) fn is_in_outline(kind: Kind) -> bool {
    !matches!(kind, Kind::Instruction | Kind::Loc)
}

/// Equal for equal names, seldom for others, and never 0.
pub(super) fn fingerprint(name: &str) -> u32 {
    name.bytes().fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into())) << 1 | 1
}

/// Whether an item is a function or snippet that is worth outlining as it is parsed.
pub(super) fn is_huge(nodes: &[RawNode]) -> bool {
    nodes.len() >= HUGE && matches!(nodes[0].kind, Kind::Function | Kind::Fragment)
}

/// The outlines of those `giants` of an item that are blocks.
pub(super) fn outlines(item_text: &str, nodes: &[RawNode], giants: &[usize]) -> Vec<Outline> {
    let outline = |&block: &usize| {
        let (mut index, end, mut statements) = (block + 1, subtree_end(nodes, block), Vec::new());
        while index < end {
            match nodes[index].kind {
                Kind::Label => {
                    statements.push((index as u32, fingerprint(&item_text[nodes[index + 1].span.range()])))
                }
                kind if is_in_outline(kind) => statements.push((index as u32, 0)),
                _ => {}
            }
            index = subtree_end(nodes, index);
        }
        Outline { block, statements }
    };
    giants
        .iter()
        .filter(|&&giant| matches!(nodes[giant].kind, Kind::Block | Kind::Fragment))
        .map(outline)
        .collect()
}
