//! From an example of the description to a whole module. `docs/isa.md` has the conventions.

use alloc::{
    collections::BTreeMap,
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::{fmt, ops::Range};

use super::Example;
use crate::{
    Document, check,
    isa::{self, Architecture, SpecialRegister, Type},
    print::{self, Style},
    syntax::{Kind, Version, ast::Reference},
};

/// The stems of register names, each with its type.
const REGISTERS: [(&str, &str); 7] = [
    ("%p", ".pred"),
    ("%rs", ".b16"),
    ("%r", ".b32"),
    ("%rd", ".b64"),
    ("%q", ".b128"),
    ("%f", ".f32"),
    ("%fd", ".f64"),
];

/// The target of an example that needs no other.
const USUAL_TARGET: &str = "sm_80";

/// Today's tools know these targets only as `sm_110`.
const RENAMED_TARGETS: &str = "sm_101";

/// An example as a whole module.
///
/// It has the first header that the checker is content with or, if there is none, the one with the fewest problems.
#[derive(Debug)]
#[non_exhaustive]
pub struct Listing {
    /// The module, formatted.
    pub document: Document,
    /// Which of its instructions are the example's own, by their order.
    pub own: Range<usize>,
}

impl Example {
    /// Its code with a header, and statements also in a kernel that gives them their inputs.
    pub fn listing(&self) -> Listing {
        Listing::of(self.code)
    }
}

impl SpecialRegister {
    /// A kernel that reads it.
    #[doc(hidden)]
    pub fn listing(&self) -> Listing {
        let of = self.value_type();
        let destination = match of.bits() {
            1 => "%p1",
            64 => "%rd1",
            _ => "%r1",
        };
        let component = if self.has_components() { ".x" } else { "" };
        Listing::of(&format!("mov{} {destination}, {}{component};\n", of.name(), self.entry().name()))
    }
}

impl Listing {
    fn of(code: &str) -> Self {
        let snippet = Document::parse(code);
        let is_whole = snippet.modules().any(|module| module.functions().next().is_some());
        let (items, skipped) =
            if is_whole { (code.replace("\n}\n", "\n}\n\n"), 0) } else { kernel(&snippet) };
        let document = Document::parse(print::format(&with_header(&items), Style::Aligned));
        Self { document, own: skipped..skipped + snippet.instructions().count() }
    }
}

/// A kernel round some statements, and how many instructions it has before them.
///
/// A register that they read before writing it is a parameter, and one that they leave unread is stored.
fn kernel(snippet: &Document) -> (String, usize) {
    let (mut inputs, mut outputs, mut seen) = (Vec::new(), Vec::new(), Vec::new());
    for resolved in snippet.instructions().filter_map(isa::resolve) {
        let registers = |names: Vec<Reference<'_>>| {
            names.into_iter().filter_map(|name| Register::named(name.name())).collect::<Vec<_>>()
        };
        for register in registers(resolved.reads()) {
            outputs.retain(|&output| output != register);
            if !seen.contains(&register) {
                inputs.push(register);
                seen.push(register);
            }
        }
        for register in registers(resolved.writes()) {
            outputs.retain(|&output| output != register);
            outputs.push(register);
            seen.push(register);
        }
    }
    inputs.sort();

    let counts: BTreeMap<_, _> = {
        seen.sort();
        seen.iter().map(|register| (register.stem, register.number + 1)).collect()
    };
    let mut declarations: String = counts
        .iter()
        .map(|(&stem, count)| format!(".reg {} {}<{count}>;\n", REGISTERS[stem].1, REGISTERS[stem].0))
        .collect();
    let mut parameters: Vec<_> =
        inputs.iter().map(|input| format!(".param {} {}", input.type_name(), input.parameter())).collect();
    let loads: String = inputs
        .iter()
        .map(|input| format!("ld.param{} {input}, [{}];\n", input.type_name(), input.parameter()))
        .collect();
    if !outputs.is_empty() {
        parameters.push(".param .u64 out".into());
        declarations += ".reg .b64 %out;\n";
    }
    let variables =
        snippet.modules().flat_map(|module| module.nodes()).take_while(|node| node.kind() == Kind::Variable);
    let (variables, statements) =
        snippet.text().split_at(variables.last().map_or(0, |last| last.span().end as usize));

    let parts = [declarations + variables, loads, statements.into(), stores(&outputs) + "ret;"];
    let parts: Vec<_> = parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty()).collect();
    (
        format!(".visible .entry example({})\n{{\n{}\n}}\n", parameters.join(", "), parts.join("\n\n")),
        inputs.len(),
    )
}

fn stores(outputs: &[Register]) -> String {
    let mut text = String::from(if outputs.is_empty() { "" } else { "ld.param.u64 %out, [out];\n" });
    let mut end: u32 = 0;
    for output in outputs {
        let bytes = Type::from_name(output.type_name()).map_or(1, |known| known.bits().div_ceil(8));
        let offset = end.next_multiple_of(bytes);
        let address = if offset == 0 { "[%out]".into() } else { format!("[%out+{offset}]") };
        text += &match output.type_name() {
            ".pred" => format!("@{output} st.global.u8 {address}, 1;\n"),
            name => format!("st.global{name} {address}, {output};\n"),
        };
        end = offset + bytes;
    }
    text
}

/// The items under the first target, and then the first version, that the checker is content with.
fn with_header(items: &str) -> Document {
    let module = |version, target| {
        Document::parse(format!(".version {version}\n.target {target}\n.address_size 64\n\n{items}"))
    };
    let is_sound = |document: &Document| check::check(document).is_empty();
    let architectures: Vec<_> =
        isa::targets().iter().filter(|target| Architecture::from_name(target.name()).is_some()).collect();
    let (older, newer) = architectures
        .split_at(architectures.iter().position(|target| target.name() == USUAL_TARGET).unwrap_or(0));
    // What was removed gets the first target of the last generation that had it.
    let older = older.iter().rev().filter(|target| target.name().ends_with('0'));
    for target in newer.iter().filter(|target| !target.name().starts_with(RENAMED_TARGETS)).chain(older) {
        let first = target.needs().version;
        let versions = (first.major..=Version::LATEST.major)
            .flat_map(|major| (0..10).map(move |minor| Version::new(major, minor)));
        let mut versions = versions.filter(|version| (first..=Version::LATEST).contains(version));
        if is_sound(&module(Version::LATEST, target.name()))
            && let Some(document) =
                versions.find_map(|version| Some(module(version, target.name())).filter(is_sound))
        {
            return document;
        }
    }
    let attempts = newer.iter().map(|target| module(Version::LATEST, target.name()));
    attempts.min_by_key(|attempt| check::check(attempt).len()).unwrap_or_else(|| Document::parse(items))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Register {
    /// An index into `REGISTERS`.
    stem: usize,
    number: u32,
}

impl Register {
    fn named(name: &str) -> Option<Self> {
        let mut stems = REGISTERS.iter().enumerate();
        stems.find_map(|(stem, (prefix, _))| {
            Some(Self { stem, number: name.strip_prefix(prefix)?.parse().ok()? })
        })
    }

    fn type_name(self) -> &'static str {
        REGISTERS[self.stem].1
    }

    fn parameter(self) -> String {
        self.to_string().replace('%', "in_")
    }
}

impl fmt::Display for Register {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", REGISTERS[self.stem].0, self.number)
    }
}
