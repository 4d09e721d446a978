//! Analysing and running.

#![no_main]

use libfuzzer_sys::fuzz_target;
use ptxplore_core::{
    Document, diff,
    flow::{Flow, SourceMap},
    isa::Resolver,
    sim::{Launch, Machine, Options, Until, WarpId},
    summary::Summarizer,
};

const STEPS: u64 = 1500;

fuzz_target!(|bytes: &[u8]| {
    let document = Document::parse(String::from_utf8_lossy(bytes));
    let mut resolver = Resolver::default();
    for module in document.modules().take(2) {
        let summarizer = Summarizer::new(module, &mut resolver);
        for function in module.functions() {
            summarizer.summarize(function, &mut resolver);
        }
        for (item, flow) in module.nodes().filter_map(|item| Some((item, Flow::of(item, &mut resolver)?))) {
            flow.layout(100.0, |_| 20.0);
            flow.trace(item.descendants().last().map(|node| node.id()));
            SourceMap::of(item).lines();
        }
        diff::modules(document.module(0), Some(module));

        let Some(kernel) = module.functions().find(|function| function.is_entry()) else { continue };
        let mut options = Options::default();
        options.keep_history = true;
        let Ok(mut machine) = Machine::new(module, &Launch::guess(kernel), options) else { continue };
        machine.run(Until::Step(STEPS), STEPS);
        let view =
            |machine: &Machine| (machine.warp(WarpId::default()), machine.registers(WarpId::default()));
        let (steps, seen) = (machine.steps(), view(&machine));
        if machine.fault().is_none() {
            machine.rewind(steps / 2);
            machine.run(Until::Step(steps), STEPS);
            assert_eq!(view(&machine), seen);
        }
    }
});
