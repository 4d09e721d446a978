//! Mistakes from public reports: each gets one diagnostic, which says the cause and the way out.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use ptxplore_core::{Analysis, Code, Diagnostic, Document, Severity, Span, check::check, explain, isa};

use crate::support::{numbered, read, roots};

fn module(target: &str, items: &str) -> Document {
    Document::parse(format!(".version 8.8\n.target {target}\n.address_size 64\n{items}"))
}

fn kernel(body: &str) -> String {
    format!(".entry k() {{\n.reg .b64 a; .reg .b32 r;\n{body}\nret;\n}}\n")
}

fn advice(diagnostic: &Diagnostic) -> String {
    format!("{} {}", diagnostic.message, diagnostic.help.as_deref().unwrap_or_default())
}

#[track_caller]
fn assert_one(target: &str, items: &str, code: Code, place: &str, words: &str) {
    let document = module(target, items);
    let [found] = &check(&document)[..] else { panic!("{items}: {:#?}", check(&document)) };
    assert_eq!((found.code, &document.text()[found.span.range()]), (code, place), "{items}");
    assert!(advice(found).contains(words), "{items}: {}", advice(found));
}

#[track_caller]
fn assert_none(target: &str, items: &str) {
    assert_eq!(check(&module(target, items)), [], "{items}");
}

#[test]
fn the_limit_of_shared_memory_depends_on_the_target() {
    for (target, limit) in [("sm_80", 49152), ("sm_100f", 49152), ("sm_90a", 232448), ("sm_120a", 101376)] {
        let with = |bytes| kernel(&format!(".shared .b8 tile[{bytes}];"));
        assert_none(target, &with(limit));
        assert_one(target, &with(limit + 1), Code::TooMuchMemory, "tile", &format!("allows {limit}"));
    }
    assert_one("sm_90", &kernel(".shared .b8 s[60000];"), Code::TooMuchMemory, "s", "`.target sm_90a`");
}

#[test]
fn shared_memory_is_summed_over_what_a_kernel_reaches() {
    let others = ".shared .b8 big[30000];\n.func f() { .reg .b64 a; mov.u64 a, big; call f; ret; }\n\
        .func g(); .alias g, f;\n.global .u64 table[1] = {f};\n.entry j() { call f; ret; }\n";
    let with = |body| format!("{others}{}", kernel(&format!(".shared .b8 own[20000]; {body}")));
    for body in ["mov.u64 a, big;", "call f;", "call g;", "mov.u64 a, table;", "call f; mov.u64 a, big;"] {
        assert_one("sm_80", &with(body), Code::TooMuchMemory, "big", "`k` needs 50000 bytes");
    }
    for body in ["", "mov.u64 a, j;", "{ .shared .b8 big[4]; mov.u64 a, big; }"] {
        assert_none("sm_80", &with(body));
    }
}

#[test]
fn shared_memory_is_padded_as_ptxas_pads_it() {
    let with = |uses| kernel(&format!(".shared .b8 flag; .shared .align 16 .b8 tile[49151]; {uses}"));
    assert_one("sm_80", &with("mov.u64 a, tile; mov.u64 a, flag;"), Code::TooMuchMemory, "tile", "49167");
    // What is not used comes last.
    assert_none("sm_80", &with("mov.u64 a, tile;"));
}

#[test]
fn many_kernels_over_one_long_chain_of_calls_take_linear_time() {
    let chain = numbered(10_000, |index| format!(".func f{}() {{ call f{index}; }}\n", index + 1));
    let kernels = numbered(10_000, |index| format!(".entry k{index}() {{ call f10000; }}\n"));
    let start = std::time::Instant::now();
    assert_none("sm_80", &format!(".func f0() {{ ret; }}\n{chain}{kernels}"));
    assert!(start.elapsed().as_secs() < 30);
}

#[test]
fn an_edit_to_a_callee_changes_the_verdict_on_its_kernel() {
    let items =
        ".func f() { .shared .b8 s[100]; ret; }\n".to_owned() + &kernel(".shared .b8 t[49000]; call f;");
    let mut analysis = Analysis::new(module("sm_80", &items));
    assert_eq!(analysis.diagnostics().finish().len(), 0);
    let at = analysis.document().text().find("100").unwrap() as u32;
    analysis.edit(Span::at(at), "20").unwrap();
    let found = analysis.diagnostics().finish().to_vec();
    assert_eq!(found.len(), 1);
    assert_eq!(found, check(analysis.document()));
}

#[test]
fn an_extern_name_gets_one_warning() {
    let calls = kernel("call f; call f;");
    assert_one("sm_80", &format!(".extern .func f();\n{calls}"), Code::Unresolved, "f", "-rdc");
    let variable = format!(".extern .global .b32 v;\n{}", kernel("mov.u64 a, v; mov.u64 a, v;"));
    assert_one("sm_80", &variable, Code::Unresolved, "v", "link");
    assert_one("sm_80", ".extern .global .b32 v[];", Code::Unresolved, "v", "link");
    let supplied =
        ".extern .func free(.param .b64 p); .extern .func unused(); .extern .shared .b8 dynamic[];";
    assert_none("sm_80", &format!("{supplied}\n{}", kernel("mov.u64 a, dynamic; call free, (a);")));
}

