//! Where `ptxas` puts a kernel's shared variables.

use alloc::{string::String, vec::Vec};

use crate::{
    Document, isa::typed::StateSpace, sim::placement_rank, summary::LEAST_DYNAMIC_ALIGNMENT, values::Values,
};

/// The address of offset 0, as on a GPU that reserves the bytes before it.
const FIRST_ADDRESS: u64 = 1024;

/// From this bit on, a shared address has the rank of a block.
const OFFSET_BITS: u32 = 24;

/// More than any GPU has.
pub(super) const MOST_SHARED_BYTES: u64 = 256 << 10;

pub(super) struct SharedVariable {
    /// Its index among the variables of the values.
    pub index: u32,
    pub label: String,
    pub offset: u64,
    /// Dynamic shared memory has none.
    pub bytes: Option<u64>,
}

pub(super) struct Layout {
    /// In the order of their offsets.
    pub variables: Vec<SharedVariable>,
}

impl Layout {
    pub fn of(values: &Values, document: &Document) -> Self {
        let mut all: Vec<_> = (0..)
            .zip(values.variables())
            .filter(|(_, it)| it.space.map(StateSpace::base) == Some(StateSpace::Shared))
            .collect();
        all.sort_by_cached_key(|(_, it)| {
            (it.bytes.is_none(), it.declaration.and_then(|id| document.node(id)).map(placement_rank))
        });
        let dynamic = all.iter().filter(|(_, it)| it.bytes.is_none()).map(|(_, it)| it.alignment);
        let (dynamic_alignment, mut end) = (dynamic.fold(LEAST_DYNAMIC_ALIGNMENT, u64::max), 0u64);
        let place = |(index, variable): (u32, &crate::values::Variable)| {
            let alignment = if variable.bytes.is_some() { variable.alignment } else { dynamic_alignment };
            let offset = end.next_multiple_of(alignment.clamp(1, MOST_SHARED_BYTES));
            let bytes = variable.bytes.map(|bytes| bytes.min(1 << OFFSET_BITS));
            end = offset + bytes.unwrap_or(0);
            SharedVariable { index, label: variable.label.clone(), offset, bytes }
        };
        Self { variables: all.into_iter().map(place).collect() }
    }

    pub fn variable(&self, index: u32) -> Option<&SharedVariable> {
        self.variables.iter().find(|it| it.index == index)
    }

    pub fn variable_at(&self, offset: u64) -> Option<&SharedVariable> {
        self.variables[..self.variables.partition_point(|it| it.offset <= offset)].last()
    }

    pub fn address(&self, index: u32) -> Option<u64> {
        Some(FIRST_ADDRESS + self.variable(index)?.offset)
    }

    /// `None` if it lies outside any block's memory. Code that names no variable counts from address 0.
    pub fn offset(&self, address: u64) -> Option<u64> {
        let first = if self.variables.is_empty() { 0 } else { FIRST_ADDRESS };
        (address % (1 << OFFSET_BITS)).checked_sub(first).filter(|&offset| offset < MOST_SHARED_BYTES)
    }
}
