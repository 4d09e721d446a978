//! Loading buffers from `.npy` files, comparing them with such files, and saving them.

use std::{
    fs::File,
    io::{self, Read, Write},
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use ptxplore_core::{
    sim::{
        Array, ArrayFile, Buffer, Comparison, Expected, Fill, Hit, Launch, Machine, Options, Region,
        Tolerance, WriteSearch,
    },
    syntax::Module,
};

use crate::{
    args::{NamedFile, RunArgs},
    output::{counted, refuse_overwriting, with_path},
};

/// How a buffer agrees with its expected values.
pub struct Verdict<'a> {
    pub buffer: &'a str,
    pub comparison: Comparison,
    pub sentences: String,
    /// The last write to the first wrong element.
    pub last_write: Option<Hit>,
}

fn read(path: &Path) -> Result<Array, String> {
    let mut bytes = Vec::new();
    // One byte more shows that the file is too large, and the header then says by how much.
    let read = File::open(path).and_then(|file| file.take(Array::MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    read.map_err(|error| error.to_string())?;
    Array::from_npy(&bytes).map_err(|error| error.message)
}

fn read_named(file: &NamedFile) -> io::Result<ArrayFile> {
    let mut read_file = ArrayFile::new(file.path.to_string_lossy());
    read_file.array = Some(read(&file.path).map_err(io::Error::other).map_err(with_path(&file.path))?);
    Ok(read_file)
}

fn find<'a>(launch: &'a mut Launch, name: &str) -> io::Result<&'a mut Buffer> {
    let names: Vec<_> =
        launch.buffers().into_iter().chain(&launch.variables).map(|it| format!("`{}`", it.name)).collect();
    let known = if names.is_empty() { "none".into() } else { names.join(", ") };
    launch
        .buffer_mut(name)
        .ok_or_else(|| io::Error::other(format!("the launch has no buffer `{name}`; it has {known}")))
}

/// Reads the files that the launch names, from its folder, and then those of the options.
pub fn load(args: &RunArgs, launch: &mut Launch) -> io::Result<()> {
    for (option, files) in [("--load", &args.load), ("--expect", &args.expect)] {
        if let Some(file) = repeated(files, |it| &it.name) {
            return Err(io::Error::other(format!("`{option}` names `{}` twice", file.name)));
        }
    }
    let guessed = (args.launch.is_none() && !args.print_launch).then(|| launch.clone());
    for file in &args.load {
        find(launch, &file.name)?.fill = Fill::Zeros;
    }
    for file in &args.expect {
        find(launch, &file.name)?.expected.iter_mut().for_each(|it| it.values = ArrayFile::new(""));
    }
    let folder = args.launch.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
    let mut references: Vec<_> = args.expect.iter().map(|it| it.path.clone()).collect();
    references.extend(with_expected(launch).map(|(_, expected)| folder.join(&expected.values.name)));
    launch.attach(|name| read(&folder.join(name))).map_err(io::Error::other)?;
    for file in &args.load {
        find(launch, &file.name)?.load(read_named(file)?, args.launch.is_none());
    }
    for file in &args.expect {
        let values = read_named(file)?;
        find(launch, &file.name)?.expect(values, args.launch.is_none());
    }
    if args.rtol.or(args.atol).is_some() {
        set_tolerance(args, launch)?;
    }
    guessed.map_or(Ok(()), |guessed| check_sizes(&guessed, launch))?;
    args.save.iter().try_for_each(|file| find(launch, &file.name).map(drop))?;
    let inputs = references.iter().chain([&args.file]).chain(&args.launch);
    check_outputs(&args.save, &inputs.collect::<Vec<_>>())
}

fn repeated<'a, K: PartialEq>(
    files: &'a [NamedFile],
    key: impl Fn(&'a NamedFile) -> K,
) -> Option<&'a NamedFile> {
    (0..files.len())
        .find(|&index| files[..index].iter().any(|it| key(it) == key(&files[index])))
        .map(|index| &files[index])
}

/// A guess's grid and sizes suit its own buffers, and would leave part of a larger array out in silence.
fn check_sizes(guessed: &Launch, launch: &Launch) -> io::Result<()> {
    let bytes = |buffer: &Buffer| buffer.len * buffer.element_type.size() as u64;
    match guessed.buffers().into_iter().zip(launch.buffers()).find(|(old, new)| bytes(old) != bytes(new)) {
        Some((old, new)) => Err(io::Error::other(format!(
            "the guessed launch has {} of `{}` in `{}`, and the array has {}; add `--print-launch`, set the grid and the sizes in what that prints, and pass it with `--launch`",
            counted(old.len as usize, "element"),
            old.element_type,
            old.name,
            new.len
        ))),
        None => Ok(()),
    }
}

