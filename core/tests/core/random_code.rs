//! Random functions with guards, carries, partial writes, loops, irreducible cycles and unreachable code.

use std::collections::BTreeSet;

use fastrand::Rng;
use ptxplore_core::{Document, flow::Flow, isa::Resolver};

use crate::support::items;

/// The carry flag's number among the registers.
pub const CARRY: usize = 1000;

/// One instruction, as the naive analyses see it.
#[derive(Default)]
pub struct Step {
    pub guard: Option<usize>,
    /// In text order and without the guard. The carry flag is last.
    pub reads: Vec<usize>,
    /// The carry flag is last.
    pub writes: Vec<usize>,
    /// Whether it writes only one component.
    pub is_partial: bool,
    pub reads_thread_index: bool,
    /// `None` if it is no jump. A return has an empty list.
    pub targets: Option<Vec<usize>>,
    /// The instructions that may run next. The end of the function is left out.
    pub next: Vec<usize>,
}

impl Step {
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        self.guard.into_iter().chain(self.reads.iter().copied())
    }

    pub fn overwrites(&self, register: usize) -> bool {
        self.writes.contains(&register) && self.guard.is_none() && !self.is_partial
    }
}

pub fn analysed(body: &str) -> (Document, Flow) {
    let document = Document::parse(format!(".entry k(.param .u64 out) {{\n{body}\n}}"));
    let flow = Flow::of(items(&document).next().unwrap(), &mut Resolver::default()).unwrap();
    (document, flow)
}

/// Instruction `i` has the label `Li`. Jumps go less than `reach` instructions far.
fn random_function(rng: &mut Rng, count: usize, registers: usize, reach: usize) -> (String, Vec<Step>) {
    let (mut text, mut steps) = (String::new(), Vec::new());
    let (guarded_jumps, guarded_others, kinds) = (rng.u8(3..=10), rng.u8(0..6), rng.u8(16..26));
    for index in 0..count {
        let [guard, d, a, b] = [0; 4].map(|_| rng.usize(..registers));
        let [first, second] =
            [0; 2].map(|_| rng.usize(index.saturating_sub(reach / 2)..count.min(index + reach)));
        let jump = |reads: &[usize], targets: &[usize]| Step {
            reads: reads.into(),
            targets: Some(targets.into()),
            ..Step::default()
        };
        let compute = |reads: &[usize], writes: &[usize]| Step {
            reads: reads.into(),
            writes: writes.into(),
            ..Step::default()
        };
        let (code, mut step) = match rng.u8(..kinds) {
            0..5 => (format!("bra L{first}"), jump(&[], &[first])),
            5 => (
                format!("brx.idx %r{a}, T{index}; T{index}: .branchtargets L{first}, L{second}"),
                jump(&[a], &[first, second]),
            ),
            6 if rng.bool() => ("ret".into(), jump(&[], &[])),
            7 => (format!("add.cc.u32 %r{d}, %r{a}, 1"), compute(&[a], &[d, CARRY])),
            8 if rng.bool() => (format!("addc.u32 %r{d}, %r{a}, 1"), compute(&[a, CARRY], &[d])),
            8 => (format!("addc.cc.u32 %r{d}, %r{a}, 1"), compute(&[a, CARRY], &[d, CARRY])),
            9 => (format!("mov.u32 %r{d}.x, %r{a}"), Step { is_partial: true, ..compute(&[a], &[d]) }),
            10 if a != d => (format!("mov.b64 {{%r{d}, %r{a}}}, %r{b}"), compute(&[b], &[d, a])),
            11 => (format!("mov.u32 %r{d}, %tid.x"), Step { reads_thread_index: true, ..compute(&[], &[d]) }),
            12..15 => (format!("add.u32 %r{d}, %r{a}, %r{b}"), compute(&[a, b], &[d])),
            15..20 => (format!("add.u32 %r{d}, %r{d}, 1"), compute(&[d], &[d])),
            _ => (format!("mov.u32 %r{d}, {index}"), compute(&[], &[d])),
        };
        let guarded = if step.targets.is_some() { guarded_jumps } else { guarded_others };
        step.guard = (rng.u8(..10) < guarded).then_some(guard);
        let goes_on = (step.targets.is_none() || step.guard.is_some()) && index + 1 < count;
        step.next = step.targets.iter().flatten().copied().chain(goes_on.then_some(index + 1)).collect();
        let guard = step.guard.map_or(String::new(), |guard| format!("@%r{guard} "));
        text += &format!("L{index}: {guard}{code};\n");
        steps.push(step);
    }
    (text, steps)
}

/// Checks many short functions with few registers, and some longer ones with more.
pub fn for_random_functions(mut check: impl FnMut(&Document, &Flow, &[Step])) {
    let (mut rng, mut met) = (Rng::with_seed(4), [0; 3]);
    for round in 0..1000 {
        let (count, registers) = if round % 8 == 0 {
            (rng.usize(30..90), rng.usize(3..30))
        } else {
            (rng.usize(1..30), rng.usize(2..9))
        };
        let reach = rng.choice([4, 8, 20, 300]).unwrap();
        let (text, steps) = random_function(&mut rng, count, registers, reach);
        let (document, flow) = analysed(&text);
        check(&document, &flow, &steps);
        let is_reachable = |block: usize| flow.blocks()[block].is_reachable;
        met[0] += usize::from(flow.loops().iter().any(|found| found.depth > 1));
        met[1] += usize::from(flow.edges().iter().any(|edge| edge.is_irreducible));
        met[2] +=
            usize::from(flow.edges().iter().any(|edge| !is_reachable(edge.from) && is_reachable(edge.to)));
    }
    assert!(met.iter().all(|&functions| functions > 30), "too few nested, irreducible or dead: {met:?}");
}

/// Everything that `next` leads to from `starts`, those included.
pub fn closure<I: IntoIterator<Item = usize>>(
    starts: impl IntoIterator<Item = usize>,
    next: impl Fn(usize) -> I,
) -> BTreeSet<usize> {
    let (mut seen, mut pending) = (BTreeSet::new(), Vec::from_iter(starts));
    while let Some(node) = pending.pop() {
        if seen.insert(node) {
            pending.extend(next(node));
        }
    }
    seen
}
