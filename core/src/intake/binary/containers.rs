//! Finding the images in a file, through the archives and the compression around them.

use alloc::{boxed::Box, format, string::String, sync::Arc, vec::Vec};
use core::ops::Range;
use std::io::Read;

use flate2::bufread::{DeflateDecoder, MultiGzDecoder};
use memchr::memmem;
use object::{
    Endianness,
    elf::FileHeader64,
    read::{archive::ArchiveFile, elf::FileHeader},
};
use rawzip::{CompressionMethod, ZipArchive};

use super::{
    BinaryError, Image, ImageKind, Store,
    fatbin::{self, Compression, read_at_most},
};
use crate::{
    intake::line_kind::{has_module, is_version},
    limits::{LEAST_UNPACKED_ALLOWANCE, MAX_BINARY_BYTES, MAX_CONTAINER_DEPTH, MAX_EXPANSION, MAX_IMAGES},
    task::Pace,
};

/// Searching so much takes about a millisecond.
const BYTES_PER_SEARCH: usize = 1 << 20;

/// A `.target` follows a `.version` within so many bytes.
const LONGEST_HEADER: usize = 256;

pub(super) const TAR_MAGIC: Range<usize> = 257..262;

const ELF_MACHINE_CUDA: &[u8] = &[190, 0];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Fatbin,
    /// An object, a program or a library, for Linux or for Windows. A tar file is searched in the same way.
    Host,
    Archive,
    Zip,
    Gzip,
}

impl Format {
    pub fn of(head: &[u8]) -> Option<Self> {
        let magics: [(&[u8], _); 8] = [
            (&fatbin::START[..4], Self::Fatbin),
            (b"\x7FELF", Self::Host),
            (b"MZ\x90\0", Self::Host),
            (b"MZx\0", Self::Host),
            // A Windows object starts with its machine.
            (b"\x64\x86", Self::Host),
            (b"!<arch>\n", Self::Archive),
            (b"PK\x03\x04", Self::Zip),
            (b"\x1F\x8B\x08", Self::Gzip),
        ];
        let tar = head.get(TAR_MAGIC).filter(|&magic| magic == b"ustar").map(|_| Self::Host);
        magics.into_iter().find(|(magic, _)| head.starts_with(magic)).map(|(_, format)| format).or(tar)
    }
}

/// A file, or a member of an archive.
#[derive(Clone)]
struct Part {
    store: Store,
    range: Range<usize>,
    member: Arc<str>,
    depth: usize,
}

impl Part {
    fn of(bytes: Vec<u8>, member: Arc<str>, depth: usize) -> Self {
        Self { range: 0..bytes.len(), store: Store(Arc::new(bytes)), member, depth }
    }

    fn bytes(&self) -> &[u8] {
        &self.store.0[self.range.clone()]
    }

    fn path_to(&self, name: &[u8]) -> Arc<str> {
        let slash = if self.member.is_empty() { "" } else { "/" };
        format!("{}{slash}{}", self.member, String::from_utf8_lossy(name)).into()
    }
}

struct Search {
    images: Vec<Image>,
    units: usize,
    /// The bytes that may still be unpacked, now or on demand.
    allowance: usize,
    /// The bytes that containers may still be unpacked to, which stay in memory.
    room: usize,
}

pub(super) async fn images(bytes: Vec<u8>, pace: &Pace) -> Result<Vec<Image>, BinaryError> {
    let allowance = bytes.len().saturating_mul(MAX_EXPANSION).max(LEAST_UNPACKED_ALLOWANCE);
    let mut search = Search { images: Vec::new(), units: 0, allowance, room: MAX_BINARY_BYTES };
    search.part(Part::of(bytes, "".into(), 0), pace).await?;
    Ok(search.images)
}

impl Search {
    async fn part(&mut self, part: Part, pace: &Pace) -> Result<(), BinaryError> {
        if part.depth > MAX_CONTAINER_DEPTH {
            return Err(BinaryError(format!(
                "its archives are nested deeper than the limit of {MAX_CONTAINER_DEPTH}"
            )));
        }
        let bytes = part.bytes();
        match Format::of(bytes) {
            Some(Format::Gzip) => {
                let inner =
                    self.inflate(MultiGzDecoder::new(bytes), "the gzip file", &pace.stage(0.0..0.5)).await?;
                let inner = Part::of(inner, part.member.clone(), part.depth + 1);
                if part.depth == 0 && is_text(inner.bytes()) && Format::of(inner.bytes()).is_none() {
                    // Whatever the text is, the user means it.
                    return self.add_whole(&inner, ImageKind::Ptx, 0..inner.range.len());
                }
                Box::pin(self.part(inner, &pace.stage(0.5..1.0))).await
            }
            Some(Format::Zip) => self.zip(&part, pace).await,
            Some(Format::Archive) => self.archive(&part, pace).await,
            Some(Format::Host) if bytes.get(18..20) == Some(ELF_MACHINE_CUDA) => {
                self.add_whole(&part, ImageKind::Cubin, 0..bytes.len())
            }
            // The sections are listed last, so a library that lacks them may lack fatbins too.
            Some(Format::Host) if is_cut_short(bytes) => {
                Err(BinaryError::damaged("the file", "its sections are missing"))
            }
            None if is_text(bytes) && has_module(&String::from_utf8_lossy(bytes)) => {
                self.add_whole(&part, ImageKind::Ptx, 0..bytes.len())
            }
            _ => self.scan(&part, pace).await,
        }
    }

