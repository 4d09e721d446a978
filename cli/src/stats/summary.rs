//! One function's summary, as text.

use std::io::{self, Write};

use ptxplore_core::{
    records::Report,
    summary::{Call, Footprint, Mix},
    syntax::NodeId,
};

use crate::{
    function_names::FunctionNames,
    output::{counted, printable},
};

/// A longer list of lines is cut short in text.
const MOST_LINES: usize = 8;

pub fn write(out: &mut dyn Write, report: &Report<'_>, labels: &FunctionNames<'_>) -> io::Result<()> {
    let kind = if report.function.is_entry() { "Kernel" } else { "Device function" };
    let name = labels.readable(report.function.name());
    writeln!(out, "{kind} {}, line {}", printable(&name), report.function.node().position().line)?;
    for (title, text) in rows(report, labels).iter().filter(|(_, text)| !text.is_empty()) {
        writeln!(out, "  {title:<16}{}", printable(text))?;
    }
    writeln!(out, "Counts are static: an instruction counts once, however often it runs.")?;
    if report.cost.is_none() {
        writeln!(out, "Registers are virtual: `ptxplore assemble` or `--assembled` gives the real ones.")?;
    }
    report.summary.findings.iter().try_for_each(|finding| {
        writeln!(out, "\nnote[{}]: {}\n  {}", finding.kind, lines(report, &finding.places), finding.reason)
    })
}

fn rows(report: &Report<'_>, labels: &FunctionNames<'_>) -> Vec<(&'static str, String)> {
    let summary = &report.summary;
    let names = |calls: &[Call]| {
        calls.iter().map(|call| labels.readable(report.function_name(call))).collect::<Vec<_>>()
    };
    let bounds = summary.launch_bounds.iter().map(|(name, numbers)| format!("{name} {}", list(numbers)));
    let mut callees = names(&summary.callees);
    if !summary.indirect_calls.is_empty() {
        callees.push(format!("through a pointer on {}", lines(report, &summary.indirect_calls)));
    }
    let mut rows = vec![
        ("needs", summary.needs.to_string()),
        ("launch bounds", bounds.collect::<Vec<_>>().join("; ")),
        ("called by", names(&summary.callers).join("; ")),
        ("calls", callees.join("; ")),
    ];
    rows.extend(report.memory_by_space().map(|(space, used)| (space, size(space, used))));
    rows.extend(summary.peak_registers.map(|(count, place)| {
        ("live registers", format!("at most {count}, first on line {}", report.line(place)))
    }));
    rows.extend(summary.why_no_peak().map(|reason| ("live registers", format!("no peak. {reason}"))));
    rows.push(("instructions", mix_text(&summary.mix)));
    rows.extend(summary.loops.iter().map(|found| {
        (
            "loop",
            format!("line {}, depth {}, {}", report.line(found.start), found.depth, mix_text(&found.mix)),
        )
    }));
    rows.extend(summary.traffic.chunk_by(|first, next| first.effect == next.effect).map(|groups| {
        let widths = groups
            .iter()
            .map(|group| format!("{} {} × {} B", group.space, group.instructions.len(), group.bytes));
        (groups[0].effect.name(), list(widths))
    }));
    rows.push(("branches", branches(report)));
    rows
}

fn branches(report: &Report<'_>) -> String {
    let branches = &report.summary.branches;
    let divergent: Vec<_> =
        branches.iter().filter(|branch| !branch.is_uniform).map(|branch| branch.instruction).collect();
    let uniform = branches.len() - divergent.len();
    match divergent.len() {
        0 if uniform == 0 => String::new(),
        0 => format!("{uniform} uniform"),
        count => format!("{uniform} uniform, {count} possibly divergent on {}", lines(report, &divergent)),
    }
}

fn lines(report: &Report<'_>, places: &[NodeId]) -> String {
    let lines = list(places.iter().take(MOST_LINES).map(|&place| report.line(place)));
    match places.len() {
        1 => format!("line {lines}"),
        ..=MOST_LINES => format!("lines {lines}"),
        count => format!("lines {lines} and {} more", count - MOST_LINES),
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

fn mix_text(mix: &Mix) -> String {
    let mut counts: Vec<_> = Report::counts_by_class(mix).collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    list(counts.iter().map(|(class, count)| format!("{count} {class}")))
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
