//! The open documents, kept in step with the editor's.

use std::{collections::HashMap, error::Error};

use lsp_types::{DidOpenTextDocumentParams, Range, Uri, VersionedTextDocumentIdentifier};
use ptxplore_core::{Analysis, Diagnostic, Document};
use serde::Deserialize;
use serde_json::Value;

use super::positions::Encoding;

#[derive(Default)]
pub struct Documents(HashMap<Uri, OpenDocument>);

pub struct OpenDocument {
    pub uri: Uri,
    pub version: i32,
    pub analysis: Analysis,
    /// Those of this version, once they have been published.
    pub diagnostics: Option<Vec<Diagnostic>>,
}

/// The protocol crate's type reads a change with a bad range as a new text for the whole document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Changes {
    text_document: VersionedTextDocumentIdentifier,
    content_changes: Vec<Change>,
}

#[derive(Deserialize)]
struct Change {
    range: Option<Range>,
    text: String,
}

impl Documents {
    pub fn get(&self, uri: &Uri) -> Option<&OpenDocument> {
        self.0.get(uri)
    }

    pub fn unchecked(&mut self) -> impl Iterator<Item = &mut OpenDocument> {
        self.0.values_mut().filter(|document| document.diagnostics.is_none())
    }

    pub fn open(&mut self, params: Value) -> Result<(), Box<dyn Error>> {
        let item = serde_json::from_value::<DidOpenTextDocumentParams>(params)?.text_document;
        let analysis = Analysis::new(Document::parse(item.text));
        self.0.insert(
            item.uri.clone(),
            OpenDocument { uri: item.uri, version: item.version, analysis, diagnostics: None },
        );
        Ok(())
    }

    pub fn change(&mut self, params: Value, encoding: Encoding) -> Result<(), Box<dyn Error>> {
        let Changes { text_document, content_changes } = serde_json::from_value(params)?;
        let document =
            self.0.get_mut(&text_document.text_document_identifier.uri).ok_or("the document is not open")?;
        (document.version, document.diagnostics) = (text_document.version, None);
        for Change { range, text } in content_changes {
            match range {
                Some(range) => document.analysis.edit(encoding.span(&document.analysis, range), &text)?,
                None => document.analysis.replace(Document::parse(text)),
            }
        }
        Ok(())
    }

    /// Tells whether it was open.
    pub fn close(&mut self, uri: &Uri) -> bool {
        self.0.remove(uri).is_some()
    }
}

/// The document that a message is about.
pub fn uri_in(params: &Value) -> Option<Uri> {
    Some(Uri(params.pointer("/textDocument/uri")?.as_str()?.into()))
}
