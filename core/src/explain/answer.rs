//! Explaining whatever somebody typed: instructions, a directive or one word.

use alloc::{format, vec, vec::Vec};

use super::{Explanation, Topic, instruction, topic, word};
use crate::{
    Code, Diagnostic, Document, Span, check::check, isa::Resolver, limits::MAX_EXPLAINED_BYTES,
    syntax::ast::Instruction,
};

/// What there is to say about a short text.
#[derive(Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The text, with its last missing `;` added. Every span indexes this.
    pub document: Document,
    /// The offset of that `;`.
    pub added_semicolon: Option<u32>,
    /// What the text is, if it is one word or a directive. There are then no instructions and no errors.
    pub topic: Option<Topic>,
    /// Each instruction that has a known form.
    pub instructions: Vec<Explanation>,
    /// What is wrong with the text.
    pub errors: Vec<Diagnostic>,
}

/// Explains some instructions, a directive or one word. The last `;` may be left out.
///
/// A text of over [`MAX_EXPLAINED_BYTES`] gets only an error.
pub fn answer(text: &str) -> Answer {
    let mut document = Document::parse(text);
    if text.len() > MAX_EXPLAINED_BYTES {
        let message =
            format!("the text is longer than {} KiB, the limit for explaining", MAX_EXPLAINED_BYTES >> 10);
        let error = Diagnostic::error(Code::LimitExceeded, Span::at(0), message)
            .with_help("explain a few instructions at a time");
        return Answer {
            document,
            added_semicolon: None,
            topic: None,
            instructions: Vec::new(),
            errors: vec![error],
        };
    }
    let added_semicolon = add_semicolon(&mut document);
    let mut resolver = Resolver::default();
    let resolved = document.instructions().filter_map(|found| resolver.resolve(found));
    let mut instructions: Vec<_> = resolved.map(|resolved| instruction(&resolved)).collect();
    let mut errors = check(&document);
    errors.retain(Diagnostic::is_error);

    let is_sound = !instructions.is_empty() && errors.is_empty();
    let topic = if is_sound { None } else { topic_of(text.trim().trim_end_matches(';'), &document) };
    if topic.is_some() {
        instructions.clear();
        errors.clear();
    }
    Answer { document, added_semicolon, topic, instructions, errors }
}

fn add_semicolon(document: &mut Document) -> Option<u32> {
    let diagnostics = document.syntax_diagnostics();
    let fix = diagnostics.into_iter().rfind(|diagnostic| diagnostic.code == Code::MissingSemicolon)?.fix?;
    // Should the text be at its limit, the missing `;` is reported instead.
    document.edit(fix.span, &fix.replacement).ok().map(|()| fix.span.start)
}

fn topic_of(text: &str, document: &Document) -> Option<Topic> {
    word(text).or_else(|| {
        let first = document.modules().next()?.nodes().next()?;
        let has_instructions = first.descendants().any(|node| Instruction::cast(node).is_some());
        let directive = || word(text.split_whitespace().next()?);
        (!has_instructions).then(|| first.descendants().take(2).find_map(topic).or_else(directive))?
    })
}
