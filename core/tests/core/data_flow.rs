//! SSA form, the solver and what stands on them, by example and against naive versions on random functions.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use ptxplore_core::{
    Document,
    flow::{Definition, Direction, Flow, Lattice, Solver, ValueId, Vertex},
    isa::Resolver,
    summary::Summarizer,
    syntax::{Kind, NodeId},
};

use crate::{random_code::*, support::last};

#[test]
fn a_phi_has_an_operand_for_each_edge_and_exists_only_if_it_is_read() {
    let (document, flow) = analysed(
        "TOP: @%p1 bra END; @%p2 bra END; mov.u32 %r1, 1; mov.u32 %r2, 2; @%p3 bra TOP; END: st.u32 [0], %r1;",
    );
    let ssa = flow.ssa().unwrap();
    let operands = |phi| {
        let all = ssa.operands(phi).map(|operand| (operand.from, ssa.definition(operand.value)));
        BTreeMap::from_iter(all)
    };
    let [[top], [end]] = [0, 3].map(|block| <[_; 1]>::try_from(Vec::from_iter(ssa.phis(block))).unwrap());
    assert_eq!(ssa.read_at(last(&document, "%r1").id()), Some(end));
    let (written, carried) =
        (Definition::Result { instruction: 2, previous: None }, Definition::Phi { block: 0 });
    assert_eq!(operands(top), [(None, Definition::Entry), (Some(2), written)].into());
    assert_eq!(operands(end), [(Some(0), carried), (Some(1), carried), (Some(2), written)].into());
    assert_eq!(Vec::from_iter(ssa.users(Vertex::Value(end))), [Vertex::Instruction(5)]);
    assert_eq!(document.node(ssa.mention(end).unwrap().node).unwrap().text(), "%r1");
}

#[test]
fn an_update_reads_one_value_and_makes_another() {
    let (document, flow) = analysed(
        "mov.b32 %f1, 0; @%p1 wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f1, %f2, %f3, %f4}, %rd1, %rd2, 1, 1, 1, 0, 0;",
    );
    let (ssa, accumulator) = (flow.ssa().unwrap(), last(&document, "%f1").id());
    let before = ssa.read_at(accumulator).unwrap();
    assert_eq!(ssa.definition(before), Definition::Result { instruction: 0, previous: None });
    assert_eq!(
        ssa.definition(ssa.written_at(accumulator).unwrap()),
        Definition::Result { instruction: 1, previous: Some(before) }
    );
    assert_eq!([ssa.guard(0), ssa.guard(1)], [None, Some(ssa.read_at(last(&document, "%p1").id()).unwrap())]);
}

#[test]
fn two_components_written_at_once_both_reach_a_read() {
    let (document, flow) = analysed(".reg .v2 .b32 v; mov.b64 {v.x, v.y}, 0; st.v2.b32 [0], v;");
    assert_eq!(flow.reaching_definitions(last(&document, "v;").id()).len(), 2);
    assert_eq!(flow.live_registers(), [1, 1]);
}

#[test]
fn a_trace_follows_the_carry() {
    let (document, flow) =
        analysed("add.cc.u32 %r1, 1, 1; add.cc.u32 %r2, 2, 2; add.u32 %r3, 3, 3; addc.u32 %r4, 0, 0;");
    assert_eq!(flow.trace([last(&document, "%r4").id()]), [1, 3]);
    let ssa = flow.ssa().unwrap();
    let carry = ssa.carry_read(3).unwrap();
    assert_eq!((ssa.carry_written(1), ssa.carry_read(1), ssa.mention(carry)), (Some(carry), None, None));
}

#[test]
fn a_flow_can_be_shared_between_threads_and_equals_itself_once_its_form_is_built() {
    let (_, flow) = analysed("mov.u32 %r1, 0;");
    let unbuilt = flow.clone();
    let count =
        std::thread::scope(|scope| scope.spawn(|| flow.ssa().unwrap().values().len()).join().unwrap());
    assert_eq!((count, &flow), (1, &unbuilt));
}

/// The lattice of constant propagation.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Constant {
    Unreached,
    Known(u32),
    Varying,
}

