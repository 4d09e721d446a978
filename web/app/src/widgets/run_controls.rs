//! The buttons that move a run along.

use leptos::prelude::*;

use crate::{running::Command, state::Explorer};

#[component]
pub fn RunControls() -> impl IntoView {
    let running = expect_context::<Explorer>().running;
    let send = move |command| move |_| running.commands.write().push(command);
    let is_idle = move || !running.is_started.get();
    view! {
        <div class="run-controls" role="group" aria-label="Run controls">
            <button class="primary" title="Run or pause (R, F6)" on:click=send(Command::RunOrPause)>
                {move || match (running.is_busy.get(), running.current.read().is_some()) {
                    (true, _) => "Pause",
                    (false, true) => "Continue",
                    (false, false) => "Run kernel",
                }}
            </button>
            <button title="Run one instruction of this warp (N, F10)" on:click=send(Command::Step)>"Step"</button>
            <button title="Undo one instruction of this warp (P, F7)" disabled=is_idle on:click=send(Command::StepBack)>"Step back"</button>
            <button title="Go back to the launch (0, F4)" disabled=is_idle on:click=send(Command::Restart)>"Restart"</button>
        </div>
    }
}
