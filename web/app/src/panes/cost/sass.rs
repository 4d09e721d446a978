//! The machine code of the current function, linked to the other panes.

use std::sync::Arc;

use leptos::{ev::KeyboardEvent, prelude::*};
use ptxplore_core::{
    cost::{Sass, SassLine},
    syntax::ast::Function,
};
use ptxplore_web::words::grouped_count;

use crate::{
    editor::EditorHandle,
    jobs::SLICE_MS,
    layout::Pane,
    state::{Explorer, Focus},
    widgets::{
        prose::prose,
        unsubscribe::unsubscribing,
        virtual_list::{Viewport, VirtualList},
    },
};

const LONGEST_PREVIEW: usize = 80;

#[derive(Clone, Copy)]
struct Listing {
    explorer: Explorer,
    /// `None` while it is being read.
    found: Memo<Option<Arc<Option<Sass>>>>,
    active: RwSignal<Option<usize>>,
}

impl Listing {
    fn with<T>(self, read: impl FnOnce(&Sass) -> Option<T>) -> Option<T> {
        read(Option::as_ref(&*self.found.get()?)?)
    }

    fn with_line<T>(self, index: usize, read: impl FnOnce(&SassLine) -> T) -> Option<T> {
        self.with(|sass| sass.lines.get(index).map(read))
    }

    fn comes_from(line: &SassLine, focus: &Focus) -> bool {
        focus.path.iter().any(|id| line.origins.binary_search(id).is_ok())
    }

    fn choose(self, index: usize) {
        self.active.set(Some(index));
        if let Some(first) = self.with_line(index, |line| line.origins.first().copied()).flatten() {
            self.explorer.select(Some(first), Pane::Details);
        }
    }
}

#[component]
pub fn SassList(target: Memo<Option<String>>) -> impl IntoView {
    let (explorer, editor) = (expect_context::<Explorer>(), expect_context::<EditorHandle>());
    let given = Memo::new(move |_| explorer.attachments.read().listing.clone());
    // Selecting an instruction of a callee that was compiled into it must not take the listing away.
    let function = Memo::new(move |_| explorer.kernel.get().or(explorer.function.get()));
    let found = explorer.jobs.memo(move || {
        let (text, id, target) = (given.get()?.text, function.get()?, target.get());
        Some(explorer.jobs.start("Reading the SASS", SLICE_MS, async move |analysis, slices| {
            slices.run(Sass::of(Function::cast(analysis.node(id)?)?, &text, target.as_deref())).await
        }))
    });
    let listing = Listing { explorer, found, active: RwSignal::new(None) };
    let (active, viewport) =
        (listing.active, Viewport::new(move || listing.with(|it| Some(it.lines.len())).unwrap_or(0)));
    Effect::new(move || {
        let selected = explorer.selected.read();
        let is_its = |line: &SassLine| Listing::comes_from(line, &selected);
        let stays = |&index: &usize| {
            listing.with_line(index, |line| line.origins.is_empty() || is_its(line)) == Some(true)
        };
        let first = listing.with(|sass| sass.lines.iter().position(is_its));
        active.set(active.get_untracked().filter(stays).or(first));
        active.get_untracked().inspect(|&index| viewport.reveal(index));
    });
    let go = move |index: usize| {
        viewport.reveal(index);
        listing.choose(index);
    };
    let on_key = move |event: KeyboardEvent| match viewport.row_after_key(&event.key(), active.get()) {
        Some(next) => {
            event.prevent_default();
            go(next);
        }
        None if event.key() == "Enter" && active.read().is_some() => {
            editor.go_to(explorer.selected.read().span.start)
        }
        None => {}
    };
    let next_spill = move |_| {
        let spills = |sass: &Sass| {
            Some(Vec::from_iter((0..sass.lines.len()).filter(|&it| sass.lines[it].spill.is_some())))
        };
        let spills = listing.with(spills).unwrap_or_default();
        spills
            .iter()
            .find(|&&index| Some(index) > active.get())
            .or(spills.first())
            .inspect(|&&index| go(index));
    };
    on_cleanup(move || explorer.hover_all(&[]));
    let heading = move || {
        let is_old = given.read().as_ref()?.is_of_earlier_build;
        let found = found.get()?;
        let Some(sass) = &*found else {
            return Some(
                view! { <p class="aside">"The listing does not have this kernel for its target."</p> }
                    .into_any(),
            );
        };
        let target = sass.target.as_ref().map(|target| format!(" for {target}")).unwrap_or_default();
        let count = sass.lines.iter().filter(|line| line.address.is_some()).count();
        let spills = sass.lines.iter().filter(|line| line.spill.is_some()).count();
        let age = if is_old { ", of an earlier build" } else { "" };
        Some(view! {
            <h3>{format!("SASS{target}{age}: {}", grouped_count(count, "instruction"))}</h3>
            {(spills > 0).then(|| view! { <button class="action" on:click=next_spill>{format!("Next of {}", grouped_count(spills, "spill"))}</button> })}
            {sass.linking.caveat().map(|caveat| view! { <p class="aside">{prose(caveat)}</p> })}
        }.into_any())
    };
    view! {
        <div class="sass-bar" hidden=move || given.read().is_none()>{heading}</div>
        <VirtualList
            viewport
            row=move |index| row(listing, index)
            attr:hidden=move || listing.with(|_| Some(())).is_none()
            attr:role="listbox"
            attr:aria-label="SASS"
            attr:tabindex="0"
            attr:aria-activedescendant=move || active.get().map(|index| format!("sass-{index}"))
            on:keydown=on_key
            on:mouseleave=move |_| explorer.hover_all(&[])
        />
    }
}

fn row(listing: Listing, index: usize) -> AnyView {
    let explorer = listing.explorer;
    let origins = move || listing.with_line(index, |line| line.origins.clone()).unwrap_or_default();
    let is = move |focus: Memo<Focus>| {
        listing.with_line(index, |line| Listing::comes_from(line, &focus.read())) == Some(true)
    };
    let is_linked = move || {
        is(explorer.hovered)
            || explorer.hovered_group.with(|group| !group.is_empty() && **group == *origins())
    };
    let contents = unsubscribing(move || {
        let (line, document) = (listing.with_line(index, SassLine::clone)?, explorer.document.read());
        let Some(address) = line.address else {
            return Some(view! { <span class="t-label">{line.text}":"</span> }.into_any());
        };
        let is_first =
            index == 0 || listing.with_line(index - 1, |above| above.origins != line.origins) == Some(true);
        let origin = line.origins.first().filter(|_| is_first).and_then(|&id| document.node(id));
        let [guard, mnemonic, operands] = line.parts().map(String::from);
        Some(view! {
            <span class="address">{format!("{address:04x}")}</span>" "
            <span class="machine" title=line.text.clone()>{guard}<b>{mnemonic}</b>{operands}</span>" "
            {line.spill.map(|spill| view! { <span class="spill">{spill.name()}</span>" " })}
            <span class="origin">{origin.map(|node| format!("{}  {}", node.position().line, node.preview(LONGEST_PREVIEW)))}</span>
        }.into_any())
    });
    view! {
        <div
            class="row"
            role="option"
            id=format!("sass-{index}")
            aria-selected=unsubscribing(move || (listing.active.get() == Some(index)).to_string())
            data-selected=unsubscribing(move || is(explorer.selected).then_some("part"))
            data-linked=unsubscribing(move || is_linked().then_some("exact"))
            on:mouseover=move |_| explorer.hover_all(&origins())
            on:click=move |_| listing.choose(index)
        >
            {contents}
        </div>
    }
    .into_any()
}
