//! Work that may outlast a frame. It is done in slices, shows its progress, and can be cancelled.

use std::{
    any::{Any, TypeId},
    cell::Cell,
    collections::{HashMap, VecDeque},
    future::poll_fn,
    ops::ControlFlow,
    pin::Pin,
    rc::Rc,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll, Waker},
};

use gloo::timers::future::TimeoutFuture;
use js_sys::Date;
use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::{
    Analysis, Task,
    syntax::{Node, NodeId},
};

/// Milliseconds of work before the page gets a turn.
pub const SLICE_MS: f64 = 12.0;

/// Milliseconds that most jobs get at once, so that a quick one is drawn with no blank before it.
pub const AT_ONCE_MS: f64 = 20.0;

/// Enough to fetch an answer that the analysis has kept, so that an edit elsewhere blanks nothing.
pub const FETCH_MS: f64 = 1.0;

/// So long after an edit, the user is taken to have stopped typing.
const PAUSE_MS: f64 = 200.0;

/// Work that is over sooner would only make the status line flicker.
const UNSHOWN_MS: f64 = 250.0;

/// What the user is told of a job.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Activity {
    /// Such as `Comparing`.
    pub name: &'static str,
    pub progress: f64,
    pub is_cancelled: bool,
}

/// The result of a job, once there is one. Dropping the last copy ends the job.
pub struct Job<T> {
    result: Arc<OnceLock<Arc<T>>>,
    control: Arc<Control>,
}

#[derive(Default)]
struct Control {
    finished: ArcTrigger,
    is_cancelled: AtomicBool,
}

impl<T> Job<T> {
    pub fn finished(result: T) -> Self {
        Self { result: Arc::new(Arc::new(result).into()), control: Arc::default() }
    }

    /// Whoever asks too soon runs again when the job has finished.
    pub fn get(&self) -> Option<Arc<T>> {
        if self.result.get().is_none() {
            self.control.finished.track();
        }
        self.result.get().cloned()
    }

    pub fn is_finished(&self) -> bool {
        self.result.get().is_some()
    }

    /// For another job, which cannot go on without this one.
    pub async fn wait(self) -> Arc<T> {
        self.control.is_cancelled.store(false, Relaxed);
        poll_fn(|_| self.result.get().cloned().map_or(Poll::Pending, Poll::Ready)).await
    }
}

impl<T> Clone for Job<T> {
    fn clone(&self) -> Self {
        Self { result: self.result.clone(), control: self.control.clone() }
    }
}

impl<T> PartialEq for Job<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.result, &other.result)
    }
}

/// How the work of a job gives way.
#[derive(Clone, Default)]
pub struct Slices {
    deadline: Rc<Cell<f64>>,
    progress: Rc<Cell<f64>>,
}

impl Slices {
    /// Ends the slice, if its time is up.
    pub async fn give_way(&self, progress: f64) {
        self.progress.set(progress);
        poll_fn(|_| if Date::now() < self.deadline.get() { Poll::Ready(()) } else { Poll::Pending }).await;
    }

    /// Waits for something outside the jobs, such as a download.
    pub async fn wait_for<T: 'static>(&self, work: impl Future<Output = T> + 'static) -> T {
        let result = Rc::new(Cell::new(None));
        let slot = result.clone();
        spawn_local(async move { slot.set(Some(work.await)) });
        poll_fn(|_| result.take().map_or(Poll::Pending, Poll::Ready)).await
    }

    pub async fn run<T>(&self, mut task: Task<'_, T>) -> T {
        loop {
            match task.advance() {
                ControlFlow::Break(result) => return result,
                ControlFlow::Continue(rest) => task = rest,
            }
            self.give_way(task.progress()).await;
        }
    }
}

struct Unfinished {
    name: &'static str,
    work: Pin<Box<dyn Future<Output = ()>>>,
    slices: Slices,
    control: Weak<Control>,
    started: f64,
}

impl Unfinished {
    /// Works for so many milliseconds, and tells whether more is left.
    fn advance(&mut self, milliseconds: f64) -> bool {
        self.slices.deadline.set(Date::now() + milliseconds);
        untrack(|| self.work.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending())
    }

    fn is_cancelled(&self) -> bool {
        self.control.upgrade().is_none_or(|control| control.is_cancelled.load(Relaxed))
    }
}

/// The type of a job's result, and the node that it is about.
type SharedKey = (TypeId, Option<NodeId>);

/// The jobs of one explorer, which take turns.
#[derive(Clone, Copy)]
pub struct Jobs {
    pub document: RwSignal<Arc<Analysis>>,
    queue: StoredValue<VecDeque<Unfinished>, LocalStorage>,
    /// The jobs that several callers wait for.
    shared: StoredValue<HashMap<SharedKey, Box<dyn Any>>, LocalStorage>,
    is_working: StoredValue<bool>,
    is_paused: StoredValue<bool>,
    /// The time of the last edit.
    cleared: StoredValue<f64>,
    /// Of the oldest job that is at work, or else of one that was cancelled.
    pub activity: RwSignal<Option<Activity>>,
}

impl Jobs {
    pub fn new(document: RwSignal<Arc<Analysis>>) -> Self {
        let (queue, is_working) = (StoredValue::new_local(VecDeque::new()), StoredValue::new(false));
        Self {
            document,
            queue,
            shared: StoredValue::new_local(HashMap::new()),
            is_working,
            is_paused: StoredValue::new(false),
            cleared: StoredValue::new(0.0),
            activity: RwSignal::new(None),
        }
    }

