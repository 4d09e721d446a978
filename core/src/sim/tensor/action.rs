//! The lowered instructions of `wgmma` and `tcgen05`.

use alloc::{string::String, sync::Arc};

use super::{CopyForm, ProductForm, Transfer, WarpgroupForm};
use crate::sim::{alu::Combiner, program::Pointer};

/// The names of an operand's registers, for its picture.
pub(in crate::sim) type RegisterNames = Arc<[String]>;

/// `blocks` is 1, or 2 for a pair.
#[derive(Debug)]
pub(in crate::sim) enum TensorAction {
    /// The inputs are B, whether to add to D, the metadata, A and D.
    WarpgroupProduct {
        form: Arc<WarpgroupForm>,
        a: RegisterNames,
        d: RegisterNames,
    },
    /// `setmaxnreg`. `at_start` is the kernel's `.maxnreg`.
    SetRegisters {
        count: u32,
        is_increase: bool,
        at_start: Option<u32>,
    },
    /// The inputs are where the address goes, and the number of columns.
    Allocate {
        to: Pointer,
        blocks: u32,
        is_exclusive: bool,
    },
    /// The inputs are the address and the number of columns.
    Free {
        is_exclusive: bool,
    },
    Relinquish,
    /// The inputs are the address, and the distance to that of the warp's second half. A reduction is the last output.
    Load {
        transfer: Transfer,
        registers: RegisterNames,
        reduction: Option<Combiner>,
    },
    /// The inputs are those of a load, and then the values.
    Store {
        transfer: Transfer,
        registers: RegisterNames,
    },
    /// The inputs are the address and the descriptor.
    Copy {
        form: CopyForm,
        blocks: u32,
    },
    Shift {
        blocks: u32,
    },
    /// The inputs are in the order of the fields of [`ProductOperands`](super::ProductOperands).
    Product {
        form: ProductForm,
        collector: Collector,
    },
    /// The inputs are the mbarrier, and with multicast the mask of blocks, which has this many bits.
    Commit {
        mbarrier: Pointer,
        mask_bits: Option<u32>,
    },
}

/// What a product does with one of the buffers in which a tensor core keeps a factor.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct Collector {
    /// 0 is for A, and the next four are for the B of `.ws`.
    pub buffer: usize,
    pub is_used: bool,
    pub is_kept: bool,
}

impl Collector {
    pub const BUFFERS: usize = 5;
}
