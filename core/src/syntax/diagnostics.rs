//! A document's syntax diagnostics: the errors of its items, and those that need the whole text.

use alloc::{format, vec::Vec};

use super::{
    Document, Kind, Module, Node, Version,
    arena::{ParsedItem, Rare},
    parser::{Scratch, is_name_like, parse_item},
};
use crate::{Code, Diagnostic, Severity, Span, diagnostic::DiagnosticList};

impl Document {
    /// The syntax errors, and notes on what was assumed about pasted text, in text order.
    pub fn syntax_diagnostics(&self) -> Vec<Diagnostic> {
        self.syntax_report().finish()
    }

    pub(crate) fn syntax_report(&self) -> DiagnosticList {
        let mut report = DiagnosticList::default();
        if let Some(foreign) = self.foreign {
            report.push(foreign.diagnostic());
            return report;
        }
        self.paste_notes().into_iter().flatten().for_each(|note| report.push(note));
        for module in self.modules() {
            report_module(module, &mut report);
        }
        report
    }

    /// One note for each way in which the text differs from a file that `ptxas` would take.
    fn paste_notes(&self) -> [Option<Diagnostic>; 4] {
        let first = |pick: fn(&Rare) -> Option<Span>| {
            self.items.iter().find_map(|item| Some(pick(item.rare.as_ref()?)?.shifted(item.span.start)))
        };
        let wrapper = self.modules().find_map(|module| module.directive(Kind::Wrapper));
        let second_module = self.modules().nth(1).and_then(|module| module.directive(Kind::Version));
        [
            first(|rare| rare.first_unusual_space).map(|span| self.unusual_space_note(span)),
            first(|rare| rare.first_demangled_name).map(|span| {
                Diagnostic::note(
                    Code::DemangledNames,
                    span,
                    "names are demangled C++, and each is read as one name",
                )
                .with_help(
                    "`ptxas` needs the mangled names: in Compiler Explorer, turn off “Demangle identifiers”",
                )
            }),
            wrapper.map(|wrapper| {
                Diagnostic::note(
                    Code::Wrapper,
                    self.first_line_of(wrapper),
                    "text around the PTX, such as this, is skipped",
                )
                .with_help("`ptxas` would refuse code fences and banners")
            }),
            second_module.map(|version| {
                let message =
                    format!("the text holds {} modules; the second starts here", self.modules.len());
                Diagnostic::note(Code::SeveralModules, version.span(), message)
                    .with_help("`ptxas` takes one module at a time")
            }),
        ]
    }

    fn unusual_space_note(&self, span: Span) -> Diagnostic {
        let character = self.text()[span.range()].chars().next().unwrap_or_default();
        let (name, help) = match character {
            '\0' => ("a NUL byte", "a C string's closing NUL does not belong in a file"),
            '\u{FEFF}' => ("a byte-order mark", "`ptxas` takes only ASCII outside comments"),
            '\u{A0}' => {
                ("a no-break space", "`ptxas` takes only ASCII outside comments; web pages add these")
            }
            _ => ("an invisible character", "`ptxas` takes only ASCII outside comments"),
        };
        let message =
            format!("{name} (U+{:04X}), and any more like it, is read as a space", u32::from(character));
        Diagnostic::note(Code::UnusualSpace, span, message).with_help(help)
    }

    fn first_line_of(&self, node: Node<'_>) -> Span {
        let span = node.span();
        Span::new(span.start, span.start + super::lexer::line_length(node.text()) as u32)
    }
}

impl Module<'_> {
    /// Those of the document's [syntax diagnostics](Document::syntax_diagnostics) that are about this
    /// module. Other modules' errors do not count toward the limit.
    pub fn syntax_diagnostics(self) -> Vec<Diagnostic> {
        self.syntax_report().finish()
    }

    pub(crate) fn syntax_report(self) -> DiagnosticList {
        let mut report = DiagnosticList::default();
        let notes = self.document().paste_notes().into_iter().flatten();
        notes.filter(|note| self.span().covers(note.span)).for_each(|note| report.push(note));
        report_module(self, &mut report);
        report
    }
}

