//! `ptxplore fmt`

use std::{
    fs,
    io::{self, IsTerminal, Write},
    path::Path,
};

use ptxplore_core::print::{Style, format, format_module};
use tempfile::NamedTempFile;

use crate::{
    args::FmtArgs,
    check::report_syntax_errors,
    input::{Encoding, Input},
    outcome::Outcome,
    output::{printable, printable_line, with_path},
};

pub fn run(args: &FmtArgs) -> io::Result<Outcome> {
    if args.write && args.file == Path::new("-") {
        return Err(io::Error::other("`--write` needs a file, and `-` is standard input"));
    }
    let input = Input::read(&args.file, args.choice)?;
    if input.is_unwrapped() && (args.write || args.check) {
        let reason =
            "it holds more than PTX, so it cannot be formatted in place: `ptxplore fmt` alone prints its PTX";
        return Err(with_path(&args.file)(io::Error::other(reason)));
    }
    let style = if args.compact { Style::Compact } else { Style::Aligned };
    let document = input.analysis.document();
    let (typed, text) = match args.choice.module.and(input.modules().next()) {
        Some(module) => (&document.text()[module.span().range()], format_module(module, style)),
        None => (document.text(), format(document, style)),
    };
    // PTX is written as UTF-8 with no byte-order mark, since `ptxas` takes nothing else.
    let is_changed = text != typed || input.encoding == Encoding::WithBom && document.modules().len() > 0;

    if args.write {
        if input.encoding == Encoding::Lossy {
            let reason = "not rewritten, because it has bytes that do not decode and would be lost";
            return Err(with_path(&args.file)(io::Error::other(reason)));
        }
        if is_changed {
            replace(&args.file, &text).map_err(with_path(&args.file))?;
        }
    } else if !args.check {
        print(&text)?;
    }
    let outcome = report_syntax_errors(&input);
    if args.check && is_changed {
        // There is nowhere left to report a failure to write to standard error.
        let _ = writeln!(io::stderr(), "{}: not formatted", printable_line(&input.name));
        return Ok(Outcome::InputHasErrors);
    }
    Ok(outcome)
}

/// Prints without `anstream`, which would strip escape sequences from strings and comments.
fn print(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let written = if out.is_terminal() {
        writeln!(out, "{}", printable(text.strip_suffix('\n').unwrap_or(text)))
    } else {
        out.write_all(text.as_bytes())
    };
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Renames a finished copy over the file, so that a crash leaves the old text or the new.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let target = path.canonicalize()?;
    let metadata = fs::metadata(&target)?;
    if !metadata.is_file() || metadata.permissions().readonly() {
        return Err(io::Error::other("not rewritten, because it is read-only or no ordinary file"));
    }
    let mut copy = NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    copy.write_all(text.as_bytes())?;
    copy.as_file().set_permissions(metadata.permissions())?;
    copy.as_file().sync_all()?;
    copy.persist(&target)?;
    Ok(())
}
