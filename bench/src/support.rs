//! What the benchmarks share.

use std::{
    error::Error,
    fs,
    hint::black_box,
    time::{Duration, Instant},
};

use ptxplore_core::{Diagnostic, Document};

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// The things compared take turns, so that a busy spell of the machine cannot hit only one of them.
pub const ROUNDS: usize = 5;
const TURN: Duration = Duration::from_millis(300);

/// The fastest run of one turn. Freeing the result is not timed.
pub fn fastest<T>(work: impl Fn() -> T) -> Duration {
    let (turn, mut best) = (Instant::now(), Duration::MAX);
    while turn.elapsed() < TURN {
        let start = Instant::now();
        let _result = black_box(work());
        best = best.min(start.elapsed());
    }
    best
}

/// A parser that gave up early would look fast and small.
pub fn require_valid(document: &Document) -> Outcome {
    match document.syntax_diagnostics().into_iter().find(Diagnostic::is_error) {
        Some(error) => Err(format!("the file has an error: {}", error.message).into()),
        None => Ok(()),
    }
}

pub fn read(path: &str) -> Outcome<String> {
    Ok(fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?)
}

pub fn megabytes(bytes: u64) -> f64 {
    bytes as f64 / 1e6
}
