//! Stopping a run when something happens, and finding the last write to some bytes.

mod condition;
mod floats;
mod writes;

use alloc::{format, string::String};

pub(super) use self::floats::FloatTypes;
pub use self::writes::WriteSearch;
use self::{condition::Condition, writes::Watched};
use super::{Event, FaultKind, LaunchError, Machine, Site, WarpId, program::Pc, run::CallFrame};

/// What stops a run besides a breakpoint. [`Machine::parse_stop`] makes one.
#[derive(Clone, Debug)]
pub struct Stop(Trigger);

#[derive(Clone, Debug)]
enum Trigger {
    NonFinite,
    Write(Watched),
    Condition(Condition),
}

/// The moment at which a [`Stop`] was met, or a [`WriteSearch`] found its write.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// A whole sentence, with code in backticks.
    pub message: String,
    /// The instruction and thread. For an asynchronous operation, they are those that issued it.
    pub site: Site,
    /// The number of steps before the one in which it happened.
    pub step: u64,
}

impl Hit {
    fn new(site: Site, step: u64, description: &str) -> Self {
        Self { message: site.fault(FaultKind::Trap, description).message, site, step }
    }
}

/// A lane, and what it has done.
type Finding = (usize, String);

/// A step that is about to be taken.
#[derive(Clone, Copy)]
pub(super) struct Upcoming {
    warp: WarpId,
    pc: Pc,
    frame: usize,
    lanes: u32,
    /// The lanes with an infinite input, which the step may overwrite.
    infinite: u32,
}

impl Machine {
    /// Reads what to stop at. `docs/debugging.md` has the forms: `nan`, `out[3, 5]`, `0x7f0010000040` and
    /// `%r5 > 63 && %tid.x == 2`.
    ///
    /// # Errors
    ///
    /// If the text has none of those forms, or names what this run does not have.
    pub fn parse_stop(&self, text: &str) -> Result<Stop, LaunchError> {
        let trigger = match text.trim() {
            text if text.eq_ignore_ascii_case("nan") => Ok(Trigger::NonFinite),
            text if text.contains(['<', '>', '=']) => {
                Condition::parse(text, &self.program).map(Trigger::Condition)
            }
            text => Watched::parse(text, self).map(Trigger::Write),
        };
        trigger.map(Stop).map_err(|why| LaunchError::new(format!("cannot stop there: {why}")))
    }

    pub(super) fn upcoming(&self, stop: &Stop) -> Option<Upcoming> {
        let (warp, path) = self.state.next()?;
        let mut upcoming = Upcoming { warp, pc: path.pc, frame: path.frame, lanes: path.lanes, infinite: 0 };
        if matches!(stop.0, Trigger::NonFinite) {
            upcoming.infinite = floats::infinite_inputs(&self.program.ops[path.pc], self.frame_of(upcoming)?);
        }
        Some(upcoming)
    }

    fn frame_of(&self, step: Upcoming) -> Option<&CallFrame> {
        self.state.warp(step.warp)?.frames.get(step.frame)
    }

    /// Whether the step that has just been taken meets a stop.
    pub(super) fn meets(&self, stop: &Stop, taken: Upcoming, events: &[Event]) -> Option<Hit> {
        let step = self.steps() - 1;
        let in_registers = |find: &dyn Fn(&CallFrame, u32) -> Option<Finding>| {
            let last = self.state.warp(taken.warp)?.last.filter(|last| last.step == step)?;
            let (lane, description) = find(self.frame_of(taken)?, last.lanes)?;
            Some(Hit::new(
                self.program.site(taken.pc, taken.warp.block, 32 * taken.warp.warp as usize + lane),
                step,
                &description,
            ))
        };
        match &stop.0 {
            Trigger::NonFinite => {
                in_registers(&|frame, lanes| floats::in_results(&self.program, taken, frame, lanes))
                    .or_else(|| events.iter().find_map(|event| floats::in_memory(self, event)))
            }
            Trigger::Write(watched) => events.iter().find_map(|event| watched.hit(self, event)),
            Trigger::Condition(condition) => {
                in_registers(&|frame, lanes| condition.find(&self.program, taken, frame, lanes))
            }
        }
    }
}
