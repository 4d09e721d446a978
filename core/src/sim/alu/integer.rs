//! Integer arithmetic.

use super::{Int, Operation, SlotTypes};
use crate::isa::{Modifier, Opcode, Resolved, SlotName};
use crate::sim::support::Refusal;

pub(super) fn lower(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    let opcode = resolved.opcode();
    if matches!(opcode, Opcode::Dp2a | Opcode::Dp4a) {
        return dot_product(resolved);
    }
    let int = resolved.int(SlotName::Type)?;
    let (saturates, is_high) = (resolved.has(Modifier::Sat), resolved.has(Modifier::Hi));
    let is_plain = int.count == 1 && !saturates && !is_high;
    // A `mul` is a `mad` whose missing addend reads as zero.
    Ok(match opcode {
        Opcode::Add if is_plain => Operation::fast(move |[a, b]| int.extend(a.wrapping_add(b))),
        Opcode::Sub if is_plain => Operation::fast(move |[a, b]| int.extend(a.wrapping_sub(b))),
        Opcode::Mul | Opcode::Mad if resolved.has(Modifier::Wide) => {
            let wide = int.resized(64.min(2 * int.bits));
            Operation::fast(move |[a, b, c]| {
                wide.extend(int.extend(a).wrapping_mul(int.extend(b)).wrapping_add(c))
            })
        }
        Opcode::Mul | Opcode::Mad if is_plain => {
            Operation::fast(move |[a, b, c]| int.extend(a.wrapping_mul(b).wrapping_add(c)))
        }
        Opcode::Mul | Opcode::Mad => Operation::new(move |[a, b, c, ..]| {
            int.wrap(int.clamp_if(saturates, int.half_product(a, b, is_high) + int.value(c)))
        }),
        Opcode::Mul24 | Opcode::Mad24 => Operation::new(move |[a, b, c, ..]| {
            let product = int.resized(24).value(a) * int.resized(24).value(b);
            int.wrap(int.clamp_if(saturates, (product >> if is_high { 16 } else { 0 }) + int.value(c)))
        }),
        Opcode::Clmad => Operation::new(move |[a, b, c, ..]| {
            let terms = (0..64).filter(|bit| b >> bit & 1 != 0).map(|bit| u128::from(a) << bit);
            (terms.fold(0, |sum, term| sum ^ term) >> if is_high { 64 } else { 0 }) as u64 ^ c
        }),
        _ => {
            let least = if resolved.has(Modifier::Relu) { 0 } else { i128::MIN };
            Operation::new(move |[a, b, c, ..]| {
                int.pack(|index| {
                    let [a, b, c] = [a, b, c].map(|word| int.element(word, index));
                    int.clamp_if(saturates, exact(opcode, a, b, c)).max(least)
                })
            })
        }
    })
}

fn exact(opcode: Opcode, a: i128, b: i128, c: i128) -> i128 {
    match opcode {
        Opcode::Add => a + b,
        Opcode::Sub => a - b,
        Opcode::Abs => a.abs(),
        Opcode::Neg => -a,
        Opcode::Min => a.min(b),
        Opcode::Max => a.max(b),
        // The manual leaves division by zero open. The code that `ptxas` emits gives all ones.
        Opcode::Div => a.checked_div(b).unwrap_or(-1),
        Opcode::Rem => a.checked_rem(b).unwrap_or(-1),
        // `sad`
        _ => (a - b).abs() + c,
    }
}

fn dot_product(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    let terms = if resolved.opcode() == Opcode::Dp4a { 4 } else { 2 };
    let (of_a, of_b) =
        (resolved.int(SlotName::Atype)?.resized(32 / terms), resolved.int(SlotName::Btype)?.resized(8));
    let of_sum = Int::new(32, of_a.is_signed() || of_b.is_signed());
    let first_byte = if resolved.has(Modifier::Hi) { 2 } else { 0 };
    Ok(Operation::new(move |[a, b, c, ..]| {
        let products = (0..terms).map(|index| of_a.element(a, index) * of_b.element(b, first_byte + index));
        of_sum.wrap(products.sum::<i128>() + of_sum.value(c))
    }))
}
