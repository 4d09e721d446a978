//! Messages to and from bytes.
//!
//! The protocol crate's own reader ends at the first bad message, and allocates whatever length a header claims.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message, Notification, Request, ResponseError};
use serde::Serialize;
use serde_json::{Value, json};

use super::query::refusal;

/// No header of the protocol comes near this.
const MAX_HEADER_BYTES: u64 = 4096;

pub enum Incoming {
    Request(Request),
    Notification(Notification),
    /// It is not JSON, or not a message. The next one can still be read.
    Invalid {
        id: Value,
        error: ResponseError,
    },
    /// The `exit` notification, or the end of the input.
    Exit,
    /// There is no telling where the next message starts.
    Broken(io::Error),
}

/// The next message. It is `None` if that is a response, since this server asks nothing.
pub fn read(input: &mut impl BufRead) -> Option<Incoming> {
    let body = match read_body(input) {
        Ok(Some(body)) => body,
        Ok(None) => return Some(Incoming::Exit),
        Err(error) => return Some(Incoming::Broken(error)),
    };
    let invalid = |id, code, message: &str| Some(Incoming::Invalid { id, error: refusal(code, message) });
    let parsed =
        serde_json::from_slice::<Value>(&body).or_else(|_| serde_json::from_str(&well_formed(&body)));
    let value = match parsed {
        Ok(value) => value,
        Err(error) => return invalid(Value::Null, ErrorCode::ParseError, &error.to_string()),
    };
    let (id, is_object) = (value.get("id").cloned(), value.is_object());
    let is_response = value.get("result").or(value.get("error")).is_some();
    match serde_json::from_value(value).ok().filter(|_| is_object) {
        Some(Message::Request(request)) => Some(Incoming::Request(request)),
        Some(Message::Notification(notification)) if id.is_none() => Some(if notification.method == "exit" {
            Incoming::Exit
        } else {
            Incoming::Notification(notification)
        }),
        _ if is_response => None,
        _ => invalid(id.unwrap_or_default(), ErrorCode::InvalidRequest, "this is no request or notification"),
    }
}

fn read_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    loop {
        let mut line = String::new();
        if input.by_ref().take(MAX_HEADER_BYTES).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                length = value.trim().parse().ok()
            }
            Some(_) => {}
            None => break,
        }
    }
    let length: u64 = length.ok_or_else(|| {
        io::Error::other(
            "a message has no valid `Content-Length`: `ptxplore lsp` is meant to be started by an editor",
        )
    })?;
    let mut body = Vec::new();
    Ok((input.by_ref().take(length).read_to_end(&mut body)? as u64 == length).then_some(body))
}

/// JSON with U+FFFD for each bad byte and each half of a surrogate pair. An editor sends what its buffer holds.
fn well_formed(json: &[u8]) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let json = String::from_utf8_lossy(json);
    let (mut mended, mut rest) = (String::with_capacity(json.len()), &*json);
    while let Some(at) = rest.find('\\') {
        let escape = &rest[at..];
        let (length, replacement) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, None),
            (Some(0xD800..=0xDFFF), _) => (6, Some("\u{FFFD}")),
            _ => (1 + usize::from(escape.starts_with("\\\\")), None),
        };
        mended.extend([&rest[..at], replacement.unwrap_or(&escape[..length])]);
        rest = &escape[length..];
    }
    mended + rest
}

pub fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}

pub fn notify(method: &str, params: impl Serialize) -> io::Result<()> {
    send(Notification::new(method.into(), params))
}

/// Answers an invalid message. The protocol crate has no way to write its id, which may be `null`.
pub fn send_refusal(id: &Value, error: &ResponseError) -> io::Result<()> {
    let (body, mut out) =
        (json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string(), io::stdout().lock());
    write!(out, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    out.flush()
}
