//! Choosing an argument for each parameter, from how the kernel uses it and from a plan.

use alloc::{format, string::String, vec::Vec};

use super::{
    plan::{InputData, LaunchPlan},
    usage::{ParameterUse, Usage, element_type},
};
use crate::{
    model::parameter_bytes,
    sim::{Argument, Buffer, ElementType, Fill, Member, launch::pointer_bytes},
    syntax::ast::{Function, Variable},
};

/// The value of every float.
const DEFAULT_FLOAT: f64 = 2.0;
/// The value of an integer that is used only in arithmetic.
const DEFAULT_INTEGER: u64 = 3;

struct ArgumentGuesser<'a> {
    usage: &'a Usage,
    plan: &'a LaunchPlan,
    pointer_bytes: u64,
    names: Vec<String>,
    has_ramp: bool,
}

/// The arguments for a plan. The buffers have length 0 until a trial has measured them.
pub(super) fn arguments(kernel: Function<'_>, usage: &Usage, plan: &LaunchPlan) -> Vec<Argument> {
    let mut guesser = ArgumentGuesser {
        usage,
        plan,
        pointer_bytes: pointer_bytes(kernel),
        names: Vec::new(),
        has_ramp: false,
    };
    let parameters = kernel.signature().parameters().enumerate();
    parameters.map(|(index, parameter)| guesser.parameter(kernel, index, parameter)).collect()
}

impl ArgumentGuesser<'_> {
    fn parameter(&mut self, kernel: Function<'_>, index: usize, parameter: Variable<'_>) -> Argument {
        let declarator = parameter.declarators().next();
        let name =
            declarator.map(|declarator| declarator.name()).and_then(|name| own_name(name, kernel.name()));
        let inputs = self.usage.inputs.iter().cloned().enumerate();
        let mut inputs: Vec<_> = inputs.filter(|(_, input)| input.parameter == index).collect();
        inputs.sort_by_key(|(_, input)| input.offset);
        let bytes = parameter_bytes(parameter);
        let is_array = declarator.is_some_and(|declarator| declarator.dimensions().next().is_some());
        let declared = parameter.type_name().and_then(element_type).filter(|own| own.size() as u64 == bytes);
        if let Some(declared) = declared.filter(|_| !is_array) {
            let unused = ParameterUse { parameter: index, offset: 0, own_type: declared, pointee: None };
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
        input: &ParameterUse,
        name: Option<&str>,
        is_declared_pointer: bool,
    ) -> Argument {
        let (usage, element_type) = (self.usage, input.own_type);
        let may_point = element_type.size() as u64 == self.pointer_bytes && !element_type.is_float();
        let points = usage.pointers.has(index) || usage.escaped.has(index) && !usage.numbers.has(index);
        if may_point && (points || is_declared_pointer) {
            return Argument::Buffer(self.buffer(index, input, name));
        }
        let value = if element_type.is_float() {
            DEFAULT_FLOAT
        } else if usage.lane_masks.has(index) {
            -1.0
        } else {
            self.integer(index, element_type).min(element_type.exact_integer_count() - 1) as f64
        };
        Argument::Scalar { element_type, bits: element_type.encode(value) }
    }

    fn integer(&self, index: usize, element_type: ElementType) -> u64 {
        if element_type.size() == 1 {
            1
        } else if self.usage.sizes.has(index) {
            self.plan.size()
        } else if self.usage.compared.has(index) {
            self.plan.other_integers.unwrap_or(self.plan.trip_count)
        } else {
            self.plan.other_integers.unwrap_or(if self.usage.in_addresses.has(index) {
                0
            } else {
                DEFAULT_INTEGER
            })
        }
    }

    fn buffer(&mut self, index: usize, input: &ParameterUse, name: Option<&str>) -> Buffer {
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
        let element_type = input.pointee.unwrap_or(ElementType::U32);
        // A ramp shows where each element went, but soon overflows a narrow float.
        let suits_a_ramp = !element_type.is_float() || element_type.size() > 2 && !self.has_ramp;
        let fill = match self.plan.data {
            _ if is_result => Fill::Zeros,
            InputData::ZeroIntegers if !element_type.is_float() => Fill::Zeros,
            InputData::Ramps if suits_a_ramp => Fill::Ramp,
            _ => Fill::Random { seed: self.names.len() as u32 },
        };
        self.has_ramp |= fill == Fill::Ramp;
        self.names.push(name.clone());
        Buffer::new(name, element_type, 0, fill)
    }
}

/// The name that a person gave a parameter. Compilers only number theirs.
fn own_name<'a>(name: &'a str, kernel: &str) -> Option<&'a str> {
    let name = name.strip_prefix(kernel).and_then(|rest| rest.strip_prefix('_')).unwrap_or(name);
    let name = name.trim_start_matches("param_").trim_end_matches("_param").trim_end_matches("_ptr");
    let is_readable = name.len() <= 24 && name.starts_with(|first: char| first.is_ascii_alphabetic());
    (is_readable && !name.contains("param")).then_some(name)
}
