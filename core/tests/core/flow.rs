//! Blocks, loops, names and the graph's layout, by example and against their definitions on random functions.

use std::collections::BTreeSet;

use ptxplore_core::{
    Document,
    flow::{EdgeKind, Flow, declaration, uses},
    isa::{Opcode, Resolver},
};

use crate::{
    random_code::{analysed, closure, for_random_functions},
    support::{fixture, items, last, samples},
};

fn edges(flow: &Flow) -> Vec<(usize, usize, EdgeKind)> {
    flow.edges().iter().map(|edge| (edge.from, edge.to, edge.kind)).collect()
}

#[test]
fn branches_split_blocks_and_other_labels_do_not() {
    use EdgeKind::*;
    let (_, flow) = analysed(
        "mov.u32 %r1, 0; $L__tmp0: @%p1 bra A; @%p2 ret; T: .branchtargets A, B<2>; brx.idx %r1, T; trap; A: B0: exit; B1:",
    );
    assert_eq!(
        flow.blocks().iter().map(|block| block.instructions.clone()).collect::<Vec<_>>(),
        [0..2, 2..3, 3..4, 4..5, 5..6, 6..6]
    );
    assert_eq!(
        edges(&flow),
        [(0, 4, Taken), (0, 1, FallThrough), (1, 2, FallThrough), (2, 4, Indexed), (2, 5, Indexed)]
    );
    assert_eq!(
        flow.blocks().iter().map(|block| (block.is_reachable, block.exits)).collect::<Vec<_>>(),
        [(true, false), (true, true), (true, false), (false, true), (true, true), (true, true)]
    );
}

#[test]
fn a_label_belongs_to_its_block() {
    let (_, flow) = analysed("{ L: @%p1 bra L; } { L: @%p1 bra L; } ret;");
    assert_eq!(flow.loops().iter().map(|found| found.header).collect::<Vec<_>>(), [0, 1]);
}

#[test]
fn a_cycle_with_two_entries_is_no_loop() {
    let (_, flow) = analysed("@%p1 bra B; A: mov.u32 %r1, 1; B: @%p2 bra A; ret;");
    assert!(flow.loops().is_empty());
    assert_eq!(flow.edges().iter().filter(|edge| edge.is_irreducible).count(), 1);
}

#[test]
fn a_guarded_write_lets_the_one_before_through_and_an_inner_name_is_another() {
    let (document, flow) = analysed(
        ".reg .b32 n; mov.u32 n, 1; mov.u32 n, 2; @%p1 mov.u32 n, 3; { .reg .b32 n; mov.u32 n, 4; } st.u32 [%rd1], n;",
    );
    let read = last(&document, "n;\n");
    assert_eq!(
        flow.reaching_definitions(read.id()).iter().map(|write| write.instruction).collect::<Vec<_>>(),
        [1, 2]
    );
    assert_eq!(flow.accesses(read.id()).map(|access| access.instruction).collect::<Vec<_>>(), [0, 1, 2, 4]);
    assert_eq!(declaration(read).unwrap().span().start as usize, document.text().find("n;").unwrap());
}

#[test]
fn a_trace_leads_through_a_call_to_the_kernel_s_parameter() {
    let (document, flow) = analysed(
        "ld.param.u64 %rd1, [out]; mov.u32 %r1, 7; { .param .b64 a; .param .b64 r; st.param.b64 [a], %rd1; call (r), f, (a); ld.param.b64 %rd2, [r]; } st.u32 [%rd2], %r1;",
    );
    assert_eq!(flow.trace([last(&document, "%rd2").id()]), [0, 2, 3, 4]);
}

#[test]
fn a_callee_leads_to_its_definition_and_not_its_prototype() {
    let document = Document::parse(".func f();\n.entry k() { call f, (); }\n.func f() { ret; }");
    assert_eq!(declaration(last(&document, "f, ()")).unwrap().position().line, 3);
}

#[test]
fn uses_are_listed_from_a_declaration_or_a_use_and_skip_what_is_hidden() {
    let text = ".global .u32 g;\n.global .u64 p = g;\n.entry k(.param .u64 out) {\nld.u32 %r1, [g];\n{ .reg .b64 g;\nld.param.u64 g, [out]; }\n}";
    let document = Document::parse(text);
    let lines = |word: &str| {
        let node = document.node_at(text.find(word).unwrap() as u32).unwrap();
        uses(node, Flow::of(node.item(), &mut Resolver::default()).as_ref())
            .iter()
            .map(|(name, _)| name.position().line)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [lines("g;"), lines("g]"), lines("g, "), lines("out")],
        [vec![2, 4], vec![2, 4], vec![6], vec![6]]
    );
}

