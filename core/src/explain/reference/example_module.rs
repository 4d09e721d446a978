//! Turning an example from the `.isa` files into a complete module. `docs/isa.md` has the conventions.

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
const DEFAULT_TARGET: &str = "sm_80";

/// Today's tools know these targets only as `sm_110`.
const RENAMED_TARGETS: &str = "sm_101";

/// An example as a whole module.
///
/// Its header has the first target and version for which the checker reports nothing. If there is none, it has
/// the target with the fewest diagnostics.
#[derive(Debug)]
#[non_exhaustive]
pub struct ExampleModule {
    /// The module, formatted.
    pub document: Document,
    /// The example's instructions, as indices into [`Document::instructions`]. The others load inputs and store
    /// results.
    pub example_instructions: Range<usize>,
}

impl Example {
    /// The example as a complete module. Bare statements are wrapped in a kernel that provides their inputs.
    pub fn to_module(&self) -> ExampleModule {
        ExampleModule::of(self.code)
    }
}

impl SpecialRegister {
    /// A module whose kernel reads this register.
    pub fn example_module(&self) -> ExampleModule {
        let of = self.value_type();
        let destination = match of.bits() {
            1 => "%p1",
            64 => "%rd1",
            _ => "%r1",
        };
        let component = if self.has_components() { ".x" } else { "" };
        ExampleModule::of(&format!("mov{} {destination}, {}{component};\n", of.name(), self.entry().name()))
    }
}

impl ExampleModule {
    fn of(code: &str) -> Self {
        let snippet = Document::parse(code);
        let is_whole = snippet.modules().any(|module| module.functions().next().is_some());
        let (items, skipped) =
            if is_whole { (code.replace("\n}\n", "\n}\n\n"), 0) } else { kernel(&snippet) };
        let document = Document::parse(print::format(&with_header(&items), Style::Aligned));
        Self { document, example_instructions: skipped..skipped + snippet.instructions().count() }
    }
}

/// Wraps statements in a kernel, and returns it with the number of instructions added before them.
///
/// A register that they read before writing it is a parameter, and one that they leave unread is stored.
fn kernel(snippet: &Document) -> (String, usize) {
    let (mut inputs, mut outputs, mut seen) = (Vec::new(), Vec::new(), Vec::new());
    for resolved in snippet.instructions().filter_map(isa::resolve) {
        let registers = |names: Vec<Reference<'_>>| {
            names.into_iter().filter_map(|name| ExampleRegister::named(name.name())).collect::<Vec<_>>()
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

fn stores(outputs: &[ExampleRegister]) -> String {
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

/// Adds a header with the first target, and then the first version, for which the checker reports nothing.
fn with_header(items: &str) -> Document {
    let module = |version, target| {
        Document::parse(format!(".version {version}\n.target {target}\n.address_size 64\n\n{items}"))
    };
    let is_valid = |document: &Document| check::check(document).is_empty();
    let architectures: Vec<_> =
        isa::targets().iter().filter(|target| Architecture::from_name(target.name()).is_some()).collect();
    let (older, newer) = architectures
        .split_at(architectures.iter().position(|target| target.name() == DEFAULT_TARGET).unwrap_or(0));
    // A removed instruction gets the first target of the last generation that had it.
    let older = older.iter().rev().filter(|target| target.name().ends_with('0'));
    for target in newer.iter().filter(|target| !target.name().starts_with(RENAMED_TARGETS)).chain(older) {
        let first = target.needs().version;
        let versions = (first.major..=Version::LATEST.major)
            .flat_map(|major| (0..10).map(move |minor| Version::new(major, minor)));
        let mut versions = versions.filter(|version| (first..=Version::LATEST).contains(version));
        if is_valid(&module(Version::LATEST, target.name()))
            && let Some(document) =
                versions.find_map(|version| Some(module(version, target.name())).filter(is_valid))
        {
            return document;
        }
    }
    let attempts = newer.iter().map(|target| module(Version::LATEST, target.name()));
    attempts.min_by_key(|attempt| check::check(attempt).len()).unwrap_or_else(|| Document::parse(items))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ExampleRegister {
    /// An index into `REGISTERS`.
    stem: usize,
    number: u32,
}

impl ExampleRegister {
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

impl fmt::Display for ExampleRegister {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", REGISTERS[self.stem].0, self.number)
    }
}
