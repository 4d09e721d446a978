//! Reactive closures for what comes and goes, such as a row.
//!
//! Leptos leaves a disposed memo or effect subscribed to all that it read. Without these wrappers, every row ever
//! drawn would keep some memory, and make each later hover slower.

use leptos::{prelude::*, reactive::graph::Observer};

/// Wraps a closure of a view that reads something longer-lived than itself.
pub fn unsubscribing<T>(read: impl Fn() -> T) -> impl Fn() -> T {
    move || {
        unsubscribe_on_cleanup();
        read()
    }
}

/// A memo that reads something longer-lived than itself.
pub fn unsubscribing_memo<T: PartialEq + Send + Sync + 'static>(
    compute: impl Fn(Option<&T>) -> T + Send + Sync + 'static,
) -> Memo<T> {
    Memo::new(move |before| {
        unsubscribe_on_cleanup();
        compute(before)
    })
}

fn unsubscribe_on_cleanup() {
    let Some(observer) = Observer::get() else { return };
    // Its view may be dropped before its owner is cleaned up, and only it knows its sources.
    let Some(subscriber) = observer.1.upgrade() else { return };
    on_cleanup(move || subscriber.clear_sources(&observer));
}
