//! From a folder of data files to Rust code.

use std::path::Path;

use crate::{
    catalog, instruction, names, notes,
    output::Output,
    source::{self, Line, Result},
    typed_code,
};

/// The generated files, by name.
pub fn compile(folder: &Path) -> Result<[(&'static str, String); 8]> {
    let read = |name: &str| source::read(&folder.join(name));
    let mut entries: Vec<Line> = Vec::new();
    for name in ["types.isa", "spaces.isa", "targets.isa", "special_registers.isa", "directives.isa"] {
        entries.extend(read(name)?);
    }
    let common = read("common.isa")?;
    let families = source::read_folder(&folder.join("instructions"))?;

    let mut output = Output::default();
    output.layouts.records = read("layouts.isa")?;
    let catalog = catalog::Catalog::new(&entries, &common, &families)?;
    catalog.emit(&entries, &mut output)?;
    let opcodes = instruction::emit_all(&catalog, &common, &families, &mut output)?;
    catalog.emit_modifiers(&mut output);
    let notes = notes::emit(&entries, &families)?;
    let views = &output.views;
    Ok([
        ("names.rs", names::emit(&catalog.modifiers(), &views.slot_names, &views.operand_names)),
        ("typed.rs", typed_code::emit(views)),
        ("visit_accessors.rs", typed_code::emit_visit(views)),
        ("opcodes.rs", opcodes),
        ("notes.rs", notes),
        ("tables.rs", output.tables.code),
        ("layouts.rs", output.layouts.into_code()),
        ("prose.rs", output.prose.into_code()),
    ])
}
