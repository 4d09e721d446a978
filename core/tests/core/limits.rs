//! Extreme input ends in a diagnostic, not in a blown stack, memory or frame.

use ptxplore_core::{
    Code, Document, Span,
    flow::{Flow, uses},
    isa::Resolver,
    limits::{MAX_BLOCK_DEPTH, MAX_DIAGNOSTICS, MAX_REPEATS, MAX_TEXT_BYTES},
    summary::Summarizer,
    syntax::Kind,
};

use crate::support::*;

const HEADER: &str = ".version 8.0\n.target sm_80\n";

fn nested_blocks(depth: usize) -> Document {
    Document::parse(format!(
        "{HEADER}.entry k() {}ret;{}\n.entry after() {{ exit; }}",
        "{".repeat(depth),
        "}".repeat(depth)
    ))
}

#[test]
fn blocks_nest_up_to_the_limit() {
    let document = nested_blocks(MAX_BLOCK_DEPTH as usize);
    assert_eq!(codes(&document), []);
    assert_eq!(
        document.instructions().next().unwrap().node().ancestors().count(),
        MAX_BLOCK_DEPTH as usize + 2
    );
}

#[test]
fn deeper_blocks_give_one_error() {
    for depth in [MAX_BLOCK_DEPTH as usize + 1, 200_000] {
        let document = nested_blocks(depth);
        assert_eq!(codes(&document), [Code::LimitExceeded]);
        assert_eq!(document.instructions().last().unwrap().opcode(), "exit");
    }
    assert_eq!(
        codes(&Document::parse(format!("{HEADER}.entry k() {}", "{".repeat(200_000)))),
        [Code::LimitExceeded]
    );
}

#[test]
fn deep_expressions_give_one_error() {
    for (before, after) in
        [("(", ")"), ("{", "}"), ("~", ""), ("- ", ""), ("1+", ""), ("1?1:", ""), ("(.u64)", "")]
    {
        let [before, after] = [before, after].map(|piece| format!("{piece} ").repeat(100_000));
        let document =
            Document::parse(format!("{HEADER}.global .u32 x = {before}1{after};\n.entry k() {{ ret; }}"));
        assert_eq!(codes(&document), [Code::LimitExceeded], "{before:.6}");
        assert_eq!(document.instructions().count(), 1);
    }
}

#[test]
fn a_million_errors_are_counted() {
    let document = Document::parse(format!("{HEADER}.entry k() {{\n{}}}", "mov ?;\n".repeat(1_000_000)));
    let errors = errors(&document);
    assert_eq!(errors.len(), MAX_DIAGNOSTICS + 1);
    assert_eq!(errors[MAX_DIAGNOSTICS].message, "999000 more problems are not listed");
}

#[test]
fn errors_that_were_only_counted_are_worded_when_their_turn_comes() {
    let many = format!("{HEADER}{}", ".x\n".repeat(3 * MAX_DIAGNOSTICS));
    let mut document = Document::parse(format!("{many}{HEADER}.late\n"));
    assert_eq!(errors(&document).last().unwrap().message, "2002 more problems are not listed");
    let late = "`.late` is not a PTX directive";
    assert_eq!(document.module(1).unwrap().syntax_diagnostics()[1].message, late);
    document.edit(Span::new(0, many.len() as u32), "").unwrap();
    assert_eq!(errors(&document)[0].message, late);
}

#[test]
fn a_declaration_repeats_its_parts_up_to_the_limit() {
    for (before, part, after) in [
        (".global .b8 x", "[1]", ";"),
        (".global", " .align 4", " .b8 x;"),
        (".entry f()", " .maxnreg 8", " { }"),
    ] {
        let repeated =
            |count: u32| Document::parse(format!("{HEADER}{before}{}{after}", part.repeat(count as usize)));
        assert_eq!(codes(&repeated(MAX_REPEATS)), []);
        assert_eq!(codes(&repeated(MAX_REPEATS + 1)), [Code::LimitExceeded], "{part}");
    }
}

#[test]
fn a_parent_is_found_from_any_distance() {
    let filler = "ret;".repeat(20_000);
    let document = parse_valid(&format!(".entry k() {{ {{ {filler} }} {{ {filler} exit; }} trap; }}"));
    let path = |word: &str| {
        let node = document.node_at(document.text().find(word).unwrap() as u32).unwrap();
        node.ancestors().skip(2).map(|node| (node.kind(), node.span().start)).collect::<Vec<_>>()
    };
    assert_eq!(path("exit"), [(Kind::Block, 80_018), (Kind::Block, 11), (Kind::Function, 0)]);
    assert_eq!(path("trap"), path("exit")[1..]);
}

fn analysed(body: &str) -> (Document, Flow) {
    let document = parse_valid(&format!(".global .b32 g;\n.entry k() {{ {body} }}"));
    let flow = Flow::of(items(&document).last().unwrap(), &mut Resolver::default()).unwrap();
    (document, flow)
}

#[test]
fn indexed_branches_get_edges_in_proportion_to_the_text() {
    let edges = |count| {
        let cases = numbered(count, |number| format!("L{number}: brx.idx %r1, T; "));
        analysed(&format!("T: .branchtargets L<{count}>; {cases}")).1.edges().len()
    };
    assert_eq!(edges(50), 50 * 50);
    assert!(edges(2000) < 200_000);
}

