//! The launch form, made from the kernel's signature.

use leptos::prelude::*;
use ptxplore_core::{
    sim::{ElementType, Launch},
    syntax::ast::Function,
};

use super::runner::Runner;
use crate::model::run::arguments::{Fields, KINDS, Path, leaf, leaves};

#[component]
pub fn LaunchForm(runner: Runner) -> impl IntoView {
    let explorer = runner.explorer;
    let name = move || {
        let launch = runner.launch.read();
        Some(explorer.knowledge.read_value().readable(&launch.as_ref()?.kernel).short.clone())
    };
    let rows = Memo::new(move |_| {
        let document = explorer.document.read();
        Some(leaves(runner.launch.read().as_ref()?, Function::cast(document.node(runner.kernel.get()?)?)?))
    });
    let sizes = move |label: &'static str, of: fn(&mut Launch) -> &mut [u32; 3]| {
        let inputs = [0, 1, 2].map(|axis| {
            size(runner, format!("{label} {}", ["x", "y", "z"][axis]), move |launch| &mut of(launch)[axis])
        });
        view! { <span class="sizes"><span>{label}</span>{inputs}</span> }
    };
    view! {
        <div class="sheet launch" role="form" aria-label="Launch">
            <p class="title"><code>{name}</code><button class="action" on:click=move |_| runner.guess_again()>"Guess again"</button></p>
            <p class="geometry">
                {sizes("Grid", |launch| &mut launch.grid)}
                {sizes("Threads", |launch| &mut launch.block)}
                <span class="sizes"><span>"Dynamic shared bytes"</span>{size(runner, "Dynamic shared bytes".into(), |launch| &mut launch.shared_bytes)}</span>
            </p>
            <div class="arguments">
                {move || rows.get().into_iter().flatten().map(|(path, label)| argument(runner, path, label)).collect_view()}
            </div>
            <LaunchText runner />
        </div>
    }
}

fn size(
    runner: Runner,
    label: String,
    of: impl Fn(&mut Launch) -> &mut u32 + Copy + Send + Sync + 'static,
) -> impl IntoView {
    let complaint = format!("{label} must be a whole number.");
    let change = move |event| {
        runner.change_launch(|launch| {
            *of(launch) = event_target_value(&event).trim().parse().map_err(|_| complaint.clone())?;
            Ok(())
        });
    };
    view! { <input type="text" inputmode="numeric" aria-label=label prop:value=move || runner.launch.get().map(|mut launch| *of(&mut launch)) on:change=change /> }
}

fn argument(runner: Runner, path: Path, label: String) -> impl IntoView {
    let (path, label) = (StoredValue::new(path), StoredValue::new(label));
    let fields = Memo::new(move |_| {
        runner
            .launch
            .get()
            .and_then(|mut launch| Some(Fields::of(leaf(&mut launch, &path.read_value())?)))
            .unwrap_or_default()
    });
    let change = move |field: fn(&mut Fields) -> &mut String| {
        move |event| {
            let mut changed = fields.get_untracked();
            *field(&mut changed) = event_target_value(&event);
            runner.change_launch(|launch| {
                let argument = leaf(launch, &path.read_value()).ok_or("That argument is gone.")?;
                *argument = changed.argument(argument, &label.read_value())?;
                Ok(())
            });
        }
    };
    let named = move |part: &str| format!("{} {part}", label.read_value());
    let menu = move |part, choices: Vec<&'static str>, field: fn(&mut Fields) -> &mut String| {
        let option = move |choice: &'static str| view! { <option prop:selected=move || field(&mut fields.get()) == choice>{choice}</option> };
        view! { <select aria-label=named(part) on:change=change(field)>{choices.into_iter().map(option).collect_view()}</select> }
    };
    let is_buffer = move || !fields.read().buffer.is_empty();
    let is_pointer = Memo::new(move |_| fields.read().kind.is_empty());
    let has_values = Memo::new(move |_| fields.read().kind == KINDS[4]);
    let controls = move || {
        view! {
            {menu("contents", KINDS.into(), |fields| &mut fields.kind)}
            {menu("type", ElementType::ALL.iter().map(|element_type| element_type.name()).collect(), |fields| &mut fields.type_name)}
            <span class="times">{move || if is_buffer() { "×" } else { "=" }}</span>
            <input type="text" aria-label=move || named(if is_buffer() { "length" } else { "value" }) prop:value=move || fields.get().number on:change=change(|fields| &mut fields.number) />
            {move || has_values.get().then(|| view! {
                <input class="values" type="text" placeholder="1, 2, 3" aria-label=named("values") prop:value=move || fields.get().values on:change=change(|fields| &mut fields.values) />
            })}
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
        </div>
    }
}

/// The whole launch as `ptxplore run` reads it, for what the form leaves out.
#[component]
fn LaunchText(runner: Runner) -> impl IntoView {
    let json =
        move || runner.launch.read().as_ref().and_then(|launch| serde_json::to_string_pretty(launch).ok());
    let change = move |event| {
        runner.change_launch(|launch| {
            let typed: Launch = serde_json::from_str(&event_target_value(&event))
                .map_err(|error| format!("The launch cannot be read: {error}."))?;
            let document = runner.explorer.document.read_untracked();
            let kernel = runner.kernel.get_untracked().and_then(|id| Function::cast(document.node(id)?));
            if !kernel.is_some_and(|kernel| typed.fits(kernel)) {
                return Err("That launch does not fit the name and parameters of this kernel.".into());
            }
            *launch = typed;
            Ok(())
        });
    };
    view! {
        <details>
            <summary>"As JSON, with structs and module variables"</summary>
            <textarea aria-label="Launch as JSON" rows="12" spellcheck="false" prop:value=json on:change=change></textarea>
        </details>
    }
}
