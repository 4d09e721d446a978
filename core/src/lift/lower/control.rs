//! Blocks, jumps and phis.

use alloc::{collections::BinaryHeap, format, vec, vec::Vec};
use core::cmp::Reverse;

use super::Lowering;
use crate::{
    flow::{self, Definition, EdgeKind, Flow, ValueId},
    isa::{Opcode, OperandName, Resolved},
    lift::{
        ir::{Block, Edge, Exit, Id, Move, Op},
        ty::Kind,
    },
    syntax::{
        Field,
        ast::{Function, Reference},
    },
    task::Pace,
};

fn edges_from(flow: &Flow, block: usize) -> &[flow::Edge] {
    let rest = &flow.edges()[flow.edges().partition_point(|edge| edge.from < block)..];
    &rest[..rest.partition_point(|edge| edge.from == block)]
}

/// The reachable blocks in text order, except that each follows all that lead to it without closing a cycle.
pub(super) async fn order(flow: &Flow, pace: &Pace) -> Vec<usize> {
    let is_forward =
        |edge: &&flow::Edge| !edge.is_back && !edge.is_irreducible && flow.blocks()[edge.from].is_reachable;
    let mut waiting = vec![0usize; flow.blocks().len()];
    flow.edges().iter().filter(is_forward).for_each(|edge| waiting[edge.to] += 1);
    let (mut ready, mut order) = (BinaryHeap::from([Reverse(0)]), Vec::new());
    while let Some(Reverse(block)) = ready.pop() {
        order.push(block);
        for edge in edges_from(flow, block).iter().filter(is_forward) {
            waiting[edge.to] -= 1;
            ready.extend((waiting[edge.to] == 0).then_some(Reverse(edge.to)));
        }
        pace.spend(1).await;
    }
    order
}

