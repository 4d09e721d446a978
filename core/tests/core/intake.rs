//! PTX inside other text: it comes out whole, its positions are the user's, and no mistake is unwrapped away.

use fastrand::Rng;
use ptxplore_core::{Code, Document, check::check, diff, intake::Wrapping};

use crate::support::*;

const MODULE: &str = "//\n// A test\n//\n\n.version 8.0\n.target sm_80\n.address_size 64\n\n.visible .entry k(\n\t.param .u64 p\n)\n{\n\
    \t.reg .pred %p<2>;\n\t.reg .b32 %r<3>;\n\n\tmov.u32 %r1, %tid.x;\n$L:\n\t.pragma \"nounroll\";\n\tadd.s32 %r1, %r1, -1;\n\
    \tsetp.gt.s32 %p1, %r1, 0;\n\t@%p1 bra $L;\n\tret;\n}\n.file 1 \"k.cu\"\n";

fn prefixed(text: &str, prefix: impl Fn(usize) -> String) -> String {
    (1..).zip(text.lines()).map(|(number, line)| format!("{}{line}\n", prefix(number))).collect()
}

fn escaped(text: &str) -> String {
    serde_json::to_string(text).unwrap()
}

/// Each way to wrap a text, by name.
fn wrappings(ptx: &str) -> Vec<(&'static str, String)> {
    let lines = |each: &dyn Fn(String) -> String| {
        String::from_iter(ptx.split_inclusive('\n').map(|it| each(escaped(it))))
    };
    let log = format!(
        "Assembling k.ptx failed, see /tmp/*.log:\n{ptx}\nTraceback (most recent call last):\n  File \"a.py\", line 3\nValueError: it can't be\n"
    );
    let ranks = ptx.lines().flat_map(|line| [0, 1].map(|rank| (rank, line))).filter(|it| it.0 == 0);
    vec![
        ("json", format!("{{\"name\": \"k\", \"ptx\": {}}}", escaped(ptx))),
        ("json in json", escaped(&format!("{{\"ptx\": {}}}", escaped(ptx)))),
        (
            "repr amid prose",
            format!("Error: can't load b'{}'\n", escaped(ptx).trim_matches('"').replace("\\\"", "\"")),
        ),
        (
            "c",
            format!(
                "#include <x.h>\n// it's \"PTX\"\nconst char *s =\n{};\nint main() {{ return 0; }}\n",
                lines(&|it| format!("  {it} /* a line */\n"))
            ),
        ),
        (
            "c with continued lines",
            format!("const char *s = \"\\\n{}\";\n", ptx.replace('"', "\\\"").replace('\n', "\\n\\\n")),
        ),
        ("c++ raw", format!("auto s = R\"({ptx})\";\n")),
        ("rust raw", format!("fn f<'a>(x: &'a str) {{}}\nconst PTX: &str = r#\"{ptx}\"#;\n")),
        ("rust plain", format!("const PTX: &str = \"\n{}\";\n", ptx.replace('"', "\\\""))),
        ("python", format!("import cupy\n# don't edit\nptx = r'''{ptx}'''\nprint('done')\n")),
        ("python sum", format!("ptx = ({}'')\n", lines(&|it| format!("{it} +\n")))),
        ("notebook", format!("{{\"text\": [\n{}\"\"]}}", lines(&|it| format!("  {it},\n")))),
        ("traceback", log.clone()),
        ("list of lines", serde_json::to_string_pretty(&Vec::from_iter(ptx.lines())).unwrap()),
        ("log of records", lines(&|it| format!("{{\"log\": {it}, \"stream\": \"stderr\"}}\n"))),
        (
            "html",
            format!(
                "<p>See:</p>\n<pre><code class=\"ptx\">\n{}</code></pre>\n",
                ptx.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
            ),
        ),
        (
            "after its source",
            format!(
                "extern \"C\" __global__ void k() {{\n  asm(\"mov.u32 %0, 1;\" : \"=r\"(a));\n}}\n{ptx}me@box:~$\n"
            ),
        ),
        ("after its ir", format!("define void @k() {{\n  ret void\n}}\n{ptx}real 0m0.1s\n")),
        ("buildkit", prefixed(ptx, |line| format!("#12 0.{line} "))),
        ("buildkite", prefixed(ptx, |line| format!("\x1B_bk;t={line}\x07"))),
        (
            "journal",
            prefixed(ptx, |line| {
                format!("{} 23:59 box run[7]: ", if line < 19 { "Apr 30" } else { "May 01" })
            }),
        ),
        ("marked line", prefixed(ptx, |line| format!("{} {line:2} | ", if line == 19 { '>' } else { ' ' }))),
        ("log in json", format!("{{\"stderr\": {}}}", escaped(&log))),
        (
            "message on the first line",
            format!("INFO the module is: {}done with all that\n", &ptx[ptx.find(".version").unwrap()..]),
        ),
        ("cat -n", prefixed(ptx, |line| format!("{line:6}\t"))),
        ("grep -n", prefixed(ptx, |line| format!("k.ptx:{line}:"))),
        ("gutter", prefixed(ptx, |line| format!("{line:>3} | "))),
        (
            "glog",
            prefixed(&log, |line| format!("E0402 11:20:{line:02}.{} 4242 compiler.cc:88] ", line * 977)),
        ),
        ("compose", prefixed(&log, |_| "trainer-1  | ".into())),
        (
            "rank",
            ranks.map(|(rank, line)| format!("[rank{rank}]: {line}\n[rank1]: step 4 is done\n")).collect(),
        ),
        ("nested quote", prefixed(&format!("I get this:\n```\n{ptx}```\nAny idea why?"), |_| "> > ".into())),
        (
            "several fences",
            format!(
                "Source:\n```cuda\n__global__ void k() {{ f(); }}\n```\nand `ptxas` says\n```\nfatal: no;\n```\n```ptx\n{ptx}```\n"
            ),
        ),
        (
            "colours in a log",
            prefixed(ptx, |line| format!("\x1B[2m10:{line:02}\x1B[0m \x1B]8;;x\x07\x1B[1;31m")),
        ),
        (
            "new file",
            format!(
                "diff --git a/k.ptx b/k.ptx\n--- /dev/null\n+++ b/k.ptx\n@@ -0,0 +1,24 @@\n{}-- \n2.47\n",
                prefixed(ptx, |_| "+".into())
            ),
        ),
        (
            "quoted diff",
            prefixed(&format!("@@ -1,24 +1,24 @@\n{}", prefixed(ptx, |_| " ".into())), |_| "> ".into()),
        ),
        ("cache entry", format!("\u{FFFD}\x03\0\0{ptx}\0\x01\x02")),
        ("windows log", prefixed(&log, |line| format!("{line}>  ")).replace('\n', "\r\n")),
    ]
}

