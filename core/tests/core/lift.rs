//! PTX as CUDA C++. `./x round-trip` checks with nvcc that it computes the same.

use fastrand::Rng;
use ptxplore_core::{Analysis, Document, Span};

use crate::support::*;

/// Every module of a text.
fn lifted(text: &str) -> String {
    let analysis = Analysis::new(Document::parse(text));
    analysis.modules().map(|module| analysis.module_code(module, |_| true).finish().to_string()).collect()
}

/// A kernel with a pointer in `%rd1`, and its numbers `a` and `b` in `%r1` and `%r2`.
fn kernel(body: &str) -> String {
    lifted(&format!(
        ".entry k(.param .u64 p, .param .u32 a, .param .u32 b) {{
            .reg .pred %p<9>; .reg .b32 %r<9>; .reg .f32 %f<9>; .reg .b64 %rd<9>;
            ld.param.u64 %rd1, [p]; ld.param.u32 %r1, [a]; ld.param.u32 %r2, [b];
            {body}
        }}"
    ))
}

#[track_caller]
fn assert_has(code: &str, lines: &[&str]) {
    let trimmed = code.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    assert!(trimmed.contains(&lines.join("\n")), "{code}");
}

/// Set `UPDATE_SNAPSHOTS` to write them anew.
#[test]
fn familiar_kernels_read_as_recorded() {
    let kernels =
        ["saxpy", "matmul_tiled", "tree_reduce"].map(|name| (name, format!("execution/kernels/{name}.ptx")));
    for (name, path) in kernels.into_iter().chain([("triton_softmax", "lift/triton_softmax.ptx".into())]) {
        let (code, snapshot) = (lifted(&fixture(&path)), fixtures().join(format!("lift/{name}.cu")));
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            std::fs::write(&snapshot, &code).unwrap();
        }
        assert_eq!(code, read(&snapshot), "{name}");
    }
}

#[test]
fn every_sample_lifts_with_all_its_kernels() {
    for (name, text) in samples() {
        let (code, document) = (lifted(&text), Document::parse(&*text));
        let functions = document.modules().flat_map(|module| module.functions());
        let kernels = functions.filter(|function| function.is_entry() && function.body().is_some()).count();
        assert!(code.matches("extern \"C\" __global__").count() >= kernels, "{name}");
        assert!(code.bytes().all(|byte| byte == b'\n' || (b' '..=b'~').contains(&byte)), "{name}");
    }
}

#[test]
fn teaching_kernels_are_short_and_structured() {
    for root in roots() {
        let (mut statements, mut instructions, mut kernels, mut with_goto) = (0, 0, 0, 0);
        let files = files_in(&root.join("execution/kernels"));
        for path in files.iter().filter(|path| path.extension().is_some_and(|it| it == "ptx")) {
            let (text, code) = (read(path), lifted(&read(path)));
            // Helpers and declarations count too.
            let starts = ["if ", "} else if ", "for ", "while ", "switch "];
            let is_statement =
                |line: &&str| line.ends_with(';') || starts.iter().any(|it| line.starts_with(it));
            statements += code.lines().map(str::trim).filter(is_statement).count();
            instructions += Document::parse(text).instructions().count();
            (kernels, with_goto) = (kernels + 1, with_goto + usize::from(code.contains("goto ")));
        }
        println!(
            "{statements} statements for {instructions} instructions; {with_goto} of {kernels} have a goto"
        );
        assert!(2 * statements <= instructions && 5 * with_goto <= kernels);
    }
}

#[test]
fn arithmetic_keeps_the_meaning_of_ptx() {
    let code = kernel(
        "mul.lo.s32 %r3, %r1, %r2; shr.s32 %r4, %r1, 1; shr.s32 %r5, %r4, 2; shr.s32 %r6, %r2, 3; add.s32 %r7, %r5, %r6; st.v2.u32 [%rd1], {%r3, %r7};",
    );
    assert_has(&code, &["p[0] = make_uint2(a * b, (unsigned)(((int)a >> 1) >> 2) + (b >> 3));"]);
    assert_has(&kernel("shl.b32 %r3, %r1, %r2; st.u32 [%rd1], %r3;"), &["p[0] = shl_b32(a, b);"]);
    let product = |mul| {
        kernel(&format!(
            "ld.f32 %f1, [%rd1]; {mul}.f32 %f2, %f1, 3.0; add.rn.f32 %f3, %f2, 1.0; st.f32 [%rd1], %f3;"
        ))
    };
    assert_has(&product("mul.rn"), &["p[0] = __fmul_rn(p[0], 3.0f) + 1.0f;"]);
    assert_has(&product("mul"), &["p[0] = __fadd_rn(p[0] * 3.0f, 1.0f);"]);
}

#[test]
fn a_load_stays_before_a_store_and_a_swap_gets_a_temporary() {
    let code = kernel("ld.u32 %r3, [%rd1]; st.u32 [%rd1+4], %r1; st.u32 [%rd1+8], %r3;");
    assert_has(&code, &["unsigned v = p[0];", "p[1] = a;", "p[2] = v;"]);
    let code = kernel(
        "L: st.u32 [%rd1], %r1; mov.b32 %r3, %r1; mov.b32 %r1, %r2; mov.b32 %r2, %r3;
        ld.volatile.u32 %r4, [%rd1+4]; setp.ne.u32 %p1, %r4, 0; @%p1 bra L;",
    );
    assert_has(&code, &["unsigned t = b;", "unsigned t2 = a;", "a = t;", "b = t2;"]);
}

