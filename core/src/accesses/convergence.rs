//! Whether the lanes of a warp agree on something that is not known, and whether they took the same path.

use super::{
    Space,
    pattern::{DEEPEST_PART, DEEPEST_UNKNOWN, LARGEST_REGION, MOST_STEPS, PatternFinder},
};
use crate::{
    flow::{Definition, ValueId},
    isa::Variation,
    values::{Dependence, Expr, ExprId, Input, TripCount},
};

impl PatternFinder<'_, '_> {
    /// Whether all lanes that take part have the same value.
    pub fn is_uniform(&mut self, id: ExprId) -> bool {
        if self.known(id).is_some() || self.steps > MOST_STEPS {
            return self.common_value(id).is_some();
        }
        match self.values.expr(id) {
            Expr::Input(Input::Parameter { .. }) => self.is_kernel,
            Expr::Input(Input::Variable(_)) => false,
            Expr::Input(Input::Unknown(value)) => self.is_uniform_value(value),
            Expr::Input(Input::Counter(of_loop)) => self.lanes_leave_together(of_loop as usize),
            Expr::Input(Input::Cycle(cycle)) => self.lanes_leave_together(cycle.of_loop as usize),
            Expr::AtLane(_, lane) => self.is_uniform(lane),
            expr => expr.parts().all(|part| self.is_uniform(part)),
        }
    }

    fn is_uniform_value(&mut self, value: ValueId) -> bool {
        let definition = self.values.ssa().definition(value);
        if definition != Definition::Entry && self.uniformity.is_some_and(|it| it.is_uniform_value(value)) {
            return true;
        }
        // What is broadcast, or loaded by a warp's index, differs within the block but not within the warp.
        let Definition::Result { instruction, previous: None } = definition else { return false };
        let [place] = self.values.places_in(instruction) else { return self.values.is_broadcast(value) };
        let is_common =
            matches!(place.space.map(Space::from), Some(Space::Global | Space::Shared | Space::Const));
        is_common
            && self.values.flow().variation(instruction) == Variation::FollowsOperands
            && self.is_uniform_within(place.address, value)
    }

    /// The same for something that an unknown comes from, which may have unknowns in turn.
    fn is_uniform_within(&mut self, id: ExprId, unknown: ValueId) -> bool {
        self.assumed.push((unknown, None));
        let is_uniform = self.assumed.len() <= DEEPEST_UNKNOWN && self.is_uniform(id);
        self.assumed.pop();
        is_uniform
    }

    /// Whether no branch between a block and its dominator sends the lanes different ways.
    pub fn lanes_arrive_together(&mut self, block: usize) -> bool {
        let flow = self.values.flow();
        let (mut region, mut done) = (alloc::vec![block], 0);
        while let Some(&to) = region.get(done) {
            done += 1;
            let entrances = flow.predecessors(to).iter().filter(|&&from| !flow.dominates(block, from));
            for &from in entrances.filter(|_| Some(to) != flow.blocks()[block].dominator) {
                if !region.contains(&from) {
                    region.push(from);
                }
                if region.len() > LARGEST_REGION
                    || flow.successors(from).len() > 1 && !self.lanes_branch_together(from, to)
                {
                    return false;
                }
            }
        }
        true
    }

    fn lanes_branch_together(&mut self, from: usize, to: usize) -> bool {
        let flow = self.values.flow();
        let Some((branch, _)) = flow.guarded_edge(from, to) else { return false };
        match flow.loops_around(from).next().and_then(|of_loop| self.exact_trips(of_loop)) {
            Some(trips) if trips.test == branch => self.lanes_agree_on(trips.count),
            _ => self.values.condition(branch).is_some_and(|condition| self.lanes_agree_on(condition)),
        }
    }

    fn lanes_leave_together(&mut self, of_loop: usize) -> bool {
        self.exact_trips(of_loop).is_some_and(|trips| self.lanes_agree_on(trips.count))
    }

    fn exact_trips(&self, of_loop: usize) -> Option<TripCount> {
        self.values.counted_loop(of_loop)?.trips.filter(|trips| !trips.may_leave_early)
    }

    /// Whether a condition or a trip count is the same in these lanes. At the edge of the data it may not be.
    fn lanes_agree_on(&mut self, id: ExprId) -> bool {
        self.depth += 1;
        let agree = self.depth <= DEEPEST_PART && self.is_uniform(id);
        self.depth -= 1;
        self.has_parted |= !agree && self.known(id).is_some();
        self.assumes_convergence |= self.values.dependence(id).has(Dependence::THREAD);
        agree
    }
}
