//! Out of SSA form: values that are never needed at the same time share a variable, and the moves between them vanish.

use alloc::{collections::BTreeMap, vec, vec::Vec};

use hashbrown::HashMap;

use super::ir::{Body, Form, Id, Op};
use crate::task::Pace;

/// How many blocks the search for lifetimes may visit, for each operation. Past that, values keep their own variables.
const VISITS_PER_OPERATION: usize = 64;

/// Disjoint ranges of positions, each from its key up to and with its value.
type Ranges = BTreeMap<usize, usize>;

/// Where variables hold a value that is needed. A statement reads at an even position, and writes at the next.
pub(super) struct Lifetimes {
    /// By variable. `None` if it is not known. A value that is part of no move has no entry.
    ranges: HashMap<Id, Option<Ranges>>,
    /// By block, and one more.
    starts: Vec<usize>,
}

fn overlaps(ranges: &Ranges, start: usize, end: usize) -> bool {
    ranges.range(..=end).next_back().is_some_and(|(_, &last)| last >= start)
}

impl Lifetimes {
    /// Whether a write to a variable just before a block could replace a value that is needed from there on.
    pub fn is_live_at(&self, variable: Id, block: usize) -> bool {
        let start = self.starts[block];
        self.ranges
            .get(&variable)
            .is_some_and(|own| own.as_ref().is_none_or(|own| overlaps(own, start, start)))
    }
}

fn root(body: &mut Body, mut id: Id) -> Id {
    while body[id].variable != id {
        body[id].variable = body[body[id].variable].variable;
        id = body[id].variable;
    }
    id
}

/// The value that a step such as `sum = sum + x` or `m = fmaxf(m, x)` goes on from.
fn continued(body: &Body, id: Id) -> Option<Id> {
    let name = |id: Id| match body[id].op {
        Op::Call(index) if body.callees[index].is_library => &*body.callees[index].name,
        Op::Float("+") | Op::Add => "+",
        _ => "",
    };
    let operands = match name(id) {
        "fmaf" | "fma" => body[id].operands.get(2..)?,
        "+" | "fmaxf" | "fminf" | "fmax" | "fmin" | "max" | "min" => &body[id].operands,
        _ => return None,
    };
    let is_shuffled = |own: Id| {
        operands.iter().any(|&it| matches!(body[it].op, Op::Shuffle(_)) && body[it].operands[1] == own)
    };
    let is_chain = |own: Id| body[id].op != Op::Add && (name(own) == name(id) || body[own].op == Op::Phi);
    operands.iter().copied().find(|&own| body[own].form == Form::Named && (is_chain(own) || is_shuffled(own)))
}

/// The pairs that should share a variable, the most important first.
fn wishes(body: &Body) -> Vec<(Id, Id)> {
    let (mut pairs, mut forward) = (Vec::new(), Vec::new());
    for (index, block) in body.blocks.iter().enumerate() {
        for edge in &block.edges {
            let list = if edge.to <= index { &mut pairs } else { &mut forward };
            list.extend(edge.moves.iter().map(|it| (it.to, it.from)));
        }
    }
    let statements = || body.blocks.iter().flat_map(|block| &block.operations).copied();
    pairs.extend(statements().filter(|&id| body[id].op == Op::Copy).map(|id| (id, body[id].operands[0])));
    pairs.append(&mut forward);
    pairs.extend(statements().filter_map(|id| Some((id, continued(body, id)?))));
    // A phi's lifetime is needed even if it gets nothing but constants.
    pairs.iter_mut().filter(|pair| body[pair.1].form != Form::Named).for_each(|pair| pair.1 = pair.0);
    pairs
}

/// Where a value is written and read: a block and a position for each.
#[derive(Default)]
struct Mentions {
    written: (usize, usize),
    read: Vec<(usize, usize)>,
}

