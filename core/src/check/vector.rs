//! Checking a vector operand.
//!
//! `ptxas` gives a vector in braces one element type, and checks that against the instruction.

use alloc::{boxed::Box, format};

use super::{
    context::Verdict,
    names::Found,
    operand::Trial,
    scalar::{Fit, register_fit, value_of},
};
use crate::{
    Code, Diagnostic,
    isa::{
        Role, Type, TypeKind,
        operand::{Flags, Scalar, Shape},
        operand_match::is_constant,
    },
    model::Meaning,
    syntax::{Kind, Node, ast::Reference},
    words::{counted, quoted},
};

#[derive(Clone, Copy)]
struct VectorElement<'a> {
    node: Node<'a>,
    found: Found,
    held: &'static Type,
}

/// Inside a vector, `ptxas` counts a predicate as 32 bits.
fn width(held: &Type) -> u16 {
    if held.holds == TypeKind::Predicate { 32 } else { held.bits }
}

impl<'a> Trial<'_, 'a, '_> {
    pub fn vector(
        &mut self,
        node: Node<'a>,
        length: i64,
        elements: &'static [Shape],
        may_be_bare: bool,
        all: &[Shape],
    ) -> Verdict {
        let Some(scalar) = elements
            .iter()
            .find_map(|shape| if let Shape::Scalar(scalar) = shape { Some(*scalar) } else { None })
        else {
            return Err(self.wrong_kind(node, None, all));
        };
        match node.kind() {
            Kind::Vector => {
                self.length(node, node.children().count(), length)?;
                self.braced(node, scalar, elements)
            }
            _ if may_be_bare && length == 1 => self.any_shape(node, elements),
            Kind::Register | Kind::Symbol => self.vector_register(node, length, scalar, all),
            _ => Err(self.wrong_kind(node, None, all)),
        }
    }

    fn length(&self, node: Node<'a>, written: usize, needed: i64) -> Verdict {
        if written as i64 == needed {
            return Ok(());
        }
        let message = format!(
            "this vector has {}, but {} needs {needed}",
            counted(written, "element"),
            self.mnemonic()
        );
        Err(Box::new(Diagnostic::error(Code::OperandKind, node.span(), message)))
    }

    /// A register declared with `.v2` or `.v4`, or the whole of `%tid`.
    fn vector_register(&mut self, node: Node<'a>, length: i64, scalar: &Scalar, all: &[Shape]) -> Verdict {
        let found = self.context.resolve(node);
        let (held, lanes) = match (found, found.meaning()) {
            (Found::Unknown, _) => return Ok(()),
            (_, Some(Meaning::Register(storage))) if storage.lanes > 1 => (storage.value_type, storage.lanes),
            (Found::Special(register), _)
                if register.has_components && scalar.flags.has(Flags::SPECIAL) && self.role == Role::Read =>
            {
                if let Some(error) =
                    self.context.gate_error(register.entry.gates.iter(), node.span(), &|| quoted(node.text()))
                {
                    return Err(Box::new(error));
                }
                (register.value_type(), 4)
            }
            _ => return Err(self.wrong_kind(node, Some(found), all)),
        };
        self.length(node, lanes.into(), length).map_err(|error| found.cite(*error))?;
        let Some(wanted) = scalar.type_of.resolve(self.facts) else { return Ok(()) };
        self.judge(node, found, held, wanted, register_fit(held, wanted, scalar.flags), scalar)
    }

    fn braced(&mut self, vector: Node<'a>, scalar: &Scalar, shapes: &'static [Shape]) -> Verdict {
        let wanted = scalar.type_of.resolve(self.facts);
        let (mut first, mut previous, mut is_uniform) =
            (None::<VectorElement<'a>>, None::<VectorElement<'a>>, true);
        let indices = usize::from(scalar.flags.has(Flags::INDEXED));
        vector.children().take(indices).try_for_each(|index| self.layer_index(index, scalar, shapes))?;
        for node in vector.children().skip(indices) {
            let Some(element) = self.element(node, scalar, shapes)? else { continue };
            if let Some(previous) = previous.replace(element).filter(|previous| previous.held != element.held)
            {
                self.neighbours(previous, element, scalar)?;
                is_uniform = false;
            }
            first.get_or_insert(element);
        }
        if vector.children().all(|node| node.kind() == Kind::Sink) {
            return Err(Box::new(Diagnostic::error(
                Code::OperandKind,
                vector.span(),
                "a vector needs at least one register",
            )));
        }
        self.constants(vector.children().skip(indices), scalar, first)?;
        let (Some(first), Some(wanted)) = (first, wanted) else { return Ok(()) };
        // Integers, and any mixture, count as untyped bits.
        let is_picky = scalar.flags.has(Flags::EXACT) || scalar.flags.has(Flags::STRICT);
        let keeps_type =
            is_uniform && (is_picky || matches!(first.held.holds, TypeKind::Float | TypeKind::Predicate));
        let merged =
            Type::of(TypeKind::Bits, width(first.held)).filter(|_| !keeps_type).unwrap_or(first.held);
        let fit = match (
            register_fit(merged, wanted, scalar.flags),
            register_fit(first.held, wanted, scalar.flags),
        ) {
            (Fit::No, _) => Fit::No,
            (merged, _) if !is_uniform => merged,
            (_, own) => own.max(Fit::Tolerated),
        };
        self.judge(first.node, first.found, first.held, wanted, fit, scalar)
    }

