//! The lists in `tests/known-misses/`, of cases that are known to come out wrong or unfinished.

use std::{collections::BTreeSet, env, fs, path::Path};

use crate::support::{fixtures, read, roots};

/// How a list names a sample: `fixtures/…` or `shared/…`, wherever those folders are.
pub fn sample_name(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    let within = |(root, name)| Some(Path::new(name).join(path.strip_prefix(root).ok()?));
    let name = roots().into_iter().zip(["fixtures", "shared"]).find_map(within).unwrap();
    name.to_str().unwrap().replace('\\', "/")
}

/// Requires the misses to be exactly the lines of `tests/known-misses/LIST.txt`, or with
/// `PTXPLORE_RECORD` set writes them there.
#[track_caller]
pub fn assert_known_misses(list: &str, misses: impl IntoIterator<Item = String>) {
    let path = fixtures().join(format!("../known-misses/{list}.txt"));
    let (text, has_shared) = (read(&path), roots().len() > 1);
    let (comments, known): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.starts_with('#'));
    let known: BTreeSet<_> = known.into_iter().map(str::to_owned).collect();
    let untried = known.iter().filter(|line| !has_shared && line.starts_with("shared/")).cloned();
    let found: BTreeSet<_> = misses.into_iter().chain(untried).collect();

    if env::var_os("PTXPLORE_RECORD").is_some() {
        let lines: Vec<_> = comments.into_iter().chain(found.iter().map(String::as_str)).collect();
        return fs::write(&path, lines.join("\n") + "\n").unwrap();
    }
    let new = found.difference(&known).map(|line| format!("a new miss: {line}"));
    let mended = known.difference(&found).map(|line| format!("mended, so remove it from the list: {line}"));
    let changes: Vec<_> = new.chain(mended).collect();
    assert!(changes.is_empty(), "tests/known-misses/{list}.txt differs:\n{}", changes.join("\n"));
}
