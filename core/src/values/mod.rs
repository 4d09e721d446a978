//! What each register holds, as an expression over thread and block indices, parameters, variables and loop counters.
//!
//! ```
//! use ptxplore_core::{Analysis, Document, values::Printer};
//!
//! let analysis = Analysis::new(Document::parse(
//!     ".entry k(.param .u64 x) {
//!         ld.param.u64 %rd1, [x];
//!         mov.u32 %r1, %tid.x;
//!         shr.u32 %r2, %r1, 5;
//!         mad.wide.u32 %rd2, %r2, 4, %rd1;
//!         ld.global.f32 %f1, [%rd2];
//!     }",
//! ));
//! let kernel = analysis.module(0).unwrap().functions().next().unwrap();
//! let values = analysis.values(kernel.node()).finish().unwrap();
//! let printer = Printer::new(&values, &analysis);
//! assert_eq!(printer.hint(3).unwrap(), "x + 4·(tid.x / 32)");
//! assert_eq!(printer.hint(4).unwrap(), "x[tid.x / 32]");
//! ```
//!
//! An expression is exact, wrap-around included. The definition of each [unknown](Input::Unknown) or
//! [counter](Input::Counter) in it dominates the value, and stands for its latest execution. So an expression holds
//! wherever its value is read, also after a loop.

mod arena;
mod block_shape;
mod bounds;
mod build;
mod descriptors;
mod evaluate;
mod expr;
mod parts;
mod printer;

use alloc::{string::String, sync::Arc, vec::Vec};

use hashbrown::HashSet;

pub(crate) use self::arena::Arena;
pub use self::{
    block_shape::BlockShape,
    bounds::Bounds,
    evaluate::{Evaluator, Lanes},
    expr::{Cycle, Dependence, Expr, ExprId, Input, Operator, Sign, Term},
    printer::{Description, Descriptor, DescriptorField, Equation, FieldState, Printer},
};
use self::{descriptors::Packed, parts::NamedParts};
use crate::lanes::low_bits;
use crate::{
    Task,
    flow::{Flow, Ssa, ValueId},
    isa::{Resolver, typed::StateSpace},
    syntax::{Node, NodeId},
    task::Pace,
};

/// The values of one function. An edit to it, or to the variables of its module, makes them meaningless.
///
/// Instructions, blocks and loops are named by their indices in the [`flow`](Self::flow).
#[derive(Clone, Debug)]
pub struct Values {
    flow: Arc<Flow>,
    arena: Arena,
    /// By SSA value.
    exprs: Vec<ExprId>,
    /// In text order.
    places: Vec<Place>,
    /// The operands that pack several fields, in text order.
    packed: Vec<Packed>,
    /// Each guarded instruction, in text order.
    conditions: Vec<(usize, ExprId)>,
    /// By loop.
    loops: Vec<CountedLoop>,
    variables: Vec<Variable>,
    block_shape: BlockShape,
    /// The predicates that `elect.sync` gives.
    elections: HashSet<ValueId>,
    /// What a `shfl` gives all lanes from one.
    broadcasts: HashSet<ValueId>,
    thread_axes: usize,
    is_of_device_function: bool,
    parts: NamedParts,
}

/// A variable or parameter that the function names.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// As it is declared.
    pub name: String,
    /// What a person would call it: `param0` for `saxpy_param_0`, and `tile` for `_ZZ6kernelE4tile`.
    pub label: String,
    /// Its declarator, unless it is not declared. An edit to another item may end that id.
    pub declaration: Option<NodeId>,
    /// Its state space, unless it is not declared.
    pub space: Option<StateSpace>,
    /// Its address is a multiple of this.
    pub alignment: u64,
    /// Its place among the function's parameters, if it is one.
    pub parameter: Option<usize>,
    /// Its size, if it is declared with one.
    pub bytes: Option<u64>,
    /// Whether it has no stated size, as dynamic shared memory has none.
    pub is_unsized: bool,
}

/// Where an address operand points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The operand.
    pub node: NodeId,
    /// Its instruction.
    pub instruction: usize,
    /// The value of the operand, generic or not.
    pub address: ExprId,
    /// The state space, also of a generic address if its value tells. Tensor memory has none.
    pub space: Option<StateSpace>,
    /// Whether it is in tensor memory.
    pub is_tensor_memory: bool,
    /// The variable or pointer from which it starts, if one stands out.
    pub base: Option<ExprId>,
    /// The bytes from the base, or else from the start of the space. It wraps at its own width.
    pub offset: ExprId,
    /// The offset in elements, if there is a base and the offset is always a multiple of an element's size.
    pub index: Option<ExprId>,
    /// The size of the instruction's type, or 0 if that does not tell what lies there.
    pub element_bytes: u32,
}

