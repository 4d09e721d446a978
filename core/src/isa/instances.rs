//! Writing out the instructions of a form: one for each choice of modifiers and of shapes for its operands.

use alloc::{format, string::String, vec, vec::Vec};

use super::{
    Consequence, Form, TypeKind,
    condition::{OperandFlags, SlotValues},
    operand::{Flags, OperandPosition, Shape},
};

/// What the instances name, apart from registers. These go before their kernel.
pub(crate) const MODULE_NAMES: &str = ".global .b64 variable; .global .texref opaque; .func function() { }";
/// These go at the start of its body.
pub(crate) const BODY_NAMES: &str =
    "prototype: .callprototype _ (); targets: .branchtargets label; label: ret;";

impl Form {
    /// Every instruction of this form that breaks no rule, but for the choice of registers and constants. Some
    /// forms, such as those of `ld`, have a great many.
    pub(crate) fn instances(&self) -> Vec<String> {
        let mut instances = Vec::new();
        self.choose_modifiers(SlotValues::default(), 0, &mut instances);
        instances
    }

    /// Fills the slots from `index` on.
    fn choose_modifiers(&self, mut facts: SlotValues, index: usize, instances: &mut Vec<String>) {
        let filled = ((1u32 << index) - 1) as u16;
        let is_doomed = self.rules.iter().any(|rule| {
            matches!(rule.then, Consequence::Require(needed, _)
                if rule.when.given(&facts, filled) == Some(true) && needed.given(&facts, filled) == Some(false))
        });
        if is_doomed {
            return;
        }
        let Some(slot) = self.slots.get(index) else { return self.choose_operands(facts, 0, instances) };
        for id in slot.is_optional.then_some(0).into_iter().chain(slot.values.iter().copied()) {
            facts.modifiers[index] = id;
            self.choose_modifiers(facts, index + 1, instances);
        }
    }

    /// Shapes the operands from `index` on.
    fn choose_operands(&self, mut facts: SlotValues, index: usize, instances: &mut Vec<String>) {
        let Some(operand) = self.operands.get(index) else {
            if !self.rules.iter().any(|rule| rule.is_about_operands && rule.is_broken(&facts)) {
                instances.extend(self.written(&facts));
            }
            return;
        };
        let mut choices = Vec::from_iter(operand.is_optional.then(OperandFlags::default));
        let shapes = operand.variants.iter().flat_map(|variant| variant.shapes);
        // What `ptxas` takes against the manual, such as a float for an address, has no meaning to run.
        let are_all_odd = shapes.clone().all(Shape::is_odd);
        for shape in shapes.filter(|shape| are_all_odd || !shape.is_odd()) {
            if !choices.contains(&shape.flags()) {
                choices.push(shape.flags());
            }
        }
        for flags in choices {
            facts.operands[index] = flags;
            self.choose_operands(facts, index + 1, instances);
        }
    }

    /// `None` if these modifiers do not take an operand in the shape that was chosen for it.
    fn written(&self, facts: &SlotValues) -> Option<String> {
        let mut text = String::from(self.opcode.first_word());
        text.extend((0..self.slots.len()).map(|slot| facts.modifier(slot as u8).name));
        let (mut operands, mut is_in_tuple) = (String::new(), false);
        let present =
            self.operands.iter().zip(facts.operands).filter(|(_, flags)| *flags != OperandFlags::default());
        for (operand, flags) in present {
            let shape = operand.variant(facts).shapes.iter().find(|shape| shape.flags() == flags)?;
            if is_in_tuple && operand.place != OperandPosition::TupleElement {
                operands += "]";
            }
            is_in_tuple = matches!(operand.place, OperandPosition::TupleBase | OperandPosition::TupleElement);
            operands += match operand.place {
                OperandPosition::AfterBar => "|",
                _ if operands.is_empty() => " ",
                _ => ", ",
            };
            if operand.place == OperandPosition::TupleBase {
                operands += "[";
            }
            operands += &shape.written(facts);
        }
        Some(format!("{text}{operands}{};", if is_in_tuple { "]" } else { "" }))
    }
}

impl Shape {
    /// What conditions see of an operand that is written in this shape.
    fn flags(&self) -> OperandFlags {
        let own = match self {
            Self::Scalar(scalar) if !scalar.flags.has(Flags::REGISTER) => OperandFlags::CONST,
            Self::Vector { .. } => OperandFlags::VECTOR,
            Self::Address(..) => OperandFlags::ADDRESS,
            Self::Sink => OperandFlags::SINK,
            _ => OperandFlags::PRESENT,
        };
        OperandFlags(own.0 | OperandFlags::PRESENT.0)
    }

    fn written(&self, facts: &SlotValues) -> String {
        match *self {
            Self::Scalar(scalar) if !scalar.flags.has(Flags::REGISTER) => {
                format!("{}", scalar.ranges.first().map_or(0, |range| range.low.value(facts)))
            }
            // Registers need no declaration, but only its name tells a predicate from the others.
            Self::Scalar(_) => match self.value_type(facts) {
                Some(of) if of.holds == TypeKind::Predicate => "%p".into(),
                of => format!("%b{}", of.map_or(64, |of| of.bits())),
            },
            Self::Vector { length, elements, .. } => {
                format!("{{{}}}", vec![elements[0].written(facts); length.value(facts) as usize].join(", "))
            }
            Self::Address(..) => "[%b64]".into(),
            Self::Variable(..) => "variable".into(),
            Self::Opaque(_) => "opaque".into(),
            Self::Sink => "_".into(),
            Self::Label => "label".into(),
            Self::BranchTargets => "targets".into(),
            Self::Function => "function".into(),
            Self::Prototype => "prototype".into(),
            Self::List => "()".into(),
        }
    }
}
