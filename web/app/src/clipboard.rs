//! Copying text for the user.

use leptos::prelude::window;
use wasm_bindgen_futures::JsFuture;

/// Starts at once, while a click still allows it, and tells whether it worked.
pub fn copy(text: &str) -> impl Future<Output = bool> + use<> {
    // A page served over plain HTTP has no clipboard.
    let written = window().is_secure_context().then(|| window().navigator().clipboard().write_text(text));
    async move {
        match written {
            Some(written) => JsFuture::from(written).await.is_ok(),
            None => false,
        }
    }
}
