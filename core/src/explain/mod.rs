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
mod completion;
mod form;
mod instruction;
mod template;
mod topic;

use self::template::{ENTRY_PROSE, OPCODE_PROSE};
pub use self::{
    answer::{Answer, answer},
    completion::{Completion, Completions, complete},
    instruction::{Explanation, ModifierMeaning, OperandMeaning, instruction},
    topic::{Topic, topic, word},
};
use crate::isa::{Entry, Opcode};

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

impl Entry {
    /// What it is, in a sentence or two.
    pub fn about(&self) -> &'static str {
        ENTRY_PROSE[usize::from(self.prose)]
    }
}
