//! Diagnostics as a reader sees them. `cargo insta review` or `INSTA_UPDATE=always` refreshes them.

use crate::support::*;

fn reports(sources: impl IntoIterator<Item = String>) -> String {
    let report = |source: String| {
        let result = run_on(&["check", "--syntax-only", "-"], &source);
        let excerpt = result.stdout.strip_suffix("-: 1 error\n");
        excerpt.unwrap_or_else(|| panic!("not one error in {source}:\n{}", result.stdout)).to_owned()
    };
    sources.into_iter().map(report).collect()
}

#[test]
fn mistakes_in_a_body() {
    let statements = [
        "add.s32 %r1, %r2, 1",
        "add.s32 %r1 %r2, 1;",
        "add.s32 %r1, %r2,;",
        "add s32 %r1, %r2, 1;",
        "%r1 = %r2 + 1;",
        "ld.global.f32 %f1, [%rd1;",
        "ld.global.f32 %f1, [%rd1-4];",
        "ld.global.f32 %f1, [%rd1+%rd2];",
        "ld.global.v2.f32 {%f1, %f2, [%rd1];",
        "mov.f32 %f1, 1.0f;",
        "mov.f32 %f1, 0f3F80;",
        "mov.s32 %r1, −1;",
        "@%p1, bra DONE;",
        "mov.s32 %r1, 1; # one",
        "mov.s32 %r1, 1; ; one",
        ".reg %r<4>;",
        ".reg .b32 %r<4;",
        ".rge .b32 %r<4>;",
        ".shared .f32 .align 4 tile[64];",
        ".shared .f32 tile[N];",
        ".pragma \"nounroll;",
        ".maxntid 256",
        "/* never closed",
    ];
    insta::assert_snapshot!(reports(
        statements.map(|statement| format!("{HEADER}.entry k()\n{{\n    {statement}\n    ret;\n}}\n"))
    ));
}

#[test]
fn mistakes_in_a_module() {
    let items = [
        ".address_size 64;",
        "#define N 4",
        ".entry k()\n{\n    ret;\n",
        ".entry k()\n{\n    ret;\n}\n}",
        ".entry k()\n    ret;\n}",
        ".entry k();\n{\n}",
        ".entry (.param .u64 a)\n{\n}",
        ".visible .entyr k(.param .u64 a)\n{\n}",
        ".entry k(.param .u64 a .param .u64 b)\n{\n}",
        ".entry k(.param .u64 a,)\n{\n}",
        ".entry k(float* a)\n{\n}",
        ".entry k() .maxntid 1, 2, 3, 4\n{\n}",
        "mov.u32 %r1, 0;",
    ];
    insta::assert_snapshot!(reports(items.map(|item| format!("{HEADER}{item}"))));
}

#[test]
fn pasted_text_and_what_is_not_ptx() {
    let files = [
        "corpus/pasted/compiler-explorer.txt",
        "corpus/pasted/markdown-fence.txt",
        "corpus/pasted/nvrtc-buffer.ptx",
        DUMP,
        "corpus/not-ptx/binary.cubin",
        "corpus/not-ptx/cuda-source.cu",
        "corpus/not-ptx/sass-listing.txt",
    ];
    insta::assert_snapshot!(run(&[&["check", "--syntax-only"], &files[..]].concat()).stdout);
}
