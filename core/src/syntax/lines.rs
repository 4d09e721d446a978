//! Conversion between byte offsets, lines, columns and UTF-16 offsets.

use alloc::{vec, vec::Vec};

use crate::{Position, Span};

/// Every query scans at most about this many bytes, however long the lines are.
const STRIDE: usize = 1024;

/// The length of a prefix of the text, in each unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Checkpoint {
    bytes: u32,
    breaks: u32,
    chars: u32,
    utf16: u32,
}

impl Checkpoint {
    /// The checkpoint at `end`, found by counting forward from this one.
    fn advanced(self, text: &str, end: usize) -> Self {
        let (all, start) = (text.as_bytes(), self.bytes as usize);
        let piece = &text[start..end];
        let (chars, utf16) = if piece.is_ascii() {
            (piece.len(), piece.len())
        } else {
            (piece.chars().count(), piece.encode_utf16().count())
        };
        let returns = memchr::memchr_iter(b'\r', piece.as_bytes());
        let breaks = memchr::memchr_iter(b'\n', piece.as_bytes()).count()
            + returns.filter(|at| ends_line(all, start + at)).count();
        Self {
            bytes: end as u32,
            breaks: self.breaks + breaks as u32,
            chars: self.chars + chars as u32,
            utf16: self.utf16 + utf16 as u32,
        }
    }

    /// This checkpoint after an earlier edit, which turned the checkpoint `old` into `new`.
    fn rebased(self, old: Self, new: Self) -> Self {
        Self {
            bytes: self.bytes - old.bytes + new.bytes,
            breaks: self.breaks - old.breaks + new.breaks,
            chars: self.chars - old.chars + new.chars,
            utf16: self.utf16 - old.utf16 + new.utf16,
        }
    }
}

/// Whether the CR or LF at `offset` is the last byte of a line break.
fn ends_line(text: &[u8], offset: usize) -> bool {
    text[offset] == b'\n' || text.get(offset + 1) != Some(&b'\n')
}

/// The nearest character boundary at or before `offset`.
pub(crate) fn boundary_before(text: &str, offset: usize) -> usize {
    (0..=offset.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

/// Checkpoints about every [`STRIDE`] bytes of a text. The first is at its start.
#[derive(Debug)]
pub(crate) struct LineIndex {
    checkpoints: Vec<Checkpoint>,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let mut index = Self { checkpoints: vec![Checkpoint::default()] };
        index.extend(text, text.len());
        index
    }

    /// Adds checkpoints up to `end`, and returns the one for `end`.
    fn extend(&mut self, text: &str, end: usize) -> Checkpoint {
        let mut checkpoint = self.checkpoints[self.checkpoints.len() - 1];
        while checkpoint.bytes as usize + STRIDE < end {
            checkpoint = checkpoint.advanced(text, boundary_before(text, checkpoint.bytes as usize + STRIDE));
            self.checkpoints.push(checkpoint);
        }
        checkpoint.advanced(text, end)
    }

    /// Follows an edit that put `inserted` bytes in place of `removed`, giving `text`.
    pub fn edit(&mut self, text: &str, removed: Span, inserted: u32) {
        let later = self
            .checkpoints
            .split_off(self.checkpoints.partition_point(|checkpoint| checkpoint.bytes <= removed.end));
        self.checkpoints
            .truncate(self.checkpoints.partition_point(|checkpoint| checkpoint.bytes < removed.start).max(1));
        match later.first() {
            Some(&old) => {
                let new = self.extend(text, (old.bytes - removed.len() + inserted) as usize);
                self.checkpoints.extend(later.iter().map(|checkpoint| checkpoint.rebased(old, new)));
            }
            None => drop(self.extend(text, text.len())),
        }
    }

    fn last_checkpoint(&self, is_before: impl Fn(&Checkpoint) -> bool) -> Checkpoint {
        self.checkpoints[self.checkpoints.partition_point(is_before).saturating_sub(1)]
    }

    fn checkpoint_at(&self, text: &str, offset: u32) -> Checkpoint {
        let offset = boundary_before(text, offset as usize);
        self.last_checkpoint(|checkpoint| checkpoint.bytes as usize <= offset).advanced(text, offset)
    }

    pub fn line(&self, text: &str, offset: u32) -> u32 {
        self.checkpoint_at(text, offset).breaks + 1
    }

    pub fn position(&self, text: &str, offset: u32) -> Position {
        let here = self.checkpoint_at(text, offset);
        let recent = &text.as_bytes()[(here.bytes as usize).saturating_sub(STRIDE)..here.bytes as usize];
        let before = match memchr::memrchr(b'\n', recent).map(|at| &recent[at + 1..]) {
            Some(line) if line.is_ascii() && !line.contains(&b'\r') => line.len() as u32,
            _ => here.chars - self.checkpoint_at(text, self.line_start(text, here.breaks + 1)).chars,
        };
        Position { line: here.breaks + 1, column: before + 1 }
    }

    /// The offset at which `line` starts, or the end of the text if there is no such line.
    pub fn line_start(&self, text: &str, line: u32) -> u32 {
        if line <= 1 {
            return 0;
        }
        let checkpoint = self.last_checkpoint(|checkpoint| checkpoint.breaks < line - 1);
        let from = checkpoint.bytes as usize;
        memchr::memchr2_iter(b'\n', b'\r', &text.as_bytes()[from..])
            .filter(|at| ends_line(text.as_bytes(), from + at))
            .nth((line - 2 - checkpoint.breaks) as usize)
            .map_or(text.len(), |at| from + at + 1) as u32
    }

    pub fn utf16_offset(&self, text: &str, offset: u32) -> u32 {
        self.checkpoint_at(text, offset).utf16
    }

    pub fn byte_offset(&self, text: &str, utf16: u32) -> u32 {
        let checkpoint = self.last_checkpoint(|checkpoint| checkpoint.utf16 <= utf16);
        let mut units = checkpoint.utf16;
        let found = text[checkpoint.bytes as usize..].char_indices().find(|(_, character)| {
            units += character.len_utf16() as u32;
            units > utf16
        });
        found.map_or(text.len() as u32, |(at, _)| checkpoint.bytes + at as u32)
    }
}
