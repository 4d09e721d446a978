//! The `ptxplore` program. The Python package has the same command, so the code is in the library.

use std::{env, process::ExitCode};

fn main() -> ExitCode {
    ptxplore::main(&Vec::from_iter(env::args_os())).into()
}
