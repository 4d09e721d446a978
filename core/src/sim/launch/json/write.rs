//! Converting a launch to a JSON tree.

use alloc::{format, vec, vec::Vec};

use super::{Json, VERSION, arrays, tensor_map};
use crate::sim::{Argument, Buffer, ElementType, Fill, Launch, limits::MAX_GLOBAL_BYTES};

pub(super) type Fields = Vec<(&'static str, Json)>;

pub(super) fn launch(launch: &Launch) -> Json {
    let sizes = |sizes: [u32; 3]| Json::List(sizes.map(|size| Json::Unsigned(size.into())).into());
    let mut fields = vec![("version", Json::Unsigned(VERSION))];
    fields.extend((!launch.kernel.is_empty()).then(|| ("kernel", text(&launch.kernel))));
    fields.extend([("grid", sizes(launch.grid)), ("block", sizes(launch.block))]);
    fields.extend(launch.cluster.map(|cluster| ("cluster", sizes(cluster))));
    fields.extend([
        ("shared_bytes", Json::Unsigned(launch.shared_bytes.into())),
        ("args", Json::List(launch.args.iter().map(|value| object(argument(value))).collect())),
    ]);
    if !launch.extra_buffers.is_empty() {
        let buffers = launch.extra_buffers.iter().map(|extra| object(buffer("buffer", extra)));
        fields.push(("buffers", Json::List(buffers.collect())));
    }
    if !launch.variables.is_empty() {
        let variables = launch.variables.iter().map(|variable| object(buffer("name", variable)));
        fields.push(("variables", Json::List(variables.collect())));
    }
    object(fields)
}

pub(super) fn element(element_type: ElementType, bits: u64) -> Json {
    if !element_type.is_float() {
        let value = element_type.to_integer(bits);
        return u64::try_from(value).map_or(Json::Signed(value as i64), Json::Unsigned);
    }
    let value = element_type.to_short_f64(bits);
    if value.is_finite() { Json::Float(value) } else { Json::Text(element_type.show(bits)) }
}

/// An element that reads back with the same bits, even if it is an unusual NaN.
pub(super) fn exact(element_type: ElementType, bits: u64) -> Json {
    match element(element_type, bits) {
        Json::Text(name) if element_type.parse(&name) != Ok(bits) => Json::Text(format!("{bits:#x}")),
        plain => plain,
    }
}

pub(super) fn argument(value: &Argument) -> Fields {
    match value {
        Argument::Scalar { element_type, bits } => {
            vec![("type", text(element_type.name())), ("value", exact(*element_type, *bits))]
        }
        Argument::Buffer(own) => buffer("buffer", own),
        Argument::Pointer { buffer, byte_offset } => {
            vec![("pointer", text(buffer)), ("byte_offset", Json::Unsigned(*byte_offset))]
        }
        Argument::TensorMap(map) => vec![("tensor_map", tensor_map::write(map))],
        Argument::Struct(members) => {
            let members = members.iter().map(|member| {
                let mut fields = argument(&member.value);
                fields.insert(0, ("offset", Json::Unsigned(member.offset.into())));
                object(fields)
            });
            vec![("struct", Json::List(members.collect()))]
        }
    }
}

fn buffer(name_field: &'static str, buffer: &Buffer) -> Fields {
    let mut fields = vec![(name_field, text(&buffer.name)), ("type", text(buffer.element_type.name()))];
    let is_listed = matches!(&buffer.fill, Fill::Values(values) if values.len() as u64 == buffer.len);
    if !is_listed && !matches!(buffer.fill, Fill::File(_)) {
        fields.push(("len", Json::Unsigned(buffer.len)));
    }
    if !buffer.shape.is_empty() {
        fields.push(("shape", Json::List(buffer.shape.iter().copied().map(Json::Unsigned).collect())));
    }
    match &buffer.fill {
        Fill::File(file) => fields.push(("file", text(&file.name))),
        _ if !buffer.stored.is_empty() => fields.push(("data", data_with_stored(buffer))),
        Fill::Zeros => {}
        Fill::Ramp => fields.push(("fill", text("ramp"))),
        Fill::Random { seed } => {
            fields.extend([("fill", text("random")), ("seed", Json::Unsigned((*seed).into()))])
        }
        Fill::Values(values) => {
            fields.push((
                "data",
                Json::List(values.iter().map(|&bits| exact(buffer.element_type, bits)).collect()),
            ));
        }
    }
    fields.extend(buffer.expected.as_ref().map(|it| ("expected", arrays::write_expected(it))));
    fields
}

/// Only `data` can hold a pointer, so any other fill is written out.
fn data_with_stored(buffer: &Buffer) -> Json {
    let filled = match &buffer.fill {
        Fill::Zeros => 0,
        Fill::Values(values) => values.len(),
        _ => buffer.len.min(MAX_GLOBAL_BYTES / 8) as usize,
    };
    let number = |index| exact(buffer.element_type, buffer.element(index));
    let (mut items, mut next) = (Vec::new(), 0);
    for member in &buffer.stored {
        let index = member.offset as usize / 8;
        items.extend((next..index).map(number));
        items.push(object(argument(&member.value)));
        next = index + member.value.size() as usize / 8;
    }
    items.extend((next..filled).map(number));
    Json::List(items)
}

pub(super) fn text(text: &str) -> Json {
    Json::Text(text.into())
}

pub(super) fn object(fields: Fields) -> Json {
    Json::Object(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
}
