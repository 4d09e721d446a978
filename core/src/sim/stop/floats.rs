//! Finding the first NaN or infinity.
//!
//! Kernels use infinities on purpose, as the start of a maximum or as a mask. So one in a register counts only if it
//! was made from finite numbers.

use alloc::{format, string::String};

use super::{Hit, Upcoming};
use crate::{
    isa::{Resolved, Role, SlotName},
    sim::{
        Element, Event, EventKind, Machine, Space,
        alu::Float,
        lanes::{each_lane, first_lane, from_bytes, lanes_where},
        program::{Action, Matrix, Op, Program, ValueSource},
        run::CallFrame,
    },
    words::quoted,
};

/// The types of an instruction that computes floats.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct FloatTypes {
    result: Float,
    /// That of its first input, unless that is no float.
    source: Option<Float>,
}

impl FloatTypes {
    pub fn of(resolved: &Resolved<'_>, action: &Action) -> Option<Self> {
        let first = |is_read: bool| {
            let operand = resolved.operands().find(|operand| (operand.role == Role::Read) == is_read)?;
            Float::of(resolved.operand_type(operand.slot.id())?.modifier()?)
        };
        if matches!(action, Action::Compute(..)) {
            return Some(Self { result: first(false)?, source: first(true) });
        } else if !matches!(action, Action::Matrix(it) if matches!(**it, Matrix::Multiply(_)))
            && action.warpgroup_form().is_none()
        {
            return None;
        }
        let element = Float::of(resolved.modifier_in(SlotName::Dtype)?)?;
        let result = Float { count: (32 / element.format.bits()).max(1), ..element };
        Some(Self { result, source: Some(result) })
    }
}

fn elements(float: Float, word: u64) -> impl Iterator<Item = f64> {
    (0..float.count).map(move |index| float.format.decode(float.element(word, index)))
}

/// The lanes in which an instruction is about to read an infinity.
pub(super) fn infinite_inputs(op: &Op, frame: &CallFrame) -> u32 {
    let Some(float) = op.floats.and_then(|floats| floats.source) else { return 0 };
    let is_infinite = |word| elements(float, word).any(f64::is_infinite);
    op.inputs.iter().fold(0, |lanes, source| {
        lanes
            | match *source {
                ValueSource::Register(row) => lanes_where(|lane| is_infinite(frame.rows[row].values[lane])),
                ValueSource::Constant(word) if is_infinite(word) => u32::MAX,
                _ => 0,
            }
    })
}

fn in_words(value: f64) -> &'static str {
    match value {
        _ if value.is_nan() => "a NaN",
        _ if value > 0.0 => "infinity",
        _ => "minus infinity",
    }
}

/// A lane that has just computed a NaN, or an infinity of its own, and what it did.
pub(super) fn in_results(
    program: &Program,
    taken: Upcoming,
    frame: &CallFrame,
    lanes: u32,
) -> Option<(usize, String)> {
    let op = &program.ops[taken.pc];
    let float = op.floats?.result;
    op.outputs.iter().flatten().find_map(|&row| {
        // What comes of unwritten values has a warning of its own, if it matters.
        each_lane(lanes & frame.rows[row].clean_lanes()).find_map(|lane| {
            let is_new =
                |value: &f64| value.is_nan() || value.is_infinite() && taken.infinite >> lane & 1 == 0;
            let value = elements(float, frame.rows[row].values[lane]).find(is_new)?;
            let name = quoted(&program.functions[frame.function].registers[row].name);
            Some((lane, format!("computes {} in {name}", in_words(value))))
        })
    })
}

/// A NaN that an event reads from a global buffer of floats, or a NaN or infinity that it leaves there.
pub(super) fn in_memory(machine: &Machine, event: &Event) -> Option<Hit> {
    let global = machine.state.memory.segment(Space::Global);
    let find = |lane: usize, address: u64, len: u64, is_write: bool| {
        let index = global.layout.find(address, len)?;
        let (extent, bytes) = (&global.layout.extents[index], &global.contents[index].bytes);
        let element_type = extent.element_type.filter(|it| it.is_float())?;
        let (size, offset) = (element_type.size(), (address - extent.address) as usize);
        let (element, value) =
            (offset / size..(offset + len as usize).div_ceil(size)).find_map(|element| {
                let bits = from_bytes(bytes.get(element * size..(element + 1) * size)?);
                let value = Element { element_type, bits }.to_f64();
                (value.is_nan() || is_write && value.is_infinite()).then_some((element, value))
            })?;
        let address = extent.address + (element * size) as u64;
        let (name, value) = (machine.element_name(Space::Global, address), in_words(value));
        let description =
            if is_write { format!("writes {value} to {name}") } else { format!("reads {value} from {name}") };
        Some(Hit::new(machine.program.site_of(event, lane).at(address), event.step, &description))
    };
    match &event.kind {
        EventKind::Accessed(access) if access.space == Space::Global => each_lane(event.lanes)
            .find_map(|lane| find(lane, access.address(lane), access.width().into(), access.is_write)),
        &EventKind::Transferred { range, is_write } if range.space == Space::Global => {
            find(first_lane(event.lanes), range.address, range.len, is_write)
        }
        _ => None,
    }
}
