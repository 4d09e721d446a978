//! Memory accesses, judged without a run.

use alloc::{string::String, sync::Arc, vec::Vec};

use serde::Serialize;

use crate::{
    accesses::{Accesses, Cost, Direction, Grade, Setting, Space},
    flow::Flow,
    isa::Resolver,
    syntax::ast::{Function, Instruction},
    values::Values,
};

/// The accesses of some functions.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct AccessReport<'a> {
    /// In the order given.
    pub functions: Vec<FunctionAccesses<'a>>,
    /// Those of all the functions, in text order.
    pub accesses: Vec<JudgedAccess<'a>>,
}

/// How the accesses of one function were judged.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct FunctionAccesses<'a> {
    /// As typed.
    pub name: &'a str,
    /// The block for which they were. It is `None` if the function is too large to judge.
    pub block: Option<[u32; 3]>,
    /// Whether that block is a guess.
    pub block_assumed: bool,
    /// Indices into [`AccessReport::accesses`].
    pub worst_first: Vec<usize>,
    /// What the names in its addresses stand for.
    pub definitions: Vec<crate::values::Equation>,
}

/// One [`Verdict`](crate::accesses::Verdict).
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct JudgedAccess<'a> {
    /// The function's name.
    pub function: &'a str,
    /// The instruction's line, from 1.
    pub line: u32,
    /// The opcode with its modifiers.
    pub instruction: String,
    /// The state space, or `generic`.
    pub space: &'static str,
    /// Whether it reads or writes.
    pub direction: Direction,
    /// The bytes for each lane, if lanes have their own.
    pub bytes: Option<u32>,
    /// As an expression.
    pub address: String,
    /// How many loops it is inside.
    pub loop_depth: usize,
    /// How it comes out.
    pub grade: Grade,
    /// Of the worst warp, for global memory, if known.
    pub sectors: Option<u32>,
    /// Of the worst warp, for shared memory, if known.
    pub ways: Option<u32>,
    /// The range of those over the warps that were tried.
    pub cost: Option<Cost>,
    /// The same in a few words.
    #[serde(skip)]
    pub cost_text: String,
    /// Why, with code in backticks.
    pub cause: String,
}

impl<'a> AccessReport<'a> {
    /// Judges those of the functions that have a body, one by one, and keeps nothing else of them.
    pub fn of(functions: impl IntoIterator<Item = Function<'a>>, setting: &Setting) -> Self {
        let (mut report, resolver) = (Self::default(), &mut Resolver::default());
        for function in functions {
            let Some(flow) = Flow::of(function.node(), resolver) else { continue };
            let values = Values::of(function.node(), Arc::new(flow), resolver).map(Arc::new);
            report.add(
                function,
                values
                    .map(|values| Accesses::of(function.node(), values, setting.clone(), resolver))
                    .as_ref(),
            );
        }
        report
    }

    fn add(&mut self, function: Function<'a>, accesses: Option<&Accesses>) {
        let (document, first) = (function.node().document(), self.accesses.len());
        self.functions.push(FunctionAccesses {
            name: function.name(),
            block: accesses.map(Accesses::block),
            block_assumed: accesses.is_some_and(Accesses::is_block_assumed),
            worst_first: accesses
                .into_iter()
                .flat_map(Accesses::worst_first)
                .map(|index| first + index)
                .collect(),
            definitions: accesses
                .map(|accesses| accesses.definitions(accesses.verdicts(), document))
                .unwrap_or_default(),
        });
        let Some(accesses) = accesses else { return };
        for verdict in accesses.verdicts() {
            let instruction = document.node(verdict.instruction).and_then(Instruction::cast);
            self.accesses.push(JudgedAccess {
                function: function.name(),
                line: instruction.map_or(0, |it| it.node().position().line),
                instruction: instruction.map(Instruction::mnemonic).unwrap_or_default(),
                space: verdict.space.map_or("generic", Space::name),
                direction: verdict.direction,
                bytes: Some(verdict.width).filter(|&width| width > 0),
                address: accesses.address(verdict, document),
                loop_depth: verdict.loop_depth,
                grade: verdict.grade,
                sectors: verdict.sectors(),
                ways: verdict.ways(),
                cost: verdict.cost,
                cost_text: verdict.cost_text(),
                cause: accesses.cause(verdict, document),
            });
        }
    }
}
