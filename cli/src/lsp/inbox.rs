//! The messages that wait their turn. Long work looks here between slices, to see whether it should stop.

use std::{
    cell::{Cell, RefCell},
    collections::{HashSet, VecDeque},
    io::{self, BufReader},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use lsp_server::RequestId;
use serde::Deserialize;

use super::{
    requests::is_background,
    transport::{self, Incoming},
};

/// How long to wait for the rest of a message that has begun to arrive, before starting other work.
const PATIENCE: Duration = Duration::from_millis(50);

pub struct Inbox {
    /// Each message, and whether bytes of the next came with it.
    arriving: Receiver<(Incoming, bool)>,
    is_arriving: Cell<bool>,
    waiting: RefCell<VecDeque<Incoming>>,
    /// The requests that a waiting notification cancels.
    cancelled: RefCell<HashSet<RequestId>>,
}

impl Inbox {
    pub fn of_stdin() -> Self {
        let (sender, arriving) = mpsc::channel();
        thread::spawn(move || {
            let mut input = BufReader::with_capacity(1 << 16, io::stdin());
            loop {
                let Some(message) = transport::read(&mut input) else { continue };
                let is_last = matches!(message, Incoming::Exit | Incoming::Broken(_));
                if sender.send((message, !input.buffer().is_empty())).is_err() || is_last {
                    break;
                }
            }
        });
        Self {
            arriving,
            is_arriving: Cell::new(false),
            waiting: RefCell::default(),
            cancelled: RefCell::default(),
        }
    }

    /// Waits for the next message.
    pub fn next(&self) -> Incoming {
        if self.waiting.borrow().is_empty() {
            self.add(self.arriving.recv().unwrap_or((Incoming::Exit, false)));
        }
        let message = self.waiting.borrow_mut().pop_front().unwrap_or(Incoming::Exit);
        // A request comes before its cancellation, so by now it has been answered.
        if let Some(id) = cancelled_by(&message) {
            self.cancelled.borrow_mut().remove(&id);
        }
        message
    }

    /// Whether a message waits that matters more than diagnostics.
    pub fn has_urgent(&self) -> bool {
        let is_urgent =
            |message: &Incoming| !matches!(message, Incoming::Request(it) if is_background(&it.method));
        loop {
            self.collect();
            if self.waiting.borrow().iter().any(is_urgent) {
                return true;
            }
            match self.is_arriving.take().then(|| self.arriving.recv_timeout(PATIENCE)) {
                Some(Ok(arrival)) => self.add(arrival),
                _ => return false,
            }
        }
    }

    pub fn is_cancelled(&self, id: &RequestId) -> bool {
        self.collect();
        self.cancelled.borrow().contains(id)
    }

    fn collect(&self) {
        self.arriving.try_iter().for_each(|arrival| self.add(arrival));
    }

    fn add(&self, (message, has_sequel): (Incoming, bool)) {
        self.is_arriving.set(has_sequel);
        self.cancelled.borrow_mut().extend(cancelled_by(&message));
        self.waiting.borrow_mut().push_back(message);
    }
}

fn cancelled_by(message: &Incoming) -> Option<RequestId> {
    match message {
        Incoming::Notification(it) if it.method == "$/cancelRequest" => {
            RequestId::deserialize(it.params.get("id")?).ok()
        }
        _ => None,
    }
}
