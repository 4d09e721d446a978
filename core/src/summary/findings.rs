//! Notes on what may be slow or wrong. Each rule would rather miss a case than raise a false one.

use alloc::{collections::BTreeMap, format, string::String, vec, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::{Body, Memory, divergence, mix::transfer, names, space};
use crate::{
    isa::{Class, Effect, Opcode, Resolved},
    syntax::{Node, NodeId, ast::Operand},
};

/// Two adjacent loads are too often `p[i]` and `p[i + 1]`, which no vector can do.
const SHORTEST_RUN: usize = 4;

named_enum! {
    /// What a [`Finding`] is about.
    pub enum FindingKind {
        /// Variables in local memory.
        LocalMemory = "local-memory",
        /// `f64` arithmetic on the data of an `f32` kernel.
        DoublePrecision = "double-precision",
        /// Integer division or remainder by a variable, in a loop.
        DivisionInLoop = "division-in-loop",
        /// Scalar loads of neighbouring addresses.
        AdjacentLoads = "adjacent-loads",
        /// A barrier of the whole block that only some threads may reach.
        DivergentBarrier = "divergent-barrier",
    }
}

/// Something that deserves a look. It is never an error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub kind: FindingKind,
    /// What was seen and why it matters, with code in backticks.
    pub reason: String,
    /// The instructions or declarators concerned, in text order. There is at least one.
    pub places: Vec<NodeId>,
}

pub(super) fn find(body: &Body<'_>, memory: &Memory) -> Vec<Finding> {
    let mut findings = vec![
        local_memory(body, memory),
        double_precision(body),
        division_in_loop(body),
        adjacent_loads(body),
    ];
    findings.extend(divergent_barriers(body));
    findings.retain(|finding| !finding.places.is_empty());
    findings.sort_by_key(|finding| finding.places[0]);
    findings
}

fn id(resolved: &Resolved<'_>) -> NodeId {
    resolved.instruction().node().id()
}

fn local_memory(body: &Body<'_>, memory: &Memory) -> Finding {
    let accesses = body
        .known()
        .filter(|(_, resolved)| space(resolved) == Some(".local") && transfer(resolved).is_some());
    let mut places = memory.local.variables.clone();
    if !places.is_empty() {
        places.extend(accesses.map(|(_, resolved)| id(resolved)));
        places.sort_unstable();
    }
    let reason = format!(
        "Each thread has {} bytes of local memory, which is far slower than registers. The usual causes are an \
         array with a variable index, an address passed to a call, `printf` and a debug build.",
        memory.local.bytes
    );
    Finding { kind: FindingKind::LocalMemory, reason, places }
}

fn double_precision(body: &Body<'_>) -> Finding {
    let having = |class: Class, types: &'static [&'static str]| {
        body.known().map(|(_, resolved)| resolved).filter(move |resolved| {
            resolved.form().class() == class && resolved.types().map(Node::text).eq(types.iter().copied())
        })
    };
    let arithmetic: Vec<_> = having(Class::Float, &[".f64"]).collect();
    let doubles: HashSet<_> = arithmetic.iter().flat_map(|resolved| names(resolved.instruction())).collect();
    let touches_doubles =
        |resolved: &Resolved<'_>| names(resolved.instruction()).any(|name| doubles.contains(name));
    // Doubles that are loaded, stored or passed are meant. Compilers may move them as `.b64`.
    let moves_doubles = |resolved: &Resolved<'_>| {
        let moves = resolved.form().has_effect(Effect::Load) || resolved.form().has_effect(Effect::Store);
        moves && (touches_doubles(resolved) || resolved.types().any(|name| name.text() == ".f64"))
    };
    let is_by_accident = body.function.is_entry()
        && having(Class::Convert, &[".f64", ".f32"]).any(touches_doubles)
        && !body.known().any(|(_, resolved)| moves_doubles(resolved));
    Finding {
        kind: FindingKind::DoublePrecision,
        reason: "`f32` values are widened for `f64` arithmetic, which most GPUs run many times slower, although \
                 no `f64` is loaded or stored. The usual cause is a literal such as `0.5` where `0.5f` was meant."
            .into(),
        places: arithmetic.into_iter().filter(|_| is_by_accident).map(id).collect(),
    }
}

fn division_in_loop(body: &Body<'_>) -> Finding {
    let mut divisions: Vec<_> = body
        .known()
        .filter(|(_, resolved)| matches!(resolved.opcode(), Opcode::Div | Opcode::Rem))
        .filter(|&(index, _)| {
            body.class(index) == Some(Class::Integer) && body.innermost_loop(index).is_some()
        })
        .filter_map(|(_, resolved)| match resolved.operand("b")? {
            Operand::Reference(divisor) => Some((id(resolved), divisor.name())),
            _ => None,
        })
        .collect();
    if !divisions.is_empty() {
        let constants = constant_registers(body);
        divisions.retain(|(_, divisor)| constants.get(divisor) != Some(&true));
    }
    Finding {
        kind: FindingKind::DivisionInLoop,
        reason: "An integer is divided by a variable in a loop. GPUs have no instruction for that, so each \
                 division or remainder becomes a long sequence."
            .into(),
        places: divisions.into_iter().map(|(place, _)| place).collect(),
    }
}

