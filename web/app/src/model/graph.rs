//! A function's control-flow graph as shapes and text.

use std::{collections::HashMap, fmt::Write, ops::Range, sync::Arc};

use ptxplore_core::{
    Document,
    anatomy::Anatomy,
    flow::{EdgeKind, Flow, GraphLayout, Rectangle, Route},
    summary::Summary,
    syntax::{Field, NodeId, ast::Instruction},
};
use ptxplore_web::words::grouped_count;

use super::folds::Fold;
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
    pub anatomy: Option<Arc<Anatomy>>,
    pub layout: GraphLayout,
    /// What each conditional branch does to a warp.
    pub verdicts: HashMap<NodeId, &'static str>,
    folds: Vec<Fold>,
}

impl Drawing {
    pub async fn of(
        flow: Arc<Flow>,
        summary: Option<&Summary>,
        anatomy: Option<Arc<Anatomy>>,
        folds: Vec<Fold>,
        slices: &Slices,
    ) -> Self {
        let verdicts = summary
            .into_iter()
            .flat_map(|summary| &summary.branches)
            .map(|branch| (branch.instruction, if branch.is_uniform { "uniform" } else { "may diverge" }))
            .collect();
        let mut drawing = Self { flow, anatomy, layout: GraphLayout::default(), verdicts, folds };
        let height = |block: usize| {
            let lines = if drawing.fold_of(block).is_some() {
                0
            } else {
                drawing.flow.blocks()[block].instructions.len().min(MOST_LINES)
            };
            HEADING + LINE * (lines + usize::from(!drawing.title(block).is_empty())) as f64 + 6.0
        };
        drawing.layout =
            slices.run(drawing.flow.laying_out_folded(WIDTH, height, |block| drawing.is_joined(block))).await;
        drawing
    }

    pub fn fold_of(&self, block: usize) -> Option<Fold> {
        Fold::around(block, &self.folds, &self.flow, self.anatomy.as_deref())
    }

    /// Whether the block is in the box of the one before it.
    pub fn is_joined(&self, block: usize) -> bool {
        block > 0 && self.fold_of(block).is_some_and(|fold| self.fold_of(block - 1) == Some(fold))
    }

    /// The instructions of the box that starts with a block.
    pub fn contents(&self, block: usize) -> Range<usize> {
        let blocks = self.flow.blocks();
        let last = (block + 1..blocks.len()).take_while(|&next| self.is_joined(next)).last().unwrap_or(block);
        blocks[block].instructions.start..blocks[last].instructions.end
    }

    /// What that box does, if it is anything of note.
    pub fn title(&self, block: usize) -> String {
        self.anatomy.as_ref().map(|anatomy| anatomy.title([self.contents(block)])).unwrap_or_default()
    }

    /// What a click on a block's heading folds or unfolds.
    pub fn handle_of(&self, block: usize) -> Option<Fold> {
        let headed =
            self.flow.blocks()[block].innermost_loop.filter(|&it| self.flow.loops()[it].header == block);
        self.fold_of(block).or(headed.map(Fold::Loop))
    }

    pub fn lines(&self, block: usize) -> Vec<Line> {
        let ids = &self.flow.instructions()[self.flow.blocks()[block].instructions.clone()];
        let shown = |ids: &[NodeId]| ids.iter().copied().map(Line::Instruction).collect::<Vec<_>>();
        if self.fold_of(block).is_some() {
            return Vec::new();
        } else if ids.len() <= MOST_LINES {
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
        let main = self.anatomy.as_ref().and_then(|it| Some(it.loops.first()?.index));
        let name_of = |of_loop| if main == Some(of_loop) { "main loop" } else { "loop" };
        let size = || grouped_count(self.contents(index).len(), "instruction");
        match (self.fold_of(index), &self.anatomy) {
            (Some(Fold::Role(role)), Some(anatomy)) => {
                return (format!("▸ {}", anatomy.roles[role].warps), size());
            }
            (Some(Fold::Loop(of_loop)), _) => return (format!("▸ {}", name_of(of_loop)), size()),
            _ => {}
        }
        let note = match headed {
            Some(found) => {
                format!(
                    "▾ {} of {}, depth {}",
                    block.innermost_loop.map_or("", name_of),
                    grouped_count(found.instructions, "instruction"),
                    found.depth
                )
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
