//! The contents of a menu, where they are downloaded on first use.

use leptos::prelude::*;

use crate::{lazy::Download, state::Explorer};

pub fn lazy_view(download: Download<fn() -> AnyView>) -> impl IntoView {
    let draw = arrival(download);
    move || draw.get().map(|draw| draw())
}

pub fn lazy_view_of<A: Copy + Send + 'static>(
    download: Download<fn(A) -> AnyView>,
    argument: A,
) -> impl IntoView {
    let draw = arrival(download);
    move || draw.get().map(|draw| draw(argument))
}

fn arrival<F: Copy + Send + Sync + 'static>(download: Download<F>) -> RwSignal<Option<F>> {
    let draw = RwSignal::new(None);
    expect_context::<Explorer>()
        .downloads
        .once_arrived(download, move |arrived| _ = draw.try_set(Some(arrived)));
    draw
}
