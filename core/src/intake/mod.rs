//! Turns what a user has into PTX text, with a map back to where it stood. `docs/intake.md` lists what is read.
//!
//! [`Document::unwrapped`](crate::Document::unwrapped) is the usual way in, since it leaves plain PTX alone.
//!
//! ```
//! use ptxplore_core::intake::{Side, Wrapping, unwrap};
//!
//! let log = "10:01 starting the build\n10:02 mov.u32 %r1, 4;\n10:02 ret;\n";
//! let unwrapped = unwrap(log, Side::New).unwrap();
//! assert_eq!(unwrapped.text, "mov.u32 %r1, 4;\nret;\n");
//! assert!(unwrapped.origin.has(Wrapping::Prefixes));
//! assert_eq!(unwrapped.origin.offset(0), 31);
//! ```

#[cfg(feature = "binary")]
pub mod binary;
mod controls;
mod elisions;
mod extract;
mod fences;
mod file_check;
mod html;
mod inline_asm;
mod line_kind;
mod literals;
mod prefixes;
mod strings;
mod surroundings;
mod unified_diff;

use alloc::{format, string::String, vec::Vec};

use self::extract::{Extract, Piece};
pub(crate) use self::inline_asm::STAND_IN;
use crate::{
    Code, Diagnostic, Span,
    limits::{MAX_TEXT_BYTES, MAX_WRAPPINGS},
    words::list,
};

/// The characters of a skipped line that [`Origin::in_place`] keeps.
const LONGEST_COMMENT: usize = 200;

named_enum! {
    /// Something around PTX, or mixed into it.
    pub enum Wrapping {
        /// A terminal's escape sequences.
        Colours = "colours",
        /// Bytes that are no text, before or after a module.
        Bytes = "bytes",
        /// HTML's entities and tags.
        Html = "html",
        /// A unified diff.
        Diff = "diff",
        /// The `CHECK` lines of a compiler's test.
        FileCheck = "file-check",
        /// String literals, with their escapes.
        Strings = "strings",
        /// `asm` statements, with their operands.
        InlineAsm = "inline-asm",
        /// A time, a number, a name or a quote mark before each line.
        Prefixes = "prefixes",
        /// Markdown's code blocks.
        Fences = "fences",
        /// Other lines before, between or after the PTX.
        Surroundings = "surroundings",
        /// `...` in the place of something that was left out.
        Elisions = "elisions",
    }
}

impl Wrapping {
    fn remedy(self) -> &'static str {
        match self {
            Self::Colours => "dropping colour codes",
            Self::Bytes => "skipping bytes that are no text",
            Self::Html => "decoding HTML",
            Self::Diff => "taking one side of a diff",
            Self::FileCheck => "reading the `CHECK` lines of a test",
            Self::Strings => "decoding strings",
            Self::InlineAsm => "reading `asm` statements with their operands",
            Self::Prefixes => "dropping the prefix of each line",
            Self::Fences => "taking the code blocks",
            Self::Surroundings => "skipping the text around it",
            Self::Elisions => "passing over `...`",
        }
    }

    fn take_off(self, text: &str, side: Side) -> Option<Extract<'_>> {
        match self {
            Self::Colours => controls::without_colours(text),
            Self::Bytes => controls::between_bytes(text),
            Self::Html => html::decoded(text),
            Self::Diff => unified_diff::side(text, side),
            Self::FileCheck => file_check::expectations(text),
            Self::Strings => strings::contents(text),
            Self::InlineAsm => inline_asm::statements(text),
            Self::Prefixes => prefixes::stripped(text),
            Self::Fences => fences::blocks(text),
            Self::Surroundings => surroundings::trimmed(text),
            Self::Elisions => elisions::closed(text),
        }
    }
}

/// Which text of a diff to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The context and the removed lines.
    Old,
    /// The context and the added lines.
    New,
}

/// PTX that stood inside some other text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unwrapped {
    /// The PTX alone.
    pub text: String,
    /// How it came out of the original.
    pub origin: Origin,
}

