//! The whole process of `ptxplore check`, beside that of `ptxas`.

use std::{
    fs,
    process::{Command, Stdio},
    time::Duration,
};

use wait4::Wait4;

use crate::support::{Outcome, ROUNDS, fastest, megabytes};

/// For each file: the two times, our time for each byte, and the peak memory of both.
pub fn compare(ptxplore: &str, ptxas: &str, files: &[String]) -> Outcome {
    println!("    file   ptxplore      ptxas   ratio   ns/byte   peak/file  ptxas's");
    for file in files {
        let commands =
            [&[ptxplore, "check", file][..], &[ptxas, "-arch", "compute_80", file, "-o", "/dev/null"]];
        let size = fs::metadata(file)?.len();
        let peaks =
            [peak_bytes(commands[0])?, peak_bytes(commands[1])?].map(|peak| peak as f64 / size as f64);
        let mut times = [Duration::MAX; 2];
        for _ in 0..ROUNDS {
            times
                .iter_mut()
                .zip(commands)
                .for_each(|(time, command)| *time = fastest(|| peak_bytes(command)).min(*time));
        }
        let [ours, peer] = times.map(|time| time.as_secs_f64());
        println!(
            "{:>5.1} MB {:>7.1} ms {:>7.0} ms {:>6.1}x {:>9.2} {:>10.1}x {:>7.1}x",
            megabytes(size),
            ours * 1e3,
            peer * 1e3,
            peer / ours,
            ours * 1e9 / size as f64,
            peaks[0],
            peaks[1]
        );
    }
    Ok(())
}

/// Runs a command, which must succeed, and gives its peak resident memory.
pub fn peak_bytes(command: &[&str]) -> Outcome<u64> {
    let used = Command::new(command[0]).args(&command[1..]).stdout(Stdio::null()).spawn()?.wait4()?;
    if !used.status.success() {
        return Err(format!("`{}` failed", command.join(" ")).into());
    }
    Ok(used.rusage.maxrss)
}
