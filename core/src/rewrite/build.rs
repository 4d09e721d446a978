//! New statements, from parts or from text.

use alloc::{format, string::String, vec::Vec};
use core::fmt;

use super::{Error, is_name, is_name_character, refuse_errors};
use crate::{
    Document,
    print::{Style, format_node},
    syntax::{Field, ast},
};

/// One statement that is known to parse. It displays as PTX.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement(pub(super) String);

impl Statement {
    /// Reads any one statement of a function's body, such as `.reg .b32 sum;` or `LOOP:`.
    ///
    /// # Errors
    ///
    /// If the text has a syntax error, or is not exactly one statement.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let document = Document::parse(format!(".entry k() {{\n{text}\n}}"));
        refuse_errors(document.syntax_diagnostics())?;
        let items = document.modules().flat_map(|module| module.nodes());
        let body = only(items).and_then(|function| function.child(Field::Body));
        let statement = body.and_then(|body| only(body.children()));
        let statement = statement.ok_or_else(|| Error::Syntax("expected exactly one statement".into()))?;
        Ok(Self(format_node(statement, Style::Aligned)))
    }
}

fn only<T>(mut all: impl Iterator<Item = T>) -> Option<T> {
    all.next().filter(|_| all.next().is_none())
}

impl fmt::Display for Statement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The parts of a new instruction.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Builder {
    guard: Option<Operand>,
    mnemonic: String,
    operands: Vec<Operand>,
}

impl Builder {
    /// Starts from an opcode with its modifiers, such as `ld.global.f32`.
    pub fn new(mnemonic: impl Into<String>) -> Self {
        Self { guard: None, mnemonic: mnemonic.into(), operands: Vec::new() }
    }

    /// Runs it only if the predicate is true: `@%p1`.
    pub fn when(self, predicate: impl Into<String>) -> Self {
        Self { guard: Some(Operand::Name(predicate.into())), ..self }
    }

    /// Runs it only if the predicate is false: `@!%p1`.
    pub fn unless(self, predicate: impl Into<String>) -> Self {
        Self { guard: Some(Operand::Not(predicate.into())), ..self }
    }

    /// Adds operands after those that it has.
    pub fn operands(mut self, operands: impl IntoIterator<Item = impl Into<Operand>>) -> Self {
        self.operands.extend(operands.into_iter().map(Into::into));
        self
    }

    /// Puts the parts together.
    ///
    /// # Errors
    ///
    /// If a name or the mnemonic is malformed, or PTX has no such shape, as with a vector of vectors.
    pub fn build(&self) -> Result<Statement, Error> {
        let is_word = |word: &str| !word.is_empty() && word.chars().all(is_name_character);
        let (opcode, _) = self.mnemonic.split_once('.').unwrap_or((&self.mnemonic, ""));
        if !is_name(opcode) || !self.mnemonic.split('.').flat_map(|part| part.split("::")).all(is_word) {
            return Err(Error::InvalidMnemonic(self.mnemonic.clone()));
        }
        let guard = self.guard.as_ref().map(Operand::text).transpose()?;
        let guard = guard.map(|guard| format!("@{guard} ")).unwrap_or_default();
        Statement::parse(&format!("{guard}{} {};", self.mnemonic, joined(&self.operands)?))
    }
}

/// An operand of a new instruction. One of an existing instruction converts with `into`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Operand {
    /// A register, variable, label or function, with any selector: `%r1`, `%tid.x`, `LOOP`.
    Name(String),
    /// `-4`
    Integer(i64),
    /// An integer in hexadecimal: `0xFF00`.
    Bits(u64),
    /// An exact single-precision literal: `0f3F800000`.
    F32(f32),
    /// An exact double-precision literal: `0d3FF0000000000000`.
    F64(f64),
    /// A register or variable, and a number of bytes to add: `[%rd1+4]`.
    Address(String, i64),
    /// `{%f1, %f2}`
    Vector(Vec<Operand>),
    /// A texture, surface or tensor with coordinates: `[map, {%r1, %r2}]`.
    Tuple(Vec<Operand>),
    /// The results or arguments of a call: `(a, b)`.
    List(Vec<Operand>),
    /// A result and a predicate: `%r1|%p1`.
    Pair(String, String),
    /// `!%p1`
    Not(String),
    /// `_`
    Sink,
    /// The text of an operand of an existing instruction.
    #[non_exhaustive]
    Copied(String),
}

impl Operand {
    /// Short for [`Operand::Name`].
    pub fn name(name: impl Into<String>) -> Self {
        Self::Name(name.into())
    }

    fn text(&self) -> Result<String, Error> {
        Ok(match self {
            Self::Name(name) => checked(name)?.into(),
            Self::Integer(value) => format!("{value}"),
            Self::Bits(bits) => format!("0x{bits:X}"),
            Self::F32(value) => format!("0f{:08X}", value.to_bits()),
            Self::F64(value) => format!("0d{:016X}", value.to_bits()),
            Self::Address(base, 0) => format!("[{}]", checked(base)?),
            Self::Address(base, offset) => format!("[{}+{offset}]", checked(base)?),
            Self::Vector(elements) => format!("{{{}}}", joined(elements)?),
            Self::Tuple(elements) => format!("[{}]", joined(elements)?),
            Self::List(elements) => format!("({})", joined(elements)?),
            Self::Pair(value, predicate) => format!("{}|{}", checked(value)?, checked(predicate)?),
            Self::Not(predicate) => format!("!{}", checked(predicate)?),
            Self::Sink => "_".into(),
            Self::Copied(text) => text.clone(),
        })
    }
}

impl From<ast::Operand<'_>> for Operand {
    fn from(operand: ast::Operand<'_>) -> Self {
        Self::Copied(format_node(operand.node(), Style::Compact))
    }
}

fn checked(text: &str) -> Result<&str, Error> {
    let is_valid = match text.split_once('.') {
        Some((name, selector)) => is_name(name) && is_name(selector),
        None => is_name(text),
    };
    if is_valid { Ok(text) } else { Err(Error::InvalidName(text.into())) }
}

fn joined(operands: &[Operand]) -> Result<String, Error> {
    Ok(operands.iter().map(Operand::text).collect::<Result<Vec<_>, _>>()?.join(", "))
}