    async fn archive(&mut self, part: &Part, pace: &Pace) -> Result<(), BinaryError> {
        let (bytes, damaged) = (part.bytes(), |error| BinaryError::damaged("the archive", error));
        for member in ArchiveFile::parse(bytes).map_err(damaged)?.members() {
            let member = member.map_err(damaged)?;
            let length = member.data(bytes).map_err(damaged)?.len();
            let start = member.file_range().0 as usize;
            let inner = Part {
                store: part.store.clone(),
                range: part.range.start + start..part.range.start + start + length,
                member: part.path_to(member.name()),
                depth: part.depth + 1,
            };
            Box::pin(self.part(inner, &stage(pace, start..start + length, bytes.len()))).await?;
        }
        Ok(())
    }

    async fn zip(&mut self, part: &Part, pace: &Pace) -> Result<(), BinaryError> {
        let damaged = |error| BinaryError::damaged("the zip file", error);
        let archive = ZipArchive::from_slice(part.bytes()).map_err(damaged)?;
        let mut claimed = archive.entries().map_while(Result::ok).map(|it| it.uncompressed_size_hint());
        self.check_room(claimed.try_fold(0usize, |sum, size| sum.checked_add(size.try_into().ok()?)))?;
        for header in archive.entries() {
            let header = header.map_err(damaged)?;
            let entry = archive.get_entry(header.wayfinder()).map_err(damaged)?;
            let (start, end) = entry.compressed_data_range();
            let pace = stage(pace, start as usize..end as usize, part.range.len());
            let stream: Box<dyn Read> = match header.compression_method() {
                CompressionMethod::STORE => Box::new(entry.data()),
                CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.data())),
                method => {
                    return Err(BinaryError(format!(
                        "the zip file uses the compression {method}: unpack it first"
                    )));
                }
            };
            let inner =
                self.inflate(entry.verifying_reader(stream), "the zip file", &pace.stage(0.0..0.0)).await?;
            let member = part.path_to(header.file_path().as_ref());
            Box::pin(self.part(Part::of(inner, member, part.depth + 1), &pace)).await?;
        }
        Ok(())
    }

    async fn inflate(&mut self, stream: impl Read, what: &str, pace: &Pace) -> Result<Vec<u8>, BinaryError> {
        let most = self.allowance.min(self.room) + 1;
        let mut bytes =
            read_at_most(stream, most, pace).await.map_err(|error| BinaryError::damaged(what, error))?;
        self.check_room(Some(bytes.len()))?;
        (self.allowance, self.room) = (self.allowance - bytes.len(), self.room - bytes.len());
        bytes.shrink_to_fit();
        Ok(bytes)
    }

    fn check_room(&self, bytes: Option<usize>) -> Result<(), BinaryError> {
        match bytes {
            Some(bytes) if bytes <= self.allowance.min(self.room) => Ok(()),
            _ if self.allowance < self.room => Err(bomb()),
            _ => Err(BinaryError(format!(
                "it unpacks to more than the limit of {} MiB",
                MAX_BINARY_BYTES >> 20
            ))),
        }
    }

    /// Searches any bytes for fatbins, whatever sections they are in, and between those for modules in plain text.
    async fn scan(&mut self, part: &Part, pace: &Pace) -> Result<(), BinaryError> {
        let (bytes, mut plain, mut next) = (part.bytes(), 0, 0);
        while let Some(start) = find(bytes, next, fatbin::START, pace).await {
            next = start + 1;
            let Some((entries, length)) = fatbin::entries(&bytes[start..]) else {
                // Code that handles fatbins has the magic number too, but no first entry after it.
                if start == 0 || matches!(bytes.get(start + 16..start + 20), Some([1 | 2, 0, 1, 1])) {
                    return Err(BinaryError::damaged("a fatbin", "its sizes do not add up"));
                }
                continue;
            };
            self.plain_modules(part, plain..start, pace).await?;
            self.units += 1;
            for entry in entries {
                if entry.compression != Compression::None {
                    self.allowance = self.allowance.checked_sub(entry.size).ok_or_else(bomb)?;
                }
                let base = part.range.start + start;
                self.add(Image {
                    kind: entry.kind,
                    target: Some(entry.target),
                    member: part.member.clone(),
                    size: entry.size,
                    unit: self.units,
                    store: part.store.clone(),
                    range: base + entry.payload.start..base + entry.payload.end,
                    compression: entry.compression,
                })?;
            }
            (plain, next) = (start + length, start + length);
            pace.report(next, bytes.len());
        }
        if Format::of(bytes) == Some(Format::Fatbin) && plain == 0 {
            return Err(BinaryError::damaged("the fatbin", "its header is not one that is known"));
        }
        self.plain_modules(part, plain..bytes.len(), pace).await
    }

    /// A program that loads PTX itself has it as a string.
    async fn plain_modules(
        &mut self,
        part: &Part,
        within: Range<usize>,
        pace: &Pace,
    ) -> Result<(), BinaryError> {
        let is_binary = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        let (bytes, mut next, mut floor) = (&part.bytes()[..within.end], within.start, within.start);
        while let Some(at) = find(bytes, next, b".version", pace).await {
            let head = String::from_utf8_lossy(&bytes[at..bytes.len().min(at + LONGEST_HEADER)]);
            next = at + 1;
            if is_version(&head) && head.lines().any(|line| line.trim_start().starts_with(".target")) {
                let start =
                    bytes[floor..at].iter().rposition(is_binary).map_or(floor, |last| floor + last + 1);
                let start = start + memmem::find(&bytes[start..at], b"//").unwrap_or(at - start);
                let end = bytes[at..].iter().position(is_binary).map_or(bytes.len(), |length| at + length);
                self.add_whole(part, ImageKind::Ptx, start..end)?;
                (next, floor) = (end, end);
            }
        }
        Ok(())
    }

    /// Adds an image that is in no fatbin.
    fn add_whole(&mut self, part: &Part, kind: ImageKind, range: Range<usize>) -> Result<(), BinaryError> {
        let bytes = &part.bytes()[range.clone()];
        let target = memmem::find(bytes, b".target").filter(|_| kind == ImageKind::Ptx).and_then(|at| {
            let line = String::from_utf8_lossy(&bytes[at..bytes.len().min(at + LONGEST_HEADER)]);
            line.split(|it| !crate::intake::line_kind::is_word(it))
                .find(|word| word.starts_with("sm_"))
                .map(String::from)
        });
        self.units += 1;
        self.add(Image {
            kind,
            target,
            member: part.member.clone(),
            size: range.len(),
            unit: self.units,
            store: part.store.clone(),
            range: part.range.start + range.start..part.range.start + range.end,
            compression: Compression::None,
        })
    }

    fn add(&mut self, image: Image) -> Result<(), BinaryError> {
        self.images.push(image);
        let too_many = || BinaryError(format!("it has more than the limit of {MAX_IMAGES} images"));
        (self.images.len() <= MAX_IMAGES).then_some(()).ok_or_else(too_many)
    }
}

