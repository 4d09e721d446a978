//! The site in memory, so that tests can read it without writing it.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use maud::Markup;

use crate::shell::Page;

/// Every path is relative, with `/` between its parts.
pub struct Site {
    repository: PathBuf,
    pub files: BTreeMap<String, Vec<u8>>,
    /// The whole PTX modules that pages show as valid. Tests check them, and `./x assemble` assembles them.
    pub modules: BTreeMap<String, String>,
}

impl Site {
    pub fn new(repository: &Path) -> Self {
        Self { repository: repository.into(), files: BTreeMap::new(), modules: BTreeMap::new() }
    }

    pub fn add(&mut self, path: &str, contents: impl Into<Vec<u8>>) {
        let earlier = self.files.insert(path.into(), contents.into());
        assert!(earlier.is_none(), "{path} is made twice");
    }

    pub fn add_page(&mut self, page: &Page, body: Markup) {
        self.add(&page.path, page.render(body).into_string());
    }

    /// `name` is like `reference/add`.
    pub fn add_module(&mut self, name: &str, text: &str) {
        let earlier = self.modules.insert(format!("{name}.ptx"), text.into());
        assert!(earlier.is_none(), "two modules are called {name}");
    }

    /// Puts a file of the checkout on the site.
    pub fn copy(&mut self, source: &str, path: &str) -> Result<()> {
        let contents =
            fs::read(self.repository.join(source)).with_context(|| format!("cannot read {source}"))?;
        self.add(path, contents);
        Ok(())
    }

    /// The text of a file of the checkout.
    pub fn read(&self, source: &str) -> Result<String> {
        fs::read_to_string(self.repository.join(source)).with_context(|| format!("cannot read {source}"))
    }

    /// The names that end in `suffix` in a folder of the checkout, sorted.
    pub fn list(&self, folder: &str, suffix: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in
            fs::read_dir(self.repository.join(folder)).with_context(|| format!("cannot read {folder}"))?
        {
            names.extend(entry?.file_name().into_string().ok().filter(|name| name.ends_with(suffix)));
        }
        names.sort();
        Ok(names)
    }

    pub fn write_pages(&self, out: &Path) -> Result<()> {
        write_all(out, &self.files)
    }

    pub fn write_modules(&self, out: &Path) -> Result<()> {
        write_all(out, &self.modules)
    }
}

fn write_all(out: &Path, files: &BTreeMap<String, impl AsRef<[u8]>>) -> Result<()> {
    for (path, contents) in files {
        let path = out.join(path);
        fs::create_dir_all(path.parent().unwrap_or(out))
            .and_then(|()| fs::write(&path, contents))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
