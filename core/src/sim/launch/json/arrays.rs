//! A buffer's file and expected values as JSON.

use alloc::{sync::Arc, vec, vec::Vec};

use super::{
    Json,
    read::{JsonCursor, ReadResult},
    write::{exact, object, text},
};
use crate::sim::{Array, ArrayFile, ElementType, Expected, Tolerance};

pub(super) fn read_file(cursor: &JsonCursor<'_>) -> ReadResult<ArrayFile> {
    let name = cursor.text()?;
    if name.is_empty() { Err(cursor.error("the name is empty")) } else { Ok(ArrayFile::new(name)) }
}

/// Values that are listed have the buffer's type.
pub(super) fn read_expected(cursor: &JsonCursor<'_>, element_type: ElementType) -> ReadResult<Expected> {
    cursor.allow_fields(&["file", "data", "rtol", "atol"], false)?;
    let listed = cursor.optional("data", |items| items.each(|item| item.number(element_type)))?;
    let values = match (cursor.optional("file", read_file)?, listed) {
        (Some(file), None) => file,
        (None, Some(values)) => {
            let bytes =
                values.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(element_type.size()));
            ArrayFile {
                array: Some(Array::new(element_type, &[], Arc::new(bytes.collect()))),
                ..ArrayFile::new("")
            }
        }
        _ => return Err(cursor.error("give either `file` or `data`")),
    };
    let bound = |name| cursor.optional(name, |it| it.number(ElementType::F64).map(f64::from_bits));
    let (relative, absolute, usual) = (bound("rtol")?, bound("atol")?, Tolerance::usual(element_type));
    let tolerance = relative.or(absolute).map(|_| Tolerance {
        relative: relative.unwrap_or(usual.relative),
        absolute: absolute.unwrap_or(usual.absolute),
    });
    Ok(Expected { values, tolerance })
}

pub(super) fn write_expected(expected: &Expected) -> Json {
    let mut fields = vec![match &expected.values.array {
        Some(array) if expected.values.name.is_empty() => {
            let elements = array.element_type.elements(&array.bytes);
            ("data", Json::List(elements.map(|it| exact(it.element_type, it.bits)).collect::<Vec<_>>()))
        }
        _ => ("file", text(&expected.values.name)),
    }];
    if let Some(Tolerance { relative, absolute }) = expected.tolerance {
        fields.extend([("rtol", Json::Float(relative)), ("atol", Json::Float(absolute))]);
    }
    object(fields)
}
