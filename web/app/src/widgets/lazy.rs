//! The contents of a menu, where they are downloaded on first use.

use leptos::prelude::*;

use crate::{lazy::Download, state::Explorer};

pub fn lazy_view(download: Download<fn() -> AnyView>) -> impl IntoView {
    let draw = RwSignal::new(None);
    expect_context::<Explorer>()
        .downloads
        .once_arrived(download, move |arrived| _ = draw.try_set(Some(arrived)));
    move || draw.get().map(|draw| draw())
}
