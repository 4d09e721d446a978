//! The layouts of `wgmma` and `tcgen05`: matrices in shared memory, and tensor memory.
//!
//! These are pure functions of descriptors and bytes. The machine queues the operations and reaches shared memory.

mod action;
mod copy;
mod data_path;
mod instruction_descriptor;
mod memory;
mod product;
mod product_operands;
mod shared_matrix;
mod sparse;
mod transfer;
mod view;
mod warpgroup;

use alloc::{format, string::String};

pub(super) use self::{
    action::{Collector, RegisterNames, TensorAction},
    copy::{CellCopy, CopyForm},
    instruction_descriptor::ProductKind,
    memory::{
        ALLOCATION_UNIT, Allocation, COLUMNS, CellState, LANES, SHIFTED_COLUMNS, TensorAddress, TensorMemory,
        WARP_LANES,
    },
    product::TensorProduct,
    product_operands::{ProductForm, ProductOperands},
    shared_matrix::{Lines, Missing, Piece, SharedMatrix},
    transfer::Transfer,
    warpgroup::{WarpOperands, WarpgroupForm},
};
pub use self::{
    memory::TensorCells,
    view::{AccumulatorShare, MatrixPart, MatrixPlace, MatrixRole, ProductView, TensorMemoryView},
};
use super::FaultKind;

/// Why the operands of an instruction stop the run.
#[derive(Debug)]
pub(super) struct Misuse {
    pub kind: FaultKind,
    /// What the thread does, as the end of a sentence.
    pub description: String,
    pub help: Option<&'static str>,
}

impl Misuse {
    pub fn undefined(description: String, help: &'static str) -> Self {
        Self { kind: FaultKind::Undefined, description, help: Some(help) }
    }

    pub fn unsupported(feature: &str) -> Self {
        let description = format!("asks for {feature}, which the interpreter cannot run");
        Self { kind: FaultKind::Unsupported, description, help: None }
    }
}
