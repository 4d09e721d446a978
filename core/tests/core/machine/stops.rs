//! Stopping at a NaN, a write or a condition, and finding the last write.

use std::ops::ControlFlow;

use ptxplore_core::sim::{Hit, Machine, Status, Until, WriteSearch};

use super::{Kernel, kernel, words};

/// The message of each time that the stop is met.
fn hits(kernel: Kernel<'_>, stop: &str) -> Vec<String> {
    let (mut machine, mut all) = (kernel.start(), Vec::new());
    machine.set_stop(Some(machine.parse_stop(stop).unwrap()));
    while machine.run(Until::End, u64::MAX) == Status::Stopped {
        assert_eq!(machine.hit().unwrap().step + 1, machine.steps());
        all.push(machine.hit().unwrap().message.clone());
    }
    assert!(machine.is_finished() && machine.hit().is_none());
    all
}

#[test]
fn an_infinity_counts_where_it_is_made_and_a_nan_anywhere() {
    let first = |body| hits(kernel(32, body), "NaN").into_iter().next();
    let masked = "mov.b32 %r1, 0fFF800000; max.f32 %r2, %r1, %r1; add.f32 %r2, %r2, 1.0; cvt.rn.f16x2.f32 %r3, %r2, %r2;";
    assert_eq!(first(masked), None);
    for (body, message) in [
        (
            "sub.s32 %r1, %t, 5; cvt.rn.f32.s32 %r1, %r1;\nrcp.rn.f32 %r1, %r1;",
            "On line 3, thread 5 of block 0 computes infinity in `%r1`.",
        ),
        (
            "mov.b32 %r1, 0fFF800000; sub.f32 %r2, %r1, %r1;",
            "On line 2, thread 0 of block 0 computes a NaN in `%r2`.",
        ),
        (
            "cvt.rn.f16x2.f32 %r2, -1e9, 1.0;",
            "On line 2, thread 0 of block 0 computes minus infinity in `%r2`.",
        ),
    ] {
        assert_eq!(first(body).as_deref(), Some(message));
    }
}

#[test]
fn a_nan_is_found_in_a_buffer_of_floats_whatever_moves_it() {
    let moving = kernel(1, "ld.global.b32 %r1, [x+4]; st.global.b32 [x+8], %r1;")
        .after(".global .f32 x[3] = {1.0, 0f7FC00000};");
    let all = hits(moving, "nan");
    assert!(
        all[0].ends_with("reads a NaN from `x[1]`.") && all[1].ends_with("writes a NaN to `x[2]`."),
        "{all:?}"
    );
}

#[test]
fn a_write_is_named_by_element_buffer_or_address() {
    let plain = kernel(64, "").blocks(2);
    assert_eq!(hits(plain, "out[70]"), ["On line 3, thread 6 of block 1 writes `out[70]`."]);
    assert_eq!(hits(plain, " out ").len(), 4);
    assert_eq!(
        hits(plain, &format!("{:#x}", plain.start().regions(0)[0].address + 281)),
        hits(plain, "out[70]")
    );
    let shared =
        kernel(1, ".shared .u32 tile[4]; st.shared.u32 [tile], 1; st.shared.v2.u32 [tile+8], {2, 3};")
            .blocks(2);
    assert_eq!(hits(shared, "tile[3]").len(), 2);
}

#[test]
fn a_condition_is_tested_where_its_registers_are_written_or_on_its_line() {
    let counting = kernel(64, "L: sub.u32 %r0, %r0, %t; mov.f32 %r2, 0.1;\nadd.u32 %r0, %r0, 0;");
    assert_eq!(
        hits(counting, "%r0 < -40 && %laneid == 9"),
        [2, 3].map(|line| format!(
            "On line {line}, thread 41 of block 0 meets `%r0 < -40 && %laneid == 9`, with the value -41."
        ))
    );
    assert_eq!(hits(counting, "line == 3 && %tid.x >= 60").len(), 1);
    assert_eq!(hits(counting, "%r2 == 0.1").len(), 2);
    for (wrong, words) in [
        ("%r77 > 1", "not a register"),
        ("out[64]", "no element"),
        ("%r0 = 1", "needs one of"),
        ("", "not `nan`"),
        ("0x10", "no buffer"),
    ] {
        let message = counting.start().parse_stop(wrong).unwrap_err().message;
        assert!(message.contains(words), "{message}");
    }
}

fn last_write(machine: &mut Machine, name: &str, block: u32, word: u64) -> Option<Hit> {
    let region = machine.regions(block).into_iter().find(|region| region.name == name).unwrap();
    let mut search = WriteSearch::new(&region, 4 * word..4 * word + 4, machine.steps());
    loop {
        if let ControlFlow::Break(found) = search.advance(machine, 100) {
            return found;
        }
    }
}

#[test]
fn the_last_write_is_found_from_any_moment() {
    let body = ".shared .u32 slot; setp.eq.u32 %p2, %t, 3; @%p2 st.shared.u32 [slot], 1;
        L: add.u32 %r0, %r0, 1; st.global.u32 [%out], %r0; setp.lt.u32 %p1, %r0, 2000; @%p1 bra L; ret;";
    let counting = kernel(32, body).blocks(2);
    for mut machine in [counting.finish(), counting.with_history().finish()] {
        let mut end = machine.steps();
        for value in [2000, 1999] {
            machine.rewind(end);
            machine.run(Until::Step(end), u64::MAX);
            let hit = last_write(&mut machine, "out", 0, 7).unwrap();
            assert_eq!(hit.message, "On line 3, thread 7 of block 0 writes `out[7]`.");
            machine.rewind(hit.step + 1);
            machine.run(Until::Step(hit.step + 1), u64::MAX);
            assert_eq!(words(&machine)[7], value);
            end = hit.step;
        }
        assert_eq!(last_write(&mut machine, "out", 0, 40), None);
        machine.run(Until::End, u64::MAX);
        assert_eq!(last_write(&mut machine, "slot", 0, 0).unwrap().site.block, [0; 3]);
    }
}
