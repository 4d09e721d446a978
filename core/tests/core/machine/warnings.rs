//! Unwritten values and races.

use super::kernel;

/// `%r8` is the address of the thread's own word of `tile`, and `%r9` that of the word `distance` threads away.
fn warnings(distance: u32, body: &str) -> Vec<String> {
    let body = format!(
        ".shared .u32 tile[64]; mov.u32 %r7, tile; mad.lo.u32 %r8, %t, 4, %r7; \
         xor.b32 %r9, %t, {distance}; mad.lo.u32 %r9, %r9, 4, %r7; {body}"
    );
    let machine = kernel(64, &body).finish();
    machine.warnings().iter().map(|warning| format!("{}: {}", warning.kind, warning.message)).collect()
}

fn races(distance: u32, body: &str) -> usize {
    warnings(distance, body).iter().filter(|warning| warning.starts_with("race")).count()
}

#[test]
fn an_unwritten_register_is_blamed_where_it_was_first_read() {
    let message = "unwritten-register: On line 2, thread 0 of block 0 reads `%r1` before writing it. \
                   On line 4 the value is stored in global memory.";
    assert_eq!(warnings(0, "add.u32 %r2, %r1, 1;\nmul.lo.u32 %r0, %r2, 2;"), [message]);
    assert!(
        warnings(0, "setp.lt.u32 %p1, %t, 40; @%p1 mov.u32 %r1, 1; mov.u32 %r0, %r1;")[0]
            .contains("thread 40")
    );
    assert!(warnings(0, "@%p1 bra END;")[0].contains("`%p1`"));
    assert!(warnings(0, "st.shared.u32 [%r8], %r1; ld.shared.u32 %r0, [%r8];")[0].contains("`%r1`"));
}

#[test]
fn an_unwritten_value_is_followed_through_local_memory() {
    let through = |body: &str| warnings(0, &format!(".local .align 8 .u32 slot[2]; {body}"));
    let direct = warnings(0, "mov.u32 %r0, %r1;");
    assert_eq!(direct.len(), 1);
    for body in [
        "st.local.u32 [slot], %r1; ld.local.u32 %r0, [slot];",
        "st.local.u32 [slot], %r1; st.local.u32 [slot+4], %r2; ld.local.u32 %r0, [slot];",
        "cvta.local.u64 %rd1, slot; st.u32 [%rd1], %r1; ld.u32 %r0, [%rd1];",
        "st.local.v2.u32 [slot], {%t, %r1}; ld.local.v2.u32 {%r2, %r0}, [slot];",
    ] {
        assert_eq!(through(body), direct, "{body}");
    }
    for body in [
        "st.local.u32 [slot], %r1; st.local.u32 [slot], %t; ld.local.u32 %r0, [slot];",
        "st.local.v2.u32 [slot], {%t, %r1}; ld.local.v2.u32 {%r0, %r2}, [slot];",
        "st.local.u8 [slot], %t; ld.local.u32 %r0, [slot]; ld.local.u32 %r2, [slot+4];",
    ] {
        assert_eq!(through(body), [""; 0], "{body}");
    }
    let [warning] =
        &through("setp.lt.u32 %p1, %t, 40; @%p1 st.local.u32 [slot], 1; ld.local.u32 %r0, [slot];")[..]
    else {
        panic!()
    };
    assert!(
        warning.starts_with("unwritten-local: On line 2, thread 40 of block 0 reads local address"),
        "{warning}"
    );
}

#[test]
fn an_unwritten_value_is_followed_through_calls() {
    let functions = ".func (.param .b32 y) copy(.param .b32 x) { .reg .b32 %v; ld.param.b32 %v, [x]; st.param.b32 [y], %v; }
        .func (.reg .b32 %y) same(.reg .b32 %x) { mov.b32 %y, %x; }
        .func (.param .b32 y) forgets(.param .b32 x) { ret; }
        .func (.reg .b32 %y) ignores(.reg .b32 %x) { mov.b32 %y, 1; }
        .func (.reg .b32 %y) keeps(.reg .b32 %x) { .local .b32 slot; .reg .pred %p;
            setp.eq.u32 %p, %x, 1; @%p st.local.b32 [slot], 1; ld.local.b32 %y, [slot]; }";
    let first = |body: &str| {
        let machine = kernel(32, body).after(functions).finish();
        machine
            .warnings()
            .first()
            .map_or(String::new(), |warning| format!("{}: {}", warning.kind, warning.message))
    };
    let by_param = |store: &str, callee: &str| {
        first(&format!("{{ .param .b32 a, b; {store} call (b), {callee}, (a); ld.param.b32 %r0, [b]; }}"))
    };
    let direct = first("mov.u32 %r0, %r1;");
    assert!(direct.contains("`%r1`"));
    assert_eq!(by_param("st.param.b32 [a], %r1;", "copy"), direct);
    assert_eq!(first("call (%r0), same, (%r1);"), direct);
    assert!(by_param("", "copy").starts_with("unwritten-local: On line 2"));
    assert!(by_param("st.param.b32 [a], %t;", "forgets").starts_with("unwritten-local: On line 1"));
    assert!(first("call (%r0), keeps, (1); call (%r0), keeps, (0);").starts_with("unwritten-local"));
    assert_eq!([by_param("st.param.b32 [a], %t;", "copy"), first("call (%r0), ignores, (%r1);")], ["", ""]);
}

