//! Registers and memory as text.

use ptxplore_core::sim::{Access, ElementType, Region, RegisterView, Space};

/// A float with more characters than this is rounded in its cell, and whole in the cell's tooltip.
const LONGEST_FLOAT: usize = 8;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Value {
    pub text: String,
    pub title: String,
    pub is_changed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RegisterRow {
    pub name: String,
    /// Its type, or the buffer that all its lanes point into.
    pub note: String,
    /// One for each lane, or a single one if all the lanes agree.
    pub values: Vec<Value>,
}

impl RegisterRow {
    /// `lanes` is how many the warp has. A register that no lane has written gives `None`.
    pub fn of(register: &RegisterView, lanes: usize, regions: &[Region], is_hex: bool) -> Option<Self> {
        let held = &register.values[..lanes];
        let first = held.iter().flatten().next()?;
        let is_changed = |lane: usize| register.changed >> lane & 1 == 1;
        let is_uniform =
            lanes > 1 && (1..lanes).all(|lane| held[lane] == held[0] && is_changed(lane) == is_changed(0));
        let buffer =
            |bits: u128| (register.bits == 64 && !is_hex).then(|| buffer_at(bits as u64, regions)).flatten();
        // Naming it once leaves room for more lanes.
        let common = buffer(*first).filter(|one| {
            !is_uniform
                && held
                    .iter()
                    .flatten()
                    .all(|&bits| buffer(bits).is_some_and(|other| other.address == one.address))
        });
        let value = |(lane, bits): (usize, &Option<u128>)| {
            let Some(bits) = *bits else { return Value { title: "Not written".into(), ..Value::default() } };
            let (text, whole) = match register.shown_as.filter(|_| register.bits <= 64) {
                _ if register.bits == 1 => {
                    (if bits == 0 { "F" } else { "T" }.into(), (bits != 0).to_string())
                }
                Some(element_type) if !is_hex => {
                    let whole = element_type.show(bits as u64);
                    let pointer = buffer(bits).map(|region| {
                        let name = if common.is_some() { String::new() } else { short_name(region) };
                        format!("{name}+{}", bits as u64 - region.address)
                    });
                    (pointer.unwrap_or_else(|| shortened(&whole)), whole)
                }
                _ => (format!("{bits:x}"), bits.to_string()),
            };
            let who = if is_uniform { "every lane".into() } else { format!("lane {lane}") };
            Value {
                text,
                title: format!("{} in {who}: {whole} ({bits:#x})", register.name),
                is_changed: is_changed(lane),
            }
        };
        Some(Self {
            name: register.name.clone(),
            note: common.map_or_else(
                || register.shown_as.filter(|_| register.bits > 1).map_or("", ElementType::name).into(),
                short_name,
            ),
            values: held[..if is_uniform { 1 } else { lanes }].iter().enumerate().map(value).collect(),
        })
    }

    pub fn is_changed(&self) -> bool {
        self.values.iter().any(|value| value.is_changed)
    }
}

/// The buffer that an address is in or at the end of. Other spaces have addresses that look like small numbers.
fn buffer_at(address: u64, regions: &[Region]) -> Option<&Region> {
    let mut buffers = regions.iter().filter(|region| region.space == Space::Global);
    buffers.find(|region| (region.address..=region.address + region.size).contains(&address))
}

fn short_name(region: &Region) -> String {
    region.name.chars().take(12).collect()
}

pub fn shortened(text: &str) -> String {
    match text.parse::<f64>() {
        Ok(number) if text.len() > LONGEST_FLOAT && text.contains(['.', 'e']) => match number.abs() {
            0.01..10.0 => format!("{number:.4}…"),
            10.0..10_000.0 => format!("{number:.2}…"),
            _ => format!("{number:.2e}"),
        },
        _ => text.into(),
    }
}

/// The element at `index` of a region whose contents are `bytes`.
pub fn element(
    region: &Region,
    bytes: &[u8],
    shown_as: ElementType,
    index: usize,
    last_write: Option<&Access>,
    is_hex: bool,
) -> Option<Value> {
    let size = shown_as.size();
    let bits = bytes
        .get(index * size..(index + 1) * size)?
        .iter()
        .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let (address, whole) = (region.address + (index * size) as u64, shown_as.show(bits));
    let writer = last_write.and_then(|write| {
        let overlaps =
            |&start: &u64| start < address + size as u64 && address < start + u64::from(write.width);
        write.addresses.iter().rposition(|start| start.as_ref().is_some_and(overlaps))
    });
    let by = writer.map_or(String::new(), |lane| format!(", just written by lane {lane}"));
    Some(Value {
        text: if is_hex { format!("{bits:0width$x}", width = 2 * size) } else { shortened(&whole) },
        title: format!("{}[{index}] at {address:#x}: {whole}{by}", region.name),
        is_changed: writer.is_some(),
    })
}
