//! The words that differ within a changed row.

use alloc::vec::Vec;
use core::hash::BuildHasher;

use hashbrown::DefaultHashBuilder;

use super::{
    align::{self, Pair},
    listing::ComparedLine,
    search::Alignment,
    shape::{self, Piece},
};
use crate::{
    Document, Span,
    syntax::{Field, Kind, Node},
    task::Pace,
};

#[derive(Default)]
pub(super) struct InlineDiff {
    /// The differing spans of each side so far, in text order.
    pub marks: [Vec<Span>; 2],
    /// The words of the row at hand, and a key for each that is equal for words that are the same.
    words: [(Vec<Span>, Vec<u64>); 2],
    hasher: DefaultHashBuilder,
}

/// A node whose parts are being read.
struct OpenNode<'a> {
    node: Node<'a>,
    /// A hash of the node and its ancestors.
    key: u64,
    /// How many of its parts have been read, of those whose order matters.
    operand_count: u32,
    /// The number of words before it.
    start: usize,
}

impl InlineDiff {
    pub async fn mark(
        &mut self,
        alignment: &Alignment<'_>,
        pair: Pair,
        documents: [&Document; 2],
        pace: &Pace,
    ) {
        let lines = alignment.lines(pair);
        for (side, (line, document)) in lines.into_iter().zip(documents).enumerate() {
            if let Some(node) = document.node(line.cell.node) {
                self.read(alignment, side, line, node, pace).await;
            }
        }
        let [(old, old_keys), (new, new_keys)] = &self.words;
        let mut same = Vec::new();
        align::common(old_keys, new_keys, (0, 0), &mut same, &pace.stage(0.0..0.0)).await;
        if same.len() == old.len().max(new.len()) {
            // The same words are put together in another way.
            return self.marks.iter_mut().zip(lines).for_each(|(marks, line)| marks.push(line.cell.span));
        }
        for (before, after, _) in align::gaps(&same, (old.len(), new.len())) {
            for (side, words) in [&old[before], &new[after]].into_iter().enumerate() {
                for &word in words {
                    match self.marks[side].last_mut() {
                        Some(last) if last.end >= word.start && last.start >= lines[side].cell.span.start => {
                            last.end = last.end.max(word.end);
                        }
                        _ => self.marks[side].push(word),
                    }
                    pace.spend(1).await;
                }
            }
            pace.spend(1).await;
        }
    }

    async fn read(
        &mut self,
        alignment: &Alignment<'_>,
        side: usize,
        line: &ComparedLine,
        root: Node<'_>,
        pace: &Pace,
    ) {
        let (hasher, (words, keys)) = (&self.hasher, &mut self.words[side]);
        words.clear();
        keys.clear();
        let mut mentions = alignment.sides[side].mentions(line).iter().peekable();
        let (mut open_nodes, mut bytes) = (Vec::<OpenNode<'_>>::new(), Vec::new());
        for piece in shape::pieces(root) {
            pace.spend(1).await;
            let span = match piece {
                Piece::Close => {
                    // Empty brackets are a word of their own.
                    if let Some(empty) = open_nodes.pop().filter(|parent| parent.start == words.len()) {
                        words.push(if empty.node == root { line.cell.span } else { empty.node.span() });
                        keys.push(empty.key);
                    }
                    continue;
                }
                Piece::Word(_, span) => span,
                Piece::Open(node) | Piece::Constant(node, _) | Piece::Name(node) | Piece::Blank(node) => {
                    node.span()
                }
            };
            // Operands are keyed by position, so that both of a swap are marked. Elements of other lists may
            // shift.
            let is_positional = line.kind == Kind::Instruction
                && !matches!(piece, Piece::Word(text, _) if open_nodes.len() == 1 && text != "_")
                && !matches!(piece, Piece::Open(node) if node.field() == Field::Guard);
            let context = open_nodes.last_mut().map(|parent| {
                parent.operand_count += u32::from(is_positional);
                (parent.key, if is_positional { parent.operand_count } else { 0 })
            });
            let mut local = None;
            while let Some(&mention) =
                mentions.next_if(|it| matches!(piece, Piece::Name(_)) && it.offset == span.start)
            {
                local = Some(hasher.hash_one((local, alignment.identity(side, mention))));
                pace.spend(1).await;
            }
            bytes.clear();
            if local.is_none() {
                piece.write(&mut bytes);
            }
            let key = hasher.hash_one((context, local, &bytes));
            if let Piece::Open(node) = piece {
                open_nodes.push(OpenNode { node, key, operand_count: 0, start: words.len() });
                continue;
            }
            // A sign is not a word of its own, and is marked with the name after it.
            let signed = open_nodes
                .last()
                .filter(|it| matches!(it.node.kind(), Kind::Guard | Kind::Not | Kind::Negate));
            words.push(signed.map_or(span, |parent| parent.node.span()));
            keys.push(key);
        }
    }
}
