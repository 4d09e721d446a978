//! Source lines, and the noise that can be hidden.

use ptxplore_core::{
    Document, demangle,
    flow::{SourceLine, SourceMap},
    syntax::Noise,
};

use crate::support::{items, samples};

#[test]
fn inlined_instructions_count_for_each_call_on_their_chain() {
    let document = Document::parse(
        ".entry k() { trap;\n//k.cu:12   f(x);\n\t.loc 1 12 20\nret;
        .loc 2 216 16, function_name a, inlined_at 1 12 20
        .loc 2 196 12, function_name b, inlined_at 2 216 16\nexit;\n.loc 1 0 0\nret; }\n.file 2 \"lib.h\"",
    );
    let map = SourceMap::of(items(&document).next().unwrap());
    let chains =
        [0, 1, 2, 3].map(|instruction| map.chain(instruction).map(|place| place.line).collect::<Vec<_>>());
    assert_eq!(chains, [vec![], vec![12], vec![196, 216, 12], vec![]]);

    let call = SourceLine::new(1, 12);
    assert_eq!(map.lines()[&call], [1, 2]);
    assert_eq!(&document.text()[map.embedded_text(call).unwrap().range()], "  f(x);");
    assert_eq!(SourceLine::new(2, 196).path(document.module(0).unwrap()), Some("lib.h"));
}

#[test]
fn the_lines_of_inline_assembly_keep_the_place_of_its_statement() {
    let document = Document::parse(
        ".entry k() { .loc 1 17 29, function_name a, inlined_at 1 40 5
        // begin inline asm\n.loc 1 17 29\ntrap;\n.loc 1 18 29\ntrap;\n// end inline asm\n.loc 1 19 29\nret; }",
    );
    let map = SourceMap::of(items(&document).next().unwrap());
    let chains =
        [0, 1, 2].map(|instruction| map.chain(instruction).map(|place| place.line).collect::<Vec<_>>());
    assert_eq!(chains, [vec![17, 40], vec![17, 40], vec![19]]);
}

fn shown(text: &str, kinds: &[Noise]) -> String {
    let mut shown = text.to_owned();
    for span in Document::parse(text).noise(kinds).iter().rev() {
        shown.replace_range(span.range(), "");
    }
    shown
}

#[test]
fn noise_takes_whole_lines_only_when_nothing_else_is_on_them() {
    let text = "{\n\t.loc 1 2 3 // a.py\n\t.reg .b32 a; ret; // done\n\t.reg .b32 b;\n}";
    assert_eq!(shown(text, Noise::ALL), "{\n ret;\n}");
    assert_eq!(shown(text, &[Noise::Declarations]), "{\n\t.loc 1 2 3 // a.py\n ret; // done\n}");
}

#[test]
fn hiding_all_noise_hides_no_instruction() {
    for (name, text) in samples().filter(|(_, text)| text.len() < 100_000) {
        let count = |text: &str| Document::parse(text).instructions().count();
        assert_eq!(count(&shown(&text, Noise::ALL)), count(&text), "{name}");
    }
}

#[test]
fn a_parameter_is_demangled_with_its_function() {
    let name = demangle("_ZN2ns3sumIfEEvPT__param_12").unwrap();
    assert_eq!([name.short, name.full], ["sum<…>_param_12", "void ns::sum<float>(float*)_param_12"]);
}

#[test]
fn paths_are_decoded_unless_their_backslashes_are_bare() {
    let decoded = |path: &str| {
        let document = Document::parse(format!(".file 1 \"{path}\""));
        let (place, module) = (SourceLine::new(1, 1), document.module(0).unwrap());
        assert_eq!(place.path(module), Some(path));
        place.decoded_path(module).unwrap().into_owned()
    };
    assert_eq!(decoded(r"/src/\303\251 b\\c\tt.cu"), "/src/é b\\c\tt.cu");
    assert_eq!(decoded(r"C:\\new\\101\\\346\240\270.cu"), r"C:\new\101\核.cu");
    assert_eq!(decoded(r"\\\\host\\k.cu"), r"\\host\k.cu");
    assert_eq!(decoded(r"Ren\351/k.cu"), "Ren\u{FFFD}/k.cu");
    #[rustfmt::skip]
    let bare = [
        "/é/k.cu", r"c:\temp\new.cu", r"c:\2011.cu", r"src\new.cu", r"src\101.cu", r"\\host\src\k.cu", r"/a\",
        r"/a\30", r"/a\777", r"C:/vs2005/VC/\INCLUDE\time.h",
    ];
    bare.into_iter().for_each(|path| assert_eq!(decoded(path), path));
}
