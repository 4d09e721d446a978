//! Launches guessed from a kernel alone.

use std::path::PathBuf;

use ptxplore_core::{
    Document,
    sim::{Argument, FaultKind, Guess, Launch, Machine, Options, Until},
    syntax::ast::Function,
};

use crate::{
    known_misses::{assert_known_misses, sample_name},
    support::{files_in, fixture, fixtures, in_slices, parse_valid, read, roots, table},
};

fn argument(argument: &Argument) -> String {
    match argument {
        Argument::Scalar { element_type, bits } => format!("{}{element_type}", element_type.show(*bits)),
        Argument::Buffer(it) => format!("{}: {}[{}] {:?}", it.name, it.element_type, it.len, it.fill),
        Argument::Struct(members) => {
            let members: Vec<_> =
                members.iter().map(|it| format!("@{} {}", it.offset, self::argument(&it.value))).collect();
            format!("{{{}}}", members.join(", "))
        }
        other => format!("{other:?}"),
    }
}

fn described(launch: &Launch) -> String {
    let args: Vec<_> = launch.args.iter().map(argument).collect();
    format!("{:?} {:?} {} ({})", launch.grid, launch.block, launch.shared_bytes, args.join(", "))
}

fn guess(text: &str) -> String {
    described(&Launch::guess(kernel_of(&parse_valid(text))))
}

fn kernel_of(document: &Document) -> Function<'_> {
    document.modules().next().unwrap().functions().find(|it| it.is_entry()).unwrap()
}

fn finished(document: &Document, launch: &Launch) -> Machine {
    let mut machine = Machine::new(document.module(0).unwrap(), launch, Options::default()).unwrap();
    machine.run(Until::End, u64::MAX);
    machine
}

fn has_race(machine: &Machine) -> bool {
    machine.warnings().iter().any(|warning| warning.kind == FaultKind::Race)
}

/// The guess for a kernel with these parameters, and its run. The body starts on line 2, with `%t` as the
/// thread's index, `%own` as the address of its word of `out`, and `%s` as that of `tile`.
fn tried(parameters: &str, tile_words: u32, body: &str) -> (Guess, Machine) {
    let document = parse_valid(&format!(
        ".version 8.0 .target sm_80 .address_size 64 .entry k(.param .u64 out{parameters}) {{ \
         .shared .u32 tile[{tile_words}]; mov.u32 %s, tile; mov.u32 %t, %tid.x; \
         ld.param.u64 %own, [out]; cvta.to.global.u64 %own, %own; mad.wide.u32 %own, %t, 4, %own;\n{body} }}"
    ));
    let guess = Launch::guessing(kernel_of(&document)).finish();
    let machine = finished(&document, &guess.launch);
    (guess, machine)
}

fn teaching_kernels() -> Vec<PathBuf> {
    let folders = ["../../public/examples", "execution/kernels"];
    let mut paths = folders.map(|folder| files_in(&fixtures().join(folder))).concat();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ptx"));
    paths
}

/// Each kernel's guess, with the machine after its run.
fn runs(document: &Document) -> Vec<(Launch, Option<Machine>)> {
    let mut runs = Vec::new();
    for module in document.modules() {
        for kernel in module.functions().filter(|function| function.is_entry() && function.body().is_some()) {
            let launch = Launch::guess(kernel);
            let mut options = Options::default();
            options.most_steps = 1_000_000;
            let mut machine = Machine::new(module, &launch, options).ok();
            assert!(machine.is_none() || launch.fits(kernel), "{}", described(&launch));
            machine.iter_mut().for_each(|machine| _ = machine.run(Until::End, u64::MAX));
            runs.push((launch, machine));
        }
    }
    runs
}

#[test]
fn sizes_types_and_fills_follow_from_the_code() {
    let example = |id: &str| guess(&fixture(&format!("../../public/examples/{id}.ptx")));
    assert_eq!(
        example("saxpy"),
        "[2, 1, 1] [64, 1, 1] 0 (128s32, 2f32, in: f32[128] Ramp, data: f32[128] Random { seed: 1 })"
    );
    assert_eq!(
        example("block_sum"),
        "[2, 1, 1] [256, 1, 1] 0 (512u32, in: f32[512] Ramp, out: f32[2] Zeros)"
    );
    assert_eq!(
        example("transpose"),
        "[2, 2, 1] [32, 32, 1] 0 (64u32, 64u32, in: f32[4096] Ramp, out: f32[4096] Zeros)"
    );
    assert_eq!(
        example("tensor_cores"),
        "[1, 1, 1] [32, 1, 1] 0 (32s32, in: f16[512] Random { seed: 0 }, in2: f16[256] Random { seed: 1 }, out: f32[128] Zeros)"
    );
}

