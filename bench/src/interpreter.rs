//! The speed of the interpreter on a tiled matrix multiplication, beside plain loops in C.

use std::{process::Command, time::Duration};

use ptxplore_core::{
    Document,
    sim::{Launch, Machine, Options, Status, Until},
};

use crate::support::{Outcome, ROUNDS, fastest};

const KERNEL: &str = include_str!("../../tests/fixtures/execution/kernels/matmul_tiled.ptx");
const LAUNCH: &str = include_str!("../matmul.launch.json");

/// A name, whether hazards are looked for, and whether history is kept.
const MODES: [(&str, bool, bool); 3] =
    [("checks off", false, false), ("checks on", true, false), ("checks and history on", true, true)];

/// `peer` is `matmul.c`, compiled.
pub fn measure(peer: &str) -> Outcome {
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
    let instructions: u64 = run(MODES[1])?.profiles().map(|(_, profile)| profile.active_lanes).sum();
    let (mut times, mut plain) = ([Duration::MAX; MODES.len()], f64::MAX);
    for _ in 0..ROUNDS {
        times.iter_mut().zip(MODES).for_each(|(time, mode)| *time = fastest(|| run(mode)).min(*time));
        let output = Command::new(peer).arg((launch.grid[0] * launch.block[0]).to_string()).output()?;
        plain = plain.min(str::from_utf8(&output.stdout)?.trim().parse()?);
    }
    println!("{instructions} thread-instructions, and {:.1} ms in C", plain * 1e3);
    for ((name, ..), time) in MODES.into_iter().zip(times) {
        let seconds = time.as_secs_f64();
        let (speed, ratio) = (instructions as f64 / 1e6 / seconds, seconds / plain);
        println!("{name:<22} {speed:>7.1} million/s {ratio:>5.1} times C {:>8.1} ms", seconds * 1e3);
    }
    Ok(())
}
