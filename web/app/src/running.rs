//! What the rest of the explorer knows of a run. The machine itself belongs to the Run pane.

use leptos::{ev::KeyboardEvent, prelude::*};
use ptxplore_core::syntax::NodeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    RunOrPause,
    Step,
    StepBack,
    Restart,
    ToggleBreakpoint,
    MoveWarp(i32),
    MoveBlock(i32),
    Watch { block: u32, warp: u32 },
}

impl Command {
    /// Function keys work anywhere, and the others wherever they would not be typed.
    pub fn of_key(event: &KeyboardEvent) -> Option<Self> {
        let is_typing =
            event_target::<web_sys::Element>(event).matches("input, textarea, select, .cm-content");
        let key = event.key();
        if event.ctrl_key() || event.meta_key() || event.alt_key() || is_typing == Ok(true) && key.len() == 1
        {
            return None;
        }
        Some(match key.as_str() {
            "F6" | "r" => Self::RunOrPause,
            "F10" | "n" => Self::Step,
            "F7" | "p" => Self::StepBack,
            "F4" | "0" => Self::Restart,
            "F9" | "b" => Self::ToggleBreakpoint,
            "," => Self::MoveWarp(-1),
            "." => Self::MoveWarp(1),
            "<" => Self::MoveBlock(-1),
            ">" => Self::MoveBlock(1),
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Default)]
pub struct Running {
    /// A launch from a file, until the Run pane has turned to its kernel.
    pub given_launch: RwSignal<Option<String>>,
    /// Turns the Run pane to its launch form.
    pub show_launch: Trigger,
    /// Those that the Run pane has yet to carry out.
    pub commands: RwSignal<Vec<Command>>,
    pub is_started: RwSignal<bool>,
    pub is_busy: RwSignal<bool>,
    /// The instruction that the watched warp runs next.
    pub current: RwSignal<Option<NodeId>>,
    /// The instructions of the run's fault and hazards, in text order.
    pub blamed: RwSignal<Vec<NodeId>>,
}

impl Running {
    pub fn is_current(self, instruction: NodeId) -> bool {
        self.current.get() == Some(instruction)
    }

    /// Ends the run, as any change of the text must.
    pub fn stop(self) {
        for flag in [self.is_started, self.is_busy] {
            flag.maybe_update(std::mem::take);
        }
        self.current.maybe_update(|current| current.take().is_some());
        self.blamed.maybe_update(|blamed| !std::mem::take(blamed).is_empty());
    }
}
