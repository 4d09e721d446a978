//! NumPy's `.npy` format.
//!
//! The crates for it need `std`, and allocate whatever a damaged header asks for.

use alloc::{
    format,
    string::{String, ToString},
    sync::Arc,
    vec,
    vec::Vec,
};

use super::{Array, element_count, shape_in_words};
use crate::{
    sim::{ElementType, LaunchError, limits::MAX_GLOBAL_BYTES},
    words::{counted, quoted},
};

const MAGIC: &[u8] = b"\x93NUMPY";
/// The elements start at a multiple of this.
const ALIGNMENT: usize = 64;
/// As in NumPy.
const MOST_DIMENSIONS: usize = 64;

/// The first code of a type is the one that is written. `ml_dtypes` saves `bfloat16` as `V2`, and its 8-bit floats
/// as `V1` or `f1`.
const CODES: [(&str, ElementType); 15] = [
    ("u1", ElementType::U8),
    ("u2", ElementType::U16),
    ("u4", ElementType::U32),
    ("u8", ElementType::U64),
    ("i1", ElementType::S8),
    ("i2", ElementType::S16),
    ("i4", ElementType::S32),
    ("i8", ElementType::S64),
    ("f2", ElementType::F16),
    ("f4", ElementType::F32),
    ("f8", ElementType::F64),
    ("V2", ElementType::Bf16),
    ("V1", ElementType::U8),
    ("f1", ElementType::U8),
    ("b1", ElementType::U8),
];

const DAMAGED: &str = "its header is damaged";

impl Array {
    /// The size past which a file is surely too large, so that it need not be read.
    pub const MAX_FILE_BYTES: u64 = MAX_GLOBAL_BYTES + (1 << 16);

    /// Reads the bytes of a `.npy` file. One in column-major order or big-endian gives the same array.
    ///
    /// # Errors
    ///
    /// If it is no such file, is cut short or too large, or holds anything but numbers.
    pub fn from_npy(file: &[u8]) -> Result<Self, LaunchError> {
        read(file).map_err(LaunchError::new)
    }

    /// The start of its `.npy` file, which its [`bytes`](Self::bytes) follow.
    pub fn npy_header(&self) -> Vec<u8> {
        let code = CODES.iter().find(|it| it.1 == self.element_type).map_or("", |it| it.0);
        let order = if self.element_type.size() == 1 { '|' } else { '<' };
        let shape: String = self.shape.iter().map(|extent| format!("{extent}, ")).collect();
        let text = format!(
            "{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({}), }}",
            shape.trim_end()
        );
        let start = MAGIC.len() + 4;
        let width = (start + text.len() + 1).next_multiple_of(ALIGNMENT) - start;
        [MAGIC, &[1, 0], &(width as u16).to_le_bytes(), format!("{text:0$}\n", width - 1).as_bytes()].concat()
    }
}

fn read(file: &[u8]) -> Result<Array, String> {
    let (header, data) = split(file)?;
    let (element_type, is_big_endian) = read_type(header)?;
    let shape = read_shape(header)?;
    let size = element_count(&shape).and_then(|count| count.checked_mul(element_type.size() as u64));
    let Some(size) = size.filter(|&size| size <= MAX_GLOBAL_BYTES) else {
        let (shape, limit) = (shape_in_words(&shape), MAX_GLOBAL_BYTES >> 20);
        return Err(format!("it has {shape} elements, and a buffer can take at most {limit} MiB"));
    };
    if data.len() as u64 != size {
        let fault = if (data.len() as u64) < size { "is cut short" } else { "holds more than one array" };
        let (size, len) = (counted(size as usize, "byte"), data.len());
        return Err(format!("it {fault}: its header promises {size} of data, and it has {len}"));
    }
    let mut bytes = match value_of(header, "fortran_order")? {
        order if order.starts_with("False") => data.to_vec(),
        order if order.starts_with("True") => to_row_major(data, &shape, element_type.size()),
        _ => return Err(DAMAGED.into()),
    };
    if is_big_endian {
        bytes.chunks_exact_mut(element_type.size()).for_each(<[u8]>::reverse);
    }
    Ok(Array::new(element_type, &shape, Arc::new(bytes)))
}

/// The text of the header, and the data.
fn split(file: &[u8]) -> Result<(&str, &[u8]), String> {
    const CUT: &str = "it is cut short inside its header";
    let (length, rest) = match file.strip_prefix(MAGIC) {
        Some([1, _, low, high, rest @ ..]) => (u16::from_le_bytes([*low, *high]).into(), rest),
        Some([2 | 3, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        Some([version @ (0 | 4..), ..]) => {
            return Err(format!("it has the unknown version {version} of the format"));
        }
        Some(_) => return Err(CUT.into()),
        None if file.is_empty() => return Err("it is empty".into()),
        None if file.starts_with(b"PK") => {
            return Err("it is an archive, such as `.npz` or `.pt`; save each array with `numpy.save`".into());
        }
        None => return Err("it is not a `.npy` file, as `numpy.save` writes them".into()),
    };
    let (header, data) = rest.split_at_checked(length as usize).ok_or(CUT)?;
    Ok((str::from_utf8(header).map_err(|_| DAMAGED)?, data))
}

/// The rest of the header, which is a Python dictionary, from the value of a key on.
fn value_of<'a>(header: &'a str, key: &str) -> Result<&'a str, &'static str> {
    let (_, rest) = header.split_once(key).ok_or(DAMAGED)?;
    Ok(rest.trim_start_matches(['\'', '"', ' ']).strip_prefix(':').ok_or(DAMAGED)?.trim_start())
}

fn read_type(header: &str) -> Result<(ElementType, bool), String> {
    let quotes = ['\'', '"'];
    let value =
        value_of(header, "descr")?.strip_prefix(quotes).ok_or("it holds records, and not plain numbers")?;
    let (name, _) = value.split_once(quotes).ok_or(DAMAGED)?;
    let code = name.trim_start_matches(['<', '>', '|', '=']);
    let (_, element_type) = CODES
        .iter()
        .find(|it| it.0 == code)
        .ok_or_else(|| format!("its type {} is not an integer, or a float of up to 64 bits", quoted(name)))?;
    Ok((*element_type, name.starts_with('>')))
}

fn read_shape(header: &str) -> Result<Vec<u64>, String> {
    let (list, _) =
        value_of(header, "shape")?.strip_prefix('(').and_then(|it| it.split_once(')')).ok_or(DAMAGED)?;
    let extents = list.split(',').map(str::trim).filter(|extent| !extent.is_empty());
    let shape: Option<Vec<_>> = extents.take(MOST_DIMENSIONS + 1).map(|extent| extent.parse().ok()).collect();
    shape.filter(|shape| shape.len() <= MOST_DIMENSIONS).ok_or_else(|| DAMAGED.to_string())
}

fn to_row_major(data: &[u8], shape: &[u64], size: usize) -> Vec<u8> {
    let shape: Vec<_> = shape.iter().map(|&extent| extent as usize).filter(|&extent| extent > 1).collect();
    let mut bytes = vec![0; data.len()];
    for (mut index, element) in data.chunks_exact(size).enumerate() {
        let mut place = 0;
        for extent in &shape {
            (place, index) = (place * extent + index % extent, index / extent);
        }
        bytes[place * size..][..size].copy_from_slice(element);
    }
    bytes
}
