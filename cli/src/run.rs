//! `ptxplore run`

mod arrays;
pub mod choose;
pub mod launch;
mod progress;
pub mod text;

use std::io::{self, Write};

use ptxplore_core::{
    Severity, Span,
    records::RunReport,
    sim::{Fault, Launch, LaunchError, Machine, Options, Site},
    syntax::Module,
};

use self::arrays::Verdict;
use crate::{
    args::{Format, RunArgs},
    check::report_errors,
    excerpt::Excerpt,
    input::Input,
    outcome::Outcome,
    output::{to_stdout, with_path, write_json},
};

pub fn run(args: &RunArgs) -> io::Result<Outcome> {
    launch::check_sources(&args.file, args.launch.as_deref())?;
    let input = Input::read(&args.file, args.choice)?;
    let given = args.launch.as_deref().map(launch::read).transpose()?;
    let wanted = args.kernel.as_deref().or(given.as_ref().map(|launch| launch.kernel.as_str()));
    let (module, kernel) = match choose::kernel(&input, wanted, "--kernel") {
        Ok(found) => found,
        // Syntax errors probably explain the missing kernel, so report those.
        Err(_) if report_errors(&input, input.syntax_diagnostics()) != Outcome::Clean => {
            return Ok(Outcome::InputHasErrors);
        }
        Err(error) => return Err(with_path(&args.file)(error)),
    };
    report_errors(&input, input.notes().collect());
    let (mut launch, caveats) = match given {
        Some(launch) => (launch, None),
        None => {
            let guess = Launch::guessing(kernel).finish();
            (guess.launch, Some(guess.caveats))
        }
    };
    launch.kernel = kernel.name().into();
    arrays::load(args, &mut launch)?;
    if args.print_launch {
        return to_stdout(|out| launch::write(out, &launch)).map(|()| Outcome::Clean);
    }

    let mut options = Options::default();
    (options.detect_races, options.most_steps) = (!args.no_races, args.max_steps);
    let mut machine = match Machine::new(module, &launch, options) {
        Ok(machine) => machine,
        Err(error) => return report_launch_error(&input, module, &error),
    };
    machine.set_stop(
        args.stop.as_deref().map(|text| machine.parse_stop(text)).transpose().map_err(io::Error::other)?,
    );
    progress::run_to_end(&mut machine);
    let verdicts = arrays::compare(module, &launch, &machine);

    let mut report = RunReport::new(input.analysis.document(), &launch, &machine, args.profile);
    if let Some(caveats) = &caveats {
        report = report.with_guess(caveats, &machine);
    }
    for Verdict { buffer, comparison, last_write, .. } in &verdicts {
        report.add_comparison(input.analysis.document(), buffer, comparison, last_write.as_ref());
    }
    to_stdout(|out| match args.format {
        Format::Json => write_json(out, &report, false),
        Format::Text => {
            text::write_results(out, args, input.analysis.document(), &launch, &machine, &report)?;
            text::write_summary(out, &machine, &verdicts, caveats.as_deref())?;
            let is_unmet = args.stop.is_some() && machine.hit().is_none();
            if is_unmet { writeln!(out, "The stop was never met.") } else { Ok(()) }
        }
    })?;
    // The exit status still tells of a fault if it cannot be shown.
    let _ = write_faults(&mut anstream::stderr().lock(), &input, &machine);
    arrays::save(&args.save, &machine)?;
    let is_clean = machine.is_finished()
        && machine.hit().is_none()
        && !machine.has_hazard()
        && verdicts.iter().all(|it| it.comparison.mismatches == 0);
    Ok(if is_clean { Outcome::Clean } else { Outcome::InputHasErrors })
}

/// Reports a launch that cannot start. That is a usage error, unless the PTX itself has the error.
fn report_launch_error(input: &Input, module: Module<'_>, error: &LaunchError) -> io::Result<Outcome> {
    let Some(span) = error.span else { return Err(io::Error::other(error.clone())) };
    let diagnostics = input.analysis.module_diagnostics(module).finish();
    if diagnostics.iter().any(|diagnostic| diagnostic.is_error() && diagnostic.span == span) {
        return Ok(report_errors(input, diagnostics));
    }
    write_launch_error(&mut anstream::stderr().lock(), input, &error.message, span)?;
    Ok(Outcome::CannotRun)
}

pub fn write_launch_error(out: &mut dyn Write, input: &Input, message: &str, span: Span) -> io::Result<()> {
    Excerpt {
        severity: Severity::Error,
        code: "launch",
        message,
        span,
        shows_line: true,
        label: None,
        related: None,
        notes: &[],
        help: None,
    }
    .write(out, input)
}

fn write_faults(out: &mut dyn Write, input: &Input, machine: &Machine) -> io::Result<()> {
    for warning in machine.warnings() {
        write_fault(
            out,
            input,
            warning,
            if warning.kind.is_hazard() { Severity::Error } else { Severity::Warning },
        )?;
    }
    machine.fault().map_or(Ok(()), |fault| write_fault(out, input, fault, Severity::Error))
}

pub fn write_fault(out: &mut dyn Write, input: &Input, fault: &Fault, severity: Severity) -> io::Result<()> {
    let span =
        |site: &Site| input.analysis.node(site.instruction).map(|node| node.span()).unwrap_or_default();
    let has_two_blocks = fault.other.is_some_and(|other| other.block != fault.site.block);
    let label = |site: &Site| {
        let block = has_two_blocks.then(|| format!(" of block {}", text::coordinates(site.block, 0)));
        format!("thread {}{}", text::coordinates(site.thread, 0), block.unwrap_or_default())
    };
    let notes: Vec<_> = fault.notes.iter().map(|note| note.text.as_str()).collect();
    let labels = fault.other.as_ref().map(|other| (label(&fault.site), label(other)));
    let excerpt = Excerpt {
        severity,
        code: fault.kind.name(),
        message: &fault.message,
        span: span(&fault.site),
        shows_line: true,
        label: labels.as_ref().map(|(own, _)| own.as_str()),
        related: fault.other.as_ref().map(span).zip(labels.as_ref().map(|(_, other)| other.as_str())),
        notes: &notes,
        help: fault.help.as_deref(),
    };
    excerpt.write(out, input)
}
