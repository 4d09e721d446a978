//! What the library has to say about a piece of text.

use alloc::{format, string::String, vec::Vec};

use crate::{Span, limits::MAX_DIAGNOSTICS};

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Something that was assumed or skipped.
    Note,
    /// Something suspect that may still assemble.
    Warning,
    /// Something that `ptxas` would refuse.
    Error,
}

impl Severity {
    /// `"note"`, `"warning"` or `"error"`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

named_enum! {
    /// The kind of a [`Diagnostic`]. Its name never changes, though the message may.
    pub enum Code {
        /// Something other than what the grammar needs here.
        UnexpectedToken = "unexpected-token",
        /// A statement without its closing `;`.
        MissingSemicolon = "missing-semicolon",
        /// A block, comment or string that never ends.
        Unclosed = "unclosed",
        /// A number that is misspelt or too large.
        BadNumber = "bad-number",
        /// A name with a character that PTX does not allow there.
        BadName = "bad-name",
        /// A directive that PTX does not have.
        UnknownDirective = "unknown-directive",
        /// A directive or statement in a place that does not take it.
        Misplaced = "misplaced",
        /// Input past one of the [limits](crate::limits).
        LimitExceeded = "limit-exceeded",
        /// The text is in another language, or is not text.
        NotPtx = "not-ptx",
        /// There is no `.version`, so the text is read as a snippet.
        Snippet = "snippet",
        /// Code fences or a tool's banners were skipped.
        Wrapper = "wrapper",
        /// The PTX was taken out of a log, a string, a diff or a binary.
        Unwrapped = "unwrapped",
        /// C++ names stand where PTX has mangled ones.
        DemangledNames = "demangled-names",
        /// Invisible or non-ASCII characters were read as spaces.
        UnusualSpace = "unusual-space",
        /// The text holds more than one module.
        SeveralModules = "several-modules",
        /// The module's `.version` is later than this library knows.
        NewerVersion = "newer-version",
        /// An opcode that PTX does not have.
        UnknownInstruction = "unknown-instruction",
        /// A modifier that the instruction does not take, or not with the others.
        BadModifier = "bad-modifier",
        /// A modifier that the instruction needs.
        MissingModifier = "missing-modifier",
        /// The right modifiers in an order that `ptxas` refuses.
        ModifierOrder = "modifier-order",
        /// Too few operands, or too many.
        OperandCount = "operand-count",
        /// The wrong kind of operand, such as a constant for a result.
        OperandKind = "operand-kind",
        /// An operand of the wrong type.
        OperandType = "operand-type",
        /// A constant that is out of range, or has no value.
        BadConstant = "bad-constant",
        /// A variable in the wrong state space.
        WrongSpace = "wrong-space",
        /// A name that is not declared where it is used.
        Undeclared = "undeclared",
        /// A name that is declared twice in one scope.
        Duplicate = "duplicate",
        /// A type, target, attribute or other word that PTX does not have in this place.
        UnknownWord = "unknown-word",
        /// A `.version`, `.target` or `.address_size` that is missing, out of order or impossible.
        BadHeader = "bad-header",
        /// A variable, parameter or function that cannot be declared like this.
        BadDeclaration = "bad-declaration",
        /// An initial value that does not suit its variable.
        BadInitializer = "bad-initializer",
        /// A call, definition or alias that disagrees with a declaration.
        Mismatch = "mismatch",
        /// A function that is declared but never gets a body.
        Undefined = "undefined",
        /// An `.extern` name that only linking can resolve.
        Unresolved = "unresolved",
        /// More shared or constant memory than there is.
        TooMuchMemory = "too-much-memory",
        /// An instruction that `ptxas` leaves out.
        Ignored = "ignored",
        /// Something that the module's `.version` does not have yet.
        NeedsVersion = "needs-version",
        /// Something that the module's `.target` does not have.
        NeedsTarget = "needs-target",
        /// Something that the module's `.version` no longer has.
        Removed = "removed",
        /// Something that `ptxas` takes although the manual forbids it.
        Tolerated = "tolerated",
        /// What `ptxas` itself said, in a log that the user gave.
        Ptxas = "ptxas",
        /// More diagnostics were found than are listed.
        TooMany = "too-many",
    }
}

/// An error, warning or note about a span of the text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// What kind of thing it is.
    pub code: Code,
    /// What is wrong, with code in `backticks`.
    pub message: String,
    /// Where. It is empty when something is missing.
    pub span: Span,
    /// What to do about it.
    pub help: Option<String>,
    /// Another place that explains it.
    pub related: Option<Related>,
    /// An edit that mends it.
    pub fix: Option<Fix>,
}

