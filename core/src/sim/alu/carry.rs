//! Sums that read or write the carry flag.
//!
//! The manual speaks of a borrow, but a GPU subtracts by adding the complement, so after a
//! subtraction the flag is set if there was *no* borrow. That shows only in a chain that mixes sums
//! and differences.

use super::{Int, Operation, SlotTypes};
use crate::isa::{Modifier, Opcode, Resolved, SlotName};
use crate::sim::support::Refusal;

pub(super) fn lower(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    let (opcode, int) = (resolved.opcode(), resolved.int(SlotName::Type)?);
    let (saturates, is_high) = (resolved.has(Modifier::Sat), resolved.has(Modifier::Hi));
    let unsigned = Int::new(int.bits, false);
    Ok(Operation::with_two_results(move |[a, b, third, fourth, _]| {
        let (x, y, carry) = match opcode {
            Opcode::AddCc | Opcode::Addc => (a, b, third),
            Opcode::SubCc => (a, !b, 1),
            Opcode::Subc => (a, !b, third),
            _ => (int.half_product(a, b, is_high) as u64, third, fourth),
        };
        let sum = |int: Int| int.value(x) + int.value(y) + i128::from(carry & 1);
        [int.wrap(int.clamp_if(saturates, sum(int))), (sum(unsigned) >> int.bits) as u64]
    }))
}
