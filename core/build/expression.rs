//! Conditions and numbers over a form's slots and operands.

use crate::{
    form::Form,
    pool::Pool,
    scope::Stated,
    source::{Line, Result},
    words::Words,
};

/// What is known at build time is folded away, so that an inherited rule costs only where it applies.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Known(bool),
    /// A variant of the core's `Condition`, and whether it is about an operand.
    Test(String, bool),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Condition {
    pub fn not(self) -> Self {
        match self {
            Self::Known(value) => Self::Known(!value),
            Self::Not(inner) => *inner,
            other => Self::Not(Box::new(other)),
        }
    }

    pub fn all(parts: Vec<Self>) -> Self {
        Self::join(parts, true, Self::All)
    }

    pub fn any(parts: Vec<Self>) -> Self {
        Self::join(parts, false, Self::Any)
    }

    fn join(mut parts: Vec<Self>, neutral: bool, make: fn(Vec<Self>) -> Self) -> Self {
        parts.retain(|part| *part != Self::Known(neutral));
        match parts.len() {
            _ if parts.contains(&Self::Known(!neutral)) => Self::Known(!neutral),
            0 => Self::Known(neutral),
            1 => parts.remove(0),
            _ => make(parts),
        }
    }

    pub fn is_about_operands(&self) -> bool {
        match self {
            Self::Known(_) => false,
            Self::Test(_, is_about_operands) => *is_about_operands,
            Self::Not(inner) => inner.is_about_operands(),
            Self::All(parts) | Self::Any(parts) => parts.iter().any(Self::is_about_operands),
        }
    }

    fn value(&self, pool: &mut Pool) -> String {
        let mut list = |parts: &[Self]| {
            let parts: Vec<_> = parts.iter().map(|part| part.value(pool)).collect();
            pool.slice("Condition", &parts)
        };
        match self {
            Self::Known(true) => "Condition::All(&[])".into(),
            Self::Known(false) => "Condition::Any(&[])".into(),
            Self::Test(code, _) => format!("Condition::{code}"),
            Self::All(parts) => format!("Condition::All({})", list(parts)),
            Self::Any(parts) => format!("Condition::Any({})", list(parts)),
            Self::Not(inner) => format!("Condition::Not({})", inner.emit(pool)),
        }
    }

    /// A reference to this condition.
    pub fn emit(&self, pool: &mut Pool) -> String {
        let value = self.value(pool);
        pool.one("Condition", &value)
    }
}

const MEASURES: [&str; 5] = ["count", "size", "m", "n", "k"];
const TRAITS: [&str; 6] = ["const", "sink", "minus", "selected", "vector", "address"];
const PROSE_TRAITS: [&str; 3] = ["special", "name", "known"];

