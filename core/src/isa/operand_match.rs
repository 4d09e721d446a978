//! Fitting an instruction's operands into the named operands of a form, by their shapes alone.

use alloc::vec::Vec;

use super::{
    Form, TypeKind,
    bind::Binding,
    condition::{MOST_PARTS, OperandFlags, SlotValues},
    operand::{Flags, OperandPosition, Shape},
};
use crate::syntax::{Field, Kind, Node, ast::Instruction};

/// An operand, or one part of a pair or tuple.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OperandPart<'a> {
    pub place: OperandPosition,
    pub node: Node<'a>,
}

/// Lists the parts of an instruction's operands in `parts`, stopping once no form could take them.
pub(crate) fn flatten<'a>(instruction: Instruction<'a>, parts: &mut Vec<OperandPart<'a>>) {
    parts.clear();
    for node in instruction.node().children_in(Field::Operand) {
        let inner = node.children().filter(|child| !matches!(child.field(), Field::Offset | Field::Modifier));
        let placed = |first, others| {
            inner.enumerate().map(move |(index, node)| OperandPart {
                place: if index == 0 { first } else { others },
                node,
            })
        };
        match node.kind() {
            Kind::Pair => parts.extend(placed(OperandPosition::Alone, OperandPosition::AfterBar)),
            Kind::Tuple => parts.extend(
                placed(OperandPosition::TupleBase, OperandPosition::TupleElement).take(MOST_PARTS + 1),
            ),
            _ => parts.push(OperandPart { place: OperandPosition::Alone, node }),
        }
        if parts.len() > MOST_PARTS {
            break;
        }
    }
}

/// One assignment of the written operands to a form's operand slots.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OperandMatch {
    pub form: &'static Form,
    pub facts: SlotValues,
    /// The operands that get a part, as bits.
    present: u16,
}

impl OperandMatch {
    /// The index in the form of each part's operand.
    pub fn operands(&self) -> impl Iterator<Item = usize> + use<> {
        let present = self.present;
        (0..self.form.operands.len()).filter(move |index| present & 1 << index != 0)
    }

    /// How many names are spelt like a predicate where none is taken, or the reverse.
    ///
    /// Some forms differ only in that, and without declarations the spelling is the best guess.
    pub fn unlikely_predicates(&self, parts: &[OperandPart<'_>]) -> usize {
        let is_predicate = |shape: &Shape| matches!(shape, Shape::Scalar(scalar) if scalar.type_of.resolve(&self.facts).is_some_and(|of| of.holds == TypeKind::Predicate));
        let is_unlikely = |(index, part): &(usize, &OperandPart<'_>)| {
            let is_spelt_so = part.node.kind() == Kind::Not
                || part.node.text().trim_start_matches(['%', '$']).starts_with('p');
            is_spelt_so != self.form.operands[*index].variant(&self.facts).shapes.iter().any(is_predicate)
        };
        self.operands().zip(parts).filter(is_unlikely).count()
    }

    /// How many parts have a shape that their operand never takes, and how many rules break.
    pub fn misfits(&self, parts: &[OperandPart<'_>]) -> usize {
        let broken =
            self.form.rules.iter().filter(|rule| rule.is_about_operands && rule.is_broken(&self.facts));
        self.wrong_shapes(parts) + broken.count()
    }

    /// How many parts have a shape that their operand never takes.
    pub fn wrong_shapes(&self, parts: &[OperandPart<'_>]) -> usize {
        let fits = |(index, part): &(usize, &OperandPart<'_>)| {
            self.form.operands[*index]
                .variant(&self.facts)
                .shapes
                .iter()
                .any(|shape| shape.could_be(part.node))
        };
        self.operands().zip(parts).filter(|pair| !fits(pair)).count()
    }
}

/// Every choice of optional operands that gives each part an operand in the right place.
pub(crate) fn operand_matches<'a>(
    binding: &'a Binding,
    parts: &'a [OperandPart<'_>],
) -> impl Iterator<Item = OperandMatch> + 'a {
    let operands = binding.form.operands;
    let mask = |is_optional| {
        operands
            .iter()
            .rev()
            .fold(0u16, |bits, operand| bits << 1 | u16::from(operand.is_optional == is_optional))
    };
    let (required, optional) = (mask(false), mask(true));
    // Subsets of `optional` in ascending order, so that earlier operands are preferred.
    let choices = core::iter::successors(Some(0u16), move |&choice| {
        (choice != optional).then(|| choice.wrapping_sub(optional) & optional)
    });
    choices
        .map(move |choice| required | choice)
        .filter(|present| present.count_ones() as usize == parts.len())
        .filter_map(move |present| {
            let mut matched = OperandMatch { form: binding.form, facts: binding.facts, present };
            for (index, part) in matched.operands().zip(parts) {
                if operands[index].place != part.place {
                    return None;
                }
                matched.facts.operands[index] = traits(part.node);
            }
            Some(matched)
        })
}

fn traits(node: Node<'_>) -> OperandFlags {
    let own = match node.kind() {
        Kind::Sink => OperandFlags::SINK,
        Kind::Vector => OperandFlags::VECTOR,
        Kind::Address if node.child(Field::Modifier).is_some() => {
            OperandFlags(OperandFlags::ADDRESS.0 | OperandFlags::SELECTED.0)
        }
        Kind::Address => OperandFlags::ADDRESS,
        Kind::Negate => OperandFlags::MINUS,
        Kind::Component => OperandFlags::SELECTED,
        _ if is_constant(node) => OperandFlags::CONST,
        _ => OperandFlags::PRESENT,
    };
    OperandFlags(own.0 | OperandFlags::PRESENT.0)
}

pub(crate) fn is_constant(node: Node<'_>) -> bool {
    crate::syntax::ast::Expression::cast(node).is_some()
}

impl Shape {
    /// Whether `node` is written like this shape, whatever its names turn out to be.
    pub fn could_be(&self, node: Node<'_>) -> bool {
        let is_name = matches!(node.kind(), Kind::Register | Kind::Symbol);
        match *self {
            Self::Scalar(scalar) if is_constant(node) => scalar.flags.has(Flags::CONSTANT),
            Self::Scalar(scalar) => {
                scalar.flags.has(Flags::REGISTER)
                    && (is_name
                        || matches!(node.kind(), Kind::Component | Kind::Not | Kind::Negate | Kind::Offset))
            }
            Self::Vector { elements, may_be_bare, .. } => {
                is_name
                    || node.kind() == Kind::Vector
                    || may_be_bare && elements.iter().any(|element| element.could_be(node))
            }
            Self::Address(..) => matches!(node.kind(), Kind::Address | Kind::Element),
            Self::Variable(..) => is_name || matches!(node.kind(), Kind::Offset | Kind::Element),
            Self::Sink => node.kind() == Kind::Sink,
            Self::List => node.kind() == Kind::List,
            Self::Opaque(_) | Self::Label | Self::BranchTargets | Self::Function | Self::Prototype => is_name,
        }
    }
}
