//! `ptxplore._native`. Results cross as JSON and text, and `ptxplore/_native.pyi` gives their shapes.

mod ptx;
mod run;

use std::ffi::OsString;

use ptxplore_core::cost::Gpu;
use pyo3::prelude::*;

/// The explorer's files by name, or none.
const SITE: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/site.rs"));

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<ptx::Ptx>()?;
    module.add_function(wrap_pyfunction!(ptx::explain, module)?)?;
    module.add_function(wrap_pyfunction!(run::kernel, module)?)?;
    module.add_function(wrap_pyfunction!(run::run, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(shared_per_block, module)?)?;
    module.add_function(wrap_pyfunction!(site_file, module)?)
}

#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| ptxplore::main(&arguments))
}

#[pyfunction]
fn shared_per_block(target: &str) -> Option<u64> {
    Gpu::from_name(target).map(Gpu::shared_per_block)
}

#[pyfunction]
fn site_file(name: &str) -> Option<&'static [u8]> {
    SITE.iter().find(|(own, _)| *own == name).map(|&(_, bytes)| bytes)
}
