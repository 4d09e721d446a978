//! The command line, beside another build of it.

use std::{fs, time::Duration};

use crate::{
    check::peak_bytes,
    support::{Outcome, ROUNDS, fastest, megabytes},
};

/// For each file, parsing alone and then checking: both times and both peaks of memory.
pub fn compare(ptxplore: &str, baseline: &str, files: &[String]) -> Outcome {
    println!("    file  work    ptxplore    baseline  ratio       peak    baseline  ratio");
    for file in files {
        for (work, options) in [("parse", &["--syntax-only"][..]), ("check", &[])] {
            let commands = [ptxplore, baseline].map(|program| [&[program, "check", file], options].concat());
            let (mut times, mut peaks) = ([Duration::MAX; 2], [u64::MAX; 2]);
            for _ in 0..ROUNDS {
                for (side, command) in commands.iter().enumerate() {
                    peaks[side] = peak_bytes(command)?.min(peaks[side]);
                    times[side] = fastest(|| peak_bytes(command)).min(times[side]);
                }
            }
            let ([time, old_time], [peak, old_peak]) =
                (times.map(|time| time.as_secs_f64() * 1e3), peaks.map(megabytes));
            println!(
                "{:>5.1} MB  {work} {time:>8.1} ms {old_time:>8.1} ms {:>6.2} {peak:>7.1} MB {old_peak:>8.1} MB {:>6.2}",
                megabytes(fs::metadata(file)?.len()),
                time / old_time,
                peak / old_peak
            );
        }
    }
    Ok(())
}
