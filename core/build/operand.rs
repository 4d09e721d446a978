//! `d = write reg(.type) wider | sink`

use crate::{
    expression::{Condition, reachable},
    form::Form,
    names::camel_case,
    pool::Pool,
    source::Result,
    words::Words,
};

const FLAGS: [&str; 12] = [
    "wider", "exact", "special", "minus", "lax", "unified", "absolute", "bare", "selected", "indexed", "odd",
    "strict",
];

pub fn emit(form: &Form<'_>, pool: &mut Pool) -> Result<String> {
    let mut operands = Vec::new();
    for operand in &form.operands {
        let definitions = reachable(form, |stated| stated.definition_of(operand.name))?;
        if definitions.first().is_none_or(|(when, ..)| *when != Condition::Known(true)) {
            return Err(form
                .line
                .error(format!("`{} = …` is missing, or stands only after a `when`", operand.name)));
        }
        let mut variants = Vec::new();
        for (when, line, text) in definitions.iter().rev() {
            variants.push(variant(form, when, &mut Words::new(line, text), pool)?);
        }
        operands.push(format!(
            "OperandSlot {{ name: {:?}, id: OperandName::{}, place: OperandPosition::{}, is_optional: {}, variants: {} }}",
            operand.name,
camel_case(operand.name),
            operand.place,
            operand.is_optional,
            pool.slice("Variant", &variants)
        ));
    }
    Ok(pool.slice("OperandSlot", &operands))
}

fn variant(form: &Form<'_>, when: &Condition, words: &mut Words<'_>, pool: &mut Pool) -> Result<String> {
    let role = [("write", "Write"), ("update", "Update")].into_iter().find(|(word, _)| words.eat(word));
    let shapes = shapes(form, words, pool)?;
    words.end()?;
    Ok(format!(
        "Variant {{ when: {}, role: Role::{}, shapes: {shapes} }}",
        when.emit(pool),
        role.map_or("Read", |(_, role)| role)
    ))
}

fn shapes(form: &Form<'_>, words: &mut Words<'_>, pool: &mut Pool) -> Result<String> {
    let mut shapes = vec![shape(form, words, pool)?];
    while words.eat("|") {
        shapes.push(shape(form, words, pool)?);
    }
    Ok(pool.slice("Shape", &shapes))
}

fn shape(form: &Form<'_>, words: &mut Words<'_>, pool: &mut Pool) -> Result<String> {
    let kind = words.take();
    let simple = [
        ("sink", "Sink"),
        ("label", "Label"),
        ("targets", "BranchTargets"),
        ("function", "Function"),
        ("prototype", "Prototype"),
        ("list", "List"),
    ];
    if let Some((_, variant)) = simple.iter().find(|(word, _)| *word == kind) {
        return Ok(format!("Shape::{variant}"));
    }
    words.expect("(")?;
    Ok(match kind {
        "reg" | "value" | "const" => {
            let type_of = type_of(form, words)?;
            words.expect(")")?;
            let details = Details::parse(form, words, type_of)?;
            format!("Shape::Scalar({})", details.emit(kind != "const", kind != "reg", pool))
        }
        "vector" | "group" => {
            let length = form.number(words)?;
            words.expect(",")?;
            let elements = shapes(form, words, pool)?;
            words.expect(")")?;
            format!(
                "Shape::Vector {{ length: {}, elements: {elements}, may_be_bare: {} }}",
                pool.one("Number", &length),
                kind == "group"
            )
        }
        "address" | "variable" => {
            let spaces = spaces(form, words)?;
            let base = if words.eat(",") { type_of(form, words)? } else { "TypeOf::Any".into() };
            words.expect(")")?;
            let details = Details::parse(form, words, base)?.emit(true, false, pool);
            format!(
                "Shape::{}({}, {details})",
                if kind == "address" { "Address" } else { "Variable" },
                pool.one("Spaces", &spaces)
            )
        }
        "opaque" => {
            let name = words.take();
            let index = form
                .catalog
                .type_index(name)
                .ok_or_else(|| words.line.error(format!("`{name}` is not a type")))?;
            words.expect(")")?;
            format!("Shape::Opaque({index})")
        }
        _ => return Err(words.line.error(format!("`{kind}` is not a kind of operand"))),
    })
}

