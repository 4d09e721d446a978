//! From instructions to operations.

mod arithmetic;
mod assembly;
mod build;
mod calls;
mod control;
mod guards;
mod intrinsics;
mod known;
mod memory;
mod operands;
mod parameters;
mod pointers;
mod warp;

use alloc::{vec, vec::Vec};

use hashbrown::HashMap;

use self::guards::GuardedRun;
use super::{
    ir::{Block, Body, Callee, Id, Op},
    unit::Unit,
};
use crate::{
    flow::{Flow, Ssa, ValueId},
    isa::{Effect, Resolved, typed::StateSpace},
    model::Names,
    syntax::{Node, ast::Instruction},
    task::Pace,
    values::{ExprId, Values},
};

/// What is known of a name before any instruction is lowered.
#[derive(Clone, Copy, Default)]
struct NameUse {
    /// Whether an instruction of no known form has it, and so may write it.
    is_opaque: bool,
    /// Whether it stands anywhere but in an address or in a call.
    is_taken: bool,
    /// The width of a register, which without a declaration is that of its first use.
    bits: u8,
}

struct Lowering<'l, 'a> {
    unit: &'l mut Unit<'a>,
    item: Node<'a>,
    names: Names<'a>,
    flow: &'l Flow,
    /// Without it every register is a variable.
    ssa: Option<Ssa<'l>>,
    values: Option<&'l Values>,
    body: Body,
    /// Where operations are being added, and for which instruction.
    block: usize,
    instruction: Option<usize>,
    /// By name of the flow.
    uses: Vec<NameUse>,
    /// By value of the SSA form.
    operations: Vec<Option<Id>>,
    /// By operation: how much it looks like the base of an address.
    ranks: Vec<u8>,
    /// The latest operation of each shape that has no effect.
    known: HashMap<(Op, u8, Vec<Id>), Id>,
    /// The latest operation that has each expression.
    expressions: HashMap<ExprId, Id>,
    callees: HashMap<Callee, usize>,
    /// The pointer that an address in a space has become.
    pointers: HashMap<(Id, Option<StateSpace>), Id>,
    /// By the declaration of a parameter that is no variable.
    parameters: HashMap<crate::syntax::NodeId, Id>,
    /// The variables of the function's results.
    results: Vec<usize>,
    /// The variables that stand for undeclared names, by name of the flow. The carry flag comes last.
    undeclared: HashMap<usize, usize>,
    /// What a scalar variable was last given, and in which block.
    stored: HashMap<usize, (Id, usize)>,
    run: Option<GuardedRun>,
    /// Whether it multiplies floating-point numbers with no rounding, which allows fusing.
    has_loose_product: bool,
    /// By block: the block of the flow that it is part of, and whether only some paths through that have it.
    origins: Vec<(usize, bool)>,
    /// By block of the flow: the first and the last of its blocks.
    pieces: Vec<(usize, usize)>,
    /// The edges that stand for one of the flow: the block that each leaves, and its index there.
    edges: HashMap<(Option<usize>, usize), Vec<(usize, usize)>>,
    /// For each operand of a phi, its edge and the instruction that gave it.
    sources: HashMap<Id, Vec<(usize, usize, Option<usize>)>>,
    unfilled_phis: Vec<(Id, ValueId)>,
    /// Phis that have become pointers, while their operands are still numbers.
    pointer_phis: Vec<Id>,
}

pub(super) async fn lower<'a>(
    unit: &mut Unit<'a>,
    item: Node<'a>,
    flow: &Flow,
    values: Option<&Values>,
    pace: &Pace,
) -> Body {
    let ssa = values.map(Values::ssa);
    let mut lowering = Lowering {
        unit,
        item,
        names: Names::read(item, pace).await,
        flow,
        ssa,
        // They do not know what an unknown instruction writes.
        values: values.filter(|_| flow.unresolved().is_empty()),
        expressions: HashMap::new(),
        body: Body { blocks: vec![Block::default()], ..Body::default() },
        block: 0,
        instruction: None,
        uses: vec![NameUse::default(); flow.name_count()],
        operations: vec![None; ssa.map_or(0, |ssa| ssa.values().len())],
        ranks: Vec::new(),
        known: HashMap::new(),
        callees: HashMap::new(),
        pointers: HashMap::new(),
        parameters: HashMap::new(),
        results: Vec::new(),
        undeclared: HashMap::new(),
        stored: HashMap::new(),
        run: None,
        has_loose_product: false,
        origins: vec![(0, false)],
        pieces: vec![(0, 0); flow.blocks().len()],
        edges: HashMap::new(),
        sources: HashMap::new(),
        unfilled_phis: Vec::new(),
        pointer_phis: Vec::new(),
    };
    for index in 0..flow.instructions().len() {
        lowering.survey(index);
        pace.spend(2).await;
    }
    lowering.declare_parameters();
    lowering.enter();
    let mut done = 0;
    for block in control::order(flow, pace).await {
        lowering.start_block(block);
        let mut has_ended = false;
        for index in flow.blocks()[block].instructions.clone() {
            has_ended = lowering.instruction(index);
            done += 1;
            pace.report(done, flow.instructions().len());
            pace.spend(6).await;
        }
        if !has_ended {
            lowering.end_run();
            lowering.go_to(block + 1);
        }
        lowering.pieces[block].1 = lowering.pieces[block].1.max(lowering.last_piece());
    }
    while let Some(effort) = lowering.fill_next_phi() {
        pace.spend(effort).await;
    }
    lowering.connect();
    lowering.body
}

impl<'a> Lowering<'_, 'a> {
    /// An instruction, with its form unless it has none or its operands fit none.
    fn resolve(&mut self, index: usize) -> Option<(Instruction<'a>, Option<Resolved<'a>>)> {
        let instruction = Instruction::cast(self.item.document().node(self.flow.instructions()[index])?)?;
        let fits = |resolved: &Resolved<'_>| {
            resolved.operands().next().is_some() == instruction.operands().next().is_some()
        };
        Some((instruction, self.unit.resolver.resolve(instruction).filter(fits)))
    }

    /// Lowers an instruction, and tells whether it has ended its block.
    fn instruction(&mut self, index: usize) -> bool {
        let Some((instruction, resolved)) = self.resolve(index) else { return false };
        self.instruction = Some(index);
        let has = |effect| resolved.as_ref().is_some_and(|resolved| resolved.form().has_effect(effect));
        let origin = &self.flow.blocks()[self.origins[self.block].0];
        if let Some(resolved) = &resolved
            && (has(Effect::Branch) || has(Effect::Exit))
            && index + 1 == origin.instructions.end
        {
            self.end_run();
            self.jump(resolved);
            return true;
        }
        if !self.guard(instruction) {
            self.keep_previous_values(index);
        } else if resolved.as_ref().and_then(|resolved| self.translate(resolved)).is_none() {
            self.assembly(instruction, resolved.as_ref());
        }
        false
    }

    /// Lowers an instruction that C++ can say. With `None` nothing has been written.
    fn translate(&mut self, resolved: &Resolved<'a>) -> Option<()> {
        self.arithmetic(resolved)
            .or_else(|| self.memory(resolved))
            .or_else(|| self.call(resolved))
            .or_else(|| self.warp(resolved))
            .or_else(|| self.intrinsic(resolved))
    }
}
