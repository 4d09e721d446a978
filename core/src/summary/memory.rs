//! Bytes of memory by state space.

use alloc::vec::Vec;

use super::{allocation::Allocation, links::Links};
use crate::syntax::{NodeId, ast::Function};

/// The memory of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// Shared memory for each block. A kernel's includes what its callees use.
    pub shared: Footprint,
    /// Local memory for each thread, without that of callees.
    pub local: Footprint,
    /// Constant memory. A kernel's includes what its callees use.
    pub constant: Footprint,
    /// The input parameters that are not registers.
    pub parameters: Footprint,
}

/// The variables of one state space, laid out in text order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Footprint {
    /// Their size with the padding between them, or `u64::MAX` if it is more than that.
    pub bytes: u64,
    /// Whether an array of no stated size comes on top. For shared memory, that size is set at launch.
    pub is_dynamic: bool,
    /// Their declarators.
    pub variables: Vec<NodeId>,
}

impl Memory {
    pub(super) fn of(function: Function<'_>, own: usize, links: &Links) -> Self {
        let allocations = |entities: &[usize]| -> Vec<Allocation> {
            entities.iter().filter_map(|&entity| links.entities[entity].allocation).collect()
        };
        let named = allocations(&links.entities[own].uses);
        let reached = if function.is_entry() { allocations(&links.reached_from(own)) } else { named.clone() };
        let parameters = function.signature().parameters();
        let parameters: Vec<_> = parameters
            .filter_map(|parameter| Allocation::of(parameter, parameter.declarators().next()?))
            .collect();
        let mut shared = Footprint::of(&reached, ".shared");
        // `ptxas` pads every kernel of such a module, even one that uses no dynamic memory.
        if let Some(alignment) = links.dynamic_alignment.filter(|_| function.is_entry()) {
            shared.bytes = shared.bytes.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
        }
        Self {
            shared,
            local: Footprint::of(&named, ".local"),
            constant: Footprint::of(&reached, ".const"),
            parameters: Footprint::of(&parameters, ".param"),
        }
    }
}

impl Footprint {
    fn of(allocations: &[Allocation], space: &str) -> Self {
        let mut chosen: Vec<_> = allocations.iter().filter(|allocation| allocation.space == space).collect();
        chosen.sort_unstable_by_key(|allocation| allocation.declarator);
        let mut footprint = Self::default();
        for allocation in chosen {
            footprint.variables.push(allocation.declarator);
            let start = footprint.bytes.checked_next_multiple_of(allocation.alignment).unwrap_or(u64::MAX);
            match allocation.bytes {
                Some(bytes) => footprint.bytes = start.saturating_add(bytes),
                None => footprint.is_dynamic = true,
            }
        }
        footprint
    }
}