#[test]
fn a_bad_name_gets_one_error_however_it_is_used() {
    for (name, words) in [
        ("a.b", "contain a dot"),
        ("x.addr.1", "contain a dot"),
        (".L1", "contain a dot"),
        ("my-name", "contain `-`"),
        ("a@b", "contain `@`"),
        ("größe", "ASCII"),
        ("3d_view", "start with a digit"),
    ] {
        for items in [
            format!(
                ".global .b32 NAME[2], b;\n{}",
                kernel("mov.u64 a, NAME; ld.u32 r, [NAME+4]; mov.u64 a, b;")
            ),
            format!(".func NAME() {{ ret; }}\n{}", kernel("call NAME;")),
            ".entry NAME(.param .b32 p) { .reg .b32 r; ld.param.b32 r, [p]; }".into(),
            ".entry k(.param .b32 NAME) { .reg .b32 r; ld.param.b32 r, [NAME]; }".into(),
            kernel(".reg .pred NAME;\nsetp.eq.u32 NAME, r, 0;"),
            kernel("bra NAME;\nNAME:\nbra NAME;"),
        ] {
            assert_one("sm_80", &items.replace("NAME", name), Code::BadName, name, words);
        }
    }
}

#[test]
fn a_statement_of_c_gets_one_error() {
    for (body, place, words) in [
        ("for (r = 0; r < 4; r++) {\nadd.u32 r, r, 1;\n}", "for", "bra"),
        ("while (r < 4) add.u32 r, r, 1;", "while", "bra"),
        ("do { add.u32 r, r, 1; } while (r < 4);", "do", "label"),
        ("if (r) { ret; } else if (a) { ret; } else { ret; }", "if", "setp"),
        ("if r > 0 {\nret;\n}", "if", "setp"),
        ("r = r + 1;", "r", "first operand"),
        ("r++;", "r", "first operand"),
        ("int i = threadIdx.x;", "int", "first operand"),
        ("__syncthreads();", "__syncthreads", "bar.sync"),
    ] {
        assert_one("sm_80", &kernel(body), Code::UnexpectedToken, place, words);
    }
    assert_one("sm_80", &kernel("return;"), Code::UnknownInstruction, "return", "`ret;`");
}

#[test]
fn a_gate_names_the_nearest_target_and_its_version() {
    let fp4 = ".reg .b8 b; cvt.rn.satfinite.e2m1x2.f32 b, r, r;";
    for (target, body, words) in [
        ("sm_120", fp4, "`.target sm_120a`, with `.version 8.7`"),
        ("sm_89", "wgmma.fence.sync.aligned;", "`.target sm_90a`, with `.version 8.0`"),
        ("sm_100a", "wgmma.fence.sync.aligned;", "does not carry forward"),
        ("sm_120a", "tcgen05.fence::after_thread_sync;", "does not carry forward"),
        ("sm_80", "shfl.up.b32 r, r, 1, 0;", "`shfl.sync`"),
        ("sm_80", "vote.ballot.b32 r, 1;", "`vote.sync`"),
    ] {
        let found = advice(&check(&module(target, &kernel(body)))[0]);
        assert!(found.contains(words), "{found}");
    }
}

#[test]
fn setmaxnreg_needs_a_known_number_of_registers() {
    let change = "setmaxnreg.dec.sync.aligned.u32 40;";
    let with = |directives| format!(".func f() {{ {change} }}\n.entry k() {directives} {{ call f; }}");
    for directives in ["", ".reqntid 128", ".minnctapersm 1"] {
        assert_one("sm_90a", &with(directives), Code::Ignored, change, "`.maxnreg`");
    }
    for directives in [".maxnreg 128", ".maxntid 384 .minnctapersm 1"] {
        assert_none("sm_90a", &with(directives));
    }
}

#[test]
fn rare_forms_are_explained() {
    for (text, words) in [
        ("setmaxnreg.inc.sync.aligned.u32 232;", "232 registers"),
        ("setmaxnreg.inc.sync.aligned.s32 232;", "232 registers"),
        ("tex.1d.v4.f32.s32 {a, b, c, d}, image, {x};", "image"),
    ] {
        let document = Document::parse(text);
        let resolved = isa::resolve(document.instructions().next().unwrap()).expect(text);
        let summary = explain::instruction(&resolved).summary;
        assert!(summary.contains(words), "{summary}");
    }
}

/// Whether an extended regular expression matches, in any case.
fn matches(pattern: &str, text: &str) -> bool {
    let mut grep = Command::new("grep").args(["-Eiq", "-e", pattern]).stdin(Stdio::piped()).spawn().unwrap();
    grep.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    grep.wait().unwrap().success()
}

#[test]
fn the_shared_mistakes_get_their_advice() {
    for folder in roots().iter().map(|root| root.join("advice")).filter(|folder| folder.is_dir()) {
        for row in read(&folder.join("EXPECTED.tsv")).lines().skip(1) {
            let [path, verdict, line, pattern, ..] = row.split('\t').collect::<Vec<_>>()[..] else {
                panic!("{row}")
            };
            let document = Document::parse(read(&folder.join(path)));
            let found = check(&document);
            if line == "none" {
                assert!(found.iter().all(|it| it.severity == Severity::Note), "{path}: {found:#?}");
                continue;
            }
            let [found] = &found[..] else { panic!("{path}: {found:#?}") };
            assert_eq!(document.position(found.span.start).line.to_string(), line, "{path}");
            assert_eq!(found.is_error(), verdict == "error" && found.code != Code::Unresolved, "{path}");
            assert!(matches(pattern, &advice(found)), "{path}: {}", advice(found));
        }
    }
}
