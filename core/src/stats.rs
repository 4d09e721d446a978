//! Static counts of functions and instructions.
//!
//! ```
//! use ptxplore_core::{Document, stats::Stats};
//!
//! let document = Document::parse(".entry k() { add.s32 %r1, %r1, 1; add.f32 %f1, %f1, %f1; ret; }");
//! let stats = Stats::of(document.modules());
//! assert_eq!((stats.entries, stats.instructions, stats.opcodes["add"]), (1, 3, 2));
//! ```

use alloc::{collections::BTreeMap, vec::Vec};

use crate::syntax::{Module, Version, ast::Function};

/// What some modules hold. Prototypes and aliases do not count as functions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Stats<'a> {
    /// The number of kernels.
    pub entries: usize,
    /// The number of device functions.
    pub funcs: usize,
    /// The number of instructions, in functions or outside them.
    pub instructions: usize,
    /// How often each first word of an instruction occurs.
    pub opcodes: BTreeMap<&'a str, usize>,
    /// The kernels and device functions, in text order.
    pub functions: Vec<FunctionStats<'a>>,
    /// The modules, in text order.
    pub modules: Vec<ModuleStats<'a>>,
}

/// One function of [`Stats`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct FunctionStats<'a> {
    /// The name as typed.
    pub name: &'a str,
    /// `"entry"` or `"func"`.
    pub kind: &'static str,
    /// The number of its module, from 1.
    pub module: usize,
    /// The line on which it starts.
    pub line: u32,
    /// The number of input parameters.
    pub parameters: usize,
    /// The number of instructions.
    pub instructions: usize,
}

/// One module of [`Stats`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ModuleStats<'a> {
    /// Its number, from 1.
    pub module: usize,
    /// What its `.version` says.
    pub version: Option<Version>,
    /// The architecture that its `.target` names.
    pub target: Option<&'a str>,
    /// The number of instructions.
    pub instructions: usize,
}

impl<'a> Stats<'a> {
    /// Counts over `modules`.
    pub fn of(modules: impl IntoIterator<Item = Module<'a>>) -> Self {
        let mut stats = Self::default();
        for module in modules {
            let (number, instructions) = (module.index() + 1, module.instruction_count());
            stats.instructions += instructions;
            stats.modules.push(ModuleStats {
                module: number,
                version: module.version(),
                target: module.target(),
                instructions,
            });
            for opcode in module
                .instructions()
                .map(|instruction| instruction.opcode())
                .filter(|opcode| !opcode.is_empty())
            {
                *stats.opcodes.entry(opcode).or_default() += 1;
            }
            for function in module.functions().filter(|function| function.body().is_some()) {
                stats.add(function, number);
            }
        }
        stats
    }

    fn add(&mut self, function: Function<'a>, module: usize) {
        let (total, kind) =
            if function.is_entry() { (&mut self.entries, "entry") } else { (&mut self.funcs, "func") };
        *total += 1;
        self.functions.push(FunctionStats {
            name: function.name(),
            kind,
            module,
            line: function.node().position().line,
            parameters: function.signature().parameters().count(),
            instructions: function.instruction_count(),
        });
    }
}
