//! Plain words for instructions, and for the rest of PTX. Needs the feature `explain`.
//!
//! Text has code in `backticks`.
//!
//! ```
//! use ptxplore_core::{Document, explain, isa};
//!
//! let document = Document::parse("mad.lo.s32 %r1, %r3, %r4, %r5;");
//! let resolved = isa::resolve(document.instructions().next().unwrap()).unwrap();
//! let explanation = explain::instruction(&resolved);
//! assert_eq!(explanation.formula.unwrap(), "%r1 = low 32 bits of (%r3 × %r4) + %r5");
//! ```

mod answer;
mod card;
mod completion;
mod excerpt;
mod form;
mod instruction;
mod operand;
mod outline;
pub mod reference;
mod template;
mod topic;

use self::template::{ENTRY_PROSE, OPCODE_PROSE};
pub use self::{
    answer::{Answer, answer},
    card::{Card, card},
    completion::{Completion, Completions, complete},
    excerpt::Excerpt,
    instruction::{Explanation, ModifierMeaning, OperandMeaning, instruction},
    outline::{Declared, NameKind, outline},
    topic::{Topic, topic, word},
};
use crate::isa::{Class, Effect, Entry, Opcode};

impl Opcode {
    /// What it does, in a few words.
    pub fn title(self) -> &'static str {
        OPCODE_PROSE[self as usize].0
    }

    /// What it does and what it is for, in a few sentences.
    pub fn about(self) -> &'static str {
        OPCODE_PROSE[self as usize].1
    }
}

impl Class {
    /// A heading for its instructions.
    pub fn title(self) -> &'static str {
        match self {
            Self::Integer => "Integer arithmetic",
            Self::Float => "Floating point",
            Self::Compare => "Comparison and selection",
            Self::Logic => "Bits and shifts",
            Self::Move => "Moves",
            Self::Convert => "Conversions",
            Self::Memory => "Loads, stores and caches",
            Self::Atomic => "Atomics and reductions",
            Self::Copy => "Asynchronous copies",
            Self::Texture => "Textures and surfaces",
            Self::Control => "Control flow",
            Self::Sync => "Barriers and fences",
            Self::Warp => "Within a warp",
            Self::Tensor => "Tensor cores",
            Self::Video => "Video arithmetic",
            Self::System => "Stack and system",
        }
    }
}

impl Effect {
    /// What an instruction with it does, starting with a verb.
    pub fn title(self) -> &'static str {
        match self {
            Self::Load => "reads memory",
            Self::Store => "writes memory",
            Self::Branch => "jumps",
            Self::Call => "calls a function",
            Self::Exit => "leaves the function",
            Self::Barrier => "waits for other threads",
            Self::Fence => "orders memory accesses",
            Self::Collective => "is run by several threads together",
            Self::Async => "goes on in the background",
        }
    }
}

impl Entry {
    /// What it is, in a sentence or two.
    pub fn about(&self) -> &'static str {
        ENTRY_PROSE[usize::from(self.prose)]
    }
}
