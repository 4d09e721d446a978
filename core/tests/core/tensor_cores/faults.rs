//! What stops a run of `wgmma` or `tcgen05`, and what it warns of.

use ptxplore_core::sim::FaultKind::{self, *};

use super::*;

/// M128 N8 K16, f16 × f16 → f32.
const HALVES: u32 = 8 << 24 | 1 << 17 | 1 << 4;
/// No swizzle, with 128 bytes between pieces and 256 between groups of rows.
const MATRIX: u64 = 1 << 46 | 16 << 32 | 8 << 16;

/// Checks the fault, or else the only warning.
fn expect(target: &str, body: &str, kind: FaultKind, words: &str) {
    let mut machine = start(target, 1, body, &[], &[]);
    machine.run(Until::End, u64::MAX);
    let found: Vec<_> = machine.fault().into_iter().chain(machine.warnings()).collect();
    assert!(matches!(found[..], [it] if it.kind == kind && it.message.contains(words)), "{words}: {found:?}");
}

fn product(modifiers: &str, d: u32, matrix: u64, descriptor: u32, accumulates: u8) -> String {
    format!(
        "add.u64 %da, %tile, {matrix}; add.u32 %r4, %base, {d}; mov.b32 %r5, {descriptor};
        tcgen05.mma.cta_group::1.kind::f16{modifiers} [%r4], %da, %da, %r5, {accumulates};"
    )
}

#[test]
fn a_product_is_checked_when_it_is_issued() {
    let cases = [
        (0, MATRIX, HALVES ^ 1 << 24, Undefined, "invalid M (9)"),
        (0, MATRIX, HALVES | 4, Undefined, "sparsity bit"),
        (0, MATRIX, HALVES ^ (1 << 4 | 1 << 7 | 1 << 10), Undefined, "needs an `f32` accumulator"),
        (0, MATRIX ^ 1 << 46, HALVES, Undefined, "for A: reserved bits 46–48 are not 1"),
        (0, MATRIX | 3 << 61, HALVES, Undefined, "invalid swizzle (3)"),
        (0, MATRIX | 1 << 61, HALVES, Unsupported, "not transposed"),
        (0, MATRIX | 0x3f00 << 32, HALVES, OutOfBounds, "reads A at shared address"),
        (252, MATRIX, HALVES, OutOfBounds, "column 256 is not allocated: its block has 0 to 255"),
        (16 << 16, MATRIX, HALVES, Undefined, "lane 16, column 0 of tensor memory for D"),
    ];
    for (d, matrix, descriptor, kind, words) in cases {
        expect("sm_100a", &with_tensor_memory(1, "", &product("", d, matrix, descriptor, 1)), kind, words);
    }
    let reuse = product(".collector::a::use", 0, MATRIX, HALVES, 1);
    expect("sm_100a", &with_tensor_memory(1, "", &reuse), Undefined, "collector buffer that holds nothing");
    let fill = product(".collector::a::fill", 0, MATRIX, HALVES, 1);
    finish(&mut start("sm_100a", 1, &with_tensor_memory(1, "", &(fill + &reuse)), &[], &[]), "reuse");
}

#[test]
fn a_warp_reaches_only_its_own_lanes_of_an_allocation() {
    let load = |address| {
        with_tensor_memory(1, &format!("{address} tcgen05.ld.sync.aligned.32x32b.x1.b32 {{%r0}}, [%r4];"), "")
    };
    expect("sm_100a", &load("add.u32 %r4, %own, 0x100000;"), OutOfBounds, "but its warp reaches only lanes");
    expect("sm_100a", &load("mov.u32 %r4, %base;"), Undefined, "which it uses instead");
    expect("sm_100a", &load("add.u32 %r4, %own, 65535;"), OutOfBounds, "column 65535 is not allocated");
    expect("sm_100a", &load("add.u32 %r4, %own, %t;"), Undefined, "the same address as lane 0");
}

