//! Reading what `nvdisasm` and `cuobjdump -sass` print.

use alloc::{string::String, vec::Vec};

use crate::{summary::Assembled, task::Pace};

/// The name that line information gives to the PTX itself.
const PTX_FILE: &str = ".nv_debug_ptx_txt";

/// What some machine code was compiled from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place<'a> {
    Ptx(u32),
    Source(&'a str, u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Line<'a> {
    Target(&'a str),
    Function(&'a str),
    Place(Place<'a>),
    Label(&'a str),
    /// Its address, and its text without the `;`.
    Instruction(u32, &'a str),
}

impl<'a> Line<'a> {
    pub fn of(line: &'a str) -> Option<Self> {
        let line = line.trim();
        if let Some((address, rest)) = line.strip_prefix("/*").and_then(|rest| rest.split_once("*/")) {
            let text = rest.split_once(';')?.0.trim();
            return Some(Self::Instruction(u32::from_str_radix(address, 16).ok()?, text));
        }
        if let Some((file, rest)) =
            line.strip_prefix("//## File \"").and_then(|rest| rest.split_once("\", line "))
        {
            let number = rest.split(' ').next()?.parse().ok()?;
            return Some(Self::Place(if file.starts_with(PTX_FILE) {
                Place::Ptx(number)
            } else {
                Place::Source(file, number)
            }));
        }
        let target = line.strip_prefix("code for ").or_else(|| line.strip_prefix(".target"));
        let label = line.strip_suffix(':').filter(|label| !label.contains(' '));
        let function = line.strip_prefix("Function : ").or_else(|| label?.strip_prefix(".text."));
        let label = label.filter(|label| label.starts_with(['.', '$']));
        target
            .map(|target| Self::Target(target.trim()))
            .or(function.map(Self::Function))
            .or(label.map(Self::Label))
    }
}

/// Whether a text is a listing with some function's machine code.
pub fn is_listing(text: &str) -> bool {
    let mut lines = text.lines().filter_map(Line::of);
    lines.any(|line| matches!(line, Line::Function(_)))
        && lines.any(|line| matches!(line, Line::Instruction(..)))
}

/// The lines of a function for the target that [`Assembled::find`] would take, with that target.
pub(super) async fn function<'a>(
    listing: &'a str,
    name: &str,
    wanted: Option<&str>,
    pace: &Pace,
) -> Option<(Option<String>, Vec<Line<'a>>)> {
    let (mut builds, mut bodies) = (Vec::new(), Vec::<Vec<Line<'_>>>::new());
    let (mut target, mut is_inside, mut read) = (None, false, 0);
    for text in listing.lines() {
        read += text.len() + 1;
        pace.report(read, listing.len());
        pace.spend(1).await;
        match Line::of(text) {
            Some(Line::Target(named)) => (target, is_inside) = (Some(named), false),
            Some(Line::Function(named)) => {
                is_inside = named == name;
                builds.extend(is_inside.then(|| Assembled {
                    name: name.into(),
                    target: target.map(String::from),
                    ..Assembled::default()
                }));
                bodies.extend(is_inside.then(Vec::new));
            }
            Some(line) if is_inside => bodies.last_mut()?.push(line),
            None if text.trim_start().starts_with(".section\t") => is_inside = false,
            _ => {}
        }
    }
    let found = Assembled::find(&builds, name, wanted)?;
    Some((found.target.clone(), bodies.swap_remove(builds.iter().position(|build| build == found)?)))
}
