//! `ptxplore assemble`, which runs NVIDIA's tools.

use std::{
    env,
    ffi::OsStr,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::{Command, Output},
};

use ptxplore_core::{
    Document,
    cost::{Complaint, Sass},
    is_known_as,
    summary::Assembled,
    syntax::Module,
};

use crate::{
    args::AssembleArgs,
    cfg::no_such_function,
    check::report_syntax_errors,
    excerpt,
    function_names::FunctionNames,
    input::Input,
    outcome::Outcome,
    output::{printable, refuse_overwriting, to_stdout, with_path},
    real_cost,
};

/// Where the PTX starts on a line of machine code.
const SASS_WIDTH: usize = 64;
const PTX_WIDTH: usize = 80;

pub fn run(args: &AssembleArgs) -> io::Result<Outcome> {
    let input = Input::read(&args.file, args.choice)?;
    let refuse = |why: &str| Err(with_path(&args.file)(io::Error::other(why)));
    let module = match Vec::from_iter(input.modules())[..] {
        [module] if !module.is_snippet() => module,
        [_, _, ..] => return refuse("`ptxas` takes one module at a time: pick one with `--module`"),
        [] if report_syntax_errors(&input) != Outcome::Clean => return Ok(Outcome::InputHasErrors),
        _ => return refuse("`ptxas` needs a whole module, with a `.version` and a `.target`"),
    };
    let labels = FunctionNames::of(input.modules());
    let wanted = args.function.as_deref().map(|wanted| labels.resolve(wanted));
    let functions =
        || module.functions().filter(|it| wanted.is_none_or(|wanted| is_known_as(it.name(), wanted)));
    if let Some(wanted) = wanted.filter(|_| functions().next().is_none()) {
        return Err(with_path(&args.file)(no_such_function(wanted)));
    }
    args.output.as_deref().map_or(Ok(()), |output| refuse_overwriting(output, &args.file))?;

    let (log, listing) = assemble(module, args)?;
    let document = input.analysis.document();
    let complaints = Complaint::read(&log).into_iter().filter_map(|it| it.diagnostic(document, it.line));
    let complaints: Vec<_> = input.notes().chain(complaints).collect();
    excerpt::write_all(&mut anstream::stderr().lock(), &input, &complaints)?;
    if let Some(path) = &args.output {
        fs::write(path, [&log, listing.as_deref().unwrap_or_default()].concat()).map_err(with_path(path))?;
    }
    let Some(listing) = listing else {
        let is_explained = complaints.iter().any(|it| it.is_error());
        return if is_explained {
            Ok(Outcome::InputHasErrors)
        } else {
            Err(io::Error::other(format!("`ptxas` failed: {log}")))
        };
    };
    to_stdout(|out| {
        real_cost::write(out, functions(), &Assembled::read(&log), args.occupancy, &labels)?;
        for function in functions().filter(|function| function.body().is_some() && args.output.is_none()) {
            if let Some(sass) = Sass::of(function, &listing, args.target.as_deref()).finish() {
                writeln!(out, "\n{}", printable(&labels.readable(function.name())))?;
                write_sass(out, &sass, document)?;
            }
        }
        Ok(())
    })?;
    Ok(Outcome::Clean)
}

/// What `ptxas -v` says, and the listing if it made a cubin.
fn assemble(module: Module<'_>, args: &AssembleArgs) -> io::Result<(String, Option<String>)> {
    let of_gpu = args.occupancy.gpu.map(|gpu| gpu.architecture().to_string());
    let own = module
        .target()
        .filter(|own| of_gpu.as_ref().is_none_or(|gpu| own.trim_end_matches(['a', 'f']) == gpu));
    let target =
        args.target.as_deref().or(own).or(of_gpu.as_deref()).unwrap_or_default().replace("compute_", "sm_");
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("module.ptx"), module.text_alone())?;
    let options = ["-v", "-lineinfo", &format!("-arch={target}"), "-o", "module.cubin", "module.ptx"];
    let ptxas =
        tool("ptxas", options.into_iter().chain(args.ptxas.iter().map(String::as_str)), folder.path())?;
    let log = String::from_utf8_lossy(&[ptxas.stdout, ptxas.stderr].concat()).into_owned();
    if !ptxas.status.success() {
        return Ok((log, None));
    }
    let nvdisasm =
        tool("nvdisasm", ["--print-code", "--print-line-info-ptx", "module.cubin"], folder.path())?;
    match nvdisasm.status.success() {
        true => Ok((log, Some(String::from_utf8_lossy(&nvdisasm.stdout).into_owned()))),
        false => {
            Err(io::Error::other(format!("`nvdisasm` failed: {}", String::from_utf8_lossy(&nvdisasm.stderr))))
        }
    }
}

/// Runs a program of the toolkit from `PATH`, or from where the toolkit is said to be.
fn tool(name: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>, folder: &Path) -> io::Result<Output> {
    let homes = ["CUDA_HOME", "CUDA_PATH"]
        .into_iter()
        .filter_map(env::var_os)
        .map(|home| PathBuf::from(home).join("bin"));
    let folders = env::var_os("PATH").iter().flat_map(env::split_paths).chain(homes).collect::<Vec<_>>();
    let mut programs = folders.iter().map(|it| it.join(name).with_extension(env::consts::EXE_EXTENSION));
    let missing =
        format!("`{name}` of the CUDA toolkit is not on `PATH`, nor under `CUDA_HOME` or `CUDA_PATH`");
    let program = programs.find(|it| it.is_file()).ok_or_else(|| io::Error::other(missing))?;
    Command::new(std::path::absolute(&program)?)
        .args(arguments)
        .current_dir(folder)
        .output()
        .map_err(with_path(&program))
}

fn write_sass(out: &mut dyn Write, sass: &Sass, document: &Document) -> io::Result<()> {
    sass.linking.caveat().map_or(Ok(()), |caveat| writeln!(out, "{caveat}"))?;
    let mut shown = None;
    for line in &sass.lines {
        let Some(address) = line.address else {
            writeln!(out, "{}:", printable(&line.text))?;
            continue;
        };
        let origin = line
            .origins
            .first()
            .filter(|&id| shown.replace(id) != Some(id))
            .and_then(|&id| document.node(id));
        let ptx = origin.map(|node| format!("{:>6}  {}", node.position().line, node.preview(PTX_WIDTH)));
        let code = line.spill.map_or(line.text.clone(), |spill| format!("{}  <- {spill}", line.text));
        let row = format!("  {address:04x}  {code:<SASS_WIDTH$}{}", ptx.unwrap_or_default());
        writeln!(out, "{}", printable(row.trim_end()))?;
    }
    Ok(())
}
