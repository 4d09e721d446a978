//! A form's sentence, its formula, and the meanings of its modifiers and operands.

use std::fmt::Display;

use crate::{
    expression::{Condition, reachable},
    form::{Form, Slot},
    pool::Pool,
    scope::{Stated, Statement, lists},
    source::{Line, Result},
    words::Words,
};

/// The ways to name an operand other than plainly, and their placeholders.
const WORDINGS: [(&str, char); 6] =
    [("bare", 'b'), ("typed", 't'), ("whole", 'w'), ("parts", 's'), ("picked", 'k'), ("decoded", 'd')];

/// The generated prose. Each text becomes one string, with the placeholders that `explain/template.rs` reads:
/// as lists of parts, their pointers would weigh more in a download than the words do.
#[derive(Default)]
pub struct Prose {
    pub statics: Pool,
    numbers: Vec<String>,
    conditions: Vec<String>,
}

impl Prose {
    pub fn into_code(mut self) -> String {
        self.statics.table("NUMBERS", "Number", &self.numbers);
        self.statics.table("CONDITIONS", "&Condition", &self.conditions);
        self.statics.code
    }

    /// The two wordings follow in braces. In a table of their own they would tie each form to all the others' words.
    fn choice(&mut self, condition: &Condition, then: &str, otherwise: &str) -> String {
        let index = index_in(&mut self.conditions, condition.emit(&mut self.statics));
        format!("{}{{{then}}}{{{otherwise}}}", placeholder('?', index))
    }
}

fn index_in(rows: &mut Vec<String>, row: String) -> usize {
    rows.iter().position(|known| *known == row).unwrap_or_else(|| {
        rows.push(row);
        rows.len() - 1
    })
}

fn placeholder(kind: char, index: impl Display) -> String {
    format!("{{{kind}{index}}}")
}

pub fn emit(form: &Form<'_>, pool: &mut Prose) -> Result<String> {
    let says = form.text(|stated| stated.after("says"), pool)?;
    let says = says.ok_or_else(|| form.line.error("`says` is missing"))?;
    let formula = form.text(|stated| stated.after("formula"), pool)?.unwrap_or_default();

    let mut operands = Vec::new();
    for operand in &form.operands {
        let text = form.text(|stated| meaning(stated, operand.name), pool)?;
        let text =
            text.ok_or_else(|| form.line.error(format!("the operand `{}` has no meaning", operand.name)))?;
        operands.push(format!("{text:?}"));
    }
    let mut slots = Vec::new();
    for slot in &form.slots {
        let values =
            slot.values.iter().map(|value| modifier(form, slot, value, pool)).collect::<Result<Vec<_>>>()?;
        slots.push(pool.statics.slice("ModifierProse", &values));
    }
    let (operands, slots) =
        (pool.statics.slice("Text", &operands), pool.statics.slice("&[ModifierProse]", &slots));
    Ok(format!("FormProse {{ says: {says:?}, formula: {formula:?}, operands: {operands}, slots: {slots} }}"))
}

fn meaning<'a>(stated: &Stated<'a>, name: &str) -> Option<&'a str> {
    match stated.statement {
        Statement::Meaning { names, text, .. } if lists(names, name) => Some(text),
        _ => None,
    }
}

/// The innermost scope that explains a modifier decides. There, the most exact name for it wins.
fn modifier(form: &Form<'_>, slot: &Slot, value: &str, pool: &mut Prose) -> Result<String> {
    let exact = format!("{}={value}", slot.name);
    let names = [slot.name.as_str(), value, &exact];
    let mut best = None;
    for stated in &form.scope {
        let rank = names.iter().rposition(|name| meaning(stated, name).is_some());
        if rank.is_some() && form.guard(stated)? == Condition::Known(true) {
            best = best.max(rank.map(|rank| (stated.depth, rank)));
        }
    }
    let missing = || form.line.error(format!("`{value}` has no meaning in the slot `{}`", slot.name));
    let (depth, rank) = best.ok_or_else(missing)?;
    let text = form.text(
        |stated| match stated.condition {
            None => meaning(stated, names[rank]).filter(|_| stated.depth == depth),
            Some(_) => names.iter().find_map(|name| meaning(stated, name)).filter(|_| stated.depth >= depth),
        },
        pool,
    )?;
    let phrase = form.scope.iter().rev().find_map(|stated| match stated.statement {
        Statement::Meaning { names: listed, phrase, .. } if lists(listed, value) || lists(listed, &exact) => {
            phrase
        }
        _ => None,
    });
    let phrase = phrase.or(form.catalog.nouns.get(value).map(|(one, _)| one.as_str()));
    Ok(format!("ModifierProse {{ phrase: {phrase:?}, meaning: {:?} }}", text.ok_or_else(missing)?))
}