#[test]
fn the_products_in_a_matmul_s_main_loop_are_found() {
    // On `sm_100` four more come before the loop, and a wait spins inside it and after it.
    for (target, depths, products) in
        [("90", &[1][..], vec![1; 8]), ("100", &[2, 1, 1], [[0; 4], [1; 4]].concat())]
    {
        let document = Document::parse(fixture(&format!("flow/matmul.sm_{target}.ptx")));
        let (function, mut resolver) =
            (document.module(0).unwrap().functions().next().unwrap(), Resolver::default());
        let flow = Flow::of(function.node(), &mut resolver).unwrap();
        assert_eq!(Vec::from_iter(flow.loops().iter().map(|found| found.depth)), depths);
        let forms = function.instructions().map(|instruction| resolver.resolve(instruction).unwrap().form());
        let found = forms.enumerate().filter(|(_, form)| form.is_matrix_product());
        assert_eq!(Vec::from_iter(found.map(|(index, _)| flow.loop_depth(index))), products);
    }
}

#[test]
fn just_the_mma_instructions_are_products() {
    for opcode in Opcode::ALL {
        let is_mma = opcode.name().split('.').any(|word| word.starts_with("mma"));
        assert!(opcode.forms().iter().all(|form| form.is_matrix_product() == is_mma), "{}", opcode.name());
    }
}

#[test]
fn dominators_and_loops_agree_with_their_definitions() {
    for_random_functions(|document, flow, _| {
        let blocks = 0..flow.blocks().len();
        let after = |block| flow.edges().iter().filter(move |edge| edge.from == block).map(|edge| edge.to);
        let reachable = closure([0], after);
        let avoiding: Vec<_> = blocks
            .clone()
            .map(|cut| closure([0], |block| after(block).filter(move |_| block != cut)))
            .collect();
        let dominates = |above: usize, below| {
            reachable.contains(&below) && (above == below || !avoiding[above].contains(&below))
        };
        for block in blocks.clone() {
            let chain = closure(reachable.get(&block).copied(), |block| flow.blocks()[block].dominator);
            assert_eq!(
                chain,
                blocks.clone().filter(|&above| dominates(above, block)).collect(),
                "{}",
                document.text()
            );
            assert_eq!(flow.blocks()[block].is_reachable, reachable.contains(&block));
        }

        let before = |block| flow.edges().iter().filter(move |edge| edge.to == block).map(|edge| edge.from);
        for header in blocks.clone() {
            let latches = before(header).filter(|&latch| dominates(header, latch));
            let body = closure(latches, |block| {
                before(block).filter(|earlier| reachable.contains(earlier)).filter(move |_| block != header)
            });
            let index = flow.loops().iter().position(|found| found.header == header);
            let found: BTreeSet<_> = blocks
                .clone()
                .filter(|&block| flow.loops_around(block).any(|around| Some(around) == index))
                .collect();
            assert_eq!(found, body, "{}", document.text());
            if let Some(found) = index.map(|index| &flow.loops()[index]) {
                assert_eq!(found.depth, flow.loops_around(header).count());
                assert_eq!(
                    found.instructions,
                    body.iter().map(|&block| flow.blocks()[block].instructions.len()).sum::<usize>()
                );
            }
        }
    });
}

#[test]
fn no_edge_crosses_a_block_and_frames_hold_just_their_loops() {
    for_random_functions(|document, flow, _| {
        let layout = flow.layout(200.0, |block| 30.0 + 10.0 * block as f64);
        assert!(layout.blocks.windows(2).all(|pair| pair[0].bottom() < pair[1].y));
        for pair in layout.routes.iter().flat_map(|route| route.points.windows(2)) {
            let [[x1, y1], [x2, y2]] = [pair[0], pair[1]];
            let crosses = layout.blocks.iter().any(|block| {
                x1.max(x2) > block.x
                    && x1.min(x2) < block.x + block.width
                    && y1.max(y2) > block.y
                    && y1.min(y2) < block.bottom()
            });
            assert!(
                !crosses && (layout.bounds.x..layout.bounds.x + layout.bounds.width).contains(&x2),
                "{}",
                document.text()
            );
        }
        for (index, block) in layout.blocks.iter().enumerate() {
            let around = layout
                .frames
                .iter()
                .rev()
                .filter(|frame| frame.place.y < block.y && block.bottom() < frame.place.bottom());
            assert!(around.map(|frame| frame.of_loop).eq(flow.loops_around(index)), "{}", document.text());
        }
    });
}

#[test]
fn every_real_function_is_analysed() {
    let mut resolver = Resolver::default();
    for (name, text) in samples() {
        let document = Document::parse(text);
        let mut instructions = 0;
        for flow in items(&document).filter_map(|item| Flow::of(item, &mut resolver)) {
            instructions += flow.blocks().iter().map(|block| block.instructions.len()).sum::<usize>();
            assert_eq!(flow.live_registers().len(), flow.instructions().len(), "{name}");
            assert_eq!(flow.layout(200.0, |_| 30.0).routes.len(), flow.edges().len(), "{name}");
        }
        assert_eq!(instructions, document.instructions().count(), "{name}");
    }
}

#[test]
fn a_long_chain_of_nested_loops_needs_no_deep_stack() {
    let depth = 20_000;
    let opening: String = (0..depth).map(|level| format!("L{level}: add.u32 %r1, %r1, 1;\n")).collect();
    let closing: String = (0..depth).rev().map(|level| format!("@%p1 bra L{level};\n")).collect();
    let (_, flow) = analysed(&(opening + &closing));
    assert_eq!(flow.loop_depth(depth - 1), depth);
}
