//! The operations of `atom`, `red` and `redux.sync`.

use alloc::sync::Arc;
use core::fmt;

use super::{
    Spelling,
    finish::Finish,
    float::{Extremum, double_nan},
    format::{Float, Format},
};
use crate::isa::Resolved;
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
    let name = resolved.modifier("op").ok_or(MALFORMED)?;
    if let Ok(float) = resolved.float("type") {
        return Ok(if name == ".add" {
            float_sum(resolved, float)
        } else {
            float_extremum(resolved, float, name)
        });
    }
    let int = resolved.int("type")?;
    let function: fn(i128, i128) -> i128 = match name {
        ".and" => |old, b| old & b,
        ".or" => |old, b| old | b,
        ".xor" => |old, b| old ^ b,
        ".add" => |old, b| old + b,
        ".min" => |old, b| old.min(b),
        ".max" => |old, b| old.max(b),
        ".inc" => |old, b| if old >= b { 0 } else { old + 1 },
        ".dec" => |old, b| if old == 0 || old > b { b } else { old - 1 },
        _ => return Err(MALFORMED),
    };
    Ok(Combiner(Arc::new(move |old, b, _| int.wrap(function(int.value(old), int.value(b))))))
}

fn float_sum(resolved: &Resolved<'_>, float: Float) -> Combiner {
    let (format, finish) = (float.format, Finish::of(resolved));
    let flushes_if_global = format == Format::F32 && !resolved.has(".noftz");
    Combiner(Arc::new(move |old, b, is_global| {
        let finish = Finish { flushes: flushes_if_global && is_global, ..finish };
        float.pack(|index| {
            let value = |word| format.decode(format.flush_if(finish.flushes, float.element(word, index)));
            let sum = value(old) + value(b);
            if sum.is_nan() && format == Format::F64 {
                double_nan(&[old, b])
            } else {
                finish.encode(format, sum)
            }
        })
    }))
}

fn float_extremum(resolved: &Resolved<'_>, float: Float, name: &str) -> Combiner {
    let extremum = Extremum::of(resolved, name == ".max");
    Combiner(Arc::new(move |old, b, _| extremum.apply(float, &[old, b])))
}
