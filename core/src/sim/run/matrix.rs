//! The matrix instructions, which the whole warp runs at once.

use alloc::{format, vec, vec::Vec};

use super::{
    locate::{AccessRequest, LocatedAccess},
    step::Step,
    taint::Taint,
};
use crate::sim::{
    EventKind, FaultKind, Space,
    effort::PRODUCTS_PER_EFFORT,
    fault::RunResult,
    lanes::{LaneValues, lanes_where, low_bits},
    matrix::{Tile, transpose},
    program::{Matrix, Pointer, ValueSource},
};

impl Step<'_> {
    pub fn matrix(
        &mut self,
        matrix: &Matrix,
        inputs: &[LaneValues],
        outputs: &mut [LaneValues],
    ) -> RunResult {
        if !self.converge() {
            return Ok(());
        }
        if self.lanes != u32::MAX {
            let description = format!(
                "runs a matrix instruction with {} lanes in its warp, not all 32",
                self.lanes.count_ones()
            );
            let help =
                "Each lane holds a part of the matrix. Launch whole warps, and let no thread end early.";
            return Err(self.fault(FaultKind::Undefined, self.lanes, &description).with_help(help));
        }
        let inputs = &inputs[..self.op.inputs.len()];
        let outputs = &mut outputs[..self.op.outputs.len()];
        let mut taint = self.taint_of_any_register(&self.op.inputs);
        self.context.spend(match matrix {
            Matrix::Multiply(product) => product.weight() / PRODUCTS_PER_EFFORT,
            _ => 16 * (inputs.len() + outputs.len()),
        });
        self.context.emit(EventKind::Converged);
        match matrix {
            Matrix::Transpose => outputs[0] = transpose(&inputs[0]),
            Matrix::Multiply(product) => product
                .apply(inputs, outputs)
                .map_err(|mistake| self.fault(FaultKind::Undefined, self.lanes, &mistake))?,
            Matrix::Load(tile, pointer) => {
                let (mut image, width) = (vec![0; tile.image_bytes()], tile.piece_bytes());
                for (located, part) in
                    self.pieces(tile, *pointer, inputs, false)?.iter().zip(image.chunks_mut(32 * width))
                {
                    let own = self
                        .read(located, |lane, bytes| part[lane * width..][..width].copy_from_slice(bytes));
                    taint = if own.lanes == located.request.lanes {
                        Taint { lanes: u32::MAX, ..own }
                    } else {
                        taint
                    };
                }
                tile.load(&image, outputs);
            }
            Matrix::Store(tile, pointer) => {
                let (image, width) = (tile.store(&inputs[2..]), tile.piece_bytes());
                for (located, part) in
                    self.pieces(tile, *pointer, inputs, true)?.iter().zip(image.chunks(32 * width))
                {
                    self.write(located, taint, |lane, bytes| {
                        bytes.copy_from_slice(&part[lane * width..][..width])
                    });
                }
                // That is known only of the last piece.
                self.context.activity.repeats = false;
            }
        }
        self.context.emit(EventKind::Converged);
        self.commit(outputs, taint);
        Ok(())
    }

    /// The taint of the first register that is tainted in every lane. A partly tainted one may be padding at a
    /// matrix's edge.
    fn taint_of_any_register(&self, sources: &[ValueSource]) -> Taint {
        sources
            .iter()
            .map(|source| self.taint(source))
            .find(|taint| taint.lanes == u32::MAX)
            .unwrap_or(Taint::NONE)
    }

    /// Locates the accesses of a tile. In each one, a lane moves one piece.
    fn pieces(
        &mut self,
        tile: &Tile,
        pointer: Pointer,
        inputs: &[LaneValues],
        is_write: bool,
    ) -> RunResult<Vec<LocatedAccess>> {
        let (bases, stride) = (inputs[0].map(|base| pointer.address(base)), inputs[1][0] as u32);
        let (count, is_strided) = (tile.pieces(), tile.line_length().is_some());
        let odd = if is_strided {
            lanes_where(|lane| (bases[lane], inputs[1][lane] as u32) != (bases[0], stride))
        } else {
            0
        };
        if odd != 0 {
            return Err(self.fault(
                FaultKind::Undefined,
                odd,
                "does not give the same address and stride as lane 0",
            ));
        }
        let addressing_lanes = if is_strided { u32::MAX } else { low_bits(count as u32) as u32 };
        self.report_taint(self.taint(&self.op.inputs[0]).within(addressing_lanes), "is used as an address");
        if tile.needs_every_address {
            self.check_unused_addresses(pointer, &bases, !addressing_lanes)?;
        }
        let access = |first: usize| {
            let lanes = (count - first).min(32);
            let request =
                AccessRequest::new(pointer, low_bits(lanes as u32) as u32, tile.piece_bytes(), is_write);
            self.locate(
                request,
                &core::array::from_fn(|lane| tile.address(first + lane.min(lanes - 1), &bases, stride)),
            )
        };
        (0..count).step_by(32).map(access).collect()
    }

    /// Nothing is read there, so a gap between two variables will do.
    fn check_unused_addresses(&mut self, pointer: Pointer, addresses: &LaneValues, lanes: u32) -> RunResult {
        let is_outside = |lane: usize| {
            let (space, window) = self.program.windows.resolve(pointer.space, addresses[lane]);
            space != Space::Shared || addresses[lane] - window >= self.program.shared.end
        };
        match lanes & lanes_where(is_outside) {
            0 => Ok(()),
            outside => self.locate(AccessRequest::new(pointer, outside, 16, false), addresses).map(drop).map_err(|fault| {
                fault.with_help("On `sm_75` every lane of an `ldmatrix` needs a valid address, even one that names no row. Give the upper lanes the addresses of the lower ones.")
            }),
        }
    }
}
