//! Reading what `ptxas -v` and `cuobjdump -res-usage` print.

use alloc::{format, string::String, vec::Vec};

use crate::{isa::Architecture, syntax::ast::Function};

const KERNEL: &str = "Compiling entry function '";
const PROPERTIES: &str = "Function properties for ";

/// From this architecture on, a cubin counts the shared memory that the system takes for each block.
const FIRST_WITH_RESERVE: u16 = 90;
const RESERVED_SHARED: u64 = 1024;

/// The real resources of one function, from a log or a cubin. A figure that is not told is `None`.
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
    /// The barriers of `bar.sync` that it uses.
    pub barriers: Option<u64>,
}

impl Assembled {
    /// The functions of a build log, or of what `cuobjdump -res-usage` prints, in their order. Other lines are skipped.
    pub fn read(log: &str) -> Vec<Self> {
        let mut functions: Vec<Self> = Vec::new();
        // The frames of callees may come between a kernel's name and its registers.
        let (mut kernel, mut frame) = (None::<usize>, None);
        // Only kernels name the target of a run of `ptxas`, and device functions may come before them.
        let (mut target, mut untargeted) = (None, 0);
        // Only code that is yet to be linked lists device functions, which have no registers of their own.
        let is_relocatable = log.contains("REG:0 ") || log.contains("--compile-only");
        let (mut dumped_for, mut dumped) = (None, None);
        for line in log.split(['\n', '\r']) {
            if let Some(architecture) = line.trim().strip_prefix("arch = ") {
                dumped_for = Some(architecture);
            } else if let Some(name) =
                line.trim().strip_prefix("Function ").and_then(|it| it.strip_suffix(':'))
            {
                dumped = Some(name);
            } else if let Some(name) =
                dumped.take().filter(|_| line.contains("STACK:") || line.contains("REG:"))
            {
                functions.push(Self::of_usage(name, dumped_for, line, is_relocatable));
                (target, untargeted) = (None, functions.len());
            } else if let Some((_, rest)) = line.split_once(KERNEL) {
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
                functions[index].barriers = figure(line, " barriers");
            }
            if target.is_some() {
                functions[untargeted..].iter_mut().for_each(|function| function.target.clone_from(&target));
                untargeted = functions.len();
            }
        }
        functions
    }

    /// Reads `REG:32 STACK:64 SHARED:0`, and the further figures of [`usage`](Self::usage).
    fn of_usage(name: &str, target: Option<&str>, line: &str, is_relocatable: bool) -> Self {
        let figure =
            |key: &str| line.split_whitespace().find_map(|word| word.strip_prefix(key)?.parse().ok());
        let shared = figure("SHARED:").map(|bytes| {
            Self::without_reserve(bytes, target.filter(|_| !is_relocatable).unwrap_or_default())
        });
        Self {
            name: name.into(),
            target: target.map(String::from),
            registers: figure("REG:").filter(|&registers| registers > 0),
            shared: figure("OWN_SHARED:").or(shared),
            stack: figure("STACK:"),
            spill_stores: figure("SPILL_STORES:"),
            spill_loads: figure("SPILL_LOADS:"),
            barriers: figure("BARRIERS:"),
        }
    }

    /// A kernel's own shared memory, from the size in its cubin.
    pub(crate) fn without_reserve(bytes: u64, target: &str) -> u64 {
        let has_reserve = Architecture::from_name(target).is_some_and(|it| it.number >= FIRST_WITH_RESERVE);
        bytes.checked_sub(RESERVED_SHARED).filter(|_| has_reserve).unwrap_or(bytes)
    }

    /// Its figures as text that [`read`](Self::read) takes, in the manner of `cuobjdump -res-usage`.
    pub fn usage(&self) -> String {
        let figures = [
            ("REG", self.registers),
            ("STACK", self.stack),
            ("OWN_SHARED", self.shared),
            ("SPILL_STORES", self.spill_stores),
            ("SPILL_LOADS", self.spill_loads),
            ("BARRIERS", self.barriers),
        ];
        let figures: String =
            figures.iter().filter_map(|(key, value)| Some(format!(" {key}:{}", (*value)?))).collect();
        let target = self.target.as_ref().map(|target| format!("arch = {target}\n")).unwrap_or_default();
        format!("{target} Function {}:\n {figures}\n", self.name)
    }

    /// The entry of a function that [`find`](Self::find) takes for the target of its module.
    pub fn of<'a>(functions: &'a [Self], function: Function<'_>) -> Option<&'a Self> {
        let module = function.node().document().module_at(function.node().span().start)?;
        Self::find(functions, function.name(), module.target())
    }

    /// Whether a text is a build log with functions to [`read`](Self::read), and not code that quotes one.
    pub fn is_log(text: &str) -> bool {
        let mut names_function = false;
        for line in text.split(['\n', '\r']).map(str::trim_start) {
            if line.starts_with(".version") {
                return false;
            }
            names_function |= !line.starts_with(['/', '*'])
                && (line.contains(KERNEL) || line.contains(PROPERTIES) || line.starts_with("REG:"));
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
