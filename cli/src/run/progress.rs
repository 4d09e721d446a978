//! Showing on a terminal how far a long run is.

use std::{
    io::{self, IsTerminal, Write},
    time::{Duration, Instant},
};

use ptxplore_core::sim::{Machine, Status, Until};

/// The clock is read after this many steps.
const STEPS_PER_SLICE: u64 = 1 << 16;
/// A shorter run shows nothing.
const FIRST_DELAY: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(250);

pub fn run_to_end(machine: &mut Machine) {
    if io::stderr().is_terminal() {
        run_showing(machine, &mut io::stderr(), FIRST_DELAY);
    } else {
        machine.run(Until::End, u64::MAX);
    }
}

/// Keeps one line up to date, and blanks it at the end. A line that cannot be written does not stop the run.
fn run_showing(machine: &mut Machine, out: &mut dyn Write, delay: Duration) {
    let (mut due, mut line) = (Instant::now() + delay, String::new());
    while machine.run(Until::End, STEPS_PER_SLICE) == Status::Running {
        if Instant::now() >= due {
            let (ended, blocks, steps) = (machine.ended_blocks(), machine.blocks(), machine.steps());
            line = format!("{ended} of {blocks} blocks done, {steps} steps. Ctrl-C stops.");
            let _ = write!(out, "\r{line}");
            due = Instant::now() + INTERVAL;
        }
    }
    if !line.is_empty() {
        let _ = write!(out, "\r{}\r", " ".repeat(line.len()));
    }
}

#[cfg(test)]
mod tests {
    use ptxplore_core::{
        Document,
        sim::{Launch, Options},
    };

    use super::*;

    #[test]
    fn progress_is_shown_and_then_blanked() {
        let (document, mut launch) =
            (Document::parse(".entry k() { mov.u32 %r1, 0; ret; }"), Launch::new("k"));
        launch.grid[0] = 40_000;
        let mut machine = Machine::new(document.module(0).unwrap(), &launch, Options::default()).unwrap();
        let mut shown = Vec::new();
        run_showing(&mut machine, &mut shown, Duration::ZERO);
        let line = "32768 of 40000 blocks done, 65536 steps. Ctrl-C stops.";
        assert_eq!(String::from_utf8(shown).unwrap(), format!("\r{line}\r{}\r", " ".repeat(line.len())));
        assert!(machine.is_finished());
    }
}
