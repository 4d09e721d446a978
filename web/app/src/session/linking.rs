//! Putting what is on screen into a link, and back.

use leptos::prelude::*;
use ptxplore_core::{Span, syntax::Node};
use ptxplore_web::{anchor::Anchor, link::ShareLink};

use super::Session;
use crate::{
    layout::{Pane, Purpose, View},
    state::Scope,
};

impl Session {
    /// The attached files are left out. They may be private, and are often too large.
    pub fn shared(self) -> ShareLink {
        let explorer = self.explorer;
        let bounds = |span: Span| (span.start, span.end);
        untrack(|| {
            let (document, mut setup) = (explorer.document.read(), explorer.setup.get());
            ShareLink {
                selection: explorer.selected.with(|focus| focus.node().map(|_| bounds(focus.span))),
                panes: explorer.layout.open_views().into_iter().map(|view| view.name().into()).collect(),
                launch: setup.launches.pop(),
                launches: setup.launches,
                breakpoints: setup.breakpoints,
                range: self.editor.selected_text().map(bounds),
                function: explorer.function.get().and_then(|id| Some(document.node(id)?.span().start)),
                filter: explorer.filter.get(),
                scope: explorer.scope.get().and_then(|scope| scope.span(&document)).map(bounds),
                ..ShareLink::new(self.title.get(), document.text())
            }
        })
    }

    /// Shows what the sender of a link saw, once its text is open.
    pub(super) fn arrange(self, shared: &ShareLink) {
        let (explorer, document) = (self.explorer, self.explorer.document.read_untracked());
        let span = |(start, end): (u32, u32)| Span::new(start, end.max(start));
        let covering =
            |span: Span| document.node_at(span.start)?.ancestors().find(|node| node.span().covers(span));
        let function = shared.function.and_then(|offset| document.node_at(offset)).map(Node::item);
        function.inspect(|&item| explorer.visit(item));
        match shared.selection.map(span).and_then(covering) {
            Some(node) => explorer.select(Some(node.id()), Pane::Details),
            None => explorer.select_first_instruction(),
        }
        function.inspect(|&item| explorer.visit(item));
        explorer.filter.set(shared.filter.clone());
        explorer.scope.set(shared.scope.map(span).and_then(|span| {
            let function = covering(span).map(|node| Scope::Function(Anchor::of(node.item())));
            function.or_else(|| Some(Scope::Module(document.module_at(span.start)?.index())))
        }));
        self.editor
            .select_text(shared.range.map(span).filter(|span| document.text().get(span.range()).is_some()));
        let views = || shared.panes.iter().filter_map(|name| View::from_name(name));
        explorer.layout.keeps_tree.set(views().any(|view| view.purpose() == Some(Purpose::Read)));
        views().for_each(|view| explorer.layout.show(view));
        // Showing the tree's pane may have put the table in the place of another view.
        views().for_each(|view| explorer.layout.choose(view));
        explorer.layout.is_as_shared.set_value(!shared.panes.is_empty());
    }
}
