//! The values of literals and constant expressions.

use core::fmt;

use super::{Field, Kind, Node};

/// The one named constant of PTX: the number of threads in a warp.
pub(crate) const WARP_SIZE_NAME: &str = "WARP_SZ";

/// The lanes of a warp.
pub const WARP_SIZE: usize = 32;

/// The value of a literal or constant expression.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constant {
    /// An integer that is neither marked `U` nor too large for 63 bits.
    Signed(i64),
    /// Any other integer.
    Unsigned(u64),
    /// A `0f` literal.
    Single(f32),
    /// Any other floating-point number.
    Double(f64),
}

impl Constant {
    /// An integer's 64 bits, read as signed.
    pub fn as_i64(self) -> Option<i64> {
        self.as_u64().map(|bits| bits as i64)
    }

    /// An integer's 64 bits, read as unsigned.
    pub fn as_u64(self) -> Option<u64> {
        match self {
            Self::Signed(value) => Some(value as u64),
            Self::Unsigned(value) => Some(value),
            Self::Single(_) | Self::Double(_) => None,
        }
    }

    /// Its bits as a value of so many, where 1 is a predicate. Those of an integer are not cut to that size.
    pub(crate) fn encode(self, bits: u32, is_float: bool) -> Option<u64> {
        Some(match (self, self.as_u64(), bits) {
            (_, Some(word), 1) => (word != 0).into(),
            (_, Some(word), _) => word,
            (Self::Single(value), _, 64) if is_float => f64::from(value).to_bits(),
            (Self::Single(value), _, 32 | 64) => value.to_bits().into(),
            (Self::Double(value), _, 32) => (value as f32).to_bits().into(),
            (Self::Double(value), _, 64) => value.to_bits(),
            _ => return None,
        })
    }

    /// A floating-point number's value.
    pub fn as_f64(self) -> Option<f64> {
        match self {
            Self::Single(value) => Some(value.into()),
            Self::Double(value) => Some(value),
            Self::Signed(_) | Self::Unsigned(_) => None,
        }
    }

    fn integer(bits: u64, is_unsigned: bool) -> Self {
        if is_unsigned { Self::Unsigned(bits) } else { Self::Signed(bits as i64) }
    }

    fn truth(value: bool) -> Self {
        Self::Signed(value.into())
    }

    fn is_unsigned(self) -> bool {
        matches!(self, Self::Unsigned(_))
    }

    fn bits(self) -> Result<u64, NoValue> {
        self.as_u64().ok_or(NoValue::NeedsInteger)
    }

    fn negated(self) -> Self {
        match self {
            Self::Signed(value) => Self::Signed(value.wrapping_neg()),
            Self::Unsigned(value) => Self::Unsigned(value.wrapping_neg()),
            Self::Single(value) => Self::Single(-value),
            Self::Double(value) => Self::Double(-value),
        }
    }
}

/// Decimal, with the fewest digits that identify a floating-point value.
impl fmt::Display for Constant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signed(value) => write!(formatter, "{value}"),
            Self::Unsigned(value) => write!(formatter, "{value}"),
            Self::Single(value) => write!(formatter, "{value:?}"),
            Self::Double(value) => write!(formatter, "{value:?}"),
        }
    }
}

/// Why a node has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoValue {
    NotConstant,
    TooLarge,
    DivisionByZero,
    MixedTypes,
    NeedsInteger,
}

/// Decodes an integer literal as the lexer matched it, perhaps with a minus sign.
pub(crate) fn decode_integer(text: &str) -> Result<Constant, NoValue> {
    if let Some(magnitude) = text.strip_prefix('-') {
        return decode_integer(magnitude).map(Constant::negated);
    }
    if text == WARP_SIZE_NAME {
        return Ok(Constant::Signed(WARP_SIZE as i64));
    }
    let number = text.strip_suffix('U').unwrap_or(text);
    let (radix, digits) = match number.as_bytes() {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', digits @ ..] => (8, digits),
        digits => (10, digits),
    };
    let mut value = 0u64;
    for &digit in digits {
        // Like `ptxas`, let the digits wrap, and object only to one that follows a set top bit.
        if value > i64::MAX as u64 {
            return Err(NoValue::TooLarge);
        }
        let digit = char::from(digit).to_digit(radix).ok_or(NoValue::NotConstant)?;
        value = value.wrapping_mul(radix.into()).wrapping_add(digit.into());
    }
    Ok(Constant::integer(value, number.len() < text.len() || value > i64::MAX as u64))
}

/// Decodes a floating-point literal as the lexer matched it, perhaps with a minus sign.
pub(crate) fn decode_float(text: &str) -> Result<Constant, NoValue> {
    if let Some(magnitude) = text.strip_prefix('-') {
        return decode_float(magnitude).map(Constant::negated);
    }
    let bits = || u64::from_str_radix(&text[2..], 16).map_err(|_| NoValue::NotConstant);
    match text.as_bytes() {
        [b'0', b'f' | b'F', ..] => Ok(Constant::Single(f32::from_bits(bits()? as u32))),
        [b'0', b'd' | b'D', ..] => Ok(Constant::Double(f64::from_bits(bits()?))),
        _ => match text.parse::<f64>() {
            Ok(value) if value.is_finite() => Ok(Constant::Double(value)),
            _ => Err(NoValue::TooLarge),
        },
    }
}

