//! A diagnostic with the lines that it is about.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use ptxplore_core::{Code, Diagnostic, Document, Severity, Span};

use crate::{
    input::Input,
    output::{is_unprintable, printable},
};

/// A longer line is not shown: laying out megabytes for each diagnostic would take minutes.
const LONGEST_SHOWN_LINE: u32 = 20_000;

pub fn write_all(out: &mut dyn Write, input: &Input, diagnostics: &[Diagnostic]) -> io::Result<()> {
    diagnostics.iter().try_for_each(|diagnostic| writeln!(out, "{}\n", render(input, diagnostic)))
}

fn render(input: &Input, diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let (document, path) = (&input.document, printable(&input.name));
    let mut group = Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.code.name()));

    let has_place = !matches!(diagnostic.code, Code::NotPtx | Code::TooMany);
    group = match Line::around(document, diagnostic.span).filter(|_| has_place) {
        Some(line) => group.element(line.snippet(AnnotationKind::Primary, None).path(&*path)),
        None => {
            let position = document.position(diagnostic.span.start);
            group.element(
                Origin::path(&*path).line(position.line as usize).char_column(position.column as usize),
            )
        }
    };
    if let Some(related) = &diagnostic.related
        && let Some(line) = Line::around(document, related.span)
    {
        group = group.element(line.snippet(AnnotationKind::Context, Some(&related.message)).path(&*path));
    }
    if let Some(help) = &diagnostic.help {
        group = group.element(Level::HELP.message(help));
    }
    Renderer::styled().render(&[group])
}

/// The line on which a span starts, and the part of the span that is on it.
struct Line {
    number: u32,
    text: String,
    marked: Span,
}

impl Line {
    fn around(document: &Document, span: Span) -> Option<Self> {
        let number = document.position(span.start).line;
        let line = document.line_span(number);
        if line.len() > LONGEST_SHOWN_LINE {
            return None;
        }
        // Each replacement keeps the length in bytes and in characters, and so the marked range.
        let harmless = |character: char| match character {
            _ if !is_unprintable(character) => character,
            _ if character.is_ascii() => '?',
            _ => '¿',
        };
        let text = document.text()[line.range()].chars().map(harmless).collect();
        let [start, end] = [span.start, span.end].map(|offset| offset.min(line.end) - line.start);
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
