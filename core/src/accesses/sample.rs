//! One warp at one moment, which gives the inputs of an address their values.

use alloc::vec::Vec;

use hashbrown::HashSet;

use super::Setting;
use crate::{
    isa::WARP_SIZE,
    lanes::{each_lane, lanes_where},
    values::{Evaluator, Expr, ExprId, Input, Lanes, Values},
};

/// Only so many of the loops around an access are given a round.
const DEEPEST_LOOP: usize = 16;

/// Where variables and the windows of state spaces are taken to lie.
const VARIABLE_SPACING: u64 = 1 << 18;
const WINDOWS: u64 = 1 << 56;

/// A usual length for a row. Rows of it are far apart and well aligned.
pub(super) const MADE_UP: u64 = 4096;

/// Which warp is tried, and when.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moment {
    pub warp: u32,
    /// The block's index along each axis, as far as the grid reaches.
    pub block: u32,
    /// The round of the innermost loop, as far as it goes. Loops around it are half as far each.
    pub round: u64,
}

pub(super) struct Sample<'a> {
    evaluator: Evaluator<'a>,
    inputs: Inputs<'a>,
    /// The lanes that the block has threads for.
    pub present: u32,
}

struct Inputs<'a> {
    values: &'a Values,
    setting: &'a Setting,
    block: [u32; 3],
    /// The parameters that some address starts from.
    pointers: HashSet<Input>,
    makes_up_arguments: bool,
    moment: Moment,
    /// The loops that are under way, each with its round. The counters of the others are not known.
    rounds: Vec<(u32, u64)>,
}

impl<'a> Sample<'a> {
    pub fn new(values: &'a Values, setting: &'a Setting, block: [u32; 3]) -> Self {
        // A device function's caller may pass each thread a pointer of its own.
        let bases =
            values.places().iter().filter_map(|place| place.base).filter(|_| !values.is_of_device_function());
        let pointers = bases.filter_map(|base| match values.expr(base) {
            Expr::Input(input @ Input::Parameter { .. }) => Some(input),
            _ => None,
        });
        let inputs = Inputs {
            values,
            setting,
            block,
            pointers: pointers.collect(),
            moment: Moment::default(),
            rounds: Vec::new(),
            makes_up_arguments: false,
        };
        Self { evaluator: Evaluator::new(values), inputs, present: 0 }
    }

    /// Whether arguments and grid sizes that are not known become [`MADE_UP`], from the next moment on.
    pub fn makes_up_arguments(&mut self, does: bool) {
        self.inputs.makes_up_arguments = does;
    }

    /// Goes to a moment inside the loops around a block.
    pub fn go_to(&mut self, moment: Moment, block: usize) {
        let (values, threads) = (self.inputs.values, self.inputs.block.iter().product::<u32>());
        self.present = lanes_where(|lane| moment.warp * (WARP_SIZE as u32) + (lane as u32) < threads);
        self.inputs.moment = moment;
        self.inputs.rounds.clear();
        self.evaluator.clear();
        let loops: Vec<_> = values.flow().loops_around(block).take(DEEPEST_LOOP).collect();
        for (level, &of_loop) in loops.iter().enumerate().rev() {
            let round = self.possible_round(of_loop, moment.round >> level);
            self.inputs.rounds.push((of_loop as u32, round));
        }
    }

    /// A round, or an earlier one if the loop is known to end before it.
    fn possible_round(&mut self, of_loop: usize, round: u64) -> u64 {
        let (Some(counted), present) = (self.inputs.values.counted_loop(of_loop), self.present) else {
            return round;
        };
        let greatest = |sample: &mut Self, id| {
            let found = sample.evaluate(id);
            (found.known & present == present)
                .then(|| each_lane(present).map(|lane| found.values[lane]).max())?
        };
        match (counted.trips, counted.condition) {
            (Some(trips), _) => greatest(self, trips.count).map_or(round, |count| round % count.max(1)),
            (None, Some(condition)) => {
                let is_last = |&earlier: &u64| {
                    self.inputs.rounds.push((of_loop as u32, earlier));
                    let goes_on = greatest(self, condition);
                    self.inputs.rounds.pop();
                    self.evaluator.clear();
                    goes_on == Some(0)
                };
                (0..round).find(is_last).unwrap_or(round)
            }
            (None, None) => round,
        }
    }

    pub fn evaluate(&mut self, id: ExprId) -> &Lanes {
        self.evaluator.evaluate(id, &mut |input| self.inputs.value(input))
    }
}

impl Inputs<'_> {
    fn value(&self, input: Input) -> Lanes {
        let Self { setting, block, moment, .. } = *self;
        let made_up = self.makes_up_arguments.then_some(MADE_UP);
        let uniform = match input {
            Input::ThreadIndex(axis) => {
                let (stride, size) = (block[..axis.into()].iter().product::<u32>(), block[usize::from(axis)]);
                return Lanes::from_fn(|lane| {
                    Some(((moment.warp * WARP_SIZE as u32 + lane as u32) / stride % size).into())
                });
            }
            Input::Lane => return Lanes::from_fn(|lane| Some(lane as u64)),
            Input::BlockSize(axis) => Some(block[usize::from(axis)].into()),
            Input::BlockIndex(axis) => {
                Some((moment.block % setting.grid.map_or(u32::MAX, |it| it[usize::from(axis)].max(1))).into())
            }
            Input::GridSize(axis) => setting.grid.map(|sizes| sizes[usize::from(axis)].into()).or(made_up),
            Input::Parameter { variable, .. } => setting
                .argument(self.values, input)
                .or(self.pointers.contains(&input).then(|| Setting::buffer_address(variable as usize)))
                .or(made_up),
            // A name that is not declared may be a register.
            Input::Variable(index) => {
                self.values.variables()[index as usize].space.map(|_| VARIABLE_SPACING * u64::from(index))
            }
            Input::Window(_) => Some(WINDOWS),
            Input::Counter(of_loop) => self.rounds.iter().find(|it| it.0 == of_loop).map(|&(_, round)| round),
            _ => None,
        };
        uniform.map_or(Lanes::UNKNOWN, Lanes::uniform)
    }
}
