//! Real modules, pasted text, and what is not PTX.

use ptxplore_core::{Code, Document, stats::Stats, syntax::Kind};

use crate::support::*;

fn counts(document: &Document) -> [usize; 3] {
    let stats = Stats::of(document.modules());
    assert_eq!(stats.instructions, document.instructions().count());
    assert_eq!(stats.instructions, stats.opcodes.values().sum::<usize>());
    [stats.entries, stats.funcs, stats.instructions]
}

#[test]
fn modules_have_the_manifests_counts() {
    for root in roots() {
        for (path, expected) in table(&root.join("corpus/MANIFEST.tsv"), ["entries", "funcs", "instructions"])
        {
            let document = Document::parse(read(&path));
            assert_eq!(errors(&document), [], "{path:?}");
            assert_eq!(counts(&document), expected, "{path:?}");
        }
    }
}

#[test]
fn quirks_parse_without_a_remark() {
    for path in roots().iter().flat_map(|root| files_in(&root.join("quirks"))) {
        assert_eq!(codes(&Document::parse(read(&path))), [], "{path:?}");
    }
    for (name, expected) in [
        ("call_over_many_lines", [1, 1, 13]),
        ("debug_sections", [1, 0, 1]),
        ("guarded_instructions", [1, 0, 10]),
        ("indirect_control_flow", [1, 1, 12]),
        ("instruction_after_open_brace", [1, 0, 7]),
        ("integer_literal_bases", [1, 0, 7]),
        ("nested_scopes", [1, 0, 14]),
        ("one_element_braces", [1, 0, 5]),
        ("pointer_param_attributes", [1, 0, 5]),
        ("prototypes_over_many_lines", [1, 1, 4]),
    ] {
        assert_eq!(counts(&parse_valid(&fixture(&format!("quirks/{name}.ptx")))), expected, "{name}");
    }
}

#[test]
fn pasted_text_has_the_expected_count() {
    for root in roots() {
        for (path, [expected]) in table(&root.join("corpus/pasted/EXPECTED.tsv"), ["instructions"]) {
            assert_eq!(counts(&parse_valid(&read(&path)))[2], expected, "{path:?}");
        }
    }
}

/// The nodes of every instruction, with the words at their leaves.
fn instructions(document: &Document) -> Vec<(Kind, String)> {
    let nodes = document.instructions().flat_map(|instruction| instruction.node().descendants());
    let mangled = |text: &str| text.replace("scale(float*, float const*, float, int)", "_Z5scalePfPKffi");
    nodes.map(|node| (node.kind(), mangled(if node.has_children() { "" } else { node.text() }))).collect()
}

#[test]
fn pasted_text_has_the_clean_instructions_and_says_what_was_assumed() {
    let clean = instructions(&parse_valid(&fixture("corpus/pasted/clean.ptx")));
    for (name, notes) in [
        ("clean.ptx", &[][..]),
        ("compiler-explorer.txt", &[Code::Snippet, Code::DemangledNames]),
        ("bare-instructions.txt", &[Code::Snippet]),
        ("markdown-fence.txt", &[Code::Wrapper]),
        ("web-page-spaces.txt", &[Code::UnusualSpace]),
        ("powershell-redirect.ptx", &[]),
        ("notepad-bom.ptx", &[]),
        ("latin1-comment.ptx", &[]),
        ("wide-comment.ptx", &[]),
        ("nvrtc-buffer.ptx", &[Code::UnusualSpace]),
    ] {
        let document = Document::parse(fixture(&format!("corpus/pasted/{name}")));
        assert_eq!(instructions(&document), clean, "{name}");
        assert_eq!(codes(&document), notes, "{name}");
    }
}

#[test]
fn a_chat_answer_is_read_without_its_sentences() {
    let fenced = fixture("corpus/pasted/markdown-fence.txt");
    let document =
        parse_valid(&format!("Here's the PTX (for sm_80):\n\n{fenced}\nIt scales each element.\n"));
    assert_eq!((counts(&document), codes(&document)), ([1, 0, 19], vec![Code::Wrapper]));
}

#[test]
fn a_dump_is_split_into_modules() {
    let document = parse_valid(&fixture("corpus/pasted/cuobjdump-dump.txt"));
    assert_eq!(codes(&document), [Code::Wrapper, Code::SeveralModules]);
    assert_eq!(document.modules().filter(|module| module.target().is_some()).count(), 8);
}

#[test]
fn only_a_newer_version_excuses_an_unknown_directive() {
    assert_eq!(codes(&Document::parse(fixture("corpus/pasted/triton-isa-9.4.txt"))), []);
    let module = |version| format!(".version {version}\n.target sm_80\n.entry k() .novel 4 {{ ret; }}");
    assert_eq!(codes(&parse_valid(&module("99.0"))), [Code::NewerVersion, Code::UnknownDirective]);
    assert_eq!(errors(&Document::parse(module("8.0"))).len(), 1);
}

#[test]
fn what_is_not_ptx_gets_one_error_that_names_it() {
    for path in roots().iter().flat_map(|root| files_in(&root.join("corpus/not-ptx"))) {
        assert_eq!(codes(&Document::parse(read(&path))), [Code::NotPtx], "{path:?}");
    }
    for (text, name) in [
        (&*fixture("corpus/not-ptx/binary.cubin"), "cubin"),
        (&fixture("corpus/not-ptx/cuda-source.cu"), "CUDA C++"),
        (&fixture("corpus/not-ptx/sass-listing.txt"), "SASS"),
        ("int main() {\n  return 0;\n}\n", "CUDA C++"),
        ("define void @k(ptr %out) {\n  ret void\n}\n", "LLVM IR"),
        ("import triton\n\n@triton.jit\ndef add(x):\n    pass\n", "Python"),
        ("Fatbin elf code:\n================\narch = sm_80\n", "only machine code"),
    ] {
        let diagnostics = Document::parse(text).syntax_diagnostics();
        let [error] = &diagnostics[..] else { panic!("{name}: {diagnostics:?}") };
        assert!(error.is_error() && error.message.contains(name), "{name}: {error:?}");
        assert!(error.help.as_ref().unwrap().contains("ptx"), "{error:?}");
    }
}
