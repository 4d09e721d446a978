//! Share links. `docs/architecture.md` describes the format.

use std::{fmt, mem::take};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use miniz_oxide::{
    deflate::compress_to_vec_zlib,
    inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit},
};
use serde::{Deserialize, Serialize};

use crate::workspace::{Setup, Workspace};

const VERSION: u32 = 1;

/// Every current browser opens an address of this length.
pub const MAX_FRAGMENT_LENGTH: usize = 64_000;

/// The limit on a link's unpacked size. Real PTX compresses about tenfold, so only a crafted link exceeds it.
pub const MAX_UNPACKED_BYTES: usize = 4 << 20;

const COMPRESSION_LEVEL: u8 = 9;

/// What a link carries.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShareLink {
    pub name: String,
    pub text: String,
    /// The start and end of the selected node, in bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selection: Option<(u32, u32)>,
    /// The names of the open panes. A reader passes over those that it does not know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub panes: Vec<String>,
    /// The latest launch, as JSON text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launch: Option<String>,
    /// The launches of other kernels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub launches: Vec<String>,
    /// A byte of each instruction that has a breakpoint.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub breakpoints: Vec<u32>,
    /// The start and end of the text that is selected in the editor, in bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<(u32, u32)>,
    /// A byte of the current function.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<u32>,
    /// The words of the table's filter.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub filter: String,
    /// The start and end of the function or module that the table is limited to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<(u32, u32)>,
}

/// The text does not fit in a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

/// Why a link cannot be opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkError {
    Newer,
    Damaged,
    TooLargeUnpacked,
}

impl ShareLink {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), ..Self::default() }
    }

    /// Takes out the text, and what the user had chosen for it.
    pub fn take_workspace(&mut self) -> Workspace<'static> {
        let launches = take(&mut self.launches).into_iter().chain(self.launch.take()).collect();
        let mut breakpoints = take(&mut self.breakpoints);
        breakpoints.sort_unstable();
        let setup =
            Setup { name: Some(take(&mut self.name)).filter(|name| !name.is_empty()), launches, breakpoints };
        Workspace { text: take(&mut self.text).into(), setup, ..Workspace::default() }
    }

    /// What follows the `#` of a link.
    pub fn to_fragment(&self) -> Result<String, TooLarge> {
        let json =
            serde_json::to_vec(self).ok().filter(|json| json.len() <= MAX_UNPACKED_BYTES).ok_or(TooLarge)?;
        let packed = BASE64_URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(&json, COMPRESSION_LEVEL));
        // Chat programs leave a final `-` or `_` out of a link, so a letter ends it.
        Some(format!("v{VERSION}.{packed}z"))
            .filter(|fragment| fragment.len() <= MAX_FRAGMENT_LENGTH)
            .ok_or(TooLarge)
    }

    /// Reads what follows the `#` of an address. That is `None` if it was never a share link.
    pub fn from_fragment(fragment: &str) -> Option<Result<Self, LinkError>> {
        let (version, packed) = split_version(fragment)?;
        Some(match version {
            VERSION => Self::unpack(packed),
            0 => Err(LinkError::Damaged),
            _ => Err(LinkError::Newer),
        })
    }

    fn unpack(packed: &str) -> Result<Self, LinkError> {
        // A link pasted from a sentence often has a full stop or a bracket attached.
        let packed = packed.trim_end_matches(['.', ',', ';', ')', ']']).strip_suffix('z');
        let bytes = packed.and_then(|packed| BASE64_URL_SAFE_NO_PAD.decode(packed).ok());
        let json = decompress_to_vec_zlib_with_limit(&bytes.ok_or(LinkError::Damaged)?, MAX_UNPACKED_BYTES)
            .map_err(|error| {
            if error.status == TINFLStatus::HasMoreOutput {
                LinkError::TooLargeUnpacked
            } else {
                LinkError::Damaged
            }
        })?;
        serde_json::from_slice(&json).map_err(|_| LinkError::Damaged)
    }
}

/// Whether what follows the `#` of an address was meant as a share link.
pub fn is_link(fragment: &str) -> bool {
    split_version(fragment).is_some()
}

fn split_version(fragment: &str) -> Option<(u32, &str)> {
    let rest = fragment.strip_prefix('v')?;
    let (version, packed) = rest.split_once('.').unwrap_or((rest, ""));
    Some((version.parse().ok()?, packed))
}

impl fmt::Display for TooLarge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("This text is too large for a link.")
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Newer => formatter.write_str("This link was made by a newer version of PTX Explorer."),
            Self::Damaged => formatter.write_str(
                "This link is damaged or was cut short. Ask its sender for the whole link, or for the file.",
            ),
            Self::TooLargeUnpacked => {
                write!(
                    formatter,
                    "This link unpacks to more than the limit of {} MiB.",
                    MAX_UNPACKED_BYTES >> 20
                )
            }
        }
    }
}

impl std::error::Error for TooLarge {}
impl std::error::Error for LinkError {}
