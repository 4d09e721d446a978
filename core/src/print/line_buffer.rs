//! The output. Consecutive lines form a group, which is buffered until its column widths are known.

use alloc::{string::String, vec::Vec};
use core::mem;

/// A cell up to this wide always sets its column's width. A wider one does so only if most of the group is
/// nearly as wide.
const GUARD_WIDTH: usize = 12;
const HEAD_WIDTH: usize = 20;
const CODE_WIDTH: usize = 60;
const TOLERANCE: usize = 8;

const BEFORE_COMMENT: usize = 2;

#[derive(Default)]
struct OutputLine {
    indent: usize,
    guard: String,
    /// A mnemonic, or a declaration up to its first name. Empty if the line has no columns.
    head: String,
    rest: String,
    comment: String,
    /// Whether a comment came between its words, which then stay out of the columns.
    is_interrupted: bool,
    is_alone: bool,
}

impl OutputLine {
    fn has_code(&self) -> bool {
        !(self.guard.is_empty() && self.head.is_empty() && self.rest.is_empty())
    }

    fn is_empty(&self) -> bool {
        !self.has_code() && self.comment.is_empty()
    }
}

#[derive(Default)]
pub(super) struct LineBuffer {
    text: String,
    group: Vec<OutputLine>,
    line: OutputLine,
}

impl LineBuffer {
    /// Starts a line, unless the last one is still empty.
    pub fn start(&mut self, indent: usize) {
        let line = mem::replace(&mut self.line, OutputLine { indent, ..OutputLine::default() });
        if line.is_empty() {
            return;
        }
        let is_alone = line.is_alone;
        if is_alone {
            self.flush_group();
        }
        self.group.push(line);
        if is_alone {
            self.flush_group();
        }
    }

    pub fn blank_line(&mut self) {
        self.start(0);
        self.flush_group();
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    /// Makes this line a group of its own.
    pub fn stand_alone(&mut self) {
        self.line.is_alone = true;
    }

    pub fn has_code(&self) -> bool {
        self.line.has_code()
    }

    pub fn column(&self) -> usize {
        self.line.indent + self.line.head.len() + self.line.rest.len()
    }

    pub fn word(&mut self, text: &str, mut has_space_before: bool) {
        if !self.line.comment.is_empty() {
            let comment = mem::take(&mut self.line.comment);
            self.word(&comment, true);
            (self.line.is_interrupted, has_space_before) = (true, true);
        }
        if has_space_before && !self.line.rest.is_empty() {
            self.line.rest.push(' ');
        }
        self.line.rest.push_str(text);
    }

    pub fn comment(&mut self, text: &str) {
        if !self.line.comment.is_empty() {
            self.line.comment.push(' ');
        }
        self.line.comment.push_str(text);
    }

    /// Moves the words so far on this line to the guard column.
    pub fn end_guard(&mut self) {
        if self.takes_columns() && self.line.guard.is_empty() {
            self.line.guard = mem::take(&mut self.line.rest);
        }
    }

    /// Moves the words so far on this line to the mnemonic column.
    pub fn end_head(&mut self) {
        if self.takes_columns() {
            self.line.head = mem::take(&mut self.line.rest);
        }
    }

    fn takes_columns(&self) -> bool {
        !self.line.is_interrupted && self.line.comment.is_empty() && self.line.head.is_empty()
    }

    /// Keeps the rest of this line out of the columns.
    pub fn interrupt(&mut self) {
        self.line.is_interrupted = true;
    }

    /// Aligns and writes the finished lines, which ends the group.
    pub fn flush_group(&mut self) {
        let guards = column(self.group.iter().map(|line| line.guard.len()), GUARD_WIDTH);
        // Guards too wide for the indentation move everything but the labels.
        if let Some(indent) = self.group.iter().find(|line| !line.guard.is_empty()).map(|line| line.indent) {
            let moved = self.group.iter_mut().filter(|line| guards > 0 && line.indent >= indent);
            moved.for_each(|line| line.indent += (guards + 1).saturating_sub(indent));
        }
        let heads = column(self.group.iter().map(|line| line.head.len()), HEAD_WIDTH);
        let code: Vec<_> = self.group.iter().map(|line| lay_out(line, heads)).collect();
        let width = |code: &str| code.rsplit('\n').next().unwrap_or_default().chars().count();
        let commented =
            self.group.iter().zip(&code).filter(|(line, _)| line.has_code() && !line.comment.is_empty());
        let comments = column(commented.map(|(_, code)| width(code)), CODE_WIDTH);
        for (line, code) in self.group.drain(..).zip(code) {
            self.text.push_str(&code);
            if line.has_code() && !line.comment.is_empty() {
                pad(&mut self.text, comments.saturating_sub(width(&code)) + BEFORE_COMMENT);
            }
            self.text.push_str(&line.comment);
            // A comment that is never closed has its own last line break.
            if !self.text.ends_with('\n') {
                self.text.push('\n');
            }
        }
    }

    pub fn finish(mut self) -> String {
        self.start(0);
        self.flush_group();
        self.text
    }
}

/// A line up to its comment. A guard hangs in the indentation, as in a listing of SASS.
fn lay_out(line: &OutputLine, heads: usize) -> String {
    let mut text = String::new();
    if line.guard.is_empty() {
        pad(&mut text, line.indent);
    } else {
        pad(&mut text, line.indent.saturating_sub(line.guard.len() + 1));
        text.extend([&line.guard, " "]);
    }
    if !line.head.is_empty() {
        text.push_str(&line.head);
        pad(&mut text, heads.saturating_sub(line.head.len()) + 1);
    }
    text + &line.rest
}

/// The width of a column: that of its widest cell, leaving out any much wider than most.
fn column(cells: impl Iterator<Item = usize>, allowed: usize) -> usize {
    let mut widths: Vec<_> = cells.filter(|&width| width > 0).collect();
    let Some(last) = widths.len().checked_sub(1) else { return 0 };
    let limit = allowed.max(*widths.select_nth_unstable(last / 2).1 + TOLERANCE);
    // Without a bound, a few huge cells could have every other line padded to their width.
    widths.into_iter().filter(|&width| width <= limit.min(3 * allowed)).max().unwrap_or(0)
}

fn pad(text: &mut String, spaces: usize) {
    text.extend(core::iter::repeat_n(' ', spaces));
}
