//! Bytes of memory by state space.

use alloc::vec::Vec;

use super::{allocation::Allocation, links::Links};
use crate::{
    paced::sort,
    syntax::{NodeId, ast::Function},
    task::Pace,
};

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
    pub(super) async fn of(function: Function<'_>, own: usize, links: &Links, pace: &Pace) -> Self {
        let named = &links.entities[own].uses;
        let reached = if function.is_entry() { &links.reached_from(own, pace).await } else { named };
        let parameters = function.signature().parameters();
        let mut in_parameters = Footprint::default();
        parameters
            .filter_map(|parameter| Allocation::of(parameter, parameter.declarators().next()?))
            .filter(|allocation| allocation.space == ".param")
            .for_each(|allocation| in_parameters.add(allocation));
        let mut shared = Footprint::of(reached, ".shared", links, pace).await;
        // `ptxas` pads every kernel of such a module, even one that uses no dynamic memory.
        if let Some(alignment) = links.dynamic_alignment.filter(|_| function.is_entry()) {
            shared.bytes = shared.bytes.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
        }
        Self {
            shared,
            local: Footprint::of(named, ".local", links, pace).await,
            constant: Footprint::of(reached, ".const", links, pace).await,
            parameters: in_parameters,
        }
    }
}

impl Footprint {
    async fn of(entities: &[usize], space: &str, links: &Links, pace: &Pace) -> Self {
        let (mut chosen, mut footprint) = (Vec::new(), Self::default());
        for &entity in entities {
            let allocation = links.entities[entity].allocation.filter(|allocation| allocation.space == space);
            chosen.extend(allocation.map(|allocation| (allocation.declarator, entity)));
            pace.spend(1).await;
        }
        sort(&mut chosen, pace).await;
        for allocation in chosen.into_iter().filter_map(|(_, entity)| links.entities[entity].allocation) {
            footprint.add(allocation);
            pace.spend(1).await;
        }
        footprint
    }

    fn add(&mut self, allocation: Allocation) {
        self.variables.push(allocation.declarator);
        let start = self.bytes.checked_next_multiple_of(allocation.alignment).unwrap_or(u64::MAX);
        match allocation.bytes {
            Some(bytes) => self.bytes = start.saturating_add(bytes),
            None => self.is_dynamic = true,
        }
    }
}
