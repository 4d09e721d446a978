//! The strip that shows what each lane of the watched warp is doing.

use leptos::prelude::*;
use ptxplore_core::{isa::WARP_SIZE, sim::LaneState};

use super::runner::Runner;

pub fn state_name(state: LaneState) -> &'static str {
    match state {
        LaneState::Active => "active",
        LaneState::Waiting => "waiting",
        LaneState::Blocked => "blocked",
        LaneState::Done => "done",
        _ => "absent",
    }
}

#[component]
pub fn LaneStrip(runner: Runner) -> impl IntoView {
    let lane = move |lane: usize| {
        let state = move || runner.view.read().as_ref().map(|view| state_name(view.lanes[lane]));
        let title = move || {
            let place = runner.view.read().as_ref()?.positions[lane];
            let line = place.and_then(|id| Some(runner.explorer.document.read().node(id)?.position().line));
            Some(format!(
                "Lane {lane}: {}{}",
                state()?,
                line.map_or(String::new(), |line| format!(", on line {line}"))
            ))
        };
        view! { <span data-lane=state title=title>{lane}</span> }
    };
    let tally = Memo::new(move |_| {
        let lanes = runner.view.read().as_ref().map(|view| view.lanes);
        let counts = [LaneState::Active, LaneState::Waiting, LaneState::Blocked, LaneState::Done]
            .map(|state| (state, lanes.iter().flatten().filter(|&&lane| lane == state).count()));
        counts.into_iter().filter(|&(_, count)| count > 0).collect::<Vec<_>>()
    });
    let key = move |(state, count): (LaneState, usize)| {
        let meaning = match state {
            LaneState::Waiting => "waiting on another path",
            LaneState::Blocked => "waiting for other threads",
            _ => state_name(state),
        };
        view! { <span><i data-key=state_name(state)></i>{format!("{count} {meaning}")}</span> }
    };
    view! {
        <div class="lanes" role="group" aria-label="Lanes">
            <div class="strip" aria-hidden="true">{(0..WARP_SIZE).map(lane).collect_view()}</div>
            <p class="legend">{move || tally.get().into_iter().map(key).collect_view()}</p>
        </div>
    }
}
