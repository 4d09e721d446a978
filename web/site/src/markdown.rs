//! Markdown as HTML that the site's policy allows, with an anchor on each heading.

use std::collections::HashMap;

use anyhow::Result;
use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::code;

/// Lets a caller replace the rendering of code blocks and links.
pub trait RenderHooks {
    /// The HTML of a fenced block, given the words after its fence. `None` leaves it a block of code.
    fn fence(&mut self, _info: &str, _text: &str) -> Result<Option<Markup>> {
        Ok(None)
    }

    /// Where a link or image leads on the site. With `None` only its text stays.
    fn url(&mut self, written: &str) -> Option<String> {
        Some(written.into())
    }
}

/// Plain Markdown.
impl RenderHooks for () {}

pub struct Rendered {
    pub html: Markup,
    /// The plain text before the first heading. Like a heading's `prose`, it leaves out blocks of code.
    pub opening: String,
    pub headings: Vec<Heading>,
}

pub struct Heading {
    pub level: HeadingLevel,
    pub id: String,
    pub text: String,
    /// The plain text from here to the next heading.
    pub prose: String,
}

pub fn render(markdown: &str, hooks: &mut impl RenderHooks) -> Result<Rendered> {
    let raw = |html: String| Event::Html(html.into());
    let mut parser = Parser::new_ext(markdown, Options::ENABLE_TABLES);
    let (mut events, mut headings, mut ids) = (Vec::new(), Vec::new(), HashMap::new());
    let (mut opening, mut is_link_dropped) = (String::new(), false);
    while let Some(mut event) = parser.next() {
        match &mut event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let info = if let CodeBlockKind::Fenced(info) = kind { &**info } else { "" };
                let text = plain_text(parser.by_ref().take_while(|event| !matches!(event, Event::End(_))));
                let block = hooks.fence(info, &text)?.unwrap_or_else(|| code_block(info, &text));
                events.push(raw(block.into_string()));
            }
            &mut Event::Start(Tag::Heading { level, .. }) => {
                let inside: Vec<_> = parser
                    .by_ref()
                    .take_while(|event| *event != Event::End(TagEnd::Heading(level)))
                    .collect();
                let text = plain_text(inside.iter().cloned());
                let id = unique(slug(&text), &mut ids);
                events.push(raw(format!("<{level} id=\"{id}\"><a class=\"anchor\" href=\"#{id}\">")));
                let is_link = |event: &Event| {
                    matches!(event, Event::Start(Tag::Link { .. }) | Event::End(TagEnd::Link))
                };
                events.extend(inside.into_iter().filter(|event| !is_link(event)));
                events.push(raw(format!("</a></{level}>")));
                headings.push(Heading { level, id, text, prose: String::new() });
            }
            Event::Start(Tag::Table(alignments)) => {
                // Alignment would be written as `style` attributes.
                alignments.fill(Alignment::None);
                events.extend([raw("<div class=\"scroll\" tabindex=\"0\">".into()), event]);
            }
            Event::End(TagEnd::Table) => events.extend([event, raw("</div>".into())]),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                match hooks.url(dest_url) {
                    Some(url) => {
                        *dest_url = url.into();
                        events.push(event);
                    }
                    None => is_link_dropped = true,
                }
            }
            Event::End(TagEnd::Link | TagEnd::Image) if is_link_dropped => is_link_dropped = false,
            Event::Text(text) | Event::Code(text) => {
                let prose = headings.last_mut().map_or(&mut opening, |last: &mut Heading| &mut last.prose);
                prose.extend([&**text, " "]);
                events.push(event);
            }
            _ => events.push(event),
        }
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    Ok(Rendered { html: PreEscaped(html), opening, headings })
}

fn code_block(info: &str, text: &str) -> Markup {
    match info {
        "ptx" => code::block(text),
        _ => html! { pre tabindex="0" { code { (text.trim_end()) } } },
    }
}

fn plain_text<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let text = |event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.into_string()),
        _ => None,
    };
    events.filter_map(text).collect()
}

/// A heading's anchor as GitHub makes it, so that a link works both there and on the site.
fn slug(heading: &str) -> String {
    let kept = heading.chars().filter(|&character| character.is_alphanumeric() || " -_".contains(character));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

fn unique(id: String, seen: &mut HashMap<String, usize>) -> String {
    match *seen.entry(id.clone()).and_modify(|count| *count += 1).or_default() {
        0 => id,
        count => format!("{id}-{count}"),
    }
}