#[test]
fn live_registers_are_not_counted_if_that_is_quadratic() {
    let peak = |count| {
        let reads = numbered(count, |number| format!("@%p bra L; st.u32 [g], %r{number}; "));
        let (document, _) = analysed(&format!("{reads} L: ret;"));
        let module = document.module(0).unwrap();
        let summarizer = Summarizer::new(module, &mut Resolver::default());
        let summary =
            summarizer.summarize(module.functions().next().unwrap(), &mut Resolver::default()).unwrap();
        assert_eq!(summary.live_registers.is_empty(), summary.peak_registers.is_none());
        (summary.peak_registers.map(|(count, _)| count), summary.why_no_peak())
    };
    assert_eq!(peak(100), (Some(101), None));
    assert!(matches!(peak(10_000), (None, Some(reason)) if reason.contains("would take too long")));
}

#[test]
fn what_needs_ssa_form_is_unknown_if_that_is_quadratic() {
    for (count, is_known) in [(100, true), (2000, false)] {
        let opening = numbered(count, |level| format!("L{level}: st.u32 [g], 0; "));
        let writes = numbered(count, |number| format!("add.u32 %r{number}, %r{number}, 1; "));
        let closing = numbered(count, |level| format!("@%p bra L{}; ", count - 1 - level));
        let (document, flow) = analysed(&format!("{opening} {writes} {closing} st.u32 [g], %r0;"));
        let (module, stored) = (document.module(0).unwrap(), last(&document, "%r0").id());
        assert_eq!(flow.ssa().is_some(), is_known);
        assert_eq!(flow.tracing(vec![stored]).finish(), is_known.then(|| vec![count]));
        let summarizer = Summarizer::new(module, &mut Resolver::default());
        let summary =
            summarizer.summarize(module.functions().next().unwrap(), &mut Resolver::default()).unwrap();
        assert_eq!(summary.peak_registers.is_some(), is_known);
        assert!(summary.branches.iter().all(|branch| branch.is_uniform == is_known));
        // One name alone is never too much.
        let writes = flow.reaching_definitions(stored);
        assert_eq!(Vec::from_iter(writes.iter().map(|write| write.instruction)), [count]);
    }
}

#[test]
fn uses_are_found_among_many_namesakes() {
    let (document, flow) = analysed(&"{ .reg .b32 g; mov.b32 g, 0; } st.u32 [g], 0; ".repeat(10_000));
    let count =
        |offset: Option<usize>| uses(document.node_at(offset.unwrap() as u32).unwrap(), Some(&flow)).len();
    assert_eq!([count(document.text().find("g;")), count(document.text().rfind("g;"))], [10_000, 1]);
}

#[test]
fn a_number_in_the_input_costs_nothing() {
    let document = parse_valid(".reg .b32 %r<4000000000>;\n.global .b8 x[4000000000];");
    assert_eq!(all_nodes(&document).len(), 13);
}

/// This has teeth only without tail calls: `--config profile.dev.package.ptxplore-core.opt-level=0`.
#[test]
fn long_tokens_take_no_stack() {
    let [letters, spaces, digits] = ["é😀", "\u{A0}", "0"].map(|piece| piece.repeat(300_000));
    let document =
        parse_valid(&format!("{HEADER}.pragma{spaces}\"{letters}\"; .global .f64 x{digits} = 1.{digits};"));
    assert_eq!(items(&document).count(), 4);
    assert_eq!(
        errors(&Document::parse(format!("{HEADER}.entry k() {{ ld.a{}; }}", "::b".repeat(300_000)))).len(),
        1
    );
}

#[test]
fn too_long_a_text_is_refused() {
    assert_eq!(codes(&Document::parse(" ".repeat(MAX_TEXT_BYTES + 1))), [Code::LimitExceeded]);
}

#[test]
fn a_module_on_one_line_keeps_its_columns() {
    let kernel = ".entry k(.param .u64 p) { ld.param.u64 a , [p ]; L: bra L ; } ";
    let document = parse_valid(&format!("{HEADER}{}", kernel.repeat(20_000)));
    assert_eq!(document.instructions().count(), 40_000);
    for (index, function) in items(&document).skip(2).enumerate() {
        assert_eq!(function.position().column as usize, index * kernel.len() + 1);
    }
}

/// At this size, work that is quadratic in the length would not finish.
#[test]
fn repeated_garbage_is_read_to_the_end() {
    let others = ["a a< } ", "a a((( } ", "1; ", ".func f ", ".file 1 ", "What now?\n", "a ", "a\n", ".x "];
    for piece in SPLINTERS.iter().chain(&others).filter(|piece| !piece.is_empty()) {
        for start in ["", ".entry k() { "] {
            let document = Document::parse(format!("{HEADER}{start}{}", piece.repeat(200_000 / piece.len())));
            assert_eq!(document.tokens(whole(&document)).last().unwrap().span.end, whole(&document).end);
            assert!(document.syntax_diagnostics().len() <= MAX_DIAGNOSTICS + 1, "{piece:?}");
        }
    }
}
