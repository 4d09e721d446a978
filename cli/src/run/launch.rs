//! Launch files.

use std::{
    io::{self, Write},
    path::Path,
};

use ptxplore_core::{accesses::Setting, sim::Launch, syntax::ast::Function};
use serde_json::ser::{Formatter, Serializer};

use crate::{
    input::read_text,
    output::{EscapeControls, with_path},
};

pub fn check_sources(ptx: &Path, launch: Option<&Path>) -> io::Result<()> {
    if ptx == Path::new("-") && launch == Some(ptx) {
        return Err(io::Error::other("standard input can be the PTX or the launch, not both"));
    }
    Ok(())
}

pub fn read(path: &Path) -> io::Result<Launch> {
    serde_json::from_str(&read_text(path)?).map_err(|error| {
        let kind = if error.is_data() { "" } else { "not valid JSON: " };
        with_path(path)(io::Error::other(format!("{kind}{error}")))
    })
}

/// What a launch tells of a kernel, whichever one it names. `path` is for errors.
pub fn setting(mut launch: Launch, path: &Path, kernel: Function<'_>) -> io::Result<Setting> {
    launch.kernel = kernel.name().into();
    launch.setting(kernel).map_err(io::Error::other).map_err(with_path(path))
}

pub fn write(out: &mut dyn Write, launch: &Launch) -> io::Result<()> {
    serde::Serialize::serialize(
        launch,
        &mut Serializer::with_formatter(EscapeControls(out), LaunchFormatter::default()),
    )?;
    writeln!(out)
}

/// Gives a line to each field of the launch, and to each object in a list.
#[derive(Default)]
struct LaunchFormatter {
    /// How many objects are open.
    depth: usize,
}

impl Formatter for LaunchFormatter {
    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        if self.depth == 1 { write!(out, "{{") } else { write!(out, "\n{:1$}{{", "", 2 * self.depth) }
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        out.write_all(if self.depth == 0 { b"\n}" } else { b"}" })
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        out.write_all(match (self.depth, is_first) {
            (1, true) => b"\n  ",
            (1, false) => b",\n  ",
            (_, true) => b"",
            (_, false) => b", ",
        })
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }
}
