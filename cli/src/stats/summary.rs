//! One function's summary, as text or JSON.

use std::io::{self, Write};

use ptxplore_core::{
    isa::Class,
    summary::{Call, Footprint, Mix, Summary},
    syntax::{NodeId, ast::Function},
};
use serde_json::{Value, json};

use super::readable_name;
use crate::output::{counted, printable};

/// A longer list of lines is cut short in text.
const MOST_LINES: usize = 8;

pub struct Report<'a> {
    pub function: Function<'a>,
    pub summary: Summary,
}

impl<'a> Report<'a> {
    fn line(&self, id: NodeId) -> u32 {
        self.function.node().document().node(id).map_or(0, |node| node.position().line)
    }

    fn name(&self, call: &Call) -> &'a str {
        self.function
            .node()
            .document()
            .node(call.function)
            .and_then(Function::cast)
            .map_or("", Function::name)
    }

    fn spaces(&self) -> [(&'static str, &Footprint); 4] {
        let memory = &self.summary.memory;
        [
            ("shared", &memory.shared),
            ("local", &memory.local),
            ("constant", &memory.constant),
            ("parameters", &memory.parameters),
        ]
    }

    /// The function's record, with its summary added.
    pub fn added_to(&self, mut record: Value) -> Value {
        let summary = &self.summary;
        let names = |calls: &[Call]| Value::from_iter(calls.iter().map(|call| self.name(call)));
        let mix = |mix: &Mix| Value::from_iter(mix.iter().map(|(&class, &count)| (class_name(class), count)));
        let memory = self
            .spaces()
            .map(|(space, used)| (space, json!({"bytes": used.bytes, "dynamic": used.is_dynamic})));
        let loops = summary.loops.iter().map(|found| {
            json!({"line": self.line(found.start), "depth": found.depth, "parent": found.parent, "mix": mix(&found.mix)})
        });
        let traffic = summary.traffic.iter().map(|group| {
            json!({"kind": group.effect, "space": group.space, "bytes": group.bytes, "count": group.instructions.len()})
        });
        let branches = summary
            .branches
            .iter()
            .map(|branch| json!({"line": self.line(branch.instruction), "uniform": branch.is_uniform}));
        let findings = summary.findings.iter().map(|finding| {
            let lines = Value::from_iter(finding.places.iter().map(|&place| self.line(place)));
            json!({"kind": finding.kind, "reason": finding.reason, "lines": lines})
        });
        record["summary"] = json!({
            "launch_bounds": Value::from_iter(summary.launch_bounds.iter().cloned()),
            "callers": names(&summary.callers),
            "callees": names(&summary.callees),
            "indirect_calls": summary.indirect_calls.len(),
            "memory": Value::from_iter(memory),
            "mix": mix(&summary.mix),
            "loops": Value::from_iter(loops),
            "accesses": Value::from_iter(traffic),
            "needs": summary.needs,
            "peak_live_registers": summary.peak_registers.map_or(0, |(count, _)| count),
            "branches": Value::from_iter(branches),
            "findings": Value::from_iter(findings),
        });
        record
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let kind = if self.function.is_entry() { "Kernel" } else { "Device function" };
        let name = readable_name(self.function.name());
        writeln!(out, "{kind} {}, line {}", printable(&name), self.function.node().position().line)?;
        for (title, text) in self.rows().iter().filter(|(_, text)| !text.is_empty()) {
            writeln!(out, "  {title:<16}{}", printable(text))?;
        }
        writeln!(out, "Counts are static: an instruction counts once, however often it runs.")?;
        writeln!(out, "Registers are virtual: `ptxas -v` tells how many real ones are used.")?;
        self.summary.findings.iter().try_for_each(|finding| {
            writeln!(out, "\nnote[{}]: {}\n  {}", finding.kind, self.lines(&finding.places), finding.reason)
        })
    }

    fn rows(&self) -> Vec<(&'static str, String)> {
        let summary = &self.summary;
        let names =
            |calls: &[Call]| calls.iter().map(|call| readable_name(self.name(call))).collect::<Vec<_>>();
        let bounds = summary.launch_bounds.iter().map(|(name, numbers)| format!("{name} {}", list(numbers)));
        let mut callees = names(&summary.callees);
        if !summary.indirect_calls.is_empty() {
            callees.push(format!("through a pointer on {}", self.lines(&summary.indirect_calls)));
        }
        let mut rows = vec![
            ("needs", summary.needs.to_string()),
            ("launch bounds", bounds.collect::<Vec<_>>().join("; ")),
            ("called by", names(&summary.callers).join("; ")),
            ("calls", callees.join("; ")),
        ];
        rows.extend(self.spaces().map(|(space, used)| (space, size(space, used))));
        rows.extend(summary.peak_registers.map(|(count, place)| {
            ("live registers", format!("at most {count}, first on line {}", self.line(place)))
        }));
        rows.push(("instructions", mix_text(&summary.mix)));
        rows.extend(summary.loops.iter().map(|found| {
            (
                "loop",
                format!("line {}, depth {}, {}", self.line(found.start), found.depth, mix_text(&found.mix)),
            )
        }));
        rows.extend(summary.traffic.chunk_by(|first, next| first.effect == next.effect).map(|groups| {
            let widths = groups
                .iter()
                .map(|group| format!("{} {} × {} B", group.space, group.instructions.len(), group.bytes));
            (groups[0].effect.name(), list(widths))
        }));
        rows.push(("branches", self.branches()));
        rows
    }

    fn branches(&self) -> String {
        let branches = &self.summary.branches;
        let divergent: Vec<_> =
            branches.iter().filter(|branch| !branch.is_uniform).map(|branch| branch.instruction).collect();
        let uniform = branches.len() - divergent.len();
        match divergent.len() {
            0 if uniform == 0 => String::new(),
            0 => format!("{uniform} uniform"),
            count => format!("{uniform} uniform, {count} possibly divergent on {}", self.lines(&divergent)),
        }
    }

    fn lines(&self, places: &[NodeId]) -> String {
        let lines = list(places.iter().take(MOST_LINES).map(|&place| self.line(place)));
        match places.len() {
            1 => format!("line {lines}"),
            ..=MOST_LINES => format!("lines {lines}"),
            count => format!("lines {lines} and {} more", count - MOST_LINES),
        }
    }
}

fn size(space: &str, used: &Footprint) -> String {
    let rest = if space == "shared" { "set at launch" } else { "of no stated size" };
    let bytes = usize::try_from(used.bytes)
        .map_or_else(|_| format!("{} bytes", used.bytes), |bytes| counted(bytes, "byte"));
    match (used.bytes, used.is_dynamic) {
        (0, true) => rest.to_owned(),
        (_, true) => format!("{bytes}, and more {rest}"),
        (_, false) => bytes,
    }
}

fn class_name(class: Option<Class>) -> &'static str {
    class.map_or("unknown", Class::name)
}

fn mix_text(mix: &Mix) -> String {
    let mut counts: Vec<_> = mix.iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    list(counts.iter().map(|&(&class, count)| format!("{count} {}", class_name(class))))
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