#[test]
fn a_loop_with_two_ways_out_is_still_tested_before_its_first_round() {
    let code = kernel(
        "mov.u32 %r3, 0; setp.lt.s32 %p1, %r1, 1; @%p1 bra DONE;
        L: ld.volatile.u32 %r4, [%rd1]; setp.eq.u32 %p2, %r4, 0; @%p2 bra END;
        add.s32 %r3, %r3, 1; setp.lt.s32 %p3, %r3, %r1; @%p3 bra L;
        DONE: setp.eq.u32 %p4, %r2, 0; @%p4 st.u32 [%rd1], 1;
        END: st.u32 [%rd1+4], 2;",
    );
    assert_has(&code, &["for (int k2 = 0; k2 < a; k2++) {"]);
}

#[test]
fn a_branch_to_the_next_block_moves_each_value_once() {
    let code = kernel(
        "mov.u32 %r3, 5; setp.eq.u32 %p1, %r1, 0; @%p1 bra END; st.u32 [%rd1], 1;
        mov.u32 %r3, 7; setp.eq.u32 %p2, %r2, 0; @%p2 bra END; END: st.u32 [%rd1+4], %r3;",
    );
    assert_has(&code, &["t = b == 0 ? 7 : 7;"]);
}

#[test]
fn an_unknown_instruction_may_write_its_registers() {
    let code = kernel("mov.b32 %r3, 1; future.b32 %r3, 7; st.u32 [%rd1], %r3;");
    assert!(
        code.contains("asm volatile(\"future.b32 %0, 7;\" : \"+r\"(") && !code.contains("p[0] = 1;"),
        "{code}"
    );
}

#[test]
fn deep_and_long_code_is_sliced_and_needs_little_stack() {
    const COUNT: usize = 1500;
    let nested =
        numbered(COUNT, |n| format!("L{n}: st.u32 [%rd1], {n}; setp.eq.u32 %p1, %r1, {n}; @%p1 bra E{n};"))
            + &numbered(COUNT, |n| format!("@%p1 bra L{0}; E{0}: st.u32 [%rd1], 0;", COUNT - 1 - n));
    let chain = numbered(4 * COUNT, |_| "mul.lo.u32 %r1, %r1, %r2; add.u64 %rd1, %rd1, %rd2;".into())
        + "st.u32 [%rd1], %r1;";
    for body in [nested, chain] {
        let analysis = Analysis::new(Document::parse(format!(".entry k() {{ {body} }}")));
        let (code, slices) = in_slices(analysis.code(items(&analysis).next().unwrap()));
        assert!(slices > 20 && code.unwrap().lines().iter().all(|line| line.indentation() < 64));
    }
}

#[test]
fn lines_and_instructions_lead_to_each_other_until_an_edit() {
    let mut analysis = Analysis::new(Document::parse(fixture("execution/kernels/saxpy.ptx")));
    let code_of = |analysis: &Analysis| analysis.code(last(analysis, "fma").item()).finish().unwrap();
    let code = code_of(&analysis);
    for instruction in analysis.instructions().map(|instruction| instruction.node()) {
        let mut lines = code.lines_of(instruction.id()).map(|line| &code.lines()[line]).peekable();
        assert!(lines.peek().is_some(), "{}", instruction.text());
        assert!(lines.all(|line| line.instructions().contains(&instruction.id())));
    }
    assert!(
        code.lines().iter().all(|line| line.pieces().map(|it| it.text).collect::<String>() == line.text())
    );
    let at = analysis.text().find("fma.rn").unwrap() as u32;
    analysis.edit(Span::new(at, at + 6), "fma.rz").unwrap();
    assert!(code_of(&analysis).to_string().contains("__fmaf_rz("));
}

#[test]
fn damaged_text_lifts() {
    let mut rng = Rng::with_seed(14);
    let mut paths = files_in(&fixtures().join("execution/kernels"));
    paths.extend(files_in(&fixtures().join("language")));
    for path in paths.iter().filter(|path| path.extension().is_some_and(|it| it == "ptx")) {
        let whole = read(path);
        for _ in 0..trials(&whole, 40) {
            let mut text = whole.clone();
            for _ in 0..4 {
                let (span, replacement) = random_edit(&mut rng, &text);
                text.replace_range(span.range(), &replacement);
            }
            assert!(lifted(&text).is_ascii(), "{text}");
        }
    }
}

#[test]
fn an_index_that_is_subtracted_keeps_its_sign() {
    let shared = |offset: u32| {
        kernel(&format!(
            ".shared .b32 s[64]; mov.u32 %r3, s; sub.s32 %r4, %r1, %r2; shl.b32 %r4, %r4, 2; sub.s32 %r5, %r3, %r4;
            ld.shared.u32 %r6, [%r5+{offset}]; st.u32 [%rd1], %r6;"
        ))
    };
    assert_has(&shared(96), &["p[0] = s[-(a - b) + 24];"]);
    assert_has(&shared(0), &["p[0] = *(s - (int)(a - b));"]);
    let code = kernel("cvt.s64.s32 %rd2, %r1; sub.s64 %rd3, %rd1, %rd2; st.u8 [%rd3], 0;");
    assert!(code.contains("(long long)a"), "{code}");
}

#[test]
fn a_name_that_a_header_or_the_code_itself_has_is_changed() {
    let code = lifted(
        ".global .u32 M_PI, unused, make_uint2; .entry k(.param .u32 INT_MAX) { .reg .b32 %r<3>; ld.param.u32 %r1, [INT_MAX];
        ld.volatile.global.u32 %r2, [unused]; st.global.u32 [make_uint2], %r1; st.global.v2.u32 [M_PI], {%r1, %r1}; }",
    );
    assert!(
        ["M_PI_", "INT_MAX_", "&unused_", "::make_uint2("].iter().all(|word| code.contains(word)),
        "{code}"
    );
}
