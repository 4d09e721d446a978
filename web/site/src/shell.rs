//! What every page has around its body. All URLs are relative, so that the site works under any sub-path.

use maud::{DOCTYPE, Markup, html};

/// It allows no inline script, no `<style>` and no `style` attribute.
pub const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'";

/// The header's links, each with its folder.
const SECTIONS: [(&str, &str); 4] =
    [("Explorer", ""), ("Reference", "reference/"), ("Learn", "learn/"), ("Manual", "manual/")];

#[derive(Default)]
pub struct Page {
    /// From the site's root, as in `learn/index.html`.
    pub path: String,
    pub title: String,
    /// A sentence for search engines.
    pub description: String,
    /// Further stylesheets, from the site's root.
    pub styles: &'static [&'static str],
    /// Module scripts, from the site's root. `web/site/ts/NAME.ts` is bundled to `site/NAME.js`.
    pub scripts: &'static [&'static str],
    /// What the header has besides its links.
    pub tools: Markup,
}

impl Page {
    /// How this page links to `path`, which is from the site's root. An empty one is the explorer.
    pub fn url(&self, path: &str) -> String {
        "../".repeat(self.path.matches('/').count()) + path
    }

    /// The whole document. `body` has the `<main id="main">`.
    pub fn render(&self, body: Markup) -> Markup {
        html! {
            (DOCTYPE)
            html.site lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="description" content=(self.description);
                    title { (self.title) " · PTX Explorer" }
                    link rel="icon" type="image/svg+xml" href=(self.url("icon.svg"));
                    // It blocks, so that the first paint has the chosen theme.
                    script src=(self.url("site/theme.js")) {}
                    @for style in ["theme.css", "site/site.css"].iter().chain(self.styles) {
                        link rel="stylesheet" href=(self.url(style));
                    }
                    @for script in self.scripts {
                        script type="module" src=(self.url(script)) {}
                    }
                }
                body {
                    a.skip href="#main" { "Skip to the content" }
                    (self.header())
                    (body)
                }
            }
        }
    }

    fn header(&self) -> Markup {
        let is_current = |folder: &str| !folder.is_empty() && self.path.starts_with(folder);
        html! {
            header.masthead {
                a.brand href=(self.url("")) {
                    img src=(self.url("icon.svg")) alt="" width="20" height="20";
                    span { "PTX Explorer" }
                }
                nav aria-label="Site" {
                    @for (name, folder) in SECTIONS {
                        a href=(self.url(folder)) aria-current=[is_current(folder).then_some("true")] { (name) }
                    }
                }
                (self.tools)
                button.theme.scripted type="button" aria-label="Switch between light and dark" title="Light or dark" {}
            }
        }
    }
}
