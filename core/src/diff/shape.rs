//! A statement's shape: its syntax with local names, spelling and layout removed.

use alloc::{vec, vec::Vec};
use core::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable, hash_table::Entry};

use crate::{
    Span,
    syntax::{Constant, Field, Kind, Node, Token, TokenKind, ast::Guard},
};

/// One event in a walk over a statement.
#[derive(Clone, Copy)]
pub(super) enum Piece<'a> {
    /// The start of a node that has parts.
    Open(Node<'a>),
    Close,
    /// Text that counts as it was typed.
    Word(&'a str, Span),
    Constant(Node<'a>, Constant),
    /// A name or a range of labels, which may be local.
    Name(Node<'a>),
    /// Something that must be there, but may be anything.
    Blank(Node<'a>),
}

impl Piece<'_> {
    /// Appends the piece as if any name in it were not local. Each starts with a byte that no text has.
    pub fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::Open(node) => {
                let is_negated = Guard::cast(node).is_some_and(Guard::is_negated);
                out.extend([0xF8, node.field() as u8, node.kind() as u8, u8::from(is_negated)]);
            }
            Self::Close => out.push(0xF9),
            Self::Word(text, _) => write_word(out, text),
            Self::Name(node) => write_word(out, node.text()),
            Self::Blank(_) => out.push(0xFA),
            Self::Constant(_, value) => {
                let (class, bits) = match (value, value.as_f64()) {
                    // Widening may change the payload of a NaN.
                    (Constant::Single(single), _) if single.is_nan() => (0, single.to_bits().into()),
                    (_, Some(float)) => (1, float.to_bits()),
                    (_, None) => (2, value.as_u64().unwrap_or_default()),
                };
                out.extend([0xFB, class]);
                out.extend(bits.to_le_bytes());
            }
        }
    }
}

pub(super) fn write_word(out: &mut Vec<u8>, text: &str) {
    out.push(0xFC);
    out.extend_from_slice(text.as_bytes());
}

/// Appends the placeholder for a local name.
pub(super) fn write_local(out: &mut Vec<u8>) {
    out.push(0xFD);
}

pub(super) fn is_definition(node: Node<'_>) -> bool {
    node.kind() == Kind::Function && node.child(Field::Body).is_some()
}

/// The text that a node's line shows. A function's ends with its name.
pub(super) fn extent(node: Node<'_>) -> Span {
    let start = node.span().start;
    let head = || Span::new(start, node.child(Field::Name).map_or(start, |name| name.span().end));
    if is_definition(node) { head() } else { node.span() }
}

/// The pieces of a node's line, in text order. They come one by one, since a list can have millions.
pub(super) fn pieces(root: Node<'_>) -> impl Iterator<Item = Piece<'_>> {
    use Kind::*;
    let (end, is_head) = (extent(root).end, is_definition(root));
    let is_prototype = matches!(root.kind(), Function | CallPrototype) && !is_head;
    let space = (root.kind() == Variable).then(|| root.child(Field::Space)).flatten().map_or("", Node::text);
    let mut first = Some(root);
    let mut open = Vec::new();
    let mut typed = vec::IntoIter::<Token>::default();
    core::iter::from_fn(move || {
        loop {
            if let Some(token) = typed.find(|it| !matches!(it.kind, TokenKind::Space | TokenKind::Comment)) {
                return Some(Piece::Word(&root.document().text()[token.span.range()], token.span));
            }
            let node = match first.take() {
                Some(root) => root,
                None => match Iterator::next(open.last_mut()?) {
                    Some(child) if Node::span(child).end <= end => child,
                    _ => return open.pop().map(|_| Piece::Close),
                },
            };
            let is_constant =
                matches!(node.kind(), Integer | Float | Unary | Binary | Conditional | Cast | Parenthesized);
            let word = || Piece::Word(node.text(), node.span());
            return Some(match (node.kind(), is_constant.then(|| node.value()).flatten()) {
                // These take no memory until they are used.
                _ if node.field() == Field::Count && matches!(space, ".reg" | ".param") => Piece::Blank(node),
                // `[a+0]` is `[a]`.
                (_, Some(value)) if node.field() == Field::Offset && value.as_u64() == Some(0) => continue,
                (_, Some(value)) => Piece::Constant(node, value),
                _ if root.kind() == Target && node.text() == "debug" => continue,
                (ParameterList, _) if is_head && !node.has_children() => continue,
                (Name, _) if is_head && open.len() == 1 => word(),
                // A function's register is known by its writes, and a prototype's parameters are never used.
                (Name, _) if space == ".reg" && root.field() != Field::Item => Piece::Blank(node),
                (Name, _) if is_prototype && open.len() > 1 => Piece::Blank(node),
                (Register | Symbol | Name | LabelRange, _) => Piece::Name(node),
                (kind, _) if kind.is_atom() => word(),
                // The tree may not hold all of this text.
                (kind, _)
                    if matches!(kind, Version | UnknownDirective | Error)
                        || node.is_broken() && !(is_head && node == root) =>
                {
                    typed = root.document().tokens(node.span()).into_iter();
                    continue;
                }
                _ => {
                    open.push(node.children());
                    Piece::Open(node)
                }
            });
        }
    })
}

/// An interner for the shapes of both sides. Two lines get the same number only if their shapes are equal.
pub(super) struct Shapes {
    /// Each shape, and then the one that is being written.
    pub bytes: Vec<u8>,
    /// Where each starts, and where the last ends.
    bounds: Vec<usize>,
    numbers: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Shapes {
    pub fn with_capacity(lines: usize, bytes: usize) -> Self {
        let (bytes, numbers) = (Vec::with_capacity(bytes), HashTable::with_capacity(lines));
        let mut bounds = Vec::with_capacity(lines + 1);
        bounds.push(0);
        Self { bytes, bounds, numbers, hasher: DefaultHashBuilder::default() }
    }

    pub fn count(&self) -> usize {
        self.numbers.len()
    }

    /// Ends the shape that is being written, and gives its number.
    pub fn finish(&mut self) -> u32 {
        let count = self.count();
        let Self { bytes, bounds, numbers, hasher } = self;
        let shape = |&number: &u32| &bytes[bounds[number as usize]..bounds[number as usize + 1]];
        let written = &bytes[bounds[count]..];
        let rehash = |number: &u32| hasher.hash_one(shape(number));
        match numbers.entry(hasher.hash_one(written), |number| shape(number) == written, rehash) {
            Entry::Occupied(known) => {
                bytes.truncate(bounds[count]);
                *known.get()
            }
            Entry::Vacant(place) => {
                bounds.push(bytes.len());
                *place.insert(count as u32).get()
            }
        }
    }
}
