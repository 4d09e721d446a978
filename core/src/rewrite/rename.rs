//! Renaming a symbol, and proving that every name still means what it did.

use alloc::{string::String, vec::Vec};

use super::{
    Error,
    bindings::{Bindings, NameBinding, count},
    is_name, is_name_character, refuse_errors, splice,
};
use crate::{
    Document, Span,
    model::split_number,
    syntax::{Field, Kind, Module, Node},
};

/// Renames a register, label, parameter, variable or function wherever its module means it.
///
/// `node` is a use of the name, or a declaration: a declarator, function or labelled statement, or its name.
/// To rename the range `%r<4>`, pass its declaration and a new stem: `%n` turns `%r2` into `%n2`.
///
/// ```
/// use ptxplore_core::{Document, rewrite::rename};
///
/// let document = Document::parse(".entry k() { L: { L: bra L; } bra L; }");
/// let outer = document.node_at(13).unwrap();
/// assert_eq!(rename(outer, "TOP")?.text(), ".entry k() { TOP: { L: bra L; } bra TOP; }");
/// # Ok::<(), ptxplore_core::rewrite::Error>(())
/// ```
///
/// # Errors
///
/// If the new name is malformed, collides or captures, or the module has a syntax error, which may hide a use.
pub fn rename(node: Node<'_>, new: &str) -> Result<Document, Error> {
    Ok(renamed(node, new)?.0)
}

/// What [`rename`] changes: each span with its new text, in text order.
///
/// # Errors
///
/// Those of [`rename`].
pub fn rename_edits(node: Node<'_>, new: &str) -> Result<Vec<(Span, String)>, Error> {
    Ok(renamed(node, new)?.1)
}

/// Tells whether [`rename`] would refuse a node whatever the new name is.
///
/// # Errors
///
/// Those of [`rename`] that do not depend on the new name.
pub fn check_rename(node: Node<'_>) -> Result<(), Error> {
    Renaming::of(node)?.check_old_name()
}

/// A symbol that is to be renamed.
struct Renaming<'a> {
    module: Module<'a>,
    before: Bindings<'a>,
    number: usize,
    old: &'a str,
}

impl<'a> Renaming<'a> {
    fn of(node: Node<'a>) -> Result<Self, Error> {
        let name = node.child(Field::Name).unwrap_or(node);
        let module = node.document().module_at(name.span().start).ok_or(Error::NotDeclared)?;
        refuse_errors(module.syntax_diagnostics())?;
        let before = Bindings::of(module);
        match before.names.iter().find(|(span, _)| *span == name.span()) {
            Some(&(_, NameBinding::Symbol(number))) => Ok(Self { module, before, number, old: name.text() }),
            _ => Err(Error::NotDeclared),
        }
    }

    fn check_old_name(&self) -> Result<(), Error> {
        let declaration = self.before.symbols[self.number];
        let is_member = declaration.child(Field::Name).is_none_or(|declared| declared.text() != self.old);
        if is_member || is_in_label_range(&self.before, declaration, self.old) {
            return Err(Error::InRange);
        }
        if is_in_unclear_debug_data(self.module, &self.before, declaration, self.old) {
            return Err(Error::Ambiguous);
        }
        Ok(())
    }
}

fn renamed(node: Node<'_>, new: &str) -> Result<(Document, Vec<(Span, String)>), Error> {
    let (renaming, text) = (Renaming::of(node)?, node.document().text());
    let Renaming { module, ref before, number, old } = renaming;
    let declaration = before.symbols[number];
    // The digits that end a range's stem would be read as part of each number.
    if !is_name(new) || count(declaration).is_some() && split_number(new).is_some() {
        return Err(Error::InvalidName(new.into()));
    }
    renaming.check_old_name()?;
    if is_in_label_range(before, declaration, new) {
        return Err(Error::Capture);
    }

    let uses = before.names.iter().filter(|(_, binding)| *binding == NameBinding::Symbol(number));
    let mut spans: Vec<_> =
        uses.map(|(span, _)| Span::new(span.start, span.start + old.len() as u32)).collect();
    spans.sort_unstable();
    // In compact text, only its `%` parts a name from the word before it.
    let gap = |span: Span| if text[..span.start as usize].ends_with(is_name_character) { " " } else { "" };
    let changes: Vec<_> = spans.into_iter().map(|span| (span, [gap(span), new].concat())).collect();
    let renamed = Document::parse(splice(text, changes.iter().map(|(span, new)| (*span, new.as_str()))));

    let parsed =
        renamed.module(module.index()).filter(|module| refuse_errors(module.syntax_diagnostics()).is_ok());
    let after = Bindings::of(parsed.ok_or_else(|| Error::InvalidName(new.into()))?);
    if after.repeats > before.repeats {
        return Err(Error::Collision);
    }
    if !before.names.iter().map(|name| name.1).eq(after.names.iter().map(|name| name.1)) {
        return Err(Error::Capture);
    }
    Ok((renamed, changes))
}

/// Whether a `B<3>` in the label's function stands for `name`.
fn is_in_label_range(bindings: &Bindings<'_>, label: Node<'_>, name: &str) -> bool {
    let Some((stem, number)) = split_number(name).filter(|_| label.kind() == Kind::Label) else {
        return false;
    };
    bindings.label_ranges.iter().any(|&range| {
        range.item() == label.item()
            && range.child(Field::Base).is_some_and(|base| base.text() == stem)
            && count(range) > Some(number)
    })
}

fn is_in_unclear_debug_data(
    module: Module<'_>,
    bindings: &Bindings<'_>,
    declaration: Node<'_>,
    name: &str,
) -> bool {
    let text = module.document().text();
    let is_unclear = |(span, binding): &(Span, NameBinding)| {
        *binding == NameBinding::Ambiguous && &text[span.range()] == name
    };
    let mut dwarf_lines = module.nodes().filter(|item| item.kind() == Kind::DwarfLine);
    let mentions =
        |line: Node<'_>| line.text().split(|c| c != '%' && !is_name_character(c)).any(|word| word == name);
    declaration.kind() != Kind::Function && bindings.names.iter().any(is_unclear) || dwarf_lines.any(mentions)
}
