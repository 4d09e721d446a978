//! A text that is put together from parts of another.

use alloc::{string::String, vec::Vec};

/// From `start` on, the extract has `length` bytes that stood at `source`, and then any that stand for the last of them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    start: u32,
    source: u32,
    length: u32,
}

impl Piece {
    /// Where a byte of an extract came from.
    pub fn trace(pieces: &[Self], offset: u32) -> u32 {
        let piece = pieces[..pieces.partition_point(|piece| piece.start <= offset)].last();
        piece.map_or(0, |piece| piece.source + (offset - piece.start).min(piece.length.saturating_sub(1)))
    }
}

#[derive(Debug)]
pub(super) struct Extract<'a> {
    source: &'a str,
    pub text: String,
    pub pieces: Vec<Piece>,
}

/// Where `part`, which is a slice of `whole`, starts in it.
pub(super) fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

impl<'a> Extract<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, text: String::new(), pieces: Vec::new() }
    }

    /// Adds a slice of the source.
    pub fn copy(&mut self, part: &'a str) {
        self.replace(part, part);
    }

    /// Adds some text that stands for a slice of the source.
    pub fn replace(&mut self, part: &'a str, text: &str) {
        let piece = Piece {
            start: self.text.len() as u32,
            source: offset_in(self.source, part) as u32,
            length: part.len().min(text.len()) as u32,
        };
        match self.pieces.last_mut() {
            _ if text.is_empty() => {}
            Some(last)
                if (last.start + last.length, last.source + last.length) == (piece.start, piece.source) =>
            {
                last.length += piece.length
            }
            _ => self.pieces.push(piece),
        }
        self.text += text;
    }

    /// Adds some text of our own, which counts as part of the byte before.
    pub fn add(&mut self, text: &str) {
        self.text += text;
    }

    /// Adds code to the last line, so that later lines keep their numbers, unless that ends in a comment.
    pub fn add_to_line(&mut self, code: &str) {
        self.truncate(self.text.trim_end().len());
        if self.text.rsplit('\n').next().is_some_and(|line| line.contains("//")) {
            self.end_line();
        }
        self.add(code);
    }

    pub fn end_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.add("\n");
        }
    }

    /// Closes the blocks that are open since `start`, where an excerpt stops short of their ends.
    pub fn close_blocks(&mut self, start: usize) {
        let depth = self.text[start..].lines().fold(0, super::line_kind::depth_after);
        if depth > 0 {
            self.add_to_line(&" }".repeat(depth));
        }
        self.end_line();
    }

    /// Takes back what was added from `length` on.
    pub fn truncate(&mut self, length: usize) {
        self.text.truncate(length);
        self.pieces.truncate(self.pieces.partition_point(|piece| (piece.start as usize) < length));
        if let Some(last) = self.pieces.last_mut() {
            last.length = last.length.min(length as u32 - last.start);
        }
    }

    /// Ends the line of what was added from `start` on if that is wanted, and else takes it back.
    pub fn keep_if(&mut self, start: usize, is_wanted: impl FnOnce(&str) -> bool) {
        match is_wanted(&self.text[start..]) {
            true => self.end_line(),
            false => self.truncate(start),
        }
    }

    pub fn unless_empty(self) -> Option<Self> {
        (!self.text.is_empty()).then_some(self)
    }
}
