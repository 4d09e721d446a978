//! Which variables can be declared, and where.

use alloc::{format, string::String};

use super::{
    context::{Context, Verdict, refuse},
    symbols::{Origin, Storage},
};
use crate::{
    Code, Diagnostic,
    isa::{self, Holds, SpecialRegister, Type},
    syntax::{
        Field, Kind, Node,
        ast::{Attribute, Declarator, Variable},
    },
    words::{list, nearest, quoted},
};

const WIDEST_VECTOR_BYTES: u64 = 16;
const LAST_CONSTANT_BANK: u64 = 10;
const WIDEST_ARGUMENT_ALIGNMENT: u64 = 128;

/// Where a variable statement stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Module,
    Body,
    /// At the top of a snippet, which could be either.
    Unknown,
}

/// A declared name with all that its statement says about it.
#[derive(Clone, Copy)]
pub(super) struct Declared<'a> {
    pub declarator: Declarator<'a>,
    pub storage: Storage,
}

impl<'a> Declared<'a> {
    /// The name that a parameter declares, unless its declaration has a mistake.
    pub fn of_parameter(parameter: Variable<'a>, origin: Origin) -> Option<Self> {
        let declarator = parameter.declarators().next()?;
        Some(Self { declarator, storage: Storage::of(parameter, declarator, origin)? })
    }

    pub fn name(self) -> Node<'a> {
        self.declarator.node().child(Field::Name).unwrap_or(self.declarator.node())
    }

    /// Whether it is an array with `[]` or, which is the same, `[0]`.
    pub fn is_unsized(self) -> bool {
        self.storage.is_array && matches!(self.declarator.dimensions().next(), Some(None | Some(0)))
    }

    /// Its size, which is 0 if it is unsized.
    pub fn bytes(self) -> u64 {
        self.declarator
            .dimensions()
            .fold(self.storage.element_bytes(), |bytes, bound| bytes.saturating_mul(bound.unwrap_or(0)))
    }

    /// Its type for a message: `.b32` or `.v2 .f32[4]`.
    pub fn describe(self) -> String {
        let vector =
            if self.storage.lanes > 1 { format!(".v{} ", self.storage.lanes) } else { String::new() };
        let bounds: String =
            self.declarator.node().children_in(Field::Dimension).take(4).map(Node::text).collect();
        quoted(&format!("{vector}{}{bounds}", self.storage.value_type.name()))
    }
}

/// The verdict on a word that is none of the `known`. `what` has its article.
pub(super) fn unknown_word<'k, T>(
    word: Node<'_>,
    what: &str,
    known: impl Iterator<Item = &'k str> + Clone,
) -> Verdict<T> {
    let error =
        Diagnostic::error(Code::UnknownWord, word.span(), format!("{} is not {what}", quoted(word.text())));
    Err(match nearest(word.text(), known.clone()) {
        Some(similar) => error.with_help(format!("did you mean `{similar}`?")).with_fix(
            format!("Write `{similar}`"),
            word.span(),
            similar,
        ),
        None => error.with_help(format!("it can be {}", list(known.map(quoted), "or"))),
    }
    .into())
}

