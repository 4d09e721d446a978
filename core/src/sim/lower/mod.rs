//! From the syntax tree to a [`Program`]. Only what the kernel can reach is lowered.

mod control;
mod function;
mod instruction;
mod linker;
mod matrix;
mod memory;
mod operands;
mod order;
mod registers;
mod shown;
mod special;
mod sync;
mod variables;

pub use self::instruction::support;
use self::linker::Linker;
pub(super) use self::{function::check_length, variables::size_of};
use super::{
    Launch, LaunchError,
    address::Windows,
    memory::Memory,
    program::{Function, Program},
};
use crate::syntax::{Module, ast};

/// Lowers `kernel`, and adds the variables that it or the launch names to `memory`.
pub(super) fn lower<'a>(
    module: Module<'a>,
    kernel: ast::Function<'a>,
    launch: &'a Launch,
    windows: Windows,
    memory: &mut Memory,
) -> Result<Program, LaunchError> {
    let mut linker = Linker::new(module, launch, windows, memory);
    linker.declare_module();
    linker.link(kernel)?;
    linker.refuse_mistakes()?;
    linker.finish()
}

impl<'a> Linker<'a, '_> {
    /// Lowers the kernel, and then each function and initialiser that has been named, until none is left.
    fn link(&mut self, kernel: ast::Function<'a>) -> Result<(), LaunchError> {
        self.functions.push(Function::default());
        self.functions[0] = self.function(kernel)?;
        self.place_launch_variables()?;
        let mut done = 1;
        loop {
            while let Some((symbol, variable)) = self.uninitialized.pop() {
                self.initialize(symbol, variable);
            }
            let Some(next) = self.functions.get(done) else { return Ok(()) };
            let definition = self.definitions.get(next.name.as_str()).copied();
            if let Some(function) = definition.filter(|found| found.body().is_some() && !found.is_entry()) {
                self.functions[done] = self.function(function)?;
            }
            done += 1;
        }
    }
}
