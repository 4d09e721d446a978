//! A kernel's anatomy: which warps do what, what lies where in shared memory, who waits for whom, and where the main
//! loop is. It is worked out from the [values](crate::values), with no run. Needs the feature `sim`.
//!
//! ```
//! use ptxplore_core::{Analysis, Document, accesses::Setting};
//!
//! let analysis = Analysis::new(Document::parse(
//!     ".entry k(.param .u64 x) .reqntid 96 {
//!         .shared .f32 cell;
//!         ld.param.u64 %rd1, [x]; mov.u32 %r1, %tid.x; setp.lt.u32 %p1, %r1, 32; @%p1 bra LOAD;
//!         bar.sync 0; ld.shared.f32 %f1, [cell]; st.global.f32 [%rd1], %f1; ret;
//!         LOAD: ld.global.f32 %f1, [%rd1]; st.shared.f32 [cell], %f1; bar.sync 0; ret;
//!     }",
//! ));
//! let kernel = analysis.module(0).unwrap().functions().next().unwrap();
//! let anatomy = analysis.anatomy(kernel.node(), Setting::default()).finish().unwrap();
//! let roles: Vec<_> = anatomy.roles.iter().map(|role| format!("{}: {}", role.warps, role.name)).collect();
//! assert_eq!(roles, ["warp 0: load", "warps 1–2: store"]);
//! ```

mod activity;
mod barriers;
mod guarding;
mod kernel;
mod layout;
mod mailbox;
mod main_loop;
mod parts;
mod products;
mod reach;
mod regions;
mod roles;
mod sampler;
mod touches;
mod turn;
mod warps;
mod words;

use alloc::{format, string::String, sync::Arc, vec::Vec};
use core::ops::Range;

pub use self::{
    activity::Activity,
    parts::{Barrier, BarrierKind, Instructions, MainLoop, Party, Region, Role, Unknown},
    warps::Warps,
};
use self::{kernel::Kernel, mailbox::Mailbox, reach::Reach, touches::Memory};
use crate::{accesses::Setting, flow::Flow, syntax::Node, task::Pace, values::Values};

/// The most instructions of a function that has an anatomy.
pub const MAX_ANATOMY_INSTRUCTIONS: usize = 200_000;

/// What a kernel is made of. An edit to the document makes it meaningless.
///
/// Whatever it says that warps do, they *may* do: a branch on an argument or on data is taken to go both ways.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Anatomy {
    /// What the kernel is, in one line.
    pub headline: String,
    /// The threads of a block.
    pub threads: u32,
    /// Whether that is a guess, since neither the setting nor a `.reqntid` gives it.
    pub is_block_assumed: bool,
    /// M, N and K of what a block, or a pair, multiplies in one turn of the main loop.
    pub tile: Option<[u32; 3]>,
    /// In the order of their first warps. Each warp has one.
    pub roles: Vec<Role>,
    /// The regions of shared memory, in bytes. Two overlap if the memory is used again for something else.
    pub shared: Vec<Region>,
    /// Those of tensor memory, in columns.
    pub tensor: Vec<Region>,
    /// The mbarriers, and then the other barriers.
    pub barriers: Vec<Barrier>,
    /// The main loop, and then those of the other roles.
    pub loops: Vec<MainLoop>,
    /// What could not be worked out.
    pub unknown: Vec<Unknown>,
    flow: Arc<Flow>,
    /// By block.
    reach: Vec<Warps>,
    /// In text order.
    activities: Vec<(usize, Activity)>,
}

impl Anatomy {
    pub(crate) async fn of_paced(
        item: Node<'_>,
        flow: Arc<Flow>,
        values: &Values,
        setting: &Setting,
        pace: &Pace,
    ) -> Self {
        let mut kernel = Kernel::survey(item, values, setting, &pace.stage(0.0..0.2)).await;
        let mut mailbox = Mailbox::find(&kernel, pace).await;
        let mut reach = Reach::of(&mut kernel, mailbox.as_ref(), &pace.stage(0.2..0.4)).await;
        if let Some(found) = &mailbox
            && found.is_disturbed(&touches::all(&kernel, &reach, &pace.stage(0.4..0.6)).await)
        {
            (mailbox, reach) = (None, Reach::of(&mut kernel, None, pace).await);
        }
        kernel.mailbox_load = mailbox.as_ref().map(|it| it.load);
        let touches = touches::all(&kernel, &reach, &pace.stage(0.6..0.8)).await;
        let roles = roles::all(&kernel, &reach, mailbox.as_ref(), pace).await;
        let mut shared = regions::of(&kernel, &touches, Memory::Shared, pace).await;
        let mut tensor = regions::of(&kernel, &touches, Memory::Tensor, pace).await;
        regions::tell_apart(&mut tensor, &shared);
        let mut unknown = Vec::from_iter(barriers::excess(&kernel, &touches));
        let mut barriers = if unknown.is_empty() {
            barriers::all(&kernel, &reach, &touches, pace).await
        } else {
            Vec::new()
        };
        guarding::explain(&kernel, &reach, &mut barriers, [&shared, &tensor], pace).await;
        regions::add_mbarriers(&mut shared, &barriers);
        let (loops, tile) = main_loop::all(&kernel, &reach, &roles, &shared, pace).await;
        words::list_unknown(&kernel, &touches, &mut unknown);
        Self {
            headline: words::headline(&kernel, &roles, &shared, loops.first(), tile),
            threads: kernel.block.iter().product(),
            is_block_assumed: kernel.is_block_assumed,
            tile,
            roles,
            shared,
            tensor,
            barriers,
            loops,
            unknown,
            reach: (0..flow.blocks().len()).map(|block| reach.warps_in(block)).collect(),
            activities: kernel.sites.iter().map(|site| (site.index, site.activity)).collect(),
            flow,
        }
    }

    /// The control flow that its indices refer to.
    pub fn flow(&self) -> &Arc<Flow> {
        &self.flow
    }

    /// The warps that may get to a basic block.
    pub fn warps_in(&self, block: usize) -> Warps {
        self.reach[block]
    }

    /// The role that a basic block belongs to, if there are several and no other gets there.
    pub fn role_of(&self, block: usize) -> Option<usize> {
        let warps = Some(self.reach[block]).filter(|warps| !warps.is_empty() && self.roles.len() > 1)?;
        self.roles.iter().position(|role| role.warps.covers(warps))
    }

    /// The names of the roles that some warps have, or the warps themselves if there is one role.
    pub fn name_warps(&self, warps: Warps) -> String {
        match self.roles.iter().find(|role| role.warps.covers(warps)) {
            _ if warps == Warps::of_threads(self.threads) && self.threads > 32 => "all warps".into(),
            Some(role) if self.roles.len() > 1 => format!("{warps}: {}", role.name),
            _ => format!("{warps}"),
        }
    }

    /// What some instructions do, in a few words such as `wait, wgmma`. It is empty if that is nothing of note.
    pub fn title(&self, instructions: impl IntoIterator<Item = Range<usize>>) -> String {
        let first = |index| self.activities.partition_point(|&(own, _)| own < index);
        words::title(
            instructions
                .into_iter()
                .flat_map(|it| &self.activities[first(it.start)..first(it.end)])
                .map(|it| it.1),
        )
    }
}
