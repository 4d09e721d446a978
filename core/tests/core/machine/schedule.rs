//! Divergence, reconvergence, forward progress, collectives and barriers.

use ptxplore_core::sim::{FaultKind, LaneState, Status, Until, WarpId};

use super::{each, kernel};

#[test]
fn a_warp_is_whole_again_after_branches_laid_out_of_order() {
    let body = "and.b32 %r1, %t, 1; setp.eq.u32 %p1, %r1, 0; @%p1 bra EVEN; bra ODD;
        JOIN: activemask.b32 %r2; xor.b32 %r0, %r0, %r2; bra END;
        ODD: activemask.b32 %r0; bra JOIN;
        EVEN: activemask.b32 %r0; bra JOIN;";
    assert_eq!(kernel(32, body).results(), each(32, |t| if t % 2 == 0 { 0xaaaa_aaaa } else { 0x5555_5555 }));
}

#[test]
fn a_warp_is_whole_again_after_a_loop_whose_exit_stands_before_it() {
    let body = "mul.lo.u32 %r1, %t, 100; bra LOOP;
        AFTER: activemask.b32 %r0; bra END;
        LOOP: setp.eq.u32 %p1, %r1, 0; @%p1 bra AFTER; sub.u32 %r1, %r1, 1; bra LOOP;";
    assert_eq!(kernel(32, body).results(), [u32::MAX; 32]);
}

#[test]
fn lanes_start_each_round_together_whichever_way_they_came_back() {
    let body = "mov.u32 %r0, -1; mov.u32 %r1, 0;
        LOOP: activemask.b32 %r2; and.b32 %r0, %r0, %r2; add.u32 %r1, %r1, 1; setp.eq.u32 %p1, %r1, 5; @%p1 bra END;
        setp.lt.u32 %p2, %t, %r1; @%p2 bra LOOP; add.u32 %r3, %t, 1; bra LOOP;";
    assert_eq!(kernel(32, body).results(), [u32::MAX; 32]);
}

#[test]
fn an_early_return_does_not_keep_the_other_lanes_apart() {
    let body = "setp.ge.u32 %p1, %t, 16; @%p1 bra JOIN; setp.eq.u32 %p2, %t, 0; @%p2 ret;
        JOIN: activemask.b32 %r0;";
    assert_eq!(kernel(32, body).results(), each(32, |t| if t == 0 { 0 } else { !1 }));
}

#[test]
fn a_spin_lock_ends_within_a_warp_and_across_warps() {
    let body = "SPIN: atom.acquire.global.cas.b32 %r1, [lock], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra SPIN;
        ld.global.u32 %r0, [total]; add.u32 %r2, %r0, 1; st.global.u32 [total], %r2;
        atom.release.global.exch.b32 %r1, [lock], 0;";
    let mut tickets = kernel(96, body).blocks(3).after(".global .u32 lock, total;").results();
    tickets.sort_unstable();
    assert_eq!(tickets, each(288, |t| t));
}

#[test]
fn lanes_that_spin_on_a_plain_load_let_the_writer_run() {
    let body = "setp.eq.u32 %p1, %t, 31; @%p1 bra SET;
        SPIN: ld.global.u32 %r0, [flag]; setp.eq.u32 %p2, %r0, 0; @%p2 bra SPIN; bra END;
        SET: st.global.u32 [flag], 9; mov.u32 %r0, 9;";
    let machine = kernel(32, body).after(".global .u32 flag;").finish();
    assert_eq!((super::words(&machine), machine.has_hazard()), (vec![9; 32], true));
}

#[test]
fn blocks_that_wait_for_each_other_finish() {
    let body = "setp.ne.u32 %p1, %t, 0; @%p1 bra WAIT; red.global.add.u32 [arrived], 1;
        SPIN: ld.acquire.gpu.u32 %r1, [arrived]; setp.lt.u32 %p2, %r1, 40; @%p2 bra SPIN;
        WAIT: bar.sync 0; ld.global.u32 %r0, [arrived];";
    assert_eq!(kernel(64, body).blocks(40).after(".global .u32 arrived;").results(), [40; 64 * 40]);
}

