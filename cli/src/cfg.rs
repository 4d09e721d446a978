//! `ptxplore cfg`

use std::io::{self, Write};

use ptxplore_core::{
    flow::EdgeKind,
    is_known_as,
    records::{Graph, Graphs},
};

use crate::{
    Outcome,
    args::{CfgArgs, GraphFormat},
    check::report_syntax_errors,
    function_names::FunctionNames,
    input::Input,
    output::{printable, printable_line, to_stdout, with_path, write_json},
};

/// A longer block shows only its first and last instructions.
const MOST_LINES: usize = 12;
const LONGEST_LINE: usize = 70;

pub fn run(args: &CfgArgs) -> io::Result<Outcome> {
    let input = Input::read(&args.file, args.choice)?;
    let wanted = args.function.as_deref().map(|wanted| FunctionNames::of(input.modules()).resolve(wanted));
    let graphs = Graphs::of(input.modules(), |name| wanted.is_none_or(|wanted| is_known_as(name, wanted)));
    if let Some(wanted) = wanted.filter(|_| graphs.functions.is_empty()) {
        return Err(with_path(&args.file)(no_such_function(wanted)));
    }
    to_stdout(|out| match args.format {
        GraphFormat::Dot => graphs.functions.iter().try_for_each(|graph| write_dot(out, graph)),
        GraphFormat::Json => write_json(out, &graphs, false),
    })?;
    Ok(report_syntax_errors(&input))
}

pub fn no_such_function(wanted: &str) -> io::Error {
    let wanted = printable_line(wanted);
    io::Error::other(format!("no function is named `{wanted}`; `ptxplore stats` lists them"))
}

fn write_dot(out: &mut dyn Write, graph: &Graph<'_>) -> io::Result<()> {
    let flow = graph.flow();
    writeln!(out, "digraph \"{}\" {{\n  node [shape=box, fontname=monospace];", escaped(graph.name()))?;
    for (id, block) in flow.blocks().iter().enumerate() {
        let depth = block
            .innermost_loop
            .map_or(String::new(), |index| format!("  (loop depth {})", flow.loops()[index].depth));
        let mut lines =
            vec![graph.label(id).map_or_else(|| format!("block {id}"), |label| format!("{label}:")) + &depth];
        let instructions = block.instructions.clone().filter_map(|index| graph.instruction(index));
        lines.extend(instructions.map(|instruction| instruction.preview(LONGEST_LINE)));
        if let Some(hidden @ 2..) = block.instructions.len().checked_sub(MOST_LINES) {
            lines.splice(MOST_LINES - 2..lines.len() - 3, [format!("… {hidden} more")]);
        }
        let text: String = lines.iter().map(|line| escaped(line) + "\\l").collect();
        writeln!(
            out,
            "  b{id} [label=\"{text}\"{}];",
            if block.is_reachable { "" } else { ", style=dotted" }
        )?;
    }
    for edge in flow.edges() {
        let style = match edge.kind {
            _ if edge.is_back => " [color=blue, style=bold, constraint=false]",
            EdgeKind::FallThrough => " [style=dashed, weight=4]",
            _ => "",
        };
        writeln!(out, "  b{} -> b{}{style};", edge.from, edge.to)?;
    }
    writeln!(out, "}}")
}

/// Text for a DOT string, where Graphviz also reads `&lt;` and its like.
fn escaped(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
