//! The checker on real files, and on the mistakes that people make.

use ptxplore_core::{
    Code, Diagnostic, Document, Severity,
    check::{Checking, check},
    explain, isa,
};

use crate::support::{files_in, fixtures, random_edit, read, roots, samples, trials};

fn module(header: &str, body: &str) -> Document {
    let declarations = ".reg .b32 %r<4>; .reg .f32 %f<4>; .reg .b64 %rd<3>; .reg .b16 %rs1; .reg .pred %p1;";
    Document::parse(format!(
        "{header}\n.address_size 64\n.shared .b32 tile[64];\n.entry k(.param .u64 out) {{\n{declarations}\n{body}\nDONE: ret;\n}}"
    ))
}

/// The one diagnostic of `body`, the text that it points at, and `body` after its fix.
fn judged(body: &str) -> (Diagnostic, String, Option<String>) {
    let mut document = module(".version 7.0\n.target sm_70", body);
    let [diagnostic] = &check(&document)[..] else { panic!("{body}: {:#?}", check(&document)) };
    let place = document.text()[diagnostic.span.range()].to_owned();
    let mended = diagnostic.fix.as_ref().map(|fix| {
        let line = document.position(fix.span.start).line;
        document.edit(fix.span, &fix.replacement).unwrap();
        assert_eq!(check(&document), [], "{body}");
        document.text()[document.line_span(line).range()].to_owned()
    });
    (diagnostic.clone(), place, mended)
}

