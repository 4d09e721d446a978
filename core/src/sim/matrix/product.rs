//! D = A × B + C, for `mma` and `wmma.mma`.

use alloc::vec::Vec;

use super::fragment::{Fragment, type_name};
use crate::sim::support::{MALFORMED, Refusal};
use crate::{
    isa::Resolved,
    sim::{
        alu::{Finish, Float, Format, Int, fma},
        lanes::{Lanes, low_bits},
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
    Float { elements: [FloatElement; 4], finish: Finish },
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
        let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| type_name(resolved, name));
        if resolved.has(".block_scale") {
            return Err("block scaling");
        }
        if resolved.has(".m8n8k4") && a == ".f16" {
            return Err("the four products of `.m8n8k4` on `.f16`");
        }
        let fragment = |name| Fragment::of(resolved, name);
        let arithmetic = match Int::named(a).zip(Int::named(b)) {
            Some(factors) => Arithmetic::Integer {
                factors: factors.into(),
                is_xor: resolved.has(".xor"),
                saturates: resolved.has(".satfinite"),
            },
            None => {
                let elements = [
                    FloatElement::named(a)?,
                    FloatElement::named(b)?,
                    FloatElement::named(c)?,
                    FloatElement::named(d)?,
                ];
                Arithmetic::Float { elements, finish: Finish::of(resolved) }
            }
        };
        Ok(Self { fragments: [fragment("a")?, fragment("b")?, fragment("c")?, fragment("d")?], arithmetic })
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

    pub fn apply(&self, inputs: &[&Lanes], outputs: &mut [Lanes]) {
        let [a, b, c, d] = &self.fragments;
        let (depth, width) = (b.map.rows as usize, b.map.columns as usize);
        let (left, right) = (a.gather(inputs), b.gather(&inputs[a.registers..]));
        let addends = c.gather(&inputs[a.registers + b.registers..]);
        let pairs =
            |row: usize, column: usize| (0..depth).map(move |k| (row * depth + k, k * width + column));
        match self.arithmetic {
            Arithmetic::Float { elements, finish } => {
                let (left, right) = (elements[0].decode(&left), elements[1].decode(&right));
                let (addends, result) = (elements[2].decode(&addends), elements[3].format);
                d.scatter(outputs, |row, column| {
                    let sum =
                        pairs(row, column).fold(addends[row * width + column], |sum, (i, j)| match result {
                            Format::F64 => fma(left[i], right[j], sum, finish.rounding),
                            _ => left[i] * right[j] + sum,
                        });
                    finish.encode(result, if finish.stays_finite && sum.is_nan() { 0.0 } else { sum })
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
    fn named(name: &str) -> Result<Self, Refusal> {
        let shift = match name {
            // It is the top of an `.f32`.
            ".tf32" => 13,
            // It is the middle of a byte.
            ".e2m1" => 2,
            _ => 0,
        };
        Ok(Self { format: Float::named(name).ok_or(MALFORMED)?.format, shift })
    }

    fn decode(self, elements: &[u64]) -> Vec<f64> {
        elements
            .iter()
            .map(|bits| self.format.decode(bits >> self.shift & low_bits(self.format.bits())))
            .collect()
    }
}
