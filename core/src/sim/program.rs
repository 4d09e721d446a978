//! The interpreter's IR: a kernel and the functions that it can call, lowered to a flat list of operations.

use alloc::{boxed::Box, string::String, sync::Arc, vec::Vec};

use super::{
    ElementType, Event, GroupKind, Site, Space, WarpId,
    address::{AddressMap, Windows},
    alu::{Combiner, Operation},
    bulk::Bulk,
    lanes::LaneValues,
    matrix::{Product, Tile},
    memory_order::MemoryOrder,
    placement::{Placement, coordinates},
    stop::FloatTypes,
    tensor::{TensorAction, WarpgroupForm},
};
use crate::syntax::NodeId;

/// An index into [`Program::ops`].
pub(super) type Pc = usize;

/// An index into a function's registers. Each has up to 64 bits for each lane.
pub(super) type RowIndex = usize;

/// What stays the same throughout a run.
#[derive(Debug)]
pub(super) struct Program {
    pub ops: Vec<Op>,
    /// The kernel comes first.
    pub functions: Vec<LoweredFunction>,
    pub windows: Windows,
    /// The shared variables, and last of all dynamic shared memory.
    pub shared: AddressMap,
    /// The address in a block of each shared variable, by the number that lowering gave it.
    pub shared_addresses: Vec<u64>,
    /// Whether the code uses shared memory whose size the launch gives.
    pub has_dynamic_shared: bool,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// The blocks of a cluster, if the launch has clusters.
    pub cluster: Option<[u32; 3]>,
    /// Whether the code finds the workspace of a cooperative launch, and so may need all blocks at once.
    pub is_cooperative: bool,
    /// Whether it has a `wgmma`, whose registers other instructions must leave alone.
    pub has_warpgroup_products: bool,
    /// Whether it reads a clock, so that a loop may end although its registers repeat.
    pub reads_clock: bool,
    /// What the code calls dynamic shared memory.
    pub dynamic_names: Vec<String>,
}

impl Program {
    pub fn placement(&self) -> Placement {
        Placement { grid: self.grid, cluster: self.cluster.unwrap_or([1; 3]) }
    }

    pub fn blocks(&self) -> u32 {
        self.grid.iter().product()
    }

    pub fn threads_per_block(&self) -> usize {
        self.block.iter().product::<u32>() as usize
    }

    pub fn warps_per_block(&self) -> usize {
        self.threads_per_block().div_ceil(32)
    }

    /// The lanes of a warp that have a thread.
    pub fn lanes_of(&self, warp: usize) -> u32 {
        let threads = self.threads_per_block().saturating_sub(warp.saturating_mul(32));
        !u32::MAX.unbounded_shl(threads as u32)
    }

    /// The address and size of dynamic shared memory.
    pub fn dynamic_shared(&self) -> (u64, u64) {
        self.shared.extents.last().map_or((0, 0), |extent| (extent.address, extent.size))
    }

    /// A thread, by its linear index, at an instruction.
    pub fn site(&self, pc: Pc, block: u32, thread: usize) -> Site {
        Site {
            instruction: self.ops[pc].node,
            line: self.ops[pc].line,
            warp: WarpId::new(block, thread as u32 / 32),
            block: coordinates(block, self.grid),
            thread: coordinates(thread as u32, self.block),
            address: None,
            step: None,
        }
    }

    /// One lane of an event.
    pub fn site_of(&self, event: &Event, lane: usize) -> Site {
        self.site(event.pc, event.warp.block, 32 * event.warp.warp as usize + lane)
    }

    /// The rank of lanes that go from one instruction to another.
    pub fn rank_after(&self, from: Pc, to: Pc) -> u32 {
        let op = &self.ops[to];
        if op.rank <= self.ops[from].rank { op.back_edge_rank } else { op.rank }
    }

    pub fn function_at(&self, pc: Pc) -> &LoweredFunction {
        self.functions.iter().find(|function| function.code.contains(&pc)).unwrap_or(&self.functions[0])
    }
}

#[derive(Debug, Default)]
pub(super) struct LoweredFunction {
    pub name: String,
    /// Empty if the module has no body to call.
    pub code: core::ops::Range<Pc>,
    pub registers: Vec<RegisterInfo>,
    /// The `.local` and `.param` variables, as offsets into a frame.
    pub locals: AddressMap,
    pub frame_alignment: u64,
    pub parameters: Vec<CallSlot>,
    pub results: Vec<CallSlot>,
}

#[derive(Debug)]
pub(super) struct RegisterInfo {
    pub name: String,
    pub bits: u32,
    pub shown_as: Option<ElementType>,
    /// The row with the upper half of a `.b128`.
    pub upper: Option<RowIndex>,
    /// Its position in the list of registers that is shown. Temporaries have none.
    pub order: Option<usize>,
}