    /// Starts work on the document, and does `at_once` milliseconds of it before returning.
    ///
    /// The work may wait only for its [`Slices`] and for other jobs. An edit ends it unfinished.
    pub fn start<T: 'static>(
        self,
        name: &'static str,
        at_once: f64,
        work: impl AsyncFnOnce(&Analysis, Slices) -> T + 'static,
    ) -> Job<T> {
        let (job, slices) = (Job { result: Arc::default(), control: Arc::default() }, Slices::default());
        let (document, result, own) = (self.document.get_untracked(), job.result.clone(), slices.clone());
        let finished = job.control.finished.clone();
        let work = Box::pin(async move {
            let _ = result.set(Arc::new(work(&document, own).await));
            finished.notify();
        });
        let control = Arc::downgrade(&job.control);
        self.take_on(Unfinished { name, work, slices, control, started: Date::now() }, at_once);
        job
    }

    /// As [`start`](Self::start), for work on a node of the document.
    pub fn start_on<T: 'static>(
        self,
        name: &'static str,
        at_once: f64,
        id: NodeId,
        work: impl AsyncFnOnce(Node<'_>, Slices) -> T + 'static,
    ) -> Job<T> {
        self.start(name, at_once, async move |document, slices| {
            work(document.node(id).expect("an edit would have ended this job"), slices).await
        })
    }

    /// The job about a node that gives a `T`. Only the first caller starts it, and the others get the same one.
    pub fn shared<T: 'static>(self, node: Option<NodeId>, start: impl FnOnce() -> Job<T>) -> Job<T> {
        self.shared_for(node, (), start)
    }

    /// As [`shared`](Self::shared), for a job that also depends on an `input`. Another input starts it again.
    pub fn shared_for<I: PartialEq + 'static, T: 'static>(
        self,
        node: Option<NodeId>,
        input: I,
        start: impl FnOnce() -> Job<T>,
    ) -> Job<T> {
        let key = (TypeId::of::<T>(), node);
        let started = self.shared.with_value(|shared| {
            let (given, job) = shared.get(&key)?.downcast_ref::<(I, Job<T>)>()?;
            (*given == input).then(|| job.clone())
        });
        started.unwrap_or_else(|| {
            let job = start();
            self.shared.write_value().insert(key, Box::new((input, job.clone())));
            job
        })
    }

    /// The result of the job that `start` gives. It starts again when what `start` reads changes, or the text does.
    pub fn memo<T: Send + Sync + 'static>(
        self,
        start: impl Fn() -> Option<Job<T>> + Send + Sync + 'static,
    ) -> Memo<Option<Arc<T>>> {
        let job = Memo::new(move |_| {
            self.document.track();
            start()
        });
        let is_other = |old: Option<&Option<Arc<T>>>, new: Option<&Option<Arc<T>>>| {
            let address = |result: &Option<Arc<T>>| result.as_ref().map(Arc::as_ptr);
            old.map(address) != new.map(address)
        };
        Memo::new_with_compare(move |_| job.read().as_ref()?.get(), is_other)
    }

    /// Cancels every job, or takes them all up again.
    pub fn set_cancelled(self, is_cancelled: bool) {
        for control in self.queue.read_value().iter().filter_map(|job| job.control.upgrade()) {
            control.is_cancelled.store(is_cancelled, Relaxed);
        }
        self.keep_working();
    }

    /// For while the user types, and an edit is about to end the jobs anyway.
    pub fn set_paused(self, is_paused: bool) {
        if self.is_paused.try_set_value(is_paused).is_none() && !is_paused {
            self.keep_working();
        }
    }

    /// Ends every job, and with that their hold on the document.
    pub fn clear(self) {
        drop(std::mem::take(&mut *self.queue.write_value()));
        self.shared.write_value().clear();
        self.cleared.set_value(Date::now());
        self.report();
    }

    /// For a job whose work the next key would waste.
    pub async fn wait_for_pause(self) {
        let edited = self.cleared.get_value();
        let is_typing = || (0.0..PAUSE_MS).contains(&(Date::now() - edited));
        poll_fn(|_| if is_typing() { Poll::Pending } else { Poll::Ready(()) }).await;
    }

    fn take_on(self, mut job: Unfinished, at_once: f64) {
        if at_once == 0.0 || job.advance(at_once) {
            self.queue.write_value().push_back(job);
            self.keep_working();
        }
    }

    fn keep_working(self) {
        if std::mem::replace(&mut *self.is_working.write_value(), true) {
            return;
        }
        spawn_local(async move {
            loop {
                TimeoutFuture::new(0).await;
                let Some(is_paused) = self.is_paused.try_get_value() else { return };
                let next = (!is_paused).then(|| next_turn(&mut self.queue.write_value())).flatten();
                let Some(mut job) = next else { break };
                // It is out of the queue meanwhile, since it may start others.
                if job.advance(SLICE_MS) {
                    self.queue.write_value().push_back(job);
                }
                self.report();
            }
            self.is_working.set_value(false);
            self.report();
        });
    }

    fn report(self) {
        let activity = self.queue.with_value(|queue| {
            let shown = queue.iter().filter(|job| job.control.strong_count() > 0);
            let shown = shown.filter(|job| job.is_cancelled() || Date::now() - job.started > UNSHOWN_MS);
            shown.min_by_key(|job| (job.is_cancelled(), job.started as u64)).map(|job| Activity {
                name: job.name,
                progress: (job.slices.progress.get() * 100.0).round() / 100.0,
                is_cancelled: job.is_cancelled(),
            })
        });
        if self.activity.get_untracked() != activity {
            self.activity.set(activity);
        }
    }
}

fn next_turn(queue: &mut VecDeque<Unfinished>) -> Option<Unfinished> {
    queue.retain(|job| job.control.strong_count() > 0);
    queue.remove(queue.iter().position(|job| !job.is_cancelled())?)
}
