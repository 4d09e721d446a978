//! The picture of one warp's access.

use leptos::prelude::*;

use crate::model::picture::{HEIGHT, Picture, WIDTH};

/// `subject` stands before the picture's own caption.
pub fn warp_figure(subject: AnyView, picture: Picture) -> impl IntoView {
    view! {
        <figure class="access" class:costly=picture.is_costly>
            <figcaption>{subject}<strong>{picture.caption}</strong></figcaption>
            <svg viewBox=format!("0 0 {WIDTH} {HEIGHT}") preserveAspectRatio="none" aria-hidden="true">
                <path class="from" d=picture.lanes />
                <path class="used" d=picture.used />
                <path class="clashing" d=picture.clashing />
                <path class="boxes" d=picture.boxes />
                <path class="rays" d=picture.lines />
            </svg>
        </figure>
    }
}
