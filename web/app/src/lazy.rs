//! Code that is downloaded on first use.

use std::{fmt, pin::Pin};

use leptos::{prelude::*, task::spawn_local};

/// The download failed. The next use tries again.
#[derive(Clone, Copy, Debug)]
pub struct Unavailable;

impl fmt::Display for Unavailable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(
            "A part of the explorer could not be downloaded. The connection is down, or the site has been updated.",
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

/// A function that is on its way.
pub struct Download<T> {
    pub part: &'static str,
    pub arrival: Pin<Box<dyn Future<Output = Result<T, Unavailable>>>>,
}

/// Functions that are downloaded when they are first asked for.
#[derive(Clone, Copy)]
pub struct OnDemand<T: 'static> {
    value: RwSignal<Option<T>>,
    is_wanted: RwSignal<bool>,
}

impl<T: Copy + Send + Sync> OnDemand<T> {
    /// Whoever asks before they have arrived runs again then.
    pub fn get(self) -> Option<T> {
        self.fetch();
        self.peek()
    }

    pub fn fetch(self) {
        if !self.is_wanted.get_untracked() {
            self.is_wanted.set(true);
        }
    }

    /// As [`get`](Self::get), for what is no reason to download them.
    pub fn peek(self) -> Option<T> {
        self.value.get()
    }
}

/// The downloads of one explorer that have failed.
#[derive(Clone, Copy, Default)]
pub struct Downloads {
    /// A part that the user has to be told of, since it has no pane to say so in.
    pub missing: RwSignal<Option<&'static str>>,
    /// Tells whatever still lacks its part to try again.
    pub retry: Trigger,
}

impl Downloads {
    /// For a caller that reports a failure itself.
    pub async fn fetch<T>(self, download: Download<T>) -> Result<T, Unavailable> {
        let function = download.arrival.await?;
        if self.missing.try_get_untracked() == Some(Some(download.part)) {
            self.try_again();
        }
        Ok(function)
    }

    /// `None` if the explorer is gone, or the user has been told of a failure.
    pub async fn fetch_or_report<T>(self, download: Download<T>) -> Option<T> {
        let part = download.part;
        let function = self.fetch(download).await.inspect_err(|_| _ = self.missing.try_set(Some(part)));
        function.ok().filter(|_| !self.missing.is_disposed())
    }

    pub fn once_arrived<T: 'static>(self, download: Download<T>, act: impl FnOnce(T) + 'static) {
        spawn_local(async move { _ = self.fetch_or_report(download).await.map(act) });
    }

    pub fn on_demand<T: Send + Sync + 'static>(self, download: fn() -> Download<T>) -> OnDemand<T> {
        let (value, is_wanted) = (RwSignal::new(None), RwSignal::new(false));
        Effect::new(move || {
            self.retry.track();
            if is_wanted.get() && value.read_untracked().is_none() {
                self.once_arrived(download(), move |arrived| _ = value.try_set(Some(arrived)));
            }
        });
        OnDemand { value, is_wanted }
    }

    pub fn try_again(self) {
        self.missing.set(None);
        self.retry.notify();
    }
}

/// Defines `fn name() -> Download<Type>`.
///
/// With the feature `split`, whatever only the functions of one `part` reach is cut out into a file of its own.
macro_rules! lazy {
    ($part:ident, $visibility:vis $name:ident: $type:ty = $function:expr) => {
        $visibility fn $name() -> $crate::lazy::Download<$type> {
            #[cfg(feature = "split")]
            #[wasm_split_helpers::wasm_split($part, fallible)]
            fn $name() -> Result<$type, $crate::lazy::Unavailable> {
                Ok($function)
            }

            #[cfg(not(feature = "split"))]
            async fn $name() -> Result<$type, $crate::lazy::Unavailable> {
                Ok($function)
            }

            $crate::lazy::Download { part: stringify!($part), arrival: Box::pin($name()) }
        }
    };
}

pub(crate) use lazy;
