//! Float arithmetic, in every format and mix of formats.

use alloc::vec::Vec;
use core::{array, ops::Range};

use rustc_apfloat::Round;

use super::{
    Operation,
    element::PackedElement,
    float_modifiers::FloatModifiers,
    format::{Float, Format, power_of_two},
    real,
};
use crate::isa::{Modifier, Opcode, Resolved, SlotName};
use crate::sim::support::{MALFORMED, Refusal, UNDEFINED};

pub(super) fn lower(resolved: &Resolved<'_>) -> Result<Operation, Refusal> {
    let (opcode, modifiers) = (resolved.opcode(), FloatModifiers::of(resolved));
    let (result, sources) = operand_types(resolved)?;
    let format = result.format;
    if let Some(refusal) = refusal(resolved, format, &sources, modifiers) {
        return Err(refusal);
    }
    let is_plain_f32 = modifiers.is_native() && resolved.modifier_in(SlotName::Type) == Some(Modifier::F32);
    Ok(match opcode {
        Opcode::Add if is_plain_f32 => Operation::fast(|[a, b]| canonical(single(a) + single(b))),
        Opcode::Sub if is_plain_f32 => Operation::fast(|[a, b]| canonical(single(a) - single(b))),
        Opcode::Mul if is_plain_f32 => Operation::fast(|[a, b]| canonical(single(a) * single(b))),
        Opcode::Fma | Opcode::Mad if is_plain_f32 => single_fma(),
        Opcode::Copysign => Operation::new(move |[a, b, ..]| a & format.sign() | b & (format.sign() - 1)),
        Opcode::Min | Opcode::Max => {
            let (extremum, count) = (Extremum::of(resolved, opcode == Opcode::Max), sources.len());
            Operation::new(move |words| extremum.apply(result, &words[..count]))
        }
        Opcode::Rcp | Opcode::Rsqrt if format == Format::F64 && modifiers.flushes => {
            on_high_word(function(resolved, format))
        }
        _ => elementwise(function(resolved, format), result, sources, modifiers),
    })
}

/// Rounding first to `f64` gives the right `f32`, unless that lands on a tie or among the subnormal numbers.
fn single_fma() -> Operation {
    /// The high words of the positive `f64` that are neither NaN nor too small for a normal `f32`.
    const NORMAL: Range<u32> = (1023 - 126) << 20..0x7ff << 20;
    let wide = |word| f64::from(single(word));
    let twice_rounded = move |[a, b, c]: [u64; 3]| {
        let sum = wide(a) * wide(b) + wide(c);
        let (low, high) = (sum.to_bits() as u32, (sum.to_bits() >> 32) as u32 & u32::MAX >> 1);
        ((sum as f32).to_bits().into(), (low << 3 == 1 << 31) | !NORMAL.contains(&high) & (high != 0))
    };
    let exact =
        move |[a, b, c]: [u64; 3]| canonical(real::fma_for_narrowing(wide(a), wide(b), wide(c)) as f32);
    Operation::fast_unless(twice_rounded, Operation::fast(exact))
}

fn operand_types(resolved: &Resolved<'_>) -> Result<(Float, Vec<PackedElement>), Refusal> {
    let mut names = resolved.operands().map(|operand| resolved.operand_type(operand.slot.id())?.modifier());
    let result = names.next().flatten().and_then(Float::of).ok_or(MALFORMED)?;
    Ok((result, names.map(|name| PackedElement::of_type(name.ok_or(MALFORMED)?)).collect::<Result<_, _>>()?))
}

/// What `ptxas` takes, but whose result cannot be known.
fn refusal(
    resolved: &Resolved<'_>,
    result: Format,
    sources: &[PackedElement],
    modifiers: FloatModifiers,
) -> Option<Refusal> {
    let reads = |format| sources.contains(&PackedElement::Float(format));
    let rounds_to_nearest = modifiers.rounding == Round::NearestTiesToEven;
    match result {
        _ if resolved.has(Modifier::Oob) => Some("`.oob`, whose special NaN is not documented"),
        _ if reads(Format::F16) && reads(Format::BF16) => {
            Some("a product of `.f16x2` and `.bf16x2`, whose rounding is not documented")
        }
        // The manual has only `.rz` for what narrows, and only `.rn` for the rest.
        Format::F16 | Format::BF16 if reads(Format::F32) == rounds_to_nearest => Some(UNDEFINED),
        Format::F64 if modifiers.flushes && !resolved.has(Modifier::Approx) => Some(UNDEFINED),
        _ => None,
    }
}

#[inline]
pub(super) fn single(word: u64) -> f32 {
    f32::from_bits(word as u32)
}

#[inline]
fn canonical(value: f32) -> u64 {
    if value.is_nan() { 0x7fff_ffff } else { value.to_bits() }.into()
}

type Function = fn([f64; 3], Round) -> f64;

