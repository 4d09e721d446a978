//! `ptxplore anatomy`

use std::{
    io::{self, Write},
    path::Path,
};

use clap::builder::styling::Style;
use ptxplore_core::{
    accesses::Setting,
    anatomy::{Anatomy, Barrier, Instructions, MAX_ANATOMY_INSTRUCTIONS, MainLoop, Party, Region},
    records::AnatomyReport,
    sim::Launch,
    syntax::ast::Function,
};

use crate::{
    Outcome,
    args::{AccessesArgs, Format},
    check::report_syntax_errors,
    function_names::FunctionNames,
    input::Input,
    output::{counted, printable_line, to_stdout, with_path, write_json},
    run::{choose, launch},
};

const BOLD: Style = Style::new().bold();
const MOST_LINES: usize = 3;

pub fn run(args: &AccessesArgs) -> io::Result<Outcome> {
    launch::check_sources(&args.file, args.launch.as_deref())?;
    let input = Input::read(&args.file, args.choice)?;
    let given = args.launch.as_deref().map(launch::read).transpose()?;
    let wanted = args.function.as_deref().or(given.as_ref().map(|launch| launch.kernel.as_str()));
    let kernel = match choose::kernel(&input, wanted, "--function") {
        Ok((_, kernel)) => kernel,
        // Syntax errors probably explain the missing kernel, so report those.
        Err(_) if report_syntax_errors(&input) != Outcome::Clean => return Ok(Outcome::InputHasErrors),
        Err(error) => return Err(with_path(&args.file)(error)),
    };
    let anatomy = describe(&input, kernel, given.zip(args.launch.as_deref()))?;
    to_stdout(|out| write(out, args.format, &input, kernel, &anatomy))?;
    Ok(report_syntax_errors(&input))
}

/// A launch comes with its path, for errors.
pub fn describe(input: &Input, kernel: Function<'_>, given: Option<(Launch, &Path)>) -> io::Result<Anatomy> {
    let setting =
        given.map_or(Ok(Setting::default()), |(launch, path)| launch::setting(launch, path, kernel))?;
    input.analysis.anatomy(kernel.node(), setting).finish().ok_or_else(|| {
        io::Error::other(format!(
            "the kernel is too large: an anatomy takes up to {MAX_ANATOMY_INSTRUCTIONS} instructions"
        ))
    })
}

pub fn write(
    out: &mut dyn Write,
    format: Format,
    input: &Input,
    kernel: Function<'_>,
    anatomy: &Anatomy,
) -> io::Result<()> {
    match format {
        Format::Json => write_json(out, &AnatomyReport::new(kernel.name(), anatomy), false),
        Format::Text => {
            let name = FunctionNames::of(input.modules()).readable(kernel.name()).to_string();
            writeln!(out, "{BOLD}{}{BOLD:#}: {}", printable_line(&name), anatomy.headline)?;
            write_parts(out, anatomy)
        }
    }
}

fn write_parts(out: &mut dyn Write, anatomy: &Anatomy) -> io::Result<()> {
    let mut section = |title: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            writeln!(out, "\n{BOLD}{title}{BOLD:#}")?;
        }
        lines.iter().try_for_each(|line| writeln!(out, "  {}", printable_line(line)))
    };
    let roles = anatomy.roles.iter().flat_map(|role| {
        let registers = role.registers.map(|count| format!(", {count} registers")).unwrap_or_default();
        let duty = |it: &Party| {
            if it.warps == role.warps {
                it.activity.to_string()
            } else {
                format!("{} ({})", it.activity, it.warps)
            }
        };
        let duties = (!role.duties.is_empty())
            .then(|| format!("    {}", role.duties.iter().map(duty).collect::<Vec<_>>().join(", ")));
        [format!("{}: {}{registers}", role.warps, role.name)].into_iter().chain(duties)
    });
    let assumed = if anatomy.is_block_assumed { "an assumed" } else { "a" };
    section(
        &format!("Roles, in {assumed} block of {}", counted(anatomy.threads as usize, "thread")),
        roles.collect(),
    )?;
    section("Shared memory", anatomy.shared.iter().flat_map(|it| region(it, "byte")).collect())?;
    section("Tensor memory", anatomy.tensor.iter().flat_map(|it| region(it, "column")).collect())?;
    section("Barriers", anatomy.barriers.iter().flat_map(barrier).collect())?;
    section("Main loop", anatomy.loops.iter().flat_map(main_loop).collect())?;
    section(
        "Not known",
        anatomy.unknown.iter().map(|it| format!("{} ({})", it.text, lines(&it.instructions))).collect(),
    )
}

fn lines(instructions: &Instructions) -> String {
    let all = &instructions.lines;
    let listed: Vec<_> = all
        .iter()
        .take(MOST_LINES)
        .map(u32::to_string)
        .chain((all.len() > MOST_LINES).then(|| "…".into()))
        .collect();
    format!("{} {}", if all.len() == 1 { "line" } else { "lines" }, listed.join(", "))
}

fn parties<'a>(verb: &'a str, all: &'a [Party]) -> impl Iterator<Item = String> + 'a {
    all.iter()
        .map(move |it| format!("    {verb:7} {}: {} ({})", it.warps, it.activity, lines(&it.instructions)))
}

fn region(region: &Region, unit: &str) -> Vec<String> {
    let Region { name, start, size, stages, .. } = region;
    let each = counted((size / u64::from(*stages)) as usize, unit);
    let size = if *stages > 1 { format!("{stages} stages of {each}") } else { each };
    let bound = if region.is_size_known { "" } else { "at most " };
    [format!("{name} at {start}: {bound}{size}")]
        .into_iter()
        .chain(parties("writes", &region.writers))
        .chain(parties("reads", &region.readers))
        .collect()
}

fn barrier(barrier: &Barrier) -> Vec<String> {
    let ring =
        if barrier.offsets.len() > 1 { format!(" × {}", barrier.offsets.len()) } else { String::new() };
    let meaning = barrier.meaning().map(|it| format!(": {it}")).unwrap_or_default();
    let only_arrives =
        barrier.arrivals.iter().filter(|it| !barrier.waits.contains(it)).cloned().collect::<Vec<_>>();
    let title = format!("{}{ring}, for {}{meaning}", barrier.name, barrier.need());
    [title]
        .into_iter()
        .chain(parties("arrives", &only_arrives))
        .chain(parties("waits", &barrier.waits))
        .collect()
}

fn main_loop(found: &MainLoop) -> [String; 2] {
    let MainLoop { warps, lines: [first, last], .. } = found;
    [
        format!("lines {first}–{last}, {warps}, turns: {}", found.trips.as_deref().unwrap_or("not known")),
        format!("    each turn: {}", found.figures(|count| count.to_string())),
    ]
}