#[test]
fn a_struct_gets_its_pointers_and_dynamic_shared_memory_its_size() {
    let kernel = ".extern .shared .align 4 .b8 tile[];
        .entry k(.param .align 8 .b8 view[32]) .reqntid 8 {
            ld.param.v2.b32 {%r1, %r2}, [view]; ld.param.b64 %rd1, [view+16];
            mov.u32 %r3, %tid.x; setp.ge.s32 %p1, %r3, %r1; @%p1 ret;
            mov.u32 %r4, tile; mad.lo.u32 %r4, %r3, 4, %r4; st.shared.b32 [%r4], %r2;
            add.f32 %r5, %r2, %r2; mad.wide.u32 %rd1, %r3, 4, %rd1; st.b32 [%rd1], %r5;
        }";
    assert_eq!(guess(kernel), "[1, 1, 1] [8, 1, 1] 32 ({@0 8s32, @4 2f32, @16 out: f32[8] Zeros})");
}

#[test]
fn every_teaching_kernel_runs_cleanly() {
    for path in teaching_kernels() {
        for (launch, machine) in runs(&Document::parse(read(&path))) {
            let machine = machine.unwrap();
            assert_eq!(
                (machine.fault(), machine.warnings()),
                (None, &[][..]),
                "{}: {}",
                path.display(),
                described(&launch)
            );
        }
    }
}

#[test]
fn a_missing_barrier_shows_wherever_the_real_launch_shows_it() {
    let (mut mutants, mut unseen) = (0, Vec::new());
    for path in teaching_kernels() {
        let (text, launch) = (read(&path), read(&path.with_extension("launch.json")));
        let real: Launch = serde_json::from_str(&launch).unwrap();
        let whole = Document::parse(text.clone());
        for barrier in whole.instructions().filter(|it| it.node().text().starts_with("bar.sync")) {
            let mut text = text.clone();
            text.replace_range(barrier.node().span().range(), "");
            let mutant = parse_valid(&text);
            let guessed = Launch::guess(kernel_of(&mutant));
            let (expected, found) = (finished(&mutant, &real), finished(&mutant, &guessed));
            let place = format!("{}:{}", sample_name(&path), barrier.node().position().line);
            assert!(has_race(&found) || !has_race(&expected), "{place}: {}", described(&guessed));
            assert_eq!(found.fault(), None, "{place}");
            mutants += 1;
            unseen.extend((!has_race(&found)).then_some(place));
        }
    }
    println!("{} of {mutants} kernels with a barrier removed show a race", mutants - unseen.len());
    assert_known_misses("removed-barriers", unseen);
}

#[test]
fn a_race_between_warps_is_not_left_for_a_block_of_one_warp() {
    let body = "mad.lo.u32 %r1, %t, 4, %s; st.shared.u32 [%r1], %t; bar.warp.sync -1;
        mov.u32 %r2, %ntid.x; sub.u32 %r2, %r2, %t; mad.lo.u32 %r2, %r2, 4, %s;
        ld.shared.u32 %r3, [%r2+-4]; st.global.u32 [%own], %r3;";
    let (guess, machine) = tried("", 256, body);
    assert!(has_race(&machine) && guess.launch.block == [64, 1, 1]);
}

#[test]
fn a_kernel_for_one_warp_gets_one_and_the_guess_says_why() {
    let body = "and.b32 %r1, %t, 31; mad.lo.u32 %r1, %r1, 4, %s; st.shared.u32 [%r1], %t; bar.warp.sync -1;
        ld.shared.u32 %r3, [%s+4]; st.global.u32 [%own], %r3;";
    let (guess, machine) = tried("", 32, body);
    assert_eq!((machine.warnings(), guess.launch.block), (&[][..], [32, 1, 1]));
    let caveat =
        "With a block of 64 threads, a trial found a race on line 2, so the guess has a block of 32 threads.";
    assert_eq!(guess.caveats, [caveat]);

    // With a barrier for the block, it was written for more.
    assert!(has_race(&tried("", 32, &body.replace("bar.warp.sync -1", "bar.sync 0")).1));
}

#[test]
fn a_loop_is_sent_round_twice() {
    let body = "ld.param.u32 %n, [n]; mov.u32 %i, %t; mad.lo.u32 %r1, %t, 4, %s; xor.b32 %r2, %r1, 128;
        mov.u32 %r4, %ntid.x;
        L: st.shared.u32 [%r1], %i; bar.sync 0; ld.shared.u32 %r3, [%r2]; st.global.u32 [%own], %r3;
        add.u32 %i, %i, %r4; setp.lt.u32 %p, %i, %n; @%p bra L;";
    assert!(has_race(&tried(", .param .u32 n", 64, body).1));
    let (guess, machine) = tried(", .param .u32 n", 64, &body.replace("add.u32", "bar.sync 0; add.u32"));
    assert_eq!((machine.warnings(), machine.unreached(), guess.caveats), (&[][..], vec![], vec![]));
}

