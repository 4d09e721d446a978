//! Registers, variables, addresses and atomics.

use ptxplore_core::{
    Document,
    sim::{Argument, Buffer, ElementType, FaultKind, Fill, Launch, Machine, Member, Options, Status, Until},
};

use super::{Kernel, each, kernel, words};

fn one(before: &str, body: &str) -> u32 {
    kernel(1, body).after(before).results()[0]
}

#[test]
fn an_inner_block_hides_a_register_and_a_huge_range_costs_nothing() {
    let body = "mov.u32 %r1, 1; { .reg .b32 %r<2000000000>; mov.u32 %r1, 2; mov.u32 %r1999999999, %r1; } mov.u32 %r0, %r1;";
    assert_eq!(one("", body), 1);
}

#[test]
fn values_are_packed_and_unpacked() {
    let wide =
        ".reg .b128 q; .reg .v2 .b32 v; mov.b64 %rd1, {1, 2}; mov.b64 %rd2, {3, 4}; mov.b128 q, {%rd1, %rd2};
        st.global.b128 [cell], q;
        ld.global.b128 q, [cell]; mov.b128 {_, %rd1}, q; mov.b64 v, %rd1; mad.lo.u32 %r0, v.x, 10, v.y;";
    assert_eq!(one(".global .b128 cell;", wide), 34);
    assert_eq!(one("", ".reg .b16 h<2>; mov.u16 h0, -1; mov.u16 h1, 2; mov.b32 %r0, {h0, h1};"), 0x2_ffff);
}

#[test]
fn narrow_loads_extend_by_their_type() {
    let bytes = ".const .b8 bytes[] = {0x80, 0xff};";
    assert_eq!(one(bytes, "ld.const.s8 %r0, [bytes];"), 0xffff_ff80);
    assert_eq!(one(bytes, "ld.const.u16 %r0, [bytes];"), 0xff80);
}

#[test]
fn initialisers_nest_and_hold_addresses() {
    let table = ".const .u32 grid[][3] = {{1, 2}, {4, 5, 6}}; .global .f32 half = 0.5;
        .global .u64 pointer = generic(grid) + 16;
        .global .u8 parts[] = {0xFF(half), 0xFF00(half), 0xFF0000(half), 0xFF000000(half), 0xFF00000000(half), 0xFF0000000000(half), 0, 0};";
    assert_eq!(one(table, "ld.const.u32 %r0, [grid + 8];"), 0);
    assert_eq!(one(table, "ld.global.u64 %rd1, [pointer]; ld.u32 %r0, [%rd1];"), 5);
    assert_eq!(one(table, "ld.global.u64 %rd1, [parts]; ld.u32 %r0, [%rd1];"), 0.5f32.to_bits());
}

#[test]
fn one_generic_access_reaches_several_spaces() {
    let body = ".shared .u32 near; .local .u32 own; cvta.shared.u64 %rd1, near; cvta.local.u64 %rd2, own;
        setp.eq.u32 %p1, %t, 0; selp.b64 %rd1, %rd1, %rd2, %p1; setp.eq.u32 %p1, %t, 3; selp.b64 %rd1, %out, %rd1, %p1;
        add.u32 %r1, %t, 1; st.u32 [%rd1], %r1; ld.u32 %r0, [%rd1];
        isspacep.shared %p2, %rd1; @%p2 add.u32 %r0, %r0, 10; isspacep.global %p2, %rd1; @%p2 add.u32 %r0, %r0, 20;";
    assert_eq!(kernel(4, body).results(), [11, 2, 3, 24]);
}

#[test]
fn atomics_serve_lanes_in_order() {
    let cell = ".global .align 16 .b32 cell[4];";
    assert_eq!(kernel(40, "atom.inc.u32 %r0, [cell], 6;").after(cell).results(), each(40, |t| t % 7));
    let vector = "atom.global.add.v2.f32 {%r1, %r2}, [cell], {1.0, 2.0}; cvt.rzi.u32.f32 %r0, %r2;";
    assert_eq!(kernel(3, vector).after(cell).results(), [0, 2, 4]);
    assert_eq!(
        kernel(3, "add.u32 %r1, %t, 5; atom.exch.b32 %r0, [cell], %r1;").after(cell).results(),
        [0, 5, 6]
    );
    assert_eq!(kernel(4, "atom.cas.b32 %r0, [cell], %t, 2;").after(cell).results(), [0, 2, 2, 2]);
    let wide = ".reg .b128 old, zero, new; mov.u64 %rd1, 0; mov.u64 %rd2, 7; mov.b128 zero, {%rd1, %rd1}; mov.b128 new, {%rd1, %rd2};
        atom.global.cas.b128 old, [cell], zero, new; mov.b128 {_, %rd3}, old; cvt.u32.u64 %r0, %rd3;";
    assert_eq!(kernel(2, wide).after(cell).results(), [0, 7]);
}

