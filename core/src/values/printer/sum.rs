//! Writes sums, with their terms in the order that a person would choose.

use alloc::{format, string::String, vec::Vec};
use core::cmp::Reverse;

use super::writer::{Binding, LARGEST_DECIMAL, LARGEST_POWER, Text, Writer, mask, number};
use crate::values::{Dependence, Expr, ExprId, Input, Operator, Sign, Term, low_bits};

impl<'a> Writer<'a> {
    /// There is at least one term.
    pub fn sum(&mut self, mut terms: Vec<Term>, mut constant: u64, bits: u32) -> Text {
        let values = self.values;
        // `2·(8·x)` is `16·x`, also where the inner sum was widened, if that cannot wrap.
        for index in 0..terms.len() {
            let Term { expr, factor } = terms[index];
            let Expr::Extend(Sign::Unsigned, narrow) = values.expr(expr) else { continue };
            let inner = values.arena.linear(narrow);
            if (factor == 1 || inner.terms.len() == 1)
                && values.name(narrow).is_none()
                && values.parts.named_stem(narrow).is_none()
                && values.arena.exact_max(&inner).is_some()
            {
                let mut scaled = inner
                    .terms
                    .iter()
                    .map(|term| Term { factor: term.factor.wrapping_mul(factor) & low_bits(bits), ..*term });
                terms[index] = scaled.next().unwrap_or(terms[index]);
                terms.extend(scaled);
                constant = constant.wrapping_add(inner.constant.wrapping_mul(factor)) & low_bits(bits);
            }
        }
        // A pointer comes first, then what is the same for all threads, and within each the greater strides.
        terms.sort_unstable_by_key(|term| {
            let is_pointer = match values.expr(term.expr) {
                Expr::Input(Input::Variable(_) | Input::Window(_)) => true,
                Expr::Input(Input::Parameter { .. } | Input::Unknown(_)) => bits == 64,
                _ => false,
            };
            let (factor, dependence) = (Sign::Signed.read(term.factor, bits), values.dependence(term.expr));
            let is_product = matches!(values.expr(term.expr), Expr::Binary(Operator::Mul, ..));
            let by_thread = dependence.has(Dependence::THREAD);
            (factor < 0, !(is_pointer && factor == 1), !is_product, by_thread, Reverse(factor), term.expr)
        });
        let signed = |word: u64| {
            let value = Sign::Signed.read(word, bits);
            if value.unsigned_abs() <= LARGEST_DECIMAL {
                (value < 0, value.unsigned_abs() as u64)
            } else {
                (false, word)
            }
        };
        let mut pieces: Vec<_> = terms
            .iter()
            .map(|term| {
                let ((is_negative, factor), inner) = (signed(term.factor), self.widened(term.expr));
                let piece = self.multiple(factor, term.expr);
                // Two constants would look as if they could be added.
                let has_constants =
                    constant != 0 && matches!(inner, Some(Expr::Sum { constant: 1.., .. })) && factor == 1;
                (is_negative, if has_constants { Text::word(piece.at_least(Binding::Word)) } else { piece })
            })
            .collect();
        if constant != 0 {
            let (is_negative, size) = signed(constant);
            pieces.insert(
                if pieces[0].0 && !is_negative { 0 } else { pieces.len() },
                (is_negative, number(size.into())),
            );
        }
        if let [(false, _)] = pieces[..] {
            return pieces.remove(0).1;
        }
        let mut text = String::new();
        for (is_negative, piece) in pieces {
            text += [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(is_negative)];
            // A sum inside a sum is one that was widened.
            text += &piece.at_least(if !is_negative {
                Binding::Sum
            } else if text == "-" {
                Binding::Product
            } else {
                Binding::Quotient
            });
        }
        Text(text, Binding::Sum)
    }

    /// What an expression widens, if it does.
    fn widened(&self, id: ExprId) -> Option<Expr<'a>> {
        if let Expr::Extend(_, narrow) = self.values.expr(id) { Some(self.values.expr(narrow)) } else { None }
    }

    fn multiple(&mut self, factor: u64, id: ExprId) -> Text {
        let digits = self.values.arena.as_digits(id);
        let is_in_place =
            factor == digits.divisor && factor.is_power_of_two() && self.values.name(id).is_none();
        match digits.modulus.filter(|modulus| modulus.is_power_of_two()) {
            _ if factor == 1 => self.integer(id),
            Some(modulus) if is_in_place && (modulus == 2 || factor > LARGEST_POWER) => {
                self.bits(digits.whole, "&", mask(factor.wrapping_mul(modulus - 1)))
            }
            _ if factor > LARGEST_POWER && factor.is_power_of_two() => {
                self.bits(id, "<<", number(factor.ilog2().into()))
            }
            _ => Text(format!("{}·{}", number(factor.into()).0, self.factor(id)), Binding::Product),
        }
    }

    /// One side of a product. A multiple that was widened keeps its brackets, since it may have wrapped.
    pub fn factor(&mut self, id: ExprId) -> String {
        let is_multiple = matches!(self.widened(id), Some(Expr::Sum { .. }));
        self.integer(id).at_least(if is_multiple { Binding::Word } else { Binding::Product })
    }
}
