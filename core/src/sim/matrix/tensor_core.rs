//! D = A × B + D on whole matrices, for every instruction that uses the tensor cores.

use alloc::{vec, vec::Vec};
use core::array::from_fn;

use rustc_apfloat::Round;

use super::{
    dot::{self, Strip, Sums, Term, WIDTH, exponent_of},
    rounding::{RoundingModel, Unit},
};
use crate::{
    isa::{Architecture, Modifier},
    sim::{
        alu::{Float, Format, Int, PackedElement},
        support::{MALFORMED, Refusal},
    },
};

/// A multiplier, set up for the types of one instruction.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct TensorCore {
    arithmetic: Arithmetic,
    /// An `.s32` result is clamped instead of wrapped. A float is kept finite, and NaN becomes 0.
    pub saturates: bool,
    /// Single bits are combined with `xor` instead of `and`.
    pub is_xor: bool,
    /// A float addend is first divided by 2 to this power, which is below 32.
    pub addend_shift: u8,
}

#[derive(Clone, Copy, Debug)]
enum Arithmetic {
    Float { factors: [Format; 2], addend: Format, sum: Format, result: Format, model: RoundingModel },
    Integer { factors: [Int; 2] },
}

/// A, as M rows, or B, as N columns. Either way each line runs along K.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::sim) struct Factor<'a> {
    /// Each element is in the low bits, and the others are ignored. A `.tf32` is a whole `.f32`.
    pub elements: &'a [u32],
    /// For a sparse A, where along K each element belongs. See [`sparse_positions`](super::sparse_positions).
    pub positions: Option<&'a [u16]>,
    pub is_negated: bool,
    pub scales: Option<Scales<'a>>,
}

/// The block scales of a float factor.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct Scales<'a> {
    /// Line by line. Each line has the same number, which cut it into equal parts.
    pub bytes: &'a [u8],
    /// If not, they are `.ue8m0`.
    pub is_ue4m3: bool,
}

impl TensorCore {
    /// The types are those of A, B, the addend and the result.
    pub fn new(
        target: Option<Architecture>,
        unit: Unit,
        [a, b, c, d]: [Modifier; 4],
    ) -> Result<Self, Refusal> {
        let format = |name| Float::of(name).map(|float| float.format).ok_or(MALFORMED);
        let arithmetic = match Int::of(a).zip(Int::of(b)) {
            Some(factors) if [c, d] == [Modifier::S32; 2] => Arithmetic::Integer { factors: factors.into() },
            None if [c, d].iter().all(|name| matches!(name, Modifier::F16 | Modifier::F32)) => {
                let (factors, addend, result) = ([format(a)?, format(b)?], format(c)?, format(d)?);
                let sum = if addend == result { result } else { Format::F32 };
                let model = RoundingModel::of(target, unit, factors[0], sum);
                Arithmetic::Float { factors, addend, sum, result, model }
            }
            _ => return Err(MALFORMED),
        };
        Ok(Self { arithmetic, saturates: false, is_xor: false, addend_shift: 0 })
    }

    /// Adds A × B to `d`, which is M rows of N elements, one to a word. For no addend, fill it with zeros.
    ///
    /// K is the depth of one instruction, and of B. A sparse A has half as many elements. No size may be 0.
    pub fn accumulate(&self, [m, n, k]: [usize; 3], a: Factor<'_>, b: Factor<'_>, d: &mut [u32]) {
        let stored = a.elements.len() / m;
        let mut terms = Vec::with_capacity(a.elements.len());
        self.decode(0, a, [m, stored], |row, along, value, exponent| {
            let position = a.positions.map_or(along as u16, |positions| positions[row * stored + along]);
            terms.push(Term { value, exponent, position });
        });
        let mut strips = vec![Strip::default(); n.div_ceil(WIDTH) * k];
        self.decode(1, b, [n, k], |column, along, value, exponent| {
            let strip = &mut strips[column / WIDTH * k + along];
            (strip.values[column % WIDTH], strip.exponents[column % WIDTH]) = (value, exponent);
        });
        for (terms, row) in terms.chunks_mut(stored).zip(d.chunks_mut(n)) {
            if matches!(self.arithmetic, Arithmetic::Float { model, .. } if model.is_widened) {
                let pairs = |first| terms.chunks(2).skip(first).step_by(2).flatten();
                let reordered: Vec<_> = pairs(0).chain(pairs(1)).copied().collect();
                terms.copy_from_slice(&reordered);
            }
            for (strips, words) in strips.chunks(k).zip(row.chunks_mut(WIDTH)) {
                self.add_products(terms, strips, words);
            }
        }
    }

