//! A tensor copy as the manual tells it, one element at a time.

use serde_json::{Value, json};

use super::{AWAIT_STORES, LOAD, STORE, assert_same, await_bytes, fill_tile, initial, kernel, save_tile};

/// The manual's tables: for each 128-byte line, the piece in each of its eight places.
pub const SWIZZLES: [(&str, usize, &[&str]); 6] = [
    ("0", 0, &["01234567"]),
    ("32", 32, &["01234567", "10325476"]),
    ("64", 64, &["01234567", "10325476", "23016745", "32107654"]),
    (
        "128",
        128,
        &["01234567", "10325476", "23016745", "32107654", "45670123", "54761032", "67452301", "76543210"],
    ),
    ("128_atom32", 128, &["01234567", "23016745", "45670123", "67452301"]),
    ("128_atom64", 128, &["01234567", "45670123"]),
];

#[derive(Clone, Debug)]
pub struct Case {
    pub element_type: &'static str,
    pub bits: usize,
    pub dims: Vec<i64>,
    pub swizzle: usize,
    pub fills_with_nan: bool,
    /// The map's fields besides those above and its strides.
    pub fields: Value,
    /// Where the tile starts in its variable.
    pub offset: usize,
    /// The modifier, and the operands in braces.
    pub mode: &'static str,
    pub coordinates: Vec<i64>,
    pub im2col_operands: Vec<i64>,
    /// The coordinates of each element of the tile.
    pub elements: Vec<Vec<i64>>,
}

fn copy_bits(from: &[u8], source: usize, to: &mut [u8], target: usize, count: usize) {
    for (source, target) in (source..).zip(target..).take(count) {
        let bit = from[source / 8] >> (source % 8) & 1;
        to[target / 8] = to[target / 8] & !(1 << (target % 8)) | bit << (target % 8);
    }
}

fn braces(values: &[i64]) -> String {
    format!("{values:?}").replace('[', "{").replace(']', "}")
}

impl Case {
    pub fn new(element_type: &'static str, bits: usize, dims: &[i64]) -> Self {
        let (coordinates, im2col_operands, elements) = Default::default();
        let (dims, fields, mode) = (dims.into(), json!({}), "tile");
        Self {
            element_type,
            bits,
            dims,
            swizzle: 0,
            fills_with_nan: false,
            fields,
            offset: 0,
            mode,
            coordinates,
            im2col_operands,
            elements,
        }
    }

    /// Each is padded, so that a stride is no product of sizes.
    fn strides(&self) -> Vec<usize> {
        let mut stride = (self.dims[0] as usize * self.bits / 8).next_multiple_of(32);
        let mut next = |&size: &i64| {
            let own = stride + 32;
            stride = own * size as usize;
            own
        };
        self.dims[1..].iter().map(&mut next).collect()
    }

    fn map(&self, buffer: &str) -> Value {
        let mut map = json!({
            "memory": {"pointer": buffer, "byte_offset": 64}, "type": self.element_type, "dims": self.dims,
            "strides": self.strides(), "swizzle": SWIZZLES[self.swizzle].0,
            "outside": if self.fills_with_nan { "nan" } else { "zero" },
        });
        map.as_object_mut().unwrap().extend(self.fields.as_object().unwrap().clone());
        map
    }

    fn bit_in_buffer(&self, element: &[i64]) -> Option<usize> {
        element.iter().zip(&self.dims).all(|(at, size)| (0..*size).contains(at)).then(|| {
            let outer: usize =
                element[1..].iter().zip(self.strides()).map(|(&at, stride)| at as usize * stride).sum();
            8 * (64 + outer) + element[0] as usize * self.bits
        })
    }

    fn is_padded(&self) -> bool {
        self.element_type.contains("_p")
    }

    fn bit_in_tile(&self, index: usize, is_store: bool) -> usize {
        let plain = match (self.is_padded(), is_store) {
            (false, _) => index * self.bits,
            (true, false) => index / 16 * 128 + index % 16 * self.bits,
            (true, true) => index * 8,
        };
        let (line, piece) = ((8 * self.offset + plain) / 1024, plain / 128 % 8);
        let table = SWIZZLES[self.swizzle].2;
        1024 * line + 128 * table[line % table.len()].find(&piece.to_string()).unwrap() + plain % 128
    }

    fn tile_bytes(&self) -> usize {
        self.elements.len() * if self.is_padded() { 8 } else { self.bits } / 8
    }

    pub fn check_load(&self) {
        let (rank, offset, mode) = (self.dims.len(), self.offset, self.mode);
        let extra = if self.im2col_operands.is_empty() {
            String::new()
        } else {
            format!(", {}", braces(&self.im2col_operands))
        };
        let operands = format!("[%map, {}]", braces(&self.coordinates));
        let kernel = kernel(format!(
            "cp.async.bulk.prefetch.tensor.{rank}d.L2.global.{mode} {operands}{extra};
             cp.async.bulk.tensor.{rank}d.{LOAD}.{mode} [tile + {offset}], {operands}, [full]{extra}; {} {}",
            await_bytes(self.elements.len() * self.bits / 8),
            save_tile(offset, self.tile_bytes()),
        ))
        .with_map(self.map("in"));
        let (tensor, mut tile) = (initial(&kernel, "in"), vec![0; offset + self.tile_bytes()]);
        let fill = if self.fills_with_nan { [0xf7, 0x7f].repeat(4) } else { vec![0; 8] };
        for (index, element) in self.elements.iter().enumerate() {
            let (from, source) = self.bit_in_buffer(element).map_or((&fill, 0), |bit| (&tensor, bit));
            copy_bits(from, source, &mut tile, self.bit_in_tile(index, false), self.bits);
        }
        assert_same(&kernel.output(), &tile[offset..]);
    }

    pub fn check_store(&self) {
        let (rank, offset, mode) = (self.dims.len(), self.offset, self.mode);
        let kernel = kernel(format!(
            "{} cp.async.bulk.tensor.{rank}d.{STORE}.{mode} [%map, {}], [tile + {offset}]; {AWAIT_STORES}",
            fill_tile(offset + self.tile_bytes()),
            braces(&self.coordinates),
        ))
        .with_map(self.map("out"));
        let kernel = if mode.ends_with("::w") { kernel.on_newest_target() } else { kernel };
        let (tile, mut tensor) = (initial(&kernel, "in"), initial(&kernel, "out"));
        for (index, element) in self.elements.iter().enumerate() {
            if let Some(target) = self.bit_in_buffer(element) {
                copy_bits(&tile, self.bit_in_tile(index, true), &mut tensor, target, self.bits);
            }
        }
        assert_same(&kernel.output(), &tensor);
    }
}

/// Every choice of one coordinate from each list, with the first changing fastest.
pub fn product(lists: &[Vec<i64>]) -> Vec<Vec<i64>> {
    let Some((last, rest)) = lists.split_last() else { return vec![vec![]] };
    let inner = product(rest);
    last.iter().flat_map(|&at| inner.iter().map(move |start| [start, &[at][..]].concat())).collect()
}
