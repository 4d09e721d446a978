//! PTX that was found in a file or a paste, and what came with it.

use ptxplore_core::{
    Diagnostic, Document,
    cost::{Complaint, is_listing},
    summary::Assembled,
};

use crate::workspace::{Attachments, Compared, File, Log, Original};

/// What NVIDIA's tools said about a text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reports {
    pub log: Option<Log>,
    pub listing: Option<Log>,
}

/// The attachments that a text brings along.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    pub reports: Reports,
    pub original: Option<Original>,
    /// The old side of a diff.
    pub older: Option<File>,
}

impl Log {
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), is_of_earlier_build: false, quotes: Vec::new() }
    }

    /// The figures of some functions, if there are any.
    pub fn of_figures(functions: &[Assembled]) -> Option<Self> {
        (!functions.is_empty()).then(|| Self::new(&String::from_iter(functions.iter().map(Assembled::usage))))
    }

    /// Remembers the lines that it complains of, so that the complaints follow them through edits.
    ///
    /// In the editor, so many lines stand `above` those of the document.
    pub fn quoting(self, document: &Document, above: u32) -> Self {
        let lines = Complaint::read(&self.text).into_iter().filter_map(|complaint| complaint.line);
        let quote = |line: u32| (line.saturating_add(above), Complaint::quote(document, line).to_owned());
        Self { quotes: lines.filter(|_| !document.text().trim().is_empty()).map(quote).collect(), ..self }
    }

    /// Its complaints about lines that are still as they were.
    pub fn diagnostics(&self, document: &Document) -> Vec<Diagnostic> {
        let mut quotes = self.quotes.iter();
        let place = |complaint: Complaint| {
            let line = match complaint.line.map(|line| (line, quotes.next())) {
                Some((line, Some((_, quoted)))) if quoted.is_empty() => {
                    Some(line).filter(|_| !self.is_of_earlier_build)
                }
                Some((_, Some((line, quoted)))) => Some(Complaint::follow(document, *line, quoted)?),
                _ if self.is_of_earlier_build => return None,
                named => named.map(|(line, _)| line),
            };
            complaint.diagnostic(document, line)
        };
        Complaint::read(&self.text).into_iter().filter_map(place).collect()
    }
}

impl Reports {
    /// Those of a text that is no PTX.
    pub fn read(text: &str) -> Self {
        match is_listing(text) {
            true => Self::within(text, |_| true),
            false => Self { log: Some(Log::new(text)), listing: None },
        }
    }

    /// The figures, the listing and some of the complaints in a text that has much else.
    fn within(text: &str, is_wanted: fn(&Complaint) -> bool) -> Self {
        let mut log = String::from_iter(Assembled::read(text).iter().map(Assembled::usage));
        for line in text.lines().filter(|line| Complaint::read(line).iter().any(is_wanted)) {
            log.extend([line, "\n"]);
        }
        Self {
            log: (!log.is_empty()).then(|| Log::new(&log)),
            listing: is_listing(text).then(|| Log::new(text)),
        }
    }

    /// Tells whether any was replaced.
    pub fn attach(self, attachments: &mut Attachments) -> bool {
        let mut replaces = false;
        for (new, old) in [(self.log, &mut attachments.log), (self.listing, &mut attachments.listing)] {
            replaces |= new.is_some_and(|new| old.replace(new).is_some());
        }
        replaces
    }
}

impl Findings {
    /// The text for the editor and what goes with it, if a document has PTX inside it.
    pub fn unwrap(name: &str, outer: &Document) -> Option<(String, Self)> {
        let inner = outer.unwrapped()?;
        let (origin, is_one_module) = (inner.origin()?, inner.modules().len() == 1);
        let note = origin.note().message + &origin.caveat().map(|it| format!("; {it}")).unwrap_or_default();
        let mut reports =
            Reports::within(outer.text(), if is_one_module { |it| it.line.is_some() } else { |_| false });
        reports.log = reports.log.map(|log| log.quoting(&inner, inner.position(0).line - 1));
        let older = inner
            .old_side()
            .map(|old| File { name: "the text before it".into(), text: old.text_in_place().into() });
        let original = Some(Original { name: name.into(), note, text: outer.text().into() });
        Some((inner.text_in_place(), Self { reports, original, older }))
    }

    /// What `cuobjdump` printed beside the PTX of a dump.
    pub fn of_dump(document: &Document) -> Self {
        let dump = Some(document.text()).filter(|text| text.contains("Fatbin elf code"));
        Self {
            reports: dump.map(|text| Reports::within(text, |_| false)).unwrap_or_default(),
            ..Self::default()
        }
    }

    pub fn attach(self, attachments: &mut Attachments) {
        self.reports.attach(attachments);
        attachments.original = self.original;
        if self.older.is_some() {
            (attachments.other, attachments.compared) =
                (self.older, Compared { is_older: true, ..Compared::default() });
        }
    }
}
