use ptxplore_core::Document;

const TEXT: &str =
    ".entry k(\n.param .u32 a\n)\n{\nret;\n{ exit; }\n}\n// done\n.global .b8 t[2] = {\n1, 2};";

fn fold_on(line: u32) -> Option<&'static str> {
    let document = Document::parse(TEXT);
    document.fold_at(document.line_span(line).start).map(|span| &TEXT[span.range()])
}

#[test]
fn a_line_folds_what_starts_on_it_and_keeps_the_closing_brace() {
    assert_eq!(fold_on(1), Some("\n.param .u32 a\n)\n{\nret;\n{ exit; }\n"));
    assert_eq!(fold_on(4), Some("\nret;\n{ exit; }\n"));
    assert_eq!(fold_on(9), Some("\n1, 2};"));
}

#[test]
fn other_lines_fold_nothing() {
    assert_eq!([2, 3, 5, 6, 7, 8, 10].map(fold_on), [None; 7]);
}

#[test]
fn the_list_has_the_fold_of_each_line() {
    let document = Document::parse(TEXT);
    let listed: Vec<_> = document.folds().map(|span| &TEXT[span.range()]).collect();
    assert_eq!(listed, Vec::from_iter((1..=10).filter_map(fold_on)));
}
