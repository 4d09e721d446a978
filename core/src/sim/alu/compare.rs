//! Comparison and selection.

use rustc_apfloat::Round;

use super::{
    Int, Operation, Spelling,
    float::single,
    format::{Float, Format},
};
use crate::isa::{Opcode, Resolved};
use crate::sim::{
    lanes::low_bits,
    support::{Refusal, UNDEFINED},
};

pub(super) fn lower(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    match resolved.opcode() {
        Opcode::Setp => set_predicate(resolved),
        Opcode::Set => set(resolved),
        Opcode::Selp => {
            let copied = copied_as(resolved, "type")?;
            Ok(Operation::fast(move |[a, b, c]| copied.extend(if c & 1 != 0 { a } else { b })))
        }
        Opcode::Slct => {
            let (copied, test) = (copied_as(resolved, "dtype")?, Test::new(resolved, "ctype", ".ge")?);
            Ok(Operation::new(move |[a, b, c, ..]| copied.extend(if test.holds(c, 0, 0) { a } else { b })))
        }
        _ => classify(resolved),
    }
}

fn copied_as(resolved: &Resolved<'_>, slot: &str) -> Result<Int, Refusal> {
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
    pub fn named(name: &str) -> Self {
        let ordered = name.strip_suffix('u').unwrap_or(name);
        Self {
            less: matches!(ordered, ".lt" | ".le" | ".lo" | ".ls" | ".ne" | ".num"),
            equal: matches!(ordered, ".eq" | ".le" | ".ge" | ".ls" | ".hs" | ".num"),
            greater: matches!(ordered, ".gt" | ".ge" | ".hi" | ".hs" | ".ne" | ".num"),
            unordered: ordered != name || name == ".nan",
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
enum Test {
    Int(Relation, Int),
    Float { relation: Relation, float: Float, flushes: bool },
}

impl Test {
    fn new(resolved: &Resolved<'_>, type_slot: &str, relation: &str) -> Result<Self, Refusal> {
        let relation = Relation::named(relation);
        Ok(match resolved.int(type_slot) {
            Ok(int) => Self::Int(relation, int),
            Err(_) => {
                Self::Float { relation, float: resolved.float(type_slot)?, flushes: resolved.has(".ftz") }
            }
        })
    }

    fn written(resolved: &Resolved<'_>, type_slot: &str) -> Result<Self, Refusal> {
        Self::new(resolved, type_slot, resolved.modifier("CmpOp").ok_or(UNDEFINED)?)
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
    match resolved.modifier("BoolOp") {
        Some(".and") => |holds, c| holds & (c & 1 != 0),
        Some(".or") => |holds, c| holds | (c & 1 != 0),
        Some(_) => |holds, c| holds ^ (c & 1 != 0),
        None => |holds, _| holds,
    }
}

fn set_predicate(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    let (test, join) = (Test::written(resolved, "type")?, joiner(resolved));
    let is_plain = resolved.operands().count() == 3;
    Ok(match test {
        Test::Int(relation, int) if is_plain => {
            Operation::fast(move |[a, b]| relation.holds(int.rank(a), int.rank(b)).into())
        }
        Test::Float { relation, flushes: false, .. } if is_plain && resolved.has(".f32") => {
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
    let (result_slot, source_slot) =
        if resolved.modifier("type").is_some() { ("type", "type") } else { ("dtype", "stype") };
    let (test, join) = (Test::written(resolved, source_slot)?, joiner(resolved));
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
    let format = resolved.float("type")?.format;
    let is_of_class: fn(Format, u64) -> bool = match resolved.modifier("op").ok_or(UNDEFINED)? {
        ".finite" => |format, bits| format.decode(bits).is_finite(),
        ".infinite" => |format, bits| format.decode(bits).is_infinite(),
        ".number" => |format, bits| !format.decode(bits).is_nan(),
        ".notanumber" => |format, bits| format.decode(bits).is_nan(),
        // Zero counts as normal.
        ".normal" => |format, bits| format.decode(bits).is_finite() && !format.is_subnormal(bits),
        _ => Format::is_subnormal,
    };
    Ok(Operation::new(move |[a, ..]| is_of_class(format, a).into()))
}
