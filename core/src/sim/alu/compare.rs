//! Comparison and selection.

use rustc_apfloat::Round;

use super::{
    Int, Operation, SlotTypes,
    float::single,
    format::{Float, Format},
};
use crate::isa::{
    Modifier, Opcode, Resolved, SlotName,
    typed::{BoolOp, Comparison, FloatTest},
};
use crate::sim::{
    lanes::low_bits,
    support::{Refusal, UNDEFINED},
};

pub(super) fn lower(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    match resolved.opcode() {
        Opcode::Setp => set_predicate(resolved),
        Opcode::Set => set(resolved),
        Opcode::Selp => {
            let copied = copied_as(resolved, SlotName::Type)?;
            Ok(Operation::fast(move |[a, b, c]| copied.extend(if c & 1 != 0 { a } else { b })))
        }
        Opcode::Slct => {
            let (copied, test) = (
                copied_as(resolved, SlotName::Dtype)?,
                TypedRelation::new(resolved, SlotName::Ctype, Comparison::Ge)?,
            );
            Ok(Operation::new(move |[a, b, c, ..]| copied.extend(if test.holds(c, 0, 0) { a } else { b })))
        }
        _ => classify(resolved),
    }
}

fn copied_as(resolved: &Resolved<'_>, slot: SlotName) -> Result<Int, Refusal> {
    resolved.int(slot).or_else(|_| Ok(Int::new(resolved.float(slot)?.format.bits(), false)))
}

/// A comparison, as the outcomes for which it holds.
#[derive(Clone, Copy)]
pub(super) struct Relation {
    less: bool,
    equal: bool,
    greater: bool,
    unordered: bool,
}

impl Relation {
    pub fn of(comparison: Comparison) -> Self {
        use Comparison::*;
        Self {
            less: matches!(comparison, Lt | Ltu | Le | Leu | Lo | Ls | Ne | Neu | Num),
            equal: matches!(comparison, Eq | Equ | Le | Leu | Ge | Geu | Ls | Hs | Num),
            greater: matches!(comparison, Gt | Gtu | Ge | Geu | Hi | Hs | Ne | Neu | Num),
            unordered: matches!(comparison, Equ | Neu | Ltu | Leu | Gtu | Geu | Nan),
        }
    }

    #[inline]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        let (less, equal, greater) = (a < b, a == b, a > b);
        less & self.less
            | equal & self.equal
            | greater & self.greater
            | !(less | equal | greater) & self.unordered
    }
}

/// A comparison of the elements of some type.
#[derive(Clone, Copy)]
enum TypedRelation {
    Int(Relation, Int),
    Float { relation: Relation, float: Float, flushes: bool },
}

impl TypedRelation {
    fn new(resolved: &Resolved<'_>, type_slot: SlotName, comparison: Comparison) -> Result<Self, Refusal> {
        let relation = Relation::of(comparison);
        Ok(match resolved.int(type_slot) {
            Ok(int) => Self::Int(relation, int),
            Err(_) => Self::Float {
                relation,
                float: resolved.float(type_slot)?,
                flushes: resolved.has(Modifier::Ftz),
            },
        })
    }

    fn written(resolved: &Resolved<'_>, type_slot: SlotName) -> Result<Self, Refusal> {
        Self::new(resolved, type_slot, resolved.modifier_as(SlotName::CmpOp).ok_or(UNDEFINED)?)
    }

    fn count(self) -> u32 {
        match self {
            Self::Int(_, int) => int.count,
            Self::Float { float, .. } => float.count,
        }
    }

    fn holds(self, a: u64, b: u64, index: u32) -> bool {
        match self {
            Self::Int(relation, int) => relation.holds(int.element(a, index), int.element(b, index)),
            Self::Float { relation, float, flushes } => {
                let value =
                    |word| float.format.decode(float.format.flush_if(flushes, float.element(word, index)));
                relation.holds(value(a), value(b))
            }
        }
    }
}

/// Joins the outcome of a test with the optional predicate.
fn joiner(resolved: &Resolved<'_>) -> fn(bool, u64) -> bool {
    match resolved.modifier_as(SlotName::BoolOp) {
        Some(BoolOp::And) => |holds, c| holds & (c & 1 != 0),
        Some(BoolOp::Or) => |holds, c| holds | (c & 1 != 0),
        Some(BoolOp::Xor) => |holds, c| holds ^ (c & 1 != 0),
        None => |holds, _| holds,
    }
}

fn set_predicate(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    let (test, join) = (TypedRelation::written(resolved, SlotName::Type)?, joiner(resolved));
    let is_plain = resolved.operands().count() == 3;
    Ok(match test {
        TypedRelation::Int(relation, int) if is_plain => {
            Operation::fast(move |[a, b]| relation.holds(int.rank(a), int.rank(b)).into())
        }
        TypedRelation::Float { relation, flushes: false, .. } if is_plain && resolved.has(Modifier::F32) => {
            Operation::fast(move |[a, b]| relation.holds(single(a), single(b)).into())
        }
        _ => Operation::with_two_results(move |[a, b, c, ..]| {
            let first = test.holds(a, b, 0);
            let second = if test.count() == 2 { test.holds(a, b, 1) } else { !first };
            [first, second].map(|holds| join(holds, c).into())
        }),
    })
}

fn set(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    let (result_slot, source_slot) = if resolved.modifier_in(SlotName::Type).is_some() {
        (SlotName::Type, SlotName::Type)
    } else {
        (SlotName::Dtype, SlotName::Stype)
    };
    let (test, join) = (TypedRelation::written(resolved, source_slot)?, joiner(resolved));
    let (result, truth) = match resolved.int(result_slot) {
        Ok(int) if int.count > 1 => (Int::U32, low_bits(int.bits)),
        Ok(int) => (int, low_bits(int.bits / test.count())),
        Err(_) => {
            let Float { format, count } = resolved.float(result_slot)?;
            (Int::new(format.bits() * count, false), format.encode(1.0, Round::TowardZero))
        }
    };
    Ok(Operation::new(move |[a, b, c, ..]| {
        let holding = (0..test.count()).filter(|&index| join(test.holds(a, b, index), c));
        result.extend(holding.fold(0, |word, index| word | truth << (index * result.bits / test.count())))
    }))
}

fn classify(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    let format = resolved.float(SlotName::Type)?.format;
    let is_of_class: fn(Format, u64) -> bool = match resolved.modifier_as(SlotName::Op).ok_or(UNDEFINED)? {
        FloatTest::Finite => |format, bits| format.decode(bits).is_finite(),
        FloatTest::Infinite => |format, bits| format.decode(bits).is_infinite(),
        FloatTest::Number => |format, bits| !format.decode(bits).is_nan(),
        FloatTest::Notanumber => |format, bits| format.decode(bits).is_nan(),
        // Zero counts as normal.
        FloatTest::Normal => |format, bits| format.decode(bits).is_finite() && !format.is_subnormal(bits),
        FloatTest::Subnormal => Format::is_subnormal,
    };
    Ok(Operation::new(move |[a, ..]| is_of_class(format, a).into()))
}
