//! Every expression is evaluated beside the interpreter, and must give what the register holds.

use std::collections::HashMap;

use fastrand::Rng;
use ptxplore_core::{
    Analysis, Document,
    flow::ValueId,
    sim::{Argument, LaneState, Launch, Machine, Options, RegisterView, Status, Until, WarpId},
    syntax::ast::Function,
    values::{Evaluator, Expr, ExprId, Input, Lanes, Printer, Values},
};

use super::random_kernel::random_kernel;
use crate::support::*;

/// Of each kernel, two warps are followed for so many steps together, within so many of all warps.
const STEPS_FOLLOWED: usize = 1000;
const MOST_STEPS: u64 = 200_000;

/// What the inputs of the expressions are in one warp.
#[derive(Default)]
struct Warp {
    inputs: HashMap<Input, Lanes>,
    /// By lane: the instruction that it ran last.
    previous: [Option<usize>; 32],
}

impl Warp {
    fn set(&mut self, input: Input, lane: usize, value: Option<u64>) {
        let lanes = self.inputs.entry(input).or_insert(Lanes::UNKNOWN);
        lanes.values[lane] = value.unwrap_or(0);
        lanes.known = lanes.known & !(1 << lane) | u32::from(value.is_some()) << lane;
    }
}

struct Follower<'a> {
    name: &'a str,
    analysis: &'a Analysis,
    values: &'a Values,
    launch: &'a Launch,
    /// The bytes of each parameter, with room to read eight at any offset.
    parameters: Vec<Vec<u8>>,
    /// By block, since a shared address has the block's rank.
    addresses: Vec<HashMap<String, u64>>,
    checks_trips: bool,
    counts: Counts,
}

#[derive(Clone, Copy, Debug, Default)]
struct Counts {
    /// Registers that were compared in some lane, and that could not be since an input was not known.
    compared: usize,
    skipped: usize,
    trip_counts: usize,
}

fn encode(argument: &Argument, addresses: &HashMap<String, u64>, bytes: &mut [u8]) {
    let word = match argument {
        Argument::Scalar { bits, .. } => *bits,
        Argument::Buffer(buffer) => addresses[&buffer.name],
        Argument::Pointer { buffer, byte_offset } => addresses[buffer] + byte_offset,
        Argument::Struct(members) => {
            return members
                .iter()
                .for_each(|it| encode(&it.value, addresses, &mut bytes[it.offset as usize..]));
        }
        // Only copies read a tensor map.
        _ => return,
    };
    bytes[..argument.size() as usize].copy_from_slice(&word.to_le_bytes()[..argument.size() as usize]);
}

fn coordinates(index: u32, [x, y, _]: [u32; 3]) -> [u32; 3] {
    [index % x, index / x % y, index / x / y]
}

