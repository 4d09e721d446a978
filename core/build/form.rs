//! A `form` line: the slots and operands that conditions and prose refer to.

use crate::{
    catalog::Catalog,
    scope::{Mentions, Stated},
    source::{Line, Result},
    words::{Words, expand},
};

/// The size of the arrays in which the core keeps a form's modifiers and operands.
const MOST_PARTS: usize = 16;

/// Every choice of optional operands is tried, so there must be few.
const MOST_OPTIONAL_OPERANDS: usize = 6;

pub struct Slot {
    /// With its dot. A slot for one fixed modifier is named as the modifier.
    pub name: String,
    pub values: Vec<String>,
    pub is_optional: bool,
}

impl Slot {
    /// Whether it only takes the modifier that it is named as.
    pub fn is_fixed(&self) -> bool {
        self.values == [self.name.as_str()]
    }
}

pub struct Operand<'a> {
    pub name: &'a str,
    /// A variant of the core's `OperandPosition`.
    pub place: &'static str,
    pub is_optional: bool,
}

pub struct Form<'a> {
    pub catalog: &'a Catalog,
    pub mentions: &'a Mentions,
    pub line: &'a Line,
    /// Outermost first.
    pub scope: Vec<&'a Stated<'a>>,
    pub slots: Vec<Slot>,
    /// How many of the slots belong to the name, and so have fixed places.
    pub head: usize,
    pub operands: Vec<Operand<'a>>,
    /// Whether its prose is being compiled, which may ask more about an operand than the checker knows.
    pub is_at_prose: bool,
}

impl<'a> Form<'a> {
    /// `mnemonic` is like `mad.mode|{.sat}.type`, and `name` is the instruction's.
    pub fn parse_modifiers(&mut self, name: &str, mnemonic: &str) -> Result<()> {
        let first_word = name.split('.').next().unwrap_or(name);
        let (head, free) = mnemonic
            .split_once('|')
            .or_else(|| Some((name, mnemonic.strip_prefix(name)?)))
            .unwrap_or_default();
        let head = head.strip_prefix(first_word).ok_or_else(|| {
            self.line.error(format!(
                "a form starts with `{name}`, or with `{first_word}` and has a `|` where its name ends"
            ))
        })?;
        self.add_slots(head)?;
        self.head = self.slots.len();
        self.add_slots(free)
    }

    fn add_slots(&mut self, mut text: &str) -> Result<()> {
        while !text.is_empty() {
            let is_optional = text.starts_with('{');
            let length = text[1..]
                .find(if is_optional { &['}'][..] } else { &['.', '{'] })
                .map_or(text.len(), |at| at + 1);
            let name = &text[usize::from(is_optional)..length];
            let is_word = name.len() > 1
                && name[1..].chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == ':');
            if !name.starts_with('.') || !is_word || is_optional && length == text.len() {
                return Err(self
                    .line
                    .error(format!("expected `.modifier` or `{{.modifier}}`, found `{text}`")));
            }
            let values = self.set(name, 0)?;
            self.slots.push(Slot { name: name.to_owned(), values, is_optional });
            text = &text[length + usize::from(is_optional)..];
        }
        self.within_limit(self.slots.len(), MOST_PARTS, "modifiers")
    }

    /// The modifiers that `name` stands for. A set may list other sets.
    pub fn set(&self, name: &str, depth: usize) -> Result<Vec<String>> {
        let definition =
            self.scope.iter().rev().find_map(|stated| Some((stated.line, stated.definition_of(name)?)));
        let Some((line, values)) = definition else { return Ok(vec![name.to_owned()]) };
        if depth > MOST_PARTS || values.split(' ').any(|value| !value.starts_with('.')) {
            return Err(line.error("a set lists modifiers or other sets, each with its dot, and not itself"));
        }
        let members = expand(line, values)?
            .into_iter()
            .map(|value| if value == name { Ok(vec![value]) } else { self.set(&value, depth + 1) });
        Ok(members.collect::<Result<Vec<_>>>()?.concat())
    }

    /// `d{|p}, [a, {b}, c], {e}`
    pub fn parse_operands(&mut self, text: &'a str) -> Result<()> {
        let mut words = Words::new(self.line, text);
        while !words.peek().is_empty() {
            if words.eat("[") {
                let first = self.operands.len();
                self.add_operand(&mut words, "Alone")?;
                while words.eat(",") {
                    self.operands[first].place = "TupleBase";
                    self.add_operand(&mut words, "TupleElement")?;
                }
                words.expect("]")?;
            } else {
                self.add_operand(&mut words, "Alone")?;
            }
            if words.peek() == "|" || words.peek() == "{" && words.second() == "|" {
                self.add_operand(&mut words, "AfterBar")?;
            }
            if !words.eat(",") {
                words.end()?;
            }
        }
        self.within_limit(
            self.operands.iter().filter(|operand| operand.is_optional).count(),
            MOST_OPTIONAL_OPERANDS,
            "optional operands",
        )?;
        self.within_limit(self.operands.len(), MOST_PARTS, "operands")
    }

    fn add_operand(&mut self, words: &mut Words<'a>, place: &'static str) -> Result<()> {
        let is_optional = words.eat("{");
        if place == "AfterBar" {
            words.expect("|")?;
        }
        let has_brackets = is_optional && words.eat("[");
        if !words.peek().starts_with(|first: char| first.is_ascii_alphabetic())
            || self.operand(words.peek()).is_some()
        {
            return Err(words.unexpected("a new operand name"));
        }
        self.operands.push(Operand { name: words.take(), place, is_optional });
        if has_brackets {
            words.expect("]")?;
        }
        if is_optional { words.expect("}") } else { Ok(()) }
    }

    fn within_limit(&self, count: usize, limit: usize, what: &str) -> Result<()> {
        if count <= limit {
            Ok(())
        } else {
            Err(self.line.error(format!("a form has at most {limit} {what}")))
        }
    }

    pub fn slot(&self, name: &str) -> Option<usize> {
        self.slots.iter().position(|slot| slot.name == name)
    }

    pub fn operand(&self, name: &str) -> Option<usize> {
        self.operands.iter().position(|operand| operand.name == name)
    }

    /// The slot that a line names, noting whether this form has it.
    pub fn mentioned_slot(&self, line: &Line, name: &str) -> Option<usize> {
        let slot = self.slot(name);
        self.mentions.note(line, name, slot.is_some());
        slot
    }

    /// What follows `keyword` on the innermost line that starts with it.
    pub fn innermost(&self, keyword: &str) -> Option<(&'a Line, &'a str)> {
        self.scope.iter().rev().find_map(|stated| Some((stated.line, stated.after(keyword)?)))
    }

    pub fn modifier_ids(&self, values: &[String]) -> Vec<String> {
        values.iter().map(|value| self.catalog.modifier_id(value).to_string()).collect()
    }
}
