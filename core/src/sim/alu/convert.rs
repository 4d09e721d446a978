//! `cvt` and `cvt.pack`.

use rustc_apfloat::Round;

use super::{
    Int, Operation, Spelling,
    bits::join,
    element::Element,
    finish::Finish,
    float::single,
    format::{Float, Format},
    real,
};
use crate::isa::Resolved;
use crate::sim::{
    lanes::low_bits,
    support::{MALFORMED, Refusal},
};

pub(super) fn lower(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    let finish = Finish::of(resolved);
    Ok(match (resolved.int("dtype"), resolved.int("atype")) {
        (Ok(to), Ok(from)) if finish.saturates => {
            Operation::new(move |[a, ..]| to.wrap(to.clamp(from.value(a))))
        }
        (Ok(to), Ok(from)) => Operation::fast(move |[a]| to.extend(from.extend(a))),
        (Ok(to), Err(_)) => float_to_int(to, resolved.float("atype")?.format, finish),
        (Err(_), Ok(from)) => int_to_float(resolved.float("dtype")?.format, from, finish),
        _ if resolved.has(".rs") => stochastic(resolved, finish)?,
        _ => match resolved.float("dtype") {
            Ok(Float { format, count: 1 }) => float_to_float(resolved, format, finish)?,
            _ => pair(resolved, finish)?,
        },
    })
}

pub(super) fn lower_pack(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    let to = resolved.int("convertType")?;
    let field = move |word| to.clamp(Int::S32.value(word)) as u64 & low_bits(to.bits);
    Ok(Operation::new(move |[a, b, c, ..]| Int::U32.extend((c << to.bits | field(a)) << to.bits | field(b))))
}

fn float_to_int(to: Int, from: Format, finish: Finish) -> Operation {
    let for_nan = if from == Format::F64 || to.bits == 64 { to.extend(1 << (to.bits - 1)) } else { 0 };
    Operation::new(move |[a, ..]| {
        let whole = real::to_whole(from.decode(from.flush_if(finish.flushes, a)), finish.rounding);
        let value = if to.is_signed() { i128::from(whole as i64) } else { i128::from(whole as u64) };
        if whole.is_nan() { for_nan } else { to.wrap(to.clamp(value)) }
    })
}

fn int_to_float(to: Format, from: Int, finish: Finish) -> Operation {
    if to == Format::F32 && from.bits < 64 && finish.is_native() {
        return Operation::fast(move |[a]| (from.extend(a) as i64 as f32).to_bits().into());
    }
    Operation::new(move |[a, ..]| {
        let value = if finish.saturates { from.value(a).clamp(0, 1) } else { from.value(a) };
        to.round(value < 0, value.unsigned_abs() as u64, 0, finish.rounding)
    })
}

fn float_to_float(resolved: &Resolved<'_>, to: Format, finish: Finish) -> Result<Operation, Refusal> {
    let from = resolved.float("atype")?.format;
    let rounds_to_whole = resolved.modifier("rounding").is_some_and(|rounding| rounding.ends_with('i'));
    // These are copies and shifts, which leave even a signalling NaN as it is.
    let is_copy = from == to && to.bits() > 16 || (from, to) == (Format::BF16, Format::F32);
    if is_copy && !rounds_to_whole && finish.is_native() {
        return Ok(Operation::fast(move |[a]| (a & low_bits(from.bits())) << (to.bits() - from.bits())));
    }
    // The code that `ptxas` emits for an `.f16` result ignores `.ftz`.
    let flushes_source = finish.flushes && from == Format::F32 && to != Format::F16;
    let finish = Finish { flushes: finish.flushes && to == Format::F32, ..finish };
    let keeps_payload = !finish.saturates
        && (to == Format::F64 || (from, to) == (Format::F64, Format::F32) || resolved.has(".rna"));
    Ok(Operation::new(move |[a, ..]| {
        let value = from.decode(from.flush_if(flushes_source, a));
        let bits = match value {
            _ if value.is_nan() && keeps_payload => to.nan_from(from, a),
            _ if rounds_to_whole => finish.encode(to, real::to_whole(value, finish.rounding)),
            _ => finish.encode(to, value),
        };
        // A `.tf32` fills the top of its register.
        bits << (to.stride() - to.bits())
    }))
}

/// Two values, from two registers or one, perhaps scaled.
fn pair(resolved: &Resolved<'_>, finish: Finish) -> Result<Operation, Refusal> {
    let element = |slot| Element::of_type(resolved.modifier(slot).ok_or(MALFORMED)?);
    let (to, from) = (element("dtype")?, element("atype")?);
    let (has_two_sources, is_scaled) = (resolved.has(".f32"), resolved.modifier("scaled").is_some());
    // With one scale for both values, subnormal sources count as zero.
    let has_one_scale = resolved.has(".scaled::n1::ue8m0");
    Ok(Operation::new(move |[a, second, third, ..]| {
        let (sources, scales) = if has_two_sources { (join(second, a), third) } else { (a, second) };
        let convert = |index: u32| {
            let value = from.read(sources, index, has_one_scale);
            let scale = if is_scaled {
                Element::Scale.read(scales, if has_one_scale { 0 } else { index }, false)
            } else {
                1.0
            };
            to.encode(if to.stride() < from.stride() { value / scale } else { value * scale }, finish)
        };
        convert(1) << to.stride() | convert(0)
    }))
}

/// The random bits are added to those that are cut off. Only for `.bf16` are there always as many of each.
fn stochastic(resolved: &Resolved<'_>, finish: Finish) -> Result<Operation, Refusal> {
    if !resolved.has(".bf16x2") {
        return Err("`.rs` to a format for which the manual does not fix every result");
    }
    let finish = Finish { rounding: Round::TowardZero, ..finish };
    let convert = move |bits: u64, random: u64| {
        let sum = if single(bits).is_finite() {
            ((bits & low_bits(32)) + (random & low_bits(16))) & !low_bits(16)
        } else {
            bits
        };
        finish.encode(Format::BF16, single(sum).into())
    };
    Ok(Operation::new(move |[a, b, random, ..]| convert(a, random >> 16) << 16 | convert(b, random)))
}