impl Lattice for Constant {
    fn bottom() -> Self {
        Self::Unreached
    }

    fn join(&mut self, other: &Self) -> bool {
        let joined = match (*self, *other) {
            (own, Self::Unreached) => own,
            (own, other) if own == Self::Unreached || own == other => other,
            _ => Self::Varying,
        };
        std::mem::replace(self, joined) != joined
    }
}

#[test]
fn the_solver_propagates_constants_around_a_loop() {
    let (document, flow) = analysed(
        "mov.u32 %r1, 1; mov.u32 %r2, 2; L: mul.lo.u32 %r1, %r1, %r1; mul.lo.u32 %r2, %r2, %r2; @%p1 bra L; \
         st.v2.u32 [0], {%r1, %r2};",
    );
    let ssa = flow.ssa().unwrap();
    let mut solver = Solver::new(ssa, Direction::Forward);
    solver.raise(Vertex::Instruction(0), &Constant::Known(1));
    solver.raise(Vertex::Instruction(1), &Constant::Known(2));
    solver.solve(&|solver, from, to| match (*solver.fact(from), to) {
        (Constant::Known(factor), Vertex::Instruction(_)) => Constant::Known(factor.wrapping_mul(factor)),
        (fact, _) => fact,
    });
    let stored = |name| *solver.fact(Vertex::Value(ssa.read_at(last(&document, name).id()).unwrap()));
    assert_eq!([stored("%r1"), stored("%r2")], [Constant::Known(1), Constant::Varying]);
}

/// Each mention of a register: its node, its instruction, its number, and whether it is written there.
fn mentions(document: &Document, flow: &Flow, steps: &[Step]) -> Vec<(NodeId, usize, usize, bool)> {
    let mut found = Vec::new();
    for (at, (&id, step)) in flow.instructions().iter().zip(steps).enumerate() {
        let first = usize::from(step.guard.is_some());
        let written = first..first + step.writes.iter().filter(|&&register| register != CARRY).count();
        let nodes = document.node(id).unwrap().descendants();
        let registers = nodes.filter(|node| node.kind() == Kind::Register && node.text().starts_with("%r"));
        for (place, node) in registers.enumerate() {
            found.push((node.id(), at, node.text()[2..].parse().unwrap(), written.contains(&place)));
        }
    }
    found
}

/// Before each instruction, each register with each write that reaches there, by dense iteration.
fn naive_definitions(steps: &[Step]) -> Vec<BTreeSet<(usize, usize)>> {
    let (mut before, mut changed) = (vec![BTreeSet::new(); steps.len()], true);
    while std::mem::take(&mut changed) {
        for (at, step) in steps.iter().enumerate() {
            let mut after: BTreeSet<(usize, usize)> = before[at].clone();
            after.retain(|&(register, _)| !step.overwrites(register));
            after.extend(step.writes.iter().map(|&register| (register, at)));
            for &next in &step.next {
                after.iter().for_each(|&write| changed |= before[next].insert(write));
            }
        }
    }
    before
}

#[test]
fn reaching_definitions_and_traces_agree_with_dense_iteration() {
    for_random_functions(|document, flow, steps| {
        let reaching = naive_definitions(steps);
        let definitions = |register, at: usize| {
            reaching[at].range((register, 0)..(register + 1, 0)).map(|&(_, write)| write)
        };
        for (node, at, register, is_written) in mentions(document, flow, steps) {
            let found = flow.reaching_definitions(node).into_iter().map(|write| write.instruction);
            assert!(found.eq(definitions(register, at)), "%r{register} at L{at} in {}", document.text());
            if (steps.len() - at) % 5 == 1 {
                let starts = if is_written { vec![at] } else { definitions(register, at).collect() };
                let sources = |at: usize| steps[at].inputs().flat_map(move |read| definitions(read, at));
                let expected = Vec::from_iter(closure(starts, sources));
                assert_eq!(flow.trace([node]), expected, "%r{register} at L{at} in {}", document.text());
            }
        }
    });
}

