//! What to say of the word under a pointer.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use super::{Explanation, instruction, topic};
use crate::{
    isa::resolve,
    syntax::{Kind, Node, ast::Instruction},
};

/// A heading, and a paragraph or two.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Card {
    /// The word, or what it does in its instruction.
    pub title: String,
    /// What it means.
    pub paragraphs: Vec<String>,
}

/// Explains a node where it stands. An opcode speaks for its whole instruction.
///
/// ```
/// use ptxplore_core::{Document, explain::card};
///
/// let document = Document::parse("add.s32 %r1, %r2, 4;");
/// let card = card(document.pointed_node(0).unwrap()).unwrap();
/// assert_eq!(card.paragraphs[1], "`%r1 = %r2 + 4`");
/// ```
pub fn card(node: Node<'_>) -> Option<Card> {
    let explanation = Instruction::around(node).and_then(resolve).map(|resolved| instruction(&resolved));
    explanation.and_then(|explanation| in_instruction(node, explanation)).or_else(|| {
        let topic = topic(node)?;
        let paragraphs = [topic.with_declaration(node.document())].into();
        Some(Card { title: format!("`{}`", topic.title), paragraphs })
    })
}

fn in_instruction(node: Node<'_>, explanation: Explanation) -> Option<Card> {
    let (title, paragraphs) = match node.kind() {
        Kind::Opcode => {
            let formula = explanation.formula.map(|formula| format!("`{formula}`"));
            (explanation.opcode.title().into(), [explanation.summary].into_iter().chain(formula).collect())
        }
        Kind::Modifier => {
            let modifier = explanation.modifiers.into_iter().find(|it| it.span == node.span())?;
            (format!("`{}`", node.text()), [modifier.meaning].into())
        }
        _ => {
            let operand = explanation.operands.into_iter().find(|it| it.span.covers(node.span()))?;
            let whole = node.ancestors().take_while(|it| operand.span.covers(it.span())).last()?;
            let decoded = whole.value().map(|value| value.to_string()).filter(|value| value != whole.text());
            let decoded = decoded.map(|value| format!(": {value}")).unwrap_or_default();
            let own =
                topic(node).map(|it| format!("`{}` · {}", it.title, it.with_declaration(node.document())));
            (format!("{}{decoded} ({})", operand.meaning, operand.role.participle()), Vec::from_iter(own))
        }
    };
    Some(Card { title, paragraphs })
}
