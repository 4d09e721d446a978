//! What `ptxas` made of some PTX: its machine code, its complaints, and how many blocks fit on a GPU.
//!
//! The real registers and spills of a function are an [`Assembled`].
//!
//! ```
//! use ptxplore_core::{cost::{Gpu, Limit}, summary::Assembled};
//!
//! let log = "ptxas info : Compiling entry function 'k' for 'sm_90'\nptxas info : Used 128 registers";
//! let occupancy = Gpu::from_name("H100").unwrap().occupancy(&Assembled::read(log)[0], 256, 0).unwrap();
//! assert_eq!((occupancy.blocks, occupancy.limited_by), (2, vec![Limit::Registers]));
//! ```

mod complaints;
#[cfg(feature = "binary")]
mod cubin;
mod listing;
mod occupancy;
mod sass;

use alloc::{format, string::String, vec::Vec};

pub use self::{
    complaints::Complaint,
    listing::is_listing,
    occupancy::{Gpu, Limit, Occupancy},
    sass::{Linking, Sass, SassLine, Spill},
};
use crate::{
    summary::Assembled,
    syntax::{
        Kind, Module,
        ast::{Function, Variable},
    },
};

/// What a function really takes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct RealCost {
    /// For the target of its module, if the figures have it.
    pub assembled: Option<Assembled>,
    /// For each target that the figures have.
    pub targets: Vec<Assembled>,
    /// That of a kernel, on a GPU that is known.
    pub occupancy: Option<Occupancy>,
    /// A sentence for each reason why the occupancy may be off.
    pub caveats: Vec<String>,
}

impl RealCost {
    /// Picks a function's figures out of those of a build.
    ///
    /// With no `gpu`, the figures' own target is taken. With no `threads`, it is [what the kernel asks for](Gpu::threads_for).
    pub fn of(
        function: Function<'_>,
        build: &[Assembled],
        gpu: Option<Gpu>,
        threads: Option<u32>,
        dynamic_shared: u64,
    ) -> Self {
        let mut targets: Vec<_> = build.iter().filter(|it| it.name == function.name()).cloned().collect();
        targets.dedup();
        let for_gpu = gpu.and_then(|gpu| {
            targets.iter().find(|it| it.target.as_deref().and_then(Gpu::from_name) == Some(gpu))
        });
        let assembled = for_gpu.or_else(|| Assembled::of(&targets, function)).cloned();
        let occupancy = assembled.as_ref().and_then(|kernel| {
            let gpu = gpu.or_else(|| Gpu::from_name(kernel.target.as_deref()?))?;
            gpu.occupancy(kernel, threads.unwrap_or_else(|| Gpu::threads_for(function).0), dynamic_shared)
        });
        let mut caveats = Vec::new();
        if let Some((kernel, Occupancy { gpu, .. })) = assembled.as_ref().zip(occupancy.as_ref()) {
            let target = kernel.target.as_deref().unwrap_or("an unnamed target");
            if Gpu::from_name(target).is_none_or(|own| own.architecture() != *gpu) {
                caveats.push(format!("The figures are for {target}, and those for {gpu} may differ."));
            }
            if dynamic_shared == 0 && names_dynamic_shared(function) {
                caveats.push("The kernel uses dynamic shared memory, whose size only the launch tells. With it, fewer blocks may fit.".into());
            }
        }
        Self { assembled, targets, occupancy, caveats }
    }
}

fn names_dynamic_shared(function: Function<'_>) -> bool {
    let module = function.node().document().module_at(function.node().span().start);
    let is_dynamic = |variable: &Variable<'_>| {
        variable.space() == Some(".shared") && variable.linkage() == Some(".extern")
    };
    let mut arrays =
        module.into_iter().flat_map(Module::variables).filter(is_dynamic).flat_map(Variable::declarators);
    arrays.any(|array| {
        function.node().descendants().any(|node| node.kind() == Kind::Symbol && node.text() == array.name())
    })
}
