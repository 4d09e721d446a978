//! What the answer to one request is made from.

use std::ops::ControlFlow;

use lsp_server::{ErrorCode, RequestId, ResponseError};
use lsp_types::{
    DocumentChange, Edit, Location, OptionalVersionedTextDocumentIdentifier, Position, Range,
    TextDocumentEdit, TextDocumentIdentifier, TextEdit, WorkspaceEdit,
};
use ptxplore_core::{Analysis, Span, Task, syntax::Node};

use super::{client::Client, documents::OpenDocument, inbox::Inbox};

pub type Answer<T> = Result<T, ResponseError>;

pub fn refusal(code: ErrorCode, message: impl Into<String>) -> ResponseError {
    ResponseError { code: code as i32, message: message.into(), data: None }
}

/// Does a task in slices, and gives `None` as soon as it should stop.
pub fn finish_unless<T>(mut task: Task<'_, T>, should_stop: impl Fn() -> bool) -> Option<T> {
    while !should_stop() {
        match task.advance() {
            ControlFlow::Break(result) => return Some(result),
            ControlFlow::Continue(rest) => task = rest,
        }
    }
    None
}

pub struct Query<'a> {
    pub id: RequestId,
    pub document: &'a OpenDocument,
    pub client: &'a Client,
    pub inbox: &'a Inbox,
}

impl<'a> Query<'a> {
    pub fn analysis(&self) -> &'a Analysis {
        &self.document.analysis
    }

    /// Does a task, unless the request is cancelled meanwhile.
    pub fn finish<T>(&self, task: Task<'_, T>) -> Answer<T> {
        finish_unless(task, || self.inbox.is_cancelled(&self.id)).ok_or_else(cancellation)
    }

    pub fn stop_if_cancelled(&self) -> Answer<()> {
        if self.inbox.is_cancelled(&self.id) { Err(cancellation()) } else { Ok(()) }
    }

    pub fn offset(&self, position: Position) -> u32 {
        self.client.encoding.offset(self.analysis(), position)
    }

    pub fn name_at(&self, position: Position) -> Option<Node<'a>> {
        self.analysis().caret_name(self.offset(position))
    }

    pub fn span(&self, range: Range) -> Span {
        self.client.encoding.span(self.analysis(), range)
    }

    pub fn position(&self, offset: u32) -> Position {
        self.client.encoding.position(self.analysis(), offset)
    }

    pub fn range(&self, span: Span) -> Range {
        self.client.encoding.range(self.analysis(), span)
    }

    pub fn location(&self, span: Span) -> Location {
        Location { uri: self.document.uri.clone(), range: self.range(span) }
    }

    pub fn text_edit(&self, span: Span, new_text: String) -> TextEdit {
        TextEdit { range: self.range(span), new_text }
    }

    /// It has the document's version if the editor takes that, so that a late answer cannot damage a newer text.
    pub fn workspace_edit(&self, changes: impl IntoIterator<Item = (Span, String)>) -> WorkspaceEdit {
        let edits = changes.into_iter().map(|(span, text)| self.text_edit(span, text));
        let uri = self.document.uri.clone();
        if !self.client.takes_versioned_edits {
            return WorkspaceEdit {
                changes: Some([(uri, edits.collect())].into()),
                ..WorkspaceEdit::default()
            };
        }
        let text_document = OptionalVersionedTextDocumentIdentifier {
            version: Some(self.document.version),
            text_document_identifier: TextDocumentIdentifier { uri },
        };
        let edit = TextDocumentEdit { text_document, edits: edits.map(Edit::TextEdit).collect() };
        WorkspaceEdit {
            document_changes: Some(vec![DocumentChange::TextDocumentEdit(edit)]),
            ..WorkspaceEdit::default()
        }
    }
}

fn cancellation() -> ResponseError {
    refusal(ErrorCode::RequestCanceled, "the request was cancelled")
}
