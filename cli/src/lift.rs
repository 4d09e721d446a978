//! `ptxplore lift`

use std::{
    io::{self, Write},
    path::Path,
};

use ptxplore_core::{is_known_as, syntax::ast::Function};

use crate::{
    Outcome,
    args::LiftArgs,
    cfg::no_such_function,
    check::report_syntax_errors,
    function_names::FunctionNames,
    input::Input,
    output::{to_stdout, with_path},
};

pub fn run(args: &LiftArgs) -> io::Result<Outcome> {
    let input = Input::read(&args.file, args.choice)?;
    to_stdout(|out| write(out, &input, args.function.as_deref()))?;
    Ok(report_syntax_errors(&input))
}

pub fn write(out: &mut dyn Write, input: &Input, function: Option<&str>) -> io::Result<()> {
    let wanted = function.map(|wanted| FunctionNames::of(input.modules()).resolve(wanted));
    let is_wanted = |function: Function<'_>| wanted.is_none_or(|wanted| is_known_as(function.name(), wanted));
    let has_body = |function: Function<'_>| is_wanted(function) && function.body().is_some();
    let modules: Vec<_> =
        input.modules().filter(|module| wanted.is_none() || module.functions().any(has_body)).collect();
    if let Some(wanted) = wanted.filter(|_| modules.is_empty()) {
        return Err(with_path(Path::new(&input.name))(no_such_function(wanted)));
    }
    modules.iter().try_for_each(|&module| {
        if modules.len() > 1 {
            let number = module.index() + 1;
            writeln!(out, "// Module {number}. `--module {number}` gives it as a file of its own.")?;
        }
        write!(out, "{}", input.analysis.module_code(module, is_wanted).finish())
    })
}
