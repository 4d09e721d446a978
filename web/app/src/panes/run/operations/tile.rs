//! The picture of a shared tile: its pieces in their logical order, and where the swizzle puts them.

use leptos::{ev::MouseEvent, prelude::*};
use ptxplore_core::sim::{SharedTile, Space};

use crate::{
    model::run::{
        operation::{span, swizzle_in_words, tile_start},
        tile::{Piece, SLOTS, Window, banks},
    },
    panes::run::runner::Runner,
};

/// `row_name` is what the tile's rows count.
pub fn tile_figure(runner: Runner, name: &'static str, tile: &SharedTile, row_name: &'static str) -> AnyView {
    let per_piece = 8 * SharedTile::PIECE_BYTES / tile.element_bits;
    let caption = format!(
        "{} rows of {} {} at {}, {}",
        tile.rows().len(),
        tile.row_bytes / SharedTile::PIECE_BYTES * per_piece,
        tile.element_name,
        tile_start(tile, &|space, address| runner.name_of(space, address)),
        swizzle_in_words(tile.swizzle),
    );
    let (count, tile) = (Window::count(tile), tile.clone());
    let (number, pointed) = (RwSignal::new(0), RwSignal::new(None::<Piece>));
    let window = Memo::new(move |_| Window::of(&tile, number.get()));

    let cell = move |piece: Option<Piece>| {
        let mark = piece.zip(pointed.get()).and_then(|(own, pointed)| match own.column == pointed.column {
            true => Some(if own.row == pointed.row { "piece" } else { "column" }),
            false => None,
        });
        view! { <td data-hue=piece.map(|it| it.column % SLOTS) data-address=piece.map(|it| it.address) data-pointed=mark>{piece.map(|it| it.column)}</td> }
    };
    let column_heading = |text: String| view! { <th scope="col">{text}</th> };
    let logical = move || {
        let window = window.read();
        let row = |pieces: &[Piece]| view! { <tr><th scope="row">{pieces[0].row}</th>{pieces.iter().copied().map(Some).map(cell).collect_view()}</tr> };
        view! {
            <tr>{column_heading(row_name.into())}{window.columns.clone().map(|column| column_heading((column * per_piece).to_string())).collect_view()}</tr>
            {window.pieces.chunk_by(|one, next| one.row == next.row).map(row).collect_view()}
        }
    };
    let physical = move || {
        let window = window.read();
        let lines = window.lines();
        let row = |&line: &u32| {
            let own = || window.pieces.iter().copied().filter(move |piece| piece.line() == line);
            let rows = own().next().zip(own().next_back()).map(|(first, last)| span(first.row..last.row + 1));
            let cells = (0..SLOTS).map(|slot| cell(own().find(|piece| piece.slot() == slot))).collect_view();
            view! { <tr><th scope="row">{format!("+{}", line - lines[0])}</th>{cells}<td class="rows">{rows}</td></tr> }
        };
        view! {
            <tr>{column_heading("bank".into())}{(0..SLOTS).map(|slot| column_heading(banks(slot).start.to_string())).collect_view()}<th scope="col" class="rows">{row_name}</th></tr>
            {lines.iter().map(row).collect_view()}
        }
    };
    let point = move |event: MouseEvent| {
        let address = event_target::<web_sys::Element>(&event).get_attribute("data-address");
        let address = address.and_then(|text| text.parse().ok());
        pointed
            .set(window.read_untracked().pieces.iter().copied().find(|piece| Some(piece.address) == address));
    };
    let reading = move || match (pointed.get(), window.read().ways()) {
        (Some(piece), _) => format!(
            "{row_name} {}, elements {}: {}, banks {}",
            piece.row,
            span(piece.column * per_piece..(piece.column + 1) * per_piece),
            untrack(|| runner.name_of(Space::Shared, piece.address.into())),
            span(banks(piece.slot())),
        ),
        (_, 1) => "Each cell is 16 bytes. The pieces of one colour all lie in different banks.".into(),
        (_, ways) => format!("Each cell is 16 bytes. {ways} pieces of one colour lie in the same banks."),
    };
    let slider = (count > 1).then(|| {
        let label = move || format!("{row_name} {}", span(window.read().rows.clone()));
        let slide = move |event| number.set(event_target_value(&event).parse().unwrap_or(0));
        view! { <input type="range" min="0" max=count - 1 aria-label=format!("Part of {name}") aria-valuetext=label title="Show other rows" prop:value=number on:input=slide /> }
    });
    view! {
        <figure class="tile" aria-label=name>
            <figcaption><strong>{name}</strong><span>{caption}</span>{slider}</figcaption>
            <div class="beside" on:mouseover=point on:mouseleave=move |_| pointed.set(None)>
                <table><caption>"By element"</caption><tbody>{logical}</tbody></table>
                <table><caption>"In shared memory"</caption><tbody>{physical}</tbody></table>
            </div>
            <p class="reading">{reading}</p>
        </figure>
    }
    .into_any()
}
