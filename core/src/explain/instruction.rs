//! The explanation of one instruction.

use alloc::{format, string::String, vec::Vec};

use super::{
    operand::operand_words,
    template::{Decode, FormProse, Subject, TextStyle},
};
use crate::{
    Span,
    isa::{
        Class, Needs, Opcode, Resolved, Role, SpecialRegister,
        condition::{MOST_PARTS, OperandFlags, SlotValues},
    },
    model::{Meaning, Names, split_number},
    syntax::{
        Constant, Field,
        ast::{Operand, Reference},
    },
};

/// What one instruction does, with its own modifiers and operands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Explanation {
    /// Which instruction it is.
    pub opcode: Opcode,
    /// The kind of work that it does.
    pub class: Class,
    /// One sentence.
    pub summary: String,
    /// The same as a formula, where one helps.
    pub formula: Option<String>,
    /// The modifiers, in the order written.
    pub modifiers: Vec<ModifierMeaning>,
    /// The operands in the order written, with the parts of a pair or tuple one by one.
    pub operands: Vec<OperandMeaning>,
    /// The lowest version and target that have it.
    pub needs: Needs,
}

/// A modifier of an [`Explanation`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ModifierMeaning {
    /// As written.
    pub text: String,
    /// Where it is written.
    pub span: Span,
    /// The name of the slot that it fills.
    pub slot: &'static str,
    /// What it means in this instruction.
    pub meaning: String,
}

/// An operand of an [`Explanation`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct OperandMeaning {
    /// As written.
    pub text: String,
    /// Where it is written.
    pub span: Span,
    /// Its name in the form.
    pub name: &'static str,
    /// Whether it is read or written.
    pub role: Role,
    /// What it is for.
    pub meaning: String,
}

/// Explains an instruction.
pub fn instruction(resolved: &Resolved<'_>) -> Explanation {
    from_prose(resolved, resolved.form().prose(), Some(|subject, index, style| subject.decoded(index, style)))
}

pub(super) fn from_prose(
    resolved: &Resolved<'_>,
    prose: &'static FormProse,
    decode: Option<Decode>,
) -> Explanation {
    let mut facts = facts_with_names(resolved);
    let constants = constants(resolved, &mut facts);
    let subject = Subject {
        form: resolved.form(),
        prose,
        facts: &facts,
        resolved: Some(resolved),
        constants: &constants,
        decode,
    };
    let sentence = |text| subject.render(text, TextStyle::Sentence);
    let modifiers = resolved.modifiers().map(|modifier| ModifierMeaning {
        text: modifier.node.text().into(),
        span: modifier.node.span(),
        slot: modifier.slot.name(),
        meaning: subject
            .modifier_prose(modifier.slot_index)
            .map(|prose| sentence(prose.meaning))
            .unwrap_or_default(),
    });
    let operands = resolved.operands().map(|operand| OperandMeaning {
        text: operand.operand.node().text().into(),
        span: operand.operand.node().span(),
        name: operand.slot.name(),
        role: operand.role,
        meaning: sentence(prose.operands[usize::from(operand.slot_index)]),
    });
    let (mut summary, mut formula) =
        (sentence(prose.says), subject.render(prose.formula, TextStyle::Formula));
    if let Some(guard) = resolved.instruction().guard()
        && let Some(predicate) = guard.predicate()
    {
        let name = operand_words(Operand::Reference(predicate), TextStyle::Formula);
        let (truth, sign) = if guard.is_negated() { ("false", "!") } else { ("true", "") };
        if let Some(first_letter) = summary.get_mut(..1) {
            first_letter.make_ascii_lowercase();
        }
        summary = format!("If `{name}` is {truth}, {summary}");
        if formula.contains("; ") {
            formula = format!("{{ {formula} }}");
        }
        if !formula.is_empty() {
            formula = format!("if ({sign}{name}) {formula}");
        }
    }
    Explanation {
        opcode: resolved.opcode(),
        class: resolved.form().class(),
        summary,
        formula: Some(formula).filter(|formula| !formula.is_empty()),
        modifiers: modifiers.collect(),
        operands: operands.collect(),
        needs: resolved.needs(),
    }
}

/// The instruction's facts, with which operands name a special register, which a variable or function,
/// and which have a selector under a `-`.
fn facts_with_names(resolved: &Resolved<'_>) -> SlotValues {
    let mut facts = *resolved.facts();
    for operand in resolved.operands() {
        let node = operand.operand.node();
        if let Operand::Negate(negated) = operand.operand
            && negated.operand().is_some_and(|register| register.selector().is_some())
        {
            facts.operands[usize::from(operand.slot_index)].0 |= OperandFlags::SELECTED.0;
        }
        let Some(name) = Reference::cast(node)
            .or_else(|| Reference::cast(node.child(Field::Base)?))
            .map(Reference::name_node)
        else {
            continue;
        };
        let (meaning, name) = (Names::of(name).meaning(name), name.text());
        facts.operands[usize::from(operand.slot_index)].0 |= match meaning {
            Some(Meaning::Variable(_) | Meaning::Function) => OperandFlags::NAME.0,
            None if SpecialRegister::from_name(name).is_some() => OperandFlags::SPECIAL.0,
            // In a snippet only the spelling tells.
            None if !name.starts_with('%') && !looks_numbered(name) => OperandFlags::NAME.0,
            _ => 0,
        };
    }
    facts
}

/// The bits of each operand that is a constant with a value, which `facts` then has as known.
fn constants(resolved: &Resolved<'_>, facts: &mut SlotValues) -> [u64; MOST_PARTS] {
    let mut constants = [0; MOST_PARTS];
    for operand in resolved.operands() {
        if let Operand::Constant(constant) = operand.operand
            && let Some(bits) = constant.value().and_then(Constant::as_u64)
        {
            constants[usize::from(operand.slot_index)] = bits;
            facts.operands[usize::from(operand.slot_index)].0 |= OperandFlags::KNOWN.0;
        }
    }
    constants
}

/// `r1` or `$rd12`, as people name registers by hand.
fn looks_numbered(name: &str) -> bool {
    split_number(name).map_or(name, |(stem, _)| stem).trim_start_matches('$').len() <= 2
}