#[test]
fn a_size_that_was_cut_down_is_told_with_the_code_that_it_leaves_out() {
    let body = "ld.param.u32 %n, [n]; setp.ge.u32 %p, %t, %n; @%p ret; mad.lo.u32 %r1, %n, 4, %s;
        st.shared.u32 [%r1], 1; st.global.u32 [%own], 1; setp.le.u32 %p, %n, 32; @%p ret;
        st.global.u32 [%own], 2;
        ret;";
    let (guess, machine) = tried(", .param .u32 n", 16, body);
    assert_eq!(
        guess.caveats,
        ["With a size of 64, a trial went out of bounds on line 3, so the guess has a size of 8."]
    );
    let unreached: Vec<_> =
        machine.unreached().iter().map(|it| (it.first_line, it.last_line, it.count)).collect();
    assert_eq!(unreached, [(4, 5, 2)]);
}

#[test]
fn a_trial_counts_costly_steps_for_more() {
    let slices = |instruction: &str| {
        let document = parse_valid(&format!(
            ".version 8.0 .target sm_80 .entry k() {{ mov.u32 %i, 0; mov.b32 %a, 0; mov.f32 %c, 0.0;
             L: {instruction} add.u32 %i, %i, 1; setp.lt.u32 %p, %i, 1000; @%p bra L; }}"
        ));
        let (guess, slices) = in_slices(Launch::guessing(kernel_of(&document)));
        assert_eq!(guess.launch, Launch::guess(kernel_of(&document)));
        slices
    };
    let product = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%d0, %d1, %d2, %d3}, {%a, %a, %a, %a}, {%a, %a}, \
                   {%c, %c, %c, %c};";
    assert!(slices("add.f32 %c, %c, %c;") < 10 && slices(product) > 50);
}

#[test]
fn an_endless_kernel_is_given_up_with_a_caveat() {
    let document = parse_valid(".entry k() { L: bra L; }");
    let (guess, slices) = in_slices(Launch::guessing(kernel_of(&document)));
    assert_eq!(guess.caveats, ["No trial was short enough to end, so the buffers may be too small."]);
    assert!((100..1000).contains(&slices), "{slices}");
}

#[test]
fn the_parameters_in_an_old_kernels_body_are_a_caveat_and_no_warning() {
    let document = parse_valid(
        ".version 1.3 .target sm_10 .entry k { .reg .u32 %r; .reg .pred %p; .param .u32 n;
         ld.param.u32 %r, [n]; setp.eq.u32 %p, %r, 0; @%p exit; }",
    );
    let guess = Launch::guessing(kernel_of(&document)).finish();
    assert!(guess.caveats[0].contains("declares in its body"), "{:?}", guess.caveats);
    assert_eq!(finished(&document, &guess.launch).warnings(), []);
}

#[test]
fn a_long_kernel_is_read_and_lowered_in_slices() {
    let document =
        parse_valid(&format!(".entry k() {{ mov.u32 %r, 0; {} }}", "add.u32 %r, %r, 1;".repeat(10_000)));
    let (guess, slices) = in_slices(Launch::guessing(kernel_of(&document)));
    assert!(slices > 50 && guess.caveats.is_empty(), "{slices} {:?}", guess.caveats);
    let (machine, slices) =
        in_slices(Machine::preparing(document.module(0).unwrap(), guess.launch, Options::default()));
    let mut machine = machine.unwrap();
    machine.run(Until::End, u64::MAX);
    assert!(slices > 15 && machine.registers(Default::default())[0].values[0] == Some(10_000));
}

#[test]
fn most_of_the_corpus_runs_to_the_end() {
    let mut stopped = Vec::new();
    for root in roots() {
        let (mut finished, mut unsupported, mut failed) = (0, 0, 0);
        for (path, []) in table(&root.join("corpus/MANIFEST.tsv"), []) {
            for (number, (launch, machine)) in (1..).zip(runs(&Document::parse(read(&path)))) {
                let kernel = format!("{}, kernel {number}", sample_name(&path));
                let mut warnings = machine.iter().flat_map(Machine::warnings);
                assert_eq!(warnings.find(|it| it.kind == FaultKind::UnwrittenLocal), None, "{kernel}");
                let Some(fault) = machine.as_ref().expect(&kernel).fault() else {
                    finished += 1;
                    continue;
                };
                stopped.push(format!("{kernel}: {:?}", fault.kind));
                if fault.kind == FaultKind::Unsupported {
                    unsupported += 1;
                } else {
                    failed += 1;
                    println!("{kernel}: {}: {}\n  {}", launch.kernel, fault.message, described(&launch));
                }
            }
        }
        let root = root.display();
        println!("{root}: {finished} finish, {unsupported} meet something unsupported, and {failed} fail");
    }
    assert_known_misses("guessed-runs", stopped);
}
