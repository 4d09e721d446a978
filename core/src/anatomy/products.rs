//! The operands, shapes and accumulators of matrix products, and of the other instructions on tensor memory.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};
use core::ops::Range;

use hashbrown::HashMap;

use super::{
    Activity,
    kernel::{Kernel, Site, Term},
};
use crate::{
    hardware::WARPGROUP_WARPS,
    isa::{Opcode, OperandName as N, SlotName},
    sim::{MatrixRole, tensor_extents},
    syntax::ast::Operand,
    task::Pace,
};

/// The operands that are descriptors of matrices in shared memory.
pub(super) fn shared_operands(site: &Site<'_>) -> impl Iterator<Item = (N, Option<MatrixRole>)> {
    let names: &[_] = match site.activity {
        Activity::TensorProduct => &[(N::A, Some(MatrixRole::A)), (N::BDesc, Some(MatrixRole::B))],
        Activity::WarpgroupProduct => &[(N::A, Some(MatrixRole::A)), (N::B, Some(MatrixRole::B))],
        Activity::TensorCopy => &[(N::SDesc, None)],
        _ => &[],
    };
    names.iter().copied().filter(|&(name, _)| {
        !matches!(site.resolved.operand_in(name), Some(Operand::Address(_) | Operand::Vector(_)) | None)
    })
}

/// The operands that are addresses in tensor memory.
pub(super) fn tensor_operands(site: &Site<'_>) -> impl Iterator<Item = (N, MatrixRole)> {
    let names: &[_] = match site.activity {
        Activity::TensorProduct => &[
            (N::DTmem, MatrixRole::D),
            (N::A, MatrixRole::A),
            (N::SpMetaTmem, MatrixRole::Metadata),
            (N::ScaleATmem, MatrixRole::ScalesOfA),
            (N::ScaleBTmem, MatrixRole::ScalesOfB),
        ],
        Activity::TensorLoad => &[(N::Taddr, MatrixRole::Source)],
        Activity::TensorStore | Activity::TensorCopy => &[(N::Taddr, MatrixRole::Destination)],
        _ => &[],
    };
    names
        .iter()
        .copied()
        .filter(|&(name, _)| matches!(site.resolved.operand_in(name), Some(Operand::Address(_))))
}

/// One value each of the descriptors of A, of B or the source, and of the instruction.
pub(super) fn descriptors(site: &Site<'_>, sample: &mut dyn FnMut(N) -> Option<u64>) -> [Option<u64>; 3] {
    let mut all =
        [None, None, (site.activity == Activity::TensorProduct).then(|| sample(N::Idesc)).flatten()];
    shared_operands(site).for_each(|(name, _)| all[usize::from(name != N::A)] = sample(name));
    all
}

/// The shared addresses that one descriptor leads to.
pub(super) fn shared_extent(
    site: &Site<'_>,
    operand: N,
    descriptor: u64,
    mut others: [Option<u64>; 3],
) -> Option<Range<u64>> {
    let which = usize::from(operand != N::A);
    others[which] = Some(descriptor);
    tensor_extents(&site.resolved, others)?.shared[which].clone()
}

/// The loads from shared memory whose results a product takes as A or as B.
pub(super) async fn factor_loads(kernel: &Kernel<'_>, pace: &Pace) -> HashMap<usize, MatrixRole> {
    let mut loads = HashMap::new();
    for site in kernel
        .sites
        .iter()
        .filter(|site| matches!(site.activity, Activity::WarpProduct | Activity::WarpgroupProduct))
    {
        for (name, role) in [(N::A, MatrixRole::A), (N::B, MatrixRole::B)]
            .into_iter()
            .filter(|&(name, _)| matches!(site.resolved.operand_in(name), Some(Operand::Vector(_))))
        {
            let origins =
                kernel.elements(site, name).into_iter().flatten().flat_map(|term| kernel.origins(term));
            loads.extend(
                origins
                    .filter(|it| matches!(it.activity, Activity::MatrixLoad | Activity::SharedLoad))
                    .map(|it| (it.index, role)),
            );
        }
        pace.spend(16).await;
    }
    loads
}

/// What one instruction multiplies.
#[derive(Clone, PartialEq)]
pub(super) struct Product {
    pub shape: [u32; 3],
    /// Of A, B and D, without their dots.
    pub types: [String; 3],
    /// The warps that run it as one, and the blocks that share its work.
    pub warps: u32,
    pub blocks: u32,
    pub is_sparse: bool,
}

impl Product {
    pub fn of(kernel: &Kernel<'_>, site: &Site<'_>) -> Option<Self> {
        let (resolved, is_sparse) = (&site.resolved, site.resolved.operand_in(N::SpMetaTmem).is_some());
        let is_sparse = is_sparse || matches!(resolved.opcode(), Opcode::MmaSp | Opcode::WgmmaMmaAsyncSp);
        let (shape, types) = if site.activity == Activity::TensorProduct {
            let field = |name| kernel.values.packed_words(site.index, resolved, "", name);
            let [m, n, k] = ["M", "N", "K"].map(|name| field(name)?.parse().ok());
            ([m?, n?, k?], [field("A type")?, field("B type")?, field("D type").unwrap_or("f32".into())])
        } else {
            // A `wmma` of halves names only the types of its accumulators.
            let name = |slot| String::from(resolved.modifier_in(slot).map_or("f16", |it| &it.name()[1..]));
            (resolved.matrix_shape(), [SlotName::Atype, SlotName::Btype, SlotName::Dtype].map(name))
        };
        let warps = if site.activity == Activity::WarpgroupProduct { WARPGROUP_WARPS } else { 1 };
        Some(Self {
            shape,
            types,
            warps,
            blocks: resolved.modifier_as(SlotName::CtaGroup).unwrap_or(1),
            is_sparse,
        })
    }

    /// How many a warp makes at once. Each pair of quads has its own `.m8n8k4` of halves.
    pub fn copies(&self) -> u32 {
        if self.shape == [8, 8, 4] && self.types[0] == "f16" { 4 } else { 1 }
    }

    /// Its operations in one block, if so many warps run it.
    pub fn flops(&self, warps: u32) -> u64 {
        2 * self.shape.iter().map(|&size| u64::from(size)).product::<u64>() * u64::from(warps * self.copies())
            / u64::from(self.warps * self.blocks)
    }

    /// Such as `f16 × f16 → f32`.
    pub fn signature(&self) -> String {
        let [a, b, d] = &self.types;
        format!("{}{a} × {b} → {d}", if self.is_sparse { "sparse " } else { "" })
    }
}

/// How many of some products add to each accumulator, if that is the same for all.
pub(super) fn chain_length(kernel: &Kernel<'_>, products: &[&Site<'_>]) -> Option<u32> {
    let (mut chains, mut heads) = (BTreeMap::<_, u32>::new(), BTreeMap::<usize, _>::new());
    for site in products {
        let head = if site.activity == Activity::TensorProduct {
            (kernel.operand(site, N::DTmem), 0)
        } else {
            let addend = *kernel
                .elements(site, if site.activity == Activity::WarpProduct { N::C } else { N::D })
                .first()?;
            let before = addend.and_then(|term: Term| {
                kernel
                    .origins(term)
                    .filter(|it| it.index < site.index)
                    .find_map(|it| heads.get(&it.index).copied())
            });
            before.unwrap_or((None, site.index))
        };
        heads.insert(site.index, head);
        *chains.entry(head).or_default() += 1;
    }
    let lengths: Vec<_> = chains.into_values().collect();
    lengths.first().copied().filter(|&first| lengths.iter().all(|&it| it == first))
}
