//! The PTX and the machine code inside fatbins, objects, libraries and archives. Needs the feature `binary`.
//!
//! Opening a [`Binary`] lists its images. Each stays compressed until it is asked for.

mod containers;
mod fatbin;
mod query;

use alloc::{format, string::String, sync::Arc, vec::Vec};
use core::{fmt, ops::Range};

use self::fatbin::Compression;
pub use self::query::Query;
use super::line_kind::{code_of, split_word};
use crate::{Code, Diagnostic, Span, Task, counted, limits::MAX_TEXT_BYTES, words::list};

named_enum! {
    /// What an [`Image`] holds.
    pub enum ImageKind {
        /// PTX, or some text around it.
        Ptx = "ptx",
        /// Machine code: an ELF file of SASS.
        Cubin = "cubin",
        /// Something else, such as the intermediate code of link-time optimisation.
        Other = "other",
    }
}

/// One module of a binary, for one target.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Image {
    /// What it holds.
    pub kind: ImageKind,
    /// Such as `sm_90a`, if the container tells.
    pub target: Option<String>,
    /// Its path within the archives around it. It is empty if there are none.
    pub member: Arc<str>,
    /// Its bytes once unpacked.
    pub size: usize,
    /// The images of one fatbin have the same number. They are compiled from the same source.
    pub unit: usize,
    store: Store,
    range: Range<usize>,
    compression: Compression,
}

/// The bytes of a file, or of a member that was unpacked.
#[derive(Clone)]
struct Store(Arc<Vec<u8>>);

impl fmt::Debug for Store {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} bytes", self.0.len())
    }
}

/// Why a binary or an image cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BinaryError(String);

impl BinaryError {
    pub(crate) fn damaged(what: &str, why: impl fmt::Display) -> Self {
        Self(format!("{what} is damaged or cut short: {why}"))
    }
}

impl fmt::Display for BinaryError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl core::error::Error for BinaryError {}

/// The images of a file.
#[derive(Clone, Debug)]
pub struct Binary {
    images: Vec<Image>,
}

impl Binary {
    /// How many bytes of a file [`recognizes`](Self::recognizes) needs.
    pub const HEAD_BYTES: usize = containers::TAR_MAGIC.end;

    /// Whether a file that starts so is one of the containers that are read.
    pub fn recognizes(head: &[u8]) -> bool {
        containers::Format::of(head).is_some()
    }

    /// Lists the images of a file.
    ///
    /// The task fails if a container is damaged, or is past one of the [limits](crate::limits).
    pub fn open(bytes: Vec<u8>) -> Task<'static, Result<Self, BinaryError>> {
        Task::new(async move |pace| Ok(Self { images: containers::images(bytes, &pace).await? }))
    }

    /// The images of one kind, in the file's order.
    pub fn images(&self, kind: ImageKind) -> impl Iterator<Item = &Image> + Clone {
        self.images.iter().filter(move |image| image.kind == kind)
    }

    /// The machine code that was compiled together with some modules.
    pub fn cubins_beside<'a>(&'a self, modules: &[&Image]) -> impl Iterator<Item = &'a Image> + use<'a> {
        let mut units: Vec<_> = modules.iter().map(|module| module.unit).collect();
        units.sort_unstable();
        self.images(ImageKind::Cubin).filter(move |cubin| units.binary_search(&cubin.unit).is_ok())
    }

    /// What it holds in place of PTX and how to get some, if it has none.
    pub fn why_no_ptx(&self) -> Option<Diagnostic> {
        let has = |kind| self.images(kind).next().is_some();
        let mut targets: Vec<_> = self.images(ImageKind::Cubin).filter_map(|it| it.target.clone()).collect();
        targets.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
        targets.dedup();
        let what = match () {
            () if has(ImageKind::Ptx) => return None,
            () if !targets.is_empty() => format!("only machine code (SASS) for {}", list(targets, "and")),
            () if has(ImageKind::Cubin) => "only machine code (SASS)".into(),
            () if has(ImageKind::Other) => "only intermediate code for link-time optimisation".into(),
            () => "no code for a GPU".into(),
        };
        let message = format!("this binary holds {what}, and no PTX");
        Some(Diagnostic::error(Code::NotPtx, Span::at(0), message).with_help(
            "compile the source with `nvcc -ptx`, or add `-gencode arch=compute_80,code=compute_80` so that the binary has PTX",
        ))
    }

    /// A note that tells the user which module was unpacked, by its index, or that all were.
    pub fn note(&self, chosen: Option<usize>) -> Diagnostic {
        let count = self.images(ImageKind::Ptx).count();
        let what = match chosen.filter(|_| count > 1) {
            Some(index) => format!("module {} of {count}", index + 1),
            None => counted(count, "module"),
        };
        Diagnostic::note(Code::Unwrapped, Span::at(0), format!("the PTX was found by unpacking {what}"))
            .with_help("lines are those of the unpacked text")
    }
}

impl Image {
    /// Its bytes. The task fails if they are damaged.
    pub fn unpack(&self) -> Task<'_, Result<Vec<u8>, BinaryError>> {
        Task::new(async move |pace| {
            let mut bytes =
                self.compression.unpack(&self.store.0[self.range.clone()], self.size, &pace).await?;
            // Padding follows the text. UTF-16 has zeros of its own.
            if self.kind == ImageKind::Ptx && !bytes.starts_with(&[0xFF, 0xFE]) {
                bytes.truncate(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
            }
            Ok(bytes)
        })
    }

    /// The texts of some images of PTX, one after the other. The task also fails if that is too long.
    pub fn unpack_all<'a>(images: &'a [&'a Self]) -> Task<'a, Result<Vec<u8>, BinaryError>> {
        Task::new(async move |pace| {
            if images.iter().fold(0, |sum, image| image.size.saturating_add(sum)) > MAX_TEXT_BYTES {
                let limit = MAX_TEXT_BYTES >> 20;
                return Err(BinaryError(format!("its PTX is longer than the limit of {limit} MiB")));
            }
            let mut all = Vec::new();
            for image in images {
                let bytes = pace.run(image.unpack()).await?;
                // Members of an archive may each be wrapped in their own way.
                let is_one_of_several_files = images.len() > 1 && image.range.len() == image.store.0.len();
                let inner = is_one_of_several_files
                    .then(|| super::unwrap(&String::from_utf8_lossy(&bytes), super::Side::New));
                all.extend(all.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
                all.extend(inner.flatten().map_or(bytes, |inner| inner.text.into_bytes()));
            }
            Ok(all)
        })
    }

    /// The names of the kernels of an image of PTX, which are found with no parse. Nothing else of it is kept.
    pub fn kernels(&self) -> Task<'_, Result<Vec<String>, BinaryError>> {
        Task::new(async move |pace| {
            let bytes = pace.run(self.unpack()).await?;
            let (mut names, mut searched) = (Vec::new(), 0);
            for at in memchr::memmem::find_iter(&bytes, b".entry") {
                let start =
                    memchr::memrchr(b'\n', &bytes[searched..at]).map_or(searched, |end| searched + end);
                let end =
                    memchr::memchr2(b'(', b'.', &bytes[at + 1..]).map_or(bytes.len(), |end| at + 1 + end);
                let header = String::from_utf8_lossy(&bytes[start..end]);
                let name =
                    code_of(&header).split_once(".entry").map(|(_, rest)| split_word(rest.trim_start()).0);
                names.extend(name.filter(|name| !name.is_empty()).map(String::from));
                searched = end;
                pace.spend(1).await;
            }
            Ok(names)
        })
    }
}
