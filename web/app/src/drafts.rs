//! The Drafts menu.

use std::rc::Rc;

use leptos::{ev::MouseEvent, html, prelude::*, task::spawn_local};
use ptxplore_web::words::grouped_count;

use crate::{
    lazy::lazy,
    session::{SaveRecord, Session},
    storage::{Heading, Shelf, drafts},
    widgets::{lazy::lazy_view, popup::Popup},
};

#[component]
pub fn DraftMenu() -> impl IntoView {
    view! { <Popup label="Drafts">{lazy_view(draft_list())}</Popup> }
}

lazy!(tools, draft_list: fn() -> AnyView = || view! { <DraftList /> }.into_any());

#[derive(Clone, Copy)]
struct List {
    session: Session,
    /// Newest first.
    headings: RwSignal<Vec<Heading>>,
    /// Those that were among the drafts when first seen. They keep their rows, so none slides under the pointer.
    places: RwSignal<Vec<String>>,
    is_reading: RwSignal<bool>,
    frame: NodeRef<html::Div>,
}

impl List {
    /// Does something to storage, and then reads the list again.
    fn after(self, act: impl Future<Output = ()> + 'static) {
        spawn_local(async move {
            act.await;
            let headings = self.session.queue_storage(drafts::list()).await.unwrap_or_default();
            self.places.try_update(|places| {
                let listed = headings.iter().filter(|heading| heading.shelf == Shelf::Drafts);
                let new: Vec<_> =
                    listed.map(|heading| heading.id.clone()).filter(|id| !places.contains(id)).collect();
                places.extend(new);
            });
            self.headings.try_set(headings);
            self.is_reading.try_set(false);
        });
    }

    /// For a button that its own action takes away. The menu would close with the loss of focus.
    fn on_press<F: Future<Output = ()> + 'static>(self, act: impl Fn() -> F) -> impl Fn(MouseEvent) {
        move |event| {
            // The second click of a double click would act on whatever has taken the button's place.
            if event.detail() <= 1 {
                self.frame.get().map(|frame| frame.focus());
                self.after(act());
            }
        }
    }

    fn row(self, heading: Heading) -> AnyView {
        let (session, Heading { id, title, .. }) = (self.session, heading.clone());
        let (is_open, details) = (session.open_draft_id().as_ref() == Some(&id), details(&heading));
        if heading.shelf == Shelf::Deleted {
            let restore = self.on_press(move || session.restore_draft(id.clone(), false));
            return view! {
                <div class="entry-row deleted">
                    <span class="entry"><strong><s>{title.clone()}</s></strong><small>{details}</small></span>
                    <button class="action" aria-label=format!("Restore {title}") on:click=restore>"Restore"</button>
                </div>
            }
            .into_any();
        }
        let delete = self.on_press(move || session.delete(heading.clone()));
        view! {
            <div class="entry-row">
                <button class="entry" data-closes aria-current=is_open.then_some("true") on:click=move |_| spawn_local(session.open_draft(id.clone()))>
                    <strong>{title.clone()}{is_open.then(|| view! { <span class="badge">"open"</span> })}</strong>
                    <small>{details}</small>
                </button>
                <button aria-label=format!("Delete {title}") title="Delete this draft" on:click=delete>"×"</button>
            </div>
        }
        .into_any()
    }

    /// The drafts on another shelf, folded away.
    fn shelf(self, shelf: Shelf, name: &'static str) -> impl IntoView {
        let shelved = Memo::new(move |_| {
            let (headings, places) = (self.headings.read(), self.places.read());
            let shelved =
                headings.iter().filter(|heading| heading.shelf == shelf && !places.contains(&heading.id));
            shelved.cloned().collect::<Vec<_>>()
        });
        let erase = move || {
            self.session.erase_if_sure(shelved.read().iter().map(|heading| heading.id.clone()).collect())
        };
        view! {
            <details hidden=move || shelved.read().is_empty()>
                <summary>{move || format!("{name} ({})", shelved.read().len())}</summary>
                {move || shelved.get().into_iter().map(|heading| self.row(heading)).collect_view()}
                <button class="action" on:click=self.on_press(erase)>"Delete these for good"</button>
            </details>
        }
    }
}

#[component]
fn DraftList() -> impl IntoView {
    let session = expect_context::<Session>();
    let list = List {
        session,
        headings: RwSignal::default(),
        places: RwSignal::default(),
        is_reading: RwSignal::new(true),
        frame: NodeRef::new(),
    };
    session.save();
    Effect::new(move || {
        session.unstored.track();
        session.undo.track();
        session.save_status.track();
        list.after(async {});
    });
    let rows = move || {
        let (headings, places) = (list.headings.read(), list.places.read());
        let placed = places.iter().filter_map(|id| headings.iter().find(|heading| heading.id == *id));
        placed.map(|heading| list.row(heading.clone())).collect_view()
    };
    let unstored = move |record: Rc<SaveRecord>| {
        let title = record.snapshot.borrow().as_ref().map(|snapshot| snapshot.heading.title.clone());
        view! {
            <button class="entry" data-closes on:click=move |_| spawn_local(session.open_kept(record.clone()))>
                <strong>{title}</strong>
                <small class="failed">"Could not be stored: kept until this tab closes."</small>
            </button>
        }
    };
    view! {
        <div class="drafts" aria-busy=move || list.is_reading.get().to_string() tabindex="-1" node_ref=list.frame>
            <button class="entry" data-closes on:click=move |_| spawn_local(session.open_blank())>
                <strong>"New"</strong>
                <small>"What you paste, open or edit is kept in this browser."</small>
            </button>
            {move || session.unstored.get().into_iter().map(unstored).collect_view()}
            {rows}
            {list.shelf(Shelf::Earlier, "Earlier versions")}
            {list.shelf(Shelf::Deleted, "Deleted")}
        </div>
    }
}

fn details(heading: &Heading) -> String {
    let date = js_sys::Date::new(&heading.saved.into()).to_locale_string("default", &js_sys::Object::new());
    let parts = [grouped_count(heading.lines as usize, "line"), date.into(), heading.excerpt.clone()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}
