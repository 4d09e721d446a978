//! The operations of `tcgen05` that one thread starts: products, copies, shifts and commits.

use alloc::{format, sync::Arc, vec, vec::Vec};

use super::reach::Member;
use crate::sim::{
    FaultKind, MatrixPart, MatrixRole, OperationDetail, Signal, TensorCells,
    effort::PRODUCTS_PER_EFFORT,
    fault::RunResult,
    lanes::{LaneValues, each_lane, low_bits},
    program::Pointer,
    run::{
        context::Context,
        queue::{Arrival, Completion, Work},
        step::Step,
    },
    tensor::{
        CellCopy, Collector, CopyForm, LANES, ProductForm, ProductOperands, SHIFTED_COLUMNS, TensorAddress,
        TensorProduct, WARP_LANES,
    },
};

/// The effort of a copy or shift in one block.
const EFFORT_TO_MOVE: usize = 64;

#[derive(Debug)]
struct Product {
    product: TensorProduct,
    members: Vec<Member>,
}

impl Product {
    fn check_columns(&self, context: &mut Context<'_>) -> RunResult {
        for (role, cells) in self.product.cells() {
            self.members
                .iter()
                .try_for_each(|&member| context.tensor_memory(member, role, &cells).map(drop))?;
        }
        Ok(())
    }
}

impl Work for Product {
    fn complete(&self, context: &mut Context<'_>) -> RunResult {
        let product = &self.product;
        self.check_columns(context)?;
        let mut b = context.read_matrix(self.members[0].rank, &product.b);
        self.members[1..].iter().for_each(|peer| b.append(context.read_matrix(peer.rank, &product.b)));
        for (index, &member) in self.members.iter().enumerate() {
            let a = product.shared_a().map(|a| context.read_matrix(member.rank, a));
            let Some(memory) = &mut context.memories[member.rank].tensor.memory else { continue };
            let missing =
                product.apply(index, memory, a.as_ref(), &b).map_err(|misuse| context.misuse(misuse))?;
            context.note_missing(member.rank, missing);
            product
                .shared_a()
                .into_iter()
                .chain([&product.b])
                .for_each(|it| context.report_matrix(member.rank, it));
            for (role, cells) in product.cells() {
                context.report_cells(member, cells, product.writes(role));
            }
        }
        context.spend(product.weight() / PRODUCTS_PER_EFFORT);
        Ok(())
    }

    fn detail(&self, _: u32) -> OperationDetail {
        OperationDetail::Product(
            self.product.view(self.members.iter().map(|member| (member.block, member.rank))),
        )
    }
}

#[derive(Debug)]
struct Copy {
    copy: CellCopy,
    members: Vec<Member>,
}

impl Work for Copy {
    fn complete(&self, context: &mut Context<'_>) -> RunResult {
        for &member in &self.members {
            let (rows, cells) = (context.read_matrix(member.rank, &self.copy.from), self.copy.cells());
            let missing =
                self.copy.apply(&rows, context.tensor_memory(member, MatrixRole::Destination, &cells)?);
            context.note_missing(member.rank, missing);
            context.report_matrix(member.rank, &self.copy.from);
            context.report_cells(member, cells, true);
            context.spend(EFFORT_TO_MOVE);
        }
        Ok(())
    }

    fn detail(&self, _: u32) -> OperationDetail {
        let sources = self
            .members
            .iter()
            .map(|it| MatrixPart::shared(MatrixRole::Source, it.block, it.rank, &self.copy.from));
        let destinations = self
            .members
            .iter()
            .map(|it| MatrixPart::tensor(MatrixRole::Destination, it.block, self.copy.cells()));
        OperationDetail::TensorMove(sources.chain(destinations).collect())
    }
}

#[derive(Debug)]
struct Shift {
    start: TensorAddress,
    members: Vec<Member>,
}

impl Shift {
    fn cells(&self, role: MatrixRole) -> TensorCells {
        let start = self.start.plus((role == MatrixRole::Source).into(), 0);
        TensorCells::rectangle(start, WARP_LANES - 1, SHIFTED_COLUMNS)
    }
}

impl Work for Shift {
    fn complete(&self, context: &mut Context<'_>) -> RunResult {
        for &member in &self.members {
            let cells = self.cells(MatrixRole::Destination);
            context.tensor_memory(member, MatrixRole::Destination, &cells)?.shift_down(self.start);
            context.report_cells(member, self.cells(MatrixRole::Source), false);
            context.report_cells(member, cells, true);
            context.spend(EFFORT_TO_MOVE);
        }
        Ok(())
    }

    fn detail(&self, _: u32) -> OperationDetail {
        let parts =
            |role| self.members.iter().map(move |it| MatrixPart::tensor(role, it.block, self.cells(role)));
        OperationDetail::TensorMove(parts(MatrixRole::Source).chain(parts(MatrixRole::Destination)).collect())
    }
}

