//! The errors and warnings that `ptxas` prints.

use alloc::{format, string::String, vec::Vec};

use crate::{Code, Diagnostic, Document, Severity, Span, limits::MAX_DIAGNOSTICS, syntax::Field};

/// How far edits may have moved a line, for a complaint to follow it.
const FARTHEST_MOVE: u32 = 2000;

const MOST_BLANK_LINES: u32 = 3;

/// One error or warning of `ptxas`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Complaint {
    /// The line of the file that `ptxas` was given, if it names one.
    pub line: Option<u32>,
    /// A fatal error is an error.
    pub severity: Severity,
    /// In the words of `ptxas`.
    pub message: String,
}

impl Complaint {
    /// Those of a log, in its order. Other lines are skipped.
    pub fn read(log: &str) -> Vec<Self> {
        let mut complaints = Vec::new();
        for complaint in log.split(['\n', '\r']).filter_map(Self::of_line) {
            // A build for several targets repeats them.
            if !complaints.contains(&complaint) {
                complaints.push(complaint);
            }
            if complaints.len() == MAX_DIAGNOSTICS {
                break;
            }
        }
        complaints
    }

    /// Those with a line in the log that a document was [`unwrapped`](Document::unwrapped) from, if that has one module.
    pub fn around(document: &Document) -> Vec<Self> {
        let log = document
            .origin()
            .filter(|_| document.modules().len() == 1)
            .map_or("", |_| document.original().text());
        Self::read(log).into_iter().filter(|complaint| complaint.line.is_some()).collect()
    }

    /// Reads `ptxas k.ptx, line 4; error   : Unknown symbol 'a'`, or the same with no file.
    fn of_line(text: &str) -> Option<Self> {
        let (_, rest) = text.split_once("ptxas")?;
        let (head, message) = rest.split_once(" : ")?;
        let (place, level) = head.trim_end().rsplit_once(' ')?;
        let severity = match level {
            "error" | "fatal" => Severity::Error,
            "warning" => Severity::Warning,
            _ => return None,
        };
        let line = place.rsplit_once(", line ").and_then(|(_, line)| line.trim_end_matches(';').parse().ok());
        let is_news = !message.contains("aborted due to errors");
        is_news.then(|| Self { line, severity, message: message.trim().into() })
    }

    /// The text of a line as [`follow`](Self::follow) wants it.
    pub fn quote(document: &Document, line: u32) -> &str {
        document.text()[document.line_span(line).range()].trim()
    }

    /// The nearest line that still has what a line had when it was [quoted](Self::quote).
    pub fn follow(document: &Document, line: u32, quoted: &str) -> Option<u32> {
        let near = (0..=FARTHEST_MOVE).flat_map(|by| [line.checked_add(by), line.checked_sub(by)]).flatten();
        near.filter(|line| (1..=document.line_count()).contains(line))
            .find(|&line| Self::quote(document, line) == quoted)
    }

    /// As a diagnostic on a line of a document. With no line it is on the function that it names, or else at the start.
    ///
    /// `None` if there is no such line.
    pub fn diagnostic(&self, document: &Document, line: Option<u32>) -> Option<Diagnostic> {
        let mut quoted = self.message.split('\'').skip(1).step_by(2).filter(|word| !word.is_empty());
        let span = match line {
            Some(line) if line == 0 || line > document.line_count() => return None,
            Some(line) => {
                // A log does not tell how many blank lines its module starts with.
                let has_quote =
                    |&line: &u32| quoted.clone().any(|word| Self::quote(document, line).contains(word));
                let line =
                    (line.saturating_sub(MOST_BLANK_LINES).max(1)..=line).rfind(has_quote).unwrap_or(line);
                let whole = document.line_span(line);
                let (text, code) = (&document.text()[whole.range()], Self::quote(document, line));
                // A short name is also part of other words.
                let mut only = quoted.filter(|word| text.matches(word).count() == 1);
                let marked = only.next().unwrap_or(code);
                let start = whole.start + text.find(marked)? as u32;
                Span::new(start, start + marked.len() as u32)
            }
            None => {
                let functions = || document.modules().flat_map(|module| module.functions());
                let named = quoted.find_map(|word| functions().find(|function| function.name() == word));
                named
                    .and_then(|function| function.node().child(Field::Name))
                    .map_or(Span::at(0), |name| name.span())
            }
        };
        Some(Diagnostic::new(
            self.severity,
            Code::Ptxas,
            span,
            format!("ptxas: {}", self.message.replace('`', "'")),
        ))
    }
}
