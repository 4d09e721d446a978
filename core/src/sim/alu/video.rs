//! The video instructions, which work on bytes and half-words of 32-bit registers.

use super::{Int, Operation, SlotTypes, bits::join, compare::Relation};
use crate::sim::{
    lanes::low_bits,
    support::{MALFORMED, Refusal},
};
use crate::{
    isa::{
        Modifier, Opcode, OperandName, Resolved, SlotName,
        typed::{ProductScale, Reduction},
    },
    syntax::ast::Operand,
};

/// The first step, on two values that have been extended.
#[derive(Clone, Copy)]
enum PrimaryOp {
    Arithmetic(fn(i128, i128) -> i128),
    Comparison(Relation),
}

impl PrimaryOp {
    fn of(resolved: &Resolved<'_>) -> Self {
        use Opcode::*;
        if let Some(relation) = resolved.modifier_as(SlotName::Cmp) {
            return Self::Comparison(Relation::of(relation));
        }
        Self::Arithmetic(match resolved.opcode() {
            Vadd | Vadd2 | Vadd4 => |a, b| a + b,
            Vsub | Vsub2 | Vsub4 => |a, b| a - b,
            Vabsdiff | Vabsdiff2 | Vabsdiff4 => |a, b| (a - b).abs(),
            Vmin | Vmin2 | Vmin4 => i128::min,
            Vmax | Vmax2 | Vmax4 => i128::max,
            Vshl if resolved.has(Modifier::Clamp) => |a, b| a << b.clamp(0, 32),
            Vshl => |a, b| a << (b & 31),
            Vshr if resolved.has(Modifier::Clamp) => |a, b| a >> b.clamp(0, 32),
            Vshr => |a, b| a >> (b & 31),
            // The average, with a half rounded away from zero.
            _ => |a, b| (a + b + i128::from(a + b >= 0)) >> 1,
        })
    }

    fn apply(self, a: i128, b: i128) -> i128 {
        match self {
            // The manual gives this result 34 bits, which only a left shift can exceed.
            Self::Arithmetic(function) => Int::new(34, true).value(function(a, b) as u64),
            Self::Comparison(relation) => relation.holds(a, b).into(),
        }
    }
}

/// The part of a register that a selector such as `.b2` or `.h1` names, or all of it.
#[derive(Clone, Copy)]
struct Subword {
    int: Int,
    index: u32,
}

impl Subword {
    fn of(resolved: &Resolved<'_>, operand: OperandName, int: Int) -> Result<Self, Refusal> {
        let (bits, index) = match selector(resolved, operand).map(str::as_bytes) {
            None => (32, 0),
            Some([b'.', b'b', digit @ b'0'..=b'3']) => (8, digit - b'0'),
            Some([b'.', b'h', digit @ b'0'..=b'1']) => (16, digit - b'0'),
            Some(_) => return Err(MALFORMED),
        };
        Ok(Self { int: int.resized(bits), index: index.into() })
    }

    fn sources(resolved: &Resolved<'_>) -> Result<(Self, Self), Refusal> {
        Ok((
            Self::of(resolved, OperandName::A, resolved.int(SlotName::Atype)?)?,
            Self::of(resolved, OperandName::B, resolved.int(SlotName::Btype)?)?,
        ))
    }

    fn read(self, word: u64) -> i128 {
        self.int.element(word, self.index)
    }

    fn merge(self, value: i128, word: u64) -> u64 {
        let shift = self.index * self.int.bits;
        let mask = low_bits(self.int.bits) << shift;
        (value as u64) << shift & mask | word & !mask
    }
}

fn selector<'a>(resolved: &Resolved<'a>, operand: OperandName) -> Option<&'a str> {
    match resolved.operand_in(operand)? {
        Operand::Reference(register) => register.selector(),
        Operand::Negate(negated) => negated.operand()?.selector(),
        _ => None,
    }
}

/// A comparison names no type for its result, which is unsigned.
fn result_type(resolved: &Resolved<'_>) -> Int {
    resolved.int(SlotName::Dtype).unwrap_or(Int::U32)
}

