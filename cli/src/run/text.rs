//! The text output of `ptxplore run`.

use std::io::{self, Write};

use ptxplore_core::{
    Document, demangle,
    records::{Contents, RunReport},
    sim::{Argument, Launch, Machine, Unreached},
};

use super::arrays::Verdict;
use crate::{
    args::RunArgs,
    output::{counted, printable},
};

const LINE_WIDTH: usize = 100;

/// The rows shown of a buffer that the kernel changed, and of one that it did not.
const MAX_ROWS: usize = 16;
const MAX_UNCHANGED_ROWS: usize = 2;

const MAX_INSTRUCTION_LENGTH: usize = 60;

/// The runs of instructions that are listed as not reached.
const MAX_UNREACHED: usize = 12;

/// Writes the launch, what the kernel printed, and the buffers.
pub fn write_results(
    out: &mut dyn Write,
    args: &RunArgs,
    document: &Document,
    launch: &Launch,
    machine: &Machine,
    report: &RunReport<'_>,
) -> io::Result<()> {
    writeln!(out, "{}", printable(&cuda_launch(launch)))?;
    if args.launch.is_none() {
        writeln!(
            out,
            "This launch is a guess. `--print-launch` writes it out, to edit and give to `--launch`."
        )?;
    }
    if !machine.printed().is_empty() {
        writeln!(out, "\n{}", printable(machine.printed().strip_suffix('\n').unwrap_or(machine.printed())))?;
    }
    let buffers = launch.buffers();
    for contents in report.contents() {
        let is_unchanged =
            buffers.iter().any(|buffer| buffer.name == contents.name && buffer.bytes() == contents.bytes);
        write_contents(out, contents, is_unchanged, args.all)?;
    }
    if args.profile {
        write_profile(out, document, machine)?;
    }
    Ok(())
}

/// Writes how the run ended, and what it did not check. `caveats` is `Some` if the launch was guessed.
pub fn write_summary(
    out: &mut dyn Write,
    machine: &Machine,
    verdicts: &[Verdict<'_>],
    caveats: Option<&[String]>,
) -> io::Result<()> {
    let ending = match machine.hit() {
        _ if machine.fault().is_some() => "Stopped by a fault after",
        Some(_) => "Stopped after",
        None => "Finished in",
    };
    let hazards = machine.warnings().iter().filter(|warning| warning.kind.is_hazard()).count();
    let counts = [(hazards, "hazard"), (machine.warnings().len() - hazards, "warning")];
    let counts: Vec<_> =
        counts.into_iter().filter(|it| it.0 > 0).map(|(count, noun)| counted(count, noun)).collect();
    let with = if counts.is_empty() { String::new() } else { format!(", with {}", counts.join(" and ")) };
    writeln!(out, "\n{ending} {}{with}.", counted(machine.steps() as usize, "step"))?;
    for sentences in
        machine.hit().map(|hit| &hit.message).into_iter().chain(verdicts.iter().map(|it| &it.sentences))
    {
        writeln!(out, "{}", printable(sentences))?;
    }
    machine.unchecked().iter().try_for_each(|unchecked| writeln!(out, "{unchecked}"))?;
    caveats.map_or(Ok(()), |caveats| write_guess_caveats(out, caveats, &machine.unreached()))
}

/// Lists the unreached code and the caveats of a guessed launch, directly after the summary line that they
/// qualify.
fn write_guess_caveats(out: &mut dyn Write, caveats: &[String], unreached: &[Unreached]) -> io::Result<()> {
    let mut lines: Vec<_> = unreached.iter().map(|run| (run.first_line, run.last_line)).collect();
    lines.dedup();
    if let [(first, last), ..] = lines[..] {
        let noun = if lines.len() == 1 && first == last { "line" } else { "lines" };
        let range = |&(first, last): &(u32, u32)| {
            if first == last { first.to_string() } else { format!("{first}-{last}") }
        };
        let more = (lines.len() > MAX_UNREACHED).then(|| "… (`--format json` lists all)".into());
        let listed: Vec<_> = lines.iter().take(MAX_UNREACHED).map(range).chain(more).collect();
        let count = counted(unreached.iter().map(|run| run.count).sum(), "instruction");
        writeln!(out, "Not checked: {count} that no thread ran, on {noun} {}.", listed.join(", "))?;
    }
    caveats.iter().try_for_each(|caveat| writeln!(out, "{}", printable(caveat)))
}

/// The launch as CUDA would write it.
fn cuda_launch(launch: &Launch) -> String {
    let name = demangle(&launch.kernel).map_or_else(|| launch.kernel.clone(), |name| name.short);
    let sizes = |sizes| coordinates(sizes, 1);
    let shared = if launch.shared_bytes == 0 { String::new() } else { format!(", {}", launch.shared_bytes) };
    let cluster = launch.cluster.map_or(String::new(), |it| format!(" in clusters of {}", sizes(it)));
    format!(
        "{name}<<<{}, {}{shared}>>>({}){cluster}",
        sizes(launch.grid),
        sizes(launch.block),
        arguments(launch.args.iter())
    )
}

/// Just x, if y and z have their usual value.
pub fn coordinates([x, y, z]: [u32; 3], usual: u32) -> String {
    if [y, z] == [usual; 2] { x.to_string() } else { format!("({x}, {y}, {z})") }
}

fn arguments<'a>(all: impl Iterator<Item = &'a Argument>) -> String {
    all.map(argument).collect::<Vec<_>>().join(", ")
}

