//! The loops and roles that the graph shows as one box each.

use ptxplore_core::{anatomy::Anatomy, flow::Flow};

/// A function with more blocks than this opens on its main loop, with the other roles folded.
const MOST_BLOCKS_AT_A_GLANCE: usize = 12;
/// Loops nested more deeply fold only with the ones around them.
const DEEPEST_FOLD: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Loop(usize),
    Role(usize),
}

impl Fold {
    /// The outermost of some folds that has a block.
    pub fn around(block: usize, folds: &[Self], flow: &Flow, anatomy: Option<&Anatomy>) -> Option<Self> {
        let role = anatomy
            .filter(|_| !folds.is_empty())
            .and_then(|it| it.role_of(block))
            .map(Self::Role)
            .filter(|it| folds.contains(it));
        role.or_else(|| {
            flow.loops_around(block)
                .take(if folds.is_empty() { 0 } else { DEEPEST_FOLD })
                .map(Self::Loop)
                .filter(|it| folds.contains(it))
                .last()
        })
    }

    /// The header of the main loop, if the function is large.
    pub fn first_block(anatomy: &Anatomy) -> Option<usize> {
        let flow = anatomy.flow();
        Some(
            flow.loops()
                [anatomy.loops.first().filter(|_| flow.blocks().len() > MOST_BLOCKS_AT_A_GLANCE)?.index]
                .header,
        )
    }

    pub fn at_first(anatomy: &Anatomy) -> Vec<Self> {
        let Some(main) = Self::first_block(anatomy).map(|block| anatomy.warps_in(block)) else {
            return Vec::new();
        };
        (0..anatomy.roles.len())
            .filter(|&role| !anatomy.roles[role].warps.meets(main))
            .map(Self::Role)
            .collect()
    }
}
