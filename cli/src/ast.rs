//! `ptxplore ast`

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufWriter, Write},
};

use ptxplore_core::syntax::{Field, Kind, Node};

use crate::{
    args::{AstArgs, TreeFormat},
    check::report_syntax_errors,
    input::Input,
    outcome::Outcome,
    output::{printable, refuse_overwriting, to_stdout, with_path, write_json},
};

const PREVIEW_LENGTH: usize = 72;

pub fn run(args: &AstArgs) -> io::Result<Outcome> {
    let input = Input::read(&args.file, args.choice)?;
    let write = |out: &mut dyn Write| match args.format {
        TreeFormat::Json => write_modules(out, &input, !args.compact),
        TreeFormat::Tree => write_tree(out, &input, args.compact),
    };
    match args.output.as_deref().filter(|path| path.as_os_str() != "-") {
        Some(path) => {
            refuse_overwriting(path, &args.file)?;
            File::create(path)
                .map(BufWriter::new)
                .and_then(|mut file| write(&mut file).and_then(|()| file.flush()))
                .map_err(with_path(path))?;
        }
        None => to_stdout(write)?,
    }
    Ok(report_syntax_errors(&input))
}

pub fn write_modules(out: &mut dyn Write, input: &Input, is_indented: bool) -> io::Result<()> {
    write_json(out, &BTreeMap::from([("modules", Vec::from_iter(input.modules()))]), is_indented)
}

pub fn write_tree(out: &mut dyn Write, input: &Input, compact: bool) -> io::Result<()> {
    for module in input.modules() {
        writeln!(out, "module {} {:?}", module.index() + 1, module.span().range())?;
        module.nodes().try_for_each(|item| write_node(out, item, 1, compact))?;
    }
    Ok(())
}

fn write_node(out: &mut dyn Write, node: Node<'_>, depth: usize, compact: bool) -> io::Result<()> {
    write!(out, "{:indent$}", "", indent = 2 * depth)?;
    if !matches!(node.field(), Field::Item | Field::Statement) && node.field().name() != node.kind().name() {
        write!(out, "{}: ", node.field())?;
    }
    let position = node.position();
    write!(
        out,
        "{} {}:{} {:?} `{}`",
        node.kind(),
        position.line,
        position.column,
        node.span().range(),
        printable(&node.preview(PREVIEW_LENGTH))
    )?;
    if let Some(value) = node.value().map(|value| value.to_string()).filter(|value| value != node.text()) {
        write!(out, " = {value}")?;
    }
    writeln!(out)?;
    if compact && !matches!(node.kind(), Kind::Function | Kind::Block | Kind::Fragment) {
        return Ok(());
    }
    node.children().try_for_each(|child| write_node(out, child, depth + 1, compact))
}
