//! The layouts of `layouts.isa`, compiled for each form that has a `decode` line.

use std::collections::BTreeSet;

use crate::{
    expression::{Condition, reachable},
    form::Form,
    pool::Pool,
    scope::lists,
    source::{Line, Result},
    truth_table,
};

/// The core keeps a field's bits in a `u16`.
const WIDEST_FIELD: u32 = 16;

const LAYOUT_KEYWORDS: [&str; 6] = ["like", "title", "summary", "relative", "field", "reserved"];
const FIELD_KEYWORDS: [&str; 9] =
    ["like", "values", "otherwise", "times", "plus", "within", "address", "truth", "usually"];

/// The generated layouts. They are a table apart from the forms, so that only code which decodes ships them.
#[derive(Default)]
pub struct Layouts {
    pub records: Vec<Line>,
    statics: Pool,
    uses: Vec<String>,
}

/// A line of a layout or a field, without its `when CONDITION then`.
#[derive(Clone, Copy)]
struct Property<'a> {
    line: &'a Line,
    condition: Option<&'a str>,
    keyword: &'a str,
    rest: &'a str,
}

impl Layouts {
    pub fn into_code(mut self) -> String {
        self.statics.table("LAYOUT_USES", "LayoutUse", &self.uses);
        let fields = self.records.iter().flat_map(|record| &record.children);
        let names = fields
            .filter(|line| line.keyword() == "field")
            .filter_map(|line| Some(line.rest().split_once(' ')?.1.split_once(": ")?.0));
        let constant = |name: &str| {
            format!("pub(crate) const {}: &str = {name:?};\n", name.to_uppercase().replace(' ', "_"))
        };
        let constants: String = names.collect::<BTreeSet<_>>().into_iter().map(constant).collect();
        self.statics.code
            + &format!("/// The names of the fields.\npub(crate) mod field {{\n{constants}}}\n")
            + &format!("pub(crate) static TRUTH_TABLES: &str = {:?};\n", truth_table::formulas())
    }

    /// Adds what the `decode` lines say of the form with this index.
    pub fn add_form(&mut self, form: &Form<'_>, index: usize) -> Result<()> {
        for (line, text) in
            form.scope.iter().filter_map(|stated| Some((stated.line, stated.after("decode")?)))
        {
            let (names, _) =
                text.split_once(" as ").ok_or_else(|| line.error("expected `decode NAMES as LAYOUT`"))?;
            for name in names.split(", ") {
                form.mentions.note(line, name, form.operand(name).is_some());
            }
        }
        for (operand, slot) in form.operands.iter().enumerate() {
            let mut cases = reachable(form, |stated| {
                let (names, layout) = stated.after("decode")?.split_once(" as ")?;
                lists(names, slot.name).then_some(layout)
            })?;
            cases.reverse();
            for (when, line, text) in cases {
                let (name, label) = text.split_once(" for ").unwrap_or((text, ""));
                let layout = layout(form, &lines_of(&self.records, line, name, 0)?, line, &mut self.statics)?;
                self.uses.push(format!(
                    "LayoutUse {{ form: {index}, operand: {operand}, when: {}, label: {label:?}, layout: {layout} }}",
                    when.emit(&mut self.statics)
                ));
            }
        }
        Ok(())
    }
}

fn properties<'a>(owner: &'a Line, keywords: &[&str]) -> Result<Vec<Property<'a>>> {
    let property = |line: &'a Line| {
        let guarded = line.text.strip_prefix("when ").and_then(|text| text.split_once(" then "));
        let (condition, text) = guarded.map_or((None, &*line.text), |(when, text)| (Some(when), text));
        let (keyword, rest) = text.split_once(' ').unwrap_or((text, ""));
        if !keywords.contains(&keyword) {
            return Err(line.error(format!("`{keyword}` is not one of: {}", keywords.join(", "))));
        }
        if condition.is_some() && !["summary", "values", "usually"].contains(&keyword) {
            return Err(line.error(format!("`{keyword}` cannot follow `when`")));
        }
        Ok(Property { line, condition, keyword, rest })
    };
    owner.children.iter().map(property).collect()
}