/// For each register that is written, whether its one write is the move of a constant.
fn constant_registers<'a>(body: &Body<'a>) -> HashMap<&'a str, bool> {
    let mut constants = HashMap::new();
    for (_, resolved) in body.known() {
        let is_constant = resolved.form().class() == Class::Move
            && matches!(resolved.operand("a"), Some(Operand::Constant(_)));
        for register in resolved.writes() {
            constants.entry(register.name()).and_modify(|known| *known = false).or_insert(is_constant);
        }
    }
    constants
}

/// A plain scalar load from global memory.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Load<'a> {
    /// Equal for two loads if nothing between them changes the base or the memory.
    stretch: (usize, &'a str, Option<usize>),
    bytes: i64,
    offset: i64,
    place: NodeId,
}

fn adjacent_loads(body: &Body<'_>) -> Finding {
    let (mut loads, mut writers, mut start) = (Vec::new(), HashMap::new(), 0);
    for (index, resolved) in body.known() {
        start = start.max(body.flow.blocks()[body.flow.block_of(index)].instructions.start);
        if let Some((base, bytes, offset)) = scalar_load(resolved) {
            let stretch = (start, base, writers.get(base).copied());
            loads.push(Load { stretch, bytes, offset, place: id(resolved) });
        }
        if [Effect::Store, Effect::Call, Effect::Fence]
            .iter()
            .any(|&effect| resolved.form().has_effect(effect))
        {
            start = index + 1;
        }
        writers.extend(resolved.writes().into_iter().map(|register| (register.name(), index)));
    }
    loads.sort_unstable();
    let runs = loads.chunk_by(|first, next| {
        (first.stretch, first.bytes) == (next.stretch, next.bytes)
            && first.offset.checked_add(first.bytes) == Some(next.offset)
    });
    // A run that is odd in length or in its start is more likely a stencil, and cannot be aligned.
    let runs = runs.filter(|run| run.len() >= SHORTEST_RUN);
    let runs = runs.filter(|run| run.len() % 2 == 0 && run[0].offset % (2 * run[0].bytes) == 0);
    let mut places: Vec<_> = runs.flatten().map(|load| load.place).collect();
    places.sort_unstable();
    Finding {
        kind: FindingKind::AdjacentLoads,
        reason:
            "Scalar loads read neighbouring addresses of global memory. If the address is aligned to their \
                 total size, a vector load, such as that of a `float4`, does it in one instruction."
                .into(),
        places,
    }
}

/// The base, width and offset of a load that could be part of a vector.
fn scalar_load<'a>(resolved: &Resolved<'a>) -> Option<(&'a str, i64, i64)> {
    let (Effect::Load, bytes @ 1..=8) = transfer(resolved)? else { return None };
    let Operand::Address(address) = resolved.operand("a")? else { return None };
    let is_plain = space(resolved) == Some(".global")
        && resolved.instruction().guard().is_none()
        && ["vec", "sem"].iter().all(|slot| resolved.modifier(slot).is_none());
    is_plain.then_some((address.base()?.name(), i64::from(bytes), address.offset()?))
}

fn divergent_barriers(body: &Body<'_>) -> Vec<Finding> {
    // One with a count of threads, or that is not aligned, is how warps with different jobs meet.
    let is_for_all = |resolved: &Resolved<'_>| {
        let is_aligned = match resolved.opcode() {
            Opcode::BarSync | Opcode::BarRed => true,
            Opcode::BarrierSync | Opcode::BarrierRed => resolved.modifier("aligned").is_some(),
            _ => false,
        };
        is_aligned && resolved.operand("b").is_none()
    };
    let barriers: Vec<_> = body.known().filter(|(_, resolved)| is_for_all(resolved)).collect();
    let split_by = if barriers.is_empty() { Vec::new() } else { divergence::split_by_thread(body) };
    let mut by_branch: BTreeMap<usize, Vec<NodeId>> = BTreeMap::new();
    for (index, barrier) in barriers {
        if let Some(branch) = split_by[body.flow.block_of(index)] {
            by_branch.entry(branch).or_default().push(id(barrier));
        }
    }
    let finding = |(branch, places): (usize, Vec<NodeId>)| {
        let line = body.resolved[branch].as_ref()?.instruction().node().position().line;
        let reason = format!(
            "Whether a thread reaches this barrier depends on its index, through the branch on line {line}. \
             Unless the others reach it too or have exited, the block can hang or read stale data."
        );
        Some(Finding { kind: FindingKind::DivergentBarrier, reason, places })
    };
    by_branch.into_iter().filter_map(finding).collect()
}
