//! The parts of an anatomy.

use alloc::{string::String, vec::Vec};

use super::{Activity, Warps};
use crate::{sim::MatrixRole, syntax::NodeId};

/// Some instructions, in text order. In JSON they are their lines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(transparent))]
#[non_exhaustive]
pub struct Instructions {
    /// Their nodes.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub nodes: Vec<NodeId>,
    /// Their lines, from 1.
    pub lines: Vec<u32>,
}

/// Some warps, and one thing that they do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Party {
    /// Those with a lane that may run one of the instructions.
    pub warps: Warps,
    /// What they do.
    pub activity: Activity,
    /// Where.
    #[cfg_attr(feature = "serde", serde(rename = "lines"))]
    pub instructions: Instructions,
}

/// Warps that take the same path through the kernel. Some of them may do a little more than the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Role {
    /// What it is there for, such as `load (TMA)` or `multiply + epilogue`.
    pub name: String,
    /// Its warps.
    pub warps: Warps,
    /// The registers of each thread while it works, if `setmaxnreg` or `.maxnreg` says.
    pub registers: Option<u32>,
    /// What it does, the most telling first.
    pub duties: Vec<Party>,
}

/// A part of shared or tensor memory that has one use.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Region {
    /// Its variable, or what it is used for.
    pub name: String,
    /// Its first byte or column. Variables lie as `ptxas` places them, from 0.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub start: u64,
    /// Its bytes or columns.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub size: u64,
    /// If not, the size is only the room that it has.
    #[cfg_attr(feature = "serde", serde(rename = "size_known"))]
    pub is_size_known: bool,
    /// The equal parts that a loop uses in turn, or 1.
    pub stages: u32,
    /// What it is to a matrix product.
    pub matrix: Option<MatrixRole>,
    /// Who writes it.
    pub writers: Vec<Party>,
    /// Who reads it.
    pub readers: Vec<Party>,
}

named_enum! {
    /// The kind of a [`Barrier`].
    pub enum BarrierKind {
        /// One mbarrier, or a ring of them that the same instructions use.
        Mbarrier = "mbarrier",
        /// One of a block's 16 barriers.
        Named = "named",
        /// That of the cluster.
        Cluster = "cluster",
    }
}

/// Something at which warps arrive and wait.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Barrier {
    /// Such as `full`, `mbarrier 73856` or `barrier 1`.
    pub name: String,
    /// What kind it is.
    pub kind: BarrierKind,
    /// Where each mbarrier is in shared memory.
    pub offsets: Vec<u64>,
    /// The arrivals that complete a phase. A barrier of all threads has none.
    pub count: Option<u32>,
    /// If not, there is no `count` either.
    #[cfg_attr(feature = "serde", serde(rename = "count_known"))]
    pub is_count_known: bool,
    /// The bytes that are announced for a phase, if there are any and that is known.
    pub expected_bytes: Option<u64>,
    /// Who arrives, or starts what reports to it.
    pub arrivals: Vec<Party>,
    /// Who waits.
    pub waits: Vec<Party>,
    /// The names of the regions that are written before an arrival, and read after a wait.
    pub fills: Vec<String>,
    /// Those that are read before an arrival, and written after a wait.
    pub frees: Vec<String>,
    /// The instructions that initialise it.
    #[cfg_attr(feature = "serde", serde(rename = "init_lines"))]
    pub initialisers: Instructions,
}

/// The loop in which some warps do most of their work. Its figures take every condition to hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct MainLoop {
    /// Its index in the flow.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub index: usize,
    /// The warps that run it.
    pub warps: Warps,
    /// The least and the greatest line of its instructions.
    pub lines: [u32; 2],
    /// Its instructions, starting with that of its header.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub nodes: Vec<NodeId>,
    /// How often it goes round, as an expression.
    pub trips: Option<String>,
    /// The additions and multiplications of one turn in one block: those of floats, and of matrix products.
    pub flops: Option<u64>,
    /// The bytes that one turn of one block loads from global memory.
    pub bytes_loaded: Option<u64>,
    /// Those that it stores there.
    pub bytes_stored: Option<u64>,
}

/// Something that could not be worked out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Unknown {
    /// A whole sentence, with code in backticks.
    pub text: String,
    /// What it is about.
    #[cfg_attr(feature = "serde", serde(rename = "lines"))]
    pub instructions: Instructions,
}
