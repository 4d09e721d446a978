//! The exercises of a lesson, judged by running the kernel and by where its instructions' values come from.

mod barriers;
mod bound;
mod code;
mod pattern;
#[cfg(test)]
mod tests;
mod trial;
#[cfg(test)]
mod trial_tests;

use ptxplore_core::{
    Document,
    check::check,
    explain, isa,
    syntax::{NodeId, ast::Instruction},
};
use serde::{Deserialize, Serialize};

pub use self::{
    bound::Bound,
    pattern::Pattern,
    trial::{Trial, Variant, faults, run_briefly},
};
use self::{code::Code, trial::with_full_stop};

/// Matching is not sliced, so a pasted library must not reach it.
const MOST_INSTRUCTIONS: usize = 500;

/// What a student has to do.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Exercise {
    /// Select an instruction that fits the pattern.
    Find(Pattern),
    /// Edit the code until it has no errors, passes the trial and meets every condition.
    Edit { trial: Option<Box<Trial>>, conditions: Vec<Condition> },
}

/// Something that an edited kernel must do, or must not.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Condition {
    /// Instructions of one function, in this order but not necessarily next to each other.
    pub steps: Vec<Pattern>,
    /// Whether finding them fails the exercise, instead of missing them.
    pub is_forbidden: bool,
    /// What the student is told on failing.
    pub message: String,
}

/// The outcome of one attempt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Verdict {
    pub passed: bool,
    /// A sentence or two, with code in backticks.
    pub message: String,
}

impl Exercise {
    /// Judges the student's document, in which `selection` is selected.
    pub fn judge(&self, document: &Document, selection: Option<NodeId>) -> Verdict {
        let outcome = match self {
            _ if document.instructions().nth(MOST_INSTRUCTIONS).is_some() => {
                Err(format!("An exercise can have {MOST_INSTRUCTIONS} instructions at most."))
            }
            Self::Find(pattern) => judge_selection(pattern, document, selection),
            Self::Edit { trial, conditions } => judge_edit(trial.as_deref(), conditions, document),
        };
        Verdict { passed: outcome.is_ok(), message: outcome.err().unwrap_or_else(|| "Correct.".into()) }
    }
}

fn judge_selection(pattern: &Pattern, document: &Document, selection: Option<NodeId>) -> Result<(), String> {
    let instruction = selection
        .and_then(|id| document.node(id)?.ancestors().find_map(Instruction::cast))
        .ok_or("Select an instruction first: click it, or move the caret into it.")?;
    let node = instruction.node();
    if Code::of(node.item()).is_some_and(|code| code.fits(node.id(), pattern)) {
        return Ok(());
    }
    let meaning = isa::resolve(instruction).map(|resolved| explain::instruction(&resolved).summary);
    let meaning = meaning.unwrap_or_else(|| "It is not a valid instruction.".into());
    Err(format!("Line {} does something else: {meaning}", node.position().line))
}

fn judge_edit(trial: Option<&Trial>, conditions: &[Condition], document: &Document) -> Result<(), String> {
    if let Some(error) = check(document).into_iter().find(|diagnostic| diagnostic.is_error()) {
        let line = document.position(error.span.start).line;
        return Err(format!("Line {line} has an error: {}", with_full_stop(error.message)));
    }
    // The checker is lenient with a snippet, so losing the header would hide errors.
    let module = document.module(0).filter(|module| document.modules().len() == 1 && !module.is_snippet());
    let module = module.ok_or("Keep the code one whole module, which starts with `.version`.")?;

    let functions: Vec<_> = module.nodes().filter_map(Code::of).collect();
    if let Some(register) = functions.iter().find_map(Code::unwritten_register) {
        let (line, name) = (register.node().position().line, register.name());
        return Err(format!("Line {line} reads `{name}`, but nothing has written it by then."));
    }
    let run =
        trial.map(|trial| trial.results(document, module).map(|machine| (trial, machine))).transpose()?;
    let is_found = |condition: &Condition| functions.iter().any(|code| code.has_in_order(&condition.steps));
    if let Some(unmet) = conditions.iter().find(|condition| is_found(condition) == condition.is_forbidden) {
        return Err(unmet.message.clone());
    }
    let breach = run
        .and_then(|(trial, machine)| trial.bounds.iter().find_map(|bound| bound.breach(&machine, document)));
    breach.map_or(Ok(()), Err)
}
