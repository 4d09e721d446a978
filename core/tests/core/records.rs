//! Results as JSON.

use ptxplore_core::{Document, limits::MAX_LOOPS_LISTING_A_BLOCK, records::Graphs};

#[test]
fn deeply_nested_loops_list_each_block_a_bounded_number_of_times() {
    let depth = MAX_LOOPS_LISTING_A_BLOCK + 10;
    let headers: String = (0..depth).map(|level| format!("L{level}: fence.sc.cta; ")).collect();
    let latches: String = (0..depth).rev().map(|level| format!("@%p1 bra L{level}; ")).collect();
    let document = Document::parse(headers + &latches);
    let json = serde_json::to_value(Graphs::of(document.modules(), |_| true)).unwrap();
    let (graph, innermost) = (&json["functions"][0], depth - 1);
    assert_eq!(graph["blocks"][innermost]["loop_depth"], depth);
    let loops = graph["loops"].as_array().unwrap();
    let listing = loops.iter().filter(|it| it["blocks"].as_array().unwrap().contains(&innermost.into()));
    assert_eq!(listing.count(), MAX_LOOPS_LISTING_A_BLOCK);
}
