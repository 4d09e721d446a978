//! What the editor says that it can take.

use serde_json::Value;

use super::{markup::Markup, positions::Encoding};

pub struct Client {
    pub encoding: Encoding,
    pub hover: Markup,
    pub completion: Markup,
    pub takes_related_information: bool,
    pub takes_code_actions: bool,
    pub takes_versioned_edits: bool,
    pub takes_symbol_tree: bool,
    pub prepares_renames: bool,
    pub knows_label_tokens: bool,
    pub most_folds: Option<usize>,
}

impl Client {
    /// What is missing or of another type counts as not supported, so that a later protocol's client can start.
    pub fn new(capabilities: &Value) -> Self {
        let get = |path| capabilities.pointer(path).unwrap_or(&Value::Null);
        let flag = |path| get(path) == true;
        let words = |path| get(path).as_array().into_iter().flatten().filter_map(Value::as_str);
        let markup = |path| words(path).find_map(Markup::from_name).unwrap_or(Markup::Plain);
        Self {
            encoding: words("/general/positionEncodings")
                .find_map(Encoding::from_name)
                .unwrap_or(Encoding::Utf16),
            hover: markup("/textDocument/hover/contentFormat"),
            completion: markup("/textDocument/completion/completionItem/documentationFormat"),
            takes_related_information: flag("/textDocument/publishDiagnostics/relatedInformation"),
            takes_code_actions: get("/textDocument/codeAction/codeActionLiteralSupport").is_object(),
            takes_versioned_edits: flag("/workspace/workspaceEdit/documentChanges"),
            takes_symbol_tree: flag("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            prepares_renames: flag("/textDocument/rename/prepareSupport"),
            knows_label_tokens: words("/textDocument/semanticTokens/tokenTypes").any(|name| name == "label"),
            most_folds: get("/textDocument/foldingRange/rangeLimit").as_u64().map(|limit| limit as usize),
        }
    }
}
