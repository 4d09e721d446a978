//! Judging a kernel by running it beside one that is known to be right.

use ptxplore_core::{
    Document,
    sim::{Argument, ElementType, Fault, Fill, Launch, Machine, Options, Region, Status, Until},
    syntax::Module,
};
use serde::{Deserialize, Serialize};

use super::{barriers::first_missed, bound::Bound};

/// A trial is not sliced, so an endless loop must be given up on before the page seems to hang.
const MOST_STEPS: u64 = 20_000;

/// The seed of the first buffer that is filled anew.
const OTHER_SEED: u32 = 0x5eed;

/// The runs that a student's kernel has to get right.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// A right kernel. The student's must leave the same values in every buffer.
    pub answer: String,
    /// The launch that the student sees.
    pub launch: Launch,
    /// Further launches, which tell a right kernel from one that only suits the first.
    pub variants: Vec<Variant>,
    /// What the run on the first launch must measure.
    pub bounds: Vec<Bound>,
}

/// A launch that the student does not see.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variant {
    pub launch: Launch,
    /// How it differs, as in "With `n` = 0".
    pub label: String,
}

/// Runs a kernel to its end or its fault, unless that takes more steps than a lesson may.
pub fn run_briefly(module: Module<'_>, launch: &Launch) -> Result<Machine, String> {
    let mut machine = Machine::new(module, launch, Options::default())
        .map_err(|error| format!("The kernel cannot be launched: {}", with_full_stop(error.message)))?;
    match machine.run(Until::End, MOST_STEPS) {
        Status::Running => {
            Err(format!("The kernel has not ended after {MOST_STEPS} steps. Does a loop never stop?"))
        }
        _ => Ok(machine),
    }
}

/// The fault that stopped a run, and then its warnings.
pub fn faults(machine: &Machine) -> impl Iterator<Item = &Fault> {
    machine.fault().into_iter().chain(machine.warnings())
}

impl Trial {
    /// The finished run on the first launch, if the kernel is right on every launch.
    pub(super) fn results(&self, document: &Document, module: Module<'_>) -> Result<Machine, String> {
        let right_document = Document::parse(&*self.answer);
        let answer = right_document.module(0).ok_or("The exercise has no answer to compare with.")?;
        let attempt = |launch: &Launch| {
            let (machine, right) = compare(module, answer, launch)?;
            match first_missed(&machine, document, launch) {
                // A lesson may let threads end before a barrier.
                Some(line) if first_missed(&right, &right_document, launch).is_none() => Err(format!(
                    "The values are right, but only some threads of the block come to the barrier on line \
                     {line}. On a GPU, the block can hang or go on too early."
                )),
                _ => Ok(machine),
            }
        };
        let first = attempt(&self.launch)?;
        let refilled =
            Variant { launch: refilled(&self.launch), label: "With other values in the buffers".into() };
        for Variant { launch, label } in self.variants.iter().chain([&refilled]) {
            attempt(launch).map_err(|failure| format!("{label}, it goes wrong. {failure}"))?;
        }
        Ok(first)
    }
}

/// The runs of the two modules, if the first has no fault and leaves the same values.
fn compare(module: Module<'_>, answer: Module<'_>, launch: &Launch) -> Result<(Machine, Machine), String> {
    let machine = run_briefly(module, launch)?;
    if let Some(fault) = faults(&machine).next() {
        return Err(fault.message.clone());
    }
    let right = run_briefly(answer, launch)?;
    let regions = machine.regions(0);
    for wanted in right.regions(0).iter().filter(|region| region.is_reported) {
        // The student may declare variables in any order, and add some.
        let found = regions.iter().find(|found| found.name == wanted.name && found.size >= wanted.size);
        let found =
            found.ok_or_else(|| format!("Keep `{}`, with its {} bytes.", wanted.name, wanted.size))?;
        compare_buffers(wanted, machine.bytes(found), right.bytes(wanted))?;
    }
    Ok((machine, right))
}

fn compare_buffers(region: &Region, found: &[u8], wanted: &[u8]) -> Result<(), String> {
    let (name, element_type) = (&region.name, region.element_type);
    let pairs = element_type.elements(found).zip(element_type.elements(wanted));
    let mut wrong = pairs
        .enumerate()
        .filter(|(_, (found, wanted))| found != wanted)
        .map(|(index, (found, wanted))| (index, found.to_string(), wanted.to_string()))
        .filter(|(_, found, wanted)| !is_same_value(element_type, found, wanted));
    let Some((index, found, wanted)) = wrong.next() else { return Ok(()) };
    let others = match wrong.count() {
        0 => String::new(),
        1 => " One more element is wrong.".into(),
        count => format!(" {count} more elements are wrong."),
    };
    Err(format!("`{name}[{index}]` is {found}, but should be {wanted}.{others}"))
}

/// Right kernels can differ in the sign of a zero and in the payload of a NaN, which is not shown.
fn is_same_value(element_type: ElementType, one: &str, other: &str) -> bool {
    let is_zero = |text: &str| text.parse() == Ok(0.0);
    one == other || element_type.is_float() && is_zero(one) && is_zero(other)
}

/// The launch with random values in each buffer that had any, so that constants cannot stand in for loads.
fn refilled(launch: &Launch) -> Launch {
    let mut launch = launch.clone();
    let (mut pending, mut seed) = (Vec::from_iter(&mut launch.args), OTHER_SEED);
    while let Some(argument) = pending.pop() {
        match argument {
            Argument::Buffer(buffer) if buffer.fill != Fill::Zeros => {
                buffer.fill = Fill::Random { seed };
                seed += 1;
            }
            Argument::Struct(members) => pending.extend(members.iter_mut().map(|member| &mut member.value)),
            Argument::TensorMap(map) => pending.push(&mut map.memory),
            _ => {}
        }
    }
    launch
}

pub(super) fn with_full_stop(mut message: String) -> String {
    if !message.ends_with(['.', '?']) {
        message.push('.');
    }
    message
}
