//! A launch as the setting in which accesses are judged.

use alloc::vec::Vec;

use super::{Argument, Launch, POINTER_BYTES};
use crate::{
    accesses::{KnownArgument, Setting},
    sim::{LaunchError, LaunchPart},
    syntax::ast::Function,
};

impl Launch {
    /// Its sizes, numbers and names, without what the buffers hold.
    ///
    /// # Errors
    ///
    /// If its name, block or arguments do not fit the kernel. It may leave out all arguments, and be too large to run.
    pub fn setting(&self, kernel: Function<'_>) -> Result<Setting, LaunchError> {
        self.check_name(kernel)?;
        self.check_block(kernel).map_err(|message| LaunchError::new(message).of(LaunchPart::Block))?;
        if !self.args.is_empty() {
            self.check_arguments(kernel)?;
        }
        let name = |argument: &Argument| match argument {
            Argument::Buffer(buffer) if !buffer.name.is_empty() => Some(buffer.name.clone()),
            _ => None,
        };
        let mut addresses = (0..).map(Setting::buffer_address);
        let mut parts = |argument| {
            let (mut parts, mut pending) = (Vec::new(), alloc::vec![(0, argument)]);
            while let Some((offset, argument)) = pending.pop() {
                let (bytes, bits) = match argument {
                    &Argument::Scalar { element_type, bits } => (element_type.size() as u64, bits),
                    Argument::Buffer(_) => (POINTER_BYTES, addresses.next().unwrap_or_default()),
                    // Only its alignment counts, so it need not be in the same place as its buffer.
                    &Argument::Pointer { byte_offset, .. } => {
                        (POINTER_BYTES, addresses.next().unwrap_or_default().wrapping_add(byte_offset))
                    }
                    // No instruction may read its bytes.
                    Argument::TensorMap(_) => continue,
                    Argument::Struct(members) => {
                        pending.extend(
                            members.iter().map(|member| (offset + u64::from(member.offset), &member.value)),
                        );
                        continue;
                    }
                };
                let is_address = !matches!(argument, Argument::Scalar { .. });
                parts.push(KnownArgument { offset, bytes: bytes as u32, bits, is_address });
            }
            parts
        };
        Ok(Setting {
            block: Some(self.block),
            grid: Some(self.grid),
            cluster: self.cluster.and_then(|sizes| sizes.into_iter().try_fold(1, u32::checked_mul)),
            arguments: self.args.iter().map(&mut parts).collect(),
            parameter_names: self.args.iter().map(name).collect(),
        })
    }
}
