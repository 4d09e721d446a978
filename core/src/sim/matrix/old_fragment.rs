//! Between a matrix and the registers that hold it.

use alloc::vec::Vec;

use crate::sim::support::{MALFORMED, Refusal};
use crate::{
    isa::{
        FragmentMap, Modifier, Opcode, OperandName, Resolved, SlotName, fragments::Pattern, typed::MatrixName,
    },
    sim::lanes::{LaneValues, low_bits},
};

/// An A or B of `.f16` has this many registers in `wmma`, whatever its size. The spare ones repeat the first.
const HALF_OPERAND_REGISTERS: u32 = 8;

/// One matrix operand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fragment {
    pub map: FragmentMap,
    /// The room of one element, with any padding.
    pub bits: u32,
    pub registers: usize,
}

impl Fragment {
    pub fn new(map: FragmentMap, register_bits: u32) -> Self {
        Self { map, bits: register_bits / map.parts(), registers: map.registers as usize }
    }

    /// The matrix `a`, `b`, `c` or `d` of an instruction.
    pub fn of(resolved: &Resolved<'_>, matrix: MatrixName) -> Result<Self, Refusal> {
        let (name, element) = (operand_name(matrix), element_type(resolved, matrix));
        let register_bits = if element == Modifier::F64 { 64 } else { 32 };
        if !matches!(resolved.opcode(), Opcode::WmmaLoad | Opcode::WmmaStore | Opcode::WmmaMma) {
            let map = resolved.fragment_maps().into_iter().find(|map| map.operand_id == name);
            return Ok(Self::new(map.ok_or(MALFORMED)?, register_bits));
        }
        // The manual leaves the layout of `wmma` open. This one is made of the tiles of `mma`.
        let [m, n, k] = resolved.matrix_shape();
        let (size, pattern) = match matrix {
            MatrixName::A => ([m, k], Pattern::Left),
            MatrixName::B => ([k, n], Pattern::Columns),
            _ => ([m, n], Pattern::Accumulator),
        };
        let bits = element.info().as_type().ok_or(MALFORMED)?.bits();
        let distinct = size[0] * size[1] * bits / (32 * register_bits);
        let registers = if element == Modifier::F16 && pattern != Pattern::Accumulator {
            HALF_OPERAND_REGISTERS
        } else {
            distinct
        };
        Ok(Self {
            map: FragmentMap::of_warp(name, size, distinct, pattern),
            bits,
            registers: registers as usize,
        })
    }

    /// The bits of each element, row by row.
    pub fn gather(&self, registers: &[&LaneValues]) -> Vec<u64> {
        let element = |(row, column)| {
            let holder = self.map.holder(row, column);
            registers[holder.register as usize][holder.thread as usize] >> (holder.part * self.bits)
                & low_bits(self.bits)
        };
        self.places().map(element).collect()
    }

    /// Fills the registers, from the bits of the element at each row and column.
    pub fn scatter(&self, registers: &mut [LaneValues], element: impl Fn(usize, usize) -> u64) {
        registers.fill([0; 32]);
        for (row, column) in self.places() {
            let holder = self.map.holder(row, column);
            let bits =
                (element(row as usize, column as usize) & low_bits(self.bits)) << (holder.part * self.bits);
            for register in
                registers.iter_mut().skip(holder.register as usize).step_by(self.map.registers as usize)
            {
                register[holder.thread as usize] |= bits;
            }
        }
    }

    fn places(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..self.map.rows).flat_map(|row| (0..self.map.columns).map(move |column| (row, column)))
    }
}

/// The type of the elements of `a`, `b`, `c` or `d`. The first form of `wmma.mma` names none for A and B.
pub(super) fn element_type(resolved: &Resolved<'_>, matrix: MatrixName) -> Modifier {
    let slot = match matrix {
        MatrixName::A => SlotName::Atype,
        MatrixName::B => SlotName::Btype,
        MatrixName::C => SlotName::Ctype,
        MatrixName::D => SlotName::Dtype,
    };
    resolved.modifier_in(slot).unwrap_or(Modifier::F16)
}

fn operand_name(matrix: MatrixName) -> OperandName {
    match matrix {
        MatrixName::A => OperandName::A,
        MatrixName::B => OperandName::B,
        MatrixName::C => OperandName::C,
        MatrixName::D => OperandName::D,
    }
}
