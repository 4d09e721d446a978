//! Launches guessed from a kernel alone.

use std::path::PathBuf;

use ptxplore_core::{
    Document,
    sim::{Argument, FaultKind, Guess, Launch, Machine, Options, TensorMap, Until},
    syntax::ast::Function,
};

use crate::{
    known_misses::{assert_known_misses, sample_name},
    support::{files_in, fixture, fixtures, guessed_launch, in_slices, parse_valid, read, roots, table},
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

fn words(machine: &Machine, buffer: &str) -> Vec<u32> {
    let regions = machine.regions(0);
    let bytes = machine.bytes(regions.iter().find(|region| &*region.name == buffer).unwrap());
    bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}

fn has_race(machine: &Machine) -> bool {
    machine.warnings().iter().any(|warning| matches!(warning.kind, FaultKind::Race | FaultKind::AsyncRace))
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
            let launch = guessed_launch(kernel);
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
            // A warp that gets ahead of `mbarrier.init` or `tcgen05.dealloc` may fault.
            let fault = |machine: &Machine| machine.fault().map(|it| it.kind);
            let shows =
                |it: &Machine| it.fault().is_some() || it.warnings().iter().any(|it| it.kind.is_hazard());
            assert!(shows(&found) || !shows(&expected), "{place}: {}", described(&guessed));
            assert_eq!(fault(&found), fault(&expected), "{place}");
            mutants += 1;
            unseen.extend((!shows(&found)).then_some(place));
        }
    }
    println!("{} of {mutants} kernels with a barrier removed show a hazard", mutants - unseen.len());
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
    let document = parse_valid(".entry k() { mov.u32 %r, 0; L: add.u32 %r, %r, 1; bra L; }");
    let (guess, slices) = in_slices(Launch::guessing(kernel_of(&document)));
    assert_eq!(guess.caveats, ["No trial was short enough to end, so the buffers may be too small."]);
    assert!((100..1000).contains(&slices), "{slices}");
}

#[test]
fn the_parameters_in_an_old_kernels_body_are_guessed_and_may_be_left_out() {
    let document = parse_valid(
        ".version 1.3 .target sm_10 .entry k { .reg .u32 %r<3>; .reg .pred %p; .param .u32 out; .param .u32 n;
         ld.param.u32 %r1, [out]; ld.param.u32 %r2, [n]; setp.eq.u32 %p, %r2, 0; @%p exit;
         st.global.u32 [%r1+4], %r2; }",
    );
    let mut launch = Launch::guess(kernel_of(&document));
    assert_eq!(described(&launch), "[1, 1, 1] [1, 1, 1] 0 (out: u32[2] Zeros, 8u32)");
    assert_eq!(words(&finished(&document, &launch), "out"), [0, 8]);
    launch.args.clear();
    let machine = finished(&document, &launch);
    assert_eq!((machine.fault(), machine.warnings()), (None, &[][..]));
}

#[test]
fn pointers_in_a_buffer_lead_to_memory_and_a_list_ends() {
    // Each thread counts the nodes of its list.
    let body = "ld.param.u64 %rd1, [heads]; mad.wide.u32 %rd1, %t, 8, %rd1; ld.global.u64 %node, [%rd1];
        mov.u32 %n, 0;
        L: setp.eq.u64 %p, %node, 0; @%p bra END; add.u32 %n, %n, 1; ld.u64 %node, [%node+8]; bra L;
        END: st.global.u32 [%own], %n;";
    let (guess, machine) = tried(", .param .u64 heads", 1, body);
    assert_eq!((machine.fault(), words(&machine, "out")), (None, vec![2; 64]));
    assert_eq!((guess.launch.buffers()[1].stored.len(), guess.launch.extra_buffers.len()), (64, 2));
}

#[test]
fn a_pointer_that_counts_down_starts_inside_its_buffer() {
    let body = "ld.param.u64 %rd1, [end]; mul.wide.u32 %rd2, %t, 4; sub.s64 %rd1, %rd1, %rd2;
        ld.global.u32 %r1, [%rd1+-4]; st.global.u32 [%own], %r1;";
    let (guess, machine) = tried(", .param .u64 end", 1, body);
    assert!(matches!(guess.launch.args[1], Argument::Pointer { byte_offset: 4096, .. }));
    assert_eq!(words(&machine, "out"), Vec::from_iter((960..1024).rev()));
}

