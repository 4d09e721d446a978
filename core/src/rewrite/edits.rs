//! Replacing, inserting and removing statements.

use alloc::{format, string::String, vec::Vec};

use super::{Error, Statement, splice};
use crate::{
    Document, Span,
    syntax::{Field, Node, TokenKind},
};

/// Changes to the statements of one document. They are made together, so its nodes stay good until then.
///
/// Each method fails with [`Error::NotAStatement`] unless its node is a statement of a block or snippet in
/// that document.
#[derive(Clone, Debug)]
pub struct Edits<'a> {
    document: &'a Document,
    changes: Vec<(Span, String)>,
}

impl<'a> Edits<'a> {
    /// No changes yet.
    pub fn new(document: &'a Document) -> Self {
        Self { document, changes: Vec::new() }
    }

    /// Puts `new` in the place of a statement. The comments around it stay.
    pub fn replace(&mut self, old: Node<'a>, new: &Statement) -> Result<(), Error> {
        let span = self.span_of(old)?;
        self.changes.push((span, format!("{}{new}{}", self.space_before(span), line_end_of(new))));
        Ok(())
    }

    /// Puts `new` before a statement, and after anything already put there.
    pub fn insert_before(&mut self, next: Node<'a>, new: &Statement) -> Result<(), Error> {
        let span = self.span_of(next)?;
        let text =
            format!("{}{new}\n{}", self.space_before(span), self.indentation(span).unwrap_or_default());
        self.changes.push((Span::at(span.start), text));
        Ok(())
    }

    /// Puts `new` after a statement, its trailing comment, and anything already put there.
    pub fn insert_after(&mut self, previous: Node<'a>, new: &Statement) -> Result<(), Error> {
        let span = self.span_of(previous)?;
        let end = self.end_of_comments(span.end);
        let ends_line = self.rest_of_line(end).is_some();
        let indentation = self.indentation(span).unwrap_or_default();
        self.changes
            .push((Span::at(end), format!("\n{indentation}{new}{}", if ends_line { "" } else { "\n" })));
        Ok(())
    }

    /// Removes a statement, and its line if nothing else is on it.
    pub fn remove(&mut self, old: Node<'a>) -> Result<(), Error> {
        let span = self.span_of(old)?;
        self.changes.push((span, self.space_before(span).into()));
        Ok(())
    }

    /// The document with the changes made.
    ///
    /// # Errors
    ///
    /// If a statement was replaced or removed twice, or changed inside a block that was.
    pub fn apply(mut self) -> Result<Document, Error> {
        self.changes.sort_by_key(|(span, _)| *span);
        if self.changes.windows(2).any(|pair| pair[0].0.end > pair[1].0.start) {
            return Err(Error::Overlap);
        }
        for index in 0..self.changes.len() {
            let (span, text) = &self.changes[index];
            let before = index.checked_sub(1).map_or(0, |before| self.changes[before].0.end);
            let after = self.changes.get(index + 1).map_or(u32::MAX, |(after, _)| after.start);
            let line = text.is_empty().then(|| self.whole_line(*span)).flatten();
            if let Some(line) = line.filter(|&line| Span::new(before, after).covers(line)) {
                self.changes[index].0 = line;
            }
        }
        let changes = self.changes.iter().map(|(span, text)| (*span, text.as_str()));
        Ok(Document::parse(splice(self.document.text(), changes)))
    }

    fn span_of(&self, node: Node<'a>) -> Result<Span, Error> {
        let is_statement = core::ptr::eq(node.document(), self.document) && node.field() == Field::Statement;
        if is_statement { Ok(node.span()) } else { Err(Error::NotAStatement) }
    }

    /// What keeps new text from joining a `.loc` or `.target` before it, which has no `;`.
    fn space_before(&self, span: Span) -> &'static str {
        if self.document.text()[..span.start as usize].ends_with(super::is_name_character) { " " } else { "" }
    }

    /// The blanks before `span`, if it starts its line.
    fn indentation(&self, span: Span) -> Option<&'a str> {
        let before = &self.document.text()[..span.start as usize];
        let above = before.trim_end_matches([' ', '\t']);
        (above.is_empty() || above.ends_with(['\n', '\r'])).then(|| &before[above.len()..])
    }

    /// The offset of the next line, if only blanks come before it.
    fn rest_of_line(&self, offset: u32) -> Option<u32> {
        let text = self.document.text();
        let rest = text[offset as usize..].trim_start_matches([' ', '\t']);
        let next = ["\r\n", "\n", "\r"].iter().find_map(|line_break| rest.strip_prefix(line_break))?;
        Some((text.len() - next.len()) as u32)
    }

    fn whole_line(&self, span: Span) -> Option<Span> {
        Some(Span::new(span.start - self.indentation(span)?.len() as u32, self.rest_of_line(span.end)?))
    }

    /// The end of the comments that follow `offset` on its line.
    fn end_of_comments(&self, mut offset: u32) -> u32 {
        let text = self.document.text();
        loop {
            let start = (text.len() - text[offset as usize..].trim_start_matches([' ', '\t']).len()) as u32;
            match self.document.tokens(Span::new(start, start + 1)).first() {
                Some(token) if token.kind == TokenKind::Comment => offset = token.span.end,
                _ => return offset,
            }
        }
    }
}

/// What keeps a statement with no `;`, such as a `.loc`, from joining the text after it.
fn line_end_of(statement: &Statement) -> &'static str {
    if statement.0.ends_with([';', ':', '}']) { "" } else { "\n" }
}
