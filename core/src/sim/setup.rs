//! Laying out the memory that a launch starts with, and lowering its kernel.

use alloc::{format, vec::Vec};

use hashbrown::HashMap;

use super::{
    Argument, Buffer, Fill, Launch, LaunchError, LaunchPart, Member, Space,
    address::Windows,
    lanes::to_bytes,
    launch::pointer_bytes,
    lower::{check_length, lower},
    memory::DeviceMemory,
    program::Program,
    tensor_map::Descriptor,
};
use crate::{
    hardware::TENSOR_MAP_BYTES,
    model::parameter_bytes,
    syntax::{Module, ast::Function},
    task::Pace,
    words::{list, quoted},
};

/// Allocates a launch's memory and lowers its kernel. The buffers become the first extents of global memory, in
/// order.
pub(super) async fn prepare(
    module: Module<'_>,
    kernel: Function<'_>,
    launch: &Launch,
    pace: &Pace,
) -> Result<(Program, DeviceMemory), LaunchError> {
    check_length(kernel.instruction_count())?;
    launch.check_fit(kernel)?;
    let mut files = launch.buffers().into_iter().chain(&launch.variables).flat_map(Buffer::files);
    if let Some(file) = files.find(|file| file.array.is_none()) {
        return Err(LaunchError::new(format!(
            "the launch needs {}, which has not been loaded",
            quoted(&file.name)
        )));
    }
    let windows = Windows::new(module.address_size() == Some(64));
    let mut memory = DeviceMemory::new(windows);
    for (index, buffer) in launch.buffers().into_iter().enumerate() {
        let placed =
            memory.allocate(Space::Global, &buffer.name, buffer.size(), 1, Some(buffer.element_type));
        placed.map_err(LaunchError::new)?;
        memory.reported.push((Space::Global, index));
        if buffer.fill != Fill::Zeros {
            buffer.write_all(memory.bytes_mut(Space::Global, index), pace).await;
        }
    }
    for parameter in kernel.parameters() {
        let name = parameter.declarators().next().map_or("", |it| it.name());
        let placed = memory.allocate(
            Space::Param,
            name,
            parameter_bytes(parameter),
            parameter.alignment().unwrap_or(1),
            None,
        );
        placed.map_err(|message| LaunchError::at(kernel.signature().node().span(), message))?;
    }
    pass_arguments(kernel, launch, &mut memory);
    let program = lower(module, kernel, launch, windows, &mut memory, pace).await?;
    set_variables(kernel, launch, &mut memory, pace).await;
    Ok((program, memory))
}

pub(super) fn find_kernel<'a>(module: Module<'a>, name: &str) -> Result<Function<'a>, LaunchError> {
    let kernels: Vec<_> = module.functions().filter(|it| it.is_entry() && it.body().is_some()).collect();
    let named = kernels.iter().find(|kernel| kernel.name() == name || name.is_empty() && kernels.len() == 1);
    named.copied().ok_or_else(|| {
        let known = list(kernels.iter().map(|kernel| quoted(kernel.name())), "and");
        LaunchError::new(match name {
            _ if kernels.is_empty() => "the module has no kernel (`.entry`) to run".into(),
            "" => format!("the launch must name one of the kernels {known}"),
            _ => format!("the module has no kernel {}; it has {known}", quoted(name)),
        })
        .of(LaunchPart::Kernel)
    })
}

/// Writes the arguments to the kernel's parameters, and stored pointers and tensor maps to their buffers. They must
/// fit, and the buffers must be allocated and filled.
pub(super) fn pass_arguments(kernel: Function<'_>, launch: &Launch, memory: &mut DeviceMemory) {
    let writer = ArgumentWriter::new(kernel, launch, memory);
    for (index, argument) in launch.args.iter().enumerate() {
        writer.write(argument, memory.bytes_mut(Space::Param, index));
    }
    for (index, buffer) in launch.buffers().into_iter().enumerate().filter(|(_, it)| !it.stored.is_empty()) {
        writer.write_members(&buffer.stored, memory.bytes_mut(Space::Global, index));
    }
}

struct ArgumentWriter<'a> {
    /// Each buffer and its address, by name.
    buffers: HashMap<&'a str, (&'a Buffer, u64)>,
    pointer_bytes: usize,
}

impl<'a> ArgumentWriter<'a> {
    fn new(kernel: Function<'_>, launch: &'a Launch, memory: &DeviceMemory) -> Self {
        let places = launch.buffers().into_iter().zip(&memory.segment(Space::Global).layout.extents);
        Self {
            buffers: places
                .map(|(buffer, extent)| (buffer.name.as_str(), (buffer, extent.address)))
                .collect(),
            pointer_bytes: pointer_bytes(kernel) as usize,
        }
    }

    fn write_members(&self, members: &[Member], bytes: &mut [u8]) {
        members.iter().for_each(|member| self.write(&member.value, &mut bytes[member.offset as usize..]));
    }

    fn write(&self, argument: &Argument, bytes: &mut [u8]) {
        let (size, bits) = match argument {
            Argument::Scalar { element_type, bits } => (element_type.size(), *bits),
            Argument::Buffer(buffer) => (self.pointer_bytes, self.buffers[buffer.name.as_str()].1),
            Argument::Pointer { buffer, byte_offset } => {
                (self.pointer_bytes, self.buffers[buffer.as_str()].1.wrapping_add(*byte_offset))
            }
            Argument::Struct(members) => return self.write_members(members, bytes),
            Argument::TensorMap(map) => {
                let Some((name, offset)) = map.start() else { return };
                let (buffer, address) = self.buffers[name];
                let element_type = map.element_type.unwrap_or(buffer.element_type.into());
                let descriptor =
                    Descriptor { address: address + offset, element_type, layout: map.layout.clone() };
                return bytes[..TENSOR_MAP_BYTES].copy_from_slice(&descriptor.encode());
            }
        };
        // An address fits a parameter of 32 bits if the module does not ask for wider ones.
        let size = size.min(bytes.len());
        to_bytes(&mut bytes[..size], bits);
    }
}

async fn set_variables(kernel: Function<'_>, launch: &Launch, memory: &mut DeviceMemory, pace: &Pace) {
    let (buffers, writer) = (launch.buffers().len(), ArgumentWriter::new(kernel, launch, memory));
    for variable in &launch.variables {
        let find = |(space, skipped): (Space, usize)| {
            let mut extents = memory.segment(space).layout.extents.iter().enumerate().skip(skipped);
            Some((space, extents.find(|(_, it)| *it.name == variable.name && it.size >= variable.size())?.0))
        };
        let Some((space, index)) = [(Space::Global, buffers), (Space::Const, 0)].into_iter().find_map(find)
        else {
            continue;
        };
        memory.segment_mut(space).layout.extents[index].element_type = Some(variable.element_type);
        variable.write_all(&mut memory.bytes_mut(space, index)[..variable.size() as usize], pace).await;
        writer.write_members(&variable.stored, memory.bytes_mut(space, index));
        memory.reported.push((space, index));
    }
}
