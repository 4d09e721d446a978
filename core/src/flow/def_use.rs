//! Reaching definitions and traces. Both follow the SSA graph backwards from a read.

use alloc::vec::Vec;

use super::{Access, Direction, Flow, Solver, Vertex, ssa::SsaTables};
use crate::{
    Task,
    paced::{Paced, sort},
    syntax::NodeId,
};

/// Goes backwards through phis and partial writes, and stops at instructions. So it stays among the values of one name.
pub(super) fn through_values(_: &Solver<'_, bool>, _: Vertex, input: Vertex) -> bool {
    matches!(input, Vertex::Value(_))
}

impl Flow {
    /// The writes whose value the name at `node` may hold just before its instruction, in text order.
    ///
    /// A write under a guard, or to one component, lets earlier ones through.
    pub fn reaching_definitions(&self, node: NodeId) -> Vec<&Access> {
        self.finding_definitions(node).finish()
    }

    /// [`reaching_definitions`](Self::reaching_definitions) in slices.
    pub fn finding_definitions(&self, node: NodeId) -> Task<'_, Vec<&Access>> {
        Task::new(async move |pace| {
            let is_written = |&access: &usize| !self.code.writes[self.code.accesses[access].name].is_empty();
            let Some(access) = self.code.access_index(node).filter(is_written) else { return Vec::new() };
            let building = pace.stage(0.0..0.8);
            let mut ssa = self.ssa_paced(&building).await.filter(|ssa| ssa.read_by(access).is_some());
            // The function's form has no value for what a write replaces, and it may be too large to build.
            let of_one_name;
            if ssa.is_none() {
                of_one_name = SsaTables::of_one_name(self, access, &building).await;
                ssa = of_one_name.as_ref().map(|tables| tables.view(self));
            }
            let Some((ssa, value)) = ssa.and_then(|ssa| Some((ssa, ssa.read_by(access)?))) else {
                return Vec::new();
            };
            let mut solver = Solver::new(ssa, Direction::Backward);
            solver.raise(Vertex::Value(value), &true);
            solver.solve_paced(&through_values, &pace.stage(0.8..1.0)).await;
            let mut writes = Vec::new();
            for vertex in solver.reached() {
                if let Vertex::Value(value) = vertex {
                    writes.extend(ssa.write_of(value));
                }
                pace.spend(1).await;
            }
            sort(&mut writes, &pace).await;
            writes.into_iter().map(|write| &self.code.accesses[write]).collect_paced(&pace).await
        })
    }

    /// The instructions that the value of some names is computed from, in text order.
    ///
    /// A name that is written stands for all that its instruction reads. The trace follows registers, guards, the carry
    /// flag and the arguments of calls. It does not follow values through memory, or the choice of branch.
    ///
    /// The list is empty if the function is too large for its [SSA form](Self::ssa). [`tracing`](Self::tracing) tells
    /// that case apart.
    pub fn trace(&self, names: impl IntoIterator<Item = NodeId>) -> Vec<usize> {
        self.tracing(names.into_iter().collect()).finish().unwrap_or_default()
    }

    /// [`trace`](Self::trace) in slices. It gives `None` if the function is too large for its [SSA form](Self::ssa).
    pub fn tracing(&self, names: Vec<NodeId>) -> Task<'_, Option<Vec<usize>>> {
        Task::new(async move |pace| {
            let ssa = self.ssa_paced(&pace.stage(0.0..0.7)).await?;
            let mut solver = Solver::new(ssa, Direction::Backward);
            for name in names {
                let write = self.code.access_at(name).filter(|access| access.writes());
                let start = write.map(|write| Vertex::Instruction(write.instruction));
                if let Some(start) = start.or_else(|| ssa.read_at(name).map(Vertex::Value)) {
                    solver.raise(start, &true);
                }
                pace.spend(1).await;
            }
            solver.solve_paced(&|_, _, _| true, &pace.stage(0.7..1.0)).await;
            let mut instructions = Vec::new();
            for vertex in solver.reached() {
                if let Vertex::Instruction(index) = vertex {
                    instructions.push(index);
                }
                pace.spend(1).await;
            }
            sort(&mut instructions, &pace).await;
            Some(instructions)
        })
    }
}
