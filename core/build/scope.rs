//! The lines that apply to a form: those of `common.isa`, its file, its instruction and its own.

use std::{cell::RefCell, collections::BTreeMap};

use crate::{
    source::{Line, Result},
    words::Words,
};

/// The words that end a condition, and start what it applies to.
const ACTIONS: [&str; 13] = [
    "require",
    "forbid",
    "since",
    "until",
    "warn",
    "says",
    "formula",
    "table",
    "carry",
    "variation",
    "proxy",
    "decode",
    "then",
];

const KEYWORDS: [&str; 16] = [
    "together",
    "ungated",
    "typed",
    "class",
    "effects",
    "text",
    "number",
    "condition",
    "title",
    "about",
    "like",
    "gate",
    "repeatable",
    "ordered",
    "instruction",
    "form",
];

/// The lines that only the reference reads.
pub const NOTE_KEYWORDS: [&str; 4] = ["example", "manual", "see", "words"];

/// What a line states.
pub enum Statement<'a> {
    /// `.rnd = .rn .rz` or `a, b = value(.type)`
    Definition { names: &'a str, value: &'a str },
    /// `.sat: …`, `.ge "≥": …` or `d: …`
    Meaning { names: &'a str, phrase: Option<&'a str>, text: &'a str },
    /// `since 7.0`
    Keyword { keyword: &'a str, rest: &'a str },
}

pub struct Stated<'a> {
    pub line: &'a Line,
    /// How many scopes are outside the line's own.
    pub depth: usize,
    /// What follows `when`.
    pub condition: Option<&'a str>,
    pub statement: Statement<'a>,
}

impl<'a> Stated<'a> {
    /// The one or two statements of a line: an operand's definition may end in its meaning.
    pub fn parse(line: &'a Line, depth: usize) -> Result<Vec<Self>> {
        let (condition, text) = split_condition(line)?;
        let stated = |statement| Self { line, depth, condition, statement };
        let (keyword, rest) = text.split_once(' ').unwrap_or((text, ""));
        if NOTE_KEYWORDS.contains(&keyword) && condition.is_none() {
            return match depth {
                2 | 3 => Ok(Vec::new()),
                _ => Err(line.error(format!("`{keyword}` belongs directly under an instruction"))),
            };
        }
        if !line.children.is_empty() && !["instruction", "form", "table"].contains(&keyword) {
            return Err(line.children[0].error("this line is indented under one that takes no lines"));
        }
        let is_conditional = ACTIONS.contains(&keyword);
        if is_conditional || KEYWORDS.contains(&keyword) {
            if condition.is_some() && !is_conditional {
                return Err(line.error(format!("`{keyword}` cannot follow `when`")));
            }
            return Ok(vec![stated(Statement::Keyword { keyword, rest })]);
        }
        let (head, meaning) =
            text.split_once(": ").map_or((text, None), |(head, meaning)| (head, Some(meaning)));
        match (head.split_once(" = "), meaning) {
            (Some((names, _)), _) if names.starts_with('.') && condition.is_some() => {
                Err(line.error("a slot's modifiers cannot depend on a condition; use `require`"))
            }
            (Some((names, value)), _) => {
                let meaning = meaning.map(|text| Statement::Meaning { names, phrase: None, text });
                Ok([Some(Statement::Definition { names, value }), meaning]
                    .into_iter()
                    .flatten()
                    .map(stated)
                    .collect())
            }
            (None, Some(text)) => {
                let phrase = head.strip_suffix('"').and_then(|head| head.split_once(" \""));
                let (names, phrase) = phrase.map_or((head, None), |(names, phrase)| (names, Some(phrase)));
                Ok(vec![stated(Statement::Meaning { names, phrase, text })])
            }
            (None, None) => Err(line.error("this is not a keyword, a `name = …` or a `name: …`")),
        }
    }

    /// What follows `keyword`, if that is what the line starts with.
    pub fn after(&self, wanted: &str) -> Option<&'a str> {
        match self.statement {
            Statement::Keyword { keyword, rest } if keyword == wanted => Some(rest),
            _ => None,
        }
    }

    /// What follows `keyword name =`, if that is what the line starts with.
    pub fn named(&self, keyword: &str, name: &str) -> Option<&'a str> {
        Some(self.after(keyword)?.strip_prefix(name)?.strip_prefix(" =")?.trim())
    }

    /// What the line defines `name` as.
    pub fn definition_of(&self, name: &str) -> Option<&'a str> {
        match self.statement {
            Statement::Definition { names, value } if lists(names, name) => Some(value),
            _ => None,
        }
    }

    /// What the line says that `name` means.
    pub fn meaning_of(&self, name: &str) -> Option<&'a str> {
        match self.statement {
            Statement::Meaning { names, text, .. } if lists(names, name) => Some(text),
            _ => None,
        }
    }
}

pub fn lists(names: &str, name: &str) -> bool {
    names.split([' ', ',']).any(|listed| listed == name)
}

fn split_condition(line: &Line) -> Result<(Option<&str>, &str)> {
    let Some(text) = line.text.strip_prefix("when ") else { return Ok((None, &line.text)) };
    let mut words = Words::new(line, text);
    while !ACTIONS.contains(&words.peek()) {
        if words.take().is_empty() {
            return Err(line.error(format!("a `when` goes on with one of: {}", ACTIONS.join(", "))));
        }
    }
    let condition = &text[..text.len() - words.rest().len()];
    words.eat("then");
    Ok((Some(condition), words.rest()))
}

/// An inherited line may name what some forms lack. A name that all of them lack is a mistake.
#[derive(Default)]
pub struct Mentions(RefCell<BTreeMap<(String, String), bool>>);

impl Mentions {
    pub fn note(&self, line: &Line, name: &str, is_found: bool) {
        *self.0.borrow_mut().entry((line.place.to_string(), name.to_owned())).or_default() |= is_found;
    }

    pub fn check(&self) -> Result<()> {
        match self.0.borrow().iter().find(|(_, is_found)| !**is_found) {
            Some(((place, name), _)) => {
                Err(format!("{place}: no form that this line applies to has `{name}`"))
            }
            None => Ok(()),
        }
    }
}
