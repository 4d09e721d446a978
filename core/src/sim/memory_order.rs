//! The part that an instruction has in PTX's memory model.

use crate::isa::{Modifier, Opcode, Resolved};

/// The threads that an access or fence can synchronise with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Scope {
    Block,
    Cluster,
    /// There is only one GPU, so this is also `.sys`.
    Gpu,
}

impl Scope {
    pub const ALL: [Self; 3] = [Self::Block, Self::Cluster, Self::Gpu];
}

/// A path to memory that sees ordinary writes only after a fence of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Proxy {
    AsyncShared,
    AsyncGlobal,
    /// The half of the fence for tensor maps that the writer runs, and the half that the user does.
    MapRelease,
    MapAcquire,
    /// No proxy, but `fence.mbarrier_init` and the report of a copy pass on only what was done to mbarriers.
    Mbarriers,
}

impl Proxy {
    pub const COUNT: usize = 5;
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct MemoryOrder {
    /// `None` for a weak access, through which threads cannot communicate.
    pub scope: Option<Scope>,
    pub acquires: bool,
    pub releases: bool,
    /// Whether it reads and writes as one.
    pub is_atomic: bool,
    /// The proxies that it is a fence for, by their numbers.
    pub fences_proxy: [bool; Proxy::COUNT],
    /// Whether it is `wgmma.fence`.
    pub fences_registers: bool,
}

impl MemoryOrder {
    /// Whether it is a fence that releases only tensor maps, or only new mbarriers.
    pub fn is_restricted(self) -> bool {
        [Proxy::MapRelease, Proxy::Mbarriers].iter().any(|&it| self.fences_proxy[it as usize])
    }

    pub fn of(resolved: &Resolved<'_>) -> Self {
        use {Modifier::*, Opcode as O};
        let has = |words: &[Modifier]| words.iter().any(|&word| resolved.has(word));
        let named = match () {
            () if has(&[Cta]) => Some(Scope::Block),
            () if has(&[Cluster]) => Some(Scope::Cluster),
            () => has(&[Gpu, Gl, Sys, Volatile]).then_some(Scope::Gpu),
        };
        let plain = Self {
            scope: named.filter(|_| !has(&[Weak])),
            acquires: has(&[Acquire, AcqRel, Sc]),
            releases: has(&[Release, AcqRel, Sc]),
            ..Self::default()
        };
        // Libraries use an mbarrier's default scope across blocks, so its scope is taken to be wide enough.
        let (of_mbarrier, is_ordered) =
            (Self { scope: Some(Scope::Gpu), ..Self::default() }, !has(&[Relaxed]));
        match resolved.opcode() {
            O::Atom | O::Red | O::RedAsync | O::CpReduceAsyncBulk | O::CpReduceAsyncBulkTensor => {
                Self { scope: named.or(Some(Scope::Gpu)), is_atomic: true, ..plain }
            }
            O::Membar | O::Fence if !plain.acquires && !plain.releases => {
                Self { acquires: true, releases: true, ..plain }
            }
            O::FenceProxy if has(&[Async]) => Self {
                fences_proxy: [
                    !has(&[Global]),
                    resolved.first_space().is_none() || has(&[Global]),
                    false,
                    false,
                    false,
                ],
                ..plain
            },
            O::FenceProxy | O::TensormapCpFenceproxy if has(&[TensormapGeneric]) => {
                Self { fences_proxy: [false, false, plain.releases, plain.acquires, false], ..plain }
            }
            O::FenceProxy => {
                Self { fences_proxy: [has(&[AsyncGeneric]), false, false, false, false], ..plain }
            }
            O::Fence if has(&[MbarrierInit]) => {
                Self { fences_proxy: [false, false, false, false, true], ..plain }
            }
            O::WgmmaFence => Self { fences_registers: true, ..Self::default() },
            O::Ld | O::St | O::Membar | O::Fence => plain,
            O::StAsync if plain.releases => plain,
            O::MbarrierArrive | O::MbarrierArriveDrop => {
                Self { releases: is_ordered, is_atomic: true, ..of_mbarrier }
            }
            O::MbarrierExpectTx | O::MbarrierCompleteTx | O::CpAsyncMbarrierArrive => {
                Self { is_atomic: true, ..of_mbarrier }
            }
            O::MbarrierTestWait | O::MbarrierTryWait => Self { acquires: is_ordered, ..of_mbarrier },
            O::MbarrierCheckLayout => of_mbarrier,
            O::BarSync
            | O::BarArrive
            | O::BarRed
            | O::BarrierSync
            | O::BarrierArrive
            | O::BarrierRed
            | O::BarrierClusterArrive
            | O::BarrierClusterWait => Self { acquires: true, releases: is_ordered, ..Self::default() },
            _ => Self::default(),
        }
    }
}
