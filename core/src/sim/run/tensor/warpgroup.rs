//! `wgmma.mma_async`. Each warp works out its own 16 rows when it issues the instruction.

use alloc::{sync::Arc, vec::Vec};

use super::reach::Member;
use crate::sim::{
    GroupKind, MatrixPart, MatrixRole, OperationDetail,
    effort::PRODUCTS_PER_EFFORT,
    fault::RunResult,
    lanes::LaneValues,
    run::{
        context::Context,
        queue::{Completion, Work},
        step::Step,
        taint::Taint,
    },
    tensor::{Missing, RegisterNames, SharedMatrix, WarpOperands, WarpgroupForm},
};

/// Where A starts among the inputs.
const FIRST_OF_A: usize = 3;

/// A warp's share of a product, which has not been waited for.
#[derive(Debug)]
struct WarpProduct {
    form: Arc<WarpgroupForm>,
    member: Member,
    /// The warp's place in its warpgroup.
    warp: u32,
    a: Option<SharedMatrix>,
    b: SharedMatrix,
    /// Of A and D.
    registers: [RegisterNames; 2],
    accumulates: bool,
}

impl Work for WarpProduct {
    fn complete(&self, context: &mut Context<'_>) -> RunResult {
        self.a.iter().chain([&self.b]).for_each(|matrix| context.report_matrix(self.member.rank, matrix));
        Ok(())
    }

    fn detail(&self, _: u32) -> OperationDetail {
        let (Member { block, rank }, [of_a, of_d]) = (self.member, &self.registers);
        let a = match &self.a {
            Some(a) => MatrixPart::shared(MatrixRole::A, block, rank, a),
            None => MatrixPart::registers(MatrixRole::A, block, of_a),
        };
        let parts = [
            a,
            MatrixPart::shared(MatrixRole::B, block, rank, &self.b),
            MatrixPart::registers(MatrixRole::D, block, of_d),
        ];
        OperationDetail::Product(self.form.view(self.warp, self.accumulates, parts.into()))
    }
}

impl Step<'_> {
    pub(super) fn warpgroup_product(
        &mut self,
        form: &Arc<WarpgroupForm>,
        registers: [&RegisterNames; 2],
        inputs: &[LaneValues],
        outputs: &mut [LaneValues],
    ) -> RunResult {
        let product = self.check_warp_product(form, registers, inputs)?;
        let (sources, rank) = (&self.op.inputs, product.member.rank);
        let first_of_d = sources.len() - form.d_registers();
        let mut taint_of_a = Taint::NONE;
        let a = match &product.a {
            Some(matrix) => self.context.read_matrix(rank, matrix),
            None => {
                let taints: [_; WarpgroupForm::A_REGISTERS] =
                    core::array::from_fn(|it| self.taint(&sources[FIRST_OF_A + it]));
                taint_of_a = taints.into_iter().fold(Taint::NONE, Taint::or);
                form.a_from(&inputs[FIRST_OF_A..], taints.map(|taint| taint.lanes))
            }
        };
        let b = self.context.read_matrix(rank, &product.b);
        let old_d = product.accumulates.then(|| &inputs[first_of_d..]);
        let operands = WarpOperands { warp: product.warp, a: &a, b: &b, metadata: &inputs[2], old_d };
        form.apply(&operands, outputs).map_err(|misuse| self.context.misuse(misuse))?;

        let missing = a.missing.iter().chain(&b.missing).find_map(|&missing| missing);
        let tainted = missing.map(|missing| {
            let origin = match missing {
                Missing::Tainted => taint_of_a,
                _ => self.context.taint_of(missing, rank, u32::MAX),
            };
            (origin, form.tainted_lanes(&a, &b))
        });
        for (index, (source, values)) in sources[first_of_d..].iter().zip(&*outputs).enumerate() {
            let of_d = if product.accumulates { self.taint(source) } else { Taint::NONE };
            let of_factors = tainted
                .as_ref()
                .map_or(Taint::NONE, |(origin, lanes)| Taint { lanes: lanes[index], ..*origin });
            self.commit_one(index, values, of_d.or(of_factors));
        }
        self.context.spend(a.missing.len() * b.elements.len() / PRODUCTS_PER_EFFORT);
        self.issue(self.lanes, Completion::Group(GroupKind::Wgmma), Vec::new(), Arc::new(product))
    }

    fn check_warp_product(
        &mut self,
        form: &Arc<WarpgroupForm>,
        registers: [&RegisterNames; 2],
        inputs: &[LaneValues],
    ) -> RunResult<WarpProduct> {
        self.require_warpgroup()?;
        let warp = self.id.warp % 4;
        let a = (!form.is_a_in_registers())
            .then(|| self.common_input(inputs, FIRST_OF_A, 64, "descriptor of A"))
            .transpose()?;
        let b = self.common_input(inputs, 0, 64, "descriptor of B")?;
        let accumulates = self.common_input(inputs, 1, 1, "`scale-d`")? != 0;
        let a = a
            .map(|bits| form.shared_a(bits, warp))
            .transpose()
            .map_err(|misuse| self.context.misuse(misuse))?;
        let b = form.shared_b(b).map_err(|misuse| self.context.misuse(misuse))?;
        a.iter().chain([&b]).try_for_each(|matrix| self.context.check_matrix(matrix))?;
        let (member, registers) = (self.context.own_block(), registers.map(Arc::clone));
        Ok(WarpProduct { form: form.clone(), member, warp, a, b, registers, accumulates })
    }
}
