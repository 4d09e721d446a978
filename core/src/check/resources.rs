//! What `ptxas` finds as it puts a whole program together: memory limits, unresolved names and rules about a kernel.

use alloc::{format, string::String, vec};

use super::{
    context::Context,
    names::OPTIX_PREFIXES,
    usage::{Allocation, Usage, Usages, User},
};
use crate::{
    Code, Diagnostic, Span,
    isa::{Architecture, gate::Features},
    model::{NameMap, Symbol},
    syntax::ast::Function,
    task::Pace,
    words::quoted,
};

const CONSTANT_BYTES: u64 = 64 << 10;

/// The functions that need no definition, and the starts of the names of more.
const DRIVER_FUNCTIONS: [&str; 6] = ["malloc", "free", "vprintf", "vfprintf", "__assertfail", "__profile"];
const DRIVER_PREFIXES: [&str; 3] = ["cnp", "cudaGraph", "__cuda_syscall"];

/// The most static shared memory of a kernel in KB, if that is known.
fn shared_limit(target: Architecture) -> Option<u64> {
    match target.number {
        _ if target.features != Features::Specific => Some(48),
        90 | 100 | 101 | 103 | 110 => Some(227),
        120 | 121 => Some(99),
        _ => None,
    }
}

/// The bytes that some variables take, and the largest of them, which is the likeliest mistake.
#[derive(Default)]
struct Total {
    bytes: u64,
    largest: (u64, Span),
}

impl Total {
    fn add(&mut self, allocation: &Allocation, alignment: u64) {
        let start = self.bytes.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
        self.bytes = start.saturating_add(allocation.bytes);
        self.largest = self.largest.max((allocation.bytes, allocation.name));
    }
}

impl Context<'_, '_> {
    pub async fn whole_program(&mut self, pace: &Pace) {
        let Usages { all, indices, .. } = core::mem::take(&mut self.state.usages);
        let (mut constants, mut reported) = (Total::default(), NameMap::default());
        // For each usage, the last kernel that reached it.
        let mut reached_by = vec![usize::MAX; all.len()];
        // Many kernels that share a large call graph would take quadratic time.
        let mut steps_left = self.text.len();
        for (index, ((name, _), usage)) in indices.iter().zip(&all).enumerate() {
            // Without padding, which `ptxas` can avoid when it assembles for linking.
            usage.allocations.iter().filter(|it| !it.is_shared).for_each(|it| constants.add(it, 1));
            for &used in &usage.names {
                self.unresolved(used, false, &mut reported);
                pace.spend(1).await;
            }
            pace.spend(1).await;
            if !matches!(usage.user, User::Kernel(_)) || steps_left == 0 {
                continue;
            }
            let (mut reached, mut done) = (vec![index], 0);
            while let Some(user) = reached.get(done).map(|&user| &all[user]) {
                for used in &user.names {
                    let target = self.names.module.target(self.text, &self.text[used.range()]);
                    if let Some(&next) =
                        target.and_then(|it| indices.get(self.text, &self.text[it.name.range()]))
                        && !matches!(all[next as usize].user, User::Kernel(_))
                        && core::mem::replace(&mut reached_by[next as usize], index) != index
                    {
                        reached.push(next as usize);
                    }
                    pace.spend(1).await;
                }
                steps_left = steps_left.saturating_sub(user.names.len() + user.allocations.len());
                done += 1;
            }
            tiny_sort::unstable::sort(&mut reached[1..]);
            self.kernel(name, &reached, &all);
        }
        for (name, _) in indices.iter() {
            self.unresolved(name, true, &mut reported);
            pace.spend(1).await;
        }
        if constants.bytes > CONSTANT_BYTES {
            let message = format!(
                "this module has {} bytes of `.const` variables, but constant memory holds {CONSTANT_BYTES} (64 KB)",
                constants.bytes
            );
            let error = Diagnostic::error(Code::TooMuchMemory, constants.largest.1, message);
            self.report(error.with_help("move large tables to `.global`, and read them with `ld.global.nc`"));
        }
    }