#[test]
fn liveness_agrees_with_dense_iteration() {
    for_random_functions(|document, flow, steps| {
        let (mut live, mut changed) = (vec![BTreeSet::new(); steps.len()], true);
        while std::mem::take(&mut changed) {
            for (at, step) in steps.iter().enumerate().rev() {
                let after = step.next.iter().flat_map(|&next| &live[next]).copied();
                let needed = after.filter(|&register| !step.overwrites(register)).chain(step.inputs());
                let before = BTreeSet::from_iter(needed.filter(|&register| register != CARRY));
                changed |= before != live[at];
                live[at] = before;
            }
        }
        let expected = Vec::from_iter(live.iter().map(|registers| registers.len() as u32));
        assert_eq!(flow.live_registers(), expected, "{}", document.text());
    });
}

/// On any path, a read sees the value that the latest write or phi of its register made.
#[test]
fn a_walk_through_the_graph_meets_the_values_that_the_form_names() {
    let mut rng = Rng::with_seed(6);
    for_random_functions(|document, flow, steps| {
        let (ssa, mentions, text) = (flow.ssa().unwrap(), mentions(document, flow, steps), document.text());
        let register_of = |value| {
            let name = ssa.mention(value).map(|mention| document.node(mention.node).unwrap().text());
            name.map_or(CARRY, |name| name[2..].parse().unwrap())
        };
        for value in ssa.values() {
            let vertex = Vertex::Value(value);
            assert!(ssa.inputs(vertex).all(|input| ssa.users(input).any(|user| user == vertex)), "{text}");
            if let Definition::Phi { block } = ssa.definition(value) {
                let edges = flow.edges().iter().filter(|edge| edge.to == block).map(|edge| Some(edge.from));
                let expected = Vec::from_iter((block == 0).then_some(None).into_iter().chain(edges));
                let mut found = Vec::from_iter(ssa.operands(value).map(|operand| operand.from));
                found.sort();
                assert!(found == expected && ssa.users(vertex).len() > 0, "{text}");
            }
        }
        let (mut held, mut from, mut block) = (BTreeMap::<usize, ValueId>::new(), None, 0);
        let assert_held = |held: &BTreeMap<_, _>, value| match held.get(&register_of(value)) {
            Some(&latest) => assert_eq!(latest, value, "{text}"),
            None => assert_eq!(ssa.definition(value), Definition::Entry, "{text}"),
        };
        for _ in 0..40 {
            for phi in ssa.phis(block) {
                assert_held(&held, ssa.operands(phi).find(|operand| operand.from == from).unwrap().value);
                held.insert(register_of(phi), phi);
            }
            for at in flow.blocks()[block].instructions.clone() {
                let own = || mentions.iter().filter(|mention| mention.1 == at).map(|mention| mention.0);
                let reads =
                    Vec::from_iter(own().filter_map(|node| ssa.read_at(node)).chain(ssa.carry_read(at)));
                assert!(reads.iter().map(|&value| register_of(value)).eq(steps[at].inputs()), "{text}");
                reads.into_iter().for_each(|value| assert_held(&held, value));
                for value in own().filter_map(|node| ssa.written_at(node)).chain(ssa.carry_written(at)) {
                    let Definition::Result { instruction, previous } = ssa.definition(value) else {
                        panic!()
                    };
                    assert_eq!(
                        (instruction, previous.is_none()),
                        (at, steps[at].overwrites(register_of(value)))
                    );
                    previous.into_iter().for_each(|previous| assert_held(&held, previous));
                    held.insert(register_of(value), value);
                }
            }
            let onward = Vec::from_iter(flow.edges().iter().filter(|edge| edge.from == block));
            let Some(edge) = rng.choice(onward) else { break };
            (from, block) = (Some(block), edge.to);
        }
    });
}

/// A thread in which each result is a hash of its instruction and inputs, so that no two computations agree by chance.
#[derive(Clone)]
struct Thread {
    index: u64,
    /// The number of instructions, once it has ended.
    at: usize,
    registers: BTreeMap<usize, u64>,
}

impl Thread {
    fn value(&self, register: usize) -> u64 {
        self.registers.get(&register).copied().unwrap_or(register as u64)
    }

