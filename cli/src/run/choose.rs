//! Which kernel to run.

use std::io;

use ptxplore_core::{
    is_known_as,
    syntax::{Module, ast::Function},
};

use crate::{function_names::FunctionNames, input::Input, output::printable_line};

const MAX_LISTED: usize = 20;

/// The one kernel of that name, or the only one. A dump has it for several targets, and the first is taken.
/// `option` is the one that names a kernel.
pub fn kernel<'a>(
    input: &'a Input,
    wanted: Option<&str>,
    option: &str,
) -> io::Result<(Module<'a>, Function<'a>)> {
    let wanted = wanted
        .filter(|name| !name.is_empty())
        .map(|wanted| FunctionNames::of(input.modules()).resolve(wanted));
    let functions =
        input.modules().flat_map(|module| module.functions().map(move |function| (module, function)));
    let all: Vec<_> =
        functions.filter(|(_, function)| function.is_entry() && function.body().is_some()).collect();
    if let Some(&exact) = all.iter().find(|(_, kernel)| Some(kernel.name()) == wanted) {
        return Ok(exact);
    }
    let is_wanted = |kernel: Function<'_>| wanted.is_none_or(|wanted| is_known_as(kernel.name(), wanted));
    let found: Vec<_> = all.iter().copied().filter(|&(_, kernel)| is_wanted(kernel)).collect();
    Err(io::Error::other(match (found.first(), wanted) {
        (Some(&first), _) if found.iter().all(|(_, kernel)| kernel.name() == first.1.name()) => {
            return Ok(first);
        }
        (Some(_), _) => format!("choose a kernel with `{option}`:{}", listed(&found)),
        (None, Some(wanted)) if !all.is_empty() => {
            format!("no kernel is named `{}`; the file has:{}", printable_line(wanted), listed(&all))
        }
        (None, _) => "there is no kernel to run: only an `.entry` with a body can be launched".into(),
    }))
}

fn listed(kernels: &[(Module<'_>, Function<'_>)]) -> String {
    let mut names: Vec<_> = kernels.iter().map(|(_, kernel)| kernel.name()).collect();
    names.sort_unstable();
    names.dedup();
    let more = (names.len() > MAX_LISTED).then_some("… and more, which `ptxplore stats` lists");
    names.into_iter().take(MAX_LISTED).chain(more).map(|name| format!("\n  {name}")).collect()
}
