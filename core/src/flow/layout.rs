//! Where to draw a control-flow graph.
//!
//! Blocks stand in one column, in text order. An edge to the next block goes straight down. Every other
//! edge runs in a lane beside the column, forwards on the right and backwards on the left, so none can
//! cross a block. Edges to one block share a lane, and shorter edges get the nearer lanes.

use alloc::{collections::BTreeMap, vec::Vec};
use core::ops::Deref;

use super::{Edge, Flow};
use crate::{
    Task,
    paced::{Paced, filled, sort},
    task::Pace,
};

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

/// A border around consecutive blocks of a loop. A loop that is split in the text has several.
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
    pub points: Points,
}

/// The points of a [`Route`]. It dereferences to a slice, and needs no allocation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Points {
    /// Down to the next block.
    Straight([[f64; 2]; 2]),
    /// Through a lane.
    Beside([[f64; 2]; 4]),
}

impl Deref for Points {
    type Target = [[f64; 2]];

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Straight(points) => points,
            Self::Beside(points) => points,
        }
    }
}

/// Where to draw the blocks, loops and edges of a [`Flow`].
///
/// Blocks stand in one column, in text order, with their left sides at `x` = 0. No edge crosses a block.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct GraphLayout {
    /// One for each block.
    pub blocks: Vec<Rectangle>,
    /// Outer ones before those inside them.
    pub frames: Vec<Frame>,
    /// One for each edge between two places, or from an unfolded block to itself.
    pub routes: Vec<Route>,
    /// Everything is inside this.
    pub bounds: Rectangle,
}

impl Flow {
    /// Lays out the graph, with every block `width` wide and as tall as `height` says for its index.
    pub fn layout(&self, width: f64, height: impl Fn(usize) -> f64) -> GraphLayout {
        self.laying_out(width, height).finish()
    }

    /// [`layout`](Self::layout) in slices.
    pub fn laying_out<'a>(&'a self, width: f64, height: impl Fn(usize) -> f64 + 'a) -> Task<'a, GraphLayout> {
        self.laying_out_folded(width, height, |_| false)
    }

