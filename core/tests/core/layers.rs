//! Each layer of the core imports only those before it, as `docs/architecture.md` says.

use std::path::{Path, PathBuf};

use crate::support::*;

const LAYERS: [&str; 20] = [
    "intake", "syntax", "isa", "model", "check", "flow", "values", "accesses", "lift", "print", "rewrite",
    "diff", "explain", "stats", "summary", "cost", "sim", "anatomy", "analysis", "records",
];

fn sources(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() { files_in(&path).into_iter().flat_map(sources).collect() } else { vec![path] }
}

#[test]
fn no_layer_imports_a_later_one() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for (index, layer) in LAYERS.iter().enumerate() {
        let folder = root.join(layer);
        for path in sources(if folder.is_dir() { folder } else { folder.with_extension("rs") }) {
            for line in read(&path).lines().filter(|line| !line.trim_start().starts_with("//")) {
                // The first word of each path, once any `crate::` is gone.
                let line = line.replace("crate::", "");
                let paths = line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
                let mut modules = paths.filter_map(|path| Some(path.split_once("::")?.0));
                assert!(
                    !modules.any(|module| LAYERS[index + 1..].contains(&module)),
                    "{}: {line}",
                    path.display()
                );
            }
        }
    }
}
