//! What stops a run, or keeps it from starting.

use ptxplore_core::{
    Document,
    sim::{FaultKind, Launch, Machine, Options},
};

use super::kernel;

#[test]
fn an_overrun_names_the_thread_the_line_and_the_buffer() {
    let fault = kernel(8, "st.global.u32 [%out + 8], 1;").blocks(2).fault();
    let message = "On line 2, thread 6 of block 1 writes 4 bytes at global address 0x7f0010000040 \
                   (just past the end of `out`, which has 64 bytes), which is out of bounds.";
    assert_eq!((fault.kind, fault.message.as_str()), (FaultKind::OutOfBounds, message));
    assert_eq!((fault.site.thread, fault.site.address), ([6, 0, 0], Some(0x7f00_1000_0040)));
}

#[test]
fn each_fault_has_its_kind_and_says_why() {
    use FaultKind::*;
    let before = ".const .u32 fixed; .shared .u32 a[4], b[4]; .extern .func elsewhere(); .func again() { call again; }";
    for (body, kind, words) in [
        ("ld.shared.u32 %r0, [b]; ld.shared.u32 %r0, [a + 20];", OutOfBounds, "4 bytes past the end of `a`"),
        (".local .u32 own[2]; ld.local.u32 %r0, [own + 8];", OutOfBounds, "just past the end of `own`"),
        ("ld.global.u32 %r0, [%out + -4];", OutOfBounds, "4 bytes before the start of `out`"),
        ("mov.u64 %rd1, 0; ld.u32 %r0, [%rd1];", OutOfBounds, "global address 0x0,"),
        ("cvta.const.u64 %rd1, fixed; st.u32 [%rd1], 1;", OutOfBounds, "read-only"),
        ("ways: .branchtargets END; brx.idx %t, ways;", OutOfBounds, "target 1 of a list of 1"),
        ("ld.shared.v2.u32 {%r0, %r1}, [a + 4];", Misaligned, "not a multiple of 8"),
        ("bar.sync 0, 96;", Deadlock, "2 of the 3 warps"),
        ("shr.u32 %r1, %t, 5; bar.sync %r1;", Deadlock, "while thread 32 waits on line 2"),
        ("setp.eq.u32 %p1, %t, 0; @%p1 bar.warp.sync 3; bar.sync 0;", Deadlock, "lanes 0x00000002"),
        ("trap;", Trap, "`trap`"),
        ("bar.warp.sync 1;", Undefined, "thread 1 of block 0 is lane 1"),
        ("shape: .callprototype _ (); call %out, shape;", Undefined, "where no function is"),
        ("txq.width.b32 %r0, [%out];", Unsupported, "`txq.width.b32`, which cannot be run"),
        ("mov.u32 %r0, %envreg3;", Unsupported, "`%envreg3`"),
        ("call elsewhere;", Unsupported, "`elsewhere`"),
        ("call again;", Limit, "1024 calls deep"),
        ("alloca.u64 %rd1, -1;", Limit, "overflows its stack"),
    ] {
        let fault = kernel(64, body).after(before).fault();
        assert!(fault.kind == kind && fault.message.contains(words), "{body}: {}", fault.message);
    }
}

#[test]
fn what_cannot_be_run_matters_only_when_reached() {
    assert_eq!(
        kernel(1, "setp.ne.u32 %p1, %t, 0; @%p1 txq.width.b32 %r0, [%out]; mov.u32 %r0, 4;").results(),
        [4]
    );
}

#[test]
fn an_endless_loop_stops_at_the_limit() {
    let mut endless = kernel(64, "LOOP: bra LOOP;");
    endless.options.most_steps = 5000;
    assert!(endless.fault().message.contains("still running after 5000 steps"));
}

#[test]
fn only_a_mistake_that_the_kernel_can_reach_is_refused() {
    let wrong = ".func wrong() { .reg .f32 f; add.u32 f, f, 1; }";
    assert_eq!(kernel(1, "").after(wrong).results(), [0]);
    for body in ["call wrong;", "mov.u32 %r0, %r99;", "add.u32 %r0, 1;", "bra NOWHERE;"] {
        let error = kernel(1, body).after(wrong).try_start().unwrap_err();
        assert!(
            error.message.starts_with("the code has an error on line") && error.span.is_some(),
            "{error}"
        );
    }
}

#[test]
fn a_launch_past_a_limit_is_refused_before_allocating() {
    let long = format!(".entry k(.param .u32 n) {{ {} }}", "ret;".repeat(1_000_001));
    for (kernel, block, grid, words) in [
        (long.as_str(), 1, 1, "more than 1000000 instructions"),
        (".entry k() {}", 1025, 1, "over the limit of 1024"),
        (".entry k() {}", 1024, u32::MAX, "threads, the limit"),
        (".entry k() {}", 0, 1, "at least 1"),
        (".entry k(.param .u32 n) {}", 1, 1, "takes 1 argument"),
        (".entry k() .maxntid 8, 4 {}", 33, 1, "allows 32 threads"),
        (".entry k() .reqntid 64 {}", 32, 1, "64 × 1 × 1"),
        (".global .b8 g[99999999999]; .entry k() { st.u8 [g], 1; }", 1, 1, "global memory is limited"),
        (".entry k() { .shared .b8 s[999999]; st.u8 [s], 1; }", 1, 1, "shared memory is limited"),
        (".entry k() { .local .b8 l[999999]; st.u8 [l], 1; }", 1, 1, "stack is limited"),
        (".entry k() { .local .b8 l[500000]; st.u8 [l], 1; }", 1024, 1, "registers and stacks"),
    ] {
        let mut launch = Launch::new("k");
        (launch.block[0], launch.grid[0]) = (block, grid);
        let error = Machine::new(Document::parse(kernel).module(0).unwrap(), &launch, Options::default())
            .unwrap_err();
        assert!(error.message.contains(words), "{kernel}: {error}");
    }
}