/// A second place that a [`Diagnostic`] points to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Related {
    /// Where.
    pub span: Span,
    /// What is there.
    pub message: String,
}

/// A replacement that mends a [`Diagnostic`].
///
/// ```
/// use ptxplore_core::{Document, check::check};
///
/// let mut document = Document::parse("mul.lo.s32 %r1, %r2, 4");
/// let fix = check(&document).into_iter().find_map(|diagnostic| diagnostic.fix).unwrap();
/// document.edit(fix.span, &fix.replacement).unwrap();
/// assert_eq!(document.text(), "mul.lo.s32 %r1, %r2, 4;");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Fix {
    /// A few words for a button.
    pub title: String,
    /// The text to replace.
    pub span: Span,
    /// What to put there.
    pub replacement: String,
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, code: Code, span: Span, message: impl Into<String>) -> Self {
        Self { severity, code, message: message.into(), span, help: None, related: None, fix: None }
    }

    pub(crate) fn error(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, span, message)
    }

    pub(crate) fn warning(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, span, message)
    }

    pub(crate) fn note(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, code, span, message)
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn with_related(self, span: Span, message: impl Into<String>) -> Self {
        Self { related: Some(Related { span, message: message.into() }), ..self }
    }

    pub(crate) fn with_fix(
        self,
        title: impl Into<String>,
        span: Span,
        replacement: impl Into<String>,
    ) -> Self {
        Self { fix: Some(Fix { title: title.into(), span, replacement: replacement.into() }), ..self }
    }

    pub(crate) fn shifted(mut self, by: u32) -> Self {
        self.spans().for_each(|span| *span = span.shifted(by));
        self
    }

    pub(crate) fn spans(&mut self) -> impl Iterator<Item = &mut Span> {
        let (related, fix) = (self.related.as_mut(), self.fix.as_mut());
        [Some(&mut self.span), related.map(|it| &mut it.span), fix.map(|it| &mut it.span)]
            .into_iter()
            .flatten()
    }

    /// Whether `ptxas` would refuse the text because of this.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Collects diagnostics, and only counts those past the limit.
#[derive(Debug, Default)]
pub(crate) struct DiagnosticList {
    listed: Vec<Diagnostic>,
    omitted: usize,
    omitted_error: bool,
}

impl DiagnosticList {
    pub fn is_full(&self) -> bool {
        self.listed.len() >= MAX_DIAGNOSTICS
    }

    /// How many diagnostics it has been given.
    pub fn count(&self) -> usize {
        self.listed.len() + self.omitted
    }

    /// Those that came after the first `count`, unless some of them were only counted.
    pub fn since(&self, count: usize) -> Option<&[Diagnostic]> {
        if count == self.count() { Some(&[]) } else { self.listed.get(count..).filter(|_| self.omitted == 0) }
    }

    pub fn push(&mut self, diagnostic: Diagnostic) {
        if self.is_full() {
            self.omit(1, diagnostic.is_error());
        } else {
            self.listed.push(diagnostic);
        }
    }

    pub fn omit(&mut self, count: usize, are_errors: bool) {
        self.omitted += count;
        self.omitted_error |= are_errors && count > 0;
    }

    /// The diagnostics in text order, ending with a count of those left out.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        tiny_sort::stable::sort_by_key(&mut self.listed, |diagnostic| diagnostic.span.start);
        if self.omitted > 0 {
            let severity = if self.omitted_error { Severity::Error } else { Severity::Note };
            let place = Span::at(self.listed.last().map_or(0, |last| last.span.start));
            let message = format!("{} more problems are not listed", self.omitted);
            self.listed.push(Diagnostic::new(severity, Code::TooMany, place, message));
        }
        self.listed
    }
}
