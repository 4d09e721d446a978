//! Cutting the expression of a packed operand into its fields.

use alloc::boxed::Box;
#[cfg(feature = "sim")]
use alloc::string::String;

#[cfg(feature = "sim")]
use crate::isa::{Resolved, layout::Reading};
use crate::{
    isa::layout::{BitField, Encoding, Layout, LayoutUse},
    values::{
        Expr, ExprId, Operator, Sign, Values,
        arena::{Arena, Linear},
        low_bits,
    },
};

/// Shared and tensor memory have addresses of this width.
pub(super) const ADDRESS_BITS: u32 = 32;

/// What is known of one field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cut {
    Bits(u16),
    /// Its value, and not its bits.
    Value(ExprId),
    /// Some of its reserved bits are wrong.
    Violated,
    Unknown,
}

/// One packed operand of one instruction.
#[derive(Clone, Debug)]
pub(super) struct Packed {
    pub instruction: usize,
    pub used: &'static LayoutUse,
    /// What the fields count from.
    pub base: Option<ExprId>,
    /// In the order of the layout's.
    pub fields: Box<[Cut]>,
}

impl Packed {
    pub fn new(
        arena: &mut Arena,
        instruction: usize,
        used: &'static LayoutUse,
        whole: Option<ExprId>,
    ) -> Self {
        let Layout { is_relative, fields, .. } = *used.layout;
        let split = whole.filter(|_| is_relative).map(|address| without_base(arena, address));
        let (base, whole) = split.map_or((None, whole), |(base, offset)| (base, Some(offset)));
        let cut = |own| whole.map_or(Cut::Unknown, |whole| field(arena, whole, own, is_relative));
        let mut fields: Box<[Cut]> = fields.iter().map(cut).collect();
        // Of a descriptor that is loaded or passed in whole, an address would only repeat where its bits are.
        if !is_relative && fields.iter().all(|cut| matches!(cut, Cut::Value(_) | Cut::Unknown)) {
            fields.fill(Cut::Unknown);
        }
        Self { instruction, used, base, fields }
    }

    /// The expressions that are written for it.
    pub fn exprs(&self) -> impl Iterator<Item = ExprId> {
        let values =
            self.fields.iter().filter_map(|&cut| if let Cut::Value(expr) = cut { Some(expr) } else { None });
        self.base.into_iter().chain(values)
    }
}

#[cfg(feature = "sim")]
impl Values {
    /// The expression of a field that varies, in an instruction's packed operand with this label.
    pub(crate) fn packed_expr(&self, instruction: usize, label: &str, field: &str) -> Option<ExprId> {
        let (_, Cut::Value(expr)) = self.packed_field(instruction, label, field)? else { return None };
        Some(expr)
    }

    /// The words for the value of one that is constant and valid.
    pub(crate) fn packed_words(
        &self,
        instruction: usize,
        resolved: &Resolved<'_>,
        label: &str,
        field: &str,
    ) -> Option<String> {
        let (field, Cut::Bits(bits)) = self.packed_field(instruction, label, field)? else { return None };
        match field.read(bits, resolved.facts(), &|name| name.into()) {
            Reading::Usual(words) | Reading::Notable(words) => Some(words),
            Reading::Invalid(_) | Reading::Unknown => None,
        }
    }

    fn packed_field(&self, instruction: usize, label: &str, name: &str) -> Option<(&BitField, Cut)> {
        let packed = self.packed_in(instruction).iter().find(|packed| packed.used.label == label)?;
        packed
            .used
            .layout
            .fields
            .iter()
            .zip(packed.fields.iter().copied())
            .find(|(field, _)| field.name == name)
    }
}

impl Values {
    /// The packed operands of an instruction, in the order written.
    pub(super) fn packed_in(&self, instruction: usize) -> &[Packed] {
        let rest = &self.packed[self.packed.partition_point(|packed| packed.instruction < instruction)..];
        &rest[..rest.iter().take_while(|packed| packed.instruction == instruction).count()]
    }
}

/// The terms of an address that may be anything, and the rest.
fn without_base(arena: &mut Arena, address: ExprId) -> (Option<ExprId>, ExprId) {
    let mut offset = arena.linear(address);
    let base = offset.take(|term| term.factor == 1 && arena.bounds(term.expr).max >= low_bits(ADDRESS_BITS));
    ((!base.terms.is_empty()).then(|| arena.sum(base)), arena.sum(offset))
}

