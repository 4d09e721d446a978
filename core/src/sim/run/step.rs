//! One instruction of one warp.

use alloc::{boxed::Box, format, vec, vec::Vec};

use super::{
    barrier::Arrival,
    context::Context,
    frame::{CallFrame, RegisterRow},
    locate::Locations,
    queue::Queue,
    taint::Taint,
    warp::{Path, Wait, Warp},
};
use crate::sim::{
    Event, EventKind, Executed, Fault, FaultKind, Site, Space, WarpId,
    address::{shared_address, shared_offset, shared_rank},
    fault::RunResult,
    footprint::Footprints,
    lanes::{LaneValues, each_lane, first_lane, groups, low_bits, true_lanes},
    limits::MAX_RESIDENT_BYTES,
    program::{Action, Op, Pc, Program, RowIndex, TaintRule, ValueSource},
};

/// No arithmetic instruction has more inputs.
pub(super) const MAX_ALU_INPUTS: usize = 5;

/// Working memory for the operands of a step.
#[derive(Debug)]
pub(super) struct OperandBuffers {
    pub inputs: Vec<LaneValues>,
    pub outputs: Vec<LaneValues>,
}

/// What a step needs, and no later one reads.
#[derive(Debug)]
pub(in crate::sim) struct Scratch {
    pub(super) operands: OperandBuffers,
    pub(super) footprints: Footprints,
    pub(super) locations: Locations,
    /// What the latest step did.
    pub events: Vec<Event>,
}

impl Scratch {
    pub fn new(program: &Program) -> Self {
        let most = program.ops.iter().map(|op| op.inputs.len().max(op.outputs.len()));
        let rows = vec![[0; 32]; most.fold(MAX_ALU_INPUTS, usize::max)];
        let operands = OperandBuffers { inputs: rows.clone(), outputs: rows };
        Self {
            operands,
            footprints: Footprints::default(),
            locations: Locations::default(),
            events: Vec::new(),
        }
    }
}

pub(super) struct Step<'a> {
    pub program: &'a Program,
    pub op: &'a Op,
    /// The number of steps before this one.
    pub now: u64,
    pub id: WarpId,
    /// The running path, removed from the warp's list. Lanes that are still in it after the step go to the next
    /// instruction.
    pub path: Path,
    /// Those of its lanes whose guard is true.
    pub lanes: u32,
    pub context: Context<'a>,
    pub warp: &'a mut Warp,
    pub queue: &'a mut Queue,
    pub footprints: &'a mut Footprints,
    pub locations: &'a mut Locations,
    /// The clusters of the grid that have started or been cancelled.
    pub started_clusters: &'a mut u32,
    /// The memory reserved by all clusters, and by this one.
    pub reserved: [&'a mut usize; 2],
    /// Whether lanes have started to wait or have exited, which may complete a collective or barrier.
    pub may_release_others: bool,
    /// The same, for the cluster's barrier and for warps that wait for columns or registers.
    pub may_release_cluster: bool,
    /// The same, for a wait of its warpgroup.
    pub may_release_warpgroup: bool,
    /// Set if the whole warp has come to a barrier.
    pub whole_arrival: Option<Arrival>,
    pub ends_turn: bool,
}

