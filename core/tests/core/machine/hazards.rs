//! The memory model, on the smallest kernels that show each rule.

use ptxplore_core::sim::{FaultKind, Machine, Unchecked, Until};

use super::{Kernel, kernel};

const GLOBALS: &str = ".global .u32 data, flag; .global .align 16 .u32 source[64];";

fn hazards(kernel: Kernel<'_>) -> Vec<FaultKind> {
    let machine = kernel.after(GLOBALS).finish();
    assert_eq!(machine.unchecked(), [], "{}", kernel.body);
    let mut kinds: Vec<_> = machine.warnings().iter().map(|it| it.kind).filter(|it| it.is_hazard()).collect();
    kinds.dedup();
    kinds
}

/// Block 0 writes `data` and raises `flag`. Block 1 waits for that, and reads.
fn message(raise: &str, poll: &str, then: &str) -> String {
    format!(
        "mov.u32 %r1, %ctaid.x; setp.ne.u32 %p1, %r1, 0; @%p1 bra WAIT; st.global.u32 [data], 7; {raise} bra END;
         WAIT: {poll} setp.eq.u32 %p2, %r2, 0; @%p2 bra WAIT; {then} ld.global.u32 %r0, [data];"
    )
}

#[test]
fn a_message_needs_a_release_and_an_acquire_that_reach_both_blocks() {
    let (store, load) = ("st.relaxed.gpu.u32 [flag], 1;", "ld.relaxed.gpu.u32 %r2, [flag];");
    let (release, acquire) = ("st.release.gpu.u32 [flag], 1;", "ld.acquire.gpu.u32 %r2, [flag];");
    for (raise, poll, then, is_right) in [
        (release, acquire, "", true),
        (&format!("fence.acq_rel.gpu; {store}"), load, "fence.acq_rel.gpu;", true),
        ("membar.gl; st.volatile.u32 [flag], 1;", "ld.volatile.u32 %r2, [flag];", "membar.gl;", true),
        ("red.release.gpu.add.u32 [flag], 1;", "atom.acquire.gpu.or.b32 %r2, [flag], 0;", "", true),
        (store, acquire, "", false),
        (release, load, "", false),
        (release, load, "fence.acq_rel.cta;", false),
        (&format!("fence.acq_rel.cta; {store}"), acquire, "", false),
        (&format!("{store} fence.acq_rel.gpu;"), acquire, "", false),
        ("st.release.cta.u32 [flag], 1;", "ld.acquire.cta.u32 %r2, [flag];", "", false),
    ] {
        let body = message(raise, poll, then);
        assert_eq!(
            hazards(kernel(1, &body).blocks(2)),
            if is_right { &[][..] } else { &[FaultKind::Race] },
            "{body}"
        );
    }
}

#[test]
fn a_missing_acquire_is_named() {
    let body = message("st.release.gpu.u32 [flag], 1;", "ld.relaxed.gpu.u32 %r2, [flag];", "");
    let machine = kernel(1, &body).blocks(2).after(GLOBALS).finish();
    assert!(machine.warnings()[0].help.as_ref().unwrap().contains("Put `fence.acq_rel.gpu` after that read"));
}

#[test]
fn the_last_ticket_may_reset_the_counter_and_no_other() {
    let reset = |ticket| {
        format!(
            "atom.global.add.u32 %r1, [flag], 1; setp.eq.u32 %p1, %r1, {ticket}; @%p1 st.global.u32 [flag], 0;"
        )
    };
    assert_eq!(hazards(kernel(1, &reset(199)).blocks(200)), []);
    assert_eq!(hazards(kernel(32, &reset(63)).blocks(2)), []);
    assert_eq!(hazards(kernel(1, &reset(2)).blocks(4)), [FaultKind::Race]);
    assert_eq!(hazards(kernel(32, &reset(5))), [FaultKind::Race]);
}

