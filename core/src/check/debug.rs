//! `.file`, `.loc` and the sections that they refer to.

use alloc::{collections::BTreeMap, format, vec::Vec};

use hashbrown::{HashMap, HashSet};
use logos::Logos;

use super::{
    context::{Context, Verdict},
    gates::since,
};
use crate::{
    Code, Diagnostic, Span,
    model::NameMap,
    syntax::{Field, Kind, Node, ast::Loc, lexer::Lexeme},
    task::Pace,
    words::quoted,
};

/// A file, a line and a column.
type SourcePosition = [u64; 3];

/// What the debugging directives have declared and used so far. Most may be used before they are declared.
#[derive(Debug, Default)]
pub(super) struct DebugInfo {
    files: HashMap<u64, Span>,
    /// The file numbers that source sections name.
    source_files: Vec<(u64, Span)>,
    section_labels: NameMap<Span>,
    has_section: bool,
    pub references: DebugReferences,
    /// Those of the `.loc` lines of the body at hand, up to the node `next_node`. Only an `inlined_at` needs them.
    positions: SourcePositions,
    next_node: usize,
    /// The labels after `function_name` in the body at hand.
    function_names: NameMap<()>,
}

impl DebugInfo {
    /// Forgets the `.loc` lines of the last body.
    pub fn start_body(&mut self) {
        (self.positions, self.next_node, self.function_names) = Default::default();
    }
}

/// What bodies refer to outside themselves. It is checked at the end of the module.
#[derive(Clone, Debug, Default)]
pub(super) struct DebugReferences {
    /// Labels after `function_name`.
    pub function_names: Vec<Span>,
    /// Each `inlined_at` whose position has no `.loc` above it in its own body.
    pub distant_calls: Vec<(SourcePosition, Span)>,
}

impl DebugReferences {
    pub fn extend(&mut self, other: &Self) {
        self.function_names.extend(&other.function_names);
        self.distant_calls.extend(&other.distant_calls);
    }
}

/// A set with a table for each run of lines, since one large table stalls as it grows.
#[derive(Debug, Default)]
struct SourcePositions(BTreeMap<u64, HashSet<SourcePosition>>);

impl SourcePositions {
    const LINES_PER_TABLE: u64 = 8192;

    fn insert(&mut self, position: SourcePosition) {
        self.0.entry(position[1] / Self::LINES_PER_TABLE).or_default().insert(position);
    }

    fn contains(&self, position: &SourcePosition) -> bool {
        self.0.get(&(position[1] / Self::LINES_PER_TABLE)).is_some_and(|table| table.contains(position))
    }
}

