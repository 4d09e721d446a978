//! The forms of instructions.

use super::{
    FORMS, FORMS_OF_OPCODE, MODIFIERS, Opcode, OperandName, OperandSlot, SlotName,
    condition::Condition,
    gate::{Gate, Needs},
    implicit::Implicit,
};

named_enum! {
    /// The kind of work that an instruction does.
    pub enum Class {
        /// Integer arithmetic.
        Integer = "integer",
        /// Floating-point arithmetic.
        Float = "float",
        /// Comparison and selection.
        Compare = "compare",
        /// Bit operations and shifts.
        Logic = "logic",
        /// Copies between registers.
        Move = "move",
        /// Conversion between types, or between kinds of address.
        Convert = "convert",
        /// Loads, stores and cache control.
        Memory = "memory",
        /// Atomic updates and reductions in memory.
        Atomic = "atomic",
        /// Asynchronous copies.
        Copy = "copy",
        /// Textures and surfaces.
        Texture = "texture",
        /// Branches, calls and exits.
        Control = "control",
        /// Barriers and fences.
        Sync = "sync",
        /// Exchanges between the lanes of a warp.
        Warp = "warp",
        /// Tensor cores.
        Tensor = "tensor",
        /// Video arithmetic on parts of a register.
        Video = "video",
        /// The stack, debugging and the rest.
        System = "system",
    }
}

named_enum! {
    /// What an instruction does besides reading and writing its operands.
    pub enum Effect {
        /// It reads memory.
        Load = "load",
        /// It writes memory.
        Store = "store",
        /// It jumps within the function.
        Branch = "branch",
        /// It calls a function.
        Call = "call",
        /// It leaves the function, or ends the thread.
        Exit = "exit",
        /// It waits for other threads.
        Barrier = "barrier",
        /// It orders memory accesses.
        Fence = "fence",
        /// Several threads must run it together.
        Collective = "collective",
        /// Its work goes on after it.
        Async = "async",
    }
}

impl Opcode {
    /// The ways in which it can be written.
    pub fn forms(self) -> &'static [Form] {
        let range = &FORMS_OF_OPCODE[self as usize];
        &FORMS[range.start.into()..range.end.into()]
    }

    /// The `cp` of `cp.async.wait_all`.
    pub(crate) fn first_word(self) -> &'static str {
        self.name().split('.').next().unwrap_or_default()
    }

    /// The instructions whose names start with this whole word.
    pub(crate) fn starting_with(word: &str) -> &'static [Self] {
        let from = &Self::ALL[Self::ALL.partition_point(|opcode| opcode.first_word() < word)..];
        &from[..from.partition_point(|opcode| opcode.first_word() == word)]
    }
}

/// One way to write an instruction: its modifier slots and its operands.
#[derive(Debug)]
pub struct Form {
    pub(crate) opcode: Opcode,
    pub(crate) index: u16,
    pub(crate) syntax: &'static str,
    pub(crate) class: Class,
    pub(crate) effects: u16,
    pub(crate) implicit: &'static Implicit,
    /// How many of the slots belong to the name, and so have fixed places.
    pub(crate) head: u8,
    pub(crate) slots: &'static [Slot],
    pub(crate) operands: &'static [OperandSlot],
    pub(crate) rules: &'static [Rule],
}

impl Form {
    /// The instruction.
    pub fn opcode(&self) -> Opcode {
        self.opcode
    }

    /// The form on one line, with optional parts in braces: `add{.sat}.type d, a, b`.
    pub fn syntax(&self) -> &'static str {
        self.syntax
    }

    /// The kind of work that it does.
    pub fn class(&self) -> Class {
        self.class
    }

    /// Whether it has this effect.
    pub fn has_effect(&self, effect: Effect) -> bool {
        self.effects & 1 << effect as u16 != 0
    }

    /// Whether it multiplies two matrices: `mma`, `wgmma` and the like, but not their loads, fences, commits or waits.
    pub fn is_matrix_product(&self) -> bool {
        // Of the tensor instructions only a product has a second factor, itself or by a descriptor.
        self.class == Class::Tensor
            && self.operands.iter().any(|operand| matches!(operand.id, OperandName::B | OperandName::BDesc))
    }

    /// The places for dotted words after the first word, those of the name included.
    pub fn slots(&self) -> &'static [Slot] {
        self.slots
    }

    /// The operands, with the parts of a pair or tuple listed one by one.
    pub fn operands(&self) -> &'static [OperandSlot] {
        self.operands
    }

    /// What every use of it needs. Some modifiers need more: see [`Resolved::needs`](super::Resolved::needs).
    pub fn needs(&self) -> Needs {
        Needs::of(
            self.rules.iter().filter(|rule| matches!(rule.when, Condition::All([]))).filter_map(Rule::gate),
        )
    }
}

/// A place for one modifier out of a set.
#[derive(Debug)]
pub struct Slot {
    pub(crate) name: &'static str,
    pub(crate) id: Option<SlotName>,
    pub(crate) values: &'static [u16],
    pub(crate) is_optional: bool,
}

impl Slot {
    /// Its name, without a dot: `type`, `rnd`, or `sat` for the slot that only takes `.sat`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its name as an enum. `None` for a slot that only takes the modifier that it is named as.
    pub fn id(&self) -> Option<SlotName> {
        self.id
    }

    /// The modifiers that it takes, with their dots.
    pub fn modifiers(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.values.iter().map(|&id| MODIFIERS[usize::from(id)].name)
    }

    /// Whether it may stay empty.
    pub fn is_optional(&self) -> bool {
        self.is_optional
    }
}

/// A `require`, `since`, `until` or `warn` line, and the condition under which it applies.
#[derive(Debug)]
pub(crate) struct Rule {
    pub when: &'static Condition,
    /// If not, it can be judged from the modifiers alone.
    pub is_about_operands: bool,
    pub then: Consequence,
}

#[derive(Debug)]
pub(crate) enum Consequence {
    /// What must hold too, and perhaps why.
    Require(&'static Condition, Option<&'static str>),
    Gate(Gate),
    /// `ptxas` takes it, although the manual does not.
    Warn(&'static str),
}

impl Rule {
    pub fn gate(&self) -> Option<&Gate> {
        if let Consequence::Gate(gate) = &self.then { Some(gate) } else { None }
    }
}