impl Follower<'_> {
    fn evaluate(&self, evaluator: &mut Evaluator<'_>, expr: ExprId, id: WarpId, warp: &Warp) -> Lanes {
        let (launch, uniform) = (self.launch, |value: u32| Lanes::uniform(value.into()));
        let addresses = &self.addresses[id.block as usize];
        *evaluator.evaluate(expr, &mut |input| match input {
            Input::ThreadIndex(axis) => Lanes::from_fn(|lane| {
                Some(coordinates(32 * id.warp + lane as u32, launch.block)[axis as usize].into())
            }),
            Input::BlockIndex(axis) => uniform(coordinates(id.block, launch.grid)[axis as usize]),
            Input::BlockSize(axis) => uniform(launch.block[axis as usize]),
            Input::GridSize(axis) => uniform(launch.grid[axis as usize]),
            Input::Lane => Lanes::from_fn(|lane| Some(lane as u64)),
            Input::Parameter { variable, offset } => {
                let bytes = &self.parameters[self.values.variables()[variable as usize].parameter.unwrap()];
                let word = bytes.get(offset as usize..offset as usize + 8);
                word.map_or(Lanes::UNKNOWN, |word| {
                    Lanes::uniform(u64::from_le_bytes(word.try_into().unwrap()))
                })
            }
            Input::Variable(index)
                if addresses.contains_key(&self.values.variables()[index as usize].name) =>
            {
                Lanes::uniform(addresses[&self.values.variables()[index as usize].name])
            }
            _ => warp.inputs.get(&input).copied().unwrap_or(Lanes::UNKNOWN),
        })
    }

    /// What the register of a value holds now, unless another has its name.
    fn held(&self, value: ValueId, registers: &[RegisterView]) -> Lanes {
        let name = self.values.ssa().mention(value).map(|it| self.analysis.node(it.node).unwrap().text());
        let mut namesakes = registers.iter().filter(|register| Some(&*register.name) == name);
        match (namesakes.next(), namesakes.next()) {
            (Some(register), None) => Lanes::from_fn(|lane| register.values[lane].map(|word| word as u64)),
            _ => Lanes::UNKNOWN,
        }
    }

    /// Notes that some lanes have come to an instruction, and checks their latest results and what they will read.
    fn arrive(
        &mut self,
        index: usize,
        lanes: &[usize],
        id: WarpId,
        warp: &mut Warp,
        registers: &[RegisterView],
    ) {
        let (flow, ssa) = (self.values.flow(), self.values.ssa());
        let (block, evaluator) = (flow.block_of(index), &mut Evaluator::new(self.values));
        let mut groups = HashMap::<_, Vec<_>>::new();
        lanes
            .iter()
            .for_each(|&lane| groups.entry(warp.previous[lane].replace(index)).or_default().push(lane));
        for (previous, lanes) in groups {
            let results: Vec<_> = previous.into_iter().flat_map(|previous| ssa.results(previous)).collect();
            self.note(&results, &lanes, warp, registers);
            self.compare(&results, &lanes, id, warp, registers);
            if flow.blocks()[block].instructions.start != index || previous == Some(index) {
                continue;
            }
            for (of_loop, own) in flow.loops().iter().enumerate() {
                let is_inside = |block| flow.loops_around(block).any(|it| it == of_loop);
                let was_inside = previous.is_some_and(|previous| is_inside(flow.block_of(previous)));
                let counter = Input::Counter(of_loop as u32);
                let rounds = warp.inputs.get(&counter).copied().unwrap_or(Lanes::UNKNOWN);
                if own.header == block {
                    lanes.iter().for_each(|&lane| {
                        warp.set(counter, lane, Some(if was_inside { rounds.values[lane] + 1 } else { 0 }))
                    });
                }
                let trips = self.values.counted_loop(of_loop).unwrap().trips.filter(|_| self.checks_trips);
                if let Some(trips) = trips.filter(|trips| previous == Some(trips.test) && !is_inside(block)) {
                    evaluator.clear();
                    let count = self.evaluate(evaluator, trips.count, id, warp);
                    for &lane in lanes.iter().filter(|&&lane| count.get(lane).is_some()) {
                        let said = Printer::new(self.values, self.analysis).counted_loop(of_loop);
                        assert_eq!(
                            count.values[lane],
                            rounds.values[lane] + u64::from(!trips.tests_first),
                            "{}: {said}",
                            self.name
                        );
                        self.counts.trip_counts += 1;
                    }
                }
            }
            self.note(&ssa.phis(block).collect::<Vec<_>>(), &lanes, warp, registers);
        }
        let operands = self.analysis.node(flow.instructions()[index]).unwrap().descendants();
        self.compare(
            &operands.filter_map(|node| ssa.read_at(node.id())).collect::<Vec<_>>(),
            lanes,
            id,
            warp,
            registers,
        );
    }

    fn note(&self, defined: &[ValueId], lanes: &[usize], warp: &mut Warp, registers: &[RegisterView]) {
        for &value in defined {
            let held = self.held(value, registers);
            lanes.iter().for_each(|&lane| warp.set(Input::Unknown(value), lane, held.get(lane)));
        }
    }

    fn compare(
        &mut self,
        values: &[ValueId],
        lanes: &[usize],
        id: WarpId,
        warp: &mut Warp,
        registers: &[RegisterView],
    ) {
        let evaluator = &mut Evaluator::new(self.values);
        for &value in values {
            let (expr, held) = (self.values.of_value(value), self.held(value, registers));
            let (expected, bounds) = (self.evaluate(evaluator, expr, id, warp), self.values.bounds(expr));
            let lanes: Vec<_> = lanes.iter().copied().filter(|&lane| held.get(lane).is_some()).collect();
            for &lane in &lanes {
                let word = held.values[lane];
                let is_within = (bounds.min..=bounds.max).contains(&word)
                    && word & bounds.zeros == 0
                    && !word & bounds.ones == 0;
                let is_right =
                    expected.get(lane).map_or(!self.checks_trips || is_within, |it| it == word && is_within);
                let node = || self.analysis.node(self.values.ssa().mention(value).unwrap().node).unwrap();
                assert!(
                    is_right,
                    "{}: line {}: {} is {word:#x} in lane {lane}, but {} gives {:x?} within {bounds:x?}",
                    self.name,
                    node().position().line,
                    node().text(),
                    Printer::new(self.values, self.analysis).expr(expr),
                    expected.get(lane),
                );
            }
            match lanes.first() {
                Some(&lane) if expected.get(lane).is_none() => {
                    self.counts.skipped += 1;
                    self.learn_address(expr, held.values[lane], lane, id, warp);
                }
                Some(_) => self.counts.compared += 1,
                None => {}
            }
        }
    }

    /// The interpreter does not tell where windows and local variables lie, so each is taken from its first use.
    fn learn_address(&self, expr: ExprId, held: u64, lane: usize, id: WarpId, warp: &mut Warp) {
        for part in self.values.expr(expr).parts().chain([expr]) {
            let Expr::Input(input @ (Input::Window(_) | Input::Variable(_))) = self.values.expr(part) else {
                continue;
            };
            if warp.inputs.contains_key(&input) || self.values.bits(part) < 64 && part != expr {
                continue;
            }
            let [at_zero, at_page] = [0, 4096].map(|address| {
                warp.inputs.insert(input, Lanes::uniform(address));
                self.evaluate(&mut Evaluator::new(self.values), expr, id, warp).get(lane)
            });
            match at_zero.zip(at_page).filter(|&(at_zero, at_page)| at_page.wrapping_sub(at_zero) == 4096) {
                Some((rest, _)) => warp.inputs.insert(input, Lanes::uniform(held.wrapping_sub(rest))),
                None => warp.inputs.remove(&input),
            };
        }
    }
}

