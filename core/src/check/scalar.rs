//! Checking one register or constant against a type.

use alloc::{boxed::Box, format, string::String};

use super::{context::Verdict, names::Found, operand::Trial};
use crate::{
    Code, Diagnostic,
    isa::{
        Role, SpecialRegister, TYPES, Type, TypeKind,
        operand::{Flags, Scalar, Shape, TypeOf, ValueRange},
        operand_match::is_constant,
    },
    model::Meaning,
    syntax::{
        Constant, Field, Kind, Node,
        ast::Reference,
        constant::{NoValue, evaluate},
    },
    words::{list, quoted, with_article},
};

/// Whether `ptxas` takes something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    No,
    /// It does, although the manual says otherwise.
    Tolerated,
    Yes,
}

/// Whether a register of the type `held` can stand for a value of the type `wanted`.
pub(super) fn register_fit(held: &Type, wanted: &Type, flags: Flags) -> Fit {
    use TypeKind::*;
    let may_be_wider =
        flags.has(Flags::WIDER) && wanted.holds != Raw && (held.holds != Float || wanted.holds == Bits);
    match (held.holds, wanted.holds) {
        _ if held == wanted => Fit::Yes,
        _ if flags.has(Flags::EXACT) => Fit::No,
        (Halves, Predicate) => Fit::Tolerated,
        (Predicate, _) | (_, Predicate) => Fit::No,
        _ if held.bits < wanted.bits || held.bits > wanted.bits.max(8) && !may_be_wider => Fit::No,
        (Bits, _) | (_, Bits) | (Unsigned | Signed, Unsigned | Signed) => Fit::Yes,
        (Halves, Unsigned | Signed | Halves) => Fit::Tolerated,
        _ => Fit::No,
    }
}

pub(super) fn constant_fits(constant: Constant, wanted: &Type) -> bool {
    match (constant, wanted.holds) {
        (Constant::Single(_), TypeKind::Bits) => wanted.bits == 32,
        (Constant::Double(_), TypeKind::Bits) => wanted.bits == 64,
        (Constant::Single(_) | Constant::Double(_), holds) => holds == TypeKind::Float && wanted.bits >= 32,
        _ => wanted.is_integer_or_bits() || wanted.holds == TypeKind::Predicate,
    }
}

/// The value of a constant expression, or why it has none.
pub(super) fn value_of(node: Node<'_>) -> Verdict<Constant> {
    let is_single = |node: Node<'_>| matches!(node.kind(), Kind::Float if matches!(node.value(), Some(Constant::Single(_))));
    let operated = node.descendants().find(|&inner| {
        is_single(inner) && (inner.text().starts_with('-') || inner != node && inner.field() != Field::Value)
    });
    let message = match evaluate(node) {
        _ if operated.is_some() => "a `0f` literal takes no operator; to negate it, flip its top bit",
        Ok(value) => return Ok(value),
        Err(NoValue::DivisionByZero) => "this divides by zero",
        Err(NoValue::MixedTypes) => "this mixes an integer with a floating-point number",
        Err(NoValue::NeedsInteger) => "this operator takes only integers",
        Err(NoValue::NotConstant | NoValue::TooLarge) => "this has no value",
    };
    Err(Box::new(Diagnostic::error(Code::BadConstant, node.span(), message)))
}

/// What a message says an instruction needs.
pub(super) fn describe_wanted(wanted: &Type, flags: Flags) -> String {
    let or_wider =
        if flags.has(Flags::WIDER) && wanted.is_integer_or_bits() { " or a wider one" } else { "" };
    match wanted.holds {
        _ if flags.has(Flags::EXACT) => format!("a `{}` register", wanted.name()),
        TypeKind::Unsigned | TypeKind::Signed => {
            with_article(&format!("{}-bit integer{or_wider}", wanted.bits))
        }
        TypeKind::Bits => with_article(&format!("{}-bit value{or_wider}", wanted.bits)),
        TypeKind::Raw => format!("a `.b{}` register", wanted.bits.max(8)),
        _ => with_article(wanted.noun),
    }
}

impl<'a> Trial<'_, 'a, '_> {
    pub fn scalar(&mut self, node: Node<'a>, scalar: &Scalar, all: &[Shape]) -> Verdict {
        let wanted = scalar.type_of.resolve(self.facts);
        let may_negate = match node.kind() {
            Kind::Register | Kind::Symbol | Kind::Component => {
                return self.register(node, scalar, wanted, all);
            }
            _ if is_constant(node) => return self.constant(node, scalar, wanted),
            Kind::Not => wanted.is_some_and(|wanted| wanted.holds == TypeKind::Predicate),
            Kind::Negate => scalar.flags.has(Flags::MINUS),
            _ => return self.sum(node, scalar, wanted, all),
        };
        match node.children().next().filter(|_| may_negate && self.role == Role::Read) {
            Some(inner) => self.register(inner, scalar, wanted, all),
            None => Err(Box::new(Diagnostic::error(
                Code::OperandKind,
                node.span(),
                format!("{} cannot negate this operand", self.mnemonic()),
            ))),
        }
    }

