//! Works out the values of a function.
//!
//! One pass over the blocks gives every value an expression in which the phis of loops are unknowns. Then each loop's
//! phis get a closed form where they have one, and what was built from them is built again.

mod bit_fields;
mod instruction;
mod merge;
mod operand;
mod order;
mod packed;
mod place;
mod recurrence;
mod trips;
mod variable;

use alloc::{string::String, sync::Arc, vec::Vec};

use hashbrown::{HashMap, HashSet};

use self::{order::BlockOrder, packed::Uncut};
use super::{
    Arena, BlockShape, Bounds, Dependence, ExprId, Input, Place, Values, Variable,
    arena::{Birth, Substitution},
    parts::NamedParts,
};
use crate::{
    Document,
    flow::{Flow, Ssa, ValueId},
    isa::Resolver,
    model::{Meaning, Names, SymbolTable},
    paced::{Paced, filled, sort},
    syntax::{
        Node,
        ast::{Function, Instruction},
    },
    task::Pace,
};

/// The effort of one instruction.
const INSTRUCTION_EFFORT: usize = 4;

struct Builder<'a> {
    document: &'a Document,
    function: Option<Function<'a>>,
    names: Names<'a>,
    flow: &'a Flow,
    ssa: Ssa<'a>,
    order: BlockOrder,
    block_shape: BlockShape,
    elections: HashSet<ValueId>,
    broadcasts: HashSet<ValueId>,
    thread_axes: usize,
    address_bits: u32,
    arena: Arena,
    /// By SSA value.
    exprs: Vec<Option<ExprId>>,
    /// By name: whether an instruction that is not understood may write it.
    is_clobbered: Vec<bool>,
    /// By instruction.
    conditions: Vec<Option<ExprId>>,
    places: Vec<Place>,
    uncut: Vec<Uncut>,
    variables: Vec<Variable>,
    /// By where the name is declared, or by the name if it is not.
    variable_indices: HashMap<(u32, &'a str), u32>,
    labels: HashSet<String>,
    /// The position of each parameter, by where its name is declared.
    parameters: HashMap<u32, usize>,
    /// What `cvta` has been given, and so is a pointer.
    pointers: HashSet<ExprId>,
}

pub(super) async fn values(
    item: Node<'_>,
    flow: &Arc<Flow>,
    resolver: &mut Resolver,
    pace: &Pace,
) -> Option<Values> {
    let ssa = flow.ssa_paced(&pace.stage(0.0..0.3)).await?;
    // Whatever is asked next about the values needs the names too.
    SymbolTable::keep(item, pace).await;
    let (function, count) = (Function::cast(item), flow.instructions().len());
    let mut builder = Builder {
        document: item.document(),
        function,
        names: Names::read(item, pace).await,
        flow,
        ssa,
        order: BlockOrder::of(flow, pace).await,
        block_shape: BlockShape::of(function),
        elections: HashSet::new(),
        broadcasts: HashSet::new(),
        thread_axes: 1,
        address_bits: if item.module().address_size() == Some(32) { 32 } else { 64 },
        arena: Arena::with_capacity(ssa.values().len()),
        exprs: filled(None, ssa.values().len(), pace).await,
        is_clobbered: filled(false, flow.name_count() + 1, pace).await,
        conditions: filled(None, count, pace).await,
        places: Vec::new(),
        uncut: Vec::new(),
        variables: Vec::new(),
        variable_indices: HashMap::new(),
        labels: HashSet::new(),
        parameters: HashMap::new(),
        pointers: HashSet::new(),
    };
    builder.note_parameters();
    flow.unresolved().iter().for_each_paced(pace, |&index| builder.note_clobbered(index)).await;
    let mut done = 0;
    for rank in 0..flow.blocks().len() {
        let block = builder.order.blocks[rank];
        for phi in ssa.phis(block) {
            pace.spend(builder.merge(phi, block)).await;
        }
        for index in flow.blocks()[block].instructions.clone() {
            builder.instruction(index, resolver);
            pace.spend(INSTRUCTION_EFFORT).await;
        }
        done += flow.blocks()[block].instructions.len();
        pace.stage(0.3..0.8).report(done, count);
    }
    Some(builder.finish(flow.clone(), pace).await)
}

