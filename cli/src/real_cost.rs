//! Real registers, spills and occupancy: reading them from a file, and printing them.

use std::{
    io::{self, Write},
    path::Path,
};

use ptxplore_core::{
    cost::{Gpu, RealCost},
    intake::binary::ImageKind,
    summary::Assembled,
    syntax::ast::Function,
};

use crate::{
    args::OccupancyArgs,
    function_names::FunctionNames,
    input::{Contents, Input, decode, read_contents},
    output::{printable, with_path},
};

/// The figures in the file that `--assembled` names, or else those that came with the PTX.
pub fn read(path: Option<&Path>, input: &Input) -> io::Result<Vec<Assembled>> {
    let Some(path) = path else { return input.assembled().map_err(with_path(Path::new(&input.name))) };
    of_contents(read_contents(path)?).map_err(with_path(path))
}

pub fn of_contents(contents: Contents) -> io::Result<Vec<Assembled>> {
    let figures = match contents {
        Contents::Text(bytes) => decode(bytes).map(|(log, _)| Assembled::read(&log)),
        Contents::Binary(binary) => {
            Assembled::of_cubins(binary.images(ImageKind::Cubin).collect()).finish().map_err(io::Error::other)
        }
    };
    let nothing =
        "it has no real resources: give a cubin, a binary with machine code, or the output of `ptxas -v`";
    figures.and_then(|all| if all.is_empty() { Err(io::Error::other(nothing)) } else { Ok(all) })
}

impl OccupancyArgs {
    pub fn cost(self, function: Function<'_>, build: &[Assembled]) -> RealCost {
        RealCost::of(function, build, self.gpu, self.block, self.dynamic_shared)
    }
}

/// A row for each function and target, and a sentence on each kernel's occupancy.
pub fn write<'a>(
    out: &mut dyn Write,
    functions: impl Iterator<Item = Function<'a>>,
    build: &[Assembled],
    args: OccupancyArgs,
    labels: &FunctionNames<'_>,
) -> io::Result<()> {
    writeln!(out, "{:<8}  registers  spill stores  spill loads    stack   shared  name", "target")?;
    for function in functions.filter(|function| function.body().is_some()) {
        let (cost, name) = (args.cost(function, build), labels.short(function.name()));
        let name = printable(&name);
        if cost.targets.is_empty() && function.is_entry() {
            writeln!(out, "{:<66}{name}", "not among the figures")?;
        }
        for built in &cost.targets {
            let [registers, stores, loads, stack, shared] =
                [built.registers, built.spill_stores, built.spill_loads, built.stack, built.shared]
                    .map(|figure| figure.map_or("?".into(), |figure| figure.to_string()));
            let target = printable(built.target.as_deref().unwrap_or("?"));
            writeln!(
                out,
                "{target:<8}  {registers:>9}  {stores:>12}  {loads:>11}  {stack:>7}  {shared:>7}  {name}"
            )?;
        }
        if let Some(occupancy) = &cost.occupancy {
            let assumed =
                if args.block.is_none() && !Gpu::threads_for(function).1 { "an assumed " } else { "" };
            let (gpu, threads, dynamic) = (occupancy.gpu, occupancy.threads, occupancy.dynamic_shared);
            writeln!(
                out,
                "  On {gpu}, with {assumed}{threads} threads and {dynamic} B of dynamic shared memory:\n    {occupancy}"
            )?;
            cost.caveats.iter().try_for_each(|caveat| writeln!(out, "    {}", printable(caveat)))?;
        }
    }
    Ok(())
}
