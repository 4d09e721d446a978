//! The bar along the top.

use leptos::{html, prelude::*, task::spawn_local};
use ptxplore_core::{
    Document, Span,
    print::{Style, format},
    syntax::{Kind, Node},
};
use ptxplore_web::anchor::Anchor;

use crate::{
    drafts::DraftMenu,
    editor::EditorHandle,
    files::download_text,
    layout::{Pane, Purpose},
    lazy::lazy,
    palette::Palette,
    session::{Example, Session, Target, examples},
    share::ShareMenu,
    state::{Explorer, Scope},
    widgets::{lazy::lazy_view, picker::ScopePicker, popup::Popup},
};

const SITE_LINKS: [(&str, &str); 3] =
    [("Reference", "reference/"), ("Learn", "learn/"), ("Manual", "manual/")];

#[component]
pub fn Toolbar(theme: RwSignal<Option<String>>) -> impl IntoView {
    let session = expect_context::<Session>();
    let has_palette = session.explorer.layout.has_palette;
    // A palette that could not be downloaded must not stay open unseen.
    Effect::new(move || _ = session.explorer.downloads.missing.get().map(|_| has_palette.set(false)));
    let toggle_theme = move |_| {
        let system_is_dark = || {
            window()
                .match_media("(prefers-color-scheme: dark)")
                .ok()
                .flatten()
                .is_some_and(|query| query.matches())
        };
        let next =
            if theme.get().map_or_else(system_is_dark, |theme| theme == "dark") { "light" } else { "dark" };
        session.store.read_value().set_theme(next);
        theme.set(Some(next.into()));
    };
    view! {
        <header class="toolbar">
            <h1><span class="logo" aria-hidden="true"></span><span class="wordmark">"PTX Explorer"</span></h1>
            <ExampleMenu />
            <OpenButton />
            <span id="drafts"><DraftMenu /></span>
            <span class="optional"><TextActions /></span>
            <span id="share"><ShareMenu /></span>
            <Arrangements />
            <FunctionJump />
            <button class="search" aria-label="Command palette" title="Find any action, kernel, label or page (Ctrl+K)" on:click=move |_| has_palette.set(true)></button>
            <nav class="site-links optional" aria-label="Site"><SiteLinks /></nav>
            <div class="more"><Popup label="More"><div data-closes><TextActions /><SiteLinks /></div></Popup></div>
            <button class="theme" aria-label="Switch between light and dark" title="Light or dark" on:click=toggle_theme></button>
        </header>
        {move || has_palette.get().then(|| lazy_view(palette()))}
    }
}

#[component]
fn TextActions() -> impl IntoView {
    let session = expect_context::<Session>();
    view! {
        <FormatButton />
        <button class="save" title="Download the text" on:click=move |_| download_text(session)>"Save"</button>
    }
}

#[component]
fn Arrangements() -> impl IntoView {
    let layout = expect_context::<Explorer>().layout;
    let button = move |purpose: Purpose| {
        view! {
            <button title=purpose.question() aria-pressed=move || (layout.purpose() == purpose).to_string() on:click=move |_| layout.arrange(purpose)>
                {purpose.label()}
            </button>
        }
    };
    view! { <nav class="purposes" aria-label="Arrangements">{Purpose::ALL.map(button)}</nav> }
}

lazy!(palette, palette: fn() -> AnyView = || view! { <Palette /> }.into_any());

#[component]
fn SiteLinks() -> impl IntoView {
    let config = expect_context::<Session>().config;
    SITE_LINKS.map(|(label, path)| view! { <a href=config.url(path)>{label}</a> })
}

#[component]
fn ExampleMenu() -> impl IntoView {
    let session = expect_context::<Session>();
    let entries = move || {
        let entry = |example: Example| {
            view! {
                <button class="entry" data-closes on:click=move |_| spawn_local(session.open_example(example.id.clone()))>
                    <strong>{example.title}</strong>
                    <small>{example.description}</small>
                </button>
            }
        };
        examples().into_iter().map(entry).collect_view()
    };
    view! { <Popup label="Examples">{entries}</Popup> }
}

#[component]
fn OpenButton() -> impl IntoView {
    let session = expect_context::<Session>();
    let input = NodeRef::<html::Input>::new();
    let on_change = move |_| {
        let Some(input) = input.get() else { return };
        if let Some(files) = input.files() {
            session.open_files(gloo::file::FileList::from(files).to_vec(), Target::Source);
        }
        // Otherwise choosing the same file again, after rebuilding it, would do nothing.
        input.set_value("");
    };
    view! {
        <button id="open" on:click=move |_| input.get().into_iter().for_each(|input| input.click())>"Open"</button>
        <input type="file" multiple hidden node_ref=input on:change=on_change />
    }
}

lazy!(export, formatter: fn(&Document, Style) -> String = format);

#[component]
fn FormatButton() -> impl IntoView {
    let (explorer, editor) = (expect_context::<Explorer>(), expect_context::<EditorHandle>());
    let tidy = move |format: fn(&Document, Style) -> String| {
        editor.catch_up();
        let (formatted, length) = explorer.document.with_untracked(|document| {
            (
                Some(format(document, Style::Aligned)).filter(|text| text != document.text()),
                document.text().len(),
            )
        });
        if let Some(text) = formatted {
            editor.replace(Span::new(0, length as u32), &text);
        }
    };
    let on_click = move |_| explorer.downloads.once_arrived(formatter(), tidy);
    view! { <button class="format" title="Indent and align the text" on:click=on_click>"Format"</button> }
}

/// Names the current function, and jumps to another.
#[component]
fn FunctionJump() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let current = Memo::new(move |_| {
        let document = explorer.document.read();
        let item = explorer.function.get().and_then(|id| document.node(id));
        item.filter(|item| item.kind() == Kind::Function).map(|item| Scope::Function(Anchor::of(item)))
    });
    let jump = move |scope: Option<Scope>| {
        let target = explorer.document.with_untracked(|document| match scope? {
            Scope::Function(anchor) => anchor.resolve(document).map(Node::id),
            Scope::Module(index) => {
                document.modules().nth(index)?.nodes().find(|node| node.kind() != Kind::Wrapper).map(Node::id)
            }
        });
        if explorer.scope.get_untracked().is_some() {
            explorer.scope.set(scope);
        }
        if let Some(Scope::Module(index)) = scope {
            let document = explorer.document.read_untracked();
            let mut functions = document.module(index).into_iter().flat_map(|module| module.functions());
            functions.find(|function| function.is_entry()).inspect(|kernel| explorer.visit(kernel.node()));
        }
        explorer.select(target, Pane::Details);
    };
    view! {
        <div class="jump">
            <ScopePicker name="Go to a kernel or module" nothing="Go to kernel" value=current on_pick=jump />
        </div>
    }
}