fn report_module(module: Module<'_>, report: &mut DiagnosticList) {
    let document = module.document();
    let newer = module.version().filter(|&version| version > Version::LATEST);
    let mut bad_names = Vec::new();
    for item in module.parsed_items().iter().filter(|item| item.errors > 0) {
        // In a module newer than we know, an unknown directive is a warning, and only the diagnostic tells
        // which it is.
        let needs_messages = !report.is_full() || newer.is_some();
        let errors = if needs_messages { error_diagnostics(document, item) } else { Vec::new() };
        let only_counted = item.errors as usize - errors.len();
        let text = &document.text()[item.span.start as usize..];
        // A label is used above its declaration too.
        let declared = errors.iter().filter(|error| error.code == Code::BadName && !report.is_full());
        declared.for_each(|error| {
            bad_names.push((&text[error.span.range()], item.span.start + error.span.start))
        });
        for mut error in errors {
            if repeats_bad_name(document.text(), item.span.start + error.span.start, &bad_names) {
                continue;
            }
            if error.code == Code::UnknownDirective && newer.is_some() {
                error.severity = Severity::Warning;
                error.help = Some(format!("it may be new since PTX {}", Version::LATEST));
            }
            report.push(error.shifted(item.span.start));
        }
        report.omit(only_counted, true);
    }
    let Some(header) = module.directive(Kind::Version) else {
        if let Some(first) = module.nodes().find(|node| node.kind() != Kind::Wrapper) {
            let note = Diagnostic::note(
                Code::Snippet,
                document.first_line_of(first),
                "there is no `.version`, so this is read as a snippet",
            );
            report.push(note.with_help(
                "`ptxas` needs a whole module: `.version`, `.target`, declarations and functions",
            ));
        }
        return;
    };
    if let Some(version) = newer {
        let message = format!("PTX {version} is newer than {}, the latest known here", Version::LATEST);
        report.push(Diagnostic::note(Code::NewerVersion, header.span(), message));
    }
    for fragment in module.nodes().filter(|node| node.kind() == Kind::Fragment) {
        // A fragment that starts with an error is some other mistake, and has been reported.
        if !fragment.children().next().is_some_and(Node::is_broken) {
            report.push(outside_function(fragment));
        }
    }
}

/// Whether an error is at a name that has one already, where it is first declared.
fn repeats_bad_name(text: &str, offset: u32, bad_names: &[(&str, u32)]) -> bool {
    if bad_names.is_empty() {
        return false;
    }
    let start = text[..offset as usize].trim_end_matches(is_name_like).len();
    let word = &text[start..text.len() - text[start..].trim_start_matches(is_name_like).len()];
    // A guard's `@` and `!` are no part of its name.
    let first =
        bad_names.iter().find(|(name, _)| *name == word || *name == word.trim_start_matches(['@', '!']));
    first.is_some_and(|&(_, declared)| declared != offset)
}

/// The first errors of an item. If they were only counted, it is parsed again.
fn error_diagnostics(document: &Document, item: &ParsedItem) -> Vec<Diagnostic> {
    match item.rare.as_ref().filter(|rare| !rare.error_diagnostics.is_empty()) {
        Some(rare) => rare.error_diagnostics.clone(),
        None => {
            let again = parse_item(document.text(), item.span.start, &mut Scratch::default());
            again.rare.map(|rare| rare.error_diagnostics).unwrap_or_default()
        }
    }
}

fn outside_function(fragment: Node<'_>) -> Diagnostic {
    let span = fragment.document().first_line_of(fragment);
    if fragment.text().starts_with('}') {
        let brace = Span::new(span.start, span.start + 1);
        return Diagnostic::error(Code::UnexpectedToken, brace, "this `}` closes nothing").with_fix(
            "Remove `}`",
            brace,
            "",
        );
    }
    Diagnostic::error(Code::Misplaced, span, "this is outside any function")
        .with_help("statements belong in the body of an `.entry` or `.func`; is there a `}` too many above?")
}
