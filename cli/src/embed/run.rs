//! Starting a run for another program, and wording its result.

use std::io;

use ptxplore_core::{
    Severity,
    records::RunReport,
    sim::{Fault, Launch, LaunchError, Machine, Options, Site},
    syntax::{Module, ast::Function},
};

use super::{Output, Ptx, plain};
use crate::{
    args::Format,
    output::write_json,
    run::{choose, text::write_summary, write_fault, write_launch_error},
};

/// A run that has ended.
pub struct Run {
    /// The JSON leaves out the buffers, and the text is the summary.
    pub report: Output,
    /// The warnings, and then any fault.
    pub findings: Vec<Finding>,
}

/// What the JSON of a fault or a warning does not say.
pub struct Finding {
    pub excerpt: String,
    pub is_hazard: bool,
    /// For its site and any other, the paths and lines that it was compiled from, the innermost call first.
    pub sources: Vec<Vec<(String, u64)>>,
}

impl Ptx {
    /// The kernel of that name, or the only one.
    pub fn kernel(&self, wanted: Option<&str>) -> io::Result<(Module<'_>, Function<'_>)> {
        choose::kernel(&self.input, wanted, "--kernel")
    }

    pub fn start(&self, launch: &Launch, options: Options) -> io::Result<Machine> {
        let (module, _) = self.kernel(Some(&launch.kernel))?;
        Machine::new(module, launch, options).map_err(|error| self.with_excerpt(error))
    }

    fn with_excerpt(&self, error: LaunchError) -> io::Error {
        let Some(span) = error.span else { return io::Error::other(error) };
        plain(|out| write_launch_error(out, &self.input, &error.message, span))
            .map_or_else(|error| error, |excerpt| io::Error::other(excerpt.trim_end()))
    }

    pub fn finish(&self, kernel: &str, machine: &Machine, has_profile: bool) -> io::Result<Run> {
        let without_buffers = Launch::new(kernel);
        let report = RunReport::new(self.input.analysis.document(), &without_buffers, machine, has_profile);
        let report = Output::new(|out, format| match format {
            Format::Json => write_json(out, &report, false),
            Format::Text => write_summary(out, machine, &[], None),
        })?;
        let (module, _) = self.kernel(Some(kernel))?;
        let finding = |fault: &Fault, is_fatal: bool| {
            let is_hazard = fault.kind.is_hazard();
            let severity = if is_fatal || is_hazard { Severity::Error } else { Severity::Warning };
            let sites = [fault.site].into_iter().chain(fault.other);
            Ok(Finding {
                excerpt: plain(|out| write_fault(out, &self.input, fault, severity))?,
                is_hazard,
                sources: sites.map(|site| self.source_lines(module, site).unwrap_or_default()).collect(),
            })
        };
        let warnings = machine.warnings().iter().map(|warning| finding(warning, false));
        let findings = warnings.chain(machine.fault().map(|fault| finding(fault, true)));
        Ok(Run { report, findings: findings.collect::<io::Result<_>>()? })
    }

    fn source_lines(&self, module: Module<'_>, site: Site) -> Option<Vec<(String, u64)>> {
        let item = self.input.analysis.node(site.instruction)?.item();
        let index = item.instructions().position(|it| it.node().id() == site.instruction)?;
        let map = self.input.analysis.source_map(item).finish();
        Some(
            map.chain(index)
                .filter_map(|it| Some((it.decoded_path(module)?.into_owned(), it.line)))
                .collect(),
        )
    }
}
