//! Work on one long function gives way often, and costs what its result is worth. Effort is counted in slices.

use ptxplore_core::{
    Analysis, Code, Document, Task,
    check::{Checking, check},
    explain,
    flow::{Flow, declaration, finding_uses},
    isa::{Class, Resolver},
    limits::MAX_BLOCK_DEPTH,
    summary::Summarizer,
    syntax::{Node, Noise},
};

use crate::support::*;

/// A kernel that ends by storing `%r0`.
fn kernel(body: &str) -> Document {
    parse_valid(&format!(
        ".version 8.0\n.target sm_80\n.global .b32 g;\n.entry k() {{\n.reg .b32 %r<100000>; .reg .pred %p;\n\
         {body}\nst.global.u32 [g], %r0;\n}}"
    ))
}

fn flow(document: &Document) -> Flow {
    Flow::of(items(document).last().unwrap(), &mut Resolver::default()).unwrap()
}

/// How many instructions the last store's value is computed from, and the slices that SSA form and tracing take.
fn traced(body: &str) -> (usize, usize) {
    let document = kernel(body);
    let (slice, slices) = in_slices(flow(&document).tracing(vec![last(&document, "%r0").id()]));
    (slice.unwrap().len(), slices)
}

/// A search of every block for each name would take thousands of slices.
#[track_caller]
fn assert_in_step((found, slices): (usize, usize), expected: usize) {
    assert_eq!(found, expected);
    assert!((2..found / 10).contains(&slices), "{slices} slices for {found} instructions");
}

#[test]
fn a_trace_through_200_live_registers_is_in_step_with_its_result() {
    for exit in [None, Some("END")] {
        let steps = numbered(20_000, |step| {
            let (label, [old, new]) = (format!("L{step}"), [step, step + 1].map(|number| number % 200));
            format!("@%p bra {}; {label}: add.u32 %r{new}, %r{old}, %r{new};\n", exit.unwrap_or(&label))
        });
        assert_in_step(traced(&format!("{steps} END:")), 20_000);
    }
}

#[test]
fn a_trace_through_long_lives_is_in_step_with_its_result() {
    let sums =
        numbered(5000, |step| format!("@%p bra L{step}; L{step}: add.u32 %r0, %r0, %r{};\n", step + 1));
    for (writes, count) in [
        ("mov.u32 %rN, 1;", 1),
        ("mov.u32 %rN, 1; @%p mov.u32 %rN, 2;", 2),
        ("@%p bra AN; mov.u32 %rN, 1; AN:", 1),
        ("@%p bra AN; mov.u32 %rN, 1; bra BN; bra AN; AN: mov.u32 %rN, 2; BN:", 2),
    ] {
        let writes = numbered(5000, |step| writes.replace('N', &(step + 1).to_string()));
        assert_in_step(traced(&format!("{writes}{sums}")), 5000 * (count + 1));
        assert_in_step(traced(&format!("TOP: {writes}{sums} @%p bra TOP;")), 5000 * (count + 1));
    }
}

#[test]
fn a_short_trace_in_a_long_function_takes_one_slice_once_its_ssa_form_is_built() {
    let filler = numbered(20_000, |step| format!("@%p bra L{step}; add.u32 %r1, %r1, 1; L{step}:\n"));
    let document = kernel(&format!("mov.u32 %r0, 1; @%p mov.u32 %r0, 2; {filler}"));
    let (flow, stored) = (flow(&document), last(&document, "%r0").id());
    assert!(in_slices(flow.building_ssa()).1 > 20);
    assert_eq!(in_slices(flow.tracing(vec![stored])), (Some(vec![0, 1]), 1));
    let (writes, slices) = in_slices(flow.finding_definitions(stored));
    assert_eq!((writes.len(), slices), (2, 1));
}

#[test]
fn a_write_inside_thousands_of_loops_is_traced_through_each_once() {
    let opening = numbered(5000, |level| format!("L{level}: @%p add.u32 %r1, %r1, 1;\n"));
    let closing = numbered(5000, |level| format!("@%p bra L{};\n", 4999 - level));
    let (found, slices) = traced(&format!("{opening} @%p add.u32 %r0, %r0, %r1; {closing}"));
    assert!(found == 5001 && slices < 500, "{found} instructions in {slices} slices");
}