#[test]
fn allocations_follow_the_rules() {
    let allocate = |columns| {
        format!(
            "mov.u32 %r1, {columns}; tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], %r1;"
        )
    };
    let free = "ld.shared.u32 %base, [slot]; tcgen05.dealloc.cta_group::1.sync.aligned.b32 %base, 32;";
    let cases = [
        (allocate(48), Undefined, "names 48 columns"),
        (allocate(512) + &allocate(32), Deadlock, "for free columns"),
        (allocate(64) + free, Undefined, "not one allocation"),
        (allocate(32) + free + free, Undefined, "not one allocation"),
        (allocate(32), Lifetime, "never freed"),
        (
            format!("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned; {}", allocate(32)),
            Undefined,
            "given up the permit",
        ),
        (allocate(32).replace("::1", "::2"), Undefined, "has no peer"),
    ];
    for (body, kind, words) in cases {
        expect("sm_100a", &format!("setp.ge.u32 %p, %t, 32; @%p exit; {body}"), kind, words);
    }
}

#[test]
fn unwritten_tensor_memory_is_reported_only_if_it_leaves_the_block() {
    let kernel = |accumulates, waits: bool, stored| {
        format!(
            "setp.ge.u32 %p, %t, 32; @%p exit; setp.eq.u32 %p, %t, 0; @%p mbarrier.init.shared.b64 [done], 1;
            tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32; ld.shared.u32 %base, [slot]; @!%p bra ISSUED; {}
            tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [done]; ISSUED: {}
            tcgen05.ld.sync.aligned.32x32b.x16.b32 {}, [%base]; tcgen05.wait::ld.sync.aligned; st.global.u32 [%words], {stored};
            LAST: mbarrier.try_wait.parity.shared.b64 %p, [done], 0; @!%p bra LAST; tcgen05.dealloc.cta_group::1.sync.aligned.b32 %base, 32;",
            product("", 0, MATRIX, HALVES, accumulates),
            if waits { "mbarrier.try_wait.parity.shared.b64 %p, [done], 0; @!%p bra ISSUED;" } else { "" },
            registers(8, 16)
        )
    };
    finish(&mut start("sm_100a", 1, &kernel(0, true, "%r15"), &[], &[]), "the last column of D");
    expect("sm_100a", &kernel(0, true, "%r16"), UnwrittenTensor, "lane 0, column 8");
    expect("sm_100a", &kernel(1, true, "%r15"), UnwrittenTensor, "lane 0, column 0");
    expect("sm_100a", &kernel(0, false, "%r15"), UnwrittenTensor, "lane 0, column 7");
}

#[test]
fn unwritten_columns_of_b_taint_only_their_own_results() {
    let kernel = |stored| {
        format!(
            ".shared .align 128 .b8 half[512]; mov.u32 %to, half; bfe.u32 %r0, %to, 4, 14; cvt.u64.u32 %db, %r0;
            mad.lo.u32 %to, %t, 2, %to; st.shared.u16 [%to], 0; fence.proxy.async; bar.sync 0;
            add.u64 %da, %tile, 0x1000080000; add.u64 %db, %db, 0x1000080000; wgmma.fence.sync.aligned;
            wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {}, %da, %db, 0, 1, 1, 0, 0;
            wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; st.global.u32 [%words], {stored};",
            registers(8, 8)
        )
    };
    finish(&mut start("sm_90a", 1, &kernel("%r11"), &[], &[]), "the first eight columns");
    expect("sm_90a", &kernel("%r12"), UnwrittenShared, "at byte 256 of `half`");
    expect(
        "sm_90a",
        &kernel("%r11").replace("n16", "n24").replace("%r15", "%r15, %r16, %r17, %r18, %r19"),
        OutOfBounds,
        "reads B",
    );
}

#[test]
fn registers_come_from_the_block_and_go_back_to_it() {
    let set = |action: &str, count: u32| format!("setmaxnreg.{action}.sync.aligned.u32 {count};");
    finish(&mut start("sm_90a", 1, &(set("dec", 40) + &set("inc", 168)), &[], &[]), "down and up");
    expect("sm_90a", &set("inc", 160), Undefined, "raises its registers to 160, when it has 168");
    expect(
        "sm_90a",
        &(set("dec", 40) + &set("dec", 48)),
        Undefined,
        "lowers its registers to 48, when it has 40",
    );
    expect("sm_90a", &set("inc", 176), Deadlock, "for more registers");
}