impl Step<'_> {
    /// Calls `start` for each lane, with its own inputs.
    pub(super) fn in_each_thread(
        &mut self,
        inputs: &[LaneValues],
        start: impl Fn(&mut Self, &[u64]) -> RunResult,
    ) -> RunResult {
        self.op.inputs.iter().for_each(|source| self.warn_if_tainted(source, "controls a tensor core"));
        for lane in each_lane(self.lanes) {
            self.context.origin.lanes = 1 << lane;
            start(
                self,
                &inputs[..self.op.inputs.len()].iter().map(|values| values[lane]).collect::<Vec<_>>(),
            )?;
        }
        Ok(())
    }

    fn start_in_order(&mut self, signals: Vec<Signal>, work: impl Work + 'static) -> RunResult {
        self.issue(self.context.origin.lanes, Completion::InOrder, signals, Arc::new(work))
    }

    pub(super) fn start_product(
        &mut self,
        form: &ProductForm,
        collector: Collector,
        inputs: &[u64],
    ) -> RunResult {
        let word = |index: usize| inputs[index] as u32;
        let operands = ProductOperands {
            d: word(0),
            a: if form.is_a_in_tensor_memory { word(1).into() } else { inputs[1] },
            b: inputs[2],
            metadata: word(3),
            instruction: word(4),
            scales: [word(5), word(6)],
            accumulates: word(7) & 1 != 0,
            addend_shift: word(8) as u8 & 15,
            zero_columns: inputs[9],
            disabled_lanes: core::array::from_fn(|index| word(10 + index)),
        };
        let members = self.context.members(form.kind.blocks)?;
        let product = TensorProduct::new(form, &operands).map_err(|misuse| self.context.misuse(misuse))?;
        product
            .shared_a()
            .into_iter()
            .chain([&product.b])
            .try_for_each(|matrix| self.context.check_matrix(matrix))?;
        let work = Product { product, members };
        work.check_columns(&mut self.context)?;
        self.collect(collector, if collector.buffer == 0 { operands.a } else { operands.b });
        self.start_in_order(Vec::new(), work)
    }

    /// A product always reads its factors from memory, as a GPU may. So a buffer only remembers which it was given.
    fn collect(&mut self, collector: Collector, factor: u64) {
        let kept = collector.is_kept.then_some(factor);
        let held = core::mem::replace(&mut self.tensor_state().collectors[collector.buffer], kept);
        if collector.is_used && held != Some(factor) {
            let contents = if held.is_some() { "another matrix" } else { "nothing" };
            let help = "`::use` and `::lastuse` need an earlier `::fill` of the same matrix. A product that names no collector discards it.";
            self.warn_of_undefined(&format!("reuses a collector buffer that holds {contents}"), help);
        }
    }

    pub(super) fn start_copy_to_cells(&mut self, form: CopyForm, blocks: u32, inputs: &[u64]) -> RunResult {
        let (members, to) = (self.context.members(blocks)?, TensorAddress::decode(inputs[0] as u32));
        let copy = CellCopy::new(form, to, inputs[1]).map_err(|misuse| self.context.misuse(misuse))?;
        self.context.check_matrix(&copy.from)?;
        for &member in &members {
            self.context.tensor_memory(member, MatrixRole::Destination, &copy.cells())?;
        }
        self.start_in_order(Vec::new(), Copy { copy, members })
    }

    pub(super) fn start_shift(&mut self, blocks: u32, inputs: &[u64]) -> RunResult {
        let shift =
            Shift { start: TensorAddress::decode(inputs[0] as u32), members: self.context.members(blocks)? };
        if shift.start.lane >= LANES || !shift.start.lane.is_multiple_of(WARP_LANES) {
            let fault =
                self.context.fault(FaultKind::Misaligned, &format!("shifts the rows from {}", shift.start));
            return Err(fault.with_help("A shift starts in lane 0, 32, 64 or 96."));
        }
        for &member in &shift.members {
            self.context.tensor_memory(
                member,
                MatrixRole::Destination,
                &shift.cells(MatrixRole::Destination),
            )?;
        }
        self.start_in_order(Vec::new(), shift)
    }

    /// Operations complete in order, so the arrival comes after the thread's earlier ones.
    pub(super) fn commit_to_mbarrier(
        &mut self,
        pointer: Pointer,
        mask_bits: Option<u32>,
        inputs: &[u64],
    ) -> RunResult {
        let own = self.locate_mbarrier(Pointer { may_be_remote: true, ..pointer }, inputs[0])?;
        let mbarriers = match mask_bits {
            Some(bits) => self.multicast_targets(own, (inputs[1] & low_bits(bits)) as u32)?,
            None => vec![own],
        };
        self.start_in_order(
            mbarriers.into_iter().map(|mbarrier| Signal { mbarrier, arrivals: 1, bytes: 0 }).collect(),
            Arrival,
        )
    }
}