fn field(arena: &mut Arena, whole: ExprId, field: &BitField, is_coordinate: bool) -> Cut {
    let (bounds, width) = (arena.bounds(whole), arena.bits(whole));
    // An operand that is too narrow is an error, and says nothing of the bits that it lacks.
    let (zeros, ones) = (field.cut(bounds.zeros & low_bits(width)), field.cut(bounds.ones));
    if zeros | ones == field.cut(u64::MAX) {
        return Cut::Bits(ones);
    }
    let (low, length) = match (field.encoding.otherwise, field.pieces) {
        (Encoding::Reserved(fixed), _) if ones & !fixed | zeros & fixed != 0 => return Cut::Violated,
        (Encoding::Reserved(_), _) => return Cut::Unknown,
        (_, &[(low, high)]) if u32::from(high) < width => (u32::from(low), u32::from(high - low) + 1),
        _ => return Cut::Unknown,
    };
    let bits = arena.field(whole, low, length);
    if let Some(bits) = arena.as_constant(bits) {
        return Cut::Bits(bits as u16);
    }
    let value = match field.encoding.otherwise {
        Encoding::Address { low, high } => {
            let (low, sum) = (u32::from(low), Linear::zero(ADDRESS_BITS));
            let mut address =
                Unpacking { sum, low, end: u32::from(high) + 1, held: low + length, has_rounded: false };
            address.add(arena, bits, 1 << low);
            arena.sum(address.sum)
        }
        _ if is_coordinate => bits,
        _ => return Cut::Unknown,
    };
    if arena.is_within_limit(value) { Cut::Value(value) } else { Cut::Unknown }
}

/// Undoes the shifts and masks that put an address into a field.
///
/// The sum has the field's bits from `low` up to `end`, which is all that the encoding keeps of an address.
struct Unpacking {
    sum: Linear,
    low: u32,
    end: u32,
    /// Where the field itself ends, which may be past `end`.
    held: u32,
    /// Whether a term has been given back bits below `low`. Those of two terms could carry.
    has_rounded: bool,
}

impl Unpacking {
    fn add(&mut self, arena: &mut Arena, id: ExprId, factor: u64) {
        let factor = self.reduced(factor);
        if factor == 0 {
            return;
        }
        // Only these bits of the expression reach the field.
        let counting = low_bits(self.end.saturating_sub(factor.trailing_zeros()));
        let fits = |id| counting <= low_bits(arena.bits(id));
        let signed = |word| Sign::Signed.read(word, arena.bits(id)) as u64;
        let inner = match arena.expr(id) {
            Expr::Constant(_) | Expr::Sum { .. } if fits(id) => {
                let mut sum = arena.linear(id);
                self.sum.add_constant(self.reduced(signed(sum.constant).wrapping_mul(factor)));
                sum.terms.iter_mut().for_each(|term| term.factor = signed(term.factor).wrapping_mul(factor));
                return sum.terms.iter().for_each(|term| self.add(arena, term.expr, term.factor));
            }
            Expr::Extend(_, x) | Expr::Truncate(x) if fits(x) && fits(id) => Some((x, factor)),
            Expr::Binary(operator, x, y) => arena
                .as_constant(y)
                .and_then(|y| match operator {
                    Operator::Rem(Sign::Unsigned) => (y != 0 && y & counting == 0).then_some(factor),
                    Operator::And => (counting & !(y | arena.bounds(x).zeros) == 0).then_some(factor),
                    Operator::Or | Operator::Xor => (y & counting == 0).then_some(factor),
                    Operator::Div(Sign::Unsigned) => {
                        self.undivided(factor, y, arena.bounds(x).trailing_zeros())
                    }
                    _ => None,
                })
                .map(|factor| (x, factor)),
            _ => None,
        };
        match inner {
            Some((x, factor)) => self.add(arena, x, factor),
            None => {
                let term = arena.resize(id, Sign::Unsigned, ADDRESS_BITS);
                self.sum.add(arena, term, factor);
            }
        }
    }

    /// The factor of `x` that can stand for `factor·(x / divisor)`, where `x` ends in so many zeros.
    fn undivided(&mut self, factor: u64, divisor: u64, zeros: u32) -> Option<u64> {
        let shift = divisor
            .checked_ilog2()
            .filter(|&shift| divisor == 1 << shift && factor.trailing_zeros() >= shift)?;
        if zeros < shift {
            (factor == divisor && shift == self.low && !self.has_rounded).then_some(())?;
            self.has_rounded = true;
        }
        Some((factor as i64 >> shift) as u64)
    }

    /// A number without what belongs to the fields above. A small negative one stays as it is.
    fn reduced(&self, number: u64) -> u64 {
        if number.wrapping_neg() <= low_bits(self.held) { number } else { number & low_bits(self.held) }
    }
}
