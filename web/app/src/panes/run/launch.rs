//! The launch form, made from the kernel's signature.

use leptos::prelude::*;
use ptxplore_core::syntax::ast::Function;
use ptxplore_web::workspace::kernel_of;

use super::{argument::argument_row, launcher::Launcher};
use crate::{
    model::run::form::{FormPart, SIZES},
    state::Explorer,
    widgets::{activity::Waiting, prose::prose},
};

#[component]
pub fn LaunchForm(launcher: Launcher) -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let name = move || {
        let document = explorer.document.read();
        Some(explorer.queries.read_value().label(Function::cast(document.node(explorer.kernel.get()?)?)?))
    };
    let has_form = Memo::new(move |_| launcher.form.read().is_some());
    let has_fields =
        Memo::new(move |_| launcher.form.read().as_ref().is_some_and(|form| form.base.is_some()));
    let origin = move || match launcher.own.read().is_some() {
        _ if launcher.has_unstored_fields() => "a field is saved once it is right",
        true => "",
        false => "guessed",
    };
    view! {
        <div class="sheet launch" role="form" aria-label="Launch">
            <p class="title">
                <code>{name}</code>
                <span class="origin">{origin}</span>
                <button class="action" on:click=move |_| launcher.guess_again()>"Guess again"</button>
            </p>
            {move || launcher.strays.get().into_iter().map(|json| stray(launcher, json)).collect_view()}
            {move || has_fields.get().then(|| view! { <LaunchFields launcher /> })}
            {move || caveats(launcher).map(|caveats| view! { <p class="caveats">{prose(&caveats)}</p> })}
            {move || if has_form.get() { view! { <LaunchText launcher /> }.into_any() } else { view! { <Waiting /> }.into_any() }}
        </div>
    }
}

/// What the guess gave up, if the launch is one.
pub fn caveats(launcher: Launcher) -> Option<String> {
    Some(launcher.guess.get()?.caveats.join(" ")).filter(|caveats| !caveats.is_empty())
}

fn stray(launcher: Launcher, json: String) -> impl IntoView {
    let message = match (kernel_of(&json), serde_json::from_str::<ptxplore_core::sim::Launch>(&json)) {
        (kernel, Err(error)) if kernel.is_empty() => {
            format!("A launch is not used, since it cannot be read: {error}.")
        }
        (kernel, _) if kernel.is_empty() => {
            "A launch is not used: it names no kernel, and its arguments fit none.".into()
        }
        (kernel, _) => {
            format!("The launch for `{kernel}` is not used: this text has no kernel of that name.")
        }
    };
    let claimed = json.clone();
    view! {
        <div class="fault" data-level="warning">
            <p>{prose(&message)}</p>
            <span class="sites">
                <button class="action" on:click=move |_| launcher.claim(claimed.clone())>"Use it here"</button>
                <button class="action" on:click=move |_| launcher.discard(json.clone())>"Drop it"</button>
            </span>
        </div>
    }
}

/// The error of one part of the form, and what ties its fields to it.
#[derive(Clone, Copy)]
pub struct ErrorLabel {
    part: FormPart,
    pub message: Memo<Option<String>>,
}

impl ErrorLabel {
    pub fn at(launcher: Launcher, part: FormPart) -> Self {
        let find =
            move || launcher.errors.read().iter().find(|(at, _)| *at == part).map(|(_, text)| text.clone());
        Self { part, message: Memo::new(move |_| find()) }
    }

    pub fn id(self) -> String {
        format!("complaint-{:?}", self.part)
    }

    fn aria_invalid(self) -> impl Fn() -> Option<&'static str> + Copy {
        move || self.message.read().is_some().then_some("true")
    }

    pub fn view(self) -> impl IntoView {
        move || self.message.get().map(|text| view! { <p class="complaint" id=self.id()>{prose(&text)}</p> })
    }
}

#[component]
fn LaunchFields(launcher: Launcher) -> impl IntoView {
    let rows = Memo::new(move |_| {
        let form = launcher.form.read();
        let rows = form.iter().flat_map(|form| &form.rows);
        rows.map(|row| (row.place.clone(), row.label.clone())).collect::<Vec<_>>()
    });
    let groups = [
        (FormPart::Grid, "Grid"),
        (FormPart::Cluster, "Cluster"),
        (FormPart::Block, "Threads"),
        (FormPart::SharedBytes, "Dynamic shared bytes"),
    ]
    .map(|(part, title)| (ErrorLabel::at(launcher, part), title));
    let group = move |(error, title): (ErrorLabel, &'static str)| {
        let own = (0..SIZES.len()).filter(|&index| SIZES[index].0 == error.part);
        view! {
            <span class="sizes" hidden=move || error.part == FormPart::Cluster && !launcher.may_have_cluster()>
                <span>{title}</span>
                {own.map(|index| size(launcher, index, error)).collect_view()}
            </span>
        }
    };
    let add = move |_| {
        launcher.change(|form, _| {
            form.json = None;
            form.add_buffer();
        });
    };
    let row = move |(index, (place, label))| argument_row(launcher, index, place, label);
    view! {
        <div class="geometry">{groups.map(group)}{groups.map(|(error, _)| error.view())}</div>
        <div class="arguments">{move || rows.get().into_iter().enumerate().map(row).collect_view()}</div>
        <button class="action add" title="Memory that no parameter names, for pointers to lead to" on:click=add>
            "Add a buffer"
        </button>
    }
}

fn size(launcher: Launcher, index: usize, error: ErrorLabel) -> impl IntoView {
    let change = move |event| {
        launcher.change(|form, _| (form.sizes[index], form.json) = (event_target_value(&event), None));
    };
    view! {
        <input
            type="text"
            inputmode="numeric"
            placeholder=(error.part == FormPart::Cluster).then_some("–")
            aria-label=SIZES[index].1
            aria-invalid=error.aria_invalid()
            aria-describedby=error.id()
            prop:value=move || launcher.form.read().as_ref().map(|form| form.sizes[index].clone())
            on:input=change
        />
    }
}

/// The whole launch as `ptxplore run` reads it, for what the form leaves out.
#[component]
fn LaunchText(launcher: Launcher) -> impl IntoView {
    let error = ErrorLabel::at(launcher, FormPart::Json);
    let json = move || {
        let typed = launcher.form.read().as_ref()?.json.clone();
        typed.or_else(|| serde_json::to_string_pretty(launcher.launch.read().as_ref()?).ok())
    };
    // It opens for an error, and only the user closes it.
    let is_open = RwSignal::new(false);
    Effect::new(move |_| error.aria_invalid()().map(|_| is_open.set(true)));
    view! {
        <details prop:open=move || is_open.get()>
            <summary>"As JSON, with all that the fields leave out"</summary>
            {error.view()}
            <textarea
                aria-label="Launch as JSON"
                aria-invalid=error.aria_invalid()
                aria-describedby=error.id()
                rows="12"
                spellcheck="false"
                prop:value=json
                on:input=move |event| launcher.change(|form, kernel| form.type_json(event_target_value(&event), kernel))
            ></textarea>
        </details>
    }
}
