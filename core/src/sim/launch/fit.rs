//! Checking a launch against its kernel's signature and module, without lowering the code.

use alloc::{format, string::String, vec};

use super::{Argument, Launch, has_narrow_addresses, pointer_bytes};
use crate::{
    model::{ModuleScope, parameter_bytes},
    sim::{
        LaunchError, LaunchPart,
        limits::{MAX_BLOCK_THREADS, MAX_GLOBAL_BYTES, MAX_LAUNCH_THREADS, MAX_SHARED_BYTES},
    },
    syntax::ast::{Declarator, Function},
    words::{counted, quoted},
};

const EMPTY: &str = "every size of the grid and the block must be at least 1";

impl Launch {
    /// Whether it names this kernel, or none, and has arguments of the right number and sizes.
    ///
    /// [`check_fit`](Self::check_fit) says why not, and looks at the rest of the launch too.
    pub fn fits(&self, kernel: Function<'_>) -> bool {
        self.check_name(kernel).and_then(|()| self.check_arguments(kernel)).is_ok()
    }

    /// Checks the launch against the kernel. It is quick, since it reads no instructions.
    ///
    /// # Errors
    ///
    /// The errors of [`Machine::new`](crate::sim::Machine::new), each with its [part](LaunchError::part). It
    /// does not find errors in the code, or limits that are exceeded only once the variables that the code uses
    /// are counted.
    pub fn check_fit(&self, kernel: Function<'_>) -> Result<(), LaunchError> {
        self.check_name(kernel)?;
        self.check(MAX_GLOBAL_BYTES)?;
        self.check_block(kernel).map_err(|message| LaunchError::new(message).of(LaunchPart::Block))?;
        self.check_grid().map_err(|message| LaunchError::new(message).of(LaunchPart::Grid))?;
        self.cluster_shape(kernel)?;
        check_shared_bytes(0, self.shared_bytes)?;
        self.check_arguments(kernel)?;
        self.check_variables(kernel)
    }

    pub(super) fn check_name(&self, kernel: Function<'_>) -> Result<(), LaunchError> {
        if self.kernel.is_empty() || self.kernel == kernel.name() {
            return Ok(());
        }
        let message = format!("the launch is for {}, not {}", quoted(&self.kernel), quoted(kernel.name()));
        Err(LaunchError::new(message).of(LaunchPart::Kernel))
    }

    pub(super) fn check_block(&self, kernel: Function<'_>) -> Result<(), String> {
        let block = self.block.map(u64::from);
        let threads = product(block);
        if threads == 0 {
            return Err(EMPTY.into());
        } else if threads > MAX_BLOCK_THREADS {
            return Err(format!("a block of {threads} threads is over the limit of {MAX_BLOCK_THREADS}"));
        }
        for directive in kernel.signature().directives() {
            let mut numbers = directive.numbers();
            let asked @ [x, y, z] = core::array::from_fn(|_| numbers.next().unwrap_or(1));
            match directive.name() {
                ".maxntid" if threads > product(asked) => {
                    return Err(format!(
                        "the kernel's `.maxntid` allows {} threads in a block, not {threads}",
                        product(asked)
                    ));
                }
                ".reqntid" if asked != block => {
                    return Err(format!("the kernel's `.reqntid` needs a block of {x} × {y} × {z} threads"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_grid(&self) -> Result<(), String> {
        match product(self.grid.map(u64::from)).saturating_mul(product(self.block.map(u64::from))) {
            0 => Err(EMPTY.into()),
            1..=MAX_LAUNCH_THREADS => Ok(()),
            _ => Err(format!("the launch has more than {MAX_LAUNCH_THREADS} threads, the limit")),
        }
    }

    pub(super) fn check_arguments(&self, kernel: Function<'_>) -> Result<(), LaunchError> {
        let refuse = |path, message| {
            Err(LaunchError::at(kernel.signature().node().span(), message).of(LaunchPart::Argument(path)))
        };
        let (parameters, pointer_bytes) = (kernel.parameters(), pointer_bytes(kernel));
        let (wanted, given) = (parameters.clone().count(), self.args.len());
        // The parameters that an old kernel declares in its body may be left out, and are then zero.
        if wanted != given && kernel.signature().parameters().count() != given {
            let wanted = counted(wanted, "argument");
            return refuse(vec![], format!("the kernel takes {wanted}, but the launch gives {given}"));
        }
        for (index, (parameter, argument)) in parameters.zip(&self.args).enumerate() {
            let (size, given) = (parameter_bytes(parameter), argument.size_with(pointer_bytes));
            let fits = match argument {
                Argument::Struct(_) => given <= size,
                Argument::Buffer(_) | Argument::Pointer { .. } if size == 4 => has_narrow_addresses(kernel),
                _ => given == size,
            };
            if !fits {
                let name = quoted(parameter.declarators().next().map_or("", |it| it.name()));
                let size = counted(size.try_into().unwrap_or(usize::MAX), "byte");
                return refuse(
                    vec![index],
                    format!("the parameter {name} has {size}, but its argument has {given}"),
                );
            }
        }
        Ok(())
    }

    fn check_variables(&self, kernel: Function<'_>) -> Result<(), LaunchError> {
        let document = kernel.node().document();
        let size_of_variable = |name| {
            let symbol = ModuleScope::of(kernel.node().module()).definition(document.text(), name)?;
            let storage = symbol.meaning.storage().filter(|it| matches!(it.space, ".global" | ".const"))?;
            Some(storage.bytes(Declarator::cast(document.node(symbol.declaration)?)?).unwrap_or(0))
        };
        for (index, variable) in self.variables.iter().enumerate() {
            let (name, given) = (quoted(&variable.name), variable.size());
            let message = match size_of_variable(&variable.name) {
                None => format!("the module has no `.global` or `.const` variable {name}"),
                Some(size) if given > size => {
                    format!("the variable {name} has {size} bytes, but the launch gives it {given}")
                }
                Some(_) => continue,
            };
            return Err(LaunchError::new(message).of(LaunchPart::Variable(index)));
        }
        Ok(())
    }
}

pub(in crate::sim) fn check_shared_bytes(of_variables: u64, dynamic: u32) -> Result<(), LaunchError> {
    let bytes = of_variables + u64::from(dynamic);
    if bytes <= MAX_SHARED_BYTES {
        return Ok(());
    }
    let error = LaunchError::new(format!(
        "a block would have {bytes} bytes of shared memory; the limit is {MAX_SHARED_BYTES}"
    ));
    Err(if of_variables > MAX_SHARED_BYTES { error } else { error.of(LaunchPart::SharedBytes) })
}

pub(super) fn product(sizes: [u64; 3]) -> u64 {
    sizes.into_iter().fold(1, u64::saturating_mul)
}
