//! The outline of a document.

use lsp_types::{
    BaseSymbolInformation, DocumentSymbol, DocumentSymbolParams, DocumentSymbolResponse, SymbolInformation,
    SymbolKind,
};
use ptxplore_core::{
    Labels,
    explain::{Declared, NameKind, outline},
};

use super::query::{Answer, Query};

pub fn symbols(query: &Query<'_>, _: DocumentSymbolParams) -> Answer<DocumentSymbolResponse> {
    let (declared, labels) =
        (query.finish(outline(query.analysis()))?, query.finish(query.analysis().labels())?);
    if query.client.takes_symbol_tree {
        return Ok(DocumentSymbolResponse::DocumentSymbolList(tree(query, &labels, declared)));
    }
    let entry = |declared: &Declared, container: Option<&Declared>| {
        #[allow(deprecated, reason = "the protocol's type has the field")]
        SymbolInformation {
            deprecated: None,
            location: query.location(declared.span),
            base_symbol_information: BaseSymbolInformation {
                name: name(query, &labels, declared),
                kind: kind(declared),
                tags: None,
                container_name: container.map(|container| name(query, &labels, container)),
            },
        }
    };
    let mut list = Vec::new();
    for outer in &declared {
        list.push(entry(outer, None));
        list.extend(outer.children.iter().map(|inner| entry(inner, Some(outer))));
    }
    Ok(DocumentSymbolResponse::SymbolInformationList(list))
}

#[allow(deprecated, reason = "the protocol's type has the field")]
fn tree(query: &Query<'_>, labels: &Labels, declared: Vec<Declared>) -> Vec<DocumentSymbol> {
    let symbol = |declared: Declared| DocumentSymbol {
        name: name(query, labels, &declared),
        kind: kind(&declared),
        detail: Some(declared.description),
        range: query.range(declared.span),
        selection_range: query.range(declared.name),
        children: (!declared.children.is_empty()).then(|| tree(query, labels, declared.children)),
        tags: None,
        deprecated: None,
    };
    declared.into_iter().map(symbol).collect()
}

/// A function goes by its short, demangled name.
fn name(query: &Query<'_>, labels: &Labels, declared: &Declared) -> String {
    let typed = &query.analysis().text()[declared.name.range()];
    labels.get(typed).filter(|_| declared.kind == NameKind::Function).unwrap_or(typed).into()
}

/// These are among the kinds that every client knows.
fn kind(declared: &Declared) -> SymbolKind {
    match declared.kind {
        NameKind::Function => SymbolKind::Function,
        NameKind::Label => SymbolKind::Constant,
        _ => SymbolKind::Variable,
    }
}