    /// `%r1+4` or `table+4` where the manual wants a plain value.
    fn sum(&mut self, node: Node<'a>, scalar: &Scalar, wanted: Option<&Type>, all: &[Shape]) -> Verdict {
        let found = node
            .child(Field::Base)
            .and_then(Reference::cast)
            .map_or(Found::Unknown, |base| self.context.resolve(base.name_node()));
        let is_integer = wanted.is_none_or(Type::is_integer_or_bits);
        let is_taken = match found.meaning() {
            Some(Meaning::Register(storage)) => wanted.is_none_or(|wanted| {
                let same_size = Type::of(storage.value_type.holds, wanted.bits).unwrap_or(storage.value_type);
                register_fit(same_size, wanted, Flags::WIDER) != Fit::No
            }),
            Some(Meaning::Variable(_) | Meaning::Function) => is_integer && scalar.flags.has(Flags::CONSTANT),
            _ => matches!(found, Found::Unknown),
        };
        if !is_taken || self.role != Role::Read || !scalar.selectors.is_empty() {
            return Err(self.wrong_kind(node, None, all));
        }
        if !matches!(found, Found::Unknown) {
            self.tolerate(node, format!("{} adds an offset outside an address", quoted(node.text())));
        }
        Ok(())
    }

    pub fn constant(&mut self, node: Node<'a>, scalar: &Scalar, wanted: Option<&Type>) -> Verdict {
        let value = value_of(node)?;
        if let Some(wanted) = wanted.filter(|wanted| !constant_fits(value, wanted)) {
            let is = if value.as_u64().is_some() { "an integer" } else { "a floating-point number" };
            let takes_literals = wanted.is_integer_or_bits()
                || wanted.holds == TypeKind::Predicate
                || constant_fits(Constant::Double(0.0), wanted);
            let needs = if takes_literals {
                describe_wanted(wanted, Flags::NONE)
            } else {
                format!("a register: no literal is {}", with_article(wanted.noun))
            };
            let mut error = Diagnostic::error(
                Code::OperandType,
                node.span(),
                format!("{} is {is}, but {} needs {needs}", quoted(node.text()), self.mnemonic()),
            );
            if takes_literals && wanted.holds == TypeKind::Float {
                error = error.with_fix(format!("Write `{value}.0`"), node.span(), format!("{value}.0"));
            }
            self.refuse_unless_lax(node, scalar, error)?;
        }
        self.within_ranges(node, value, scalar.ranges)
    }

    pub fn within_ranges(&self, node: Node<'a>, value: Constant, ranges: &[ValueRange]) -> Verdict {
        let bounds = |range: &ValueRange| {
            (range.low.value(self.facts), range.high.value(self.facts), i64::from(range.step))
        };
        let Some(value) = value.as_i64().filter(|_| !ranges.is_empty()) else { return Ok(()) };
        if ranges
            .iter()
            .map(bounds)
            .any(|(low, high, step)| (low..=high).contains(&value) && (value - low) % step == 0)
        {
            return Ok(());
        }
        let allowed = ranges.iter().map(bounds).map(|(low, high, step)| match step {
            _ if low == high => format!("{low}"),
            1 => format!("{low} to {high}"),
            _ => format!("{low} to {high} in steps of {step}"),
        });
        let message = format!("{} takes {} here, not {value}", self.mnemonic(), list(allowed, "or"));
        Err(Box::new(Diagnostic::error(Code::BadConstant, node.span(), message)))
    }

    pub fn refuse_unless_lax(&mut self, node: Node<'a>, scalar: &Scalar, error: Diagnostic) -> Verdict {
        if !scalar.flags.has(Flags::LAX) {
            return Err(Box::new(error));
        }
        self.tolerate(node, error.message);
        Ok(())
    }

    #[inline]
    fn register(&mut self, node: Node<'a>, scalar: &Scalar, wanted: Option<&Type>, all: &[Shape]) -> Verdict {
        let Some(reference) = Reference::cast(node) else { return Err(self.wrong_kind(node, None, all)) };
        let found = self.context.resolve(reference.name_node());
        let held = match (found, found.meaning()) {
            (Found::Unknown, _) => return Ok(()),
            (_, Some(Meaning::Register(storage))) => {
                self.selector(reference, storage.lanes, scalar).map_err(|error| found.cite(*error))?;
                storage.value_type
            }
            (Found::Special(register), _) if scalar.flags.has(Flags::SPECIAL) => {
                self.special(reference, register, wanted)?
            }
            (_, Some(Meaning::Function))
                if self.role == Role::Read
                    && scalar.flags.has(Flags::CONSTANT)
                    && reference.selector().is_none() =>
            {
                self.tolerate(
                    node,
                    format!("{} is a function, and only `mov` takes its address", quoted(node.text())),
                );
                return Ok(());
            }
            _ => return Err(self.wrong_kind(node, Some(found), all)),
        };
        let Some(wanted) = wanted else { return Ok(()) };
        let fit = match register_fit(held, wanted, scalar.flags) {
            // `ptxas` is lenient only about operands of the instruction's own type.
            Fit::Tolerated
                if matches!(scalar.type_of, TypeOf::Fixed(_))
                    && wanted.holds != TypeKind::Halves
                    && !scalar.flags.has(Flags::WIDER) =>
            {
                Fit::No
            }
            fit => fit,
        };
        self.judge(node, found, held, wanted, fit, scalar)
    }

