//! An instruction's own operands, as its sentence and formula name them.

use alloc::{format, string::String, vec::Vec};

use super::template::{Subject, TextStyle, code};
use crate::{
    isa::{
        Resolved, ResolvedOperand, Role, SpecialRegister, TypeKind, condition::OperandFlags, operand::Shape,
    },
    syntax::{
        Constant, Kind, Node,
        ast::{Address, Operand, Reference},
    },
    words::list,
};

/// Mangled names and long vectors would drown a sentence.
const LONGEST_NAME: usize = 48;
const MOST_ELEMENTS: usize = 4;

/// What a text wants to say of an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wording {
    Plain,
    /// With no words around it, as a formula has it.
    Bare,
    /// With an integer as the operand's type reads it, so that -1 may be 4294967295.
    Typed,
    /// The register without its selector.
    Whole,
    /// What the selector names: "bytes 3 and 1".
    Parts,
    /// What the selector picks from the instruction's sources, as a vector with the lowest part first.
    Picked,
    /// The summary of the fields that a constant packs.
    Decoded,
}

impl<'a> Subject<'_, 'a> {
    pub fn operand(&self, index: u8, wording: Wording, style: TextStyle) -> String {
        let written = self.operands().find(|operand| operand.slot_index == index);
        let Some(operand) = written.map(|written| written.operand) else {
            return match wording {
                Wording::Parts => "the selected part".into(),
                _ => code(self.form.operands[usize::from(index)].name.into(), style),
            };
        };
        let selection = Selection::of(operand);
        let special = match wording {
            Wording::Plain => None,
            Wording::Bare => Some(code(self.plain(index, operand, TextStyle::Formula), style)),
            Wording::Typed => self.typed(index, operand),
            Wording::Whole => selection.map(|selection| code(short(selection.register), style)),
            Wording::Parts => selection.map(|selection| selection.parts()),
            Wording::Picked => selection.and_then(|selection| Some(code(self.picked(&selection)?, style))),
            Wording::Decoded => self.decode.and_then(|decode| decode(self, index, style)),
        };
        special.unwrap_or_else(|| self.plain(index, operand, style))
    }

    pub fn decoded(&self, index: u8, style: TextStyle) -> Option<String> {
        let is_known = self.facts.operands[usize::from(index)].0 & OperandFlags::KNOWN.0 != 0;
        let layout = self.form.layout_of(index, self.facts).filter(|_| is_known)?.layout;
        let named = |name: &str| {
            let index = self.form.operands.iter().position(|slot| slot.name == name);
            self.operand(index.unwrap_or_default() as u8, Wording::Plain, style)
        };
        let bits = self.constants[usize::from(index)];
        let readings = layout.fields.iter().map(|field| field.read(field.cut(bits), self.facts, &named));
        Some(layout.summary(&readings.collect::<Vec<_>>(), self.facts))
    }

    fn operands(&self) -> impl Iterator<Item = ResolvedOperand<'a>> {
        self.resolved.into_iter().flat_map(Resolved::operands)
    }

    fn shapes(&self, index: u8) -> &'static [Shape] {
        self.form.operands[usize::from(index)].variant(self.facts).shapes
    }

    fn plain(&self, index: u8, operand: Operand<'_>, style: TextStyle) -> String {
        let is = |wanted: OperandFlags| self.facts.operands[usize::from(index)].0 & wanted.0 != 0;
        let takes_address = || self.shapes(index).iter().any(|shape| matches!(shape, Shape::Address(..)));
        let words = || operand_words(operand, style);
        match (operand, style) {
            (Operand::Address(address), _) => address_words(address, is(OperandFlags::NAME), style),
            (Operand::Element(_), TextStyle::Formula) if takes_address() => format!("&{}", words()),
            (Operand::Offset(_), TextStyle::Formula) if !is(OperandFlags::NAME) => format!("({})", words()),
            (Operand::Reference(name), TextStyle::Sentence) if is(OperandFlags::SPECIAL) => {
                let in_cuda = SpecialRegister::from_name(name.name()).and_then(|register| register.in_cuda);
                let aside =
                    in_cuda.map(|cuda| format!(" (CUDA's `{cuda}{}`)", name.selector().unwrap_or_default()));
                words() + &aside.unwrap_or_default()
            }
            _ => words(),
        }
    }

    /// The value that an integer has in the operand's type, if that is not the one written.
    fn typed(&self, index: u8, operand: Operand<'_>) -> Option<String> {
        let Operand::Constant(constant) = operand else { return None };
        let constant = constant.value()?;
        let of = self.shapes(index).iter().find_map(|shape| match shape {
            Shape::Scalar(scalar) => scalar.type_of.resolve(self.facts),
            _ => None,
        })?;
        let spare = 64_u16.checked_sub(of.bits)?;
        let raised = constant.as_u64()?.checked_shl(spare.into())?;
        let read = match of.holds {
            TypeKind::Unsigned => format!("{}", raised >> spare),
            TypeKind::Signed => format!("{}", raised as i64 >> spare),
            _ => return None,
        };
        (read != format!("{constant}")).then_some(read)
    }

    /// The digits count on through the sources, so `%r1.h32` names no part of `%r1` if that is the first.
    fn picked(&self, selection: &Selection<'_>) -> Option<String> {
        let (letter, in_register) = if selection.is_of_bytes { ('b', 4) } else { ('h', 2) };
        let part = |digit: u8| {
            let digit = usize::from(digit - b'0');
            let source =
                self.operands().filter(|source| source.role == Role::Read).nth(digit / in_register)?;
            let register = Reference::cast(source.operand.node())?.name_node();
            Some(format!("{}.{letter}{}", short(register), digit % in_register))
        };
        let parts: Option<Vec<_>> = selection.digits.bytes().rev().map(part).collect();
        Some(format!("{{{}}}", parts?.join(", ")))
    }
}

