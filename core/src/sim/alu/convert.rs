//! `cvt` and `cvt.pack`.

use rustc_apfloat::Round;

use super::{
    Int, Operation, SlotTypes,
    bits::join,
    element::PackedElement,
    float::single,
    float_modifiers::FloatModifiers,
    format::{Float, Format, power_of_two},
    real,
};
use crate::isa::{Modifier, Resolved, SlotName, typed::Rounding};
use crate::sim::{
    lanes::low_bits,
    support::{MALFORMED, Refusal},
};

pub(super) fn lower(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    let modifiers = FloatModifiers::of(resolved);
    Ok(match (resolved.int(SlotName::Dtype), resolved.int(SlotName::Atype)) {
        (Ok(to), Ok(from)) if modifiers.saturates => {
            Operation::new(move |[a, ..]| to.wrap(to.clamp(from.value(a))))
        }
        (Ok(to), Ok(from)) => Operation::fast(move |[a]| to.extend(from.extend(a))),
        (Ok(to), Err(_)) => float_to_int(to, resolved.float(SlotName::Atype)?.format, modifiers),
        (Err(_), Ok(from)) => int_to_float(resolved.float(SlotName::Dtype)?.format, from, modifiers),
        _ if resolved.has(Modifier::Rs) => stochastic(resolved, modifiers)?,
        _ => match resolved.float(SlotName::Dtype) {
            Ok(Float { format, count: 1 }) => float_to_float(resolved, format, modifiers)?,
            _ => pair(resolved, modifiers)?,
        },
    })
}

pub(super) fn lower_pack(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    let to = resolved.int(SlotName::ConvertType)?;
    let field = move |word| to.clamp(Int::S32.value(word)) as u64 & low_bits(to.bits);
    Ok(Operation::new(move |[a, b, c, ..]| Int::U32.extend((c << to.bits | field(a)) << to.bits | field(b))))
}

fn float_to_int(to: Int, from: Format, modifiers: FloatModifiers) -> Operation {
    let for_nan = if from == Format::F64 || to.bits == 64 { to.extend(1 << (to.bits - 1)) } else { 0 };
    Operation::new(move |[a, ..]| {
        let whole = real::to_whole(from.decode(from.flush_if(modifiers.flushes, a)), modifiers.rounding);
        let value = if to.is_signed() { i128::from(whole as i64) } else { i128::from(whole as u64) };
        if whole.is_nan() { for_nan } else { to.wrap(to.clamp(value)) }
    })
}

fn int_to_float(to: Format, from: Int, modifiers: FloatModifiers) -> Operation {
    if to == Format::F32 && from.bits < 64 && modifiers.is_native() {
        return Operation::fast(move |[a]| (from.extend(a) as i64 as f32).to_bits().into());
    }
    Operation::new(move |[a, ..]| {
        let value = if modifiers.saturates { from.value(a).clamp(0, 1) } else { from.value(a) };
        to.round(value < 0, value.unsigned_abs() as u64, 0, modifiers.rounding)
    })
}

fn float_to_float(
    resolved: &Resolved<'_>,
    to: Format,
    modifiers: FloatModifiers,
) -> Result<Operation, Refusal> {
    let from = resolved.float(SlotName::Atype)?.format;
    let rounds_to_whole = matches!(
        resolved.modifier_as(SlotName::Rounding),
        Some(Rounding::Rni | Rounding::Rzi | Rounding::Rmi | Rounding::Rpi)
    );
    // These are copies and shifts, which leave even a signalling NaN as it is.
    let is_copy = from == to && to.bits() > 16 || (from, to) == (Format::BF16, Format::F32);
    if is_copy && !rounds_to_whole && modifiers.is_native() {
        return Ok(Operation::fast(move |[a]| (a & low_bits(from.bits())) << (to.bits() - from.bits())));
    }
    // The code that `ptxas` emits for an `.f16` result ignores `.ftz`.
    let flushes_source = modifiers.flushes && from == Format::F32 && to != Format::F16;
    let modifiers = FloatModifiers { flushes: modifiers.flushes && to == Format::F32, ..modifiers };
    let keeps_payload = !modifiers.saturates
        && (to == Format::F64 || (from, to) == (Format::F64, Format::F32) || resolved.has(Modifier::Rna));
    Ok(Operation::new(move |[a, ..]| {
        let value = from.decode(from.flush_if(flushes_source, a));
        let bits = match value {
            _ if value.is_nan() && keeps_payload => to.nan_from(from, a),
            _ if rounds_to_whole => modifiers.encode(to, real::to_whole(value, modifiers.rounding)),
            _ => modifiers.encode(to, value),
        };
        // A `.tf32` fills the top of its register.
        bits << (to.stride() - to.bits())
    }))
}

/// Two values, from two registers or one, perhaps scaled.
fn pair(resolved: &Resolved<'_>, modifiers: FloatModifiers) -> Result<Operation, Refusal> {
    let element = |slot| PackedElement::of_type(resolved.modifier_in(slot).ok_or(MALFORMED)?);
    let (to, from) = (element(SlotName::Dtype)?, element(SlotName::Atype)?);
    let (has_two_sources, is_scaled) =
        (resolved.has(Modifier::F32), resolved.modifier_in(SlotName::Scaled).is_some());
    // With one scale for both values, subnormal sources count as zero.
    let has_one_scale = resolved.has(Modifier::ScaledN1Ue8m0);
    Ok(Operation::new(move |[a, second, third, ..]| {
        let (sources, scales) = if has_two_sources { (join(second, a), third) } else { (a, second) };
        let convert = |index: u32| {
            let value = from.read(sources, index, has_one_scale);
            let scale = if is_scaled {
                PackedElement::Scale.read(scales, if has_one_scale { 0 } else { index }, false)
            } else {
                1.0
            };
            to.encode(if to.stride() < from.stride() { value / scale } else { value * scale }, modifiers)
        };
        convert(1) << to.stride() | convert(0)
    }))
}

/// The random bits are added to the highest of those that are cut off. For a normal result there are as many of each.
fn stochastic(resolved: &Resolved<'_>, modifiers: FloatModifiers) -> Result<Operation, Refusal> {
    let Float { format, count: 2 } = resolved.float(SlotName::Dtype)? else {
        return Err(
            "`.rs` to four elements, which share their random bits in a way that the manual does not give",
        );
    };
    let random_bits = if format == Format::F16 { 13 } else { 16 };
    let convert = move |bits: u64, random: u64| {
        let value = f64::from(single(bits));
        let whole = format.encode(value, Round::TowardZero);
        let unit = format.last_place(whole);
        let cut_off = ((value - format.decode(whole)).abs() / unit * power_of_two(random_bits as i32)) as u64;
        let carries = cut_off.saturating_add(random & low_bits(random_bits)) >> random_bits != 0;
        modifiers.encode(format, format.decode(whole + u64::from(carries)))
    };
    Ok(Operation::new(move |[a, b, random, ..]| convert(a, random >> 16) << 16 | convert(b, random)))
}
