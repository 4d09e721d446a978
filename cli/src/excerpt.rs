//! Printing a diagnostic with its source lines.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use ptxplore_core::{Code, Diagnostic, Document, Severity, Span};

use crate::{
    input::Input,
    output::{is_unprintable, printable, printable_line},
};

/// A longer line is not shown: laying out megabytes for each diagnostic would take minutes.
const MAX_LINE_BYTES: u32 = 20_000;

/// A message about a place in the input.
pub struct Excerpt<'a> {
    pub severity: Severity,
    pub code: &'a str,
    pub message: &'a str,
    pub span: Span,
    /// Whether to show the source line, or only the position.
    pub shows_line: bool,
    pub label: Option<&'a str>,
    pub related: Option<(Span, &'a str)>,
    pub notes: &'a [&'a str],
    pub help: Option<&'a str>,
}

pub fn write_all(out: &mut dyn Write, input: &Input, diagnostics: &[Diagnostic]) -> io::Result<()> {
    diagnostics.iter().try_for_each(|diagnostic| Excerpt::of(diagnostic).write(out, input))
}

impl<'a> Excerpt<'a> {
    fn of(diagnostic: &'a Diagnostic) -> Self {
        Self {
            severity: diagnostic.severity,
            code: diagnostic.code.name(),
            message: &diagnostic.message,
            span: diagnostic.span,
            shows_line: !matches!(diagnostic.code, Code::NotPtx | Code::TooMany | Code::Unwrapped),
            label: None,
            related: diagnostic.related.as_ref().map(|related| (related.span, &*related.message)),
            notes: &[],
            help: diagnostic.help.as_deref(),
        }
    }

    pub fn write(&self, out: &mut dyn Write, input: &Input) -> io::Result<()> {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            _ => Level::NOTE,
        };
        let (document, path) = (input.analysis.document(), printable_line(&input.name));
        let mut group = Group::with_title(level.primary_title(printable(self.message)).id(self.code));

        group = match SourceLine::around(document, self.span).filter(|_| self.shows_line) {
            Some(line) => group.element(line.snippet(AnnotationKind::Primary, self.label).path(&*path)),
            None => {
                let position = document.position(self.span.start);
                group.element(
                    Origin::path(&*path).line(position.line as usize).char_column(position.column as usize),
                )
            }
        };
        if let Some((span, label)) = self.related
            && let Some(line) = SourceLine::around(document, span)
        {
            group = group.element(line.snippet(AnnotationKind::Context, Some(label)).path(&*path));
        }
        group = group.elements(self.notes.iter().map(|note| Level::NOTE.message(printable(note))));
        if let Some(help) = self.help {
            group = group.element(Level::HELP.message(printable(help)));
        }
        writeln!(out, "{}\n", Renderer::styled().render(&[group]))
    }
}

/// The line on which a span starts, and the part of the span that is on it.
struct SourceLine {
    number: u32,
    text: String,
    marked: Span,
}

impl SourceLine {
    fn around(document: &Document, span: Span) -> Option<Self> {
        let (span, document) = (document.original_span(span), document.original());
        let number = document.position(span.start).line;
        let line = document.line_span(number);
        if line.len() > MAX_LINE_BYTES {
            return None;
        }
        // Each replacement keeps the length in bytes and in characters, and so the marked range.
        let harmless = |character: char| match character.len_utf8() {
            _ if !is_unprintable(character) => character,
            1 => '?',
            2 => '¿',
            _ => char::REPLACEMENT_CHARACTER,
        };
        let text = document.text()[line.range()].chars().map(harmless).collect();
        let [start, end] =
            [span.start, span.end].map(|offset| offset.clamp(line.start, line.end) - line.start);
        Some(Self { number, text, marked: Span::new(start, end) })
    }

    fn snippet(
        self,
        kind: AnnotationKind,
        label: Option<&str>,
    ) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
        Snippet::source(self.text)
            .line_start(self.number as usize)
            .annotation(kind.span(self.marked.range()).label(label))
    }
}