/// An `.approx` function is computed to the full precision, which is within any bound on its error.
fn function(resolved: &Resolved<'_>, format: Format) -> Function {
    match resolved.opcode() {
        Opcode::Add => |[a, b, _], rounding| real::add(a, b, rounding),
        Opcode::Sub => |[a, b, _], rounding| real::add(a, -b, rounding),
        Opcode::Mul => |[a, b, _], rounding| real::mul(a, b, rounding),
        Opcode::Fma | Opcode::Mad if format == Format::F64 => {
            |[a, b, c], rounding| real::fma(a, b, c, rounding)
        }
        Opcode::Fma | Opcode::Mad => |[a, b, c], rounding| match rounding {
            Round::NearestTiesToEven => real::fma_for_narrowing(a, b, c),
            _ => real::fma(a, b, c, rounding),
        },
        // It multiplies by a reciprocal, which is flushed to zero for the largest divisors.
        Opcode::Div if resolved.has(Modifier::Approx) => {
            |[a, b, _], _| if b.abs() > power_of_two(126) { a * (0.0 / b) } else { a / b }
        }
        Opcode::Div => |[a, b, _], rounding| real::div(a, b, rounding),
        Opcode::Rcp => |[a, ..], rounding| real::div(1.0, a, rounding),
        Opcode::Sqrt => |[a, ..], rounding| real::sqrt(a, rounding),
        Opcode::Rsqrt => |[a, ..], _| 1.0 / libm::sqrt(a),
        Opcode::Abs => |[a, ..], _| a.abs(),
        Opcode::Neg => |[a, ..], _| -a,
        Opcode::Sin => |[a, ..], _| libm::sin(a),
        Opcode::Cos => |[a, ..], _| libm::cos(a),
        Opcode::Lg2 => |[a, ..], _| libm::log2(a),
        Opcode::Ex2 => |[a, ..], _| libm::exp2(a),
        _ => |[a, ..], _| libm::tanh(a),
    }
}

fn elementwise(
    function: Function,
    result: Float,
    sources: Vec<PackedElement>,
    modifiers: FloatModifiers,
) -> Operation {
    Operation::new(move |words| {
        result.pack(|index| {
            let read =
                |at: usize| sources.get(at).map_or(0.0, |of| of.read(words[at], index, modifiers.flushes));
            let value = function(array::from_fn(read), modifiers.rounding);
            if value.is_nan() && result.format == Format::F64 {
                return double_nan(&words[..sources.len()]);
            }
            modifiers.encode(result.format, value)
        })
    })
}

/// Unlike the narrower formats, an `.f64` result keeps the payload of an operand that is NaN.
pub(super) fn double_nan(operands: &[u64]) -> u64 {
    let nan = operands.iter().rfind(|&&bits| f64::from_bits(bits).is_nan());
    nan.map_or(Format::F64.nan(), |&bits| Format::F64.nan_from(Format::F64, bits))
}

/// The `.approx.ftz.f64` functions read and write only the high 32 bits.
fn on_high_word(function: Function) -> Operation {
    const HIGH: u64 = 0xffff_ffff << 32;
    Operation::new(move |[a, ..]| {
        let a = f64::from_bits(Format::F64.flush_if(true, a & HIGH));
        let value = function([a; 3], Round::NearestTiesToEven);
        HIGH & if value.is_nan() { u64::MAX >> 1 } else { Format::F64.flush_if(true, value.to_bits()) }
    })
}

/// `min` or `max`, as an instruction or as the operation of a reduction.
#[derive(Clone, Copy)]
pub(super) struct Extremum {
    is_max: bool,
    flushes: bool,
    keeps_nan: bool,
    is_of_magnitudes: bool,
    xors_signs: bool,
}

impl Extremum {
    pub fn of(resolved: &Resolved<'_>, is_max: bool) -> Self {
        let [flushes, keeps_nan, is_of_magnitudes, xors_signs] =
            [Modifier::Ftz, Modifier::NaN, Modifier::Abs, Modifier::Xorsign]
                .map(|modifier| resolved.has(modifier));
        Self { is_max, flushes, keeps_nan, is_of_magnitudes, xors_signs }
    }

    pub fn apply(self, float: Float, words: &[u64]) -> u64 {
        let format = float.format;
        let kept = if self.is_of_magnitudes { !format.sign() } else { u64::MAX };
        let is_nan = |bits: &u64| format.decode(*bits).is_nan();
        // The total order puts -0.0 before +0.0.
        let order = |a: &u64, b: &u64| format.decode(*a).total_cmp(&format.decode(*b));
        float.pack(|index| {
            let elements = words.iter().map(|&word| float.element(word, index));
            let sign = elements.clone().fold(0, |signs, bits| signs ^ bits) & format.sign();
            let has_nan = self.keeps_nan && elements.clone().any(|bits| is_nan(&bits));
            let numbers =
                elements.filter(|bits| !is_nan(bits)).map(|bits| format.flush_if(self.flushes, bits & kept));
            match if self.is_max { numbers.max_by(order) } else { numbers.min_by(order) } {
                Some(bits) if !has_nan => bits | if self.xors_signs { sign } else { 0 },
                _ if format == Format::F64 => double_nan(words),
                _ => format.nan(),
            }
        })
    }
}
