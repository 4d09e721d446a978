//! One argument of a launch as the fields of a row.

use std::{fmt::Display, str::FromStr};

use ptxplore_core::sim::{
    Argument, ArrayFile, Buffer, ElementType, Expected, Fill, Member, Swizzle, TensorMap, Tolerance,
};

use super::places::{Place, is_map};

/// What the first menu of a row offers.
const KINDS: [&str; 7] = [VALUE, "zeros", "ramp", "random", TYPED_VALUES, FILE, POINTER];
pub const FILE: &str = "array file";
const VALUE: &str = "value";
const TYPED_VALUES: &str = "typed values";
const POINTER: &str = "pointer";

/// What the menu of expected values offers besides the files.
pub const NOTHING: &str = "nothing";
pub const LISTED: &str = "the listed values";

/// The names of a tensor map's lists, as in JSON.
pub const SHAPE: [&str; 3] = ["dims", "strides", "box"];

/// The length that a value gets on becoming a buffer.
pub const FIRST_LENGTH: u64 = 256;

/// What an argument can be in a place.
pub fn kinds(place: &Place) -> &'static [&'static str] {
    match place {
        Place::ExtraBuffer(_) => &KINDS[1..6],
        Place::Memory(map) if matches!(**map, Place::StoredMap(..)) => &KINDS[6..],
        Place::Memory(_) => &KINDS[1..],
        _ => &KINDS,
    }
}

/// The fields of one row, as text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields {
    /// One of its [`kinds`], or empty for the layout of a tensor map.
    pub kind: String,
    pub type_name: String,
    /// A value, or a buffer's length.
    pub number: String,
    /// A stored pointer among them is `&name+offset`.
    pub values: String,
    pub buffer: String,
    pub file: String,
    /// A buffer's extents.
    pub dimensions: String,
    /// The name of a file, [`LISTED`] or [`NOTHING`].
    pub expected: String,
    /// Relative and absolute. An empty one is the usual one.
    pub tolerance: [String; 2],
    /// Where a pointer leads, as `name+offset`.
    pub target: String,
    /// The lists of [`SHAPE`].
    pub shape: [String; 3],
    pub swizzle: String,
}

impl Fields {
    pub fn of(argument: &Argument) -> Self {
        match argument {
            &Argument::Scalar { element_type, bits } => Self {
                kind: VALUE.into(),
                type_name: element_type.name().into(),
                number: element_type.show(bits),
                ..Self::default()
            },
            Argument::Buffer(buffer) => {
                let values = shown_values(buffer);
                let kind = match &buffer.fill {
                    Fill::File(_) => FILE,
                    Fill::Ramp => "ramp",
                    Fill::Random { .. } => "random",
                    Fill::Zeros if values.is_empty() => "zeros",
                    _ => TYPED_VALUES,
                };
                let file = if let Fill::File(file) = &buffer.fill { Some(file.name.clone()) } else { None };
                let expected = buffer.expected.as_ref();
                let tolerance = expected.and_then(|it| it.tolerance).map(|it| [it.relative, it.absolute]);
                Self {
                    kind: kind.into(),
                    type_name: buffer.element_type.name().into(),
                    number: if file.is_some() { FIRST_LENGTH } else { buffer.len }.to_string(),
                    file: file.unwrap_or_default(),
                    dimensions: joined(&buffer.shape),
                    expected: expected
                        .map_or(
                            NOTHING,
                            |it| if it.values.name.is_empty() { LISTED } else { &it.values.name },
                        )
                        .into(),
                    tolerance: tolerance.map(|it| it.map(|bound| format!("{bound:e}"))).unwrap_or_default(),
                    values: values.join(", "),
                    buffer: buffer.name.clone(),
                    ..Self::default()
                }
            }
            Argument::Pointer { buffer, byte_offset } => {
                Self { kind: POINTER.into(), target: shown_target(buffer, *byte_offset), ..Self::default() }
            }
            Argument::TensorMap(map) => Self {
                shape: [joined(&map.layout.dims), joined(&map.layout.strides), joined(&map.layout.box_dims)],
                swizzle: map.layout.swizzle.name().into(),
                ..Self::default()
            },
            _ => Self::default(),
        }
    }

    pub fn is_buffer(&self) -> bool {
        KINDS[1..6].contains(&self.kind.as_str())
    }

    pub fn is_pointer(&self) -> bool {
        self.kind == POINTER
    }

    pub fn is_layout(&self) -> bool {
        self.kind.is_empty()
    }

    pub fn is_file(&self) -> bool {
        self.kind == FILE
    }

    pub fn expects(&self) -> bool {
        !["", NOTHING].contains(&self.expected.as_str())
    }

    pub fn has_values(&self) -> bool {
        self.kind == TYPED_VALUES
    }

    /// A value and a length mean different things, so neither is carried over to the other.
    pub fn set_kind(&mut self, kind: String) {
        let was_buffer = self.is_buffer();
        self.kind = kind;
        if self.kind == VALUE || self.type_name.is_empty() {
            (self.type_name, self.number) = (ElementType::U64.name().into(), "0".into());
        }
        if self.is_buffer() && !was_buffer {
            self.number = FIRST_LENGTH.to_string();
        }
    }

