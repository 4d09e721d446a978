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

    /// The argument that these fields describe, in the place of `old`. A new buffer is named `label`.
    pub fn argument(&self, old: &Argument, label: &str) -> Result<Argument, String> {
        let element_type = ElementType::from_name(&self.type_name).unwrap_or(ElementType::U32);
        let parse =
            |text: &str| element_type.parse(text.trim()).map_err(|error| format!("`{label}`: {error}"));
        let old_buffer = if let Argument::Buffer(buffer) = old { Some(buffer) } else { None };
        let fill = match KINDS.iter().position(|&kind| kind == self.kind) {
            Some(0) if old_buffer.is_some() => {
                return Ok(Argument::Scalar { element_type: ElementType::U64, bits: 0 });
            }
            Some(0) => return Ok(Argument::Scalar { element_type, bits: parse(&self.number)? }),
            Some(1) => Fill::Zeros,
            Some(2) => Fill::Ramp,
            Some(3) => match old_buffer.map(|buffer| &buffer.fill) {
                Some(fill @ Fill::Random { .. }) => fill.clone(),
                // Two random buffers should differ.
                _ => Fill::Random { seed: label.bytes().map(u32::from).sum() },
            },
            _ => Fill::Values(
                self.values
                    .split([',', ' ', ';', '\t'])
                    .filter(|text| !text.is_empty())
                    .map(parse)
                    .collect::<Result<_, _>>()?,
            ),
        };
        let len = match old_buffer {
            Some(_) => {
                self.number.trim().parse().map_err(|_| format!("`{label}`: a length is a whole number."))?
            }
            None => FIRST_LENGTH,
        };
        let typed = if let Fill::Values(values) = &fill { values.len() as u64 } else { 0 };
        let name = old_buffer.map_or(label, |buffer| &buffer.name);
        Ok(Argument::Buffer(Buffer::new(name, element_type, len.max(typed), fill)))
    }
}
