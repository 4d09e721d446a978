//! Copies of plain runs of bytes, and when their data moves.

use ptxplore_core::sim::FaultKind;
use serde_json::json;

use super::{
    AWAIT_STORES, Kernel, LOAD, STORE, assert_same, await_bytes, fill_tile, initial, kernel, save_tile,
};

fn only_warning(kernel: &Kernel) -> String {
    let machine = kernel.finish();
    let warnings: Vec<_> = machine.warnings().iter().filter(|it| it.kind != FaultKind::AsyncRace).collect();
    let [warning] = warnings[..] else { panic!("{warnings:?}") };
    assert_eq!(warning.kind, FaultKind::UnwrittenShared);
    warning.message.clone()
}

#[test]
fn each_lane_starts_a_copy_of_its_own() {
    let kernel = kernel(format!(
        "cp.async.bulk.prefetch.L2.global [%in], 512;
         mov.u32 %r1, tile; mad.lo.u32 %r1, %r0, 16, %r1; xor.b32 %r2, %r0, 31; mad.wide.u32 %rd1, %r2, 16, %in;
         cp.async.bulk.{LOAD} [%r1], [%rd1], 16, [full]; @!%p1 bra END; {} {} END:",
        await_bytes(512),
        save_tile(0, 512),
    ))
    .with("block", json!(32));
    let reversed: Vec<_> = initial(&kernel, "in")[..512].rchunks(16).flatten().copied().collect();
    assert_same(&kernel.output(), &reversed);
}

#[test]
fn a_mask_picks_bytes_of_every_sixteen() {
    let body =
        format!("{} cp.async.bulk.{STORE}.cp_mask [%out], [tile], 64, 0x8103; {AWAIT_STORES}", fill_tile(64));
    let kernel = kernel(body);
    let (given, mut expected) = (initial(&kernel, "in"), initial(&kernel, "out"));
    (0..64)
        .filter(|index| [0, 1, 8, 15].contains(&(index % 16)))
        .for_each(|index| expected[index] = given[index]);
    assert_same(&kernel.output(), &expected);
}

#[test]
fn a_multicast_reaches_the_blocks_of_its_mask() {
    let kernel = kernel(format!(
        "@%p0 cp.async.bulk.{LOAD}.multicast::cluster [tile + 16], [%in], 48, [full], 0xe; @%p0 bra END; {} {} END:",
        await_bytes(48),
        save_tile(16, 48),
    ))
    .in_cluster(4);
    let expected = [&initial(&kernel, "out")[..48], &initial(&kernel, "in")[..48].repeat(3)].concat();
    assert_same(&kernel.output(), &expected);
}

#[test]
fn a_block_copies_to_another_and_what_was_unwritten_stays_so() {
    let sending = |filled| {
        let body = format!(
            "@!%p0 bra RECEIVE; {} mapa.shared::cluster.u32 %r1, tile, 1; mapa.shared::cluster.u32 %r2, full, 1;
             cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%r1], [tile], 64, [%r2];
             bra END; RECEIVE: {} {} END:",
            fill_tile(filled),
            await_bytes(64),
            save_tile(0, 64),
        );
        kernel(body).in_cluster(2)
    };
    assert_same(&sending(64).output()[64..], &initial(&sending(64), "in")[..64]);
    assert!(only_warning(&sending(48)).contains("at byte 48 of `tile`"));
}

#[test]
fn the_ends_of_a_source_may_be_ignored() {
    let copy = "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes.ignore_oob [tile], [%in], 32, 3, 12, [full];";
    let given: Vec<u8> = (1..=20).collect();
    let kernel = kernel(format!("{copy} {} {}", await_bytes(32), save_tile(0, 32)));
    assert_eq!(kernel.with_data("u8", json!(given), json!(vec![0; 32])).output()[3..20], given[3..]);
}

#[test]
fn a_store_reads_its_source_at_the_wait_for_its_group() {
    let kernel = kernel(format!(
        "st.shared.v4.u32 [tile], {{1, 1, 1, 1}}; fence.proxy.async;
         cp.async.bulk.{STORE} [%out], [tile], 16; cp.async.bulk.commit_group;
         cp.async.bulk.{STORE} [%out + 16], [tile], 16; cp.async.bulk.commit_group;
         cp.async.bulk.wait_group.read 1; st.shared.u32 [tile], 2; cp.async.bulk.wait_group 0;"
    ));
    let machine = kernel.finish();
    let output = super::contents(&machine, "out");
    assert_eq!([output[0], output[16]], [1, 2]);
}

#[test]
fn a_store_that_nothing_waits_for_still_arrives() {
    let kernel = kernel(format!("{} cp.async.bulk.{STORE} [%out], [tile], 32;", fill_tile(32)));
    assert_same(&super::contents(&kernel.finish(), "out"), &initial(&kernel, "in")[..32]);
}

#[test]
fn data_that_is_not_there_yet_is_warned_of() {
    let early = format!(
        "cp.async.bulk.{LOAD} [tile], [%in], 16, [full]; ld.shared.u32 %r1, [tile]; st.global.u32 [%out], %r1; {}",
        await_bytes(16)
    );
    assert!(only_warning(&kernel(early)).contains("before the asynchronous write"));

    // Only what lands inside the tensor has to be written.
    let store = |rows| {
        let body = format!(
            "{} cp.async.bulk.tensor.2d.{STORE} [%map, {{0, 0}}], [tile]; {AWAIT_STORES}",
            fill_tile(64)
        );
        kernel(body).with_map(json!({"dims": [32, rows], "strides": [32], "box": [32, 4]}))
    };
    assert_same(&store(2).output(), &initial(&store(2), "in")[..64]);
    assert!(only_warning(&store(3)).contains("is copied to global memory"));
}
