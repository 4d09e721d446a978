//! Compiles the description of the instruction set in `isa/` to static tables and typed views. See `docs/isa.md`.

mod catalog;
mod compile;
mod entries;
mod expression;
mod form;
mod gate;
mod implicit;
mod instruction;
mod layout;
mod names;
mod notes;
mod operand;
mod output;
mod pool;
mod prose;
mod rule;
mod rustdoc;
mod scope;
mod source;
mod truth_table;
mod typed;
mod typed_code;
mod words;

use std::{env, fs, path::Path, process::ExitCode};

use crate::compile::compile;

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=isa");
    let out = env::var("OUT_DIR").expect("Cargo sets OUT_DIR");
    match compile(Path::new("isa")) {
        Ok(files) => {
            for (name, code) in files {
                fs::write(Path::new(&out).join(name), code).expect("OUT_DIR is writable");
            }
            ExitCode::SUCCESS
        }
        Err(mistake) => {
            println!("cargo::error={mistake}");
            ExitCode::FAILURE
        }
    }
}