/// The value of a number in a declaration, for which `ptxas` has 32 bits.
pub(super) fn small_number(number: Node<'_>) -> Verdict<u32> {
    let value = number.value().and_then(|value| value.as_u64()).unwrap_or(1);
    u32::try_from(value).or_else(|_| refuse(Code::BadConstant, number, "this number does not fit in 32 bits"))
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

impl<'a> Context<'a, '_> {
    pub fn variable_statement(&mut self, variable: Variable<'a>, place: Place) {
        if variable.node().is_broken() {
            return;
        }
        if let Err(error) =
            self.qualifiers(variable).and_then(|value_type| self.placement(variable, value_type, place))
        {
            return self.report(*error);
        }
        let is_private = place == Place::Module && variable.linkage().is_none();
        for declarator in variable.declarators() {
            let Some(storage) = Storage::of(variable, declarator, Origin::Statement) else { return };
            let declared = Declared { declarator, storage };
            let verdict = self
                .shape_in_space(declared)
                .and_then(|()| bounds(declared))
                .and_then(|()| self.initializer(declared));
            self.report_failure(verdict);
            if is_private
                && declarator.name().starts_with('%')
                && SpecialRegister::from_name(declarator.name()).is_some()
            {
                let message = format!("{} is the name of a special register", quoted(declarator.name()));
                self.report(Diagnostic::error(Code::Duplicate, declared.name().span(), message));
            }
        }
    }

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
        self.entry_gate(&known.entry, word.span())?;
        if known.name() == ".samplerref"
            && !self.state.is_snippet
            && self.texture_mode() != "texmode_independent"
        {
            let error = Diagnostic::error(
                Code::BadDeclaration,
                word.span(),
                "a sampler needs `texmode_independent` in the `.target`",
            );
            return Err(self.cite_header(error, self.state.target_node, None).into());
        }
        Ok(known)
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

    /// Whether the state space and the linkage suit each other, the type and the place.
    fn placement(&self, variable: Variable<'a>, value_type: &Type, place: Place) -> Verdict {
        let Some(space) = variable.node().child(Field::Space) else { return Ok(()) };
        let is_opaque = value_type.holds == Holds::Opaque;
        if let Some(linkage) = variable.node().child(Field::Linkage) {
            if place == Place::Body {
                return refuse(
                    Code::Misplaced,
                    linkage,
                    format!("a variable with `{}` belongs outside any function", linkage.text()),
                );
            }
            if linkage.text() == ".common" && (space.text() != ".global" || is_opaque) {
                return refuse(
                    Code::BadDeclaration,
                    linkage,
                    "only `.global` numbers and arrays of them can be `.common`",
                );
            }
        }
        let (code, message) = match (space.text(), place) {
            (_, Place::Body) if is_opaque => (
                Code::Misplaced,
                format!(
                    "a `{}` belongs outside any function, or among a kernel's parameters",
                    value_type.name()
                ),
            ),
            (".global", _) | (".param", Place::Unknown) => return Ok(()),
            _ if is_opaque => (Code::WrongSpace, format!("a `{}` must be `.global`", value_type.name())),
            (name @ (".reg" | ".local"), Place::Module) if self.is_from(3, 0) => {
                (Code::Misplaced, format!("a `{name}` variable belongs inside a function"))
            }
            (".param", Place::Module) => {
                (Code::Misplaced, "a `.param` variable belongs in a function's parameters or body".into())
            }
            (".param", Place::Body) if self.is_from(1, 4) && self.is_before(2, 0) => (
                Code::Misplaced,
                "in PTX 1.4 and 1.5, a `.param` variable belongs in a kernel's parameter list".into(),
            ),
            (".tex", Place::Body) => {
                (Code::Misplaced, "a `.tex` variable belongs outside any function".into())
            }
            (".tex", _) if !matches!(value_type.name(), ".u32" | ".u64") => {
                (Code::BadDeclaration, "a `.tex` variable is `.u32` or `.u64`".into())
            }
            _ => return Ok(()),
        };
        refuse(code, space, message)
    }

    /// Whether the state space of a variable or parameter can hold it.
    pub fn shape_in_space(&self, declared: Declared<'a>) -> Verdict {
        let Storage { space, value_type, lanes, is_array, origin, .. } = declared.storage;
        let name = || quoted(declared.declarator.name());
        let message = match space {
            ".reg" if is_array => {
                let error = Diagnostic::error(
                    Code::BadDeclaration,
                    declared.declarator.node().span(),
                    "registers cannot form an array",
                );
                return Err(error
                    .with_help(
                        "`%r<4>` declares `%r0` to `%r3`; an array to index belongs in `.local` memory",
                    )
                    .into());
            }
            ".reg" => return Ok(()),
            _ if value_type.holds == Holds::Predicate => {
                format!("{} is a predicate, so it must be in `.reg`", name())
            }
            ".param" if !is_array && (lanes > 1 || value_type.holds == Holds::Halves) => {
                let bytes = declared.bytes();
                format!(
                    "a `.param` cannot be {}; declare {} as `.align {bytes} .b8` with {bytes} elements",
                    declared.describe(),
                    name()
                )
            }
            ".param"
                if origin != Origin::KernelParameter
                    && declared.storage.alignment() > WIDEST_ARGUMENT_ALIGNMENT =>
            {
                format!(
                    "{} is passed in a call, so it can be aligned to at most {WIDEST_ARGUMENT_ALIGNMENT} bytes",
                    name()
                )
            }
            _ => return Ok(()),
        };
        refuse(Code::BadDeclaration, declared.name(), message)
    }
}

fn vector(word: Node<'_>, element: &Type) -> Verdict {
    let lanes = match word.text() {
        ".v2" => 2,
        ".v4" => 4,
        _ => return refuse(Code::UnknownWord, word, "a vector variable is `.v2` or `.v4`"),
    };
    let bytes = lanes * u64::from(element.bits) / 8;
    let message = match element.holds {
        Holds::Predicate | Holds::Opaque => format!("there are no vectors of `{}`", element.name()),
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

fn bounds(declared: Declared<'_>) -> Verdict {
    let declarator = declared.declarator;
    if !declared.storage.is_array {
        return declarator.node().child(Field::Count).map_or(Ok(()), |count| small_number(count).map(drop));
    }
    let dimensions = declarator.node().children_in(Field::Dimension).zip(declarator.dimensions());
    for (index, (dimension, _)) in dimensions.enumerate().filter(|(_, (_, bound))| bound.unwrap_or(0) == 0) {
        if index > 0 {
            return refuse(
                Code::BadDeclaration,
                dimension,
                "only the first dimension of an array can go without a size",
            );
        }
        if !declared.storage.is_extern && declarator.initializer().is_none() {
            let help = match declared.storage.space {
                ".shared" => {
                    "for shared memory that the launch sizes, write `.extern .shared` outside any function"
                }
                _ => "only an `.extern` array, or one with an initialiser, can go without",
            };
            return Err(Diagnostic::error(
                Code::BadDeclaration,
                dimension.span(),
                format!("{} needs a size", quoted(declarator.name())),
            )
            .with_help(help)
            .into());
        }
    }
    Ok(())
}
