//! What only the reference shows: examples, sections of NVIDIA's manual, related instructions and search words.

use crate::{
    names::camel_case,
    pool::Pool,
    source::{Line, Result},
};

/// The notes of the instructions, in the order of `Opcode`, and those of the entries, in that of their prose.
pub fn emit(entries: &[Line], families: &[Vec<Line>]) -> Result<String> {
    let mut instructions: Vec<_> =
        families.iter().flatten().filter(|line| line.keyword() == "instruction").collect();
    instructions.sort_by_key(|line| line.rest());
    let entries: Vec<_> = entries.iter().collect();
    let all = [&instructions[..], &entries].concat();
    let mut pool = Pool::default();
    for (table, owners) in [("OPCODE_NOTES", instructions), ("ENTRY_NOTES", entries)] {
        pool.table(
            table,
            "Notes",
            &owners.iter().map(|owner| notes(owner, &all)).collect::<Result<Vec<_>>>()?,
        );
    }
    Ok(pool.code)
}

fn notes(owner: &Line, all: &[&Line]) -> Result<String> {
    let lines = |keyword| owner.children.iter().filter(move |line| line.keyword() == keyword);
    let words = |keyword| lines(keyword).flat_map(|line| line.rest().split(' ')).collect::<Vec<_>>();
    let mut see = Vec::new();
    for line in lines("see") {
        for name in line.rest().split(' ') {
            if !all.iter().any(|other| other.keyword() == "instruction" && other.rest() == name) {
                return Err(line.error(format!("there is no instruction `{name}`")));
            }
            see.push(format!("Opcode::{}", camel_case(name)));
        }
    }
    let examples = lines("example").map(|line| example(line, all)).collect::<Result<Vec<_>>>()?;
    Ok(format!(
        "Notes {{ examples: &[{}], manual: &{:?}, see: &[{}], words: &{:?} }}",
        examples.join(", "),
        words("manual"),
        see.join(", "),
        words("words"),
    ))
}

fn example(line: &Line, all: &[&Line]) -> Result<String> {
    let written = match line.rest().strip_prefix("of ") {
        None => line,
        Some(name) => all
            .iter()
            .filter(|other| other.rest() == name)
            .find_map(|other| other.children.iter().find(|line| line.keyword() == "example"))
            .ok_or_else(|| line.error(format!("`{name}` has no example")))?,
    };
    if written.children.is_empty() {
        return Err(line.error("an example needs PTX, indented under it"));
    }
    Ok(format!("Example {{ caption: {:?}, code: {:?} }}", written.rest(), code(&written.children)))
}

fn code(lines: &[Line]) -> String {
    lines.iter().map(|line| format!("{}\n{}", line.text, code(&line.children))).collect()
}
