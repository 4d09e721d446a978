//! What an editor shows beside the code: values, loop counts and wasteful accesses.

use alloc::{string::String, vec::Vec};

use super::Accesses;
use crate::{
    Document, Span,
    syntax::{Field, Kind, Node, NodeId, ast::Instruction},
};

/// A short note for the end of an instruction, or of a loop's label. One of its texts may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hint {
    /// The instruction or the label.
    pub node: NodeId,
    /// Where that ends.
    pub offset: u32,
    /// What the instruction computes, or how the loop counts.
    pub value: String,
    /// What its accesses cost, if they are wasteful.
    pub cost: String,
}

impl Accesses {
    /// The hints of what ends in `span`, in text order. Each is written when it is asked for.
    pub fn hints<'a>(&'a self, document: &'a Document, span: Span) -> impl Iterator<Item = Hint> {
        let (flow, printer) = (self.values().flow(), self.printer(document));
        let end = move |id: NodeId| document.node(id).map_or(0, |node| node.span().end);
        let first = flow.instructions().partition_point(|&id| end(id) <= span.start);
        // A label in the span may belong to the first instruction after it.
        let last = flow.instructions().partition_point(|&id| end(id) <= span.end);
        let instructions = flow.instructions().iter().enumerate().take(last + 1).skip(first);
        let hints = instructions.flat_map(move |(index, &id)| {
            let hint = |node, value, cost| Hint { node, offset: end(node), value, cost };
            let wasteful = self.verdicts_of(id).iter().filter(|verdict| verdict.grade.is_bad());
            let costs: Vec<_> = wasteful.map(|verdict| verdict.cost_text()).collect();
            let counting = flow.loop_starting_at(index);
            [
                counting.map(|(label, of_loop)| hint(label, printer.counted_loop(of_loop), String::new())),
                Some(hint(id, printer.hint(index).unwrap_or_default(), costs.join(", "))),
            ]
        });
        hints.flatten().filter(move |hint| {
            span.start < hint.offset && hint.offset <= span.end && hint.value.len() + hint.cost.len() > 0
        })
    }

    /// What a register or a descriptor holds where it stands. For an opcode, this is the hint of its instruction.
    pub fn value_at(&self, node: Node<'_>) -> Option<String> {
        let index = self.values().flow().index_of(Instruction::around(node)?.node().id())?;
        let printer = self.printer(node.document());
        if node.kind() == Kind::Opcode {
            return printer.hint(index);
        }
        let mut descriptors = printer.descriptors(index).into_iter();
        let packed = descriptors.find(|it| node.ancestors().take(2).any(|node| node.id() == it.node));
        let register = node.child(Field::Base).filter(|_| node.kind() == Kind::Component).unwrap_or(node);
        let plain = || Some(printer.describe_register(register.id())?.facts.pop()?.text);
        packed.map(|descriptor| descriptor.summary).or_else(plain)
    }
}