#[test]
fn roles_are_followed_through_the_stack_and_into_functions() {
    let kernel = ".version 8.0 .target sm_80 .address_size 64
        .func put(.param .b64 base, .param .b64 stride) {
            ld.param.u64 %rd1, [base]; ld.param.u64 %rd2, [stride]; mov.u32 %r1, %tid.x; cvt.u64.u32 %rd3, %r1;
            mul.lo.u64 %rd3, %rd3, %rd2; add.u64 %rd1, %rd3, %rd1; add.f32 %f1, 1.0, 1.0; st.f32 [%rd1], %f1;
        }
        .entry k(.param .u64 step, .param .u64 y, .param .u64 .ptr .global unread) .reqntid 4 {
            .local .align 16 .b8 frame[16];
            ld.param.u64 %rd1, [step]; ld.param.u64 %rd2, [y]; st.local.v2.u64 [frame], {%rd1, %rd2};
            ld.local.u64 %rd3, [frame]; ld.local.u64 %rd4, [frame+8];
            { .param .b64 a; .param .b64 b; st.param.b64 [a], %rd4; st.param.b64 [b], %rd3; call put, (a, b); }
        }";
    assert_eq!(guess(kernel), "[1, 1, 1] [4, 1, 1] 0 (4u64, y: f32[4] Zeros, 0u64)");
}

#[test]
fn an_offset_is_zero_a_divisor_is_not_and_a_bound_covers_two_tiles() {
    let body = "ld.param.u32 %first, [first]; ld.param.u32 %d, [d]; ld.param.u32 %k, [k];
        add.u32 %i, %t, %first; setp.ge.u32 %p, %i, 64; @%p ret; rem.u32 %r1, %t, %d; mad.wide.u32 %own, %i, 4, %own; mov.u32 %j, 0;
        L: red.global.add.u32 [%own], %r1; add.u32 %j, %j, 64; setp.lt.s32 %p, %j, %k; @%p bra L;";
    let (guess, _) = tried(", .param .u32 first, .param .u32 d, .param .u32 k", 1, body);
    assert_eq!(guess.launch.args[1..].iter().map(argument).collect::<Vec<_>>(), ["0u32", "128u32", "128s32"]);
}

#[test]
fn a_size_that_is_passed_through_a_pointer_is_put_there() {
    let body = "ld.param.u64 %rd1, [n]; ld.global.u32 %n, [%rd1+4]; setp.ge.u32 %p, %t, %n; @%p ret;
        st.global.u32 [%own], %n;";
    assert_eq!(words(&tried(", .param .u64 n", 1, body).1, "out"), [64; 64]);
}

/// The type, box and swizzle of each tensor map among the arguments.
fn maps(launch: &Launch) -> Vec<String> {
    let describe = |map: &TensorMap| {
        let buffer = launch.buffers().into_iter().find(|it| it.name == map.start().unwrap().0).unwrap();
        format!("{} {:?} {}", buffer.element_type, map.layout.box_dims, map.layout.swizzle)
    };
    let stored = launch.buffers().into_iter().flat_map(|buffer| &buffer.stored).map(|member| &member.value);
    let members = launch.args.iter().flat_map(|argument| match argument {
        Argument::Struct(members) => members.iter().map(|member| &member.value).collect(),
        other => vec![other],
    });
    let all = members.chain(stored);
    all.filter_map(|it| if let Argument::TensorMap(map) = it { Some(describe(map)) } else { None }).collect()
}

/// A kernel for 128 threads, of which the first expects some bytes and starts the copies. All wait for them.
fn loading(parameters: &str, bytes: u32, copies: &str, then: &str) -> (Guess, Machine) {
    let copy = "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes";
    let document = parse_valid(&format!(
        ".version 8.0 .target sm_90a .address_size 64 .extern .shared .align 1024 .b8 tiles[];
         .entry k(.param .u64 out, {parameters}) .reqntid 128 {{
            .shared .align 8 .b64 full; mov.u32 %t, %tid.x; mov.u32 %s, tiles; mov.u32 %z, 0;
            ld.param.u64 %own, [out]; mad.wide.u32 %own, %t, 4, %own; setp.ne.u32 %p, %t, 0; @%p bra READY;
            mbarrier.init.shared.b64 [full], 1; fence.mbarrier_init.release.cluster;
            READY: barrier.cluster.arrive; barrier.cluster.wait; @%p bra WAIT;
            mbarrier.arrive.expect_tx.shared.b64 _, [full], {bytes}; {}
            WAIT: mbarrier.try_wait.parity.shared.b64 %p, [full], 0; @!%p bra WAIT; {then}
            barrier.cluster.arrive; barrier.cluster.wait; }}",
        copies.replace("COPY", copy)
    ));
    let guess = Launch::guessing(kernel_of(&document)).finish();
    let machine = finished(&document, &guess.launch);
    assert_eq!((machine.fault(), machine.warnings()), (None, &[][..]), "{:?}", maps(&guess.launch));
    (guess, machine)
}