impl<'a> Form<'a> {
    /// The text of the last line that `pick` takes and whose condition holds.
    fn text(
        &self,
        pick: impl Fn(&Stated<'a>) -> Option<&'a str>,
        pool: &mut Prose,
    ) -> Result<Option<String>> {
        let mut text: Option<String> = None;
        for (when, line, template) in reachable(self, pick)? {
            let parts = self.template(line, template, 0, pool)?;
            text = Some(match (when, text) {
                (Condition::Known(_), _) => parts,
                (_, None) => {
                    return Err(line.error("this needs a line without `when` before it, for the other cases"));
                }
                (when, Some(otherwise)) => pool.choice(&when, &parts, &otherwise),
            });
        }
        Ok(text)
    }

    fn template(&self, line: &Line, mut text: &str, depth: usize, pool: &mut Prose) -> Result<String> {
        if depth > 16 {
            return Err(line.error("a `text` includes itself"));
        }
        let mut parts = String::new();
        while let Some(opening) = text.find('{') {
            parts += words(line, &text[..opening])?;
            let inside;
            (inside, text) = braced(line, &text[opening..])?;
            let Some(conditional) = inside.strip_prefix("if ") else {
                parts += &self.placeholder(line, inside, depth, pool)?;
                continue;
            };
            let (condition, then) =
                conditional.split_once(": ").ok_or_else(|| line.error("expected `{if CONDITION: text}`"))?;
            let mut otherwise = "";
            if text.starts_with("{else: ") {
                (otherwise, text) = braced(line, text)?;
                otherwise = &otherwise["else: ".len()..];
            }
            match self.whole_condition(line, condition)? {
                Condition::Known(holds) => {
                    parts += &self.template(line, if holds { then } else { otherwise }, depth, pool)?
                }
                condition => {
                    let (then, otherwise) = (
                        self.template(line, then, depth, pool)?,
                        self.template(line, otherwise, depth, pool)?,
                    );
                    parts += &pool.choice(&condition, &then, &otherwise);
                }
            }
        }
        Ok(parts + words(line, text)?)
    }

    fn placeholder(&self, line: &Line, inside: &str, depth: usize, pool: &mut Prose) -> Result<String> {
        let unknown = |name: &str| line.error(format!("the form at {} has no `{name}`", self.line.place));
        let slot = |name: &str| self.slot(name).ok_or_else(|| unknown(name));
        let named_text = |stated: &&Stated<'a>| Some((stated.line, stated.named("text", inside)?));
        let wording = inside.split_once(' ').and_then(|(word, name)| {
            WORDINGS.iter().find(|(known, _)| *known == word).map(|&(_, letter)| (letter, name))
        });
        if let Some((letter, name)) = wording {
            return Ok(placeholder(letter, self.operand(name).ok_or_else(|| unknown(name))?));
        }
        Ok(match inside.split_once(' ') {
            _ if inside == "_" => " ".to_owned(),
            Some(("a", name)) if name.starts_with('.') => placeholder('a', slot(name)?),
            Some(("many", name)) => placeholder('p', slot(name)?),
            None if inside.starts_with('.') => placeholder('m', slot(inside)?),
            _ if inside.contains('(') || self.named("number", &Words::new(line, inside)).is_some() => {
                placeholder('n', index_in(&mut pool.numbers, self.whole_number(line, inside)?))
            }
            _ => match (self.operand(inside), self.scope.iter().rev().find_map(named_text)) {
                (Some(operand), _) => placeholder('o', operand),
                (None, Some((line, text))) => return self.template(line, text, depth + 1, pool),
                (None, None) => return Err(unknown(inside)),
            },
        })
    }
}

fn words<'t>(line: &Line, text: &'t str) -> Result<&'t str> {
    if text.contains('}') { Err(line.error("a `}` is never opened")) } else { Ok(text) }
}

/// What is inside the braces that start `text`, and what follows them.
fn braced<'t>(line: &Line, text: &'t str) -> Result<(&'t str, &'t str)> {
    let mut depth = 0;
    let closing = text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    });
    closing.map(|at| (&text[1..at], &text[at + 1..])).ok_or_else(|| line.error("a `{` is never closed"))
}
