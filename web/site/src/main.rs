//! Run from the root of the checkout. Trunk does so after it has built the explorer.

use std::{env, path::Path};

use anyhow::{Result, bail};

const USAGE: &str = "Usage: ptxplore-site OUT_DIR             write the pages
       ptxplore-site --modules OUT_DIR   write the PTX modules that the pages show";

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let build = || ptxplore_site::build(Path::new("."));
    match arguments.as_slice() {
        [out] if !out.starts_with('-') => build()?.write_pages(Path::new(out)),
        [flag, out] if flag == "--modules" => build()?.write_modules(Path::new(out)),
        _ => bail!("wrong arguments\n\n{USAGE}"),
    }
}