    /// Checks a kernel together with all that it reaches. It is the first of `reached`.
    fn kernel(&mut self, name: Span, reached: &[usize], all: &[Usage]) {
        let kernel = quoted(&self.text[name.range()]);
        let (mut shared, mut groups, mut change) = (Total::default(), [None; 2], None);
        // The order of `ptxas`, which decides the padding.
        for turn in 0..5 {
            for usage in reached.iter().map(|&index| &all[index]) {
                let own_turn = match usage.user {
                    User::LinkedVariable => 0,
                    User::Kernel(_) => 1,
                    User::Variable => 2,
                    User::Function => 3,
                };
                for allocation in &usage.allocations {
                    if allocation.is_shared && turn == if allocation.is_used { own_turn } else { 4 } {
                        shared.add(allocation, allocation.alignment);
                    }
                }
                groups = [groups[0].or(usage.cta_groups[0]), groups[1].or(usage.cta_groups[1])];
                change = change.or(usage.register_change);
            }
        }
        if let Some(target) = self.state.platform.target
            && let Some(limit) = shared_limit(target).filter(|limit| shared.bytes > limit << 10)
        {
            let message = format!(
                "{kernel} needs {} bytes of static shared memory, but {target} allows {} ({limit} KB)",
                shared.bytes,
                limit << 10
            );
            let mut help = String::from(
                "use less, or use dynamic shared memory: an `.extern .shared` array with no size, \
                for which a launch can ask for as much as the GPU has",
            );
            if target.number >= 90 && shared_limit(target.specific()) >= Some(shared.bytes.div_ceil(1024)) {
                help = format!("{help}; `.target {}` allows this much too", target.specific());
            }
            let error = Diagnostic::error(Code::TooMuchMemory, shared.largest.1, message);
            self.report(error.with_help(help).with_related(name, "the kernel"));
        }
        if let [Some(one), Some(two)] = groups {
            let message = format!("{kernel} has both `.cta_group::1` and `.cta_group::2`");
            self.report(
                Diagnostic::error(Code::BadModifier, one.max(two), message)
                    .with_help("all `tcgen05` instructions of a kernel and its callees must have the same")
                    .with_related(one.min(two), "the other is here"),
            );
        }
        if let Some(change) = change.filter(|_| all[reached[0]].user == User::Kernel(false)) {
            let message = format!(
                "`ptxas` ignores `setmaxnreg`, because nothing says how many registers {kernel} starts with"
            );
            self.report(Diagnostic::warning(Code::Ignored, change, message).with_help(
                "give the kernel `.maxnreg`, or `.minnctapersm` with `.maxntid` or `.reqntid`, \
                as `__launch_bounds__` with two arguments does",
            ));
        }
    }

    /// Warns once of a name that only another module can define. Of those that are never used, `ptxas` refuses only an
    /// array with no size.
    fn unresolved(&mut self, span: Span, is_declaration: bool, reported: &mut NameMap<u32>) {
        let name = &self.text[span.range()];
        let is_missing = |symbol: Symbol| match self.declared(symbol).filter(|it| it.storage.is_extern) {
            Some(variable) if variable.is_unsized() => variable.storage.space != ".shared",
            _ if is_declaration => false,
            Some(_) => true,
            None => {
                let function = self.node(symbol.declaration).and_then(Function::cast);
                function.is_some_and(|it| it.linkage() == Some(".extern") && it.body().is_none())
                    && !DRIVER_FUNCTIONS.contains(&name)
                    && !DRIVER_PREFIXES.iter().chain(&OPTIX_PREFIXES).any(|prefix| name.starts_with(prefix))
            }
        };
        if self.names.module.target(self.text, name).is_some_and(is_missing)
            && *reported.get_or_insert(self.text, span, span.start) == span.start
        {
            let message = format!("{} is `.extern`, and is not defined in this module", quoted(name));
            self.report(Diagnostic::warning(Code::Unresolved, span, message).with_help(
                "define it here, or assemble with `ptxas -c` (`nvcc -rdc=true`) and link with the code that has it",
            ));
        }
    }
}
