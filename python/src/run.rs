//! Running a kernel on copies of Python's arrays.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use ptxplore::embed::{Finding, Run};
use ptxplore_core::sim::{Array, ArrayFile, ElementType, Machine, Options, ParameterUse, Status, Until};
use pyo3::{prelude::*, pybacked::PyBackedBytes, types::PyBytes};

use crate::ptx::{Both, Ptx, both, read_launch};

/// The clock is read after this many steps.
const STEPS_PER_SLICE: u64 = 1 << 12;

/// Looking for Ctrl+C takes the GIL, which a busy thread is slow to give up.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// Its declared type, and then the other fields of a [`ParameterUse`].
type Parameter = (Option<String>, [Option<&'static str>; 4]);

/// The excerpt, whether it is a hazard, and the source lines of each site.
type Located = (String, bool, Vec<Vec<(String, u64)>>);

/// The report, the warnings and then any fault, and the memory by name.
type Ended<'py> = (Both, Vec<Located>, HashMap<String, Bound<'py, PyBytes>>);

/// The name and the parameters of the kernel that is meant.
#[pyfunction]
pub fn kernel(py: Python<'_>, ptx: &Ptx, wanted: Option<&str>) -> PyResult<(String, Vec<Parameter>)> {
    ptx.ask(py, |ptx| {
        let (_, kernel) = ptx.kernel(wanted)?;
        let parameters = ParameterUse::all(kernel).finish().into_iter().map(|it| {
            let types = [it.float, it.integer, it.negative_integer, it.pointee];
            (it.declared, types.map(|it| it.map(ElementType::name)))
        });
        Ok((kernel.name().to_owned(), parameters.collect()))
    })
}

/// `contents` gives the bytes of a buffer or variable. It is not asked until the sizes are known to be allowed.
#[pyfunction]
pub fn run<'py>(
    py: Python<'py>,
    ptx: &Ptx,
    launch: &str,
    contents: &Bound<'py, PyAny>,
    hazards: bool,
    max_steps: Option<u64>,
    profile: bool,
) -> PyResult<Ended<'py>> {
    let mut launch = read_launch(launch)?;
    for buffer in launch.extra_buffers.iter_mut().chain(&mut launch.variables) {
        let bytes: PyBackedBytes = contents.call1((&buffer.name,))?.extract()?;
        let mut file = ArrayFile::new(&buffer.name);
        file.array = Some(Array::new(buffer.element_type, &buffer.shape, bytes.to_vec().into()));
        buffer.load(file, false);
    }
    let mut options = Options::default();
    (options.detect_races, options.most_steps) = (hazards, max_steps.unwrap_or(options.most_steps));

    let kernel = launch.kernel.clone();
    let mut machine = ptx.ask(py, move |ptx| ptx.start(&launch, options))?;
    while py.detach(|| is_running_after_interval(&mut machine)) {
        py.check_signals()?;
    }
    let (Run { report, findings }, machine) =
        ptx.ask(py, move |ptx| Ok((ptx.finish(&kernel, &machine, profile)?, machine)))?;

    let located = |Finding { excerpt, is_hazard, sources }| (excerpt, is_hazard, sources);
    let regions = machine.regions(0).into_iter().filter(|region| region.is_reported);
    let memory = regions.map(|region| (region.name.clone(), PyBytes::new(py, machine.bytes(&region))));
    Ok((both(report), findings.into_iter().map(located).collect(), memory.collect()))
}

fn is_running_after_interval(machine: &mut Machine) -> bool {
    let start = Instant::now();
    while machine.run(Until::End, STEPS_PER_SLICE) == Status::Running {
        if start.elapsed() >= SIGNAL_INTERVAL {
            return true;
        }
    }
    false
}