#[test]
fn a_write_races_with_a_read_by_any_earlier_block() {
    let body = |writer| {
        format!(
            "ld.global.u32 %r0, [data]; mov.u32 %r1, %ctaid.x; setp.eq.u32 %p1, %r1, {writer}; @%p1 st.global.u32 [data], 1;"
        )
    };
    for writer in [0, 1, 299] {
        assert_eq!(hazards(kernel(1, &body(writer)).blocks(300)), [FaultKind::Race], "{writer}");
    }
    assert_eq!(hazards(kernel(1, &body(0))), []);
}

#[test]
fn an_arrival_without_a_wait_and_a_fence_with_an_unrelated_atomic_order_nothing() {
    let exchange = |between: &str| {
        let body = format!(
            ".shared .u32 tile[64]; .shared .align 8 .b64 gate; setp.eq.u32 %p1, %t, 0;
             @%p1 mbarrier.init.shared.b64 [gate], 64; bar.sync 0; mov.u32 %r1, tile; mad.lo.u32 %r2, %t, 4, %r1;
             st.shared.u32 [%r2], %t; {between} xor.b32 %r2, %t, 32; mad.lo.u32 %r2, %r2, 4, %r1; ld.shared.u32 %r3, [%r2];"
        );
        hazards(kernel(64, &body))
    };
    let arrive = "mbarrier.arrive.shared.b64 %rd1, [gate];";
    assert_eq!(
        exchange(&format!("{arrive} L: mbarrier.try_wait.shared.b64 %p2, [gate], %rd1; @!%p2 bra L;")),
        []
    );
    assert_eq!(exchange(arrive), [FaultKind::Race]);
    assert_eq!(exchange("membar.cta; atom.global.add.u32 %r3, [%out], 1;"), [FaultKind::Race]);
}

#[test]
fn a_bulk_copy_needs_a_proxy_fence_after_an_ordinary_write_and_a_wait_before_the_next() {
    let store = |fence: &str, wait: &str| {
        let body = format!(
            ".shared .align 16 .u32 tile[4]; st.shared.v4.u32 [tile], {{1, 2, 3, 4}}; {fence}
             cp.async.bulk.global.shared::cta.bulk_group [source], [tile], 16; cp.async.bulk.commit_group; {wait}
             st.shared.u32 [tile], 5; cp.async.bulk.wait_group 0;"
        );
        hazards(kernel(1, &body))
    };
    let wait = "cp.async.bulk.wait_group.read 0;";
    assert_eq!(store("fence.proxy.async.shared::cta;", wait), []);
    for (fence, wait) in
        [("", wait), ("fence.proxy.async.global;", wait), ("membar.gl;", wait), ("fence.proxy.async;", "")]
    {
        assert_eq!(store(fence, wait), [FaultKind::AsyncRace], "{fence} {wait}");
    }
}

#[test]
fn the_registers_of_a_wgmma_need_its_fence_and_its_wait() {
    let product = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r1, %r2, %r3, %r4}, {%r5, %r5, %r5, %r5}, %rd1, 1, 1, 1, 0;
        wgmma.commit_group.sync.aligned;";
    let run = |steps: &str| {
        let steps = steps
            .replace('P', product)
            .replace('F', "wgmma.fence.sync.aligned;")
            .replace('W', "wgmma.wait_group.sync.aligned 0;");
        let body = format!(
            ".shared .align 128 .b8 tile[1024]; mov.u32 %r1, tile; shr.u32 %r1, %r1, 4; cvt.u64.u32 %rd1, %r1;
             mov.b32 %r1, 0; mov.b32 %r2, 0; mov.b32 %r3, 0; mov.b32 %r4, 0; mov.b32 %r5, 0; {steps}"
        );
        hazards(kernel(128, &body).with_header(".version 8.8 .target sm_90a"))
    };
    let scale = "add.f32 %r1, %r1, 1.0;";
    for right in [
        "F P W".into(),
        "F P P W P W".into(),
        format!("F P W {scale} F P W"),
        "F P add.u32 %r6, %r5, 1; W".into(),
    ] {
        assert_eq!(run(&right), [], "{right}");
    }
    for wrong in [
        "P W".into(),
        format!("F P {scale} W"),
        format!("F P W {scale} P W"),
        "F P add.u32 %r5, %t, 1; W".into(),
    ] {
        assert_eq!(run(&wrong), [FaultKind::AsyncRace], "{wrong}");
    }
}

