//! The types as which registers are shown.

use ptxplore_core::sim::{ElementType, WarpId};

use super::kernel;

/// The types of `%r1` and the registers after it, with `-` for none.
fn shown(body: &str) -> String {
    let mut registers = kernel(32, body).start().registers(WarpId::default());
    registers.retain(|it| ("%r1"..="%r9").contains(&it.name.as_str()));
    registers.sort_by_key(|it| it.name.clone());
    registers.iter().map(|it| it.shown_as.map_or("-", ElementType::name)).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_type_follows_moves_selects_and_shuffles_both_ways() {
    let forwards = "cvt.rn.f32.u32 %r1, %t; mov.b32 %r2, %r1; mov.b32 %r3, 1;
        shfl.sync.bfly.b32 %r4, %r2, %r3, 31, -1; selp.b32 %r5, 0, %r4, %p1; st.global.b32 [%out], %r5;";
    assert_eq!(shown(forwards), "f32 f32 u32 f32 f32");
    let backwards =
        "ld.global.b32 %r1, [%out]; selp.b32 %r2, %r1, 0, %p1; mov.b32 %r3, %r2; neg.s32 %r4, %r3;";
    assert_eq!(shown(backwards), "s32 s32 s32 s32");
}

#[test]
fn an_unsigned_copy_does_not_hide_a_float() {
    assert_eq!(shown("mov.u32 %r1, 0; @%p1 ld.global.u32 %r1, [%out]; add.f32 %r2, %r1, %r1;"), "f32 f32");
}

#[test]
fn a_registers_own_use_comes_before_that_of_a_copy() {
    assert_eq!(shown("cvt.rn.f32.u32 %r1, %t; mov.b32 %r2, %r1; shr.s32 %r3, %r2, 23;"), "f32 s32 s32");
}

#[test]
fn plain_bits_are_unsigned_and_packed_values_have_no_type() {
    let body = "activemask.b32 %r1; ld.global.b32 %r2, [%out]; mov.b32 %r3, %r2; add.f16x2 %r4, %r3, %r3;";
    assert_eq!(shown(body), "u32 - - -");
}
