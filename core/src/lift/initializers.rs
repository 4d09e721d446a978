//! The first values of the module's variables.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};

use super::{
    ty::{Kind, Ty, mask},
    unit::Unit,
    write::literal,
};
use crate::{
    model::{Meaning, Storage},
    syntax::{
        Constant,
        ast::{Initializer, Reference},
    },
    task::Pace,
};

/// So many zeros may stand for what an initialiser leaves out between two values, beyond one for each byte of its text.
const MOST_PADDING: u64 = 1 << 16;

/// What an initialiser sets.
#[derive(Default)]
pub(super) struct Contents {
    /// Eight bytes to an entry, by their offset.
    words: BTreeMap<u64, u64>,
    /// By offset: an address as C++ writes it.
    addresses: BTreeMap<u64, String>,
    end: u64,
}

/// The bits of a constant as a value of a type.
pub(super) fn encode(constant: Constant, ty: Ty) -> u64 {
    let bits = match constant {
        Constant::Single(value) if ty == Ty::new(Kind::Float, 64) => f64::from(value).to_bits(),
        Constant::Single(value) => value.to_bits().into(),
        Constant::Double(value) if ty.bits == 32 => (value as f32).to_bits().into(),
        Constant::Double(value) => value.to_bits(),
        _ => constant.as_u64().unwrap_or(0),
    };
    if ty == Ty::BOOL { (bits != 0).into() } else { bits & mask(ty.bits) }
}

/// Whether an initialiser has addresses, which C++ cannot split into bytes.
pub(super) fn has_addresses(initializer: Initializer<'_>) -> bool {
    initializer.node().descendants().any(crate::model::is_use)
}

impl Contents {
    /// Each value up to the last that is set, as a scalar of this type.
    pub fn values(&self, ty: Ty) -> impl Iterator<Item = String> {
        (0..self.end).step_by(ty.bytes() as usize).map(move |at| {
            let word = self.words.get(&(at & !7)).map_or(0, |word| word >> (8 * (at & 7)));
            let address = self.addresses.get(&at).map(|address| format!("({ty}){address}"));
            address.unwrap_or_else(|| literal(word & mask(ty.bits), ty))
        })
    }
}

impl<'a> Unit<'a> {
    /// Reads the initialiser of a variable. What that names becomes part of the unit.
    pub(super) async fn contents(&mut self, variable: usize, pace: &Pace) -> Option<Contents> {
        let (storage, declarator) = self.variables[variable].declaration?;
        let (ty, initializer) = (Ty::of(storage.value_type), declarator.initializer()?);
        let mut bounds: Vec<_> = Storage::bounds(declarator).map(Option::unwrap_or_default).collect();
        bounds.extend((storage.lanes > 1).then_some(u64::from(storage.lanes)));
        let size = storage.bytes(declarator)?;
        let limit = size.min(MOST_PADDING + 8 * declarator.node().text().len() as u64);
        let (mut contents, mut pending) = (Contents::default(), alloc::vec![(initializer, 0u64, size, 0)]);
        while let Some((value, at, size, depth)) = pending.pop() {
            pace.spend(1).await;
            if let (Initializer::List(list), Some(&bound)) = (value, bounds.get(depth)) {
                let step = size / bound.max(1);
                let parts = list.elements().zip(0..bound);
                pending.extend(parts.map(|(part, index)| (part, at + index * step, step, depth + 1)));
                continue;
            }
            let (value, byte) = match value {
                Initializer::Mask(masked) => (masked.value().unwrap_or(value), masked.mask().unwrap_or(0)),
                _ => (value, u64::MAX),
            };
            let bits = match value {
                Initializer::Constant(constant) => constant.value().map(|constant| encode(constant, ty)),
                _ => None,
            };
            if bits == Some(0) {
                continue;
            } else if at >= limit {
                self.notes
                    .push(format!("The initialiser of {} is cut short.", self.variables[variable].name));
                break;
            } else if let (Some(_), Initializer::Constant(constant)) = (bits, value) {
                let whole = if byte == u64::MAX { bits } else { constant.value().and_then(Constant::as_u64) };
                let bits = (whole.unwrap_or(0) & byte).unbounded_shr(byte.trailing_zeros());
                *contents.words.entry(at & !7).or_default() |= bits << (8 * (at & 7));
            } else if let Some(address) = self.address_text(value).filter(|_| byte & 1 == 1) {
                contents.addresses.insert(at, address);
            }
            contents.end = contents.end.max(at + ty.bytes());
        }
        Some(contents)
    }

    fn address_text(&mut self, value: Initializer<'a>) -> Option<String> {
        let (base, offset) = match value {
            Initializer::Offset(sum) => (sum.base()?, sum.offset()?),
            _ => (value, 0),
        };
        let name: Reference<'a> = match base {
            Initializer::Symbol(name) => name,
            Initializer::Generic(generic) => generic.variable()?,
            _ => return None,
        };
        let symbol = crate::model::Names::of(name.node()).definition(name.name_node())?;
        let text = match symbol.meaning {
            Meaning::Variable(storage) => {
                let index = self.variable(symbol, storage, name.name())?;
                let own = &self.variables[index].name;
                if storage.space != ".global" && matches!(base, Initializer::Symbol(_)) {
                    self.notes
                        .push(format!("An initialiser has the generic address of {own}, unlike the PTX."));
                }
                format!("&{own}")
            }
            _ => self.function(name.name()),
        };
        Some(if offset == 0 { text } else { format!("{text} + {offset}") })
    }
}