#[test]
fn hazards_come_and_go_with_their_steps_and_do_not_depend_on_slices() {
    let racy = kernel(
        64,
        "L: ld.global.u32 %r1, [data]; add.u32 %r1, %r1, %t; st.global.u32 [data], %r1; add.u32 %r0, %r0, 1;
        setp.lt.u32 %p1, %r0, 300; @%p1 bra L;",
    )
    .after(GLOBALS)
    .with_history();
    let (mut whole, mut sliced) = (racy.finish(), racy.start());
    while !sliced.is_finished() {
        sliced.run(Until::End, 1 + sliced.steps() % 3);
    }
    let told =
        |machine: &Machine| Vec::from_iter(machine.warnings().iter().map(|it| (it.step, it.message.clone())));
    let all = told(&whole);
    assert!(all.len() == 2 && told(&sliced) == all, "{all:?}");
    for (step, count) in [(all[0].0, 0), (all[0].0 + 1, 2), (0, 0), (sliced.steps(), 2)] {
        whole.rewind(step);
        whole.run(Until::Step(step), u64::MAX);
        assert_eq!(told(&whole), all[..count]);
    }
}

#[test]
fn a_run_without_the_checker_says_so() {
    let mut unchecked = kernel(64, "st.global.u32 [data], %t;").after(GLOBALS);
    unchecked.options.detect_races = false;
    let machine = unchecked.finish();
    assert_eq!((machine.has_hazard(), machine.unchecked()), (false, vec![Unchecked::Everything]));
}

#[test]
fn every_lane_of_ldmatrix_needs_an_address_only_on_turing() {
    let body = ".shared .align 16 .b8 tile[128]; mov.u32 %r1, tile; setp.lt.u32 %p1, %t, 8; mad.lo.u32 %r1, %t, 16, %r1;
        selp.u32 %r1, %r1, 0x8000, %p1; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r2}, [%r1];";
    assert_eq!(hazards(kernel(32, body)), []);
    let fault = kernel(32, body).with_header(".version 8.8 .target sm_75").fault();
    assert_eq!((fault.kind, fault.site.thread[0]), (FaultKind::OutOfBounds, 8));
}

const ROLES: &str = ".shared .align 16 .b32 tile[4]; .shared .b32 cell; .shared .b64 full;
    setp.eq.u32 %p1, %t, 0; setp.eq.u32 %p2, %t, 32; setp.lt.u32 %p3, %t, 32;";

fn has_race(kernel: Kernel<'_>) -> bool {
    hazards(kernel) == [FaultKind::Race]
}

#[test]
fn a_warp_that_has_ended_is_ordered_only_by_a_barrier_of_the_whole_block() {
    let body = |barrier| {
        format!("{ROLES} @%p1 st.shared.u32 [cell], 7; @%p3 ret; {barrier}; ld.shared.u32 %r0, [cell];")
    };
    assert_eq!(["bar.sync 1", "bar.sync 1, 64"].map(|it| has_race(kernel(96, &body(it)))), [false, true]);
}

#[test]
fn a_copy_does_not_pass_on_the_stores_of_its_thread() {
    let body = format!(
        "{ROLES} @%p1 mbarrier.init.shared.b64 [full], 1; bar.sync 0;
         @%p1 mbarrier.arrive.expect_tx.shared.b64 _, [full], 16; @%p1 st.shared.u32 [cell], 7;
         @%p1 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [source], 16, [full];
         W: mbarrier.try_wait.parity.shared.b64 %p4, [full], 0; @!%p4 bra W; @%p2 ld.shared.u32 %r0, [cell];"
    );
    assert!(has_race(kernel(64, &body)));
}

