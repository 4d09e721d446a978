//! PTX that was copied from the source of a web page, a mail or a forum's post.

use super::{extract::Extract, line_kind::has_ptx};

const ENTITIES: [(&str, &str); 9] = [
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&amp;", "&"),
    ("&quot;", "\""),
    ("&#39;", "'"),
    ("&#x27;", "'"),
    ("&nbsp;", " "),
    ("[code]", "\n"),
    ("[/code]", "\n"),
];

const TAGS: [&str; 4] = ["pre", "code", "span", "br"];

/// The length of one of the [`TAGS`] at the start of a text. `%r<3>` is none.
fn tag_length(text: &str) -> Option<usize> {
    let name = text.strip_prefix('<')?.trim_start_matches('/');
    TAGS.iter().find_map(|tag| name.strip_prefix(tag)).filter(|rest| rest.starts_with(['>', ' ', '/']))?;
    text.bytes().take(256).position(|byte| byte == b'>').map(|last| last + 1)
}

pub(super) fn decoded(text: &str) -> Option<Extract<'_>> {
    ["&lt;", "&nbsp;", "<pre", "<code", "[code]"].iter().any(|sign| text.contains(sign)).then_some(())?;
    let (mut extract, mut rest) = (Extract::new(text), text);
    while let Some(at) = rest.find(['&', '<', '[']) {
        extract.copy(&rest[..at]);
        rest = &rest[at..];
        let entity =
            ENTITIES.iter().find(|(name, _)| rest.starts_with(name)).map(|&(name, sign)| (name.len(), sign));
        let tag = || {
            let length = tag_length(rest)?;
            let breaks_line = (rest.starts_with("<br") || rest[..length].contains("pre"))
                && !rest[length..].starts_with(['\r', '\n']);
            Some((length, if breaks_line { "\n" } else { "" }))
        };
        let (length, sign) = entity.or_else(tag).unwrap_or((1, &rest[..1]));
        extract.replace(&rest[..length], sign);
        rest = &rest[length..];
    }
    extract.copy(rest);
    Some(extract).filter(|extract| has_ptx(&extract.text))
}
