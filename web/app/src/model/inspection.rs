//! What the Inspector and the hover cards say about a node.

use ptxplore_core::{
    Span,
    explain::{self, Card, Excerpt, Explanation, Topic},
    isa::{Class, FragmentMap, Opcode, Resolved},
    syntax::{Kind, Node, NodeId, ast::Instruction},
};

use ptxplore_web::pages;

use super::{code::Piece, queries::Queries};

/// A text opens with its first instruction selected, and nearly every function starts by loading or moving something.
static EXCERPT: Excerpt = Excerpt::of(&[Class::Memory, Class::Move]);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inspection {
    pub summary: String,
    pub formula: Option<String>,
    /// Small print: what the instruction is in general, its form and its needs.
    pub about: Option<&'static str>,
    pub form: Option<&'static str>,
    pub needs: Option<String>,
    /// Words with the paths of their pages in the reference.
    pub pages: Vec<(String, String)>,
    pub parts: Vec<Part>,
    pub fragments: Vec<Fragment>,
}

/// A matrix operand, and each of its registers as written.
#[derive(Clone, Debug, PartialEq)]
pub struct Fragment {
    pub map: FragmentMap,
    pub registers: Vec<(NodeId, String)>,
}

/// One word or operand, and what it means.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub node: NodeId,
    pub span: Span,
    pub code: Piece,
    /// `read` or `written`, for an operand.
    pub role: Option<&'static str>,
    pub meaning: String,
}

impl Inspection {
    /// Of the instruction that holds `node`, or else of the nearest thing that can be explained.
    pub fn of(node: Node<'_>, queries: &Queries) -> Option<Self> {
        let Some(instruction) = Instruction::around(node) else {
            return node
                .ancestors()
                .take(3)
                .find_map(|node| Some(Self::of_topic(explain::topic(node)?, node, queries)));
        };
        let Some(resolved) = queries.resolve(instruction) else {
            let opcode = Opcode::from_name(instruction.opcode());
            let (about, pages) = (opcode.map(Opcode::about), opcode.map(opcode_page).into_iter().collect());
            let summary = "This is not a whole, valid instruction yet. The list of problems says why.".into();
            return Some(Self { summary, about, pages, ..Self::default() });
        };
        let explanation = explain::instruction(&resolved);
        let (opcode, guard) = (explanation.opcode, instruction.guard());
        let guard = guard.and_then(|guard| explain::topic(guard.node())).map(|topic| topic.summary);
        let parts = parts(instruction, &explanation, opcode.title(), guard, queries);
        Some(Self::of_instruction(node, &resolved, explanation, opcode.about(), parts))
    }

    /// The same as [`of`](Self::of), where the first download has all that it takes.
    pub fn from_excerpt(node: Node<'_>, queries: &Queries) -> Option<Self> {
        let instruction = Instruction::around(node).filter(|instruction| instruction.guard().is_none())?;
        let resolved = queries.resolve(instruction)?;
        let (explanation, form) = (EXCERPT.instruction(&resolved)?, resolved.form());
        let parts = parts(instruction, &explanation, EXCERPT.title(form)?, None, queries);
        Some(Self::of_instruction(node, &resolved, explanation, EXCERPT.about(form)?, parts))
    }

    fn of_instruction(
        node: Node<'_>,
        resolved: &Resolved<'_>,
        explanation: Explanation,
        about: &'static str,
        parts: Vec<Part>,
    ) -> Self {
        Self {
            pages: std::iter::once(opcode_page(explanation.opcode))
                .chain(word_page(&node.preview(40)))
                .collect(),
            parts,
            fragments: fragments(resolved),
            about: Some(about),
            form: Some(resolved.form().syntax()),
            needs: Some(explanation.needs.to_string()),
            summary: explanation.summary,
            formula: explanation.formula,
        }
    }

    fn of_topic(topic: Topic, node: Node<'_>, queries: &Queries) -> Self {
        let words = node.children().take(12).filter(|child| {
            matches!(child.kind(), Kind::Keyword | Kind::Alignment | Kind::Pointer | Kind::FunctionDirective)
        });
        let explained =
            words.filter_map(|word| Some(Part::new(word, queries, None, explain::topic(word)?.summary)));
        let parts = explained.filter(|part| !topic.summary.contains(&part.meaning)).collect();
        Self {
            summary: topic.with_declaration(node.document()),
            pages: word_page(&topic.title).into_iter().collect(),
            needs: topic.needs.map(|needs| needs.to_string()),
            parts,
            ..Self::default()
        }
    }
}

impl Part {
    fn new(node: Node<'_>, queries: &Queries, role: Option<&'static str>, meaning: String) -> Self {
        Self { node: node.id(), span: node.span(), code: Piece::of(node, queries), role, meaning }
    }
}

fn opcode_page(opcode: Opcode) -> (String, String) {
    (opcode.name().into(), pages::instruction(opcode))
}

fn word_page(word: &str) -> Option<(String, String)> {
    Some((word.into(), pages::word(word)?))
}

pub fn fragments(resolved: &Resolved<'_>) -> Vec<Fragment> {
    let fragment = |map: FragmentMap| {
        let registers =
            resolved.operand_in(map.operand_id).into_iter().flat_map(|operand| operand.node().children());
        let registers = registers.take(map.registers as usize);
        Fragment { map, registers: registers.map(|register| (register.id(), register.preview(24))).collect() }
    };
    resolved.fragment_maps().into_iter().map(fragment).collect()
}

/// `title` is the meaning of the opcode, and `guard` that of the guard.
fn parts(
    instruction: Instruction<'_>,
    explanation: &Explanation,
    title: &str,
    guard: Option<String>,
    queries: &Queries,
) -> Vec<Part> {
    let part = |node: Node<'_>| {
        let modifier = || explanation.modifiers.iter().find(|modifier| modifier.span == node.span());
        let operand = || explanation.operands.iter().find(|operand| operand.span == node.span());
        let (role, meaning) = match node.kind() {
            Kind::Guard => (None, guard.clone()?),
            Kind::Opcode => (None, title.to_owned()),
            Kind::Modifier => (None, modifier()?.meaning.clone()),
            _ => operand().map(|operand| (Some(operand.role.participle()), operand.meaning.clone()))?,
        };
        let decoded = node.value().map(|value| value.to_string()).filter(|value| value != node.text());
        Some(Part::new(
            node,
            queries,
            role,
            decoded.map_or(meaning.clone(), |value| format!("{meaning}: {value}")),
        ))
    };
    instruction.node().descendants().skip(1).take(1000).filter_map(part).collect()
}

/// What a hover card says: a heading, and a paragraph or two.
pub fn card(node: Node<'_>, queries: &Queries) -> Option<(String, Vec<String>)> {
    let Card { title, mut paragraphs, .. } = explain::card(node)?;
    paragraphs.extend(queries.values.peek().and_then(|tools| (tools.card)(node, queries)));
    Some((title, paragraphs))
}
