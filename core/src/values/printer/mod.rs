//! Values in words.

mod descriptor;
mod formula;
mod hint;
mod operators;
mod sum;
mod writer;

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashSet;

pub use self::descriptor::{Descriptor, DescriptorField, FieldState};
use self::writer::{Notation, Writer};
use super::{Dependence, Expr, ExprId, Input, Place, Term, Values};
use crate::{
    Document,
    flow::{Definition, ValueId},
    isa::{self, Resolved},
    syntax::{NodeId, ast::Instruction},
};

/// The most results and definitions in one description.
const MOST_LINES: usize = 16;

/// Writes the expressions of a function as a person would.
///
/// `·` multiplies. `x[i]` counts in elements of the instruction's type, and `[x + i]` in bytes. An unknown has its
/// register's name. Widening is not written, and nor is whether an operator takes its operands as signed.
#[derive(Clone, Copy, Debug)]
pub struct Printer<'a> {
    values: &'a Values,
    document: &'a Document,
    parameter_names: &'a [Option<String>],
}

/// What is known about one instruction or value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Description {
    /// Its results, addresses, condition and loop.
    pub facts: Vec<Equation>,
    /// Its packed operands, as fields.
    pub descriptors: Vec<Descriptor>,
    /// What the names in those stand for.
    pub definitions: Vec<Equation>,
}

/// A name, and what it stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Equation {
    /// A register, a named part, a counter, or a word such as `address`.
    pub name: String,
    /// An expression, or a few words.
    pub text: String,
    /// The operand that it is about, or the instruction that defines it.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub node: Option<NodeId>,
}

impl<'a> Printer<'a> {
    /// The values must be of a function in this document.
    pub fn new(values: &'a Values, document: &'a Document) -> Self {
        Self { values, document, parameter_names: &[] }
    }

    /// Calls the parameters by other names, such as those of a launch's buffers. They are given by position.
    #[must_use]
    pub fn with_parameter_names(self, parameter_names: &'a [Option<String>]) -> Self {
        Self { parameter_names, ..self }
    }

    /// An expression. Its named parts stand as their names.
    pub fn expr(&self, id: ExprId) -> String {
        Writer::new(*self).expanded(id, Notation::Integer)
    }

    /// Some of the terms of a sum, of which there is at least one.
    pub(crate) fn terms(&self, terms: &[Term], bits: u32) -> String {
        match *terms {
            [Term { expr, factor: 1 }] => self.expr(expr),
            _ => Writer::new(*self).sum(terms.to_vec(), 0, bits).0,
        }
    }

    /// A place, as `x[tid.x]` or `[smem + 4·tid.x]`.
    pub fn place(&self, place: &Place) -> String {
        Writer::new(*self).place(place)
    }

    /// What the named parts and counters in some expressions stand for, and those in these in turn.
    pub fn names_in(&self, exprs: impl IntoIterator<Item = ExprId>) -> Vec<Equation> {
        let (mut pending, mut seen, mut found) = (Vec::from_iter(exprs), HashSet::new(), Vec::new());
        while let Some(id) = pending.pop() {
            let expr = self.values.expr(id);
            if !seen.insert(expr) {
                continue;
            }
            if self.values.name(id).is_some() || matches!(expr, Expr::Input(Input::Counter(_))) {
                found.push(id);
            }
            if let Expr::Input(Input::Cycle(cycle)) = expr {
                pending.extend(self.values.arena.find_input(Input::Counter(cycle.of_loop), 64));
            }
            if let Expr::Input(Input::Counter(of_loop)) = expr {
                let counted = &self.values.loops[of_loop as usize];
                pending.extend(counted.trips.map(|trips| trips.count).or(counted.condition));
            }
            match self.values.parts.named_stem(id) {
                Some(stem) => pending.extend(
                    expr.parts()
                        .filter(|&it| !self.values.dependence(it).has(Dependence::THREAD))
                        .chain([stem]),
                ),
                None => pending.extend(expr.parts()),
            }
        }
        found.sort_unstable_by_key(|&id| (self.values.parts.first_use(&self.values.arena, id), id));
        found.into_iter().map(|id| Writer::new(*self).definition(id)).collect()
    }

