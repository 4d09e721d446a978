//! Measures the core. `docs/performance.md` has the method and the results.

mod interpreter;
mod layout;

use std::{
    env,
    error::Error,
    fs,
    hint::black_box,
    process::ExitCode,
    time::{Duration, Instant},
};

use ptxplore_core::{Diagnostic, Document};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// The things compared take turns, so that a busy spell of the machine cannot hit only one of them.
const ROUNDS: usize = 5;
const TURN: Duration = Duration::from_millis(300);

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match arguments.as_slice() {
        #[cfg(feature = "peer")]
        [command, path] if command == "parse" => compare_speed(path),
        [command, path] if command == "memory" => measure_memory(path),
        [command] if command == "layout" => layout::measure(),
        [command] if command == "run" => interpreter::measure(),
        _ => Err("usage: ptxplore-bench (parse FILE | memory FILE | layout | run)".into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

#[cfg(feature = "peer")]
fn compare_speed(path: &str) -> Outcome {
    let text = read(path)?;
    require_valid(&Document::parse(text.as_str()))?;
    ptx_parser::parse_ptx(&text).map_err(|error| format!("ptx-90-parser refuses the file: {error}"))?;

    let (mut ours, mut peer) = (Duration::MAX, Duration::MAX);
    for _ in 0..ROUNDS {
        ours = ours.min(fastest(|| Document::parse(black_box(text.as_str()))));
        peer = peer.min(fastest(|| ptx_parser::parse_ptx(black_box(&text))));
    }
    for (name, time) in [("ptxplore-core", ours), ("ptx-90-parser", peer)] {
        let seconds = time.as_secs_f64();
        println!("{name}  {:>8.2} MB/s  {:>9.2} ms", megabytes(text.len()) / seconds, seconds * 1e3);
    }
    println!("ratio          {:>8.1}x", peer.div_duration_f64(ours));
    Ok(())
}

/// The fastest run of one turn. Freeing the result is not timed.
fn fastest<T>(work: impl Fn() -> T) -> Duration {
    let (turn, mut best) = (Instant::now(), Duration::MAX);
    while turn.elapsed() < TURN {
        let start = Instant::now();
        let _result = black_box(work());
        best = best.min(start.elapsed());
    }
    best
}

fn measure_memory(path: &str) -> Outcome {
    let document = Document::parse(read(path)?);
    require_valid(&document)?;
    let (size, peak) = (megabytes(document.text().len()), megabytes(peak_resident_bytes()?));
    println!("file   {size:>7.2} MB\npeak   {peak:>7.2} MB\nratio  {:>7.2}x", peak / size);
    Ok(())
}

fn peak_resident_bytes() -> Outcome<usize> {
    let status = read("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak.ok_or("the system does not report peak memory")?.trim().parse::<usize>()? * 1024)
}

/// A parser that gave up early would look fast and small.
fn require_valid(document: &Document) -> Outcome {
    match document.syntax_diagnostics().into_iter().find(Diagnostic::is_error) {
        Some(error) => Err(format!("the file has an error: {}", error.message).into()),
        None => Ok(()),
    }
}

fn read(path: &str) -> Outcome<String> {
    Ok(fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?)
}

fn megabytes(bytes: usize) -> f64 {
    bytes as f64 / 1e6
}
