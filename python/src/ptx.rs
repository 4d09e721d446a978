//! A parsed input and its analyses.

use std::{
    cmp::Ordering,
    io,
    num::NonZeroUsize,
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
};

use ptxplore::embed::{self, Diagnostics, Occupancy, Output};
use ptxplore_core::sim::Launch;
use pyo3::{exceptions::PyValueError, prelude::*, pybacked::PyBackedBytes};

/// JSON and text.
pub type Both = (String, String);

/// Diagnostics and their summary.
type Listed = (Vec<Both>, String);

#[derive(FromPyObject)]
enum Source {
    Bytes(PyBackedBytes),
    File(PathBuf),
}

/// An analysis keeps its answers, so threads take turns at it.
#[pyclass(frozen, module = "ptxplore._native")]
pub struct Ptx(Mutex<embed::Ptx>);

#[pymethods]
impl Ptx {
    #[new]
    fn new(py: Python<'_>, name: &str, source: Source, module: Option<NonZeroUsize>) -> PyResult<Self> {
        let ptx = py.detach(|| embed::Ptx::new(name, source.into(), module)).map_err(exception)?;
        Ok(Self(ptx.into()))
    }

    fn text(&self, py: Python<'_>) -> PyResult<String> {
        self.ask(py, |ptx| Ok(ptx.text().to_owned()))
    }

    fn tree(&self, py: Python<'_>) -> PyResult<String> {
        self.ask(py, embed::Ptx::tree)
    }

    fn tree_json(&self, py: Python<'_>) -> PyResult<String> {
        self.ask(py, embed::Ptx::tree_json)
    }

    fn check(&self, py: Python<'_>, syntax_only: bool) -> PyResult<Listed> {
        self.ask(py, |ptx| ptx.check(syntax_only)).map(diagnostics)
    }

    fn format(&self, py: Python<'_>, compact: bool) -> PyResult<String> {
        self.ask(py, |ptx| Ok(ptx.format(compact)))
    }

    fn stats(
        &self,
        py: Python<'_>,
        function: Option<String>,
        assembled: Option<Source>,
        gpu: Option<String>,
        block: Option<u32>,
        dynamic_shared: u64,
    ) -> PyResult<Both> {
        let occupancy = Occupancy { gpu, block, dynamic_shared };
        self.ask(py, |ptx| ptx.stats(function, assembled.map(Source::into), occupancy)).map(both)
    }

    fn accesses(&self, py: Python<'_>, function: Option<&str>, launch: Option<&str>) -> PyResult<Both> {
        let launch = launch.map(read_launch).transpose()?;
        self.ask(py, |ptx| ptx.accesses(function, launch)).map(both)
    }

    fn anatomy(&self, py: Python<'_>, function: Option<&str>, launch: Option<&str>) -> PyResult<Both> {
        let launch = launch.map(read_launch).transpose()?;
        self.ask(py, |ptx| ptx.anatomy(function, launch)).map(both)
    }

    fn lift(&self, py: Python<'_>, function: Option<&str>) -> PyResult<String> {
        self.ask(py, |ptx| ptx.lift(function))
    }

    fn old_side(&self, py: Python<'_>) -> PyResult<Option<Self>> {
        self.ask(py, |ptx| Ok(ptx.old_side().map(|old| Self(old.into()))))
    }

    fn diff(&self, py: Python<'_>, new: &Self, pairs: Vec<[String; 2]>) -> PyResult<Both> {
        let compare = || {
            // Locking in the order of addresses keeps two opposite comparisons from waiting for each other.
            let (old, new) = match std::ptr::from_ref(self).cmp(&std::ptr::from_ref(new)) {
                Ordering::Less => (self.lock(), Some(new.lock())),
                Ordering::Equal => (self.lock(), None),
                Ordering::Greater => {
                    let new = new.lock();
                    (self.lock(), Some(new))
                }
            };
            old.diff(new.as_deref().unwrap_or(&old), &pairs)
        };
        py.detach(compare).map(both).map_err(exception)
    }
}

impl Ptx {
    /// Asks with the GIL released.
    pub fn ask<T: Send>(
        &self,
        py: Python<'_>,
        question: impl FnOnce(&embed::Ptx) -> io::Result<T> + Send,
    ) -> PyResult<T> {
        py.detach(|| question(&self.lock())).map_err(exception)
    }

    fn lock(&self) -> MutexGuard<'_, embed::Ptx> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pyfunction]
pub fn explain(py: Python<'_>, text: &str) -> PyResult<(Vec<Both>, Listed)> {
    let (explanations, errors) = py.detach(|| embed::explain(text)).map_err(exception)?;
    Ok((explanations.into_iter().map(both).collect(), diagnostics(errors)))
}

pub fn read_launch(json: &str) -> PyResult<Launch> {
    serde_json::from_str(json).map_err(|error| {
        // The user never saw this JSON, so a place in it would only confuse.
        let (message, place) =
            (error.to_string(), format!(" at line {} column {}", error.line(), error.column()));
        PyValueError::new_err(message.strip_suffix(&place).unwrap_or(&message).to_owned())
    })
}

impl From<Source> for embed::Source {
    fn from(source: Source) -> Self {
        match source {
            Source::Bytes(bytes) => Self::Bytes(bytes.to_vec()),
            Source::File(path) => Self::File(path),
        }
    }
}

/// What the system refused is an `OSError`. The rest is about the input, where an option is a keyword argument.
fn exception(error: io::Error) -> PyErr {
    if error.kind() != io::ErrorKind::Other {
        return error.into();
    }
    let as_keyword = |message: String, name| message.replace(&format!("`--{name}`"), &format!("`{name}=`"));
    PyValueError::new_err(["function", "kernel", "module"].into_iter().fold(error.to_string(), as_keyword))
}

pub fn both(output: Output) -> Both {
    (output.json, output.text)
}

fn diagnostics(all: Diagnostics) -> Listed {
    (all.each.into_iter().map(both).collect(), all.summary)
}
