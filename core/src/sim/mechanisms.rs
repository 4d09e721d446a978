//! What a kernel uses beyond registers and plain memory.

use crate::syntax::ast::Function;

/// Which of a [`Machine`](super::Machine)'s views a kernel can have something to show in. It is known before a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mechanisms {
    /// It has instructions on mbarriers.
    pub mbarriers: bool,
    /// It may issue asynchronous [operations](super::Operation).
    pub operations: bool,
    /// It has instructions on tensor memory.
    pub tensor_memory: bool,
    /// It has `mma`, whose matrices are in the registers of one warp.
    pub warp_products: bool,
}

impl Mechanisms {
    /// Those of a kernel and, if it makes any call, of all device functions of its module.
    pub fn of(kernel: Function<'_>) -> Self {
        let (mut found, node) = (Self::default(), kernel.node());
        if found.add(kernel) {
            let module = node.document().module_at(node.span().start);
            for function in module.into_iter().flat_map(|it| it.functions()).filter(|it| !it.is_entry()) {
                found.add(function);
            }
        }
        found
    }

    /// Returns whether the function makes a call. First words are enough, and need no instruction resolved.
    fn add(&mut self, function: Function<'_>) -> bool {
        let mut calls = false;
        for instruction in function.instructions() {
            match instruction.opcode() {
                "call" => calls = true,
                "mbarrier" => (self.mbarriers, self.operations) = (true, true),
                "tcgen05" => (self.tensor_memory, self.operations) = (true, true),
                "cp" | "wgmma" => self.operations = true,
                "mma" => self.warp_products = true,
                _ => {}
            }
        }
        calls
    }
}