/// Refuses, before the run, to save where that would fail or lose something.
fn check_outputs(files: &[NamedFile], inputs: &[&PathBuf]) -> io::Result<()> {
    let place = |path: &Path| {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path).canonicalize()?;
        io::Result::Ok(folder.join(path.file_name().unwrap_or_default()))
    };
    for NamedFile { path, .. } in files {
        place(path).map_err(with_path(path))?;
        inputs.iter().try_for_each(|input| refuse_overwriting(path, input))?;
    }
    match repeated(files, |it| place(&it.path).ok()) {
        Some(file) => Err(with_path(&file.path)(io::Error::other("two buffers would be saved there"))),
        None => Ok(()),
    }
}

fn set_tolerance(args: &RunArgs, launch: &mut Launch) -> io::Result<()> {
    let names: Vec<_> = with_expected(launch).map(|(buffer, _)| buffer.name.clone()).collect();
    if names.is_empty() {
        return Err(io::Error::other("a tolerance needs expected values, from `--expect` or the launch"));
    }
    for name in names {
        let Buffer { element_type, expected: Some(expected), .. } = find(launch, &name)? else { continue };
        let old = expected.tolerance_for(*element_type);
        let (relative, absolute) = (args.rtol.unwrap_or(old.relative), args.atol.unwrap_or(old.absolute));
        expected.tolerance = Some(Tolerance { relative, absolute });
    }
    Ok(())
}

fn with_expected(launch: &Launch) -> impl Iterator<Item = (&Buffer, &Expected)> {
    launch.buffers().into_iter().chain(&launch.variables).filter_map(|it| Some((it, it.expected.as_deref()?)))
}

fn region(machine: &Machine, name: &str) -> Option<Region> {
    machine.regions(0).into_iter().find(|region| region.is_reported && region.name == name)
}

/// Compares each buffer that has expected values, if the run has finished.
pub fn compare<'a>(module: Module<'_>, launch: &'a Launch, machine: &Machine) -> Vec<Verdict<'a>> {
    let mut replay = None;
    let verdict = |(buffer, expected): (&'a Buffer, &Expected)| {
        let region = region(machine, &buffer.name).filter(|_| machine.is_finished())?;
        let array = machine.array(&region, region.element_type);
        let comparison = expected.comparing(array.clone())?.finish();
        let mut sentences = comparison.describe(&buffer.name, &array);
        let last_write = comparison.first.and_then(|first| {
            let replay = replay.get_or_insert_with(|| replay_of(module, launch, machine.steps())).as_mut()?;
            let found = last_write(replay, machine.steps(), &region, first.index as u64);
            sentences +=
                &found.as_ref().map_or(" Nothing wrote the first.".into(), |hit| format!(" {}", hit.message));
            found
        });
        Some(Verdict { buffer: &buffer.name, comparison, sentences, last_write })
    };
    with_expected(launch).filter_map(verdict).collect()
}

/// The same run with checkpoints, which only a search for a write needs.
fn replay_of(module: Module<'_>, launch: &Launch, steps: u64) -> Option<Machine> {
    let mut options = Options::default();
    (options.detect_races, options.keep_history, options.most_steps) = (false, true, steps + 1);
    Machine::new(module, launch, options).ok()
}

fn last_write(replay: &mut Machine, end: u64, region: &Region, index: u64) -> Option<Hit> {
    let size = region.element_type.size() as u64;
    let mut search = WriteSearch::new(region, index * size..(index + 1) * size, end);
    loop {
        if let ControlFlow::Break(found) = search.advance(replay, u64::MAX) {
            return found;
        }
    }
}

/// What a fault leaves is no result, and must not replace one.
pub fn save(files: &[NamedFile], machine: &Machine) -> io::Result<()> {
    for NamedFile { name, path } in files.iter().filter(|_| machine.fault().is_none()) {
        let Some(array) = region(machine, name).map(|region| machine.array(&region, region.element_type))
        else {
            continue;
        };
        let write =
            |mut file: File| file.write_all(&array.npy_header()).and_then(|()| file.write_all(&array.bytes));
        File::create(path).and_then(write).map_err(with_path(path))?;
    }
    Ok(())
}
