//! A launch made from a kernel alone, so that pasted code runs at once.

mod shape;
mod usage;
mod value;

use alloc::{format, string::String, vec::Vec};

use self::usage::{Input, Usage, element_type};
use super::{Argument, Buffer, ElementType, Fill, Launch, Member, parameter_bytes, pointer_bytes};
use crate::syntax::ast::{Function, Variable};

/// For a float, an integer that only bounds a loop, and an integer that is only data.
const SCALE: f64 = 2.0;
const REPEATS: u64 = 8;
const DATUM: u64 = 3;

/// Dynamic shared memory for each thread of a block.
const SHARED_BYTES_EACH: u32 = 16;

struct Guesser {
    usage: Usage,
    pointer_bytes: u64,
    /// The value of every input that is a size.
    size: u64,
    len: u64,
    names: Vec<String>,
}

impl Launch {
    /// A small launch that is likely to run, from what the kernel does with its parameters.
    pub fn guess(kernel: Function<'_>) -> Self {
        let usage = Usage::of(kernel);
        let (grid, block) = (shape::grid(&usage), shape::block(kernel, &usage));
        let extents = [0, 1, 2].map(|axis| u64::from(grid[axis] * block[axis]));
        let (size, len) = (extents[0], extents.iter().product());
        let mut guesser =
            Guesser { usage, pointer_bytes: pointer_bytes(kernel), size, len, names: Vec::new() };
        let parameters = kernel.signature().parameters().enumerate();
        let args = parameters.map(|(index, parameter)| guesser.parameter(kernel, index, parameter)).collect();
        let shared_bytes =
            if has_dynamic_shared(kernel) { SHARED_BYTES_EACH * block.iter().product::<u32>() } else { 0 };
        Self { grid, block, shared_bytes, args, ..Self::new(kernel.name()) }
    }
}

impl Guesser {
    fn parameter(&mut self, kernel: Function<'_>, index: usize, parameter: Variable<'_>) -> Argument {
        let declarator = parameter.declarators().next();
        let name =
            declarator.map(|declarator| declarator.name()).and_then(|name| own_name(name, kernel.name()));
        let inputs = self.usage.inputs.iter().cloned().enumerate();
        let mut inputs: Vec<_> = inputs.filter(|(_, input)| input.parameter == index).collect();
        inputs.sort_by_key(|(_, input)| input.offset);
        let bytes = parameter_bytes(parameter).unwrap_or(0);
        let is_array = declarator.is_some_and(|declarator| declarator.dimensions().next().is_some());
        let declared = parameter.type_name().and_then(element_type).filter(|own| own.size() as u64 == bytes);
        if let Some(declared) = declared.filter(|_| !is_array) {
            let unused = Input { parameter: index, offset: 0, own_type: declared, pointee: None };
            let (index, mut input) = inputs.into_iter().next().unwrap_or((usize::MAX, unused));
            if input.own_type.size() != declared.size() || declared.is_float() {
                input.own_type = declared;
            }
            return self.input(index, &input, name, parameter.pointer().is_some());
        }
        let (mut members, mut end) = (Vec::new(), 0);
        for (index, input) in inputs {
            let own_end = u64::from(input.offset) + input.own_type.size() as u64;
            if u64::from(input.offset) >= end && own_end <= bytes {
                members.push(Member::new(input.offset, self.input(index, &input, None, false)));
                end = own_end;
            }
        }
        Argument::Struct(members)
    }

    fn input(
        &mut self,
        index: usize,
        input: &Input,
        name: Option<&str>,
        is_declared_pointer: bool,
    ) -> Argument {
        let (usage, element_type) = (&self.usage, input.own_type);
        let may_point = element_type.size() as u64 == self.pointer_bytes && !element_type.is_float();
        let points = usage.pointers.has(index) || usage.escaped.has(index) && !usage.numbers.has(index);
        if may_point && (points || is_declared_pointer) {
            return Argument::Buffer(self.buffer(index, input, name));
        }
        let value = match () {
            () if element_type.is_float() => {
                return Argument::Scalar { element_type, bits: element_type.encode(SCALE) };
            }
            () if element_type.size() == 1 => 1,
            () if usage.sizes.has(index) => self.size,
            () if usage.compared.has(index) => REPEATS,
            () if usage.in_addresses.has(index) => 0,
            () => DATUM,
        };
        Argument::Scalar { element_type, bits: value.min(element_type.counting_numbers() - 1) }
    }

    fn buffer(&mut self, index: usize, input: &Input, name: Option<&str>) -> Buffer {
        let (is_read, is_written) =
            (self.usage.read_through.has(index), self.usage.written_through.has(index));
        let is_result = is_written && !is_read || self.usage.updated_atomically.has(index);
        let stem = name.unwrap_or(match (is_read, is_written) {
            _ if is_result => "out",
            (true, false) => "in",
            _ => "data",
        });
        let mut numbered = core::iter::once(stem.into()).chain((2..).map(|number| format!("{stem}{number}")));
        let name: String = numbered.find(|name| !self.names.contains(name)).unwrap_or_default();
        let fill = match name.as_str() {
            _ if is_result => Fill::Zeros,
            _ if self.names.is_empty() => Fill::Ramp,
            _ => Fill::Random { seed: self.names.len() as u32 },
        };
        self.names.push(name.clone());
        Buffer::new(name, input.pointee.unwrap_or(ElementType::U32), self.len, fill)
    }
}

/// The name that a person gave a parameter. Compilers only number theirs.
fn own_name<'a>(name: &'a str, kernel: &str) -> Option<&'a str> {
    let name = name.strip_prefix(kernel).and_then(|rest| rest.strip_prefix('_')).unwrap_or(name);
    let name = name.trim_start_matches("param_").trim_end_matches("_param").trim_end_matches("_ptr");
    let is_readable = name.len() <= 24 && name.starts_with(|first: char| first.is_ascii_alphabetic());
    (is_readable && !name.contains("param")).then_some(name)
}

/// Whether the kernel, or a function that it may call, names a shared array of no stated size.
fn has_dynamic_shared(kernel: Function<'_>) -> bool {
    let Some(module) = kernel.node().document().module_at(kernel.node().span().start) else { return false };
    let mut resolver = crate::isa::Resolver::default();
    let summary = crate::summary::Summarizer::new(module, &mut resolver).summarize(kernel, &mut resolver);
    summary.is_some_and(|summary| summary.memory.shared.is_dynamic)
}
