//! The requests that the server offers, and which function answers each.

use std::panic::{AssertUnwindSafe, catch_unwind};

use lsp_server::{ErrorCode, Request};
use lsp_types::{CodeActionKind, TextDocumentSyncKind};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    client::Client,
    completion,
    documents::{Documents, uri_in},
    fixes, folding, formatting, hints, hover,
    inbox::Inbox,
    navigation,
    query::{Answer, Query, refusal},
    rename, semantic_tokens, symbols,
};

pub fn capabilities(client: &Client) -> Value {
    let fixes = json!({ "codeActionKinds": [CodeActionKind::QuickFix] });
    json!({
        "positionEncoding": client.encoding.name(),
        "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::Incremental },
        "codeActionProvider": if client.takes_code_actions { fixes } else { false.into() },
        "completionProvider": { "triggerCharacters": [".", "%", "$"] },
        "definitionProvider": true,
        "documentFormattingProvider": true,
        "documentHighlightProvider": true,
        "documentSymbolProvider": true,
        "foldingRangeProvider": true,
        "hoverProvider": true,
        "inlayHintProvider": true,
        "referencesProvider": true,
        "renameProvider": if client.prepares_renames { json!({ "prepareProvider": true }) } else { true.into() },
        "semanticTokensProvider": { "legend": semantic_tokens::legend(client), "full": true, "range": true },
    })
}

/// Whether editors send it by themselves after an edit, perhaps for the whole document. Diagnostics go first then.
pub fn is_background(method: &str) -> bool {
    matches!(
        method.strip_prefix("textDocument/"),
        Some("documentSymbol" | "foldingRange" | "inlayHint" | "semanticTokens/full")
    )
}

pub fn answer(request: Request, documents: &Documents, client: &Client, inbox: &Inbox) -> Answer<Value> {
    let Request { id, method, params } = request;
    let handler: fn(&Query<'_>, Value) -> Answer<Value> = match method.strip_prefix("textDocument/") {
        Some("codeAction") => |query, params| call(fixes::code_actions, query, params),
        Some("completion") => |query, params| call(completion::complete, query, params),
        Some("definition") => |query, params| call(navigation::definition, query, params),
        Some("documentHighlight") => |query, params| call(navigation::highlights, query, params),
        Some("documentSymbol") => |query, params| call(symbols::symbols, query, params),
        Some("foldingRange") => |query, params| call(folding::folds, query, params),
        Some("formatting") => |query, params| call(formatting::edits, query, params),
        Some("hover") => |query, params| call(hover::hover, query, params),
        Some("inlayHint") => |query, params| call(hints::hints, query, params),
        Some("prepareRename") => |query, params| call(rename::prepare, query, params),
        Some("references") => |query, params| call(navigation::references, query, params),
        Some("rename") => |query, params| call(rename::rename, query, params),
        Some("semanticTokens/full") => |query, params| call(semantic_tokens::full, query, params),
        Some("semanticTokens/range") => |query, params| call(semantic_tokens::range, query, params),
        _ => return Err(refusal(ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
    };
    let uri =
        uri_in(&params).ok_or_else(|| refusal(ErrorCode::InvalidParams, "`textDocument.uri` is missing"))?;
    let document = documents
        .get(&uri)
        .ok_or_else(|| refusal(ErrorCode::InvalidParams, format!("{} is not open", uri.0)))?;
    let query = Query { id, document, client, inbox };
    query.stop_if_cancelled()?;
    // A request changes no document, so a bug in one need not end the session.
    catch_unwind(AssertUnwindSafe(|| handler(&query, params))).unwrap_or_else(|_| {
        Err(refusal(ErrorCode::InternalError, format!("`{method}` met a bug in ptxplore")))
    })
}

fn call<P: DeserializeOwned, R: Serialize>(
    handler: fn(&Query<'_>, P) -> Answer<R>,
    query: &Query<'_>,
    params: Value,
) -> Answer<Value> {
    let params = serde_json::from_value(params)
        .map_err(|error| refusal(ErrorCode::InvalidParams, error.to_string()))?;
    serde_json::to_value(handler(query, params)?)
        .map_err(|error| refusal(ErrorCode::InternalError, error.to_string()))
}
