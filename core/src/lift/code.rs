//! The result: lines of C++, each tied to its instructions.

use alloc::{string::String, vec::Vec};
use core::fmt;

use super::colours::{Piece, pieces};
use crate::{paced::sort, syntax::NodeId, task::Pace};

/// CUDA C++ for a function or a module. `Display` writes it as a file.
///
/// What the functions need comes first: helpers, prototypes and the module's variables.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    lines: Vec<Line>,
    first_function: usize,
    /// Each instruction with a line that stands for it, in ascending order.
    links: Vec<(NodeId, usize)>,
}

/// One line of [`Code`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    pub(super) indentation: usize,
    pub(super) text: String,
    pub(super) instructions: Vec<NodeId>,
}

impl Code {
    pub(super) async fn new(lines: Vec<Line>, first_function: usize, pace: &Pace) -> Self {
        let mut links = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            links.extend(line.instructions.iter().map(|&instruction| (instruction, index)));
            pace.spend(1).await;
        }
        sort(&mut links, pace).await;
        Self { lines, first_function, links }
    }

    /// Every line.
    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    /// The index of the line on which the first function starts, after all that it needs.
    pub fn first_function(&self) -> usize {
        self.first_function
    }

    /// The indices of the lines that stand for an instruction, in ascending order.
    ///
    /// An instruction whose result nothing needs has none. One that is folded into several statements has several.
    pub fn lines_of(&self, instruction: NodeId) -> impl Iterator<Item = usize> {
        let rest = &self.links[self.links.partition_point(|link| link.0 < instruction)..];
        rest.iter().take_while(move |link| link.0 == instruction).map(|link| link.1)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = self.lines.iter();
        lines.try_for_each(|line| writeln!(formatter, "{:1$}{2}", "", 4 * line.indentation, line.text))
    }
}

impl Line {
    pub(super) fn new(indentation: usize, text: impl Into<String>) -> Self {
        Self { indentation, text: text.into(), instructions: Vec::new() }
    }

    /// How many levels it is indented. A file has four spaces for each.
    pub fn indentation(&self) -> usize {
        self.indentation
    }

    /// The text, without its indentation. It is printable ASCII.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text in pieces, for colouring.
    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        pieces(&self.text)
    }

    /// The instructions that it stands for, with those folded into it, in text order.
    pub fn instructions(&self) -> &[NodeId] {
        &self.instructions
    }
}
