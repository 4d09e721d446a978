//! From the syntax tree to a [`Program`]. Only what the kernel can reach is lowered.

mod bulk;
mod cluster;
mod control;
mod display_types;
mod extents;
mod form_support;
mod function;
mod instruction;
mod linker;
mod matrix;
mod memory;
mod operands;
mod order;
mod registers;
mod shared;
mod special;
mod sync;
mod tcgen05;
mod variables;
mod wgmma;

pub(super) use self::function::check_length;
use self::linker::Linker;
pub(crate) use self::{extents::tensor_extents, shared::placement_rank};
pub use self::{
    form_support::{FormSupport, RefusedUse, form_support},
    instruction::support,
};
use super::{
    Launch, LaunchError,
    address::Windows,
    memory::DeviceMemory,
    program::{LoweredFunction, Program},
};
use crate::{
    model::ModuleScope,
    syntax::{Module, ast},
    task::Pace,
};

/// Lowers `kernel`, and adds the variables that it or the launch names to `memory`.
pub(super) async fn lower<'a>(
    module: Module<'a>,
    kernel: ast::Function<'a>,
    launch: &'a Launch,
    windows: Windows,
    memory: &mut DeviceMemory,
    pace: &Pace,
) -> Result<Program, LaunchError> {
    let mut linker = Linker::new(module, launch, windows, memory);
    ModuleScope::keep(module, pace).await;
    linker.link(kernel, &pace.stage(0.0..0.7)).await?;
    linker.refuse_mistakes(&pace.stage(0.7..1.0)).await?;
    linker.finish(kernel)
}

impl<'a> Linker<'a, '_> {
    /// Lowers the kernel, and then each function and initialiser that has been named, until none is left.
    async fn link(&mut self, kernel: ast::Function<'a>, pace: &Pace) -> Result<(), LaunchError> {
        let most_registers = kernel.signature().directives().find(|it| it.name() == ".maxnreg");
        self.most_registers = most_registers.and_then(|it| it.numbers().next()?.try_into().ok());
        self.functions.push(LoweredFunction::default());
        self.functions[0] = self.function(kernel, pace).await?;
        self.place_launch_variables()?;
        let mut done = 1;
        loop {
            while let Some((symbol, variable)) = self.uninitialized.pop() {
                self.initialize(symbol, variable);
            }
            let Some(next) = self.functions.get(done) else { return Ok(()) };
            let definition = self.function_named(&next.name);
            if let Some(function) = definition.filter(|found| found.body().is_some() && !found.is_entry()) {
                self.functions[done] = self.function(function, pace).await?;
            }
            done += 1;
        }
    }
}
