//! Reading a file, and finding and parsing its PTX.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read},
    path::Path,
};

use ptxplore_core::{
    Analysis, Diagnostic, Document, Severity,
    intake::{
        Wrapping,
        binary::{Binary, Image, ImageKind},
    },
    limits::{MAX_BINARY_BYTES, MAX_TEXT_BYTES},
    summary::Assembled,
    syntax::Module,
};

use crate::{args::ModuleChoice, output::with_path};

/// How a file's bytes became its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// They are the text, as UTF-8.
    Plain,
    /// They start with a byte-order mark.
    WithBom,
    /// Some did not decode, and were replaced.
    Lossy,
}

/// What a file is.
pub enum Contents {
    Text(Vec<u8>),
    Binary(Binary),
}

impl Contents {
    pub fn of(bytes: Vec<u8>) -> io::Result<Self> {
        match Binary::recognizes(&bytes) {
            true => Binary::open(bytes).finish().map(Self::Binary).map_err(io::Error::other),
            false => Ok(Self::Text(bytes)),
        }
    }
}

pub struct Input {
    /// The path as given.
    pub name: String,
    pub analysis: Analysis,
    pub encoding: Encoding,
    /// The index of the module that `--module` picked, among those of the text.
    module: Option<usize>,
    /// What the text was unpacked from, and the index of the only module that was.
    binary: Option<(Binary, Option<usize>)>,
}

impl Input {
    pub fn read(path: &Path, choice: ModuleChoice) -> io::Result<Self> {
        Self::of_contents(path, read_contents(path)?, choice).map_err(with_path(path))
    }

    pub fn of_contents(path: &Path, contents: Contents, choice: ModuleChoice) -> io::Result<Self> {
        let chosen = choice.module.map(|number| number.get() - 1);
        let (bytes, module, binary) = match contents {
            Contents::Text(bytes) => (bytes, chosen, None),
            Contents::Binary(binary) => {
                // One image may be a whole dump.
                let image = chosen.filter(|_| binary.images(ImageKind::Ptx).count() > 1);
                (unpack(&images(&binary, image)?)?, chosen.filter(|_| image.is_none()), Some((binary, image)))
            }
        };
        let (text, encoding) = decode(bytes)?;
        let document = Document::parse(text);
        let document = document.unwrapped().unwrap_or(document);
        check_choice(module, document.modules().len())?;
        Ok(Self { encoding, module, binary, ..Self::of_document(&path.display().to_string(), document) })
    }

    /// Text that came from the command line.
    pub fn of_document(name: &str, document: Document) -> Self {
        Self {
            name: name.to_owned(),
            analysis: Analysis::new(document),
            encoding: Encoding::Plain,
            module: None,
            binary: None,
        }
    }

    /// The old side, if the file is a diff.
    pub fn old_side(&self) -> Option<Self> {
        Some(Self { module: self.module, ..Self::of_document(&self.name, self.analysis.old_side()?) })
    }

