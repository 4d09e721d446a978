//! Converting a JSON tree to a launch. An error gives the path of the bad value.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use super::{Json, VERSION, arrays, tensor_map};
use crate::{
    sim::{
        Argument, Buffer, ElementType, Fill, Launch, LaunchError, Member, array::element_count,
        tensor_map::TENSOR_MAP_ALIGNMENT,
    },
    words::{list, nearest, quoted},
};

pub(super) type ReadResult<T> = Result<T, LaunchError>;

/// The fields of a buffer or variable, besides its name.
const CONTENTS: [&str; 8] = ["type", "len", "data", "fill", "seed", "shape", "file", "expected"];

/// A JSON value, with its path from the root.
#[derive(Clone, Copy)]
pub(super) struct JsonCursor<'a> {
    json: &'a Json,
    parent: Option<(&'a JsonCursor<'a>, PathSegment<'a>)>,
}

#[derive(Clone, Copy)]
enum PathSegment<'a> {
    Field(&'a str),
    Index(usize),
}

pub(super) fn launch(json: &Json) -> ReadResult<Launch> {
    let root = JsonCursor { json, parent: None };
    match root.optional("version", JsonCursor::count)?.unwrap_or(VERSION) {
        0 => return Err(root.error("`version` starts at 1")),
        VERSION => {}
        newer => {
            let message =
                format!("this launch has version {newer}, and this release reads only version {VERSION}");
            return Err(root.error(&message));
        }
    }
    root.allow_fields(
        &["version", "kernel", "grid", "block", "cluster", "shared_bytes", "args", "buffers", "variables"],
        false,
    )?;
    let launch = Launch {
        kernel: root.optional("kernel", JsonCursor::text)?.unwrap_or_default(),
        grid: root.optional("grid", sizes)?.unwrap_or([1; 3]),
        block: root.required("block", sizes)?,
        cluster: root.optional("cluster", sizes)?,
        shared_bytes: root.optional("shared_bytes", JsonCursor::small_count)?.unwrap_or(0),
        args: root.optional("args", |args| args.each(|item| argument(item, false)))?.unwrap_or_default(),
        extra_buffers: root
            .optional("buffers", |all| all.each(|item| new_buffer(item, false)))?
            .unwrap_or_default(),
        variables: root.optional("variables", |all| all.each(variable))?.unwrap_or_default(),
    };
    launch.check(u64::MAX).map(|()| launch)
}

fn sizes(cursor: &JsonCursor<'_>) -> ReadResult<[u32; 3]> {
    let size = |cursor: &JsonCursor<'_>| match cursor.small_count()? {
        0 => Err(cursor.error("a size is at least 1")),
        size => Ok(size),
    };
    let given =
        if matches!(cursor.json, Json::List(_)) { cursor.each(size)? } else { [size(cursor)?].into() };
    if !(1..=3).contains(&given.len()) {
        return Err(cursor.error("expected one to three sizes, for x, y and z"));
    }
    Ok(core::array::from_fn(|axis| given.get(axis).copied().unwrap_or(1)))
}

pub(super) fn argument(cursor: &JsonCursor<'_>, is_member: bool) -> ReadResult<Argument> {
    if cursor.field("buffer").is_some() {
        new_buffer(cursor, is_member).map(Argument::Buffer)
    } else if let Some(buffer) = cursor.optional("pointer", JsonCursor::text)? {
        cursor.allow_fields(&["pointer", "byte_offset"], is_member)?;
        Ok(Argument::Pointer {
            buffer,
            byte_offset: cursor.optional("byte_offset", JsonCursor::count)?.unwrap_or(0),
        })
    } else if let Some(members) = cursor.optional("struct", members)? {
        cursor.allow_fields(&["struct"], is_member)?;
        Ok(Argument::Struct(members))
    } else if let Some(map) = cursor.optional("tensor_map", tensor_map::read)? {
        cursor.allow_fields(&["tensor_map"], is_member)?;
        Ok(Argument::TensorMap(map.into()))
    } else if let Some(value) = cursor.field("value") {
        cursor.allow_fields(&["type", "value"], is_member)?;
        let element_type = cursor.required("type", element_type)?;
        Ok(Argument::Scalar { element_type, bits: value.number(element_type)? })
    } else {
        Err(cursor.error("expected an object with `value`, `buffer`, `pointer`, `struct` or `tensor_map`"))
    }
}

