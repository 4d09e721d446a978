//! What each memory access costs one warp, worked out from its [address](crate::values::Place) without a run.
//!
//! ```
//! use ptxplore_core::{Analysis, Document, accesses::{Grade, Setting}};
//!
//! let analysis = Analysis::new(Document::parse(
//!     ".entry k(.param .u64 x) {
//!         ld.param.u64 %rd1, [x];
//!         mov.u32 %r1, %tid.x;
//!         mad.wide.u32 %rd2, %r1, 128, %rd1;
//!         ld.global.f32 %f1, [%rd2];
//!     }",
//! ));
//! let kernel = analysis.module(0).unwrap().functions().next().unwrap();
//! let accesses = analysis.accesses(kernel.node(), Setting::default()).finish().unwrap();
//! let load = &accesses.verdicts()[0];
//! assert_eq!((load.grade, load.sectors()), (Grade::Wasteful, Some(32)));
//! assert_eq!(accesses.cause(load, &analysis), "lanes are 128 bytes apart: `32·tid.x`");
//! ```
//!
//! `docs/accesses.md` says which warps are tried, and what is assumed.

mod cause;
mod convergence;
mod hints;
mod judge;
mod participation;
mod pattern;
mod regularity;
mod request;
mod sample;
mod setting;
mod tally;
mod warp;

use alloc::{boxed::Box, format, string::String, sync::Arc, vec::Vec};
use core::cmp::Reverse;

use self::request::Request;
#[cfg(feature = "sim")]
pub(crate) use self::request::lane_request;
#[cfg(feature = "sim")]
pub(crate) use self::warp::count_sectors;
pub use self::{
    hints::Hint,
    setting::{KnownArgument, Setting},
    warp::{BankConflicts, Space, WarpAccess},
};
use crate::{
    Document, Task, counted,
    isa::Resolver,
    syntax::{Node, NodeId},
    task::Pace,
    values::{Equation, ExprId, Printer, Term, Values},
};

/// An access is taken to run so many times more often for each loop around it.
const ROUNDS_PER_LOOP: u64 = 8;

/// The memory accesses of one function, each with its verdict.
#[derive(Clone, Debug)]
pub struct Accesses {
    values: Arc<Values>,
    setting: Setting,
    block: [u32; 3],
    verdicts: Vec<Verdict>,
}

named_enum! {
    /// What an access does with the memory.
    pub enum Direction {
        /// It reads.
        Read = "read",
        /// It writes.
        Write = "write",
        /// It reads and writes, as an atomic does.
        Update = "update",
    }
}

named_enum! {
    /// How an access comes out. The worst is first.
    pub enum Grade {
        /// In some warp it [is wasteful](WarpAccess::is_wasteful).
        Wasteful = "wasteful",
        /// It depends on an argument that is not known, and is wasteful if that is large, as the length of a row is.
        /// Or it is wasteful for a whole warp, but it is not known which lanes reach it.
        LikelyWasteful = "likely-wasteful",
        /// It depends on something that is not known.
        Unknown = "unknown",
        /// It depends on an argument that is not known, and is not wasteful if that is large.
        LikelyEfficient = "likely-efficient",
        /// It is wasteful in no warp that was tried.
        Efficient = "efficient",
        /// Sectors and banks do not apply, as to local memory or a bulk copy.
        NotJudged = "not-judged",
    }
}

impl Grade {
    /// Whether it is wasteful, or likely to be.
    pub fn is_bad(self) -> bool {
        self < Self::Unknown
    }
}

/// The sectors of an access to global memory, or the ways of one to shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Cost {
    /// What the bytes of the worst warp need at the least.
    pub ideal: u32,
    /// That of the best warp that was tried, at the best alignment.
    pub best: u32,
    /// That of the worst, at the worst alignment.
    pub worst: u32,
    /// Whether the worst is certain to occur, and does not hang on an argument or an alignment that is not known.
    pub is_certain: bool,
}

/// One address operand of one instruction, judged.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The instruction.
    pub instruction: NodeId,
    /// The operand. A copy has two, and so two verdicts.
    pub operand: NodeId,
    /// The state space, unless the address is generic and its value does not tell.
    pub space: Option<Space>,
    /// Whether it reads or writes there.
    pub direction: Direction,
    /// The bytes for each lane, or 0 if lanes have no share of their own.
    pub width: u32,
    /// How many loops it is inside.
    pub loop_depth: usize,
    /// How it comes out.
    pub grade: Grade,
    /// What it costs, if that is known and applies.
    pub cost: Option<Cost>,
    /// The worst warp that was tried. Buffers and variables lie at made-up, aligned addresses.
    pub warp: Option<Box<WarpAccess>>,
    request: Request,
    /// An input that is not known, and on which the lanes' distances depend, or else their alignment.
    missing: Option<ExprId>,
    /// Whether it holds only while the lanes take the same paths.
    assumes_convergence: bool,
    /// Whether no warp that was tried reaches it, so that it was judged for all lanes.
    is_unreached: bool,
    /// If it is wasteful: the terms of its index that make the lanes differ, and their width.
    varying: (u32, Vec<Term>),
    /// Whether it was judged with arguments that are made up.
    is_provisional: bool,
}

