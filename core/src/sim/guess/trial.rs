//! Running a launch with memory to spare, to see whether it works and how much it needs.

use alloc::collections::BTreeMap;

use crate::{
    sim::{FaultKind, Fill, Launch, Machine, Options, Region, Space, Until, launch::RANDOM_INTEGERS},
    syntax::Module,
};

/// The elements that a trial's buffers share, and the least that each gets.
const SPARE_ELEMENTS: u64 = 1 << 19;
const LEAST_SPARE_ELEMENTS: u64 = 1 << 12;

/// The length of a buffer whose use was not seen to the end.
const USUAL_LEN: u64 = 1024;

/// A launch that takes longer is too long to learn from.
const MOST_STEPS: u64 = 100_000;

/// How a trial went, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Grade {
    CannotStart,
    TooLong,
    /// With the steps that went well.
    Faults(u64),
    ChangesNothing,
    /// It gets as far as any launch can.
    MeetsUnsupported,
    Warns,
    Works,
}

pub(super) struct Trial {
    /// With its memory cut down to what the run touched.
    pub launch: Launch,
    pub grade: Grade,
    pub steps: u64,
}

impl Trial {
    pub fn of(module: Module<'_>, mut launch: Launch) -> Self {
        let spare = (SPARE_ELEMENTS / (launch.buffers().len() as u64).max(4)).max(LEAST_SPARE_ELEMENTS);
        launch.buffers_mut().into_iter().for_each(|buffer| buffer.len = spare);
        let options = Options { most_steps: MOST_STEPS, ..Options::default() };
        let Ok(mut machine) = Machine::new(module, &launch, options) else {
            launch.buffers_mut().into_iter().for_each(|buffer| buffer.len = USUAL_LEN);
            return Self { launch, grade: Grade::CannotStart, steps: 0 };
        };
        machine.state.log.reaches = Some(BTreeMap::new());
        machine.run(Until::End, u64::MAX);

        let mut has_effect = !machine.printed().is_empty() || launch.buffers().is_empty();
        let (regions, reaches) = (machine.regions(0), machine.state.log.reaches.take().unwrap_or_default());
        let reach = |space, address| reaches.get(&(space, address)).copied().unwrap_or(0);
        for buffer in launch.buffers_mut() {
            let is_its = |region: &&Region| region.is_reported && region.name == buffer.name;
            let Some(region) = regions.iter().find(is_its) else { continue };
            let least = match buffer.fill {
                _ if machine.fault().is_some() => USUAL_LEN,
                // A shorter one would hold other values.
                Fill::Random { .. } if !buffer.element_type.is_float() => RANDOM_INTEGERS,
                _ => 1,
            };
            let touched = reach(Space::Global, region.address);
            buffer.len = touched.div_ceil(buffer.element_type.size() as u64).max(least);
            has_effect = has_effect || !machine.bytes(region).starts_with(&buffer.bytes());
        }
        if machine.fault().is_none() {
            launch.shared_bytes = reach(Space::Shared, machine.program.dynamic_shared().0) as u32;
        }
        let grade = match machine.fault().map(|fault| fault.kind) {
            Some(FaultKind::Limit) => Grade::TooLong,
            Some(FaultKind::Unsupported) => Grade::MeetsUnsupported,
            Some(_) => Grade::Faults(machine.steps()),
            None if !has_effect => Grade::ChangesNothing,
            None if machine.warnings().is_empty() => Grade::Works,
            None => Grade::Warns,
        };
        Self { launch, grade, steps: machine.steps() }
    }
}
