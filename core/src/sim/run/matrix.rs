//! The matrix instructions, which the whole warp runs at once.

use alloc::{format, vec, vec::Vec};

use super::{
    lack::Lack,
    locate::{Located, Request},
    step::Step,
};
use crate::sim::{
    FaultKind,
    fault::Outcome,
    lanes::{Lanes, lanes_where, low_bits},
    matrix::{Tile, transpose},
    program::{Matrix, Pointer, Source},
};

impl Step<'_> {
    pub fn matrix(&mut self, matrix: &Matrix, inputs: &[Lanes], outputs: &mut [Lanes]) -> Outcome {
        if !self.converge() {
            return Ok(());
        }
        if self.lanes != u32::MAX {
            let deed = format!(
                "runs a matrix instruction with {} lanes in its warp, not all 32",
                self.lanes.count_ones()
            );
            let help =
                "Each lane holds a part of the matrix. Launch whole warps, and let no thread end early.";
            return Err(self.fault(FaultKind::Undefined, self.lanes, &deed).with_help(help));
        }
        let rows: Vec<_> = inputs[..self.op.inputs.len()].iter().collect();
        let outputs = &mut outputs[..self.op.outputs.len()];
        let mut lack = self.lack_of_any_register(&self.op.inputs);
        self.order_lanes();
        match matrix {
            Matrix::Transpose => transpose(&rows, outputs),
            Matrix::Multiply(product) => product.apply(&rows, outputs),
            Matrix::Load(tile, pointer) => {
                let (mut image, width) = (vec![0; tile.image_bytes()], tile.piece_bytes());
                for (located, part) in
                    self.pieces(tile, *pointer, inputs, false)?.iter().zip(image.chunks_mut(32 * width))
                {
                    let own = self.read(located, false, |lane, bytes| {
                        part[lane * width..][..width].copy_from_slice(bytes)
                    });
                    lack = if own.lanes == located.request.lanes {
                        Lack { lanes: u32::MAX, ..own }
                    } else {
                        lack
                    };
                }
                tile.load(&image, outputs);
            }
            Matrix::Store(tile, pointer) => {
                let (image, width) = (tile.store(&rows[2..]), tile.piece_bytes());
                for (located, part) in
                    self.pieces(tile, *pointer, inputs, true)?.iter().zip(image.chunks(32 * width))
                {
                    self.write(located, false, lack, |lane, bytes| {
                        bytes.copy_from_slice(&part[lane * width..][..width])
                    });
                }
            }
        }
        self.order_lanes();
        self.commit(outputs, lack);
        Ok(())
    }

    /// A register that only some lanes lack may be the padding of a tile at a matrix's edge.
    fn lack_of_any_register(&self, sources: &[Source]) -> Lack {
        sources
            .iter()
            .map(|source| self.lack(source))
            .find(|lack| lack.lanes == u32::MAX)
            .unwrap_or(Lack::NONE)
    }

    /// The lanes act as one here, so they race neither with their own earlier accesses nor with their later ones.
    fn order_lanes(&mut self) {
        if let Some(races) = &mut self.shared.races {
            races.sync_lanes(self.id.warp as usize, u32::MAX);
        }
    }

    /// Finds and counts the accesses of a tile. Each lane moves one piece in each.
    fn pieces(
        &mut self,
        tile: &Tile,
        pointer: Pointer,
        inputs: &[Lanes],
        is_write: bool,
    ) -> Outcome<Vec<Located>> {
        let (bases, strides) = (
            inputs[0].map(|base| base.wrapping_add(pointer.offset) & pointer.mask),
            inputs[1].map(|stride| stride as u32),
        );
        let odd = lanes_where(|lane| (bases[lane], strides[lane]) != (bases[0], strides[0]));
        if tile.is_strided() && odd != 0 {
            return Err(self.fault(
                FaultKind::Undefined,
                odd,
                "does not give the same address and stride as lane 0",
            ));
        }
        let (addresses, width) = (tile.addresses(&bases, strides[0]), tile.piece_bytes());
        let givers = if tile.is_strided() { u32::MAX } else { low_bits(addresses.len() as u32) as u32 };
        self.report_lack(self.lack(&self.op.inputs[0]).within(givers), "is used as an address");
        let access = |addresses: &[u64]| {
            let lanes = low_bits(addresses.len() as u32) as u32;
            let request = Request { space: pointer.space, lanes, width, alignment: width, is_write };
            let located =
                self.locate(request, core::array::from_fn(|lane| addresses[lane % addresses.len()]))?;
            self.count(&located);
            Ok(located)
        };
        addresses.chunks(32).map(access).collect()
    }
}
