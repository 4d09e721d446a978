//! Code that is downloaded on first use.

use std::fmt;

/// The download failed. The next use tries again.
#[derive(Clone, Copy, Debug)]
pub struct Unavailable;

impl fmt::Display for Unavailable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(
            "This part of the explorer could not be downloaded. Check the connection, or reload the page.",
        )
    }
}

impl std::error::Error for Unavailable {}

#[cfg(feature = "split")]
impl From<wasm_split_helpers::SplitLoaderError> for Unavailable {
    fn from(_: wasm_split_helpers::SplitLoaderError) -> Self {
        Self
    }
}

/// Defines `async fn name() -> Result<Type, Unavailable>`, which gives a function once it has arrived.
///
/// With the feature `split`, whatever only the functions of one `file` reach is cut out into `split_file.wasm`.
macro_rules! later {
    ($file:ident, $visibility:vis $name:ident: $type:ty = $function:expr) => {
        #[cfg(feature = "split")]
        #[wasm_split_helpers::wasm_split($file, fallible)]
        $visibility fn $name() -> Result<$type, $crate::later::Unavailable> {
            Ok($function)
        }

        #[cfg(not(feature = "split"))]
        $visibility async fn $name() -> Result<$type, $crate::later::Unavailable> {
            Ok($function)
        }
    };
}

pub(crate) use later;
