//! After any edit, an `Analysis` answers as a fresh one does, and works only on what the edit touched.

use std::sync::Arc;

use fastrand::Rng;
use ptxplore_core::{
    Analysis, Code, Document, Span,
    check::check,
    flow::{Flow, SourceMap},
    isa::Resolver,
    summary::Summarizer,
    syntax::{Kind, Node},
};

use crate::{invariants::Blame, support::*};

const MODULE: &str = ".version 8.0\n.target sm_80\n.address_size 64\n.global .f32 total;\n\
    .func half(.param .b32 x) { ret; }\n\
    .entry a() {\n.reg .b32 %r<2>;\n.loc 1 5 1\nmov.b32 %r1, 0;\nret; }\n\
    .entry b() {\n.param .b32 p;\ncall half, (p);\n//b.cu:7 total += 1;\n\
    .loc 1 7 1, function_name .debug_str, inlined_at 1 5 1\nadd.f32 total, 1.0, 1.0;\nret; }\n\
    .entry c() { ret; }\n.file 1 \"b.cu\"\n";

fn analysed(text: &str) -> Analysis {
    let analysis = Analysis::new(Document::parse(text));
    assert_same_as_fresh(&analysis);
    analysis
}

fn replace(analysis: &mut Analysis, old: &str, new: &str) {
    let start = analysis.text().find(old).unwrap() as u32;
    analysis.edit(Span::new(start, start + old.len() as u32), new).unwrap();
}

fn function<'a>(analysis: &'a Analysis, name: &str) -> Node<'a> {
    analysis.module(0).unwrap().functions().find(|function| function.name() == name).unwrap().node()
}

fn unchecked(analysis: &Analysis) -> Vec<&str> {
    let functions = analysis.module(0).unwrap().functions();
    functions
        .filter(|function| !analysis.is_checked(function.node()))
        .map(|function| function.name())
        .collect()
}

/// The one-off functions keep nothing, so on the edited document they stand for a fresh analysis.
fn assert_same_as_fresh(analysis: &Analysis) {
    assert_eq!(analysis.diagnostics().finish(), check(&Document::parse(analysis.text())));
    let mut resolver = Resolver::default();
    for module in analysis.modules() {
        let summarizer = Summarizer::new(module, &mut resolver);
        for item in module.nodes().filter(|item| matches!(item.kind(), Kind::Function | Kind::Fragment)) {
            let blocks =
                |flow: &Flow| (flow.instructions().to_vec(), flow.blocks().to_vec(), flow.edges().to_vec());
            let fresh = Flow::of(item, &mut resolver);
            assert_eq!(analysis.flow(item).finish().as_deref().map(blocks), fresh.as_ref().map(blocks));
            assert_eq!(*analysis.source_map(item).finish(), SourceMap::of(item));
        }
        for function in module.functions() {
            let fresh = summarizer.summarize(function, &mut resolver);
            assert_eq!(analysis.summary(function).finish().as_deref(), fresh.as_ref());
        }
    }
}

#[test]
fn a_keystroke_in_a_body_drops_the_answers_of_that_function_alone() {
    let mut analysis = analysed(MODULE);
    let flow = |analysis: &Analysis, name| analysis.flow(function(analysis, name)).finish().unwrap();
    let sources = |analysis: &Analysis| analysis.source_map(function(analysis, "c")).finish();
    let (before, map) = (["a", "b"].map(|name| flow(&analysis, name)), sources(&analysis));
    assert_eq!(unchecked(&analysis), [""; 0]);

    replace(&mut analysis, "%r1, 0", "%r1, 10");
    assert_eq!(unchecked(&analysis), ["a"]);
    assert!(!Arc::ptr_eq(&before[0], &flow(&analysis, "a")));
    assert!(Arc::ptr_eq(&before[1], &flow(&analysis, "b")) && Arc::ptr_eq(&map, &sources(&analysis)));
    assert_same_as_fresh(&analysis);
}

