//! Mbarriers: their counts, the waits on them, and their faults.

use ptxplore_core::sim::{
    Awaited, FaultKind, GroupKind, LaneState, OperationDetail, Space, Status, Until, WarpId,
};

use super::{each, kernel};

const GATE: &str = ".shared .b64 gate;";
const WAIT: &str = "WAIT: mbarrier.try_wait.parity.shared.b64 %p2, [gate], 0; @!%p2 bra WAIT;";

/// The outcomes of testing phase 0 after each of some instructions, one bit each.
fn completions(count: u32, instructions: &[&str]) -> u32 {
    let test =
        "mbarrier.test_wait.parity.shared.b64 %p1, [gate], 0; shl.b32 %r0, %r0, 1; @%p1 or.b32 %r0, %r0, 1;";
    let steps: String =
        instructions.iter().map(|instruction| format!("mbarrier.{instruction}; {test}")).collect();
    kernel(1, &format!("mbarrier.init.shared.b64 [gate], {count}; {steps}")).after(GATE).results()[0]
}

#[test]
fn a_phase_needs_both_its_arrivals_and_its_bytes() {
    let (arrive, deliver) = ("arrive.shared.b64 _, [gate]", "complete_tx.relaxed.cta.shared.b64 [gate], 8");
    assert_eq!(completions(3, &[arrive, "arrive.shared.b64 _, [gate], 2"]), 0b01);
    assert_eq!(completions(1, &["arrive.expect_tx.shared.b64 _, [gate], 16", deliver, deliver]), 0b001);
    // Bytes may come before they are announced.
    assert_eq!(completions(1, &[deliver, "expect_tx.relaxed.cta.shared.b64 [gate], 8", arrive]), 0b001);
    // The second phase needs one arrival fewer, and then parity 0 names the third.
    assert_eq!(completions(2, &["arrive_drop.shared.b64 _, [gate]", arrive, arrive]), 0b010);
}

#[test]
fn a_token_has_the_count_from_before_its_arrival() {
    let body = "mbarrier.init.shared.b64 [gate], 9; mbarrier.arrive.noComplete.shared.b64 %rd1, [gate], 2;
        mbarrier.arrive.noComplete.shared.b64 %rd1, [gate], 3; mbarrier.pending_count.b64 %r0, %rd1;";
    assert_eq!(kernel(1, body).after(GATE).results(), [7]);
}

#[test]
fn an_mbarrier_knows_its_layout() {
    let body = "mbarrier.init.layout::v1.shared::cta.b64 [gate], 1;
        mbarrier.check_layout.layout::v1.shared::cta.b64 %p1, [gate]; @%p1 add.u32 %r0, %r0, 1;
        mbarrier.check_layout.layout::v0.shared::cta.b64 %p1, [gate]; @%p1 add.u32 %r0, %r0, 2;";
    assert_eq!(kernel(1, body).with_header(".version 9.3 .target sm_90").after(GATE).results(), [1]);
}

#[test]
fn a_thread_arrives_in_another_block() {
    let body = format!(
        "mbarrier.init.shared.b64 [gate], 1; barrier.cluster.arrive; barrier.cluster.wait;
         mov.u32 %r1, %cluster_ctarank; xor.b32 %r1, %r1, 1; mov.u32 %r2, gate; mapa.shared::cluster.u32 %r2, %r2, %r1;
         mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r2]; {WAIT} mov.u32 %r0, 5;"
    );
    assert_eq!(kernel(1, &body).after(GATE).blocks(2).in_clusters_of(2).results(), [5, 5]);
}

#[test]
fn misuse_is_a_fault_that_says_what_is_wrong() {
    let init = "mbarrier.init.shared.b64 [gate], 1;";
    let arrive = "mbarrier.arrive.shared.b64 _, [gate];";
    for (body, words) in [
        (arrive.into(), "which is not initialised"),
        (format!("{init} mbarrier.inval.shared.b64 [gate]; {arrive}"), "which is not initialised"),
        (format!("{init} st.shared.u32 [gate], 0; {arrive}"), "which something has overwritten"),
        ("mbarrier.init.shared.b64 [gate], %t;".into(), "gives a count of 0"),
        (format!("{init} mbarrier.arrive.noComplete.shared.b64 %rd1, [gate], 1;"), "completes a phase"),
        (
            format!("{init} mbarrier.arrive.expect_tx.shared.b64 _, [gate], 4; {arrive}"),
            "makes 1 arrival where phase 0 has all its arrivals but lacks 4 bytes",
        ),
        (format!("{init} mbarrier.expect_tx.relaxed.cta.shared.b64 [gate], 1048576;"), "1048576 bytes"),
    ] {
        let fault = kernel(1, &body).after(GATE).fault();
        assert!(fault.kind == FaultKind::Mbarrier && fault.message.contains(words), "{body}: {fault:?}");
    }
}

