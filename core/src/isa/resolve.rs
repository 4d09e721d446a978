//! From a parsed instruction to its form.

use alloc::{boxed::Box, vec::Vec};

use hashbrown::HashMap;

use super::{
    Form, Group, Modifier, Needs, Opcode, OperandName, OperandSlot, Role, Rule, Slot, SlotName,
    SpecialRegister, Type,
    bind::{Binding, MOST_MODIFIERS, valid_bindings},
    condition::SlotValues,
    modifier_id,
    operand::Shape,
    operand_match::{OperandMatch, OperandPart, flatten, operand_matches},
    typed::{FromModifier, FromOperand, StateSpace},
};
use crate::{
    Span,
    syntax::{
        Field, Kind, Node,
        ast::{Instruction, Operand, Reference},
    },
};

/// Past this many mnemonics a resolver clears its cache, so that no input grows it without bound.
const MOST_CACHED: usize = 10_000;

/// Few instructions have more operands.
const USUAL_PARTS: usize = 4;

/// The form of an instruction, if its opcode and modifiers name one. For many, use a [`Resolver`].
pub fn resolve(instruction: Instruction<'_>) -> Option<Resolved<'_>> {
    Resolver::default().resolve(instruction)
}

/// Into what an address points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Addressing {
    /// The one that the instruction names, or the only one that it can reach.
    Space(StateSpace),
    Generic,
    TensorMemory,
}

/// Resolves instructions, caching the forms of each mnemonic. It can serve any document.
#[derive(Debug, Default)]
pub struct Resolver {
    forms: HashMap<Box<str>, Box<[Binding]>>,
}

impl Resolver {
    /// The forms that take the instruction's modifiers.
    pub(crate) fn bindings(&mut self, instruction: Instruction<'_>) -> &[Binding] {
        if self.forms.len() > MOST_CACHED {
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
        let mut parts = Vec::with_capacity(USUAL_PARTS);
        flatten(instruction, &mut parts);
        let fits = bindings
            .iter()
            .flat_map(|binding| operand_matches(binding, &parts).map(move |matched| (binding, matched)));
        // Mostly there is just one, which needs no score.
        let score = |matched: &OperandMatch| (matched.misfits(&parts), matched.unlikely_predicates(&parts));
        let best = fits.min_by(|(_, a), (_, b)| score(a).cmp(&score(b)));
        let (binding, matched) =
            (*best.map(|(binding, _)| binding).or(bindings.first())?, best.map(|it| it.1));
        let operands_fit = matched.is_some_and(|matched| matched.wrong_shapes(&parts) == 0);
        Some(Resolved { instruction, binding, matched, parts, operands_fit })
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
    matched: Option<OperandMatch>,
    parts: Vec<OperandPart<'a>>,
    operands_fit: bool,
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

    pub(crate) fn facts(&self) -> &SlotValues {
        self.matched.as_ref().map_or(&self.binding.facts, |matched| &matched.facts)
    }

    /// Whether its form takes this many operands, of these shapes.
    pub(crate) fn operands_fit(&self) -> bool {
        self.operands_fit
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
    ///
    /// This is for a name that is known only at run time. Otherwise use [`modifier_in`](Self::modifier_in).
    pub fn modifier(&self, slot: &str) -> Option<&'a str> {
        self.modifiers().find(|modifier| modifier.slot.name == slot).map(|modifier| modifier.node.text())
    }

    /// Whether it has this modifier, in any slot.
    pub fn has(&self, modifier: Modifier) -> bool {
        self.binding.facts.modifiers.contains(&(modifier as u16))
    }

    /// The modifier in a slot. `None` if the slot is empty, or the form has no such slot.
    pub fn modifier_in(&self, slot: SlotName) -> Option<Modifier> {
        let mut slots = self.form().slots.iter().zip(&self.binding.facts.modifiers);
        Modifier::from_id(*slots.find(|(own, _)| own.id == Some(slot))?.1)
    }

    /// The modifier in a slot, read as a type, a number or one of the enums in [`typed`](super::typed).
    pub fn modifier_as<T: FromModifier>(&self, slot: SlotName) -> Option<T> {
        self.modifier_in(slot).and_then(T::from_modifier)
    }

    /// The first of its modifiers, in the order of the form, that can be read as a `T`.
    pub(crate) fn first<T: FromModifier>(&self) -> Option<T> {
        self.binding.facts.modifiers.iter().find_map(|&id| T::from_modifier(Modifier::from_id(id)?))
    }

    /// Its first type, which is that of the result if it has several.
    pub fn first_type(&self) -> Option<&'static Type> {
        self.first()
    }

    /// Its first state space, which is that of the destination if it has several.
    pub fn first_space(&self) -> Option<StateSpace> {
        self.first()
    }

    /// The operands in the order written. There are none if the form takes no such number of them.
    pub fn operands(&self) -> impl Iterator<Item = ResolvedOperand<'a>> {
        self.matched.iter().flat_map(OperandMatch::operands).zip(&self.parts).map(|(index, part)| {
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
    ///
    /// This is for a name that is known only at run time. Otherwise use [`operand_in`](Self::operand_in).
    pub fn operand(&self, name: &str) -> Option<Operand<'a>> {
        self.operands().find(|operand| operand.slot.name == name).map(|operand| operand.operand)
    }

    /// The operand in a slot. `None` if it is left out, or the form has no such slot.
    pub fn operand_in(&self, slot: OperandName) -> Option<Operand<'a>> {
        self.operands().find(|operand| operand.slot.id == slot).map(|operand| operand.operand)
    }

    /// The operand in a slot, if it is there and has the shape of a `T`.
    pub fn operand_as<T: FromOperand<'a>>(&self, slot: OperandName) -> Option<T> {
        self.operand_in(slot).and_then(T::from_operand)
    }

    /// The type as which it reads or writes an operand, or each element of a vector.
    ///
    /// `None` for an operand that the form lacks or that has no one type, such as an address or a label.
    pub fn operand_type(&self, slot: OperandName) -> Option<&'static Type> {
        let definition = self.form().operands.iter().find(|own| own.id == slot)?.variant(self.facts());
        definition.shapes.iter().find_map(|shape| shape.value_type(self.facts()))
    }

    /// Into what an operand points, if it is an address.
    pub(crate) fn addressing(&self, operand: &ResolvedOperand<'_>) -> Option<Addressing> {
        let spaces = operand.slot.variant(self.facts()).shapes.iter().find_map(|shape| match shape {
            Shape::Address(spaces, _) => Some(spaces),
            _ => None,
        })?;
        let named = spaces.slot.and_then(|slot| Modifier::from_id(self.facts().modifiers[usize::from(slot)]));
        let only = || if let [only] = spaces.otherwise { Modifier::from_name(only) } else { None };
        Some(match named.or_else(only).and_then(StateSpace::from_modifier) {
            Some(space) => Addressing::Space(space),
            None if spaces.slot.is_none() && spaces.otherwise.is_empty() => Addressing::TensorMemory,
            None => Addressing::Generic,
        })
    }

    /// The label of a `bra`, or the list of labels of a `brx.idx`.
    pub(crate) fn branch_target(&self) -> Option<Reference<'a>> {
        self.operand_as(OperandName::Tgt).or_else(|| self.operand_as(OperandName::Tlist))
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
