//! All of a user's work on one text, as it is stored. `docs/architecture.md` describes the format.

use std::{borrow::Cow, sync::Arc};

use ptxplore_core::Span;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// The format version of a stored draft. Version 1 was a [`DraftV1`].
pub const VERSION: u32 = 2;

/// The name of a text that has none, and no function to take one from.
pub const UNTITLED: &str = "untitled.ptx";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Workspace<'a> {
    pub text: Cow<'a, str>,
    pub setup: Setup,
    pub attachments: Attachments,
}

/// What the user has chosen for a text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// The name of its file. A pasted text has none.
    pub name: Option<String>,
    /// The launches as JSON, each naming its kernel. They are kept as typed, so that the user can still fix one
    /// that cannot be read.
    pub launches: Vec<String>,
    /// The offset of a byte of each instruction, in order.
    pub breakpoints: Vec<u32>,
}

/// The other files that go with a text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attachments {
    /// What the text was compiled from.
    pub sources: Vec<File>,
    /// The output of `ptxas -v`.
    pub log: Option<Log>,
    /// The build to compare with.
    pub other: Option<File>,
    /// The `.npy` files that launches may name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arrays: Vec<BinaryFile>,
    /// The output of `nvdisasm` or `cuobjdump -sass`.
    pub listing: Option<Log>,
    /// What the text was taken from.
    pub original: Option<Original>,
    #[serde(default)]
    pub compared: Compared,
}

/// How the other build is compared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Compared {
    /// Whether it is the old side.
    pub is_older: bool,
    /// Its real resources.
    pub log: Option<Log>,
    /// The names of a function of the text and of one of that build, which the user has paired.
    pub pairs: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Original {
    pub name: String,
    /// How the PTX was found.
    pub note: String,
    /// A binary has none.
    pub text: Arc<str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BinaryFile {
    pub name: String,
    pub bytes: Arc<ByteBuf>,
}

impl BinaryFile {
    pub fn new(name: String, bytes: Vec<u8>) -> Self {
        Self { name, bytes: Arc::new(bytes.into()) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub text: Arc<str>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Log {
    pub text: Arc<str>,
    /// Set once the text that it was given for has been replaced by a rebuilt one.
    pub is_of_earlier_build: bool,
    /// The number and the text of each line that it complains of, from when it was given.
    #[serde(default)]
    pub quotes: Vec<(u32, String)>,
}

impl Setup {
    /// Adds a launch, replacing any for the same kernel. Returns whether a different one was replaced.
    pub fn set_launch(&mut self, json: String) -> bool {
        let kernel = kernel_of(&json);
        let old: Vec<_> = self.launches.extract_if(.., |old| kernel_of(old) == kernel).collect();
        let replaces = old.iter().any(|old| *old != json);
        self.launches.push(json);
        replaces
    }
}

impl Attachments {
    /// Adds a source, replacing any with the same name. Returns whether a different one was replaced.
    pub fn set_source(&mut self, file: File) -> bool {
        let old: Vec<_> = self.sources.extract_if(.., |old| old.name == file.name).collect();
        let replaces = old.iter().any(|old| *old != file);
        self.sources.push(file);
        replaces
    }

    /// The same for an array.
    pub fn set_array(&mut self, file: BinaryFile) -> bool {
        let old: Vec<_> = self.arrays.extract_if(.., |old| old.name == file.name).collect();
        let replaces = old.iter().any(|old| *old != file);
        self.arrays.push(file);
        replaces
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.sources.iter().chain(&self.other)
    }

    pub fn bytes(&self) -> usize {
        let logs = [&self.log, &self.listing, &self.compared.log].into_iter().flatten().map(|log| &log.text);
        let texts =
            self.files().map(|file| &file.text).chain(logs).chain(self.original.iter().map(|it| &it.text));
        texts.map(|text| text.len()).chain(self.arrays.iter().map(|file| file.bytes.len())).sum()
    }
}

/// As much of a launch as says what it is for.
#[derive(Deserialize)]
pub struct LaunchTarget {
    pub kernel: String,
}

/// The kernel that a launch names. It is empty if it names none, or cannot be read.
pub fn kernel_of(launch: &str) -> String {
    serde_json::from_str::<LaunchTarget>(launch).map(|target| target.kernel).unwrap_or_default()
}

/// The parts of a workspace that no edit has touched since the last confirmed save.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unchanged {
    /// Bytes at the start of the text.
    head: u32,
    /// Bytes at its end.
    tail: u32,
    attachments: bool,
}

impl Unchanged {
    pub const ALL: Self = Self { head: u32::MAX, tail: u32::MAX, attachments: true };

    /// Notes an edit of a text that had `length` bytes.
    pub fn after_edit(self, removed: Span, length: u32) -> Self {
        Self { head: self.head.min(removed.start), tail: self.tail.min(length - removed.end), ..self }
    }

    pub fn after_attaching(self) -> Self {
        Self { attachments: false, ..self }
    }
}

/// The changes to a workspace since its last save. It is small enough to store synchronously while the page
/// unloads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Patch<'a> {
    unchanged: Unchanged,
    changed: Workspace<'a>,
}

impl<'a> Patch<'a> {
    pub fn of(workspace: &'a Workspace<'_>, unchanged: Unchanged) -> Self {
        let length = workspace.text.len() as u32;
        let head = unchanged.head.min(length);
        let unchanged = Unchanged { head, tail: unchanged.tail.min(length - head), ..unchanged };
        let changed = Workspace {
            text: workspace.text[head as usize..(length - unchanged.tail) as usize].into(),
            setup: workspace.setup.clone(),
            attachments: if unchanged.attachments {
                Attachments::default()
            } else {
                workspace.attachments.clone()
            },
        };
        Self { unchanged, changed }
    }

    pub fn bytes(&self) -> usize {
        self.changed.text.len() + self.changed.attachments.bytes()
    }

    /// Applies the patch to any version since that save. If everything has changed, `stored` may be empty.
    pub fn apply(self, stored: Workspace<'_>) -> Option<Workspace<'static>> {
        let Self { unchanged, changed } = self;
        let head = stored.text.get(..unchanged.head as usize)?;
        let tail = stored.text.get(stored.text.len().checked_sub(unchanged.tail as usize)?..)?;
        Some(Workspace {
            text: [head, &changed.text, tail].concat().into(),
            setup: changed.setup,
            attachments: if unchanged.attachments { stored.attachments } else { changed.attachments },
        })
    }
}

/// A draft of version 1.
#[derive(Debug, Deserialize)]
pub struct DraftV1 {
    version: u32,
    pub name: String,
    /// Milliseconds since 1970.
    pub saved: f64,
    pub edited: bool,
    text: String,
    launch: Option<String>,
}

impl DraftV1 {
    /// Whether it is of version 1, and not something later under the same key.
    pub fn is_valid(&self) -> bool {
        self.version == 1
    }

    pub fn into_workspace(self) -> Workspace<'static> {
        let setup = Setup {
            name: Some(self.name).filter(|name| name != UNTITLED),
            launches: self.launch.into_iter().collect(),
            breakpoints: Vec::new(),
        };
        Workspace { text: self.text.into(), setup, attachments: Attachments::default() }
    }
}