impl<'a> Lowering<'_, 'a> {
    /// Ends the block of the parameters.
    pub fn enter(&mut self) {
        self.body.blocks[0].exit = Exit::Jump;
        self.add_edge(None, 0, Vec::new());
    }

    pub fn start_block(&mut self, origin: usize) {
        let block = &self.flow.blocks()[origin];
        let is_header = self.flow.loop_headed_by(origin).is_some();
        if is_header {
            // A place for the loop's test, should that be moved to its start.
            self.body.blocks.push(Block { is_dropped: true, exit: Exit::Never, ..Block::default() });
            self.origins.push((origin, true));
        }
        self.block = self.body.blocks.len();
        self.body.blocks.push(Block {
            dominator: block.dominator.map_or(0, |above| self.pieces[above].1),
            in_loop: block.innermost_loop,
            is_header,
            ..Block::default()
        });
        self.origins.push((origin, false));
        self.pieces[origin] = (self.block, self.block);
    }

    /// Adds a block for a part of the current one of the flow.
    pub fn add_piece(&mut self, dominator: usize, is_conditional: bool) -> usize {
        let in_loop = self.body.blocks[dominator].in_loop;
        self.body.blocks.push(Block { dominator, in_loop, ..Block::default() });
        self.origins.push((self.origins[dominator].0, is_conditional));
        self.body.blocks.len() - 1
    }

    /// The last block that every path through the current one of the flow has.
    pub fn last_piece(&self) -> usize {
        self.origins.iter().rposition(|origin| !origin.1).unwrap_or(0)
    }

    /// Adds an edge to a block of the flow, which may not have been lowered yet.
    fn add_edge(&mut self, from: Option<usize>, to: usize, cases: Vec<usize>) {
        let edges = &mut self.body.blocks[self.block].edges;
        self.edges.entry((from, to)).or_default().push((self.block, edges.len()));
        edges.push(Edge { cases, ..Edge::default() });
    }

    /// Ends the current block by going on to one of the flow, or by returning if that is past the last.
    pub fn go_to(&mut self, to: usize) {
        if to == self.flow.blocks().len() {
            return self.return_results();
        }
        self.body.blocks[self.block].exit = Exit::Jump;
        self.add_edge(Some(self.origins[self.block].0), to, Vec::new());
    }

    pub fn jump(&mut self, resolved: &Resolved<'a>) {
        let (start, origin) = (self.block, self.origins[self.block].0);
        self.body.blocks[start].instructions.extend(self.instruction);
        let Some(test) = self.condition(resolved.instruction()) else { return self.take_jump(resolved) };
        // Each outcome gets a block. Those that stay empty are dropped later.
        let outcomes = [true, false].map(|_| self.add_piece(start, true));
        let block = &mut self.body.blocks[start];
        (block.exit, block.value) = (Exit::Branch, Some(test));
        block.edges = outcomes.map(|to| Edge { to, ..Edge::default() }).into();
        self.block = outcomes[0];
        self.take_jump(resolved);
        self.block = outcomes[1];
        self.go_to(origin + 1);
    }

    fn take_jump(&mut self, resolved: &Resolved<'a>) {
        let origin = self.origins[self.block].0;
        let mut taken =
            edges_from(self.flow, origin).iter().filter(|edge| edge.kind != EdgeKind::FallThrough);
        let is_kernel = Function::cast(self.item).is_none_or(Function::is_entry);
        match (resolved.opcode(), taken.next()) {
            (_, Some(edge)) if edge.kind == EdgeKind::Taken => return self.go_to(edge.to),
            (_, Some(_)) if self.switch(resolved).is_some() => return,
            (Opcode::Ret, _) => return self.return_results(),
            (Opcode::Exit, _) if is_kernel => return self.return_results(),
            (Opcode::Exit, _) => self.assembly(resolved.instruction(), Some(resolved)),
            (opcode, _) => {
                if opcode != Opcode::Trap {
                    let line = resolved.instruction().node().position().line;
                    self.unit
                        .notes
                        .push(format!("The branch on line {line} has no target, so it traps here."));
                }
                self.library("__trap", None, &[], true);
            }
        }
        self.body.blocks[self.block].exit = Exit::Never;
    }

    fn switch(&mut self, resolved: &Resolved<'a>) -> Option<()> {
        let list = resolved.operand_as(OperandName::Tlist).map(Reference::name_node)?;
        let list = self.item.document().node(self.names.symbol(list)?.declaration)?;
        let mut targets = Vec::new();
        for target in list.children_in(Field::Target) {
            for label in self.names.locals.branch_targets(target)? {
                let start = self.flow.instructions().partition_point(|&id| id < label.declaration);
                let block = self.flow.blocks().partition_point(|block| block.instructions.start < start);
                targets.push((block, targets.len()));
            }
        }
        let (index, origin) = (self.read(resolved, OperandName::Index)?, self.origins[self.block].0);
        let edges = edges_from(self.flow, origin);
        let indexed = &edges[..edges.partition_point(|edge| edge.kind == EdgeKind::Indexed)];
        targets.retain(|target| indexed.binary_search_by_key(&target.0, |edge| edge.to).is_ok());
        targets.sort_unstable();
        for cases in targets.chunk_by(|a, b| a.0 == b.0) {
            self.add_edge(Some(origin), cases[0].0, cases.iter().map(|case| case.1).collect());
        }
        let block = &mut self.body.blocks[self.block];
        (block.exit, block.value) = (Exit::Switch, Some(index));
        block.instructions.extend(self.instruction);
        targets.first().map(|_| ())
    }

    /// Where to work out what an edge needs: before the test, if the edge has a block that is still empty.
    fn last_with_operations(&self, block: usize) -> usize {
        let own = &self.body.blocks[block];
        if self.origins[block].1 && own.operations.is_empty() { own.dominator } else { block }
    }

    pub fn new_phi(&mut self, block: usize, bits: u8) -> Id {
        let id = self.body.push(Op::Phi, bits, &[]);
        self.body[id].block = block;
        self.ranks.push(u8::from(bits == 64));
        id
    }

    pub fn add_source(&mut self, phi: Id, value: Id, edge: (usize, usize), instruction: Option<usize>) {
        self.body[phi].operands.push(value);
        self.sources.entry(phi).or_default().push((edge.0, edge.1, instruction));
    }

    pub fn writer_of(&self, value: ValueId) -> Option<usize> {
        match self.ssa?.definition(value) {
            Definition::Result { instruction, .. } => Some(instruction),
            _ => None,
        }
    }

    /// Gives a phi its operands, or makes those pointers. It tells how many they are, and `None` when all is done.
    pub fn fill_next_phi(&mut self) -> Option<usize> {
        let Some((phi, value)) = self.unfilled_phis.pop() else {
            let phi = self.pointer_phis.pop()?;
            for (index, source) in self.sources.get(&phi).cloned().into_iter().flatten().enumerate() {
                (self.block, self.instruction) = (self.last_with_operations(source.0), source.2);
                self.body[phi].operands[index] = self.pointer(self.body[phi].operands[index], None);
            }
            return Some(1 + self.body[phi].operands.len());
        };
        let (ssa, bits) = (self.ssa?, self.body[phi].bits);
        // A branch to the next block is two edges of the flow, which have one entry here.
        let mut operands: Vec<_> = ssa.operands(value).collect();
        operands.sort_by_key(|operand| operand.from);
        operands.dedup();
        for operand in operands {
            for edge in self.edges.get(&(operand.from, ssa.block_of(value)?)).cloned().into_iter().flatten() {
                (self.block, self.instruction) =
                    (self.last_with_operations(edge.0), self.writer_of(operand.value));
                let source = self.value(operand.value, bits);
                let source = self.resize(source, bits, Kind::Unsigned);
                self.add_source(phi, source, edge, self.instruction);
            }
        }
        Some(1 + self.body[phi].operands.len())
    }

    /// Gives the edges their targets and their moves.
    pub fn connect(&mut self) {
        for (&(_, to), edges) in &self.edges {
            edges
                .iter()
                .for_each(|&(block, edge)| self.body.blocks[block].edges[edge].to = self.pieces[to].0);
        }
        for to in 0..self.body.operations.len() {
            for (index, &(block, edge, instruction)) in
                self.sources.get(&to).into_iter().flatten().enumerate()
            {
                let from = self.body[to].operands[index];
                self.body.blocks[block].edges[edge].moves.push(Move { to, from, instruction });
            }
        }
    }
}
