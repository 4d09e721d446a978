//! Which views an explorer offers, and which of them are in front.

use leptos::prelude::*;

/// A place on the page, which one or more views share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Source,
    Tree,
    Table,
    Details,
}

impl Pane {
    pub const ALL: [Self; 4] = [Self::Source, Self::Tree, Self::Table, Self::Details];

    pub fn name(self) -> &'static str {
        ["source", "tree", "table", "details"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Source,
    Tree,
    Summary,
    Lines,
    Table,
    Code,
    Accesses,
    Graph,
    Run,
    Inspector,
    Problems,
    Uses,
}

/// Each view with its name in links and attributes, its label, and its pane.
const VIEWS: [(View, &str, &str, Option<Pane>); 12] = [
    (View::Source, "source", "Source", Some(Pane::Source)),
    (View::Tree, "tree", "Tree", Some(Pane::Tree)),
    (View::Summary, "summary", "Summary", Some(Pane::Tree)),
    (View::Lines, "lines", "Lines", Some(Pane::Tree)),
    (View::Table, "table", "Instructions", Some(Pane::Table)),
    (View::Code, "code", "Code", Some(Pane::Table)),
    (View::Accesses, "accesses", "Accesses", Some(Pane::Table)),
    (View::Graph, "graph", "Graph", Some(Pane::Table)),
    (View::Run, "run", "Run", Some(Pane::Table)),
    (View::Inspector, "inspector", "Inspector", None),
    (View::Problems, "problems", "Problems", Some(Pane::Details)),
    (View::Uses, "uses", "Uses", Some(Pane::Details)),
];

impl View {
    pub fn all() -> impl Iterator<Item = Self> {
        VIEWS.iter().map(|row| row.0)
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|view| view.name() == name)
    }

    pub fn name(self) -> &'static str {
        VIEWS[self as usize].1
    }

    pub fn label(self) -> &'static str {
        VIEWS[self as usize].2
    }

    fn pane(self) -> Option<Pane> {
        VIEWS[self as usize].3
    }
}

#[derive(Clone, Copy)]
pub struct Layout {
    offered: StoredValue<Vec<View>>,
    chosen: [RwSignal<Option<View>>; Pane::ALL.len()],
    /// The view whose tab was just pressed. Each view draws its own tabs, so the focus must be handed on.
    pub pressed: StoredValue<Option<View>>,
    /// Set while the views in front are those that a link named, which is until the next selection.
    pub is_as_shared: StoredValue<bool>,
    /// The pane that a narrow screen shows.
    pub front: RwSignal<Pane>,
}

impl Layout {
    /// Each pane starts with the first of its views.
    pub fn new(offered: Vec<View>) -> Self {
        let first_in = |pane| offered.iter().copied().find(|view| view.pane() == Some(pane));
        Self {
            chosen: Pane::ALL.map(|pane| RwSignal::new(first_in(pane))),
            front: RwSignal::new(offered.iter().find_map(|view| view.pane()).unwrap_or(Pane::Source)),
            pressed: StoredValue::new(None),
            is_as_shared: StoredValue::new(false),
            offered: StoredValue::new(offered),
        }
    }

    pub fn offers(self, view: View) -> bool {
        self.offered.read_value().contains(&view)
    }

    pub fn views_in(self, pane: Pane) -> Vec<View> {
        View::all().filter(|&view| view.pane() == Some(pane) && self.offers(view)).collect()
    }

    /// The panes that have a view, from left to right and then below.
    pub fn panes(self) -> Vec<Pane> {
        Pane::ALL.into_iter().filter(|&pane| !self.views_in(pane).is_empty()).collect()
    }

    pub fn chosen_in(self, pane: Pane) -> Option<View> {
        self.chosen[pane as usize].get()
    }

    pub fn is_chosen(self, view: View) -> bool {
        view.pane().is_some_and(|pane| self.chosen_in(pane) == Some(view))
    }

    /// Puts a view in front of the others in its pane.
    pub fn choose(self, view: View) {
        if let Some(pane) = view.pane().filter(|_| self.offers(view) && !untrack(|| self.is_chosen(view))) {
            self.pressed.set_value(None);
            self.chosen[pane as usize].set(Some(view));
        }
    }

    /// Chooses a view, and on a narrow screen turns to its pane.
    pub fn show(self, view: View) {
        self.choose(view);
        if let Some(pane) = view.pane().filter(|_| self.offers(view)) {
            self.front.set(pane);
        }
    }

    /// The chosen views, with the one that a narrow screen shows last.
    pub fn open_views(self) -> Vec<View> {
        let mut panes = self.panes();
        panes.sort_by_key(|&pane| pane == self.front.get());
        panes.into_iter().filter_map(|pane| self.chosen_in(pane)).collect()
    }
}
