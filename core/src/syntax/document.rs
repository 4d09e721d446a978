//! A text and its tree, kept in step through edits.

use alloc::{boxed::Box, string::String, vec::Vec};
use core::{fmt, ops::Range};

use super::{
    Kind, Module, Node, NodeId,
    arena::ParsedItem,
    ast::Instruction,
    foreign::Foreign,
    identity::{self, ItemIdentity, SideTable, Splice},
    lines::{LineIndex, boundary_before},
    module,
    parser::{Scratch, parse_item},
};
use crate::{Position, Span, intake::Origin, limits::MAX_TEXT_BYTES};

/// A text and its syntax tree.
///
/// ```
/// use ptxplore_core::{Document, Span};
///
/// let mut document = Document::parse("add.s32 %r1, %r2, 4;");
/// document.edit(Span::new(0, 3), "sub").unwrap();
/// let instruction = document.instructions().next().unwrap();
/// assert_eq!(instruction.opcode(), "sub");
/// ```
#[derive(Debug)]
pub struct Document {
    text: String,
    pub(crate) items: Vec<ParsedItem>,
    /// One for each item.
    pub(crate) identities: Vec<ItemIdentity>,
    pub(crate) modules: Vec<Range<usize>>,
    /// One for each module, until the next edit.
    pub(crate) module_tables: Vec<SideTable>,
    /// The indices of the items that [`Module::directives`] finds.
    pub(crate) landmarks: Vec<usize>,
    /// Set when the text is not PTX. There are then no modules.
    pub(crate) foreign: Option<Foreign>,
    lines: LineIndex,
    /// The text that this one was taken from, unparsed, until the next edit.
    taken_from: Option<Box<(Self, Origin)>>,
    /// Counts edits.
    revision: u32,
}

impl Document {
    /// Parses any text. Mistakes are in [`syntax_diagnostics`](Self::syntax_diagnostics).
    pub fn parse(text: impl Into<String>) -> Self {
        Loading::new(text).finish()
    }

