//! Guessing a launch from a kernel's code, so that pasted code runs at once.
//!
//! `trace` infers from the kernel's values what each parameter is for. `search` then makes short trial runs to choose among a few plans
//! and to measure the buffers.

mod arguments;
mod box_bytes;
mod caveats;
mod coverage;
mod inputs;
mod memory;
mod origins;
mod parameters;
mod plan;
mod rounds;
mod runner;
mod search;
mod shape;
mod tensor_maps;
mod tiles;
mod trace;
mod trial;
mod usage;

use alloc::vec;

pub use self::{caveats::Guess, parameters::ParameterUse};
use self::{caveats::NOT_TRIED, search::search, usage::Usage};
use super::{Launch, lower::check_length};
use crate::{Task, syntax::ast::Function};

impl Launch {
    /// Guesses a small launch that stays in bounds and covers as much code as it can. If a trial finds a race,
    /// the guess keeps that launch. It costs a bounded number of short runs.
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
        Self::guessing(kernel).finish().launch
    }

    /// Does the work of [`guess`](Self::guess) in slices, and adds the caveats.
    pub fn guessing(kernel: Function<'_>) -> Task<'_, Guess> {
        Task::new(move |pace| async move {
            let module = kernel.node().document().module_at(kernel.node().span().start);
            let Some(module) = module.filter(|_| check_length(kernel.instruction_count()).is_ok()) else {
                return Guess { launch: Self::new(kernel.name()), caveats: vec![NOT_TRIED.into()] };
            };
            let usage = Usage::of(module, kernel, &pace.stage(0.0..0.2)).await;
            search(module, kernel, &usage, &pace.stage(0.2..1.0)).await
        })
    }
}
