//! Checking one instruction against the forms that its modifiers allow.

use alloc::{format, string::String, vec::Vec};

use super::{context::Context, mnemonic, operand::Trial, state::ModuleState};
use crate::{
    Code, Diagnostic, Severity, Span,
    isa::{
        Architecture, Consequence, Effect, Resolver, Rule,
        bind::Binding,
        condition::{Condition, OperandFlags},
        gate::{Gate, Platform},
        mnemonic_span,
        operand::OperandPosition,
        operand_match::{OperandMatch, OperandPart, flatten, operand_matches},
    },
    model::{Meaning, is_use},
    syntax::{Field, Kind, Node, Version, ast::Instruction},
    words::{counted, list, quoted},
};

impl<'a> Context<'a, '_> {
    pub fn instruction(&mut self, instruction: Instruction<'a>, resolver: &mut Resolver) {
        let ModuleState { passed, undeclared, .. } = &mut *self.state;
        let meaning = |name: Node<'_>| {
            self.names.meaning(name).or_else(|| undeclared.is_reported(name).then_some(Meaning::Unknown))
        };
        if instruction.node().is_broken() || passed.has(instruction, &meaning) {
            return;
        }
        let bindings = resolver.bindings(instruction);
        let mut parts = core::mem::take(&mut self.parts);
        flatten(instruction, &mut parts);
        let mut diagnostics = Vec::from_iter(self.guard(instruction));
        match self.best_fit(instruction, bindings, &parts) {
            Some(found) => diagnostics.extend(found),
            None if self.is_report_full() => {
                diagnostics.push(Diagnostic::error(Code::BadModifier, instruction.node().span(), ""))
            }
            None if bindings.is_empty() => diagnostics.push(mnemonic::diagnose(instruction)),
            None => diagnostics.push(wrong_count(instruction, bindings)),
        }
        self.parts = parts;
        if (!diagnostics.is_empty() || self.met_undeclared.get())
            && !self.is_report_full()
            && self.has_bad_name(instruction.node())
        {
            return self.met_undeclared.set(false);
        }
        diagnostics.extend(bindings.first().and_then(|binding| mnemonic::split_name(instruction, binding)));
        let is_noted = bindings.first().is_some_and(|it| self.state.usages.current.note(instruction, it));
        let is_call = bindings.first().is_some_and(|binding| binding.form.has_effect(Effect::Call));
        if is_call && !diagnostics.iter().any(Diagnostic::is_error) {
            diagnostics.extend(self.call(instruction).err().map(|error| *error));
        }
        // A call rests on its callee's signature too.
        if diagnostics.is_empty() && !is_call && !is_noted && !self.met_undeclared.get() {
            self.state.passed.add_latest();
        }
        diagnostics.into_iter().for_each(|diagnostic| self.report(diagnostic));
        if self.met_undeclared.take() {
            for name in instruction.node().descendants().filter(|&node| is_use(node)) {
                if self.find(name).is_none() {
                    self.undeclared(name);
                }
            }
        }
    }

    /// The diagnostics under the form that suits the operands best. `None` if none takes their number.
    fn best_fit(
        &self,
        instruction: Instruction<'a>,
        bindings: &[Binding],
        parts: &[OperandPart<'a>],
    ) -> Option<Vec<Diagnostic>> {
        let candidates = || {
            bindings
                .iter()
                .flat_map(|binding| operand_matches(binding, parts).map(move |matched| (binding, matched)))
        };
        let has_choice =
            bindings.len() > 1 || bindings.first()?.form.operands.iter().any(|operand| operand.is_optional);
        let fewest_misfits = if has_choice {
            Some(candidates().map(|(_, matched)| matched.misfits(parts)).min()?)
        } else {
            None
        };
        let mut best: Option<Vec<Diagnostic>> = None;
        let badness = |diagnostics: &[Diagnostic]| -> usize {
            let weight = |diagnostic: &Diagnostic| match diagnostic.code {
                _ if !diagnostic.is_error() => 1,
                Code::NeedsVersion => 20,
                Code::NeedsTarget | Code::Removed => 30,
                _ => 100,
            };
            diagnostics.iter().map(weight).sum()
        };
        for (binding, matched) in candidates()
            .filter(|(_, matched)| fewest_misfits.is_none_or(|fewest| matched.misfits(parts) == fewest))
        {
            let diagnostics = self.try_form(instruction, binding, &matched, parts);
            if diagnostics.is_empty() {
                return Some(diagnostics);
            }
            if best.as_ref().is_none_or(|best| badness(&diagnostics) < badness(best)) {
                best = Some(diagnostics);
            }
        }
        best
    }

    fn try_form(
        &self,
        instruction: Instruction<'a>,
        binding: &Binding,
        matched: &OperandMatch,
        parts: &[OperandPart<'a>],
    ) -> Vec<Diagnostic> {
        let mut trial = Trial::new(self, instruction, matched);
        for (index, part) in matched.operands().zip(parts) {
            trial.operand(part.node, &matched.form.operands[index]);
        }
        let mut diagnostics = trial.diagnostics;
        let applying = || matched.form.rules.iter().filter(|rule| rule.when.holds(&matched.facts));
        let subject = |rule: &Rule| subject(instruction, binding, matched, parts, rule.when);
        // A snippet is taken to be written today, though that is no more than a guess.
        let today = Platform { version: Some(Version::LATEST), target: Some(Architecture::OLDEST) };
        let fails = |gate: &Gate| {
            !gate.admits(if self.state.is_snippet && matches!(gate, Gate::Until(..)) {
                today
            } else {
                self.state.platform
            })
        };
        if let Some(rule) = applying().find(|rule| rule.gate().is_some_and(fails)) {
            let (span, name) = subject(rule);
            let lacking = match rule.then {
                Consequence::Gate(Gate::Until(version, ..)) => {
                    mnemonic::now_required(instruction, binding, rule.when).map(|mut error| {
                        error.severity =
                            if self.state.is_snippet { Severity::Warning } else { Severity::Error };
                        error.with_help(format!("only PTX before {version} could leave it out"))
                    })
                }
                _ => None,
            };
            diagnostics.extend(
                lacking
                    .or_else(|| self.gate_error(applying().filter_map(Rule::gate), span, &|| name.clone())),
            );
        }
        for rule in applying() {
            match rule.then {
                Consequence::Warn(message) => {
                    diagnostics.push(Diagnostic::warning(Code::Tolerated, subject(rule).0, message))
                }
                Consequence::Require(needed, reason)
                    if rule.is_about_operands && !needed.holds(&matched.facts) =>
                {
                    diagnostics.push(broken_operand_rule(matched, subject(rule), needed, reason));
                }
                _ => {}
            }
        }
        if binding.repeated != 0 {
            diagnostics.extend(instruction.modifiers().nth(binding.repeated.trailing_zeros() as usize).map(
                |repeat| {
                    Diagnostic::warning(
                        Code::Tolerated,
                        repeat.span(),
                        format!("{} is written twice", quoted(repeat.text())),
                    )
                    .with_fix("Remove the second", repeat.span(), "")
                },
            ));
        }
        diagnostics
    }
}

/// The part of an instruction that makes a rule apply, and its name for a message.
fn subject(
    instruction: Instruction<'_>,
    binding: &Binding,
    matched: &OperandMatch,
    parts: &[OperandPart<'_>],
    when: &Condition,
) -> (Span, String) {
    let mnemonic = quoted(&instruction.mnemonic());
    if let Some(operand) = when.first_operand()
        && let Some((_, part)) = matched.operands().zip(parts).find(|&(index, _)| index == operand)
    {
        return (
            part.node.span(),
            format!(
                "{mnemonic} with {} as `{}`",
                quoted(part.node.text()),
                matched.form.operands[operand].name
            ),
        );
    }
    let slots = when.slots();
    let mut modifiers =
        instruction.modifiers().zip(binding.slot_of).filter(|(_, slot)| slots & 1 << slot != 0);
    match (modifiers.next(), modifiers.next()) {
        (Some((only, _)), None) => {
            (only.span(), format!("{} in `{}`", quoted(only.text()), matched.form.opcode))
        }
        _ => (mnemonic_span(instruction), mnemonic),
    }
}

fn broken_operand_rule(
    matched: &OperandMatch,
    (span, subject): (Span, String),
    needed: &Condition,
    reason: Option<&str>,
) -> Diagnostic {
    let name = |operand: u8| matched.form.operands[usize::from(operand)].name;
    let (code, message) = match *needed {
        Condition::Operand(operand, OperandFlags::PRESENT) => {
            (Code::OperandCount, format!("{subject} needs the operand `{}`", name(operand)))
        }
        Condition::Not(&Condition::Operand(operand, OperandFlags::PRESENT)) => {
            (Code::OperandCount, format!("{subject} takes no operand `{}`", name(operand)))
        }
        Condition::Holds(_, values) => {
            (Code::OperandCount, format!("{subject} needs {}", mnemonic::one_of(values)))
        }
        _ => (Code::OperandKind, format!("{subject} does not go with the rest of this instruction")),
    };
    Diagnostic::error(code, span, message)
        .with_help(reason.map_or_else(|| format!("the form is `{}`", matched.form.syntax), String::from))
}

fn wrong_count(instruction: Instruction<'_>, bindings: &[Binding]) -> Diagnostic {
    let mut counts: Vec<_> = bindings.iter().flat_map(written_counts).collect();
    tiny_sort::unstable::sort(&mut counts);
    counts.dedup();
    let operands = || instruction.node().children_in(Field::Operand);
    let (written, mnemonic) = (operands().count(), quoted(&instruction.mnemonic()));
    let forms = list(bindings.iter().take(3).map(|binding| format!("`{}`", binding.form.syntax)), "or");
    let diagnostic = if counts.contains(&written) {
        let odd = operands().find(|operand| matches!(operand.kind(), Kind::Pair | Kind::Tuple));
        let span = odd.map_or(instruction.node().span(), |odd| odd.span());
        Diagnostic::error(
            Code::OperandKind,
            span,
            format!("these operands do not have the shape that {mnemonic} takes"),
        )
    } else {
        let most = counts.pop().unwrap_or(0);
        let allowed =
            list(counts.iter().map(|count| format!("{count}")).chain([counted(most, "operand")]), "or");
        let span = operands().nth(most).map_or(instruction.node().span(), |extra| extra.span());
        Diagnostic::error(Code::OperandCount, span, format!("{mnemonic} takes {allowed}, but has {written}"))
    };
    diagnostic.with_help(format!("the form is {forms}"))
}

/// How many operands, with commas between, a form can take with these modifiers.
fn written_counts(binding: &Binding) -> core::ops::RangeInclusive<usize> {
    let asks = |operand: usize, when_present: bool| {
        binding.form.rules.iter().any(|rule| match (rule.when, &rule.then) {
            (&Condition::Operand(tested, OperandFlags::PRESENT), Consequence::Require(needed, _))
                if when_present =>
            {
                usize::from(tested) == operand
                    && needed.first_operand().is_none()
                    && !needed.holds(&binding.facts)
            }
            (when, &Consequence::Require(&Condition::Operand(needed, OperandFlags::PRESENT), _))
                if !when_present =>
            {
                usize::from(needed) == operand && when.first_operand().is_none() && when.holds(&binding.facts)
            }
            _ => false,
        })
    };
    let operands =
        binding.form.operands.iter().enumerate().filter(|(_, operand)| {
            matches!(operand.place, OperandPosition::Alone | OperandPosition::TupleBase)
        });
    let least =
        operands.clone().filter(|&(index, operand)| !operand.is_optional || asks(index, false)).count();
    least..=operands.filter(|&(index, _)| !asks(index, true)).count()
}
