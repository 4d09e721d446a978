//! Choosing an argument for each parameter, from how the kernel uses it and from a plan.

use alloc::{format, string::String, vec, vec::Vec};

use super::{
    box_bytes::BoxBytes,
    inputs::{InputSet, Source, element_type},
    plan::{InputData, LaunchPlan},
    tensor_maps,
    usage::Usage,
};
use crate::{
    hardware::TENSOR_MAP_BYTES,
    model::parameter_bytes,
    sim::{
        Argument, Buffer, ElementType, Fill, Launch, Member, TensorMap,
        launch::{has_narrow_addresses, pointer_bytes},
    },
    syntax::ast::{Function, Variable},
};

/// The value of every float.
const DEFAULT_FLOAT: f64 = 2.0;
/// The value of an integer that is used only in arithmetic.
const DEFAULT_INTEGER: u64 = 3;

/// OpenCL passes its shared arrays as offsets into dynamic shared memory. Each gets so much.
const SHARED_ARRAY_BYTES: u64 = 8192;

/// The elements before a pointer that starts inside its buffer.
const ELEMENTS_BEFORE: u64 = 1024;

/// The elements of a buffer that are listed one by one, until a trial shows how many are needed.
const LISTED_ELEMENTS: usize = 2048;

/// Stored pointers lead to this many places in their buffer, so many elements apart.
const TARGETS: u64 = 16;
const TARGET_SPACING: u64 = 128;

/// Of each four elements of a sparse matrix, the first two and then the last two. Every type allows that.
const SPARSE_POSITIONS: u64 = 0xe4e4_e4e4_e4e4_e4e4;

struct ArgumentGuesser<'a> {
    kernel: Function<'a>,
    usage: &'a Usage,
    plan: &'a LaunchPlan,
    box_bytes: BoxBytes,
    names: Vec<String>,
    /// By input: the name and type of the buffer that a stored pointer leads to, once it has one.
    targets: Vec<Option<(String, ElementType)>>,
    extra_buffers: Vec<Buffer>,
    shared_arrays: u64,
    has_ramp: bool,
}

/// The launch for a plan. Until a trial has measured them, the buffers have the least length that the launch needs.
pub(super) fn launch(kernel: Function<'_>, usage: &Usage, plan: &LaunchPlan) -> Launch {
    let mut guesser = ArgumentGuesser {
        kernel,
        usage,
        plan,
        box_bytes: BoxBytes::of(&usage.tiles, plan.senders()),
        names: Vec::new(),
        targets: vec![None; usage.inputs.len()],
        extra_buffers: Vec::new(),
        shared_arrays: 0,
        has_ramp: false,
    };
    let parameters = kernel.parameters().enumerate();
    let args = parameters.map(|(position, parameter)| guesser.parameter(position, parameter)).collect();
    let (LaunchPlan { grid, block, cluster, .. }, extra_buffers) = (*plan, guesser.extra_buffers);
    Launch { grid, block, cluster, args, extra_buffers, ..Launch::new(kernel.name()) }
}

