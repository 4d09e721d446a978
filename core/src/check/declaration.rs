//! Which variables can be declared, and where.

use alloc::{format, string::String};

use super::{
    context::{Context, Verdict, refuse},
    qualifiers::unless_overlooked,
};
use crate::{
    Code, Diagnostic,
    isa::{SpecialRegister, Type, TypeKind},
    model::{Origin, Storage},
    syntax::{
        Field, Node,
        ast::{Declarator, Variable},
    },
    words::{list, nearest, quoted},
};

const WIDEST_ARGUMENT_ALIGNMENT: u64 = 128;

/// The level at which a variable statement stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Level {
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

impl<'a> Context<'a, '_> {
    pub fn variable_statement(&mut self, variable: Variable<'a>, level: Level) {
        if variable.node().is_broken() {
            return;
        }
        if let Err(error) = self.qualifiers(variable).and_then(|value_type| {
            self.placement(variable, value_type, level).and_then(|()| self.type_gate(variable, value_type))
        }) {
            let is_error = error.is_error();
            self.report(*error);
            if is_error {
                return;
            }
        }
        let is_private = level == Level::Module && variable.linkage().is_none();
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

    /// Whether the state space and the linkage suit each other, the type and the place.
    fn placement(&self, variable: Variable<'a>, value_type: &Type, level: Level) -> Verdict {
        let Some(space) = variable.node().child(Field::Space) else { return Ok(()) };
        let is_opaque = value_type.holds == TypeKind::Opaque;
        if let Some(linkage) = variable.node().child(Field::Linkage) {
            if level == Level::Body {
                return refuse(
                    Code::Misplaced,
                    linkage,
                    format!("a variable with `{}` belongs outside any function", linkage.text()),
                );
            }
            if linkage.text() == ".common" && (space.text() != ".global" || is_opaque) {
                let verdict = refuse(
                    Code::BadDeclaration,
                    linkage,
                    "only `.global` numbers and arrays of them can be `.common`",
                );
                return if space.text() == ".global" {
                    unless_overlooked(variable, value_type, verdict)
                } else {
                    verdict
                };
            }
        }
        let (code, message) = match (space.text(), level) {
            (_, Level::Body) if is_opaque => (
                Code::Misplaced,
                format!(
                    "a `{}` belongs outside any function, or among a kernel's parameters",
                    value_type.name()
                ),
            ),
            (".global", _) | (".param", Level::Unknown) => return Ok(()),
            (name, _) if is_opaque && name != ".param" => {
                let verdict =
                    refuse(Code::WrongSpace, space, format!("a `{}` must be `.global`", value_type.name()));
                return unless_overlooked(variable, value_type, verdict);
            }
            (name @ (".reg" | ".local"), Level::Module) if self.is_from(3, 0) => {
                (Code::Misplaced, format!("a `{name}` variable belongs inside a function"))
            }
            (".param", Level::Module) => {
                (Code::Misplaced, "a `.param` variable belongs in a function's parameters or body".into())
            }
            (".param", Level::Body) if self.is_from(1, 4) && self.is_before(2, 0) => (
                Code::Misplaced,
                "in PTX 1.4 and 1.5, a `.param` variable belongs in a kernel's parameter list".into(),
            ),
            (".tex", Level::Body) => {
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
            _ if value_type.holds == TypeKind::Predicate => {
                format!("{} is a predicate, so it must be in `.reg`", name())
            }
            ".param" if !is_array && (lanes > 1 || value_type.holds == TypeKind::Halves) => {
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
