//! Counts, with the summary of each function.

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use serde::Serialize;

use crate::{
    cost::RealCost,
    isa::{Class, Effect, Needs, Resolver},
    stats::{FunctionStats, ModuleStats, Stats},
    summary::{Call, FindingKind, Footprint, Mix, Summarizer, Summary},
    syntax::{Module, NodeId, ast::Function},
};

/// [`Stats`] in which each function has its summary.
#[derive(Debug, Serialize)]
pub struct StatsWithReports<'a> {
    entries: usize,
    funcs: usize,
    instructions: usize,
    opcodes: &'a BTreeMap<&'a str, usize>,
    functions: Vec<FunctionRecord<'a>>,
    modules: &'a [ModuleStats<'a>],
}

/// A [`Summary`] together with the function that it describes.
#[derive(Debug)]
#[non_exhaustive]
pub struct Report<'a> {
    /// The function.
    pub function: Function<'a>,
    /// Its figures.
    pub summary: Summary,
    /// Its real resources, if the caller knows any.
    pub cost: Option<RealCost>,
    /// Its place in [`Stats::functions`].
    index: usize,
}

impl<'a> StatsWithReports<'a> {
    /// Keeps the totals, and lists the functions that have a report. Both must be of the same modules.
    pub fn new<'text: 'a>(stats: &'a Stats<'a>, reports: impl IntoIterator<Item = Report<'text>>) -> Self {
        let functions = reports.into_iter().filter_map(|report| {
            Some(FunctionRecord {
                counts: stats.functions.get(report.index)?,
                summary: report.record(),
                cost: report.cost,
            })
        });
        Self {
            entries: stats.entries,
            funcs: stats.funcs,
            instructions: stats.instructions,
            opcodes: &stats.opcodes,
            functions: functions.collect(),
            modules: &stats.modules,
        }
    }
}

impl<'a> Report<'a> {
    /// Summarises, one by one, the functions with a body whose names as typed are wanted.
    pub fn all(
        modules: impl IntoIterator<Item = Module<'a>>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = Self> {
        let functions =
            modules.into_iter().flat_map(|module| module.functions().map(move |function| (module, function)));
        let definitions = functions.filter(|(_, function)| function.body().is_some()).enumerate();
        let wanted = definitions.filter(move |(_, (_, function))| is_wanted(function.name()));
        let (mut resolver, mut current) = (Resolver::default(), None::<(usize, Summarizer)>);
        wanted.filter_map(move |(index, (module, function))| {
            current.take_if(|(known, _)| *known != module.index());
            let (_, summarizer) =
                current.get_or_insert_with(|| (module.index(), Summarizer::new(module, &mut resolver)));
            Some(Self {
                function,
                summary: summarizer.summarize(function, &mut resolver)?,
                cost: None,
                index,
            })
        })
    }

    /// The line, from 1, of a node that the summary refers to. It is 0 if the id is not of this document.
    pub fn line(&self, node: NodeId) -> u32 {
        self.function.node().document().node(node).map_or(0, |node| node.position().line)
    }

    /// The name of a caller or callee, as typed.
    pub fn function_name(&self, call: &Call) -> &'a str {
        let document = self.function.node().document();
        document.node(call.function).and_then(Function::cast).map_or("", Function::name)
    }

    /// The memory used in each state space, under its name in the JSON: `shared`, `local`, `constant` and
    /// `parameters`.
    pub fn memory_by_space(&self) -> [(&'static str, &Footprint); 4] {
        let memory = &self.summary.memory;
        [
            ("shared", &memory.shared),
            ("local", &memory.local),
            ("constant", &memory.constant),
            ("parameters", &memory.parameters),
        ]
    }

    /// The counts of a mix by the name of their class, which is `unknown` for instructions with no form.
    pub fn counts_by_class(mix: &Mix) -> impl Iterator<Item = (&'static str, usize)> {
        mix.iter().map(|(class, &count)| (class.map_or("unknown", Class::name), count))
    }

    fn record(&self) -> SummaryRecord<'a> {
        let summary = &self.summary;
        let names = |calls: &[Call]| calls.iter().map(|call| self.function_name(call)).collect();
        let memory = self
            .memory_by_space()
            .map(|(space, used)| (space, MemoryRecord { bytes: used.bytes, dynamic: used.is_dynamic }));
        let loops = summary.loops.iter().map(|found| SummaryLoopRecord {
            line: self.line(found.start),
            depth: found.depth,
            parent: found.parent,
            mix: Self::counts_by_class(&found.mix).collect(),
        });
        let accesses = summary.traffic.iter().map(|group| AccessRecord {
            kind: group.effect,
            space: group.space.clone(),
            bytes: group.bytes,
            count: group.instructions.len(),
        });
        let branches = summary
            .branches
            .iter()
            .map(|branch| BranchRecord { line: self.line(branch.instruction), uniform: branch.is_uniform });
        let findings = summary.findings.iter().map(|finding| FindingRecord {
            kind: finding.kind,
            reason: finding.reason.clone(),
            lines: finding.places.iter().map(|&node| self.line(node)).collect(),
        });
        let peak = summary.peak_registers.map(|(count, _)| count);
        SummaryRecord {
            launch_bounds: summary.launch_bounds.iter().cloned().collect(),
            callers: names(&summary.callers),
            callees: names(&summary.callees),
            indirect_calls: summary.indirect_calls.len(),
            memory: memory.into(),
            mix: Self::counts_by_class(&summary.mix).collect(),
            loops: loops.collect(),
            accesses: accesses.collect(),
            needs: summary.needs.clone(),
            peak_live_registers: peak.or(summary.mix.is_empty().then_some(0)),
            branches: branches.collect(),
            findings: findings.collect(),
        }
    }
}

#[derive(Debug, Serialize)]
struct FunctionRecord<'a> {
    #[serde(flatten)]
    counts: &'a FunctionStats<'a>,
    summary: SummaryRecord<'a>,
    #[serde(flatten)]
    cost: Option<RealCost>,
}

#[derive(Debug, Serialize)]
struct SummaryRecord<'a> {
    launch_bounds: BTreeMap<String, Vec<u64>>,
    callers: Vec<&'a str>,
    callees: Vec<&'a str>,
    indirect_calls: usize,
    memory: BTreeMap<&'static str, MemoryRecord>,
    mix: BTreeMap<&'static str, usize>,
    loops: Vec<SummaryLoopRecord>,
    accesses: Vec<AccessRecord>,
    needs: Needs,
    /// `None` if the function is too large to count them.
    peak_live_registers: Option<u32>,
    branches: Vec<BranchRecord>,
    findings: Vec<FindingRecord>,
}

#[derive(Debug, Serialize)]
struct MemoryRecord {
    bytes: u64,
    dynamic: bool,
}

#[derive(Debug, Serialize)]
struct SummaryLoopRecord {
    line: u32,
    depth: usize,
    parent: Option<usize>,
    mix: BTreeMap<&'static str, usize>,
}

#[derive(Debug, Serialize)]
struct AccessRecord {
    kind: Effect,
    space: String,
    bytes: u32,
    count: usize,
}

#[derive(Debug, Serialize)]
struct BranchRecord {
    line: u32,
    uniform: bool,
}

#[derive(Debug, Serialize)]
struct FindingRecord {
    kind: FindingKind,
    reason: String,
    lines: Vec<u32>,
}