/// A member with no offset follows the one before it, as in C.
fn members(cursor: &JsonCursor<'_>) -> ReadResult<Vec<Member>> {
    let mut end = 0u64;
    cursor.each(|item| {
        let value = argument(item, true)?;
        let alignment = alignment(&value);
        let offset = match item.optional("offset", JsonCursor::small_count)? {
            Some(offset) => offset,
            None => u32::try_from(end.next_multiple_of(alignment))
                .map_err(|_| item.error("the offset is too large"))?,
        };
        end = u64::from(offset) + value.size().next_multiple_of(alignment);
        Ok(Member { offset, value })
    })
}

fn alignment(value: &Argument) -> u64 {
    match value {
        Argument::Struct(members) => members.iter().map(|member| alignment(&member.value)).max().unwrap_or(1),
        Argument::TensorMap(_) => TENSOR_MAP_ALIGNMENT,
        _ => value.size(),
    }
}

fn new_buffer(cursor: &JsonCursor<'_>, is_member: bool) -> ReadResult<Buffer> {
    cursor.allow_fields(&[&["buffer"], &CONTENTS[..]].concat(), is_member)?;
    if ["len", "data", "shape", "file"].iter().all(|name| cursor.field(name).is_none()) {
        return Err(cursor.error("a buffer needs `len`, `shape`, `data` or `file`"));
    }
    buffer(cursor, "buffer")
}

fn variable(cursor: &JsonCursor<'_>) -> ReadResult<Buffer> {
    cursor.allow_fields(&[&["name"], &CONTENTS[..]].concat(), false)?;
    buffer(cursor, "name")
}

fn buffer(cursor: &JsonCursor<'_>, name_field: &str) -> ReadResult<Buffer> {
    let (name, element_type) =
        (cursor.required(name_field, JsonCursor::text)?, cursor.required("type", element_type)?);
    let (data, stored) = cursor.optional("data", |items| data(items, element_type))?.unzip();
    let shape = cursor.optional("shape", |shape| shape.each(|extent| extent.count()))?.unwrap_or_default();
    let expected = cursor.optional("expected", |it| arrays::read_expected(it, element_type))?.map(Into::into);
    if let Some(file) = cursor.optional("file", arrays::read_file)? {
        if let Some(other) =
            ["len", "data", "fill", "seed"].into_iter().find(|name| cursor.field(name).is_some())
        {
            return Err(cursor.error(&format!("give `file` or `{other}`, not both")));
        }
        return Ok(Buffer { shape, expected, ..Buffer::new(name, element_type, 0, Fill::File(file)) });
    }
    let of_shape = (!shape.is_empty()).then(|| element_count(&shape).unwrap_or(u64::MAX));
    let len = cursor
        .optional("len", JsonCursor::count)?
        .or(of_shape)
        .or(data.as_ref().map(|data| data.len() as u64));
    let seed = cursor.optional("seed", JsonCursor::small_count)?;
    let fill = match (data, cursor.optional("fill", JsonCursor::text)?.as_deref()) {
        (Some(_), Some(_)) => return Err(cursor.error("give `data` or `fill`, not both")),
        (_, Some(_)) if len.is_none() => return Err(cursor.error("`fill` needs `len`")),
        (None, Some("random")) => Fill::Random { seed: seed.unwrap_or(0) },
        _ if seed.is_some() => return Err(cursor.error("`seed` needs the fill `random`")),
        (Some(values), None) => Fill::Values(values),
        (None, None | Some("zeros")) => Fill::Zeros,
        (None, Some("ramp")) => Fill::Ramp,
        (None, Some(other)) => return Err(cursor.unknown("fill", other, &["zeros", "ramp", "random"])),
    };
    Ok(Buffer {
        name,
        element_type,
        len: len.unwrap_or(0),
        fill,
        stored: stored.unwrap_or_default(),
        shape,
        expected,
    })
}

/// The elements, with zeros in the place of each pointer and tensor map.
fn data(cursor: &JsonCursor<'_>, element_type: ElementType) -> ReadResult<(Vec<u64>, Vec<Member>)> {
    let (mut values, mut stored) = (Vec::new(), Vec::new());
    cursor.each(|item| {
        if item.field("pointer").or(item.field("tensor_map")).is_none() {
            return item.number(element_type).map(|bits| values.push(bits));
        } else if element_type != ElementType::U64 {
            return Err(item.error("only a buffer of `u64` can hold a pointer or a tensor map"));
        }
        let offset =
            u32::try_from(8 * values.len() as u64).map_err(|_| item.error("the buffer is too large"))?;
        let value = argument(item, false)?;
        values.resize(values.len() + value.size() as usize / 8, 0);
        stored.push(Member { offset, value });
        Ok(())
    })?;
    Ok((values, stored))
}

