//! The expressions of registers: that they are true, and that they read well.

mod loops;
mod random_kernel;
mod reading;
mod robustness;
mod soundness;

use ptxplore_core::{Analysis, Document, values::Printer};

/// A kernel with the pointer `x` in `%x`, the number `n` in `%n` and `%tid.x` in `%t`.
pub fn kernel(directives: &str, body: &str) -> Analysis {
    let analysis = Analysis::new(Document::parse(format!(
        ".version 8.8\n.target sm_90\n.address_size 64\n.extern .shared .align 16 .b8 smem[];\n\
         .entry k(.param .u64 x, .param .u32 n, .param .align 8 .b8 k_param_2[24]) {directives} {{\n\
         .reg .b32 %t, %n, %r<20>; .reg .b64 %x, %rd<20>; .reg .b16 %h<4>; .reg .f32 %f<9>; .reg .pred %p<9>;\n\
         .shared .align 16 .b8 _ZZ1kE4tile[16384]; ld.param.u64 %x, [x]; ld.param.u32 %n, [n]; mov.u32 %t, %tid.x;\n\
         {body}\n}}"
    )));
    let errors: Vec<_> = analysis.diagnostics().finish().into_iter().filter(|it| it.is_error()).collect();
    assert_eq!(errors, [], "in {body}");
    analysis
}

/// Asks a printer about the last instruction of a text's first function or snippet.
fn about_last<T>(analysis: &Analysis, ask: impl Fn(Printer<'_>, usize) -> T) -> T {
    let item = analysis.instructions().next().unwrap().node().item();
    let values = analysis.values(item).finish().unwrap();
    ask(Printer::new(&values, analysis), values.flow().instructions().len() - 1)
}

fn last_hint(analysis: &Analysis) -> String {
    about_last(analysis, |printer, last| printer.hint(last).unwrap_or_default())
}

/// Checks the hint of each body's last instruction.
#[track_caller]
fn assert_hints(directives: &str, cases: &[(&str, &str)]) {
    let found = cases.iter().map(|&(body, expected)| (body, expected, last_hint(&kernel(directives, body))));
    let wrong: Vec<_> = found.filter(|(_, expected, found)| expected != found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn zz_dump() {
    let Ok(path) = std::env::var("DUMP") else { return };
    let analysis = Analysis::new(Document::parse(std::fs::read_to_string(path).unwrap()));
    for function in analysis.module(0).unwrap().functions() {
        let Some(values) = analysis.values(function.node()).finish() else { continue };
        let printer = Printer::new(&values, &analysis);
        for (index, &id) in values.flow().instructions().iter().enumerate() {
            let text = analysis.node(id).unwrap().preview(60);
            if let Some(hint) = printer.hint(index) {
                println!("{text:60} {hint}");
            }
        }
        (0..values.flow().loops().len()).for_each(|it| println!("LOOP {}", printer.counted_loop(it)));
    }
}