/// Where an argument or result of a call is.
#[derive(Clone, Debug)]
pub(super) enum CallSlot {
    Stack {
        offset: u64,
        size: u64,
    },
    /// Registers or constants, each of `size` bytes.
    Values {
        sources: Vec<ValueSource>,
        size: usize,
    },
}

/// One instruction.
#[derive(Debug)]
pub(super) struct Op {
    pub action: Action,
    pub guard: Option<ValueSource>,
    pub order: MemoryOrder,
    pub floats: Option<FloatTypes>,
    pub inputs: Box<[ValueSource]>,
    /// `None` for `_`.
    pub outputs: Box<[Option<RowIndex>]>,
    /// The scheduling priority: among a warp's paths in one function, the lowest rank runs first.
    pub rank: u32,
    /// The rank of lanes that arrive by a back edge. It is above all ranks in the loop, so an iteration ends
    /// for all lanes before the next starts.
    pub back_edge_rank: u32,
    pub node: NodeId,
    pub line: u32,
}

impl Op {
    /// Whether it is the first instruction of a loop.
    pub fn starts_loop(&self) -> bool {
        self.back_edge_rank != self.rank
    }

    /// Its instruction, or `None` for the implicit return at the end of a function.
    pub fn instruction(&self) -> Option<NodeId> {
        (!matches!(self.action, Action::Return { is_implicit: true })).then_some(self.node)
    }
}

#[derive(Clone, Debug)]
pub(super) enum ValueSource {
    Register(RowIndex),
    /// `!p`
    Not(RowIndex),
    Constant(u64),
    Special(Special),
    /// The local address of this offset into the frame.
    Frame(u64),
    Sum(Box<Sum>),
}

/// `base + (index & index_mask) × scale + offset`
#[derive(Clone, Debug)]
pub(super) struct Sum {
    pub base: ValueSource,
    pub index: Option<RowIndex>,
    pub index_mask: u64,
    pub scale: u64,
    pub offset: u64,
}

impl ValueSource {
    /// The register that it reads.
    pub fn row(&self) -> Option<RowIndex> {
        match self {
            Self::Register(row) | Self::Not(row) => Some(*row),
            Self::Sum(sum) => sum.index.or_else(|| sum.base.row()),
            _ => None,
        }
    }

