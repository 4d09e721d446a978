//! The fixpoint solver: a worklist over the SSA graph, for any lattice.

use alloc::{collections::VecDeque, vec, vec::Vec};

use super::{Ssa, Vertex};
use crate::{Task, task::Pace};

/// Facts are stored in pages of this many, each made on first use, so that a small question costs little.
const PAGE: usize = 256;

/// What a [`Solver`] knows about one vertex. A fact only rises, and must stop rising after a few steps.
pub trait Lattice: Clone {
    /// The fact of a vertex that nothing has reached.
    fn bottom() -> Self;

    /// Makes this the least fact that covers both, and tells whether it changed.
    fn join(&mut self, other: &Self) -> bool;
}

/// Whether a vertex has been reached.
impl Lattice for bool {
    fn bottom() -> Self {
        false
    }

    fn join(&mut self, other: &Self) -> bool {
        *other && !core::mem::replace(self, true)
    }
}

/// The way that facts travel along the edges of the SSA graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From a vertex to its [users](Ssa::users).
    Forward,
    /// From a vertex to its [inputs](Ssa::inputs).
    Backward,
}

/// Gives the fact that travels along one edge, from the first vertex to the second. It may ask for any facts so far.
pub type Transfer<'t, 'a, L> = &'t dyn Fn(&Solver<'a, L>, Vertex, Vertex) -> L;

/// A sparse data-flow solver: it visits only the vertices whose facts change.
///
/// [Raise](Self::raise) the facts that are known at the start, then [solve](Self::solve). You may raise more and solve
/// again, which costs only what changes.
///
/// ```
/// use ptxplore_core::{Document, flow::{Direction, Flow, Solver, Vertex}, isa::Resolver};
///
/// let text = ".entry k() { mov.u32 %r1, %tid.x; mov.u32 %r2, 4; mul.lo.u32 %r3, %r1, %r2; }";
/// let document = Document::parse(text);
/// let function = document.modules().next().unwrap().functions().next().unwrap();
/// let flow = Flow::of(function.node(), &mut Resolver::default()).unwrap();
///
/// // Which instructions depend on the first?
/// let mut solver = Solver::new(flow.ssa().unwrap(), Direction::Forward);
/// solver.raise(Vertex::Instruction(0), &true);
/// solver.solve(&|solver, from, _| *solver.fact(from));
/// assert_eq!([0, 1, 2].map(|index| *solver.fact(Vertex::Instruction(index))), [true, false, true]);
/// ```
#[derive(Debug)]
pub struct Solver<'a, L> {
    ssa: Ssa<'a>,
    direction: Direction,
    bottom: L,
    pages: Vec<Vec<(L, VertexState)>>,
    worklist: VecDeque<u32>,
    reached: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum VertexState {
    Unreached,
    Queued,
    Visited,
}

impl<'a, L: Lattice> Solver<'a, L> {
    /// Every fact starts at the bottom.
    pub fn new(ssa: Ssa<'a>, direction: Direction) -> Self {
        let pages = vec![Vec::new(); ssa.vertex_count().div_ceil(PAGE)];
        Self { ssa, direction, bottom: L::bottom(), pages, worklist: VecDeque::new(), reached: Vec::new() }
    }

    /// The fact of a vertex so far.
    pub fn fact(&self, vertex: Vertex) -> &L {
        let number = self.ssa.number(vertex);
        self.pages[number / PAGE].get(number % PAGE).map_or(&self.bottom, |(fact, _)| fact)
    }

    /// The vertices whose facts are above the bottom, in the order in which they left it.
    pub fn reached(&self) -> impl ExactSizeIterator<Item = Vertex> {
        self.reached.iter().map(|&number| self.ssa.vertex(number))
    }

    /// One of [`reached`](Self::reached).
    pub(super) fn nth_reached(&self, index: usize) -> Option<Vertex> {
        self.reached.get(index).map(|&number| self.ssa.vertex(number))
    }

    /// Joins a fact to that of a vertex. If that changes it, the next solving passes it on.
    pub fn raise(&mut self, vertex: Vertex, fact: &L) {
        let number = self.ssa.number(vertex);
        let page = &mut self.pages[number / PAGE];
        if page.is_empty() {
            page.resize(PAGE, (self.bottom.clone(), VertexState::Unreached));
        }
        let (own, state) = &mut page[number % PAGE];
        if own.join(fact) {
            match core::mem::replace(state, VertexState::Queued) {
                VertexState::Unreached => self.reached.push(number as u32),
                VertexState::Queued => return,
                VertexState::Visited => {}
            }
            self.worklist.push_back(number as u32);
        }
    }

    /// Passes facts along edges until none changes.
    ///
    /// Whenever the fact of a vertex has risen, `transfer` is called for each edge from it, and the result is joined to
    /// the fact at the other end.
    pub fn solve(&mut self, transfer: Transfer<'_, 'a, L>) {
        self.solving(transfer).finish();
    }

    /// [`solve`](Self::solve) in slices. If the task is dropped, the facts are incomplete until the next solving.
    pub fn solving<'t>(&'t mut self, transfer: Transfer<'t, 'a, L>) -> Task<'t, ()> {
        Task::new(async move |pace| self.solve_paced(transfer, &pace).await)
    }

    /// Its progress is the share of the vertices that have been reached.
    pub(super) async fn solve_paced(&mut self, transfer: Transfer<'_, 'a, L>, pace: &Pace) {
        let ssa = self.ssa;
        while let Some(&number) = self.worklist.front() {
            self.pages[number as usize / PAGE][number as usize % PAGE].1 = VertexState::Visited;
            for &next in ssa.neighbours(number, self.direction == Direction::Forward) {
                let fact = transfer(self, ssa.vertex(number), ssa.vertex(next));
                self.raise(ssa.vertex(next), &fact);
                pace.spend(1).await;
            }
            // Only now, so that a cancelled task leaves the vertex to the next.
            self.worklist.pop_front();
            pace.report(self.reached.len(), ssa.vertex_count());
            pace.spend(1).await;
        }
    }
}
