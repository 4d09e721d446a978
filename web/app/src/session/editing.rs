//! What an edit means for the workspace. One that replaces the whole text starts another, and undoing it goes back.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
    ops::Range,
    rc::Rc,
};

use leptos::prelude::*;
use ptxplore_core::{Document, Span};
use ptxplore_web::{
    anchor::differs_only_in_spacing,
    workspace::{Attachments, Setup, Unchanged},
};

use super::{SaveRecord, Session, Target};
use crate::{config::HostEvent, intake::paste_unwrapper, model::lines::source_names, state::definitions};

/// How many replaced workspaces the editor's undo can lead back to. Their drafts stay in any case.
const MOST_REPLACED: usize = 20;

/// An edit that the editor is about to show.
pub struct Edit<'a> {
    pub removed: Span,
    pub inserted: &'a str,
    /// The parts of the two that differ. Replacing every match of a search makes many.
    pub changes: Vec<(Span, Range<usize>)>,
    pub cause: Cause,
}

/// The `Cause` of `ts/host.ts`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Input,
    /// It stays the same work, as after a fix or formatting.
    Rewrite,
    /// Undo or redo.
    History,
}

/// A workspace that another has replaced, without its text.
#[derive(Clone)]
pub struct Replaced {
    pub record: Rc<SaveRecord>,
    pub setup: Setup,
    pub attachments: Attachments,
    pub fingerprint: u64,
    /// Its files came before any PTX, and wait for it.
    pub is_blank: bool,
    /// The fingerprints of its functions' names.
    functions: HashSet<u64>,
}

impl Replaced {
    /// Whether a text is this one's, built again. An untouched example has nothing of the user's to hand on.
    pub fn is_rebuilt_as(&self, document: &Document, name: Option<&str>) -> bool {
        let shares_function =
            || definitions(document).any(|new| self.functions.contains(&fingerprint(new.name())));
        let shares_source = || {
            let named = source_names(document);
            self.attachments.sources.iter().any(|source| named.contains(&source.name))
        };
        let shares_name = name.is_some() && name == self.setup.name.as_deref();
        self.record.is_kept() && (self.is_blank || shares_name || shares_function() || shares_source())
    }

    /// What a rebuilt text takes over.
    pub fn inheritance(&self, name: Option<String>, breakpoints: Vec<u32>) -> (Setup, Attachments) {
        let mut attachments = Attachments { original: None, ..self.attachments.clone() };
        for log in attachments.log.iter_mut().chain(&mut attachments.listing) {
            log.is_of_earlier_build = !self.is_blank;
        }
        (Setup { name, launches: self.setup.launches.clone(), breakpoints }, attachments)
    }
}

pub fn fingerprint(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

impl Session {
    /// Tells whether the edit was made.
    pub fn edit(self, edit: &Edit<'_>) -> bool {
        let (is_input, text) = (self.config.is_page && edit.cause == Cause::Input, edit.inserted);
        // What `ptxas` said is about the text, and no part of it.
        if is_input
            && text.trim_start().starts_with("ptxas ")
            && text.contains(" : ")
            && !text.contains("\n.version")
        {
            self.open_files(vec![gloo::file::File::new("the pasted text", text)], Target::Source);
            return false;
        }
        let document = self.explorer.document.read_untracked();
        let (length, is_all) =
            (document.text().len() as u32, edit.removed.len() as usize == document.text().len());
        let is_whole = is_all
            && edit.changes.len() == 1
            && self.config.is_page
            && edit.cause != Cause::Rewrite
            && !differs_only_in_spacing(document.text(), edit.inserted);
        drop(document);
        // Cutting the whole text and pasting it back is no new work either.
        let position = |replaced: &Vec<Replaced>| {
            let wanted = fingerprint(edit.inserted);
            let found = replaced.iter().rposition(|old| old.fingerprint == wanted);
            found.filter(|&index| edit.cause == Cause::History || length == 0 && index + 1 == replaced.len())
        };
        let returning = is_whole.then(|| self.replaced.with_value(position)).flatten();
        // Deleting or changing the only character is just typing.
        let is_whole = is_whole && (length != 1 || returning.is_some());
        let starts_another = is_whole && (length > 0 || returning.is_some());
        if starts_another && returning.is_none() && !self.may_replace() {
            return false;
        }
        let verdict = self.explorer.document.read_untracked().check_edit(edit.removed, edit.inserted);
        if let Err(error) = verdict {
            self.explorer.notice.set(Some(format!("That edit was not made: {error}.")));
            return false;
        }
        let left = starts_another.then(|| self.leave());
        let changes = edit.changes.iter().map(|(span, range)| (*span, &edit.inserted[range.clone()]));
        self.explorer.edit(edit.removed, edit.inserted, changes);
        self.config.announce(HostEvent::Change);

        let returning = returning.map(|index| self.replaced.write_value().remove(index));
        self.replaced.update_value(|replaced| {
            replaced.extend(left.filter(|_| length > 0));
            replaced.drain(..replaced.len().saturating_sub(MOST_REPLACED));
        });
        match returning {
            Some(old) => self.return_to(old),
            None if is_whole => self.start_afresh(starts_another),
            None => self.changed(|unchanged| unchanged.after_edit(edit.removed, length)),
        }
        if is_input && is_all && text.len() > 1 && self.explorer.document.read_untracked().may_be_wrapped() {
            let edits = self.explorer.edits.get_untracked();
            self.explorer.downloads.once_arrived(paste_unwrapper(), move |unwrap| unwrap(self, edits));
        }
        true
    }

    /// Takes the editor's whole text, after an edit that could not be passed on.
    pub fn reset_text(self, text: String) {
        self.explorer.replace(Document::parse(text));
        self.config.announce(HostEvent::Change);
        self.changed(|_| Unchanged::default());
    }

    pub(super) fn leave(self) -> Replaced {
        let document = self.explorer.document.get_untracked();
        Replaced {
            record: self.set_aside(),
            setup: self.explorer.setup.get_untracked(),
            attachments: self.explorer.attachments.get_untracked(),
            fingerprint: fingerprint(document.text()),
            is_blank: document.text().trim().is_empty(),
            functions: definitions(&document).map(|function| fingerprint(function.name())).collect(),
        }
    }

    fn return_to(self, old: Replaced) {
        self.explorer.setup.set(old.setup);
        self.explorer.attachments.set(old.attachments);
        self.undo.set(None);
        self.make_current(old.record);
        self.save_again();
    }

    /// A text that is typed or pasted into a blank one stays in its workspace.
    fn start_afresh(self, is_another: bool) {
        let explorer = self.explorer;
        if is_another || !self.record.read_value().is_kept() {
            let last = self.replaced.read_value().last().cloned();
            let rebuilt = last.filter(|last| last.is_rebuilt_as(&explorer.document.read_untracked(), None));
            let breakpoints = explorer.setup.read_untracked().breakpoints.clone();
            let (setup, attachments) =
                rebuilt.map(|last| last.inheritance(None, breakpoints)).unwrap_or_default();
            explorer.setup.set(setup);
            explorer.attachments.set(attachments);
            self.make_current(SaveRecord::new());
        }
        self.changed(|_| Unchanged::default());
    }
}
