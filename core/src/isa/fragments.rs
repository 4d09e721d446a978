//! Which lane and register hold each element of a matrix operand.

use alloc::vec::Vec;

use super::{Modifier, Opcode, OperandName, Resolved, SlotName, operand::Shape, typed::MatrixShape};
use crate::syntax::ast::Operand;

const WARP: u32 = super::WARP_SIZE as u32;

/// How the threads of a warp, or of a warpgroup, share one matrix operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FragmentMap {
    /// The operand's name in the form.
    pub operand: &'static str,
    /// The same name as an enum.
    pub operand_id: OperandName,
    /// The matrix's height. The matrices of one `ldmatrix` or `stmatrix` are stacked.
    pub rows: u32,
    /// The matrix's width.
    pub columns: u32,
    /// 32 for a warp, or 128 for a warpgroup.
    pub threads: u32,
    /// How many registers each thread gives.
    pub registers: u32,
    pattern: Pattern,
}

/// How a matrix is spread over lanes and registers.
///
/// In each, four neighbouring lanes share a row, or a column, of a tile that is eight tall, or wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pattern {
    /// Registers go down eight rows at a time, and then move right.
    Left,
    /// Each register is a tile of its own, below the last.
    Rows,
    /// The same, with each tile transposed. After the last row they move right.
    Columns,
    /// Pairs of elements go down a warp's rows eight at a time, and then move right.
    Accumulator,
}

/// The place of one matrix element in the registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Holder {
    /// The lane, or for a warpgroup the thread's number in it.
    pub thread: u32,
    /// The register's index in the operand's braces.
    pub register: u32,
    /// The element's index in the register, from the low bits.
    pub part: u32,
}

impl FragmentMap {
    /// A matrix that one warp holds.
    #[cfg(feature = "sim")]
    pub(crate) fn of_warp(
        operand_id: OperandName,
        [rows, columns]: [u32; 2],
        registers: u32,
        pattern: Pattern,
    ) -> Self {
        Self { operand: operand_id.name(), operand_id, rows, columns, threads: WARP, registers, pattern }
    }

    /// How many elements are packed in one register.
    pub fn parts(self) -> u32 {
        self.rows * self.columns / (self.threads * self.registers)
    }

    /// Who holds the element at a row and column, both from 0.
    pub fn holder(self, row: u32, column: u32) -> Holder {
        let (parts, warp_rows) = (self.parts(), self.rows / (self.threads / WARP));
        let (group, along, register) = match self.pattern {
            Pattern::Left => (row % 8, column, row / 8 + warp_rows / 8 * (column / (4 * parts))),
            Pattern::Rows => (row % 8, column, row / 8),
            Pattern::Columns => (column % 8, row, (row + warp_rows * (column / 8)) / (4 * parts)),
            Pattern::Accumulator => {
                let element = warp_rows / 4 * (column / 8) + 2 * (row % warp_rows / 8) + column % 2;
                let thread = WARP * (row / warp_rows) + 4 * (row % 8) + column % 8 / 2;
                return Holder { thread, register: element / parts, part: element % parts };
            }
        };
        Holder { thread: 4 * group + along / parts % 4, register, part: along % parts }
    }
}

impl Resolved<'_> {
    /// The maps of the operands of `mma`, of `ldmatrix` and `stmatrix` with 8 rows, and of `wgmma`'s accumulator.
    ///
    /// A sparse A has none, since its metadata decides where its elements are. Nor has the `.m8n8k4`
    /// shape on `.f16`, which is four products at once.
    pub fn fragment_maps(&self) -> Vec<FragmentMap> {
        let [m, n, k] = self.matrix_shape();
        let map = |name, rows, columns, threads, pattern| {
            let operand = self.operands().find(|operand| {
                operand.slot.id == name
                    && matches!(operand.operand, Operand::Vector(_) | Operand::Reference(_))
            })?;
            let registers =
                operand.slot.variant(self.facts()).shapes.iter().find_map(|shape| match shape {
                    Shape::Vector { length, .. } => u32::try_from(length.value(self.facts())).ok(),
                    _ => None,
                })?;
            let rows = if rows == 0 { m * registers } else { rows };
            Some(FragmentMap {
                operand: operand.slot.name(),
                operand_id: name,
                rows,
                columns,
                threads,
                registers,
                pattern,
            })
        };
        let maps = match self.opcode() {
            Opcode::Mma | Opcode::MmaSp
                if m == 16 || self.modifier_in(SlotName::Atype) != Some(Modifier::F16) =>
            {
                [
                    map(OperandName::A, m, k, WARP, Pattern::Left).filter(|_| self.opcode() == Opcode::Mma),
                    map(OperandName::B, k, n, WARP, Pattern::Columns),
                    map(OperandName::C, m, n, WARP, Pattern::Accumulator),
                    map(OperandName::D, m, n, WARP, Pattern::Accumulator),
                ]
            }
            Opcode::Ldmatrix | Opcode::Stmatrix if m == 8 => {
                let pattern = if self.has(Modifier::Trans) { Pattern::Columns } else { Pattern::Rows };
                [map(OperandName::D, 0, n, WARP, pattern), None, None, None]
            }
            Opcode::WgmmaMmaAsync | Opcode::WgmmaMmaAsyncSp => {
                [map(OperandName::D, m, n, 4 * WARP, Pattern::Accumulator), None, None, None]
            }
            _ => [None; 4],
        };
        maps.into_iter().flatten().collect()
    }

    /// The numbers in a shape such as `.m16n8k8`, with 0 for any that it lacks.
    pub(crate) fn matrix_shape(&self) -> [u32; 3] {
        self.modifier_as(SlotName::Shape).map_or([0; 3], |MatrixShape { m, n, k }| [m, n, k.unwrap_or(0)])
    }
}
