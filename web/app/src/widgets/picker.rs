//! A searchable list of the document's modules and functions.

use leptos::{ev::KeyboardEvent, html, prelude::*};
use ptxplore_core::{Document, syntax::ast::Function};
use ptxplore_web::{
    anchor::Anchor,
    words::{grouped, module_summary},
};

use super::{
    lazy::lazy_view_of,
    popup::Popup,
    unsubscribe::unsubscribing,
    virtual_list::{Viewport, VirtualList},
};
use crate::{
    lazy::lazy,
    model::queries::Queries,
    state::{Explorer, Scope},
};

/// `nothing` is the label while `value` is `None`. With `offers_nothing` it can be picked too.
#[component]
pub fn ScopePicker(
    name: &'static str,
    nothing: &'static str,
    #[prop(optional)] offers_nothing: bool,
    #[prop(into)] value: Signal<Option<Scope>>,
    #[prop(into)] on_pick: Callback<Option<Scope>>,
) -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let label = Memo::new(move |_| Choice::of(explorer, value.get(), nothing).title);
    let choices = move || lazy_view_of(choice_list(), Offer { nothing, offers_nothing, value, on_pick });
    view! { <Popup label name>{choices()}</Popup> }
}

lazy!(tools, choice_list: fn(Offer) -> AnyView = |offer| list(offer).into_any());

#[derive(Default)]
struct Choice {
    kind: &'static str,
    title: String,
    full_name: Option<String>,
    instructions: Option<usize>,
}

impl Choice {
    fn of(explorer: Explorer, scope: Option<Scope>, nothing: &str) -> Self {
        let document = explorer.document.read();
        let described = scope.and_then(|scope| match scope {
            Scope::Module(index) => document.modules().nth(index).map(|module| Self {
                kind: "module",
                title: format!("Module {} · {}", index + 1, module_summary(module)),
                full_name: None,
                instructions: Some(module.instruction_count()),
            }),
            Scope::Function(anchor) => anchor.resolve(&document).and_then(Function::cast).map(|function| {
                let name = explorer.queries.read_value().readable(function.name());
                Self {
                    kind: if function.is_entry() { "kernel" } else { "func" },
                    title: explorer.queries.read_value().label(function),
                    full_name: (name.full != name.short).then(|| name.full.clone()),
                    instructions: Some(function.instruction_count()),
                }
            }),
        });
        described.unwrap_or_else(|| Self { title: nothing.into(), ..Self::default() })
    }
}

/// Each module, if there are several, with its kernels and then its other functions.
fn scopes(document: &Document, queries: &Queries, query: &str) -> Vec<Scope> {
    let query = query.trim().to_lowercase();
    let mut scopes = Vec::new();
    for module in document.modules() {
        if document.modules().len() > 1 {
            scopes.push(Scope::Module(module.index()));
        }
        let ranked = module.functions().filter(|function| function.body().is_some()).filter_map(|function| {
            let matches = |text: &str| text.to_lowercase().contains(&query);
            let name = (!query.is_empty()).then(|| queries.readable(function.name()));
            let is_own_name = name.as_ref().is_none_or(|name| matches(&name.short));
            let is_found =
                is_own_name || name.is_some_and(|name| matches(&name.full)) || matches(function.name());
            is_found.then(|| (!is_own_name, !function.is_entry(), Anchor::of(function.node())))
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort();
        scopes.extend(ranked.into_iter().map(|(_, _, anchor)| Scope::Function(anchor)));
    }
    scopes
}

#[derive(Clone, Copy)]
struct Offer {
    nothing: &'static str,
    offers_nothing: bool,
    value: Signal<Option<Scope>>,
    on_pick: Callback<Option<Scope>>,
}

fn list(Offer { nothing, offers_nothing, value, on_pick }: Offer) -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let query = RwSignal::new(String::new());
    let choices = Memo::new(move |_| {
        let scopes = scopes(&explorer.document.read(), &explorer.queries.read_value(), &query.read());
        let everything = (offers_nothing && query.read().is_empty()).then_some(None);
        everything.into_iter().chain(scopes.into_iter().map(Some)).collect::<Vec<_>>()
    });
    let viewport = Viewport::new(move || choices.read().len());
    let active = RwSignal::new(
        choices.read_untracked().iter().position(|&choice| choice == value.get_untracked()).unwrap_or(0),
    );
    Effect::new(move || viewport.reveal(active.get()));

    let (input, confirm) = (NodeRef::<html::Input>::new(), NodeRef::<html::Button>::new());
    input.on_load(|input| drop(input.focus()));
    let pick = move |index: usize| {
        if let Some(choice) = choices.with_untracked(|choices| choices.get(index).copied()) {
            on_pick.run(choice);
        }
    };
    let on_key = move |event: KeyboardEvent| match event.key().as_str() {
        "Enter" => {
            event.prevent_default();
            confirm.get().into_iter().for_each(|confirm| confirm.click());
        }
        "Home" | "End" => {}
        key => {
            if let Some(next) = viewport.row_after_key(key, Some(active.get())) {
                event.prevent_default();
                active.set(next);
            }
        }
    };
    let row = move |index: usize| {
        let contents = unsubscribing(move || {
            let choice = Choice::of(explorer, *choices.read().get(index)?, nothing);
            Some(view! {
                <span class="kind">{choice.kind}</span>
                <span class="name" title=choice.full_name.clone()>{choice.title}<small>{choice.full_name.clone()}</small></span>
                <span class="detail" title="Instructions">{choice.instructions.map(grouped)}</span>
            })
        });
        view! {
            <div
                class="row"
                role="option"
                id=format!("choice-{index}")
                data-closes
                aria-selected=unsubscribing(move || (active.get() == index).to_string())
                on:click=move |_| pick(index)
            >
                {contents}
            </div>
        }
        .into_any()
    };
    view! {
        <div class="choices" prop:style=move || format!("--rows: {}", choices.read().len())>
            <input
                type="search"
                role="combobox"
                placeholder="Find a function"
                aria-label="Find a function"
                aria-expanded="true"
                aria-controls="choices"
                aria-activedescendant=move || format!("choice-{}", active.get())
                node_ref=input
                on:input=move |event| {
                    query.set(event_target_value(&event));
                    active.set(0);
                }
                on:keydown=on_key
            />
            <button hidden data-closes node_ref=confirm on:click=move |_| pick(active.get())></button>
            <VirtualList viewport row attr:id="choices" attr:role="listbox" attr:aria-label="Modules and functions" />
            {move || choices.read().is_empty().then(|| view! { <p class="hint">"No function to list."</p> })}
        </div>
    }
}
