//! `ptxplore cfg`

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use ptxplore_core::{
    demangle,
    flow::{Edge, EdgeKind, Flow, Loop},
    isa::Resolver,
    syntax::{Field, Node, ast::Function},
};
use serde::Serialize;

use crate::{
    Outcome,
    args::{CfgArgs, GraphFormat},
    check::report_syntax_errors,
    input::Input,
    output::{printable, to_stdout, with_path, write_json},
};

/// A longer block shows only its first and last instructions.
const MOST_LINES: usize = 12;
const LONGEST_LINE: usize = 70;

pub fn run(args: &CfgArgs) -> io::Result<Outcome> {
    let input = Input::read(&args.file, args.choice)?;
    let mut resolver = Resolver::default();
    let items = input.modules().flat_map(|module| module.nodes());
    let chosen = items.filter(|&item| args.function.as_deref().is_none_or(|wanted| is_named(item, wanted)));
    let graphs: Vec<_> =
        chosen.filter_map(|item| Some(Graph { item, flow: Flow::of(item, &mut resolver)? })).collect();
    if let Some(wanted) = args.function.as_ref().filter(|_| graphs.is_empty()) {
        return Err(with_path(&args.file)(no_such_function(wanted)));
    }
    to_stdout(|out| match args.format {
        GraphFormat::Dot => graphs.iter().try_for_each(|graph| graph.write_dot(out)),
        GraphFormat::Json => write_json(
            out,
            &BTreeMap::from([("functions", graphs.iter().map(Graph::record).collect::<Vec<_>>())]),
            false,
        ),
    })?;
    Ok(report_syntax_errors(&input))
}

pub fn no_such_function(wanted: &str) -> io::Error {
    io::Error::other(format!("no function is named `{wanted}`; `ptxplore stats` lists them"))
}

fn name_of(item: Node<'_>) -> &str {
    Function::cast(item).map_or("", Function::name)
}

pub fn is_named(item: Node<'_>, wanted: &str) -> bool {
    let is_readable_name =
        |full: &str, short: &str| [full, short, short.trim_end_matches("<…>")].contains(&wanted);
    name_of(item) == wanted
        || demangle(name_of(item)).is_some_and(|name| is_readable_name(&name.full, &name.short))
}

struct Graph<'a> {
    item: Node<'a>,
    flow: Flow,
}

#[derive(Serialize)]
struct FunctionRecord<'a> {
    name: &'a str,
    line: u32,
    blocks: Vec<BlockRecord<'a>>,
    edges: &'a [Edge],
    loops: Vec<LoopRecord<'a>>,
}

#[derive(Serialize)]
struct BlockRecord<'a> {
    id: usize,
    label: Option<&'a str>,
    line: Option<u32>,
    instructions: usize,
    reachable: bool,
    exits: bool,
    dominator: Option<usize>,
    loop_depth: usize,
}

#[derive(Serialize)]
struct LoopRecord<'a> {
    #[serde(flatten)]
    found: &'a Loop,
    blocks: Vec<usize>,
}

impl<'a> Graph<'a> {
    fn instruction(&self, index: usize) -> Option<Node<'a>> {
        self.item.document().node(*self.flow.instructions().get(index)?)
    }

    fn label(&self, block: usize) -> Option<&'a str> {
        Some(self.item.document().node(self.flow.blocks()[block].label?)?.child(Field::Name)?.text())
    }

    fn record(&self) -> FunctionRecord<'_> {
        let mut loops: Vec<_> =
            self.flow.loops().iter().map(|found| LoopRecord { found, blocks: Vec::new() }).collect();
        let blocks = self.flow.blocks().iter().enumerate().map(|(id, block)| BlockRecord {
            id,
            label: self.label(id),
            line: self.instruction(block.instructions.start).map(|first| first.position().line),
            instructions: block.instructions.len(),
            reachable: block.is_reachable,
            exits: block.exits,
            dominator: block.dominator,
            loop_depth: self.flow.loops_around(id).inspect(|&around| loops[around].blocks.push(id)).count(),
        });
        FunctionRecord {
            name: name_of(self.item),
            line: self.item.position().line,
            blocks: blocks.collect(),
            edges: self.flow.edges(),
            loops,
        }
    }

    fn write_dot(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "digraph \"{}\" {{\n  node [shape=box, fontname=monospace];",
            escaped(name_of(self.item))
        )?;
        for (id, block) in self.flow.blocks().iter().enumerate() {
            let depth = block
                .innermost_loop
                .map_or(String::new(), |index| format!("  (loop depth {})", self.flow.loops()[index].depth));
            let mut lines = vec![
                self.label(id).map_or_else(|| format!("block {id}"), |label| format!("{label}:")) + &depth,
            ];
            let instructions = block.instructions.clone().filter_map(|index| self.instruction(index));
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
        for edge in self.flow.edges() {
            let style = match edge.kind {
                _ if edge.is_back => " [color=blue, style=bold, constraint=false]",
                EdgeKind::FallThrough => " [style=dashed, weight=4]",
                _ => "",
            };
            writeln!(out, "  b{} -> b{}{style};", edge.from, edge.to)?;
        }
        writeln!(out, "}}")
    }
}

/// Text for a DOT string, where Graphviz also reads `&lt;` and its like.
fn escaped(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
