//! Checking documents, and publishing what is found.

use std::io;

use lsp_types::{
    Code, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Message, PublishDiagnosticsParams, Uri,
};
use ptxplore_core::{Diagnostic, Severity};

use super::{
    client::Client,
    documents::{Documents, OpenDocument},
    inbox::Inbox,
    query::finish_unless,
    transport::notify,
};

const PUBLISH: &str = "textDocument/publishDiagnostics";

/// Checks what has changed, until a message needs an answer. The analysis keeps the functions that were finished.
pub fn publish_while_idle(documents: &mut Documents, client: &Client, inbox: &Inbox) -> io::Result<()> {
    for document in documents.unchecked() {
        let Some(found) = finish_unless(document.analysis.diagnostics(), || inbox.has_urgent()) else {
            break;
        };
        let diagnostics = found.iter().map(|diagnostic| convert(diagnostic, document, client)).collect();
        let (uri, version) = (document.uri.clone(), Some(document.version));
        notify(PUBLISH, PublishDiagnosticsParams { uri, version, diagnostics })?;
        document.diagnostics = Some(found);
    }
    Ok(())
}

pub fn clear(uri: Uri) -> io::Result<()> {
    notify(PUBLISH, PublishDiagnosticsParams { uri, version: None, diagnostics: Vec::new() })
}

pub fn convert(diagnostic: &Diagnostic, document: &OpenDocument, client: &Client) -> lsp_types::Diagnostic {
    let range = |span| client.encoding.range(&document.analysis, span);
    let related = diagnostic.related.as_ref().filter(|_| client.takes_related_information).map(|related| {
        let location = Location { uri: document.uri.clone(), range: range(related.span) };
        vec![DiagnosticRelatedInformation { location, message: related.message.clone() }]
    });
    lsp_types::Diagnostic {
        range: range(diagnostic.span),
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            _ => DiagnosticSeverity::Information,
        }),
        code: Some(Code::String(diagnostic.code.name().into())),
        source: Some("ptxplore".into()),
        message: Message::String(match &diagnostic.help {
            Some(help) => format!("{}\nhelp: {help}", diagnostic.message),
            None => diagnostic.message.clone(),
        }),
        related_information: related,
        ..Default::default()
    }
}
