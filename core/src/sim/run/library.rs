//! The functions that the driver gives every kernel.

use alloc::{format, string::String, vec::Vec};

use super::{
    locate::Request,
    passed::Passed,
    printf::{self, Arguments},
    step::Step,
};
use crate::{
    sim::{
        FaultKind,
        fault::Outcome,
        lanes::{Lanes, each_lane, from_bytes},
        limits::MAX_PRINTED_BYTES,
    },
    words::quoted,
};

/// A longer string is cut, so that one step stays short.
const LONGEST_STRING: usize = 4096;

/// One thread's view of memory, and its place in the arguments of `vprintf`.
struct Reader<'s, 'a> {
    step: &'s mut Step<'a>,
    lane: usize,
    next: u64,
    pointer_size: usize,
}

impl Reader<'_, '_> {
    fn read(&mut self, address: u64, width: usize) -> Outcome<u64> {
        let request = Request { space: None, lanes: 1 << self.lane, width, alignment: 1, is_write: false };
        let (located, mut value) = (self.step.locate(request, [address; 32])?, 0);
        let lack = self.step.read(&located, false, |_, bytes| value = from_bytes(bytes));
        self.step.report_lack(lack, "is printed");
        Ok(value)
    }

    fn string(&mut self, address: u64, limit: usize) -> Outcome<String> {
        let mut bytes = Vec::new();
        while address != 0 && bytes.len() < limit.min(LONGEST_STRING) {
            match self.read(address.wrapping_add(bytes.len() as u64), 1)? {
                0 => break,
                byte => bytes.push(byte as u8),
            }
        }
        Ok(if address == 0 { "(null)".into() } else { String::from_utf8_lossy(&bytes).into() })
    }
}

impl Arguments for Reader<'_, '_> {
    fn number(&mut self, size: usize) -> Outcome<u64> {
        let address = self.next.checked_next_multiple_of(size as u64).unwrap_or(self.next);
        self.next = address.wrapping_add(size as u64);
        self.read(address, size)
    }

    fn pointer(&mut self) -> Outcome<u64> {
        self.number(self.pointer_size)
    }

    fn text(&mut self, limit: usize) -> Outcome<String> {
        let address = self.pointer()?;
        self.string(address, limit)
    }
}

impl Step<'_> {
    /// Runs a function that the module does not define, and returns its result.
    pub fn call_library(&mut self, name: &str, lanes: u32, arguments: &[Passed]) -> Outcome<Lanes> {
        let mut results = [0; 32];
        for lane in each_lane(lanes) {
            let number = |argument: &Passed| argument.number(lane, 0, 8);
            results[lane] = match (name, arguments) {
                ("vprintf", [format, values]) => {
                    self.print(lane, number(format), number(values), format.size)?
                }
                ("malloc", [size]) => self.memory.malloc(number(size)),
                ("free", [pointer]) if number(pointer) == 0 || self.memory.free(number(pointer)) => 0,
                ("free", [pointer]) => {
                    let deed = format!(
                        "frees {:#x}, which `malloc` did not give or is already free",
                        number(pointer)
                    );
                    return Err(self.site(lane).at(number(pointer)).fault(FaultKind::Undefined, &deed));
                }
                ("__assertfail", [condition, file, line, ..]) => {
                    let mut reader = Reader { step: self, lane, next: 0, pointer_size: 8 };
                    let condition = quoted(&reader.string(number(condition), usize::MAX)?);
                    let file = quoted(&reader.string(number(file), usize::MAX)?);
                    let deed =
                        format!("fails the assertion {condition} on line {} of {file}", number(line) as u32);
                    return Err(self.site(lane).fault(FaultKind::Trap, &deed));
                }
                _ => {
                    let deed = format!(
                        "calls {}, which this module does not define as a device function",
                        quoted(name)
                    );
                    return Err(self.site(lane).fault(FaultKind::Unsupported, &deed));
                }
            };
        }
        Ok(results)
    }

    /// Returns the number of arguments, as CUDA's `printf` does.
    fn print(&mut self, lane: usize, format: u64, values: u64, pointer_size: usize) -> Outcome<u64> {
        if format == 0 {
            return Ok(u64::MAX);
        }
        if self.log.printed.len() >= MAX_PRINTED_BYTES {
            return Ok(0);
        }
        let mut reader = Reader { step: self, lane, next: values, pointer_size: pointer_size.clamp(4, 8) };
        let format = reader.string(format, usize::MAX)?;
        let (text, count) = printf::format(&format, &mut reader)?;
        self.log.printed += &text;
        Ok(count)
    }
}
