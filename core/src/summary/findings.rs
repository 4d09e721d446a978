//! Notes on what may be slow or wrong. Each rule would rather miss a case than raise a false one.

use alloc::{collections::BTreeMap, format, string::String, vec, vec::Vec};
use core::cmp::Reverse;

use super::{
    Memory,
    body::Body,
    divergence,
    mix::{is_memory, transfer},
};
use crate::{
    accesses::{Accesses, Space},
    counted,
    isa::{Class, Effect, Form, Modifier, Opcode, OperandName, Resolved, SlotName, typed::StateSpace},
    paced::{Paced, filled, sort},
    syntax::{
        Node, NodeId,
        ast::{Operand, Reference},
    },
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
        /// Accesses to global memory that touch at least twice the sectors that they need.
        UncoalescedAccess = "uncoalesced-access",
        /// Accesses to shared memory in which lanes meet in a bank.
        BankConflict = "bank-conflict",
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

pub(super) async fn find(body: &Body<'_>, memory: &Memory, accesses: Option<&Accesses>) -> Vec<Finding> {
    let mut findings = vec![
        local_memory(body, memory).await,
        double_precision(body).await,
        division_in_loop(body).await,
        adjacent_loads(body).await,
    ];
    findings.extend(
        [Space::Global, Space::Shared].into_iter().filter_map(|space| wasteful(body, accesses?, space)),
    );
    findings.retain(|finding| !finding.places.is_empty());
    findings.sort_by_key(|finding| finding.places[0]);
    // Only these can be many, and they come in order.
    let (mut others, mut all) = (findings.into_iter().peekable(), Vec::new());
    for barrier in divergent_barriers(body).await {
        all.extend(core::iter::from_fn(|| others.next_if(|other| other.places[0] <= barrier.places[0])));
        all.push(barrier);
        body.pace.spend(1).await;
    }
    all.extend(others);
    all
}

fn wasteful(body: &Body<'_>, accesses: &Accesses, space: Space) -> Option<Finding> {
    // Which lanes share a row depends on the block's width, so a guess at that could raise a false alarm.
    (!accesses.is_block_assumed() || accesses.values().thread_axes() == 1).then_some(())?;
    let found = accesses.verdicts().iter().filter(|it| it.grade.is_bad() && it.space == Some(space));
    let worst = found.clone().rev().max_by_key(|verdict| (Reverse(verdict.grade), verdict.weight()))?;
    let (cost, cause) = (worst.cost?, accesses.cause(worst, body.function.node().document()));
    let mut places: Vec<_> = found.map(|verdict| verdict.instruction).collect();
    places.dedup();
    let at_worst = if places.len() > 1 { "At worst a" } else { "A" };
    let (kind, reason) = if space == Space::Shared {
        (
            FindingKind::BankConflict,
            format!("{at_worst} warp's access to shared memory takes {} turns, since {cause}.", cost.worst),
        )
    } else {
        let touched = counted(cost.worst as usize, "sector");
        (
            FindingKind::UncoalescedAccess,
            format!(
                "{at_worst} warp touches {touched} of global memory where {} would do, since {cause}.",
                cost.ideal
            ),
        )
    };
    Some(Finding { kind, reason, places })
}

async fn local_memory(body: &Body<'_>, memory: &Memory) -> Finding {
    let mut places = memory.local.variables.clone();
    if !places.is_empty() {
        body.for_each(is_memory, &mut |index, resolved| {
            if resolved.first_space() == Some(StateSpace::Local) && transfer(resolved).is_some() {
                places.push(body.id(index));
            }
        })
        .await;
        sort(&mut places, body.pace).await;
    }
    let reason = format!(
        "Each thread has {} bytes of local memory, which is far slower than registers. The usual causes are an \
         array with a variable index, an address passed to a call, `printf` and a debug build.",
        memory.local.bytes
    );
    Finding { kind: FindingKind::LocalMemory, reason, places }
}

async fn double_precision(body: &Body<'_>) -> Finding {
    Finding {
        kind: FindingKind::DoublePrecision,
        reason: "`f32` values are widened for `f64` arithmetic, which most GPUs run many times slower, although \
                 no `f64` is loaded or stored. The usual cause is a literal such as `0.5` where `0.5f` was meant."
            .into(),
        places: accidental_doubles(body).await.unwrap_or_default(),
    }
}

/// A kernel's `f64` arithmetic, if it only serves widened `f32` values.
async fn accidental_doubles(body: &Body<'_>) -> Option<Vec<NodeId>> {
    let has_types = |resolved: &Resolved<'_>, types: &[Modifier]| {
        resolved.types().map(Node::text).eq(types.iter().map(|it| it.name()))
    };
    let (flow, mut widenings) = (body.function.is_entry().then_some(body.flow)?, Vec::new());
    body.for_each(|form| form.class() == Class::Convert, &mut |index, resolved| {
        widenings.extend(has_types(resolved, &[Modifier::F64, Modifier::F32]).then_some(index));
    })
    .await;
    widenings.first()?;

    let (mut arithmetic, mut is_double) = (Vec::new(), filled(false, flow.name_count(), body.pace).await);
    body.for_each(|form| form.class() == Class::Float, &mut |index, resolved| {
        if has_types(resolved, &[Modifier::F64]) {
            arithmetic.push(body.id(index));
            flow.accesses_in(index).iter().for_each(|access| is_double[access.name] = true);
        }
    })
    .await;
    let touches_doubles = |index| flow.accesses_in(index).iter().any(|access| is_double[access.name]);
    let mut is_by_accident = false;
    widenings.into_iter().for_each_paced(body.pace, |index| is_by_accident |= touches_doubles(index)).await;
    // Doubles that are loaded, stored or passed are meant. Compilers may move them as `.b64`.
    let moves = |form: &Form| form.has_effect(Effect::Load) || form.has_effect(Effect::Store);
    body.for_each(moves, &mut |index, resolved| {
        is_by_accident &= !touches_doubles(index) && !resolved.has(Modifier::F64);
    })
    .await;
    is_by_accident.then_some(arithmetic)
}

