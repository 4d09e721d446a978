//! The README, the changelog and `docs/`, as pages.

use anyhow::{Context, Result};
use maud::{Markup, html};
use pulldown_cmark::HeadingLevel;

use crate::{
    Site,
    markdown::{self, RenderHooks, Rendered},
    search_entry::SearchEntry,
    shell::Page,
};

const FRONT: &str = "index.html";

struct Chapter {
    /// Within `manual/`.
    file: String,
    title: String,
    rendered: Rendered,
    links: Vec<String>,
}

pub fn build(site: &mut Site) -> Result<Vec<SearchEntry>> {
    for name in site.list("docs/images", "")? {
        site.copy(&format!("docs/images/{name}"), &format!("manual/images/{name}"))?;
    }
    let mut chapters = vec![chapter(site, "", "README.md")?, chapter(site, "", "CHANGELOG.md")?];
    for name in site.list("docs", ".md")? {
        chapters.push(chapter(site, "docs/", &name)?);
    }
    // The README's last link to a page is in its table of contents.
    let contents = chapters[0].links.clone();
    chapters[1..]
        .sort_by_key(|chapter| contents.iter().rposition(|link| *link == chapter.file).unwrap_or(usize::MAX));

    let mut search_entries = Vec::new();
    for chapter in &chapters {
        let page = Page {
            path: format!("manual/{}", chapter.file),
            title: if chapter.file == FRONT { "Manual".into() } else { chapter.title.clone() },
            description: format!("{}, from the manual of PTX Explorer.", chapter.title),
            ..Page::default()
        };
        let body =
            html! { .columns { (sidebar(&chapters, chapter)) main #main.text { (chapter.rendered.html) } } };
        site.add_page(&page, body);
        let heading = chapter.title.clone();
        let whole = SearchEntry { path: page.path, heading, place: "Manual".into(), prose: String::new() };
        search_entries.extend(whole.with_sections(&chapter.rendered));
    }
    Ok(search_entries)
}

fn chapter(site: &Site, folder: &str, name: &str) -> Result<Chapter> {
    let mut links = ManualLinks { folder, made: Vec::new() };
    let rendered = markdown::render(&site.read(&format!("{folder}{name}"))?, &mut links)?;
    let title =
        rendered.headings.first().with_context(|| format!("{folder}{name} has no heading"))?.text.clone();
    Ok(Chapter { file: links.on_site(name).unwrap_or_default(), title, rendered, links: links.made })
}

fn sidebar(chapters: &[Chapter], current: &Chapter) -> Markup {
    let sections = current.rendered.headings.iter().filter(|heading| heading.level == HeadingLevel::H2);
    html! {
        nav.sidebar aria-label="Manual" {
            ul {
                @for chapter in chapters {
                    @let is_current = chapter.file == current.file;
                    li {
                        a href=(chapter.file) aria-current=[is_current.then_some("page")] { (chapter.title) }
                        @if is_current {
                            ul { @for section in sections.clone() { li { a href={ "#" (section.id) } { (section.text) } } } }
                        }
                    }
                }
            }
        }
    }
}

/// Turns links within the repository into links within `manual/`.
struct ManualLinks<'a> {
    /// Where the Markdown file is.
    folder: &'a str,
    made: Vec<String>,
}

impl ManualLinks<'_> {
    fn on_site(&self, file: &str) -> Option<String> {
        let path = file.strip_prefix("../").map_or_else(|| format!("{}{file}", self.folder), String::from);
        match path.strip_prefix("docs/") {
            Some(image) if image.starts_with("images/") => Some(image.into()),
            Some(page) => page.strip_suffix(".md").map(|name| format!("{name}.html")),
            None if path == "CHANGELOG.md" => Some("changelog.html".into()),
            None => (path == "README.md").then(|| FRONT.into()),
        }
    }
}

impl RenderHooks for ManualLinks<'_> {
    fn url(&mut self, written: &str) -> Option<String> {
        if written.starts_with('#') || written.contains("://") {
            return Some(written.into());
        }
        let (file, anchor) = written.split_at(written.find('#').unwrap_or(written.len()));
        self.made.push(self.on_site(file)? + anchor);
        self.made.last().cloned()
    }
}
