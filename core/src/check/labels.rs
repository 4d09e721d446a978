//! The lists that a label can name: `.branchtargets` and `.calltargets`.

use alloc::format;

use super::{
    context::{Context, Verdict, refuse},
    declaration::small_number,
    names::Found,
};
use crate::{
    Code, Diagnostic,
    model::Meaning,
    syntax::{
        Field, Kind, Node,
        ast::{BranchTargets, CallTargets},
    },
    task::Pace,
    words::quoted,
};

impl<'a> Context<'a, '_> {
    pub async fn branch_targets(&mut self, list: BranchTargets<'a>, pace: &Pace) {
        self.report_failure(self.directive_gate(".branchtargets", list.node()));
        for target in list.node().children_in(Field::Target) {
            if target.kind() == Kind::LabelRange {
                let (verdict, labels) = self.label_range(target);
                self.report_failure(verdict);
                pace.spend(labels / 16).await;
            } else if let Some(found) = self.find(target) {
                self.report_failure(label(target.text(), target, found));
            } else {
                self.undeclared(target);
            }
            pace.spend(1).await;
        }
    }

    /// The verdict on a `B<3>`, and how many labels that took.
    fn label_range(&self, range: Node<'a>) -> (Verdict, usize) {
        let (Some(stem), Some(count), Some(members)) =
            (range.child(Field::Base), range.child(Field::Count), self.names.locals.branch_targets(range))
        else {
            return (Ok(()), 0);
        };
        let (mut declared, name) = (0, |number| format!("{}{number}", stem.text()));
        let verdict = small_number(count).and_then(|count| {
            for member in members.map(|member| self.names.as_seen_from(range, member)) {
                if !matches!(member.meaning, Meaning::Label) {
                    label(&name(declared), range, Found::of(member))?;
                }
                declared += 1;
            }
            if declared == count as usize || self.state.is_snippet {
                return Ok(());
            }
            let name = name(declared);
            match self.names.module.lookup(self.text, &name, range.span().start) {
                Some(outer) => label(&name, range, Found::of(outer)),
                None => {
                    let message =
                        format!("{} includes {}, which is not declared", quoted(range.text()), quoted(&name));
                    refuse(Code::Undeclared, range, message)
                }
            }
        });
        (verdict, declared)
    }

    pub fn call_targets(&mut self, list: CallTargets<'a>) {
        self.report_failure(self.directive_gate(".calltargets", list.node()));
        for target in list.node().children_in(Field::Target) {
            match self.find(target) {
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
        match self.names.symbol(name) {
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