pub(super) fn lower_scalar(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    let (primary, result, saturates) =
        (PrimaryOp::of(resolved), result_type(resolved), resolved.has(Modifier::Sat));
    let ((of_a, of_b), of_d) = (Subword::sources(resolved)?, Subword::of(resolved, OperandName::D, result)?);
    let secondary: fn(i128, i128) -> i128 = match resolved.modifier_as(SlotName::Op2) {
        Some(Reduction::Add) => |value, c| value + c,
        Some(Reduction::Min) => i128::min,
        Some(_) => i128::max,
        None => |value, _| value,
    };
    Ok(Operation::new(move |[a, b, c, ..]| {
        let value = of_d.int.clamp_if(saturates, primary.apply(of_a.read(a), of_b.read(b)));
        result.extend(of_d.merge(secondary(value, result.value(c)), c))
    }))
}

pub(super) fn lower_multiply(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    let (of_a, of_b) = Subword::sources(resolved)?;
    let is_negated = |operand| matches!(resolved.operand_in(operand), Some(Operand::Negate(_)));
    let (negates_product, negates_c) =
        (is_negated(OperandName::A) != is_negated(OperandName::B), is_negated(OperandName::C));
    // The operands decide the sign of the result, whatever its type says.
    let result = Int::new(32, of_a.int.is_signed() || of_b.int.is_signed() || negates_product || negates_c);
    let (saturates, adds_one) =
        (resolved.has(Modifier::Sat), resolved.has(Modifier::Po) || negates_product || negates_c);
    let scale = match resolved.modifier_as(SlotName::Scale) {
        Some(ProductScale::Shr7) => 7,
        Some(ProductScale::Shr15) => 15,
        None => 0,
    };
    Ok(Operation::new(move |[a, b, c, ..]| {
        let product = of_a.read(a) * of_b.read(b);
        let product = if negates_product { !product } else { product };
        let sum = product + result.value(if negates_c { !c } else { c }) + i128::from(adds_one);
        result.wrap(result.clamp_if(saturates, sum >> scale))
    }))
}

/// `count` is the number of elements in a register.
pub(super) fn lower_simd(resolved: &Resolved<'_>, count: u32) -> Result<Operation, Refusal> {
    let (primary, result) = (PrimaryOp::of(resolved), result_type(resolved));
    let [of_a, of_b, of_d] = [resolved.int(SlotName::Atype)?, resolved.int(SlotName::Btype)?, result]
        .map(|int| int.resized(32 / count));
    // A source's digits pick from the elements of both registers, for the highest position first.
    let picks = |operand, usual| match selector(resolved, operand) {
        Some(selector) => {
            selector.get(2..).and_then(|digits| u32::from_str_radix(digits, 16).ok()).ok_or(MALFORMED)
        }
        None => Ok(usual),
    };
    let (a_picks, b_picks) =
        (picks(OperandName::A, 0x3210)?, picks(OperandName::B, if count == 2 { 0x32 } else { 0x7654 })?);
    let written =
        selector(resolved, OperandName::D).unwrap_or("3210").chars().filter_map(|digit| digit.to_digit(4));
    let written = written.map(|index| 1 << index).reduce(|mask, bit| mask | bit).ok_or(MALFORMED)?;
    let (saturates, accumulates) = (resolved.has(Modifier::Sat), resolved.has(Modifier::Add));
    Ok(Operation::new(move |[a, b, c, ..]| {
        let positions = (0..count).filter(|index| written >> index & 1 != 0);
        result.extend(positions.fold(c, |d, index| {
            let read = |int: Int, picks: u32| int.element(join(a, b), (picks >> (4 * index)) % (2 * count));
            let value = of_d.clamp_if(saturates, primary.apply(read(of_a, a_picks), read(of_b, b_picks)));
            if accumulates {
                d.wrapping_add(value as u64)
            } else {
                Subword { int: of_d, index }.merge(value, d)
            }
        }))
    }))
}