#[track_caller]
fn unwrapped(text: &str) -> Document {
    Document::parse(text).unwrapped().unwrap_or_else(|| panic!("nothing found in {text}"))
}

fn instructions(document: &Document) -> Vec<String> {
    document
        .instructions()
        .map(|it| it.node().text().split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

fn error_codes(document: &Document) -> Vec<Code> {
    check(document).into_iter().filter(|it| it.is_error()).map(|it| it.code).collect()
}

#[test]
fn a_module_comes_out_of_every_wrapping_whole() {
    let plain = parse_valid(MODULE);
    for (name, text) in wrappings(MODULE) {
        let inner = unwrapped(&text);
        assert_eq!(instructions(&inner), instructions(&plain), "{name}: {}", inner.text());
        assert_eq!(error_codes(&inner), [], "{name}: {}", inner.text());
        assert_eq!(inner.module(0).unwrap().version(), plain.module(0).unwrap().version(), "{name}");
        assert!(inner.text().contains(".file 1 \"k.cu\""), "{name}: {}", inner.text());
    }
}

#[test]
fn a_carriage_return_alone_ends_a_line() {
    for (name, text) in wrappings(MODULE).into_iter().filter(|(_, text)| !text.contains('\r')) {
        let (with_feeds, with_returns) = (unwrapped(&text), unwrapped(&text.replace('\n', "\r")));
        assert_eq!(with_returns.text_in_place(), with_feeds.text_in_place(), "{name}");
    }
}

#[test]
fn a_mistake_is_reported_where_it_is_in_the_users_text() {
    for (name, text) in wrappings(&MODULE.replace("%r1, -1", "%r9, -1")) {
        let inner = unwrapped(&text);
        let errors: Vec<_> = check(&inner).into_iter().filter(|it| it.is_error()).collect();
        assert_eq!(errors.len(), 1, "{name}: {errors:?}");
        assert_eq!(&text[inner.original_span(errors[0].span).range()], "%r9", "{name}");
        let at = text.find("%r9").unwrap() as u32;
        assert_eq!(inner.position(errors[0].span.start), Document::parse(text).position(at), "{name}");
    }
}

#[test]
fn in_place_each_line_keeps_its_number() {
    for (name, text) in
        wrappings(MODULE).into_iter().filter(|(name, _)| !name.contains("json") && !name.contains("repr"))
    {
        let (inner, line) = (unwrapped(&text), text.lines().position(|it| it.contains("setp.gt")));
        let in_place = inner.text_in_place();
        assert_eq!(in_place.lines().position(|it| it.contains("setp.gt")), line, "{name}: {in_place}");
        assert_eq!(instructions(&parse_valid(&in_place)), instructions(&inner), "{name}");
    }
}

#[test]
fn mistakes_in_plain_ptx_are_not_unwrapped_away() {
    let mistakes = [
        (".version 8.0", "version 8.0"),
        (".version 8.0\n.target sm_80", ".target sm_80\n.version 8.0"),
        ("//\n// A test", "oops\n// A test"),
        ("//\n// A test", "#include <cuda.h>\n// A test"),
        (".visible .entry", "visible .entry"),
        (".visible .entry", "this line is some prose\n.visible .entry"),
        ("\tret;", "\tthis line is some prose\n\tret;"),
        ("\tret;\n}", "\tret;\nthis line is some prose\n}"),
        ("\tret;", "\tret;\x01"),
        ("\tret;\n}\n", "\tret;\n}\n}\n"),
        ("\tret;\n}\n", "\tret;\n"),
        ("\"k.cu\"\n", "\"k.cu\"\nglobal .u32 x;\n"),
        ("\"k.cu\"\n", "\"k.cu\"\nx\n"),
        ("\tadd.s32", "\tfoo add.s32"),
        ("//\n// A test", "/ A test of things\n// A test"),
        ("\"k.cu\"\n", "\"k.cu\"\nvisble entry more ()\n"),
    ];
    for (right, wrong) in mistakes {
        let document = Document::parse(MODULE.replace(right, wrong));
        let read = document.unwrapped().unwrap_or(document);
        assert_ne!(error_codes(&read), [], "{wrong}");
    }
    for snippet in [
        "foo add.s32 %r1, %r2, 4;",
        "%p1 mov.u32 %r1, 1;\n%p1 mov.u32 %r2, 1;",
        "add s32 %r1 %r2\nmov.u32 %r1, 1;",
    ] {
        assert!(Document::parse(snippet).unwrapped().is_none(), "{snippet}");
    }
}

#[test]
fn real_files_are_left_alone() {
    for (name, text) in samples().filter(|(name, _)| !name.ends_with(".tsv")) {
        assert!(Document::parse(text).unwrapped().is_none(), "{name}");
    }
}

#[test]
fn the_lines_of_processes_that_print_at_once_are_sorted_out() {
    let mixed = String::from_iter(
        MODULE.lines().map(|line| format!("(Worker_0 pid=7) {line}\n(Worker_1 pid=8) {line}\n")),
    );
    let inner = unwrapped(&mixed);
    assert_eq!((inner.modules().len(), error_codes(&inner)), (2, vec![]));
}

#[test]
fn inline_asm_is_checked_with_the_types_of_its_operands() {
    let source = |operand: &str| {
        format!(
            r#"// asm("trap;");
            __device__ void f() {{
              asm("nop"); asm("movl %1, %0" : "=r"(a) : "r"(b));
              asm volatile("cp.async.cg.shared.global [%0], [%1+%2], %3;\n" :: "r"(to), {operand}(from), "n"(8), "n"(sizeof(T)));
              __asm__ (/* why */ "mov.u32 %0, %%laneid; " "cp.async.wait_group %1;" : "=r"(lane) : "n"(N - 1) : "memory");
              asm("ld.global." TYPE " %0, [%1];" : "=r"(a) : "l"(b));
            }}"#
        )
    };
    let inner = unwrapped(&source("\"l\""));
    let expected = [
        "cp.async.cg.shared.global [%0], [%1+8], /*sizeof(T)*/16;",
        "mov.u32 %0, %laneid;",
        "cp.async.wait_group /*N - 1*/ 1;",
    ];
    assert_eq!((instructions(&inner), error_codes(&inner)), (expected.map(String::from).into(), vec![]));
    assert_eq!(error_codes(&unwrapped(&source("\"f\""))), [Code::OperandType]);

    let rust = unwrapped(
        r#"fn f() { unsafe { asm!("mov.u32 {}, %tid.x;", "mov.b64 {wide}, {{{0}, {0}}};", out(reg32) x) } }"#,
    );
    assert_eq!(instructions(&rust), ["mov.u32 %0, %tid.x;", "mov.b64 %wide, {%0, %0};"]);
}

#[test]
fn llvm_ir_is_named_even_if_it_has_inline_asm() {
    let ir = Document::parse(
        "target triple = \"nvptx64\"\ndefine void @k() {\n%1 = call i32 asm \"mov.u32 $0, %laneid;\", \"=r\"()\n}",
    );
    assert!(ir.unwrapped().is_none());
    assert!(ir.why_not_ptx().unwrap().message.contains("LLVM IR"));
}

#[test]
fn patterns_of_a_compilers_test_become_names() {
    let test = "; RUN: llc %s\n; CHECK-LABEL: f(\n; SM80: ld.u32 [[A:%r[0-9]+]], [%rd{{[0-9]+}}];\n; CHECK-NOT: trap;\n\
        ; CHECK-DAG: st.u32 [[[P:%rd[0-9]]]], [[A]];\ndefine void @f() {}\n";
    assert_eq!(instructions(&unwrapped(test)), ["ld.u32 %A, [%rd0];", "st.u32 [%P], %A;"]);
}

#[test]
fn an_excerpt_is_read_without_what_it_leaves_out() {
    let inner = unwrapped(
        ".global .b8 t[9] = {1, 2, ...};\n.entry k(...)\n{\nmov.u32 %r1, 1; // so...\n  [... 20 lines ...]\nret;\n…\n",
    );
    assert_eq!((instructions(&inner).len(), error_codes(&inner)), (2, vec![]));
}

#[test]
fn a_diff_has_two_sides_and_only_its_hunks_of_ptx() {
    let diff = "--- a/README\n+++ b/README\n@@ -1 +1 @@\n-old words\n+new words\n--- a/k.ptx\n+++ b/k.ptx\n@@ -4,3 +4,3 @@ k(\n {\n\
        -\tmul.f32 %f1, %f2, %f3;\n+\tadd.f32 %f1, %f2, %f3;\n\tret;\n\\ No newline at end of file\n";
    let new = unwrapped(diff);
    let old = new.old_side().unwrap();
    assert!(new.origin().unwrap().has(Wrapping::Diff));
    assert_eq!(
        [&old, &new].map(instructions),
        [["mul.f32 %f1, %f2, %f3;", "ret;"], ["add.f32 %f1, %f2, %f3;", "ret;"]]
    );
    assert_eq!([&old, &new].map(|side| side.instructions().next().unwrap().node().position().line), [10, 11]);
    assert_eq!([&old, &new].map(error_codes), [[], []]);
}

#[test]
fn damaged_wrappings_give_positions_inside_the_original() {
    let mut random = Rng::with_seed(18);
    let pieces = [
        "\"", "'", "\\", "\n", "é", "\x1B[", "%", "{{", "]]", "asm(", "...", "@@ -1 ", "R\"(", "/*", "\\u{",
        "\0",
    ];
    let texts = wrappings(MODULE)
        .into_iter()
        .map(|it| it.1)
        .chain(["inline-asm.cu", "filecheck-test.ll"].map(|it| fixture(&format!("intake/{it}"))));
    for original in texts {
        for _ in 0..60 {
            let mut text = original.clone();
            for _ in 0..random.usize(1..5) {
                let at = (0..=random.usize(..=text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap();
                if random.u8(..8) == 0 {
                    text.truncate(at)
                } else {
                    text.insert_str(at, random.choice(pieces).unwrap())
                }
            }
            let Some(inner) = Document::parse(&*text).unwrapped() else { continue };
            assert!(
                check(&inner).iter().all(|it| text.get(inner.original_span(it.span).range()).is_some()),
                "{text}"
            );
            assert_eq!(
                Document::parse(inner.text_in_place()).instructions().count(),
                inner.instructions().count(),
                "{text}"
            );
        }
    }
}

#[test]
fn templates_are_read_however_libraries_lay_them_out() {
    let source = r#"
        asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16" "{%0}, [%1];" : "=r"(a) : "r"(b));
        asm("add.s32 \n %0, \n %1, 1;" : "=r"(a) : "r"(b));
        asm(
        #if NEW
            "ld.global.L2::128B.u32 %0, [%1];"
        #else
            "ld.global.u32 %0, [%1];"
        #endif
            : "=r"(a) : "l"(p));
        asm("{ .reg .pred p;"); asm("@p trap; }");"#;
    for text in [source.to_owned(), format!("import cupy\nkernel = cupy.RawKernel(r'''{source}''', 'k')")] {
        let inner = unwrapped(&text);
        let opcodes: Vec<_> = inner.instructions().map(|it| it.opcode()).collect();
        assert_eq!(
            (opcodes, error_codes(&inner)),
            (vec!["ldmatrix", "add", "ld", "trap"], vec![]),
            "{}",
            inner.text()
        );
    }
    assert_eq!(
        error_codes(&unwrapped(r#"void f() { asm("mov.u32 %0, 1" : "=r"(a)); }"#)),
        [Code::MissingSemicolon]
    );
    let python = unwrapped("def f(x):\n  return asm_of(f\"{{ shl.b32 $0, $1, {n}; }}\", x)\n");
    assert_eq!(
        (instructions(&python), error_codes(&python)),
        (vec!["shl.b32 $0, $1, /*n*/ 1;".into()], vec![])
    );
}

#[test]
fn a_hunk_may_start_or_end_within_a_header_or_a_call() {
    let hunks = [
        " \t.param .u64 a,\n-\t.param .u32 b,\n+\t.param .u64 b,\n \t.param .u32 c,\n",
        " )\n-.maxntid 128\n+.maxntid 256\n {\n",
        " \tparam0\n \t);\n+\tmembar.gl;\n \tcall.uni (retval0),\n \tf,\n",
        " }\n-.entry k(\n+.visible .entry k(\n \t.param .u64 a,\n",
    ];
    for hunk in hunks.map(String::from).into_iter().chain([hunks.join("@@ -9 +9 @@\n")]) {
        let new = unwrapped(&format!("--- a/k.ptx\n+++ b/k.ptx\n@@ -1 +1 @@\n{hunk}"));
        let old = new.old_side().unwrap();
        assert_eq!([&old, &new].map(error_codes), [[], []], "{}", new.text());
        assert!(
            diff::modules(old.module(0), new.module(0))
                .iter()
                .any(|part| part.differences().next().is_some()),
            "{hunk}"
        );
    }
}
