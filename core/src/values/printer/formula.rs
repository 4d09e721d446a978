//! What can be said of an unknown: the instruction that gives it, with the values of that one's operands.

use alloc::{format, string::String, vec::Vec};

use super::{
    Equation, MOST_LINES,
    writer::{Binding, Notation, Text, Writer},
};
use crate::{
    flow::{Definition, ValueId},
    isa::{
        Class, Modifier, Opcode, Resolved, ResolvedOperand, Role, SlotName, Type, TypeKind, typed::Comparison,
    },
    syntax::{NodeId, ast::Operand},
    values::{CountedLoop, Expr, ExprId, Input},
};

fn notation(of: Option<&Type>) -> Notation {
    if of.is_some_and(|it| it.holds == TypeKind::Float) { Notation::Float } else { Notation::Integer }
}

impl Writer<'_> {
    /// A value, as the instruction that writes it means it.
    pub fn result(&mut self, value: ValueId, resolved: &Resolved<'_>) -> String {
        let id = self.values.of_value(value);
        self.named(
            id,
            if self.values.bits(id) == 1 { Notation::Integer } else { notation(resolved.first_type()) },
        )
    }

    /// An instruction that computes one result from registers, as `a·b + c` or `ex2(a)`.
    pub fn formula(&mut self, resolved: &Resolved<'_>) -> Option<String> {
        use Class::{Compare, Convert, Float, Integer, Logic, Warp};
        matches!(resolved.form().class(), Integer | Float | Compare | Logic | Convert | Warp).then_some(())?;
        resolved.operands().next().filter(|first| first.role == Role::Write)?;
        let is_data = |it: &ResolvedOperand<'_>| {
            it.role == Role::Read && it.slot.id() != crate::isa::OperandName::Membermask
        };
        let operands: Option<Vec<_>> =
            resolved.operands().filter(is_data).map(|it| self.operand(resolved, it)).collect();
        let mut operands = operands.filter(|it| !it.is_empty())?.into_iter();
        let mut next = |binding| operands.next().map(|it| it.at_least(binding));
        let is_plain = ![Modifier::Sat, Modifier::Relu, Modifier::Hi].iter().any(|&it| resolved.has(it));
        let comparison = resolved.modifier_as(SlotName::CmpOp).and_then(symbol);
        Some(match resolved.opcode() {
            Opcode::Add if is_plain => format!("{} + {}", next(Binding::Sum)?, next(Binding::Quotient)?),
            Opcode::Sub if is_plain => format!("{} - {}", next(Binding::Sum)?, next(Binding::Quotient)?),
            Opcode::Mul if is_plain => format!("{}·{}", next(Binding::Product)?, next(Binding::Product)?),
            Opcode::Fma | Opcode::Mad if is_plain => {
                format!(
                    "{}·{} + {}",
                    next(Binding::Product)?,
                    next(Binding::Product)?,
                    next(Binding::Quotient)?
                )
            }
            Opcode::Div => format!("{} / {}", next(Binding::Product)?, next(Binding::Word)?),
            Opcode::Rcp => format!("1 / {}", next(Binding::Word)?),
            Opcode::Neg => format!("-{}", next(Binding::Word)?),
            Opcode::Setp if comparison.is_some() && resolved.modifier_in(SlotName::BoolOp).is_none() => {
                format!("{} {} {}", next(Binding::Sum)?, comparison?, next(Binding::Sum)?)
            }
            opcode => {
                let instruction = resolved.instruction();
                let kept = [SlotName::Mode, SlotName::Op, SlotName::CmpOp, SlotName::BoolOp]
                    .map(|it| resolved.modifier_in(it));
                let flags = [Modifier::Ballot, Modifier::Sat, Modifier::Relu]
                    .map(|it| resolved.has(it).then_some(it));
                let kept = kept.into_iter().chain(flags).flatten().filter(|&it| it != Modifier::Approx);
                let name = if opcode == Opcode::Cvt {
                    &resolved.first_type()?.name()[1..]
                } else {
                    instruction.opcode()
                };
                let arguments: Vec<_> = core::iter::from_fn(|| next(Binding::Choice)).collect();
                format!("{name}{}({})", kept.map(Modifier::name).collect::<String>(), arguments.join(", "))
            }
        })
    }

    fn operand(&mut self, resolved: &Resolved<'_>, operand: ResolvedOperand<'_>) -> Option<Text> {
        let node = operand.operand.node();
        Some(match (operand.operand, self.values.ssa().read_at(node.id())) {
            (_, Some(value)) => {
                self.part(self.values.of_value(value), notation(resolved.operand_type(operand.slot.id())))
            }
            (Operand::Constant(constant), _) => Text::word(format!("{}", constant.value()?)),
            (Operand::Reference(_) | Operand::Not(_), _) => Text::word(node.text()),
            _ => return None,
        })
    }

    /// Where an unknown comes from, and the instruction that gives it.
    pub fn origin(&mut self, value: ValueId) -> (String, Option<NodeId>) {
        let (flow, ssa) = (self.values.flow(), self.values.ssa());
        let instruction = match ssa.definition(value) {
            Definition::Entry => return ("not written before this".into(), None),
            Definition::Phi { block } => {
                let is_header = flow.loop_headed_by(block).is_some();
                let text =
                    if is_header { "handed on from round to round" } else { "depends on the path taken" };
                return (text.into(), flow.blocks()[block].label);
            }
            Definition::Result { instruction, .. } => instruction,
        };
        let resolved = self.printer.resolve(instruction);
        let text = match self.values.places_in(instruction) {
            [place] => Some(format!("loaded from {}", self.place(place))),
            _ => resolved.as_ref().and_then(|resolved| self.formula(resolved)),
        };
        let named = || resolved.as_ref().map(|it| format!("a result of {}", it.instruction().opcode()));
        let mut text = text.or_else(named).unwrap_or_default();
        if let Some(condition) = self.values.condition(instruction) {
            text += &format!(", if {}", self.named(condition, Notation::Integer));
        }
        (text, Some(flow.instructions()[instruction]))
    }

    pub fn counted_loop(&mut self, of_loop: usize) -> Equation {
        let name = if self.values.parts.has_counter(of_loop) {
            self.printer.counter(of_loop)
        } else {
            "loop".into()
        };
        Equation { name, text: self.rounds(of_loop), node: None }
    }

    /// The values that a loop's counter takes.
    fn rounds(&mut self, of_loop: usize) -> String {
        let CountedLoop { trips, condition, .. } = self.values.loops[of_loop];
        let Some(trips) = trips else {
            let test = condition.map(|it| format!(" while {}", self.named(it, Notation::Integer)));
            let start = if self.values.parts.has_counter(of_loop) { "0, 1, …" } else { "repeats" };
            return format!("{start}{}", test.unwrap_or_default());
        };
        let (limit, count) =
            (if trips.may_leave_early { "at most " } else { "" }, self.values.bounds(trips.count).constant());
        let rounds = self.part(trips.count, Notation::Integer).at_least(Binding::Quotient);
        format!("0, 1, … for {limit}{rounds} round{}", if count == Some(1) { "" } else { "s" })
    }

    /// What the names that have been written stand for, and the named parts in those in turn.
    pub fn definitions(&mut self) -> Vec<Equation> {
        let (values, direct, mut definitions) = (self.values, self.mentioned.len(), Vec::new());
        let mut index = 0;
        while let Some(&id) = self.mentioned.get(index).filter(|_| definitions.len() < MOST_LINES) {
            // Following the operands of every operation would list the whole kernel.
            let is_far = matches!(values.expr(id), Expr::Input(Input::Unknown(value)) if index >= direct && !self.is_loaded(value));
            definitions.extend((!is_far).then(|| self.definition(id)));
            index += 1;
        }
        definitions
    }

    /// What a counter, an unknown or a named part stands for.
    pub fn definition(&mut self, id: ExprId) -> Equation {
        let values = self.values;
        let (text, node) = match values.expr(id) {
            Expr::Input(Input::Counter(of_loop)) => {
                let header = &values.flow.blocks()[values.flow.loops()[of_loop as usize].header];
                (self.rounds(of_loop as usize), header.label)
            }
            Expr::Input(Input::Unknown(value)) => self.origin(value),
            _ => {
                let first = values.parts.first_use(&values.arena, id);
                (self.expanded(id, Notation::Integer), first.map(|it| values.flow.instructions()[it]))
            }
        };
        Equation { name: self.named(id, Notation::Integer), text, node }
    }

    fn is_loaded(&self, value: ValueId) -> bool {
        let definition = self.values.ssa().definition(value);
        matches!(definition, Definition::Result { instruction, .. } if !self.values.places_in(instruction).is_empty())
    }
}

/// The comparisons that C writes so. They are false for a NaN, but for `!=`.
fn symbol(comparison: Comparison) -> Option<&'static str> {
    Some(match comparison {
        Comparison::Eq => "==",
        Comparison::Neu => "!=",
        Comparison::Lt => "<",
        Comparison::Le => "<=",
        Comparison::Gt => ">",
        Comparison::Ge => ">=",
        _ => return None,
    })
}