    /// The argument that these fields describe, in the place of `old`. A new buffer is named `label`.
    pub fn argument(&self, old: &Argument, label: &str) -> Result<Argument, String> {
        match old {
            // The fields may not say all, as of a buffer whose name has a space in it.
            _ if *self == Self::of(old) => return Ok(old.clone()),
            Argument::TensorMap(map) => return Ok(Argument::TensorMap(self.map(map)?.into())),
            _ if self.is_pointer() => return pointer(&self.target),
            _ => {}
        }
        let element_type = ElementType::from_name(&self.type_name).ok_or("it needs a type")?;
        let parse = |text: &str| element_type.parse(text.trim()).map_err(|error| error.to_string());
        let old_buffer = if let Argument::Buffer(buffer) = old { Some(buffer) } else { None };
        // Stored tensor maps have rows of their own.
        let maps = old_buffer.iter().flat_map(|buffer| &buffer.stored).filter(|it| is_map(&it.value));
        let mut stored: Vec<_> = maps.cloned().collect();
        let fill = match self.kind.as_str() {
            VALUE => return Ok(Argument::Scalar { element_type, bits: parse(&self.number)? }),
            "zeros" => Fill::Zeros,
            "ramp" => Fill::Ramp,
            FILE if self.file.is_empty() => return Err("choose a file".into()),
            FILE => Fill::File(ArrayFile::new(&self.file)),
            "random" => match old_buffer.map(|buffer| &buffer.fill) {
                Some(fill @ Fill::Random { .. }) => fill.clone(),
                // Two random buffers should differ.
                _ => Fill::Random { seed: label.bytes().map(u32::from).sum() },
            },
            _ => {
                let value = |(offset, text): (u32, &str)| {
                    let Some(target) = text.strip_prefix('&') else { return parse(text) };
                    stored.push(Member::new(offset, pointer(target)?));
                    Ok(0)
                };
                Fill::Values((0..).step_by(8).zip(listed(&self.values)).map(value).collect::<Result<_, _>>()?)
            }
        };
        let len = self.number.trim().parse().map_err(|_| "a length is a whole number")?;
        let name = Some(self.buffer.as_str()).filter(|name| !name.is_empty()).unwrap_or(label);
        let mut buffer = Buffer::new(name, element_type, len, fill);
        stored.sort_by_key(|member| member.offset);
        buffer.stored = stored;
        buffer.shape = counts(&self.dimensions, "shape")?;
        buffer.expected =
            self.expects().then(|| self.expectation(old_buffer, element_type)).transpose()?.map(Box::new);
        Ok(Argument::Buffer(buffer))
    }

    fn expectation(&self, old: Option<&Buffer>, element_type: ElementType) -> Result<Expected, String> {
        let listed = old.and_then(|it| it.expected.as_ref()).filter(|_| self.expected == LISTED);
        let mut expected =
            Expected::new(listed.map_or_else(|| ArrayFile::new(&self.expected), |it| it.values.clone()));
        let usual = Tolerance::usual(element_type);
        let bound = |text: &str, usual: f64| match text.trim() {
            "" => Ok(usual),
            text => ElementType::F64.parse(text).map(f64::from_bits).map_err(|error| error.to_string()),
        };
        if self.tolerance.iter().any(|text| !text.trim().is_empty()) {
            let (relative, absolute) =
                (bound(&self.tolerance[0], usual.relative)?, bound(&self.tolerance[1], usual.absolute)?);
            expected.tolerance = Some(Tolerance { relative, absolute });
        }
        Ok(expected)
    }

    fn map(&self, old: &TensorMap) -> Result<TensorMap, String> {
        let mut map = old.clone();
        (map.layout.dims, map.layout.strides, map.layout.box_dims) =
            (self.counts(0)?, self.counts(1)?, self.counts(2)?);
        map.layout.swizzle = Swizzle::from_name(&self.swizzle).unwrap_or(old.layout.swizzle);
        Ok(map)
    }

    fn counts<T: FromStr>(&self, list: usize) -> Result<Vec<T>, String> {
        counts(&self.shape[list], SHAPE[list])
    }
}

fn counts<T: FromStr>(text: &str, name: &str) -> Result<Vec<T>, String> {
    let words = text.split([' ', ',', '×', 'x']).filter(|word| !word.is_empty());
    words
        .map(str::parse)
        .collect::<Result<_, _>>()
        .map_err(|_| format!("`{name}` is a list of whole numbers"))
}

fn joined<T: Display>(counts: &[T]) -> String {
    counts.iter().map(T::to_string).collect::<Vec<_>>().join(", ")
}

fn shown_values(buffer: &Buffer) -> Vec<String> {
    let given = if let Fill::Values(values) = &buffer.fill { &values[..] } else { &[] };
    let mut values: Vec<_> = given.iter().map(|&bits| buffer.element_type.show(bits)).collect();
    for member in &buffer.stored {
        let Argument::Pointer { buffer, byte_offset } = &member.value else { continue };
        let index = member.offset as usize / 8;
        values.resize(values.len().max(index + 1), "0".into());
        values[index] = format!("&{}", shown_target(buffer, *byte_offset));
    }
    values
}

fn shown_target(buffer: &str, byte_offset: u64) -> String {
    if byte_offset == 0 && !buffer.contains('+') { buffer.into() } else { format!("{buffer}+{byte_offset}") }
}

fn pointer(target: &str) -> Result<Argument, String> {
    let (buffer, offset) = target.rsplit_once('+').unwrap_or((target, "0"));
    match (buffer.trim().trim_start_matches('&'), offset.trim().parse()) {
        ("", _) | (_, Err(_)) => Err("a pointer is a buffer's name and perhaps bytes, as in `x+16`".into()),
        (buffer, Ok(byte_offset)) => Ok(Argument::Pointer { buffer: buffer.into(), byte_offset }),
    }
}

/// The values of a list. Commas part them too, unless something else does already: in `1,5 2,5` they are decimal commas.
fn listed(text: &str) -> Vec<&str> {
    let words =
        text.split([' ', ';', '\t']).map(|word| word.trim_matches(',')).filter(|word| !word.is_empty());
    match words.collect::<Vec<_>>() {
        words if words.len() == 1 => words[0].split(',').collect(),
        words => words,
    }
}
