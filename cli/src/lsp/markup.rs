//! The core's prose, which has code in backticks and may quote the document, as Markdown or plain text.

use lsp_types::{MarkupContent, MarkupKind};

#[derive(Clone, Copy)]
pub enum Markup {
    Plain,
    Markdown,
}

impl Markup {
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "plaintext" => Some(Self::Plain),
            "markdown" => Some(Self::Markdown),
            _ => None,
        }
    }

    pub fn content(self, title: Option<&str>, paragraphs: &[String]) -> MarkupContent {
        let paragraphs = paragraphs.iter().map(String::as_str);
        let (kind, parts): (_, Vec<_>) = match self {
            Self::Plain => {
                (MarkupKind::PlainText, title.into_iter().chain(paragraphs).map(String::from).collect())
            }
            Self::Markdown => {
                let title = title.map(|title| format!("**{}**", markdown(title)));
                (MarkupKind::Markdown, title.into_iter().chain(paragraphs.map(markdown)).collect())
            }
        };
        MarkupContent { kind, value: parts.join("\n\n") }
    }
}

/// Nothing but the code spans is markup, even if a quotation brings backticks of its own.
fn markdown(prose: &str) -> String {
    let prose = prose.trim().replace(char::is_control, " ");
    let (mut written, mut rest) = (String::new(), prose.as_str());
    while let Some((text, after)) = rest.split_once('`')
        && let Some((code, after)) = after.split_once('`')
    {
        escape(text, &mut written);
        if !code.is_empty() {
            written.extend(["`", code, "`"]);
        }
        rest = after;
    }
    escape(rest, &mut written);
    written
}

/// Some editors show the backslashes, so ordinary punctuation gets none.
fn escape(text: &str, written: &mut String) {
    for character in text.chars() {
        let is_markup = match character {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' | '|' | '$' | '@' => true,
            '#' | '-' | '+' => written.is_empty(),
            // A bare address would become a link.
            '/' => written.ends_with(':'),
            '.' => written.ends_with("www"),
            _ => false,
        };
        written.extend(is_markup.then_some('\\').into_iter().chain([character]));
    }
}
