//! How many registers hold a value that is still needed.
//!
//! The solver finds the values that a read may see. Each is then live from its uses back to its definition.

use alloc::vec::Vec;

use super::{Definition, Direction, Flow, Solver, Ssa, ValueId, Vertex, def_use::through_values};
use crate::{
    Task,
    paced::{Paced, filled},
    task::Pace,
};

/// How many edges the registers may live through together: so many for each block and access, and so many besides.
/// Their sum can be the square of the function's length.
const VISITS_EACH: usize = 64;
const FREE_VISITS: usize = 10_000_000;

/// The live ranges found so far. A range is the instructions before which a value is live, within one block.
struct LiveRanges<'a> {
    ssa: Ssa<'a>,
    /// How the count of live registers changes at each instruction.
    changes: Vec<i32>,
    /// By value: the end of its range in the block that defines it, or 0.
    own_ends: Vec<u32>,
    /// By block: the latest name that is live at its start, and the end of that range.
    live_in: Vec<(u32, u32)>,
    /// Values, each with a block at whose start it is live and whose predecessors have yet to be told.
    pending: Vec<(ValueId, usize)>,
}

impl LiveRanges<'_> {
    /// Makes a value live in a block, before each instruction below `end` that comes after its definition.
    fn extend(&mut self, value: ValueId, block: usize, end: usize) {
        let mut start = self.ssa.flow.blocks()[block].instructions.start;
        let known_end = if self.ssa.block_of(value) == Some(block) {
            if let Definition::Result { instruction, .. } = self.ssa.definition(value) {
                start = instruction + 1;
            }
            &mut self.own_ends[value.index()]
        } else {
            let name = self.ssa.name_of(value) as u32;
            if self.live_in[block].0 != name {
                self.live_in[block] = (name, 0);
                self.pending.push((value, block));
            }
            &mut self.live_in[block].1
        };
        let start = start.max(*known_end as usize);
        if start < end {
            self.changes[start] += 1;
            self.changes[end] -= 1;
            *known_end = end as u32;
        }
    }

    fn extend_to_end(&mut self, value: ValueId, block: usize) {
        self.extend(value, block, self.ssa.flow.blocks()[block].instructions.end);
    }

    fn extend_to_instruction(&mut self, value: ValueId, instruction: usize) {
        self.extend(value, self.ssa.flow.block_of(instruction), instruction + 1);
    }
}

impl Flow {
    /// For each instruction, the number of virtual registers that are live just before it.
    ///
    /// A register counts once, whatever its size. The list is empty if thousands of registers live through thousands
    /// of blocks, which would take too long to count.
    pub fn live_registers(&self) -> Vec<u32> {
        Task::new(async |pace| self.live_registers_paced(&pace).await).finish().unwrap_or_default()
    }

    /// `None` if they would take too long to count.
    pub(crate) async fn live_registers_paced(&self, pace: &Pace) -> Option<Vec<u32>> {
        let ssa = self.ssa_paced(&pace.stage(0.0..0.5)).await?;
        let mut needed = Solver::new(ssa, Direction::Backward);
        for (index, access) in self.code.accesses.iter().enumerate() {
            if let Some(value) = ssa.read_by(index).filter(|_| self.code.names[access.name].is_register) {
                needed.raise(Vertex::Value(value), &true);
            }
            pace.spend(1).await;
        }
        needed.solve_paced(&through_values, &pace.stage(0.5..0.6)).await;

        let (pace, values) = (&pace.stage(0.6..1.0), ssa.values().len());
        let mut ranges = LiveRanges {
            ssa,
            changes: filled(0, self.instructions().len() + 1, pace).await,
            own_ends: filled(0, values, pace).await,
            live_in: filled((u32::MAX, 0), self.blocks().len(), pace).await,
            pending: Vec::new(),
        };
        let allowed = VISITS_EACH
            .saturating_mul(self.blocks().len() + self.code.accesses.len())
            .saturating_add(FREE_VISITS);
        let mut visits_left = allowed;
        for value in ssa.values() {
            // It ends with the last value or the last visit, whichever comes first.
            pace.report(value.index(), values);
            pace.report(allowed - visits_left, allowed);
            pace.spend(1).await;
            if !needed.fact(Vertex::Value(value)) {
                continue;
            }
            for user in ssa.users(Vertex::Value(value)) {
                if let Vertex::Instruction(instruction) = user {
                    ranges.extend_to_instruction(value, instruction);
                }
                pace.spend(1).await;
            }
            if let Definition::Result { instruction, previous: Some(previous) } = ssa.definition(value) {
                ranges.extend_to_instruction(previous, instruction);
            }
            for operand in ssa.operands(value) {
                if let Some(from) = operand.from {
                    ranges.extend_to_end(operand.value, from);
                }
                visits_left = visits_left.checked_sub(1)?;
                pace.spend(1).await;
            }
            while let Some((live, block)) = ranges.pending.pop() {
                visits_left = visits_left.checked_sub(self.graph.predecessors[block].len())?;
                for &earlier in &self.graph.predecessors[block] {
                    ranges.extend_to_end(live, earlier);
                    pace.spend(1).await;
                }
            }
        }
        let counts = ranges.changes[..self.instructions().len()].iter().scan(0, |count, change| {
            *count += change;
            Some(*count as u32)
        });
        Some(counts.collect_paced(pace).await)
    }
}