fn argument(argument: &Argument) -> String {
    match argument {
        Argument::Scalar { element_type, bits } => element_type.show(*bits),
        Argument::Buffer(buffer) => buffer.name.clone(),
        Argument::Pointer { buffer, byte_offset } => format!("{buffer} + {byte_offset} bytes"),
        Argument::Struct(members) => format!("{{{}}}", arguments(members.iter().map(|member| &member.value))),
        Argument::TensorMap(map) => format!("tensor map of {}", self::argument(&map.memory)),
        _ => "…".into(),
    }
}

fn write_contents(
    out: &mut dyn Write,
    contents: Contents<'_>,
    is_unchanged: bool,
    is_whole: bool,
) -> io::Result<()> {
    let elements = contents.element_type.elements(contents.bytes);
    let (len, note) = (elements.len(), if is_unchanged { ", unchanged" } else { "" });
    writeln!(out, "\n{}: {}[{len}]{note}", printable(contents.name), contents.element_type)?;

    let most_rows = if is_whole {
        len
    } else if is_unchanged {
        MAX_UNCHANGED_ROWS
    } else {
        MAX_ROWS
    };
    let texts: Vec<_> =
        elements.take(most_rows * LINE_WIDTH / 2).map(|element| element.to_string()).collect();
    let (margin, width) = (len.to_string().len(), texts.iter().map(String::len).max().unwrap_or(1));
    // A power of two, so that a warp's elements fill whole rows.
    let columns = 1 << ((LINE_WIDTH - margin - 4) / (width + 1)).ilog2();
    for (row, texts) in texts.chunks(columns).take(most_rows).enumerate() {
        write!(out, "  {:margin$} │", row * columns)?;
        texts.iter().try_for_each(|text| write!(out, " {text:>width$}"))?;
        writeln!(out)?;
    }
    match len.saturating_sub(most_rows * columns) {
        0 => Ok(()),
        hidden => writeln!(out, "  … {hidden} more, which `--all` shows"),
    }
}

fn write_profile(out: &mut dyn Write, document: &Document, machine: &Machine) -> io::Result<()> {
    let tenths = |mean: Option<f64>| mean.map_or(String::new(), |mean| format!("{mean:.1}"));
    writeln!(out, "\n  line  executions  lanes  sectors  conflicts  instruction")?;
    for (instruction, own) in machine.profiles() {
        let Some(node) = document.node(instruction) else { continue };
        writeln!(
            out,
            "{:6}  {:10}  {:>5}  {:>7}  {:>9}  {}",
            node.position().line,
            own.executions,
            tenths(own.mean_lanes()),
            tenths(own.mean_sectors()),
            tenths(own.mean_conflicts()),
            printable(&node.preview(MAX_INSTRUCTION_LENGTH))
        )?;
    }
    Ok(())
}