#[test]
fn writing_the_same_value_does_not_excuse_a_read() {
    let body = |read| format!("{ROLES} {read} @%p1 st.global.u32 [data], 3; @%p2 st.global.u32 [data], 3;");
    assert_eq!(
        ["", "@%p1 ld.global.u32 %r0, [data];"].map(|it| has_race(kernel(64, &body(it)))),
        [false, true]
    );
}

#[test]
fn a_relaxed_arrival_in_a_cluster_passes_on_only_what_its_fence_covers() {
    let (store, load) = (
        "st.shared.u32 [cell], 7",
        "mapa.shared::cluster.u32 %r2, cell, %r1; ld.shared::cluster.u32 %r0, [%r2]",
    );
    let (init, arrive) = (
        "mbarrier.init.shared.b64 [full], 1",
        "mapa.shared::cluster.u32 %r2, full, %r1; mbarrier.arrive.shared::cluster.b64 _, [%r2]",
    );
    for (first, fence, then, is_right) in [
        (store, "fence.acq_rel.cluster", load, true),
        (store, "fence.acq_rel.cta", load, false),
        (store, "fence.mbarrier_init.release.cluster", load, false),
        (init, "fence.mbarrier_init.release.cluster", arrive, true),
        (init, "fence.acq_rel.cta", arrive, false),
    ] {
        let body = format!(
            "{ROLES} mov.u32 %r1, %ctaid.x; xor.b32 %r1, %r1, 1; {first}; {fence};
             barrier.cluster.arrive.relaxed; barrier.cluster.wait; {then}; barrier.cluster.arrive; barrier.cluster.wait;"
        );
        assert_eq!(hazards(kernel(1, &body).blocks(2).in_clusters_of(2)).is_empty(), is_right, "{body}");
    }
}

#[test]
fn a_warp_must_be_held_back_between_two_arrivals_at_a_barrier() {
    let body = |wait, release| {
        format!(
            "{ROLES} @%p3 bra C; bar.arrive 1, 64; {wait} bar.arrive 1, 64; ret; C: bar.sync 1, 64; {release} bar.sync 1, 64;"
        )
    };
    assert!(hazards(kernel(64, &body("bar.sync 2, 64;", "bar.arrive 2, 64;"))).is_empty());
    assert!(has_race(kernel(64, &body("nanosleep.u32 9;", ""))));
}

#[test]
fn the_lane_that_match_picks_may_act_for_the_others() {
    let body = format!(
        "{ROLES} setp.eq.u32 %p4, %t, 5; @%p4 st.shared.u32 [cell], 7; match.any.sync.b32 %r1, %r0, -1; ld.shared.u32 %r0, [cell];"
    );
    assert_eq!(hazards(kernel(32, &body)), []);
}

#[test]
fn a_load_of_tensor_memory_needs_the_wait_for_the_store_before_it() {
    let (store, load) = ("tcgen05.wait::st.sync.aligned;", "tcgen05.wait::ld.sync.aligned;");
    for (between, after, count) in
        [(store, load.into(), 0), ("", format!("{store}{load}"), 1), ("", format!("{load}{store}"), 1)]
    {
        let body = format!(
            "{ROLES} tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [cell], 32; bar.sync 0; ld.shared.u32 %r1, [cell];
             tcgen05.st.sync.aligned.32x32b.x1.b32 [%r1], {{%t}}; {between} tcgen05.ld.sync.aligned.32x32b.x1.b32 {{%r2}}, [%r1]; {after}
             tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r1, 32;"
        );
        let machine = kernel(32, &body).with_header(".version 8.6 .target sm_100a").finish();
        let helps: Vec<_> = machine
            .warnings()
            .iter()
            .filter_map(|it| it.help.as_deref().filter(|_| it.kind.is_hazard()))
            .collect();
        assert!(helps.len() == count && helps.iter().all(|it| it.contains("wait::st")), "{helps:?}");
    }
}
