//! A diagnostic with its lines and columns.

use serde::Serialize;

use crate::{Code, Diagnostic, Document, Span};

/// A [`Diagnostic`] with its lines and columns, and without its related place and fix.
#[derive(Debug, Serialize)]
pub struct Located<'a> {
    severity: &'static str,
    code: Code,
    message: &'a str,
    line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
    span: Span,
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<&'a str>,
}

impl<'a> Located<'a> {
    /// Locates a diagnostic of `document`.
    pub fn new(diagnostic: &'a Diagnostic, document: &Document) -> Self {
        let (span, document) = (document.original_span(diagnostic.span), document.original());
        let (start, end) = (document.position(span.start), document.position(span.end));
        Self {
            severity: diagnostic.severity.name(),
            code: diagnostic.code,
            message: &diagnostic.message,
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
            span,
            help: diagnostic.help.as_deref(),
        }
    }
}
