//! The special registers of a machine with one multiprocessor, whose clock counts steps.

use alloc::format;

use super::linker::LowerResult;
use crate::sim::program::{Special, ValueSource};

/// The most warps on a multiprocessor, which bounds `%warpid`.
const WARP_SLOTS: u64 = 64;

pub(super) fn special_register(name: &str, axis: usize) -> LowerResult<ValueSource> {
    let constant = |value: u64| Ok(ValueSource::Constant(value));
    Ok(ValueSource::Special(match name {
        "%tid" | "%ntid" | "%ctaid" | "%nctaid" if axis > 2 => return constant(0),
        "%tid" => Special::Thread(axis),
        "%ctaid" => Special::Block(axis),
        "%ntid" => Special::BlockSize(axis),
        "%nctaid" => Special::GridSize(axis),
        "%laneid" => Special::Lane,
        "%warpid" => Special::Warp,
        "%nwarpid" => return constant(WARP_SLOTS),
        "%smid" => return constant(0),
        "%nsmid" | "%gridid" => return constant(1),
        "%lanemask_lt" => Special::LaneMask([true, false, false]),
        "%lanemask_le" => Special::LaneMask([true, true, false]),
        "%lanemask_eq" => Special::LaneMask([false, true, false]),
        "%lanemask_ge" => Special::LaneMask([false, true, true]),
        "%lanemask_gt" => Special::LaneMask([false, false, true]),
        "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo" => Special::Clock(0),
        "%clock_hi" | "%globaltimer_hi" => Special::Clock(32),
        "%dynamic_smem_size" => Special::DynamicSharedSize,
        _ => return Err(format!("`{name}` has a value only on a GPU")),
    }))
}
