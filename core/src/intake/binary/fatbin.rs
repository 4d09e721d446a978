//! The container that nvcc puts its code in: a header, and an entry for each image.

use alloc::{format, string::String, vec::Vec};
use core::ops::Range;
use std::io::Read;

use super::{BinaryError, ImageKind};
use crate::task::Pace;

/// The magic number, the version and the size of the header.
pub(super) const START: &[u8] = b"\x50\xED\x55\xBA\x01\x00\x10\x00";

const HEADER_BYTES: usize = 16;
const LEAST_ENTRY_HEADER_BYTES: usize = 48;

const FLAG_OLD_COMPRESSION: u64 = 0x1000;
const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
const FLAG_SPECIFIC: u64 = 0x10_0000;
const FLAG_FAMILY: u64 = 0x20_0000;

/// Decompressing so much takes about a millisecond.
const BYTES_PER_SLICE: u64 = 128 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Compression {
    None,
    Lz4,
    Zstd,
    Unknown,
}

pub(super) struct Entry {
    pub kind: ImageKind,
    pub target: String,
    /// Within the fatbin.
    pub payload: Range<usize>,
    pub compression: Compression,
    pub size: usize,
}

/// The little-endian number in some bytes.
fn field(bytes: &[u8], offset: usize, width: usize) -> Option<u64> {
    let bytes = bytes.get(offset..)?.get(..width)?;
    Some(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}

fn length(bytes: &[u8], offset: usize, width: usize) -> Option<usize> {
    field(bytes, offset, width)?.try_into().ok()
}

/// The entries and the length of the fatbin that `bytes` start with. `None` if its sizes do not add up.
pub(super) fn entries(bytes: &[u8]) -> Option<(Vec<Entry>, usize)> {
    let bytes = bytes.get(..length(bytes, 8, 8)?.checked_add(HEADER_BYTES)?)?;
    let (mut entries, mut start) = (Vec::new(), HEADER_BYTES);
    while start < bytes.len() {
        let header_bytes = length(bytes, start + 4, 4).filter(|&size| size >= LEAST_ENTRY_HEADER_BYTES)?;
        let (header, rest) = bytes[start..].split_at_checked(header_bytes)?;
        let padded = length(header, 8, 8).filter(|&padded| padded <= rest.len())?;
        let flags = field(header, 40, 8)?;
        let has = |flag| flags & flag != 0;
        let compression = match () {
            () if has(FLAG_ZSTD) => Compression::Zstd,
            () if has(FLAG_LZ4) => Compression::Lz4,
            () if has(FLAG_OLD_COMPRESSION) => Compression::Unknown,
            () => Compression::None,
        };
        let (stored, size) = match compression {
            Compression::None | Compression::Unknown => (padded, padded),
            _ => (length(header, 16, 4).filter(|&stored| stored <= padded)?, length(header, 56, 8)?),
        };
        let suffix = if has(FLAG_SPECIFIC) {
            "a"
        } else if has(FLAG_FAMILY) {
            "f"
        } else {
            ""
        };
        start += header_bytes;
        entries.push(Entry {
            kind: match field(header, 0, 2)? {
                1 => ImageKind::Ptx,
                2 => ImageKind::Cubin,
                _ => ImageKind::Other,
            },
            target: format!("sm_{}{suffix}", field(header, 28, 4)?),
            payload: start..start + stored,
            compression,
            size,
        });
        start += padded;
    }
    Some((entries, bytes.len()))
}

impl Compression {
    /// No more than `size` bytes are ever made, whatever the data says.
    pub async fn unpack(self, stored: &[u8], size: usize, pace: &Pace) -> Result<Vec<u8>, BinaryError> {
        let damaged = |why: &dyn core::fmt::Display| BinaryError::damaged("a compressed module", why);
        let bytes = match self {
            Self::None => stored.to_vec(),
            Self::Unknown => {
                return Err(BinaryError(
                    "a module is compressed in a way that only `cuobjdump -ptx` reads".into(),
                ));
            }
            _ if size > crate::limits::MAX_TEXT_BYTES => {
                let limit = crate::limits::MAX_TEXT_BYTES >> 20;
                return Err(BinaryError(format!("a module is longer than the limit of {limit} MiB")));
            }
            Self::Lz4 => lz4_flex::block::decompress(stored, size).map_err(|error| damaged(&error))?,
            Self::Zstd => {
                let stream =
                    ruzstd::decoding::StreamingDecoder::new(stored).map_err(|error| damaged(&error))?;
                read_at_most(stream, size + 1, pace).await.map_err(|error| damaged(&error))?
            }
        };
        if bytes.len() == size { Ok(bytes) } else { Err(damaged(&"it does not have its stated size")) }
    }
}

/// Reads a stream in slices.
pub(super) async fn read_at_most(stream: impl Read, most: usize, pace: &Pace) -> std::io::Result<Vec<u8>> {
    let (mut stream, mut bytes) = (stream.take(most as u64), Vec::new());
    while stream.by_ref().take(BYTES_PER_SLICE).read_to_end(&mut bytes)? > 0 {
        pace.report(bytes.len(), most);
        pace.end_slice().await;
    }
    Ok(bytes)
}
