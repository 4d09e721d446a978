//! The CUDA or Python that a snippet was compiled from, lightly coloured.

use maud::{Markup, html};

const KEYWORDS: &str = "asm const def else extern for if return struct volatile while";
const TYPES: &str =
    "bool char double float float2 float4 half int long short size_t uint2 uint4 unsigned void";
const BUILT_INS: &str = "blockDim blockIdx gridDim threadIdx warpSize";

pub struct HostCode {
    pub language: &'static str,
    comment: &'static str,
    text: String,
}

impl HostCode {
    /// `info` is the word after the fence.
    pub fn new(info: &str, text: &str) -> Option<Self> {
        let (language, comment) = match info {
            "cuda" => ("CUDA", "//"),
            "python" => ("Python", "#"),
            _ => return None,
        };
        Some(Self { language, comment, text: text.trim_end().into() })
    }

    pub fn html(&self) -> Markup {
        let mut rest = self.text.as_str();
        let tokens = std::iter::from_fn(|| {
            let (length, class) = self.token(rest)?;
            let token;
            (token, rest) = rest.split_at(length);
            Some((token, class))
        });
        html! {
            pre tabindex="0" { code {
                @for (token, class) in tokens {
                    @if let Some(class) = class { span class=(class) { (token) } } @else { (token) }
                }
            } }
        }
    }

    /// The length and the class of the token that `text` starts with.
    fn token(&self, text: &str) -> Option<(usize, Option<&'static str>)> {
        let first = text.chars().next()?;
        let second = first.len_utf8();
        let until = |ends: fn(char) -> bool| text[second..].find(ends).map_or(text.len(), |at| second + at);
        Some(match first {
            _ if text.starts_with(self.comment) => (until(|next| next == '\n'), Some("t-comment")),
            '"' => ((until(|next| next == '"' || next == '\n') + 1).min(text.len()), Some("t-string")),
            '0'..='9' => (until(|next| !next.is_alphanumeric() && next != '.'), Some("t-number")),
            'a'..='z' | 'A'..='Z' | '_' | '#' | '@' => {
                let length = until(|next| !next.is_alphanumeric() && next != '_');
                (length, word_class(&text[..length]))
            }
            _ => (second, None),
        })
    }
}

fn word_class(word: &str) -> Option<&'static str> {
    let is_in = |list: &str| list.split(' ').any(|listed| listed == word);
    if is_in(KEYWORDS) || word.starts_with(['#', '@']) || word.ends_with("__") {
        Some("t-directive")
    } else if is_in(TYPES) {
        Some("t-type")
    } else {
        (is_in(BUILT_INS) || word.starts_with("__")).then_some("t-function")
    }
}
