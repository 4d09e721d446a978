//! The result of running a kernel.

use alloc::{
    string::{String, ToString},
    vec::Vec,
};

use serde::{Serialize, Serializer};

use crate::{
    Document,
    sim::{
        Buffer, Comparison, Element, ElementType, Fault, FaultKind, Hit, Launch, Machine, Mismatch, Profile,
        Site, Unreached,
    },
    syntax::NodeId,
};

/// The memory that a launch names, with the printed text, the warnings and any fault.
#[derive(Debug, Serialize)]
pub struct RunReport<'a> {
    kernel: &'a str,
    steps: u64,
    #[serde(serialize_with = "by_name")]
    buffers: Vec<Contents<'a>>,
    #[serde(serialize_with = "by_name")]
    variables: Vec<Contents<'a>>,
    printed: &'a str,
    warnings: Vec<FaultRecord<'a>>,
    fault: Option<FaultRecord<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stop: Option<HitRecord>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    comparisons: Vec<ComparisonRecord<'a>>,
    unchecked: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<Vec<ProfileRecord<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    guess: Option<GuessRecord<'a>>,
}

/// The limits of a guessed launch: its caveats, and the code that did not run.
#[derive(Debug, Serialize)]
struct GuessRecord<'a> {
    caveats: &'a [String],
    unreached: Vec<UnreachedRecord>,
}

#[derive(Debug, Serialize)]
struct UnreachedRecord {
    first_line: u32,
    last_line: u32,
    instructions: usize,
}

/// A buffer or a variable, as the run left it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Contents<'a> {
    /// Its name in the launch.
    pub name: &'a str,
    /// The type that the launch gave it.
    pub element_type: ElementType,
    /// Its memory.
    pub bytes: &'a [u8],
}

#[derive(Debug, Serialize)]
struct FaultRecord<'a> {
    kind: FaultKind,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<&'a str>,
    step: u64,
    site: SiteRecord,
    #[serde(skip_serializing_if = "Option::is_none")]
    other: Option<SiteRecord>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<NoteRecord<'a>>,
}

#[derive(Debug, Serialize)]
struct NoteRecord<'a> {
    text: &'a str,
    site: Option<SiteRecord>,
}

#[derive(Debug, Serialize)]
struct HitRecord {
    message: String,
    site: SiteRecord,
    step: u64,
}

/// How a buffer agrees with its expected values.
#[derive(Debug, Serialize)]
struct ComparisonRecord<'a> {
    buffer: &'a str,
    elements: usize,
    mismatches: usize,
    rtol: f64,
    atol: f64,
    first: Option<MismatchRecord>,
    worst: Option<MismatchRecord>,
    last_write: Option<HitRecord>,
}

#[derive(Debug, Serialize)]
struct MismatchRecord {
    index: usize,
    found: Element,
    expected: Element,
}

#[derive(Debug, Serialize)]
struct SiteRecord {
    line: u32,
    column: u32,
    block: [u32; 3],
    thread: [u32; 3],
    address: Option<u64>,
}

#[derive(Debug, Serialize)]
struct ProfileRecord<'a> {
    line: u32,
    text: &'a str,
    #[serde(flatten)]
    profile: Profile,
}

impl<'a> RunReport<'a> {
    /// Reports on a machine that was made from this launch and a module of this document.
    pub fn new(document: &'a Document, launch: &'a Launch, machine: &'a Machine, has_profile: bool) -> Self {
        let regions = machine.regions(0);
        let contents = |buffer: &'a Buffer| {
            let region = regions.iter().find(|region| region.is_reported && region.name == buffer.name)?;
            Some(Contents {
                name: &buffer.name,
                element_type: buffer.element_type,
                bytes: machine.bytes(region),
            })
        };
        let located = |fault| FaultRecord::new(document, fault);
        Self {
            kernel: &launch.kernel,
            steps: machine.steps(),
            buffers: launch.buffers().into_iter().filter_map(contents).collect(),
            variables: launch.variables.iter().filter_map(contents).collect(),
            printed: machine.printed(),
            warnings: machine.warnings().iter().map(located).collect(),
            fault: machine.fault().map(located),
            unchecked: machine.unchecked().iter().map(ToString::to_string).collect(),
            profile: has_profile.then(|| profile(document, machine)),
            stop: machine.hit().map(|hit| HitRecord::new(document, hit)),
            comparisons: Vec::new(),
            guess: None,
        }
    }

    /// Adds the [caveats](crate::sim::Guess::caveats) of a guessed launch, and the code that did not run.
    pub fn with_guess(self, caveats: &'a [String], machine: &Machine) -> Self {
        let lines = |run: Unreached| UnreachedRecord {
            first_line: run.first_line,
            last_line: run.last_line,
            instructions: run.count,
        };
        let unreached = machine.unreached().into_iter().map(lines).collect();
        Self { guess: Some(GuessRecord { caveats, unreached }), ..self }
    }

    /// Adds how a buffer agrees with its expected values, and the last write to the first element that does not.
    pub fn add_comparison(
        &mut self,
        document: &Document,
        buffer: &'a str,
        comparison: &Comparison,
        last_write: Option<&Hit>,
    ) {
        let record = |Mismatch { index, found, expected, .. }| MismatchRecord { index, found, expected };
        self.comparisons.push(ComparisonRecord {
            buffer,
            elements: comparison.len,
            mismatches: comparison.mismatches,
            rtol: comparison.tolerance.relative,
            atol: comparison.tolerance.absolute,
            first: comparison.first.map(record),
            worst: comparison.worst.map(record),
            last_write: last_write.map(|hit| HitRecord::new(document, hit)),
        });
    }

    /// Takes the buffers out, for a caller that hands them on as arrays.
    pub fn take_buffers(&mut self) -> Vec<Contents<'a>> {
        core::mem::take(&mut self.buffers)
    }

    /// The launch's buffers, and then its variables.
    pub fn contents(&self) -> impl Iterator<Item = Contents<'a>> {
        self.buffers.iter().chain(&self.variables).copied()
    }
}

impl Serialize for Contents<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.element_type.elements(self.bytes))
    }
}

impl<'a> FaultRecord<'a> {
    fn new(document: &Document, fault: &'a Fault) -> Self {
        let located = |site| SiteRecord::new(document, site);
        Self {
            kind: fault.kind,
            message: &fault.message,
            help: fault.help.as_deref(),
            step: fault.step,
            site: located(&fault.site),
            other: fault.other.as_ref().map(located),
            notes: fault
                .notes
                .iter()
                .map(|it| NoteRecord { text: &it.text, site: it.site.as_ref().map(located) })
                .collect(),
        }
    }
}

impl SiteRecord {
    fn new(document: &Document, site: &Site) -> Self {
        Self {
            line: site.line,
            column: column(document, site.instruction),
            block: site.block,
            thread: site.thread,
            address: site.address,
        }
    }
}

impl HitRecord {
    fn new(document: &Document, hit: &Hit) -> Self {
        Self { message: hit.message.clone(), site: SiteRecord::new(document, &hit.site), step: hit.step }
    }
}

fn column(document: &Document, instruction: NodeId) -> u32 {
    document.node(instruction).map_or(1, |node| node.position().column)
}

fn profile<'a>(document: &'a Document, machine: &Machine) -> Vec<ProfileRecord<'a>> {
    let counts = machine.profiles().filter_map(|(instruction, profile)| {
        let node = document.node(instruction)?;
        Some(ProfileRecord { line: node.position().line, text: node.text(), profile })
    });
    counts.collect()
}

fn by_name<S: Serializer>(all: &[Contents<'_>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(all.iter().map(|contents| (contents.name, contents)))
}