/// Runs a kernel, and follows its first warp and one that is chosen at random.
fn follow(
    name: &str,
    analysis: &Analysis,
    kernel: Function<'_>,
    launch: &Launch,
    checks_trips: bool,
    rng: &mut Rng,
) -> Counts {
    let Ok(mut machine) = Machine::new(analysis.module(0).unwrap(), launch, Options::default()) else {
        return Counts::default();
    };
    let values = analysis.values(kernel.node()).finish().unwrap();
    let addresses_in = |block| machine.regions(block).into_iter().map(|it| (it.name, it.address)).collect();
    let addresses: Vec<HashMap<_, _>> = (0..machine.blocks().min(4)).map(addresses_in).collect();
    let bytes = |argument: &Argument| {
        let mut bytes = vec![0; argument.size() as usize + 8];
        encode(argument, &addresses[0], &mut bytes);
        bytes
    };
    let parameters = launch.args.iter().map(bytes).collect();
    let mut follower = Follower {
        name,
        analysis,
        values: &values,
        launch,
        parameters,
        addresses,
        checks_trips,
        counts: Counts::default(),
    };
    let other = WarpId::new(rng.u32(..machine.blocks().min(4)), rng.u32(..machine.warps_per_block()));
    let mut warps: HashMap<_, _> = [WarpId::new(0, 0), other].map(|id| (id, Warp::default())).into();
    let mut steps = 0;
    while let Some(id) =
        machine.next_warp().filter(|_| steps < STEPS_FOLLOWED && machine.steps() < MOST_STEPS)
    {
        if let Some(warp) = warps.get_mut(&id) {
            let view = machine.warp(id);
            if let Some(index) = view.next.and_then(|next| values.flow().index_of(next)) {
                let lanes: Vec<_> = (0..32).filter(|&lane| view.lanes[lane] == LaneState::Active).collect();
                follower.arrive(index, &lanes, id, warp, &machine.registers(id));
                steps += 1;
            }
        }
        if machine.run(Until::Step(machine.steps() + 1), u64::MAX) != Status::Reached {
            break;
        }
    }
    follower.counts
}

fn total(counts: impl Iterator<Item = Counts>) -> Counts {
    counts.fold(Counts::default(), |a, b| Counts {
        compared: a.compared + b.compared,
        skipped: a.skipped + b.skipped,
        trip_counts: a.trip_counts + b.trip_counts,
    })
}

#[test]
fn expressions_give_the_registers_of_every_kernel_with_a_launch() {
    let rng = &mut Rng::with_seed(14);
    let counts = total(launch_cases().map(|(name, analysis, launch)| {
        follow(&name, &analysis, launched_kernel(&analysis, &launch), &launch, true, rng)
    }));
    println!("{counts:?}");
    assert!(counts.compared > 20 * counts.skipped && counts.trip_counts > 0, "{counts:?}");
}

#[test]
fn expressions_give_the_registers_of_the_corpus_under_guessed_launches() {
    let rng = &mut Rng::with_seed(15);
    let counts = total(table(&roots().pop().unwrap().join("corpus/MANIFEST.tsv"), []).into_iter().flat_map(
        |(path, [])| {
            let (name, text) = (path.display().to_string(), read(&path));
            let analysis = Analysis::new(Document::parse(text));
            let kernels = analysis.module(0).into_iter().flat_map(|module| module.functions());
            let kernels = kernels.filter(|it| it.is_entry() && it.body().is_some());
            let counts =
                kernels.map(|kernel| follow(&name, &analysis, kernel, &guessed_launch(kernel), true, rng));
            counts.collect::<Vec<_>>()
        },
    ));
    println!("{counts:?}");
    assert!(counts.compared > 20 * counts.skipped, "{counts:?}");
}

#[test]
fn expressions_give_the_registers_of_random_kernels() {
    let seeds = std::env::var("PTXPLORE_SEEDS").map_or(400, |count| count.parse().unwrap());
    let counts = total((0..seeds).map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let (text, launch) = random_kernel(rng);
        let analysis = Analysis::new(parse_valid(&text));
        let counts = follow(&text, &analysis, launched_kernel(&analysis, &launch), &launch, false, rng);
        assert!(counts.compared > 50, "{:?} in {text}", analysis.diagnostics().finish());
        counts
    }));
    println!("{counts:?}");
    assert!(counts.compared > 20 * counts.skipped, "{counts:?}");
}
