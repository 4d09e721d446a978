//! `ptxplore lsp`: a language server on standard input and output. It turns the core's answers into the protocol's.
//!
//! One thread reads messages, and another does all the work. That one checks a document only while no message is waiting.

mod client;
mod completion;
mod diagnostics;
mod documents;
mod fixes;
mod folding;
mod formatting;
mod hints;
mod hover;
mod inbox;
mod markup;
mod navigation;
mod positions;
mod query;
mod rename;
mod requests;
mod semantic_tokens;
mod symbols;
mod transport;

use std::io;

use lsp_server::{ErrorCode, Notification, Request, Response};
use serde_json::{Value, json};

use self::{
    client::Client,
    documents::Documents,
    inbox::Inbox,
    query::{Answer, refusal},
    transport::{Incoming, notify, send, send_refusal},
};
use crate::outcome::Outcome;

pub fn run() -> io::Result<Outcome> {
    let mut server =
        Server { inbox: Inbox::of_stdin(), documents: Documents::default(), phase: Phase::Starting };
    loop {
        if let Phase::Running(client) = &server.phase {
            diagnostics::publish_while_idle(&mut server.documents, client, &server.inbox)?;
        }
        match server.inbox.next() {
            Incoming::Request(request) => server.request(request)?,
            Incoming::Notification(notification) => server.notification(notification)?,
            Incoming::Invalid { id, error } => send_refusal(&id, &error)?,
            Incoming::Broken(error) => return Err(error),
            // The protocol asks for status 1 if no `shutdown` came first.
            Incoming::Exit if matches!(server.phase, Phase::ShutDown) => return Ok(Outcome::Clean),
            Incoming::Exit => return Ok(Outcome::InputHasErrors),
        }
    }
}

struct Server {
    inbox: Inbox,
    documents: Documents,
    phase: Phase,
}

enum Phase {
    Starting,
    Running(Client),
    ShutDown,
}

impl Server {
    fn request(&mut self, request: Request) -> io::Result<()> {
        let id = request.id.clone();
        let response_result = match (&self.phase, request.method.as_str()) {
            (Phase::Starting, "initialize") => self.initialize(&request.params),
            (Phase::Starting, _) => {
                Err(refusal(ErrorCode::ServerNotInitialized, "`initialize` must come first"))
            }
            (Phase::ShutDown, _) => Err(refusal(ErrorCode::InvalidRequest, "the server has shut down")),
            (Phase::Running(_), "initialize") => {
                Err(refusal(ErrorCode::InvalidRequest, "the server is initialized already"))
            }
            (Phase::Running(_), "shutdown") => {
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (Phase::Running(client), _) => requests::answer(request, &self.documents, client, &self.inbox),
        };
        send(Response { id, response_result })
    }

    fn initialize(&mut self, params: &Value) -> Answer<Value> {
        let capabilities = params.get("capabilities").filter(|capabilities| capabilities.is_object());
        let client = Client::new(
            capabilities.ok_or_else(|| refusal(ErrorCode::InvalidParams, "`capabilities` is missing"))?,
        );
        let result = json!({
            "capabilities": requests::capabilities(&client),
            "serverInfo": { "name": "ptxplore", "version": env!("CARGO_PKG_VERSION") },
        });
        self.phase = Phase::Running(client);
        Ok(result)
    }

    fn notification(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        let Phase::Running(client) = &self.phase else { return Ok(()) };
        let uri = documents::uri_in(&params);
        let outcome = match method.as_str() {
            "textDocument/didOpen" => self.documents.open(params),
            "textDocument/didChange" => self.documents.change(params, client.encoding),
            "textDocument/didClose" => Ok(()),
            _ => return Ok(()),
        };
        // After a lost edit our text is not the editor's, and a rename or a fix would damage theirs.
        let is_over = outcome.is_err() || method == "textDocument/didClose";
        let closed = uri.filter(|uri| is_over && self.documents.close(uri));
        if let Err(reason) = outcome {
            let (how, message) = match &closed {
                Some(uri) => {
                    ("window/showMessage", format!("ptxplore lost an edit ({reason}). Reopen {}", uri.0))
                }
                None => ("window/logMessage", format!("`{method}` was ignored: {reason}")),
            };
            notify(how, json!({ "type": lsp_types::MessageType::Error, "message": message }))?;
        }
        closed.map_or(Ok(()), diagnostics::clear)
    }
}
