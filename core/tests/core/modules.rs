//! The checker on whole modules, against the verdicts of `ptxas` in `tests/conformance/modules/`.

use std::{collections::BTreeMap, time::Instant};

use ptxplore_core::{Code, Diagnostic, Document, Severity, Span, check::check};

use crate::{
    known_misses::assert_known_misses,
    support::{files_in, fixtures, read},
};

struct Case {
    text: String,
    is_valid: bool,
}

fn header(version: &str, target: &str) -> String {
    let address_size = if version >= "2.3" { ".address_size 64\n" } else { "" };
    format!(".version {version}\n.target {target}\n{address_size}")
}

/// Every case, by `file/name`.
fn cases() -> BTreeMap<String, Case> {
    let mut cases = BTreeMap::new();
    let files = files_in(&fixtures().join("../conformance/modules"));
    for path in files.iter().filter(|path| path.extension().is_some_and(|extension| extension == "txt")) {
        for case in format!("\n{}", read(path)).split("\n=== ").skip(1) {
            let (title, rest) = case.split_once("\n--- ").expect("a verdict: run `./x verdicts --write`");
            let (verdict, body) = rest.split_once('\n').unwrap();
            let (name, platform) =
                title.strip_suffix(']').and_then(|title| title.split_once(" [")).unwrap_or((title, ""));
            let header = platform.split_once(' ').map(|(version, target)| header(version, target));
            let case =
                Case { text: header.unwrap_or_default() + body, is_valid: verdict.starts_with("accept") };
            let name = format!("{}/{name}", path.file_stem().unwrap().display());
            assert!(cases.insert(name, case).is_none(), "`{title}` is there twice");
        }
    }
    cases
}

fn problems(text: &str) -> Vec<Diagnostic> {
    check(&Document::parse(text)).into_iter().filter(|found| found.severity != Severity::Note).collect()
}

#[track_caller]
fn only_error(text: &str) -> Diagnostic {
    let mut errors: Vec<_> = problems(text).into_iter().filter(Diagnostic::is_error).collect();
    assert_eq!(errors.len(), 1, "{errors:#?} in\n{text}");
    errors.remove(0)
}

fn line_at(text: &str, span: Span) -> &str {
    text.lines().nth(text[..span.start as usize].matches('\n').count()).unwrap().trim()
}

#[test]
fn verdicts_agree_with_ptxas() {
    let cases = cases();
    assert!(cases.len() >= 350);
    let differing = |is_valid: bool| -> Vec<&str> {
        let differs = |case: &Case| {
            case.is_valid == is_valid && problems(&case.text).iter().any(Diagnostic::is_error) == is_valid
        };
        cases.iter().filter(|(_, case)| differs(case)).map(|(name, _)| name.as_str()).collect()
    };
    assert_eq!(differing(true), [""; 0], "false errors");
    assert_known_misses("modules", differing(false).into_iter().map(str::to_owned));
}

#[test]
fn a_mistake_gets_one_error_at_its_place() {
    use Code::*;
    #[rustfmt::skip]
    let expected = [
        ("header/no target", BadHeader, ".version 9.2", "a `.target` must follow `.version`"),
        ("header/target before version", BadHeader, ".version 9.2", "must come first"),
        ("header/version 7.9", BadHeader, "7.9", "after 7.8 came 8.0"),
        ("header/sm_90a in PTX 7.8", NeedsVersion, "sm_90a", "needs `.version 8.0` or later"),
        ("header/unknown option", UnknownWord, "fast", "`fast` is not a target"),
        ("header/target inside a function lowers it", NeedsTarget, "redux.sync.add.u32", "target is sm_75"),
        ("header/debug with no sections", BadHeader, "debug", "no `.section`"),
        ("declarations/misspelt type", UnknownWord, ".i32", "`.i32` is not a type"),
        ("declarations/bf16 register", UnknownWord, ".bf16", "declare this as `.b16`"),
        ("declarations/module register", Misplaced, ".reg", "belongs inside a function"),
        ("declarations/tex in PTX 9.2", Removed, ".tex", "removed in PTX 1.5"),
        ("declarations/alignment 24", BadConstant, "24", "power of two"),
        ("declarations/vector of four doubles", BadDeclaration, ".v4", "`.v4 .f64` has 256"),
        ("declarations/shared array with no bound", BadDeclaration, "[]", "`a` needs a size"),
        ("declarations/constant texture", WrongSpace, ".const", "must be `.global`"),
        ("declarations/unified on sm_80", NeedsTarget, ".unified", "needs sm_90 or newer"),
        ("initialisers/shared initialised", BadInitializer, "1", "takes no initial value"),
        ("initialisers/long array", BadInitializer, "4", "room for 3 elements, but the list has 4"),
        ("initialisers/integer for a double", BadInitializer, "0", "an integer, but the variable is `.f64`"),
        ("initialisers/address in b64", BadInitializer, "g", "needs `.u64` or `.u32`"),
        ("initialisers/address of a later variable", Undeclared, "g", "`g` is not declared"),
        ("initialisers/mask of two bytes", BadConstant, "0xFFFF", "one whole byte"),
        ("scopes/range then a member", Duplicate, "%r3", "`%r3` is already declared"),
        ("scopes/member then its range", Duplicate, "%r", "`%r3` is already declared"),
        ("scopes/extern then another bound", Mismatch, "a", "`.b8[4]` here, but was declared as `.b8[8]`"),
        ("scopes/branch targets past the labels", Undeclared, "L<3>", "includes `L2`"),
        ("scopes/branch targets after their use", Undeclared, "t", "must be declared above"),
        ("functions/definition twice", Duplicate, "f", "`f` is already defined"),
        ("functions/prototype never defined", Undefined, "f", "never defined"),
        ("functions/prototype with another size", Mismatch, ".param .b32 a", "but `.b64` in the other"),
        ("functions/most and required block size", BadDeclaration, ".reqntid 256", "that has `.maxntid`"),
        ("functions/block size on a function", Misplaced, ".maxntid 256", "only for a kernel"),
        ("functions/kernel parameters padded past the limit", BadDeclaration, "b", "ends at byte 32768"),
        ("functions/alias of a weak function", BadDeclaration, "f", "cannot have an alias"),
        ("calls/too many arguments", Mismatch, "2", "`f` takes 1 argument, but this call passes 2"),
        ("calls/wider variable", Mismatch, "x", "`x` is `.b64`, but the parameter is `.b32`"),
        ("calls/less aligned array", Mismatch, "x", "aligned to 4, but the parameter is aligned to 8"),
        ("calls/call to a kernel", OperandKind, "e", "can be launched but not called"),
        ("calls/wrong type for a prototype", Mismatch, "a", "but the parameter is `.b32`"),
        ("debug/file number twice", Duplicate, "1", "already a file 1"),
        ("debug/inlined with a missing label", Undeclared, "t", "`.debug_str`"),
    ];
    let cases = cases();
    for (name, code, place, words) in expected {
        let text = &cases[name].text;
        let error = only_error(text);
        assert_eq!((error.code, &text[error.span.range()]), (code, place), "{name}");
        assert!(error.message.contains(words), "{name}: {}", error.message);
    }
}

