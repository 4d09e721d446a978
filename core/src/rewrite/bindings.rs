//! Every name in a module with the symbol that it means, debug data included.

use alloc::{collections::BTreeMap, vec::Vec};

use crate::{
    Span,
    model::{ModuleScope, Names, is_use},
    syntax::{Field, Kind, Module, Node, NodeId},
};

/// What a name means. Symbols are numbered in an order that does not depend on their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NameBinding {
    Symbol(usize),
    /// A special register, a section, or a mistake.
    Undeclared,
    /// Debug data names something that several functions declare.
    Ambiguous,
}

#[derive(Default)]
pub(super) struct Bindings<'a> {
    /// Declarations and uses.
    pub names: Vec<(Span, NameBinding)>,
    /// The node with the `name` field that declares each symbol.
    pub symbols: Vec<Node<'a>>,
    /// How many declarations repeat a name of their own scope.
    pub repeats: usize,
    /// Each `B<3>` in a list of branch targets.
    pub label_ranges: Vec<Node<'a>>,
    numbers: BTreeMap<NodeId, usize>,
}

impl<'a> Bindings<'a> {
    pub fn of(module: Module<'a>) -> Self {
        let (document, scope) = (module.document(), ModuleScope::of(module));
        let (mut found, text) = (Self::default(), document.text());
        let overlaps = scope.visible(u32::MAX).filter_map(|symbol| scope.overlap(text, symbol));
        found.repeats = scope.clashes().len() + overlaps.count();
        // Debug data can name a label of any section, and what a function declares from outside it.
        let (mut section_labels, mut locals, mut debug_names) =
            (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for item in module.nodes() {
            let names = Names::of(item);
            found.repeats += names.locals.clashes(item).count();
            found.label_ranges.extend(item.descendants_of_kind(Kind::LabelRange));
            for symbol in names.locals.symbols(item) {
                let binding = found.number(document.node(symbol.declaration));
                let local = locals.entry(&text[symbol.name.range()]);
                local.and_modify(|known| *known = NameBinding::Ambiguous).or_insert(binding);
            }
            let rows = item.children_in(Field::Data).flat_map(Node::children).flat_map(Node::descendants);
            for node in item.descendants().chain(rows).filter(|&node| is_name(node)) {
                let is_debug = node.ancestors().any(|it| matches!(it.kind(), Kind::Section | Kind::Loc));
                let declaration = match node.kind() {
                    _ if !is_debug => {
                        names.definition(node).and_then(|symbol| document.node(symbol.declaration))
                    }
                    Kind::Name => node.parent().filter(|label| label.kind() == Kind::Label),
                    _ => {
                        debug_names.push(node);
                        continue;
                    }
                };
                let binding = found.number(declaration);
                if is_debug && declaration.is_some() {
                    let is_taken = section_labels.insert(node.text(), binding).is_some();
                    found.repeats += usize::from(is_taken || scope.definition(text, node.text()).is_some());
                }
                found.names.push((node.span(), binding));
            }
        }
        for name in debug_names {
            let binding = match scope.definition(text, name.text()) {
                Some(symbol) => Some(found.number(document.node(symbol.declaration))),
                None => section_labels.get(name.text()).or(locals.get(name.text())).copied(),
            };
            found.names.push((name.span(), binding.unwrap_or(NameBinding::Undeclared)));
        }
        found
    }

    fn number(&mut self, declaration: Option<Node<'a>>) -> NameBinding {
        let Some(declaration) = declaration else { return NameBinding::Undeclared };
        NameBinding::Symbol(*self.numbers.entry(declaration.id()).or_insert_with(|| {
            self.symbols.push(declaration);
            self.symbols.len() - 1
        }))
    }
}

/// The stem of a `B<3>` is none.
fn is_name(node: Node<'_>) -> bool {
    let is_stem =
        || node.field() == Field::Base && node.parent().is_some_and(|it| it.kind() == Kind::LabelRange);
    node.kind() == Kind::Name || is_use(node) && !is_stem()
}

/// The 4 of `%r<4>`.
pub(super) fn count(range: Node<'_>) -> Option<u64> {
    range.child(Field::Count)?.value()?.as_u64()
}