#[test]
fn a_wait_that_nothing_can_end_is_a_deadlock() {
    let start = "setp.eq.u32 %p1, %t, 0; @%p1 mbarrier.init.shared.b64 [gate], 2; bar.sync 0;
        @%p1 mbarrier.arrive.expect_tx.shared.b64 _, [gate], 64;";
    for (wait, words) in [
        (WAIT.into(), "waits for ever"),
        (WAIT.replace("try_wait", "test_wait"), "waits for ever"),
        (WAIT.replace("@!", "add.u32 %r0, %r0, 1; nanosleep.u32 %r0; @!"), "has waited in vain 4096 times"),
    ] {
        let fault = kernel(64, &format!("{start} {wait}")).after(GATE).fault();
        assert_eq!(fault.kind, FaultKind::Deadlock);
        assert!(fault.message.contains(words), "{fault:?}");
        assert!(
            fault.message.ends_with("whose phase 0 waits for 1 of 2 arrivals and 64 bytes."),
            "{fault:?}"
        );
    }
}

#[test]
fn a_wait_times_out_when_its_own_warp_has_to_arrive() {
    let body = format!(
        "mbarrier.init.shared.b64 [gate], 1;
         PEEK: mbarrier.try_wait.parity.shared.b64 %p1, [gate], 0; @!%p1 add.u32 %r0, %r0, 1;
         add.u32 %r1, %r0, 0; setp.lt.u32 %p1, %r1, 50; @%p1 bra PEEK; mbarrier.arrive.shared.b64 _, [gate]; {WAIT}"
    );
    assert_eq!(kernel(1, &body).after(GATE).results(), [50]);
}

#[test]
fn arriving_orders_nothing_for_a_thread_that_does_not_wait() {
    let body = |wait| {
        format!(
            ".shared .u32 word; setp.eq.u32 %p1, %t, 0; @%p1 mbarrier.init.shared.b64 [gate], 64; bar.sync 0;
             @%p1 st.shared.u32 [word], 8; mbarrier.arrive.shared.b64 _, [gate]; {wait} ld.shared.u32 %r0, [word];"
        )
    };
    assert_eq!(kernel(64, &body(WAIT)).after(GATE).results(), [8; 64]);
    assert!(
        kernel(64, &body("")).after(GATE).finish().warnings().iter().any(|it| it.kind == FaultKind::Race)
    );
}

#[test]
fn copies_stay_in_flight_until_every_warp_waits_for_them() {
    let body = format!(
        ".shared .u32 words[64]; setp.eq.u32 %p1, %t, 0; @%p1 mbarrier.init.shared.b64 [gate], 64; bar.sync 0;
         st.global.u32 [%out], %t; mov.u32 %r1, words; mad.lo.u32 %r2, %t, 4, %r1;
         cp.async.ca.shared.global [%r2], [%out], 4; cp.async.mbarrier.arrive.noinc.shared.b64 [gate]; {WAIT}
         xor.b32 %r2, %t, 63; mad.lo.u32 %r2, %r2, 4, %r1; ld.shared.u32 %r0, [%r2];"
    );
    let kernel = kernel(64, &body).after(GATE).with_history();
    assert_eq!(kernel.results(), each(64, |t| 63 - t));

    let (mut machine, first) = (kernel.start(), WarpId::new(0, 0));
    while machine.mbarriers(0).first().is_none_or(|gate| gate.waiting.is_empty()) {
        assert_eq!(machine.run(Until::End, 1), Status::Running);
    }
    let (step, gates, operations) = (machine.steps(), machine.mbarriers(0), machine.operations(0));
    assert_eq!((gates[0].phase, gates[0].pending, gates[0].waiting.len()), (0, 64, 1));
    assert_eq!(machine.warp(gates[0].waiting[0]).lanes, [LaneState::Blocked; 32]);
    assert_eq!(
        (operations[0].group, &operations[0].detail),
        (Some(GroupKind::Copy), &OperationDetail::Write(128))
    );
    assert_eq!(operations[1].signals[0].mbarrier, gates[0].address);
    let (address, numbers) = (gates[0].address, machine.numbers_in_flight(0));
    assert_eq!(machine.warp(gates[0].waiting[0]).awaited, Some(Awaited::Mbarrier { address, phase: 0 }));
    let location = machine.location(Space::Shared, address + 4).unwrap();
    assert_eq!((location.name, location.offset, location.rank), ("gate", 4, Some(0)));
    assert_eq!(Vec::from_iter(numbers.iter().flat_map(|&number| machine.operation(0, number))), operations);

    machine.run(Until::End, u64::MAX);
    assert_eq!((machine.operations(0), machine.mbarriers(0)[0].phase), (vec![], 1));
    assert_eq!(machine.latest_operation(first.block, operations[0].instruction).unwrap().lanes, u32::MAX);
    machine.rewind(step);
    machine.run(Until::Step(step), u64::MAX);
    assert_eq!((machine.mbarriers(0), machine.operations(0)), (gates, operations));
}