#[test]
fn a_shuffle_gathers_lanes_from_two_instructions() {
    let body = "setp.lt.u32 %p1, %t, 16; add.u32 %r1, %t, 100; @%p1 bra LOW;
        shfl.sync.bfly.b32 %r0, %r1, 16, 31, -1; bra END;
        LOW: shfl.sync.bfly.b32 %r2, %t, 16, 31, -1; mov.u32 %r0, %r2;";
    assert_eq!(kernel(32, body).results(), each(32, |t| if t < 16 { t + 116 } else { t - 16 }));
}

#[test]
fn collectives_keep_to_each_lanes_own_mask() {
    let in_halves = |instructions: &str| {
        let body = format!("setp.lt.u32 %p1, %t, 16; selp.b32 %r1, 0xffff, 0xffff0000, %p1; {instructions}");
        let results = kernel(32, &body).results();
        [results[0], results[5], results[16]]
    };
    assert_eq!(in_halves("redux.sync.add.u32 %r0, %t, %r1;"), [120, 120, 376]);
    assert_eq!(in_halves("vote.sync.ballot.b32 %r0, !%p1, %r1;"), [0, 0, 0xffff_0000]);
    assert_eq!(in_halves("vote.sync.uni.pred %p2, %p1, %r1; selp.u32 %r0, 1, 0, %p2;"), [1, 1, 1]);
    assert_eq!(in_halves("elect.sync %r0|%p2, %r1; @%p2 add.u32 %r0, %r0, 100;"), [100, 0, 116]);
    assert_eq!(in_halves("match.all.sync.b32 %r0, %r1, %r1;"), [0xffff, 0xffff, 0xffff_0000]);
    assert_eq!(
        in_halves("and.b32 %r2, %t, 1; match.any.sync.b32 %r0, %r2, %r1;"),
        [0x5555, 0xaaaa, 0x5555_0000]
    );
    assert_eq!(in_halves("shfl.sync.up.b32 %r0, %t, 2, 0x1000, %r1;"), [0, 3, 16]);
}

#[test]
fn a_barrier_reduces_over_the_threads_that_have_not_ended() {
    let body = "setp.ge.u32 %p1, %t, 70; @%p1 exit; setp.lt.u32 %p2, %t, 5; bar.red.popc.u32 %r0, 0, !%p2;
        bar.red.and.pred %p3, 1, !%p1; bar.red.or.pred %p4, 1, %p1; @%p3 add.u32 %r0, %r0, 100; @%p4 trap;";
    assert_eq!(kernel(128, body).results(), each(128, |t| if t < 70 { 165 } else { 0 }));
}

#[test]
fn a_barrier_with_a_count_does_not_count_a_warp_that_has_ended() {
    let body = |ended| format!("setp.ge.u32 %p1, %t, {ended}; @%p1 exit; bar.sync 0, 64; mov.u32 %r0, 1;");
    assert_eq!(kernel(64, &body(33)).results(), each(64, |t| (t < 33).into()));
    let fault = kernel(64, &body(32)).fault();
    assert_eq!(fault.kind, FaultKind::Deadlock);
    assert!(fault.help.unwrap().contains("even if some warps have ended"));
}

#[test]
fn a_consumer_waits_at_a_named_barrier_for_its_producer() {
    let body =
        ".shared .u32 word; setp.ge.u32 %p1, %t, 64; @%p1 bra END; setp.lt.u32 %p1, %t, 32; @%p1 bra TAKE;
        st.shared.u32 [word], 5; bar.arrive 3, 64; bra END;
        TAKE: bar.sync 3, 64; ld.shared.u32 %r0, [word];";
    assert_eq!(kernel(96, body).results(), each(96, |t| if t < 32 { 5 } else { 0 }));
}

#[test]
fn an_mbarrier_orders_warps_through_two_phases() {
    let body = ".shared .b64 gate; .shared .u32 word; setp.eq.u32 %p1, %t, 63;
        @%p1 mbarrier.init.shared.b64 [gate], 64; bar.sync 0; @%p1 st.shared.u32 [word], 8;
        mbarrier.arrive.shared.b64 %rd1, [gate];
        FIRST: mbarrier.test_wait.shared.b64 %p2, [gate], %rd1; @!%p2 bra FIRST;
        ld.shared.u32 %r0, [word]; mbarrier.arrive.shared.b64 _, [gate];
        SECOND: mbarrier.try_wait.parity.shared.b64 %p2, [gate], 1; @!%p2 bra SECOND;
        @%p1 st.shared.u32 [word], 9;";
    assert_eq!(kernel(64, body).results(), [8; 64]);
}