impl Verdict {
    /// The 32-byte sectors that the worst warp touches, if it is an access to global memory and they are known.
    pub fn sectors(&self) -> Option<u32> {
        self.count_in(Space::Global)
    }

    /// The [ways](BankConflicts::ways) of the worst warp, if it is an access to shared memory and they are known.
    pub fn ways(&self) -> Option<u32> {
        self.count_in(Space::Shared)
    }

    fn count_in(&self, space: Space) -> Option<u32> {
        self.cost.filter(|cost| cost.is_certain && self.space == Some(space)).map(|cost| cost.worst)
    }

    /// Its cost in a few words, such as `4 sectors`, `4–5 sectors`, `8 ways` or `unknown`.
    ///
    /// It ends in `?` if it waits for a launch.
    pub fn cost_text(&self) -> String {
        let unit = if self.space == Some(Space::Shared) { "way" } else { "sector" };
        let text = match self.cost {
            Some(Cost { best, worst, .. }) if best < worst => {
                format!("{best}–{}", counted(worst as usize, unit))
            }
            Some(cost) => counted(cost.worst as usize, unit),
            None => if self.grade == Grade::Unknown { "unknown" } else { "" }.into(),
        };
        if self.is_provisional && self.cost.is_some() { text + "?" } else { text }
    }

    /// How much it matters among those of its grade: its cost over the ideal, weighted by the loops around it.
    pub(crate) fn weight(&self) -> u64 {
        let ratio = self.cost.map_or(32, |cost| 32 * cost.worst / cost.ideal.max(1));
        u64::from(ratio).saturating_mul(ROUNDS_PER_LOOP.saturating_pow(self.loop_depth as u32))
    }
}

impl Accesses {
    /// Judges the accesses of the function or snippet that has these values.
    pub fn of(item: Node<'_>, values: Arc<Values>, setting: Setting, resolver: &mut Resolver) -> Self {
        Task::new(async |pace| Self::of_paced(item, values, setting, resolver, &pace).await).finish()
    }

    pub(crate) async fn of_paced(
        item: Node<'_>,
        values: Arc<Values>,
        setting: Setting,
        resolver: &mut Resolver,
        pace: &Pace,
    ) -> Self {
        let block = setting.block_for(&values);
        let mut verdicts = request::list(item, &values, resolver, &pace.stage(0.0..0.3)).await;
        judge::all(item, &values, &setting, block, &mut verdicts, &pace.stage(0.3..1.0)).await;
        Self { values, setting, block, verdicts }
    }

    /// Every access to global, shared, local or constant memory, in text order.
    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }

    /// Those of one instruction.
    pub fn verdicts_of(&self, instruction: NodeId) -> &[Verdict] {
        let rest =
            &self.verdicts[self.verdicts.partition_point(|verdict| verdict.instruction < instruction)..];
        &rest[..rest.iter().take_while(|verdict| verdict.instruction == instruction).count()]
    }

    /// The indices of the verdicts, worst first: by grade, and then by cost, weighted by loop depth.
    pub fn worst_first(&self) -> Vec<usize> {
        let key = |(index, verdict): (usize, &Verdict)| (verdict.grade, Reverse(verdict.weight()), index);
        let mut keys: Vec<_> = self.verdicts.iter().enumerate().map(key).collect();
        keys.sort_unstable();
        keys.into_iter().map(|(.., index)| index).collect()
    }

    /// The block for which they were judged.
    pub fn block(&self) -> [u32; 3] {
        self.block
    }

    /// Whether that is a guess, since neither the setting nor a `.reqntid` gives it.
    pub fn is_block_assumed(&self) -> bool {
        self.setting.block.is_none() && self.values.block_shape().required.is_none()
    }

    /// The values that they were judged by.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// A printer of those, which calls parameters by the names in the setting.
    pub fn printer<'a>(&'a self, document: &'a Document) -> Printer<'a> {
        Printer::new(&self.values, document).with_parameter_names(&self.setting.parameter_names)
    }

    /// What the named parts and counters in the addresses of some accesses stand for.
    pub fn definitions(&self, verdicts: &[Verdict], document: &Document) -> Vec<Equation> {
        let places = verdicts.iter().filter_map(|verdict| self.values.place(verdict.operand));
        self.printer(document).names_in(places.map(|place| place.index.unwrap_or(place.offset)))
    }

    /// The address of an access, as `x[tid.x]`. If it is not understood, this is the operand as it is written.
    pub fn address(&self, verdict: &Verdict, document: &Document) -> String {
        match self.values.place(verdict.operand) {
            Some(place) => self.printer(document).place(place),
            None => document.node(verdict.operand).map(|node| node.preview(60)).unwrap_or_default(),
        }
    }
}