fn position(loc: Loc<'_>) -> SourcePosition {
    let mut numbers = loc.node().children().map(|number| number.value().and_then(|number| number.as_u64()));
    [(); 3].map(|()| numbers.next().flatten().unwrap_or(0))
}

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
        let Some(call) = loc.inlined_at().filter(|_| !self.state.is_snippet) else { return };
        let verdict = self.directive_gate("inlined_at", call.node());
        let DebugInfo { references, function_names, positions, next_node, .. } = &mut self.state.debug;
        let above = core::mem::replace(next_node, loc.node().index())..*next_node;
        let above = above.map(|index| loc.node().at(index)).filter(|node| node.kind() == Kind::Loc);
        above.filter_map(Loc::cast).for_each(|loc| positions.insert(position(loc)));
        if verdict.is_ok() && !positions.contains(&position(call)) {
            references.distant_calls.push((position(call), call.node().span()));
        }
        let name = loc.node().child(Field::FunctionName).map(|name| name.child(Field::Base).unwrap_or(name));
        if let Some(label) = name.filter(|name| !name.text().starts_with('.'))
            && function_names.get(self.text, label.text()).is_none()
        {
            function_names.get_or_insert(self.text, label.span(), ());
            references.function_names.push(label.span());
        }
        self.report_failure(verdict);
    }

    /// Reports each `inlined_at` whose position has no `.loc` in an earlier function either.
    pub async fn report_distant_calls(&mut self, pace: &Pace) {
        let calls = core::mem::take(&mut self.state.debug.references.distant_calls);
        let locs = self.module.nodes().flat_map(|item| item.descendants_of_kind(Kind::Loc));
        let (mut locs, mut positions) = (locs.filter_map(Loc::cast).peekable(), SourcePositions::default());
        for (wanted @ [file, line, column], span) in calls {
            while let Some(loc) = locs.next_if(|loc| loc.node().span().end <= span.start) {
                positions.insert(position(loc));
                pace.spend(1).await;
            }
            if !positions.contains(&wanted) {
                let message =
                    format!("the place of this call needs a `.loc {file} {line} {column}` of its own above");
                self.report(Diagnostic::error(Code::Undeclared, span, message));
            }
        }
    }

    pub async fn section(&mut self, section: Node<'a>, pace: &Pace) {
        self.state.debug.has_section = true;
        // Lexing the runs that have labels costs no memory, as turning their rows into nodes would.
        for run in section.children_in(Field::Data) {
            // A run has up to 256 rows.
            pace.spend(32).await;
            if memchr::memchr(b':', run.text().as_bytes()).is_none() {
                continue;
            }
            let mut word = None;
            for (lexeme, range) in Lexeme::lexer(run.text()).spanned() {
                let span = Span::new(range.start as u32, range.end as u32).shifted(run.span().start);
                match lexeme {
                    Ok(Lexeme::Word | Lexeme::PercentWord) => word = Some(span),
                    Ok(Lexeme::Colon) => word.take().into_iter().for_each(|name| self.section_label(name)),
                    _ => {}
                }
            }
        }
        self.report_failure(self.directive_gate(".section", section));
    }

    fn section_label(&mut self, name: Span) {
        // The `::` of a demangled name makes no label.
        if self.text[name.end as usize..].starts_with("::") {
            return;
        }
        let first =
            core::mem::replace(self.state.debug.section_labels.get_or_insert(self.text, name, name), name);
        if first != name {
            let message = format!("{} is already a label in a section", quoted(&self.text[name.range()]));
            self.report(
                Diagnostic::error(Code::Duplicate, name, message).with_related(first, "declared here"),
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
        let mut missing = NameMap::default();
        for &label in &debug.references.function_names {
            if debug.section_labels.get(self.text, &self.text[label.range()]).is_none() {
                missing.get_or_insert(self.text, label, ());
            }
        }
        for (label, ()) in missing.iter() {
            let message =
                format!("{} is not a label in the `.debug_str` section", quoted(&self.text[label.range()]));
            self.report(Diagnostic::error(Code::Undeclared, label, message));
        }
        for &(number, span) in
            debug.source_files.iter().filter(|(number, _)| !debug.files.contains_key(number))
        {
            self.report(Diagnostic::error(Code::Undeclared, span, format!("there is no `.file {number}`")));
        }
    }
}

/// Checks free text, such as a string. `ptxas` looks for comments first, so it takes anything after a `//` or `/*`.
pub(super) fn ascii_only(node: Option<Node<'_>>) -> Verdict {
    let Some(node) = node else { return Ok(()) };
    let mut previous = ' ';
    for (offset, character) in node.text().char_indices() {
        if previous == '/' && matches!(character, '/' | '*') {
            break;
        }
        if !character.is_ascii() {
            let span = Span::new(0, character.len_utf8() as u32).shifted(node.span().start + offset as u32);
            let message =
                format!("`{character}` is not ASCII, and `ptxas` takes only ASCII outside comments");
            return Err(Diagnostic::error(Code::UnexpectedToken, span, message)
                .with_help(
                    "replace it; a compiler's `.file` has the source's path, so rename that file or folder",
                )
                .into());
        }
        previous = character;
    }
    Ok(())
}