/// The way back from unwrapped PTX to the text that it stood in.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// From the outermost inwards.
    layers: Vec<(Wrapping, Vec<Piece>)>,
}

/// Takes off one wrapping after another. `None` if it finds none.
///
/// It judges by the look of lines. Whether the result is PTX is for the parser to say.
pub fn unwrap(original: &str, side: Side) -> Option<Unwrapped> {
    let original = controls::with_line_feeds(original);
    let (mut inner, mut origin) = (None::<String>, Origin::default());
    while origin.layers.len() < MAX_WRAPPINGS {
        let text = inner.as_deref().unwrap_or(&original);
        let peeled = Wrapping::ALL.iter().filter(|_| text.len() <= MAX_TEXT_BYTES).find_map(|&wrapping| {
            Some((wrapping, wrapping.take_off(text, side).filter(|extract| extract.text != text)?))
        });
        let Some((wrapping, Extract { text, pieces, .. })) = peeled else { break };
        origin.layers.push((wrapping, pieces));
        inner = Some(text);
    }
    Some(Unwrapped { text: inner?, origin })
}

impl Origin {
    /// Whether this wrapping was taken off.
    pub fn has(&self, wanted: Wrapping) -> bool {
        self.layers.iter().any(|&(wrapping, _)| wrapping == wanted)
    }

    /// Where a byte of the PTX stood in the original.
    pub fn offset(&self, offset: u32) -> u32 {
        self.layers.iter().rev().fold(offset, |offset, (_, pieces)| Piece::trace(pieces, offset))
    }

    /// The bytes of the original from the first of a span to its last.
    pub fn span(&self, span: Span) -> Span {
        match span.end.checked_sub(1) {
            // What is missing belongs after the byte before it, and not after the next line's prefix.
            Some(last) if span.is_empty() => Span::at(self.offset(last) + 1),
            Some(last) => {
                let start = self.offset(span.start);
                Span::new(start, start.max(self.offset(last) + 1))
            }
            None => Span::at(self.offset(0)),
        }
    }

    /// A note that tells the user what was done.
    pub fn note(&self) -> Diagnostic {
        let mut steps: Vec<String> = Vec::new();
        for (wrapping, _) in &self.layers {
            steps.extend(Some(wrapping.remedy().into()).filter(|step| !steps.contains(step)));
        }
        let message = format!("the PTX was found by {}", list(steps, "and"));
        Diagnostic::note(Code::Unwrapped, Span::at(0), message)
            .with_help(self.caveat().unwrap_or("`ptxas` takes only the PTX itself"))
    }

    /// What the PTX cannot be trusted for, if anything.
    pub fn caveat(&self) -> Option<&'static str> {
        match () {
            () if self.has(Wrapping::InlineAsm) => {
                Some("computed constants have stand-ins, and statements built by macros are left out")
            }
            () if self.has(Wrapping::Elisions) => Some("what was left out is not checked"),
            () => None,
        }
    }

    /// The PTX with the skipped lines of `original` as comments.
    pub(crate) fn in_place(&self, ptx: &str, original: &str) -> String {
        let (mut text, mut written) = (String::with_capacity(ptx.len()), 0);
        let original = controls::with_line_feeds(original);
        let mut originals = original.split_inclusive('\n').enumerate().peekable();
        let (mut passed, mut offset) = (0, 0);
        for line in ptx.split_inclusive('\n') {
            let from = self.offset(offset) as usize;
            while let Some((index, skipped)) = originals.next_if(|(_, next)| passed + next.len() <= from) {
                passed += skipped.len();
                if index == written {
                    let kept = skipped.chars().filter(|&it| !it.is_control() || it == '\t');
                    let kept: String = kept.take(LONGEST_COMMENT).collect();
                    let is_plain = kept.trim().is_empty() || kept.trim_start().starts_with("//");
                    text.extend([if is_plain { "" } else { "// " }, kept.trim_end(), "\n"]);
                    written += 1;
                }
            }
            text += line;
            (written, offset) = (written + 1, offset + line.len() as u32);
        }
        text
    }
}
