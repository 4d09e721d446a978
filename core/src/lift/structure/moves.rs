//! The moves of an edge all read before any writes. Statements run in order.

use alloc::vec::Vec;

use hashbrown::HashMap;

use super::Statement;
use crate::lift::ir::{Body, Form, Id, Move, Op};

/// Writes a move once no other has to read its variable. Those that remain, as in a swap, go through new variables.
pub(super) fn in_order(body: &mut Body, moves: Vec<Move>, out: &mut Vec<Statement>) {
    let index_of: HashMap<Id, usize> =
        moves.iter().enumerate().map(|(index, it)| (body[it.to].variable, index)).collect();
    let read_by = |index: usize| {
        let mut read = Vec::new();
        body.walk(moves[index].from, &mut |part| {
            read.extend(index_of.get(&body[part].variable).filter(|&&it| it != index))
        });
        read
    };
    let reads: Vec<Vec<usize>> = (0..moves.len()).map(read_by).collect();
    let mut readers = alloc::vec![0usize; moves.len()];
    reads.iter().flatten().for_each(|&index| readers[index] += 1);
    let mut ready: Vec<_> = (0..moves.len()).rev().filter(|&index| readers[index] == 0).collect();
    while let Some(index) = ready.pop() {
        out.push(Statement::Assign(moves[index]));
        for &other in &reads[index] {
            readers[other] -= 1;
            ready.extend((readers[other] == 0).then_some(other));
        }
    }
    let mut delayed = Vec::new();
    for (&it, _) in moves.iter().zip(readers).filter(|(_, readers)| *readers > 0) {
        let saved = body.push_folded(Op::Copy, it.to, &[it.from]);
        (body[saved].form, body[saved].instruction) = (Form::Named, it.instruction);
        out.push(Statement::Do(saved));
        delayed.push(Statement::Assign(Move { from: saved, ..it }));
    }
    out.append(&mut delayed);
}
