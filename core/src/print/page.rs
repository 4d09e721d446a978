//! Lines of output, held back until the columns of their run are known.

use alloc::{string::String, vec::Vec};
use core::mem;

/// How wide a cell may always be. Past that it sets its column only if its neighbours are as wide.
const USUAL_GUARD: usize = 12;
const USUAL_HEAD: usize = 20;
const USUAL_CODE: usize = 60;
const TOLERANCE: usize = 8;

const BEFORE_COMMENT: usize = 2;

#[derive(Default)]
struct Line {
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

impl Line {
    fn has_code(&self) -> bool {
        !(self.guard.is_empty() && self.head.is_empty() && self.rest.is_empty())
    }

    fn is_empty(&self) -> bool {
        !self.has_code() && self.comment.is_empty()
    }
}

#[derive(Default)]
pub(super) struct Page {
    text: String,
    run: Vec<Line>,
    line: Line,
}

impl Page {
    /// Starts a line, unless the last one is still empty.
    pub fn start(&mut self, indent: usize) {
        let line = mem::replace(&mut self.line, Line { indent, ..Line::default() });
        if line.is_empty() {
            return;
        }
        let is_alone = line.is_alone;
        if is_alone {
            self.end_run();
        }
        self.run.push(line);
        if is_alone {
            self.end_run();
        }
    }

    pub fn blank_line(&mut self) {
        self.start(0);
        self.end_run();
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    /// Keeps this line out of the columns of the lines above and below, and those from each other's.
    pub fn stand_alone(&mut self) {
        self.line.is_alone = true;
    }

    pub fn has_code(&self) -> bool {
        self.line.has_code()
    }

    pub fn column(&self) -> usize {
        self.line.indent + self.line.head.len() + self.line.rest.len()
    }

    pub fn word(&mut self, text: &str, mut is_apart: bool) {
        if !self.line.comment.is_empty() {
            let comment = mem::take(&mut self.line.comment);
            self.word(&comment, true);
            (self.line.is_interrupted, is_apart) = (true, true);
        }
        if is_apart && !self.line.rest.is_empty() {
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

    /// Makes a guard of the words on this line.
    pub fn end_guard(&mut self) {
        if self.takes_columns() && self.line.guard.is_empty() {
            self.line.guard = mem::take(&mut self.line.rest);
        }
    }

    /// Makes a head of the words on this line.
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

    /// Writes out the finished lines.
    pub fn end_run(&mut self) {
        let guards = column(self.run.iter().map(|line| line.guard.len()), USUAL_GUARD);
        // Guards too wide for the indentation move everything but the labels.
        if let Some(indent) = self.run.iter().find(|line| !line.guard.is_empty()).map(|line| line.indent) {
            let moved = self.run.iter_mut().filter(|line| guards > 0 && line.indent >= indent);
            moved.for_each(|line| line.indent += (guards + 1).saturating_sub(indent));
        }
        let heads = column(self.run.iter().map(|line| line.head.len()), USUAL_HEAD);
        let code: Vec<_> = self.run.iter().map(|line| lay_out(line, heads)).collect();
        let width = |code: &str| code.rsplit('\n').next().unwrap_or_default().chars().count();
        let commented =
            self.run.iter().zip(&code).filter(|(line, _)| line.has_code() && !line.comment.is_empty());
        let comments = column(commented.map(|(_, code)| width(code)), USUAL_CODE);
        for (line, code) in self.run.drain(..).zip(code) {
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
        self.end_run();
        self.text
    }
}

/// A line up to its comment. A guard hangs in the indentation, as in a listing of SASS.
fn lay_out(line: &Line, heads: usize) -> String {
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
fn column(cells: impl Iterator<Item = usize>, usual: usize) -> usize {
    let mut widths: Vec<_> = cells.filter(|&width| width > 0).collect();
    let Some(last) = widths.len().checked_sub(1) else { return 0 };
    let limit = usual.max(*widths.select_nth_unstable(last / 2).1 + TOLERANCE);
    // Without a bound, a few huge cells could have every other line padded to their width.
    widths.into_iter().filter(|&width| width <= limit.min(3 * usual)).max().unwrap_or(0)
}

fn pad(text: &mut String, spaces: usize) {
    text.extend(core::iter::repeat_n(' ', spaces));
}