impl Form<'_> {
    /// The condition under which a line applies.
    pub fn guard(&self, stated: &Stated<'_>) -> Result<Condition> {
        stated.condition.map_or(Ok(Condition::Known(true)), |text| self.whole_condition(stated.line, text))
    }

    pub fn whole_condition(&self, line: &Line, text: &str) -> Result<Condition> {
        let mut words = Words::new(line, text);
        let condition = self.condition(&mut words)?;
        words.end().map(|()| condition)
    }

    fn condition(&self, words: &mut Words<'_>) -> Result<Condition> {
        let mut alternatives = vec![vec![self.test(words)?]];
        loop {
            if words.eat("or") {
                alternatives.push(Vec::new());
            } else if !words.eat("and") {
                return Ok(Condition::any(alternatives.into_iter().map(Condition::all).collect()));
            }
            let last = alternatives.len() - 1;
            alternatives[last].push(self.test(words)?);
        }
    }

    /// The innermost `number` or `condition` line for the next word. One of those sees only the lines before it.
    pub fn named(&self, keyword: &str, words: &Words<'_>) -> Option<(&Line, &str)> {
        let is_naming = ["number", "condition"].contains(&words.line.keyword());
        let seen =
            self.scope.iter().take_while(|stated| !(is_naming && std::ptr::eq(stated.line, words.line)));
        seen.filter_map(|stated| Some((stated.line, stated.named(keyword, words.peek())?))).last()
    }

    fn only_in_prose(&self, line: &Line, word: &str) -> Result<()> {
        if self.is_at_prose { Ok(()) } else { Err(line.error(format!("only prose can use `{word}`"))) }
    }

    pub fn test(&self, words: &mut Words<'_>) -> Result<Condition> {
        if let Some((line, text)) = self.named("condition", words) {
            words.take();
            return self.whole_condition(line, text);
        }
        match words.peek() {
            "not" => {
                words.take();
                Ok(self.test(words)?.not())
            }
            "(" => {
                words.take();
                let inner = self.condition(words)?;
                words.expect(")").map(|()| inner)
            }
            word if word.starts_with('.') => self.modifier_test(words),
            _ if self.named("number", words).is_some() => self.comparison(words),
            word if words.second() == "(" || word.starts_with(|first: char| first.is_ascii_digit()) => {
                self.comparison(words)
            }
            word if word.starts_with(|first: char| first.is_ascii_alphabetic()) => self.operand_test(words),
            _ => Err(words.unexpected("a condition")),
        }
    }

    fn modifier_test(&self, words: &mut Words<'_>) -> Result<Condition> {
        let (line, name) = (words.line, words.take());
        if words.eat("==") {
            let slots = [name, words.take()].map(|name| self.mentioned_slot(line, name));
            return Ok(match slots {
                [Some(first), Some(second)] => Condition::Test(format!("Same({first}, {second})"), false),
                _ => Condition::Known(false),
            });
        }
        let is_negated = words.eat("!=");
        if is_negated || words.eat("=") {
            let test = self.slot_is(line, name, &alternatives(words))?;
            return Ok(if is_negated { test.not() } else { test });
        }
        let mut names = vec![name];
        if words.eat("|") {
            names.extend(alternatives(words));
        }
        Ok(Condition::any(names.into_iter().map(|name| self.is_present(line, name)).collect::<Result<_>>()?))
    }

    /// Whether the slot `name` is filled, or else whether any slot holds the modifier `name`.
    fn is_present(&self, line: &Line, name: &str) -> Result<Condition> {
        let values = self.set(name, 0)?;
        let slots: Vec<_> = match self.slot(name).filter(|_| values != [name]) {
            Some(slot) => vec![slot],
            None if values != [name] => Vec::new(),
            None => {
                (0..self.slots.len()).filter(|&slot| self.slots[slot].values.contains(&values[0])).collect()
            }
        };
        self.mentions.note(line, name, !slots.is_empty());
        Ok(Condition::any(slots.into_iter().map(|slot| self.holds(slot, &values)).collect()))
    }

    /// Whether the slot `name` holds one of `choices`, which are modifiers or sets.
    pub fn slot_is(&self, line: &Line, name: &str, choices: &[&str]) -> Result<Condition> {
        let Some(slot) = self.mentioned_slot(line, name) else { return Ok(Condition::Known(false)) };
        let mut values = Vec::new();
        for choice in choices {
            let members = self.set(choice, 0)?;
            self.mentions.note(
                line,
                choice,
                members.iter().any(|member| self.slots[slot].values.contains(member)),
            );
            values.extend(members);
        }
        Ok(self.holds(slot, &values))
    }

    pub fn holds(&self, index: usize, values: &[String]) -> Condition {
        let slot = &self.slots[index];
        let possible: Vec<_> = slot.values.iter().filter(|value| values.contains(value)).cloned().collect();
        match possible.len() {
            0 => Condition::Known(false),
            count if count == slot.values.len() && !slot.is_optional => Condition::Known(true),
            _ => Condition::Test(
                format!("Holds({index}, &[{}])", self.modifier_ids(&possible).join(", ")),
                false,
            ),
        }
    }

    fn operand_test(&self, words: &mut Words<'_>) -> Result<Condition> {
        let name = words.take();
        let operand = self.operand(name);
        self.mentions.note(words.line, name, operand.is_some());
        let is_bare = !words.eat("is");
        if !is_bare && PROSE_TRAITS.contains(&words.peek()) {
            self.only_in_prose(words.line, words.peek())?;
        } else if !is_bare && !TRAITS.contains(&words.peek()) {
            return Err(
                words.unexpected(&format!("one of: {}", [&TRAITS[..], &PROSE_TRAITS].concat().join(", ")))
            );
        }
        let wanted = if is_bare { "present" } else { words.take() };
        Ok(match operand {
            Some(index) if is_bare && !self.operands[index].is_optional => Condition::Known(true),
            Some(index) => {
                Condition::Test(format!("Operand({index}, OperandFlags::{})", wanted.to_uppercase()), true)
            }
            None => Condition::Known(false),
        })
    }

    fn comparison(&self, words: &mut Words<'_>) -> Result<Condition> {
        let left = self.number(words)?;
        let (ordering, is_negated) = match words.peek() {
            "<" => ("Less", false),
            ">=" => ("Less", true),
            ">" => ("Greater", false),
            "<=" => ("Greater", true),
            "==" => ("Equal", false),
            "!=" => ("Equal", true),
            _ => return Err(words.unexpected("a comparison")),
        };
        words.take();
        let test = Condition::Test(
            format!("Compare(&{left}, Ordering::{ordering}, &{})", self.number(words)?),
            false,
        );
        Ok(if is_negated { test.not() } else { test })
    }

    pub fn whole_number(&self, line: &Line, text: &str) -> Result<String> {
        let mut words = Words::new(line, text);
        let number = self.number(&mut words)?;
        words.end().map(|()| number)
    }

    /// Code for the core's `Number`.
    pub fn number(&self, words: &mut Words<'_>) -> Result<String> {
        self.chain(words, &[("&", "Masked")], |words| {
            self.chain(words, &[("+", "Sum"), ("-", "Difference")], |words| {
                self.chain(words, &[("*", "Product"), ("/", "Quotient")], |words| self.factor(words))
            })
        })
    }

    fn chain(
        &self,
        words: &mut Words<'_>,
        operators: &[(&str, &str)],
        part: impl Fn(&mut Words<'_>) -> Result<String>,
    ) -> Result<String> {
        let mut left = part(words)?;
        while let Some((_, variant)) = operators.iter().find(|(symbol, _)| words.eat(symbol)) {
            left = format!("Number::{variant}(&{left}, &{})", part(words)?);
        }
        Ok(left)
    }

    fn factor(&self, words: &mut Words<'_>) -> Result<String> {
        if let Ok(value) = words.peek().parse::<u32>() {
            words.take();
            return Ok(format!("Number::Fixed({value})"));
        }
        if let Some((line, text)) = self.named("number", words) {
            words.take();
            return self.whole_number(line, text);
        }
        let function = if words.peek() == "(" { "" } else { words.take() };
        words.expect("(")?;
        let code = match function {
            "" => self.number(words)?,
            "max" => {
                let first = self.number(words)?;
                words.expect(",")?;
                format!("Number::Larger(&{first}, &{})", self.number(words)?)
            }
            "field" => self.field(words)?,
            _ if MEASURES.contains(&function) => {
                match (function, self.mentioned_slot(words.line, words.take())) {
                    (_, None) => format!("Number::Fixed({})", u8::from(function == "count")),
                    ("count", Some(slot)) => format!("Number::Count({slot})"),
                    ("size", Some(slot)) => format!("Number::Size({slot})"),
                    (letter, Some(slot)) => format!("Number::Dimension({slot}, b'{letter}')"),
                }
            }
            _ => {
                return Err(words.line.error(format!(
                    "`{function}` is not `max`, `field` or one of: {}",
                    MEASURES.join(", ")
                )));
            }
        };
        words.expect(")").map(|()| code)
    }

    /// `c, 8, 12`
    fn field(&self, words: &mut Words<'_>) -> Result<String> {
        self.only_in_prose(words.line, "field")?;
        let (line, name) = (words.line, words.take());
        let operand = self.operand(name);
        self.mentions.note(line, name, operand.is_some());
        let mut bit = |lowest: u8| {
            words.expect(",")?;
            let bit = words.take().parse().ok().filter(|bit| (lowest..64).contains(bit));
            bit.ok_or_else(|| line.error(format!("expected a bit from {lowest} to 63")))
        };
        let low = bit(0)?;
        let high = bit(low)?;
        Ok(operand
            .map_or("Number::Fixed(0)".into(), |index| format!("Number::Field({index}, {low}, {high})")))
    }
}

/// `.a|.b|.c`
fn alternatives<'a>(words: &mut Words<'a>) -> Vec<&'a str> {
    let mut choices = vec![words.take()];
    while words.eat("|") {
        choices.push(words.take());
    }
    choices
}

/// Of lines that each override those before when their condition holds, the ones that can apply.
pub fn reachable<'a, T>(
    form: &Form<'a>,
    pick: impl Fn(&Stated<'a>) -> Option<T>,
) -> Result<Vec<(Condition, &'a Line, T)>> {
    let mut found = Vec::new();
    for stated in &form.scope {
        let Some(value) = pick(stated) else { continue };
        match form.guard(stated)? {
            Condition::Known(false) => {}
            Condition::Known(true) => found = vec![(Condition::Known(true), stated.line, value)],
            condition => found.push((condition, stated.line, value)),
        }
    }
    Ok(found)
}
