//! Where to draw a control-flow graph.
//!
//! Blocks stand in one column, in text order. An edge to the next block goes straight down. Every other
//! edge runs in a lane beside the column, forwards on the right and backwards on the left, so none can
//! cross a block. Edges to one block share a lane, and shorter edges get the nearer lanes.

use alloc::{collections::BTreeMap, vec, vec::Vec};

use super::{Edge, Flow};

const GAP: f64 = 26.0;
const FRAME_PADDING: f64 = 8.0;
const LANE: f64 = 12.0;

/// How far from a block's top or bottom an edge meets its side.
const PORT: f64 = 9.0;

/// Loops nested more deeply share a frame's width, so that the drawing stays narrow and quick.
const DEEPEST_FRAME: usize = 12;

/// An edge that finds no room in so many of the nearest lanes gets a new one, which keeps the time linear.
const MOST_LANES_TRIED: usize = 256;

/// A rectangle, with `y` growing downwards.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Rectangle {
    /// The left side.
    pub x: f64,
    /// The top.
    pub y: f64,
    /// The width.
    pub width: f64,
    /// The height.
    pub height: f64,
}

impl Rectangle {
    /// The `y` of its lower side.
    pub fn bottom(self) -> f64 {
        self.y + self.height
    }
}

/// A border round consecutive blocks of a loop. A loop that is split in the text has several.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// The index of the loop.
    pub of_loop: usize,
    /// Where it is.
    pub place: Rectangle,
}

/// The corners of an edge, from its start to its arrow.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Route {
    /// The edge.
    pub edge: Edge,
    /// Each as `[x, y]`.
    pub points: Vec<[f64; 2]>,
}

/// A drawing of a [`Flow`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Layout {
    /// One for each block.
    pub blocks: Vec<Rectangle>,
    /// Outer ones before those inside them.
    pub frames: Vec<Frame>,
    /// One for each edge.
    pub routes: Vec<Route>,
    /// Everything is inside this.
    pub bounds: Rectangle,
}

impl Flow {
    /// Lays out the graph, with every block `width` wide and as tall as `height` says for its index.
    #[doc(hidden)]
    pub fn layout(&self, width: f64, height: impl Fn(usize) -> f64) -> Layout {
        let deepest = self.loops().iter().map(|found| found.depth).max().unwrap_or(0).min(DEEPEST_FRAME);
        let mut layout = Layout::default();
        let bottom = self.stack(&mut layout, width, deepest, &height);
        let margin = deepest as f64 * FRAME_PADDING;
        let [forward, backward] = [true, false].map(|is_forward| lanes(self.edges(), is_forward));
        for &edge in self.edges() {
            let (from, to) = (layout.blocks[edge.from], layout.blocks[edge.to]);
            let beside = |side: f64, lane: f64| {
                vec![
                    [side, from.bottom() - PORT],
                    [lane, from.bottom() - PORT],
                    [lane, to.y + PORT],
                    [side, to.y + PORT],
                ]
            };
            let points = match edge.to.checked_sub(edge.from) {
                // A branch to the next block stands apart from the fall-through to it.
                Some(1) => {
                    let x = width / 2.0
                        + if edge.kind == super::EdgeKind::FallThrough { 0.0 } else { 2.0 * LANE };
                    vec![[x, from.bottom()], [x, to.y]]
                }
                Some(2..) => beside(width, width + margin + LANE * (forward[&edge.to] + 1) as f64),
                _ => beside(0.0, -margin - LANE * (backward[&edge.to] + 1) as f64),
            };
            layout.routes.push(Route { edge, points });
        }
        let room = |lanes: &BTreeMap<usize, usize>| {
            margin + LANE * lanes.values().max().map_or(1, |last| last + 2) as f64
        };
        layout.bounds = Rectangle {
            x: -room(&backward),
            y: 0.0,
            width: room(&backward) + width + room(&forward),
            height: bottom,
        };
        layout
    }

    /// Places the blocks and the frames round them, and returns the height of it all.
    fn stack(&self, layout: &mut Layout, width: f64, deepest: usize, height: &impl Fn(usize) -> f64) -> f64 {
        let framed = self.framed_loops();
        let (mut y, mut open): (f64, Vec<usize>) = (0.0, Vec::new());
        for block in 0..=self.blocks().len() {
            let innermost =
                self.blocks().get(block).and_then(|block| block.innermost_loop).map(|index| framed[index]);
            let mut around: Vec<_> =
                core::iter::successors(innermost, |&index| self.loops()[index].parent).collect();
            around.reverse();
            let kept = open
                .iter()
                .zip(&around)
                .take_while(|&(&frame, &index)| layout.frames[frame].of_loop == index)
                .count();
            for frame in open.drain(kept..).rev() {
                y += FRAME_PADDING;
                layout.frames[frame].place.height = y - layout.frames[frame].place.y;
            }
            if block == self.blocks().len() {
                break;
            }
            y += if block == 0 { FRAME_PADDING } else { GAP };
            for &of_loop in &around[kept..] {
                let padding = (deepest - open.len()) as f64 * FRAME_PADDING;
                open.push(layout.frames.len());
                layout.frames.push(Frame {
                    of_loop,
                    place: Rectangle { x: -padding, y, width: width + 2.0 * padding, height: 0.0 },
                });
                y += FRAME_PADDING;
            }
            layout.blocks.push(Rectangle { x: 0.0, y, width, height: height(block).max(3.0 * PORT) });
            y = layout.blocks[block].bottom();
        }
        y + FRAME_PADDING
    }

    /// For each loop, itself or else the deepest one around it that gets a frame.
    fn framed_loops(&self) -> Vec<usize> {
        let mut framed: Vec<_> = (0..self.loops().len()).collect();
        let mut outer_first = framed.clone();
        outer_first.sort_by_key(|&index| self.loops()[index].depth);
        for index in outer_first {
            if let Some(parent) =
                self.loops()[index].parent.filter(|_| self.loops()[index].depth > DEEPEST_FRAME)
            {
                framed[index] = framed[parent];
            }
        }
        framed
    }
}

/// The lane of the edges to each block, on one side of the column.
fn lanes(edges: &[Edge], is_forward: bool) -> BTreeMap<usize, usize> {
    // Positions count ports: a block's entry is at twice its index, and its exit just after.
    let mut spans: BTreeMap<usize, (usize, usize)> = BTreeMap::new();
    for edge in
        edges.iter().filter(|edge| if is_forward { edge.to > edge.from + 1 } else { edge.to <= edge.from })
    {
        let (exit, span) = (2 * edge.from + 1, spans.entry(edge.to).or_insert((2 * edge.to, 2 * edge.to)));
        *span = (span.0.min(exit), span.1.max(exit));
    }
    let mut shortest_first: Vec<_> = spans.into_iter().collect();
    shortest_first.sort_by_key(|&(_, (start, end))| end - start);
    let mut taken: Vec<BTreeMap<usize, usize>> = Vec::new();
    let assign = |(target, (start, end)): (usize, (usize, usize))| {
        let is_free = |lane: &BTreeMap<usize, usize>| {
            lane.range(..=end).next_back().is_none_or(|(_, &last)| last < start)
        };
        let lane = taken.iter().take(MOST_LANES_TRIED).position(is_free).unwrap_or_else(|| {
            taken.push(BTreeMap::new());
            taken.len() - 1
        });
        taken[lane].insert(start, end);
        (target, lane)
    };
    shortest_first.into_iter().map(assign).collect()
}