/// The lines of the layout that `user` names, after those of the one that it is `like`.
fn lines_of<'a>(records: &'a [Line], user: &Line, name: &str, depth: usize) -> Result<Vec<Property<'a>>> {
    let found = records.iter().find(|line| line.keyword() == "layout" && line.rest() == name);
    let record = found.ok_or_else(|| user.error(format!("there is no layout `{name}`")))?;
    let mut lines = match record.property("like") {
        Some(_) if depth > records.len() => return Err(record.error("a layout is like itself")),
        Some(model) => lines_of(records, record, model, depth + 1)?,
        None => Vec::new(),
    };
    lines.extend(properties(record, &LAYOUT_KEYWORDS)?);
    Ok(lines)
}

fn last<'a>(lines: &[Property<'a>], keyword: &str) -> Option<Property<'a>> {
    lines.iter().rfind(|line| line.keyword == keyword).copied()
}

/// The bits, name and meaning of a `field` line.
fn heading<'a>(field: &Property<'a>) -> Result<(&'a str, &'a str, &'a str)> {
    let parts = field.rest.split_once(' ').and_then(|(bits, rest)| Some((bits, rest.split_once(": ")?)));
    let (bits, (name, about)) =
        parts.ok_or_else(|| field.line.error("expected `field BITS NAME: MEANING`"))?;
    Ok((bits, name, about))
}

fn layout(form: &Form<'_>, lines: &[Property<'_>], user: &Line, pool: &mut Pool) -> Result<String> {
    let (mut fields, mut names, mut taken) = (Vec::new(), Vec::new(), BTreeSet::new());
    for line in lines {
        let (bits, rest) = match line.keyword {
            "field" => {
                let (bits, name, about) = heading(line)?;
                names.push(name);
                (bits, format!("name: {name:?}, about: {about:?}, {}", encoding(form, line, lines, pool)?))
            }
            "reserved" => {
                let (bits, value) = line.rest.split_once(" = ").unwrap_or((line.rest, "0"));
                (bits, format!("..BitField::reserved({})", number(line.line, value)?))
            }
            _ => continue,
        };
        let pieces = bits.split(',').map(|piece| range(line.line, piece)).collect::<Result<Vec<_>>>()?;
        let own: Vec<_> = pieces.iter().flat_map(|&(low, high)| low..=high).collect();
        if own.len() > WIDEST_FIELD as usize || !own.iter().all(|&bit| bit < 64 && taken.insert(bit)) {
            let rule =
                format!("a field has at most {WIDEST_FIELD} bits, below 64, and shares none with another");
            return Err(line.line.error(rule));
        }
        fields.push((pieces[0], format!("BitField {{ pieces: &{pieces:?}, {rest} }}")));
    }
    fields.sort();
    let fields: Vec<_> = fields.into_iter().map(|(_, code)| code).collect();
    let missing = |keyword| user.error(format!("its layout has no `{keyword}`"));
    let title = last(lines, "title").ok_or_else(|| missing("title"))?.rest;
    let summary = conditional(form, lines, "summary", None, pool, |line| {
        placeholders(line, |name| names.contains(&name)).map(|()| format!("{:?}", line.rest))
    })?;
    let code = format!(
        "Layout {{ title: {title:?}, summary: {}, is_relative: {}, fields: {} }}",
        summary.ok_or_else(|| missing("summary"))?,
        last(lines, "relative").is_some(),
        pool.slice("BitField", &fields),
    );
    Ok(pool.one("Layout", &code))
}

