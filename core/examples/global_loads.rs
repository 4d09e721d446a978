//! Lists the loads from global memory in a file: `cargo run -p ptxplore-core --example global_loads FILE`.

use std::{env, error::Error, fs};

use ptxplore_core::{
    Document,
    isa::{
        Resolver,
        typed::{StateSpace, Typed},
    },
};

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args_os().nth(1).ok_or("name a PTX file")?;
    let document = Document::parse(fs::read_to_string(path)?);
    let mut resolver = Resolver::default();
    for resolved in document.instructions().filter_map(|instruction| resolver.resolve(instruction)) {
        let (address, value_type, length) = match resolved.typed() {
            Typed::Ld(ld) if ld.space() == Some(StateSpace::Global) => {
                (ld.address(), ld.value_type(), ld.vec())
            }
            Typed::LdGlobalNc(ld) => (ld.address(), ld.value_type(), ld.vec()),
            _ => continue,
        };
        let line = resolved.instruction().node().position().line;
        let bytes = length.unwrap_or(1) * value_type.bits() / 8;
        let base = address.base().map_or("0", |base| base.name());
        match address.byte_offset() {
            Some(offset) => println!("line {line}: {bytes} bytes at {base}{offset:+}"),
            None => println!("line {line}: {bytes} bytes in {base}"),
        }
    }
    Ok(())
}
