//! One warp's share of a `wgmma.mma_async`: 16 rows of A and D, and all of B.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use super::{
    MatrixPart, Misuse, ProductView,
    shared_matrix::{Lines, MatrixRequest, Missing, Packing, SharedMatrix},
    sparse::{interleaved_metadata, positions},
};
use crate::{
    isa::{FragmentMap, Modifier, OperandName, fragments::Pattern, layout::Decoder},
    sim::{
        lanes::{LaneValues, lanes_where},
        matrix::{Factor, Fragment, TensorCore},
    },
};

const WARP_ROWS: u32 = 16;
/// The bits that a row of A stores, in every shape.
const ROW_BITS: u32 = 256;

/// What is known of a `wgmma.mma_async` before it runs.
#[derive(Debug)]
pub(in crate::sim) struct WarpgroupForm {
    n: u32,
    k: u32,
    /// Of A, B and D.
    types: [Modifier; 3],
    core: TensorCore,
    decoder: Decoder,
    /// `None` if A is in shared memory.
    a: Option<Fragment>,
    d: Fragment,
    /// Which pair of each four lanes has the metadata, if A is sparse.
    pub sparsity_selector: Option<u32>,
    /// For A and B.
    pub is_negated: [bool; 2],
    pub is_transposed: [bool; 2],
}

/// What a warp gives to a product.
pub(in crate::sim) struct WarpOperands<'a> {
    /// Its place in the warpgroup.
    pub warp: u32,
    pub a: &'a Lines,
    pub b: &'a Lines,
    pub metadata: &'a LaneValues,
    /// `None` if the product replaces it.
    pub old_d: Option<&'a [LaneValues]>,
}

impl WarpgroupForm {
    pub const A_REGISTERS: usize = 4;

    /// A dense product, with no negating or transposing.
    pub fn new([n, k]: [u32; 2], types: [Modifier; 3], core: TensorCore, decoder: Decoder) -> Self {
        let registers = if types[2] == Modifier::F16 { n / 4 } else { n / 2 };
        let d = Fragment::by_rows(FragmentMap::of_warp(
            OperandName::D,
            [WARP_ROWS, n],
            registers,
            Pattern::Accumulator,
        ));
        let (is_negated, is_transposed) = ([false; 2], [false; 2]);
        Self { n, k, types, core, decoder, a: None, d, sparsity_selector: None, is_negated, is_transposed }
    }

    /// Says that A comes from registers. Call it once the sparsity is set.
    pub fn take_a_from_registers(&mut self) {
        let shape = [WARP_ROWS, self.stored()];
        let map = FragmentMap::of_warp(OperandName::A, shape, Self::A_REGISTERS as u32, Pattern::Left);
        self.a = Some(Fragment::by_rows(map));
    }

    pub fn is_a_in_registers(&self) -> bool {
        self.a.is_some()
    }

    pub fn d_registers(&self) -> usize {
        self.d.registers
    }

    /// The elements that a row of A stores.
    fn stored(&self) -> u32 {
        self.k >> u32::from(self.sparsity_selector.is_some())
    }

    fn rows(warp: u32) -> Range<u32> {
        warp * WARP_ROWS..(warp + 1) * WARP_ROWS
    }

    fn matrix(
        &self,
        which: usize,
        bits: u64,
        lines: Range<u32>,
        length: u32,
    ) -> Result<SharedMatrix, Misuse> {
        let (name, packing) = (["A", "B"][which], Packing::new(self.types[which], ROW_BITS / self.stored()));
        let request =
            MatrixRequest { name, packing, is_transposed: self.is_transposed[which], lines, length };
        SharedMatrix::new(&self.decoder, bits, request)
    }

    pub fn shared_a(&self, descriptor: u64, warp: u32) -> Result<SharedMatrix, Misuse> {
        self.matrix(0, descriptor, Self::rows(warp), self.stored())
    }

    pub fn shared_b(&self, descriptor: u64) -> Result<SharedMatrix, Misuse> {
        self.matrix(1, descriptor, 0..self.n, self.k)
    }

    /// The rows of A from its registers, given the lanes in which each of those is tainted.
    pub fn a_from(&self, registers: &[LaneValues], tainted: [u32; Self::A_REGISTERS]) -> Lines {
        let is_missing = |row: usize| (tainted[row / 8] & tainted[row / 8 + 2]) >> (row % 8 * 4) & 15 == 15;
        Lines {
            elements: self.a.as_ref().map(|a| a.gather(registers)).unwrap_or_default(),
            length: self.stored() as usize,
            missing: (0..WARP_ROWS as usize).map(|row| is_missing(row).then_some(Missing::Tainted)).collect(),
        }
    }

    pub fn apply(&self, operands: &WarpOperands<'_>, results: &mut [LaneValues]) -> Result<(), Misuse> {
        let &WarpOperands { warp, a, b, metadata, old_d } = operands;
        let room = ROW_BITS / self.stored();
        let positions = self.sparsity_selector.map(|selector| {
            let of_row = |row: u32| {
                let word = |member: u32| metadata[(row % 8 * 4 + member) as usize] as u32;
                match room {
                    8 => u64::from(word(2 + row / 8)) << 32 | u64::from(word(row / 8)),
                    _ => interleaved_metadata([word(2 * selector), word(2 * selector + 1)], row),
                }
            };
            positions(a, of_row, room, Self::rows(warp).start)
        });
        let positions = positions.transpose()?;
        let shape = [WARP_ROWS, self.n, self.k].map(|size| size as usize);
        let mut d = old_d.map_or_else(|| vec![0; shape[0] * shape[1]], |registers| self.d.gather(registers));
        let factor = |which: usize, elements, positions| Factor {
            elements,
            positions,
            is_negated: self.is_negated[which],
            scales: None,
        };
        self.core.accumulate(
            shape,
            factor(0, &a.elements, positions.as_deref()),
            factor(1, &b.elements, None),
            &mut d,
        );
        self.d.scatter(&d, &mut results[..self.d.registers]);
        Ok(())
    }

    /// For each register of D, the lanes whose elements come from an unwritten row of A or column of B.
    pub fn tainted_lanes(&self, a: &Lines, b: &Lines) -> Vec<u32> {
        let is_clean =
            |row: &Option<Missing>, column: &Option<Missing>| u32::from(row.is_none() && column.is_none());
        let clean: Vec<_> =
            a.missing.iter().flat_map(|row| b.missing.iter().map(move |it| is_clean(row, it))).collect();
        let mut registers = vec![[0; 32]; self.d.registers];
        self.d.scatter(&clean, &mut registers);
        registers.iter().map(|values| lanes_where(|lane| values[lane] == 0)).collect()
    }

    pub fn view(&self, warp: u32, accumulates: bool, parts: Vec<MatrixPart>) -> ProductView {
        let shape = [4 * WARP_ROWS, self.n, self.k];
        ProductView::new(
            shape,
            self.types,
            Self::rows(warp),
            self.sparsity_selector.is_some(),
            accumulates,
            parts,
        )
    }
}