async fn division_in_loop(body: &Body<'_>) -> Finding {
    let mut places = Vec::new();
    let divides =
        |form: &Form| matches!(form.opcode(), Opcode::Div | Opcode::Rem) && form.class() == Class::Integer;
    body.for_each(divides, &mut |index, resolved| {
        if body.innermost_loop(index).is_some()
            && let Some(Operand::Reference(divisor)) = resolved.operand_in(OperandName::B)
            && !is_constant(body, divisor)
        {
            places.push(body.id(index));
        }
    })
    .await;
    Finding {
        kind: FindingKind::DivisionInLoop,
        reason: "An integer is divided by a variable in a loop. GPUs have no instruction for that, so each \
                 division or remainder becomes a long sequence."
            .into(),
        places,
    }
}

/// Whether a register's one write is the move of a constant.
fn is_constant(body: &Body<'_>, register: Reference<'_>) -> bool {
    let writer = body.name(register).and_then(|name| body.resolve(body.flow.only_writer(name)?));
    writer.is_some_and(|writer| {
        writer.form().class() == Class::Move
            && matches!(writer.operand_in(OperandName::A), Some(Operand::Constant(_)))
    })
}

/// A plain scalar load from global memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ScalarLoad {
    /// Equal for two loads if nothing between them changes the base or the memory.
    stretch: (usize, usize, usize),
    bytes: i64,
    offset: i64,
    place: NodeId,
}

async fn adjacent_loads(body: &Body<'_>) -> Finding {
    let Body { flow, pace, .. } = *body;
    let (mut loads, mut start) = (Vec::new(), 0);
    for (index, form) in body.forms.iter().enumerate() {
        pace.spend(1).await;
        let Some(form) = form else { continue };
        if [Effect::Store, Effect::Call, Effect::Fence].iter().any(|&effect| form.has_effect(effect)) {
            start = index + 1;
        } else if is_memory(form) {
            if let Some((base, bytes, offset)) = body.resolve(index).as_ref().and_then(scalar_load)
                && let Some(base) = body.name(base)
            {
                start = start.max(flow.blocks()[flow.block_of(index)].instructions.start);
                let stretch = (start, base, flow.writes_above(base, index));
                loads.push(ScalarLoad { stretch, bytes, offset, place: body.id(index) });
            }
            pace.spend(3).await;
        }
    }
    sort(&mut loads, pace).await;
    let runs = loads.chunk_by(|first, next| {
        (first.stretch, first.bytes) == (next.stretch, next.bytes)
            && first.offset.checked_add(first.bytes) == Some(next.offset)
    });
    let mut places = Vec::new();
    for run in runs {
        // A run that is odd in length or in its start is more likely a stencil, and cannot be aligned.
        if run.len() >= SHORTEST_RUN && run.len() % 2 == 0 && run[0].offset % (2 * run[0].bytes) == 0 {
            run.iter().for_each_paced(pace, |load| places.push(load.place)).await;
        }
        pace.spend(1).await;
    }
    sort(&mut places, pace).await;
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
fn scalar_load<'a>(resolved: &Resolved<'a>) -> Option<(Reference<'a>, i64, i64)> {
    let (Effect::Load, bytes @ 1..=8) = transfer(resolved)? else { return None };
    let Operand::Address(address) = resolved.operand_in(OperandName::A)? else { return None };
    let is_plain = resolved.first_space() == Some(StateSpace::Global)
        && resolved.instruction().guard().is_none()
        && [SlotName::Vec, SlotName::Sem].into_iter().all(|slot| resolved.modifier_in(slot).is_none());
    is_plain.then_some((address.base()?, i64::from(bytes), address.offset()?))
}

/// In text order.
async fn divergent_barriers(body: &Body<'_>) -> Vec<Finding> {
    // One with a count of threads, or that is not aligned, is meant for warps that run different code.
    let is_for_all = |resolved: &Resolved<'_>| {
        let is_aligned = match resolved.opcode() {
            Opcode::BarSync | Opcode::BarRed => true,
            Opcode::BarrierSync | Opcode::BarrierRed => resolved.has(Modifier::Aligned),
            _ => false,
        };
        is_aligned && resolved.operand_in(OperandName::B).is_none()
    };
    let mut barriers = Vec::new();
    body.for_each(|form| form.class() == Class::Sync, &mut |index, resolved| {
        barriers.extend(is_for_all(resolved).then_some(index));
    })
    .await;
    let split_by = if barriers.is_empty() { Vec::new() } else { divergence::split_by_thread(body).await };
    let (mut findings, mut of_branch) = (Vec::<Finding>::new(), BTreeMap::new());
    for index in barriers {
        body.pace.spend(4).await;
        let Some(branch) = split_by[body.flow.block_of(index)] else { continue };
        let own = *of_branch.entry(branch).or_insert(findings.len());
        if let Some(finding) = findings.get_mut(own) {
            finding.places.push(body.id(index));
            continue;
        }
        let line = body.instruction(branch).map_or(0, |branch| branch.node().position().line);
        let reason = format!(
            "Whether a thread reaches this barrier depends on its index, through the branch on line {line}. \
             Unless the others reach it too or have exited, the block can hang or read stale data."
        );
        findings.push(Finding { kind: FindingKind::DivergentBarrier, reason, places: vec![body.id(index)] });
    }
    findings
}
