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
    Anatomy,
    Code,
    Accesses,
    Graph,
    Cost,
    Run,
    Inspector,
    Problems,
    Uses,
}

/// Each view with its name in links and attributes, its label, and its pane.
const VIEWS: [(View, &str, &str, Option<Pane>); 14] = [
    (View::Source, "source", "Source", Some(Pane::Source)),
    (View::Tree, "tree", "Tree", Some(Pane::Tree)),
    (View::Summary, "summary", "Summary", Some(Pane::Tree)),
    (View::Lines, "lines", "Lines", Some(Pane::Tree)),
    (View::Table, "table", "Instructions", Some(Pane::Table)),
    (View::Anatomy, "anatomy", "Anatomy", Some(Pane::Table)),
    (View::Code, "code", "Code", Some(Pane::Table)),
    (View::Accesses, "accesses", "Accesses", Some(Pane::Table)),
    (View::Graph, "graph", "Graph", Some(Pane::Table)),
    (View::Cost, "cost", "Cost", Some(Pane::Table)),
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

    /// The arrangement that it belongs to, unless all have it.
    pub fn purpose(self) -> Option<Purpose> {
        match (self, self.pane()?) {
            (Self::Table, _) | (_, Pane::Tree) => Some(Purpose::Read),
            (Self::Run, _) => Some(Purpose::Run),
            (_, pane) => (pane == Pane::Table).then_some(Purpose::Understand),
        }
    }
}

/// What the user came for. Each has its own arrangement of the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Read,
    Understand,
    Run,
    Compare,
}

impl Purpose {
    pub const ALL: [Self; 4] = [Self::Read, Self::Understand, Self::Run, Self::Compare];

    pub fn label(self) -> &'static str {
        ["Read", "Understand", "Run", "Compare"][self as usize]
    }

    pub fn question(self) -> &'static str {
        [
            "What does this line say?",
            "What does the kernel do?",
            "What happens when it runs?",
            "What changed?",
        ][self as usize]
    }
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub is_comparing: RwSignal<bool>,
    /// The view that Understand comes back to.
    last_understood: StoredValue<View>,
    /// Set while the tree's pane stands beside the graph, as it does in a link that names both.
    pub keeps_tree: RwSignal<bool>,
    /// Set by an example that opens on its anatomy, until that has selected the main loop.
    pub seeks_main_loop: StoredValue<bool>,
    pub has_palette: RwSignal<bool>,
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
            is_comparing: RwSignal::default(),
            last_understood: StoredValue::new(View::Anatomy),
            keeps_tree: RwSignal::default(),
            seeks_main_loop: StoredValue::new(false),
            has_palette: RwSignal::default(),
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
            if view.purpose() == Some(Purpose::Understand) {
                self.last_understood.set_value(view);
            }
            self.chosen[pane as usize].set(Some(view));
        }
    }

    pub fn purpose(self) -> Purpose {
        let of_view = || self.chosen_in(Pane::Table).and_then(View::purpose).unwrap_or(Purpose::Read);
        if self.is_comparing.get() { Purpose::Compare } else { of_view() }
    }

    pub fn arrange(self, purpose: Purpose) {
        self.keeps_tree.set(false);
        self.is_comparing.set(purpose == Purpose::Compare);
        match purpose {
            Purpose::Read => {
                self.choose(View::Table);
                self.front.set(Pane::Source);
            }
            Purpose::Understand => self.show(self.last_understood.get_value()),
            Purpose::Run => self.show(View::Run),
            Purpose::Compare => {}
        }
    }

    /// Whether the tree's pane gives its room to a view that needs it: thirty-two lanes do, and so do long expressions.
    pub fn is_wide(self) -> bool {
        let is_beside = |view| view == View::Table || view == View::Graph && self.keeps_tree.get();
        self.panes().starts_with(&Pane::ALL[..3]) && !self.chosen_in(Pane::Table).is_some_and(is_beside)
    }

    /// Chooses a view in its arrangement, and on a narrow screen turns to its pane.
    pub fn show(self, view: View) {
        self.is_comparing.maybe_update(std::mem::take);
        if view.pane() == Some(Pane::Tree) && untrack(|| self.is_wide()) {
            self.choose(View::Table);
        }
        self.choose(view);
        if let Some(pane) = view.pane().filter(|_| self.offers(view)) {
            self.front.set(pane);
        }
    }

    /// The chosen views, with the one that a narrow screen shows last.
    pub fn open_views(self) -> Vec<View> {
        let mut panes = self.panes();
        panes.retain(|&pane| pane != Pane::Tree || !self.is_wide());
        tiny_sort::stable::sort_by_key(&mut panes, |&pane| pane == self.front.get());
        panes.into_iter().filter_map(|pane| self.chosen_in(pane)).collect()
    }
}
