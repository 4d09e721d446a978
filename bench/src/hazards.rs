//! The hazard checker's speed beside `sentryward`, and how its memory grows.

use std::{
    env, fs,
    process::{self, Command},
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::{
    check::peak_bytes,
    support::{Outcome, ROUNDS, megabytes, read},
};

const KERNEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/rounds.ptx");
const THREADS: u64 = 256;
/// Blocks and rounds: more steps on the same memory, and then more memory.
const SIZES: [(u64, u64); 5] = [(64, 10), (64, 100), (64, 1000), (4096, 10), (16384, 10)];

/// The peer's results that are no verdict on a kernel.
const REFUSALS: [&str; 3] = ["unsupported", "invalid_input", "timeout"];

pub fn measure(ptxplore: &str, peer: &str, folder: &str) -> Outcome {
    let scratch = env::temp_dir().join(format!("ptxplore-bench-{}.json", process::id()));
    let scratch = scratch.to_str().ok_or("the temporary folder's name is not UTF-8")?;
    let outcome = compare(ptxplore, peer, folder, scratch).and_then(|()| grow(ptxplore, scratch));
    fs::remove_file(scratch)?;
    outcome
}

fn timed(command: &[&str]) -> Outcome<(Duration, Value)> {
    let start = Instant::now();
    let output = Command::new(command[0]).args(&command[1..]).output()?;
    Ok((start.elapsed(), serde_json::from_slice(&output.stdout)?))
}

fn compare(ptxplore: &str, peer: &str, folder: &str, scratch: &str) -> Outcome {
    let (mut ratios, mut totals) = (Vec::new(), [Duration::ZERO; 2]);
    'pairs: for row in read(&format!("{folder}/EXPECTED.tsv"))?.lines().skip(1) {
        let name = row.split('\t').next().unwrap_or_default();
        let launch = format!("{folder}/{name}.launch.json");
        fs::write(scratch, peer_input(&serde_json::from_str(&read(&launch)?)?).to_string())?;
        let mut pair = [Duration::ZERO; 2];
        for ptx in ["good", "bad"].map(|side| format!("{folder}/{name}.{side}.ptx")) {
            let mut best = [Duration::MAX; 2];
            for _ in 0..ROUNDS {
                let (theirs, verdict) = timed(&[peer, &ptx, "--input", scratch])?;
                if REFUSALS.iter().any(|it| verdict["result"] == *it) {
                    continue 'pairs;
                }
                let (ours, _) = timed(&[ptxplore, "run", &ptx, "--launch", &launch, "--format", "json"])?;
                best = [best[0].min(ours), best[1].min(theirs)];
            }
            pair = [pair[0] + best[0], pair[1] + best[1]];
        }
        totals = [totals[0] + pair[0], totals[1] + pair[1]];
        ratios.push(pair[1].div_duration_f64(pair[0]));
    }
    ratios.sort_by(f64::total_cmp);
    let least = ratios.first().ok_or("the peer took no pair")?;
    println!(
        "{} pairs: {:.0?} against the peer's {:.1?}, {:.0} times as fast; median {:.0}, least {least:.0}",
        ratios.len(),
        totals[0],
        totals[1],
        totals[1].div_duration_f64(totals[0]),
        ratios[ratios.len() / 2]
    );
    Ok(())
}

/// A launch as the peer takes it, without its tensor maps. It wants a scalar's type as nvcc declares the parameter.
fn peer_input(launch: &Value) -> Value {
    let kernel = launch["kernel"].as_str().unwrap_or_default();
    let (mut declarations, mut arguments) = (Vec::new(), Vec::new());
    for (index, argument) in launch["args"].as_array().into_iter().flatten().enumerate() {
        let parameter = format!("{kernel}_param_{index}");
        if let Some(buffer) = argument.get("buffer") {
            declarations.push(
                json!({"parameter": parameter, "type": "pointer", "space": "global", "object": buffer}),
            );
        } else if let Some((value, name)) = argument.get("value").zip(argument["type"].as_str()) {
            arguments.push(json!({"parameter": parameter, "type": name.replace('s', "u"), "value": value}));
        }
    }
    let shape = json!({
        "grid_dim": launch["grid"],
        "block_dim": launch["block"],
        "cluster_dim": launch.get("cluster").unwrap_or(&json!([1, 1, 1])),
        "dynamic_shared_bytes": launch["shared_bytes"].as_u64().unwrap_or(0),
    });
    json!({
        "schema": "spverify.kernel-input/v1",
        "entry": kernel,
        "launch": shape,
        "declarations": declarations,
        "arguments": arguments,
    })
}

fn grow(ptxplore: &str, scratch: &str) -> Outcome {
    println!("  blocks  rounds   touched   checks off   checks on");
    for (blocks, rounds) in SIZES {
        let args = json!([
            {"buffer": "x", "type": "u32", "len": blocks * THREADS, "fill": "ramp"},
            {"buffer": "count", "type": "u32", "len": 1},
            {"type": "u32", "value": rounds},
        ]);
        fs::write(scratch, json!({"grid": blocks, "block": THREADS, "args": args}).to_string())?;
        let command = [ptxplore, "run", KERNEL, "--launch", scratch, "--no-races"];
        let [touched, off, on] =
            [4 * blocks * THREADS, peak_bytes(&command)?, peak_bytes(&command[..5])?].map(megabytes);
        println!("{blocks:>8}{rounds:>8}{touched:>7.2} MB{off:>10.1} MB{on:>9.1} MB");
    }
    Ok(())
}
