//! Writes one expression, with as few brackets as leave no doubt.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::cmp::Reverse;

use super::Printer;
use crate::{
    isa::WARP_SIZE,
    syntax::Constant,
    values::{Dependence, Expr, ExprId, Input, Operator, Place, Sign, Term, Values, low_bits},
};

/// A greater power of two reads better as a shift or a mask, and a greater number in hexadecimal.
const LARGEST_POWER: u64 = 1 << 15;
const LARGEST_DECIMAL: u128 = 1 << 24;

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

    fn integer(&mut self, id: ExprId) -> Text {
        self.part(id, Notation::Integer)
    }

    fn mention(&mut self, id: ExprId) {
        // One input can have several widths.
        if self.mentioned.iter().all(|&other| self.values.expr(other) != self.values.expr(id)) {
            self.mentioned.push(id);
        }
    }

    fn text(&mut self, id: ExprId, notation: Notation) -> Text {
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

    fn call(&mut self, function: &str, arguments: &[ExprId]) -> Text {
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
                format!("{}{}", self.printer.register(value), "′".repeat(earlier.count()))
            }
        })
    }

    /// There is at least one term.
    pub fn sum(&mut self, mut terms: Vec<Term>, mut constant: u64, bits: u32) -> Text {
        let values = self.values;
        // `2·(8·x)` is `16·x`, also where the inner sum was widened, if that cannot wrap.
        for index in 0..terms.len() {
            let Term { expr, factor } = terms[index];
            let Expr::Extend(Sign::Unsigned, narrow) = values.expr(expr) else { continue };
            let inner = values.arena.linear(narrow);
            if (factor == 1 || inner.terms.len() == 1)
                && values.name(narrow).is_none()
                && values.parts.named_stem(narrow).is_none()
                && values.arena.exact_max(&inner).is_some()
            {
                let mut scaled = inner
                    .terms
                    .iter()
                    .map(|term| Term { factor: term.factor.wrapping_mul(factor) & low_bits(bits), ..*term });
                terms[index] = scaled.next().unwrap_or(terms[index]);
                terms.extend(scaled);
                constant = constant.wrapping_add(inner.constant.wrapping_mul(factor)) & low_bits(bits);
            }
        }
        // A pointer comes first, then what is the same for all threads, and within each the greater strides.
        terms.sort_unstable_by_key(|term| {
            let is_pointer = match values.expr(term.expr) {
                Expr::Input(Input::Variable(_) | Input::Window(_)) => true,
                Expr::Input(Input::Parameter { .. } | Input::Unknown(_)) => bits == 64,
                _ => false,
            };
            let (factor, dependence) = (Sign::Signed.read(term.factor, bits), values.dependence(term.expr));
            let is_product = matches!(values.expr(term.expr), Expr::Binary(Operator::Mul, ..));
            let by_thread = dependence.has(Dependence::THREAD);
            (factor < 0, !(is_pointer && factor == 1), !is_product, by_thread, Reverse(factor), term.expr)
        });
        let signed = |word: u64| {
            let value = Sign::Signed.read(word, bits);
            if value.unsigned_abs() <= LARGEST_DECIMAL {
                (value < 0, value.unsigned_abs() as u64)
            } else {
                (false, word)
            }
        };
        let mut pieces: Vec<_> = terms
            .iter()
            .map(|term| (signed(term.factor).0, self.multiple(signed(term.factor).1, term.expr)))
            .collect();
        if constant != 0 {
            let (is_negative, size) = signed(constant);
            pieces.insert(
                if pieces[0].0 && !is_negative { 0 } else { pieces.len() },
                (is_negative, number(size.into())),
            );
        }
        if let [(false, _)] = pieces[..] {
            return pieces.remove(0).1;
        }
        let mut text = String::new();
        for (is_negative, piece) in pieces {
            text += [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(is_negative)];
            // A sum inside a sum is one that was widened.
            text += &piece.at_least(if !is_negative {
                Binding::Sum
            } else if text == "-" {
                Binding::Product
            } else {
                Binding::Quotient
            });
        }
        Text(text, Binding::Sum)
    }

    fn multiple(&mut self, factor: u64, id: ExprId) -> Text {
        let digits = self.values.arena.as_digits(id);
        let is_in_place =
            factor == digits.divisor && factor.is_power_of_two() && self.values.name(id).is_none();
        match digits.modulus.filter(|modulus| modulus.is_power_of_two()) {
            _ if factor == 1 => self.integer(id),
            Some(modulus) if is_in_place && (modulus == 2 || factor > LARGEST_POWER) => {
                self.bits(digits.whole, "&", mask(factor.wrapping_mul(modulus - 1)))
            }
            _ if factor > LARGEST_POWER && factor.is_power_of_two() => {
                self.bits(id, "<<", number(factor.ilog2().into()))
            }
            _ => Text(
                format!("{}·{}", number(factor.into()).0, self.integer(id).at_least(Binding::Product)),
                Binding::Product,
            ),
        }
    }

    fn bits(&mut self, a: ExprId, symbol: &str, b: Text) -> Text {
        // A chain of one operator needs no brackets.
        let is_same = |operator| {
            [(Operator::And, "&"), (Operator::Or, "|"), (Operator::Xor, "^")].contains(&(operator, symbol))
        };
        let is_chain = matches!(self.values.expr(a), Expr::Binary(operator, ..) if is_same(operator));
        let a = self.integer(a).at_least(if is_chain { Binding::Bits } else { Binding::Product });
        Text(format!("{a} {symbol} {}", b.at_least(Binding::Product)), Binding::Bits)
    }

    fn binary(&mut self, operator: Operator, a: ExprId, b: ExprId) -> Text {
        let (values, fixed) = (self.values, self.values.bounds(b).constant());
        let large_power = fixed.filter(|&it| it > LARGEST_POWER && it.is_power_of_two());
        let is_lane = values.block_shape.has_warps_along_x()
            && (values.expr(a), fixed) == (Expr::Input(Input::ThreadIndex(0)), Some(WARP_SIZE as u64));
        let (symbol, binding) = match (operator, large_power) {
            (Operator::Rem(Sign::Unsigned), _) if is_lane => return Text::word("lane"),
            (Operator::Div(Sign::Unsigned), Some(power)) => {
                return self.bits(a, ">>", number(power.ilog2().into()));
            }
            (Operator::Rem(Sign::Unsigned), Some(power)) => return self.bits(a, "&", mask(power - 1)),
            (Operator::Eq | Operator::Less(_), _) => return self.comparison(operator, a, b, true),
            (Operator::MulHigh(_), _) => return self.call("mulhi", &[a, b]),
            (Operator::Min(_), _) => return self.call("min", &[a, b]),
            (Operator::Max(Sign::Signed), _)
                if values.arena.as_multiple(b) == (low_bits(values.bits(a)), a) =>
            {
                return self.call("abs", &[a]);
            }
            (Operator::Max(_), _) => return self.call("max", &[a, b]),
            (Operator::DivCeil, _) => {
                return Text::word(format!("ceil({})", self.binary(Operator::Div(Sign::Signed), a, b).0));
            }
            (Operator::Mul, _) => {
                // As in `ctaid.x·ntid.x` and `n·k`.
                let is_late =
                    |id| matches!(values.expr(id), Expr::Input(Input::BlockSize(_) | Input::Counter(_)));
                let [a, b] = if is_late(a) && !is_late(b) { [b, a] } else { [a, b] };
                let [a, b] = [a, b].map(|it| self.integer(it).at_least(Binding::Product));
                return Text(format!("{a}·{b}"), Binding::Product);
            }
            (Operator::Div(_), _) => ("/", Binding::Quotient),
            (Operator::Rem(_), _) => ("%", Binding::Quotient),
            (Operator::Shl, _) => ("<<", Binding::Bits),
            (Operator::Shr(_), _) => (">>", Binding::Bits),
            (Operator::And, _) => {
                if values.bits(a) == 1 {
                    ("&&", Binding::Logic)
                } else {
                    ("&", Binding::Bits)
                }
            }
            (Operator::Or, _) => {
                if values.bits(a) == 1 {
                    ("||", Binding::Logic)
                } else {
                    ("|", Binding::Bits)
                }
            }
            (Operator::Xor, _) => ("^", Binding::Bits),
        };
        if binding == Binding::Bits {
            let second = fixed.filter(|_| symbol.len() == 1).map_or_else(|| self.integer(b), mask);
            return self.bits(a, symbol, second);
        }
        let [a, b] = [(a, Binding::Quotient), (b, Binding::Word)].map(|(id, least)| {
            let is_chain = matches!(values.expr(id), Expr::Binary(own, ..) if own == operator);
            let in_logic = if is_chain { Binding::Logic } else { Binding::Comparison };
            self.integer(id).at_least(if binding == Binding::Logic { in_logic } else { least })
        });
        Text(format!("{a} {symbol} {b}"), binding)
    }

    fn comparison(&mut self, operator: Operator, a: ExprId, b: ExprId, holds: bool) -> Text {
        // What varies most goes on the left, as in `i < n` and `n > 0`.
        let rank = |id| {
            [Dependence::THREAD, Dependence::COUNTER, Dependence::UNKNOWN, Dependence::ANY]
                .map(|it| self.values.dependence(id).has(it))
        };
        let is_swapped = rank(a) < rank(b);
        let symbols = if operator == Operator::Eq {
            ["!=", "=="]
        } else if is_swapped {
            ["<=", ">"]
        } else {
            [">=", "<"]
        };
        let [a, b] =
            if is_swapped { [b, a] } else { [a, b] }.map(|it| self.integer(it).at_least(Binding::Sum));
        Text(format!("{a} {} {b}", symbols[usize::from(holds)]), Binding::Comparison)
    }
}

fn number(value: i128) -> Text {
    Text::word(if value.unsigned_abs() <= LARGEST_DECIMAL {
        value.to_string()
    } else {
        format!("{value:#x}")
    })
}

fn mask(value: u64) -> Text {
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
