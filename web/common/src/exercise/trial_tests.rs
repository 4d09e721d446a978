use super::*;

/// `out[t] = in[t] * a`, by way of shared memory.
const KERNEL: &str = ".version 8.0
.target sm_80
.address_size 64
.entry k(.param .u64 in, .param .u64 out, .param .f32 a) {
.reg .pred %p; .reg .b32 %r<4>; .reg .f32 %f<3>; .reg .b64 %rd<4>; .shared .align 4 .b8 s[512];
ld.param.u64 %rd0, [in]; ld.param.u64 %rd1, [out]; ld.param.f32 %f0, [a];
mov.u32 %r0, %tid.x; mov.u32 %r1, s;
mad.wide.u32 %rd2, %r0, 4, %rd0; mad.wide.u32 %rd3, %r0, 4, %rd1; mad.lo.u32 %r2, %r0, 4, %r1;
ld.f32 %f1, [%rd2];
st.shared.f32 [%r2], %f1;
ld.shared.f32 %f2, [%r2];
mul.f32 %f2, %f2, %f0;
st.f32 [%rd3], %f2;
ret;
}";

const LAUNCH: &str = r#"{ "block": 64, "args": [
    { "buffer": "in", "type": "f32", "len": 64, "fill": "ramp" },
    { "buffer": "out", "type": "f32", "len": 64 },
    { "type": "f32", "value": -3 } ] }"#;

fn trial() -> Trial {
    let launch = |json: &str| serde_json::from_str(json).unwrap();
    Trial {
        answer: KERNEL.into(),
        launch: launch(LAUNCH),
        variants: vec![Variant { launch: launch(&LAUNCH.replace("-3", "5")), label: "With `a` = 5".into() }],
        bounds: ["ways <= 1", "sectors <= 4", "lanes >= 32", "runs <= 2", "shared <= 512"]
            .map(|bound| bound.parse().unwrap())
            .into(),
    }
}

fn judged(trial: Trial, old: &str, new: &str) -> String {
    assert!(KERNEL.contains(old), "{old}");
    let exercise = Exercise::Edit { trial: Some(Box::new(trial)), conditions: Vec::new() };
    let sent: Exercise = serde_json::from_str(&serde_json::to_string(&exercise).unwrap()).unwrap();
    sent.judge(&Document::parse(KERNEL.replace(old, new)), None).message
}

#[test]
fn any_route_to_the_values_passes() {
    // Adding zero turns the -0 of `out[0]` into 0.
    assert_eq!(judged(trial(), "mul.f32 %f2, %f2, %f0", "fma.rn.f32 %f2, %f0, %f1, 0.0"), "Correct.");
}

#[test]
fn a_failure_says_what_happened() {
    for (old, new, message) in [
        ("mul.f32", "add.f32", "`out[0]` is -3, but should be -0. 63 more elements are wrong."),
        ("ret;", "bar.sync 0; st.f32 [%rd0+12], 7.0;", "`in[3]` is 7, but should be 3."),
        ("%f2, %f0;", "%f2, -3.0;", "With `a` = 5, it goes wrong. `out[1]` is -3, but should be 5."),
        ("ld.f32 %f1, [%rd2]", "cvt.rn.f32.u32 %f1, %r0", "With other values in the buffers, it goes wrong."),
        ("ret;", "L: bra L;", "The kernel has not ended after 20000 steps."),
        (".f32 a)", ".f32 a, .param .u32 n)", "The kernel cannot be launched: "),
        ("%r2, %r0, 4", "%r2, %r0, 8", "The values are right, but line 10 has a 2-way bank conflict."),
        ("s[512]", "s[516]", "but a block has 516 bytes of shared memory, and may have 512."),
        (
            "ret;",
            "and.b32 %r3, %r0, 15; mad.wide.u32 %rd2, %r3, 16, %rd0; ld.f32 %f1, [%rd2];",
            "line 14 touches 8 sectors",
        ),
        (
            "ret;",
            "setp.eq.u32 %p, %r0, 0; @%p bra E;\nneg.f32 %f1, %f1; E: ret;",
            "line 15 runs with 31.5 lanes",
        ),
        ("ret;", "L: add.u32 %r0, %r0, 64; setp.lt.u32 %p, %r0, 128; @%p bra L;", "line 14 runs 4 times"),
    ] {
        let said = judged(trial(), old, new);
        assert!(said.contains(message), "{new}: {said}");
    }
}

#[test]
fn right_values_do_not_excuse_a_fault() {
    let (stray, racing) = ("ld.f32 %f1, [%rd2+4];", "ld.shared.f32 %f1, [s];");
    for ending in [stray, racing] {
        let machine =
            run_briefly(Document::parse(KERNEL.replace("ret;", ending)).module(0).unwrap(), &trial().launch);
        assert_eq!(judged(trial(), "ret;", ending), faults(&machine.unwrap()).next().unwrap().message);
    }
}

#[test]
fn every_thread_must_come_to_a_barrier() {
    let unbounded = || Trial { bounds: Vec::new(), ..trial() };
    let split = |ending: &str| format!("setp.lt.u32 %p, %r0, 32;\n{ending} ret;");
    for ending in [
        "@%p bar.sync 0;",
        "@%p bra L; bar.sync 0; L: bar.sync 0;",
        "@%p bra L; barrier.sync 0; L: bar.sync 0;",
        "@%p bar.sync 0; @!%p bar.sync 0;",
        "@%p barrier.sync.aligned 0; @!%p barrier.sync.aligned 0;",
    ] {
        let said = judged(unbounded(), "ret;", &split(ending));
        assert!(said.contains("only some threads of the block come to the barrier on line 15"), "{said}");
    }
    for ending in ["bar.sync 0;", "@%p bar.sync 1, 32;", "@%p barrier.sync 0; @!%p barrier.sync 0;"] {
        assert_eq!(judged(unbounded(), "ret;", &split(ending)), "Correct.");
    }
    let early_end = split("@%p ret; bar.sync 0;");
    let trial = Trial { answer: KERNEL.replace("ret;", &early_end), ..unbounded() };
    assert_eq!(judged(trial, "ret;", &early_end), "Correct.");
}

#[test]
fn a_variable_of_the_students_own_is_not_taken_for_a_buffer() {
    let spare = KERNEL.replace(".entry", ".global .f32 extra[64];\n.entry");
    let spare = spare.replace("ret;", "ld.global.f32 %f1, [extra]; ret;");
    assert_eq!(judged(trial(), KERNEL, &spare), "Correct.");
    assert!(judged(trial(), KERNEL, &spare.replace("mul.f32", "add.f32")).starts_with("`out[0]` is -3"));
}
