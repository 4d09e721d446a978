//! The one walk over an item's scopes, which fills its [`SymbolTable`].
//!
//! The rules are those of `ptxas`:
//! - A function's parameters share a scope with its body, and each nested block has its own.
//! - A variable is visible from the end of its statement, so an initialiser cannot name it.
//! - A label is visible in its whole block. But it hides a register, variable or function only from where it stands.

use alloc::{string::String, vec, vec::Vec};
use core::fmt::Write;

use super::{
    name_map::NameMap,
    range_cache::RangeCache,
    symbol::{Meaning, Origin, Symbol, split_number},
    table::{Declaration, SymbolTable},
};
use crate::syntax::{
    Children, Field, Kind, Node,
    ast::{Declarator, Function, Variable},
};

/// How many labels the `B<3>` ranges of an item may stand for, for each of its bytes and in all. Their number can be
/// the square of its length.
const RANGE_LABELS_PER_BYTE: usize = 4;
const MOST_RANGE_LABELS: usize = 1 << 22;

/// In an item of more nodes, the maps start at their final size, since growing a large one cannot be sliced.
const MANY_NODES: usize = 1 << 16;

/// The steps in one call of [`TableBuilder::advance`].
const STEPS: usize = 256;

/// It keeps its own stack, since deep nesting must cost none of a wasm engine's.
pub(super) struct TableBuilder<'a> {
    item: Node<'a>,
    text: &'a str,
    /// The index of the next node.
    next: usize,
    table: SymbolTable,
    /// For each entry, the one of the same name that it hides.
    hidden: Vec<Option<u32>>,
    /// The latest entry of each name, and of each stem of a range. It may be in a scope that has ended.
    singles: NameMap<Option<u32>>,
    ranges: NameMap<Option<u32>>,
    /// The [`length_bit`] of each stem. It spares most labels a lookup among the ranges.
    stem_lengths: u64,
    /// The entries in open scopes whose names end in a number, and so could be in a range too.
    numbered: Vec<u32>,
    /// The ranges that nothing in the open scopes can hide.
    recent: RangeCache,
    /// Innermost last. The first is the item's own.
    scopes: Vec<Scope>,
    /// The variable statement or parameter that is being read, with the index of its end.
    variable: Option<(Variable<'a>, usize)>,
    origin: Origin,
    /// What is to be done before the next node.
    pending: Option<Pending<'a>>,
    spare_range_labels: usize,
}

struct Scope {
    end: usize,
    first_entry: u32,
    first_numbered: usize,
    is_prototype: bool,
}

