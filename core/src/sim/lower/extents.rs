//! How far a tensor instruction reaches, for an analysis that has its descriptors and no run.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use super::{
    tcgen05::{copy_form, product_form, transfer},
    wgmma::{immediate, warpgroup_form},
};
use crate::{
    hardware::WARPGROUP_WARPS,
    isa::{Opcode, OperandName, Resolved},
    sim::{
        MatrixRole,
        swizzle::PIECE_BYTES,
        tensor::{CellCopy, ProductOperands, SharedMatrix, TensorAddress, TensorProduct},
    },
};

pub(crate) struct TensorExtents {
    /// The shared addresses of A, and of B or the source of a copy.
    pub shared: [Option<Range<u64>>; 2],
    /// The columns of tensor memory that each operand takes.
    pub columns: Vec<(MatrixRole, u32)>,
}

/// The descriptors are those of A, of B or the source, and of the instruction. `None` if one is needed and is not valid.
pub(crate) fn tensor_extents(
    resolved: &Resolved<'_>,
    [a, b, instruction]: [Option<u64>; 3],
) -> Option<TensorExtents> {
    let origin = TensorAddress::decode(0);
    Some(match resolved.opcode() {
        Opcode::WgmmaMmaAsync | Opcode::WgmmaMmaAsyncSp => {
            let form = warpgroup_form(resolved).ok()?;
            let rows = a.and_then(|a| {
                (0..WARPGROUP_WARPS).map(|warp| form.shared_a(a, warp).ok()).collect::<Option<Vec<_>>>()
            });
            let columns = b.and_then(|b| form.shared_b(b).ok());
            TensorExtents { shared: [hull(rows.iter().flatten()), hull(&columns)], columns: vec![] }
        }
        Opcode::Tcgen05Cp => {
            let copy = CellCopy::new(copy_form(resolved).ok()?, origin, b?).ok()?;
            TensorExtents {
                shared: [None, hull([&copy.from])],
                columns: vec![(MatrixRole::Destination, copy.cells().columns.end)],
            }
        }
        opcode @ (Opcode::Tcgen05Ld | Opcode::Tcgen05LdRed | Opcode::Tcgen05St) => {
            let second_half = immediate(resolved, OperandName::ImmHalfSplitoff).ok()?.unwrap_or(0);
            let role = if opcode == Opcode::Tcgen05St { MatrixRole::Destination } else { MatrixRole::Source };
            TensorExtents {
                shared: [None, None],
                columns: vec![(
                    role,
                    transfer(resolved).ok()?.cells(origin).columns.end.checked_add(second_half)?,
                )],
            }
        }
        _ => {
            let form = product_form(resolved, None).ok()?;
            let a = if form.is_a_in_tensor_memory { 0 } else { a? };
            let operands =
                ProductOperands { a, b: b?, instruction: instruction? as u32, ..ProductOperands::default() };
            let product = TensorProduct::new(&form, &operands).ok()?;
            let columns =
                product.cells().into_iter().map(|(role, cells)| (role, cells.columns.len() as u32)).collect();
            TensorExtents { shared: [hull(product.shared_a()), hull([&product.b])], columns }
        }
    })
}

fn hull<'a>(matrices: impl IntoIterator<Item = &'a SharedMatrix>) -> Option<Range<u64>> {
    let pieces = matrices
        .into_iter()
        .flat_map(|it| &it.pieces)
        .map(|&it| u64::from(it)..u64::from(it) + u64::from(PIECE_BYTES));
    pieces.reduce(|all, next| all.start.min(next.start)..all.end.max(next.end))
}