    fn run(&mut self, steps: &[Step], seed: u64) {
        let mix = |hash: u64, value: u64| Rng::with_seed(hash.rotate_left(17) ^ value).u64(..);
        let (step, start) = (&steps[self.at], mix(seed, self.at as u64));
        self.at += 1;
        if step.guard.is_some_and(|guard| mix(start, self.value(guard)) % 2 == 0) {
            return;
        }
        let start = mix(start, if step.reads_thread_index { self.index } else { 0 });
        let result = step.reads.iter().fold(start, |hash, &read| mix(hash, self.value(read)));
        for &register in &step.writes {
            self.registers
                .insert(register, mix(result, if step.is_partial { self.value(register) } else { 0 }));
        }
        if let Some(targets) = &step.targets {
            self.at = targets.get(result as usize % 2).or(targets.first()).copied().unwrap_or(steps.len());
        }
    }
}

/// The instructions that every path from a branch to the end goes through.
fn post_dominators(steps: &[Step], branch: usize) -> BTreeSet<usize> {
    let may_end = |at: usize| match &steps[at].targets {
        Some(targets) if targets.is_empty() => true,
        targets => at + 1 == steps.len() && (targets.is_none() || steps[at].guard.is_some()),
    };
    let ends_without = |cut| {
        closure([branch], |at| steps[at].next.iter().copied().filter(move |&next| next != cut))
            .into_iter()
            .any(may_end)
    };
    let ends = ends_without(usize::MAX);
    (0..steps.len()).filter(|&cut| ends && cut != branch && !ends_without(cut)).collect()
}

/// Two threads run together until they part. They meet again at any instruction that both reach, and at the latest at
/// the post-dominator. Wherever they are together, a branch that is called uniform must read the same in both.
#[test]
fn threads_that_run_together_agree_at_each_uniform_branch() {
    let (mut rng, mut checked_after_meeting) = (Rng::with_seed(7), 0);
    for_random_functions(|document, flow, steps| {
        let module = document.module(0).unwrap();
        let summarizer = Summarizer::new(module, &mut Resolver::default());
        let summary =
            summarizer.summarize(module.functions().next().unwrap(), &mut Resolver::default()).unwrap();
        let uniform = summary.branches.iter().filter(|branch| branch.is_uniform);
        let uniform = BTreeSet::from_iter(uniform.map(|branch| flow.index_of(branch.instruction).unwrap()));
        let mut limits = BTreeMap::new();
        for seed in 0..if uniform.is_empty() { 0 } else { 24 } {
            let mut threads = [1, 2].map(|index| Thread { index, at: 0, registers: BTreeMap::new() });
            let mut have_parted = false;
            for _ in 0..80 {
                let at = threads[0].at;
                let Some(step) = steps.get(at) else { break };
                if uniform.contains(&at) {
                    let agree = step.inputs().all(|read| threads[0].value(read) == threads[1].value(read));
                    assert!(agree, "L{at} in {}", document.text());
                    checked_after_meeting += usize::from(have_parted);
                }
                threads.iter_mut().for_each(|thread| thread.run(steps, seed));
                if threads[0].at == threads[1].at {
                    continue;
                }
                let limit = limits.entry(at).or_insert_with(|| post_dominators(steps, at));
                let [first, second] = threads.clone().map(|thread| {
                    let alone = std::iter::successors(Some(thread), |thread| {
                        let mut next = thread.clone();
                        (next.at < steps.len() && !limit.contains(&next.at))
                            .then(|| next.run(steps, seed))?;
                        Some(next)
                    });
                    Vec::from_iter(alone.take(30))
                });
                let pairs = first.iter().flat_map(|one| second.iter().map(move |other| [one, other]));
                let Some(met) = rng.choice(Vec::from_iter(pairs.filter(|[one, other]| one.at == other.at)))
                else {
                    break;
                };
                (threads, have_parted) = (met.map(Thread::clone), true);
            }
        }
    });
    assert!(checked_after_meeting > 1000, "{checked_after_meeting}");
}