    /// The whole text.
    #[inline]
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The modules. A dump has several, and text that is empty or not PTX has none.
    pub fn modules(&self) -> impl ExactSizeIterator<Item = Module<'_>> + Clone {
        (0..self.modules.len()).map(|index| Module::new(self, index))
    }

    /// The module at this index, from 0.
    pub fn module(&self, index: usize) -> Option<Module<'_>> {
        (index < self.modules.len()).then(|| Module::new(self, index))
    }

    /// Every instruction of every module, in text order.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.modules().flat_map(Module::instructions)
    }

    /// The node with this id, if it came from this document and no edit has re-parsed its item since.
    pub fn node(&self, id: NodeId) -> Option<Node<'_>> {
        Node::find(self, id)
    }

    /// The innermost node that holds the byte at `offset`.
    pub fn node_at(&self, offset: u32) -> Option<Node<'_>> {
        self.module_at(offset)?;
        Node::root(self, self.item_index(offset))?.innermost(offset)
    }

    /// The module that holds `offset`. The last one holds the end of the text.
    pub fn module_at(&self, offset: u32) -> Option<Module<'_>> {
        let item = self.item_index(offset);
        let index = self.modules.partition_point(|items| items.start <= item).checked_sub(1)?;
        Some(Module::new(self, index))
    }

    pub(crate) fn item_index(&self, offset: u32) -> usize {
        self.items.partition_point(|item| item.span.end <= offset)
    }

    /// The line and column of a byte offset. LF, CRLF and CR each end a line.
    ///
    /// In a document that was [`unwrapped`](Self::unwrapped), they are those of the [`original`](Self::original).
    pub fn position(&self, offset: u32) -> Position {
        let original = self.original();
        original.lines.position(&original.text, self.origin().map_or(offset, |origin| origin.offset(offset)))
    }

    /// The line of a byte offset in this very text, as [`line_span`](Self::line_span) counts them.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.lines.line(&self.text, offset)
    }

    /// How it came out of another text, if it was [`unwrapped`](Self::unwrapped) and has not been edited since.
    pub fn origin(&self) -> Option<&Origin> {
        self.taken_from.as_deref().map(|(_, origin)| origin)
    }

    /// The text that it came out of, which has lines but no modules. With no [`origin`](Self::origin), it is its own.
    pub fn original(&self) -> &Self {
        self.taken_from.as_deref().map_or(self, |(original, _)| original)
    }

    /// Where a span stood in the [`original`](Self::original).
    pub fn original_span(&self, span: Span) -> Span {
        let Some((original, origin)) = self.taken_from.as_deref() else { return span };
        let Span { start, end } = origin.span(span);
        let [start, end] = [start, end].map(|offset| boundary_before(&original.text, offset as usize) as u32);
        Span::new(start, end)
    }

    pub(crate) fn taken_from(self, original: &str, origin: Origin) -> Self {
        Self { taken_from: Some(Box::new((Loading::new(original).document, origin))), ..self }
    }

    /// A text that is not PTX has at least one.
    pub(crate) fn syntax_error_count(&self) -> usize {
        usize::from(self.foreign.is_some())
            + self.items.iter().map(|item| item.errors as usize).sum::<usize>()
    }

    /// The number of lines, counting the empty one after a final line break.
    pub fn line_count(&self) -> u32 {
        self.lines.line(&self.text, u32::MAX)
    }

    /// The offset at which a line starts, counted from 1, or the end of the text. It is quick however long the line is.
    pub fn line_start(&self, line: u32) -> u32 {
        self.lines.line_start(&self.text, line)
    }

    /// The bytes of a line, counted from 1, without its line break.
    pub fn line_span(&self, line: u32) -> Span {
        let start = self.lines.line_start(&self.text, line);
        let next = self.lines.line_start(&self.text, line.max(1).saturating_add(1));
        let content = self.text[start as usize..next as usize].trim_end_matches(['\r', '\n']);
        Span::new(start, start + content.len() as u32)
    }

    /// Converts a byte offset to UTF-16 units, which JavaScript counts in.
    pub fn utf16_offset(&self, offset: u32) -> u32 {
        self.lines.utf16_offset(&self.text, offset)
    }

    /// Converts UTF-16 units to a byte offset, rounding down inside a surrogate pair.
    pub fn byte_offset(&self, utf16_offset: u32) -> u32 {
        self.lines.byte_offset(&self.text, utf16_offset)
    }

    /// Replaces `span` with `replacement`, re-parsing only the items that this can change.
    ///
    /// # Errors
    ///
    /// If the span is not in the text, or the text would grow too long. Nothing is changed then.
    pub fn edit(&mut self, span: Span, replacement: &str) -> Result<(), EditError> {
        self.edit_items(span, replacement).map(drop)
    }

    pub(crate) fn edit_items(&mut self, span: Span, replacement: &str) -> Result<Splice, EditError> {
        self.check_edit(span, replacement)?;
        let was_refused = self.foreign.is_some_and(Foreign::is_refusal);
        self.taken_from = None;
        self.text.replace_range(span.range(), replacement);
        if was_refused || Foreign::refusal(&self.text).is_some() {
            let (text, removed) = (core::mem::take(&mut self.text), 0..self.items.len());
            self.replace(Self::parse(text));
            Ok(Splice { removed, added: self.items.len() })
        } else {
            self.revision = self.revision.wrapping_add(1);
            self.lines.edit(&self.text, span, replacement.len() as u32);
            let splice = self.reparse(span, replacement.len() as u32);
            self.survey();
            Ok(splice)
        }
    }

    /// Tells whether [`edit`](Self::edit) would refuse, without editing.
    ///
    /// # Errors
    ///
    /// The same as those of `edit`.
    pub fn check_edit(&self, span: Span, replacement: &str) -> Result<(), EditError> {
        let kept = self.text.len() - self.text.get(span.range()).ok_or(EditError::BadSpan)?.len();
        if kept + replacement.len() > MAX_TEXT_BYTES { Err(EditError::TooLong) } else { Ok(()) }
    }

    /// Puts another parse in this one's place. The ids of its old nodes then name nothing.
    pub fn replace(&mut self, other: Self) {
        *self = Self { revision: self.revision.wrapping_add(1), ..other };
        self.renew_identities();
    }

    fn renew_identities(&mut self) {
        self.identities.clear();
        identity::splice(&mut self.identities, 0..0, self.items.len(), self.revision);
    }

    /// Parses from the first item that looked at the edit, until an old boundary is met again.
    fn reparse(&mut self, removed: Span, inserted: u32) -> Splice {
        let shift = inserted.wrapping_sub(removed.len());
        let first =
            self.items.iter().position(|item| item.span.end + item.lookahead >= removed.start).unwrap_or(0);
        let mut kept = self
            .items
            .partition_point(|item| item.span.start < removed.end)
            .max(first + 1)
            .min(self.items.len());
        let mut offset = self.items.get(first).map_or(0, |item| item.span.start);
        for item in &mut self.items[kept..] {
            item.span = item.span.shifted(shift);
        }
        let (mut fresh, mut scratch) = (Vec::new(), Scratch::default());
        loop {
            kept += self.items[kept..].partition_point(|item| item.span.start < offset);
            if self.items.get(kept).map_or(self.text.len() as u32, |item| item.span.start) == offset {
                break;
            }
            let item = parse_item(&self.text, offset, &mut scratch);
            offset = item.span.end;
            fresh.push(item);
        }
        let splice = identity::splice(&mut self.identities, first..kept, fresh.len(), self.revision);
        self.items.splice(first..kept, fresh);
        splice
    }

    /// Works out what depends on more than one item.
    fn survey(&mut self) {
        let has_structure =
            self.items.iter().any(|item| matches!(item.kind(), Some(Kind::Version | Kind::Function)));
        self.foreign = if has_structure {
            None
        } else {
            Foreign::recognize(&self.text, self.items.iter().map(|item| item.errors as usize).sum())
        };
        self.modules = if self.foreign.is_some() { Vec::new() } else { module::split(&self.items) };
        self.module_tables = self.modules.iter().map(|_| SideTable::default()).collect();
        self.landmarks = module::landmarks(&self.items);
    }
}

