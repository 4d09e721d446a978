//! The operands that pack several fields, each cut into those.

use alloc::vec::Vec;

use super::Builder;
use crate::{
    isa::{Resolved, layout::LayoutUse},
    paced::sort,
    syntax::ast::Operand,
    task::Pace,
    values::{
        ExprId,
        arena::Substitution,
        descriptors::{ADDRESS_BITS, Packed},
    },
};

/// The effort of cutting one operand.
const OPERAND_EFFORT: usize = 8;

/// A packed operand, whose expression may still have the phis of loops.
pub(super) struct Uncut {
    instruction: usize,
    used: &'static LayoutUse,
    whole: Option<ExprId>,
}

impl<'a> Builder<'a> {
    pub(super) fn note_packed(&mut self, instruction: usize, resolved: &Resolved<'a>) {
        if resolved.form().layout_uses().is_empty() {
            return;
        }
        for operand in resolved.operands() {
            let Some(used) = resolved.form().layout_of(operand.slot_index, resolved.facts()) else {
                continue;
            };
            let whole = match (operand.operand, resolved.operand_type(operand.slot.id)) {
                (Operand::Address(_), _) | (_, None) => self.read_bits(operand.operand, ADDRESS_BITS),
                (_, Some(of)) => self.read(operand.operand, of),
            };
            self.uncut.push(Uncut { instruction, used, whole });
        }
    }

    /// All packed operands, in text order.
    pub(super) async fn cut_packed(&mut self, closed: &mut Substitution, pace: &Pace) -> Vec<Packed> {
        let mut by_text = self.uncut.iter().enumerate().map(|(index, it)| (it.instruction, index)).collect();
        sort(&mut by_text, pace).await;
        let mut packed = Vec::with_capacity(by_text.len());
        for (_, index) in by_text {
            let Uncut { instruction, used, whole } = self.uncut[index];
            let whole = whole.map(|whole| closed.apply(&mut self.arena, whole).unwrap_or(whole));
            packed.push(Packed::new(&mut self.arena, instruction, used, whole));
            pace.spend(OPERAND_EFFORT).await;
        }
        packed
    }
}
