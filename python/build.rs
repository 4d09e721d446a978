//! Builds the explorer's files into the library, if the site has been built.

use std::{
    env,
    error::Error,
    fs,
    path::{Path, PathBuf},
};

/// The other folders hold the reference, the lessons, the manual and the JavaScript package.
const FOLDERS: [&str; 2] = ["", "examples/"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=PTXPLORE_SITE");
    let named = env::var_os("PTXPLORE_SITE").filter(|folder| !folder.is_empty());
    let checkout = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    let site = checkout.join(named.as_deref().unwrap_or("dist".as_ref()));
    println!("cargo::rerun-if-changed={}", site.display());

    let files = match site.join("embed.html").is_file() {
        true => explorer_files(&site)?,
        false if named.is_some() => Err(format!("PTXPLORE_SITE: {} is no built site", site.display()))?,
        false => Vec::new(),
    };
    let rows = files.iter().map(|(name, path)| format!("({name:?}, include_bytes!({path:?})),\n"));
    fs::write(Path::new(&env::var("OUT_DIR")?).join("site.rs"), format!("&[\n{}]", String::from_iter(rows)))?;
    Ok(())
}

fn explorer_files(site: &Path) -> Result<Vec<(String, PathBuf)>, Box<dyn Error>> {
    let mut files = Vec::new();
    for folder in FOLDERS {
        for entry in fs::read_dir(site.join(folder))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if entry.path().is_file() && !name.starts_with('.') {
                files.push((format!("{folder}{name}"), entry.path()));
            }
        }
    }
    files.sort();
    Ok(files)
}
