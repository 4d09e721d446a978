//! What a function uses, and what in it deserves a look. `docs/summary.md` defines each figure.
//!
//! Counts are static, and registers are virtual.
//!
//! ```
//! use ptxplore_core::{Document, isa::Resolver, summary::Summarizer};
//!
//! let document = Document::parse(".entry k() { .shared .f32 tile[64]; st.shared.f32 [tile], 1.0; ret; }");
//! let (module, mut resolver) = (document.modules().next().unwrap(), Resolver::default());
//! let summarizer = Summarizer::new(module, &mut resolver);
//! let summary = summarizer.summarize(module.functions().next().unwrap(), &mut resolver).unwrap();
//! assert_eq!(summary.memory.shared.bytes, 256);
//! ```

mod allocation;
mod body;
mod divergence;
mod findings;
mod links;
mod memory;
mod mix;
mod ptxas;
mod references;

use alloc::{string::String, sync::Arc, vec::Vec};

#[cfg(feature = "sim")]
pub(crate) use self::allocation::LEAST_DYNAMIC_ALIGNMENT;
pub(crate) use self::references::References;
use self::{
    body::Body,
    links::{KeptReferences, Links},
};
pub use self::{
    divergence::Branch,
    findings::{Finding, FindingKind},
    links::Call,
    memory::{Footprint, Memory},
    mix::{LoopMix, Mix, Traffic},
    ptxas::Assembled,
};
use crate::{
    Task,
    accesses::{Accesses, Setting},
    flow::Flow,
    isa::{Class, Needs, Resolver},
    paced::Paced,
    syntax::{Module, NodeId, ast::Function},
    task::Pace,
    values::Values,
};

/// What the summaries of one module share. It borrows nothing, and an edit makes it meaningless.
#[derive(Debug)]
pub struct Summarizer {
    links: Links,
}

/// The figures of one function.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// Each directive of its header that has numbers, such as `.maxntid`, with those numbers.
    pub launch_bounds: Vec<(String, Vec<u64>)>,
    /// The functions that call it by name, in text order.
    pub callers: Vec<Call>,
    /// The functions that it calls by name, in text order.
    pub callees: Vec<Call>,
    /// Its calls through a pointer.
    pub indirect_calls: Vec<NodeId>,
    /// The bytes that it declares or uses.
    pub memory: Memory,
    /// Its instructions by class.
    pub mix: Mix,
    /// The same for each of [`Flow::loops`].
    pub loops: Vec<LoopMix>,
    /// Its loads and stores by state space and width.
    pub traffic: Vec<Traffic>,
    /// The lowest version and target that its instructions and header allow.
    pub needs: Needs,
    /// What [`Flow::live_registers`] gives.
    pub live_registers: Vec<u32>,
    /// The most virtual registers live at once, and the first instruction before which they are.
    ///
    /// If there is none, [`why_no_peak`](Self::why_no_peak) gives the reason.
    pub peak_registers: Option<(u32, NodeId)>,
    /// Its conditional and indexed branches, in text order.
    pub branches: Vec<Branch>,
    /// Notes on what may be slow or wrong, in text order.
    pub findings: Vec<Finding>,
    /// Each instruction, with its class and its innermost loop.
    placed: Vec<(NodeId, Option<Class>, Option<usize>)>,
}

impl Summarizer {
    /// Finds the calls and the uses of variables in all of a module.
    pub fn new(module: Module<'_>, resolver: &mut Resolver) -> Self {
        Task::new(async |pace| Self::new_paced(module, &|_| None, resolver, &pace).await).finish()
    }

    pub(crate) async fn new_paced(
        module: Module<'_>,
        kept: KeptReferences<'_>,
        resolver: &mut Resolver,
        pace: &Pace,
    ) -> Self {
        Self { links: Links::of(module, kept, resolver, pace).await }
    }

