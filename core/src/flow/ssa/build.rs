//! Builds pruned SSA form, one name at a time.
//!
//! A read after a write in the same block sees that write. For the other reads, the name's iterated dominance frontier
//! gives the blocks where its values join, and a read sees the nearest write or join that dominates it. A join gets a
//! phi only when something asks for its value. So a name costs its mentions and its joins, however long it lives.
//!
//! Blocks are named by their numbers in the dominator forest here.

use alloc::vec::Vec;

use super::{NONE, OperandRun, SsaTables, ValueKind, ValueRecord, frontiers::Frontiers};
use crate::{
    flow::{Flow, adjacency::AdjacencyLists},
    paced::{Paced, filled, sort},
    task::Pace,
};

/// How many edges to joins and operands of phis a function may have: so many for each block and access, so many
/// besides, and so many at most. Their number can be the square of its length.
const STEPS_EACH: usize = 8;
const FREE_STEPS: usize = 1 << 21;
const MOST_STEPS: usize = 1 << 25;

/// What needs the value that a name has at the start of a block.
#[derive(Clone, Copy)]
enum Demand {
    /// A read, by the index of its access.
    Read(u32),
    /// The result of a write that may keep that value.
    Kept(u32),
}

/// What the name at hand has in one block.
#[derive(Clone, Copy)]
struct BlockState {
    last_write: u32,
    is_join: bool,
    phi: u32,
}

const UNTOUCHED: BlockState = BlockState { last_write: NONE, is_join: false, phi: NONE };

struct SsaBuilder<'a> {
    flow: &'a Flow,
    tables: SsaTables,
    frontiers: Frontiers,
    /// Each instruction's block.
    block_of: Vec<u32>,
    /// The edges of the SSA graph, each as an input and its user.
    edges: Vec<(u32, u32)>,
    steps_left: usize,
    /// The name at hand, which all the fields below are about.
    name: u32,
    entry: u32,
    blocks: Vec<BlockState>,
    /// The blocks that write it or join its values.
    defining: Vec<usize>,
    /// From each of these blocks up to the next, the nearest of `defining` that is or dominates the block.
    nearest: Vec<(usize, Option<usize>)>,
    demands: Vec<(u32, Demand)>,
}

impl SsaTables {
    /// The form of a whole function, or `None` if it is too large.
    ///
    /// With a `probe`, it has just the name of that access, which counts as a read. One name is never too large.
    pub(super) async fn build(flow: &Flow, probe: Option<usize>, pace: &Pace) -> Option<Self> {
        let (code, mut builder) = (&flow.code, SsaBuilder::new(flow, pace).await);
        let (carry, accesses) = (code.names.len(), code.accesses.len());
        let carry_accesses = (accesses..accesses + code.carry.len()).collect_paced(pace).await;
        let mut names = 0..carry + 1;
        if let Some(name) = probe.map(|probe| code.accesses[probe].name) {
            (names, builder.steps_left) = (name..name + 1, usize::MAX);
        }
        let (allowed, naming) = (builder.steps_left, pace.stage(0.0..0.7));
        for name in names {
            if name == carry {
                builder.add_name(name, &carry_accesses, probe, pace).await?;
            } else if code.names[name].is_register || !code.writes[name].is_empty() {
                builder.add_name(name, &code.mentions[name], probe, pace).await?;
            }
            // It ends with the last name or the last step, whichever comes first.
            naming.report(name, carry);
            naming.report(allowed - builder.steps_left, allowed);
            pace.spend(1).await;
        }
        let SsaBuilder { mut tables, edges, .. } = builder;
        let vertices = code.instructions.len() + tables.values.len();
        let user = |index: usize| Some((edges[index].0 as usize, edges[index].1));
        tables.users = AdjacencyLists::of(vertices, edges.len(), &user, pace).await;
        pace.report(8, 10);
        let input = |index: usize| Some((edges[index].1 as usize, edges[index].0));
        tables.inputs = AdjacencyLists::of(vertices, edges.len(), &input, pace).await;
        pace.report(9, 10);
        let values = &tables.values;
        let home = |value: usize| values[value].block().map(|block| (block, value as u32));
        tables.defined_in = AdjacencyLists::of(flow.blocks().len(), values.len(), &home, pace).await;
        Some(tables)
    }
}