    /// Gives the line, the place in it, the value and the exponent of each element of A (0) or B (1).
    #[inline]
    fn decode(
        &self,
        which: usize,
        factor: Factor<'_>,
        [lines, length]: [usize; 2],
        mut take: impl FnMut(usize, usize, f64, i16),
    ) {
        let sign = if factor.is_negated { -1.0 } else { 1.0 };
        let parts = factor.scales.map_or(1, |scales| scales.bytes.len() / lines);
        let part_length = length / parts;
        for (index, part) in factor.elements.chunks(part_length).enumerate() {
            let (line, start) = (index / parts, index % parts * part_length);
            let elements = (start..).zip(part.iter().map(|&bits| u64::from(bits)));
            match self.arithmetic {
                // As 1 and -1, bits that differ have a product of -1.
                Arithmetic::Integer { .. } if self.is_xor => {
                    elements.for_each(|(along, bits)| take(line, along, 1.0 - 2.0 * (bits & 1) as f64, 0));
                }
                Arithmetic::Integer { factors } => elements.for_each(|(along, bits)| {
                    take(line, along, sign * f64::from(factors[which].extend(bits) as i32), 0);
                }),
                Arithmetic::Float { factors, model, .. } => {
                    let format = factors[which];
                    let ignored_bits = if format == Format::TF32 { 13 } else { 0 };
                    let least = if model.is_widened { Format::F16 } else { format }.least_normal_exponent();
                    let (scale, shift) = factor.scales.map_or((1.0, 0), |scales| scales.decode(index));
                    for (along, bits) in elements {
                        let value = format.decode(bits >> ignored_bits);
                        take(line, along, value * (sign * scale), exponent_of(value, least) + shift);
                    }
                }
            }
        }
    }

    fn add_products(&self, terms: &[Term], strips: &[Strip], words: &mut [u32]) {
        let Arithmetic::Float { addend, sum, result, model, .. } = self.arithmetic else {
            for (word, sum) in words.iter_mut().zip(dot::exact(terms, strips)) {
                let sum = if self.is_xor { (terms.len() as i32 - sum as i32) / 2 } else { sum as i32 };
                let add = if self.saturates { i32::saturating_add } else { i32::wrapping_add };
                *word = add(*word as i32, sum) as u32;
            }
            return;
        };
        let scale = 1.0 / f64::from(1u32 << self.addend_shift);
        let addends: Sums =
            from_fn(|column| words.get(column).map_or(0.0, |&word| scale * addend.decode(word.into())));
        let mut sums = if model.is_widened {
            let halves = RoundingModel { batch: terms.len().div_ceil(2), ..model };
            let products = dot::rounded(halves, sum, terms, strips, [0.0; WIDTH]);
            from_fn(|column| products[column] + addends[column])
        } else {
            dot::rounded(model, sum, terms, strips, addends)
        };
        if self.saturates {
            let largest = result.decode(result.largest());
            sums = sums.map(|sum| if sum.is_nan() { 0.0 } else { sum.clamp(-largest, largest) });
        }
        for (word, sum) in words.iter_mut().zip(sums) {
            *word = result.encode(sum, Round::NearestTiesToEven) as u32;
        }
    }
}

impl Scales<'_> {
    /// The value and exponent of one.
    fn decode(self, index: usize) -> (f64, i16) {
        let bits = u64::from(self.bytes[index]);
        let (value, least) = if self.is_ue4m3 {
            (Format::E4M3.decode(bits & 0x7f), Format::E4M3.least_normal_exponent())
        } else {
            (PackedElement::Scale.read(bits, 0, false), i16::MIN)
        };
        (value, exponent_of(value, least))
    }
}
