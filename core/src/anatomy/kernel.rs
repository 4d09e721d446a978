//! The instructions of note in a kernel, and what is known of its launch.

use alloc::{collections::BTreeMap, vec, vec::Vec};

use hashbrown::HashSet;

use super::{Activity, Instructions, Party, Warps, layout::Layout};
use crate::{
    Document,
    accesses::Setting,
    flow::{Definition, Flow, ValueId},
    isa::{Opcode, OperandName, Resolved, Resolver},
    syntax::{
        Node,
        ast::{Function, Instruction, Operand},
    },
    task::Pace,
    values::{Expr, ExprId, Input, Values},
};

/// The most phis that are followed back from one operand.
const MOST_PHIS: usize = 8;
/// How many dominators of a block are searched for the conditions that lead to it.
pub(super) const NEAREST_BRANCHES: usize = 8;

/// An instruction of note.
pub(super) struct Site<'a> {
    pub index: usize,
    pub block: usize,
    pub activity: Activity,
    pub resolved: Resolved<'a>,
}

impl Site<'_> {
    /// Whether it tells an mbarrier how many bytes to expect.
    pub fn announces(&self) -> bool {
        self.activity == Activity::Arrive && self.resolved.operand_in(OperandName::TxCount).is_some()
    }
}

/// What an operand holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Term {
    Constant(u64),
    Expr(ExprId),
}

pub(super) struct Kernel<'a> {
    pub document: &'a Document,
    pub function: Option<Function<'a>>,
    pub values: &'a Values,
    pub flow: &'a Flow,
    pub setting: &'a Setting,
    pub block: [u32; 3],
    pub is_block_assumed: bool,
    /// The blocks of a cluster.
    pub cluster: Option<u32>,
    pub layout: Layout,
    /// The load of the [mailbox](super::mailbox), once one is found.
    pub mailbox_load: Option<usize>,
    /// In text order.
    pub sites: Vec<Site<'a>>,
    /// The address that each `mapa` is given, and the index of each `brx.idx`, by instruction.
    pub sources: BTreeMap<usize, Term>,
    /// The predicates that `elect.sync` sets.
    pub elections: Vec<ValueId>,
    /// Whether it has a `cp.async.wait_group` or `wait_all`.
    pub waits_for_copies: bool,
}

impl<'a> Kernel<'a> {
    pub async fn survey(item: Node<'a>, values: &'a Values, setting: &'a Setting, pace: &Pace) -> Self {
        let (document, flow, mut resolver) = (item.document(), values.flow(), Resolver::default());
        let mut kernel = Self {
            document,
            function: Function::cast(item),
            values,
            flow,
            setting,
            block: setting.block_for(values),
            is_block_assumed: setting.block.is_none() && values.block_shape().required.is_none(),
            cluster: None,
            layout: Layout::of(values, document),
            mailbox_load: None,
            sites: Vec::new(),
            sources: BTreeMap::new(),
            elections: Vec::new(),
            waits_for_copies: false,
        };
        kernel.cluster = setting.cluster.or(kernel.directive(".reqnctapercluster"));
        for (index, &id) in flow.instructions().iter().enumerate() {
            let block = flow.block_of(index);
            let resolved = document.node(id).and_then(Instruction::cast).and_then(|it| resolver.resolve(it));
            if let Some(resolved) = resolved.filter(|_| flow.blocks()[block].is_reachable) {
                let source = match resolved.opcode() {
                    Opcode::Mapa => resolved.operand_in(OperandName::A),
                    Opcode::BrxIdx => resolved.operand_in(OperandName::Index),
                    _ => None,
                };
                kernel.sources.extend(source.and_then(|it| Some((index, kernel.term(it)?))));
                if resolved.opcode() == Opcode::ElectSync {
                    kernel.elections.extend(values.ssa().results(index).last());
                }
                kernel.waits_for_copies |=
                    matches!(resolved.opcode(), Opcode::CpAsyncWaitGroup | Opcode::CpAsyncWaitAll);
                let activity = Activity::of(&resolved, index, values);
                kernel.sites.extend(activity.map(|activity| Site { index, block, activity, resolved }));
            }
            pace.report(index, flow.instructions().len());
            pace.spend(2).await;
        }
        kernel
    }

    /// The product of the numbers of a directive in the header.
    pub fn directive(&self, name: &str) -> Option<u32> {
        let found = self.function?.signature().directives().find(|it| it.name() == name)?;
        found.numbers().try_fold(1u32, |all, number| all.checked_mul(number.try_into().ok()?))
    }

    pub fn warps(&self) -> Warps {
        Warps::of_threads(self.block.iter().fold(1u32, |all, &size| all.saturating_mul(size)))
    }

