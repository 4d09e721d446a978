//! Which lane and register hold each element of a matrix operand.

use alloc::vec::Vec;

use super::{Opcode, Resolved, operand::Shape};
use crate::syntax::ast::Operand;

const WARP: u32 = 32;

/// How the threads of a warp, or of a warpgroup, share one matrix operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FragmentMap {
    /// The operand's name in the form.
    pub operand: &'static str,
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

/// In each, four neighbouring lanes share a row, or a column, of a tile that is eight tall, or wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pattern {
    /// Registers alternate between the upper and lower eight rows, and then move right.
    Left,
    /// Each register is a tile of its own, below the last.
    Rows,
    /// The same, with each tile transposed.
    Columns,
    /// Pairs of elements alternate between the upper and lower eight rows of a warp's sixteen.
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
    /// How many elements are packed in one register.
    pub fn parts(self) -> u32 {
        self.rows * self.columns / (self.threads * self.registers)
    }

    /// Who holds the element at a row and column, both from 0.
    pub fn holder(self, row: u32, column: u32) -> Holder {
        let parts = self.parts();
        let (group, along, register) = match self.pattern {
            Pattern::Left => (row % 8, column, row / 8 + 2 * (column / (4 * parts))),
            Pattern::Rows => (row % 8, column, row / 8),
            Pattern::Columns => (column, row, row / (4 * parts)),
            Pattern::Accumulator => {
                let element = 4 * (column / 8) + 2 * (row / 8 % 2) + column % 2;
                let thread = WARP * (row / 16) + 4 * (row % 8) + column % 8 / 2;
                return Holder { thread, register: element / parts, part: element % parts };
            }
        };
        Holder { thread: 4 * group + along / parts % 4, register, part: along % parts }
    }
}

impl Resolved<'_> {
    /// The maps of the operands of an m16n8 `mma`, of `ldmatrix` and `stmatrix` with 8 rows, and of `wgmma`'s accumulator.
    ///
    /// A sparse A has none, since its metadata decides where its elements are.
    pub fn fragment_maps(&self) -> Vec<FragmentMap> {
        let mut sizes = self
            .modifier("shape")
            .unwrap_or_default()
            .split(['m', 'n', 'k'])
            .filter_map(|size| size.parse::<u32>().ok());
        let [m, n, k] = [sizes.next(), sizes.next(), sizes.next()].map(|size| size.unwrap_or(0));
        let map = |name, rows, columns, threads, pattern| {
            let operand = self.operands().find(|operand| {
                operand.slot.name() == name
                    && matches!(operand.operand, Operand::Vector(_) | Operand::Reference(_))
            })?;
            let registers =
                operand.slot.variant(self.facts()).shapes.iter().find_map(|shape| match shape {
                    Shape::Vector { length, .. } => u32::try_from(length.value(self.facts())).ok(),
                    _ => None,
                })?;
            let rows = if rows == 0 { m * registers } else { rows };
            Some(FragmentMap { operand: operand.slot.name(), rows, columns, threads, registers, pattern })
        };
        let maps = match self.opcode() {
            Opcode::Mma | Opcode::MmaSp if (m, n) == (16, 8) => [
                map("a", m, k, WARP, Pattern::Left).filter(|_| self.opcode() == Opcode::Mma),
                map("b", k, n, WARP, Pattern::Columns),
                map("c", m, n, WARP, Pattern::Accumulator),
                map("d", m, n, WARP, Pattern::Accumulator),
            ],
            Opcode::Ldmatrix | Opcode::Stmatrix if m == 8 => {
                let pattern = if self.modifier("trans").is_some() { Pattern::Columns } else { Pattern::Rows };
                [map("d", 0, n, WARP, pattern), None, None, None]
            }
            Opcode::WgmmaMmaAsync | Opcode::WgmmaMmaAsyncSp => {
                [map("d", m, n, 4 * WARP, Pattern::Accumulator), None, None, None]
            }
            _ => [None; 4],
        };
        maps.into_iter().flatten().collect()
    }
}