    /// Reports a register whose type does not quite fit.
    #[inline]
    pub fn judge(
        &mut self,
        node: Node<'a>,
        found: Found,
        held: &Type,
        wanted: &Type,
        fit: Fit,
        scalar: &Scalar,
    ) -> Verdict {
        if fit == Fit::Yes {
            return Ok(());
        }
        let message = format!(
            "{} is `{}`, but {} needs {}",
            quoted(node.text()),
            held.name(),
            self.mnemonic(),
            describe_wanted(wanted, scalar.flags)
        );
        if fit == Fit::Tolerated && !scalar.flags.has(Flags::STRICT) {
            self.tolerate(node, message);
            return Ok(());
        }
        let mut error = found.cite(Diagnostic::error(Code::OperandType, node.span(), message));
        if self.role == Role::Read && held.holds != TypeKind::Predicate && wanted.holds != TypeKind::Predicate
        {
            let reinterpret = if held.bits == wanted.bits {
                format!(", and `mov.b{}` keeps its bits", held.bits)
            } else {
                String::new()
            };
            error = error.with_help(format!("`cvt` converts a value{reinterpret}"));
        }
        self.refuse_unless_lax(node, scalar, error)
    }

    /// The type as which a special register is read.
    pub fn special(
        &mut self,
        reference: Reference<'a>,
        register: &SpecialRegister,
        wanted: Option<&Type>,
    ) -> Verdict<&'static Type> {
        let (node, name) = (reference.node(), || quoted(reference.name()));
        if self.role != Role::Read {
            return Err(Box::new(Diagnostic::error(
                Code::OperandKind,
                node.span(),
                format!("{} is read-only", name()),
            )));
        }
        self.component(reference, if register.has_components { 4 } else { 1 })?;
        if let Some(error) = self.context.gate_error(register.entry.gates.iter(), node.span(), &name) {
            return Err(Box::new(error));
        }
        let (own, narrowest) = (register.value_type(), &TYPES[usize::from(register.narrowest)]);
        let narrowed = wanted.filter(|wanted| (narrowest.bits..own.bits).contains(&wanted.bits));
        Ok(narrowed.and_then(|wanted| Type::of(own.holds, wanted.bits)).unwrap_or(own))
    }

    #[inline]
    fn selector(&self, reference: Reference<'a>, lanes: u8, scalar: &Scalar) -> Verdict {
        let selector = reference.selector();
        if lanes > 1 && !scalar.flags.has(Flags::SELECTED) || scalar.selectors.is_empty() {
            return self.component(reference, lanes);
        }
        if selector.map_or(!scalar.flags.has(Flags::SELECTED), |selector| {
            scalar.selectors.iter().any(|pattern| matches_pattern(selector, pattern))
        }) {
            return Ok(());
        }
        let allowed = list(
            scalar
                .selectors
                .iter()
                .map(|pattern| format!("`{}`", pattern.replace('H', "[0-3]").replace('B', "[0-7]"))),
            "or",
        );
        let message = format!("{} selects a part of this operand with {allowed}", self.mnemonic());
        Err(Box::new(Diagnostic::error(Code::OperandKind, reference.node().span(), message)))
    }

    /// A vector is used through one of its components, and a scalar has none.
    #[inline]
    pub fn component(&self, reference: Reference<'a>, lanes: u8) -> Verdict {
        let name = || quoted(reference.name());
        let message = match (reference.selector(), lanes) {
            (None, 1) | (Some(".x" | ".y" | ".z" | ".w" | ".r" | ".g" | ".b" | ".a"), 2..) => return Ok(()),
            (None, _) => format!(
                "{} is a vector, but {} needs one value, such as {}",
                name(),
                self.mnemonic(),
                quoted(&format!("{}.x", reference.name()))
            ),
            (Some(selector), 1) => format!("{} is not a vector, so it has no {}", name(), quoted(selector)),
            (Some(selector), _) => {
                format!("{} has `.x`, `.y`, `.z` and `.w`, but no {}", name(), quoted(selector))
            }
        };
        Err(Box::new(Diagnostic::error(Code::OperandKind, reference.node().span(), message)))
    }
}

/// In a pattern, `H` is a digit up to 3 that names a half word, and `B` one up to 7 that names a byte.
fn matches_pattern(selector: &str, pattern: &str) -> bool {
    selector.len() == pattern.len()
        && selector.bytes().zip(pattern.bytes()).all(|(written, wanted)| match wanted {
            b'H' => (b'0'..=b'3').contains(&written),
            b'B' => (b'0'..=b'7').contains(&written),
            _ => written == wanted,
        })
}
