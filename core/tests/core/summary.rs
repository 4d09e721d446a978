//! What a function uses, its branches and its findings.

use ptxplore_core::{
    Document,
    isa::{Class, Resolver},
    summary::{Assembled, Call, FindingKind, Mix, Summarizer, Summary},
    syntax::{NodeId, ast::Function},
};

use crate::support::*;

fn summaries(document: &Document) -> Vec<(Function<'_>, Summary)> {
    let (mut resolver, mut all) = (Resolver::default(), Vec::new());
    for module in document.modules() {
        let summarizer = Summarizer::new(module, &mut resolver);
        all.extend(
            module
                .functions()
                .filter_map(|function| Some((function, summarizer.summarize(function, &mut resolver)?))),
        );
    }
    all
}

/// The summary of the last function.
fn summary(text: &str) -> Summary {
    summaries(&parse_valid(text)).pop().unwrap().1
}

fn kernel(body: &str) -> Summary {
    summary(&format!(".entry k(.param .u32 n) {{ {body} }}"))
}

fn uniform(body: &str) -> Vec<bool> {
    kernel(body).branches.iter().map(|branch| branch.is_uniform).collect()
}

/// How many places the findings of one kind have.
fn found(kind: FindingKind, body: &str) -> usize {
    kernel(body)
        .findings
        .iter()
        .filter(|finding| finding.kind == kind)
        .map(|finding| finding.places.len())
        .sum()
}

#[test]
fn shared_bytes_are_those_of_ptxas() {
    let mut compared = 0;
    for log in files_in(&fixtures().join("ptxas")) {
        let document =
            parse_valid(&fixture(&format!("corpus/nvcc/{}.ptx", log.file_stem().unwrap().to_str().unwrap())));
        let assembled = Assembled::read(&read(&log));
        for (function, summary) in summaries(&document).iter().filter(|(function, _)| function.is_entry()) {
            let real = assembled.iter().find(|real| real.name == function.name()).unwrap();
            assert_eq!(Some(summary.memory.shared.bytes), real.shared, "{}", real.name);
            compared += 1;
        }
    }
    assert_eq!(compared, 9);
}

#[test]
fn a_log_gives_registers_and_spills() {
    let functions = Assembled::read(&fixture("ptxas/calls.sm_80.txt"));
    let figures = |name: &str| {
        let found = functions.iter().find(|function| function.name == name).unwrap();
        (found.target.as_deref(), found.registers, found.stack, found.spill_stores, found.spill_loads)
    };
    assert_eq!(figures("_Z5areasPP5ShapePf"), (Some("sm_80"), Some(24), Some(0), Some(0), Some(0)));
    assert_eq!(figures("_ZN3BoxD0Ev"), (Some("sm_80"), None, Some(16), Some(12), Some(12)));
    assert_eq!(Assembled::read("ptxas info : Used 3 registers"), []);
}

#[test]
fn a_log_of_several_architectures_gives_the_figures_of_the_target() {
    let functions = Assembled::read(&fixture("ptxas-targets/whole.txt"));
    let found = |target| {
        let found = Assembled::find(&functions, "scale", target)?;
        Some((found.target.as_deref()?, found.registers?, found.stack?))
    };
    assert_eq!(found(Some("sm_75")), Some(("sm_75", 60, 96)));
    assert_eq!(found(Some("sm_80")), Some(("sm_86", 40, 96)));
    assert_eq!(found(Some("sm_90a")), Some(("sm_90a", 40, 128)));
    for (target, built) in
        [("sm_52", "sm_75"), ("sm_89", "sm_90a"), ("compute_90", "sm_90a"), ("sm_100a", "sm_100f")]
    {
        assert_eq!(found(Some(target)).unwrap().0, built, "{target}");
    }
    assert_eq!(found(None).unwrap().0, "sm_75");
    assert_eq!([found(Some("sm_103")), found(Some("sm_120"))], [None; 2]);
    assert_eq!(Assembled::find(&functions, "other", None), None);
}

