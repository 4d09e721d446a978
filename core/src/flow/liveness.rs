//! How many registers hold a value that is still needed.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use super::{Flow, code::Name};

/// The blocks that registers may live through, for each block and mention, and besides. Their sum can be quadratic.
const VISITS_EACH: usize = 64;
const FREE_VISITS: usize = 10_000_000;

/// Scratch space shared by all registers. A block is marked by storing the register's number in it.
struct Marks {
    live_in: Vec<usize>,
    live_out: Vec<usize>,
    /// How the count changes at each instruction.
    steps: Vec<i32>,
}

impl Flow {
    /// For each instruction, the number of virtual registers that are live just before it.
    ///
    /// A register counts once, whatever its size. The list is empty if thousands of registers live through thousands
    /// of blocks, which would take too long to count.
    pub fn live_registers(&self) -> Vec<u32> {
        let unmarked = vec![usize::MAX; self.blocks().len()];
        let mut marks = Marks {
            live_in: unmarked.clone(),
            live_out: unmarked,
            steps: vec![0; self.instructions().len() + 1],
        };
        let mut spare = VISITS_EACH
            .saturating_mul(self.blocks().len() + self.code.accesses.len())
            .saturating_add(FREE_VISITS);
        for (number, register) in self.code.names.iter().enumerate().filter(|(_, name)| name.is_register) {
            let Some(left) = spare.checked_sub(self.mark(number, register, &mut marks)) else {
                return Vec::new();
            };
            spare = left;
        }
        let counts = marks.steps[..self.instructions().len()].iter().scan(0, |count, step| {
            *count += step;
            Some(*count as u32)
        });
        counts.collect()
    }

    /// Counts one register: from each read, back to the writes that it may come from. Returns the blocks visited.
    fn mark(&self, number: usize, register: &Name, marks: &mut Marks) -> usize {
        let accesses = &self.code.accesses;
        let overwrites: Vec<_> = register
            .writes
            .iter()
            .filter(|&&write| accesses[write].overwrites)
            .map(|&write| accesses[write].instruction)
            .collect();
        let reads = register.accesses.iter().map(|&index| &accesses[index]).filter(|access| access.reads());
        // Each is a block, the instruction before which the value must exist, and the end of its life there.
        let mut pending: Vec<_> = reads
            .map(|read| (self.block_of(read.instruction), read.instruction, read.instruction + 1))
            .collect();
        let (mut lives, mut visits) = (Vec::<Range<usize>>::new(), 0);
        while let Some((block, before, end)) = pending.pop() {
            let start = self.blocks()[block].instructions.start;
            let written = overwrites[..overwrites.partition_point(|&write| write < before)]
                .last()
                .filter(|&&write| write >= start);
            lives.push(written.map_or(start, |write| write + 1)..end);
            if written.is_none() && core::mem::replace(&mut marks.live_in[block], number) != number {
                visits += self.graph.predecessors[block].len();
                for &earlier in &self.graph.predecessors[block] {
                    if core::mem::replace(&mut marks.live_out[earlier], number) != number {
                        let end = self.blocks()[earlier].instructions.end;
                        pending.push((earlier, end, end));
                    }
                }
            }
        }
        lives.sort_unstable_by_key(|life| life.start);
        let mut counted = 0;
        for life in lives {
            let start = life.start.max(counted);
            counted = life.end.max(start);
            marks.steps[start] += 1;
            marks.steps[counted] -= 1;
        }
        visits
    }
}
