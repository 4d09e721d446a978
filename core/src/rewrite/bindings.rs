//! Every name in a module, and the symbol that it means.

use alloc::{collections::BTreeMap, vec::Vec};

use crate::{
    Span,
    scope::{Meaning, Scopes, Symbol, split_number},
    syntax::{Field, Kind, Module, Node, NodeId},
};

/// What a name means. Symbols are numbered in an order that does not depend on their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Binding {
    Symbol(usize),
    /// A special register, a section, or a mistake.
    Undeclared,
    /// Debug data names something that several functions declare.
    Ambiguous,
}

#[derive(Default)]
pub(super) struct Bindings<'a> {
    /// Declarations and uses.
    pub names: Vec<(Span, Binding)>,
    /// The node with the `name` field that first declares each symbol.
    pub symbols: Vec<Node<'a>>,
    /// How many declarations repeat a name of their own scope.
    pub repeats: usize,
    /// Each `B<3>` in a list of branch targets.
    pub label_ranges: Vec<Node<'a>>,
}

impl<'a> Bindings<'a> {
    pub fn of(module: Module<'a>) -> Self {
        let mut walk = Walk { text: module.document().text(), ..Walk::default() };
        walk.scope(|walk| {
            module.nodes().for_each(|item| walk.declare_item(item));
            module.nodes().for_each(|item| walk.item(item));
            for name in core::mem::take(&mut walk.debug_names) {
                let binding = walk.lookup(name).or(walk.locals.get(name.text()).copied());
                walk.found.names.push((name.span(), binding.unwrap_or(Binding::Undeclared)));
            }
        });
        walk.found
    }
}

#[derive(Default)]
struct Walk<'a> {
    text: &'a str,
    found: Bindings<'a>,
    scopes: Scopes,
    /// What the innermost scope declares.
    declared: Vec<Symbol>,
    numbers: BTreeMap<NodeId, usize>,
    /// Functions and the module's variables, which may each be declared several times.
    linked: BTreeMap<&'a str, usize>,
    /// What functions declare. Sections can name these from outside.
    locals: BTreeMap<&'a str, Binding>,
    debug_names: Vec<Node<'a>>,
}

impl<'a> Walk<'a> {
    fn declare_item(&mut self, item: Node<'a>) {
        match item.kind() {
            Kind::Function => self.declare(item, true),
            Kind::Variable => item.children_in(Field::Declarator).for_each(|name| self.declare(name, true)),
            Kind::Section => {
                let rows = item.children_in(Field::Data).flat_map(Node::children);
                rows.filter(|row| row.kind() == Kind::Label).for_each(|label| self.declare(label, false));
            }
            _ => {}
        }
    }

    fn item(&mut self, item: Node<'a>) {
        match item.kind() {
            Kind::Function => self.function(item),
            Kind::Fragment => self.scope(|walk| walk.statements(item)),
            Kind::Section => {
                let nodes =
                    item.children_in(Field::Data).flat_map(Node::children).flat_map(Node::descendants);
                self.debug_names.extend(nodes.filter(|node| node.kind() == Kind::Symbol));
            }
            _ => self.uses(item),
        }
    }

    /// A function, or anything else with lists of parameters.
    fn function(&mut self, function: Node<'a>) {
        let body = function.child(Field::Body);
        let lists = function.children().filter(|list| list.kind() == Kind::ParameterList);
        self.scope(|walk| {
            for name in
                lists.flat_map(Node::children).filter_map(|parameter| parameter.child(Field::Declarator))
            {
                if body.is_some() { walk.declare_local(name) } else { walk.declare(name, false) }
            }
            body.into_iter().for_each(|body| walk.statements(body));
        });
    }

    fn statements(&mut self, block: Node<'a>) {
        use Kind::*;
        // A label can be used before it is defined, anywhere in its block.
        let is_labelled =
            |node: &Node<'_>| matches!(node.kind(), Label | BranchTargets | CallTargets | CallPrototype);
        block.children().filter(is_labelled).for_each(|label| self.declare_local(label));
        for statement in block.children() {
            match statement.kind() {
                Block => self.scope(|walk| walk.statements(statement)),
                Function => {
                    self.declare(statement, true);
                    self.function(statement);
                }
                CallPrototype => self.function(statement),
                Variable => statement.children_in(Field::Declarator).for_each(|declarator| {
                    self.declare_local(declarator);
                    self.uses(declarator);
                }),
                Loc => self.debug_names.extend(statement.descendants().filter(|node| node.kind() == Symbol)),
                _ => self.uses(statement),
            }
        }
    }

    fn uses(&mut self, statement: Node<'a>) {
        let mut nodes = statement.descendants();
        while let Some(node) = nodes.next() {
            match node.kind() {
                Kind::LabelRange => {
                    self.found.label_ranges.push(node);
                    // Its stem is no name.
                    nodes.next();
                }
                Kind::Register | Kind::Symbol => {
                    self.found.names.push((node.span(), self.lookup(node).unwrap_or(Binding::Undeclared)))
                }
                _ => {}
            }
        }
    }

    fn lookup(&self, name: Node<'a>) -> Option<Binding> {
        let symbol = self.scopes.lookup(self.text, name.text())?;
        self.numbers.get(&symbol.declaration).copied().map(Binding::Symbol)
    }

    fn declare_local(&mut self, declaration: Node<'a>) {
        self.declare(declaration, false);
        if let Some((name, &number)) = declaration.child(Field::Name).zip(self.numbers.get(&declaration.id()))
        {
            let local = self.locals.entry(name.text());
            local.and_modify(|binding| *binding = Binding::Ambiguous).or_insert(Binding::Symbol(number));
        }
    }

    fn declare(&mut self, declaration: Node<'a>, is_linked: bool) {
        let Some(mut symbol) = Symbol::named_by(declaration, Meaning::Unknown) else { return };
        let name = &self.text[symbol.name.range()];
        if name == "_" {
            return;
        }
        symbol.count = count(declaration);
        let fresh = self.found.symbols.len();
        let is_linked = is_linked && symbol.count.is_none();
        let number = if is_linked { *self.linked.entry(name).or_insert(fresh) } else { fresh };
        if number == fresh {
            self.found.symbols.push(declaration);
        }
        self.numbers.insert(declaration.id(), number);
        self.found.names.push((symbol.name, Binding::Symbol(number)));
        self.found.repeats += usize::from(self.scopes.declare(self.text, symbol).is_some());
        self.declared.push(symbol);
    }

    fn scope(&mut self, contents: impl FnOnce(&mut Self)) {
        let outer = core::mem::take(&mut self.declared);
        self.scopes.enter();
        contents(self);
        self.scopes.leave();
        let declared = core::mem::replace(&mut self.declared, outer);

        // `%r<4>` and `%r2` are filed apart, yet clash.
        let name = |symbol: &Symbol| &self.text[symbol.name.range()];
        let ranges: BTreeMap<_, _> =
            declared.iter().filter_map(|range| Some((name(range), range.count?))).collect();
        let numbered = declared.iter().filter_map(|symbol| split_number(name(symbol)));
        self.found.repeats += numbered.filter(|(stem, number)| ranges.get(stem) > Some(number)).count();
    }
}

/// The 4 of `%r<4>`.
pub(super) fn count(range: Node<'_>) -> Option<u64> {
    range.child(Field::Count)?.value()?.as_u64()
}