#[test]
fn an_entry_is_of_an_architecture_that_the_module_fits() {
    let log = ["sm_120", "sm_103", "sm_90", "sm_90a"]
        .map(|it| format!("Compiling entry function 'k' for '{it}'\n"));
    let functions = Assembled::read(&log.concat());
    let found = |target| Assembled::find(&functions, "k", Some(target))?.target.as_deref();
    assert_eq!(["sm_90", "sm_90a"].map(found), [Some("sm_90"), Some("sm_90a")]);
    assert_eq!(
        ["sm_100", "sm_100f", "sm_100a", "sm_110f"].map(found),
        [Some("sm_103"), Some("sm_103"), None, None]
    );
}

#[test]
fn a_device_function_has_the_target_of_its_run() {
    let log = fixture("ptxas-targets/relocatable.txt");
    let functions = Assembled::read(&log);
    // The copy is listed before the kernel that names the architecture.
    for name in ["_Z6helperPKfi", "_Z6helperPKfi$1"] {
        for (target, stack) in [("sm_86", 104), ("sm_90a", 136)] {
            let found = Assembled::find(&functions, name, Some(target)).unwrap();
            assert_eq!((found.target.as_deref(), found.stack), (Some(target), Some(stack)));
        }
    }
    // With no kernel, nothing tells which of two differing entries is meant.
    let lines = Vec::from_iter(log.lines().filter(|line| !line.contains("Compiling")));
    let stack = |lines: &[&str]| {
        Assembled::find(&Assembled::read(&lines.join("\n")), "_Z6helperPKfi", Some("sm_75"))?.stack
    };
    assert_eq!([stack(&lines[..12]), stack(&lines)], [Some(104), None]);
}

#[test]
fn a_log_is_told_from_code_that_quotes_one() {
    let log = fixture("ptxas-targets/whole.txt");
    let prefixed = |prefix: &str| String::from_iter(log.lines().map(|line| format!("{prefix}{line}\r\n")));
    assert!(Assembled::is_log(&log) && Assembled::is_log(&prefixed("1>  ")));
    for text in [prefixed("// "), format!("/*\n{log}*/\n.version 8.0"), "ret;".into()] {
        assert!(!Assembled::is_log(&text), "{text}");
    }
}

#[test]
fn a_kernel_has_the_memory_of_its_callees() {
    let memory = summary(
        ".shared .b8 flag[3]; .shared .b8 unused[100]; .shared .b8 hidden[100]; .const .f32 table[] = {1.0, 2.0};
         .func f() { .shared .u64 wide; .local .b8 own[9]; st.shared.u64 [wide], own; ld.const.f32 %f1, [table]; call f; }
         .entry k(.param .u8 a, .param .u64 b) { .reg .u64 hidden; st.shared.u8 [flag], hidden; call f; }",
    )
    .memory;
    let bytes = [&memory.shared, &memory.constant, &memory.local, &memory.parameters].map(|used| used.bytes);
    assert_eq!((bytes, memory.shared.variables.len(), memory.shared.is_dynamic), ([16, 8, 0, 16], 2, false));
}

#[test]
fn a_pointer_may_call_any_function_whose_address_is_taken() {
    let summary = summary(
        ".func f() { .shared .u32 a; st.shared.u32 [a], 0; } .func g() { .shared .u32 b; st.shared.u32 [b], 0; }
         .global .u64 table[1] = {f};
         .entry k() { .reg .u64 %p; shape: .callprototype _ (); call %p, (), shape; }",
    );
    assert_eq!((summary.memory.shared.bytes, summary.indirect_calls.len(), summary.callees.len()), (4, 1, 0));
}

#[test]
fn sizes_may_be_dynamic_or_huge() {
    let padded = summary(".extern .shared .align 4 .b8 s[]; .entry k() { .shared .b8 a[3]; }").memory.shared;
    assert_eq!((padded.bytes, padded.is_dynamic), (16, false));
    let dynamic = summary(".extern .shared .align 16 .b8 s[]; .entry k() { mov.u32 %r1, s; }").memory.shared;
    assert_eq!((dynamic.bytes, dynamic.is_dynamic), (0, true));
    let huge = kernel(".shared .u64 a[4000000000][4000000000], b; mov.u32 %r1, a; mov.u32 %r1, b;");
    assert_eq!(huge.memory.shared.bytes, u64::MAX);
}

