//! Writes one expression, with as few brackets as leave no doubt.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use super::Printer;
use crate::{
    syntax::Constant,
    values::{Dependence, Expr, ExprId, Input, Operator, Place, Sign, Term, Values, low_bits},
};

/// A greater power of two reads better as a shift or a mask, and a greater number in hexadecimal.
pub(super) const LARGEST_POWER: u64 = 1 << 15;
pub(super) const LARGEST_DECIMAL: u128 = 1 << 24;

/// How the bits of a constant are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Notation {
    Integer,
    Float,
}

/// How tightly a text holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Binding {
    Choice,
    Logic,
    Comparison,
    /// Shifts and bitwise operators, whose order few remember.
    Bits,
    Sum,
    Quotient,
    Product,
    Word,
}

pub(super) struct Text(pub String, pub Binding);

impl Text {
    pub fn word(text: impl Into<String>) -> Self {
        Self(text.into(), Binding::Word)
    }

    /// In brackets, unless it holds together so tightly.
    pub fn at_least(self, binding: Binding) -> String {
        if self.1 >= binding { self.0 } else { format!("({})", self.0) }
    }
}

pub(super) struct Writer<'a> {
    pub printer: Printer<'a>,
    pub values: &'a Values,
    /// The named parts, unknowns and counters that have been written, each once.
    pub mentioned: Vec<ExprId>,
}

impl<'a> Writer<'a> {
    pub fn new(printer: Printer<'a>) -> Self {
        Self { printer, values: printer.values, mentioned: Vec::new() }
    }

    /// An expression, or its name if it has one.
    pub fn named(&mut self, id: ExprId, notation: Notation) -> String {
        self.part(id, notation).0
    }

    /// An expression, even if it has a name.
    pub fn expanded(&mut self, id: ExprId, notation: Notation) -> String {
        match self.values.expr(id) {
            Expr::Input(Input::Cycle(cycle)) => {
                let mut text = Text::word(self.printer.counter(cycle.of_loop as usize));
                if cycle.offset > 0 {
                    text = Text(format!("{} + {}", text.0, cycle.offset), Binding::Sum);
                }
                let divisor = if cycle.divisor > 1 { format!(" / {}", cycle.divisor) } else { String::new() };
                format!("{}{divisor} % {}", text.at_least(Binding::Word), cycle.period)
            }
            _ => self.text(id, notation).0,
        }
    }

    pub fn place(&mut self, place: &Place) -> String {
        let Some(base) = place.base else {
            return format!("[{}]", self.named(place.offset, Notation::Integer));
        };
        let base = self.named(base, Notation::Integer);
        match place.index {
            Some(index) => format!("{base}[{}]", self.named(index, Notation::Integer)),
            None if self.values.bounds(place.offset).max == 0 => format!("[{base}]"),
            None => format!("[{base} + {}]", self.integer(place.offset).at_least(Binding::Sum))
                .replacen("+ -", "- ", 1),
        }
    }

    pub fn part(&mut self, id: ExprId, notation: Notation) -> Text {
        let Some(name) = self.values.name(id) else { return self.text(id, notation) };
        self.mention(id);
        Text::word(name)
    }

    pub fn integer(&mut self, id: ExprId) -> Text {
        self.part(id, Notation::Integer)
    }

    fn mention(&mut self, id: ExprId) {
        // One input can have several widths.
        if self.mentioned.iter().all(|&other| self.values.expr(other) != self.values.expr(id)) {
            self.mentioned.push(id);
        }
    }

    /// Wrapping at 32 bits is seldom meant, and is not written. That at 8 or 16 is.
    fn text(&mut self, id: ExprId, notation: Notation) -> Text {
        let (arena, bits) = (&self.values.arena, self.values.bits(id));
        let (sign, narrow) = match arena.expr(id) {
            Expr::Extend(Sign::Signed, a)
                if arena.bits(a) < 32 && !matches!(arena.expr(a), Expr::Input(_)) =>
            {
                ('s', a)
            }
            Expr::Sum { .. } if bits < 32 && arena.exact_max(&arena.linear(id)).is_none() => ('u', id),
            Expr::Binary(Operator::Mul | Operator::Shl, ..)
                if bits < 32 && arena.bounds(id).max >> (bits - 1) != 0 =>
            {
                ('u', id)
            }
            _ => return self.unwrapped(id, notation),
        };
        Text::word(format!("{sign}{}({})", arena.bits(narrow), self.unwrapped(narrow, notation).0))
    }

