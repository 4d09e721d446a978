//! Reading what `ptxas -v` prints.

use alloc::{string::String, vec::Vec};

/// What `ptxas -v` says of one function. A figure that it leaves out is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Assembled {
    /// The name, mangled as in PTX.
    pub name: String,
    /// The architecture that a kernel was assembled for.
    pub target: Option<String>,
    /// The real registers of each thread.
    pub registers: Option<u64>,
    /// Bytes of static shared memory.
    pub shared: Option<u64>,
    /// Bytes of the stack frame.
    pub stack: Option<u64>,
    /// Bytes stored by spills.
    pub spill_stores: Option<u64>,
    /// Bytes loaded by spills.
    pub spill_loads: Option<u64>,
}

impl Assembled {
    /// The functions of a build log, in its order. Other lines are skipped.
    pub fn read(log: &str) -> Vec<Self> {
        let mut functions: Vec<Self> = Vec::new();
        // The frames of callees may come between a kernel's name and its registers.
        let (mut kernel, mut frame) = (None::<usize>, None);
        for line in log.split(['\n', '\r']) {
            if let Some((_, rest)) = line.split_once("Compiling entry function '") {
                let mut quoted = rest.split('\'').step_by(2).map(String::from);
                kernel = Some(functions.len());
                functions.push(Self {
                    name: quoted.next().unwrap_or_default(),
                    target: quoted.next(),
                    ..Self::default()
                });
            } else if let Some((_, name)) = line.split_once("Function properties for ") {
                frame = kernel.filter(|&index| functions[index].name == name.trim()).or_else(|| {
                    functions.push(Self { name: name.trim().into(), ..Self::default() });
                    Some(functions.len() - 1)
                });
            } else if let Some((index, stack)) = frame.zip(figure(line, " bytes stack frame")) {
                let function = &mut functions[index];
                function.stack = Some(stack);
                function.spill_stores = figure(line, " bytes spill stores");
                function.spill_loads = figure(line, " bytes spill loads");
            } else if let Some(index) = kernel.take_if(|_| line.contains(": Used ")) {
                functions[index].registers = figure(line, " registers");
                functions[index].shared = figure(line, " bytes smem").or(Some(0));
            }
        }
        functions
    }
}

/// The number before `unit`. Old versions write a sum, as in `256+16 bytes smem`.
fn figure(line: &str, unit: &str) -> Option<u64> {
    let sum = line.split_once(unit)?.0.rsplit([' ', '\t', '>']).next()?;
    sum.split('+').try_fold(0u64, |total, term| total.checked_add(term.parse().ok()?))
}
