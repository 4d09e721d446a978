//! What an instruction does that its operands do not show.

use super::{
    Resolved, Role,
    condition::{Condition, SlotValues},
};

named_enum! {
    /// How the results of an instruction differ between the threads of a block.
    ///
    /// It says nothing of use about an instruction that has no result.
    pub enum Variation {
        /// They are the same for all threads whatever the operands, as for `bar.red`.
        Uniform = "uniform",
        /// Threads with equal operands get equal results. The carry flag counts as an operand.
        FollowsOperands = "follows-operands",
        /// Threads with equal operands may get unequal results, as for `atom`, `shfl.sync` or `ld.local`.
        PerThread = "per-thread",
    }
}

named_enum! {
    /// How the value of a special register differs between the threads of a block.
    pub enum RegisterVariation {
        /// It is the same for all of them, as `%ctaid` is.
        Uniform = "uniform",
        /// It tells them apart, as `%tid` and `%laneid` do.
        ThreadIndex = "thread-index",
        /// It changes while a thread runs, as `%clock` does.
        Changing = "changing",
    }
}

named_enum! {
    /// A path to memory. Only a proxy fence orders accesses that take different paths.
    pub enum Proxy {
        /// Ordinary loads, stores and atomics.
        Generic = "generic",
        /// Bulk copies, and the tensor cores' accesses to shared memory.
        Async = "async",
        /// Texture fetches, and `ld.global.nc`.
        Texture = "texture",
        /// Surface loads, stores and reductions.
        Surface = "surface",
        /// `ld.proxy::readonly`.
        ReadOnly = "readonly",
        /// The `fabric` instructions.
        Fabric = "fabric",
    }
}

/// The `carry`, `variation` and `proxy` lines of a form.
#[derive(Debug)]
pub(crate) struct Implicit {
    pub carry: Conditional<Option<Role>>,
    pub variation: Conditional<Variation>,
    pub proxy: Conditional<Option<Proxy>>,
}

/// A value that may depend on an instruction's modifiers and operands.
#[derive(Debug)]
pub(crate) struct Conditional<T: 'static> {
    /// The first whose condition holds applies.
    pub cases: &'static [(&'static Condition, T)],
    pub otherwise: T,
}

impl<T: Copy> Conditional<T> {
    pub fn get(&self, facts: &SlotValues) -> T {
        self.cases.iter().find(|(when, _)| when.holds(facts)).map_or(self.otherwise, |&(_, value)| value)
    }
}

impl Resolved<'_> {
    /// Whether it reads the thread's carry flag, as `addc` does.
    pub fn reads_carry(&self) -> bool {
        matches!(self.form().implicit.carry.get(self.facts()), Some(Role::Read | Role::Update))
    }

    /// Whether it writes the thread's carry flag, as `add.cc` does.
    pub fn writes_carry(&self) -> bool {
        matches!(self.form().implicit.carry.get(self.facts()), Some(Role::Write | Role::Update))
    }

    /// How its results differ between the threads of a block.
    ///
    /// A special register among its operands has a [variation](super::SpecialRegister::variation) of its own.
    pub fn variation(&self) -> Variation {
        self.form().implicit.variation.get(self.facts())
    }

    /// The proxy through which it reads or writes its data. `None` if it accesses no memory, or only tensor memory.
    ///
    /// This does not cover the `mbarrier` that an asynchronous instruction signals, which it reaches through the
    /// generic proxy, nor the tensor map of a copy, which has a proxy of its own.
    pub fn proxy(&self) -> Option<Proxy> {
        self.form().implicit.proxy.get(self.facts())
    }
}