#[test]
fn a_new_function_leaves_the_flow_of_those_below_it() {
    let mut analysis = analysed(MODULE);
    let before = analysis.flow(function(&analysis, "c")).finish().unwrap();
    replace(&mut analysis, ".entry a", ".entry first() { ret; }\n.entry a");
    assert!(Arc::ptr_eq(&before, &analysis.flow(function(&analysis, "c")).finish().unwrap()));
    assert_eq!(analysis.node(before.instructions()[0]).unwrap().text(), "ret;");
    assert_same_as_fresh(&analysis);
}

#[test]
fn a_body_is_checked_again_when_what_it_rests_on_changes() {
    for (old, new, code) in [
        (".param .b32 x", ".param .b64 x", Code::Mismatch),
        ("total;", "sum;", Code::Undeclared),
        (".loc 1 5 1\n", ".loc 1 6 1\n", Code::Undeclared),
        (".version 8.0", ".version 6.5", Code::NeedsVersion),
    ] {
        let mut analysis = analysed(MODULE);
        let in_b = |analysis: &Analysis| -> Vec<_> {
            let found = analysis.diagnostics().finish().into_iter();
            found.filter(|it| function(analysis, "b").span().covers(it.span)).map(|it| it.code).collect()
        };
        assert!(!in_b(&analysis).contains(&code), "{old}");
        replace(&mut analysis, old, new);
        assert!(in_b(&analysis).contains(&code), "{new}: {:?}", in_b(&analysis));
        assert_same_as_fresh(&analysis);
    }
}

#[test]
fn a_prototype_or_a_target_inside_a_body_reaches_later_bodies() {
    let text = ".version 8.0\n.target sm_50\n.entry a() { ret; }\n\
        .entry b() { .reg .b32 r; call f; redux.sync.add.s32 r, r, 1; }";
    let mut analysis = analysed(text);
    let mut errors = vec![analysis.diagnostics().finish().len()];
    for statement in [".extern .func f();", ".target sm_80"] {
        replace(&mut analysis, "ret;", &format!("{statement}\nret;"));
        assert_same_as_fresh(&analysis);
        errors.push(analysis.diagnostics().finish().iter().filter(|found| found.is_error()).count());
    }
    assert_eq!(errors, [2, 1, 0]);
}

#[test]
fn labels_outlive_an_edit_to_a_body_but_not_one_to_a_name() {
    let mut analysis = analysed(".entry _Z4fillPf() { ret; } .entry _Z4fillPi() { exit; }");
    assert_eq!(analysis.labels().finish().get("_Z4fillPf"), Some("fill(float*)"));
    replace(&mut analysis, "exit", "ret");
    assert_eq!(analysis.known_labels().unwrap().get("_Z4fillPi"), Some("fill(int*)"));
    replace(&mut analysis, "fillPi", "copyPi");
    assert_eq!(analysis.labels().finish().get("_Z4fillPf"), Some("fill"));
}

#[test]
fn ids_stay_in_text_order_however_many_items_are_put_in_one_place() {
    let mut analysis = analysed(".entry a() { ret; }\n.entry m() { ret; }\n.entry z() { ret; }");
    for round in 0..40 {
        let old: Vec<_> = items(&analysis).map(|item| (item.id(), item.text().to_owned())).collect();
        replace(&mut analysis, "\n.entry z", &format!("\n.entry k{round}() {{ ret; }}\n.entry z"));
        assert!(items(&analysis).map(Node::id).is_sorted());
        assert!(old.iter().all(|(id, text)| analysis.node(*id).is_none_or(|item| item.text() == text)));
        assert_same_as_fresh(&analysis);
    }
}

#[test]
fn random_edits() {
    let mut rng = Rng::with_seed(13);
    let real = samples().filter(|(_, text)| text.len() < 12_000).map(|(_, text)| (trials(&text, 12), text));
    for (edits, text) in real.chain([(1500, MODULE.to_owned())]) {
        let mut analysis = analysed(&text);
        for _ in 0..edits {
            let (span, replacement) = random_edit(&mut rng, &text);
            let description = format!("{replacement:?} at {span:?} of {text:?}");
            let _blame = Blame(&description);
            analysis.edit(span, &replacement).unwrap();
            assert_same_as_fresh(&analysis);
            analysis
                .edit(Span::new(span.start, span.start + replacement.len() as u32), &text[span.range()])
                .unwrap();
            assert_same_as_fresh(&analysis);
        }
    }
}
