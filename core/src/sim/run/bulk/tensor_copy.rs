//! `cp.async.bulk.tensor` and `cp.reduce.async.bulk.tensor`.

use alloc::{boxed::Box, format, sync::Arc, vec, vec::Vec};

use super::deliver;
use crate::sim::{
    ByteRange, Fault, FaultKind, OperationDetail, Space,
    address::shared_rank,
    bulk::{Reducer, TensorInstruction},
    fault::RunResult,
    run::{context::Context, queue::Work, step::Step},
    swizzle::PIECE_BYTES,
    tensor_map::{BadBox, BoxRequest, Run, TensorBox},
};

const TILE_ALIGNMENT: u64 = 128;

/// The rows whose bounds can be checked in the time of one step.
const ROWS_PER_EFFORT: u64 = 4;

#[derive(Debug)]
struct BoxCopy {
    tensor_box: TensorBox,
    /// The name of the buffer that holds the tensor.
    buffer: Option<Arc<str>>,
    /// One, unless it is a multicast.
    tiles: Vec<ByteRange>,
    reducer: Option<Reducer>,
}

fn global_range(run: &Run) -> ByteRange {
    ByteRange { space: Space::Global, address: run.address, len: run.bytes.len() as u64 }
}

impl Work for BoxCopy {
    fn complete(&self, context: &mut Context<'_>) -> RunResult {
        let tensor_box = &self.tensor_box;
        if tensor_box.request.is_store {
            let packed = tensor_box.collect(self.tiles[0].address as u32, context.read_range(self.tiles[0])?);
            for run in tensor_box.runs() {
                deliver(context, global_range(&run), &packed[run.bytes], self.reducer.as_ref())?;
            }
        } else {
            let mut packed = tensor_box.filled();
            for run in tensor_box.runs() {
                tensor_box.load(context.read_range(global_range(&run))?, &mut packed[run.bytes]);
            }
            for &tile in &self.tiles {
                tensor_box.spread(&packed, tile.address as u32, context.write_range(tile)?);
            }
        }
        Ok(())
    }

    fn detail(&self, _: u32) -> OperationDetail {
        let Some(first) = self.tiles.first() else { return OperationDetail::Write(0) };
        let ranks = self.tiles.iter().map(|tile| 1 << shared_rank(tile.address)).sum();
        let buffer = self.buffer.as_deref().map(Into::into);
        OperationDetail::TensorCopy(Box::new(self.tensor_box.view(buffer, first.address as u32, ranks)))
    }
}

impl Step<'_> {
    pub(super) fn start_tensor_copy(&mut self, copy: &TensorInstruction, operands: [u64; 13]) -> RunResult {
        let [mbarrier, blocks, tile, map, address, coordinates @ .., w, h, d] = operands;
        let mut descriptor = self.read_map(copy.map, map)?;
        if copy.overrides_address {
            let checked = descriptor.layout.check(descriptor.element_type, address);
            checked.map_err(|why| self.bad_box(BadBox::Misaligned(why)))?;
            descriptor.address = address;
        }
        let request = BoxRequest {
            walk: copy.walk,
            rank: copy.rank,
            is_store: copy.delivery.is_none(),
            coordinates: coordinates.map(|at| at as i32),
            offsets: [w, h, d].map(|offset| offset as u16),
        };
        let tensor_box = TensorBox::new(descriptor, request).map_err(|bad| self.bad_box(bad))?;
        let reducer = copy.reducers.as_ref().map(|reducers| {
            let element_type = tensor_box.map.element_type;
            let found =
                reducers.iter().find(|(of, _)| *of == element_type).map(|(_, reducer)| reducer.clone());
            found.ok_or_else(|| {
                self.bad_box(BadBox::Undefined(format!(
                    "this reduction is not defined for the type `{element_type}`"
                )))
            })
        });
        let reducer = reducer.transpose()?;

        // The tile comes first, since fitting in shared memory bounds the number of rows.
        let tile = self.context.range(
            copy.tile,
            tile,
            tensor_box.shared_bytes(),
            TILE_ALIGNMENT,
            !request.is_store,
        )?;
        self.check_runs(&tensor_box)?;
        let route =
            copy.delivery.map(|delivery| self.route(delivery, [mbarrier, blocks], tile)).transpose()?;
        let (tiles, mbarriers) = route.map_or((vec![tile], None), |it| (it.targets, Some(it.mbarriers)));
        if request.is_store {
            self.warn_if_unwritten(stored_pieces(&tensor_box, tile.address as u32));
        } else {
            self.mark_pending(&tiles);
        }
        let global = self.context.layout(Space::Global);
        let buffer = global.find(tensor_box.map.address, 1).map(|index| global.extents[index].name.clone());
        let bytes = tensor_box.packed_bytes();
        self.issue_copy(mbarriers.as_deref(), bytes, BoxCopy { tensor_box, buffer, tiles, reducer })
    }

    fn check_runs(&mut self, tensor_box: &TensorBox) -> RunResult {
        self.context.spend((tensor_box.row_count() / ROWS_PER_EFFORT) as usize);
        let help = "These bytes are inside the tensor as its map describes it. Check the map's address, `dims` and `strides` against its buffer.";
        let check = |run| self.context.extent(global_range(&run), tensor_box.request.is_store).map(drop);
        tensor_box.runs().try_for_each(check).map_err(|fault| fault.with_help(help))
    }

    #[cold]
    fn bad_box(&self, bad: BadBox) -> Box<Fault> {
        let (kind, why) = match bad {
            BadBox::Undefined(why) => (FaultKind::Undefined, why),
            BadBox::Misaligned(why) => (FaultKind::Misaligned, why),
            BadBox::Unsupported(what) => return self.unsupported_copy(what),
        };
        self.context.fault(kind, &format!("cannot start its tensor copy: {why}"))
    }
}

/// The shared address of each piece of a tile that a store takes to the tensor, and how many of its bytes.
fn stored_pieces(tensor_box: &TensorBox, tile: u32) -> impl Iterator<Item = (u64, usize)> {
    let (row_bytes, bits) = (tensor_box.shared_row_bytes(), tensor_box.map.element_type.shared_bits());
    (0..).zip(tensor_box.rows()).flat_map(move |(index, row)| {
        // A store starts inside the tensor.
        let end = tensor_box.inside(&row).end * bits / 8;
        (0..end).step_by(PIECE_BYTES as usize).map(move |start| {
            let address = tensor_box.map.layout.swizzle.apply(tile + index * row_bytes + start);
            (address.into(), (end - start).min(PIECE_BYTES) as usize)
        })
    })
}