#[test]
fn blocks_that_only_work_run_one_at_a_time_however_long_they_take() {
    let body =
        "LOOP: add.u32 %r0, %r0, 1; st.global.u32 [%out], %r0; setp.lt.u32 %p1, %r0, 50000; @%p1 bra LOOP;";
    let mut machine = kernel(1, body).blocks(2).start();
    assert_eq!(machine.run(Until::Step(199_000), u64::MAX), Status::Reached);
    assert_eq!((machine.warp(WarpId::new(1, 0)).last, machine.ended_blocks()), (None, 0));
}

#[test]
fn a_view_tells_the_lanes_apart() {
    let body = "setp.eq.u32 %p1, %t, 0; @%p1 exit; setp.eq.u32 %p1, %t, 1; @%p1 bar.warp.sync -1;
        setp.eq.u32 %p1, %t, 2; @%p1 bra SKIP;
        add.u32 %r1, %t, 10;
        SKIP: bar.warp.sync -1;";
    let kernel = kernel(4, body).blocks(2);
    let (document, mut machine) = (kernel.document(), kernel.start());
    let add = document.instructions().find(|it| it.opcode() == "add").unwrap().node().id();
    let warp = WarpId::new(1, 0);
    assert_eq!(machine.warp(warp).next, document.instructions().next().map(|it| it.node().id()));
    assert_eq!(
        machine.run(Until::Breakpoint { instructions: &[add], warp, since: 0 }, u64::MAX),
        Status::Reached
    );
    use LaneState::*;
    assert_eq!(machine.warp(warp).lanes[..5], [Done, Blocked, Waiting, Active, Absent]);
    assert_eq!(machine.warp(WarpId::new(0, 0)).lanes[..5], [Done, Done, Done, Done, Absent]);

    assert_eq!(machine.run(Until::WarpSteps { warp, since: machine.steps() }, u64::MAX), Status::Reached);
    let changed: Vec<_> = machine.registers(warp).into_iter().filter(|it| it.changed != 0).collect();
    assert_eq!((changed.len(), changed[0].name.as_str(), changed[0].changed), (1, "%r1", 8));
    assert_eq!(changed[0].values[2..4], [None, Some(13)]);
}

#[test]
fn a_breakpoint_stops_whichever_warp_comes_to_it() {
    let body = "setp.lt.u32 %p1, %t, 32; @%p1 bra END; mov.u32 %r1, 0;
        AGAIN: add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 2; @%p1 bra AGAIN;";
    let kernel = kernel(64, body).blocks(2);
    let document = kernel.document();
    let first = document.instructions().next().unwrap().node().id();
    let add = document.instructions().find(|it| it.opcode() == "add").unwrap().node().id();
    let stops = |instructions: &[_], budget| {
        let (mut machine, mut since, mut stops) = (kernel.start(), 0, Vec::new());
        loop {
            match machine.run(Until::AnyBreakpoint { instructions, since }, budget) {
                Status::Running => {}
                Status::Reached => {
                    let warp = machine.next_warp().unwrap();
                    stops.push((warp.block, warp.warp, machine.warp(warp).next.unwrap()));
                    since = machine.steps() + 1;
                }
                _ => return machine.next_warp().is_none().then_some(stops).unwrap(),
            }
        }
    };
    let each_block = |stops: &[(u32, _)]| -> Vec<_> {
        (0..2).flat_map(|block| stops.iter().map(move |&(warp, at)| (block, warp, at))).collect()
    };
    for budget in [1, u64::MAX] {
        assert_eq!(stops(&[add], budget), each_block(&[(1, add), (1, add)]));
        assert_eq!(stops(&[add, first], budget), each_block(&[(0, first), (1, first), (1, add), (1, add)]));
    }
}
