//! Every feature takes a name to mean the same declaration.

use ptxplore_core::{
    Analysis, Document,
    check::check,
    diff,
    flow::{declaration, uses},
    rewrite::rename,
};

use crate::support::*;

/// `ptxas` takes the name in the store for the variable, and that in the branch for the label.
const SHADOWED: &str = ".version 8.0\n.target sm_80\n.shared .b32 a[64];\n\
    .entry k() {\nst.shared.b32 [a], 1;\na:\nbra a; }";

#[test]
fn a_label_hides_a_variable_of_the_module_only_from_where_it_stands() {
    let analysis = Analysis::new(Document::parse(SHADOWED));
    let (stored, target) = (last(&analysis, "a], 1"), last(&analysis, "a; }"));
    assert_eq!(check(&analysis), []);
    assert_eq!([stored, target].map(|name| declaration(name).unwrap().position().line), [3, 6]);
    assert_eq!(Vec::from_iter(uses(stored, None).into_iter().map(|(name, _)| name)), [stored]);

    let module = analysis.module(0).unwrap();
    let summary = analysis.summary(module.functions().next().unwrap()).finish().unwrap();
    assert_eq!(summary.memory.shared.bytes, 256);

    let renamed = rename(target, "b").unwrap();
    assert_eq!(renamed.text(), SHADOWED.replace("a:\nbra a", "b:\nbra b"));
    let parts = diff::modules(Some(module), renamed.module(0));
    assert_eq!(parts.iter().flat_map(diff::Part::differences).count(), 0);
}

#[test]
fn a_member_of_a_range_is_the_same_with_a_leading_zero() {
    let document =
        parse_valid(".global .b32 g<3>; .entry k() { st.u32 [g1], 0; st.u32 [g2], 0; st.u32 [g01], 0; }");
    let found = uses(last(&document, "g1"), None);
    assert_eq!(Vec::from_iter(found.iter().map(|(name, _)| name.text())), ["g1", "g01"]);
}

#[test]
fn a_register_is_looked_up_again_after_each_declaration_and_each_block() {
    let lines = [
        ".entry k() {",
        ".reg .b32 %r<4>;",
        "mov.b32 %r1, %r3; {",
        ".reg .b32 %r<2>;",
        "mov.b32 %r3, %r1; {",
        ".reg .b32 %r1;",
        "mov.b32 %r0, %r1; }",
        "mov.b32 %r1, %r3; }",
        "mov.b32 %r1, %r4; }",
    ];
    let document = parse_valid(&lines.join("\n"));
    let operands = document.instructions().flat_map(|instruction| instruction.operands());
    let declared = operands.map(|name| declaration(name.node()).map_or(0, |name| name.position().line));
    assert_eq!(Vec::from_iter(declared), [2, 2, 2, 4, 4, 6, 4, 2, 2, 0]);
}
