//! `.file`, `.loc` and the sections that they refer to.

use alloc::format;

use logos::Logos;

use super::{
    context::{Context, Verdict},
    gates::since,
};
use crate::{
    Code, Diagnostic, Span,
    scope::{Meaning, Symbol},
    syntax::{Field, Node, ast::Loc, lexer::Lexeme},
    task::Pace,
    words::quoted,
};

fn place(loc: Loc<'_>) -> [u64; 3] {
    let mut numbers = loc.node().children().map(|number| number.value().and_then(|number| number.as_u64()));
    [(); 3].map(|()| numbers.next().flatten().unwrap_or(0))
}

fn label_at(holder: Node<'_>, name: Span) -> Symbol {
    Symbol { declaration: holder.id(), name, count: None, meaning: Meaning::Label }
}

/// The number in the `file` field of `holder`, and where it is.
fn file_number(holder: Node<'_>) -> Option<(u64, Span)> {
    let number = holder.child(Field::File)?;
    Some((number.value()?.as_u64()?, number.span()))
}

impl<'a> Context<'a, '_> {
    pub fn file(&mut self, file: Node<'a>) -> Verdict {
        if let Some((number, span)) = file_number(file)
            && let Some(first) = self.state.debug.files.insert(number, span)
        {
            let error = Diagnostic::error(Code::Duplicate, span, format!("there is already a file {number}"));
            return Err(error.with_related(first, "declared here").into());
        }
        file.child(Field::Timestamp)
            .map_or(Ok(()), |time| self.feature(since!(3, 2), time, "a file's timestamp"))
    }

    pub fn loc(&mut self, loc: Loc<'a>) {
        // A snippet may have been cut off from whatever it refers to.
        if self.state.is_snippet {
            return;
        }
        if let Some(call) = loc.inlined_at() {
            self.report_failure(self.inlined_at(call));
            let name =
                loc.node().child(Field::FunctionName).map(|name| name.child(Field::Base).unwrap_or(name));
            let names = &mut self.state.debug.function_names;
            if let Some(label) = name.filter(|name| {
                !name.text().starts_with('.') && names.lookup(self.text, name.text()).is_none()
            }) {
                names.declare(self.text, label_at(label, label.span()));
            }
        }
        self.state.debug.places.insert(place(loc));
    }

    fn inlined_at(&self, call: Loc<'a>) -> Verdict {
        self.directive_gate("inlined_at", call.node())?;
        let [file, line, column] = place(call);
        if self.state.debug.places.contains(&[file, line, column]) {
            return Ok(());
        }
        let message =
            format!("the place of this call needs a `.loc {file} {line} {column}` of its own above");
        Err(Diagnostic::error(Code::Undeclared, call.node().span(), message).into())
    }

    pub async fn section(&mut self, section: Node<'a>, pace: &Pace) {
        self.state.debug.has_section = true;
        // Lexing the runs that have labels costs no memory, as turning their rows into nodes would.
        for run in section.children_in(Field::Data) {
            // A run has up to 256 rows.
            pace.spend(32).await;
            if !run.text().contains(':') {
                continue;
            }
            let mut word = None;
            for (lexeme, range) in Lexeme::lexer(run.text()).spanned() {
                let span = Span::new(range.start as u32, range.end as u32).shifted(run.span().start);
                match lexeme {
                    Ok(Lexeme::Word | Lexeme::PercentWord) => word = Some(span),
                    Ok(Lexeme::Colon) => {
                        word.take().into_iter().for_each(|name| self.section_label(run, name))
                    }
                    _ => {}
                }
            }
        }
        self.report_failure(self.directive_gate(".section", section));
    }

    fn section_label(&mut self, run: Node<'a>, name: Span) {
        // The `::` of a demangled name makes no label.
        if self.text[name.end as usize..].starts_with("::") {
            return;
        }
        if let Some(first) = self.state.debug.section_labels.declare(self.text, label_at(run, name)) {
            let message = format!("{} is already a label in a section", quoted(&self.text[name.range()]));
            self.report(
                Diagnostic::error(Code::Duplicate, name, message).with_related(first.name, "declared here"),
            );
        }
    }

    pub fn source_section(&mut self, section: Node<'a>) -> Verdict {
        self.state.debug.source_files.extend(section.children().filter_map(file_number));
        self.directive_gate(".nv_intermediate_source_section", section)
    }

    pub fn end_of_debug_info(&mut self) {
        let debug = core::mem::take(&mut self.state.debug);
        if let Some(option) = self.state.header.debug.filter(|_| !debug.has_section) {
            let error = Diagnostic::error(
                Code::BadHeader,
                option,
                "`debug` promises debugging data, but the module has no `.section`",
            );
            self.report(error.with_help("remove `debug`, or restore the sections at the end of the module"));
        }
        for label in debug.function_names.visible() {
            let name = &self.text[label.name.range()];
            if debug.section_labels.lookup(self.text, name).is_none() {
                let message = format!("{} is not a label in the `.debug_str` section", quoted(name));
                self.report(Diagnostic::error(Code::Undeclared, label.name, message));
            }
        }
        for &(number, span) in
            debug.source_files.iter().filter(|(number, _)| !debug.files.contains_key(number))
        {
            self.report(Diagnostic::error(Code::Undeclared, span, format!("there is no `.file {number}`")));
        }
    }
}
