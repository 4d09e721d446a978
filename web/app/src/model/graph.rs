//! A function's control-flow graph as shapes and text.

use std::{collections::HashMap, fmt::Write, sync::Arc};

use ptxplore_core::{
    Document,
    flow::{EdgeKind, Flow, GraphLayout, Rectangle, Route},
    summary::Summary,
    syntax::{Field, NodeId, ast::Instruction},
};
use ptxplore_web::words::grouped_count;

use crate::jobs::Slices;

pub const WIDTH: f64 = 340.0;
pub const LINE: f64 = 16.0;
pub const HEADING: f64 = 22.0;

/// What fits in [`WIDTH`].
pub const LONGEST_LINE: usize = 48;

/// A longer block shows its first and last instructions, and counts the rest.
const MOST_LINES: usize = 8;
const LAST_LINES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    Instruction(NodeId),
    /// So many instructions are left out, from this one on.
    Hidden(usize, NodeId),
}

impl Line {
    pub fn id(self) -> NodeId {
        let (Self::Instruction(id) | Self::Hidden(_, id)) = self;
        id
    }
}

/// The heights between which shapes are drawn. A browser takes seconds over all those of a huge graph.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Band(f64, f64);

impl Band {
    /// So many are in view only when each is far thinner than a pixel.
    const MOST_SHAPES: usize = 20_000;

    /// It reaches past what is in view, and stays the same through a small move.
    pub fn around((top, bottom): (f64, f64)) -> Self {
        let step = (bottom - top).max(1.0).log2().ceil().exp2();
        let start = (top / step).floor() * step;
        Self(start - step, start + 3.0 * step)
    }

    fn shapes<T>(self, all: &[T], heights: impl Fn(&T) -> (f64, f64)) -> impl Iterator<Item = &T> {
        let is_within = move |(top, bottom): (f64, f64)| top <= self.1 && bottom >= self.0;
        let within: Vec<_> = all.iter().filter(|shape| is_within(heights(shape))).collect();
        let step = within.len() / Self::MOST_SHAPES + 1;
        within.into_iter().step_by(step)
    }
}

#[derive(Debug)]
pub struct Drawing {
    pub flow: Arc<Flow>,
    pub layout: GraphLayout,
    /// What each conditional branch does to a warp.
    pub verdicts: HashMap<NodeId, &'static str>,
}

impl Drawing {
    pub async fn of(flow: Arc<Flow>, summary: Option<&Summary>, slices: &Slices) -> Self {
        let height = |block: usize| {
            HEADING + LINE * flow.blocks()[block].instructions.len().min(MOST_LINES) as f64 + 6.0
        };
        let layout = slices.run(flow.laying_out(WIDTH, height)).await;
        let verdicts = summary
            .into_iter()
            .flat_map(|summary| &summary.branches)
            .map(|branch| (branch.instruction, if branch.is_uniform { "uniform" } else { "may diverge" }))
            .collect();
        Self { flow, layout, verdicts }
    }

    pub fn lines(&self, block: usize) -> Vec<Line> {
        let ids = &self.flow.instructions()[self.flow.blocks()[block].instructions.clone()];
        let shown = |ids: &[NodeId]| ids.iter().copied().map(Line::Instruction).collect::<Vec<_>>();
        if ids.len() <= MOST_LINES {
            return shown(ids);
        }
        let (first, last) = (MOST_LINES - LAST_LINES - 1, ids.len() - LAST_LINES);
        [shown(&ids[..first]), vec![Line::Hidden(last - first, ids[first])], shown(&ids[last..])].concat()
    }

    /// The drawn instruction that is next after `node`, or last before it. The first, for no node.
    pub fn shown_beside(&self, node: Option<NodeId>, is_after: bool) -> Option<NodeId> {
        let lines = (0..self.flow.blocks().len()).flat_map(|block| self.lines(block));
        let mut shown = lines.filter(|line| matches!(line, Line::Instruction(_))).map(Line::id);
        match node {
            Some(node) if is_after => shown.find(|&id| id > node),
            Some(node) => shown.rfind(|&id| id < node),
            None => shown.next(),
        }
    }

