//! The checks of a launch that do not depend on its kernel.

use alloc::{format, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::{Argument, Buffer, Fill, Launch, Member};
use crate::{
    sim::{LaunchError, LaunchPart, limits::MAX_GLOBAL_BYTES},
    words::{counted, quoted},
};

struct Validator<'a> {
    sizes: HashMap<&'a str, u64>,
    seen: HashSet<&'a str>,
    /// The global memory that is left for the remaining buffers.
    remaining_bytes: u64,
}

impl Launch {
    /// Finds a repeated name, a buffer over the limit, a pointer to no buffer, members that overlap, or buffers
    /// that together take more than `remaining_bytes`.
    ///
    /// Deserialising runs this check with no bound on the total.
    pub(super) fn check(&self, remaining_bytes: u64) -> Result<(), LaunchError> {
        let sizes = self.buffers().into_iter().map(|buffer| (buffer.name.as_str(), buffer.size())).collect();
        let mut validator = Validator { sizes, seen: HashSet::new(), remaining_bytes };
        for (index, argument) in self.args.iter().enumerate() {
            validator.argument(argument, &format!("args[{index}]"), &[index])?;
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
            _ => return Ok(()),
        }))
    }

    fn pointer(&self, buffer: &str, byte_offset: u64) -> Result<(), LaunchError> {
        Err(LaunchError::new(match self.sizes.get(buffer) {
            None => format!("no argument has a buffer named {}", quoted(buffer)),
            Some(&size) if byte_offset > size => {
                format!("the offset {byte_offset} is past the {size} bytes of {}", quoted(buffer))
            }
            Some(_) => return Ok(()),
        }))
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
