//! Measures the control-flow graph's layout on generated functions.

use std::hint::black_box;

use ptxplore_core::{Document, flow::Flow, isa::Resolver};

use crate::support::{Outcome, fastest, require_valid};

/// Times the way from a parsed function to the places of its blocks and edges, beside parsing it.
pub fn measure() -> Outcome {
    for blocks in [1_000, 10_000] {
        let text = tangle(blocks);
        let document = Document::parse(text.as_str());
        require_valid(&document)?;
        let function =
            document.modules().flat_map(|module| module.functions()).next().ok_or("no function")?;
        let lay_out = || Some(Flow::of(function.node(), &mut Resolver::default())?.layout(400.0, |_| 60.0));
        let layout = lay_out().ok_or("the function has no graph")?;
        let (ours, parse) = (fastest(lay_out), fastest(|| Document::parse(black_box(text.as_str()))));
        println!(
            "{:>6} blocks  {:>6} edges  {:>7.2} ms  {:>5.1}x the parse",
            layout.blocks.len(),
            layout.routes.len(),
            ours.as_secs_f64() * 1e3,
            ours.div_duration_f64(parse)
        );
    }
    Ok(())
}

/// Every block branches to a scattered other one, which gives long edges both ways and irreducible cycles.
fn tangle(blocks: usize) -> String {
    let body: String = (0..blocks)
        .map(|block| {
            let target = (block * 7_919 + 13) % blocks;
            format!("L{block}: add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, {block}; @%p1 bra L{target};\n")
        })
        .collect();
    format!(".entry tangle() {{\n.reg .b32 %r1; .reg .pred %p1;\n{body}}}\n")
}
