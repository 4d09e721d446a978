//! `ptxplore modules`

use std::io::{self, Write};

use ptxplore_core::{
    demangle,
    intake::binary::{Binary, Image, ImageKind, Query},
};
use serde::Serialize;

use crate::{
    args::{Format, ModuleChoice, ModulesArgs},
    check::report_errors,
    input::{Contents, Input, read_contents},
    outcome::Outcome,
    output::{counted, printable_line, to_stdout, with_path, write_json},
};

/// A module's other kernels are only counted in text.
const MOST_KERNELS: usize = 3;

#[derive(Serialize)]
struct Row {
    module: usize,
    target: Option<String>,
    member: String,
    bytes: usize,
    kernels: Vec<String>,
}

pub fn run(args: &ModulesArgs) -> io::Result<Outcome> {
    let (mut rows, outcome) = match read_contents(&args.file)? {
        Contents::Binary(binary) if binary.why_no_ptx().is_none() => {
            (of_binary(&binary).map_err(with_path(&args.file))?, Outcome::Clean)
        }
        contents => {
            let input = Input::of_contents(&args.file, contents, ModuleChoice { module: None })?;
            (of_text(&input), report_errors(&input, input.syntax_diagnostics()))
        }
    };
    let readable = |name: &str| demangle(name).map_or_else(|| name.to_owned(), |name| name.short);
    let query = Query::new(args.search.as_deref().unwrap_or_default());
    rows.retain_mut(|row| {
        let rest = query.beyond(row.target.as_deref(), &row.member);
        row.kernels.retain(|name| rest.matches(name));
        rest.is_empty() || !row.kernels.is_empty()
    });
    to_stdout(|out| match args.format {
        Format::Json => write_json(out, &serde_json::json!({ "modules": rows }), false),
        Format::Text => {
            writeln!(out, "module  {:<8}  {:>10}  kernels", "target", "bytes")?;
            rows.iter().try_for_each(|row| write_row(out, row, readable))
        }
    })?;
    Ok(outcome)
}

fn of_binary(binary: &Binary) -> io::Result<Vec<Row>> {
    let row = |(module, image): (usize, &Image)| {
        let kernels = image.kernels().finish().map_err(io::Error::other)?;
        Ok(Row {
            module,
            target: image.target.clone(),
            member: image.member.to_string(),
            bytes: image.size,
            kernels,
        })
    };
    (1..).zip(binary.images(ImageKind::Ptx)).map(row).collect()
}

fn of_text(input: &Input) -> Vec<Row> {
    let rows = input.modules().map(|module| Row {
        module: module.index() + 1,
        target: module.target().map(String::from),
        member: String::new(),
        bytes: module.span().len() as usize,
        kernels: module.functions().filter(|it| it.is_entry()).map(|it| it.name().to_owned()).collect(),
    });
    rows.collect()
}

fn write_row(out: &mut dyn Write, row: &Row, readable: impl Fn(&str) -> String) -> io::Result<()> {
    let mut names = Vec::new();
    for name in row.kernels.iter().map(|name| readable(name)) {
        names.extend((!names.contains(&name)).then_some(name));
        if names.len() > MOST_KERNELS {
            names[MOST_KERNELS] = "…".into();
            break;
        }
    }
    let member = if row.member.is_empty() { String::new() } else { format!(" in {}", row.member) };
    let colon = if names.is_empty() { "" } else { ": " };
    let kernels = format!("{}{member}{colon}{}", counted(row.kernels.len(), "kernel"), names.join(", "));
    let target = printable_line(row.target.as_deref().unwrap_or("?"));
    writeln!(out, "{:>6}  {target:<8}  {:>10}  {}", row.module, row.bytes, printable_line(&kernels))
}
