//! Checkpoints for stepping back. Every second one is dropped when there are too many, which bounds their
//! memory.

use alloc::{vec, vec::Vec};

use super::{limits::MAX_HISTORY_BYTES, run::State};

const FIRST_INTERVAL: u64 = 2048;
const MAX_CHECKPOINTS: usize = 256;
/// Copying this many bytes takes about as long as a step, which keeps checkpoints a small part of a run.
const BYTES_PER_STEP: usize = 128;

#[derive(Debug)]
pub(super) struct History {
    /// In order, from step 0, each with the bytes that it does not share with the one before.
    checkpoints: Vec<(State, usize)>,
    interval: u64,
    /// The steps and effort, together, at which the next is taken.
    due: u64,
}

impl History {
    pub fn new(start: &State) -> Self {
        Self { checkpoints: vec![(start.clone(), 0)], interval: FIRST_INTERVAL, due: FIRST_INTERVAL }
    }

    /// The run is the same every time, so checkpoints stay good after going back.
    pub fn record(&mut self, state: &State) {
        let now = state.steps + state.effort;
        if now < self.due {
            return;
        }
        let bytes = state.unshared_bytes(self.latest(state.steps));
        self.checkpoints.push((state.clone(), bytes));
        while self.checkpoints.len() > MAX_CHECKPOINTS || self.bytes() > MAX_HISTORY_BYTES {
            self.thin_out();
        }
        self.due = now + self.interval.max((bytes / BYTES_PER_STEP) as u64);
    }

    fn bytes(&self) -> usize {
        self.checkpoints.iter().map(|(_, bytes)| bytes).sum()
    }

    fn thin_out(&mut self) {
        let mut is_kept = false;
        self.checkpoints.retain(|_| {
            is_kept = !is_kept;
            is_kept
        });
        for index in 1..self.checkpoints.len() {
            self.checkpoints[index].1 =
                self.checkpoints[index].0.unshared_bytes(&self.checkpoints[index - 1].0);
        }
        self.interval = self.interval.saturating_mul(2).min(u32::MAX.into());
    }

    /// The last checkpoint at or before a step.
    pub fn latest(&self, step: u64) -> &State {
        &self.checkpoints[self.checkpoints.partition_point(|(state, _)| state.steps <= step) - 1].0
    }
}
