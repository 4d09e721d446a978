//! The fixes of diagnostics, as code actions.

use std::borrow::Cow;

use lsp_types::{CodeAction, CodeActionKind, CodeActionParams};
use ptxplore_core::Diagnostic;

use super::{
    diagnostics::convert,
    formatting::with_line_ends_of,
    query::{Answer, Query},
};

/// Those on the lines of the range, since a cursor is seldom on the very place where something is missing.
pub fn code_actions(query: &Query<'_>, params: CodeActionParams) -> Answer<Vec<CodeAction>> {
    let includes_fixes =
        |kind: &CodeActionKind| matches!(kind, CodeActionKind::QuickFix | CodeActionKind::Empty);
    if !query.client.takes_code_actions
        || params.context.only.is_some_and(|only| !only.iter().any(includes_fixes))
    {
        return Ok(Vec::new());
    }
    let (analysis, wanted) = (query.analysis(), query.span(params.range));
    let [first, last] = [wanted.start, wanted.end].map(|offset| analysis.line_span(analysis.line_of(offset)));
    let diagnostics = match &query.document.diagnostics {
        Some(published) => Cow::Borrowed(published),
        None => Cow::Owned(query.finish(analysis.diagnostics())?),
    };
    let near = diagnostics.iter().filter(|it| it.span.start <= last.end && first.start <= it.span.end);
    Ok(near.filter_map(|diagnostic| action(query, diagnostic)).collect())
}

fn action(query: &Query<'_>, diagnostic: &Diagnostic) -> Option<CodeAction> {
    let fix = diagnostic.fix.as_ref()?;
    let replacement = with_line_ends_of(query.analysis().text(), fix.replacement.clone());
    Some(CodeAction {
        title: fix.title.clone(),
        kind: Some(CodeActionKind::QuickFix),
        diagnostics: Some(vec![convert(diagnostic, query.document, query.client)]),
        edit: Some(query.workspace_edit([(fix.span, replacement)])),
        ..CodeAction::default()
    })
}
