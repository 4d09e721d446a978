//! The maps from matrix elements to lanes and registers.

use std::collections::BTreeSet;

use ptxplore_core::{
    Document,
    isa::{self, FragmentMap},
};

use crate::support::{fixtures, read};

fn maps(instruction: &str) -> Vec<FragmentMap> {
    let document = Document::parse(instruction);
    document.instructions().filter_map(isa::resolve).flat_map(|resolved| resolved.fragment_maps()).collect()
}

fn holder(mnemonic: &str, operand: &str, row: u32, column: u32) -> [u32; 3] {
    let map = maps(mnemonic).into_iter().find(|map| map.operand == operand).unwrap();
    let holder = map.holder(row, column);
    [holder.thread, holder.register, holder.part]
}

#[test]
fn every_map_covers_its_matrix_exactly_once() {
    let cases = read(&fixtures().join("../conformance/cases.tsv"));
    let valid = cases.lines().map(|row| row.split('\t').collect::<Vec<_>>()).filter(|row| row[3] == "accept");
    let mut checked = 0;
    for (row, map) in valid.flat_map(|row| maps(row[5]).into_iter().map(move |map| (row[5], map))) {
        let holders: BTreeSet<_> = (0..map.rows)
            .flat_map(|row| (0..map.columns).map(move |column| map.holder(row, column)))
            .collect();
        assert_eq!(holders.len() as u32, map.rows * map.columns, "{row}");
        assert_eq!(holders.len() as u32, map.threads * map.registers * map.parts(), "{row}");
        assert!(
            holders.iter().all(|holder| holder.thread < map.threads
                && holder.register < map.registers
                && holder.part < map.parts()),
            "{row}"
        );
        checked += 1;
    }
    assert!(checked > 800, "{checked}");
}

/// Lane 6 has `groupID` 1 and `threadID_in_group` 2 in the manual's formulas.
#[test]
fn points_worked_out_from_the_manual() {
    let mma =
        |shape_and_types| format!("mma.sync.aligned.row.col.{shape_and_types} {{d}}, {{a}}, {{b}}, {{c}};");
    let half = mma("m16n8k16.f32.f16.f16.f32");
    assert_eq!([holder(&half, "a", 9, 5), holder(&half, "a", 1, 12)], [[6, 1, 1], [6, 2, 0]], "a3 and a4");
    assert_eq!([holder(&half, "b", 13, 1), holder(&half, "d", 9, 5)], [[6, 1, 1], [6, 3, 0]], "b3 and d3");
    assert_eq!(holder(&mma("m16n8k16.f16.f16.f16.f16"), "c", 9, 5), [6, 1, 1], "c3");
    assert_eq!(holder(&mma("m16n8k8.f32.tf32.tf32.f32"), "a", 1, 6), [6, 2, 0], "a2");
    let nibbles = mma("m16n8k64.s32.s4.s4.s32");
    assert_eq!(
        [holder(&nibbles, "a", 9, 51), holder(&nibbles, "b", 50, 1)],
        [[6, 3, 3], [6, 1, 2]],
        "a27 and b10"
    );

    assert_eq!(holder("ldmatrix.sync.aligned.m8n8.x4.b16 {d}, [a];", "d", 17, 5), [6, 2, 1]);
    assert_eq!(holder("stmatrix.sync.aligned.m8n8.x2.trans.b16 [a], {d};", "d", 13, 1), [6, 1, 1]);
    let wgmma = "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {d}, %rd1, %rd2, 1, 1, 1, 0, 0;";
    assert_eq!(holder(wgmma, "d", 41, 13), [70, 7, 0], "d7 of lane 6 in the third warp");
}
