//! An editor's side of the protocol, with its own idea of positions.

use std::{
    io::{BufReader, Write},
    process::{Child, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::support::command;

pub const URI: &str = "file:///a%20b/[k].ptx";

pub struct Client {
    server: Child,
    arriving: Receiver<Value>,
    /// The notifications that came while waiting for something else.
    pub passed: Vec<Value>,
    pub capabilities: Value,
    last_id: i64,
}

impl Client {
    pub fn start() -> Self {
        let mut server =
            command(&["lsp", "--stdio"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, arriving)) =
            (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || while read(&mut output).is_some_and(|message| sender.send(message).is_ok()) {});
        Self { server, arriving, passed: Vec::new(), capabilities: Value::Null, last_id: 0 }
    }

    pub fn with(capabilities: Value) -> Self {
        let mut client = Self::start();
        let started = client.request("initialize", json!({ "capabilities": capabilities }));
        client.capabilities = started["result"]["capabilities"].clone();
        client.notify("initialized", json!({}));
        client
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.server.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(frame(json!({ "jsonrpc": "2.0", "method": method, "params": params })));
    }

    /// The next message that passes a test.
    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.arriving.recv_timeout(Duration::from_secs(60)).expect("the server is silent");
            if is_wanted(&message) {
                return message;
            }
            self.passed.push(message);
        }
    }

    pub fn response(&mut self) -> Value {
        self.wait_for(|message| message.get("id").is_some())
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.write(frame(
            json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }),
        ));
        let response = self.response();
        assert_eq!(response["id"], self.last_id);
        response
    }

    /// The response to a request about the document.
    pub fn try_ask(&mut self, method: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({ "uri": URI });
        self.request(&format!("textDocument/{method}"), params)
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let response = self.try_ask(method, params);
        response.get("result").unwrap_or_else(|| panic!("{method}: {response}")).clone()
    }

    /// Opens the document, and gives its diagnostics.
    pub fn open(&mut self, text: &str) -> Value {
        self.write(opening(text));
        self.diagnostics(0)
    }

    pub fn diagnostics(&mut self, version: i32) -> Value {
        self.wait_for(|message| message["params"]["version"] == version)["params"]["diagnostics"].clone()
    }

    /// The exit status, once the input has ended.
    pub fn status(mut self) -> i32 {
        self.server.wait().unwrap().code().unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

fn read(output: &mut impl std::io::BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        output.read_line(&mut header).ok().filter(|&count| count > 0)?;
    }
    let mut body = vec![0; header.strip_prefix("Content-Length: ").unwrap().trim().parse().unwrap()];
    output.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap())
}

pub fn frame(body: impl ToString) -> String {
    let body = body.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

pub fn opening(text: &str) -> String {
    let document = json!({ "uri": URI, "languageId": "ptx", "version": 0, "text": text });
    frame(
        json!({ "jsonrpc": "2.0", "method": "textDocument/didOpen", "params": { "textDocument": document } }),
    )
}

pub fn changing(version: i32, changes: Value) -> String {
    let params = json!({ "textDocument": { "uri": URI, "version": version }, "contentChanges": changes });
    frame(json!({ "jsonrpc": "2.0", "method": "textDocument/didChange", "params": params }))
}

/// Each place that a position can name, as its offset, line and column. It is counted one character at a time.
pub fn places(text: &str, encoding: &str) -> Vec<(usize, u64, u64)> {
    let (mut all, mut line, mut column) = (Vec::new(), 0, 0);
    for (offset, character) in text.char_indices().chain([(text.len(), ' ')]) {
        if character == '\n' && text[..offset].ends_with('\r') {
            continue;
        }
        all.push((offset, line, column));
        match (character, encoding) {
            ('\n' | '\r', _) => (line, column) = (line + 1, 0),
            (_, "utf-8") => column += character.len_utf8() as u64,
            (_, "utf-16") => column += character.len_utf16() as u64,
            _ => column += 1,
        }
    }
    all
}

/// A text as an editor with some encoding sees it.
pub struct Buffer<'a> {
    text: &'a str,
    places: Vec<(usize, u64, u64)>,
}

impl<'a> Buffer<'a> {
    pub fn new(text: &'a str, encoding: &str) -> Self {
        Self { text, places: places(text, encoding) }
    }

    /// Where the first occurrence of some text starts.
    pub fn position(&self, needle: &str) -> Value {
        let offset = self.text.find(needle).unwrap();
        let (_, line, character) = self.places.iter().find(|place| place.0 == offset).unwrap();
        json!({ "line": line, "character": character })
    }

    pub fn at(&self, needle: &str) -> Value {
        json!({ "position": self.position(needle) })
    }

    /// It panics for a position that is past a line's end or inside a character.
    pub fn offset(&self, position: &Value) -> usize {
        let wanted = (position["line"].as_u64().unwrap(), position["character"].as_u64().unwrap());
        let found = self.places.binary_search_by_key(&wanted, |&(_, line, column)| (line, column));
        self.places[found.unwrap_or_else(|_| panic!("{position} is not in {:?}", self.text))].0
    }

    pub fn range(&self, range: &Value) -> std::ops::Range<usize> {
        self.offset(&range["start"])..self.offset(&range["end"])
    }

    pub fn slice(&self, range: &Value) -> &'a str {
        &self.text[self.range(range)]
    }

    pub fn edited(&self, edits: &Value) -> String {
        let mut text = self.text.to_owned();
        for edit in list(edits).iter().rev() {
            text.replace_range(self.range(&edit["range"]), edit["newText"].as_str().unwrap());
        }
        text
    }

    /// The text and the type of each semantic token.
    pub fn tokens(&self, tokens: &Value, client: &Client) -> Vec<(&'a str, String)> {
        let (legend, mut line, mut column) = (&client.capabilities["semanticTokensProvider"]["legend"], 0, 0);
        let numbers: Vec<_> = list(&tokens["data"]).iter().map(|number| number.as_u64().unwrap()).collect();
        let token = |&[down, right, length, kind, _]: &[u64; 5]| {
            (line, column) = (line + down, if down == 0 { column + right } else { right });
            let [start, end] =
                [column, column + length].map(|column| json!({ "line": line, "character": column }));
            let kind = legend["tokenTypes"][kind as usize].as_str().unwrap();
            (self.slice(&json!({ "start": start, "end": end })), kind.into())
        };
        numbers.as_chunks().0.iter().map(token).collect()
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

pub fn lines(first: u32, end: u32) -> Value {
    json!({ "start": { "line": first, "character": 0 }, "end": { "line": end, "character": 0 } })
}
