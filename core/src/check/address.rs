//! Checking an address, or a variable named for its address.

use alloc::{boxed::Box, format, vec::Vec};

use super::{
    context::{Verdict, refuse},
    names::Found,
    operand::Trial,
    scalar::{register_fit, value_of},
};
use crate::{
    Code, Diagnostic,
    isa::{
        Effect, TypeKind,
        operand::{Flags, Scalar, Shape, Spaces},
    },
    model::{Meaning, Origin, Storage},
    syntax::{Field, Kind, Node, ast::Reference},
    words::{list, quoted},
};

/// `.shared` for `.shared::cluster`.
fn whole_space(space: &str) -> &str {
    space.split("::").next().unwrap_or(space)
}

impl<'a> Trial<'_, 'a, '_> {
    /// The state space that the instruction names for an address.
    fn named_space(&self, spaces: &Spaces) -> Option<&'static str> {
        spaces.slot.map(|slot| self.facts.modifier(slot).name).filter(|name| !name.is_empty())
    }

    pub fn address(&mut self, node: Node<'a>, spaces: &Spaces, details: &Scalar) -> Verdict {
        self.offset(node, details)?;
        if let Some(suffix) = node
            .child(Field::Modifier)
            .filter(|suffix| suffix.text() != ".unified" || !details.flags.has(Flags::UNIFIED))
        {
            return refuse(
                Code::BadModifier,
                suffix,
                format!("{} takes no {} after an address", self.mnemonic(), quoted(suffix.text())),
            );
        }
        let Some(base) = node.child(Field::Base).and_then(Reference::cast) else {
            if details.flags.has(Flags::ABSOLUTE) || self.named_space(spaces) == Some(".local") {
                return Ok(());
            }
            return refuse(
                Code::OperandKind,
                node,
                "only `.local` memory can be addressed by a number alone; put the address in a register",
            );
        };
        let found = self.context.resolve(base.name_node());
        let held = match (found, found.meaning()) {
            (Found::Unknown, _) => return Ok(()),
            (_, Some(Meaning::Variable(storage))) if storage.value_type.holds != TypeKind::Opaque => {
                self.variable_in(node, base, found, storage, spaces)?;
                return self
                    .parameter_access(base.node(), storage, self.named_space(spaces))
                    .map_err(|error| Box::new(found.cite(*error)));
            }
            (_, Some(Meaning::Variable(storage)))
                if spaces.otherwise.contains(&storage.value_type.name()) =>
            {
                return Ok(());
            }
            _ if node.kind() == Kind::Element => None,
            (_, Some(Meaning::Register(storage))) => {
                Some(self.component(base, storage.lanes).map(|()| storage.value_type)?)
            }
            (Found::Special(register), _) if !register.has_components => Some(register.value_type()),
            _ => None,
        };
        let Some(held) = held.filter(|held| held.is_integer_or_bits() && held.bits <= 64) else {
            let message = format!(
                "{} is {}, but an address is an integer register or a variable",
                quoted(base.name()),
                found.describe()
            );
            return Err(Box::new(found.cite(Diagnostic::error(
                Code::OperandType,
                base.node().span(),
                message,
            ))));
        };
        if let Some(wanted) = details.type_of.resolve(self.facts) {
            return self.judge(
                base.node(),
                found,
                held,
                wanted,
                register_fit(held, wanted, details.flags),
                details,
            );
        }
        if held.bits < 32 {
            self.tolerate(
                base.node(),
                format!("{} has only {} bits, but an address has 32 or 64", quoted(base.name()), held.bits),
            );
        }
        Ok(())
    }

    /// `table`, `table+4` or `table[1]`, outside brackets.
    pub fn variable(&mut self, node: Node<'a>, spaces: &Spaces, details: &Scalar, all: &[Shape]) -> Verdict {
        let Some(base) = Reference::cast(node.child(Field::Base).unwrap_or(node)) else {
            return Err(self.wrong_kind(node, None, all));
        };
        let found = self.context.resolve(base.name_node());
        match found.meaning() {
            _ if matches!(found, Found::Unknown) => Ok(()),
            Some(Meaning::Variable(storage))
                if storage.space == ".param" && storage.origin == Origin::Statement =>
            {
                let message =
                    format!("{} is an argument for a call, and has no address", quoted(base.name()));
                Err(Box::new(found.cite(Diagnostic::error(Code::WrongSpace, node.span(), message))))
            }
            Some(Meaning::Variable(storage)) if storage.value_type.holds != TypeKind::Opaque => {
                self.offset(node, details)?;
                self.variable_in(node, base, found, storage, spaces)
            }
            _ => Err(self.wrong_kind(node, Some(found), all)),
        }
    }

    fn offset(&self, node: Node<'a>, details: &Scalar) -> Verdict {
        let Some(offset) = node.child(Field::Offset) else { return Ok(()) };
        let value = value_of(offset)?;
        if value.as_i64().is_none() {
            return refuse(Code::BadConstant, offset, "an offset must be an integer");
        }
        if details.flags.has(Flags::BARE) {
            return refuse(Code::OperandKind, offset, format!("{} takes no offset here", self.mnemonic()));
        }
        self.within_ranges(offset, value, details.ranges)
    }

    fn variable_in(
        &self,
        node: Node<'a>,
        base: Reference<'a>,
        found: Found,
        storage: Storage,
        spaces: &Spaces,
    ) -> Verdict {
        let cite = |error: Box<Diagnostic>| Box::new(found.cite(*error));
        if base.selector().is_some() {
            self.component(base, storage.lanes).map_err(cite)?;
        }
        if node.kind() == Kind::Element {
            self.index(node, base, storage).map_err(cite)?;
        }
        let named = self.named_space(spaces);
        let allowed = || {
            named
                .into_iter()
                .chain(spaces.otherwise.iter().copied().filter(|_| named.is_none()))
                .map(whole_space)
        };
        // Before PTX 1.5 a texture was an integer in the `.tex` space.
        if allowed().any(|space| space == storage.space || (space, storage.space) == (".texref", ".tex")) {
            return Ok(());
        }
        let allowed: Vec<_> = allowed().map(|space| format!("`{space}`")).collect();
        let needs = if allowed.is_empty() {
            "a register here".into()
        } else {
            format!("one in {}", list(allowed, "or"))
        };
        let message =
            format!("{} is {}, but {} needs {needs}", quoted(base.name()), found.describe(), self.mnemonic());
        refuse(Code::WrongSpace, base.node(), message).map_err(cite)
    }

    fn index(&self, element: Node<'a>, array: Reference<'a>, storage: Storage) -> Verdict {
        if !storage.is_array {
            return refuse(Code::OperandKind, element, format!("{} is not an array", quoted(array.name())));
        }
        let Some(index) = element.child(Field::Index).and_then(Reference::cast) else { return Ok(()) };
        match self.context.resolve(index.name_node()) {
            Found::Unknown | Found::Special(_) => Ok(()),
            found if matches!(found.meaning(), Some(Meaning::Register(held)) if held.value_type.is_integer_or_bits()) => {
                Ok(())
            }
            found => refuse(
                Code::OperandType,
                index.node(),
                format!("{} is {}, but an index is an integer", quoted(index.name()), found.describe()),
            ),
        }
    }

    fn parameter_access(&self, name: Node<'a>, storage: Storage, named: Option<&str>) -> Verdict {
        let is_store = self.form.has_effect(Effect::Store);
        let problem = match (storage.origin, named) {
            (Origin::KernelParameter | Origin::Parameter, _) if is_store => {
                "is an input parameter, which cannot be written"
            }
            (Origin::Result, _) if !is_store => "is a return parameter, which cannot be read",
            (Origin::Statement, _) if storage.space == ".param" && self.instruction.guard().is_some() => {
                "belongs to a call, so its loads and stores take no guard"
            }
            (Origin::KernelParameter, Some(".param::func")) => {
                "is a kernel's parameter, so it is in `.param::entry`"
            }
            (Origin::Parameter | Origin::Statement, Some(".param::entry")) => {
                "belongs to a call, so it is in `.param::func`"
            }
            _ => return Ok(()),
        };
        refuse(Code::WrongSpace, name, format!("{} {problem}", quoted(name.text())))
    }
}