    /// A block's name, and what is special about it.
    pub fn heading(&self, document: &Document, index: usize) -> (String, String) {
        let block = &self.flow.blocks()[index];
        let label = || Some(document.node(block.label?)?.child(Field::Name)?.preview(22));
        let line = || {
            Some(format!(
                "line {}",
                document.node(*self.flow.instructions().get(block.instructions.start)?)?.position().line
            ))
        };
        let headed =
            block.innermost_loop.map(|found| &self.flow.loops()[found]).filter(|found| found.header == index);
        let note = match headed {
            Some(found) => {
                format!("loop of {}, depth {}", grouped_count(found.instructions, "instruction"), found.depth)
            }
            None if !block.is_reachable => "unreachable".into(),
            None => grouped_count(block.instructions.len(), "instruction"),
        };
        (label().or_else(line).unwrap_or_default(), note)
    }

    /// The block that holds an instruction.
    pub fn block_of(&self, instruction: NodeId) -> Option<usize> {
        self.flow.index_of(instruction).map(|index| self.flow.block_of(index))
    }

    /// Paths of the loops' frames, one for each depth, outermost first.
    pub fn frame_paths(&self, band: Band) -> Vec<String> {
        let mut paths = Vec::new();
        for frame in band.shapes(&self.layout.frames, |frame| (frame.place.y, frame.place.bottom())) {
            let depth = self.flow.loops()[frame.of_loop].depth;
            paths.resize(paths.len().max(depth), String::new());
            paths[depth - 1] += &outline(frame.place);
        }
        paths
    }

    pub fn block_path(&self, band: Band) -> String {
        band.shapes(&self.layout.blocks, |block| (block.y, block.bottom())).copied().map(outline).collect()
    }

    /// One path for all the edges of a style, and one for their arrows, which are never dashed.
    pub fn edge_paths(&self, style: &str, band: Band) -> (String, String) {
        let (mut lines, mut arrows) = (String::new(), String::new());
        let heights = |route: &Route| {
            route
                .points
                .iter()
                .fold((f64::MAX, f64::MIN), |(top, bottom), &[_, y]| (top.min(y), bottom.max(y)))
        };
        for route in band.shapes(&self.layout.routes, heights).filter(|route| edge_style(route) == style) {
            let [.., [before_x, before_y], [x, y]] = route.points[..] else { continue };
            let corners: Vec<_> = route.points.iter().map(|[x, y]| format!("{x} {y}")).collect();
            let length = (x - before_x).hypot(y - before_y);
            let (dx, dy) = (4.0 * (x - before_x) / length, 4.0 * (y - before_y) / length);
            let _ = write!(lines, "M{}", corners.join("L"));
            let _ =
                write!(arrows, "M{} {}L{x} {y}L{} {}", x - dx - dy, y - dy + dx, x - dx + dy, y - dy - dx);
        }
        (lines, arrows)
    }
}

/// The text of a line, cut to `room`: before its opcode, the opcode, and after it.
pub fn around_opcode(instruction: Instruction<'_>, room: usize) -> [String; 3] {
    let (text, opcode) = (instruction.node().preview(room), instruction.opcode());
    let guard = instruction.guard().map_or(0, |guard| guard.node().preview(room).len());
    match text.get(guard..).and_then(|rest| Some(guard + rest.find(opcode)?)) {
        Some(start) => [&text[..start], opcode, &text[start + opcode.len()..]].map(str::to_owned),
        None => [text, String::new(), String::new()],
    }
}

pub const EDGE_STYLES: [&str; 3] = ["fall-through", "taken", "back"];

fn edge_style(Route { edge, .. }: &Route) -> &'static str {
    EDGE_STYLES[if edge.is_back || edge.is_irreducible {
        2
    } else {
        usize::from(edge.kind != EdgeKind::FallThrough)
    }]
}

fn outline(Rectangle { x, y, width, height, .. }: Rectangle) -> String {
    format!("M{x} {y}h{width}v{height}h-{width}z")
}
