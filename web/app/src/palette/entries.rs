//! What the command palette offers.

use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::syntax::{Field, Kind, NodeId};
use serde::Deserialize;
use wasm_bindgen::JsCast;

use crate::{
    layout::{Purpose, View},
    running::Command,
    session::{Session, examples},
    state::definitions,
};

/// A debug build has a label for nearly every line.
const MOST_LABELS: usize = 5000;

/// Buttons of the page: what each does, its keys, the view that has it, and how it is found.
const CONTROLS: [(&str, &str, Option<View>, &str); 17] = [
    ("Open files", "", None, "#open"),
    ("Drafts", "", None, "#drafts .opener"),
    ("Save the text", "", None, ".optional .save"),
    ("Format the text", "", Some(View::Source), ".optional .format"),
    ("Share a link", "", None, "#share .opener"),
    ("Switch between light and dark", "", None, ".theme"),
    ("Undo the edit", "Ctrl+Z", Some(View::Source), ".history:not(.redo)"),
    ("Redo the edit", "Ctrl+Shift+Z", Some(View::Source), ".history.redo"),
    ("Show or hide values", "", Some(View::Source), ".source .toggle"),
    ("Hide lines, or demangle names", "", Some(View::Source), ".source .pane-bar > .popup .opener"),
    ("Attached files", "", Some(View::Source), ".attached .opener"),
    ("Trace the selection", "", None, ".inspector .trace"),
    ("Filter instructions", "", Some(View::Table), ".table-tools > input"),
    ("List only this function, or all", "", Some(View::Table), ".table-tools > .toggle"),
    ("Choose the table's columns", "", Some(View::Table), ".table-tools .opener"),
    ("Export the table as CSV", "", Some(View::Table), ".table-tools > .export"),
    ("Export the tree as JSON", "", Some(View::Tree), ".tree .export"),
];

/// What the editor does at a key with Ctrl, or with none.
const EDITOR_KEYS: [(&str, &str, &str, bool); 3] = [
    ("Search and replace", "Ctrl+F", "f", true),
    ("Complete", "Ctrl+Space", " ", true),
    ("Next problem", "F8", "F8", false),
];

const COMMANDS: [(&str, &str, Command); 9] = [
    ("Run, continue or pause", "F6", Command::RunOrPause),
    ("Step", "F10", Command::Step),
    ("Step back", "F7", Command::StepBack),
    ("Restart the run", "F4", Command::Restart),
    ("Set or clear a breakpoint", "F9", Command::ToggleBreakpoint),
    ("Watch the next warp", ".", Command::MoveWarp(1)),
    ("Watch the previous warp", ",", Command::MoveWarp(-1)),
    ("Watch the next block", ">", Command::MoveBlock(1)),
    ("Watch the previous block", "<", Command::MoveBlock(-1)),
];

/// An entry of the site's search index.
#[derive(Clone, Deserialize, PartialEq)]
pub struct Page {
    name: String,
    #[serde(default)]
    title: String,
    path: String,
}

