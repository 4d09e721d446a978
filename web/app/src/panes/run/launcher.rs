//! The launch of the current kernel: its own or a guess, and what the user has typed over that.

use std::{collections::HashMap, sync::Arc};

use leptos::prelude::*;
use ptxplore_core::{
    sim::{Guess, Launch},
    syntax::ast::Function,
};
use ptxplore_web::workspace::kernel_of;

use crate::{
    layout::View,
    model::run::{
        arrays::Arrays,
        form::{Form, FormError},
        is_for,
    },
    problems::Problems,
    session::Session,
    state::{Explorer, KernelVersion, definitions},
};

const FIRST_CLUSTER_TARGET: u32 = 90;

#[derive(Clone, Copy)]
pub struct Launcher {
    session: Session,
    name: Memo<Option<String>>,
    /// As JSON.
    pub own: Memo<Option<String>>,
    /// The launches that belong to no kernel of the text.
    pub strays: Memo<Vec<String>>,
    /// For the text as it is now.
    pub guess: Memo<Option<Arc<Guess>>>,
    /// By kernel, each with the launch that was stored when it was last typed in.
    typed: RwSignal<HashMap<String, (Option<String>, Form)>>,
    pub arrays: Memo<Arrays>,
    pub form: Memo<Option<Form>>,
    /// What the form gives. It runs only if there is no error.
    pub launch: Memo<Option<Launch>>,
    pub errors: Memo<Vec<FormError>>,
}