#[test]
fn calls_go_to_the_definition() {
    let document = parse_valid(".func f(); .entry k() { call f; call f; } .func f() { ret; }");
    let [(k, of_k), (f, of_f)] = &summaries(&document)[..] else { panic!("two definitions") };
    let counted = |calls: &[Call]| -> Vec<(NodeId, usize)> {
        calls.iter().map(|call| (call.function, call.instructions.len())).collect()
    };
    assert_eq!(counted(&of_k.callees), [(f.node().id(), 2)]);
    assert_eq!(counted(&of_f.callers), [(k.node().id(), 2)]);
}

#[test]
fn loops_include_their_inner_loops() {
    let summary =
        kernel("A: add.f32 %f1, %f1, %f1; B: add.f32 %f1, %f1, %f1; @%p1 bra B; @%p2 bra A; novel;");
    let mix = |each| Mix::from([(Some(Class::Float), each), (Some(Class::Control), each)]);
    assert_eq!([&summary.loops[0].mix, &summary.loops[1].mix], [&mix(2), &mix(1)]);
    assert_eq!((summary.mix[&None], summary.peak_registers.unwrap().0), (1, 3));
}

#[test]
fn traffic_and_needs() {
    let summary = kernel(
        "ld.global.nc.v4.f32 {%f1, %f2, %f3, %f4}, [%rd1]; st.u8 [%rd1], 0; atom.global.add.u32 %r1, [%rd1], 1;
         ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r1, %r2}, [%r3];",
    );
    let traffic: Vec<_> =
        summary.traffic.iter().map(|group| (group.effect.name(), &*group.space, group.bytes)).collect();
    assert_eq!(traffic, [("load", "global", 16), ("load", "shared", 8), ("store", "generic", 1)]);
    assert_eq!(summary.needs.to_string(), "PTX 6.5, sm_75 or newer");
}

const BY_THREAD: &str = "mov.u32 %r1, %tid.x; setp.eq.u32 %p1, %r1, 0;";
const COUNTING: &str = "mov.u32 %r2, 0; L: add.u32 %r2, %r2, 1; setp.lt.u32 %p2, %r2, 9; @%p2 bra L;";

#[test]
fn divergence_follows_data_and_control() {
    assert_eq!(uniform("ld.param.u32 %r1, [n]; setp.eq.u32 %p1, %r1, %ctaid.x; @%p1 ret;"), [true]);
    assert_eq!(uniform(&format!("{BY_THREAD} @%p1 bra END; {COUNTING} END: ret;")), [false, true]);
    let chosen = "mov.u32 %r2, 0; @%p1 bra JOIN; mov.u32 %r2, 1; JOIN: setp.eq.u32 %p2, %r2, 0; @%p2 ret;";
    assert_eq!(uniform(&format!("{BY_THREAD} {chosen}")), [false, false]);
    assert_eq!(uniform(&format!("{BY_THREAD} bar.red.or.pred %p2, 0, %p1; @%p2 ret;")), [true]);
    assert_eq!(uniform(&format!("{BY_THREAD} setp.eq.u32 %p1, %ctaid.x, 0; @%p1 ret;")), [true]);
    let callee =
        summary(".func f(.param .u32 n) { ld.param.u32 %r1, [n]; setp.eq.u32 %p1, %r1, 0; @%p1 ret; }");
    assert!(!callee.branches[0].is_uniform);
}

#[test]
fn each_value_of_a_register_is_judged_by_itself() {
    let reused = "@%p1 bra A; st.u32 [0], 0; A: setp.eq.u32 %p1, %ctaid.x, 0; bra B; B: @%p1 ret;";
    assert_eq!(uniform(&format!("{BY_THREAD} {reused}")), [false, true]);
}

#[test]
fn a_counter_is_uniform_inside_a_loop_that_threads_leave_in_different_rounds() {
    let rounds = "mov.u32 %r2, 0; L: add.u32 %r2, %r2, 1; setp.eq.u32 %p2, %r2, 5; @%p2 bra A; st.u32 [0], 0; \
                  A: setp.lt.u32 %p3, %r2, %r1; @%p3 bra L;";
    assert_eq!(uniform(&format!("{BY_THREAD} {rounds} @%p2 ret;")), [true, false, false]);
    // Threads that have left can come back into the middle of the loop, each with its own count.
    let reentered = rounds.replace("@%p2", "MIDDLE: @%p2");
    let again = "setp.eq.u32 %p4, %ctaid.x, 0; @%p4 bra MIDDLE; ret;";
    assert_eq!(uniform(&format!("{BY_THREAD} {reentered} {again}")), [false, false, true]);
}

