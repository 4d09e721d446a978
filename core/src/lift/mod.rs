//! PTX as CUDA C++.
//!
//! [`Analysis::code`](crate::Analysis::code) gives one function, and
//! [`Analysis::module_code`](crate::Analysis::module_code) a module as a file that nvcc compiles.
//!
//! ```
//! use ptxplore_core::{Analysis, Document};
//!
//! let analysis = Analysis::new(Document::parse(
//!     ".entry fill(.param .u64 out) {
//!         .reg .b32 %r1; .reg .b64 %rd<3>;
//!         ld.param.u64 %rd1, [out];
//!         mov.u32 %r1, %tid.x;
//!         mad.wide.u32 %rd2, %r1, 4, %rd1;
//!         st.global.f32 [%rd2], 1.5;
//!     }",
//! ));
//! let function = analysis.module(0).unwrap().functions().next().unwrap();
//! let code = analysis.code(function.node()).finish().unwrap();
//! let store = function.instructions().last().unwrap().node().id();
//! let line = &code.lines()[code.lines_of(store).next().unwrap()];
//! assert_eq!(line.text(), "out[threadIdx.x] = 1.5f;");
//! assert_eq!(line.instructions().len(), 4);
//! ```

mod branches;
mod coalesce;
mod code;
mod colours;
mod identifiers;
mod inference;
mod initializers;
mod ir;
mod lower;
mod rotation;
mod schedule;
mod signature;
mod structure;
mod ty;
mod unit;
mod variables;
mod write;

pub(crate) use self::unit::Unit;
pub use self::{
    code::{Code, Line},
    colours::{Piece, PieceKind},
};
use crate::{flow::Flow, syntax::Node, task::Pace, values::Values};

impl<'a> Unit<'a> {
    /// Adds a function with a body, or the bare statements of a snippet.
    pub(crate) async fn add(&mut self, item: Node<'a>, flow: &Flow, values: Option<&Values>, pace: &Pace) {
        let ssa = values.map(Values::ssa);
        let mut body = lower::lower(self, item, flow, values, &pace.stage(0.0..0.5)).await;
        branches::simplify(&mut body, false, pace).await;
        schedule::schedule(&mut body, &self.variables, pace).await;
        inference::infer(&mut body, &mut self.variables, pace).await;
        let lifetimes = coalesce::coalesce(&mut body, pace).await;
        branches::simplify(&mut body, true, pace).await;
        rotation::undo(&mut body, &lifetimes, pace).await;
        let statements = structure::structure(&mut body, flow, &lifetimes);
        pace.spend(body.blocks.len()).await;
        write::function(self, item, &body, &statements, (flow, ssa), &pace.stage(0.7..1.0)).await;
    }
}
