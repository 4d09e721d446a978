//! Checking again after a keystroke, beside checking everything.

use std::time::{Duration, Instant};

use ptxplore_core::{Analysis, Document, Span, check::check, syntax::Module};

use crate::support::{Outcome, fastest, read};

/// So many functions, spread over the file, each get one keystroke.
const KEYSTROKES: usize = 50;

pub fn measure(path: &str) -> Outcome {
    let mut analysis = Analysis::new(Document::parse(read(path)?));
    analysis.diagnostics().finish();
    let starts: Vec<_> =
        bodies(&analysis).filter_map(|body| Some(body.instructions().next()?.node().span().start)).collect();
    let (mut times, mut most_unchecked) = (Vec::new(), 0);
    // From the end, so that no edit moves the place of the next.
    for &offset in starts.iter().rev().step_by(starts.len().div_ceil(KEYSTROKES).max(1)) {
        let start = Instant::now();
        analysis.edit(Span::at(offset), " ")?;
        let editing = start.elapsed();
        most_unchecked =
            bodies(&analysis).filter(|&body| !analysis.is_checked(body)).count().max(most_unchecked);
        let start = Instant::now();
        analysis.diagnostics().finish();
        times.push(editing + start.elapsed());
    }
    times.sort();
    let (keystroke, whole) =
        (*times.get(times.len() / 2).ok_or("the file has no code")?, fastest(|| check(&analysis)));
    let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
    println!(
        "{most_unchecked} of {} functions checked again, in {:.1} ms with the edit; a whole check takes {:.1} ms, or {:.1}x",
        starts.len(),
        milliseconds(keystroke),
        milliseconds(whole),
        whole.div_duration_f64(keystroke)
    );
    Ok(())
}

fn bodies(document: &Document) -> impl Iterator<Item = ptxplore_core::syntax::Node<'_>> {
    let functions = document.modules().flat_map(Module::functions);
    functions.filter(|function| function.body().is_some()).map(|function| function.node())
}
