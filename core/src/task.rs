//! Long work that can be done a slice at a time.
//!
//! The work is written as an `async fn` only so that the compiler saves its place. It waits for nothing.

use alloc::{boxed::Box, rc::Rc};
use core::{
    cell::Cell,
    fmt,
    future::poll_fn,
    ops::{ControlFlow, Range},
    pin::Pin,
    task::{Context, Poll, Waker},
};

/// The effort of one slice. A unit is about what reading one instruction takes, so this is about a millisecond.
const EFFORT_PER_SLICE: usize = 2_000;

/// Work that is under way, for a caller that must not be blocked for long. Dropping it cancels it.
///
/// Slices of any number give the very same result.
#[must_use = "a task does nothing until it is advanced"]
pub struct Task<'a, T> {
    work: Pin<Box<dyn Future<Output = T> + 'a>>,
    meter: Rc<Meter>,
}

#[derive(Default)]
struct Meter {
    effort_left: Cell<usize>,
    progress: Cell<f64>,
}

impl<'a, T> Task<'a, T> {
    pub(crate) fn new<F: Future<Output = T> + 'a>(work: impl FnOnce(Pace) -> F) -> Self {
        let meter = Rc::<Meter>::default();
        Self { work: Box::pin(work(Pace { meter: meter.clone(), share: 0.0..1.0 })), meter }
    }

    /// Works for about a millisecond, and gives the result or else the rest of the task.
    pub fn advance(self) -> ControlFlow<T, Self> {
        self.work_for(EFFORT_PER_SLICE)
    }

    /// Does whatever is left.
    pub fn finish(mut self) -> T {
        loop {
            match self.work_for(usize::MAX) {
                ControlFlow::Break(result) => return result,
                ControlFlow::Continue(rest) => self = rest,
            }
        }
    }

    /// An estimate of the share that is done, from 0 to 1. It never falls.
    pub fn progress(&self) -> f64 {
        self.meter.progress.get()
    }

    fn work_for(mut self, effort: usize) -> ControlFlow<T, Self> {
        self.meter.effort_left.set(effort);
        match self.work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => ControlFlow::Break(result),
            Poll::Pending => ControlFlow::Continue(self),
        }
    }
}

impl<T> fmt::Debug for Task<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Task").field("progress", &self.progress()).finish_non_exhaustive()
    }
}

/// How the work of a [`Task`] gives way, and tells how far it is.
#[derive(Clone)]
pub(crate) struct Pace {
    meter: Rc<Meter>,
    /// The part of the whole task that this work is.
    share: Range<f64>,
}

impl Pace {
    /// Accounts for some effort, and ends the slice if that uses it up.
    #[inline]
    pub fn spend(&self, effort: usize) -> impl Future<Output = ()> {
        let left = &self.meter.effort_left;
        left.set(left.get().saturating_sub(effort));
        poll_fn(|_| if left.get() == 0 { Poll::Pending } else { Poll::Ready(()) })
    }

    /// Gives way after work that took a whole slice.
    #[cfg(feature = "binary")]
    pub fn end_slice(&self) -> impl Future<Output = ()> {
        self.spend(EFFORT_PER_SLICE)
    }

    /// Does another task as this work.
    pub async fn run<T>(&self, mut task: Task<'_, T>) -> T {
        loop {
            match task.advance() {
                ControlFlow::Break(result) => return result,
                ControlFlow::Continue(rest) => task = rest,
            }
            self.report((task.progress() * 1000.0) as usize, 1000);
            self.spend(EFFORT_PER_SLICE).await;
        }
    }

    /// Says that `done` out of `total` parts of this work are done.
    pub fn report(&self, done: usize, total: usize) {
        let progress = self.within(done.min(total) as f64 / total.max(1) as f64);
        self.meter.progress.set(self.meter.progress.get().max(progress));
    }

    /// The pace of a stage of this work, which takes `share` of it.
    pub fn stage(&self, share: Range<f64>) -> Self {
        Self { meter: self.meter.clone(), share: self.within(share.start)..self.within(share.end) }
    }

    fn within(&self, share: f64) -> f64 {
        self.share.start + share * (self.share.end - self.share.start)
    }
}
