//! Renaming, and saying why a name cannot change.

use lsp_server::ErrorCode;
use lsp_types::{Range, RenameParams, TextDocumentPositionParams, WorkspaceEdit};
use ptxplore_core::rewrite::{Error, check_rename, rename_edits};

use super::query::{Answer, Query, refusal};

/// So many characters of a name go into a message.
const QUOTED: usize = 60;

pub fn prepare(query: &Query<'_>, params: TextDocumentPositionParams) -> Answer<Option<Range>> {
    let Some(name) = query.name_at(params.position) else { return Ok(None) };
    check_rename(name).map_err(|error| refused(format!("`{}`", name.preview(QUOTED)), &error))?;
    Ok(Some(query.range(name.span())))
}

pub fn rename(query: &Query<'_>, params: RenameParams) -> Answer<WorkspaceEdit> {
    let (name, new) = (query.name_at(params.text_document_position_params.position), params.new_name);
    let name = name.ok_or_else(|| refusal(ErrorCode::RequestFailed, "there is no name here to rename"))?;
    let edits = rename_edits(name, &new);
    Ok(query.workspace_edit(
        edits.map_err(|error| refused(format!("`{}` to `{new}`", name.preview(QUOTED)), &error))?,
    ))
}

fn refused(what: String, error: &Error) -> lsp_server::ResponseError {
    let reason = match error {
        Error::Syntax(mistake) => format!("a syntax error may hide one of its uses: {mistake}"),
        Error::NotDeclared => "the module does not declare it".into(),
        other => other.to_string(),
    };
    refusal(ErrorCode::RequestFailed, format!("cannot rename {what}: {reason}"))
}