#[test]
fn a_box_fills_what_its_mbarrier_expects_in_the_rows_that_threads_read() {
    let copy = "ld.param.u64 %map, [map]; COPY [%s], [%map, {%z, %z}], [full];";
    let read = "and.b32 %r1, %t, 7; mad.lo.u32 %r1, %r1, 48, %s; ld.shared.s32 %r2, [%r1];
        abs.s32 %r2, %r2; st.global.u32 [%own], %r2;";
    let (guess, machine) = loading(".param .u64 map", 384, copy, read);
    assert_eq!(maps(&guess.launch), ["s32 [12, 8] 0"]);
    assert!(
        matches!(&guess.caveats[..], [only] if only.contains("tensor map is a guess")),
        "{:?}",
        guess.caveats
    );
    assert!(words(&machine, "out").iter().any(|&word| word != 0));
}

#[test]
fn maps_in_a_struct_share_the_bytes_and_a_multicast_box_is_split_over_the_cluster() {
    let copies =
        "mov.b64 %a, both; cvta.param.u64 %a, %a; add.u64 %b, %a, 128; COPY [%s], [%a, {%z, %z}], [full];
        mov.u32 %r1, %cluster_ctarank; mad.lo.u32 %r1, %r1, 512, %s; mov.b16 %m, 15;
        COPY.multicast::cluster [%r1+4096], [%b, {%z, %z}], [full], %m;";
    let read = "ld.shared.f32 %f1, [%s+6140]; add.f32 %f1, %f1, 1.0; st.global.f32 [%own], %f1;";
    let (guess, _) = loading(".param .align 64 .b8 both[256]", 4096 + 4 * 512, copies, read);
    assert_eq!(
        (maps(&guess.launch), guess.launch.cluster),
        (vec!["f32 [32, 32] 0".into(), "f32 [32, 4] 0".into()], Some([4, 1, 1]))
    );
    assert_eq!(guess.launch.shared_bytes, 6144);
}

#[test]
fn modern_kernels_do_real_work_with_the_maps_that_they_were_written_for() {
    let Some(shared) = roots().get(1).map(|root| root.join("modern")) else { return };
    let (mut misses, mut count) = (Vec::new(), 0);
    for path in files_in(&shared).into_iter().filter(|path| path.extension().is_some_and(|it| it == "ptx")) {
        let (document, name) = (Document::parse(read(&path)), sample_name(&path));
        let real: Launch = serde_json::from_str(&read(&path.with_extension("launch.json"))).unwrap();
        let guess = Launch::guessing(kernel_of(&document)).finish();
        let machine = finished(&document, &guess.launch);
        let stop = machine.fault().or(machine.warnings().first()).map(|it| it.message.clone());
        let idle = guess.caveats.iter().find(|it| it.starts_with("No trial")).cloned();
        // Only a product says how a tile is swizzled.
        let has_product = ["wgmma.mma", "tcgen05.mma"].iter().any(|it| document.text().contains(it));
        let (guessed, real) = (maps(&guess.launch), maps(&real));
        let wrong = (guessed.len() != real.len() || has_product && guessed != real)
            .then(|| format!("{guessed:?}, not {real:?}"));
        misses.extend(stop.or(idle).or(wrong).map(|why| format!("{name}: {why}")));
        count += 1;
    }
    assert!(count > 0 && misses.is_empty(), "{} of {count}:\n{}", misses.len(), misses.join("\n"));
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

#[test]
fn a_hang_is_not_left_for_a_launch_with_nothing_to_do() {
    for (version, fault) in [("bad", Some(FaultKind::Deadlock)), ("good", None)] {
        let document = parse_valid(&fixture(&format!("hazards/producer_first_parity.{version}.ptx")));
        let machine = finished(&document, &Launch::guess(kernel_of(&document)));
        assert_eq!(machine.fault().map(|it| it.kind), fault);
    }
}