#[test]
fn an_error_shows_the_declaration_that_it_disagrees_with() {
    let cases = cases();
    let argument = &cases["calls/wider variable"].text;
    assert_eq!(&argument[only_error(argument).related.unwrap().span.range()], ".param .b32 a");
    let label = &cases["scopes/register then a label"].text;
    let error = only_error(label);
    assert_eq!(
        [error.related.unwrap().span, error.span].map(|span| line_at(label, span)),
        [".reg .b32 L;", "L: ret;"]
    );
}

#[test]
fn a_fix_makes_the_module_valid() {
    let cases = cases();
    for name in [
        "header/version 7.9",
        "header/sm_90a in PTX 7.8",
        "header/target with no underscore",
        "header/address size twice",
        "declarations/bf16 register",
        "declarations/alignment 24",
        "declarations/unknown attribute",
        "initialisers/integer for a float",
        "initialisers/unknown property",
        "scopes/extern then private",
        "functions/extern with a body",
        "functions/kernel with register parameter",
        "functions/pointer in a function",
    ] {
        let mut text = cases[name].text.clone();
        let fix = only_error(&text).fix.expect(name);
        text.replace_range(fix.span.range(), &fix.replacement);
        assert_eq!(problems(&text), [], "{name}");
    }
}

#[test]
fn a_snippet_is_not_blamed_for_what_it_lacks() {
    for snippet in [
        ".reg .b32 %r<4>;\n.local .b8 stack[8];\n.param .b32 argument;",
        ".func f();\n.global .u64 table[] = {f, g, generic(h)};",
        ".target sm_80, debug\n.global .samplerref s;",
        ".visible .entry k() .maxntid 128",
        "t: .branchtargets A, L<3>;\nu: .calltargets f;\ncall (r), g, (1);",
        ".loc 1 2 3, function_name s, inlined_at 1 9 3\nret;",
        ".alias g, f;",
    ] {
        assert_eq!(problems(snippet), [], "{snippet}");
    }
    assert_eq!(only_error(".func f(.param .b32 a);\ncall f, (1, 2);").code, Code::Mismatch);
}

#[test]
fn unknown_words_are_warnings_in_a_newer_module() {
    let body = ".global .f8 a;\n.global .attribute(.pinned) .b32 b;\n.entry k() .language \"mojo\" { ret; }";
    let found = problems(&(header("99.0", "sm_200") + body));
    assert_eq!(
        found.iter().map(|found| (found.severity, found.code)).collect::<Vec<_>>(),
        [(Severity::Warning, Code::UnknownWord); 4]
    );
}

#[test]
fn a_syntax_error_causes_no_other() {
    for body in [
        ".func f(.param .b32 a);\n.func f(.param .b32 a,) { ret; }\n.entry k() { call f, (1); ret; }",
        ".func f();\n.fnuc f() { ret; }",
        ".global .u32 a[2] = {1, 2, 3 4};",
    ] {
        only_error(&(header("9.2", "sm_80") + body));
    }
}

#[test]
fn demangled_functions_may_share_a_name() {
    assert_eq!(
        problems(&(header("9.2", "sm_80") + &".func A::A(int)(.param .b32 a) { ret; }\n".repeat(2))),
        []
    );
}

#[test]
fn numbers_and_long_lists_cost_no_more_than_their_text() {
    let names = |stem: &str, end: &str| {
        (0..30_000).map(|index| format!("{stem}{index}{end}")).collect::<Vec<_>>().join(", ")
    };
    let text = header("9.2", "sm_80")
        + &format!(".global .b32 {};\n", names("g", ""))
        + ".global .b8 huge[4000000000][4000000000] = {{1}};\n"
        + &format!(".extern .func f({});\n", names(".param .b32 p", ""))
        + &format!(".entry k() {{\n.reg .b32 {}, {};\n", names("a", ""), names("r", "_<4000000000>"))
        + "t: .branchtargets L<4000000000>;\n"
        + &"call f, (a29999);\n".repeat(30_000)
        + "}";
    let start = Instant::now();
    assert!(
        problems(&text)
            .iter()
            .all(|found| matches!(found.code, Code::Undeclared | Code::Mismatch | Code::TooMany))
    );
    assert!(start.elapsed().as_secs() < 30);
}