impl ArgumentGuesser<'_> {
    fn parameter(&mut self, position: usize, parameter: Variable<'_>) -> Argument {
        let (usage, declarator) = (self.usage, parameter.declarators().next());
        let name = declarator.and_then(|declarator| own_name(declarator.name(), self.kernel.name()));
        let part = |(index, source)| match source {
            Source::Parameter { position: own, offset } if own == position => Some((offset, true, index)),
            Source::Address { position: own, offset }
                if own == position && usage.roles.tensor_maps.has(index) =>
            {
                Some((offset, false, index))
            }
            _ => None,
        };
        let mut parts: Vec<_> =
            usage.inputs.iter().map(|it| it.source).enumerate().filter_map(part).collect();
        parts.sort_unstable();
        let bytes = parameter_bytes(parameter);
        let is_array = declarator.is_some_and(|declarator| declarator.dimensions().next().is_some());
        let declared = parameter.type_name().and_then(element_type).filter(|own| own.size() as u64 == bytes);
        if let Some(declared) = declared.filter(|_| !is_array) {
            if parameter.pointer().is_some_and(|pointer| pointer.space() == Some(".shared")) {
                self.shared_arrays += 1;
                return Argument::Scalar {
                    element_type: declared,
                    bits: (self.shared_arrays - 1) * SHARED_ARRAY_BYTES,
                };
            }
            return match parts.iter().find(|&&(_, is_read, _)| is_read) {
                Some(&(.., index)) => {
                    let used = usage.inputs[index].own_type;
                    let is_telling = used.size() == declared.size() && !declared.is_float();
                    self.input(index, if is_telling { used } else { declared }, name)
                }
                // Such as the scratch memory that Triton passes to every kernel.
                None if parameter.pointer().is_some() => Argument::Scalar { element_type: declared, bits: 0 },
                None => self.number(usize::MAX, declared),
            };
        }
        let (mut members, mut end) = (Vec::new(), 0);
        for (offset, is_read, index) in parts {
            let own_type = usage.inputs[index].own_type;
            let own_end = u64::from(offset) + if is_read { own_type.size() } else { TENSOR_MAP_BYTES } as u64;
            if u64::from(offset) < end || own_end > bytes {
                continue;
            } else if !is_read && bytes == TENSOR_MAP_BYTES as u64 {
                return self.tensor_map(index, name, false);
            }
            let value =
                if is_read { self.input(index, own_type, None) } else { self.tensor_map(index, None, false) };
            members.push(Member::new(offset, value));
            end = own_end;
        }
        Argument::Struct(members)
    }

    fn input(&mut self, index: usize, own_type: ElementType, name: Option<&str>) -> Argument {
        let (usage, roles, size) = (self.usage, &self.usage.roles, own_type.size() as u64);
        let is_pointer = (roles.pointers | roles.tensor_maps | usage.known_pointers).has(index);
        let may_be_pointer = size == 8 && roles.escaped.has(index) && !usage.numbers.has(index);
        let has_room = size == pointer_bytes(self.kernel) || size == 4 && has_narrow_addresses(self.kernel);
        if own_type.is_float() || !has_room || !is_pointer && !may_be_pointer {
            return self.number(index, own_type);
        }
        let mut buffer = self.buffer(index, name);
        if !(self.plan.starts_inside && roles.going_back.has(index) && buffer.stored.is_empty()) {
            return Argument::Buffer(buffer);
        }
        buffer.len = buffer.len.max(ELEMENTS_BEFORE);
        let byte_offset = ELEMENTS_BEFORE * buffer.element_type.size() as u64;
        self.pointer_into(buffer, byte_offset)
    }

    fn pointer_into(&mut self, buffer: Buffer, byte_offset: u64) -> Argument {
        let pointer = Argument::Pointer { buffer: buffer.name.clone(), byte_offset };
        self.extra_buffers.push(buffer);
        pointer
    }

    fn number(&self, index: usize, element_type: ElementType) -> Argument {
        let value = if element_type.is_float() {
            DEFAULT_FLOAT
        } else if self.usage.roles.lane_masks.has(index) {
            -1.0
        } else if element_type.size() == 1 {
            1.0
        } else {
            self.integer(index).min(element_type.exact_integer_count() - 1) as f64
        };
        Argument::Scalar { element_type, bits: element_type.encode(value) }
    }

    fn integer(&self, index: usize) -> u64 {
        let roles = &self.usage.roles;
        if (roles.sizes | (roles.beside_indices - roles.offsets)).has(index) {
            return self.plan.size();
        }
        let usual = match index {
            _ if roles.offsets.has(index) && roles.in_addresses.has(index) => 0,
            _ if (roles.compared | roles.divisors).has(index) => self.plan.trip_count,
            _ if roles.in_addresses.has(index) => 0,
            _ => DEFAULT_INTEGER,
        };
        self.plan.other_integers.unwrap_or(usual).max(roles.divisors.has(index).into())
    }

    /// The map for an input, whose memory is an extra buffer if the map is itself stored in one.
    fn tensor_map(&mut self, index: usize, name: Option<&str>, is_stored: bool) -> Argument {
        let bytes = self.box_bytes.of_map(&self.usage.tiles, index);
        let (element_type, layout) = tensor_maps::layout(self.usage, index, bytes, self.plan.tensor_size);
        let mut buffer = self.data(index, name, element_type);
        buffer.len = layout.dims.iter().product();
        let memory = if is_stored { self.pointer_into(buffer, 0) } else { Argument::Buffer(buffer) };
        Argument::TensorMap(TensorMap::new(memory, layout).into())
    }

    /// The memory that an input points to.
    fn buffer(&mut self, index: usize, name: Option<&str>) -> Buffer {
        let (usage, roles) = (self.usage, &self.usage.roles);
        if roles.scratch.has(index) {
            return Buffer::new(self.name(name.unwrap_or("scratch")), ElementType::U8, 0, Fill::Zeros);
        } else if roles.tensor_maps.has(index) {
            let mut buffer = Buffer::new(
                self.name(name.unwrap_or("map")),
                ElementType::U64,
                TENSOR_MAP_BYTES as u64 / 8,
                Fill::Zeros,
            );
            buffer.stored.push(Member::new(0, self.tensor_map(index, None, true)));
            return buffer;
        }
        let held = usage.among(roles.pointers | roles.tensor_maps, |input| {
            input.holders.has(index) && input.own_type.size() == 8
        });
        if held.is_empty() {
            self.data(index, name, usage.inputs[index].pointee.unwrap_or(ElementType::U32))
        } else {
            self.pointers(index, name, held)
        }
    }

    fn data(&mut self, index: usize, name: Option<&str>, element_type: ElementType) -> Buffer {
        let roles = &self.usage.roles;
        let (is_read, is_written) = (roles.read_through.has(index), roles.written_through.has(index));
        let is_result = is_written && !is_read || roles.updated_atomically.has(index);
        // A ramp shows where each element went, but soon overflows a narrow float.
        let suits_a_ramp = !element_type.is_float() || element_type.size() > 2 && !self.has_ramp;
        let sizes = self.stored_sizes(index, element_type);
        let fill = match self.plan.data {
            _ if is_result => Fill::Zeros,
            _ if !sizes.is_empty() => Fill::Values(sizes),
            _ if roles.metadata.has(index) => {
                Fill::Values(vec![SPARSE_POSITIONS & element_type.mask(); LISTED_ELEMENTS])
            }
            InputData::ZeroIntegers if !element_type.is_float() => Fill::Zeros,
            InputData::Ramps if suits_a_ramp => Fill::Ramp,
            _ => Fill::Random { seed: self.names.len() as u32 },
        };
        self.has_ramp |= fill == Fill::Ramp;
        let stem = name.unwrap_or(match (is_read, is_written) {
            _ if is_result => "out",
            (true, false) => "in",
            _ => "data",
        });
        Buffer::new(self.name(stem), element_type, 0, fill)
    }

    /// The contents of a buffer that is read only at fixed places, if the kernel finds a size there.
    fn stored_sizes(&self, index: usize, element_type: ElementType) -> Vec<u64> {
        let (usage, mut values) = (self.usage, Vec::new());
        if usage.roles.indexed.has(index) || element_type.is_float() {
            return values;
        }
        for size in usage.among(usage.roles.sizes, |input| input.holders.has(index)).members() {
            let Source::Stored { offset, .. } = usage.inputs[size].source else { continue };
            let element = offset as usize / element_type.size();
            values.resize(values.len().max(element + 1), 0);
            values[element] = self.plan.size() & element_type.mask();
        }
        values
    }

    /// A buffer of records that hold pointers. Its other words are small numbers.
    fn pointers(&mut self, index: usize, name: Option<&str>, held: InputSet) -> Buffer {
        let filler = if self.plan.data == InputData::ZeroIntegers { 0 } else { self.plan.trip_count };
        let (name, mut words) = (self.name(name.unwrap_or("pointers")), vec![filler; LISTED_ELEMENTS]);
        let mut stored = vec![None; LISTED_ELEMENTS];
        for pointer in held.members() {
            let Source::Stored { offset, stride, .. } = self.usage.inputs[pointer].source else { continue };
            // A pointer that would lead back is null, so that a list ends.
            let is_later =
                pointer > index || !matches!(self.usage.inputs[index].source, Source::Stored { .. });
            let target = is_later.then(|| self.target(pointer));
            let step = if stride == 0 { LISTED_ELEMENTS } else { stride as usize / 8 };
            for (record, word) in (0..).zip((offset as usize / 8..LISTED_ELEMENTS).step_by(step)) {
                words[word] = 0;
                stored[word] = target.clone().map(|(buffer, element_type)| {
                    // Records that themselves hold pointers are all one.
                    let spacing = if element_type == ElementType::U64 { 0 } else { TARGET_SPACING };
                    let byte_offset = record % TARGETS * spacing * element_type.size() as u64;
                    Member::new(word as u32 * 8, Argument::Pointer { buffer, byte_offset })
                });
            }
        }
        let mut buffer = Buffer::new(name, ElementType::U64, 0, Fill::Values(words));
        buffer.stored = stored.into_iter().flatten().collect();
        buffer
    }

    /// The name and type of the buffer that a stored pointer leads to.
    fn target(&mut self, pointer: usize) -> (String, ElementType) {
        if let Some(known) = &self.targets[pointer] {
            return known.clone();
        }
        let buffer = self.buffer(pointer, None);
        let target = (buffer.name.clone(), buffer.element_type);
        self.extra_buffers.push(buffer);
        self.targets[pointer].insert(target).clone()
    }

    fn name(&mut self, stem: &str) -> String {
        let mut numbered = core::iter::once(stem.into()).chain((2..).map(|number| format!("{stem}{number}")));
        let name: String = numbered.find(|name| !self.names.contains(name)).unwrap_or_default();
        self.names.push(name.clone());
        name
    }
}

/// The name that a person gave a parameter. Compilers only number theirs.
fn own_name<'a>(name: &'a str, kernel: &str) -> Option<&'a str> {
    let own = name.trim_start_matches("__cudaparm_").strip_prefix(kernel);
    let name = own.and_then(|rest| rest.strip_prefix('_')).unwrap_or(name);
    let name = name.trim_start_matches("param_").trim_end_matches("_param").trim_end_matches("_ptr");
    let is_readable = name.len() <= 24 && name.starts_with(|first: char| first.is_ascii_alphabetic());
    (is_readable && !name.contains("param")).then_some(name)
}