impl<'a> SsaBuilder<'a> {
    async fn new(flow: &'a Flow, pace: &Pace) -> Self {
        let (blocks, accesses) = (flow.blocks(), flow.code.accesses.len() + flow.code.carry.len());
        let frontiers = Frontiers::of(flow, pace).await;
        let mut block_of = Vec::with_capacity(flow.instructions().len());
        for (block, &number) in blocks.iter().zip(&flow.dominators.number) {
            block_of.resize(block.instructions.end, number as u32);
            pace.spend(1 + block.instructions.len() / 16).await;
        }
        Self {
            flow,
            tables: SsaTables {
                values: Vec::with_capacity(flow.code.writes.items.len() + blocks.len()),
                read: filled(NONE, accesses, pace).await,
                written: filled(NONE, accesses, pace).await,
                predecessors: frontiers.predecessors(pace).await,
                ..SsaTables::default()
            },
            frontiers,
            block_of,
            edges: Vec::with_capacity(2 * accesses),
            steps_left: STEPS_EACH
                .saturating_mul(blocks.len() + accesses)
                .saturating_add(FREE_STEPS)
                .min(MOST_STEPS),
            name: NONE,
            entry: NONE,
            blocks: filled(UNTOUCHED, blocks.len(), pace).await,
            defining: Vec::new(),
            nearest: Vec::new(),
            demands: Vec::new(),
        }
    }

    /// Adds the values of one name, given its accesses in text order.
    async fn add_name(
        &mut self,
        name: usize,
        accesses: &[usize],
        probe: Option<usize>,
        pace: &Pace,
    ) -> Option<()> {
        (self.name, self.entry) = (name as u32, NONE);
        let (flow, tree) = (self.flow, &self.flow.dominators);
        let (mut instruction, mut before) = (usize::MAX, NONE);
        for &index in accesses {
            let access = flow.code.access(index);
            let block = self.block_of[access.instruction];
            if core::mem::replace(&mut instruction, access.instruction) != access.instruction {
                before = self.blocks[block as usize].last_write;
            }
            if access.reads() || probe == Some(index) {
                self.supply(block, Demand::Read(index as u32), before);
            }
            if access.writes() {
                self.add_write(index, block);
            }
            pace.spend(1).await;
        }
        // Most names are written in one block, which dominates every other that reads them.
        let is_below = |top: usize, block: u32| (top + 1..tree.end[top]).contains(&(block as usize));
        let only_value = match self.defining[..] {
            _ if self.demands.is_empty() => Some(NONE),
            [] => Some(self.entry_value()),
            [top] if self.demands.iter().all(|&(block, _)| is_below(top, block)) => {
                Some(self.blocks[top].last_write)
            }
            _ => None,
        };
        if only_value.is_none() {
            self.find_joins(pace).await?;
        }
        let mut next = self.tables.values.len();
        for index in 0..self.demands.len() {
            let (block, demand) = self.demands[index];
            let value = only_value.unwrap_or_else(|| self.value_at_start(block as usize));
            self.supply(block, demand, value);
            pace.spend(1).await;
        }
        // Giving a phi its operands may add more phis.
        while let Some(&record) = self.tables.values.get(next) {
            if let ValueKind::Phi { .. } = record.kind {
                self.add_operands(next, tree.number[record.block as usize], pace).await?;
            }
            next += 1;
        }
        self.demands.clear();
        for block in self.defining.drain(..) {
            self.blocks[block] = UNTOUCHED;
        }
        Some(())
    }

    fn add_value(&mut self, block: Option<usize>, kind: ValueKind) -> u32 {
        let block = block.map_or(NONE, |block| self.flow.dominators.order[block] as u32);
        self.tables.values.push(ValueRecord { name: self.name, block, kind });
        self.tables.values.len() as u32 - 1
    }

    fn vertex(&self, value: u32) -> u32 {
        self.block_of.len() as u32 + value
    }

    fn add_write(&mut self, index: usize, block: u32) {
        let access = self.flow.code.access(index);
        let kind = ValueKind::Result { access: index as u32, previous: NONE };
        let value = self.add_value(Some(block as usize), kind);
        self.tables.written[index] = value;
        self.edges.push((access.instruction as u32, self.vertex(value)));
        let previous = core::mem::replace(&mut self.blocks[block as usize].last_write, value);
        if previous == NONE {
            self.defining.push(block as usize);
        }
        if !access.overwrites {
            self.supply(block, Demand::Kept(value), previous);
        }
    }

