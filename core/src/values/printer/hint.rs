//! The one line that stands beside an instruction.

use alloc::{format, string::String, vec::Vec};

use super::{
    Printer,
    writer::{Notation, Writer},
};
use crate::{
    isa::{Class, Effect, Opcode, OperandName, Resolved, typed::StateSpace},
    syntax::{Field, Kind, Node, ast::Operand},
    values::{Expr, Input},
};

/// A hint of so many bytes explains no more names. A description has them all.
const LONG_HINT: usize = 120;

impl Printer<'_> {
    /// One line on what an instruction computes, reads, writes or tests. There is none if its text says as much.
    pub fn hint(&self, instruction: usize) -> Option<String> {
        let resolved = self.resolve(instruction)?;
        let mut writer = Writer::new(*self);
        let mut hint = self.effect(&mut writer, instruction, &resolved);
        if let Some(condition) = self.values.condition(instruction) {
            let is_selected = self.values.ssa().results(instruction).any(|it| !self.is_unknown(it));
            let is_named = {
                let test =
                    if let Expr::Not(inverse) = self.values.expr(condition) { inverse } else { condition };
                matches!(self.values.expr(test), Expr::Input(Input::Unknown(value)) if !self.values.is_election(value))
            };
            if !is_selected && !is_named && self.values.bounds(condition).constant() != Some(1) {
                let test = format!("if {}", writer.named(condition, Notation::Integer));
                hint = Some(hint.map_or(test.clone(), |hint| format!("{hint}  {test}")));
            }
        }
        let mut hint = hint?;
        // A name is explained where it first stands.
        let mut index = 0;
        while let Some(&part) = writer.mentioned.get(index).filter(|_| hint.len() < LONG_HINT) {
            if self.values.parts.first_use(&self.values.arena, part) == Some(instruction) {
                let name = self.values.name(part).unwrap_or_default();
                let definition = format!("{name} = {}", writer.expanded(part, Notation::Integer));
                let joint = if hint.contains(", where ") { " and " } else { ", where " };
                hint = if hint == name { definition } else { format!("{hint}{joint}{definition}") };
            }
            index += 1;
        }
        Some(hint)
    }

    fn effect(&self, writer: &mut Writer<'_>, instruction: usize, resolved: &Resolved<'_>) -> Option<String> {
        let places = self.values.places_in(instruction);
        let mut results =
            self.values.ssa().results(instruction).filter(|&it| !self.is_unknown(it)).peekable();
        if results.peek().is_none()
            && let Some(line) = writer.descriptor_line(instruction, resolved)
        {
            return Some(
                writer.formula(resolved).map_or(line.clone(), |formula| format!("{formula}; {line}")),
            );
        }
        let is_parameter = places.iter().any(|place| place.space == Some(StateSpace::Param));
        if !places.is_empty() && (!is_parameter || resolved.form().has_effect(Effect::Store)) {
            return (!is_parameter).then(|| writer.accessed(resolved));
        }
        let is_plain_copy = resolved.opcode() == Opcode::Mov
            && resolved.instruction().guard().is_none()
            && resolved.operands().nth(1).is_some_and(|source| match source.operand {
                Operand::Reference(name) => self.values.ssa().read_at(name.node().id()).is_none_or(|it| {
                    self.is_unknown(it) || self.values.bounds(self.values.of_value(it)).constant().is_some()
                }),
                other => matches!(other, Operand::Constant(_)),
            });
        match results.next() {
            _ if is_plain_copy => None,
            Some(first) => {
                let text = [first].into_iter().chain(results).take(4).map(|it| writer.result(it, resolved));
                Some(text.collect::<Vec<_>>().join(", "))
            }
            None => writer.formula(resolved),
        }
    }
}

impl Writer<'_> {
    /// What an instruction accesses: one place, or both ends of a copy, and the mbarrier that it signals.
    fn accessed(&mut self, resolved: &Resolved<'_>) -> String {
        let (mut places, mut notes) = (Vec::new(), String::new());
        for operand in resolved.operands() {
            let node = operand.operand.node();
            let tuple =
                node.parent().filter(|parent| parent.kind() == Kind::Tuple && node.field() == Field::Base);
            match (operand.slot.id(), self.values.place(node.id()), tuple) {
                (OperandName::Mbar, Some(place), _) if !places.is_empty() => {
                    notes += &format!(", signals {}", self.place(place))
                }
                (OperandName::PhaseParity, ..) => notes += &format!(", parity {}", self.plain_operand(node)),
                (_, _, Some(tuple)) => {
                    let coordinates =
                        tuple.children_in(Field::Element).flat_map(|element| element.children());
                    let coordinates: Vec<_> = coordinates.take(5).map(|it| self.plain_operand(it)).collect();
                    places.push(format!("tile at ({})", coordinates.join(", ")));
                }
                (_, Some(place), _) => places.push(self.place(place)),
                _ => {}
            }
        }
        places.join(if resolved.form().class() == Class::Copy { " ← " } else { ", " }) + &notes
    }

    /// The value of a register, or else the operand as it is written.
    fn plain_operand(&mut self, node: Node<'_>) -> String {
        let value = self.values.ssa().read_at(node.id());
        value.map_or_else(
            || node.preview(20),
            |value| self.named(self.values.of_value(value), Notation::Integer),
        )
    }
}
