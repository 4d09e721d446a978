//! What the Inspector, the hover cards and the Accesses pane say of values and accesses.

use ptxplore_core::{
    Document,
    accesses::{Accesses, Grade, Verdict},
    syntax::{Field, Kind, Node, NodeId, ast::Instruction},
    values::{Description, Descriptor, Equation},
};

use super::ItemValues;
use crate::model::queries::Queries;

/// All that is known about a selected node.
#[derive(Default)]
pub struct Report {
    /// Those of a selected register come first.
    pub facts: Vec<Equation>,
    pub verdicts: Vec<Judgement>,
    pub descriptors: Vec<Descriptor>,
    pub definitions: Vec<Equation>,
    /// How the loop counts that the node is in, or is the label of.
    pub counting: Option<String>,
    pub is_too_large: bool,
}

/// The verdict on an access, in words.
#[derive(Clone, Debug, PartialEq)]
pub struct Judgement {
    pub operand: NodeId,
    pub grade: Grade,
    /// Such as `global read, 4 B`.
    pub kind: String,
    pub cost: String,
    pub cause: String,
}

impl Judgement {
    pub fn of(accesses: &Accesses, verdict: &Verdict, document: &Document) -> Self {
        let space = verdict.space.map_or("generic", |space| space.name());
        let width = if verdict.width > 0 { format!(", {} B", verdict.width) } else { String::new() };
        Self {
            operand: verdict.operand,
            grade: verdict.grade,
            kind: format!("{space} {}{width}", verdict.direction),
            cost: Some(verdict.cost_text()).filter(|cost| !cost.is_empty()).unwrap_or("not judged".into()),
            cause: accesses.cause(verdict, document),
        }
    }
}

impl Report {
    /// `None` if the node has no value, and while that is being worked out.
    pub fn of(node: Node<'_>, queries: &Queries) -> Option<Self> {
        let label = || node.ancestors().take(2).find(|node| node.kind() == Kind::Label);
        let statement = Instruction::around(node).map(|instruction| instruction.node()).or_else(label)?;
        let values = ItemValues::of(node.item(), queries).get()?;
        let Some(accesses) = &values.accesses else {
            return Some(Self { is_too_large: queries.flow(node.item()).is_some(), ..Self::default() });
        };
        let (document, flow) = (node.document(), accesses.values().flow());
        let printer = accesses.printer(document);
        let Some(index) = flow.index_of(statement.id()) else {
            let next = flow.instructions().partition_point(|&id| id < statement.id());
            flow.instructions().get(next)?;
            let (_, of_loop) = flow.loop_starting_at(next)?;
            return Some(Self { counting: Some(printer.counted_loop(of_loop)), ..Self::default() });
        };
        let Description { mut facts, mut definitions, .. } =
            printer.describe_register(register(node).id()).unwrap_or_default();
        let mut whole = printer.describe(index);
        // The loop is the last fact, and matters least.
        let of_loop = flow.loops_around(flow.block_of(index)).next();
        let counting = of_loop.and_then(|of_loop| whole.facts.pop().map(|_| printer.counted_loop(of_loop)));
        let is_among = |all: &[Equation], one: &Equation| {
            all.iter().any(|other| other.name == one.name && other.text == one.text)
        };
        for fact in whole.facts {
            if !is_among(&facts, &fact) {
                facts.push(fact);
            }
        }
        for definition in whole.definitions {
            if !is_among(&definitions, &definition) {
                definitions.push(definition);
            }
        }
        definitions.retain(|definition| !is_among(&facts, definition));
        let verdicts = accesses.verdicts_of(statement.id()).iter();
        let verdicts = verdicts.map(|verdict| Judgement::of(accesses, verdict, document)).collect();
        Some(Self {
            facts,
            verdicts,
            descriptors: whole.descriptors,
            definitions,
            counting,
            is_too_large: false,
        })
    }
}

/// The name in a component such as `%v.x`, or else the node itself.
fn register(node: Node<'_>) -> Node<'_> {
    node.child(Field::Base).filter(|_| node.kind() == Kind::Component).unwrap_or(node)
}

/// A paragraph on the value of a register, or on that of a whole instruction for its opcode.
pub fn card(node: Node<'_>, queries: &Queries) -> Option<String> {
    Instruction::around(node)?;
    Some(format!("Value: `{}`", ItemValues::around(node, queries)?.value_at(node)?))
}
