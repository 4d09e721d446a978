//! A tensor map as JSON.

use alloc::{vec, vec::Vec};

use super::{
    Json,
    read::{self, JsonCursor, ReadResult},
    write::{self, object, text},
};
use crate::sim::{ElementType, Im2col, Im2colMode, Swizzle, TensorLayout, TensorMap, TensorType};

const FIELDS: [&str; 10] = [
    "memory",
    "type",
    "dims",
    "strides",
    "box",
    "element_strides",
    "swizzle",
    "interleave",
    "outside",
    "im2col",
];

pub(super) fn read(cursor: &JsonCursor<'_>) -> ReadResult<TensorMap> {
    cursor.allow_fields(&FIELDS, false)?;
    let counts = |list: &JsonCursor<'_>| list.each(|item| item.count());
    let small_counts = |list: &JsonCursor<'_>| list.each(|item| item.small_count());
    let swizzle = cursor.optional("swizzle", |it| it.choice("swizzle", Swizzle::ALL, Swizzle::name))?;
    let outside = cursor.optional("outside", |it| it.choice("fill", &["zero", "nan"], |name| name))?;
    Ok(TensorMap {
        memory: cursor.required("memory", |memory| read::argument(memory, false))?,
        element_type: cursor.optional("type", |it| it.choice("type", TensorType::ALL, TensorType::name))?,
        layout: TensorLayout {
            dims: cursor.required("dims", counts)?,
            strides: cursor.optional("strides", counts)?.unwrap_or_default(),
            box_dims: cursor.required("box", small_counts)?,
            element_strides: cursor.optional("element_strides", small_counts)?.unwrap_or_default(),
            swizzle: swizzle.unwrap_or(Swizzle::None),
            interleave: cursor.optional("interleave", JsonCursor::small_count)?.unwrap_or(0),
            fills_with_nan: outside == Some("nan"),
            im2col: cursor.optional("im2col", im2col)?,
        },
    })
}

fn im2col(cursor: &JsonCursor<'_>) -> ReadResult<Im2col> {
    cursor.allow_fields(&["mode", "lower", "upper"], false)?;
    let corner = |list: &JsonCursor<'_>| list.each(|item| Ok(item.number(ElementType::S32)? as i32));
    let mode = cursor.optional("mode", |it| it.choice("mode", Im2colMode::ALL, Im2colMode::name))?;
    Ok(Im2col {
        mode: mode.unwrap_or(Im2colMode::Whd),
        lower: cursor.required("lower", corner)?,
        upper: cursor.required("upper", corner)?,
    })
}

pub(super) fn write(map: &TensorMap) -> Json {
    let layout = &map.layout;
    let mut fields = vec![("memory", object(write::argument(&map.memory)))];
    fields.extend(map.element_type.map(|it| ("type", text(it.name()))));
    fields.extend([
        ("dims", counts(&layout.dims)),
        ("strides", counts(&layout.strides)),
        ("box", counts(&layout.box_dims)),
    ]);
    fields.extend(
        (!layout.element_strides.is_empty()).then(|| ("element_strides", counts(&layout.element_strides))),
    );
    let swizzle = layout.swizzle.name();
    fields.push(("swizzle", swizzle.parse().map_or_else(|_| text(swizzle), Json::Unsigned)));
    fields.extend((layout.interleave != 0).then(|| ("interleave", Json::Unsigned(layout.interleave.into()))));
    fields.extend(layout.fills_with_nan.then(|| ("outside", text("nan"))));
    if let Some(Im2col { mode, lower, upper }) = &layout.im2col {
        let corner =
            |offsets: &[i32]| Json::List(offsets.iter().map(|&it| Json::Signed(it.into())).collect());
        let parts = vec![("mode", text(mode.name())), ("lower", corner(lower)), ("upper", corner(upper))];
        fields.push(("im2col", object(parts)));
    }
    object(fields)
}

fn counts<T: Copy + Into<u64>>(values: &[T]) -> Json {
    Json::List(Vec::from_iter(values.iter().map(|&value| Json::Unsigned(value.into()))))
}