fn with_kernel<T>(explorer: Explorer, read: impl FnOnce(Function<'_>) -> T) -> Option<T> {
    let document = explorer.document.read();
    Some(read(Function::cast(document.node(explorer.kernel.get()?)?)?))
}

impl Launcher {
    pub fn new(session: Session, problems: Problems) -> Self {
        let explorer = session.explorer;
        let name = Memo::new(move |_| with_kernel(explorer, |kernel| kernel.name().to_owned()));
        let launches = Memo::new(move |_| {
            explorer
                .setup
                .read()
                .launches
                .iter()
                .map(|json| (kernel_of(json), json.clone()))
                .collect::<Vec<_>>()
        });
        let own = Memo::new(move |_| {
            let latest = |kernel: Function<'_>| {
                let launches = launches.read();
                launches
                    .iter()
                    .rfind(|(named, json)| is_for(json, named, kernel))
                    .map(|(_, json)| json.clone())
            };
            with_kernel(explorer, latest).flatten()
        });
        let strays = Memo::new(move |_| {
            let (document, launches) = (explorer.document.read(), launches.read());
            let kernels = || definitions(&document).filter(|function| function.is_entry());
            // Names as written come first, since demangling every kernel is slow.
            let is_claimed = |(named, json): &(String, String)| {
                kernels().any(|kernel| kernel.name() == named)
                    || kernels().any(|kernel| is_for(json, named, kernel))
            };
            launches.iter().filter(|launch| !is_claimed(launch)).map(|(_, json)| json.clone()).collect()
        });
        Effect::new(move || {
            let Some(json) = explorer.running.given_launch.get() else { return };
            explorer.running.given_launch.set(None);
            let (document, named) = (explorer.document.read_untracked(), kernel_of(&json));
            let current = explorer.kernel.get_untracked().and_then(|id| Function::cast(document.node(id)?));
            let mut kernels =
                current.into_iter().chain(definitions(&document)).filter(|kernel| kernel.is_entry());
            kernels
                .find(|&kernel| is_for(&json, &named, kernel))
                .inspect(|kernel| explorer.visit(kernel.node()));
        });
        // A guess is tried out, so it waits until it is looked at, and for a pause in the typing.
        let guessed = Memo::new(move |before: Option<&Option<KernelVersion>>| {
            let kernel = explorer.kernel_version().filter(|_| own.read().is_none())?;
            let is_wanted = || {
                !explorer.running.commands.read().is_empty()
                    || explorer.layout.is_chosen(View::Run) && !problems.is_typing.get()
            };
            (before == Some(&Some(kernel)) || is_wanted()).then_some(kernel)
        });
        let guess = explorer.jobs.memo(move || {
            let (id, _) = guessed.get()?;
            Some(explorer.jobs.start_on("Guessing a launch", 0.0, id, async |kernel, slices| {
                slices.run(Launch::guessing(Function::cast(kernel).expect("a kernel is a function"))).await
            }))
        });
        let typed = RwSignal::new(HashMap::<String, (Option<String>, Form)>::new());
        Effect::watch(move || explorer.opened.track(), move |_, _, _| typed.write().clear(), false);
        let form = Memo::new(move |before: Option<&Option<Form>>| {
            let of = |kernel: Function<'_>| match (typed.read().get(kernel.name()), own.get(), guess.get()) {
                (Some((stored, form)), own, _) if *stored == own && form.has_rows_of(kernel) => {
                    Some(form.clone())
                }
                (_, Some(json), _) => Some(Form::of_json(&json, kernel)),
                (_, None, Some(guess)) => Some(Form::of(guess.launch.clone(), kernel)),
                // The last guess stays in view until the next is made. Nothing runs on it.
                _ => before?.clone().filter(|form| form.base.as_ref().is_some_and(|base| base.fits(kernel))),
            };
            with_kernel(explorer, of).flatten()
        });
        let files = Memo::new(move |_| explorer.attachments.read().arrays.clone());
        let arrays = Memo::new(move |_| Arrays::of(&files.read()));
        let reading = Memo::new(move |_| {
            with_kernel(explorer, |kernel| Some(form.read().as_ref()?.read(kernel, &arrays.read()))).flatten()
        });
        Self {
            session,
            name,
            own,
            strays,
            guess,
            typed,
            arrays,
            form,
            launch: Memo::new(move |_| reading.read().as_ref()?.0.clone()),
            errors: Memo::new(move |_| reading.get().map(|(_, errors)| errors).unwrap_or_default()),
        }
    }

    /// Whether the form has yet to get its guess.
    pub fn is_guessing(self) -> bool {
        self.own.read().is_none() && self.guess.read().is_none()
    }

    /// Whether the launch has a cluster, or the kernel's target allows one.
    pub fn may_have_cluster(self) -> bool {
        let is_recent = |kernel: Function<'_>| {
            let target = kernel.node().document().module_at(kernel.node().span().start)?.target()?;
            let number = target.trim_matches(|it: char| !it.is_ascii_digit()).parse::<u32>().ok()?;
            Some(number >= FIRST_CLUSTER_TARGET)
        };
        self.launch.read().as_ref().is_some_and(|launch| launch.cluster.is_some())
            || with_kernel(self.session.explorer, is_recent).flatten().unwrap_or(true)
    }

    /// Whether nothing points into one of the buffers that no parameter names.
    pub fn can_remove_buffer(self, index: usize) -> bool {
        let can = |kernel: Function<'_>| Some(self.form.read().as_ref()?.can_remove_buffer(index, kernel));
        with_kernel(self.session.explorer, can).flatten().unwrap_or(false)
    }

    /// Whether the form has something typed that is wrong, and so is not stored.
    pub fn has_unstored_fields(self) -> bool {
        let is_typed = self.name.read().as_ref().is_some_and(|name| self.typed.read().contains_key(name));
        is_typed && !self.errors.read().is_empty()
    }

    /// Types in the form. All of it that is right becomes the kernel's own launch.
    pub fn change(self, change: impl FnOnce(&mut Form, Function<'_>)) {
        let Some((mut form, name)) = self.form.get_untracked().zip(self.name.get_untracked()) else { return };
        let before = form.base.clone();
        let read = |kernel: Function<'_>| {
            change(&mut form, kernel);
            form.read(kernel, &self.arrays.read())
        };
        let Some((launch, errors)) = untrack(|| with_kernel(self.session.explorer, read)) else { return };
        let mut stored = self.own.get_untracked();
        if launch != before || errors.is_empty() {
            stored = launch.as_ref().and_then(|launch| serde_json::to_string(launch).ok());
            self.replace(
                self.own.get_untracked().filter(|old| kernel_of(old) == name || !self.is_shared(old)),
                stored.clone(),
            );
            form.base = launch;
        }
        self.typed.write().insert(name, (stored, form));
    }

    /// Whether a launch serves several kernels, as one that names a template or nothing does.
    fn is_shared(self, json: &str) -> bool {
        let document = self.session.explorer.document.read_untracked();
        definitions(&document)
            .filter(|kernel| kernel.is_entry() && is_for(json, &kernel_of(json), *kernel))
            .nth(1)
            .is_some()
    }

    pub fn guess_again(self) {
        self.name.get_untracked().map(|name| self.typed.write().remove(&name));
        if let Some(own) = self.own.get_untracked() {
            self.discard(own);
        }
    }

    pub fn discard(self, json: String) {
        self.session.undoably(|| {
            self.replace(Some(json), None);
            Some("Dropped the launch.".into())
        });
    }

    /// Gives a stray launch to the current kernel.
    pub fn claim(self, json: String) {
        let Some(name) = self.name.get_untracked() else { return };
        let renamed =
            serde_json::from_str::<serde_json::Value>(&json).ok().filter(serde_json::Value::is_object);
        let Some(mut renamed) = renamed else { return };
        renamed["kernel"] = name.into();
        self.session.undoably(|| {
            self.replace(Some(json), Some(renamed.to_string()));
            Some("Moved the launch.".into())
        });
    }

    fn replace(self, old: Option<String>, new: Option<String>) {
        self.session.change_setup(|setup| {
            setup.launches.retain(|json| Some(json) != old.as_ref());
            new.map(|new| setup.set_launch(new));
        });
    }
}