/// What is known of how a loop counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CountedLoop {
    /// What a test in every round asks for it to go on.
    pub condition: Option<ExprId>,
    /// How often it goes round.
    pub trips: Option<TripCount>,
}

/// How often a loop goes round, each time that it is entered.
///
/// Unlike a value, it rests on an assumption: that what the loop tests moves towards its bound, and that neither that
/// nor its distance from the bound overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TripCount {
    /// How often the whole body runs.
    pub count: ExprId,
    /// The branch that ends the loop then.
    pub test: usize,
    /// Whether the test comes before the body, and so runs once more than it.
    pub tests_first: bool,
    /// Whether there are other ways out, so that the count is only a limit.
    pub may_leave_early: bool,
}

impl Values {
    /// Works out the values of the function or snippet that has this flow.
    ///
    /// It is `None` if that is too large for [SSA form](Flow::ssa).
    pub fn of(item: Node<'_>, flow: Arc<Flow>, resolver: &mut Resolver) -> Option<Self> {
        Task::new(async |pace| Self::of_paced(item, flow, resolver, &pace).await).finish()
    }

    pub(crate) async fn of_paced(
        item: Node<'_>,
        flow: Arc<Flow>,
        resolver: &mut Resolver,
        pace: &Pace,
    ) -> Option<Self> {
        build::values(item, &flow, resolver, pace).await
    }

    /// The function's control flow.
    pub fn flow(&self) -> &Flow {
        &self.flow
    }

    /// The function in SSA form.
    pub fn ssa(&self) -> Ssa<'_> {
        self.flow.built_ssa().expect("values are built from it")
    }

    /// The expression of an SSA value. It has the register's width.
    pub fn of_value(&self, value: ValueId) -> ExprId {
        self.exprs[value.index()]
    }

    /// What an expression is made of.
    pub fn expr(&self, id: ExprId) -> Expr<'_> {
        self.arena.expr(id)
    }

    /// An expression's width. A predicate has 1.
    pub fn bits(&self, id: ExprId) -> u32 {
        self.arena.bits(id)
    }

    /// What is known of an expression whatever its inputs are.
    pub fn bounds(&self, id: ExprId) -> Bounds {
        self.arena.bounds(id)
    }

    /// The kinds of input that an expression has.
    pub fn dependence(&self, id: ExprId) -> Dependence {
        self.arena.dependence(id)
    }

    /// The address operands whose base is understood, in text order.
    pub fn places(&self) -> &[Place] {
        &self.places
    }

    /// Those of one instruction.
    pub fn places_in(&self, instruction: usize) -> &[Place] {
        let rest = &self.places[self.places.partition_point(|place| place.instruction < instruction)..];
        &rest[..rest.iter().take_while(|place| place.instruction == instruction).count()]
    }

    /// The place of an address operand.
    pub fn place(&self, operand: NodeId) -> Option<&Place> {
        Some(&self.places[self.places.binary_search_by_key(&operand, |place| place.node).ok()?])
    }

    /// What must be true for a guarded instruction to run, or for a guarded branch to be taken.
    pub fn condition(&self, instruction: usize) -> Option<ExprId> {
        Some(self.conditions[self.conditions.binary_search_by_key(&instruction, |it| it.0).ok()?].1)
    }

    /// How a loop counts.
    pub fn counted_loop(&self, index: usize) -> Option<&CountedLoop> {
        self.loops.get(index)
    }

    /// The variables and parameters that expressions refer to.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// What the function's directives say of its block.
    pub fn block_shape(&self) -> BlockShape {
        self.block_shape
    }

    /// Whether a predicate is true in just one lane, which `elect.sync` has chosen.
    pub(crate) fn is_election(&self, value: ValueId) -> bool {
        self.elections.contains(&value)
    }

    /// Whether a `shfl` has given all lanes of a warp the value of one.
    pub(crate) fn is_broadcast(&self, value: ValueId) -> bool {
        self.broadcasts.contains(&value)
    }

    /// Along how many axes, from x, it tells threads apart.
    pub(crate) fn thread_axes(&self) -> usize {
        self.thread_axes
    }

    /// Whether the function is a `.func`, whose parameters may differ between threads.
    pub(crate) fn is_of_device_function(&self) -> bool {
        self.is_of_device_function
    }

    /// The name of a part that is long and shared, such as `t1`, or of a [`Cycle`], such as `stage`.
    pub fn name(&self, id: ExprId) -> Option<&str> {
        self.parts.name(&self.arena, id)
    }
}
