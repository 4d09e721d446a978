//! A form's sentence, its formula, and the meanings of its modifiers and operands.

use crate::{
    expression::{Condition, reachable},
    form::{Form, Slot},
    pool::Pool,
    scope::{Stated, Statement, lists},
    source::{Line, Result},
    words::Words,
};

pub fn emit(form: &Form<'_>, pool: &mut Pool) -> Result<String> {
    let says = form.text(|stated| stated.after("says"), pool)?;
    let says = says.ok_or_else(|| form.line.error("`says` is missing"))?;
    let formula = form.text(|stated| stated.after("formula"), pool)?.unwrap_or_else(|| "&[]".into());

    let mut operands = Vec::new();
    for operand in &form.operands {
        let text = form.text(|stated| meaning(stated, operand.name), pool)?;
        operands.push(
            text.ok_or_else(|| form.line.error(format!("the operand `{}` has no meaning", operand.name)))?,
        );
    }
    let mut slots = Vec::new();
    for slot in &form.slots {
        let values =
            slot.values.iter().map(|value| modifier(form, slot, value, pool)).collect::<Result<Vec<_>>>()?;
        slots.push(pool.slice("ModifierProse", &values));
    }
    let (operands, slots) = (pool.slice("Text", &operands), pool.slice("&[ModifierProse]", &slots));
    Ok(format!("FormProse {{ says: {says}, formula: {formula}, operands: {operands}, slots: {slots} }}"))
}

fn meaning<'a>(stated: &Stated<'a>, name: &str) -> Option<&'a str> {
    match stated.statement {
        Statement::Meaning { names, text, .. } if lists(names, name) => Some(text),
        _ => None,
    }
}

/// The innermost scope that explains a modifier decides. There, the most exact name for it wins.
fn modifier(form: &Form<'_>, slot: &Slot, value: &str, pool: &mut Pool) -> Result<String> {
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
    Ok(format!("ModifierProse {{ phrase: {phrase:?}, meaning: {} }}", text.ok_or_else(missing)?))
}

impl<'a> Form<'a> {
    /// The text of the last line that `pick` takes and whose condition holds.
    fn text(&self, pick: impl Fn(&Stated<'a>) -> Option<&'a str>, pool: &mut Pool) -> Result<Option<String>> {
        let mut text = None;
        for (when, line, template) in reachable(self, pick)? {
            let parts = self.template(line, template, 0, pool)?;
            let parts = pool.slice("Part", &parts);
            text = Some(match (when, text) {
                (Condition::Known(_), _) => parts,
                (_, None) => {
                    return Err(line.error("this needs a line without `when` before it, for the other cases"));
                }
                (when, Some(otherwise)) => {
                    let choice = format!("Part::If({}, {parts}, {otherwise})", when.emit(pool));
                    pool.slice("Part", &[choice])
                }
            });
        }
        Ok(text)
    }

    fn template(&self, line: &Line, mut text: &str, depth: usize, pool: &mut Pool) -> Result<Vec<String>> {
        if depth > 16 {
            return Err(line.error("a `text` includes itself"));
        }
        let mut parts = Vec::new();
        while let Some(opening) = text.find('{') {
            parts.extend((opening > 0).then(|| format!("Part::Words({:?})", &text[..opening])));
            let inside;
            (inside, text) = braced(line, &text[opening..])?;
            let Some(conditional) = inside.strip_prefix("if ") else {
                parts.extend(self.placeholder(line, inside, depth, pool)?);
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
                    parts.extend(self.template(line, if holds { then } else { otherwise }, depth, pool)?)
                }
                condition => {
                    let (then, otherwise) = (
                        self.template(line, then, depth, pool)?,
                        self.template(line, otherwise, depth, pool)?,
                    );
                    let (then, otherwise) = (pool.slice("Part", &then), pool.slice("Part", &otherwise));
                    parts.push(format!("Part::If({}, {then}, {otherwise})", condition.emit(pool)));
                }
            }
        }
        parts.extend((!text.is_empty()).then(|| format!("Part::Words({text:?})")));
        Ok(parts)
    }

    fn placeholder(&self, line: &Line, inside: &str, depth: usize, pool: &mut Pool) -> Result<Vec<String>> {
        let unknown = |name: &str| line.error(format!("the form at {} has no `{name}`", self.line.place));
        let slot = |name: &str| self.slot(name).ok_or_else(|| unknown(name));
        let named_text = |stated: &&Stated<'a>| {
            Some((stated.line, stated.after("text")?.strip_prefix(inside)?.strip_prefix(" =")?.trim()))
        };
        let part = match inside.split_once(' ') {
            _ if inside == "_" => "Words(\" \")".to_owned(),
            Some(("a", name)) if name.starts_with('.') => {
                format!("Modifier({}, Grammar::WithArticle)", slot(name)?)
            }
            Some(("bare", name)) => {
                format!("BareOperand({})", self.operand(name).ok_or_else(|| unknown(name))?)
            }
            Some(("many", name)) => format!("Modifier({}, Grammar::Plural)", slot(name)?),
            None if inside.starts_with('.') => format!("Modifier({}, Grammar::Bare)", slot(inside)?),
            _ if inside.contains('(') => {
                let mut words = Words::new(line, inside);
                let number = self.number(&mut words)?;
                words.end()?;
                format!("Number(&{number})")
            }
            _ => match (self.operand(inside), self.scope.iter().rev().find_map(named_text)) {
                (Some(operand), _) => format!("Operand({operand})"),
                (None, Some((line, text))) => return self.template(line, text, depth + 1, pool),
                (None, None) => return Err(unknown(inside)),
            },
        };
        Ok(vec![format!("Part::{part}")])
    }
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
