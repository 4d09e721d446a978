//! From a name to its declaration and its uses.

use lsp_types::{
    DocumentHighlight, DocumentHighlightKind, Location, ReferenceParams, TextDocumentPositionParams,
};
use ptxplore_core::{
    Span,
    flow::{declaration, finding_uses},
    isa::Role,
    syntax::Node,
};

use super::query::{Answer, Query};

pub fn definition(query: &Query<'_>, params: TextDocumentPositionParams) -> Answer<Option<Location>> {
    Ok(query.name_at(params.position).and_then(declaration).map(|name| query.location(name.span())))
}

pub fn references(query: &Query<'_>, params: ReferenceParams) -> Answer<Vec<Location>> {
    let mentions = mentions(query, query.name_at(params.text_document_position_params.position))?;
    let wanted =
        mentions.into_iter().filter(|(_, role)| role.is_some() || params.context.include_declaration);
    Ok(wanted.map(|(span, _)| query.location(span)).collect())
}

pub fn highlights(query: &Query<'_>, params: TextDocumentPositionParams) -> Answer<Vec<DocumentHighlight>> {
    let highlight = |(span, role)| DocumentHighlight {
        range: query.range(span),
        kind: Some(match role {
            None => DocumentHighlightKind::Text,
            Some(Role::Read) => DocumentHighlightKind::Read,
            Some(_) => DocumentHighlightKind::Write,
        }),
    };
    Ok(mentions(query, query.name_at(params.position))?.into_iter().map(highlight).collect())
}

/// In text order. The declaration has no role.
fn mentions(query: &Query<'_>, name: Option<Node<'_>>) -> Answer<Vec<(Span, Option<Role>)>> {
    let Some(name) = name else { return Ok(Vec::new()) };
    let flow = query.finish(query.analysis().flow(name))?;
    let uses = query.finish(finding_uses(name, flow.as_deref()))?;
    let mut all = Vec::from_iter(declaration(name).map(|declared| (declared.span(), None)));
    all.extend(uses.into_iter().map(|(node, role)| (node.span(), Some(role))));
    all.sort_by_key(|&(span, _)| span);
    Ok(all)
}
