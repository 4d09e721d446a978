//! An edit in the language server, until its diagnostics are back, beside the whole process of `ptxplore check`.

use std::{
    io::{BufRead, BufReader, Read, Write},
    process::{Child, ChildStdout, Command, Stdio},
    time::{Duration, Instant},
};

use ptxplore_core::{Document, syntax::Module};
use serde_json::{Value, json};

use crate::{
    check::peak_bytes,
    support::{Outcome, ROUNDS, fastest, read},
};

/// So many functions, spread over the file, each get a mistake and then lose it.
const FUNCTIONS: usize = 50;
const MISTAKE: &str = "rte;";
const URI: &str = "file:///bench.ptx";

pub fn measure(ptxplore: &str, path: &str) -> Outcome {
    let document = Document::parse(read(path)?);
    let functions = document.modules().flat_map(Module::functions);
    let starts: Vec<_> =
        functions.filter_map(|it| Some(it.instructions().next()?.node().position())).collect();
    let starts: Vec<_> = starts.iter().step_by(starts.len().div_ceil(FUNCTIONS).max(1)).collect();
    peak_bytes(&[ptxplore, "check", path])?;

    let mut server = Server::start(ptxplore)?;
    let opened = json!({ "uri": URI, "languageId": "ptx", "version": 0, "text": document.text() });
    let (opening, usual) = server.time("textDocument/didOpen", json!({ "textDocument": opened }))?;
    let (mut times, mut whole) = (Vec::new(), Duration::MAX);
    for turn in starts.chunks(starts.len().div_ceil(ROUNDS).max(1)) {
        whole = fastest(|| peak_bytes(&[ptxplore, "check", path])).min(whole);
        for start in turn {
            for (removed, inserted) in [("", MISTAKE), (MISTAKE, "")] {
                let [from, to] = [0, removed.len() as u32]
                    .map(|length| json!({ "line": start.line - 1, "character": start.column - 1 + length }));
                let params = json!({
                    "textDocument": { "uri": URI, "version": times.len() + 1 },
                    "contentChanges": [{ "range": { "start": from, "end": to }, "text": inserted }],
                });
                let (time, count) = server.time("textDocument/didChange", params)?;
                // A server that did not check again would look fast.
                if count != usual + usize::from(inserted == MISTAKE) {
                    return Err(format!("the edit on line {} gave {count} diagnostics", start.line).into());
                }
                times.push(time);
            }
        }
    }
    // Waiting closes its input, which ends it.
    server.process.wait()?;

    times.sort();
    let median = *times.get(times.len() / 2).ok_or("the file has no code")?;
    let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
    println!(
        "{} edits are answered in {:.1} ms at the median and {:.1} ms at the 95th percentile; opening takes {:.0} ms; \
         `ptxplore check` takes {:.1} ms, or {:.1}x the median",
        times.len(),
        milliseconds(median),
        milliseconds(times[times.len() * 95 / 100]),
        milliseconds(opening),
        milliseconds(whole),
        whole.div_duration_f64(median)
    );
    Ok(())
}

struct Server {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Server {
    fn start(ptxplore: &str) -> Outcome<Self> {
        let mut process =
            Command::new(ptxplore).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut server = Self { output: BufReader::new(process.stdout.take().ok_or("no pipe")?), process };
        let capabilities = json!({ "general": { "positionEncodings": ["utf-16"] } });
        server
            .send(json!({ "id": 1, "method": "initialize", "params": { "capabilities": capabilities } }))?;
        server.receive()?;
        server.send(json!({ "method": "initialized", "params": {} }))?;
        Ok(server)
    }

    /// The time from a notification to the diagnostics that follow it, and their number.
    fn time(&mut self, method: &str, params: Value) -> Outcome<(Duration, usize)> {
        let (message, start) = (json!({ "method": method, "params": params }), Instant::now());
        self.send(message)?;
        let published = self.receive()?;
        Ok((
            start.elapsed(),
            published["params"]["diagnostics"].as_array().ok_or("no diagnostics came")?.len(),
        ))
    }

    fn send(&mut self, mut message: Value) -> Outcome {
        message["jsonrpc"] = "2.0".into();
        let (body, input) = (message.to_string(), self.process.stdin.as_mut().ok_or("no pipe")?);
        Ok(input.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?)
    }

    fn receive(&mut self) -> Outcome<Value> {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") && self.output.read_line(&mut header)? > 0 {}
        let mut body =
            vec![0; header.strip_prefix("Content-Length:").ok_or("the server ended")?.trim().parse()?];
        self.output.read_exact(&mut body)?;
        Ok(serde_json::from_slice(&body)?)
    }
}
