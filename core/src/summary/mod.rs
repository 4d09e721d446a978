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
mod divergence;
mod findings;
mod links;
mod memory;
mod mix;
mod ptxas;

use alloc::{string::String, vec::Vec};

use hashbrown::HashSet;

use self::links::Links;
pub use self::{
    divergence::Branch,
    findings::{Finding, FindingKind},
    links::Call,
    memory::{Footprint, Memory},
    mix::{LoopMix, Mix, Traffic},
    ptxas::Assembled,
};
use crate::{
    flow::Flow,
    isa::{self, Class, Needs, Resolved, Resolver, Rule, SpecialRegister},
    syntax::{
        Module, Node, NodeId,
        ast::{Function, Instruction, Reference},
    },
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
    /// The most virtual registers live at once, and the first instruction before which they are.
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
        Self { links: Links::of(module, resolver) }
    }

    /// Summarises a function of that module. A prototype gives `None`.
    pub fn summarize(&self, function: Function<'_>, resolver: &mut Resolver) -> Option<Summary> {
        let own = self.links.index_of(function.node().id())?;
        let body = Body::of(function, resolver)?;
        let memory = Memory::of(function, own, &self.links);
        let (mix, loops) = mix::by_class(&body);
        let live = body.flow.live_registers().into_iter().zip(body.flow.instructions().iter().copied());
        let bounds = function.signature().directives().filter(|bound| bound.numbers().next().is_some());
        let placed = body.flow.instructions().iter().enumerate();
        Some(Summary {
            launch_bounds: bounds.map(|bound| (bound.name().into(), bound.numbers().collect())).collect(),
            callers: self.links.callers(own),
            callees: self.links.callees(own),
            indirect_calls: self.links.entities[own].indirect_calls.clone(),
            mix,
            loops,
            traffic: mix::traffic(&body),
            needs: needs(&body),
            peak_registers: live.min_by_key(|&(count, _)| core::cmp::Reverse(count)),
            branches: divergence::branches(&body),
            findings: findings::find(&body, &memory),
            memory,
            placed: placed.map(|(index, &id)| (id, body.class(index), body.innermost_loop(index))).collect(),
        })
    }
}

impl Summary {
    /// The instructions behind one count of a [`Mix`]: the function's, or that of one of [`loops`](Self::loops).
    pub fn instructions(&self, class: Option<Class>, within: Option<usize>) -> Vec<NodeId> {
        let is_within = |innermost: Option<usize>| {
            let mut around = core::iter::successors(innermost, |&index| self.loops[index].parent);
            within.is_none_or(|wanted| around.any(|index| index == wanted))
        };
        let chosen = self.placed.iter().filter(|&&(_, own, innermost)| own == class && is_within(innermost));
        chosen.map(|&(id, ..)| id).collect()
    }
}

/// A function's instructions, resolved once for every figure, and indexed as in its flow.
struct Body<'a> {
    function: Function<'a>,
    flow: Flow,
    resolved: Vec<Option<Resolved<'a>>>,
}

impl<'a> Body<'a> {
    fn of(function: Function<'a>, resolver: &mut Resolver) -> Option<Self> {
        let (flow, document) = (Flow::of(function.node(), resolver)?, function.node().document());
        let resolve = |&id: &NodeId| resolver.resolve(Instruction::cast(document.node(id)?)?);
        Some(Self { function, resolved: flow.instructions().iter().map(resolve).collect(), flow })
    }

    /// The instructions that have a form, with their indices.
    fn known(&self) -> impl Iterator<Item = (usize, &Resolved<'a>)> {
        self.resolved.iter().enumerate().filter_map(|(index, resolved)| Some((index, resolved.as_ref()?)))
    }

    fn class(&self, index: usize) -> Option<Class> {
        self.resolved[index].as_ref().map(|resolved| resolved.form().class())
    }

    fn innermost_loop(&self, index: usize) -> Option<usize> {
        self.flow.blocks()[self.flow.block_of(index)].innermost_loop
    }
}

/// Every name in an instruction.
fn names<'a>(instruction: Instruction<'a>) -> impl Iterator<Item = &'a str> {
    let leaves = instruction.node().descendants().filter(|node| !node.has_children());
    leaves.filter_map(Reference::cast).map(Reference::name)
}

/// The special registers in an instruction.
fn special_registers(instruction: Instruction<'_>) -> impl Iterator<Item = &'static SpecialRegister> {
    names(instruction).filter_map(SpecialRegister::from_name)
}

/// The first state space of an instruction, without any `::` part.
fn space<'a>(resolved: &Resolved<'a>) -> Option<&'a str> {
    resolved.spaces().next().map(Node::text)?.split("::").next()
}

fn needs(body: &Body<'_>) -> Needs {
    let of_instructions = body.known().flat_map(|(_, resolved)| {
        let rules = resolved.form().rules.iter();
        let own = rules.filter(|rule| rule.gate().is_some() && rule.when.holds(resolved.facts()));
        let registers = special_registers(resolved.instruction());
        own.filter_map(Rule::gate).chain(registers.flat_map(|register| register.entry.gates))
    });
    let directives = body.function.signature().directives();
    let of_header = directives
        .filter_map(|directive| isa::directives().iter().find(|entry| entry.name == directive.name()))
        .flat_map(|entry| entry.gates);
    // Each gate is tried on every architecture, so it should be there only once.
    let mut seen = HashSet::new();
    let gates: Vec<_> =
        of_instructions.chain(of_header).filter(|&gate| seen.insert(core::ptr::from_ref(gate))).collect();
    Needs::of(gates.iter().copied())
}