    /// Summarises a function of that module. A prototype gives `None`.
    pub fn summarize(&self, function: Function<'_>, resolver: &mut Resolver) -> Option<Summary> {
        let flow = Arc::new(Flow::of(function.node(), resolver)?);
        let values = Values::of(function.node(), flow.clone(), resolver).map(Arc::new);
        let accesses =
            values.map(|values| Accesses::of(function.node(), values, Setting::default(), resolver));
        Task::new(async |pace| {
            self.summarize_paced(function, &flow, accesses.as_ref(), resolver, &pace).await
        })
        .finish()
    }

    pub(crate) async fn summarize_paced(
        &self,
        function: Function<'_>,
        flow: &Flow,
        accesses: Option<&Accesses>,
        resolver: &mut Resolver,
        pace: &Pace,
    ) -> Option<Summary> {
        let own = self.links.index_of(function.node().id())?;
        let memory = self.memory_paced(function, pace).await?;
        let live_registers = flow.live_registers_paced(&pace.stage(0.0..0.3)).await.unwrap_or_default();
        let mut peak_registers = None;
        let note = |(&count, &id)| {
            if peak_registers.is_none_or(|(most, _)| count > most) {
                peak_registers = Some((count, id));
            }
        };
        live_registers.iter().zip(flow.instructions()).for_each_paced(pace, note).await;

        let pace = &pace.stage(0.3..1.0);
        let body = Body::of(function, flow, resolver, pace).await;
        let (mix, loops) = mix::by_class(&body).await;
        let traffic = mix::traffic(&body).await;
        let branches = divergence::branches(&body, &pace.stage(0.55..0.8)).await;
        pace.report(4, 5);
        let bounds = function.signature().directives().filter(|bound| bound.numbers().next().is_some());
        let place = |index| (body.id(index), body.class(index), body.innermost_loop(index));
        Some(Summary {
            launch_bounds: bounds.map(|bound| (bound.name().into(), bound.numbers().collect())).collect(),
            callers: self.links.callers(own, pace).await,
            callees: self.links.callees(own, pace).await,
            indirect_calls: self.links.entities[own].indirect_calls.clone(),
            findings: findings::find(&body, &memory, accesses).await,
            placed: (0..body.forms.len()).map(place).collect_paced(pace).await,
            needs: body.needs,
            memory,
            mix,
            loops,
            traffic,
            live_registers,
            peak_registers,
            branches,
        })
    }

    /// [`Summary::memory`] alone, which needs no flow.
    async fn memory_paced(&self, function: Function<'_>, pace: &Pace) -> Option<Memory> {
        Some(Memory::of(function, self.links.index_of(function.node().id())?, &self.links, pace).await)
    }
}

impl Summary {
    /// A sentence that says why there is no [peak of live registers](Self::peak_registers), if there is none.
    pub fn why_no_peak(&self) -> Option<&'static str> {
        self.peak_registers.is_none().then_some(if self.placed.is_empty() {
            "The function has no instructions."
        } else {
            "So many registers are live through so many blocks that counting them would take too long."
        })
    }

    /// The instructions behind one count of a [`Mix`]: the function's, or that of one of [`loops`](Self::loops).
    pub fn instructions(&self, class: Option<Class>, within: Option<usize>) -> Vec<NodeId> {
        let mut is_inside = alloc::vec![None; self.loops.len()];
        if let Some(wanted) = within.and_then(|wanted| is_inside.get_mut(wanted)) {
            *wanted = Some(true);
        }
        // Loops may nest thousands deep, so each is judged once.
        let mut is_within = |innermost: Option<usize>| {
            let around = || core::iter::successors(innermost, |&index| self.loops[index].parent);
            let answer = around().find_map(|index| is_inside[index]).unwrap_or(false);
            around().find(|&index| is_inside[index].replace(answer).is_some());
            answer
        };
        let of_class = self.placed.iter().filter(|&&(_, own, _)| own == class);
        of_class
            .filter(|&&(.., innermost)| within.is_none() || is_within(innermost))
            .map(|&(id, ..)| id)
            .collect()
    }
}
