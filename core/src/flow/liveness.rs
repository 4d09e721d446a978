//! How many registers hold a value that is still needed.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use super::{Flow, code::Name};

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
    /// A register counts once, whatever its size. The work is in proportion to the blocks that registers live through.
    pub fn live_registers(&self) -> Vec<u32> {
        let unmarked = vec![usize::MAX; self.blocks().len()];
        let mut marks = Marks {
            live_in: unmarked.clone(),
            live_out: unmarked,
            steps: vec![0; self.instructions().len() + 1],
        };
        for (number, register) in self.code.names.iter().enumerate().filter(|(_, name)| name.is_register) {
            self.mark(number, register, &mut marks);
        }
        let counts = marks.steps[..self.instructions().len()].iter().scan(0, |count, step| {
            *count += step;
            Some(*count as u32)
        });
        counts.collect()
    }

    /// Counts one register: from each read, back to the writes that it may come from.
    fn mark(&self, number: usize, register: &Name, marks: &mut Marks) {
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
        let mut lives: Vec<Range<usize>> = Vec::new();
        while let Some((block, before, end)) = pending.pop() {
            let start = self.blocks()[block].instructions.start;
            let written = overwrites[..overwrites.partition_point(|&write| write < before)]
                .last()
                .filter(|&&write| write >= start);
            lives.push(written.map_or(start, |write| write + 1)..end);
            if written.is_none() && core::mem::replace(&mut marks.live_in[block], number) != number {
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
    }
}
