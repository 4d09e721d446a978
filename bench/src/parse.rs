//! The parser's speed, beside a peer's.

use std::{hint::black_box, time::Duration};

use ptxplore_core::Document;

use crate::support::{Outcome, fastest, read, require_valid};

#[cfg(feature = "peer")]
pub fn compare(path: &str) -> Outcome {
    use crate::support::{ROUNDS, megabytes};

    let text = valid_text(path)?;
    ptx_parser::parse_ptx(&text).map_err(|error| format!("ptx-90-parser refuses the file: {error}"))?;

    let (mut ours, mut peer) = (Duration::MAX, Duration::MAX);
    for _ in 0..ROUNDS {
        ours = ours.min(turn(&text));
        peer = peer.min(fastest(|| ptx_parser::parse_ptx(black_box(&text))));
    }
    for (name, time) in [("ptxplore-core", ours), ("ptx-90-parser", peer)] {
        let seconds = time.as_secs_f64();
        println!("{name}  {:>8.2} MB/s  {:>9.2} ms", megabytes(text.len() as u64) / seconds, seconds * 1e3);
    }
    println!("ratio          {:>8.1}x", peer.div_duration_f64(ours));
    Ok(())
}

/// Prints one turn's milliseconds, for the page's benchmark to take turns with.
pub fn print_turn(path: &str) -> Outcome {
    println!("{}", turn(&valid_text(path)?).as_secs_f64() * 1e3);
    Ok(())
}

fn turn(text: &str) -> Duration {
    fastest(|| Document::parse(black_box(text)))
}

fn valid_text(path: &str) -> Outcome<String> {
    let text = read(path)?;
    require_valid(&Document::parse(text.as_str()))?;
    Ok(text)
}
