//! The launch form, made from the kernel's signature.

use leptos::prelude::*;
use ptxplore_core::{sim::ElementType, syntax::ast::Function};
use ptxplore_web::workspace::kernel_of;

use super::launcher::Launcher;
use crate::{
    model::run::{
        arguments::{Fields, KINDS},
        form::{FormPart, SIZES},
    },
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
struct ErrorLabel {
    part: FormPart,
    message: Memo<Option<String>>,
}

impl ErrorLabel {
    fn at(launcher: Launcher, part: FormPart) -> Self {
        let find =
            move || launcher.errors.read().iter().find(|(at, _)| *at == part).map(|(_, text)| text.clone());
        Self { part, message: Memo::new(move |_| find()) }
    }

    fn id(self) -> String {
        format!("complaint-{:?}", self.part)
    }

    fn aria_invalid(self) -> impl Fn() -> Option<&'static str> + Copy {
        move || self.message.read().is_some().then_some("true")
    }

    fn view(self) -> impl IntoView {
        move || self.message.get().map(|text| view! { <p class="complaint" id=self.id()>{prose(&text)}</p> })
    }
}

#[component]
fn LaunchFields(launcher: Launcher) -> impl IntoView {
    let labels = Memo::new(move |_| {
        launcher
            .form
            .read()
            .iter()
            .flat_map(|form| &form.rows)
            .map(|row| row.label.clone())
            .collect::<Vec<_>>()
    });
    let groups = [
        (FormPart::Grid, "Grid"),
        (FormPart::Block, "Threads"),
        (FormPart::SharedBytes, "Dynamic shared bytes"),
    ]
    .map(|(part, title)| (ErrorLabel::at(launcher, part), title));
    let group = move |(error, title): (ErrorLabel, &'static str)| {
        let own = (0..SIZES.len()).filter(|&index| SIZES[index].0 == error.part);
        view! { <span class="sizes"><span>{title}</span>{own.map(|index| size(launcher, index, error)).collect_view()}</span> }
    };
    view! {
        <div class="geometry">{groups.map(group)}{groups.map(|(error, _)| error.view())}</div>
        <div class="arguments">
            {move || labels.get().into_iter().enumerate().map(|(index, label)| argument(launcher, index, label)).collect_view()}
        </div>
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
            aria-label=SIZES[index].1
            aria-invalid=error.aria_invalid()
            aria-describedby=error.id()
            prop:value=move || launcher.form.read().as_ref().map(|form| form.sizes[index].clone())
            on:input=change
        />
    }
}

fn argument(launcher: Launcher, index: usize, label: String) -> impl IntoView {
    let (label, error) = (StoredValue::new(label), ErrorLabel::at(launcher, FormPart::Argument(index)));
    let fields = Memo::new(move |_| {
        launcher
            .form
            .read()
            .as_ref()
            .and_then(|form| Some(form.rows.get(index)?.fields.clone()))
            .unwrap_or_default()
    });
    let change = move |set: fn(&mut Fields, String)| {
        move |event| {
            launcher.change(|form, _| {
                form.json = None;
                if let Some(row) = form.rows.get_mut(index) {
                    set(&mut row.fields, event_target_value(&event));
                }
            });
        }
    };
    let named = move |part: &str| format!("{} {part}", label.read_value());
    let menu = move |part, choices: Vec<&'static str>, get: fn(&Fields) -> &str, set| {
        let option = move |choice: &'static str| view! { <option prop:selected=move || get(&fields.read()) == choice>{choice}</option> };
        view! { <select aria-label=named(part) on:change=change(set)>{choices.into_iter().map(option).collect_view()}</select> }
    };
    let text =
        move |class: &'static str, part: fn(&Fields) -> &'static str, get: fn(&Fields) -> &str, set| {
            view! {
                <input
                    type="text"
                    class=class
                    placeholder=(class == "values").then_some("1, 2.5, 3")
                    aria-label=move || named(part(&fields.read()))
                    aria-invalid=error.aria_invalid()
                    aria-describedby=error.id()
                    prop:value=move || get(&fields.read()).to_owned()
                    on:input=change(set)
                />
            }
        };
    let is_pointer = Memo::new(move |_| fields.read().kind.is_empty());
    let has_values = Memo::new(move |_| fields.read().has_values());
    let controls = move || {
        let types = ElementType::ALL.iter().map(|element_type| element_type.name()).collect();
        view! {
            {menu("contents", KINDS.into(), |fields| &fields.kind, Fields::set_kind)}
            {menu("type", types, |fields| &fields.type_name, |fields, text| fields.type_name = text)}
            <span class="times">{move || if fields.read().is_buffer() { "×" } else { "=" }}</span>
            {text("number", |fields| if fields.is_buffer() { "length" } else { "value" }, |fields| &fields.number, |fields, text| fields.number = text)}
            {move || has_values.get().then(|| text("values", |_| "values", |fields| &fields.values, |fields, text| fields.values = text))}
        }
    };
    let target = move || {
        Some(fields.get().buffer)
            .filter(|name| !name.is_empty() && *name != *label.read_value())
            .map(|name| format!(" → {name}"))
    };
    view! {
        <div class="argument">
            <code title=label.get_value()>{label.get_value()}{target}</code>
            <span class="fields">{move || (!is_pointer.get()).then(controls)}</span>
            {error.view()}
        </div>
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
            <summary>"As JSON, with structs and module variables"</summary>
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
