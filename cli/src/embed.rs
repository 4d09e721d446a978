//! The commands as functions that print nothing, for the Python package. This is no stable interface.
//!
//! Each gives what its command would print, without colour.

mod run;

use std::{
    io::{self, Write},
    num::NonZeroUsize,
    path::{Path, PathBuf},
    slice,
};

use anstream::adapter::strip_str;
use ptxplore_core::{
    Diagnostic, explain,
    print::{Style, format, format_module},
    sim::Launch,
};

pub use self::run::{Finding, Run};
use crate::{
    accesses, anatomy,
    args::{self, Format, ModuleChoice, OccupancyArgs, StatsArgs},
    ast, check,
    diff::{Diff, resolve_pairs},
    excerpt,
    explain::{write_explanation, write_topic},
    function_names::FunctionNames,
    input::{Contents, Input, read_contents},
    lift,
    output::{printable_line, write_json},
    real_cost,
    run::choose,
    stats,
};

/// A result in both formats.
pub struct Output {
    pub json: String,
    pub text: String,
}

/// Diagnostics, and the line that sums them up.
pub struct Diagnostics {
    pub each: Vec<Output>,
    pub summary: String,
}

/// The contents of an input, or where to find them.
pub enum Source {
    Bytes(Vec<u8>),
    File(PathBuf),
}

/// What the occupancy of [`Ptx::stats`] is for.
pub struct Occupancy {
    pub gpu: Option<String>,
    pub block: Option<u32>,
    pub dynamic_shared: u64,
}

/// A parsed input.
pub struct Ptx {
    input: Input,
    choice: ModuleChoice,
}

impl Ptx {
    pub fn new(name: &str, source: Source, module: Option<NonZeroUsize>) -> io::Result<Self> {
        let choice = ModuleChoice { module };
        Ok(Self { input: Input::of_contents(Path::new(name), source.contents()?, choice)?, choice })
    }

    /// The PTX that was found.
    pub fn text(&self) -> &str {
        let text = self.input.analysis.document().text();
        self.choice.module.and(self.input.modules().next()).map_or(text, |it| &text[it.span().range()])
    }

    pub fn tree(&self) -> io::Result<String> {
        plain(|out| ast::write_tree(out, &self.input, false))
    }

    pub fn tree_json(&self) -> io::Result<String> {
        plain(|out| ast::write_modules(out, &self.input, false))
    }

    pub fn check(&self, is_syntax_only: bool) -> io::Result<Diagnostics> {
        Diagnostics::new(&self.input, &check::diagnose(&self.input, None, is_syntax_only)?)
    }

    pub fn format(&self, is_compact: bool) -> String {
        let style = if is_compact { Style::Compact } else { Style::Aligned };
        match self.choice.module.and(self.input.modules().next()) {
            Some(module) => format_module(module, style),
            None => format(self.input.analysis.document(), style),
        }
    }

    pub fn stats(
        &self,
        function: Option<String>,
        assembled: Option<Source>,
        occupancy: Occupancy,
    ) -> io::Result<Output> {
        let build = match assembled {
            Some(source) => real_cost::of_contents(source.contents()?)?,
            None => self.input.assembled()?,
        };
        let Occupancy { gpu, block, dynamic_shared } = occupancy;
        let gpu = gpu.as_deref().map(args::gpu).transpose();
        let gpu = gpu.map_err(|advice| io::Error::other(format!("there is no such GPU: {advice}")))?;
        let mut args = StatsArgs {
            assembled: None,
            occupancy: OccupancyArgs { gpu, block, dynamic_shared },
            function,
            format: Format::Text,
            choice: self.choice,
            file: self.input.name.clone().into(),
        };
        Output::new(|out, format| {
            args.format = format;
            stats::write(out, &args, &self.input, &build)
        })
    }

    pub fn accesses(&self, function: Option<&str>, launch: Option<Launch>) -> io::Result<Output> {
        let names = FunctionNames::of(self.input.modules());
        let report = accesses::judge(&self.input, function, launch.map(named), &names)?;
        Output::new(|out, format| accesses::write(out, format, &report, &names))
    }

    pub fn anatomy(&self, function: Option<&str>, launch: Option<Launch>) -> io::Result<Output> {
        let wanted = function.or(launch.as_ref().map(|launch| launch.kernel.as_str()));
        let (_, kernel) = choose::kernel(&self.input, wanted, "--function")?;
        let anatomy = anatomy::describe(&self.input, kernel, launch.map(named))?;
        Output::new(|out, format| anatomy::write(out, format, &self.input, kernel, &anatomy))
    }

    pub fn lift(&self, function: Option<&str>) -> io::Result<String> {
        plain(|out| lift::write(out, &self.input, function))
    }

    /// The old side, if the input is a diff.
    pub fn old_side(&self) -> Option<Self> {
        Some(Self { input: self.input.old_side()?, choice: self.choice })
    }

    pub fn diff(&self, new: &Self, pairs: &[[String; 2]]) -> io::Result<Output> {
        let inputs = [&self.input, &new.input];
        let names = FunctionNames::of(inputs.into_iter().flat_map(Input::modules));
        let by_hand = resolve_pairs(inputs, pairs, &names)?;
        let assembled = [inputs[0].assembled()?, inputs[1].assembled()?];
        let diff = Diff::new(inputs, &by_hand, &assembled);
        Output::new(|out, format| diff.write(out, format, &names))
    }
}

/// An explanation of one word, or of each instruction, and what is wrong with the text.
pub fn explain(text: &str) -> io::Result<(Vec<Output>, Diagnostics)> {
    let explain::Answer { document, topic, instructions, errors, .. } = explain::answer(text);
    let of_topic = topic.iter().map(|topic| {
        Output::new(|out, format| match format {
            Format::Json => write_json(out, topic, false),
            Format::Text => write_topic(out, topic),
        })
    });
    let of_instructions = instructions.iter().map(|instruction| {
        Output::new(|out, format| match format {
            Format::Json => write_json(out, instruction, false),
            Format::Text => write_explanation(out, instruction),
        })
    });
    let errors = Diagnostics::new(&Input::of_document("<instruction>", document), &errors)?;
    Ok((of_topic.chain(of_instructions).collect::<io::Result<_>>()?, errors))
}

impl Source {
    fn contents(self) -> io::Result<Contents> {
        match self {
            Self::Bytes(bytes) => Contents::of(bytes),
            Self::File(path) => read_contents(&path),
        }
    }
}

impl Output {
    fn new(mut write: impl FnMut(&mut dyn Write, Format) -> io::Result<()>) -> io::Result<Self> {
        Ok(Self {
            json: plain(|out| write(out, Format::Json))?,
            text: plain(|out| write(out, Format::Text))?,
        })
    }
}

impl Diagnostics {
    fn new(input: &Input, all: &[Diagnostic]) -> io::Result<Self> {
        let each = all.iter().map(|diagnostic| {
            Output::new(|out, format| match format {
                Format::Json => check::write_record(out, input, diagnostic),
                Format::Text => excerpt::write_all(out, input, slice::from_ref(diagnostic)),
            })
        });
        let summary = format!("{}: {}", printable_line(&input.name), check::summary(all));
        Ok(Self { each: each.collect::<io::Result<_>>()?, summary })
    }
}

/// What an error calls a launch that has no file.
fn named(launch: Launch) -> (Launch, &'static Path) {
    (launch, Path::new("the launch"))
}

fn plain(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<String> {
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    Ok(strip_str(&String::from_utf8_lossy(&bytes)).to_string())
}