/// The `encoding` and `usual` of a `BitField`.
fn encoding(form: &Form<'_>, field: &Property<'_>, all: &[Property<'_>], pool: &mut Pool) -> Result<String> {
    let mut lines = properties(field.line, &FIELD_KEYWORDS)?;
    if let Some(like) = last(&lines, "like") {
        let is_model = |other: &&Property<'_>| heading(other).is_ok_and(|(_, name, _)| name == like.rest);
        let model = all.iter().filter(|other| other.keyword == "field").find(is_model);
        let model = model.ok_or_else(|| like.line.error(format!("there is no field `{}`", like.rest)))?;
        lines.splice(..0, properties(model.line, &FIELD_KEYWORDS)?);
    }
    let plain = if let Some(line) = last(&lines, "address") {
        let (low, high) = range(line.line, line.rest)?;
        format!("Encoding::Address {{ low: {low}, high: {high} }}")
    } else if last(&lines, "truth").is_some() {
        "Encoding::TruthTable".into()
    } else {
        let (times, unit) = last(&lines, "times").map_or(Ok((1, "")), |line| {
            let (times, unit) = line.rest.split_once(' ').unwrap_or((line.rest, ""));
            number(line.line, times).map(|times| (times, unit))
        })?;
        let plus = last(&lines, "plus").map_or(Ok(0), |line| number(line.line, line.rest))?;
        let within = last(&lines, "within").map_or(Ok((0, u16::MAX)), |line| range(line.line, line.rest))?;
        format!("Encoding::Number {{ times: {times}, plus: {plus}, unit: {unit:?}, within: {within:?} }}")
    };
    let otherwise = last(&lines, "otherwise").map(|line| line.rest);
    let encoding = conditional(form, &lines, "values", Some(plain), pool, |line| {
        placeholders(line, |name| form.operand(name).is_some())?;
        let value = |text| {
            let (raw, name) = str::split_once(text, " = ")
                .ok_or_else(|| line.line.error("expected `values NUMBER = NAME; …`"))?;
            Ok((number(line.line, raw)?, name))
        };
        let names = line.rest.split("; ").map(value).collect::<Result<Vec<_>>>()?;
        Ok(format!("Encoding::Named {{ names: &{names:?}, otherwise: {otherwise:?} }}"))
    })?;
    let usual = conditional(form, &lines, "usually", Some("None".into()), pool, |line| {
        Ok(format!("Some({})", number(line.line, line.rest)?))
    })?;
    Ok(format!("encoding: {}, usual: {}", encoding.unwrap_or_default(), usual.unwrap_or_default()))
}

/// A `Conditional` of the lines with `keyword`, of which the last that holds applies. `None` if none need hold.
fn conditional(
    form: &Form<'_>,
    lines: &[Property<'_>],
    keyword: &str,
    mut otherwise: Option<String>,
    pool: &mut Pool,
    value: impl Fn(&Property<'_>) -> Result<String>,
) -> Result<Option<String>> {
    let mut cases = Vec::new();
    for line in lines.iter().filter(|line| line.keyword == keyword) {
        let when = line.condition.map(|text| form.whole_condition(line.line, text)).transpose()?;
        match when.unwrap_or(Condition::Known(true)) {
            Condition::Known(false) => {}
            Condition::Known(true) => (cases, otherwise) = (Vec::new(), Some(value(line)?)),
            when => cases.insert(0, format!("({}, {})", when.emit(pool), value(line)?)),
        }
    }
    let cases = cases.join(", ");
    Ok(otherwise.map(|otherwise| format!("Conditional {{ cases: &[{cases}], otherwise: {otherwise} }}")))
}

/// Checks each `{name}` of a line.
fn placeholders(line: &Property<'_>, is_known: impl Fn(&str) -> bool) -> Result<()> {
    for piece in line.rest.split('{').skip(1) {
        let (name, _) = piece.split_once('}').ok_or_else(|| line.line.error("a `{` is never closed"))?;
        if !is_known(name) {
            return Err(line.line.error(format!("there is no `{name}`")));
        }
    }
    Ok(())
}

fn number(line: &Line, text: &str) -> Result<u16> {
    text.parse().map_err(|_| line.error(format!("expected a number, found `{text}`")))
}

/// `4..17`, or `4` alone.
fn range(line: &Line, text: &str) -> Result<(u16, u16)> {
    let (low, high) = text.split_once("..").unwrap_or((text, text));
    let (low, high) = (number(line, low)?, number(line, high)?);
    if low <= high { Ok((low, high)) } else { Err(line.error("a range starts with its lower end")) }
}
