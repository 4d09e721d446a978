//! The field for a log of `ptxas`, and what the log adds to the summary.

use leptos::prelude::*;
use ptxplore_core::{
    summary::Assembled,
    syntax::{NodeId, ast::Function},
};
use ptxplore_web::workspace::Log;

use crate::{session::Session, state::Explorer};

#[component]
pub fn LogField() -> impl IntoView {
    let session = expect_context::<Session>();
    let text =
        Memo::new(move |_| session.explorer.attachments.read().log.as_ref().map(|log| log.text.clone()));
    let change = move |event| {
        let typed = event_target_value(&event);
        let log = (!typed.is_empty())
            .then(|| Log::new(&typed).quoting(&session.explorer.document.read_untracked(), 0));
        session.change_attachments(|attachments| attachments.log = log);
    };
    view! {
        <textarea
            rows="2"
            aria-label="Output of ptxas -v"
            placeholder="Paste the output of ptxas -v here to see real registers and spills, and its errors on their lines."
            prop:value=move || text.get().as_deref().unwrap_or_default().to_owned()
            on:input=change
        ></textarea>
    }
}

/// What the log says of a function, for the target of its module.
pub fn real_figures(explorer: Explorer, function: NodeId) -> Option<String> {
    let document = explorer.document.read_untracked();
    let function = Function::cast(document.node(function)?)?;
    let Some(log) = explorer.attachments.read().log.clone() else {
        return Some("Registers here are virtual: ptxas assigns the real ones.".into());
    };
    let (entries, target) =
        (Assembled::read(&log.text), document.module_at(function.node().span().start)?.target());
    let Some(found) = Assembled::find(&entries, function.name(), target) else {
        return Some(match target.filter(|_| entries.iter().any(|entry| entry.name == function.name())) {
            Some(target) => {
                format!("The output of ptxas has this function only for other targets than {target}.")
            }
            None => "The output of ptxas does not name this function.".into(),
        });
    };
    let figures = [
        (found.registers, "real registers"),
        (found.spill_stores, "B spill stores"),
        (found.spill_loads, "B spill loads"),
        (found.stack, "B stack"),
        (found.shared, "B shared"),
    ];
    let figures: Vec<_> =
        figures.iter().filter_map(|(value, unit)| Some(format!("{} {unit}", (*value)?))).collect();
    let target = found.target.as_ref().map(|target| format!(" for {target}")).unwrap_or_default();
    let age = if log.is_of_earlier_build { ", of an earlier build" } else { "" };
    Some(format!("ptxas{target}{age}: {}.", figures.join(", ")))
}
