//! Rewrites a kernel and prints it: `cargo run -p ptxplore-core --example rewrite`.

use std::error::Error;

use ptxplore_core::{
    Document,
    print::{Style, format},
    rewrite::{Builder, Edits, Operand, Statement, rename},
};

const HALVE: &str = "\
.version 8.0
.target sm_80
.address_size 64

.visible .entry halve(.param .u64 data)
{
    .reg .f32 %f<2>;
    .reg .b64 %rd<2>;

    ld.param.u64 %rd0, [data];
    cvta.to.global.u64 %rd1, %rd0;
    ld.global.f32 %f0, [%rd1];
    div.rn.f32 %f1, %f0, 2.0; // halve it
    membar.gl;
    st.global.f32 [%rd1], %f1;
    ret;
}
";

fn main() -> Result<(), Box<dyn Error>> {
    let document = Document::parse(HALVE);
    let mut edits = Edits::new(&document);
    for old in document.instructions() {
        match old.opcode() {
            // Multiply instead of dividing.
            "div" => {
                let multiply =
                    Builder::new("mul.rn.f32").operands(old.operands().take(2)).operands([Operand::F32(0.5)]);
                edits.replace(old.node(), &multiply.build()?)?;
            }
            "membar" => edits.remove(old.node())?,
            // Store only what is a number.
            "st" => {
                let test = Builder::new("testp.number.f32").operands(["%valid", "%f1"].map(Operand::name));
                let store = Builder::new("st.global.f32").when("%valid").operands(old.operands());
                edits.insert_before(old.node(), &Statement::parse(".reg .pred %valid;")?)?;
                edits.insert_before(old.node(), &test.build()?)?;
                edits.replace(old.node(), &store.build()?)?;
            }
            _ => {}
        }
    }
    let document = edits.apply()?;

    let kernel =
        document.modules().flat_map(|module| module.functions()).next().ok_or("there is no kernel")?;
    let document = rename(kernel.node(), "halve_numbers")?;

    print!("{}", format(&document, Style::Aligned));
    Ok(())
}