    pub fn site_at(&self, index: usize) -> Option<&Site<'a>> {
        Some(&self.sites[self.sites.binary_search_by_key(&index, |site| site.index).ok()?])
    }

    pub fn sites_in(&self, block: usize) -> &[Site<'a>] {
        &self.sites[self.sites.partition_point(|it| it.block < block)
            ..self.sites.partition_point(|it| it.block <= block)]
    }

    pub fn with(&self, activity: Activity) -> impl Iterator<Item = &Site<'a>> {
        self.sites.iter().filter(move |site| site.activity == activity)
    }

    pub fn term(&self, operand: Operand<'_>) -> Option<Term> {
        let (values, node) = (self.values, operand.node().id());
        if let Operand::Constant(constant) = operand {
            return constant.value()?.as_u64().map(Term::Constant);
        }
        let id = values
            .place(node)
            .map(|it| it.address)
            .or_else(|| Some(values.of_value(values.ssa().read_at(node)?)))?;
        Some(values.bounds(id).constant().map_or(Term::Expr(id), Term::Constant))
    }

    pub fn operand(&self, site: &Site<'_>, name: OperandName) -> Option<Term> {
        self.term(site.resolved.operand_in(name)?)
    }

    pub fn constant(&self, site: &Site<'_>, name: OperandName) -> Option<u64> {
        if let Term::Constant(value) = self.operand(site, name)? { Some(value) } else { None }
    }

    /// What each element of a vector operand holds, or the operand itself.
    pub fn elements(&self, site: &Site<'_>, name: OperandName) -> Vec<Option<Term>> {
        match site.resolved.operand_in(name) {
            Some(Operand::Vector(vector)) => vector.elements().map(|it| self.term(it)).collect(),
            other => other.into_iter().map(|it| self.term(it)).collect(),
        }
    }

    /// The leaves of a term, and those of the phis and mapped addresses among them.
    pub fn inputs(&self, term: Term) -> Vec<Input> {
        let (mut pending, mut seen, mut found, mut phis) = (vec![term], HashSet::new(), Vec::new(), 0);
        while let Some(term) = pending.pop() {
            let Term::Expr(id) = term else { continue };
            if !seen.insert(id) {
                continue;
            }
            let expr = self.values.expr(id);
            pending.extend(expr.parts().map(Term::Expr));
            let Expr::Input(input) = expr else { continue };
            found.push(input);
            let Input::Unknown(value) = input else { continue };
            pending.extend(self.writer(value).and_then(|index| self.sources.get(&index)));
            if matches!(self.values.ssa().definition(value), Definition::Phi { .. }) && phis < MOST_PHIS {
                phis += 1;
                pending.extend(
                    self.values
                        .ssa()
                        .operands(value)
                        .take(MOST_PHIS)
                        .map(|it| Term::Expr(self.values.of_value(it.value))),
                );
            }
        }
        found
    }

    /// The site's own guard and the nearest branches that lead to it: each instruction, and whether its guard then holds.
    pub fn conditions(&self, site: &Site<'_>) -> impl Iterator<Item = (usize, bool)> {
        [(site.index, true)].into_iter().chain(self.flow.branches_before(site.block, NEAREST_BRANCHES))
    }

    pub fn writer(&self, value: ValueId) -> Option<usize> {
        if let Definition::Result { instruction, .. } = self.values.ssa().definition(value) {
            Some(instruction)
        } else {
            None
        }
    }

    /// The instructions of note whose results a term is made of.
    pub fn origins(&self, term: Term) -> impl Iterator<Item = &Site<'a>> {
        self.inputs(term).into_iter().filter_map(|input| match input {
            Input::Unknown(value) => self.site_at(self.writer(value)?),
            _ => None,
        })
    }

    pub fn instructions(&self, indices: impl IntoIterator<Item = usize>) -> Instructions {
        let mut nodes: Vec<_> = indices.into_iter().map(|index| self.flow.instructions()[index]).collect();
        nodes.sort_unstable();
        nodes.dedup();
        Instructions {
            lines: nodes.iter().filter_map(|&id| Some(self.document.node(id)?.position().line)).collect(),
            nodes,
        }
    }

    /// One party for each activity and each group of warps that has nothing to do with the others.
    pub fn parties<'s>(&self, sites: impl IntoIterator<Item = (&'s Site<'s>, Warps)>) -> Vec<Party> {
        let mut groups = Vec::<(Activity, Warps, Vec<usize>)>::new();
        for (site, warps) in sites.into_iter().filter(|(_, warps)| !warps.is_empty()) {
            let mut own = (site.activity, warps, Vec::new());
            for (_, other, mut indices) in
                groups.extract_if(.., |it| it.0 == site.activity && it.1.meets(warps))
            {
                indices.append(&mut own.2);
                (own.1, own.2) = (own.1 | other, indices);
            }
            own.2.push(site.index);
            groups.push(own);
        }
        groups.sort_by_key(|&(activity, warps, _)| (activity, warps.0.trailing_zeros()));
        groups
            .into_iter()
            .map(|(activity, warps, indices)| Party {
                warps,
                activity,
                instructions: self.instructions(indices),
            })
            .collect()
    }
}
