//! A C++ expression as text, with what its user must know: its type, and how tightly it binds.

use alloc::{format, string::String};

use crate::lift::ty::{Kind, Ty, mask, signed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Conditional,
    LogicalOr,
    LogicalAnd,
    Bitwise,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

/// The type of an integer may differ from its operation's width. Converted to that width, it gives the right bits.
#[derive(Clone, Debug)]
pub(super) struct Text {
    pub text: String,
    pub precedence: Precedence,
    pub ty: Ty,
    /// Whether it is an integer literal with no suffix.
    pub is_literal: bool,
    /// The operator and the operands, if `a = a + b` could be `a += b`.
    pub parts: Option<(&'static str, String, String)>,
}

/// The type in which C++ does arithmetic on two integers.
pub(super) fn common(a: Ty, b: Ty) -> Ty {
    let [a, b] = [a, b].map(|ty| if ty.bits < 32 { Ty::INT } else { ty });
    if a.bits > b.bits || a.bits == b.bits && !a.is_signed() { a } else { b }
}

/// A constant as it is written where a value of this type is expected.
pub(in crate::lift) fn literal(bits: u64, ty: Ty) -> String {
    Text::constant(bits, ty).text
}

impl Text {
    pub fn new(text: String, precedence: Precedence, ty: Ty) -> Self {
        Self { text, precedence, ty, is_literal: false, parts: None }
    }

    pub fn atom(text: impl Into<String>, ty: Ty) -> Self {
        Self::new(text.into(), Precedence::Postfix, ty)
    }

    pub fn constant(bits: u64, ty: Ty) -> Self {
        let number = |text: String, ty| {
            let precedence =
                if text.starts_with(['-', '(']) { Precedence::Prefix } else { Precedence::Postfix };
            Self::new(text, precedence, ty)
        };
        let (single, double, value) =
            (f32::from_bits(bits as u32), f64::from_bits(bits), signed(bits, ty.bits));
        match (ty.kind, ty.bits) {
            (_, 1) => Self::atom(if bits == 0 { "false" } else { "true" }, ty),
            (Kind::Float, 32) if single.is_finite() => number(format!("{single:?}f"), ty),
            (Kind::Float, 32) if single.is_infinite() => {
                number(format!("{}INFINITY", if value < 0 { "-" } else { "" }), ty)
            }
            (Kind::Float, 32) => number(format!("__uint_as_float({bits:#x})"), ty),
            (Kind::Float, _) if double.is_finite() => number(format!("{double:?}"), ty),
            (Kind::Float, _) => number(format!("__longlong_as_double({bits:#x})"), ty),
            (Kind::Signed, _) if value.unsigned_abs() <= i32::MAX as u64 => {
                Self { is_literal: true, ..number(format!("{value}"), Ty::INT) }
            }
            (Kind::Signed, _) if bits == 1 << (ty.bits - 1) => number(format!("({ty}){bits:#x}"), ty),
            (Kind::Signed, _) => number(format!("{value}ll"), ty),
            _ if bits <= i32::MAX as u64 => {
                let is_pattern = bits > 0xffff && (bits.trailing_zeros() >= 8 || bits.count_ones() >= 16);
                let text = if is_pattern { format!("{bits:#x}") } else { format!("{bits}") };
                Self { is_literal: true, ..number(text, Ty::INT) }
            }
            (_, 32) => number(format!("{bits:#x}"), ty),
            _ => number(format!("{bits:#x}ull"), Ty::unsigned(64)),
        }
    }

    /// A constant whose sign does not matter.
    pub fn bits(value: u64, bits: u8) -> Self {
        let is_negative = bits <= 64 && value > mask(bits) >> 1 && signed(value, bits) >= -0xffff;
        Self::constant(value, Ty::new(if is_negative { Kind::Signed } else { Kind::Unsigned }, bits))
    }

    /// In parentheses, unless it binds at least this tightly.
    pub fn at_least(&self, precedence: Precedence) -> String {
        if self.precedence >= precedence { self.text.clone() } else { format!("({})", self.text) }
    }

    pub fn prefix(self, symbol: &str, ty: Ty) -> Self {
        let is_doubled = symbol == "-" && self.text.starts_with('-');
        let operand = if is_doubled { format!("({})", self.text) } else { self.at_least(Precedence::Prefix) };
        Self::new(format!("{symbol}{operand}"), Precedence::Prefix, ty)
    }

    pub fn call(name: &str, arguments: &[Self], ty: Ty) -> Self {
        let list: alloc::vec::Vec<_> = arguments.iter().map(|argument| &*argument.text).collect();
        Self::atom(format!("{name}({})", list.join(", ")), ty)
    }

    /// With this very type, as a cast converts it.
    pub fn cast(self, ty: Ty) -> Self {
        let suffix = match (ty.kind, ty.bits) {
            _ if self.ty == ty => return self,
            _ if !self.is_literal || ty.is_pointer => "",
            (Kind::Unsigned, 32) if !self.text.starts_with('-') => "u",
            (Kind::Unsigned, 64) if !self.text.starts_with('-') => "ull",
            (Kind::Signed, 64) => "ll",
            _ => "",
        };
        match suffix {
            "" => self.prefix(&format!("({ty})"), ty),
            _ => Self::new(self.text + suffix, self.precedence, ty),
        }
    }

    pub fn binary(self, symbol: &'static str, right: Self, ty: Ty) -> Self {
        use Precedence::*;
        // Operators whose order people misread get parentheses that C++ does not need.
        let (own, least) = match symbol {
            "*" | "/" | "%" => (Product, Product),
            "+" | "-" => (Sum, Sum),
            "<<" | ">>" => (Shift, Prefix),
            "&" | "|" | "^" => (Bitwise, Prefix),
            "&&" => (LogicalAnd, Comparison),
            "||" => (LogicalOr, Comparison),
            _ => (Comparison, Shift),
        };
        let is_chain =
            |side: &Self| side.parts.as_ref().is_some_and(|parts| parts.0 == symbol) && own <= Bitwise;
        let left = if is_chain(&self) { self.text.clone() } else { self.at_least(least) };
        let is_enclosed = right.precedence == own && own >= Sum
            || right.precedence < least && !(own <= LogicalAnd && is_chain(&right));
        let text = format!(
            "{left} {symbol} {}",
            if is_enclosed { format!("({})", right.text) } else { right.text.clone() }
        );
        Self {
            parts: (own != Comparison).then_some((symbol, self.text, right.text)),
            ..Self::new(text, own, ty)
        }
    }

    /// The statement that gives this value to a variable or to memory, without its semicolon.
    pub fn assignment(&self, target: &str, is_integer: bool) -> String {
        let (symbol, other) = match &self.parts {
            Some(("&&" | "||", ..)) => return format!("{target} = {}", self.text),
            Some((symbol, left, right)) if left == target => (*symbol, right),
            Some((symbol @ ("+" | "*" | "&" | "|" | "^"), left, right)) if right == target => (*symbol, left),
            _ => return format!("{target} = {}", self.text),
        };
        match (symbol, &**other) {
            ("+" | "-", "1") if is_integer && !target.starts_with('*') => format!("{target}{symbol}{symbol}"),
            _ => format!("{target} {symbol}= {other}"),
        }
    }
}
