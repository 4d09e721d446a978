//! `cvt` and `cvt.pack`.

use rustc_apfloat::Round;

use super::{
    Int, MALFORMED, Operation, Refusal, Spelling,
    float::single,
    format::{Finish, Float, Format, power_of_two},
    int::ones,
    real,
};
use crate::isa::Resolved;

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
    let field = move |word| to.clamp(Int::S32.value(word)) as u64 & ones(to.bits);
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
    if !rounds_to_whole && finish.is_native() && (from == to || (from, to) == (Format::BF16, Format::F32)) {
        return Ok(Operation::fast(move |[a]| (a & ones(from.bits())) << (to.bits() - from.bits())));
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

/// An element of a packed pair.
#[derive(Clone, Copy)]
enum Element {
    Float(Format),
    /// `.ue8m0`: a power of two, with no sign and no zero.
    Scale,
    /// `.s2f6`: a signed count of 64ths.
    Fixed,
}

impl Element {
    const BYTE: Int = Int::new(8, true);

    fn of(resolved: &Resolved<'_>, slot: &str) -> Result<Self, Refusal> {
        match resolved.modifier(slot).ok_or(MALFORMED)? {
            ".ue8m0x2" => Ok(Self::Scale),
            ".s2f6x2" => Ok(Self::Fixed),
            ".ue5m3x2" => Err("`.ue5m3x2`"),
            _ => Ok(Self::Float(resolved.float(slot)?.format)),
        }
    }

    fn stride(self) -> u32 {
        if let Self::Float(format) = self { format.stride() } else { 8 }
    }

    fn decode(self, bits: u64) -> f64 {
        match self {
            Self::Float(format) => format.decode(bits),
            Self::Scale if bits as u8 == 0xff => f64::NAN,
            Self::Scale => power_of_two(i32::from(bits as u8) - 127),
            Self::Fixed => f64::from(bits as i8) / 64.0,
        }
    }

    fn encode(self, value: f64, finish: Finish) -> u64 {
        match self {
            Self::Float(format) => finish.encode(format, value),
            Self::Scale if value.is_nan() => 0xff,
            Self::Scale => {
                let magnitude = value.abs().max(power_of_two(-127)).to_bits();
                let goes_up = finish.rounding == Round::TowardPositive && magnitude & ones(52) != 0;
                let exponent = (magnitude >> 52) + u64::from(goes_up) - (1023 - 127);
                exponent.min(if finish.stays_finite { 0xfe } else { 0xff })
            }
            Self::Fixed if value.is_nan() => 0x7f,
            Self::Fixed if finish.rectifies && value < 0.0 => 0,
            Self::Fixed => {
                Self::BYTE.clamp((real::to_whole(value * 64.0, finish.rounding) as i32).into()) as u64 & 0xff
            }
        }
    }
}

/// Two values, from two registers or one, perhaps scaled.
fn pair(resolved: &Resolved<'_>, finish: Finish) -> Result<Operation, Refusal> {
    let (to, from) = (Element::of(resolved, "dtype")?, Element::of(resolved, "atype")?);
    let has_two_sources = resolved.has(".f32");
    let scale_stride = resolved.modifier("scaled").map(|scaled| if scaled.contains("n2") { 8 } else { 0 });
    Ok(Operation::new(move |[a, second, third, ..]| {
        let ([low, high], scales) =
            if has_two_sources { ([second, a], third) } else { ([a, a >> from.stride()], second) };
        let convert = |bits: u64, index: u32| {
            let scale = scale_stride.map_or(1.0, |stride| Element::Scale.decode(scales >> (index * stride)));
            let value = from.decode(bits);
            to.encode(if to.stride() < from.stride() { value / scale } else { value * scale }, finish)
        };
        convert(high, 1) << to.stride() | convert(low, 0)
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
            ((bits & ones(32)) + (random & ones(16))) & !ones(16)
        } else {
            bits
        };
        finish.encode(Format::BF16, single(sum).into())
    };
    Ok(Operation::new(move |[a, b, random, ..]| convert(a, random >> 16) << 16 | convert(b, random)))
}