impl Step<'_> {
    pub fn run(&mut self, values: &mut OperandBuffers) -> RunResult {
        self.warp.steps += 1;
        if let Some(guard) = &self.op.guard {
            self.warn_if_tainted(guard, "decides whether an instruction runs");
            self.lanes &= true_lanes(self.values_of(guard, &mut values.inputs[0]));
        }
        self.context.origin.lanes = self.lanes;
        self.record();
        let outcome = match &self.op.action {
            _ if self.lanes == 0 => Ok(()),
            Action::Compute(operation, spread) => {
                self.compute(operation, *spread, values);
                Ok(())
            }
            Action::Move => {
                self.copy(values);
                Ok(())
            }
            Action::Load(transfer) => self.load(transfer, values),
            Action::Store(transfer) => self.store(transfer, values),
            Action::Barrier { .. } if self.reach_barrier_whole() => Ok(()),
            _ => self.execute(values),
        };
        match outcome {
            Ok(()) if self.path.lanes == 0 => {}
            Ok(()) => self.warp.advance(self.program, self.path, self.path.pc + 1),
            Err(_) => self.warp.paths.push(self.path),
        }
        outcome
    }

    fn record(&mut self) {
        let Some(instruction) = self.op.instruction() else { return };
        self.warp.last = Some(Executed { instruction, step: self.now, lanes: self.lanes });
        let is_branch = matches!(self.op.action, Action::Branch(_));
        self.context.emit_for(if is_branch { self.path.lanes } else { self.lanes }, EventKind::Executed);
    }

    /// Runs one of the other instructions, which get copies of their inputs.
    fn execute(&mut self, values: &mut OperandBuffers) -> RunResult {
        let op = self.op;
        op.inputs.iter().zip(&mut values.inputs).for_each(|(source, value)| self.fetch(source, value));
        let (inputs, outputs) = (&values.inputs[..], &mut values.outputs[..]);
        match &op.action {
            &Action::Repack { from, to } => {
                repack(&inputs[..op.inputs.len()], from, &mut outputs[..op.outputs.len()], to);
                self.commit(outputs, self.common_input_taint());
            }
            &Action::IsIn { space, address_mask, may_be_remote } => {
                let found =
                    inputs[0].map(|address| self.is_in(space, address & address_mask, may_be_remote).into());
                self.commit(&[found], self.common_input_taint());
            }
            &Action::MapToRank { window } => {
                let offset = |lane: usize| shared_offset(inputs[0][lane]) as u64;
                let mapped =
                    |lane: usize| window + shared_address(inputs[1][lane] as u8 as usize, offset(lane));
                self.commit(
                    &[core::array::from_fn(mapped)],
                    self.propagate_taint(TaintRule::Any, &inputs[2]),
                );
            }
            &Action::RankOf { window } => {
                let rank = |address: u64| shared_rank((address.wrapping_sub(window) as u32).into()) as u64;
                self.commit(&[inputs[0].map(rank)], self.common_input_taint());
            }
            Action::Atomic(transfer, atomic) => self.atomic(transfer, atomic, inputs, outputs)?,
            &Action::Mbarrier(pointer, operation) => self.mbarrier(pointer, operation, inputs)?,
            &Action::CopyAsync { to, from, size, may_ignore } => {
                self.start_copies([to, from], size, may_ignore, inputs)?
            }
            &Action::CommitGroup(kind) => self.commit_group(kind),
            &Action::AwaitGroups { kind, groups_left, is_for_reads } => {
                self.await_groups(kind, groups_left, is_for_reads)?
            }
            &Action::AwaitAll(kind) => self.await_all(kind)?,
            Action::Bulk(bulk) => self.bulk(bulk, inputs)?,
            Action::StoreAsync(store) => self.store_async(store, inputs)?,
            &Action::ZeroShared { pointer, size_mask } => self.zero_shared(pointer, size_mask, inputs)?,
            &Action::TryCancel { pointers, is_multicast } => {
                self.try_cancel(pointers, is_multicast, inputs)?
            }
            &Action::Alloca { alignment, size_mask } => {
                self.alloca(inputs[0].map(|size| size & size_mask), alignment)?
            }
            Action::StackSave => self.save_stack(),
            Action::StackRestore => self.restore_stack(&inputs[0])?,
            &Action::Branch(target) => self.jump(self.lanes, target),
            Action::BranchIndexed(targets) => self.jump_indexed(targets, &inputs[0])?,
            Action::Call(call) => self.call(call, &inputs[0])?,
            Action::Return { .. } => self.return_from_call()?,
            Action::Exit => self.exit()?,
            &Action::Warp { kind, .. } => self.reach_collective(kind, inputs)?,
            &Action::Barrier { is_aligned, .. } => self.reach_barrier(is_aligned, inputs)?,
            Action::ArriveInCluster => self.arrive_in_cluster()?,
            Action::WaitInCluster => self.wait_in_cluster(),
            Action::Matrix(matrix) => self.matrix(matrix, inputs, outputs)?,
            Action::Tensor(action) => self.tensor(action, inputs, outputs)?,
            Action::Fence => self.context.emit(EventKind::Fenced),
            Action::Sleep => self.ends_turn = true,
            Action::Nothing | Action::Compute(..) | Action::Move | Action::Load(_) | Action::Store(_) => {}
            Action::Trap => {
                return Err(self.fault(FaultKind::Trap, self.lanes, "runs `trap`, which aborts the kernel"));
            }
            Action::Refuse(description) => {
                return Err(self.fault(FaultKind::Unsupported, self.lanes, description));
            }
        }
        Ok(())
    }

    fn is_in(&self, space: Space, generic: u64, may_be_remote: bool) -> bool {
        let (found, window) = self.program.windows.resolve(None, generic);
        let is_remote = found == Space::Shared && shared_rank(generic - window) != self.context.origin.rank;
        found == space && (may_be_remote || !is_remote) || (found, space) == (Space::Param, Space::Global)
    }

    #[inline]
    pub fn frame(&self) -> &CallFrame {
        &self.warp.frames[self.path.frame]
    }

    #[inline]
    pub fn row(&self, row: RowIndex) -> &RegisterRow {
        &self.frame().rows[row]
    }

    /// The values of a source, for which a register needs no buffer.
    #[inline]
    pub fn values_of<'s>(&'s self, source: &ValueSource, buffer: &'s mut LaneValues) -> &'s LaneValues {
        if let &ValueSource::Register(row) = source {
            return &self.row(row).values;
        }
        self.fetch(source, buffer);
        buffer
    }

    pub fn fetch(&self, source: &ValueSource, value: &mut LaneValues) {
        match source {
            &ValueSource::Register(row) => *value = self.row(row).values,
            &ValueSource::Not(row) => *value = self.row(row).values.map(|truth| !truth & 1),
            &ValueSource::Constant(constant) => *value = [constant; 32],
            &ValueSource::Special(special) => self.special(special, value),
            &ValueSource::Frame(offset) => *value = self.frame().bases.map(|base| u64::from(base) + offset),
            ValueSource::Sum(sum) => {
                self.fetch(&sum.base, value);
                let indices = sum.index.map_or(&[0; 32], |row| &self.row(row).values);
                for (value, index) in value.iter_mut().zip(indices) {
                    let scaled = (index & sum.index_mask).wrapping_mul(sum.scale);
                    *value = value.wrapping_add(scaled).wrapping_add(sum.offset);
                }
            }
        }
    }

    /// Writes the instruction's results.
    #[inline]
    pub fn commit(&mut self, results: &[LaneValues], taint: Taint) {
        let rows = &mut self.warp.frames[self.path.frame].rows;
        for (&row, values) in self.op.outputs.iter().zip(results) {
            if let Some(row) = row {
                rows[row].write(values, self.lanes, taint, self.warp.steps);
            }
        }
    }

    /// Writes one of the instruction's results.
    pub fn commit_one(&mut self, index: usize, values: &LaneValues, taint: Taint) {
        if let Some(&Some(row)) = self.op.outputs.get(index) {
            self.warp.frames[self.path.frame].rows[row].write(values, self.lanes, taint, self.warp.steps);
        }
    }

    /// Takes lanes out of the path, so that they do not go to the next instruction.
    pub fn split(&mut self, lanes: u32) -> Path {
        self.path.lanes &= !lanes;
        Path { lanes, ..self.path }
    }

    /// Makes the lanes wait at this instruction.
    pub fn suspend(&mut self, wait: Wait) {
        let path = self.split(self.lanes);
        self.warp.add_path(Path { wait, ..path });
        self.may_release_others = true;
    }

    /// For an `.aligned` instruction: whether the whole warp is here. If not, the lanes try again later.
    pub fn converge(&mut self) -> bool {
        let is_whole = self.lanes == self.warp.live;
        if !is_whole {
            self.suspend(Wait::ForWarp);
        }
        is_whole
    }

    fn jump(&mut self, lanes: u32, target: Pc) {
        let path = self.split(lanes);
        self.warp.advance(self.program, path, target);
    }

    fn jump_indexed(&mut self, targets: &[Pc], indices: &LaneValues) -> RunResult {
        self.warn_if_tainted(&self.op.inputs[0], "chooses where to branch");
        let index = |lane: usize| indices[lane] as u32 as usize;
        if let Some(lane) = each_lane(self.lanes).find(|&lane| index(lane) >= targets.len()) {
            let description = format!("branches to target {} of a list of {}", index(lane), targets.len());
            return Err(self.fault(FaultKind::OutOfBounds, 1 << lane, &description));
        }
        groups(self.lanes, index).for_each(|(index, lanes)| self.jump(lanes, targets[index]));
        Ok(())
    }

    /// Reserves memory under the limit for running blocks. Call it before allocating.
    pub fn reserve(&mut self, bytes: usize) -> RunResult {
        if self.reserved[0].saturating_add(bytes) > MAX_RESIDENT_BYTES {
            let description =
                format!("takes the running blocks' memory past {MAX_RESIDENT_BYTES} bytes, the limit");
            return Err(self.fault(FaultKind::Limit, self.lanes, &description));
        }
        self.reserved.iter_mut().for_each(|reserved| **reserved += bytes);
        Ok(())
    }

    pub fn unreserve(&mut self, bytes: usize) {
        let bytes = bytes.min(*self.reserved[1]);
        self.reserved.iter_mut().for_each(|reserved| **reserved -= bytes);
    }

    /// The linear index in its block of a lane's thread.
    pub fn thread(&self, lane: usize) -> usize {
        32 * self.id.warp as usize + lane
    }

    pub fn site(&self, lane: usize) -> Site {
        self.program.site(self.path.pc, self.id.block, self.thread(lane))
    }

    /// A fault of the first of these lanes.
    pub fn fault(&self, kind: FaultKind, lanes: u32, description: &str) -> Box<Fault> {
        self.site(first_lane(lanes)).fault(kind, description)
    }
}

fn repack(inputs: &[LaneValues], from: u32, outputs: &mut [LaneValues], to: u32) {
    for lane in 0..32 {
        let whole = inputs
            .iter()
            .rfold(0, |whole: u128, part| whole << from | u128::from(part[lane] & low_bits(from)));
        for (index, output) in (0..).zip(&mut *outputs) {
            output[lane] = whole.unbounded_shr(index * to) as u64;
        }
    }
}
