//! Values and accesses for a whole module, beside its check.

use std::{sync::Arc, time::Duration};

use ptxplore_core::{
    Document,
    accesses::{Accesses, Setting},
    check::check,
    flow::Flow,
    isa::Resolver,
    syntax::Module,
    values::Values,
};

use crate::support::{Outcome, ROUNDS, fastest, megabytes, read, require_valid};

/// For each file: both times from a parsed document, their ratio with and without parsing, and the time of one instruction.
pub fn compare(files: &[String]) -> Outcome {
    println!("    file  instructions  accesses      check     values   ratio  with parsing  ns/instruction");
    for file in files {
        let text = read(file)?;
        let document = Document::parse(text.as_str());
        require_valid(&document)?;
        let mut times = [Duration::MAX; 3];
        for _ in 0..ROUNDS {
            let turn = [
                fastest(|| Document::parse(text.as_str())),
                fastest(|| check(&document)),
                fastest(|| judge(&document)),
            ];
            times = std::array::from_fn(|index| times[index].min(turn[index]));
        }
        let [parsing, checking, ours] = times.map(|time| time.as_secs_f64());
        let instructions: usize = document.modules().map(Module::instruction_count).sum();
        println!(
            "{:>5.1} MB {instructions:>13} {:>9} {:>7.1} ms {:>7.1} ms {:>6.1}x {:>12.1}x {:>15.0}",
            megabytes(text.len() as u64),
            judge(&document),
            checking * 1e3,
            ours * 1e3,
            ours / checking,
            (parsing + ours) / (parsing + checking),
            ours * 1e9 / instructions as f64,
        );
    }
    Ok(())
}

/// Builds the flow, SSA form, values and verdicts of every function, and counts the verdicts.
#[inline(never)]
fn judge(document: &Document) -> usize {
    let resolver = &mut Resolver::default();
    let verdicts = document.modules().flat_map(Module::functions).filter_map(|function| {
        let flow = Arc::new(Flow::of(function.node(), resolver)?);
        let values = Arc::new(Values::of(function.node(), flow, resolver)?);
        Some(Accesses::of(function.node(), values, Setting::default(), resolver).verdicts().len())
    });
    verdicts.sum()
}