/// Work that may take a million steps at one node.
enum Pending<'a> {
    Labels(Children<'a>),
    Declarators(Variable<'a>, Children<'a>),
    /// The stem of a `B<3>`, the next number and the count.
    LabelRange(&'a str, u64, u64),
}

impl<'a> TableBuilder<'a> {
    /// What one call of [`advance`](Self::advance) costs.
    pub const EFFORT: usize = STEPS / 8;

    pub fn new(item: Node<'a>) -> Self {
        let nodes =
            if matches!(item.kind(), Kind::Function | Kind::Fragment) { item.subtree_end() } else { 0 };
        let names = if nodes > MANY_NODES { item.descendants_of_kind(Kind::Name).count() } else { 0 };
        let table = SymbolTable {
            of_node: vec![0; nodes],
            entries: Vec::with_capacity(names),
            ..SymbolTable::default()
        };
        Self {
            item,
            text: item.document().text(),
            next: 0,
            table,
            hidden: Vec::with_capacity(names),
            singles: NameMap::with_capacity(names),
            ranges: NameMap::default(),
            stem_lengths: 0,
            numbered: Vec::new(),
            recent: RangeCache::default(),
            scopes: Vec::new(),
            variable: None,
            origin: Origin::Statement,
            pending: None,
            spare_range_labels: MOST_RANGE_LABELS.min(RANGE_LABELS_PER_BYTE * item.span().len() as usize),
        }
    }

    pub fn finish(self) -> SymbolTable {
        self.table
    }

    /// Does a bounded amount of work, and tells whether more is left.
    pub fn advance(&mut self) -> bool {
        for _ in 0..STEPS {
            if self.pending.is_some() {
                self.resume();
            } else if let Some((variable, _)) = self.variable.take_if(|&mut (_, end)| end <= self.next) {
                self.pending = Some(Pending::Declarators(variable, variable.node().child_cursor()));
            } else if self.scopes.last().is_some_and(|scope| scope.end <= self.next) {
                self.leave();
            } else if self.next < self.table.of_node.len() {
                self.visit(self.item.at(self.next));
            } else {
                return false;
            }
        }
        true
    }

    fn visit(&mut self, node: Node<'a>) {
        self.next += 1;
        match node.kind() {
            Kind::Instruction => {
                self.next = node.subtree_end();
                for (index, name) in node.uses() {
                    match self.recent.get(name) {
                        Some(entry) => self.table.of_node[index] = entry + 1,
                        None => self.resolve(node.at(index)),
                    }
                }
            }
            Kind::Register | Kind::Symbol => self.resolve(node),
            // The name after `function_name` is a label in a debug section.
            Kind::Loc => self.next = node.subtree_end(),
            Kind::Block | Kind::Fragment => {
                if node.field() != Field::Body {
                    self.enter(node, false);
                }
                self.pending = Some(Pending::Labels(node.child_cursor()));
            }
            Kind::Function => {
                if node.field() != Field::Item {
                    self.declare(node, Symbol::named_by(node, Meaning::Function));
                }
                self.enter(node, node.child(Field::Body).is_none());
            }
            Kind::Label if self.table.of_node.get(self.next).is_some_and(|&entry| entry != 0) => {
                self.next += 1
            }
            Kind::Label | Kind::BranchTargets | Kind::CallTargets | Kind::CallPrototype => {
                if node.child(Field::Name).is_some_and(|name| self.table.entry(name).is_none()) {
                    self.declare(node, Symbol::of_label(node));
                }
                if node.kind() == Kind::CallPrototype {
                    self.enter(node, true);
                }
            }
            Kind::ParameterList => {
                let is_kernel = node.parent().and_then(Function::cast).is_some_and(Function::is_entry);
                self.origin = match node.field() {
                    Field::Returns => Origin::Result,
                    _ if is_kernel => Origin::KernelParameter,
                    _ => Origin::Parameter,
                };
            }
            Kind::Variable | Kind::Parameter => {
                if node.kind() == Kind::Variable {
                    self.origin = Origin::Statement;
                }
                self.variable = Variable::cast(node).map(|variable| (variable, node.subtree_end()));
            }
            Kind::LabelRange => {
                self.next = node.subtree_end();
                let start = self.table.range_members.len() as u32;
                self.table.label_ranges.push((node.index() as u32, Some(start..start)));
                let count = node.child(Field::Count).and_then(|count| count.value()?.as_u64());
                let stem = node.child(Field::Base).map_or("", Node::text);
                self.pending = Some(Pending::LabelRange(stem, 0, count.unwrap_or(0)));
            }
            _ => {}
        }
    }

    /// Does one step of what is pending.
    fn resume(&mut self) {
        let has_more = match &mut self.pending {
            Some(Pending::Labels(statements)) => {
                let is_labelled = |statement: &Node<'_>| Meaning::of_label(statement.kind()).is_some();
                let found = statements.by_ref().take(16).find(is_labelled);
                let has_more = statements.clone().next().is_some();
                found.inspect(|&statement| self.declare_label(statement));
                has_more
            }
            Some(Pending::Declarators(variable, parts)) => {
                let (variable, found) = (*variable, parts.find_map(Declarator::cast));
                found.inspect(|&it| self.declare(it.node(), Symbol::of_variable(variable, it, self.origin)));
                found.is_some()
            }
            Some(Pending::LabelRange(stem, next, count)) => {
                let (stem, number, count) = (*stem, core::mem::replace(next, *next + 1), *count);
                number < count && self.add_range_member(stem, number)
            }
            None => false,
        };
        if !has_more {
            self.pending = None;
        }
    }

    fn declare_label(&mut self, statement: Node<'a>) {
        let Some(label) = Symbol::of_label(statement) else { return };
        let outer = self.lookup(&self.text[label.name.range()]);
        if outer.is_none_or(|outer| !self.table.entries[outer as usize].meaning.outranks_later_label()) {
            self.declare(statement, Some(label));
        }
    }

    /// Tells whether the range goes on.
    fn add_range_member(&mut self, stem: &str, number: u64) -> bool {
        let mut name = String::from(stem);
        let _ = write!(name, "{number}");
        let (found, cost) = (self.lookup(&name), 1 + stem.len() / 16);
        let (Some(member), Some((_, members))) = (found, self.table.label_ranges.last_mut()) else {
            return false;
        };
        let Some(spare) = self.spare_range_labels.checked_sub(cost) else {
            *members = None;
            return false;
        };
        self.spare_range_labels = spare;
        self.table.range_members.push(member);
        members.iter_mut().for_each(|members| members.end += 1);
        true
    }

    fn enter(&mut self, node: Node<'a>, is_prototype: bool) {
        let (first_entry, first_numbered) = (self.table.entries.len() as u32, self.numbered.len());
        self.scopes.push(Scope { end: node.subtree_end(), first_entry, first_numbered, is_prototype });
    }

    /// One step of leaving the innermost scope, which finds a clash such as that of `%r2` with `%r<4>`.
    fn leave(&mut self) {
        let Some(&Scope { first_entry, first_numbered, is_prototype, end }) = self.scopes.last() else {
            return;
        };
        let (Some(&single), false) = (self.numbered[first_numbered..].last(), is_prototype) else {
            self.numbered.truncate(first_numbered);
            self.recent.forget_from(first_entry);
            self.scopes.pop();
            return;
        };
        self.numbered.pop();
        let name = &self.text[self.table.entries[single as usize].name_span(self.item).range()];
        // A nested scope may end at the same node.
        let is_own = |entry: &Declaration| entry.scope_start == first_entry;
        let range = self.find_range(name, end - 1, is_own).filter(|&range| range >= first_entry);
        self.table.clashes.extend(range.map(|range| (single.max(range), single.min(range))));
    }

    fn declare(&mut self, declaration: Node<'a>, symbol: Option<Symbol>) {
        let (Some(symbol), Some(name), Some(scope)) =
            (symbol, declaration.child(Field::Name), self.scopes.last())
        else {
            return;
        };
        let (index, entries) = (self.table.entries.len() as u32, &mut self.table.entries);
        let map = if symbol.count.is_some() { &mut self.ranges } else { &mut self.singles };
        let latest = map.get_or_insert(self.text, symbol.name, None);
        // The last node of a scope may be the one that declares.
        let visible = self.next.min(scope.end) as u32..scope.end as u32;
        let mut hidden = innermost(latest, entries, &self.hidden, declaration.index());
        let rival = hidden.filter(|&hidden| hidden >= scope.first_entry);
        if let Some(rival) = rival {
            self.table.clashes.extend((!scope.is_prototype).then_some((index, rival)));
            // A scope adds at most one link to a name's chain, which keeps lookups short.
            hidden = self.hidden[rival as usize];
        }
        if rival.is_none_or(|rival| symbol.meaning.replaces(entries[rival as usize].meaning)) {
            *latest = Some(index);
        }
        match split_number(name.text()) {
            _ if symbol.count.is_some() => {
                self.recent.forget(name.text());
                self.stem_lengths |= length_bit(name.text().len());
            }
            Some((stem, _)) => {
                self.recent.forget(stem);
                self.numbered.push(index);
            }
            None => {}
        }
        self.hidden.push(hidden);
        self.table.of_node[name.index()] = index + 1;
        entries.push(Declaration {
            declaration: declaration.index() as u32,
            name: name.index() as u32,
            count: symbol.count,
            meaning: symbol.meaning,
            visible,
            scope_start: scope.first_entry,
            is_placeholder: scope.is_prototype,
        });
    }

    #[inline]
    fn resolve(&mut self, name: Node<'a>) {
        self.table.of_node[name.index()] = self.lookup(name.text()).map_or(0, |entry| entry + 1);
    }

    /// The entry that a name means at the node that was visited last.
    #[inline]
    fn lookup(&mut self, name: &str) -> Option<u32> {
        let at = self.next - 1;
        let range = self.find_range(name, at, |_| true);
        // Compilers declare their ranges last, so that nothing can hide most registers.
        if let Some(range) = range.filter(|&range| Some(range) >= self.numbered.last().copied()) {
            // An inner range of the same stem may have fewer members.
            if let Some((stem, _)) = split_number(name)
                && self.ranges.get(self.text, stem) == Some(&Some(range))
            {
                self.recent.insert(stem, self.table.entries[range as usize].count.unwrap_or(0), range);
            }
            return Some(range);
        }
        let latest = self.singles.get_mut(self.text, name);
        range.max(latest.and_then(|latest| innermost(latest, &self.table.entries, &self.hidden, at)))
    }

    /// The innermost range that includes a name.
    #[inline]
    fn find_range(&mut self, name: &str, at: usize, is_wanted: impl Fn(&Declaration) -> bool) -> Option<u32> {
        let stem_length = name.bytes().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |last| last + 1);
        if self.stem_lengths & length_bit(stem_length) == 0 {
            return None;
        }
        let (stem, number) = split_number(name)?;
        let first = innermost(self.ranges.get_mut(self.text, stem)?, &self.table.entries, &self.hidden, at);
        core::iter::successors(first, |&range| self.hidden[range as usize]).find(|&range| {
            let entry = &self.table.entries[range as usize];
            entry.count > Some(number) && is_wanted(entry)
        })
    }
}

fn length_bit(length: usize) -> u64 {
    1 << (length % 64)
}

/// Moves `latest` past the entries whose scopes end before the node `at`, and gives it.
#[inline]
fn innermost(
    latest: &mut Option<u32>,
    entries: &[Declaration],
    hidden: &[Option<u32>],
    at: usize,
) -> Option<u32> {
    while let Some(index) = latest.filter(|&index| entries[index as usize].visible.end as usize <= at) {
        *latest = hidden[index as usize];
    }
    *latest
}
