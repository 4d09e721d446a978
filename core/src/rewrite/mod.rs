//! Changing PTX: build statements, put them in a document, and rename symbols.
//!
//! Each change gives a new [`Document`](crate::Document), in which all other text is as it was. A change
//! that would not parse is refused. Types and operands are left to [`check`](crate::check).
//!
//! ```
//! use ptxplore_core::{Document, rewrite::{Builder, Edits, Operand}};
//!
//! let document = Document::parse("mul.f32 %f2, %f1, %f1; // scale");
//! let old = document.instructions().next().unwrap();
//! let new = Builder::new("mul.f32").operands([Operand::name("%f2"), Operand::name("%f1"), Operand::F32(0.5)]);
//! let mut edits = Edits::new(&document);
//! edits.replace(old.node(), &new.build()?)?;
//! assert_eq!(edits.apply()?.text(), "mul.f32 %f2, %f1, 0f3F000000; // scale");
//! # Ok::<(), ptxplore_core::rewrite::Error>(())
//! ```

mod bindings;
mod build;
mod edits;
mod rename;

use alloc::string::String;
use core::fmt;

pub use self::{
    build::{Builder, Operand, Statement},
    edits::Edits,
    rename::{check_rename, rename, rename_edits},
};
use crate::{Diagnostic, Span, syntax::lexer::is_word_byte};

/// Why a change was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// This cannot be a name, or not here.
    InvalidName(String),
    /// This is not an opcode with modifiers.
    InvalidMnemonic(String),
    /// The text does not parse, for the reason given.
    Syntax(String),
    /// The node is not a statement of the document being edited.
    NotAStatement,
    /// Two edits change the same text.
    Overlap,
    /// The node is not the name of anything declared in its module.
    NotDeclared,
    /// A range such as `%r<4>` holds the name, so it cannot change alone.
    InRange,
    /// The new name is already declared in the same scope.
    Collision,
    /// Some use of a name would come to mean another declaration.
    Capture,
    /// Debug data mentions the name, and may or may not mean this symbol.
    Ambiguous,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::InvalidName(name) => return write!(formatter, "`{name}` is not a valid name here"),
            Self::InvalidMnemonic(text) => {
                return write!(formatter, "`{text}` is not an opcode with modifiers");
            }
            Self::Syntax(reason) => reason,
            Self::NotAStatement => "the node is not a statement of this document",
            Self::Overlap => "two edits change the same text",
            Self::NotDeclared => "the node is not a declared name",
            Self::InRange => "the name is one of a range, such as `%r<4>`, and cannot change alone",
            Self::Collision => "the new name is already declared in the same scope",
            Self::Capture => "the new name would change what some other use of a name means",
            Self::Ambiguous => "debug data mentions the name, and may mean another symbol",
        })
    }
}

impl core::error::Error for Error {}

fn refuse_errors(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Result<(), Error> {
    diagnostics
        .into_iter()
        .find(Diagnostic::is_error)
        .map_or(Ok(()), |error| Err(Error::Syntax(error.message)))
}

fn is_name_character(character: char) -> bool {
    u8::try_from(character).is_ok_and(is_word_byte)
}

/// Whether `ptxas` takes this as the name of a register, variable, label or function.
fn is_name(text: &str) -> bool {
    let rest = text.strip_prefix(['%', '_', '$']);
    let starts_well = rest.map_or(text.starts_with(char::is_alphabetic), |rest| !rest.is_empty());
    starts_well
        && rest.unwrap_or(text).chars().all(is_name_character)
        && !matches!(text, "WARP_SZ" | "function_name" | "inlined_at")
}

/// `text` with each span replaced. The spans are in order and do not overlap.
fn splice<'a>(text: &str, changes: impl IntoIterator<Item = (Span, &'a str)>) -> String {
    let (mut spliced, mut done) = (String::with_capacity(text.len()), 0);
    for (span, replacement) in changes {
        spliced.extend([&text[done..span.start as usize], replacement]);
        done = span.end as usize;
    }
    spliced + &text[done..]
}
