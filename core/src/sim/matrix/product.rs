//! D = A × B + C, for `mma` and `wmma.mma`.

use alloc::vec::Vec;

use super::old_fragment::{Fragment, element_type};
use crate::sim::support::{MALFORMED, Refusal};
use crate::{
    isa::{Modifier, Resolved, typed::MatrixName},
    sim::{
        alu::{Float, FloatModifiers, Format, Int, fma},
        lanes::{LaneValues, low_bits},
    },
};

/// A multiplication. It takes the registers of A, B and C in that order.
#[derive(Debug)]
pub(in crate::sim) struct Product {
    /// A, B, C and D.
    fragments: [Fragment; 4],
    arithmetic: Arithmetic,
}

#[derive(Debug)]
enum Arithmetic {
    /// The manual gives only a least precision for the narrow types. The sum is kept as an `f64`.
    Float { elements: [FloatElement; 4], modifiers: FloatModifiers },
    /// A product of single bits is their `and`.
    Integer { factors: [Int; 2], is_xor: bool, saturates: bool },
}

#[derive(Clone, Copy, Debug)]
struct FloatElement {
    format: Format,
    /// The bits below it that are ignored.
    shift: u32,
}

impl Product {
    pub fn of(resolved: &Resolved<'_>) -> Result<Self, Refusal> {
        let [a, b, c, d] = [MatrixName::A, MatrixName::B, MatrixName::C, MatrixName::D]
            .map(|name| element_type(resolved, name));
        if resolved.has(Modifier::BlockScale) {
            return Err("block scaling");
        }
        if resolved.has(Modifier::M8n8k4) && a == Modifier::F16 {
            return Err("the four products of `.m8n8k4` on `.f16`");
        }
        let fragment = |name| Fragment::of(resolved, name);
        let arithmetic = match Int::of(a).zip(Int::of(b)) {
            Some(factors) => Arithmetic::Integer {
                factors: factors.into(),
                is_xor: resolved.has(Modifier::Xor),
                saturates: resolved.has(Modifier::Satfinite),
            },
            None => {
                let elements =
                    [FloatElement::of(a)?, FloatElement::of(b)?, FloatElement::of(c)?, FloatElement::of(d)?];
                Arithmetic::Float { elements, modifiers: FloatModifiers::of(resolved) }
            }
        };
        Ok(Self {
            fragments: [
                fragment(MatrixName::A)?,
                fragment(MatrixName::B)?,
                fragment(MatrixName::C)?,
                fragment(MatrixName::D)?,
            ],
            arithmetic,
        })
    }

    /// How many registers A, B, C and D have.
    pub fn registers(&self) -> [usize; 4] {
        self.fragments.map(|fragment| fragment.registers)
    }

    /// The number of products. One of `.f64` is rounded in software, and counts for several.
    pub fn weight(&self) -> usize {
        let [a, b, ..] = &self.fragments;
        let each = if b.bits == 64 { 16 } else { 1 };
        a.map.rows as usize * b.map.rows as usize * b.map.columns as usize * each
    }

    pub fn apply(&self, inputs: &[&LaneValues], outputs: &mut [LaneValues]) {
        let [a, b, c, d] = &self.fragments;
        let (depth, width) = (b.map.rows as usize, b.map.columns as usize);
        let (left, right) = (a.gather(inputs), b.gather(&inputs[a.registers..]));
        let addends = c.gather(&inputs[a.registers + b.registers..]);
        let pairs =
            |row: usize, column: usize| (0..depth).map(move |k| (row * depth + k, k * width + column));
        match self.arithmetic {
            Arithmetic::Float { elements, modifiers } => {
                let (left, right) = (elements[0].decode(&left), elements[1].decode(&right));
                let (addends, result) = (elements[2].decode(&addends), elements[3].format);
                d.scatter(outputs, |row, column| {
                    let sum =
                        pairs(row, column).fold(addends[row * width + column], |sum, (i, j)| match result {
                            Format::F64 => fma(left[i], right[j], sum, modifiers.rounding),
                            _ => left[i] * right[j] + sum,
                        });
                    modifiers.encode(result, if modifiers.stays_finite && sum.is_nan() { 0.0 } else { sum })
                });
            }
            Arithmetic::Integer { factors, is_xor, saturates } => d.scatter(outputs, |row, column| {
                let terms =
                    pairs(row, column).map(|(i, j)| (factors[0].value(left[i]), factors[1].value(right[j])));
                let sum: i128 = terms.map(|(a, b)| if is_xor { a ^ b } else { a * b }).sum();
                Int::S32.clamp_if(saturates, sum + Int::S32.value(addends[row * width + column])) as u64
            }),
        }
    }
}

impl FloatElement {
    fn of(name: Modifier) -> Result<Self, Refusal> {
        let shift = match name {
            // It is the top of an `.f32`.
            Modifier::Tf32 => 13,
            // It is the middle of a byte.
            Modifier::E2m1 => 2,
            _ => 0,
        };
        Ok(Self { format: Float::of(name).ok_or(MALFORMED)?.format, shift })
    }

    fn decode(self, elements: &[u64]) -> Vec<f64> {
        elements
            .iter()
            .map(|bits| self.format.decode(bits >> self.shift & low_bits(self.format.bits())))
            .collect()
    }
}
