//! Reading and parsing a file.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read},
    path::Path,
};

use ptxplore_core::{Analysis, Diagnostic, Document, limits::MAX_TEXT_BYTES, syntax::Module};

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

pub struct Input {
    /// The path as given.
    pub name: String,
    pub analysis: Analysis,
    pub encoding: Encoding,
    /// The index of the module that `--module` picked.
    module: Option<usize>,
}

impl Input {
    pub fn read(path: &Path, choice: ModuleChoice) -> io::Result<Self> {
        let bytes = read_bytes(path).map_err(with_path(path))?;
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
        let document = Document::parse(text);
        let count = document.modules().len();
        if let Some(number) = choice.module.filter(|number| number.get() > count.max(1)) {
            return Err(with_path(path)(io::Error::other(format!(
                "there is no module {number}: the file has {count}"
            ))));
        }
        let module = choice.module.map(|number| number.get() - 1);
        Ok(Self { name: path.display().to_string(), analysis: Analysis::new(document), encoding, module })
    }

    /// Text that came from the command line.
    pub fn of_document(name: &str, document: Document) -> Self {
        Self {
            name: name.to_owned(),
            analysis: Analysis::new(document),
            encoding: Encoding::Plain,
            module: None,
        }
    }

    pub fn modules(&self) -> impl Iterator<Item = Module<'_>> + Clone {
        self.analysis.modules().filter(|module| self.module.is_none_or(|chosen| chosen == module.index()))
    }

    /// Every diagnostic of the chosen module, or of the whole file.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let chosen = self.module.and(self.modules().next());
        chosen
            .map_or_else(|| self.analysis.diagnostics(), |module| self.analysis.module_diagnostics(module))
            .finish()
    }

    /// The syntax diagnostics of the chosen module, or of the whole file.
    pub fn syntax_diagnostics(&self) -> Vec<Diagnostic> {
        let chosen = self.module.and(self.modules().next());
        chosen.map_or_else(|| self.analysis.syntax_diagnostics(), Module::syntax_diagnostics)
    }
}

/// The text of a file that is not PTX, decoded in the same way.
pub fn read_text(path: &Path) -> io::Result<String> {
    let bytes = read_bytes(path).map_err(with_path(path))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Refuses an enormous file by its size, and an endless one as soon as it is past the limit.
fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let within_limit = |length: u64| match usize::try_from(length) {
        Ok(length @ ..=MAX_TEXT_BYTES) => Ok(length),
        _ => Err(io::Error::other(format!(
            "the file is longer than the limit of {} MiB",
            MAX_TEXT_BYTES >> 20
        ))),
    };
    let (source, length): (Box<dyn Read>, _) = if path == Path::new("-") {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path)?;
        let length = within_limit(file.metadata()?.len())?;
        (Box::new(file), length)
    };
    let mut bytes = Vec::with_capacity(length);
    within_limit(source.take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut bytes)? as u64)?;
    Ok(bytes)
}