fn is_text(bytes: &[u8]) -> bool {
    !bytes.iter().take(LONGEST_HEADER).any(|&byte| byte == 0)
}

fn is_cut_short(bytes: &[u8]) -> bool {
    FileHeader64::<Endianness>::parse(bytes).is_ok_and(|header| {
        header.endian().is_ok_and(|endian| header.section_headers(endian, bytes).is_err())
    })
}

fn bomb() -> BinaryError {
    BinaryError(format!("it unpacks to more than the limit of {MAX_EXPANSION} times its size"))
}

fn stage(pace: &Pace, part: Range<usize>, whole: usize) -> Pace {
    let share = |offset: usize| offset.min(whole) as f64 / whole.max(1) as f64;
    pace.stage(share(part.start)..share(part.end))
}

/// The first place of `needle` from `start` on, searched in slices.
async fn find(bytes: &[u8], mut start: usize, needle: &[u8], pace: &Pace) -> Option<usize> {
    pace.spend(1).await;
    loop {
        let end = bytes.len().min(start + BYTES_PER_SEARCH + needle.len());
        if let Some(at) = memmem::find(bytes.get(start..end)?, needle) {
            return Some(start + at);
        }
        if end == bytes.len() {
            return None;
        }
        start += BYTES_PER_SEARCH;
        pace.end_slice().await;
    }
}
