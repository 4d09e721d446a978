//! Static counts of instructions: by class, and by the memory that they move.

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use super::body::Body;
use crate::{
    isa::{Class, Effect, Form, Modifier, Resolved, Role, SlotName},
    paced::{Paced, sort},
    syntax::{NodeId, ast::Operand},
};

/// How many instructions there are of each class. `None` counts those that have no known form.
pub type Mix = BTreeMap<Option<Class>, usize>;

/// The instructions of one loop.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoopMix {
    /// The first instruction of its header.
    pub start: NodeId,
    /// The index of the loop directly around it.
    pub parent: Option<usize>,
    /// 1 for a loop inside no other.
    pub depth: usize,
    /// Its instructions, those of inner loops included.
    pub mix: Mix,
}

/// The loads, or the stores, of one width in one state space.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// [`Effect::Load`] or [`Effect::Store`].
    pub effect: Effect,
    /// Such as `global`, or `generic` if the instruction names none.
    pub space: String,
    /// What one thread moves with one instruction.
    pub bytes: u32,
    /// The instructions.
    pub instructions: Vec<NodeId>,
}

pub(super) async fn by_class(body: &Body<'_>) -> (Mix, Vec<LoopMix>) {
    let Body { flow, pace, .. } = *body;
    let loops = flow.loops().iter().map(|found| LoopMix {
        start: flow.instructions()[flow.blocks()[found.header].instructions.start],
        parent: found.parent,
        depth: found.depth,
        mix: Mix::new(),
    });
    let (mut whole, mut loops) = (Mix::new(), loops.collect_paced(pace).await);
    for index in 0..body.forms.len() {
        *whole.entry(body.class(index)).or_default() += 1;
        if let Some(innermost) = body.innermost_loop(index) {
            *loops[innermost].mix.entry(body.class(index)).or_default() += 1;
        }
        pace.spend(1).await;
    }
    let mut by_depth = loops.iter().map(|found| found.depth).zip(0..).collect_paced(pace).await;
    sort(&mut by_depth, pace).await;
    for (_, inner) in by_depth.into_iter().rev() {
        if let Some(parent) = flow.loops()[inner].parent {
            for (class, count) in loops[inner].mix.clone() {
                *loops[parent].mix.entry(class).or_default() += count;
            }
        }
        pace.spend(1).await;
    }
    (whole, loops)
}

pub(super) async fn traffic(body: &Body<'_>) -> Vec<Traffic> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    body.for_each(is_memory, &mut |index, resolved| {
        if let Some((effect, bytes)) = transfer(resolved) {
            let space =
                resolved.first_space().map_or("generic", |space| &Modifier::from(space.base()).name()[1..]);
            groups.entry((effect, space, bytes)).or_default().push(body.id(index));
        }
    })
    .await;
    let traffic = groups.into_iter().map(|((effect, space, bytes), instructions)| Traffic {
        effect,
        space: String::from(space),
        bytes,
        instructions,
    });
    traffic.collect()
}

/// Whether it may be a [`transfer`].
pub(super) fn is_memory(form: &Form) -> bool {
    form.class() == Class::Memory
}

/// The direction and the bytes of an instruction that moves data between registers and memory.
pub(super) fn transfer(resolved: &Resolved<'_>) -> Option<(Effect, u32)> {
    let form = resolved.form();
    let effect = match (form.class(), form.has_effect(Effect::Load), form.has_effect(Effect::Store)) {
        (Class::Memory, true, false) => Effect::Load,
        (Class::Memory, false, true) => Effect::Store,
        _ => return None,
    };
    let element = resolved.first_type()?.bits() / 8;
    if form.has_effect(Effect::Collective) {
        // A matrix's type is that of its elements, which come packed in 32-bit registers.
        let data = resolved.operands().find(|data| {
            (data.role == Role::Write) == (effect == Effect::Load)
                && !matches!(data.operand, Operand::Address(_))
        })?;
        let registers =
            if let Operand::Vector(vector) = data.operand { vector.elements().count() } else { 1 };
        return Some((effect, (registers as u32).saturating_mul(4)));
    }
    let lanes = resolved.modifier_as(SlotName::Vec);
    Some((effect, element * lanes.unwrap_or(1u32)))
}
