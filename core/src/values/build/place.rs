//! Addresses, each taken apart into a base and an index.

use super::Builder;
use crate::{
    isa::{Addressing, Effect, Resolved, typed::StateSpace},
    syntax::ast::Operand,
    values::{Dependence, Expr, ExprId, Input, Operator, Place, Sign, Term, arena::Linear},
};

impl<'a> Builder<'a> {
    pub(super) fn note_places(&mut self, instruction: usize, resolved: &Resolved<'a>) {
        for operand in resolved.operands().filter(|operand| !matches!(operand.operand, Operand::Constant(_)))
        {
            let Some(addressing) = resolved.addressing(&operand) else { continue };
            // Without brackets, what could be in tensor memory is a descriptor.
            if addressing == Addressing::TensorMemory && !matches!(operand.operand, Operand::Address(_)) {
                continue;
            }
            let space = if let Addressing::Space(space) = addressing { Some(space.base()) } else { None };
            let is_wide = addressing == Addressing::Generic || space == Some(StateSpace::Global);
            let Some(address) =
                self.read_whole(operand.operand, if is_wide { self.address_bits } else { 32 })
            else {
                continue;
            };
            // Only an instruction that moves data between registers and memory has the type of what lies there.
            let (form, is_tensor_memory) = (resolved.form(), addressing == Addressing::TensorMemory);
            let has_elements = !form.has_effect(Effect::Async) && !is_tensor_memory;
            self.places.push(Place {
                node: operand.operand.node().id(),
                instruction,
                address,
                space,
                is_tensor_memory,
                base: None,
                offset: address,
                index: None,
                element_bytes: resolved.first_type().filter(|_| has_elements).map_or(0, |it| it.bits() / 8),
            });
        }
    }

    /// Fills in the rest of a place from its address.
    pub(super) fn split(&mut self, place: &mut Place) {
        let mut sum = self.arena.linear(place.address);
        let window = sum.terms.iter().find_map(|term| match self.arena.expr(term.expr) {
            Expr::Input(Input::Window(space)) if term.factor == 1 => Some((term.expr, space)),
            _ => None,
        });
        if let Some((window, space)) =
            window.filter(|&(_, space)| place.space.is_none_or(|named| named == space))
        {
            sum.add_term(window, u64::MAX);
            place.space = Some(space);
        }
        // An address in any other space has 32 bits, however wide its register is.
        if place.space.is_some_and(|space| space != StateSpace::Global) && sum.bits > 32 {
            let wide = self.arena.sum(sum);
            let narrow = self.arena.resize(wide, Sign::Unsigned, 32);
            sum = self.arena.linear(narrow);
        }
        place.space = place.space.or_else(|| self.only_window(place.address));
        place.base = self.base_of(&sum).filter(|_| !place.is_tensor_memory);
        if let Some(base) = place.base {
            sum.add_term(base, u64::MAX);
            place.space = place.space.or(self.space_of(base));
        }
        let size = u64::from(place.element_bytes);
        if place.base.is_some() && size > 0 && sum.is_multiple_of(size) {
            place.index = Some(self.arena.sum(sum.clone().divided(size, Sign::Signed)));
        }
        place.offset = self.arena.sum(sum);
    }

    /// Dynamic shared memory often holds several arrays of different types, and then an index would mislead.
    pub(super) fn count_mixed_memory_in_bytes(&self, places: &mut [Place]) {
        let dynamic = |place: &Place| match self.arena.expr(place.base?) {
            Expr::Input(Input::Variable(index)) if self.variables[index as usize].is_unsized => {
                Some(index as usize)
            }
            _ => None,
        };
        let mut sizes = alloc::vec![None; self.variables.len()];
        for (place, variable) in places.iter().filter_map(|place| Some((place, dynamic(place)?))) {
            let size = sizes[variable].get_or_insert(place.element_bytes);
            *size = if *size == place.element_bytes { *size } else { 0 };
        }
        places
            .iter_mut()
            .filter(|place| dynamic(place).is_some_and(|it| sizes[it] == Some(0)))
            .for_each(|place| place.index = None);
    }

    /// The space of a generic address whose bits have been mixed, as by a swizzle.
    fn only_window(&self, address: ExprId) -> Option<StateSpace> {
        let mut only = None;
        let mut is_only = |input| match self.arena.expr(input) {
            Expr::Input(Input::Window(space)) => *only.get_or_insert(space) == space,
            _ => true,
        };
        let is_mixed =
            self.arena.as_binary(self.arena.linear(address).terms.last()?.expr, Operator::Xor).is_some();
        (is_mixed && self.arena.all_inputs(address, Dependence::ADDRESS, &mut is_only)).then_some(only)?
    }

    /// The term that is most surely a pointer.
    fn base_of(&self, sum: &Linear) -> Option<ExprId> {
        // Beside a choice between pointers, a wide parameter is an offset.
        let may_be_pointer = |term: &Term| {
            term.factor == 1
                && (matches!(self.arena.expr(term.expr), Expr::Select(..))
                    && self.arena.bounds(term.expr).max >> 32 != 0
                    || self.arena.dependence(term.expr).has(Dependence::ADDRESS))
        };
        let is_wide = sum.bits == self.address_bits && !sum.terms.iter().any(may_be_pointer);
        let rank = |term: &Term| {
            let rank = match self.arena.expr(term.expr) {
                _ if term.factor != 1 => return None,
                Expr::Input(Input::Variable(_)) => 0,
                Expr::Input(_) if self.pointers.contains(&term.expr) => 1,
                Expr::Input(Input::Parameter { .. }) if is_wide => 2,
                Expr::Input(Input::Unknown(_)) if is_wide => 3,
                _ => return None,
            };
            Some((rank, term.expr))
        };
        sum.terms.iter().filter_map(rank).min().map(|(_, base)| base)
    }

    /// The space of a generic address that starts from a base. The host can give a kernel only global addresses.
    fn space_of(&self, base: ExprId) -> Option<StateSpace> {
        match self.arena.expr(base) {
            Expr::Input(Input::Variable(index)) => self.variables[index as usize].space,
            Expr::Input(Input::Parameter { .. }) => self.function?.is_entry().then_some(StateSpace::Global),
            _ => None,
        }
    }
}
