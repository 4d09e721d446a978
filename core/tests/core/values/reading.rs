//! What compilers emit reads as a person would write it.

use super::{about_last, assert_hints, kernel};

#[test]
#[rustfmt::skip]
fn shifts_and_masks_are_factors_quotients_and_remainders() {
    assert_hints(".reqntid 128", &[
        ("shr.u32 %r1, %t, 5;", "tid.x / 32"),
        ("and.b32 %r1, %t, 31;", "lane"),
        ("bfe.u32 %r1, %t, 3, 2;", "tid.x / 8 % 4"),
        ("shl.b32 %r1, %t, 4; and.b32 %r2, %r1, 112;", "16·(tid.x % 8)"),
        ("and.b32 %r1, %t, 96; shr.u32 %r2, %r1, 3;", "4·(tid.x / 32)"),
        ("and.b32 %r1, %t, 7; and.b32 %r2, %t, 56; or.b32 %r3, %r1, %r2;", "tid.x % 64"),
        ("mov.u32 %r1, %ctaid.x; shl.b32 %r2, %r1, 7; or.b32 %r3, %r2, %t;", "128·ctaid.x + tid.x"),
        ("prmt.b32 %r1, %n, 0, 0x4441;", "n / 256 % 256"),
        ("lop3.b32 %r1, %t, 7, %n, 0x6a;", "n ^ (tid.x % 8)"),
        ("shl.b32 %r1, %t, 4; shl.b32 %r2, %t, 1; and.b32 %r3, %r2, 112; xor.b32 %r4, %r1, %r3;", "16·(tid.x ^ (tid.x / 8 % 8))"),
        ("shr.u32 %r1, %t, 5; shfl.sync.idx.b32 %r2, %r1, 0, 31, -1;", "tid.x / 32"),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_the_block_decides_is_not_taken_for_granted() {
    assert_hints("", &[
        ("and.b32 %r1, %t, 31;", "tid.x % 32"),
        ("shr.u32 %r1, %t, 5; shfl.sync.idx.b32 %r2, %r1, 0, 31, -1;", "shfl(tid.x / 32, 0)"),
        ("shfl.sync.bfly.b32 %r2, %n, 1, 31, -1; add.s32 %r3, %r2, 1;", "n + 1"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_product_with_a_reciprocal_is_a_division() {
    assert_hints("", &[
        ("mul.wide.u32 %rd1, %n, -1431655765; shr.u64 %rd2, %rd1, 33; cvt.u32.u64 %r1, %rd2;", "n / 3"),
        ("mul.hi.u32 %r1, %n, -858993459; shr.u32 %r2, %r1, 3; mad.lo.s32 %r3, %r2, -10, %n;", "n % 10"),
        ("mul.hi.u32 %r1, %n, 613566757; sub.s32 %r2, %n, %r1; shr.u32 %r3, %r2, 1; add.s32 %r4, %r3, %r1; shr.u32 %r5, %r4, 2;", "n / 7"),
        ("mul.hi.s32 %r1, %n, 1717986919; shr.u32 %r2, %r1, 31; shr.s32 %r3, %r1, 1; add.s32 %r4, %r3, %r2;", "n / 5"),
        ("mul.hi.s32 %r1, %n, -1840700269; add.s32 %r1, %r1, %n; shr.u32 %r2, %r1, 31; shr.s32 %r3, %r1, 2; add.s32 %r4, %r3, %r2;", "n / 7"),
        ("mul.wide.s32 %rd1, %n, 715827883; shr.u64 %rd2, %rd1, 63; cvt.u32.u64 %r1, %rd2; shr.s64 %rd3, %rd1, 33; cvt.u32.u64 %r2, %rd3; add.s32 %r3, %r2, %r1;", "n / 12"),
        ("shr.s32 %r1, %n, 31; shr.u32 %r2, %r1, 27; add.s32 %r3, %n, %r2; and.b32 %r4, %r3, -32; sub.s32 %r5, %n, %r4;", "n % 32"),
        ("cvt.u16.u32 %h1, %t; mul.wide.u16 %r1, %h1, -21845; shr.u32 %r2, %r1, 17;", "tid.x / 3"),
        ("div.s32 %r1, %t, %n; mul.lo.s32 %r2, %r1, %n; sub.s32 %r3, %t, %r2;", "tid.x % n"),
        // It is a division only for small numbers.
        ("mul.hi.u32 %r1, %n, 613566757;", "mulhi(n, 0x24924925)"),
        ("mul.hi.u32 %r1, %t, 613566757;", "tid.x / 7"),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_address_is_a_base_and_an_index() {
    assert_hints("", &[
        ("mov.u32 %r1, %ctaid.x; mov.u32 %r2, %ntid.x; mad.lo.s32 %r3, %r1, %r2, %t; cvta.to.global.u64 %rd1, %x; \
          mad.wide.s32 %rd2, %r3, 4, %rd1; ld.global.f32 %f1, [%rd2];", "x[ctaid.x·ntid.x + tid.x]"),
        ("mov.u32 %r1, _ZZ1kE4tile; mad.lo.s32 %r2, %t, 132, %r1; st.shared.u32 [%r2+8], %n;", "tile[33·tid.x + 2]"),
        ("mov.u64 %rd1, _ZZ1kE4tile; cvta.shared.u64 %rd2, %rd1; mad.wide.u32 %rd3, %t, 4, %rd2; ld.u32 %r1, [%rd3];", "tile[tid.x]"),
        (".shared .b32 _ZZ1gE4tile[4]; ld.shared.u32 %r1, [_ZZ1kE4tile]; st.shared.u32 [_ZZ1gE4tile], %r1;", "_ZZ1gE4tile[0]"),
        ("st.shared.u16 [smem], %h1; ld.shared.u32 %r1, [smem+64];", "[smem + 64]"),
        ("ld.param.v2.u32 {%r1, %r2}, [k_param_2+8];", "param2.at8, param2.at12"),
        ("mov.b64 %rd1, k_param_2; ld.param.u64 %rd2, [%rd1+16]; ld.global.u8 %h1, [%rd2+-1];", "param2.at16[-1]"),
        ("ld.global.u32 %r1, [%x]; mad.wide.s32 %rd1, %r1, 8, %x; ld.global.u64 %rd2, [%rd1];", "x[%r1]"),
        ("mov.u32 %r1, smem; cp.async.ca.shared.global [%r1], [%x+4], 4;", "[smem] ← [x + 4]"),
        ("shl.b32 %r1, %t, 3; mad.wide.u32 %rd1, %r1, 2, %x;", "x + 16·tid.x"),
        ("mov.u32 %r1, smem; shl.b32 %r2, %n, 6; \
          cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%r1+128], [%x, {%r2, %t}], [%r1+8];",
         "[smem + 128] ← tile at (64·n, tid.x), signals [smem + 8]"),
        ("and.b32 %r1, %n, 1; mbarrier.try_wait.parity.shared.b64 %p1, [smem+8], %r1;", "smem[1], parity n % 2"),
    ]);
}

#[test]
#[rustfmt::skip]
fn conditions_and_choices() {
    assert_hints("", &[
        ("setp.ge.s32 %p1, %t, %n; A: @!%p1 bra A;", "if tid.x < n"),
        ("setp.lt.s32 %p1, %t, %n; setp.ne.and.s32 %p2, %n, 4, %p1;", "tid.x < n && n != 4"),
        ("setp.lt.s32 %p1, %t, %n; selp.b32 %r1, 1, 0, %p1; setp.eq.s32 %p2, %r1, 0;", "tid.x >= n"),
        ("setp.eq.s32 %p1, %t, 0; selp.f32 %f1, 0f3F800000, 0f00000000, %p1;", "tid.x == 0 ? 1.0 : 0.0"),
        ("setp.eq.s32 %p1, %t, 0; mov.u32 %r1, 7; @%p1 bra A; mov.u32 %r1, %n; A: shl.b32 %r2, %r1, 1;", "2·(tid.x == 0 ? 7 : n)"),
        ("setp.eq.s32 %p1, %t, 0; @%p1 st.global.u32 [%x], %n;", "x[0]  if tid.x == 0"),
        ("ld.global.f32 %f1, [%x]; mov.f32 %f2, 0f40000000; fma.rn.f32 %f3, %f2, %f1, %f1;", "2.0·%f1 + %f1"),
        ("ld.global.u32 %r1, [%x]; mov.u32 %r2, %r1; ld.global.u32 %r1, [%x+4]; sub.s32 %r3, %r2, %r1;", "%r1 - %r1′"),
        ("elect.sync _|%p1, -1; A: @!%p1 bra A;", "if !elected"),
        ("and.b32 %r1, %t, 1; neg.s32 %r2, %r1;", "-(tid.x % 2)"),
        ("add.s32 %r1, %t, -1; setp.lt.u32 %p1, %r1, 30;", "1 <= tid.x < 31"),
        ("add.s32 %r1, %t, -1; setp.gt.u32 %p1, %r1, 29;", "!(1 <= tid.x < 31)"),
        ("ld.global.u16 %h1, [%x]; setp.lt.s16 %p1, %h1, -1;", "%h1 < -1"),
        ("cvt.u16.u32 %h1, %t; mul.lo.u16 %h2, %h1, 1000; cvt.u32.u16 %r1, %h2;", "u16(1000·tid.x)"),
        ("mul.lo.s32 %r1, %t, 50331648; shr.s32 %r2, %r1, 24;", "s8(3·low8(tid.x))"),
        ("and.b32 %r1, %n, 3; sub.s32 %r2, %n, %r1; shr.u32 %r3, %r2, 2;", "n / 4"),
        ("mov.u32 %r1, 4;", ""),
    ]);
}

#[test]
fn a_descriptor_is_no_address() {
    let text = "tcgen05.mma.cta_group::1.kind::f16 [%r1], %rd1, %rd2, %r2, %p1;";
    let analysis = ptxplore_core::Analysis::new(ptxplore_core::Document::parse(text));
    let facts = about_last(&analysis, |printer, last| printer.describe(last).facts);
    assert_eq!(facts.iter().map(|fact| &fact.text).collect::<Vec<_>>(), ["[%r1]"]);
}

#[test]
fn a_description_says_what_each_name_stands_for() {
    let analysis = kernel(
        "",
        "mad.wide.u32 %rd1, %t, 4, %x; ld.global.u32 %r1, [%rd1];
         bfe.u32 %r2, %t, 2, 3; and.b32 %r3, %t, 3; mul.lo.s32 %r3, %r3, 3; xor.b32 %r4, %r2, %r3; shr.u32 %r5, %t, 5; \
         mad.lo.s32 %r5, %r5, 7, 5; xor.b32 %r4, %r4, %r5;
         add.s32 %r6, %r4, %n; add.s32 %r7, %r4, %r1;",
    );
    let description = about_last(&analysis, |printer, last| printer.describe(last));
    let lines = description
        .facts
        .iter()
        .chain(&description.definitions)
        .map(|it| format!("{} = {}", it.name, it.text));
    assert_eq!(
        lines.collect::<Vec<_>>(),
        [
            "%r7 = %r1 + t1",
            "%r1 = loaded from x[tid.x]",
            "t1 = (tid.x / 4 % 8) ^ 3·(tid.x % 4) ^ (7·(tid.x / 32) + 5)"
        ]
    );
}
