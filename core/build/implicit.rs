//! What a form does that its operands do not show: the `carry`, `variation` and `proxy` lines.

use crate::{
    expression::{Condition, reachable},
    form::Form,
    pool::Pool,
    source::{Line, Result},
};

/// The words that a line takes, each with its value in the core. The first is the default.
type Values = [(&'static str, &'static str)];

const CARRY: &Values = &[
    ("none", "None"),
    ("read", "Some(Role::Read)"),
    ("write", "Some(Role::Write)"),
    ("update", "Some(Role::Update)"),
];
const VARIATION: &Values = &[
    ("operands", "Variation::FollowsOperands"),
    ("uniform", "Variation::Uniform"),
    ("thread", "Variation::PerThread"),
];
const PROXY: &Values = &[
    ("none", "None"),
    ("generic", "Some(Proxy::Generic)"),
    ("async", "Some(Proxy::Async)"),
    ("texture", "Some(Proxy::Texture)"),
    ("surface", "Some(Proxy::Surface)"),
    ("readonly", "Some(Proxy::ReadOnly)"),
    ("fabric", "Some(Proxy::Fabric)"),
];
const REGISTER_VARIATION: &Values = &[
    ("uniform", "RegisterVariation::Uniform"),
    ("index", "RegisterVariation::ThreadIndex"),
    ("changing", "RegisterVariation::Changing"),
];

pub fn emit(form: &Form<'_>, effects: &[&str], pool: &mut Pool) -> Result<String> {
    // With these effects the default would most likely be wrong, so the record must speak.
    let varying: &[_] = if has_result(form) { &["load", "call", "collective"] } else { &[] };
    let required = [("variation", varying), ("proxy", &["load", "store"])];
    for (keyword, causes) in required {
        let cause = effects.iter().find(|effect| causes.contains(effect));
        if let (Some(effect), None) = (cause, form.innermost(keyword)) {
            return Err(form.line.error(format!("a form with the effect `{effect}` needs a `{keyword}`")));
        }
    }
    let implicit = format!(
        "Implicit {{ carry: {}, variation: {}, proxy: {} }}",
        conditional(form, "carry", CARRY, pool)?,
        conditional(form, "variation", VARIATION, pool)?,
        conditional(form, "proxy", PROXY, pool)?,
    );
    Ok(pool.one("Implicit", &implicit))
}

fn has_result(form: &Form<'_>) -> bool {
    let definitions = |name| form.scope.iter().filter_map(move |stated| stated.definition_of(name));
    let mut all = form.operands.iter().flat_map(|operand| definitions(operand.name));
    all.any(|definition| definition.starts_with("write ") || definition.starts_with("update "))
}

/// The `variation` of a special register.
pub fn register_variation(entry: &Line) -> Result<&'static str> {
    let line = entry.children.iter().rfind(|line| line.keyword() == "variation");
    line.map_or(Ok(REGISTER_VARIATION[0].1), |line| value(line, line.rest(), REGISTER_VARIATION))
}

fn conditional(form: &Form<'_>, keyword: &str, values: &Values, pool: &mut Pool) -> Result<String> {
    let (mut cases, mut otherwise) = (Vec::new(), values[0].1);
    for (when, line, word) in reachable(form, |stated| stated.after(keyword))?.into_iter().rev() {
        match (when, value(line, word, values)?) {
            (Condition::Known(true), value) => otherwise = value,
            (when, value) => cases.push(format!("({}, {value})", when.emit(pool))),
        }
    }
    Ok(format!("Conditional {{ cases: &[{}], otherwise: {otherwise} }}", cases.join(", ")))
}

fn value(line: &Line, word: &str, values: &Values) -> Result<&'static str> {
    let found = values.iter().find(|(known, _)| *known == word).map(|(_, value)| *value);
    found.ok_or_else(|| {
        let known: Vec<_> = values.iter().map(|(known, _)| *known).collect();
        line.error(format!("`{word}` is not one of: {}", known.join(", ")))
    })
}
