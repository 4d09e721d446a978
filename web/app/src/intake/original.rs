//! What the open text was taken from.

use std::{rc::Rc, sync::Arc};

use leptos::{html, prelude::*};
use ptxplore_web::workspace::Original;

use super::{Modal, RULES};
use crate::{
    editor::adopt_rules,
    session::Session,
    widgets::{
        prose::prose,
        virtual_list::{Viewport, VirtualList},
    },
};

/// A longer line continues on the next row.
const LONGEST_ROW: usize = 400;

#[component]
pub fn OriginBar() -> impl IntoView {
    let (session, bar) = (expect_context::<Session>(), NodeRef::<html::Div>::new());
    Effect::new(move || _ = bar.get().map(|bar| adopt_rules(&bar, RULES)));
    let original = Memo::new(move |_| session.explorer.attachments.read().original.clone());
    let contents = move || {
        let original = original.get()?;
        let sentence = format!("In {}, {}.", original.name, original.note);
        let modules = session.library.get().filter(|(name, _)| *name == original.name).map(|(_, dialog)| {
            view! { <button class="action" on:click=move |_| session.dialog.set(Some(dialog.clone()))>"Modules"</button> }
        });
        let has_text = !original.text.is_empty();
        let show = move |_| {
            let original = original.clone();
            session
                .dialog
                .set(Some(Rc::new(move || view! { <OriginalText original=original.clone() /> }.into_any())));
        };
        Some(view! {
            <span title=sentence.clone()>{prose(&sentence)}</span>
            {modules}
            {has_text.then(|| view! { <button class="action" on:click=show>"Original"</button> })}
        })
    };
    view! { <div class="origin-bar" role="note" node_ref=bar>{contents}</div> }
}

/// Each row's line, unless it continues one, and its bytes.
fn rows(text: &str) -> Vec<(Option<usize>, std::ops::Range<usize>)> {
    let (mut rows, mut start) = (Vec::new(), 0);
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let (mut number, end) = (Some(number), start + line.len());
        while start < end {
            let length = text[start..end].char_indices().nth(LONGEST_ROW).map_or(end - start, |(at, _)| at);
            rows.push((number.take(), start..start + length));
            start += length;
        }
    }
    rows
}

#[component]
fn OriginalText(original: Original) -> impl IntoView {
    let explorer = expect_context::<Session>().explorer;
    let (text, rows) = (original.text.clone(), Arc::new(rows(&original.text)));
    let line = explorer.document.read_untracked().line_of(explorer.selected.read_untracked().span.start);
    let count = rows.len();
    let viewport = Viewport::new(move || count);
    rows.iter().position(|row| row.0 == Some(line as usize)).inspect(|&row| viewport.reveal(row));
    let row = move |index: usize| {
        let (number, range) = rows[index].clone();
        // Control characters are spelled out, since they are often what was taken off.
        let mut shown = String::new();
        for character in text[range].trim_end_matches('\n').chars() {
            match character {
                '\0'..'\t' | '\x0B'..' ' => shown.extend(['^', char::from(character as u8 + b'@')]),
                _ => shown.push(character),
            }
        }
        view! { <div class="row" role="listitem"><span class="number">{number}</span><span>{shown}</span></div> }.into_any()
    };
    view! {
        <Modal label=format!("The original of {}", original.name) dialog=NodeRef::new()>
            <VirtualList viewport row attr:role="list" attr:tabindex="0" attr:aria-label="Original text" />
        </Modal>
    }
}
