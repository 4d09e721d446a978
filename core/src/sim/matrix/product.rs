//! D = A × B + C in a warp's registers, for `mma`, `mma.sp` and `wmma.mma`.

use alloc::{string::String, vec::Vec};

use rustc_apfloat::Round;

use super::{
    fragment::{Fragment, element_type, sized_element_type},
    layout::Layout,
    rounding::{Unit, target_number},
    side_operands,
    tensor_core::{Factor, Scales, TensorCore},
};
use crate::{
    isa::{
        Architecture, FragmentMap, Modifier, Opcode, OperandName, Resolved, SlotName,
        fragments::Pattern,
        typed::MatrixName::{self, A, B, C, D},
    },
    sim::{
        alu::{FloatModifiers, Format, fma},
        lanes::LaneValues,
        support::{MALFORMED, Refusal},
    },
};

/// A multiplication. Its inputs are the registers of its [`operands`](Self::operands).
#[derive(Debug)]
pub(in crate::sim) struct Product {
    shape: [usize; 3],
    /// The separate products, whose matrices follow one another.
    count: usize,
    /// A, B, C and D. B is counted column by column.
    fragments: [Fragment; 4],
    /// The bits of padding below each element of A and of B.
    padding: [u32; 2],
    arithmetic: Arithmetic,
    sparsity: Option<Sparsity>,
    scaling: Option<Scaling>,
}

#[derive(Clone, Copy, Debug)]
enum Arithmetic {
    TensorCore(TensorCore),
    Scalar(Scalar),
}

/// What ordinary float instructions would compute.
#[derive(Clone, Copy, Debug)]
enum Scalar {
    /// One `fma` after another.
    Double(Round),
    /// From `sm_80` on, `ptxas` makes `.m8n8k4` of `.f32` instructions. The addend comes last.
    Single { addend: Format, result: Format },
}

#[derive(Clone, Copy, Debug)]
struct Sparsity {
    is_ordered: bool,
}

#[derive(Clone, Copy, Debug)]
struct Scaling {
    /// For each row of A and column of B.
    count: usize,
    is_ue4m3: bool,
}

impl Product {
    pub fn of(resolved: &Resolved<'_>, target: Option<Architecture>) -> Result<Self, Refusal> {
        let types = [A, B, C, D].map(|matrix| element_type(resolved, matrix));
        let has_four = resolved.has(Modifier::M8n8k4) && types[0] == Modifier::F16;
        let fragment = |matrix| fragment(resolved, matrix, target_number(target), has_four);
        let fragments = [fragment(A)?, fragment(B)?, fragment(C)?, fragment(D)?];
        let arithmetic = if types[0] == Modifier::F64 {
            Arithmetic::Scalar(Scalar::Double(FloatModifiers::of(resolved).rounding))
        } else if has_four && target_number(target) >= 80 {
            let format = |name| if name == Modifier::F16 { Format::F16 } else { Format::F32 };
            Arithmetic::Scalar(Scalar::Single { addend: format(types[2]), result: format(types[3]) })
        } else {
            let unit = if resolved.opcode() == Opcode::WmmaMma { Unit::Wmma } else { Unit::Mma };
            let mut core = TensorCore::new(target, unit, types)?;
            (core.saturates, core.is_xor) = (resolved.has(Modifier::Satfinite), resolved.has(Modifier::Xor));
            Arithmetic::TensorCore(core)
        };
        let scales = match resolved.modifier_in(SlotName::ScaleVecSize) {
            Some(Modifier::ScaleVec4X) => 4,
            _ if resolved.has(Modifier::KindMxf8f6f4) => 1,
            _ => 2,
        };
        Ok(Self {
            shape: resolved.matrix_shape().map(|size| size as usize),
            count: if has_four { 4 } else { 1 },
            // An `.e2m1` that has a byte to itself is in the middle of it.
            padding: [0, 1]
                .map(|it| if (types[it], fragments[it].bits) == (Modifier::E2m1, 8) { 2 } else { 0 }),
            fragments,
            arithmetic,
            sparsity: (resolved.opcode() == Opcode::MmaSp)
                .then_some(Sparsity { is_ordered: resolved.has(Modifier::SpOrderedMetadata) }),
            scaling: resolved
                .has(Modifier::BlockScale)
                .then_some(Scaling { count: scales, is_ue4m3: resolved.has(Modifier::Ue4m3) }),
        })
    }

    /// The operands that it reads, in order, each with its number of registers.
    pub fn operands(&self) -> impl Iterator<Item = (OperandName, usize)> {
        use OperandName::*;
        let matrices = [A, B, C].into_iter().zip(self.fragments.iter().map(|fragment| fragment.registers));
        let metadata = self.sparsity.map(|_| [(E, 1), (F, 1)]);
        let scales = self
            .scaling
            .map(|_| [(ScaleAData, 1), (ScaleASelector, 2), (ScaleBData, 1), (ScaleBSelector, 2)]);
        matrices.chain(metadata.into_iter().flatten()).chain(scales.into_iter().flatten())
    }

    /// How many registers D has.
    pub fn results(&self) -> usize {
        self.fragments[3].registers
    }

    /// The number of products. One that is rounded by itself counts for many.
    pub fn weight(&self) -> usize {
        let each = if matches!(self.arithmetic, Arithmetic::TensorCore(_)) { 1 } else { 16 };
        self.shape.iter().product::<usize>() * self.count * each
    }

