//! A diagnostic as the editor takes it: the `Problem` of `ts/host.ts`.

use ptxplore_core::{Diagnostic, Document};
use serde::Serialize;

use crate::editor::Range;

#[derive(Serialize)]
pub struct Problem<'a> {
    from: u32,
    to: u32,
    severity: &'static str,
    message: &'a str,
    help: Option<&'a str>,
    fix: Option<Fix<'a>>,
}

#[derive(Serialize)]
struct Fix<'a> {
    from: u32,
    to: u32,
    title: &'a str,
    insert: &'a str,
}

impl<'a> Problem<'a> {
    pub fn of(document: &Document, diagnostic: &'a Diagnostic) -> Self {
        let Range { from, to } = Range::of(document, diagnostic.span);
        let fix = diagnostic.fix.as_ref().map(|fix| {
            let Range { from, to } = Range::of(document, fix.span);
            Fix { from, to, title: &fix.title, insert: &fix.replacement }
        });
        Self {
            from,
            to,
            severity: diagnostic.severity.name(),
            message: &diagnostic.message,
            help: diagnostic.help.as_deref(),
            fix,
        }
    }
}
