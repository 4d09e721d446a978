//! How a script starts an explorer and talks to it. `ts/ptxplore-app.d.ts` has the types.

use std::any::Any;

use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::Span;
use ptxplore_web::exercise::Exercise;
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;
use web_sys::{HtmlElement, Storage};

use crate::{
    app::App,
    config::Config,
    editor::{Range, to_js},
    layout::{Layout, View},
    lazy::lazy,
    session::{Session, read_file},
    state::Explorer,
    storage::Store,
};

#[derive(Deserialize)]
struct Options {
    site: String,
    embedded: Option<Embedded>,
}

#[derive(Deserialize)]
struct Embedded {
    panes: Vec<String>,
    readonly: bool,
    launch: Option<String>,
}

/// One explorer. Freeing it takes the explorer off the page.
#[wasm_bindgen]
pub struct Handle {
    session: Session,
    /// What the embedding page gave, for every text that it opens.
    launch: Option<String>,
    _mounted: Box<dyn Any>,
    _owner: Owner,
}

#[wasm_bindgen]
impl Handle {
    /// Starts an explorer in `root`. Drafts and settings go to `lasting`, and which draft is open to `per_tab`.
    #[wasm_bindgen(constructor)]
    pub fn new(
        root: HtmlElement,
        options: JsValue,
        listener: js_sys::Function,
        lasting: Option<Storage>,
        per_tab: Option<Storage>,
    ) -> Result<Self, JsError> {
        let Options { site, embedded } = serde_wasm_bindgen::from_value(options)?;
        let views = match &embedded {
            Some(embedded) => embedded.panes.iter().map(|name| view_named(name)).collect::<Result<_, _>>()?,
            None => View::all().collect(),
        };
        let is_read_only = embedded.as_ref().is_some_and(|embedded| embedded.readonly);
        // Mounting would do this, but the state is made first. It fails only if it is done already.
        let _ = any_spawner::Executor::init_wasm_bindgen();
        let owner = Owner::new_root(None);
        Ok(owner.clone().with(|| {
            let config = Config::new(embedded.is_none(), is_read_only, site, listener);
            let layout = Layout::new(views);
            // A host that names the tree's pane wants to see it.
            layout.keeps_tree.set(embedded.is_some());
            let session = Session::new(Explorer::new(layout), Store::new(lasting, per_tab), config);
            if config.is_page {
                session.import();
                session.watch_page();
            }
            let mounted = leptos::mount::mount_to(root, move || view! { <App session /> });
            Self {
                session,
                launch: embedded.and_then(|embedded| embedded.launch),
                _mounted: Box::new(mounted),
                _owner: owner,
            }
        }))
    }

    pub fn restore(&self) {
        spawn_local(self.session.restore());
    }

    #[wasm_bindgen(js_name = openBlank)]
    pub fn open_blank(&self) {
        spawn_local(self.session.open_blank());
    }

    #[wasm_bindgen(js_name = openLink)]
    pub fn open_link(&self, fragment: &str) -> bool {
        self.session.open_link(fragment)
    }

    #[wasm_bindgen(js_name = openText)]
    pub fn open_text(&self, name: String, text: String) {
        self.session.open_given(name, std::future::ready(Ok(text)), self.launch.clone());
    }

    #[wasm_bindgen(js_name = openFile)]
    pub fn open_file(&self, file: web_sys::File) {
        self.session.open_given(file.name(), async { read_file(&file.into()).await }, self.launch.clone());
    }

    #[wasm_bindgen(js_name = isOpening)]
    pub fn is_opening(&self) -> bool {
        self.session.progress.read_untracked().is_some()
    }

    pub fn text(&self) -> JsValue {
        self.session.editor.catch_up();
        self.session.explorer.document.read_untracked().text().into()
    }

    pub fn judge(&self, exercise: String) -> js_sys::Promise {
        let explorer = self.session.explorer;
        future_to_promise(async move {
            let judge = explorer.downloads.fetch(examiner()).await.map_err(JsError::from)?;
            Ok(judge(explorer, &exercise)?)
        })
    }

    pub fn selection(&self) -> JsValue {
        let explorer = self.session.explorer;
        let span: Option<Span> = explorer.selected.with_untracked(|focus| focus.node().map(|_| focus.span));
        to_js(&span.map(|span| Range::of(&explorer.document.read_untracked(), span)))
    }
}

lazy!(run, examiner: fn(Explorer, &str) -> Result<JsValue, JsError> = |explorer, exercise| {
    let document = explorer.document.try_read_untracked().ok_or_else(|| JsError::new("the explorer is not on the page"))?;
    let selection = explorer.selected.read_untracked().node();
    Ok(to_js(&serde_json::from_str::<Exercise>(exercise)?.judge(&document, selection)))
});

fn view_named(name: &str) -> Result<View, JsError> {
    View::from_name(name).ok_or_else(|| {
        let known: Vec<_> = View::all().map(View::name).collect();
        JsError::new(&format!("there is no pane named \"{name}\"; the panes are {}", known.join(", ")))
    })
}
