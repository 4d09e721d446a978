//! What the host gives a kernel: the sizes of grid and block, the arguments, and their memory.

mod buffer;
mod cluster;
mod files;
mod fit;
#[cfg(feature = "serde")]
mod json;
mod setting;
mod validate;

use alloc::{boxed::Box, string::String, vec::Vec};

pub use self::buffer::{Buffer, Fill};
pub(super) use self::{buffer::RANDOM_INTEGERS, fit::check_shared_bytes};
use super::{ElementType, TensorLayout, TensorType};
use crate::{hardware::TENSOR_MAP_BYTES, syntax::ast::Function};

/// The size of the address that a buffer or a pointer passes.
const POINTER_BYTES: u64 = 8;

/// One launch of a kernel. With the `serde` feature it reads and writes the JSON of `docs/launch.md`.
///
/// ```
/// use ptxplore_core::{Document, sim::*};
///
/// let document = Document::parse(".entry k(.param .u64 out) { ld.param.u64 %rd1, [out]; red.global.add.u32 [%rd1], 1; }");
/// let mut launch = Launch::new("k");
/// (launch.grid, launch.block) = ([2, 1, 1], [50, 1, 1]);
/// launch.args.push(Argument::Buffer(Buffer::new("count", ElementType::U32, 1, Fill::Zeros)));
///
/// let mut machine = Machine::new(document.module(0).unwrap(), &launch, Options::default())?;
/// assert_eq!(machine.run(Until::End, u64::MAX), Status::Finished);
/// assert_eq!(machine.bytes(&machine.regions(0)[0]), 100u32.to_le_bytes());
/// # Ok::<(), LaunchError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// The kernel's name. Empty stands for a module's only kernel.
    pub kernel: String,
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// Threads in a block along x, y and z.
    pub block: [u32; 3],
    /// Blocks in a cluster along x, y and z. [`cluster_shape`](Self::cluster_shape) also asks the kernel.
    pub cluster: Option<[u32; 3]>,
    /// Dynamic shared memory for each block.
    pub shared_bytes: u32,
    /// One for each parameter.
    pub args: Vec<Argument>,
    /// Buffers that no parameter names, for pointers to lead to. In JSON they are `buffers`.
    pub extra_buffers: Vec<Buffer>,
    /// Module variables to report. The elements given replace the start of each, and there may be none.
    pub variables: Vec<Buffer>,
}

/// The value of a parameter, or of a member of one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// A number.
    Scalar {
        /// Its type.
        element_type: ElementType,
        /// Its encoding, in the low bits.
        bits: u64,
    },
    /// The address of new global memory.
    Buffer(Buffer),
    /// An address in one of the launch's buffers.
    Pointer {
        /// That buffer's name.
        buffer: String,
        /// The distance from its start.
        byte_offset: u64,
    },
    /// A structure passed by value. Bytes that no member covers are zero.
    Struct(Vec<Member>),
    /// A `CUtensorMap` passed by value.
    TensorMap(Box<TensorMap>),
}

/// What `cuTensorMapEncodeTiled` or one of its im2col relatives is given.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorMap {
    /// Where the tensor starts: an [`Argument::Buffer`] or an [`Argument::Pointer`].
    pub memory: Argument,
    /// The type of its elements, if it is not that of the buffer.
    pub element_type: Option<TensorType>,
    /// The shapes of the tensor and the box.
    pub layout: TensorLayout,
}

/// A part of an [`Argument::Struct`], or what is [stored](Buffer::stored) in a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Bytes from the start of the structure or buffer that holds it.
    pub offset: u32,
    /// What is there.
    pub value: Argument,
}

impl Launch {
    /// A launch of one thread, with no arguments yet.
    pub fn new(kernel: impl Into<String>) -> Self {
        let (args, extra_buffers, variables) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            kernel: kernel.into(),
            grid: [1; 3],
            block: [1; 3],
            cluster: None,
            shared_bytes: 0,
            args,
            extra_buffers,
            variables,
        }
    }

    /// The buffers of the arguments and their members, in order, and then the extra ones.
    pub fn buffers(&self) -> Vec<&Buffer> {
        let (mut buffers, mut pending) = (Vec::new(), Vec::from_iter(self.args.iter().rev()));
        while let Some(argument) = pending.pop() {
            match argument {
                Argument::Buffer(buffer) => buffers.push(buffer),
                Argument::Struct(members) => pending.extend(members.iter().rev().map(|member| &member.value)),
                Argument::TensorMap(map) => pending.push(&map.memory),
                _ => {}
            }
        }
        buffers.extend(&self.extra_buffers);
        buffers
    }

    /// In the order of [`buffers`](Self::buffers).
    pub(super) fn buffers_mut(&mut self) -> Vec<&mut Buffer> {
        let (mut buffers, mut pending) = (Vec::new(), Vec::from_iter(self.args.iter_mut().rev()));
        while let Some(argument) = pending.pop() {
            match argument {
                Argument::Buffer(buffer) => buffers.push(buffer),
                Argument::Struct(members) => {
                    pending.extend(members.iter_mut().rev().map(|member| &mut member.value))
                }
                Argument::TensorMap(map) => pending.push(&mut map.memory),
                _ => {}
            }
        }
        buffers.extend(&mut self.extra_buffers);
        buffers
    }
}

impl Argument {
    /// The bytes that it covers, with addresses of 64 bits. A structure ends with its last member.
    pub fn size(&self) -> u64 {
        self.size_with(POINTER_BYTES)
    }

    fn size_with(&self, pointer_bytes: u64) -> u64 {
        match self {
            Self::Scalar { element_type, .. } => element_type.size() as u64,
            Self::Buffer(_) | Self::Pointer { .. } => pointer_bytes,
            Self::TensorMap(_) => TENSOR_MAP_BYTES as u64,
            Self::Struct(members) => {
                let end = |member: &Member| u64::from(member.offset) + member.value.size_with(pointer_bytes);
                members.iter().map(end).max().unwrap_or(0)
            }
        }
    }
}

impl TensorMap {
    /// A map of a tensor whose elements have the type of its buffer.
    pub fn new(memory: Argument, layout: TensorLayout) -> Self {
        Self { memory, element_type: None, layout }
    }

    /// The name of the buffer that holds the tensor, and the tensor's offset in it.
    pub fn start(&self) -> Option<(&str, u64)> {
        match &self.memory {
            Argument::Buffer(buffer) => Some((&buffer.name, 0)),
            Argument::Pointer { buffer, byte_offset } => Some((buffer, *byte_offset)),
            _ => None,
        }
    }
}

impl Member {
    /// A member at some bytes from the start of its structure.
    pub fn new(offset: u32, value: Argument) -> Self {
        Self { offset, value }
    }
}

pub(super) fn pointer_bytes(kernel: Function<'_>) -> u64 {
    let module = kernel.node().document().module_at(kernel.node().span().start);
    if module.and_then(|module| module.address_size()) == Some(32) { 4 } else { POINTER_BYTES }
}

/// Whether every address of the kernel's module fits in 32 bits.
pub(super) fn has_narrow_addresses(kernel: Function<'_>) -> bool {
    kernel.node().module().address_size() != Some(64)
}
