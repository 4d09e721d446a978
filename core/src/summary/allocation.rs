//! The room that one variable takes.

use crate::{
    model::{Origin, Storage},
    syntax::{
        NodeId,
        ast::{Declarator, Variable},
    },
};

/// `ptxas` starts dynamic shared memory at a multiple of this, whatever the array asks for.
pub(crate) const LEAST_DYNAMIC_ALIGNMENT: u64 = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Allocation {
    pub declarator: NodeId,
    pub space: &'static str,
    pub alignment: u64,
    /// `None` for `[]` with no initialiser.
    pub bytes: Option<u64>,
}

impl Allocation {
    /// Where it may start, if it is dynamic shared memory.
    pub fn dynamic_alignment(self) -> Option<u64> {
        (self.space == ".shared" && self.bytes.is_none())
            .then_some(self.alignment.max(LEAST_DYNAMIC_ALIGNMENT))
    }

    pub fn of(variable: Variable<'_>, declarator: Declarator<'_>) -> Option<Self> {
        let storage = Storage::of(variable, declarator, Origin::Statement)?;
        let bytes =
            storage.bytes(declarator).map(|each| each.saturating_mul(declarator.count().unwrap_or(1)));
        Some(Self {
            declarator: declarator.node().id(),
            space: storage.space,
            alignment: storage.alignment(),
            bytes,
        })
    }
}
