//! Logic, shifts, bit fields and byte permutations.

use super::{Int, Operation, SlotTypes};
use crate::isa::{Modifier, Opcode, Resolved, SlotName, typed::PermuteMode};
use crate::sim::{lanes::low_bits, support::Refusal};

/// What `bfind` and `fns` give when there is no such bit.
const NOT_FOUND: u64 = 0xffff_ffff;

pub(super) fn lower(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    let int = resolved.int(SlotName::Type)?;
    let clamps = resolved.has(Modifier::Clamp);
    let amount = move |word: u64| if clamps { 32.min(word as u32) } else { word as u32 % 32 };
    Ok(match resolved.opcode() {
        Opcode::And => Operation::fast(move |[a, b]| int.extend(a & b)),
        Opcode::Or => Operation::fast(move |[a, b]| int.extend(a | b)),
        Opcode::Xor => Operation::fast(move |[a, b]| int.extend(a ^ b)),
        Opcode::Not => Operation::fast(move |[a]| int.extend(!a)),
        Opcode::Cnot => Operation::new(move |[a, ..]| (int.extend(a) == 0).into()),
        Opcode::Lop3 => {
            let is_and = resolved.has(Modifier::And);
            Operation::with_two_results(move |[a, b, c, table, q]| {
                let d = int.extend(look_up(table, a, b, c));
                [d, if is_and { u64::from(d != 0) & q } else { u64::from(d != 0) | q & 1 }]
            })
        }
        Opcode::Shl => Operation::fast(move |[a, b]| int.extend(a.unbounded_shl(b as u32))),
        Opcode::Shr if int.is_signed() => {
            Operation::fast(move |[a, b]| (int.extend(a) as i64).unbounded_shr(b as u32) as u64)
        }
        Opcode::Shr => Operation::fast(move |[a, b]| int.extend(a).unbounded_shr(b as u32)),
        Opcode::Shf if resolved.has(Modifier::L) => {
            Operation::new(move |[a, b, c, ..]| join(a, b) << amount(c) >> 32)
        }
        Opcode::Shf => Operation::new(move |[a, b, c, ..]| int.extend(join(a, b) >> amount(c))),
        Opcode::Prmt => {
            let patterns = resolved.modifier_as(SlotName::Mode).map(PermuteMode::patterns);
            Operation::new(move |[a, b, c, ..]| {
                permute(join(a, b), patterns.map_or(c as u16, |patterns| patterns[c as usize % 4]))
            })
        }
        Opcode::Popc => Operation::new(move |[a, ..]| int.extend(a).count_ones().into()),
        Opcode::Clz => {
            Operation::new(move |[a, ..]| (int.extend(a).leading_zeros() - (64 - int.bits)).into())
        }
        Opcode::Brev => Operation::new(move |[a, ..]| a.reverse_bits() >> (64 - int.bits)),
        Opcode::Bfind => {
            let counts_from_top = resolved.has(Modifier::Shiftamt);
            Operation::new(move |[a, ..]| {
                let highest = int.value(a).max(!int.value(a)).checked_ilog2();
                highest.map_or(NOT_FOUND, |bit| if counts_from_top { int.bits - 1 - bit } else { bit }.into())
            })
        }
        Opcode::Fns => Operation::new(|[mask, base, offset, ..]| {
            find_set_bit(mask as u32, base as u32, offset as i32).map_or(NOT_FOUND, u64::from)
        }),
        Opcode::Bfe => Operation::new(move |[a, start, length, ..]| {
            low_field(int, (int.value(a) >> field_bound(int, start).min(64)) as u64, field_bound(int, length))
        }),
        Opcode::Bfi => Operation::new(move |[a, b, start, length, _]| {
            let place = |field: u64| field.unbounded_shl(field_bound(int, start));
            let mask = place(low_bits(field_bound(int, length)));
            int.extend(place(a) & mask | b & !mask)
        }),
        Opcode::Szext => Operation::new(move |[a, b, ..]| low_field(int, a, amount(b))),
        // `bmsk`
        _ => Operation::new(move |[start, length, ..]| int.extend(low_bits(amount(length)) << amount(start))),
    })
}

pub(super) fn join(low: u64, high: u64) -> u64 {
    high << 32 | low & low_bits(32)
}

/// A field's start or length should be under 256. The code that `ptxas` emits cuts it only for 32-bit types.
fn field_bound(int: Int, word: u64) -> u32 {
    if int.bits == 64 { word as u32 } else { (word as u8).into() }
}

/// Extends the low bits of a word as the type does.
fn low_field(int: Int, word: u64, length: u32) -> u64 {
    if length == 0 { 0 } else { int.resized(length.min(int.bits)).extend(word) }
}

/// Applies a truth table of three inputs to each bit.
fn look_up(table: u64, a: u64, b: u64, c: u64) -> u64 {
    let literal = |word: u64, is_true: u32| if is_true != 0 { word } else { !word };
    let true_rows = (0..8).filter(|row| table >> row & 1 != 0);
    true_rows.fold(0, |any, row| any | literal(a, row & 4) & literal(b, row & 2) & literal(c, row & 1))
}

fn find_set_bit(mask: u32, base: u32, offset: i32) -> Option<u32> {
    let set = (0..32).filter(|bit| mask >> bit & 1 != 0);
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    match offset {
        _ if base >= 32 => None,
        0 => Some(base).filter(|bit| mask >> bit & 1 != 0),
        1.. => set.filter(|&bit| bit >= base).nth(skipped),
        _ => set.filter(|&bit| bit <= base).nth_back(skipped),
    }
}

fn permute(source: u64, pattern: u16) -> u64 {
    let pick = |shift: u16| {
        let byte = source.to_le_bytes()[usize::from(pattern >> shift & 7)];
        if pattern >> shift & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
    };
    u32::from_le_bytes([0, 4, 8, 12].map(pick)).into()
}
