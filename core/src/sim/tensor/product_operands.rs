//! From the operands of `tcgen05.mma` to a product that is ready to run.

use alloc::{format, vec, vec::Vec};

use super::{
    MatrixRole, Misuse,
    data_path::DataPath,
    instruction_descriptor::{InstructionDescriptor, ProductKind, ZeroColumns},
    memory::{TensorAddress, TensorCells, WARP_LANES},
    product::{ScaleFactors, Source, TensorProduct},
    shared_matrix::{MatrixRequest, SharedMatrix},
};
use crate::{
    isa::layout::Decoder,
    sim::matrix::{TensorCore, Unit},
};

/// CuTe leaves the byte of a scale factor in the two highest bits of its address, and a GPU ignores them.
const SCALE_ADDRESS_MASK: u32 = u32::MAX >> 2;

/// What is known of a `tcgen05.mma` before it runs.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct ProductForm {
    pub kind: ProductKind,
    pub is_a_in_tensor_memory: bool,
    pub shifts_a: bool,
    pub instruction: Decoder,
    pub matrix: Decoder,
    pub zero_columns: Option<Decoder>,
}

/// One thread's operands. Those that the instruction lacks are 0.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::sim) struct ProductOperands {
    pub d: u32,
    pub a: u64,
    pub b: u64,
    pub metadata: u32,
    pub instruction: u32,
    pub scales: [u32; 2],
    pub accumulates: bool,
    /// The old D is divided by 2 to this power.
    pub addend_shift: u8,
    pub zero_columns: u64,
    /// For each quarter of each block, the lanes to leave alone.
    pub disabled_lanes: [u32; 8],
}

impl TensorProduct {
    pub fn new(form: &ProductForm, operands: &ProductOperands) -> Result<Self, Misuse> {
        let kind = form.kind;
        let descriptor = InstructionDescriptor::decode(&form.instruction, operands.instruction, kind)?;
        let InstructionDescriptor { m, n, k, types: [a_type, b_type, d_type], .. } = descriptor;
        let fills_lanes = kind.is_weight_stationary || kind.blocks == 2 && !kind.is_sparse;
        let path = DataPath::new(m / kind.blocks, n, fills_lanes);
        let zero_columns =
            form.zero_columns.map(|decoder| ZeroColumns::decode(&decoder, operands.zero_columns, m));
        let zero_columns = zero_columns.transpose()?.unwrap_or_default();
        let stored = k >> u32::from(kind.is_sparse);
        let shared = |which: usize, name, bits, lines, length| {
            let (packing, is_transposed) = (descriptor.packings[which], descriptor.is_transposed[which]);
            SharedMatrix::new(
                &form.matrix,
                bits,
                MatrixRequest { name, packing, is_transposed, lines, length },
            )
        };
        let a = if form.is_a_in_tensor_memory {
            Source::Tensor {
                start: TensorAddress::decode(operands.a as u32),
                width: stored * kind.room() / 32,
            }
        } else {
            Source::Shared(shared(0, "A", operands.a, 0..m / kind.blocks, stored)?)
        };
        let scales = kind.scale_block.map(|block| {
            // The next four factors of a line come after the first four of a whole number of 128 lines.
            let strides = [4, n.next_multiple_of(128) / path.parts / WARP_LANES];
            [0, 1].map(|which| ScaleFactors {
                start: TensorAddress::decode(operands.scales[which] & SCALE_ADDRESS_MASK),
                first_byte: descriptor.scale_bytes[which],
                count: stored / block,
                stride: strides[which],
            })
        });
        let mut core = TensorCore::new(None, Unit::Tcgen05, [a_type, b_type, d_type, d_type])
            .map_err(Misuse::unsupported)?;
        (core.saturates, core.addend_shift) = (descriptor.saturates, operands.addend_shift);
        let product = Self {
            kind,
            descriptor,
            path,
            core,
            d: TensorAddress::decode(operands.d),
            a,
            b: shared(1, "B", operands.b, zero_columns.shift..zero_columns.shift + n / kind.blocks, k)?,
            metadata: kind
                .is_sparse
                .then(|| TensorAddress::decode(operands.metadata).plus(0, descriptor.sparsity_selector)),
            scales,
            zero_columns,
            accumulates: operands.accumulates,
            disabled_lanes: operands.disabled_lanes,
            shifts_a: form.shifts_a,
        };
        product.check_lanes()?;
        product.check_a().map(|()| product)
    }

    fn check_lanes(&self) -> Result<(), Misuse> {
        let a = if let Source::Tensor { start, .. } = self.a { Some(start) } else { None };
        let lane = if self.path.can_start_at(self.d.lane) { self.d.lane } else { 0 };
        let scales = |which: usize| self.scales.map(|scales| scales[which].start);
        let starts = [
            (MatrixRole::D, Some(self.d), lane),
            (MatrixRole::A, a, lane),
            (MatrixRole::Metadata, self.metadata, lane),
            (MatrixRole::ScalesOfA, scales(0), 0),
            (MatrixRole::ScalesOfB, scales(1), 0),
        ];
        for (role, start, lane) in starts {
            if let Some(start) = start.filter(|start| start.lane != lane) {
                let help = "A matrix starts in lane 0. Only where a block's 64 rows leave half the lanes unused may D, A and the metadata all start in lane 16.";
                return Err(Misuse::undefined(format!("gives {start} of tensor memory for {role}"), help));
            }
        }
        Ok(())
    }

    fn check_a(&self) -> Result<(), Misuse> {
        let m = self.descriptor.m;
        if matches!(self.a, Source::Tensor { .. }) && self.descriptor.is_transposed[0] {
            let help = "Only a matrix in shared memory can be transposed. Clear that bit of the instruction descriptor.";
            Err(Misuse::undefined("transposes an A that is in tensor memory".into(), help))
        } else if self.shifts_a && m < 128 {
            Err(Misuse::undefined(format!("shifts an A of {m} rows"), "`.ashift` needs M = 128 or M = 256."))
        } else if self.shifts_a && self.path.height < WARP_LANES {
            Err(Misuse::unsupported("`.ashift` on a sparse A of 64 rows in each block"))
        } else {
            Ok(())
        }
    }

    /// What it uses of each block's tensor memory.
    pub fn cells(&self) -> Vec<(MatrixRole, TensorCells)> {
        let path = self.path;
        let mut cells = vec![(MatrixRole::D, path.cells(self.d, path.width))];
        if let Source::Tensor { start, width } = self.a {
            cells.push((MatrixRole::A, path.cells(start, width)));
        }
        let metadata_width = if self.kind.room() > 8 { 1 } else { 2 };
        cells.extend(self.metadata.map(|start| (MatrixRole::Metadata, path.cells(start, metadata_width))));
        if let Some([a, b]) = self.scales {
            cells.push((MatrixRole::ScalesOfA, a.cells(self.descriptor.m / self.kind.blocks)));
            cells.push((MatrixRole::ScalesOfB, b.cells(path.width)));
        }
        cells
    }
}
