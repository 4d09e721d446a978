//! A launch made from a kernel alone, so that pasted code runs at once.
//!
//! The code tells what each parameter is for. Short trial runs then choose among a few plans, and
//! measure the buffers.

mod arguments;
mod plan;
mod trial;
mod usage;
mod value;

use self::{
    arguments::arguments,
    plan::Plan,
    trial::{Grade, Trial},
    usage::Usage,
};
use super::{Launch, lower::check_length};
use crate::{
    isa::Resolver,
    sim::limits::MAX_SHARED_BYTES,
    summary::Summarizer,
    syntax::{Module, ast::Function},
};

/// No trial starts once this many steps are spent, since the page waits for the guess.
const STEP_BUDGET: u64 = 300_000;

/// What starting a trial costs in steps: for its memory, and for each instruction to lower.
const STEPS_TO_START: u64 = 5_000;
const STEPS_TO_LOWER: u64 = 10;

impl Launch {
    /// A small launch that is likely to run cleanly. It costs a bounded number of short runs.
    ///
    /// ```
    /// use ptxplore_core::{Document, sim::Launch};
    ///
    /// let document = Document::parse(
    ///     ".entry k(.param .u64 y) { ld.param.u64 %rd1, [y]; st.global.f32 [%rd1+8], 1.0; }",
    /// );
    /// let launch = Launch::guess(document.modules().next().unwrap().functions().next().unwrap());
    /// let y = launch.buffers()[0];
    /// assert_eq!((y.name.as_str(), y.element_type.name(), y.len), ("y", "f32", 3));
    /// ```
    pub fn guess(kernel: Function<'_>) -> Self {
        let module = kernel.node().document().module_at(kernel.node().span().start);
        let Some(module) = module.filter(|_| check_length(kernel.instruction_count()).is_ok()) else {
            return Self::new(kernel.name());
        };
        let (usage, shared_bytes) = (Usage::of(kernel), spare_shared_bytes(module, kernel));
        let launch = |plan: &Plan| Self {
            grid: plan.grid,
            block: plan.block,
            shared_bytes,
            args: arguments(kernel, &usage, plan),
            ..Self::new(kernel.name())
        };
        let cost =
            |trial: &Trial| trial.steps + STEPS_TO_START + STEPS_TO_LOWER * kernel.instruction_count() as u64;

        let (mut plan, changes) = Plan::first(kernel, &usage);
        let mut best = Trial::of(module, launch(&plan));
        let mut spent = cost(&best);
        for change in changes {
            if matches!(best.grade, Grade::Works | Grade::MeetsUnsupported | Grade::CannotStart)
                || spent >= STEP_BUDGET
            {
                break;
            }
            let changed = launch(&plan.with(change));
            if changed != launch(&plan) {
                let trial = Trial::of(module, changed);
                spent += cost(&trial);
                if trial.grade > best.grade {
                    (plan, best) = (plan.with(change), trial);
                }
            }
        }
        best.launch
    }
}

/// All the shared memory that is left, if the kernel or a function that it calls names an array of no stated size.
fn spare_shared_bytes(module: Module<'_>, kernel: Function<'_>) -> u32 {
    let mut resolver = Resolver::default();
    let summary = Summarizer::new(module, &mut resolver).summarize(kernel, &mut resolver);
    let shared = summary.map(|summary| summary.memory.shared).filter(|shared| shared.is_dynamic);
    shared.map_or(0, |shared| MAX_SHARED_BYTES.saturating_sub(shared.bytes) as u32)
}
