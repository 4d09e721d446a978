//! Inferring the type in which to display each register, since many are declared as plain bits.

use alloc::{collections::VecDeque, vec, vec::Vec};

use crate::{
    isa::{Type, TypeKind},
    sim::{
        ElementType,
        program::{Action, Op, RegisterInfo, RowIndex, TaintRule, ValueSource, WarpOp},
    },
};

/// How to show values of a type, unless it is untyped or has no such form.
pub(super) fn element_type(of: &Type) -> Option<ElementType> {
    ElementType::from_name(&of.name()[1..])
}

/// What a declaration or a use says that a register holds.
#[derive(Clone, Copy)]
pub(super) enum DisplayType {
    Number(ElementType),
    /// Several values, or one that has no [`ElementType`].
    Other,
}

impl DisplayType {
    /// `None` for plain bits.
    pub fn of(of: &Type) -> Option<Self> {
        (of.holds != TypeKind::Bits).then(|| element_type(of).map_or(Self::Other, Self::Number))
    }
}

/// Gives each register its own type, or else that of the nearest one that it is copied from or to.
pub(super) fn choose_types(
    registers: &mut [RegisterInfo],
    mut display_types: Vec<Option<DisplayType>>,
    ops: &[Op],
) {
    let mut partners = vec![Vec::new(); registers.len()];
    for (from, to) in ops.iter().flat_map(copies) {
        if registers[from].bits == registers[to].bits {
            partners[from].push(to);
            partners[to].push(from);
        }
    }
    let mut known: VecDeque<_> =
        (0..display_types.len()).filter(|&row| display_types[row].is_some()).collect();
    while let Some(row) = known.pop_front() {
        for &partner in &partners[row] {
            if display_types[partner].is_none() {
                display_types[partner] = display_types[row];
                known.push_back(partner);
            }
        }
    }
    for (register, display_type) in registers.iter_mut().zip(display_types) {
        let size = register.bits as usize / 8;
        register.shown_as = match display_type {
            Some(DisplayType::Number(shown)) if shown.size() == size => Some(shown),
            Some(DisplayType::Other) => None,
            _ => ElementType::unsigned(size),
        };
    }
}

/// The pairs of registers between which a move, select or shuffle passes a value unchanged.
fn copies(op: &Op) -> impl Iterator<Item = (RowIndex, RowIndex)> {
    op.inputs.iter().enumerate().filter_map(|(input, source)| {
        let output = match (&op.action, input) {
            (Action::Move, _) => input,
            (Action::Compute(_, TaintRule::Chosen), 0 | 1) => 0,
            (Action::Warp { op: WarpOp::Shuffle(_), .. }, 1) => 0,
            _ => return None,
        };
        let &ValueSource::Register(from) = source else { return None };
        Some((from, (*op.outputs.get(output)?)?))
    })
}
