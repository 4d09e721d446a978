//! What a word means, what it holds, and what its access costs.

use lsp_types::{Contents, Hover, TextDocumentPositionParams};
use ptxplore_core::{
    accesses::{Accesses, Setting, Verdict},
    demangle,
    explain::{Card, card},
    syntax::{Kind, Node, ast::Instruction},
};

use super::query::{Answer, Query};

pub fn hover(query: &Query<'_>, params: TextDocumentPositionParams) -> Answer<Option<Hover>> {
    let analysis = query.analysis();
    let Some(node) = analysis.pointed_node(query.offset(params.position)) else { return Ok(None) };
    let Some(Card { title, mut paragraphs, .. }) = card(node) else { return Ok(None) };
    let word = Some(node).filter(|node| !node.has_children());
    paragraphs.extend(word.and_then(|word| demangle(word.text())).map(|name| format!("`{}`", name.full)));
    if let Some(instruction) = Instruction::around(node)
        && let Some(accesses) = query.finish(analysis.accesses(node, Setting::default()))?
    {
        paragraphs.extend(accesses.value_at(node).map(|value| format!("Value: `{value}`")));
        let is_pointed = |verdict: &&Verdict| {
            node.kind() == Kind::Opcode || node.ancestors().any(|around| around.id() == verdict.operand)
        };
        let verdicts = accesses.verdicts_of(instruction.node().id()).iter().filter(is_pointed);
        paragraphs.extend(verdicts.filter_map(|verdict| cost(&accesses, verdict, node)));
    }
    let contents = Contents::MarkupContent(query.client.hover.content(Some(&title), &paragraphs));
    Ok(Some(Hover { contents, range: word.map(|word| query.range(word.span())) }))
}

fn cost(accesses: &Accesses, verdict: &Verdict, node: Node<'_>) -> Option<String> {
    let cost = Some(verdict.cost_text()).filter(|cost| !cost.is_empty())?;
    let cause = accesses.cause(verdict, node.document());
    Some(if cause.is_empty() { format!("Cost: {cost}") } else { format!("Cost: {cost} · {cause}") })
}
