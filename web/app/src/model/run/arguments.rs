//! The arguments of a launch as the rows of a form.

use ptxplore_core::{
    sim::{Argument, Buffer, ElementType, Fill, Launch},
    syntax::ast::Function,
};

/// An argument's index, and then that of a member at each level of a struct.
pub type Path = Vec<usize>;

/// What the first menu of a row offers.
pub const KINDS: [&str; 5] = ["value", "zeros", "ramp", "random", "typed values"];

/// The length that a value gets on becoming a buffer.
const FIRST_LENGTH: u64 = 256;

/// The path and label of each argument that is no struct.
pub fn leaves(launch: &Launch, kernel: Function<'_>) -> Vec<(Path, String)> {
    fn visit(argument: &Argument, path: Path, label: String, found: &mut Vec<(Path, String)>) {
        let Argument::Struct(members) = argument else { return found.push((path, label)) };
        for (index, member) in members.iter().enumerate() {
            visit(&member.value, [&path[..], &[index]].concat(), format!("{label}+{}", member.offset), found);
        }
    }
    let names = kernel.signature().parameters().filter_map(|parameter| parameter.declarators().next());
    let mut found = Vec::new();
    for (index, (argument, declarator)) in launch.args.iter().zip(names).enumerate() {
        let name = declarator.name();
        let label = name.strip_prefix(kernel.name()).and_then(|rest| rest.strip_prefix('_')).unwrap_or(name);
        visit(argument, vec![index], label.into(), &mut found);
    }
    found
}

pub fn leaf<'a>(launch: &'a mut Launch, path: &[usize]) -> Option<&'a mut Argument> {
    path[1..].iter().try_fold(launch.args.get_mut(path[0])?, |argument, &index| match argument {
        Argument::Struct(members) => Some(&mut members.get_mut(index)?.value),
        _ => None,
    })
}

/// The fields of one row, as text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields {
    /// One of [`KINDS`], or empty for a pointer into another buffer.
    pub kind: String,
    pub type_name: String,
    /// A value, or a buffer's length.
    pub number: String,
    pub values: String,
    pub buffer: String,
}

impl Fields {
    pub fn of(argument: &Argument) -> Self {
        match argument {
            &Argument::Scalar { element_type, bits } => Self {
                kind: KINDS[0].into(),
                type_name: element_type.name().into(),
                number: element_type.show(bits),
                ..Self::default()
            },
            Argument::Buffer(buffer) => {
                let (kind, values) = match &buffer.fill {
                    Fill::Ramp => (KINDS[2], &[][..]),
                    Fill::Random { .. } => (KINDS[3], &[][..]),
                    Fill::Values(values) => (KINDS[4], &values[..]),
                    _ => (KINDS[1], &[][..]),
                };
                Self {
                    kind: kind.into(),
                    type_name: buffer.element_type.name().into(),
                    number: buffer.len.to_string(),
                    values: values
                        .iter()
                        .map(|&bits| buffer.element_type.show(bits))
                        .collect::<Vec<_>>()
                        .join(", "),
                    buffer: buffer.name.clone(),
                }
            }
            Argument::Pointer { buffer, byte_offset } => {
                Self { buffer: format!("{buffer}+{byte_offset}"), ..Self::default() }
            }
            _ => Self::default(),
        }
    }

    pub fn is_buffer(&self) -> bool {
        KINDS[1..].contains(&self.kind.as_str())
    }

    pub fn has_values(&self) -> bool {
        self.kind == KINDS[4]
    }

    /// A value and a length mean different things, so neither is carried over to the other.
    pub fn set_kind(&mut self, kind: String) {
        let was_buffer = self.is_buffer();
        self.kind = kind;
        match (was_buffer, self.is_buffer()) {
            (false, true) => self.number = FIRST_LENGTH.to_string(),
            (true, false) => (self.type_name, self.number) = (ElementType::U64.name().into(), "0".into()),
            _ => {}
        }
    }

    /// The argument that these fields describe, in the place of `old`. A new buffer is named `label`.
    pub fn argument(&self, old: &Argument, label: &str) -> Result<Argument, String> {
        let Some(element_type) = ElementType::from_name(&self.type_name) else { return Ok(old.clone()) };
        let parse = |text: &str| element_type.parse(text.trim()).map_err(|error| error.to_string());
        let old_buffer = if let Argument::Buffer(buffer) = old { Some(buffer) } else { None };
        let fill = match KINDS.iter().position(|&kind| kind == self.kind) {
            Some(0) => return Ok(Argument::Scalar { element_type, bits: parse(&self.number)? }),
            Some(1) => Fill::Zeros,
            Some(2) => Fill::Ramp,
            Some(3) => match old_buffer.map(|buffer| &buffer.fill) {
                Some(fill @ Fill::Random { .. }) => fill.clone(),
                // Two random buffers should differ.
                _ => Fill::Random { seed: label.bytes().map(u32::from).sum() },
            },
            _ => Fill::Values(listed(&self.values).into_iter().map(parse).collect::<Result<_, _>>()?),
        };
        let len = self.number.trim().parse().map_err(|_| "a length is a whole number")?;
        let name = old_buffer.map_or(label, |buffer| &buffer.name);
        Ok(Argument::Buffer(Buffer::new(name, element_type, len, fill)))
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