    fn unwrapped(&mut self, id: ExprId, notation: Notation) -> Text {
        let bits = self.values.bits(id);
        match self.values.expr(id) {
            Expr::Constant(value) => constant(value, bits, notation),
            Expr::Input(input) => self.input(id, input),
            Expr::Sum { terms, constant } => {
                let mut terms = terms.to_vec();
                if let Some(stem) = self.values.parts.named_stem(id) {
                    terms.retain(|term| !self.values.dependence(term.expr).has(Dependence::THREAD));
                    terms.push(Term { expr: stem, factor: 1 });
                }
                self.sum(terms, constant, bits)
            }
            Expr::Binary(operator, a, b) => self.binary(operator, a, b),
            Expr::Not(a) => match self.values.expr(a) {
                Expr::Binary(operator @ (Operator::Eq | Operator::Less(_)), x, y)
                    if self.values.name(a).is_none() =>
                {
                    self.comparison(operator, x, y, false)
                }
                _ => Text::word(format!(
                    "{}{}",
                    if bits == 1 { '!' } else { '~' },
                    self.integer(a).at_least(Binding::Word)
                )),
            },
            Expr::Select(condition, a, b) => {
                let condition = self.integer(condition).at_least(Binding::Logic);
                let [a, b] = [a, b].map(|it| self.part(it, notation).at_least(Binding::Logic));
                Text(format!("{condition} ? {a} : {b}"), Binding::Choice)
            }
            Expr::Extend(_, a) => self.integer(a),
            Expr::Truncate(a) if self.values.bounds(a).max <= low_bits(bits) => self.integer(a),
            Expr::Truncate(a) => self.call(&format!("low{bits}"), &[a]),
            Expr::AtLane(a, lane) => self.call("shfl", &[a, lane]),
        }
    }

    pub fn call(&mut self, function: &str, arguments: &[ExprId]) -> Text {
        let arguments: Vec<_> = arguments.iter().map(|&it| self.integer(it).0).collect();
        Text::word(format!("{function}({})", arguments.join(", ")))
    }

    fn input(&mut self, id: ExprId, input: Input) -> Text {
        let along = |name: &str, axis: u8| format!("{name}.{}", char::from(b'x' + axis));
        let label = |index: u32| {
            let variable = &self.values.variables[index as usize];
            let given =
                variable.parameter.and_then(|position| self.printer.parameter_names.get(position)?.as_ref());
            given.unwrap_or(&variable.label).clone()
        };
        Text::word(match input {
            Input::ThreadIndex(axis) => along("tid", axis),
            Input::BlockIndex(axis) => along("ctaid", axis),
            Input::BlockSize(axis) => along("ntid", axis),
            Input::GridSize(axis) => along("nctaid", axis),
            Input::Lane => "lane".into(),
            Input::Special { name, axis } => axis.map_or(name[1..].into(), |axis| along(&name[1..], axis)),
            Input::Parameter { variable, offset: 0 } => label(variable),
            Input::Parameter { variable, offset } => format!("{}.at{offset}", label(variable)),
            Input::Variable(index) if self.values.variables[index as usize].parameter.is_some() => {
                format!("&{}", label(index))
            }
            Input::Variable(index) => label(index),
            Input::Window(space) => format!("{}_window", &crate::isa::Modifier::from(space).name()[1..]),
            Input::Counter(of_loop) => {
                self.mention(id);
                self.printer.counter(of_loop as usize)
            }
            Input::Cycle(_) => return Text(self.expanded(id, Notation::Integer), Binding::Quotient),
            Input::Unknown(value) if self.values.is_election(value) => "elected".into(),
            Input::Unknown(value) => {
                self.mention(id);
                // A register that is written more than once can stand in one text for several values.
                let (values, ssa) = (self.values, self.values.ssa());
                let is_namesake = |&&other: &&ExprId| matches!(values.expr(other), Expr::Input(Input::Unknown(it)) if ssa.name_of(it) == ssa.name_of(value));
                let earlier = self
                    .mentioned
                    .iter()
                    .filter(is_namesake)
                    .take_while(|&&it| values.expr(it) != values.expr(id));
                match (self.printer.register(value), earlier.count()) {
                    (name, count @ ..=2) => format!("{name}{}", "′".repeat(count)),
                    (name, count) => format!("{name}′{count}"),
                }
            }
        })
    }
}

pub(super) fn number(value: i128) -> Text {
    Text::word(if value.unsigned_abs() <= LARGEST_DECIMAL {
        value.to_string()
    } else {
        format!("{value:#x}")
    })
}

pub(super) fn mask(value: u64) -> Text {
    Text::word(if value < 256 { value.to_string() } else { format!("{value:#x}") })
}

fn constant(value: u64, bits: u32, notation: Notation) -> Text {
    let signed = Sign::Signed.read(value, bits);
    match (notation, bits) {
        (_, 1) => Text::word((value != 0).to_string()),
        (Notation::Float, 32) => Text::word(Constant::Single(f32::from_bits(value as u32)).to_string()),
        (Notation::Float, 64) => Text::word(Constant::Double(f64::from_bits(value)).to_string()),
        _ => {
            number(if signed.unsigned_abs() <= LARGEST_DECIMAL && bits > 16 { signed } else { value.into() })
        }
    }
}
