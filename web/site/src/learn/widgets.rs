//! Live snippets and exercises as HTML. `web/site/ts/lesson.ts` makes them interactive.

use anyhow::Result;
use maud::{Markup, html};
use ptxplore_core::{Document, sim::Launch};
use ptxplore_web::exercise::Exercise;

use super::{exercise::LessonExercise, host_code::HostCode};
use crate::code;

pub fn snippet(ptx: &str, launch: Option<&Launch>, beside: Option<&HostCode>) -> Result<Markup> {
    Ok(html! {
        .snippet.paired[beside.is_some()] {
            @if let Some(code) = beside {
                .host { .caption { (code.language) } (code.html()) }
            }
            (explorer(ptx, "source run inspector", launch, false)?)
        }
    })
}

/// `key` names its stored progress, and `prose` renders Markdown.
pub fn exercise(
    exercise: &LessonExercise,
    key: &str,
    number: usize,
    mut prose: impl FnMut(&str) -> Result<Markup>,
) -> Result<Markup> {
    let (kind, is_read_only) = match exercise.criteria {
        Exercise::Find(_) => ("Find the instruction", true),
        Exercise::Edit { .. } if exercise.starts_with_error => ("Mend the error", false),
        Exercise::Edit { .. } => ("Change the code", false),
    };
    let launch = match &exercise.criteria {
        Exercise::Edit { trial: Some(trial), .. } => Some(&trial.launch),
        _ => None,
    };
    let panes = if launch.is_some() { "source run" } else { "source" };
    let id = format!("exercise-{}", exercise.id);
    Ok(html! {
        .exercise.runs[launch.is_some()] id=(id) role="group" aria-labelledby={ (id) "-title" } data-key=(key)
            data-exercise=(serde_json::to_string(&exercise.criteria)?) {
            .brief {
                .title id={ (id) "-title" } {
                    a.anchor href={ "#" (id) } { "Exercise " (number) ": " (kind) }
                    span.solved { "Solved" }
                }
                (prose(&exercise.ask)?)
            }
            (explorer(&exercise.start, panes, launch, is_read_only)?)
            .work {
                .actions.scripted {
                    button.button.check type="button" { "Check" }
                    @if !is_read_only {
                        button.button.start-over type="button" { "Start over" }
                        button.button.bring-back type="button" hidden {}
                    }
                }
                p.verdict role="status" {}
                @if let Some(why) = &exercise.why { .why { (prose(why)?) } }
                .hints {
                    @for (index, hint) in exercise.hints.iter().enumerate() {
                        details { summary { "Hint " (index + 1) " of " (exercise.hints.len()) } (prose(hint)?) }
                    }
                }
                details.answer { summary { "Show an answer" } (answer(exercise)) }
            }
        }
    })
}

fn explorer(ptx: &str, panes: &str, launch: Option<&Launch>, is_read_only: bool) -> Result<Markup> {
    let document = Document::parse(ptx);
    let kernel =
        document.modules().flat_map(|module| module.functions()).find(|function| function.is_entry());
    let name = kernel.map(|kernel| format!("{}.ptx", kernel.name()));
    let launch = launch.map(serde_json::to_string).transpose()?;
    Ok(html! {
        ptx-explorer panes=(panes) readonly[is_read_only] name=[name] launch=[launch] { (code::block(ptx)) }
    })
}

fn answer(exercise: &LessonExercise) -> Markup {
    let answer = &exercise.answers[0];
    let document = Document::parse(&*answer.ptx);
    match answer.selected.and_then(|index| document.instructions().nth(index)) {
        Some(instruction) => html! {
            p { "Line " (instruction.node().position().line) ":" }
            (code::block(&single_spaced(instruction.node().text())))
        },
        None => html! {
            p { "The part that changes, with a line on each side:" }
            (code::block(&changed_lines(&exercise.start, &answer.ptx)))
        },
    }
}

/// The lines of `new` from just before its first difference to just after its last.
fn changed_lines(old: &str, new: &str) -> String {
    let lines =
        |text: &str| -> Vec<_> { text.lines().map(single_spaced).filter(|line| !line.is_empty()).collect() };
    let (old, new) = (lines(old), lines(new));
    let same_start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let from_end = old[same_start..].iter().rev().zip(new[same_start..].iter().rev());
    let same_end = from_end.take_while(|(old, new)| old == new).count();
    new[same_start.saturating_sub(1)..new.len() - same_end.saturating_sub(1)].join("\n")
}

fn single_spaced(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}
