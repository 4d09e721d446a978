//! What the report of a hung kernel says.

use ptxplore_core::sim::{Fault, FaultKind};

use super::kernel;

fn notes(fault: &Fault) -> Vec<&str> {
    assert_eq!(fault.kind, FaultKind::Deadlock, "{}", fault.message);
    fault.notes.iter().map(|note| note.text.as_str()).collect()
}

#[test]
fn an_mbarrier_tells_what_came_and_who_came_before() {
    let body = ".shared .align 8 .b64 gate; setp.eq.u32 %p1, %t, 0; @%p1 mbarrier.init.shared.b64 [gate], 96; bar.sync 0;
        AGAIN: mbarrier.arrive.shared.b64 %rd1, [gate];
        WAIT: mbarrier.try_wait.shared.b64 %p2, [gate], %rd1; @!%p2 bra WAIT;
        setp.lt.u32 %p1, %t, 64; @%p1 bra AGAIN;";
    assert_eq!(
        notes(&kernel(96, body).fault()),
        [
            "In this phase, warps 0–1 made 64 arrivals on line 3.",
            "Warps 0–1 wait on line 4 on `gate`, whose phase 1 waits for 32 of 96 arrivals.",
            "Warp 2 has ended. Line 3 supplied phase 0 from there, but not this one."
        ]
    );
}

#[test]
fn a_cycle_names_the_arrival_that_is_held_up() {
    let body = ".shared .align 8 .b64 gates[2]; setp.eq.u32 %p1, %t, 0; @%p1 mbarrier.init.shared.b64 [gates], 32;
        @%p1 mbarrier.init.shared.b64 [gates+8], 32; bar.sync 0; setp.ge.u32 %p1, %t, 32; @%p1 bra B;
        A: mbarrier.try_wait.parity.shared.b64 %p2, [gates], 0; @!%p2 bra A; mbarrier.arrive.shared.b64 _, [gates+8]; ret;
        B: mbarrier.try_wait.parity.shared.b64 %p2, [gates+8], 0; @!%p2 bra B;
        mbarrier.arrive.shared.b64 _, [gates];";
    let fault = kernel(64, body).fault();
    assert_eq!(notes(&fault)[0], "Nothing has arrived in this phase.");
    assert!(
        notes(&fault)[2].ends_with("32 of 32 arrivals. That keeps the arrival on line 6 from being reached.")
    );
}

#[test]
fn a_spin_that_nobody_can_end_is_a_deadlock() {
    let body = "setp.ne.u32 %p1, %t, 0; @%p1 bra WAIT; red.global.add.u32 [arrived], 1;
        SPIN: atom.global.cas.b32 %r1, [arrived], 4, 0; setp.ne.u32 %p2, %r1, 4; @%p2 bra SPIN;
        WAIT: bar.sync 0;";
    let fault = kernel(64, body).blocks(3).after(".global .u32 arrived;").fault();
    assert!(
        fault.message.ends_with(
            "of `arrived`, which has 4 bytes), which holds 3 and which no thread is left to change."
        )
    );
    assert_eq!(fault.site.line, 3);
    assert!(
        notes(&fault).contains(
            &"Warp 1 of block 0 waits on line 4 at barrier 0, which has 1 of the 2 warps that it needs."
        ),
        "{:?}",
        notes(&fault)
    );
}

#[test]
fn a_loop_is_endless_only_if_it_repeats_itself() {
    let counting =
        |step| format!("L: bar.sync 0; add.u32 %r0, %r0, {step}; setp.lt.u32 %p1, %r0, 30000; @%p1 bra L;");
    assert!(kernel(64, &counting(0)).fault().message.ends_with("goes round a loop for ever."));
    assert_eq!(kernel(64, &counting(1)).results(), [30000; 64]);
}

#[test]
fn a_loop_that_waits_for_the_clock_is_no_deadlock() {
    let body = "L: mov.u64 %rd1, %clock64; shr.u64 %rd1, %rd1, 17; setp.eq.u64 %p1, %rd1, 0; @%p1 bra L;";
    assert!(kernel(32, body).finish().steps() > 1 << 17);
}
