//! Checking a launch against its kernel, and laying out the memory that it starts with.

use alloc::{format, string::String, vec, vec::Vec};

use hashbrown::HashMap;

use super::{
    Argument, Launch, LaunchError, Space,
    address::Windows,
    lanes::to_bytes,
    launch::pointer_bytes,
    limits::{MAX_BLOCK_THREADS, MAX_LAUNCH_THREADS},
    lower::{check_length, lower, size_of},
    memory::Memory,
    program::Program,
};
use crate::{
    syntax::{Module, ast::Function},
    words::{counted, list, quoted},
};

pub(super) fn prepare(module: Module<'_>, launch: &Launch) -> Result<(Program, Memory), LaunchError> {
    launch.check()?;
    let kernel = find_kernel(module, &launch.kernel)?;
    check_length(kernel.instruction_count())?;
    let of_kernel = |message| LaunchError::at(kernel.signature().node().span(), message);
    check_shape(kernel, launch).map_err(LaunchError::new)?;
    let windows = Windows::new(module.address_size() == Some(64));
    let mut memory = Memory::new(windows);
    let mut arguments =
        Arguments { addresses: HashMap::new(), pointer_bytes: pointer_bytes(kernel) as usize };
    for buffer in launch.buffers() {
        let placed =
            memory.allocate(Space::Global, &buffer.name, buffer.size(), 1, Some(buffer.element_type));
        let address = placed.map_err(LaunchError::new)?;
        memory.set(Space::Global, address, &buffer.bytes());
        arguments.addresses.insert(&buffer.name, address);
    }
    arguments.pass(kernel, &launch.args, &mut memory).map_err(of_kernel)?;
    let program = lower(module, kernel, launch, windows, &mut memory)?;
    set_variables(launch, &mut memory).map_err(LaunchError::new)?;
    Ok((program, memory))
}

fn find_kernel<'a>(module: Module<'a>, name: &str) -> Result<Function<'a>, LaunchError> {
    let kernels: Vec<_> = module.functions().filter(|it| it.is_entry() && it.body().is_some()).collect();
    let named = kernels.iter().find(|kernel| kernel.name() == name || name.is_empty() && kernels.len() == 1);
    named.copied().ok_or_else(|| {
        let known = list(kernels.iter().map(|kernel| quoted(kernel.name())), "and");
        LaunchError::new(match name {
            _ if kernels.is_empty() => "the module has no kernel (`.entry`) to run".into(),
            "" => format!("the launch must name one of the kernels {known}"),
            _ => format!("the module has no kernel {}; it has {known}", quoted(name)),
        })
    })
}

fn check_shape(kernel: Function<'_>, launch: &Launch) -> Result<(), String> {
    let product = |sizes: [u64; 3]| sizes.into_iter().fold(1, u64::saturating_mul);
    let block = launch.block.map(u64::from);
    let (threads, blocks) = (product(block), product(launch.grid.map(u64::from)));
    if threads == 0 || blocks == 0 {
        return Err("every size of the grid and the block must be at least 1".into());
    } else if threads > MAX_BLOCK_THREADS {
        return Err(format!("a block of {threads} threads is over the limit of {MAX_BLOCK_THREADS}"));
    } else if threads.saturating_mul(blocks) > MAX_LAUNCH_THREADS {
        return Err(format!("the launch has more than {MAX_LAUNCH_THREADS} threads, the limit"));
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

struct Arguments<'a> {
    /// Of the buffers, by name.
    addresses: HashMap<&'a str, u64>,
    pointer_bytes: usize,
}

impl Arguments<'_> {
    fn pass(&self, kernel: Function<'_>, arguments: &[Argument], memory: &mut Memory) -> Result<(), String> {
        let parameters = kernel.signature().parameters();
        let (wanted, given) = (parameters.clone().count(), arguments.len());
        if wanted != given {
            return Err(format!(
                "the kernel takes {}, but the launch gives {given}",
                counted(wanted, "argument")
            ));
        }
        for (parameter, argument) in parameters.zip(arguments) {
            let (name, size) =
                (parameter.declarators().next().map_or("", |it| it.name()), size_of(parameter));
            let address =
                memory.allocate(Space::Param, name, size, parameter.alignment().unwrap_or(1), None)?;
            let mut bytes = vec![0; size as usize];
            let is_struct = matches!(argument, Argument::Struct(_));
            if self.write(argument, &mut bytes).is_none_or(|written| written != bytes.len() && !is_struct) {
                let (size, given) = (counted(bytes.len(), "byte"), argument.size());
                return Err(format!(
                    "the parameter {} has {size}, but its argument has {given}",
                    quoted(name)
                ));
            }
            memory.set(Space::Param, address, &bytes);
        }
        Ok(())
    }

    /// The number of bytes written, unless they do not fit.
    fn write(&self, argument: &Argument, bytes: &mut [u8]) -> Option<usize> {
        let address = |name: &str| self.addresses.get(name).copied();
        let (size, bits) = match argument {
            Argument::Scalar { element_type, bits } => (element_type.size(), *bits),
            Argument::Buffer(buffer) => (self.pointer_bytes, address(&buffer.name)?),
            Argument::Pointer { buffer, byte_offset } => {
                (self.pointer_bytes, address(buffer)?.wrapping_add(*byte_offset))
            }
            Argument::Struct(members) => {
                for member in members {
                    self.write(&member.value, bytes.get_mut(member.offset as usize..)?)?;
                }
                return Some(bytes.len());
            }
        };
        to_bytes(bytes.get_mut(..size)?, bits);
        Some(size)
    }
}

fn set_variables(launch: &Launch, memory: &mut Memory) -> Result<(), String> {
    let buffers = launch.buffers().len();
    memory.reported = (0..buffers).map(|index| (Space::Global, index)).collect();
    for variable in &launch.variables {
        let find = |(space, skipped): (Space, usize)| {
            let mut extents = memory.segment(space).layout.extents.iter().enumerate().skip(skipped);
            Some((space, extents.find(|(_, extent)| *extent.name == variable.name)?.0))
        };
        let Some((space, index)) = [(Space::Global, buffers), (Space::Const, 0)].into_iter().find_map(find)
        else {
            continue;
        };
        let extent = &mut memory.segment_mut(space).layout.extents[index];
        if variable.size() > extent.size {
            let (name, size, given) = (quoted(&variable.name), extent.size, variable.size());
            return Err(format!("the variable {name} has {size} bytes, but the launch gives it {given}"));
        }
        extent.element_type = Some(variable.element_type);
        let address = extent.address;
        memory.set(space, address, &variable.bytes());
        memory.reported.push((space, index));
    }
    Ok(())
}