    /// The name of a loop's counter, such as `k`.
    pub fn counter(&self, of_loop: usize) -> String {
        match self.values.parts.counter_number(of_loop) {
            Some(number) => format!("k{number}"),
            None => "k".into(),
        }
    }

    /// How a loop counts, as `k = 0, 1, … for n rounds`. If nothing depends on its counter, this is as
    /// `loop repeats while !%p1`.
    pub fn counted_loop(&self, of_loop: usize) -> String {
        let Equation { name, text, .. } = Writer::new(*self).counted_loop(of_loop);
        format!("{name}{}{text}", if self.values.parts.has_counter(of_loop) { " = " } else { " " })
    }

    /// All that is known about an instruction.
    pub fn describe(&self, instruction: usize) -> Description {
        let (values, mut writer, mut facts) = (self.values, Writer::new(*self), Vec::new());
        let Some(resolved) = self.resolve(instruction) else { return Description::default() };
        let mut add = |name: &str, text, node| facts.push(Equation { name: name.into(), text, node });
        // A parameter's address would only repeat its name.
        let is_in_memory = |place: &&Place| place.space != Some(crate::isa::typed::StateSpace::Param);
        for place in values.places_in(instruction).iter().filter(is_in_memory) {
            add("address", writer.place(place), Some(place.node));
        }
        for value in values.ssa().results(instruction).take(MOST_LINES) {
            let text = if self.is_unknown(value) {
                writer.formula(&resolved)
            } else {
                Some(writer.result(value, &resolved))
            };
            if let Some(text) = text {
                add(self.register(value), text, values.ssa().mention(value).map(|it| it.node));
            }
        }
        if let Some(condition) = values.condition(instruction) {
            let guard = resolved.instruction().guard().map(|guard| guard.node().id());
            add("condition", writer.expanded(condition, Notation::Integer), guard);
        }
        if let Some(of_loop) = values.flow.loops_around(values.flow.block_of(instruction)).next() {
            facts.push(writer.counted_loop(of_loop));
        }
        let descriptors = writer.descriptors(instruction, &resolved);
        let mut definitions = writer.definitions();
        definitions.retain(|definition| {
            !facts.iter().any(|fact| (&fact.name, &fact.text) == (&definition.name, &definition.text))
        });
        Description { facts, descriptors, definitions }
    }

    /// All that is known about the value that the register at a node is given, or else holds.
    pub fn describe_register(&self, node: NodeId) -> Option<Description> {
        let ssa = self.values.ssa();
        let (value, mut writer) = (ssa.written_at(node).or(ssa.read_at(node))?, Writer::new(*self));
        let (text, node) = match ssa.definition(value) {
            _ if self.is_unknown(value) => writer.origin(value),
            Definition::Result { instruction, .. } => (
                writer.result(value, &self.resolve(instruction)?),
                Some(self.values.flow.instructions()[instruction]),
            ),
            _ => (writer.expanded(self.values.of_value(value), Notation::Integer), None),
        };
        let facts = alloc::vec![Equation { name: self.register(value).into(), text, node }];
        Some(Description { facts, descriptors: Vec::new(), definitions: writer.definitions() })
    }

    /// Whether nothing is known of a value, but perhaps that it was widened.
    fn is_unknown(&self, value: ValueId) -> bool {
        let id = self.values.of_value(value);
        let id = if let Expr::Extend(_, narrow) = self.values.expr(id) { narrow } else { id };
        self.values.expr(id) == Expr::Input(Input::Unknown(value))
    }

    fn register(&self, value: ValueId) -> &'a str {
        let mention = self.values.ssa().mention(value).and_then(|it| self.document.node(it.node));
        mention.map_or("carry", |node| node.text())
    }

    fn resolve(&self, instruction: usize) -> Option<Resolved<'a>> {
        isa::resolve(Instruction::cast(
            self.document.node(*self.values.flow.instructions().get(instruction)?)?,
        )?)
    }
}
