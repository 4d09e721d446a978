//! Making a [`Listing`] of a function, or of any other items.

use alloc::{format, string::String, vec::Vec};
use core::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::{
    Cell,
    listing::{ComparedLine, Listing, LocalName, Mention},
    shape::{self, Piece, Shapes},
    totals::Totals,
};
use crate::{
    Span,
    isa::{Class, Resolved, Resolver, Role, SpecialRegister, state_spaces},
    model::{Meaning, NameMap, Names, Symbol, SymbolTable, split_number},
    syntax::{Field, Kind, Node, ast::Instruction},
    task::Pace,
};

/// The items of one side.
#[derive(Clone, Copy)]
pub(super) struct SideItems<'s, 'a> {
    pub items: &'s [Node<'a>],
    /// Whether registers and labels may be declared in text that was left out.
    pub is_snippet: bool,
    pub capacity: Capacity,
}

/// The size of a side. A table that had to grow to it would hold up a slice while it moved its entries.
#[derive(Clone, Copy, Default)]
pub(super) struct Capacity {
    pub lines: usize,
    mentions: usize,
    declarations: usize,
    pub bytes: usize,
}

impl Capacity {
    pub async fn for_sides([old, new]: [&[Node<'_>]; 2], pace: &Pace) -> [Self; 2] {
        [Self::for_items(old, pace).await, Self::for_items(new, pace).await]
    }

    async fn for_items(items: &[Node<'_>], pace: &Pace) -> Self {
        let mut capacity = Self::default();
        for &item in items {
            capacity.bytes += item.span().len() as usize;
            for (index, node) in item.descendants().enumerate() {
                capacity.lines += usize::from(matches!(
                    node.field(),
                    Field::Item | Field::Statement | Field::Parameter | Field::Directive
                ));
                capacity.mentions +=
                    usize::from(matches!(node.kind(), Kind::Register | Kind::Symbol | Kind::Name));
                capacity.declarations += usize::from(node.kind() == Kind::Name);
                pace.spend(usize::from(index % 16 == 0)).await;
            }
        }
        capacity
    }
}

/// What an instruction does with its names.
#[derive(Default)]
struct NameRoles {
    written: Vec<Span>,
    /// The operand that says where a branch goes.
    target: Option<Span>,
    class: Option<Class>,
}

pub(super) struct ListingBuilder<'a, 'r> {
    text: &'a str,
    is_snippet: bool,
    resolver: &'r mut Resolver,
    shapes: &'r mut Shapes,
    totals: Totals<'a>,
    /// Of the item at hand.
    names: Option<Names<'a>>,
    /// What a snippet declares outside any block. A directive between its statements splits them into several items.
    shared: NameMap<Symbol>,
    /// Among bare statements, the offset before which a declaration is in none of their blocks.
    open_until: Option<u32>,
    /// Indices of the listing's names, by declaration and spelling.
    known: HashTable<u32>,
    hasher: DefaultHashBuilder,
    /// How many more labels `B<3>` ranges may stand for, so that their counts cost nothing.
    range_budget: usize,
    listing: Listing,
    pace: Pace,
}

impl<'a, 'r> ListingBuilder<'a, 'r> {
    pub async fn read(
        source: SideItems<'_, 'a>,
        resolver: &'r mut Resolver,
        shapes: &'r mut Shapes,
        pace: Pace,
    ) -> (Listing, Totals<'a>) {
        let capacity = source.capacity;
        let mut reader = Self {
            text: source.items.first().map_or("", |item| item.document().text()),
            is_snippet: source.is_snippet,
            resolver,
            shapes,
            totals: Totals::default(),
            names: None,
            shared: NameMap::default(),
            open_until: None,
            known: HashTable::with_capacity(capacity.mentions),
            hasher: DefaultHashBuilder::default(),
            range_budget: capacity.bytes,
            listing: Listing {
                lines: Vec::with_capacity(capacity.lines),
                mentions: Vec::with_capacity(capacity.mentions),
                names: Vec::with_capacity(capacity.mentions.min(capacity.lines + capacity.declarations)),
                spellings: String::with_capacity(capacity.bytes / 2),
            },
            pace,
        };
        let fragments = source.items.iter().filter(|item| item.kind() == Kind::Fragment);
        reader.open_until = fragments.clone().next().map(|_| u32::MAX);
        for &fragment in fragments.clone().filter(|_| fragments.clone().nth(1).is_some()) {
            for symbol in SymbolTable::keep(fragment, &reader.pace).await.outermost(fragment) {
                reader.shared.get_or_insert(reader.text, symbol.name, symbol);
                reader.pace.spend(1).await;
            }
        }
        for &item in source.items {
            reader.item(item, capacity).await;
        }
        reader.place_labels().await;
        (reader.listing, reader.totals)
    }

    async fn item(&mut self, item: Node<'a>, capacity: Capacity) {
        self.names = Some(Names::read(item.item(), &self.pace).await);
        // The nodes being read, each with its children that are left.
        let mut open = Vec::new();
        let (mut next, mut depth) = (Some(item), 0);
        loop {
            if let Some(node) = next {
                let mut start = 0;
                let is_scope = node.kind() == Kind::Block || shape::is_definition(node);
                if is_scope {
                    depth += 1;
                    self.open_until = self.open_until.map(|until| until.min(node.span().start));
                }
                match node.kind() {
                    Kind::File | Kind::Loc | Kind::IntermediateLoc | Kind::Section | Kind::SourceSection => {}
                    Kind::DwarfLine | Kind::LineMarker | Kind::Wrapper => {}
                    Kind::Fragment | Kind::ParameterList => open.push((node.children(), false)),
                    Kind::Block => {}
                    // Up to its name a function is one line. Each parameter and directive after that is another.
                    _ => {
                        self.line(node).await;
                        start = shape::extent(node).end;
                    }
                }
                if is_scope {
                    let mut children = node.children();
                    while children.clone().next().is_some_and(|child| child.span().end <= start) {
                        children.next();
                    }
                    open.push((children, true));
                }
                self.pace.report(self.listing.lines.len(), capacity.lines);
            }
            self.pace.spend(1).await;
            let Some((children, is_scope)) = open.last_mut() else { return };
            next = children.next();
            if next.is_none() {
                if *is_scope {
                    depth -= 1;
                    self.open_until = self.open_until.map(|until| if depth == 0 { u32::MAX } else { until });
                }
                open.pop();
            }
        }
    }

    async fn line(&mut self, node: Node<'a>) {
        let instruction = Instruction::cast(node);
        let usage = instruction.map_or_else(NameRoles::default, |instruction| self.usage(instruction));
        let first = self.listing.mentions.len();
        for (index, piece) in shape::pieces(node).enumerate() {
            match piece {
                Piece::Name(range) if range.kind() == Kind::LabelRange => self.label_range(range).await,
                Piece::Name(name) => {
                    let is_written = usage.written.iter().any(|operand| operand.covers(name.span()));
                    self.mention(
                        name,
                        name.text(),
                        self.names.as_ref().and_then(|names| names.local(name)),
                        is_written || name.kind() == Kind::Name,
                        usage.target == Some(name.span()),
                    );
                }
                _ => piece.write(&mut self.shapes.bytes),
            }
            self.pace.spend(index % 2).await;
        }
        // An instruction reads before it writes.
        for (index, mention) in self.listing.mentions[first..].iter().enumerate() {
            self.listing.names[mention.name as usize].is_defined |= mention.defines;
            self.pace.spend(usize::from(index % 16 == 15)).await;
        }
        self.totals.add(node, usage.class, &self.pace).await;
        self.listing.lines.push(ComparedLine {
            cell: Cell { node: node.id(), span: shape::extent(node) },
            kind: node.kind(),
            shape: self.shapes.finish(),
            family: family(node.kind(), instruction.map_or("", Instruction::opcode)),
            mentions: Span::new(first as u32, self.listing.mentions.len() as u32),
        });
    }

    fn usage(&mut self, instruction: Instruction<'a>) -> NameRoles {
        let resolved = self.resolver.resolve(instruction);
        let span = |operand: Node<'_>| (operand.kind() != Kind::Address).then(|| operand.span());
        let written = match &resolved {
            Some(resolved) => {
                let operands = resolved.operands().filter(|operand| operand.role != Role::Read);
                operands.filter_map(|operand| span(operand.operand.node())).collect()
            }
            // An unknown instruction most likely writes its first operand.
            None => Vec::from_iter(instruction.node().child(Field::Operand).and_then(span)),
        };
        let target = resolved.as_ref().and_then(Resolved::branch_target).map(|target| target.node().span());
        NameRoles { written, target, class: resolved.map(|resolved| resolved.form().class()) }
    }

    async fn label_range(&mut self, range: Node<'a>) {
        let stem = range.child(Field::Base).map_or("", Node::text);
        let count = range.child(Field::Count).and_then(|count| count.value()?.as_u64()).unwrap_or(0);
        let cost = usize::try_from(count).ok().and_then(|count| count.checked_mul(stem.len()));
        let Some(left) = cost.and_then(|cost| self.range_budget.checked_sub(cost)) else {
            return shape::write_word(&mut self.shapes.bytes, &format!("{stem}<{count}>"));
        };
        self.range_budget = left;
        let names = self.names.take();
        let mut members = names.iter().filter_map(|names| names.locals.branch_targets(range)).flatten();
        for number in 0..count {
            self.mention(range, &format!("{stem}{number}"), members.next(), false, true);
            self.pace.spend(2).await;
        }
        drop(members);
        self.names = names;
    }

    /// Appends a blank for a local name, and the spelling of any other.
    fn mention(
        &mut self,
        node: Node<'a>,
        spelling: &str,
        symbol: Option<Symbol>,
        defines: bool,
        is_target: bool,
    ) {
        let shared = || {
            let range = split_number(spelling).and_then(|(stem, _)| self.shared.get(self.text, stem));
            range
                .filter(|range| range.count.is_some())
                .or_else(|| self.shared.get(self.text, spelling))
                .copied()
        };
        // What can be named from outside the function keeps its spelling.
        let symbol = symbol
            .or_else(shared)
            .filter(|it| !matches!(it.meaning, Meaning::Function) && !it.meaning.is_extern());
        let may_be_local = || {
            if spelling.starts_with('%') { SpecialRegister::from_name(spelling).is_none() } else { is_target }
        };
        if symbol.is_none() && !(self.is_snippet && may_be_local()) {
            return shape::write_word(&mut self.shapes.bytes, spelling);
        }
        // In a range, `%r01` is `%r1`.
        let padded = symbol.and_then(|symbol| symbol.count.and(split_number(spelling)));
        let padded = padded.filter(|(stem, _)| spelling[stem.len()..].starts_with('0'));
        let name = match padded {
            Some((stem, number)) => self.name(symbol, &format!("{stem}{number}")),
            None => self.name(symbol, spelling),
        };
        let facts = &mut self.listing.names[name as usize];
        facts.is_used |= !defines;
        facts.is_used_before_defined |= !defines && !facts.is_defined;
        self.listing.mentions.push(Mention { name, offset: node.span().start, defines });
        shape::write_local(&mut self.shapes.bytes);
    }

    /// The index of a name, which is added if it is new.
    fn name(&mut self, symbol: Option<Symbol>, spelling: &str) -> u32 {
        let Self { listing, known, hasher, .. } = self;
        let declared_at = symbol.map(|symbol| symbol.name.start);
        let hash = hasher.hash_one((declared_at, spelling));
        let key = |&name: &u32| (listing.name(name).declared_at, listing.spelling(name));
        if let Some(&name) = known.find(hash, |name| key(name) == (declared_at, spelling)) {
            return name;
        }
        let is_register = symbol.is_some_and(|symbol| matches!(symbol.meaning, Meaning::Register(_)));
        let storage =
            symbol.filter(|it| is_register || it.count.is_some()).and_then(|it| it.meaning.storage());
        let storage = storage.and_then(|storage| {
            let space = state_spaces().iter().position(|space| space.name() == storage.space)?;
            Some([space as u8, storage.value_type.index, storage.lanes])
        });
        let is_visible_outside =
            self.open_until.is_some_and(|until| declared_at.is_none_or(|at| is_register && at < until));
        let (name, start) = (listing.names.len() as u32, listing.spellings.len() as u32);
        known.insert_unique(hash, name, |name| hasher.hash_one(key(name)));
        listing.spellings.push_str(spelling);
        let spelling = Span::new(start, listing.spellings.len() as u32);
        listing.names.push(LocalName {
            spelling,
            declared_at,
            storage,
            is_visible_outside,
            ..LocalName::default()
        });
        name
    }

    /// Tells each label its line. One that no statement uses is there for a debugger, and is dropped.
    async fn place_labels(&mut self) {
        let Listing { lines, names, mentions, .. } = &mut self.listing;
        let mut kept = 0;
        for index in 0..lines.len() {
            self.pace.spend(1).await;
            let line = lines[index];
            if line.is_label() {
                let label = mentions[line.mentions.range()].first().map(|it| &mut names[it.name as usize]);
                let Some(label) = label.filter(|label| label.is_used) else { continue };
                label.label = Some(kept as u32);
            }
            lines[kept] = line;
            kept += 1;
        }
        lines.truncate(kept);
    }
}

/// A hash that is the same on both sides.
fn family(kind: Kind, opcode: &str) -> u32 {
    opcode.bytes().fold(kind as u32, |hash, byte| hash.wrapping_mul(0x0100_0193) ^ u32::from(byte))
}