    pub fn modules(&self) -> impl Iterator<Item = Module<'_>> + Clone {
        self.analysis.modules().filter(|module| self.module.is_none_or(|chosen| chosen == module.index()))
    }

    /// Whether the file is more than its PTX.
    pub fn is_unwrapped(&self) -> bool {
        self.binary.is_some() || self.analysis.origin().is_some()
    }

    /// What the file itself tells of its functions' real resources: by its cubins, or by a log around the PTX.
    pub fn assembled(&self) -> io::Result<Vec<Assembled>> {
        let Some((binary, chosen)) = &self.binary else {
            return Ok(self
                .analysis
                .origin()
                .map_or(Vec::new(), |_| Assembled::read(self.analysis.original().text())));
        };
        Assembled::of_cubins(binary.cubins_beside(&images(binary, *chosen)?).collect())
            .finish()
            .map_err(io::Error::other)
    }

    /// Every diagnostic of the chosen module, or of the whole file.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let chosen = self.module.and(self.modules().next());
        let task = chosen
            .map_or_else(|| self.analysis.diagnostics(), |module| self.analysis.module_diagnostics(module));
        self.notes().chain(task.finish()).collect()
    }

    /// The syntax diagnostics of the chosen module, or of the whole file.
    pub fn syntax_diagnostics(&self) -> Vec<Diagnostic> {
        let chosen = self.module.and(self.modules().next());
        self.notes()
            .chain(chosen.map_or_else(|| self.analysis.syntax_diagnostics(), Module::syntax_diagnostics))
            .collect()
    }

    /// What was unwrapped, or why nothing could be.
    pub fn notes(&self) -> impl Iterator<Item = Diagnostic> {
        let of_binary = self
            .binary
            .iter()
            .map(|(binary, chosen)| binary.why_no_ptx().unwrap_or_else(|| binary.note(*chosen)));
        let of_text = self.analysis.origin().map(|origin| {
            let mut note = origin.note();
            // A file of that name is meant for `ptxas`, which would refuse it.
            if self.name.ends_with(".ptx") && !origin.has(Wrapping::Bytes) {
                note.severity = Severity::Warning;
            }
            note
        });
        of_binary.chain(of_text)
    }
}

fn check_choice(chosen: Option<usize>, count: usize) -> io::Result<()> {
    match chosen {
        Some(index) if index >= count.max(1) => {
            Err(io::Error::other(format!("there is no module {}: the file has {count}", index + 1)))
        }
        _ => Ok(()),
    }
}

/// The chosen module of a binary, or all.
fn images(binary: &Binary, chosen: Option<usize>) -> io::Result<Vec<&Image>> {
    let all: Vec<_> = binary.images(ImageKind::Ptx).collect();
    check_choice(chosen, all.len())?;
    Ok(chosen.map_or_else(|| all.clone(), |index| vec![all[index]]))
}

fn unpack(images: &[&Image]) -> io::Result<Vec<u8>> {
    let advice = if images.len() > 1 {
        "; `ptxplore modules` lists the modules, and `--module` picks one"
    } else {
        ""
    };
    Image::unpack_all(images).finish().map_err(|error| io::Error::other(format!("{error}{advice}")))
}

pub fn decode(bytes: Vec<u8>) -> io::Result<(String, Encoding)> {
    let (decoded, _, is_lossy) = encoding_rs::UTF_8.decode(&bytes);
    let encoding = match encoding_rs::Encoding::for_bom(&bytes) {
        _ if is_lossy => Encoding::Lossy,
        Some(_) => Encoding::WithBom,
        None => Encoding::Plain,
    };
    let text = match decoded {
        // Nothing was changed, so keep the buffer: a copy would double the peak memory.
        Cow::Borrowed(text) if text.len() == bytes.len() => {
            String::from_utf8(bytes).map_err(io::Error::other)?
        }
        text => text.into_owned(),
    };
    Ok((text, encoding))
}

/// The text of a file that is not PTX, decoded in the same way.
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(read_bytes(path).and_then(decode).map_err(with_path(path))?.0)
}

pub fn read_contents(path: &Path) -> io::Result<Contents> {
    read_bytes(path).and_then(Contents::of).map_err(with_path(path))
}

/// Refuses an enormous file by its size, and an endless one as soon as it is past the limit.
fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let (mut source, length): (Box<dyn Read>, _) = if path == Path::new("-") {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        (Box::new(file), length)
    };
    let mut bytes = Vec::new();
    source.by_ref().take(Binary::HEAD_BYTES as u64).read_to_end(&mut bytes)?;
    let limit = if Binary::recognizes(&bytes) { MAX_BINARY_BYTES } else { MAX_TEXT_BYTES };
    let within_limit = |length: u64| match usize::try_from(length) {
        Ok(length) if length <= limit => Ok(length),
        _ => Err(io::Error::other(format!("the file is longer than the limit of {} MiB", limit >> 20))),
    };
    bytes.reserve(within_limit(length)?);
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    within_limit(bytes.len() as u64).map(|_| bytes)
}
