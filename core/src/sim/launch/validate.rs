//! The checks of a launch that do not depend on its kernel.

use alloc::{format, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::{Argument, Buffer, Fill, Launch, Member, TensorMap};
use crate::{
    sim::{ElementType, LaunchError, LaunchPart, limits::MAX_GLOBAL_BYTES, tensor_map::TENSOR_MAP_ALIGNMENT},
    words::{counted, quoted},
};

struct Validator<'a> {
    buffers: HashMap<&'a str, &'a Buffer>,
    seen: HashSet<&'a str>,
    /// The global memory that is left for the remaining buffers.
    remaining_bytes: u64,
}

impl Launch {
    /// Finds a repeated name, a buffer over the limit, a pointer to no buffer, a bad tensor map, members that
    /// overlap, or buffers that together take more than `remaining_bytes`.
    ///
    /// Deserialising runs this check with no bound on the total.
    pub(super) fn check(&self, remaining_bytes: u64) -> Result<(), LaunchError> {
        let buffers = self.buffers().into_iter().map(|buffer| (buffer.name.as_str(), buffer)).collect();
        let mut validator = Validator { buffers, seen: HashSet::new(), remaining_bytes };
        for (index, argument) in self.args.iter().enumerate() {
            validator.argument(argument, &format!("args[{index}]"), &[index])?;
        }
        for (index, buffer) in self.extra_buffers.iter().enumerate() {
            let placed = |error: LaunchError| {
                error.within(&format!("buffers[{index}]")).of(LaunchPart::ExtraBuffer(index))
            };
            validator.buffer(buffer).and_then(|()| validator.reserve(buffer)).map_err(placed)?;
        }
        for (index, variable) in self.variables.iter().enumerate() {
            let placed = |error: LaunchError| {
                error.within(&format!("variables[{index}]")).of(LaunchPart::Variable(index))
            };
            validator.buffer(variable).map_err(placed)?;
        }
        Ok(())
    }
}

impl<'a> Validator<'a> {
    fn argument(&mut self, argument: &'a Argument, place: &str, path: &[usize]) -> Result<(), LaunchError> {
        let own = match argument {
            Argument::Scalar { .. } => Ok(()),
            Argument::Buffer(buffer) => self.buffer(buffer).and_then(|()| self.reserve(buffer)),
            Argument::Pointer { buffer, byte_offset } => self.pointer(buffer, *byte_offset),
            Argument::TensorMap(map) => {
                self.argument(&map.memory, &format!("{place}.tensor_map.memory"), path)?;
                self.tensor_map(map)
            }
            Argument::Struct(members) => {
                for (index, member) in members.iter().enumerate() {
                    let (place, path) = (format!("{place}.struct[{index}]"), [path, &[index]].concat());
                    self.argument(&member.value, &place, &path)?;
                }
                check_no_overlap(members)
            }
        };
        own.map_err(|error| error.within(place).of(LaunchPart::Argument(path.into())))
    }

    fn reserve(&mut self, buffer: &Buffer) -> Result<(), LaunchError> {
        buffer.check_expected_len(buffer.len)?;
        self.remaining_bytes = self.remaining_bytes.checked_sub(buffer.size()).ok_or_else(|| {
            let name = quoted(&buffer.name);
            LaunchError::new(format!(
                "{name} does not fit: global memory is limited to {MAX_GLOBAL_BYTES} bytes"
            ))
        })?;
        Ok(())
    }

    fn buffer(&mut self, buffer: &'a Buffer) -> Result<(), LaunchError> {
        let (name, len) = (quoted(&buffer.name), buffer.len);
        Err(LaunchError::new(match &buffer.fill {
            _ if buffer.name.is_empty() => "the name is empty".into(),
            _ if !self.seen.insert(&buffer.name) => format!("the name {name} is used twice"),
            _ if buffer.size() > MAX_GLOBAL_BYTES => {
                format!(
                    "{name} has {len} elements, and a buffer can take at most {} MiB",
                    MAX_GLOBAL_BYTES >> 20
                )
            }
            Fill::Values(values) if values.len() as u64 > len => {
                format!("{name} has {}, but its length is {len}", counted(values.len(), "value"))
            }
            _ => return buffer.check_arrays().map_err(LaunchError::new).and_then(|()| self.stored(buffer)),
        }))
    }

    fn stored(&self, buffer: &Buffer) -> Result<(), LaunchError> {
        let mut end = 0;
        for member in &buffer.stored {
            let offset = u64::from(member.offset);
            let refuse = |message: &str| {
                LaunchError::new(format!("at element {} of {}: {message}", offset / 8, quoted(&buffer.name)))
            };
            let is_in_order = offset >= end;
            end = offset + member.value.size();
            if buffer.element_type != ElementType::U64 {
                return Err(refuse("only a buffer of `u64` can hold a pointer or a tensor map"));
            } else if !is_in_order || end > buffer.size() || !offset.is_multiple_of(8) {
                return Err(refuse("what is stored must take whole elements of its own, in order"));
            }
            self.stored_value(&member.value, offset).map_err(|error| refuse(&error.message))?;
        }
        Ok(())
    }

    fn stored_value(&self, value: &Argument, offset: u64) -> Result<(), LaunchError> {
        Err(LaunchError::new(match value {
            Argument::Pointer { buffer, byte_offset } => return self.pointer(buffer, *byte_offset),
            Argument::TensorMap(_) if !offset.is_multiple_of(TENSOR_MAP_ALIGNMENT) => {
                "a tensor map must start at a multiple of 8 elements"
            }
            Argument::TensorMap(map) => match &map.memory {
                Argument::Pointer { buffer, byte_offset } => {
                    return self.pointer(buffer, *byte_offset).and_then(|()| self.tensor_map(map));
                }
                _ => "the `memory` of a stored tensor map must be a pointer; put its buffer in `buffers`",
            },
            _ => "only a pointer or a tensor map can be stored",
        }))
    }

    fn tensor_map(&self, map: &TensorMap) -> Result<(), LaunchError> {
        let start = map.start().and_then(|(name, offset)| Some((self.buffers.get(name)?, offset)));
        let (buffer, offset) =
            start.ok_or_else(|| LaunchError::new("`memory` must be a buffer or a pointer"))?;
        map.layout
            .check(map.element_type.unwrap_or(buffer.element_type.into()), offset)
            .map_err(LaunchError::new)
    }

    fn pointer(&self, buffer: &str, byte_offset: u64) -> Result<(), LaunchError> {
        Err(LaunchError::new(
            match self.buffers.get(buffer).map(|it| if it.is_unread() { u64::MAX } else { it.size() }) {
                None => format!("the launch has no buffer named {}", quoted(buffer)),
                Some(size) if byte_offset > size => {
                    format!("the offset {byte_offset} is past the {size} bytes of {}", quoted(buffer))
                }
                Some(_) => return Ok(()),
            },
        ))
    }
}

fn check_no_overlap(members: &[Member]) -> Result<(), LaunchError> {
    let mut extents: Vec<_> =
        members.iter().map(|member| (u64::from(member.offset), member.value.size())).collect();
    extents.sort_unstable();
    match extents.windows(2).find(|pair| pair[0].0 + pair[0].1 > pair[1].0) {
        Some(pair) => {
            Err(LaunchError::new(format!("the members at offsets {} and {} overlap", pair[0].0, pair[1].0)))
        }
        None => Ok(()),
    }
}
