//! Grids that show which lane and register hold each element of a matrix operand.

use std::fmt::Write;

use leptos::{ev::MouseEvent, prelude::*};
use ptxplore_core::isa::{FragmentMap, WARP_SIZE};

use super::unsubscribe::unsubscribing_memo;
use crate::{model::inspection::Fragment, state::Explorer};

/// A grid is as large as fits in this, with square cells.
const MOST_HEIGHT: f64 = 112.0;
const MOST_WIDTH: f64 = 400.0;

/// Neighbouring registers get different tints, out of this many.
const TINTS: u32 = 4;

pub fn fragments(explorer: Explorer, fragments: Vec<Fragment>) -> impl IntoView {
    let reading = RwSignal::new(None::<String>);
    view! {
        <div class="fragments">
            <p class="about" role="status">{move || reading.get().unwrap_or_else(|| "Point at a cell for its lane and register.".into())}</p>
            {fragments.into_iter().map(|fragment| grid(explorer, fragment, reading)).collect_view()}
        </div>
    }
}

/// One path for the cells that `is_wanted` takes, however many they are.
fn cells(map: FragmentMap, is_wanted: impl Fn(u32, u32) -> bool) -> String {
    let mut path = String::new();
    for (row, column) in (0..map.rows).flat_map(|row| (0..map.columns).map(move |column| (row, column))) {
        let holder = map.holder(row, column);
        if is_wanted(holder.thread, holder.register) {
            let _ = write!(path, "M{column} {row}h.88v.88h-.88z");
        }
    }
    path
}

fn grid(
    explorer: Explorer,
    Fragment { map, registers }: Fragment,
    reading: RwSignal<Option<String>>,
) -> impl IntoView {
    let registers = StoredValue::new(registers);
    let size =
        (MOST_HEIGHT / f64::from(map.rows)).min(MOST_WIDTH / f64::from(map.columns)).min(MOST_HEIGHT / 16.0);
    let thread = RwSignal::new(None);
    let register = unsubscribing_memo(move |_| {
        registers.read_value().iter().position(|(id, _)| explorer.hovered.read().node() == Some(*id))
    });
    let on_move = move |event: MouseEvent| {
        let [row, column] = [(event.offset_y(), map.rows), (event.offset_x(), map.columns)]
            .map(|(at, count)| ((f64::from(at) / size) as u32).min(count - 1));
        let holder = map.holder(row, column);
        let (id, name) = registers.read_value().get(holder.register as usize).cloned().unzip();
        let part = if map.parts() > 1 {
            format!(", part {} of {}", holder.part + 1, map.parts())
        } else {
            String::new()
        };
        let who = if map.threads as usize > WARP_SIZE { "thread" } else { "lane" };
        let name = name.unwrap_or_else(|| format!("register {}", holder.register));
        reading.set(Some(format!(
            "{}[{row}, {column}]: {who} {}, {name}{part}",
            map.operand.to_ascii_uppercase(),
            holder.thread
        )));
        thread.set(Some(holder.thread));
        explorer.hover(id);
    };
    let on_leave = move |_| {
        thread.set(None);
        reading.set(None);
        explorer.hover(None);
    };
    let caption = format!("{} {}×{}", map.operand.to_ascii_uppercase(), map.rows, map.columns);
    let tints = (0..TINTS)
        .map(|tint| view! { <path data-tint=tint d=cells(map, |_, register| register % TINTS == tint) /> })
        .collect_view();
    view! {
        <figure>
            <svg
                role="img"
                aria-label=caption.clone()
                width=size * f64::from(map.columns)
                height=size * f64::from(map.rows)
                viewBox=format!("0 0 {} {}", map.columns, map.rows)
                on:mousemove=on_move
                on:mouseleave=on_leave
            >
                {tints}
                <path class="of-register" d=move || register.get().map(|wanted| cells(map, |_, register| register as usize == wanted)) />
                <path class="of-thread" d=move || thread.get().map(|wanted| cells(map, |thread, _| thread == wanted)) />
            </svg>
            <figcaption>{caption.clone()}</figcaption>
        </figure>
    }
}
