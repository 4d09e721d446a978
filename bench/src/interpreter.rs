//! The speed of the interpreter on a tiled matrix multiplication.

use std::time::Duration;

use ptxplore_core::{
    Document,
    sim::{Launch, Machine, Options, Status, Until},
};

use crate::support::{Outcome, ROUNDS, fastest};

const KERNEL: &str = include_str!("../../tests/fixtures/execution/kernels/matmul_tiled.ptx");
const LAUNCH: &str = include_str!("../matmul.launch.json");

/// A name, whether races are detected, and whether history is kept.
const MODES: [(&str, bool, bool); 3] =
    [("races off", false, false), ("races on", true, false), ("races and history on", true, true)];

pub fn measure() -> Outcome {
    let (document, launch) = (Document::parse(KERNEL), serde_json::from_str::<Launch>(LAUNCH)?);
    let module = document.module(0).ok_or("the kernel is missing")?;
    let run = |(_, detect_races, keep_history)| -> Outcome<Machine> {
        let mut options = Options::default();
        (options.detect_races, options.keep_history) = (detect_races, keep_history);
        let mut machine = Machine::new(module, &launch, options)?;
        match machine.run(Until::End, u64::MAX) {
            Status::Finished => Ok(machine),
            status => Err(format!("the run ended as {status:?}").into()),
        }
    };
    let instructions: u64 = run(MODES[0])?.profiles().map(|(_, profile)| profile.active_lanes).sum();
    let mut times = [Duration::MAX; MODES.len()];
    for _ in 0..ROUNDS {
        times.iter_mut().zip(MODES).for_each(|(time, mode)| *time = fastest(|| run(mode)).min(*time));
    }
    println!("{instructions} thread-instructions");
    for ((name, ..), time) in MODES.into_iter().zip(times) {
        let seconds = time.as_secs_f64();
        println!(
            "{name:<20} {:>7.1} million/s {:>8.1} ms",
            instructions as f64 / 1e6 / seconds,
            seconds * 1e3
        );
    }
    Ok(())
}
