//! How the functions of two builds differ, in figures.

use alloc::{string::String, vec::Vec};
use core::cmp::Reverse;

use super::Analysis;
use crate::{
    Task,
    accesses::{Direction, Setting},
    diff::{Count, Part},
    summary::Assembled,
    syntax::{Node, NodeId, ast::Function},
    task::Pace,
};

/// A text, with what is known of its real resources.
#[derive(Clone, Copy, Debug)]
pub struct Build<'a> {
    /// The text.
    pub analysis: &'a Analysis,
    /// It may be empty.
    pub assembled: &'a [Assembled],
}

/// One function in two builds. Only figures that differ are listed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Change {
    /// The index of its [`Part`], which has the change by class.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub part: usize,
    /// Its rows that differ.
    pub differences: usize,
    /// Its instructions, in the old build and in the new.
    pub instructions: [usize; 2],
    /// Its `loops`, and its `instructions in loops`.
    pub loops: Vec<Count>,
    /// Its `loads`, `stores` and `atomics`, and how many accesses are `wasteful`.
    pub accesses: Vec<Count>,
    /// Its real `registers`, and its bytes of `spills`, `stack` and `shared` memory, where both builds' are known.
    pub resources: Vec<Count>,
}

type Figures<const N: usize> = [Option<u64>; N];

impl Change {
    /// The functions among some parts that differ in their code or their resources, with the most differences first.
    pub fn overview<'a>(builds: [Build<'a>; 2], parts: &'a [Part]) -> Task<'a, Vec<Self>> {
        Task::new(async move |pace| {
            let mut changes = Vec::new();
            for (index, part) in parts.iter().enumerate().filter(|(_, part)| part.old.or(part.new).is_some())
            {
                pace.report(index, parts.len());
                pace.spend(1 + part.rows.len() / 64).await;
                let node = |side: usize, id: Option<NodeId>| builds[side].analysis.node(id?);
                let (items, differences) =
                    ([node(0, part.old), node(1, part.new)], part.differences().count());
                let resources = [0, 1].map(|side| resources(builds[side], items[side]).unwrap_or_default());
                let resources = differing(["registers", "spills", "stack", "shared"], resources);
                if differences == 0 && resources.is_empty() {
                    continue;
                }
                let (mut loops, mut accesses) = ([[Some(0); 2]; 2], [[Some(0); 4]; 2]);
                for (side, item) in items.into_iter().enumerate().filter(|_| differences > 0) {
                    let Some(item) = item else { continue };
                    let (analysis, pace) = (builds[side].analysis, pace.stage(0.0..0.0));
                    loops[side] = count_loops(analysis, item, &pace).await.unwrap_or_default();
                    accesses[side] = count_accesses(analysis, item, &pace).await.unwrap_or_default();
                }
                changes.push(Self {
                    part: index,
                    differences,
                    instructions: items.map(|item| item.map_or(0, |item| item.instructions().count())),
                    loops: differing(["loops", "instructions in loops"], loops),
                    accesses: differing(["loads", "stores", "atomics", "wasteful"], accesses),
                    resources,
                });
            }
            changes.sort_by_key(|change| Reverse(change.differences));
            changes
        })
    }
}

fn differing<const N: usize>(names: [&str; N], [old, new]: [Figures<N>; 2]) -> Vec<Count> {
    let count =
        |index: usize| Some(Count { name: String::from(names[index]), old: old[index]?, new: new[index]? });
    (0..N).filter_map(count).filter(|count| count.old != count.new).collect()
}

fn resources(build: Build<'_>, item: Option<Node<'_>>) -> Option<Figures<4>> {
    let found = Assembled::of(build.assembled, Function::cast(item?)?)?;
    let spills =
        found.spill_stores.zip(found.spill_loads).map(|(stores, loads)| stores.saturating_add(loads));
    Some([found.registers, spills, found.stack, found.shared])
}

async fn count_loops(analysis: &Analysis, item: Node<'_>, pace: &Pace) -> Option<Figures<2>> {
    let flow = pace.run(analysis.flow(item)).await?;
    let inside = (0..flow.instructions().len()).filter(|&index| flow.loop_depth(index) > 0).count();
    Some([flow.loops().len(), inside].map(|count| Some(count as u64)))
}

async fn count_accesses(analysis: &Analysis, item: Node<'_>, pace: &Pace) -> Option<Figures<4>> {
    let accesses = pace.run(analysis.accesses(item, Setting::default())).await?;
    let verdicts = || accesses.verdicts().iter();
    let count = |wanted| verdicts().filter(|verdict| verdict.direction == wanted).count();
    let wasteful = verdicts().filter(|verdict| verdict.grade.is_bad()).count();
    Some(
        [count(Direction::Read), count(Direction::Write), count(Direction::Update), wasteful]
            .map(|it| Some(it as u64)),
    )
}
