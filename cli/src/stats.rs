//! `ptxplore stats`

mod summary;

use std::io::{self, Write};

use ptxplore_core::{
    is_known_as,
    records::{Report, StatsWithReports},
    stats::Stats,
    summary::Assembled,
};

use crate::{
    Outcome,
    args::{Format, StatsArgs},
    cfg::no_such_function,
    check::report_syntax_errors,
    function_names::FunctionNames,
    input::Input,
    output::{counted, printable, printable_line, to_stdout, with_path, write_json},
    real_cost,
};

pub fn run(args: &StatsArgs) -> io::Result<Outcome> {
    let input = Input::read(&args.file, args.choice)?;
    let build = real_cost::read(args.assembled.as_deref(), &input)?;
    to_stdout(|out| write(out, args, &input, &build))?;
    Ok(report_syntax_errors(&input))
}

pub fn write(out: &mut dyn Write, args: &StatsArgs, input: &Input, build: &[Assembled]) -> io::Result<()> {
    let stats = Stats::of(input.modules());
    let labels = FunctionNames::of(input.modules());
    let wanted = args.function.as_deref().map(|wanted| labels.resolve(wanted));
    let summarizes_all = args.format == Format::Json || stats.functions.len() == 1;
    let mut reports = Report::all(input.modules(), |name| {
        wanted.map_or(summarizes_all, |wanted| is_known_as(name, wanted))
    })
    .map(|mut report| {
        report.cost = (!build.is_empty()).then(|| args.occupancy.cost(report.function, build));
        report
    })
    .peekable();
    if let Some(wanted) = wanted.filter(|_| reports.peek().is_none()) {
        return Err(with_path(&args.file)(no_such_function(wanted)));
    }
    match args.format {
        // Going through a `Value` sorts the keys.
        Format::Json => {
            write_json(out, &serde_json::to_value(StatsWithReports::new(&stats, reports))?, false)
        }
        Format::Text => {
            if args.function.is_none() {
                write_text(out, input, &stats, &labels)?;
            }
            reports.enumerate().try_for_each(|(place, report)| {
                if place > 0 || args.function.is_none() {
                    writeln!(out)?;
                }
                summary::write(out, &report, &labels)
            })?;
            if !build.is_empty() {
                let functions = input.modules().flat_map(|module| module.functions());
                let functions =
                    functions.filter(|it| wanted.is_none_or(|wanted| is_known_as(it.name(), wanted)));
                writeln!(out)?;
                real_cost::write(out, functions, build, args.occupancy, &labels)?;
            }
            Ok(())
        }
    }
}

fn write_text(
    out: &mut dyn Write,
    input: &Input,
    stats: &Stats<'_>,
    labels: &FunctionNames<'_>,
) -> io::Result<()> {
    let totals =
        [(stats.entries, "kernel"), (stats.funcs, "device function"), (stats.instructions, "instruction")];
    writeln!(
        out,
        "{}: {}",
        printable_line(&input.name),
        totals.map(|(count, noun)| counted(count, noun)).join(", ")
    )?;

    let mut functions = stats.functions.iter().peekable();
    for module in &stats.modules {
        let version = module.version.map_or("a snippet".to_owned(), |version| format!("PTX {version}"));
        let target = module.target.map_or(String::new(), |target| format!(" for {target}"));
        writeln!(out, "\nModule {}: {version}{target}", module.module)?;
        if functions.peek().is_some_and(|function| function.module == module.module) {
            writeln!(out, "{:>8}  {:>12}  kind   name", "line", "instructions")?;
        }
        while let Some(function) = functions.next_if(|function| function.module == module.module) {
            let name = labels.readable(function.name);
            writeln!(
                out,
                "{:>8}  {:>12}  {:<5}  {}",
                function.line,
                function.instructions,
                function.kind,
                printable(&name)
            )?;
        }
    }

    let mut opcodes: Vec<_> = stats.opcodes.iter().collect();
    opcodes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    if !opcodes.is_empty() {
        writeln!(out, "\n{:>8}  {:>6}  opcode", "count", "share")?;
    }
    opcodes.iter().try_for_each(|&(opcode, &count)| {
        writeln!(out, "{count:>8}  {:>5.1}%  {opcode}", 100.0 * count as f64 / stats.instructions as f64)
    })
}