#[test]
fn the_carry_and_a_guard_pass_on_a_difference() {
    let tested = |writes: &str| uniform(&format!("{BY_THREAD} {writes} setp.eq.u32 %p2, %r3, 0; @%p2 ret;"));
    assert_eq!(tested("add.cc.u32 %r2, %r1, 1; addc.u32 %r3, 0, 0;"), [false]);
    assert_eq!(tested("add.cc.u32 %r2, %ctaid.x, 1; addc.u32 %r3, 0, 0;"), [true]);
    assert_eq!(tested("mov.u32 %r3, 0; @%p1 barrier.red.popc.u32 %r3, 0, %p1;"), [false]);
    assert_eq!(tested("mov.u32 %r3, 0; @%p5 barrier.red.popc.u32 %r3, 0, %p1;"), [true]);
}

#[test]
fn barriers_under_a_thread_dependent_branch() {
    let count = |rest: &str| found(FindingKind::DivergentBarrier, &format!("{BY_THREAD} {rest}"));
    assert_eq!(count("@%p1 bra END; bar.sync 0; END: ret;"), 1);
    assert_eq!(count("@%p1 bra END; st.shared.u32 [0], 1; END: bar.sync 0;"), 0);
    assert_eq!(count("@%p1 bra FAIL; bar.sync 0; ret; FAIL: trap;"), 0);
    assert_eq!(count("L: bar.sync 0; @%p1 bra L; ret;"), 0);
    assert_eq!(count("@%p1 bra END; bar.sync 1, 128; END: ret;"), 0);
    assert_eq!(count("setp.eq.u32 %p2, %ctaid.x, 0; @%p2 bra END; bar.sync 0; END: ret;"), 0);
}

#[test]
fn local_memory_and_doubles() {
    assert_eq!(found(FindingKind::LocalMemory, ".local .b8 a[8]; st.local.u8 [a], 0;"), 2);
    assert_eq!(found(FindingKind::LocalMemory, ".local .b8 a[8]; ret;"), 0);
    let widened = "cvt.f64.f32 %fd1, %f1; mul.f64 %fd2, %fd1, 0.1;";
    assert_eq!(found(FindingKind::DoublePrecision, &format!("{widened} cvt.rn.f32.f64 %f2, %fd2;")), 1);
    assert_eq!(found(FindingKind::DoublePrecision, &format!("{widened} st.global.b64 [%rd1], %fd2;")), 0);
}

#[test]
fn division_by_a_variable_in_a_loop() {
    let count = |body| found(FindingKind::DivisionInLoop, body);
    assert_eq!(
        count("L: rem.u32 %r1, %r1, %r2; div.u32 %r1, %r1, 3; div.rn.f32 %f1, %f1, %f2; @%p1 bra L;"),
        1
    );
    assert_eq!(count("mov.u32 %r2, 3; L: rem.u32 %r1, %r1, %r2; @%p1 bra L; div.u32 %r1, %r1, %r3;"), 0);
}

#[test]
fn adjacent_loads() {
    let count = |between: &str| {
        let body = [0, 4, 8, 12].map(|offset| format!("ld.global.f32 %f{offset}, [%rd1+{offset}];"));
        let body = format!("{} {between} {}", body[..2].concat(), body[2..].concat());
        found(FindingKind::AdjacentLoads, &body)
    };
    assert_eq!(count(""), 4);
    for between in
        ["add.u64 %rd1, %rd1, 8;", "st.f32 [%rd2], %f1;", "ld.global.f32 %f3, [%rd1+-4];", "@%p1 ret;"]
    {
        assert_eq!(count(between), 0, "{between}");
    }
}

#[test]
fn every_count_can_be_listed() {
    for (name, text) in samples() {
        for (function, summary) in summaries(&Document::parse(text)) {
            assert_eq!(summary.mix.values().sum::<usize>(), function.instructions().count(), "{name}");
            let loops = summary.loops.iter().enumerate().map(|(index, found)| (Some(index), &found.mix));
            for (within, mix) in loops.chain([(None, &summary.mix)]) {
                for (&class, &count) in mix {
                    assert_eq!(summary.instructions(class, within).len(), count, "{name}");
                }
            }
        }
    }
}
