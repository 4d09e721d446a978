//! From a parsed instruction to its form.

use alloc::{boxed::Box, vec::Vec};

use hashbrown::HashMap;

use super::{
    Form, Group, Needs, Opcode, OperandSlot, Role, Rule, Slot, SpecialRegister,
    bind::{Binding, MOST_MODIFIERS, valid_bindings},
    condition::Facts,
    layout::{Layout, Part, flatten, layouts},
    modifier_id,
};
use crate::{
    Span,
    syntax::{
        Field, Kind, Node,
        ast::{Instruction, Operand, Reference},
    },
};

/// Past this many mnemonics a resolver starts again, so that no input grows it without bound.
const MOST_REMEMBERED: usize = 10_000;

/// The form of an instruction, if its opcode and modifiers name one. For many, use a [`Resolver`].
pub fn resolve(instruction: Instruction<'_>) -> Option<Resolved<'_>> {
    Resolver::default().resolve(instruction)
}

/// Resolves instructions, remembering the forms of each mnemonic. It can serve any document.
#[derive(Debug, Default)]
pub struct Resolver {
    forms: HashMap<Box<str>, Box<[Binding]>>,
}

impl Resolver {
    /// The forms that take the instruction's modifiers.
    pub(crate) fn bindings(&mut self, instruction: Instruction<'_>) -> &[Binding] {
        if self.forms.len() > MOST_REMEMBERED {
            self.forms.clear();
        }
        let mnemonic = &instruction.node().document().text()[mnemonic_span(instruction).range()];
        self.forms
            .entry_ref(mnemonic)
            .or_insert_with(|| valid_bindings(instruction.opcode(), &modifier_ids(instruction)).collect())
    }

    /// The form of an instruction, if its opcode and modifiers name one.
    ///
    /// Declarations play no part, so this works on a snippet, and does not mean that the operands are right.
    pub fn resolve<'a>(&mut self, instruction: Instruction<'a>) -> Option<Resolved<'a>> {
        let bindings = self.bindings(instruction);
        let mut parts = Vec::new();
        flatten(instruction, &mut parts);
        let fits =
            bindings.iter().flat_map(|binding| layouts(binding, &parts).map(move |layout| (binding, layout)));
        let best =
            fits.min_by_key(|(_, layout)| (layout.misfits(&parts), layout.unlikely_predicates(&parts)));
        let binding = *best.map(|(binding, _)| binding).or(bindings.first())?;
        Some(Resolved { instruction, binding, layout: best.map(|(_, layout)| layout), parts })
    }
}

impl Instruction<'_> {
    /// The opcode with its modifiers, as in `ld.global.f32`.
    pub(crate) fn mnemonic(self) -> alloc::string::String {
        core::iter::once(self.opcode()).chain(self.modifiers().take(MOST_MODIFIERS).map(Node::text)).collect()
    }
}

/// From the opcode to the last modifier.
pub(crate) fn mnemonic_span(instruction: Instruction<'_>) -> Span {
    let words = instruction.node().children().skip_while(|child| child.field() == Field::Guard);
    let mut words =
        words.take_while(|child| matches!(child.field(), Field::Opcode | Field::Modifier)).map(Node::span);
    let first = words.next().unwrap_or(Span::at(instruction.node().span().start));
    Span::new(first.start, words.last().unwrap_or(first).end)
}

pub(crate) fn modifier_ids(instruction: Instruction<'_>) -> Vec<u16> {
    instruction.modifiers().take(MOST_MODIFIERS + 1).map(|modifier| modifier_id(modifier.text())).collect()
}

/// An instruction with its form, which names its modifiers and operands.
#[derive(Clone, Debug)]
pub struct Resolved<'a> {
    instruction: Instruction<'a>,
    binding: Binding,
    /// `None` if the form takes no such number of operands.
    layout: Option<Layout>,
    parts: Vec<Part<'a>>,
}

/// A modifier of a [`Resolved`] instruction.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ResolvedModifier<'a> {
    /// Where it is written.
    pub node: Node<'a>,
    /// The slot that it fills.
    pub slot: &'static Slot,
    pub(crate) slot_index: u8,
}

/// An operand of a [`Resolved`] instruction, or one part of a pair or tuple.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ResolvedOperand<'a> {
    /// Where it is written.
    pub operand: Operand<'a>,
    /// The place that it fills.
    pub slot: &'static OperandSlot,
    /// What the instruction does with it.
    pub role: Role,
    #[cfg_attr(not(feature = "explain"), expect(dead_code, reason = "an index into the prose"))]
    pub(crate) slot_index: u8,
}

