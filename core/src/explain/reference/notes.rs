//! The lines of the description that only a reference reads. A program that never asks does not link them.

use crate::isa::{Entry, Opcode};

include!(concat!(env!("OUT_DIR"), "/notes.rs"));

/// Where to go from an instruction or another word of PTX.
#[derive(Debug)]
#[non_exhaustive]
pub struct Notes {
    /// Uses of it. Every instruction has one at least.
    pub examples: &'static [Example],
    /// The anchors of its sections in NVIDIA's manual.
    pub manual: &'static [&'static str],
    /// Related instructions. A relation is listed on one of its two sides.
    pub see: &'static [Opcode],
    /// What else people call it, such as its name in CUDA.
    pub words: &'static [&'static str],
}

/// A little PTX, as `docs/isa.md` describes it.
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
    #[doc(hidden)]
    pub fn notes(self) -> &'static Notes {
        &OPCODE_NOTES[self as usize]
    }
}

impl Entry {
    /// Its examples and links.
    #[doc(hidden)]
    pub fn notes(&self) -> &'static Notes {
        &ENTRY_NOTES[usize::from(self.prose)]
    }
}
