//! Values, verdicts and descriptors, as the Inspector and the Accesses pane draw them.

use leptos::prelude::*;
use ptxplore_core::{
    accesses::Grade,
    syntax::NodeId,
    values::{Descriptor, DescriptorField, Equation},
};

use super::{prose::prose, unsubscribe::unsubscribing};
use crate::{
    layout::View,
    model::values::report::{Judgement, Report},
    state::Explorer,
};

/// The Inspector's section on a node. It is empty if the node has no value.
pub fn section(explorer: Explorer, id: NodeId) -> AnyView {
    let Some(report) =
        explorer.document.read().node(id).and_then(|node| Report::of(node, &explorer.queries.read_value()))
    else {
        return ().into_any();
    };
    let Report { facts, verdicts, descriptors, definitions, counting, is_too_large } = report;
    if is_too_large {
        return view! { <p class="about">"The function is too large to work out its values."</p> }.into_any();
    }
    if facts.len() + verdicts.len() + descriptors.len() == 0 && counting.is_none() {
        return ().into_any();
    }
    let count = verdicts.len();
    view! {
        <div class="known" role="group" aria-label="Values">
            {equations(explorer, facts, false)}
            {verdicts.into_iter().enumerate().map(|(index, it)| verdict(explorer, it, index + 1 == count)).collect_view()}
            {descriptors.into_iter().map(|it| descriptor(explorer, it)).collect_view()}
            {equations(explorer, definitions, true)}
            {counting.map(|counting| view! { <p class="counting">{counting}</p> })}
        </div>
    }
    .into_any()
}

/// Each takes part in the hover link, and leads to its node.
pub fn equations(explorer: Explorer, equations: Vec<Equation>, are_definitions: bool) -> AnyView {
    let row = |(index, Equation { name, text, node, .. }): (usize, Equation)| {
        let linked = unsubscribing(move || explorer.hovered.read().mark(node?));
        view! {
            <button
                class="equation"
                disabled=node.is_none()
                data-linked=linked
                on:mouseover=move |_| explorer.hover(node)
                on:mouseleave=move |_| explorer.hover(None)
                on:click=move |_| node.into_iter().for_each(|node| explorer.jump(node))
            >
                <span class="name">{(are_definitions && index == 0).then(|| view! { <i>"where "</i> })}{name}</span>
                <span class="text">" = "{text}</span>
            </button>
        }
    };
    (!equations.is_empty())
        .then(|| view! { <div class="equations" class:definitions=are_definitions>{equations.into_iter().enumerate().map(row).collect_view()}</div> })
        .into_any()
}

pub fn grade_in_words(grade: Grade) -> String {
    grade.name().replace('-', " ")
}

/// The grade shows in a mark's shape as well as in its colour.
pub fn cost(grade: Grade, text: String) -> AnyView {
    let word =
        (!matches!(grade, Grade::Unknown | Grade::NotJudged)).then(|| format!("{}: ", grade_in_words(grade)));
    view! { <span class="cost" data-grade=grade.name()><span class="unseen">{word}</span>{text}</span> }
        .into_any()
}

fn verdict(explorer: Explorer, judgement: Judgement, is_last: bool) -> impl IntoView {
    let layout = explorer.layout;
    let link =
        view! { <button class="link" on:click=move |_| layout.show(View::Accesses)>"All accesses"</button> };
    view! {
        <p class="judgement">
            {cost(judgement.grade, judgement.cost)}
            " "{judgement.kind}": "{prose(&judgement.cause)}". "
            {(is_last && layout.offers(View::Accesses)).then_some(link)}
        </p>
    }
}

fn descriptor(explorer: Explorer, descriptor: Descriptor) -> impl IntoView {
    let Descriptor { node, operand, title, summary, base, fields, .. } = descriptor;
    let row = |DescriptorField { name, bits, value, state, meaning, .. }| {
        view! {
            <tr data-state=state.name() title=meaning.replace('`', "")>
                <td>{bits}</td>
                <th scope="row">{name}</th>
                <td>{value}</td>
            </tr>
        }
    };
    view! {
        <details class="descriptor" open>
            <summary
                data-linked=unsubscribing(move || explorer.hovered.read().mark(node))
                on:mouseover=move |_| explorer.hover(Some(node))
                on:mouseleave=move |_| explorer.hover(None)
            >
                {title}" "<code>{operand}</code>": "<strong>{summary}</strong>
            </summary>
            {base.map(|base| view! { <p class="about">"Counted from "<code>{base}</code></p> })}
            {(!fields.is_empty()).then(|| view! {
                <table aria-label=format!("Fields of {operand}")>
                    <thead><tr><th>"bits"</th><th>"field"</th><th>"value"</th></tr></thead>
                    <tbody>{fields.into_iter().map(row).collect_view()}</tbody>
                </table>
            })}
        </details>
    }
}