    /// The same, where each block that `is_joined` shares the place of the one before it. Edges within a place have no route.
    pub fn laying_out_folded<'a>(
        &'a self,
        width: f64,
        height: impl Fn(usize) -> f64 + 'a,
        is_joined: impl Fn(usize) -> bool + 'a,
    ) -> Task<'a, GraphLayout> {
        Task::new(async move |pace| {
            let mut row = 0;
            let next = |block| {
                row += usize::from(block > 0 && !is_joined(block));
                row
            };
            let rows = (0..self.blocks().len()).map(next).collect_paced(&pace).await;
            self.layout_paced(width, &height, &rows, &pace).await
        })
    }

    /// `rows` has each block's place in the column.
    async fn layout_paced(
        &self,
        width: f64,
        height: &dyn Fn(usize) -> f64,
        rows: &[usize],
        pace: &Pace,
    ) -> GraphLayout {
        let (mut layout, mut deepest) = (GraphLayout::default(), 0);
        self.loops()
            .iter()
            .for_each_paced(pace, |found| deepest = found.depth.clamp(deepest, DEEPEST_FRAME))
            .await;
        let bottom = self.stack(&mut layout, width, deepest, height, rows, &pace.stage(0.0..0.2)).await;
        let margin = deepest as f64 * FRAME_PADDING;
        let forward = self.lanes(true, rows, &pace.stage(0.2..0.5)).await;
        let backward = self.lanes(false, rows, &pace.stage(0.5..0.8)).await;
        let pace = pace.stage(0.8..1.0);
        layout.routes.reserve(self.edges().len());
        for &edge in self
            .edges()
            .iter()
            .filter(|it| it.from == it.to && is_alone(rows, it.to) || rows[it.from] != rows[it.to])
        {
            let (from, to) = (layout.blocks[edge.from], layout.blocks[edge.to]);
            let beside = |side: f64, lane: f64| {
                Points::Beside([
                    [side, from.bottom() - PORT],
                    [lane, from.bottom() - PORT],
                    [lane, to.y + PORT],
                    [side, to.y + PORT],
                ])
            };
            let points = match rows[edge.to].checked_sub(rows[edge.from]) {
                // A branch to the next block stands apart from the fall-through to it.
                Some(1) => {
                    let x = width / 2.0
                        + if edge.kind == super::EdgeKind::FallThrough { 0.0 } else { 2.0 * LANE };
                    Points::Straight([[x, from.bottom()], [x, to.y]])
                }
                Some(2..) => beside(width, width + margin + LANE * (forward.to_block[edge.to] + 1) as f64),
                _ => beside(0.0, -margin - LANE * (backward.to_block[edge.to] + 1) as f64),
            };
            layout.routes.push(Route { edge, points });
            pace.report(layout.routes.len(), self.edges().len());
            pace.spend(1).await;
        }
        let room = |lanes: &EdgeLanes| margin + LANE * (lanes.count + 1) as f64;
        layout.bounds = Rectangle {
            x: -room(&backward),
            y: 0.0,
            width: room(&backward) + width + room(&forward),
            height: bottom,
        };
        layout
    }

    /// Places the blocks and the frames around them, and returns the height of it all.
    async fn stack(
        &self,
        layout: &mut GraphLayout,
        width: f64,
        deepest: usize,
        height: &dyn Fn(usize) -> f64,
        rows: &[usize],
        pace: &Pace,
    ) -> f64 {
        let framed = self.framed_loops(pace).await;
        layout.blocks.reserve(self.blocks().len());
        let (mut y, mut open): (f64, Vec<usize>) = (0.0, Vec::new());
        for block in 0..=self.blocks().len() {
            if block > 0 && rows.get(block) == rows.get(block - 1) {
                layout.blocks.push(layout.blocks[block - 1]);
                pace.spend(1).await;
                continue;
            }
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
            pace.report(block, self.blocks().len());
            pace.spend(1).await;
        }
        y + FRAME_PADDING
    }

    /// For each loop, itself or else the deepest one around it that gets a frame.
    async fn framed_loops(&self, pace: &Pace) -> Vec<usize> {
        let mut framed = (0..self.loops().len()).collect_paced(pace).await;
        let mut outer_first = self.loops().iter().map(|found| found.depth).zip(0..).collect_paced(pace).await;
        sort(&mut outer_first, pace).await;
        for (depth, index) in outer_first {
            if let Some(parent) = self.loops()[index].parent.filter(|_| depth > DEEPEST_FRAME) {
                framed[index] = framed[parent];
            }
            pace.spend(1).await;
        }
        framed
    }

    async fn lanes(&self, is_forward: bool, rows: &[usize], pace: &Pace) -> EdgeLanes {
        let mut shortest_first = Vec::new();
        for to in 0..self.blocks().len() {
            // Positions count ports: a block's entry is at twice its index, and its exit just after.
            let span = match self.graph.predecessors[to] {
                [first, ..] if is_forward && rows[first] + 1 < rows[to] => {
                    Some((2 * rows[first] + 1, 2 * rows[to]))
                }
                [.., last] if !is_forward && last >= to && (rows[last] > rows[to] || is_alone(rows, to)) => {
                    Some((2 * rows[to], 2 * rows[last] + 1))
                }
                _ => None,
            };
            shortest_first.extend(span.map(|(start, end)| (end - start, to, start)));
            pace.spend(1).await;
        }
        sort(&mut shortest_first, pace).await;
        let mut lanes = EdgeLanes { to_block: filled(0, self.blocks().len(), pace).await, count: 0 };
        let mut nearest: Vec<BTreeMap<usize, usize>> = Vec::new();
        for (done, &(length, to, start)) in shortest_first.iter().enumerate() {
            let end = start + length;
            let is_free = |lane: &BTreeMap<usize, usize>| {
                lane.range(..=end).next_back().is_none_or(|(_, &last)| last < start)
            };
            let lane = nearest.iter().position(is_free).unwrap_or(lanes.count);
            (lanes.to_block[to], lanes.count) = (lane, lanes.count.max(lane + 1));
            nearest.resize_with(lanes.count.min(MOST_LANES_TRIED), BTreeMap::new);
            if let Some(taken) = nearest.get_mut(lane) {
                taken.insert(start, end);
            }
            pace.report(done, shortest_first.len());
            pace.spend(1 + lane.min(MOST_LANES_TRIED) / 8).await;
        }
        // Freeing these takes several slices too.
        nearest.into_iter().flatten().for_each_paced(pace, drop).await;
        lanes
    }
}

fn is_alone(rows: &[usize], block: usize) -> bool {
    [block.wrapping_sub(1), block + 1].iter().all(|&other| rows.get(other) != Some(&rows[block]))
}

/// The lanes on one side of the column.
struct EdgeLanes {
    /// The lane of the edges to each block.
    to_block: Vec<usize>,
    count: usize,
}
