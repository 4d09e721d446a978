//! Control-flow graphs, with the labels and lines of their blocks.

use alloc::vec::Vec;

use serde::{Serialize, Serializer};

use crate::{
    flow::{Edge, Flow, Loop},
    isa::Resolver,
    limits::MAX_LOOPS_LISTING_A_BLOCK,
    syntax::{Field, Module, Node, ast::Function},
};

/// The control-flow graphs of some modules.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Graphs<'a> {
    /// One for each function with a body, and for each run of bare statements, in text order.
    pub functions: Vec<Graph<'a>>,
}

/// A [`Flow`] together with the text that it describes.
#[derive(Debug)]
pub struct Graph<'a> {
    item: Node<'a>,
    flow: Flow,
}

impl<'a> Graphs<'a> {
    /// The graphs whose [names](Graph::name) are wanted.
    pub fn of(modules: impl IntoIterator<Item = Module<'a>>, is_wanted: impl Fn(&str) -> bool) -> Self {
        let mut resolver = Resolver::default();
        let items = modules.into_iter().flat_map(Module::nodes).filter(|&item| is_wanted(name_of(item)));
        let graphs = items.filter_map(|item| Some(Graph { item, flow: Flow::of(item, &mut resolver)? }));
        Self { functions: graphs.collect() }
    }
}

impl<'a> Graph<'a> {
    /// The function's name as typed. It is empty for bare statements.
    pub fn name(&self) -> &'a str {
        name_of(self.item)
    }

    /// The blocks, edges and loops.
    pub fn flow(&self) -> &Flow {
        &self.flow
    }

    /// The node of the instruction at this index of [`Flow::instructions`].
    pub fn instruction(&self, index: usize) -> Option<Node<'a>> {
        self.item.document().node(*self.flow.instructions().get(index)?)
    }

    /// The name of the label by which branches reach the block at this index, if it has one.
    pub fn label(&self, block: usize) -> Option<&'a str> {
        Some(self.item.document().node(self.flow.blocks().get(block)?.label?)?.child(Field::Name)?.text())
    }
}

fn name_of(item: Node<'_>) -> &str {
    Function::cast(item).map_or("", Function::name)
}

#[derive(Serialize)]
struct GraphRecord<'a> {
    name: &'a str,
    line: u32,
    blocks: Vec<BlockRecord<'a>>,
    edges: &'a [Edge],
    loops: Vec<GraphLoopRecord<'a>>,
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
struct GraphLoopRecord<'a> {
    #[serde(flatten)]
    found: &'a Loop,
    blocks: Vec<usize>,
}

impl Serialize for Graph<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let flow = &self.flow;
        let mut loops: Vec<_> =
            flow.loops().iter().map(|found| GraphLoopRecord { found, blocks: Vec::new() }).collect();
        for id in 0..flow.blocks().len() {
            flow.loops_around(id)
                .take(MAX_LOOPS_LISTING_A_BLOCK)
                .for_each(|around| loops[around].blocks.push(id));
        }
        let blocks = flow.blocks().iter().enumerate().map(|(id, block)| BlockRecord {
            id,
            label: self.label(id),
            line: self.instruction(block.instructions.start).map(|first| first.position().line),
            instructions: block.instructions.len(),
            reachable: block.is_reachable,
            exits: block.exits,
            dominator: block.dominator,
            loop_depth: block.innermost_loop.map_or(0, |index| flow.loops()[index].depth),
        });
        let (name, line) = (self.name(), self.item.position().line);
        GraphRecord { name, line, blocks: blocks.collect(), edges: flow.edges(), loops }.serialize(serializer)
    }
}