    pub fn plus(self, offset: u64) -> Self {
        match self {
            _ if offset == 0 => self,
            Self::Constant(value) => Self::Constant(value.wrapping_add(offset)),
            base => Self::Sum(Box::new(Sum { base, index: None, index_mask: 0, scale: 0, offset })),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Special {
    Thread(usize),
    Block(usize),
    BlockSize(usize),
    GridSize(usize),
    Cluster(usize),
    ClusterCount(usize),
    BlockInCluster(usize),
    ClusterSize(usize),
    Rank,
    RankCount,
    HasClusters,
    Lane,
    Warp,
    /// The lanes below, at and above each lane, as chosen.
    LaneMask([bool; 3]),
    ActiveMask,
    /// The number of steps so far, shifted right.
    Clock(u32),
    /// The address of this offset in the block's own shared memory.
    SharedAddress(usize),
    DynamicSharedAddress,
    DynamicSharedSize,
}

#[derive(Debug)]
pub(super) enum Action {
    Compute(Operation, TaintRule),
    /// Each input goes to its output.
    Move,
    /// The inputs, of `from` bits each, are joined and cut into outputs of `to` bits.
    Repack {
        from: u32,
        to: u32,
    },
    IsIn {
        space: Space,
        address_mask: u64,
        /// Whether another block's shared memory counts.
        may_be_remote: bool,
    },
    /// The inputs are an address and a rank. `window` is the base of shared memory if the address is generic.
    MapToRank {
        window: u64,
    },
    RankOf {
        window: u64,
    },
    /// For this and the next three, the first input is the address.
    Load(LoadStore),
    Store(LoadStore),
    Atomic(LoadStore, Atomic),
    Mbarrier(Pointer, Mbarrier),
    /// The inputs are both addresses, then the bytes to read or whether to read none.
    CopyAsync {
        to: Pointer,
        from: Pointer,
        size: u32,
        may_ignore: bool,
    },
    CommitGroup(GroupKind),
    AwaitGroups {
        kind: GroupKind,
        groups_left: u32,
        /// Whether it waits only until they have read their sources.
        is_for_reads: bool,
    },
    AwaitAll(GroupKind),
    Bulk(Box<Bulk>),
    StoreAsync(Box<AsyncStore>),
    ZeroShared {
        pointer: Pointer,
        size_mask: u64,
    },
    /// The pointers are to the answer and to the mbarrier.
    TryCancel {
        pointers: [Pointer; 2],
        is_multicast: bool,
    },
    Alloca {
        alignment: u64,
        size_mask: u64,
    },
    StackSave,
    StackRestore,
    Branch(Pc),
    BranchIndexed(Box<[Pc]>),
    Call(Box<CallSite>),
    Return {
        is_implicit: bool,
    },
    Exit,
    /// The inputs are the member mask and up to three values. Lanes meet at instructions of equal `kind`.
    Warp {
        op: WarpOp,
        kind: usize,
    },
    /// The inputs are the barrier, the number of threads or 0, and a predicate.
    Barrier {
        operation: Barrier,
        /// Whether the whole warp must run this very instruction.
        is_aligned: bool,
    },
    ArriveInCluster,
    WaitInCluster,
    Matrix(Box<Matrix>),
    Tensor(Box<TensorAction>),
    Fence,
    Sleep,
    Nothing,
    Trap,
    /// Stops the run as unsupported. The text describes the instruction for the message.
    Refuse(Box<str>),
}

impl Action {
    /// The form of a `wgmma`.
    pub fn warpgroup_form(&self) -> Option<&WarpgroupForm> {
        let Self::Tensor(action) = self else { return None };
        if let TensorAction::WarpgroupProduct { form, .. } = &**action { Some(form) } else { None }
    }
}

/// When an input that derives from unwritten data taints the result.
#[derive(Clone, Copy, Debug)]
pub(super) enum TaintRule {
    Any,
    /// Only if all register inputs are tainted. The instruction may mask one out, as compilers do with padding.
    All,
    /// If the third input is tainted, or the one of the first two that it selects.
    Chosen,
}

/// How to read an input as an address.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pointer {
    /// `None` if it is generic.
    pub space: Option<Space>,
    pub offset: u64,
    pub mask: u64,
    /// Whether it may lead to the shared memory of another block.
    pub may_be_remote: bool,
}

impl Pointer {
    pub fn address(self, base: u64) -> u64 {
        base.wrapping_add(self.offset) & self.mask
    }

    #[inline]
    pub fn addresses(self, bases: &LaneValues) -> LaneValues {
        let mut addresses = [0; 32];
        addresses.iter_mut().zip(bases).for_each(|(address, &base)| *address = self.address(base));
        addresses
    }
}

/// `st.async` or `red.async`.
#[derive(Debug)]
pub(super) struct AsyncStore {
    pub pointer: Pointer,
    /// The bytes of one value, and the number of values.
    pub size: usize,
    pub count: usize,
    pub mbarrier: Option<Pointer>,
    pub combiner: Option<Combiner>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct LoadStore {
    pub pointer: Pointer,
    /// The bytes of one row's value. A `.b128` is two values.
    pub size: usize,
    pub count: usize,
    pub is_signed: bool,
    /// The values that a store skips, as a mask.
    pub skipped: u8,
    pub element_type: Option<ElementType>,
}

/// A load or store takes the address and the stride as its first inputs.
#[derive(Debug)]
pub(super) enum Matrix {
    Load(Arc<Tile>, Pointer),
    Store(Arc<Tile>, Pointer),
    Multiply(Arc<Product>),
    Transpose,
}

#[derive(Debug)]
pub(super) enum Atomic {
    Exchange,
    CompareAndSwap,
    Combine(Combiner),
}

/// The inputs after the address are a count, token or parity, then bytes, and then a mask of blocks.
#[derive(Clone, Copy, Debug)]
pub(super) enum Mbarrier {
    Init {
        has_reports: bool,
    },
    Invalidate,
    /// It also expects the bytes.
    Arrive {
        drops: bool,
        may_complete: bool,
        is_multicast: bool,
    },
    CompleteTransactions {
        is_multicast: bool,
    },
    ArriveAfterCopies {
        counts: bool,
    },
    Test {
        may_sleep: bool,
    },
    CheckLayout {
        has_reports: bool,
    },
}

#[derive(Debug)]
pub(super) struct CallSite {
    /// `None` if the first input holds its address.
    pub callee: Option<usize>,
    pub arguments: Vec<CallSlot>,
    pub results: Vec<CallSlot>,
}

#[derive(Debug)]
pub(super) enum WarpOp {
    Sync,
    Shuffle(Shuffle),
    All,
    Any,
    Uniform,
    Ballot,
    MatchAny {
        value_mask: u64,
    },
    MatchAll {
        value_mask: u64,
    },
    /// A float is combined even when it is alone, which applies `.abs` and makes a NaN canonical.
    Reduce {
        combiner: Combiner,
        is_float: bool,
    },
    Elect,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Barrier {
    Sync,
    Arrive,
    Count,
    All,
    Any,
}
