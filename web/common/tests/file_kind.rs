use std::fs;

use ptxplore_core::Document;
use ptxplore_web::file_kind::{FileKind, by_contents, by_name};

fn purpose(name: &str, text: &str) -> Result<FileKind, String> {
    by_name(name, text).unwrap_or_else(|| by_contents(&Document::parse(text)))
}

#[test]
fn each_file_has_its_purpose() {
    let log = "ptxas info    : Compiling entry function 'k' for 'sm_80'\nptxas info    : Used 8 registers\n";
    for (name, text, wanted) in [
        ("k.ptx", ".version 8.0", FileKind::Ptx),
        ("dump.txt", "mov.u32 %r1, %tid.x;", FileKind::Ptx),
        ("mistakes.ptx", ".entry k( { mvo %r1", FileKind::Ptx),
        ("misspelt.ptx", "mvo.u32 %r1, 1", FileKind::Ptx),
        ("jit.CU", "const char *ptx = R\"(\n.version 8.0\n.entry k() { ret; })\";", FileKind::Source),
        ("kernel.py", "x = 1", FileKind::Source),
        ("k.launch.json", r#"{"block": 32}"#, FileKind::Launch),
        ("build.log", log, FileKind::Log),
    ] {
        assert_eq!(purpose(name, text), Ok(wanted), "{name}");
    }
}

#[test]
fn anything_else_is_refused_with_the_cause() {
    for (name, text, cause) in [
        ("x.npy", "\u{fffd}NUMPY\x01\0v\0{'descr': '<f4'}\n\0\0\0\0\0\0\x01\x02\0\0\0\0", "a binary file"),
        ("notes.txt", "buy milk", "some other text"),
        ("data.csv", "a;b\n1;2\n", "some other text"),
        ("renamed.ptx", "__global__ void k() {}", "CUDA C++ source"),
        ("package.json", r#"{"name": "x"}"#, "not a launch"),
        ("data.json", "[1, 2]", "not a launch"),
        ("launch.json", r#"{"block": 32,}"#, "line 1 column 14"),
        ("failed.ptx", "\n", "it is empty"),
    ] {
        let reason = purpose(name, text).unwrap_err();
        assert!(reason.contains(cause), "{name}: {reason}");
    }
}

#[test]
fn all_that_people_paste_is_ptx() {
    for entry in
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/corpus/pasted")).unwrap()
    {
        let path = entry.unwrap().path();
        // Those that are not UTF-8 are decoded by the browser.
        if let Ok(text) = fs::read_to_string(&path)
            && !path.ends_with("EXPECTED.tsv")
        {
            assert_eq!(purpose("pasted", &text), Ok(FileKind::Ptx), "{}", path.display());
        }
    }
}
