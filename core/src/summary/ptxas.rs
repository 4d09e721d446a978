//! Reading what `ptxas -v` prints.

use alloc::{string::String, vec::Vec};

use crate::isa::Architecture;

const KERNEL: &str = "Compiling entry function '";
const PROPERTIES: &str = "Function properties for ";

/// What `ptxas -v` says of one function. A figure that it leaves out is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Assembled {
    /// The name, mangled as in PTX.
    pub name: String,
    /// The architecture that it was assembled for. A log names none for a file without kernels.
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
        // Only kernels name the target of a run of `ptxas`, and device functions may come before them.
        let (mut target, mut untargeted) = (None, 0);
        for line in log.split(['\n', '\r']) {
            if let Some((_, rest)) = line.split_once(KERNEL) {
                let mut quoted = rest.split('\'').step_by(2).map(String::from);
                kernel = Some(functions.len());
                functions.push(Self { name: quoted.next().unwrap_or_default(), ..Self::default() });
                target = quoted.next();
            } else if figure(line, " bytes gmem").is_some() {
                // Each run starts with this line.
                (kernel, frame, target, untargeted) = (None, None, None, functions.len());
            } else if let Some((_, name)) = line.split_once(PROPERTIES) {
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
            if target.is_some() {
                functions[untargeted..].iter_mut().for_each(|function| function.target.clone_from(&target));
                untargeted = functions.len();
            }
        }
        functions
    }

    /// Whether a text is a build log with functions to [`read`](Self::read), and not code that quotes one.
    pub fn is_log(text: &str) -> bool {
        let mut names_function = false;
        for line in text.split(['\n', '\r']).map(str::trim_start) {
            if line.starts_with(".version") {
                return false;
            }
            names_function |=
                !line.starts_with(['/', '*']) && (line.contains(KERNEL) || line.contains(PROPERTIES));
        }
        names_function
    }

    /// The entry of a function for a module with this `.target`, out of a log of any number of architectures.
    ///
    /// It is that of the target itself, or else of the nearest architecture that the module can be assembled
    /// for, such as `sm_90a` or `sm_100` for `sm_90`. One that differs only in its suffix is always taken. With
    /// no target it is the first. Entries that name no architecture come last, and only if they agree.
    pub fn find<'a>(functions: &'a [Self], name: &str, target: Option<&str>) -> Option<&'a Self> {
        let named = || functions.iter().filter(|function| function.name == name);
        let wanted = target.and_then(Architecture::from_name);
        let ranked = named().filter_map(|function| {
            let built = Architecture::from_name(function.target.as_deref()?)?;
            let Some(wanted) = wanted else { return Some((None, function)) };
            let fits = built.portable() == wanted.portable() || built.specific().includes(wanted);
            fits.then_some((Some((built != wanted, built)), function))
        });
        let unlabelled = || named().filter(|function| function.target.is_none());
        let nearest = ranked.min_by_key(|&(rank, _)| rank).map(|(_, function)| function);
        nearest.or_else(|| unlabelled().next().filter(|&first| unlabelled().all(|other| other == first)))
    }
}

/// The number before `unit`. Old versions write a sum, as in `256+16 bytes smem`.
fn figure(line: &str, unit: &str) -> Option<u64> {
    let sum = line.split_once(unit)?.0.rsplit([' ', '\t', '>']).next()?;
    sum.split('+').try_fold(0u64, |total, term| total.checked_add(term.parse().ok()?))
}
