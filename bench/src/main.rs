//! Measures the native build. `docs/performance.md` has the method and the results.

mod baseline;
mod check;
mod hazards;
mod interpreter;
mod keystroke;
mod layout;
mod lsp;
mod modern;
mod parse;
mod support;
mod values;

use std::{env, process::ExitCode};

const USAGE: &str = "usage: ptxplore-bench (parse FILE | turn FILE | check PTXPLORE PTXAS FILE... \
    | baseline PTXPLORE OTHER FILE... | keystroke FILE | values FILE... | layout | run PEER | modern FOLDER \
    | hazards PTXPLORE PEER FOLDER | lsp PTXPLORE FILE)";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match arguments.as_slice() {
        #[cfg(feature = "peer")]
        [command, path] if command == "parse" => parse::compare(path),
        [command, path] if command == "turn" => parse::print_turn(path),
        [command, ptxplore, ptxas, files @ ..] if command == "check" => {
            check::compare(ptxplore, ptxas, files)
        }
        [command, ptxplore, other, files @ ..] if command == "baseline" => {
            baseline::compare(ptxplore, other, files)
        }
        [command, path] if command == "keystroke" => keystroke::measure(path),
        [command, ptxplore, path] if command == "lsp" => lsp::measure(ptxplore, path),
        [command, files @ ..] if command == "values" => values::compare(files),
        [command] if command == "layout" => layout::measure(),
        [command, peer] if command == "run" => interpreter::measure(peer),
        [command, folder] if command == "modern" => modern::measure(folder),
        [command, ptxplore, peer, folder] if command == "hazards" => hazards::measure(ptxplore, peer, folder),
        _ => Err(USAGE.into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