#[test]
fn real_files_have_no_error() {
    let mut paths = files_in(&fixtures().join("../../public/examples"));
    let mut refused = Vec::new();
    for root in roots() {
        let manifest = read(&root.join("corpus/MANIFEST.tsv"));
        let rows = manifest.lines().map(|row| row.split('\t').collect::<Vec<_>>());
        refused.extend(rows.filter(|row| row[6] == "legacy").map(|row| row[0].to_owned()));
        let folders = ["execution/kernels", "execution/zluda"].map(|folder| root.join(folder));
        paths.extend(folders.iter().filter(|folder| folder.is_dir()).flat_map(|folder| files_in(folder)));
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ptx"));
    let others = paths.iter().map(|path| (path.display().to_string(), read(path)));
    for (name, text) in samples().chain(others) {
        if !name.contains("not-ptx")
            && !name.ends_with(".tsv")
            && !refused.iter().any(|path| name.ends_with(path))
        {
            assert_eq!(check(&Document::parse(text)).into_iter().find(Diagnostic::is_error), None, "{name}");
        }
    }
}

#[test]
fn a_type_error_points_at_the_operand_and_shows_the_declaration() {
    let document = module(".version 7.0\n.target sm_70", "add.s32 %r1, %f2, 1;");
    let error = check(&document).remove(0);
    assert_eq!(error.message, "`%f2` is `.f32`, but `add.s32` needs a 32-bit integer");
    assert_eq!(
        [error.span, error.related.unwrap().span].map(|span| &document.text()[span.range()]),
        ["%f2", "%f"]
    );
}

#[test]
fn each_mistake_has_its_code_and_place() {
    let mistakes = [
        ("add.s32 %r1, %r2;", Code::OperandCount, "add.s32 %r1, %r2;"),
        ("add.s32 1, %r2, %r3;", Code::OperandKind, "1"),
        ("add.s32 %r1, %tid.x, 1;", Code::OperandKind, "%tid.x"),
        ("add.b32 %r1, %r2, %r3;", Code::BadModifier, ".b32"),
        ("mul.wide.s32 %r1, %r2, 4;", Code::OperandType, "%r1"),
        ("mov.u32 %r1, 1/0;", Code::BadConstant, "1/0"),
        ("ld.global.u32 %r1, [tile];", Code::WrongSpace, "tile"),
        ("ld.global.v4.f32 {%f1, %f2}, [%rd1];", Code::OperandKind, "{%f1, %f2}"),
        ("st.param.u64 [out], %rd1;", Code::WrongSpace, "out"),
        ("@%r1 bra DONE;", Code::OperandType, "%r1"),
        ("bar.sync 16;", Code::BadConstant, "16"),
        ("shfl.down.b32 %r1, %r2, 1, 31;", Code::Removed, "shfl.down.b32"),
        ("{ .reg .b32 inner; } mov.u32 inner, 1; mov.u32 inner, 2;", Code::Undeclared, "inner"),
    ];
    for (body, code, place) in mistakes {
        let (error, found, _) = judged(body);
        assert_eq!((error.severity, error.code, found.as_str()), (Severity::Error, code, place), "{body}");
    }
}

#[test]
fn a_fix_gives_valid_ptx() {
    let fixes = [
        ("ad.s32 %r1, %r2, 1;", "add.s32 %r1, %r2, 1;"),
        ("ld.golbal.f32 %f1, [%rd1];", "ld.global.f32 %f1, [%rd1];"),
        ("div.f32 %f1, %f2, %f3;", "div.rn.f32 %f1, %f2, %f3;"),
        ("cvt.f32.s32 %f1, %r1;", "cvt.rn.f32.s32 %f1, %r1;"),
        ("cvt.f32.f64 %f1, %rd1;", "cvt.rn.f32.f64 %f1, %rd1;"),
        ("cvt.rn.f64.f32 %rd1, %f1;", "cvt.f64.f32 %rd1, %f1;"),
        ("mul.s32.lo %r1, %r2, %r3;", "mul.lo.s32 %r1, %r2, %r3;"),
        ("add.rn.rz.f32 %f1, %f2, %f3;", "add.rn.f32 %f1, %f2, %f3;"),
        ("add.f32 %f1, %f2, 1;", "add.f32 %f1, %f2, 1.0;"),
        ("ld.global.u32 %r1, %rd1;", "ld.global.u32 %r1, [%rd1];"),
        ("ld.param.u64 %rd1, [otu];", "ld.param.u64 %rd1, [out];"),
        ("cp.async.wait_all;", ".target sm_80"),
        ("szext.wrap.u32 %r1, %r2, 8;", ".version 7.6"),
        ("{ .reg .b32 %t<2>; mov.u32 %t7, 1; }", "{ .reg .b32 %t<8>; mov.u32 %t7, 1; }"),
    ];
    for (body, mended) in fixes {
        assert_eq!(judged(body).2.as_deref(), Some(mended), "{body}");
    }
}

#[test]
fn what_only_the_manual_forbids_is_a_warning() {
    for body in ["add.sat.sat.s32 %r1, %r2, %r3;", "ld.global.u32 %r1, [%rs1];"] {
        let (warning, ..) = judged(body);
        assert_eq!((warning.severity, warning.code), (Severity::Warning, Code::Tolerated), "{body}");
    }
}

#[test]
fn a_snippet_is_blamed_only_for_what_it_shows() {
    let errors = |text| {
        check(&Document::parse(text))
            .iter()
            .filter(|found| found.is_error())
            .map(|found| found.code)
            .collect::<Vec<_>>()
    };
    assert_eq!(errors("@%p1 bra NOWHERE; wgmma.fence.sync.aligned; ld.u32 %r1, [nothing];"), []);
    assert_eq!(errors("add.s32 %r1, %r2, 1.5;"), [Code::OperandType]);
}

#[test]
fn a_newer_module_may_have_what_is_unknown_here() {
    let found = check(&module(
        ".version 12.0\n.target sm_200",
        ".novel 4\nfrobnicate.u32 %r1;\nadd.novel.s32 %r1, %r2, 1;\nmov.u32 %r1, %novel;",
    ));
    assert!(!found.iter().any(Diagnostic::is_error), "{found:#?}");
    assert!(found.iter().filter(|diagnostic| diagnostic.severity == Severity::Warning).count() >= 4);
}

#[test]
fn optix_supplies_its_own_functions() {
    assert_eq!(
        check(&module(".version 7.0\n.target sm_70", "call (%r1), _optix_get_launch_index_x, ();")),
        []
    );
}

#[test]
fn damaged_files_are_checked_alike_in_slices_and_explained_without_a_panic() {
    let mut rng = fastrand::Rng::with_seed(3);
    for (name, text) in samples().filter(|(_, text)| text.len() < 40_000) {
        let mut document = Document::parse(text);
        for _ in 0..trials(document.text(), 6) {
            let (span, replacement) = random_edit(&mut rng, document.text());
            document.edit(span, &replacement).unwrap();
            let mut checking = Checking::new(&document);
            while checking.advance(&document, 64) {}
            let found = checking.finish(&document);
            assert_eq!(found, check(&document), "{name}");
            assert!(
                found.iter().all(|diagnostic| document.text().get(diagnostic.span.range()).is_some()),
                "{name}"
            );

            explain::complete(&document, span.start + replacement.len() as u32);
            for node in document.node_at(span.start).into_iter().flat_map(|node| node.ancestors()) {
                assert!(explain::topic(node).is_none_or(|topic| !topic.summary.is_empty()), "{name}");
                let resolved = ptxplore_core::syntax::ast::Instruction::cast(node).and_then(isa::resolve);
                assert!(
                    resolved.is_none_or(|resolved| !explain::instruction(&resolved).summary.is_empty()),
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn an_instruction_that_has_passed_is_judged_anew_when_its_meaning_changes() {
    for (passing, change, expected) in [
        ("add.s32 r, 1, 1;", "{ .reg .f32 r; add.s32 r, 1, 1; }", Code::OperandType),
        ("add.s32 r, r, 1;", "add.s32 r, r, 1/0;", Code::BadConstant),
        ("{ .reg .b32 s; mov.b32 s, 1; }", "mov.b32 s, 1;", Code::Undeclared),
        ("mov.u32 r, %laneid;", "mov.u32 r, %cluster_ctarank;", Code::NeedsTarget),
        (
            ".target sm_90 mov.u32 r, %cluster_ctarank;",
            ".target sm_80 mov.u32 r, %cluster_ctarank;",
            Code::NeedsTarget,
        ),
        ("{ .local .b32 v; ld.local.b32 r, [v]; }", ".shared .b32 v; ld.local.b32 r, [v];", Code::WrongSpace),
    ] {
        let codes = |body: &str| {
            let text = format!(".version 8.0\n.target sm_80\n.entry k() {{ .reg .b32 r; {body} }}");
            Vec::from_iter(check(&Document::parse(text)).iter().map(|diagnostic| diagnostic.code))
        };
        assert_eq!(codes(passing), []);
        assert_eq!(codes(&format!("{passing} {change}")), [expected], "{change}");
    }
}