/// An operand for each register and each branch would be four million.
#[test]
fn many_registers_that_are_read_after_many_branches_to_one_label_are_traced() {
    let writes = numbered(200, |number| format!("@%p bra END; mov.u32 %r{}, 1;\n", number + 1));
    let sums = numbered(200, |number| format!("add.u32 %r0, %r0, %r{};\n", number + 1));
    let (found, slices) = traced(&format!("{writes} {} END: {sums}", "@%p bra END;\n".repeat(20_000)));
    assert!(found == 400 && slices < 500, "{found} instructions in {slices} slices");
}

#[test]
fn every_analysis_gives_way_inside_a_function() {
    /// No slice may cover more than 2,000 of the function's 10,000 rounds.
    #[track_caller]
    fn sliced<T>(task: Task<'_, T>) -> T {
        let (result, slices) = in_slices(task);
        assert!(slices >= 5, "{slices} slices");
        result
    }
    let rounds = numbered(10_000, |step| {
        format!(
            ".loc 1 {} 1\nL{step}: ld.global.u32 %r0, [g]; setp.eq.u32 %p, %r0, 0; @%p bra L{step};\n",
            step + 1
        )
    });
    let document = Analysis::new(kernel(&format!("{rounds} add.u32 %r0, %r0, %p;")));
    let module = document.module(0).unwrap();
    let function = module.functions().next().unwrap();

    let diagnostics = sliced(document.diagnostics());
    assert_eq!(Vec::from_iter(diagnostics.iter().map(|found| found.code)), [Code::OperandType]);
    assert_eq!(diagnostics, Checking::new(&document).finish(&document));

    let flow = sliced(document.flow(function.node())).unwrap();
    assert_eq!((flow.instructions().len(), flow.loops().len()), (30_002, 10_000));
    assert_eq!(sliced(flow.laying_out(100.0, |_| 30.0)).frames.len(), 10_000);
    assert_eq!(sliced(finding_uses(last(&document, "g]"), Some(&flow))).len(), 10_001);
    assert_eq!(sliced(finding_uses(last(&document, "%p"), Some(&flow))).len(), 20_001);
    assert_eq!(sliced(sliced(document.source_map(function.node())).listing_lines()).len(), 10_000);
    assert_eq!(sliced(document.finding_noise(vec![Noise::Locations])).len(), 10_000);

    let summary = sliced(document.summary(function)).unwrap();
    assert_eq!(summary.live_registers, flow.live_registers());
    assert_eq!(summary.branches.iter().filter(|branch| branch.is_uniform).count(), 10_000);
    assert_eq!(summary.instructions(Some(Class::Memory), Some(7)), [flow.instructions()[21]]);
}

#[test]
fn the_deepest_blocks_take_no_more_stack_than_others() {
    let depth = MAX_BLOCK_DEPTH as usize - 1;
    let document = kernel(&format!("{}ld.global.u32 %r0, [g];{}", "{".repeat(depth), "}".repeat(depth)));
    let analyse = || {
        let module = document.module(0).unwrap();
        let summarizer = Summarizer::new(module, &mut Resolver::default());
        assert_eq!(check(&document), []);
        assert_eq!(finding_uses(last(&document, "g]"), None).finish().len(), 2);
        assert!(summarizer.summarize(module.functions().next().unwrap(), &mut Resolver::default()).is_some());
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(128 << 10).spawn_scoped(scope, analyse).unwrap();
    });
}

/// A function of this size has its declarations and labels noted as it is parsed.
#[test]
fn names_are_looked_up_in_a_huge_function_as_in_a_small_one() {
    for count in [1, 25_000] {
        let filler = numbered(count, |step| format!("L{step}: add.u32 %r1, %r1, 1; "));
        let document =
            kernel(&format!("bra END; {filler}\n{{ {filler}\n.reg .b32 g;\nmov.b32 g, 0; }}\nEND: bra L0;"));
        let line = |name: Node<'_>| declaration(name).unwrap().position().line;
        let lines = ["END;", "g, 0", "L0;", "g]", "%r0"].map(|name| line(last(&document, name)));
        assert_eq!(lines, [10, 8, 6, 3, 5]);
        let typed = last(&document, "L0;").span().start + 1;
        assert_eq!(explain::complete(&document, typed).unwrap().words.len(), count.min(200));
        assert_eq!(check(&document), []);
    }
}