fn element_type(cursor: &JsonCursor<'_>) -> ReadResult<ElementType> {
    cursor.choice("type", ElementType::ALL, ElementType::name)
}

impl JsonCursor<'_> {
    fn field<'a>(&'a self, name: &'a str) -> Option<JsonCursor<'a>> {
        let Json::Object(fields) = self.json else { return None };
        let (_, json) = fields.iter().find(|(own, _)| own == name)?;
        Some(JsonCursor { json, parent: Some((self, PathSegment::Field(name))) })
    }

    pub fn optional<'a, T>(
        &'a self,
        name: &'a str,
        read: impl Fn(&JsonCursor<'a>) -> ReadResult<T>,
    ) -> ReadResult<Option<T>> {
        self.field(name).as_ref().map(read).transpose()
    }

    pub fn required<'a, T>(
        &'a self,
        name: &'a str,
        read: impl Fn(&JsonCursor<'a>) -> ReadResult<T>,
    ) -> ReadResult<T> {
        self.optional(name, read)?.ok_or_else(|| self.error(&format!("`{name}` is missing")))
    }

    /// Requires an object that has no other fields, and none twice. A member may also have its offset.
    pub fn allow_fields(&self, names: &[&str], is_member: bool) -> ReadResult<()> {
        let Json::Object(fields) = self.json else { return Err(self.error("expected an object")) };
        let names = [names, if is_member { &["offset"] } else { &[] }].concat();
        for (index, (name, _)) in fields.iter().enumerate() {
            if !names.contains(&name.as_str()) {
                return Err(self.unknown("field", name, &names));
            }
            if fields[..index].iter().any(|(earlier, _)| earlier == name) {
                return Err(self.error(&format!("`{name}` is given twice")));
            }
        }
        Ok(())
    }

    pub fn each<T>(&self, mut read: impl FnMut(&JsonCursor<'_>) -> ReadResult<T>) -> ReadResult<Vec<T>> {
        let Json::List(items) = self.json else { return Err(self.error("expected a list")) };
        let items = items.iter().enumerate();
        items
            .map(|(index, json)| read(&JsonCursor { json, parent: Some((self, PathSegment::Index(index))) }))
            .collect()
    }

    pub fn text(&self) -> ReadResult<String> {
        if let Json::Text(text) = self.json { Ok(text.clone()) } else { Err(self.error("expected a string")) }
    }

    /// One of some names, of which those that are numbers need no quotes.
    pub fn choice<T: Copy>(&self, noun: &str, all: &[T], name: fn(T) -> &'static str) -> ReadResult<T> {
        let given =
            self.text().or_else(|error| self.count().map(|count| count.to_string()).or(Err(error)))?;
        let found = all.iter().copied().find(|&known| name(known) == given);
        found.ok_or_else(|| self.unknown(noun, &given, &Vec::from_iter(all.iter().copied().map(name))))
    }

    pub fn number(&self, element_type: ElementType) -> ReadResult<u64> {
        let text = match self.json {
            Json::Signed(value) => value.to_string(),
            Json::Unsigned(value) => value.to_string(),
            // Going back to the digits avoids rounding to `f64` first and to a narrower type after.
            Json::Float(value) => ElementType::F64.show(value.to_bits()),
            Json::Text(text) => text.clone(),
            _ => return Err(self.error("expected a number")),
        };
        element_type.parse(&text).map_err(|error| self.error(&error.message))
    }

    pub fn count(&self) -> ReadResult<u64> {
        self.number(ElementType::U64)
    }

    pub fn small_count(&self) -> ReadResult<u32> {
        self.number(ElementType::U32).map(|count| count as u32)
    }

    pub fn unknown(&self, noun: &str, name: &str, known: &[&str]) -> LaunchError {
        let advice = match nearest(name, known.iter().copied()).filter(|_| noun == "field") {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("expected {}", list(known.iter().map(|name| quoted(name)), "or")),
        };
        self.error(&format!("unknown {noun} {}; {advice}", quoted(name)))
    }

    pub fn error(&self, message: &str) -> LaunchError {
        let error = LaunchError::new(message);
        if self.parent.is_some() { error.within(self.path().trim_start_matches('.')) } else { error }
    }

    fn path(&self) -> String {
        match self.parent {
            None => String::new(),
            Some((outer, PathSegment::Field(name))) => format!("{}.{name}", outer.path()),
            Some((outer, PathSegment::Index(index))) => format!("{}[{index}]", outer.path()),
        }
    }
}
