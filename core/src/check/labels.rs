//! The lists that a label can name: `.branchtargets` and `.calltargets`.

use alloc::format;

use super::{
    context::{Context, Verdict},
    declaration::small_number,
    names::Found,
};
use crate::{
    Code, Diagnostic,
    scope::Meaning,
    syntax::{
        Field, Kind, Node,
        ast::{BranchTargets, CallTargets},
    },
    task::Pace,
    words::quoted,
};

/// Each label of `L<N>` is a lookup, so a number in the input could otherwise cost any amount of time.
const MOST_LABELS_OF_A_RANGE_CHECKED: u32 = 256;

impl<'a> Context<'a, '_> {
    pub async fn branch_targets(&mut self, list: BranchTargets<'a>, pace: &Pace) {
        self.report_failure(self.directive_gate(".branchtargets", list.node()));
        for target in list.node().children_in(Field::Target) {
            let verdict = match self.find(target.text()) {
                _ if target.kind() == Kind::LabelRange => self.label_range(target),
                Some(found) => label(target.text(), target, found),
                None => {
                    self.undeclared(target);
                    Ok(())
                }
            };
            self.report_failure(verdict);
            let is_range = target.kind() == Kind::LabelRange;
            pace.spend(if is_range { MOST_LABELS_OF_A_RANGE_CHECKED as usize } else { 1 }).await;
        }
    }

    fn label_range(&self, range: Node<'a>) -> Verdict {
        let (Some(stem), Some(count)) = (range.child(Field::Base), range.child(Field::Count)) else {
            return Ok(());
        };
        let count = small_number(count)?;
        for number in (0..count.min(MOST_LABELS_OF_A_RANGE_CHECKED)).chain(count.checked_sub(1)) {
            let name = format!("{}{number}", stem.text());
            match self.find(&name) {
                Some(found) => label(&name, range, found)?,
                None if self.state.is_snippet => break,
                None => {
                    let message =
                        format!("{} includes {}, which is not declared", quoted(range.text()), quoted(&name));
                    return Err(Diagnostic::error(Code::Undeclared, range.span(), message).into());
                }
            }
        }
        Ok(())
    }

    pub fn call_targets(&mut self, list: CallTargets<'a>) {
        self.report_failure(self.directive_gate(".calltargets", list.node()));
        for target in list.node().children_in(Field::Target) {
            match self.find(target.text()) {
                None => self.undeclared(target),
                Some(found) if matches!(found.meaning(), Some(Meaning::Function)) => {}
                Some(Found::Unknown) => {}
                Some(found) => {
                    let message = format!(
                        "{} is {}, but `.calltargets` lists functions",
                        quoted(target.text()),
                        found.describe_kind()
                    );
                    self.report(found.cite(Diagnostic::error(Code::OperandKind, target.span(), message)));
                }
            }
        }
    }

    /// Checks that the list or prototype that `name` refers to is above it. Only a plain label may be below.
    pub fn declared_above(&self, name: Node<'a>) -> Verdict {
        match self.lookup(name.text()) {
            Some(symbol) if symbol.name.start > name.span().start => {
                let message =
                    format!("{} must be declared above the instruction that uses it", quoted(name.text()));
                Err(Diagnostic::error(Code::Undeclared, name.span(), message)
                    .with_related(symbol.name, "declared here")
                    .into())
            }
            _ => Ok(()),
        }
    }
}

fn label(name: &str, written: Node<'_>, found: Found) -> Verdict {
    match (found, found.meaning()) {
        (Found::Special(_), _)
        | (_, Some(Meaning::Register(_) | Meaning::Variable(_) | Meaning::Function)) => {
            let message =
                format!("{} is {}, but `.branchtargets` lists labels", quoted(name), found.describe_kind());
            Err(found.cite(Diagnostic::error(Code::OperandKind, written.span(), message)).into())
        }
        _ => Ok(()),
    }
}