impl<'a> Builder<'a> {
    fn node(&self, index: usize) -> Option<Instruction<'a>> {
        Instruction::cast(self.document.node(self.flow.instructions()[index])?)
    }

    /// An instruction writes its first operand, if it writes any.
    fn note_clobbered(&mut self, index: usize) {
        let first = self.node(index).and_then(|instruction| instruction.operands().next());
        for node in first.into_iter().flat_map(|operand| operand.node().descendants().chain([operand.node()]))
        {
            if let Some(name) = self.flow.name_at(node.id()) {
                self.is_clobbered[name] = true;
            }
        }
    }

    /// The width of the register that holds a value, if that is declared.
    fn declared_bits(&self, value: ValueId) -> Option<u32> {
        match self.names.meaning(self.document.node(self.ssa.mention(value)?.node)?)? {
            Meaning::Register(storage) => Some(storage.value_type.bits().clamp(1, 64)),
            _ => None,
        }
    }

    /// The expression of a value. One that has none yet is an unknown, of `bits` if its register is not declared.
    fn value(&mut self, value: ValueId, bits: u32) -> ExprId {
        self.exprs[value.index()].unwrap_or_else(|| {
            let unknown = self.unknown(value, self.declared_bits(value).unwrap_or(bits));
            *self.exprs[value.index()].insert(unknown)
        })
    }

    fn unknown(&mut self, value: ValueId, bits: u32) -> ExprId {
        let birth = self.ssa.block_of(value).map_or(0, |block| self.birth_in(block));
        self.arena.input(Input::Unknown(value), bits, Bounds::any(bits), birth)
    }

    fn birth_in(&self, block: usize) -> Birth {
        self.order.ranks[block] + 1
    }

    /// Gives a value its expression, unless that is too large or may not last.
    fn define(&mut self, value: ValueId, expr: ExprId) {
        if self.arena.is_within_limit(expr) && !self.is_clobbered[self.ssa.name_of(value)] {
            self.exprs[value.index()].get_or_insert(expr);
        }
    }

    async fn finish(mut self, flow: Arc<Flow>, pace: &Pace) -> Values {
        let mut closed = Substitution::new(Dependence::CARRIED);
        let mut loops = filled(super::CountedLoop::default(), flow.loops().len(), pace).await;
        for rank in 0..flow.blocks().len() {
            if let Some(index) = flow.loop_headed_by(self.order.blocks[rank]) {
                self.solve_loop(index, &mut closed, pace).await;
            }
            pace.spend(1).await;
        }
        // An expression that would grow too large stays in terms of the phis, which is as true.
        let mut close = |builder: &mut Self, expr| closed.apply(&mut builder.arena, expr).unwrap_or(expr);
        let (mut exprs, mut conditions) = (Vec::with_capacity(self.exprs.len()), Vec::new());
        for value in self.ssa.values() {
            let expr = self.value(value, 64);
            exprs.push(close(&mut self, expr));
            pace.spend(1).await;
        }
        for index in 0..self.conditions.len() {
            self.conditions[index] = self.conditions[index].map(|condition| close(&mut self, condition));
            conditions.extend(self.conditions[index].map(|condition| (index, condition)));
            pace.spend(1).await;
        }
        let mut by_text = self.places.iter().enumerate().map(|(index, place)| (place.node, index)).collect();
        sort(&mut by_text, pace).await;
        let mut places = Vec::with_capacity(by_text.len());
        for (_, index) in by_text {
            let mut place = self.places[index];
            place.address = close(&mut self, place.address);
            self.split(&mut place);
            places.push(place);
            pace.spend(INSTRUCTION_EFFORT).await;
        }
        self.count_mixed_memory_in_bytes(&mut places);
        let packed = self.cut_packed(&mut closed, pace).await;
        self.count_trips(&mut loops, pace).await;
        let Self { arena, variables, block_shape, elections, broadcasts, thread_axes, .. } = self;
        let is_of_device_function = self.function.is_some_and(|function| !function.is_entry());
        let parts = NamedParts::default();
        let mut values = Values {
            flow,
            arena,
            exprs,
            places,
            packed,
            conditions,
            loops,
            variables,
            block_shape,
            elections,
            broadcasts,
            thread_axes,
            is_of_device_function,
            parts,
        };
        NamedParts::choose(&mut values, pace).await;
        values
    }
}
