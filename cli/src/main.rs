//! `ptxplore`: arguments, files and terminal output around `ptxplore-core`.

mod args;
mod ast;
mod cfg;
mod check;
mod diff;
mod excerpt;
mod explain;
mod fmt;
mod input;
mod labels;
mod output;
mod run;
mod stats;

use std::{io, process::ExitCode};

use crate::args::{Args, Command};

/// How a command ended. The worst outcome over all files is the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Clean = 0,
    InputHasErrors = 1,
    CannotRun = 2,
}

fn main() -> ExitCode {
    let result = match Args::read().command {
        Command::Check(args) => check::run(&args),
        Command::Stats(args) => stats::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Fmt(args) => fmt::run(&args),
        Command::Cfg(args) => cfg::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Run(args) => run::run(&args),
        Command::Ast(args) => ast::run(&args),
    };
    ExitCode::from(result.unwrap_or_else(|error: io::Error| output::complain(&error)) as u8)
}
