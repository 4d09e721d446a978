//! Compiles the description of the instruction set in `isa/` to static tables. See `docs/isa.md`.

mod catalog;
mod expression;
mod form;
mod gate;
mod instruction;
mod operand;
mod pool;
mod prose;
mod rule;
mod scope;
mod source;
#[cfg(test)]
mod tests;
mod words;

use std::{env, fs, path::Path, process::ExitCode};

use crate::source::{Line, Result};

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

/// The generated files, by name.
fn compile(folder: &Path) -> Result<[(&'static str, String); 3]> {
    let read = |name: &str| source::read(&folder.join(name));
    let mut entries: Vec<Line> = Vec::new();
    for name in ["types.isa", "spaces.isa", "targets.isa", "special_registers.isa", "directives.isa"] {
        entries.extend(read(name)?);
    }
    let common = read("common.isa")?;
    let families = source::read_folder(&folder.join("instructions"))?;

    let mut output = pool::Output::default();
    let catalog = catalog::Catalog::new(&entries, &common, &families)?;
    catalog.emit(&entries, &mut output)?;
    let opcodes = instruction::emit_all(&catalog, &common, &families, &mut output)?;
    catalog.emit_modifiers(&mut output);
    Ok([("opcodes.rs", opcodes), ("tables.rs", output.tables.code), ("prose.rs", output.prose.code)])
}
