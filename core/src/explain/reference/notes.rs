//! Examples and links from the `.isa` files. They are a separate table, so a program that does not use them
//! does not link them.

use crate::isa::{Entry, Opcode};

include!(concat!(env!("OUT_DIR"), "/notes.rs"));

/// The examples, links and search terms of an instruction, directive, type, state space, special register or
/// target.
#[derive(Debug)]
#[non_exhaustive]
pub struct Notes {
    /// Examples of its use. Every instruction has at least one.
    pub examples: &'static [Example],
    /// The anchors of its sections in NVIDIA's manual.
    pub manual: &'static [&'static str],
    /// Related instructions. A relation is listed on one of its two sides.
    pub see: &'static [Opcode],
    /// Other names to find it by, such as its name in CUDA.
    pub words: &'static [&'static str],
}

/// A short piece of PTX that shows a use.
#[derive(Debug)]
#[non_exhaustive]
pub struct Example {
    /// What it does.
    pub caption: &'static str,
    /// Whole functions, or statements that leave their registers undeclared. There is no header.
    pub code: &'static str,
}

impl Opcode {
    /// Its examples and links.
    pub fn notes(self) -> &'static Notes {
        &OPCODE_NOTES[self as usize]
    }
}

impl Entry {
    /// Its examples and links.
    pub fn notes(&self) -> &'static Notes {
        &ENTRY_NOTES[usize::from(self.prose)]
    }
}