#[test]
fn asynchronous_copies_arrive_by_group_and_fill_with_zeros() {
    let body = ".shared .align 16 .u32 tile[8]; setp.eq.u32 %p1, %t, 0;
        cp.async.ca.shared.global [tile], [source], 16, 6; cp.async.commit_group;
        cp.async.ca.shared.global [tile + 16], [source], 4, %p1; cp.async.commit_group;
        cp.async.wait_group 1; ld.shared.v2.u32 {%r1, %r2}, [tile + 0]; cp.async.wait_all; ld.shared.u32 %r3, [tile + 16];
        add.u32 %r0, %r1, %r2; add.u32 %r0, %r0, %r3;";
    assert_eq!(one(".global .align 16 .u32 source[2] = {1, 0x70020};", body), 0x21);
}

#[test]
fn the_stack_grows_and_shrinks() {
    let body =
        "stacksave.u64 %rd1; cvt.u64.u32 %rd2, %t; mad.lo.u64 %rd2, %rd2, 16, 4; alloca.u64 %rd3, %rd2;
        st.local.u32 [%rd3], %t; ld.local.u32 %r0, [%rd3]; stackrestore.u64 %rd1;";
    assert_eq!(kernel(3, body).results(), [0, 1, 2]);
}

#[test]
fn narrow_addresses_reach_a_buffer_inside_a_struct() {
    let document = Document::parse(
        ".version 6.0 .target sm_50 .address_size 32 .global .u32 given;
         .entry k(.param .align 4 .b8 pair[8]) { .reg .b32 %r<4>;
           mov.u32 %r0, pair; ld.param.u32 %r1, [%r0 + 4]; ld.global.u32 %r2, [given]; st.u32 [%r1], %r2; }",
    );
    let mut launch = Launch::new("k");
    let buffer = Argument::Buffer(Buffer::new("out", ElementType::U32, 1, Fill::Zeros));
    launch.args.push(Argument::Struct(vec![Member::new(4, buffer)]));
    launch.variables.push(Buffer::new("given", ElementType::U32, 1, Fill::Values(vec![12])));
    let mut machine = Machine::new(document.module(0).unwrap(), &launch, Options::default()).unwrap();
    assert_eq!(machine.run(Until::End, u64::MAX), Status::Finished);
    assert_eq!(words(&machine), [12]);
    assert!(machine.regions(0).iter().all(|region| region.is_reported));
}

#[test]
fn shared_memory_starts_at_address_zero_if_no_variable_is_named() {
    let body =
        "shl.b32 %r1, %t, 2; st.shared.u32 [%r1], %t; bar.sync 0; mov.u32 %r2, 4; ld.shared.u32 %r0, [%r2];";
    assert_eq!(kernel(2, body).with_shared_bytes(8).results(), [1, 1]);
    let named = format!(".shared .u32 own; st.shared.u32 [own], 0; {body}");
    assert_eq!(kernel(2, &named).with_shared_bytes(8).fault().kind, FaultKind::OutOfBounds);
}

#[test]
fn a_local_variable_of_the_module_is_each_threads_own() {
    let body = "st.local.u32 [own], %t; bar.sync 0; ld.local.u32 %r0, [own];";
    let old = Kernel { header: ".version 2.3 .target sm_20", ..kernel(3, body) };
    assert_eq!(old.after(".local .u32 own;").results(), [0, 1, 2]);
}

#[test]
fn untyped_shared_memory_is_shown_as_what_is_stored_in_it() {
    let body = ".shared .align 4 .b8 tile[8]; cvt.rn.f32.u32 %r1, 3; st.shared.b32 [tile + 4], %r1;";
    let machine = kernel(1, body).with_history().finish();
    let tile = &machine.regions(0)[1];
    assert_eq!((tile.name.as_str(), tile.element_type), ("tile", ElementType::F32));
    assert_eq!(machine.bytes(tile)[4..], 3f32.to_le_bytes());
    assert_eq!(machine.last_write(tile).unwrap().addresses[0], Some(tile.address + 4));
}
