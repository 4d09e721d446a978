//! The operations of `atom`, `red` and `redux.sync`.

use alloc::sync::Arc;
use core::fmt;

use super::{
    float::{Extremum, double_nan},
    float_modifiers::FloatModifiers,
    format::{Float, Format},
    int::Int,
};
use crate::isa::{Modifier, Resolved, SlotName, typed::Reduction};
use crate::sim::support::{MALFORMED, Refusal};

/// Makes a new value from the old one and the operand.
#[derive(Clone)]
pub(in crate::sim) struct Combiner(Arc<dyn Fn(u64, u64, bool) -> u64 + Send + Sync>);

impl Combiner {
    /// Combines one element of a vector.
    pub fn apply(&self, old: u64, b: u64, is_global: bool) -> u64 {
        (self.0)(old, b, is_global)
    }
}

impl fmt::Debug for Combiner {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Combiner").finish_non_exhaustive()
    }
}

pub(in crate::sim) fn combine(resolved: &Resolved<'_>) -> Result<Combiner, Refusal> {
    let op: Reduction =
        resolved.modifier_as(SlotName::Op).or(resolved.modifier_as(SlotName::RedOp)).ok_or(MALFORMED)?;
    combine_as(resolved, op, resolved.modifier_in(SlotName::Type).ok_or(MALFORMED)?)
}

/// For an instruction that has its operation in another slot, or its type in a tensor map.
pub(in crate::sim) fn combine_as(
    resolved: &Resolved<'_>,
    op: Reduction,
    of: Modifier,
) -> Result<Combiner, Refusal> {
    if let Some(float) = Float::of(of) {
        return Ok(if op == Reduction::Add {
            float_sum(resolved, float)
        } else {
            float_extremum(resolved, float, op)
        });
    }
    let int = Int::of(of).ok_or(MALFORMED)?;
    let function: fn(i128, i128) -> i128 = match op {
        Reduction::And => |old, b| old & b,
        Reduction::Or => |old, b| old | b,
        Reduction::Xor => |old, b| old ^ b,
        Reduction::Add => |old, b| old + b,
        Reduction::Min => |old, b| old.min(b),
        Reduction::Max => |old, b| old.max(b),
        Reduction::Inc => |old, b| if old >= b { 0 } else { old + 1 },
        Reduction::Dec => |old, b| if old == 0 || old > b { b } else { old - 1 },
    };
    Ok(Combiner(Arc::new(move |old, b, _| int.wrap(function(int.value(old), int.value(b))))))
}

fn float_sum(resolved: &Resolved<'_>, float: Float) -> Combiner {
    let (format, modifiers) = (float.format, FloatModifiers::of(resolved));
    let flushes_if_global = format == Format::F32 && !resolved.has(Modifier::Noftz);
    Combiner(Arc::new(move |old, b, is_global| {
        let modifiers = FloatModifiers { flushes: flushes_if_global && is_global, ..modifiers };
        float.pack(|index| {
            let value = |word| format.decode(format.flush_if(modifiers.flushes, float.element(word, index)));
            let sum = value(old) + value(b);
            if sum.is_nan() && format == Format::F64 {
                double_nan(&[old, b])
            } else {
                modifiers.encode(format, sum)
            }
        })
    }))
}

fn float_extremum(resolved: &Resolved<'_>, float: Float, op: Reduction) -> Combiner {
    let extremum = Extremum::of(resolved, op == Reduction::Max);
    Combiner(Arc::new(move |old, b, _| extremum.apply(float, &[old, b])))
}
