//! The expressions of registers: that they are true, and that they read well.

mod random_kernel;
mod soundness;

use ptxplore_core::{Analysis, Document, values::Printer};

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
