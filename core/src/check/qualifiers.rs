//! The words before the names of a variable or parameter, each by itself.

use alloc::format;

use super::{
    context::{Context, Verdict, refuse},
    declaration::{small_number, unknown_word},
};
use crate::{
    Code, Diagnostic, Severity,
    isa::{self, Type, TypeKind},
    syntax::{
        Field, Kind, Node,
        ast::{Attribute, Declarator, Variable},
    },
};

const WIDEST_VECTOR_BYTES: u64 = 16;
const LAST_CONSTANT_BANK: u64 = 10;

impl<'a> Context<'a, '_> {
    /// Checks each word before the names of a variable or parameter, and gives the type.
    pub fn qualifiers(&self, variable: Variable<'a>) -> Verdict<&'static Type> {
        let node = variable.node();
        let value_type = self.declarable_type(node.child(Field::Type).unwrap_or(node))?;
        for part in node.children().take_while(|part| part.kind() != Kind::Declarator) {
            match part.field() {
                Field::Linkage => self.directive_gate(part.text(), part)?,
                Field::Space if part.text() == ".sreg" => {
                    return refuse(
                        Code::BadDeclaration,
                        part,
                        "special registers are built in, and cannot be declared",
                    );
                }
                Field::Space if part.text() == ".tex" => {
                    isa::state_spaces()
                        .iter()
                        .filter(|space| space.name == ".tex")
                        .try_for_each(|space| self.entry_gate(space, part.span()))?;
                }
                Field::Bank => self.bank(variable, part)?,
                Field::Alignment => alignment(part)?,
                Field::Vector => vector(part, value_type)?,
                Field::Attribute => self.attributes(part, variable.space())?,
                _ => {}
            }
        }
        Ok(value_type)
    }

    fn declarable_type(&self, word: Node<'a>) -> Verdict<&'static Type> {
        let Some(known) = Type::from_name(word.text()) else {
            return unknown_word(
                word,
                "a type",
                isa::types().iter().filter(|known| known.is_declarable).map(Type::name),
            );
        };
        if !known.is_declarable {
            let bits = format!(".b{}", known.bits.max(8));
            let message =
                format!("only an instruction can have the type `{}`; declare this as `{bits}`", known.name());
            return Err(Diagnostic::error(Code::UnknownWord, word.span(), message)
                .with_fix(format!("Write `{bits}`"), word.span(), bits)
                .into());
        }
        Ok(known)
    }

    /// Whether the module's header allows the type of `variable`.
    pub fn type_gate(&self, variable: Variable<'a>, value_type: &Type) -> Verdict {
        let span = variable.node().child(Field::Type).unwrap_or(variable.node()).span();
        let lacks_mode = value_type.name() == ".samplerref"
            && !self.state.is_snippet
            && self.texture_mode() != "texmode_independent";
        let verdict = self.entry_gate(&value_type.entry, span).and_then(|()| {
            if !lacks_mode {
                return Ok(());
            }
            let error = Diagnostic::error(
                Code::BadDeclaration,
                span,
                "a sampler needs `texmode_independent` in the `.target`",
            );
            Err(self.cite_header(error, self.state.target_node, None).into())
        });
        unless_overlooked(variable, value_type, verdict)
    }

    fn bank(&self, variable: Variable<'a>, bank: Node<'a>) -> Verdict {
        let number = u64::from(small_number(bank)?);
        let is_open_array = variable.linkage() == Some(".extern")
            && variable
                .declarators()
                .all(|declarator| matches!(declarator.dimensions().next(), Some(None | Some(0))));
        match number {
            _ if variable.space() != Some(".const") => {
                refuse(Code::BadDeclaration, bank, "only `.const` memory has banks")
            }
            _ if self.is_from(2, 2) => {
                refuse(Code::Removed, bank, "numbered constant banks were removed in PTX 2.2")
            }
            0 => Ok(()),
            1..=LAST_CONSTANT_BANK if is_open_array => Ok(()),
            1..=LAST_CONSTANT_BANK => refuse(
                Code::BadDeclaration,
                bank,
                "a bank other than 0 holds only `.extern` arrays with no size",
            ),
            _ => refuse(
                Code::BadConstant,
                bank,
                format!("the constant banks are numbered 0 to {LAST_CONSTANT_BANK}"),
            ),
        }
    }

    /// An `.attribute` list. `space` is the variable's, and `None` for a function.
    pub fn attributes(&self, attributes: Node<'a>, space: Option<&str>) -> Verdict {
        self.directive_gate(".attribute", attributes)?;
        for attribute in attributes.children().filter_map(Attribute::cast) {
            let (node, name) = (attribute.node(), attribute.name());
            let (count, form) = match name {
                ".managed" => (0, "`.managed` takes no numbers"),
                ".unified" => (2, "`.unified` takes the two halves of an id, as in `.unified(19, 95)`"),
                _ => {
                    return unknown_word(
                        node.child(Field::Name).unwrap_or(node),
                        "an attribute",
                        [".managed", ".unified"].into_iter(),
                    );
                }
            };
            self.directive_gate(name, node)?;
            if attribute.numbers().count() != count {
                return refuse(Code::BadDeclaration, node, form);
            }
            if space != Some(".global") && (space, name) != (None, ".unified") {
                return refuse(
                    Code::BadDeclaration,
                    node,
                    format!(
                        "a {} cannot be `{name}`; a `.global` variable can",
                        space.map_or("function".into(), |space| format!("`{space}` variable"))
                    ),
                );
            }
        }
        Ok(())
    }
}

/// Turns a mistake that is due to a variable's type into a warning, where `ptxas` fails to look at the type.
pub(super) fn unless_overlooked(variable: Variable<'_>, value_type: &Type, verdict: Verdict) -> Verdict {
    verdict.map_err(|mut error| {
        let (node, is_array) =
            (variable.node(), |declarator: Declarator<'_>| declarator.dimensions().next().is_some());
        let is_in_prototype = node.kind() == Kind::Parameter && node.item().child(Field::Body).is_none();
        let is_overlooked = match value_type.holds {
            TypeKind::Halves => variable.vector_length().is_some(),
            TypeKind::Bits if is_in_prototype => true,
            _ => variable.declarators().all(is_array),
        };
        if is_overlooked {
            (error.severity, error.code) = (Severity::Warning, Code::Tolerated);
        }
        error
    })
}

pub(super) fn alignment(alignment: Node<'_>) -> Verdict {
    let Some(number) = alignment.child(Field::Value) else { return Ok(()) };
    let bytes = small_number(number)?;
    if bytes.is_power_of_two() {
        return Ok(());
    }
    let error = Diagnostic::error(
        Code::BadConstant,
        number.span(),
        format!("an alignment is a power of two, and {bytes} is not"),
    );
    let next = format!("{}", bytes.checked_next_power_of_two().unwrap_or(1 << 31));
    Err(error.with_fix(format!("Align to {next}"), number.span(), next).into())
}

fn vector(word: Node<'_>, element: &Type) -> Verdict {
    let lanes = match word.text() {
        ".v2" => 2,
        ".v4" => 4,
        _ => return refuse(Code::UnknownWord, word, "a vector variable is `.v2` or `.v4`"),
    };
    let bytes = lanes * u64::from(element.bits) / 8;
    let message = match element.holds {
        TypeKind::Predicate | TypeKind::Opaque => format!("there are no vectors of `{}`", element.name()),
        _ if bytes > WIDEST_VECTOR_BYTES => format!(
            "a vector has at most 128 bits, but `{} {}` has {}",
            word.text(),
            element.name(),
            bytes * 8
        ),
        _ => return Ok(()),
    };
    refuse(Code::BadDeclaration, word, message)
}