#[derive(Clone, PartialEq)]
pub enum Action {
    Arrange(Purpose),
    Show(View),
    Press(Option<View>, &'static str),
    Type(&'static str, bool),
    Run(Command),
    New,
    Example(String),
    Jump(NodeId),
    Visit(String),
}

#[derive(Clone, PartialEq)]
pub struct Entry {
    pub kind: &'static str,
    pub title: String,
    pub detail: String,
    pub keys: String,
    pub action: Action,
}

impl Action {
    pub fn run(self, session: Session) {
        let explorer = session.explorer;
        match self {
            Self::Arrange(purpose) => explorer.layout.arrange(purpose),
            Self::Show(view) => explorer.layout.show(view),
            Self::Press(view, selector) => {
                view.into_iter().for_each(|view| explorer.layout.show(view));
                request_animation_frame(move || _ = press(selector));
            }
            Self::Type(key, has_ctrl) => {
                explorer.layout.show(View::Source);
                request_animation_frame(move || {
                    _ = session
                        .editor
                        .editor
                        .with_untracked(|editor| editor.as_ref().map(|it| it.press(key, has_ctrl)))
                });
            }
            Self::Run(command) => {
                explorer.layout.show(View::Run);
                explorer.running.commands.write().push(command);
            }
            Self::New => spawn_local(session.open_blank()),
            Self::Example(id) => spawn_local(session.open_example(id)),
            Self::Jump(id) => explorer.jump(id),
            Self::Visit(path) => drop(window().open_with_url_and_target_and_features(
                &session.config.url(&path),
                "_blank",
                "noopener",
            )),
        }
    }
}

/// The page's own button does the work, so that each action is written once.
fn press(selector: &str) -> Option<()> {
    let control = document()
        .query_selector(&format!(".explorer {selector}"))
        .ok()??
        .unchecked_into::<web_sys::HtmlElement>();
    control.focus().ok()?;
    control.click();
    Some(())
}

pub fn all(session: Session, pages: &[Page]) -> Vec<Entry> {
    let (explorer, mut all) = (session.explorer, Vec::new());
    let mut add = |kind, title: &str, detail: &str, keys: &str, action| {
        all.push(Entry { kind, title: title.into(), detail: detail.into(), keys: keys.into(), action })
    };
    for (number, purpose) in (1..).zip(Purpose::ALL) {
        add(
            "arrangement",
            purpose.label(),
            purpose.question(),
            &format!("Alt+{number}"),
            Action::Arrange(purpose),
        );
    }
    View::all()
        .filter(|it| !matches!(it, View::Run | View::Inspector))
        .for_each(|view| add("view", view.label(), "", "", Action::Show(view)));
    add("action", "New text", "", "", Action::New);
    CONTROLS.into_iter().for_each(|(title, keys, view, selector)| {
        add("action", title, "", keys, Action::Press(view, selector))
    });
    EDITOR_KEYS
        .into_iter()
        .for_each(|(title, keys, key, has_ctrl)| add("action", title, "", keys, Action::Type(key, has_ctrl)));
    COMMANDS.into_iter().for_each(|(title, keys, command)| add("run", title, "", keys, Action::Run(command)));
    let (document, queries) = (explorer.document.read(), explorer.queries.read_value());
    for function in definitions(&document) {
        add(
            if function.is_entry() { "kernel" } else { "function" },
            &queries.label(function),
            "",
            "",
            Action::Jump(function.node().id()),
        );
    }
    let current = explorer.function.get().and_then(|id| document.node(id));
    for label in current
        .into_iter()
        .flat_map(|item| item.descendants())
        .filter(|node| node.kind() == Kind::Label)
        .take(MOST_LABELS)
    {
        add(
            "label",
            label.child(Field::Name).map_or("", |name| name.text()),
            &format!("line {}", label.position().line),
            "",
            Action::Jump(label.id()),
        );
    }
    examples()
        .into_iter()
        .for_each(|it| add("example", &it.title, &it.description, "", Action::Example(it.id)));
    for Page { name, title, path } in pages {
        let kind = ["learn", "manual"].into_iter().find(|it| path.starts_with(it)).unwrap_or("reference");
        add(kind, name, title, "", Action::Visit(path.clone()));
    }
    all
}

/// The indices of the entries that have every word, with the closest titles first.
pub fn matching(entries: &[Entry], query: &str) -> Vec<usize> {
    let query = query.trim().to_lowercase();
    let rank = |entry: &Entry| {
        let title = entry.title.to_lowercase();
        let whole = format!("{title} {} {}", entry.detail.to_lowercase(), entry.kind);
        let closeness = [title == query, title.starts_with(&query), title.contains(&query), true]
            .iter()
            .position(|&it| it);
        closeness.filter(|_| query.split_whitespace().all(|word| whole.contains(word)))
    };
    let mut ranked: Vec<_> =
        entries.iter().enumerate().filter_map(|(index, entry)| Some((rank(entry)?, index))).collect();
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, index)| index).collect()
}
