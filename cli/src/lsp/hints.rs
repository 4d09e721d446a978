//! Values, loop counts and wasteful accesses, as inlay hints.

use lsp_types::{InlayHint, InlayHintParams, Label, Tooltip};
use ptxplore_core::{
    accesses::{Accesses, Hint, Setting},
    syntax::Module,
};

use super::query::{Answer, Query};

pub fn hints(query: &Query<'_>, params: InlayHintParams) -> Answer<Vec<InlayHint>> {
    let (analysis, span, mut hints) = (query.analysis(), query.span(params.range), Vec::new());
    let items = analysis.modules().flat_map(Module::nodes).skip_while(|item| item.span().end <= span.start);
    for item in items.take_while(|item| item.span().start < span.end) {
        let Some(accesses) = query.finish(analysis.accesses(item, Setting::default()))? else { continue };
        for hint in accesses.hints(analysis, span) {
            query.stop_if_cancelled()?;
            hints.extend(convert(query, &accesses, hint));
        }
    }
    Ok(hints)
}

fn convert(query: &Query<'_>, accesses: &Accesses, hint: Hint) -> impl Iterator<Item = InlayHint> + use<> {
    let position = query.position(hint.offset);
    let wasteful = accesses.verdicts_of(hint.node).iter().filter(|verdict| verdict.grade.is_bad());
    let causes: Vec<_> = wasteful.map(|verdict| accesses.cause(verdict, query.analysis())).collect();
    let value = (!hint.value.is_empty()).then_some((hint.value, None));
    let cost = (!hint.cost.is_empty()).then(|| (format!("⚠ {}", hint.cost), Some(causes.join("\n"))));
    value.into_iter().chain(cost).map(move |(label, tooltip)| InlayHint {
        position,
        label: Label::String(label),
        tooltip: tooltip.map(Tooltip::String),
        padding_left: Some(true),
        padding_right: None,
        kind: None,
        text_edits: None,
        data: None,
    })
}
