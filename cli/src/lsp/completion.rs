//! The words that could go on from the cursor.

use lsp_types::{
    CompletionItem, CompletionItemTextEdit, CompletionList, Documentation, TextDocumentPositionParams,
    TextEdit,
};
use ptxplore_core::explain;

use super::{
    markup::Markup,
    query::{Answer, Query},
};

pub fn complete(query: &Query<'_>, params: TextDocumentPositionParams) -> Answer<CompletionList> {
    let mut items = Vec::new();
    if let Some(found) = explain::complete(query.analysis(), query.offset(params.position)) {
        let range = query.range(found.span);
        items.extend(found.words.into_iter().enumerate().map(|(rank, word)| CompletionItem {
            label: word.text.clone(),
            documentation: (!word.meaning.is_empty()).then(|| match query.client.completion {
                Markup::Plain => Documentation::String(word.meaning),
                markup => Documentation::MarkupContent(markup.content(None, &[word.meaning])),
            }),
            sort_text: Some(format!("{rank:04}")),
            text_edit: Some(CompletionItemTextEdit::TextEdit(TextEdit { range, new_text: word.text })),
            ..CompletionItem::default()
        }));
    }
    // The next key can bring new words: `%r1` offers `%r12`, which `%r` does not.
    Ok(CompletionList { is_incomplete: true, items, ..CompletionList::default() })
}
