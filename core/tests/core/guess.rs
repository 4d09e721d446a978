//! Launches guessed from a kernel alone.

use ptxplore_core::{
    Document,
    sim::{Argument, FaultKind, Launch, Machine, Options, Until},
};

use crate::support::{files_in, fixture, fixtures, parse_valid, read, roots, table};

/// Of the kernels that meet nothing unsupported, the share that must finish. The fixtures are chosen for
/// their oddness, such as traps and pointers in buffers, and the shared corpus is more usual.
const LEAST_FIXTURES_PERCENT: usize = 50;
const LEAST_CORPUS_PERCENT: usize = 80;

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
    let document = parse_valid(text);
    described(&Launch::guess(
        document.modules().next().unwrap().functions().find(|it| it.is_entry()).unwrap(),
    ))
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
    let paths = ["../../public/examples", "execution/kernels"]
        .map(|folder| files_in(&fixtures().join(folder)))
        .concat();
    for path in paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "ptx")) {
        for (launch, machine) in runs(&Document::parse(read(path))) {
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
fn most_of_the_corpus_runs_to_the_end() {
    let (mut finished, mut unsupported, mut failed) = (0, 0, 0);
    for (path, []) in table(&roots().last().unwrap().join("corpus/MANIFEST.tsv"), []) {
        for (launch, machine) in runs(&Document::parse(read(&path))) {
            match machine.as_ref().map(Machine::fault) {
                Some(None) => finished += 1,
                Some(Some(fault)) if fault.kind == FaultKind::Unsupported => unsupported += 1,
                other => {
                    failed += 1;
                    let reason = other.flatten().map_or("It cannot start.", |fault| &fault.message);
                    println!("{}: {}: {reason}\n  {}", path.display(), launch.kernel, described(&launch));
                }
            }
        }
    }
    println!("{finished} finish, {unsupported} meet something unsupported, and {failed} fail");
    let least = if roots().len() == 1 { LEAST_FIXTURES_PERCENT } else { LEAST_CORPUS_PERCENT };
    assert!(100 * finished >= least * (finished + failed));
}
