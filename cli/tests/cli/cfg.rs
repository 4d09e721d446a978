use serde_json::json;

use crate::support::{CLEAN, run, run_on};

const NESTED: &str =
    ".entry k() {\nOUTER: mov.u32 %r1, 0;\nINNER: @%p1 bra INNER;\n@%p2 bra OUTER;\nret;\ntrap;\n}";

#[test]
fn json_has_blocks_edges_and_nested_loops() {
    let graph = &run_on(&["cfg", "--format", "json", "-"], NESTED).json()["functions"][0];
    let blocks = graph["blocks"].as_array().unwrap();
    assert_eq!(graph["name"], "k");
    assert_eq!(blocks.iter().map(|block| &block["loop_depth"]).collect::<Vec<_>>(), [1, 2, 1, 0, 0]);
    assert_eq!(
        [&blocks[1]["label"], &blocks[1]["line"], &blocks[4]["reachable"]],
        [&json!("INNER"), &json!(3), &json!(false)]
    );
    assert_eq!(
        graph["edges"][1],
        json!({"from": 1, "to": 1, "kind": "taken", "is_back": true, "is_irreducible": false})
    );
    assert_eq!(
        graph["loops"][0],
        json!({"header": 0, "parent": null, "depth": 1, "instructions": 3, "blocks": [0, 1, 2]})
    );
}

#[test]
fn dot_keeps_the_text_as_text() {
    let dot = run_on(&["cfg", "-"], "mov.u32 %r1, /* \"]; \\ &lt; */ 1;\nL: bra L;").stdout;
    assert!(dot.contains(r#"mov.u32 %r1, /* \"]; \\ &amp;lt; */ 1;\l"#), "{dot}");
    assert!(dot.contains("b1 -> b1 [color=blue"), "{dot}");
}

#[test]
fn a_long_block_is_abbreviated() {
    let dot = run_on(&["cfg", "-"], &"mov.u32 %r1, 1;\n".repeat(40)).stdout;
    assert_eq!(dot.matches("mov.u32").count(), 12);
    assert!(dot.contains("… 28 more"));
}

#[test]
fn a_function_is_chosen_by_any_of_its_names() {
    for name in ["_Z5scalePfPKffi", "scale", "scale(float*, float const*, float, int)"] {
        assert_eq!(run(&["cfg", "--function", name, CLEAN]).stdout.matches("digraph").count(), 1, "{name}");
    }
    let missing = run(&["cfg", "--function", "other", CLEAN]);
    assert!(missing.status == 2 && missing.stderr.contains("no function is named `other`"));
}