fn type_of(form: &Form<'_>, words: &mut Words<'_>) -> Result<String> {
    let word = words.take();
    if word == "any" {
        return Ok("TypeOf::Any".into());
    }
    if word == "wide" || word == "bits" {
        words.expect("(")?;
        let code = match word {
            "wide" => format!("TypeOf::Wide(&{})", type_of(form, words)?),
            _ => format!("TypeOf::Bits(&{})", form.number(words)?),
        };
        return words.expect(")").map(|()| code);
    }
    let is_type = |value: &String| form.catalog.type_index(value).is_some();
    let slot = form
        .slot(word)
        .filter(|&slot| !form.slots[slot].is_optional && form.slots[slot].values.iter().all(is_type));
    match (form.catalog.type_index(word), slot) {
        (Some(index), _) => Ok(format!("TypeOf::Fixed({index})")),
        (_, Some(slot)) => Ok(format!("TypeOf::Slot({slot})")),
        _ => Err(words.line.error(format!(
            "`{word}` is not a type, nor a required slot of types in the form at {}",
            form.line.place
        ))),
    }
}

/// `.space else .global .shared`: the slot's state space, or the listed ones if it is empty.
fn spaces(form: &Form<'_>, words: &mut Words<'_>) -> Result<String> {
    let (mut slot, mut listed) = (None, Vec::new());
    let is_listed = |word| form.catalog.is_space(word) || form.catalog.type_index(word).is_some();
    if words.peek().starts_with('.') && !is_listed(words.peek()) {
        slot = form.mentioned_slot(words.line, words.take());
        if !words.eat("else") {
            listed = vec![".global", ".shared", ".local"];
        }
    }
    if words.eat("generic") {
        listed = vec![".global", ".shared", ".local"];
    } else if words.eat("any") {
        listed = vec![".global", ".shared", ".local", ".const", ".param"];
    } else if !words.eat("none") {
        while is_listed(words.peek()) {
            listed.push(words.take());
        }
    }
    Ok(format!("Spaces {{ slot: {slot:?}, otherwise: &{listed:?} }}"))
}

/// A type, and the words after it that loosen or tighten an operand.
struct Details<'a> {
    type_of: String,
    flags: Vec<String>,
    selectors: Vec<&'a str>,
    ranges: Vec<String>,
}

impl<'a> Details<'a> {
    fn parse(form: &Form<'_>, words: &mut Words<'a>, type_of: String) -> Result<Self> {
        let mut details = Self { type_of, flags: Vec::new(), selectors: Vec::new(), ranges: Vec::new() };
        loop {
            if FLAGS.contains(&words.peek()) {
                details.flags.push(format!(".with(Flags::{})", words.take().to_uppercase()));
            } else if words.eat("select") {
                words.expect("(")?;
                while words.peek().starts_with('.') {
                    details.selectors.push(words.take());
                }
                words.expect(")")?;
            } else if words.eat("in") {
                words.expect("(")?;
                details.ranges.push(range(form, words)?);
                while words.eat(",") {
                    details.ranges.push(range(form, words)?);
                }
                words.expect(")")?;
            } else {
                return Ok(details);
            }
        }
    }

    fn emit(&self, takes_register: bool, takes_constant: bool, pool: &mut Pool) -> String {
        let kinds = [(takes_register, ".with(Flags::REGISTER)"), (takes_constant, ".with(Flags::CONSTANT)")];
        let kinds: String = kinds.iter().filter(|(is_taken, _)| *is_taken).map(|(_, flag)| *flag).collect();
        let scalar = format!(
            "Scalar {{ type_of: {}, flags: Flags::NONE{kinds}{}, selectors: &{:?}, ranges: {} }}",
            self.type_of,
            self.flags.concat(),
            self.selectors,
            pool.slice("ValueRange", &self.ranges)
        );
        pool.one("Scalar", &scalar)
    }
}

/// `4`, `0 to 15` or `24 to 256 step 8`
fn range(form: &Form<'_>, words: &mut Words<'_>) -> Result<String> {
    let bound = |words: &mut Words<'_>| match words.eat("-") {
        true => Ok(format!("Number::Difference(&Number::Fixed(0), &{})", form.number(words)?)),
        false => form.number(words),
    };
    let low = bound(words)?;
    let high = if words.eat("to") { bound(words)? } else { low.clone() };
    let step =
        if words.eat("step") { words.take().parse::<u32>().ok().filter(|&step| step > 0) } else { Some(1) };
    let step = step.ok_or_else(|| words.line.error("a step is a number above 0"))?;
    Ok(format!("ValueRange {{ low: {low}, high: {high}, step: {step} }}"))
}
