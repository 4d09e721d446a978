//! Drops empty blocks, and joins tests that lead to the same place with `&&` and `||`.

use alloc::{vec, vec::Vec};

use super::{
    ir::{Body, Edge, Exit, Op},
    schedule::LARGEST_FOLDED,
};
use crate::task::Pace;

/// Tests are joined only once variables are chosen, since only then is it known what a block has left to do.
pub(super) async fn simplify(body: &mut Body, joins_tests: bool, pace: &Pace) {
    let mut entries = vec![0usize; body.blocks.len()];
    body.blocks.iter().flat_map(|block| &block.edges).for_each(|edge| entries[edge.to] += 1);
    for block in (0..body.blocks.len()).rev() {
        for edge in 0..body.blocks[block].edges.len() {
            skip_empty(body, &entries, block, edge);
        }
        while joins_tests && (0..2).any(|edge| join(body, &mut entries, block, edge).is_some()) {}
        pace.spend(body.blocks[block].edges.len()).await;
    }
    for block in 1..body.blocks.len() {
        let above = &body.blocks[body.blocks[block].dominator];
        if above.is_dropped {
            body.blocks[block].dominator = above.dominator;
        }
    }
}

/// The block that an edge leads to, if that has no statement and no other way in.
fn empty_target(body: &Body, entries: &[usize], block: usize, edge: usize, exit: Exit) -> Option<usize> {
    let to = body.blocks[block].edges.get(edge)?.to;
    let target = &body.blocks[to];
    (to > block && entries[to] == 1 && target.operations.is_empty() && target.exit == exit).then_some(to)
}

fn drop_block(body: &mut Body, block: usize) -> Vec<Edge> {
    let dropped = &mut body.blocks[block];
    (dropped.is_dropped, dropped.exit, dropped.value) = (true, Exit::Never, None);
    core::mem::take(&mut dropped.edges)
}

fn skip_empty(body: &mut Body, entries: &[usize], block: usize, edge: usize) -> Option<()> {
    let empty = empty_target(body, entries, block, edge, Exit::Jump)?;
    body.blocks[block].edges[edge].moves.is_empty().then_some(())?;
    let next = drop_block(body, empty).pop()?;
    let own = &mut body.blocks[block].edges[edge];
    (own.to, own.moves) = (next.to, next.moves);
    Some(())
}

/// Whether two edges lead to the same place with the same values.
pub(super) fn are_alike(body: &Body, a: &Edge, b: &Edge) -> bool {
    let moves = |edge: &Edge| {
        edge.moves.iter().map(|it| (body[it.to].variable, body[it.from].variable)).collect::<Vec<_>>()
    };
    a.to == b.to && moves(a) == moves(b)
}

fn join(body: &mut Body, entries: &mut [usize], block: usize, edge: usize) -> Option<()> {
    let first = body.blocks[block].value.filter(|_| body.blocks[block].exit == Exit::Branch)?;
    let next = empty_target(body, entries, block, edge, Exit::Branch)?;
    let (own, second) = (&body.blocks[block], body.blocks[next].value?);
    let shared = body.blocks[next].edges.iter().position(|it| are_alike(body, it, &own.edges[1 - edge]))?;
    let is_short = body.size(first) + body.size(second) <= 2 * LARGEST_FOLDED;
    (is_short && own.edges[edge].moves.is_empty() && own.in_loop == body.blocks[next].in_loop)
        .then_some(())?;

    // The edge that is not shared is taken if both tests avoid the shared one.
    let first = if edge == 0 { first } else { body.negated(first) };
    let second = if shared == 1 { second } else { body.negated(second) };
    let test = body.push_folded(Op::And, first, &[first, second]);
    let instructions = core::mem::take(&mut body.blocks[next].instructions);
    let mut edges = drop_block(body, next);
    if shared == 0 {
        edges.reverse();
    }
    entries[edges[1].to] -= 1;
    let own = &mut body.blocks[block];
    (own.value, own.edges) = (Some(test), edges);
    own.instructions.extend(instructions);
    Some(())
}