    /// Meets a demand with a value. If that is `NONE`, the demand waits for the value at the start of its block.
    fn supply(&mut self, block: u32, demand: Demand, value: u32) {
        let user = match demand {
            _ if value == NONE => return self.demands.push((block, demand)),
            Demand::Read(access) => {
                self.tables.read[access as usize] = value;
                self.flow.code.access(access as usize).instruction as u32
            }
            Demand::Kept(result) => {
                if let ValueKind::Result { previous, .. } = &mut self.tables.values[result as usize].kind {
                    *previous = value;
                }
                self.vertex(result)
            }
        };
        self.edges.push((self.vertex(value), user));
    }

    /// Adds the iterated dominance frontier to `defining`, and works out `nearest`.
    async fn find_joins(&mut self, pace: &Pace) -> Option<()> {
        let (tree, mut done) = (&self.flow.dominators, 0);
        while let Some(&top) = self.defining.get(done) {
            if let Some(join) = self.frontiers.take(top, tree.end[top]) {
                self.steps_left = self.steps_left.checked_sub(1)?;
                let state = &mut self.blocks[join];
                if !core::mem::replace(&mut state.is_join, true) && state.last_write == NONE {
                    self.defining.push(join);
                }
            } else {
                done += 1;
            }
            pace.spend(1).await;
        }
        while self.frontiers.put_back() {
            pace.spend(1).await;
        }
        sort(&mut self.defining, pace).await;
        self.nearest.clear();
        self.nearest.push((0, None));
        let mut around = Vec::new();
        for block in self.defining.iter().copied().chain([tree.order.len()]) {
            while let Some(left) = around.pop_if(|&mut outer| tree.end[outer] <= block) {
                self.nearest.push((tree.end[left], around.last().copied()));
            }
            self.nearest.push((block, Some(block)));
            around.push(block);
            pace.spend(1).await;
        }
        Some(())
    }

    async fn add_operands(&mut self, phi: usize, block: usize, pace: &Pace) -> Option<()> {
        let first = self.tables.operands.len() as u32;
        if block == 0 {
            let value = self.entry_value();
            self.add_operand(phi, OperandRun { start: 0, end: 0, value });
        }
        // Thousands of branches to one label mostly bring the same value, so those that do are found at once.
        let mut start = 0;
        while let Some(&from) = self.tables.predecessors[block].get(start) {
            let (value, until) = self.value_at_end(from as usize);
            let end = self.tables.predecessors[block].partition_point(|&other| (other as usize) < until);
            self.add_operand(phi, OperandRun { start: start as u32, end: end as u32, value });
            start = end;
            self.steps_left = self.steps_left.checked_sub(1)?;
            pace.spend(1).await;
        }
        self.tables.values[phi].kind = ValueKind::Phi { first, end: self.tables.operands.len() as u32 };
        Some(())
    }

    fn add_operand(&mut self, phi: usize, run: OperandRun) {
        self.edges.push((self.vertex(run.value), self.vertex(phi as u32)));
        self.tables.operands.push(run);
    }

    fn entry_value(&mut self) -> u32 {
        if self.entry == NONE {
            self.entry = self.add_value(None, ValueKind::Entry);
        }
        self.entry
    }

    fn phi(&mut self, block: usize) -> u32 {
        if self.blocks[block].phi == NONE {
            self.blocks[block].phi = self.add_value(Some(block), ValueKind::Phi { first: 0, end: 0 });
        }
        self.blocks[block].phi
    }

    fn value_at_start(&mut self, block: usize) -> u32 {
        match self.flow.dominators.parent[block] {
            _ if self.blocks[block].is_join => self.phi(block),
            dominator if dominator == block => self.entry_value(),
            dominator => self.value_at_end(dominator).0,
        }
    }

    /// The value, and the first later block that may end with another.
    fn value_at_end(&mut self, block: usize) -> (u32, usize) {
        let next = self.nearest.partition_point(|&(start, _)| start <= block);
        let value = match self.nearest[next - 1].1 {
            None => self.entry_value(),
            Some(nearest) if self.blocks[nearest].last_write == NONE => self.phi(nearest),
            Some(nearest) => self.blocks[nearest].last_write,
        };
        (value, self.nearest[next].0)
    }
}
