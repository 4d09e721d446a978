//! Writes the operators that have two operands.

use alloc::{format, string::ToString};

use super::writer::{Binding, LARGEST_DECIMAL, LARGEST_POWER, Text, Writer, mask, number};
use crate::{
    isa::WARP_SIZE,
    values::{Dependence, Expr, ExprId, Input, Operator, Sign, low_bits},
};

impl Writer<'_> {
    pub fn bits(&mut self, a: ExprId, symbol: &str, b: Text) -> Text {
        // A chain of one operator needs no brackets.
        let is_same = |operator| {
            [(Operator::And, "&"), (Operator::Or, "|"), (Operator::Xor, "^")].contains(&(operator, symbol))
        };
        let is_chain = matches!(self.values.expr(a), Expr::Binary(operator, ..) if is_same(operator));
        let a = self.integer(a).at_least(if is_chain { Binding::Bits } else { Binding::Product });
        Text(format!("{a} {symbol} {}", b.at_least(Binding::Product)), Binding::Bits)
    }

    pub fn binary(&mut self, operator: Operator, a: ExprId, b: ExprId) -> Text {
        let (values, fixed) = (self.values, self.values.bounds(b).constant());
        let large_power = fixed.filter(|&it| it > LARGEST_POWER && it.is_power_of_two());
        let is_lane = values.block_shape.has_warps_along_x()
            && (values.expr(a), fixed) == (Expr::Input(Input::ThreadIndex(0)), Some(WARP_SIZE as u64));
        let (symbol, binding) = match (operator, large_power) {
            (Operator::Rem(Sign::Unsigned), _) if is_lane => return Text::word("lane"),
            (Operator::Div(Sign::Unsigned), Some(power)) => {
                return self.bits(a, ">>", number(power.ilog2().into()));
            }
            (Operator::Rem(Sign::Unsigned), Some(power)) => return self.bits(a, "&", mask(power - 1)),
            (Operator::Eq | Operator::Less(_), _) => return self.comparison(operator, a, b, true),
            (Operator::MulHigh(_), _) => return self.call("mulhi", &[a, b]),
            (Operator::Min(_), _) => return self.call("min", &[a, b]),
            (Operator::Max(Sign::Signed), _)
                if values.arena.as_multiple(b) == (low_bits(values.bits(a)), a) =>
            {
                return self.call("abs", &[a]);
            }
            (Operator::Max(_), _) => return self.call("max", &[a, b]),
            (Operator::DivCeil, _) => {
                return Text::word(format!("ceil({})", self.binary(Operator::Div(Sign::Signed), a, b).0));
            }
            (Operator::Mul, _) => {
                // As in `ctaid.x·ntid.x` and `n·k`.
                let is_late =
                    |id| matches!(values.expr(id), Expr::Input(Input::BlockSize(_) | Input::Counter(_)));
                let [a, b] = if is_late(a) && !is_late(b) { [b, a] } else { [a, b] };
                let [a, b] = [a, b].map(|it| self.factor(it));
                return Text(format!("{a}·{b}"), Binding::Product);
            }
            (Operator::Div(_), _) => ("/", Binding::Quotient),
            (Operator::Rem(_), _) => ("%", Binding::Quotient),
            (Operator::Shl, _) => ("<<", Binding::Bits),
            (Operator::Shr(_), _) => (">>", Binding::Bits),
            (Operator::And, _) => {
                if values.bits(a) == 1 {
                    ("&&", Binding::Logic)
                } else {
                    ("&", Binding::Bits)
                }
            }
            (Operator::Or, _) => {
                if values.bits(a) == 1 {
                    ("||", Binding::Logic)
                } else {
                    ("|", Binding::Bits)
                }
            }
            (Operator::Xor, _) => ("^", Binding::Bits),
        };
        if binding == Binding::Bits {
            let second = fixed.filter(|_| symbol.len() == 1).map_or_else(|| self.integer(b), mask);
            return self.bits(a, symbol, second);
        }
        let [a, b] = [(a, Binding::Quotient), (b, Binding::Word)].map(|(id, least)| {
            let is_chain = matches!(values.expr(id), Expr::Binary(own, ..) if own == operator);
            let in_logic = if is_chain { Binding::Logic } else { Binding::Comparison };
            self.integer(id).at_least(if binding == Binding::Logic { in_logic } else { least })
        });
        Text(format!("{a} {symbol} {b}"), binding)
    }

    pub fn comparison(&mut self, operator: Operator, a: ExprId, b: ExprId, holds: bool) -> Text {
        if let Some(range) = self.range_test(operator, a, b, holds) {
            return range;
        }
        // What varies most goes on the left, as in `i < n` and `n > 0`.
        let rank = |id| {
            [Dependence::THREAD, Dependence::COUNTER, Dependence::UNKNOWN, Dependence::ANY]
                .map(|it| self.values.dependence(id).has(it))
        };
        let is_swapped = rank(a) < rank(b);
        let symbols = if operator == Operator::Eq {
            ["!=", "=="]
        } else if is_swapped {
            ["<=", ">"]
        } else {
            [">=", "<"]
        };
        let [a, b] =
            if is_swapped { [b, a] } else { [a, b] }.map(|it| match self.values.bounds(it).constant() {
                Some(value) if operator == Operator::Less(Sign::Signed) => {
                    Sign::Signed.read(value, self.values.bits(it)).to_string()
                }
                _ => self.integer(it).at_least(Binding::Sum),
            });
        Text(format!("{a} {} {b}", symbols[usize::from(holds)]), Binding::Comparison)
    }

    /// Compilers test `low <= x < high` with one unsigned comparison of `x - low`.
    fn range_test(&mut self, operator: Operator, a: ExprId, b: ExprId, holds: bool) -> Option<Text> {
        let (values, bits) = (self.values, self.values.bits(a));
        let fixed = |id| values.bounds(id).constant().filter(|&it| u128::from(it) < LARGEST_DECIMAL);
        let (sum, length, is_inside) = match (fixed(a), fixed(b)) {
            (None, Some(length)) => (a, length, holds),
            (Some(last), None) => (b, last + 1, !holds),
            _ => return None,
        };
        let Expr::Sum { terms, constant } = values.expr(sum) else { return None };
        let low = -Sign::Signed.read(constant, bits);
        let may_wrap = low > 0 && !values.bounds(sum).is_non_negative(bits);
        (operator == Operator::Less(Sign::Unsigned) && may_wrap && bits >= 32).then(|| {
            let tested = self.sum(terms.to_vec(), 0, bits).at_least(Binding::Sum);
            let text = format!("{low} <= {tested} < {}", low + i128::from(length));
            if is_inside { Text(text, Binding::Comparison) } else { Text::word(format!("!({text})")) }
        })
    }
}