#[test]
fn an_unwritten_value_that_is_printed_is_a_warning() {
    let before = ".extern .func (.param .b32 status) vprintf(.param .b64 format, .param .b64 values);
        .global .u8 text[] = {37, 100, 0};";
    let body = ".local .u32 slot; st.local.u32 [slot], %r1; cvta.global.u64 %rd1, text; cvta.local.u64 %rd2, slot;
        { .param .b64 format, values; .param .b32 status; st.param.b64 [format], %rd1; st.param.b64 [values], %rd2;
        call (status), vprintf, (format, values); }";
    let machine = kernel(1, body).after(before).finish();
    assert!(
        machine.warnings()[0].message.ends_with("`%r1` before writing it. On line 4 the value is printed.")
    );
}

#[test]
fn an_unwritten_value_that_is_thrown_away_is_no_warning() {
    let body =
        "add.u32 %r2, %r1, 1; ld.shared.u32 %r3, [%r8]; setp.lt.u32 %p1, %t, 64; selp.u32 %r0, %t, %r2, %p1;
        mov.b64 %rd1, {%r0, %r3}; cvt.u32.u64 %r0, %rd1;";
    assert_eq!(warnings(0, body), [""; 0]);
}

#[test]
fn unwritten_and_awaited_shared_memory_and_absent_lanes_are_told_apart() {
    assert!(
        warnings(0, "ld.shared.u32 %r0, [%r8];")[0]
            .contains("`tile`, which has 256 bytes), which nothing has written")
    );
    assert!(
        warnings(0, "cp.async.ca.shared.global [%r8], [%out], 4; ld.shared.u32 %r0, [%r8];")[1]
            .contains("before the `cp.async`")
    );
    let shuffle = "setp.eq.u32 %p1, %t, 3; @%p1 exit; shfl.sync.idx.b32 %r0, %t, 3, 31, -1;";
    assert!(warnings(0, shuffle)[0].contains("shuffles from lane 3"));
}

#[test]
fn a_race_names_both_accesses() {
    let message = "race: On line 3, thread 0 of block 0 reads shared address 0x404 (at byte 4 of `tile`, which has 256 \
                   bytes), which thread 1 wrote on line 2, with no barrier in between.";
    assert_eq!(warnings(1, "st.shared.u32 [%r8], %t;\nld.shared.u32 %r0, [%r9];"), [message]);
}

#[test]
fn a_warp_barrier_orders_only_its_own_lanes() {
    let exchange = |between| format!("st.shared.u32 [%r8], %t; {between} ld.shared.u32 %r0, [%r9];");
    assert_eq!(races(1, &exchange("bar.warp.sync -1;")), 0);
    assert_eq!(races(32, &exchange("bar.warp.sync -1;")), 1);
    assert_eq!(races(32, &exchange("bar.sync 0;")), 0);
    assert_eq!(races(32, &format!("{} st.shared.u32 [%r8], 99;", exchange("bar.sync 0;"))), 1);
}

#[test]
fn neighbouring_bytes_equal_values_and_atomics_do_not_race() {
    assert_eq!(races(0, "add.u32 %r1, %r7, %t; st.shared.u8 [%r1], %t; ld.shared.u8 %r0, [%r1];"), 0);
    assert_eq!(races(0, "st.shared.u32 [tile], 1; ld.shared.u32 %r0, [tile];"), 0);
    assert_eq!(races(0, "st.shared.u32 [tile], %t;"), 1);
    assert_eq!(races(32, "st.shared.u32 [%r8], 0; bar.sync 0; red.shared.add.u32 [tile], 1;"), 0);
    assert_eq!(races(32, "st.shared.u32 [%r8], 0; red.shared.add.u32 [%r9], 1;"), 1);
}

#[test]
fn a_lock_with_fences_orders_what_it_guards() {
    let body = "st.shared.u32 [%r8], 0; bar.sync 0;
        SPIN: atom.shared.cas.b32 %r1, [tile], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra SPIN; membar.cta;
        ld.shared.u32 %r0, [tile + 4]; add.u32 %r0, %r0, 1; st.shared.u32 [tile + 4], %r0;
        membar.cta; atom.shared.exch.b32 %r1, [tile], 0;";
    assert_eq!(warnings(0, body), [""; 0]);
    assert_eq!(races(0, &body.replacen("membar.cta;", "", 1)), 2);
}

#[test]
fn copies_of_the_same_bytes_to_one_place_do_not_race() {
    let copy = "cp.async.ca.shared.global [tile], [%out], 4; cp.async.wait_all;";
    assert_eq!(warnings(0, copy), [""; 0]);
    assert!(warnings(0, &format!("st.global.u32 [%out], %t; {copy}"))[0].starts_with("async-race"));
}

#[test]
fn lanes_at_different_aligned_barriers_are_warned_of_once() {
    let apart = |first: &str, second: &str| {
        warnings(
            0,
            &format!("and.b32 %r1, %t, 1; setp.eq.u32 %p1, %r1, 0; @%p1 {first} 0;\n@!%p1 {second} 0;"),
        )
    };
    let message = "divergent-barrier: On line 3, thread 1 of block 0 reaches a barrier while thread 0 of its warp \
        waits at another, on line 2.";
    assert_eq!(apart("bar.sync", "bar.sync"), [message]);
    assert_eq!(apart("barrier.sync.aligned", "barrier.sync"), [message]);
    assert_eq!(apart("barrier.sync", "barrier.sync"), [""; 0]);
    assert_eq!(warnings(0, "setp.lt.u32 %p1, %t, 32; @%p1 bar.sync 0; @!%p1 bar.sync 0;"), [""; 0]);
}