    /// The first coordinate of a layered texture is an integer, whatever the others are.
    fn layer_index(&mut self, node: Node<'a>, scalar: &Scalar, shapes: &'static [Shape]) -> Verdict {
        let wanted = Type::of(TypeKind::Unsigned, 32);
        match self.element(node, scalar, shapes)?.zip(wanted) {
            Some((VectorElement { found, held, .. }, wanted)) => {
                self.judge(node, found, held, wanted, register_fit(held, wanted, Flags::NONE), scalar)
            }
            None if is_constant(node) => self.constant(node, scalar, wanted),
            None => Ok(()),
        }
    }

    /// The register that an element names. Constants, sinks and unknown names give `None`.
    fn element(
        &mut self,
        node: Node<'a>,
        scalar: &Scalar,
        shapes: &'static [Shape],
    ) -> Verdict<Option<VectorElement<'a>>> {
        let Some(reference) = Reference::cast(node) else {
            let is_taken = match node.kind() {
                Kind::Sink => shapes.iter().any(|shape| shape.could_be(node)),
                // Even where a lone constant is refused, one in braces passes.
                _ => is_constant(node) && self.role == Role::Read,
            };
            return if is_taken { Ok(None) } else { Err(self.wrong_kind(node, None, shapes)) };
        };
        let found = self.context.resolve(reference.name_node());
        let held = match (found, found.meaning()) {
            (Found::Unknown, _) => return Ok(None),
            _ if !scalar.flags.has(Flags::REGISTER) => {
                return Err(self.wrong_kind(node, Some(found), shapes));
            }
            (Found::Special(register), _) => self.special(reference, register, None)?,
            (_, Some(Meaning::Register(storage))) => {
                self.component(reference, storage.lanes).map(|()| storage.value_type)?
            }
            (_, Some(Meaning::Variable(storage)))
                if !storage.is_array && storage.value_type.holds != TypeKind::Opaque =>
            {
                self.tolerate(
                    node,
                    format!("{} is {}, not a register", quoted(node.text()), found.describe()),
                );
                storage.value_type
            }
            _ => return Err(self.wrong_kind(node, Some(found), shapes)),
        };
        Ok(Some(VectorElement { node, found, held }))
    }

    fn neighbours(&mut self, left: VectorElement<'a>, right: VectorElement<'a>, scalar: &Scalar) -> Verdict {
        let kinds = [left.held.holds, right.held.holds];
        let are_integers = left.held.is_integer_or_bits() && right.held.is_integer_or_bits();
        if width(left.held) == width(right.held) && (are_integers || kinds.contains(&TypeKind::Bits)) {
            return Ok(());
        }
        let [left_text, right_text] = [left, right]
            .map(|element| format!("{} is `{}`", quoted(element.node.text()), element.held.name()));
        let message = format!("the elements of a vector must agree, but {left_text} and {right_text}");
        let odd = match scalar.type_of.resolve(self.facts) {
            Some(wanted) if register_fit(left.held, wanted, scalar.flags) == Fit::No => left,
            _ => right,
        };
        Err(Box::new(odd.found.cite(Diagnostic::error(Code::OperandType, odd.node.span(), message))))
    }

    /// Constants take their type from the registers beside them, or else from the instruction.
    fn constants(
        &mut self,
        elements: impl Iterator<Item = Node<'a>>,
        scalar: &Scalar,
        register: Option<VectorElement<'a>>,
    ) -> Verdict {
        for node in elements.filter(|&node| is_constant(node)) {
            let beside = register.map(|register| register.held);
            if beside.is_some_and(|held| held.holds == TypeKind::Bits) {
                self.within_ranges(node, value_of(node)?, scalar.ranges)?;
            } else {
                self.constant(node, scalar, beside.or_else(|| scalar.type_of.resolve(self.facts)))?;
            }
        }
        Ok(())
    }
}
