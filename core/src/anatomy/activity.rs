//! What an instruction does for its kernel.

use crate::{
    isa::{Class, Opcode, OperandName, Resolved, typed::StateSpace},
    values::Values,
};

named_enum! {
    /// What an instruction does for its kernel. Those that say most about a stretch of code come first.
    pub enum Activity {
        /// A product into tensor memory.
        TensorProduct = "tcgen05.mma",
        /// A product of a warpgroup.
        WarpgroupProduct = "wgmma",
        /// A product of one warp, by `mma` or `wmma`.
        WarpProduct = "mma",
        /// A bulk or tensor copy to shared memory.
        BulkLoad = "TMA load",
        /// One from shared memory to global memory.
        BulkStore = "TMA store",
        /// A copy of a few bytes for each thread.
        AsyncCopy = "cp.async",
        /// From tensor memory to registers.
        TensorLoad = "tcgen05.ld",
        /// From registers to tensor memory.
        TensorStore = "tcgen05.st",
        /// From shared memory to tensor memory.
        TensorCopy = "tcgen05.cp",
        /// A load from global memory or a texture, or through a generic address.
        GlobalLoad = "global load",
        /// A store there.
        GlobalStore = "global store",
        /// An atomic there.
        GlobalAtomic = "global atomic",
        /// `ex2`, which is how compilers write `exp`.
        Exponential = "exp",
        /// A store or a copy to another block's shared memory that reports to an mbarrier.
        RemoteStore = "remote store",
        /// A load of a matrix fragment from shared memory.
        MatrixLoad = "matrix load",
        /// A store of one.
        MatrixStore = "matrix store",
        /// Any other load from shared memory.
        SharedLoad = "shared load",
        /// A store there.
        SharedStore = "shared store",
        /// An atomic there.
        SharedAtomic = "shared atomic",
        /// A wait on an mbarrier.
        Wait = "wait",
        /// An arrival at one, or an announcement of bytes.
        Arrive = "arrive",
        /// An arrival for when the thread's products are complete.
        Commit = "tcgen05.commit",
        /// Arithmetic on floats.
        Arithmetic = "float math",
        /// An exchange between lanes.
        Shuffle = "shuffle",
        /// A call.
        Call = "call",
        /// A change to a tensor map, or its copy to global memory.
        MapEdit = "tensor map",
        /// The allocation of tensor memory.
        Allocate = "tcgen05.alloc",
        /// The initialisation of an mbarrier.
        Initialise = "mbarrier.init",
        /// A wait at a barrier of the block or the cluster.
        BarrierWait = "barrier",
        /// An arrival at one with no wait.
        BarrierArrive = "barrier arrive",
        /// `setmaxnreg`.
        SetRegisters = "setmaxnreg",
    }
}

impl Activity {
    pub(super) fn of(resolved: &Resolved<'_>, index: usize, values: &Values) -> Option<Self> {
        use Opcode::*;
        let space = || {
            values
                .places_in(index)
                .first()
                .and_then(|it| it.space)
                .or_else(|| resolved.first_space().map(StateSpace::base))
        };
        let by_space = |global, shared| match space() {
            Some(StateSpace::Shared) => Some(shared),
            Some(StateSpace::Global) | None => Some(global),
            _ => None,
        };
        Some(match resolved.opcode() {
            Tcgen05Mma | Tcgen05MmaSp | Tcgen05MmaWs | Tcgen05MmaWsSp => Self::TensorProduct,
            WgmmaMmaAsync | WgmmaMmaAsyncSp => Self::WarpgroupProduct,
            Mma | MmaSp | WmmaMma => Self::WarpProduct,
            CpAsyncBulk | CpAsyncBulkTensor | CpReduceAsyncBulk | CpReduceAsyncBulkTensor => {
                let places = values.places_in(index);
                match resolved.operand_in(OperandName::Mbar) {
                    None => Self::BulkStore,
                    _ if places.len() == 3
                        && places.iter().all(|it| it.space == Some(StateSpace::Shared)) =>
                    {
                        Self::RemoteStore
                    }
                    _ => Self::BulkLoad,
                }
            }
            Tex | Tld4 | Suld | MultimemLdReduce => Self::GlobalLoad,
            Sust | MultimemSt | MultimemStAsync => Self::GlobalStore,
            Sured | MultimemRed | MultimemRedAsync => Self::GlobalAtomic,
            MultimemCpAsyncBulk | MultimemCpReduceAsyncBulk => Self::BulkStore,
            CpAsync => Self::AsyncCopy,
            Tcgen05Ld | Tcgen05LdRed => Self::TensorLoad,
            Tcgen05St => Self::TensorStore,
            Tcgen05Cp => Self::TensorCopy,
            Ld | LdGlobalNc | Ldu => by_space(Self::GlobalLoad, Self::SharedLoad)?,
            St | StBulk => by_space(Self::GlobalStore, Self::SharedStore)?,
            Atom | Red => by_space(Self::GlobalAtomic, Self::SharedAtomic)?,
            WmmaLoad => by_space(Self::GlobalLoad, Self::MatrixLoad)?,
            WmmaStore => by_space(Self::GlobalStore, Self::MatrixStore)?,
            Ldmatrix => Self::MatrixLoad,
            Stmatrix => Self::MatrixStore,
            StAsync | RedAsync => {
                if resolved.operand_in(OperandName::Mbar).is_some() {
                    Self::RemoteStore
                } else {
                    Self::GlobalStore
                }
            }
            Ex2 => Self::Exponential,
            MbarrierTestWait | MbarrierTryWait => Self::Wait,
            MbarrierArrive
            | MbarrierArriveDrop
            | MbarrierExpectTx
            | MbarrierCompleteTx
            | CpAsyncMbarrierArrive => Self::Arrive,
            Tcgen05Commit => Self::Commit,
            Shfl | ShflSync | ReduxSync => Self::Shuffle,
            Call => Self::Call,
            TensormapReplace | TensormapCpFenceproxy => Self::MapEdit,
            Tcgen05Alloc => Self::Allocate,
            MbarrierInit => Self::Initialise,
            BarSync | BarRed | BarrierSync | BarrierRed | BarrierClusterWait => Self::BarrierWait,
            BarArrive | BarrierArrive | BarrierClusterArrive => Self::BarrierArrive,
            Setmaxnreg => Self::SetRegisters,
            _ if resolved.form().class() == Class::Float => Self::Arithmetic,
            _ => return None,
        })
    }

    /// Whether it is a matrix product.
    pub fn is_product(self) -> bool {
        self <= Self::WarpProduct
    }

    /// Whether it is more than keeping house.
    pub(super) fn is_work(self) -> bool {
        self <= Self::Call && self != Self::Shuffle
    }

    /// Whether it fetches from global memory with no registers.
    pub(super) fn is_copy_in(self) -> bool {
        matches!(self, Self::BulkLoad | Self::AsyncCopy)
    }
}
