//! Where the aligned style breaks a statement, and where its columns start.

use super::{spacing, words::Word};
use crate::syntax::{Field, Kind, Node, TokenKind};

/// One level of indentation.
pub(super) const INDENT: usize = 4;

/// Lists of values and targets are wrapped at this column.
const WRAP_COLUMN: usize = 100;

/// What goes before a word.
#[derive(Clone, Copy)]
pub(super) enum Gap {
    /// A space, if the two words normally have one.
    Plain,
    /// Padding up to the column of mnemonics.
    AfterGuard,
    /// Padding up to the column of operands or declared names.
    AfterHead,
    /// A new line, indented this much more than the statement.
    Line(usize),
}

/// Chooses the gap before each word of one statement. It must see the words in order.
#[derive(Default)]
pub(super) struct LineBreaker {
    is_function: bool,
    is_source_section: bool,
    stacks_parameters: bool,
    is_too_wide: bool,
    open_braces: usize,
    has_head: bool,
}

impl LineBreaker {
    pub fn new(statement: Node<'_>, words: &[Word<'_>], indent: usize) -> Self {
        let is_function = statement.kind() == Kind::Function;
        let parameters = statement.child(Field::Parameters).filter(|_| is_function);
        Self {
            is_function,
            is_source_section: statement.kind() == Kind::SourceSection,
            stacks_parameters: parameters.is_some_and(|list| list.children().nth(1).is_some()),
            is_too_wide: statement.kind() == Kind::Variable && indent + width(words.iter()) > WRAP_COLUMN,
            ..Self::default()
        }
    }

    /// The gap between `left` and the first of `rest`, on a line that has reached `column`.
    pub fn gap(&mut self, left: &Word<'_>, rest: &[Word<'_>], column: usize) -> Gap {
        let right = &rest[0];
        let (opens, closes) = (left.text == "{", right.text == "}");
        self.open_braces += usize::from(opens);
        let depth = self.open_braces;
        self.open_braces = depth.saturating_sub(usize::from(closes));
        let in_list = |word: &Word<'_>| self.is_too_wide && word.parent_kind == Kind::InitializerList;
        let is_stacked = |word: &Word<'_>| self.stacks_parameters && word.field == Field::Parameters;

        match right.part {
            _ if self.is_source_section && (closes || right.kind == TokenKind::Directive) => {
                Gap::Line(INDENT * self.open_braces)
            }
            _ if self.is_source_section && right.kind == TokenKind::Foreign => Gap::Line(INDENT * depth),
            _ if is_stacked(right) && right.text == ")" => Gap::Line(0),
            _ if is_stacked(left) && left.text != ")" => {
                self.has_head = false;
                Gap::Line(INDENT)
            }
            Some(Field::Directive) if self.is_function && right.starts_part => Gap::Line(0),
            Some(Field::Opcode) => Gap::AfterGuard,
            Some(Field::Operand) if matches!(left.part, Some(Field::Opcode | Field::Modifier)) => {
                Gap::AfterHead
            }
            Some(Field::Declarator) if !self.has_head => self.end_head(),
            Some(Field::Parameters)
                if self.stacks_parameters && right.parent_kind == Kind::Declarator && !self.has_head =>
            {
                self.end_head()
            }
            _ if in_list(right) && closes && depth == 1 && !opens => Gap::Line(0),
            _ if in_list(left) && depth == 1 && !closes && (opens || right.text == "{") => Gap::Line(INDENT),
            _ if is_list_comma(left) && (in_list(left) || left.parent_kind != Kind::InitializerList) => {
                let length = rest.iter().position(is_list_comma).map_or(rest.len(), |comma| comma + 1);
                if column + 1 + width(rest[..length].iter()) > WRAP_COLUMN {
                    Gap::Line(INDENT)
                } else {
                    Gap::Plain
                }
            }
            _ => Gap::Plain,
        }
    }

    fn end_head(&mut self) -> Gap {
        self.has_head = true;
        Gap::AfterHead
    }
}

fn is_list_comma(word: &Word<'_>) -> bool {
    word.text == ","
        && matches!(word.parent_kind, Kind::InitializerList | Kind::BranchTargets | Kind::CallTargets)
}

/// The width of words on one line, without comments.
fn width<'a>(words: impl Iterator<Item = &'a Word<'a>> + Clone) -> usize {
    let code = words.filter(|word| !word.is_comment());
    let spaces =
        code.clone().zip(code.clone().skip(1)).filter(|(left, right)| spacing::wants_space(left, right));
    spaces.count() + code.map(|word| word.text.chars().count()).sum::<usize>()
}
