//! Decides which operations get a variable, and which are folded into their users.

use alloc::{vec, vec::Vec};

use hashbrown::HashSet;

use super::{
    ir::{Body, Form, Id, Op},
    variables::Variable,
};
use crate::task::Pace;

/// The most operations in an expression that is folded into another. This bounds the depth of all that walks one.
pub(super) const LARGEST_FOLDED: usize = 20;

/// A point at which something is worked out.
#[derive(Clone, Copy, Default)]
struct Site {
    block: usize,
    /// The effects before it, and those with the loads. The start of a block counts as one.
    effects: usize,
    accesses: usize,
    /// Whether it is in a part of an expression that may be skipped.
    is_conditional: bool,
}

pub(super) async fn schedule(body: &mut Body, variables: &[Variable<'_>], pace: &Pace) {
    mark_used(body, variables, pace).await;
    name_shared(body, pace).await;
    let has_pinned = name_large(body, pace).await;
    name_distant(body, &has_pinned, pace).await;
    for block in 0..body.blocks.len() {
        let mut operations = core::mem::take(&mut body.blocks[block].operations);
        pace.spend(1 + operations.len() / 4).await;
        operations.retain(|&id| {
            matches!(body[id].form, Form::Named | Form::Statement) && body[id].op != Op::Output
        });
        body.blocks[block].operations = operations;
        delay_steps(body, block);
    }
}

/// The variable that a pointer plainly points into.
pub(super) fn variable_under(body: &Body, pointer: Id) -> Option<usize> {
    let inner = |&id: &Id| matches!(body[id].op, Op::Advance(_)).then(|| body[id].operands[0]);
    match body[core::iter::successors(Some(pointer), inner).take(LARGEST_FOLDED).last()?].op {
        Op::Address(variable) => Some(variable),
        _ => None,
    }
}

/// Makes each operation that matters folded, for a start.
async fn mark_used(body: &mut Body, variables: &[Variable<'_>], pace: &Pace) {
    let mut pending: Vec<_> = body.blocks.iter().filter_map(|block| block.value).collect();
    pending.extend((0..body.operations.len()).filter(|&id| match body[id].op {
        Op::Store(_) => variable_under(body, body[id].operands[0]).is_none_or(|it| variables[it].is_read),
        op => body[id].has_effect || body[id].is_kept || op == Op::Parameter,
    }));
    while let Some(id) = pending.pop() {
        if core::mem::replace(&mut body[id].form, Form::Folded) == Form::Unused {
            pending.extend(&body[id].operands);
            if let Op::Asm(index) = body[id].op {
                pending.extend(body.assemblies[index].outputs.iter().map(|output| output.value));
            }
        }
        pace.spend(1).await;
    }
    let operations = &body.operations;
    for edge in body.blocks.iter_mut().flat_map(|block| &mut block.edges) {
        edge.moves.retain(|it| operations[it.to].form != Form::Unused);
    }
}

/// Whether an operation reads better at each use than under a name.
fn is_slight(body: &Body, id: Id, is_advanced: bool) -> bool {
    let operands = &body[id].operands;
    match body[id].op {
        Op::Constant(_) | Op::Builtin(..) | Op::Address(_) | Op::Lane(_) | Op::Extend(_) | Op::Truncate => {
            true
        }
        Op::Not => body[id].bits == 1,
        Op::Advance(_) => {
            let is_first = !matches!(body[operands[0]].op, Op::Advance(_));
            body.constant(operands[1]).is_some()
                || is_first && !is_advanced
                || variable_under(body, id).is_some()
        }
        _ => false,
    }
}

/// Names what has several uses, and what can only be a variable.
async fn name_shared(body: &mut Body, pace: &Pace) {
    let (mut uses, mut is_advanced) = (vec![0u8; body.operations.len()], vec![false; body.operations.len()]);
    let mut steps = Vec::new();
    for (index, block) in body.blocks.iter().enumerate() {
        let mut count = |id: Id, times| uses[id] = uses[id].saturating_add(times);
        block.value.into_iter().for_each(|id| count(id, 1));
        for edge in &block.edges {
            // The next round's value is worked out before the test, so that the loop can end with that.
            edge.moves.iter().for_each(|it| count(it.from, if edge.to <= index { 2 } else { 1 }));
            for it in edge.moves.iter().filter(|it| edge.to <= index && body.operations[it.from].is_pointer) {
                steps.extend(matches!(body.operations[it.from].op, Op::Advance(_)).then_some(it.from));
            }
        }
    }
    steps.into_iter().for_each(|id| body[id].is_kept = true);
    for id in (0..body.operations.len()).rev() {
        let operation = &body[id];
        let form = match operation.op {
            _ if operation.form == Form::Unused => continue,
            Op::Parameter | Op::Phi | Op::Output | Op::Copy => Form::Named,
            Op::Constant(_) => Form::Folded,
            _ if operation.is_kept => Form::Named,
            _ if operation.bits == 0 || uses[id] == 0 && operation.has_effect => Form::Statement,
            _ if uses[id] > 1 && !is_slight(body, id, is_advanced[id]) => Form::Named,
            _ => Form::Folded,
        };
        if !matches!(operation.op, Op::Phi | Op::Output) {
            let times = if form == Form::Folded { uses[id] } else { 1 };
            operation
                .operands
                .iter()
                .for_each(|&operand| uses[operand] = uses[operand].saturating_add(times));
        }
        if let Op::Advance(_) = operation.op {
            is_advanced[operation.operands[0]] |= uses[id] > 0;
        }
        body[id].form = form;
        pace.spend(1).await;
    }
}

/// Names what has grown too large. It tells which operations have a load or an effect folded into them.
async fn name_large(body: &mut Body, pace: &Pace) -> Vec<bool> {
    let mut has_pinned = vec![false; body.operations.len()];
    for id in 0..body.operations.len() {
        if body[id].form == Form::Unused || body[id].op == Op::Phi {
            continue;
        }
        let is_silent = matches!(body[id].op, Op::Extend(_) | Op::Advance(_));
        let size = usize::from(!is_silent) + body[id].operands.iter().map(|&it| body.size(it)).sum::<usize>();
        body[id].size = if let Op::Lane(_) = body[id].op { size - 1 } else { size };
        // What adds nothing to the size must not nest without end.
        let is_nested = body[id].operands.first().is_some_and(|&first| body[first].op == body[id].op);
        body[id].size += usize::from(is_nested && matches!(body[id].op, Op::Extend(_)));
        if body[id].form == Form::Folded && (body[id].size > LARGEST_FOLDED || is_accumulating(body, id)) {
            body[id].form = Form::Named;
        }
        let inside = body[id].operands.iter().any(|&it| body[it].form == Form::Folded && has_pinned[it]);
        has_pinned[id] = inside || body.is_pinned(id);
        pace.spend(1).await;
    }
    has_pinned
}

/// Whether it is a step such as `fmaf(a[i], b[j], sum)`, of which a chain reads best with one on each line.
fn is_accumulating(body: &Body, id: Id) -> bool {
    let is_fused =
        |id: Id| matches!(body[id].op, Op::Call(it) if matches!(&*body.callees[it].name, "fmaf" | "fma"));
    let is_load = |id: Id| matches!(body[id].op, Op::Load(_));
    let [a, b, sum] = body[id].operands[..] else { return false };
    is_fused(id) && is_load(a) && is_load(b) && !is_load(sum)
}

/// Names what would be worked out too late at its use: past a store or a barrier, or in another loop.
async fn name_distant(body: &mut Body, has_pinned: &[bool], pace: &Pace) {
    let (mut homes, mut site) = (vec![Site::default(); body.operations.len()], Site::default());
    let mut uses = homes.clone();
    for (index, block) in body.blocks.iter().enumerate() {
        site = Site {
            block: index,
            effects: site.effects + 1,
            accesses: site.accesses + 1,
            is_conditional: false,
        };
        for &id in block.operations.iter().filter(|&&id| body[id].form != Form::Unused) {
            homes[id] = site;
            site.effects += usize::from(body[id].has_effect);
            site.accesses += usize::from(body.is_pinned(id));
        }
        block.value.into_iter().for_each(|id| uses[id] = site);
        let on_edge = Site { is_conditional: block.edges.len() > 1, ..site };
        block.edges.iter().flat_map(|edge| &edge.moves).for_each(|it| uses[it.from] = on_edge);
        pace.spend(1 + block.operations.len() / 4).await;
    }
    for id in (0..body.operations.len()).rev() {
        let (home, at) = (homes[id], uses[id]);
        if body[id].form == Form::Unused || matches!(body[id].op, Op::Phi | Op::Output) {
            continue;
        }
        let can_wait = match body[id].op {
            _ if body[id].has_effect => {
                at.accesses == home.accesses + 1 && at.block == home.block && !at.is_conditional
            }
            // What is folded into these decides for itself.
            _ if is_slight(body, id, false) => true,
            _ if has_pinned[id] => at.effects == home.effects,
            Op::Pointer(_) | Op::InSpace(_) | Op::Advance(_) => true,
            _ => body.blocks[at.block].in_loop == body.blocks[home.block].in_loop,
        };
        if body[id].form == Form::Folded && !can_wait {
            body[id].form = Form::Named;
        }
        let is_folded = body[id].form == Form::Folded;
        let own = if is_folded && !body[id].has_effect { at } else { home };
        let may_skip =
            body[id].op == Op::Select || body[id].bits == 1 && matches!(body[id].op, Op::And | Op::Or);
        for (index, &operand) in body[id].operands.iter().enumerate() {
            uses[operand] = Site { is_conditional: own.is_conditional || may_skip && index > 0, ..own };
        }
        pace.spend(1).await;
    }
}

/// Moves the steps of a loop's counters to the end of its last block, so that the old values need no copies.
fn delay_steps(body: &mut Body, block: usize) {
    let own = &body.blocks[block];
    let moves = own.edges.iter().filter(|edge| edge.to <= block).flat_map(|edge| &edge.moves);
    let is_step = |to: Id, from: Id| {
        body[from].operands.contains(&to) && !matches!(body[from].op, Op::Call(_) | Op::Float(_))
    };
    let mut steps: HashSet<_> =
        moves.filter(|it| is_step(it.to, it.from) && body.is_harmless(it.from)).map(|it| it.from).collect();
    if steps.is_empty() {
        return;
    }
    for &id in &own.operations {
        body.walk_operands(id, &mut |part| _ = steps.remove(&part));
    }
    // The one that is tested comes last, where a `for` finds it.
    let is_tested = |id: Id| own.value.is_some_and(|test| body.reads(test, id));
    let mut operations = own.operations.clone();
    operations.sort_by_cached_key(|id| if steps.contains(id) { 1 + u8::from(is_tested(*id)) } else { 0 });
    body.blocks[block].operations = operations;
}