/// Decodes a text that is one literal, perhaps with a minus sign.
#[cfg(feature = "explain")]
pub(crate) fn decode_literal(text: &str) -> Option<Constant> {
    use super::lexer::{Lexeme, lexer_at, next_lexeme};

    let digits = text.strip_prefix('-').unwrap_or(text);
    let mut lexer = lexer_at(digits, 0);
    match next_lexeme(&mut lexer) {
        _ if lexer.slice() != digits => None,
        Lexeme::Integer => decode_integer(text).ok(),
        Lexeme::Float => decode_float(text).ok(),
        _ => None,
    }
}

pub(crate) fn evaluate(node: Node<'_>) -> Result<Constant, NoValue> {
    let child = |field| node.child(field).ok_or(NoValue::NotConstant);
    let value = |field| evaluate(child(field)?);
    match node.kind() {
        Kind::Integer => decode_integer(node.text()),
        Kind::Float => decode_float(node.text()),
        Kind::Parenthesized => value(Field::Value),
        Kind::Cast => {
            Ok(Constant::integer(value(Field::Operand)?.bits()?, child(Field::Type)?.text() == ".u64"))
        }
        Kind::Unary => unary(child(Field::Operator)?.text(), value(Field::Operand)?),
        Kind::Binary => binary(child(Field::Operator)?.text(), value(Field::Left)?, value(Field::Right)?),
        Kind::Conditional => {
            let (then, otherwise) = (value(Field::Then)?, value(Field::Else)?);
            then.bits().and(otherwise.bits())?;
            Ok(if value(Field::Condition)?.bits()? != 0 { then } else { otherwise })
        }
        Kind::Mask => {
            let mask = value(Field::Mask)?.bits()?;
            Ok(Constant::Unsigned((value(Field::Value)?.bits()? & mask).unbounded_shr(mask.trailing_zeros())))
        }
        _ => Err(NoValue::NotConstant),
    }
}

fn unary(operator: &str, operand: Constant) -> Result<Constant, NoValue> {
    Ok(match operator {
        "-" => operand.negated(),
        "!" => Constant::truth(operand.bits()? == 0),
        "~" => Constant::Unsigned(!operand.bits()?),
        _ => operand,
    })
}

fn binary(operator: &str, left: Constant, right: Constant) -> Result<Constant, NoValue> {
    match (left.as_f64(), right.as_f64()) {
        (None, None) => integer_binary(operator, left, right),
        (Some(left), Some(right)) => Ok(match operator {
            "+" => Constant::Double(left + right),
            "-" => Constant::Double(left - right),
            "*" => Constant::Double(left * right),
            "/" if right == 0.0 => return Err(NoValue::DivisionByZero),
            "/" => Constant::Double(left / right),
            _ => compare(operator, left, right).ok_or(NoValue::NeedsInteger)?,
        }),
        _ => Err(NoValue::MixedTypes),
    }
}

fn integer_binary(operator: &str, left: Constant, right: Constant) -> Result<Constant, NoValue> {
    let (a, b) = (left.bits()?, right.bits()?);
    let is_unsigned = left.is_unsigned() || right.is_unsigned();
    let converted = |bits| Constant::integer(bits, is_unsigned);
    Ok(match operator {
        "/" | "%" if b == 0 => return Err(NoValue::DivisionByZero),
        "+" => converted(a.wrapping_add(b)),
        "-" => converted(a.wrapping_sub(b)),
        "*" => converted(a.wrapping_mul(b)),
        "/" if is_unsigned => Constant::Unsigned(a / b),
        "/" => Constant::Signed((a as i64).wrapping_div(b as i64)),
        "%" => Constant::Unsigned(a % b),
        "&" => converted(a & b),
        "|" => converted(a | b),
        "^" => converted(a ^ b),
        "<<" => Constant::integer(a.wrapping_shl(b as u32), left.is_unsigned()),
        ">>" if left.is_unsigned() => Constant::Unsigned(a.wrapping_shr(b as u32)),
        ">>" => Constant::Signed((a as i64).wrapping_shr(b as u32)),
        "&&" => Constant::truth(a != 0 && b != 0),
        "||" => Constant::truth(a != 0 || b != 0),
        _ if is_unsigned => compare(operator, a, b).ok_or(NoValue::NotConstant)?,
        _ => compare(operator, a as i64, b as i64).ok_or(NoValue::NotConstant)?,
    })
}

fn compare<T: PartialOrd>(operator: &str, left: T, right: T) -> Option<Constant> {
    Some(Constant::truth(match operator {
        "<" => left < right,
        ">" => left > right,
        "<=" => left <= right,
        ">=" => left >= right,
        "==" => left == right,
        "!=" => left != right,
        _ => return None,
    }))
}
