//! How many registers hold a value that is still needed.

use alloc::vec::Vec;

use super::Flow;
use crate::{
    Task,
    paced::{Paced, filled, sort},
    task::Pace,
};

/// The blocks that registers may live through, for each block and mention, and besides. Their sum can be quadratic.
const VISITS_EACH: usize = 64;
const FREE_VISITS: usize = 10_000_000;

/// Scratch space shared by all registers. A block is marked by storing the register's number in it.
struct Marks {
    live_in: Vec<usize>,
    live_out: Vec<usize>,
    /// How the count changes at each instruction.
    steps: Vec<i32>,
    /// The instructions that overwrite the register.
    overwrites: Vec<usize>,
    /// Each is a block, the instruction before which the value must exist, and the end of its life there.
    pending: Vec<(usize, usize, usize)>,
    /// The start and end of each run of instructions before which it is live.
    lives: Vec<(usize, usize)>,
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
        let mut marks = Marks {
            live_in: filled(usize::MAX, self.blocks().len(), pace).await,
            live_out: filled(usize::MAX, self.blocks().len(), pace).await,
            steps: filled(0, self.instructions().len() + 1, pace).await,
            overwrites: Vec::new(),
            pending: Vec::new(),
            lives: Vec::new(),
        };
        let allowed = VISITS_EACH
            .saturating_mul(self.blocks().len() + self.code.accesses.len())
            .saturating_add(FREE_VISITS);
        let mut spare = allowed;
        for (number, name) in self.code.names.iter().enumerate() {
            if name.is_register {
                spare = spare.checked_sub(self.mark(number, &mut marks, pace).await)?;
            }
            // It ends with the last name or the last visit, whichever comes first.
            pace.report(number, self.code.names.len());
            pace.report(allowed - spare, allowed);
            pace.spend(1).await;
        }
        let counts = marks.steps[..self.instructions().len()].iter().scan(0, |count, step| {
            *count += step;
            Some(*count as u32)
        });
        Some(counts.collect_paced(pace).await)
    }

    /// Counts one register: from each read, back to the writes that it may come from. Returns the blocks visited.
    async fn mark(&self, number: usize, marks: &mut Marks, pace: &Pace) -> usize {
        let Marks { live_in, live_out, steps, overwrites, pending, lives } = marks;
        overwrites.clear();
        for access in self.code.mentions[number].iter().map(|&index| &self.code.accesses[index]) {
            let at = access.instruction;
            if access.writes() && access.overwrites {
                overwrites.push(at);
            }
            if access.reads() {
                pending.push((self.block_of(at), at, at + 1));
            }
            pace.spend(1).await;
        }
        let mut visits = 0;
        while let Some((block, before, end)) = pending.pop() {
            let start = self.blocks()[block].instructions.start;
            let written = overwrites[..overwrites.partition_point(|&write| write < before)]
                .last()
                .filter(|&&write| write >= start);
            let first = written.map_or(start, |write| write + 1);
            // The search mostly goes up the text, and what it joins here need not be sorted.
            match lives.last_mut().filter(|later| first <= later.1 && later.0 <= end) {
                Some(later) => *later = (first.min(later.0), end.max(later.1)),
                None => lives.push((first, end)),
            }
            if written.is_none() && core::mem::replace(&mut live_in[block], number) != number {
                visits += self.graph.predecessors[block].len();
                for &earlier in &self.graph.predecessors[block] {
                    if core::mem::replace(&mut live_out[earlier], number) != number {
                        let end = self.blocks()[earlier].instructions.end;
                        pending.push((earlier, end, end));
                    }
                    pace.spend(1).await;
                }
            }
            pace.spend(1).await;
        }
        sort(lives, pace).await;
        let mut counted = 0;
        for (start, end) in lives.drain(..) {
            let start = start.max(counted);
            counted = end.max(start);
            steps[start] += 1;
            steps[counted] -= 1;
            pace.spend(1).await;
        }
        visits
    }
}
