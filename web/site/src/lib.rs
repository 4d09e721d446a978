//! The static pages around the explorer: the reference, the lessons and the manual.

pub mod code;
mod learn;
mod manual;
pub mod markdown;
mod reference;
mod search_entry;
pub mod shell;
mod site;

use std::path::Path;

use anyhow::Result;

pub use self::site::Site;

/// Makes every page from the checkout at `repository`.
pub fn build(repository: &Path) -> Result<Site> {
    let mut site = Site::new(repository);
    site.copy("public/styles/site.css", "site/site.css")?;
    let mut search_entries = learn::build(&mut site)?;
    search_entries.extend(manual::build(&mut site)?);
    reference::build(&mut site, &search_entries)?;
    Ok(site)
}
