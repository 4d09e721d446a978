//! The system calls that the driver provides: `vprintf`, `malloc`, `free` and `__assertfail`.

use alloc::{format, string::String, vec::Vec};

use super::{
    call_value::CallValue,
    locate::AccessRequest,
    printf::{self, PrintfArguments},
    step::Step,
};
use crate::{
    sim::{
        FaultKind,
        fault::RunResult,
        lanes::{LaneValues, each_lane, from_bytes},
        limits::MAX_PRINTED_BYTES,
    },
    words::quoted,
};

/// A longer string is cut, so that one step stays short.
const MAX_STRING_BYTES: usize = 4096;

/// Reads strings and the variadic arguments of `vprintf` from memory, as one thread.
struct VarargsReader<'s, 'a> {
    step: &'s mut Step<'a>,
    lane: usize,
    next: u64,
    pointer_size: usize,
}

impl VarargsReader<'_, '_> {
    fn read(&mut self, address: u64, width: usize) -> RunResult<u64> {
        let request = AccessRequest {
            space: None,
            may_be_remote: true,
            lanes: 1 << self.lane,
            width,
            alignment: 1,
            is_write: false,
            is_remainder: true,
        };
        let (located, mut value) = (self.step.locate(request, &[address; 32])?, 0);
        let taint = self.step.read(&located, |_, bytes| value = from_bytes(bytes));
        self.step.report_taint(taint, "is printed");
        Ok(value)
    }

    fn string(&mut self, address: u64, limit: usize) -> RunResult<String> {
        let mut bytes = Vec::new();
        while address != 0 && bytes.len() < limit.min(MAX_STRING_BYTES) {
            match self.read(address.wrapping_add(bytes.len() as u64), 1)? {
                0 => break,
                byte => bytes.push(byte as u8),
            }
        }
        Ok(if address == 0 { "(null)".into() } else { String::from_utf8_lossy(&bytes).into() })
    }
}

impl PrintfArguments for VarargsReader<'_, '_> {
    fn number(&mut self, size: usize) -> RunResult<u64> {
        let address = self.next.checked_next_multiple_of(size as u64).unwrap_or(self.next);
        self.next = address.wrapping_add(size as u64);
        self.read(address, size)
    }

    fn pointer(&mut self) -> RunResult<u64> {
        self.number(self.pointer_size)
    }

    fn text(&mut self, limit: usize) -> RunResult<String> {
        let address = self.pointer()?;
        self.string(address, limit)
    }
}

impl Step<'_> {
    /// Runs a function that the module does not define, and returns its result.
    pub fn system_call(&mut self, name: &str, lanes: u32, arguments: &[CallValue]) -> RunResult<LaneValues> {
        let mut results = [0; 32];
        for lane in each_lane(lanes) {
            let number = |argument: &CallValue| argument.number(lane, 0, 8);
            results[lane] = match (name, arguments) {
                ("vprintf", [format, values]) => {
                    self.print(lane, number(format), number(values), format.size)?
                }
                ("malloc", [size]) => self.context.device.malloc(number(size)),
                ("free", [pointer]) if number(pointer) == 0 || self.context.device.free(number(pointer)) => 0,
                ("free", [pointer]) => {
                    let description = format!(
                        "frees {:#x}, which `malloc` did not give or is already free",
                        number(pointer)
                    );
                    return Err(self
                        .site(lane)
                        .at(number(pointer))
                        .fault(FaultKind::Undefined, &description));
                }
                ("__assertfail", [condition, file, line, ..]) => {
                    let mut reader = VarargsReader { step: self, lane, next: 0, pointer_size: 8 };
                    let condition = quoted(&reader.string(number(condition), usize::MAX)?);
                    let file = quoted(&reader.string(number(file), usize::MAX)?);
                    let description =
                        format!("fails the assertion {condition} on line {} of {file}", number(line) as u32);
                    return Err(self.site(lane).fault(FaultKind::Trap, &description));
                }
                _ => {
                    let description = format!(
                        "calls {}, which this module does not define as a device function",
                        quoted(name)
                    );
                    return Err(self.site(lane).fault(FaultKind::Unsupported, &description));
                }
            };
        }
        Ok(results)
    }

    /// Returns the number of arguments, as CUDA's `printf` does.
    fn print(&mut self, lane: usize, format: u64, values: u64, pointer_size: usize) -> RunResult<u64> {
        if format == 0 {
            return Ok(u64::MAX);
        }
        if self.context.log.printed.len() >= MAX_PRINTED_BYTES {
            return Ok(0);
        }
        let mut reader =
            VarargsReader { step: self, lane, next: values, pointer_size: pointer_size.clamp(4, 8) };
        let format = reader.string(format, usize::MAX)?;
        let (text, count) = printf::format(&format, &mut reader)?;
        self.context.log.printed += &text;
        Ok(count)
    }
}
