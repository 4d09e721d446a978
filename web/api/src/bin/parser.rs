//! The WebAssembly of `ptxplore/parser`: the library's exports and no more, so the linker drops the rest of the core.

use ptxplore_api as _;

fn main() {}