    /// An error says what the instruction does that has no meaning.
    pub fn apply(&self, inputs: &[LaneValues], outputs: &mut [LaneValues]) -> Result<(), String> {
        let [a, b, c, d] = &self.fragments;
        let (b_inputs, c_inputs) = (&inputs[a.registers..], &inputs[a.registers + b.registers..]);
        let [m, n, k] = self.shape;
        match self.arithmetic {
            Arithmetic::TensorCore(core) => {
                let mut sums = c.gather(c_inputs);
                self.on_tensor_core(
                    core,
                    [a.gather(inputs), b.gather(b_inputs)],
                    &c_inputs[c.registers..],
                    &mut sums,
                )?;
                d.scatter(&sums, outputs);
            }
            Arithmetic::Scalar(scalar) => {
                let [left, right, addends] =
                    [a.gather::<u64>(inputs), b.gather(b_inputs), c.gather(c_inputs)];
                d.scatter_with(outputs, |index| {
                    let (row, column) = (index / n, index / (m * n) * n + index % n);
                    scalar.dot(left[row * k..][..k].iter().zip(&right[column * k..]), addends[index])
                });
            }
        }
        Ok(())
    }

    /// `side` has the registers of the metadata and the scales.
    fn on_tensor_core(
        &self,
        core: TensorCore,
        mut elements: [Vec<u32>; 2],
        side: &[LaneValues],
        sums: &mut [u32],
    ) -> Result<(), String> {
        let [m, n, k] = self.shape;
        for (elements, padding) in elements.iter_mut().zip(self.padding).filter(|(_, padding)| *padding > 0) {
            elements.iter_mut().for_each(|bits| *bits >>= padding);
        }
        let positions = self.sparsity.zip(side.first_chunk()).map(|(sparsity, registers)| {
            side_operands::positions(registers, self.fragments[0].bits, k, sparsity.is_ordered)
        });
        let positions = positions.transpose()?;
        let bytes = match (self.scaling, side.as_rchunks().1) {
            (Some(Scaling { count, .. }), [.., of_a, of_b]) => {
                Some([side_operands::scales(of_a, m, count)?, side_operands::scales(of_b, n, count)?])
            }
            _ => None,
        };
        for (index, sums) in sums.chunks_mut(m * n).enumerate() {
            let [a, b] = [0, 1].map(|which| {
                let length = elements[which].len() / self.count;
                let scales = self.scaling.zip(bytes.as_ref());
                Factor {
                    elements: &elements[which][index * length..][..length],
                    scales: scales
                        .map(|(Scaling { is_ue4m3, .. }, bytes)| Scales { bytes: &bytes[which], is_ue4m3 }),
                    ..Factor::default()
                }
            });
            core.accumulate(self.shape, Factor { positions: positions.as_deref(), ..a }, b, sums);
        }
        Ok(())
    }
}

impl Scalar {
    /// One element of D.
    fn dot<'a>(self, pairs: impl Iterator<Item = (&'a u64, &'a u64)>, c: u64) -> u64 {
        match self {
            Self::Double(rounding) => {
                let add = |sum, (&a, &b)| fma(f64::from_bits(a), f64::from_bits(b), sum, rounding);
                Format::F64.encode(pairs.fold(f64::from_bits(c), add), rounding)
            }
            Self::Single { addend, result } => {
                // Each product is exact.
                let products = pairs.map(|(&a, &b)| (Format::F16.decode(a) * Format::F16.decode(b)) as f32);
                let sum = products.fold(0.0, |sum, product| sum + product) + addend.decode(c) as f32;
                result.encode(sum.into(), Round::NearestTiesToEven)
            }
        }
    }
}

fn fragment(
    resolved: &Resolved<'_>,
    matrix: MatrixName,
    target: u16,
    has_four: bool,
) -> Result<Fragment, Refusal> {
    let (shape, (element, bits)) = (resolved.matrix_shape(), sized_element_type(resolved, matrix)?);
    if has_four || resolved.opcode() == Opcode::WmmaMma {
        let order = resolved.modifier_in(if matrix == A { SlotName::Alayout } else { SlotName::Blayout });
        let is_column_major = order == Some(Modifier::Col);
        let layout = if has_four {
            Layout::of_four_products(matrix, element, is_column_major)
        } else {
            Layout::of_wmma(target, matrix, shape, (element, bits), is_column_major)
        };
        return Ok(if matrix == B { layout.transposed() } else { layout }.fragment(bits));
    }
    let maps = resolved.fragment_maps();
    let map = |name| maps.iter().copied().find(|map| map.operand_id == name).ok_or(MALFORMED);
    let fragment = match matrix {
        // The stored half is laid out as a dense A of half the depth, and is as large as B.
        A if resolved.opcode() == Opcode::MmaSp => {
            let (size, registers) = ([shape[0], shape[2] / 2], map(OperandName::B)?.registers);
            Fragment::by_rows(FragmentMap::of_warp(OperandName::A, size, registers, Pattern::Left))
        }
        A => Fragment::by_rows(map(OperandName::A)?),
        B => Fragment::by_columns(map(OperandName::B)?),
        C => Fragment::by_rows(map(OperandName::C)?),
        D => Fragment::by_rows(map(OperandName::D)?),
    };
    Ok(if bits == 64 { fragment.widened() } else { fragment })
}
