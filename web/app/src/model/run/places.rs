//! Where in a launch each row of its form belongs.

use ptxplore_core::{
    sim::{Argument, Buffer, Launch, LaunchPart},
    syntax::ast::Function,
};

/// A part of a launch that is an argument, or can be read as one.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Argument(usize),
    ExtraBuffer(usize),
    Member(Box<Place>, usize),
    /// The memory of a tensor map.
    Memory(Box<Place>),
    /// One of the tensor maps that are stored in a buffer.
    StoredMap(Box<Place>, usize),
}

/// The place and label of each row.
pub fn places(launch: &Launch, kernel: Function<'_>) -> Vec<(Place, String)> {
    let names = kernel.parameters().filter_map(|parameter| parameter.declarators().next());
    let mut found = Vec::new();
    for (index, (argument, declarator)) in launch.args.iter().zip(names).enumerate() {
        let name = declarator.name();
        let own = name.trim_start_matches("__cudaparm_").strip_prefix(kernel.name());
        let label = own.and_then(|rest| rest.strip_prefix('_')).unwrap_or(name);
        visit(argument, Place::Argument(index), label.into(), &mut found);
    }
    for (index, buffer) in launch.extra_buffers.iter().enumerate() {
        visit_buffer(buffer, Place::ExtraBuffer(index), buffer.name.clone(), &mut found);
    }
    found
}

fn visit(argument: &Argument, place: Place, label: String, found: &mut Vec<(Place, String)>) {
    match argument {
        Argument::Struct(members) => {
            for (index, member) in members.iter().enumerate() {
                let own = Place::Member(place.clone().into(), index);
                visit(&member.value, own, format!("{label}+{}", member.offset), found);
            }
        }
        Argument::TensorMap(map) => {
            visit(&map.memory, Place::Memory(place.clone().into()), label.clone(), found);
            found.push((place, format!("{label} map")));
        }
        Argument::Buffer(buffer) => visit_buffer(buffer, place, label, found),
        _ => found.push((place, label)),
    }
}

fn visit_buffer(buffer: &Buffer, place: Place, label: String, found: &mut Vec<(Place, String)>) {
    found.push((place.clone(), label));
    for (index, member) in buffer.stored.iter().filter(|member| is_map(&member.value)).enumerate() {
        let label = format!("{}[{}]", buffer.name, member.offset / 8);
        visit(&member.value, Place::StoredMap(place.clone().into(), index), label, found);
    }
}

pub fn is_map(argument: &Argument) -> bool {
    matches!(argument, Argument::TensorMap(_))
}

impl Place {
    pub fn get(&self, launch: &Launch) -> Option<Argument> {
        match *self {
            Self::Argument(index) => launch.args.get(index).cloned(),
            Self::ExtraBuffer(index) => launch.extra_buffers.get(index).cloned().map(Argument::Buffer),
            _ => self.within(&mut self.outer()?.get(launch)?).cloned(),
        }
    }

    /// Gives `None` if the launch has no such place, or the argument cannot stand there.
    pub fn set(&self, launch: &mut Launch, argument: Argument) -> Option<()> {
        match (self, argument) {
            (&Self::Argument(index), argument) => *launch.args.get_mut(index)? = argument,
            (&Self::ExtraBuffer(index), Argument::Buffer(buffer)) => {
                *launch.extra_buffers.get_mut(index)? = buffer;
            }
            (_, argument) => {
                let mut outer = self.outer()?.get(launch)?;
                *self.within(&mut outer)? = argument;
                self.outer()?.set(launch, outer)?;
            }
        }
        Some(())
    }

    /// Whether it lies in the part that an error is about.
    pub fn is_in(&self, part: &LaunchPart) -> bool {
        self.part().as_ref() == Some(part) || self.outer().is_some_and(|outer| outer.is_in(part))
    }

    fn part(&self) -> Option<LaunchPart> {
        match self {
            &Self::Argument(index) => Some(LaunchPart::Argument(vec![index])),
            &Self::ExtraBuffer(index) => Some(LaunchPart::ExtraBuffer(index)),
            Self::Member(outer, index) => match outer.part()? {
                LaunchPart::Argument(path) => Some(LaunchPart::Argument([&path[..], &[*index]].concat())),
                _ => None,
            },
            _ => None,
        }
    }

    fn outer(&self) -> Option<&Self> {
        match self {
            Self::Argument(_) | Self::ExtraBuffer(_) => None,
            Self::Member(outer, _) | Self::Memory(outer) | Self::StoredMap(outer, _) => Some(outer),
        }
    }

    fn within<'a>(&self, outer: &'a mut Argument) -> Option<&'a mut Argument> {
        match (self, outer) {
            (&Self::Member(_, index), Argument::Struct(members)) => Some(&mut members.get_mut(index)?.value),
            (Self::Memory(_), Argument::TensorMap(map)) => Some(&mut map.memory),
            (&Self::StoredMap(_, index), Argument::Buffer(buffer)) => {
                buffer.stored.iter_mut().map(|member| &mut member.value).filter(|it| is_map(it)).nth(index)
            }
            _ => None,
        }
    }
}