pub(super) async fn coalesce(body: &mut Body, pace: &Pace) -> Lifetimes {
    let outputs = body.assemblies.iter().flat_map(|assembly| &assembly.outputs);
    let tied: Vec<_> = outputs
        .filter_map(|it| Some((it.value, it.before?)))
        .filter(|it| body[it.0].form != Form::Unused)
        .collect();
    let pairs = wishes(body);
    let mut mentions: BTreeMap<_, _> =
        tied.iter().chain(&pairs).flat_map(|&(a, b)| [a, b]).map(|id| (id, Mentions::default())).collect();
    let mut starts = vec![0];
    for block in 0..body.blocks.len() {
        starts.push(note_mentions(body, block, starts[block], &mut mentions));
        pace.spend(1 + body.blocks[block].operations.len()).await;
    }
    let predecessors = body.predecessors();
    let (mut ranges, mut visits_left) = (HashMap::new(), VISITS_PER_OPERATION * body.operations.len());
    for (id, mut own) in mentions {
        if matches!(body[id].op, Op::Phi | Op::Parameter) {
            own.written = (body[id].block, starts[body[id].block]);
        }
        let before = visits_left;
        ranges.insert(id, lifetime(own, &starts, &predecessors, &mut visits_left));
        pace.spend(1 + (before - visits_left) / 2).await;
    }
    for (index, &(a, b)) in tied.iter().chain(&pairs).enumerate() {
        let (a, b) = (root(body, a), root(body, b));
        if a != b && body[a].ty == body[b].ty {
            merge(body, &mut ranges, a, b, index < tied.len());
        }
        pace.spend(2).await;
    }
    for id in 0..body.operations.len() {
        body[id].variable = root(body, id);
    }
    let operations = &body.operations;
    for block in &mut body.blocks {
        let is_idle = |to: Id, from: Id| operations[to].variable == operations[from].variable;
        block.edges.iter_mut().for_each(|edge| edge.moves.retain(|it| !is_idle(it.to, it.from)));
        block
            .operations
            .retain(|&id| operations[id].op != Op::Copy || !is_idle(id, operations[id].operands[0]));
    }
    Lifetimes { ranges, starts }
}

/// Gives the position at which the next block starts.
fn note_mentions(body: &Body, block: usize, start: usize, mentions: &mut BTreeMap<Id, Mentions>) -> usize {
    let (own, mut at) = (&body.blocks[block], start + 2);
    for &id in &own.operations {
        body.walk_operands(id, &mut |part| {
            mentions.get_mut(&part).into_iter().for_each(|it| it.read.push((block, at)))
        });
        let outputs =
            if let Op::Asm(index) = body[id].op { &body.assemblies[index].outputs[..] } else { &[] };
        for written in outputs.iter().map(|output| output.value).chain([id]) {
            mentions.get_mut(&written).into_iter().for_each(|it| it.written = (block, at + 1));
        }
        at += 2;
    }
    for id in own.edges.iter().flat_map(|edge| &edge.moves).map(|it| it.from).chain(own.value) {
        body.walk(id, &mut |part| {
            mentions.get_mut(&part).into_iter().for_each(|it| it.read.push((block, at)))
        });
    }
    at + 2
}

fn lifetime(
    mentions: Mentions,
    starts: &[usize],
    predecessors: &[Vec<usize>],
    visits_left: &mut usize,
) -> Option<Ranges> {
    let Mentions { written: (home, written), read: mut pending } = mentions;
    // By block: the last position at which the value is needed.
    let mut ends = BTreeMap::from([(home, written)]);
    while let Some((block, at)) = pending.pop() {
        *visits_left = visits_left.checked_sub(1)?;
        let end = ends.entry(block).or_insert_with(|| {
            pending.extend(predecessors[block].iter().map(|&before| (before, starts[before + 1] - 1)));
            at
        });
        *end = at.max(*end);
    }
    Some(
        ends.into_iter()
            .map(|(block, end)| (if block == home { written } else { starts[block] }, end))
            .collect(),
    )
}

fn merge(body: &mut Body, ranges: &mut HashMap<Id, Option<Ranges>>, a: Id, b: Id, is_forced: bool) {
    let [Some(first), Some(second)] = ranges.get_disjoint_mut([&a, &b]) else { return };
    let merged = match (first.as_mut(), second.as_mut()) {
        (Some(first), Some(second)) => {
            let (small, large) = if first.len() < second.len() { (first, second) } else { (second, first) };
            if !is_forced && small.iter().any(|(&start, &end)| overlaps(large, start, end)) {
                return;
            }
            large.extend(&*small);
            Some(core::mem::take(large))
        }
        _ if is_forced => None,
        _ => return,
    };
    // The variable is named after a parameter if it has one, and otherwise after its first value.
    let key = |id: Id| (body[id].op != Op::Parameter, id);
    let (kept, other) = if key(a) < key(b) { (a, b) } else { (b, a) };
    body[other].variable = kept;
    ranges.remove(&other);
    ranges.insert(kept, merged);
}