/// A video operand such as `%r1.b310` or `%r1.h1`.
struct Selection<'a> {
    register: Node<'a>,
    is_of_bytes: bool,
    digits: &'a str,
}

impl<'a> Selection<'a> {
    fn of(operand: Operand<'a>) -> Option<Self> {
        let Operand::Reference(reference) = operand else { return None };
        let (kind, digits) = reference.selector()?.split_at_checked(2)?;
        let is_sound = [".b", ".h"].contains(&kind)
            && (1..=4).contains(&digits.len())
            && digits.bytes().all(|digit| digit.is_ascii_digit());
        is_sound.then(|| Self { register: reference.name_node(), is_of_bytes: kind == ".b", digits })
    }

    fn parts(&self) -> String {
        let nouns = if self.is_of_bytes { ["byte", "bytes"] } else { ["half", "halves"] };
        let numbers = list(self.digits.chars().map(String::from), "and");
        format!("{} {numbers}", nouns[usize::from(self.digits.len() > 1)])
    }
}

/// An operand as a sentence or formula names it.
pub(super) fn operand_words(operand: Operand<'_>, style: TextStyle) -> String {
    match operand {
        Operand::Constant(constant) => match constant.value() {
            Some(value @ (Constant::Single(_) | Constant::Double(_))) => format!("{value}"),
            _ if matches!(operand.node().kind(), Kind::Binary | Kind::Conditional) => {
                format!("({})", short(operand.node()))
            }
            _ => short(operand.node()),
        },
        Operand::Vector(vector) => {
            let mut elements: Vec<_> =
                vector.elements().map(|element| operand_words(element, TextStyle::Formula)).collect();
            if elements.len() > MOST_ELEMENTS {
                elements.splice(1..elements.len() - 1, ["…".into()]);
            }
            code(
                if elements.len() == 1 { elements.remove(0) } else { format!("{{{}}}", elements.join(", ")) },
                style,
            )
        }
        _ => code(short(operand.node()), style),
    }
}

fn address_words(address: Address<'_>, is_variable: bool, style: TextStyle) -> String {
    let offset = address.offset().unwrap_or(0);
    let Some(base) = address.base() else {
        return if style == TextStyle::Sentence { format!("address {offset}") } else { format!("{offset}") };
    };
    let (name, distance) = (short(base.node()), offset.unsigned_abs());
    let place = if !is_variable { format!("the address in `{name}`") } else { format!("`{name}`") };
    match (style, offset.signum()) {
        (TextStyle::Sentence, 0) => place,
        (TextStyle::Sentence, sign) => {
            format!("{place} {} {distance}", if sign > 0 { "plus" } else { "minus" })
        }
        (TextStyle::Formula, 0) => name,
        (TextStyle::Formula, sign) => format!("{name} {} {distance}", if sign > 0 { "+" } else { "−" }),
    }
}

/// A node's text. A long name keeps its end, where a parameter has its number.
fn short(node: Node<'_>) -> String {
    let text = node.preview(usize::MAX).replace('`', "'").replace("( ", "(").replace(" )", ")");
    let characters: Vec<_> = text.chars().collect();
    match characters.len().checked_sub(LONGEST_NAME) {
        Some(1..) => characters[..LONGEST_NAME / 2]
            .iter()
            .chain(&['…'])
            .chain(&characters[characters.len() - LONGEST_NAME / 2..])
            .collect(),
        _ => text,
    }
}
