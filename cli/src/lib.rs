//! `ptxplore`: arguments, files and terminal output around `ptxplore-core`.

mod accesses;
mod anatomy;
mod args;
mod assemble;
mod ast;
mod cfg;
mod check;
mod diff;
pub mod embed;
mod excerpt;
mod explain;
mod fmt;
mod function_names;
mod input;
mod lift;
mod lsp;
mod modules;
mod outcome;
mod output;
mod real_cost;
mod run;
mod stats;

use std::{ffi::OsString, io};

use crate::{
    args::{Args, Command},
    outcome::Outcome,
};

/// Runs a command line, whose first word is the program, and gives the exit status.
pub fn main(arguments: &[OsString]) -> u8 {
    let result = match Args::read(arguments).command {
        Command::Check(args) => check::run(&args),
        Command::Stats(args) => stats::run(&args),
        Command::Accesses(args) => accesses::run(&args),
        Command::Anatomy(args) => anatomy::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Fmt(args) => fmt::run(&args),
        Command::Cfg(args) => cfg::run(&args),
        Command::Lift(args) => lift::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Run(args) => run::run(&args),
        Command::Modules(args) => modules::run(&args),
        Command::Assemble(args) => assemble::run(&args),
        Command::Lsp(_) => lsp::run(),
        Command::Ast(args) => ast::run(&args),
    };
    let outcome: Outcome = result.unwrap_or_else(|error: io::Error| output::report_io_error(&error));
    outcome as u8
}