/// A parse that is under way, for a caller that must not be blocked for long.
#[derive(Debug)]
pub struct Loading {
    document: Document,
    scratch: Scratch,
    offset: usize,
}

impl Loading {
    /// Starts to parse `text`.
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        let foreign = Foreign::refusal(&text);
        let lines = LineIndex::new(if foreign == Some(Foreign::TooLong) { "" } else { &text });
        let offset = if foreign.is_some() { text.len() } else { 0 };
        let document = Document {
            text,
            items: Vec::new(),
            identities: Vec::new(),
            modules: Vec::new(),
            module_tables: Vec::new(),
            landmarks: Vec::new(),
            foreign,
            lines,
            taken_from: None,
            revision: 0,
        };
        Self { document, scratch: Scratch::default(), offset }
    }

    /// Parses whole items until `bytes` more are done, and returns the bytes still to do.
    pub fn advance(&mut self, bytes: usize) -> usize {
        let Document { text, items, .. } = &mut self.document;
        let goal = self.offset.saturating_add(bytes).min(text.len());
        while self.offset < goal {
            let item = parse_item(text, self.offset as u32, &mut self.scratch);
            self.offset = item.span.end as usize;
            items.push(item);
        }
        text.len() - self.offset
    }

    /// Parses whatever is left.
    pub fn finish(mut self) -> Document {
        self.advance(usize::MAX);
        self.document.renew_identities();
        if self.document.foreign.is_none() {
            self.document.survey();
        }
        self.document
    }
}

/// Why [`Document::edit`] refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EditError {
    /// The span is backwards, past the end, or inside a character.
    BadSpan,
    /// The text would be longer than [`MAX_TEXT_BYTES`].
    TooLong,
}

impl fmt::Display for EditError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadSpan => formatter.write_str("the span is not a range of the text"),
            Self::TooLong => write!(formatter, "the text would be longer than {} MiB", MAX_TEXT_BYTES >> 20),
        }
    }
}

impl core::error::Error for EditError {}
