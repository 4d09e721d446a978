//! The result of running a kernel.

use alloc::{string::String, vec::Vec};

use serde::{Serialize, Serializer};

use crate::{
    Document,
    sim::{Buffer, ElementType, Fault, FaultKind, Launch, Machine, Profile, Site, Unreached},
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
    site: SiteRecord,
    #[serde(skip_serializing_if = "Option::is_none")]
    other: Option<SiteRecord>,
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
            profile: has_profile.then(|| profile(document, machine)),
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
        let located = |site: &Site| SiteRecord {
            line: site.line,
            column: column(document, site.instruction),
            block: site.block,
            thread: site.thread,
            address: site.address,
        };
        Self {
            kind: fault.kind,
            message: &fault.message,
            help: fault.help.as_deref(),
            site: located(&fault.site),
            other: fault.other.as_ref().map(located),
        }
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