impl<'a> Resolved<'a> {
    /// The instruction as written.
    pub fn instruction(&self) -> Instruction<'a> {
        self.instruction
    }

    /// Which instruction it is.
    pub fn opcode(&self) -> Opcode {
        self.binding.form.opcode
    }

    /// Which of the instruction's forms it is.
    pub fn form(&self) -> &'static Form {
        self.binding.form
    }

    pub(crate) fn facts(&self) -> &Facts {
        self.layout.as_ref().map_or(&self.binding.facts, |layout| &layout.facts)
    }

    /// The modifiers, in the order written.
    pub fn modifiers(&self) -> impl Iterator<Item = ResolvedModifier<'a>> + use<'a> {
        let slots = self.form().slots;
        let modifiers = self.instruction.modifiers().zip(self.binding.slot_of);
        modifiers.map(move |(node, slot_index)| ResolvedModifier {
            node,
            slot: &slots[usize::from(slot_index)],
            slot_index,
        })
    }

    /// The modifier in the slot with this [name](Slot::name), with its dot.
    pub fn modifier(&self, slot: &str) -> Option<&'a str> {
        self.modifiers().find(|modifier| modifier.slot.name == slot).map(|modifier| modifier.node.text())
    }

    /// Whether it has this modifier, in any slot.
    #[cfg(feature = "sim")]
    pub(crate) fn has(&self, modifier: &str) -> bool {
        self.instruction.modifiers().any(|written| written.text() == modifier)
    }

    /// The operands in the order written. There are none if the form takes no such number of them.
    pub fn operands(&self) -> impl Iterator<Item = ResolvedOperand<'a>> {
        self.layout.iter().flat_map(Layout::operands).zip(&self.parts).map(|(index, part)| {
            let slot = &self.form().operands[index];
            ResolvedOperand {
                operand: Operand::new(part.node),
                slot,
                role: slot.variant(self.facts()).role,
                slot_index: index as u8,
            }
        })
    }

    /// The operand with this [name](OperandSlot::name).
    pub fn operand(&self, name: &str) -> Option<Operand<'a>> {
        self.operands().find(|operand| operand.slot.name == name).map(|operand| operand.operand)
    }

    fn modifiers_of(&self, is_wanted: fn(Group) -> bool) -> impl Iterator<Item = Node<'a>> {
        let is_wanted = move |modifier: &ResolvedModifier<'_>| {
            is_wanted(self.binding.facts.modifier(modifier.slot_index).group)
        };
        self.modifiers().filter(is_wanted).map(|modifier| modifier.node)
    }

    /// The modifiers that are types.
    pub fn types(&self) -> impl Iterator<Item = Node<'a>> {
        self.modifiers_of(|group| matches!(group, Group::Type(_)))
    }

    /// The modifiers that are state spaces.
    pub fn spaces(&self) -> impl Iterator<Item = Node<'a>> {
        self.modifiers_of(|group| group == Group::Space)
    }

    /// The names that it writes.
    pub fn writes(&self) -> Vec<Reference<'a>> {
        self.operands()
            .filter(|operand| operand.role != Role::Read)
            .flat_map(|operand| names_in(operand.operand.node()))
            .collect()
    }

    /// The names that it reads, its guard first. Labels and functions are not read.
    pub fn reads(&self) -> Vec<Reference<'a>> {
        let is_data = |operand: &ResolvedOperand<'_>| {
            !operand.slot.variant(self.facts()).shapes.iter().all(|shape| shape.is_code())
        };
        let operands = self.operands().filter(|operand| operand.role != Role::Write && is_data(operand));
        let guard = self.instruction.guard().and_then(|guard| guard.predicate());
        guard.into_iter().chain(operands.flat_map(|operand| names_in(operand.operand.node()))).collect()
    }

    /// The version and target that it needs, with these modifiers and special registers.
    pub fn needs(&self) -> Needs {
        let own =
            self.form().rules.iter().filter(|rule| rule.when.holds(self.facts())).filter_map(Rule::gate);
        let registers: Vec<_> =
            self.reads().iter().filter_map(|name| SpecialRegister::from_name(name.name())).collect();
        Needs::of(own.chain(registers.iter().flat_map(|register| register.entry.gates)))
    }
}

fn names_in(operand: Node<'_>) -> impl Iterator<Item = Reference<'_>> {
    let is_whole = |node: &Node<'_>| {
        node.field() != Field::Base || node.parent().is_none_or(|parent| parent.kind() != Kind::Component)
    };
    operand.descendants().filter(is_whole).filter_map(Reference::cast)
}
